import { type MouseEvent, memo, type ReactNode } from "react";
import { CodeFinder } from "../components/CodeFinder";
import { IconButton } from "../components/Icon";
import { openMenu } from "../components/Menu";
import { ShortName, Swatch } from "../components/Name";
import { Panel } from "../components/Panel";
import { splitName } from "../format/names";
import { navigate, useViewState } from "../state/navigation";
import { usePageKind } from "../state/recording";
import { MARKS } from "../theme/theme";
import { type Coloured, colouring, freeMark } from "./colours";

/** The legend: what has a colour, and the code that could be given one. */
export const ColourPanel = memo(({ coloured }: { coloured: Coloured[] }): ReactNode => {
  const state = useViewState();
  const markOfName = (name: string): Coloured["mark"] | undefined =>
    coloured.find((entry) => entry.name === name)?.mark;

  function offerColours({ currentTarget }: MouseEvent, name: string): void {
    const { left, bottom } = currentTarget.getBoundingClientRect();
    const items = MARKS.map((mark) => ({
      label: mark.replace(/./, (first) => first.toUpperCase()),
      colour: mark,
      run: () => navigate(colouring(state, name, mark)),
    }));
    openMenu({ clientX: left, clientY: bottom }, [{ title: name, items }]);
  }

  return (
    <Panel name="Colours" className="colour-panel">
      {coloured.length === 0 && <p className="panel-text">Choose code to see where it ran.</p>}
      <ul className="coloured" aria-label="Coloured">
        {coloured.map(({ name, mark }) => (
          <li key={name} className="row" data-code={name} data-level="class">
            <button
              type="button"
              className="name"
              title={`${name}: change its colour`}
              onClick={(click) => offerColours(click, name)}
            >
              <Swatch colour={mark} />
              <span className="clip" dir="rtl">
                <bdi>{name}</bdi>
              </span>
            </button>
            <IconButton
              icon="close"
              label={`Remove the colour of ${name}`}
              onClick={() => navigate(colouring(state, name, null))}
            />
          </li>
        ))}
      </ul>
      <CodeFinder kind={usePageKind()} label="Code to colour">
        {(code, level) => (
          <button
            type="button"
            className="name"
            aria-pressed={markOfName(code.name) !== undefined}
            data-code={code.name}
            data-level={level}
            onClick={() =>
              navigate(colouring(state, code.name, markOfName(code.name) ? null : freeMark(state, code.name)))
            }
          >
            <Swatch colour={markOfName(code.name) ?? code.category} />
            <ShortName name={splitName(code, level)} title={code.name} />
          </button>
        )}
      </CodeFinder>
    </Panel>
  );
});
