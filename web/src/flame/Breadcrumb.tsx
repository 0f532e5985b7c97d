import { Fragment, type ReactNode } from "react";
import { Icon } from "../components/Icon";
import { splitName } from "../format/names";
import { ancestry, type Block, type FlameLayout } from "./layout";

const SHOWN_STEPS = 3;

/** The end of the focused path. Each step widens the focus to itself. */
export function Breadcrumb({
  layout,
  onFocus,
}: {
  layout: FlameLayout;
  onFocus: (block: Block) => void;
}): ReactNode {
  const path = ancestry(layout.focused);
  if (path.length === 0) return null;
  const skipped = path.length - SHOWN_STEPS;
  return (
    <nav className="breadcrumb row small" aria-label="Focus">
      <button type="button" className="link" onClick={() => onFocus(layout.base)}>
        All stacks
      </button>
      {skipped > 0 && (
        <>
          <Icon name="right" />
          <span className="number">{skipped} more</span>
        </>
      )}
      {path.slice(-SHOWN_STEPS).map((block) => (
        <Fragment key={block.row}>
          <Icon name="right" />
          <button
            type="button"
            className="link clip"
            title={block.method.name}
            aria-current={block === layout.focused}
            onClick={() => onFocus(block)}
          >
            {splitName(block.method).short}
          </button>
        </Fragment>
      ))}
    </nav>
  );
}
