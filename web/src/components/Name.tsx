import type { ReactNode } from "react";
import type { MethodName } from "../api/types";
import { CATEGORY_LABELS, type NameLevel, type SplitName, splitName } from "../format/names";
import { type Colour, cssColour } from "../theme/theme";
import "./Name.css";

export function Swatch({ colour }: { colour: Colour }): ReactNode {
  return <span className="swatch" style={{ background: cssColour(colour) }} />;
}

/** The package comes last, so that it is the first thing a narrow cell cuts. */
export function ShortName({ name, title }: { name: SplitName; title: string }): ReactNode {
  return (
    <span className="clip" title={title}>
      {name.short}
      {name.package && <span className="name-package"> {name.package}</span>}
    </span>
  );
}

export function Name({ of, level }: { of: MethodName; level?: NameLevel }): ReactNode {
  return (
    <span className="name">
      <Swatch colour={of.category} />
      <ShortName name={splitName(of, level)} title={`${of.name} (${CATEGORY_LABELS[of.category]})`} />
    </span>
  );
}

export function Legend({ items }: { items: { colour: Colour; label: string }[] }): ReactNode {
  return (
    <ul className="legend row muted" aria-label="Legend">
      {items.map(({ colour, label }) => (
        <li key={label} className="name">
          <Swatch colour={colour} />
          {label}
        </li>
      ))}
    </ul>
  );
}
