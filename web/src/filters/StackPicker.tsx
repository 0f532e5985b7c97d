import type { ReactNode } from "react";
import { CodeFinder } from "../components/CodeFinder";
import { Icon } from "../components/Icon";
import { Name } from "../components/Name";
import { Popover } from "../components/Popover";
import { navigate, useViewState } from "../state/navigation";
import { usePageKind } from "../state/recording";
import type { Change, ViewState } from "../state/viewState";

export function requiring({ contains }: ViewState, name: string): Change {
  return { contains: [...new Set([...contains, name])] };
}

export function StackPicker(): ReactNode {
  const [state, kind] = [useViewState(), usePageKind()];
  const label = (
    <>
      <Icon name="stack" /> Stacks
    </>
  );
  return (
    <Popover name="Stacks" label={label}>
      {(close) => (
        <>
          <CodeFinder kind={kind} label="Code to filter by">
            {(code, level) => (
              <button
                type="button"
                className="name"
                onClick={() => {
                  navigate(requiring(state, code.name));
                  close();
                }}
              >
                <Name of={code} level={level} />
              </button>
            )}
          </CodeFinder>
          <p className="muted">Keeps the stacks that hold it, in every view. Or right-click any method.</p>
        </>
      )}
    </Popover>
  );
}
