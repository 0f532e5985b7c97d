import type { ReactNode } from "react";
import "./Panel.css";

interface PanelProps {
  name: string;
  /** Shown in the header instead of the name. */
  header?: ReactNode;
  className?: string;
  children: ReactNode;
}

export function Panel({ name, header, className = "", children }: PanelProps): ReactNode {
  return (
    <section className={`panel ${className}`} aria-label={name}>
      <header className="panel-header row">{header ?? <h2>{name}</h2>}</header>
      {children}
    </section>
  );
}

export interface Statistic {
  label: string;
  value: ReactNode;
}

export function Statistics({ items }: { items: Statistic[] }): ReactNode {
  return (
    <dl className="statistics">
      {items.map(({ label, value }) => (
        <div key={label}>
          <dt className="muted small">{label}</dt>
          <dd className="number">{value}</dd>
        </div>
      ))}
    </dl>
  );
}
