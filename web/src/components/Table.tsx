import { type KeyboardEvent, type ReactNode, useEffect, useRef } from "react";
import { Icon } from "./Icon";
import "./Table.css";

export interface Column<Row> {
  label: string;
  hint?: string;
  /** In pixels. Columns with a width hold figures; the others share what is left. */
  width?: number;
  cell: (row: Row) => ReactNode;
  sorted?: "ascending" | "descending";
  onSort?: () => void;
}

interface TableProps<Row> {
  name: string;
  columns: Column<Row>[];
  rows: Row[];
  keyOf: (row: Row) => string;
  chosen?: string;
  onChoose?: (row: Row) => void;
  /** True when choosing is cheap enough to follow the arrow keys. */
  choosesOnArrow?: boolean;
  matches?: (row: Row) => boolean;
  /** Follows the last row. */
  children?: ReactNode;
}

function Heading<Row>({ column }: { column: Column<Row> }): ReactNode {
  const { label, hint, width, sorted, onSort } = column;
  return (
    <th
      scope="col"
      className={width ? "figures" : undefined}
      style={{ width }}
      title={hint}
      aria-sort={sorted}
    >
      {onSort ? (
        <button type="button" onClick={onSort}>
          {sorted && <Icon name={sorted === "ascending" ? "up" : "down"} />}
          {label}
        </button>
      ) : (
        label
      )}
    </th>
  );
}

export function Table<Row>(props: TableProps<Row>): ReactNode {
  const { name, columns, rows, keyOf, chosen, onChoose, choosesOnArrow, matches, children } = props;
  const body = useRef<HTMLTableSectionElement>(null);
  const chosenIndex = rows.findIndex((row) => keyOf(row) === chosen);
  useEffect(() => {
    body.current?.rows[chosenIndex]?.scrollIntoView({ block: "nearest" });
  }, [chosenIndex]);

  function onKeyDown(event: KeyboardEvent, index: number): void {
    const targets = {
      ArrowDown: index + 1,
      ArrowUp: index - 1,
      Home: 0,
      End: rows.length - 1,
      Enter: index,
      " ": index,
    };
    const target = targets[event.key as keyof typeof targets];
    const row = rows[target];
    if (row === undefined || event.target !== event.currentTarget) return;
    event.preventDefault();
    body.current?.rows[target]?.focus();
    if (target === index || choosesOnArrow) onChoose?.(row);
  }

  return (
    <div className="scroll">
      <table className={onChoose ? "table choosable" : "table"} aria-label={name}>
        <thead>
          <tr>
            {columns.map((column) => (
              <Heading key={column.label} column={column} />
            ))}
          </tr>
        </thead>
        <tbody ref={body}>
          {rows.map((row, index) => (
            <tr
              key={keyOf(row)}
              tabIndex={index === Math.max(0, chosenIndex) ? 0 : -1}
              aria-current={index === chosenIndex}
              data-match={matches?.(row) || undefined}
              onClick={() => onChoose?.(row)}
              onKeyDown={(event) => onKeyDown(event, index)}
            >
              {columns.map((column) => (
                <td key={column.label} className={column.width ? "figures number" : undefined}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {children}
    </div>
  );
}
