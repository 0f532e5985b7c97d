import type { ReactNode } from "react";
import type { MethodName } from "../api/types";
import { CATEGORY_LABELS, type NameLevel, type SplitName, splitName } from "../format/names";
import { type Colour, cssColour } from "../theme/theme";
import "./Name.css";

export function Swatch({ colour }: { colour: Colour }): ReactNode {
  return <span className="swatch" style={{ background: cssColour(colour) }} />;
}

/** A narrow cell cuts the package first, then the class, and the method last. */
export function ShortName({ name, title }: { name: SplitName; title: string }): ReactNode {
  const dot = name.package === "" ? -1 : name.short.lastIndexOf(".");
  return (
    // biome-ignore lint/a11y/useAriaPropsSupportedByRole: its link or button would be named `Class .method`
    <span className="short-name" title={title} aria-label={`${name.short} ${name.package}`}>
      <span className="clip">{dot < 0 ? name.short : name.short.slice(0, dot)}</span>
      {dot >= 0 && <span className="clip name-method">{name.short.slice(dot)}</span>}
      {name.package && <span className="clip name-package"> {name.package}</span>}
    </span>
  );
}

export function Name({ of, level = "method" }: { of: MethodName; level?: NameLevel }): ReactNode {
  return (
    <span className="name" data-code={of.name} data-level={level}>
      <Swatch colour={of.category} />
      <ShortName name={splitName(of, level)} title={`${of.name} (${CATEGORY_LABELS[of.category]})`} />
    </span>
  );
}

/** Threads' names differ at their end, so a narrow cell cuts the start. */
export function ThreadLabel({ name, title = name }: { name: string; title?: string }): ReactNode {
  return (
    <span className="clip" dir="rtl" title={title}>
      <bdi>{name}</bdi>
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
