import type { ReactNode } from "react";
import { formatCount } from "../format/quantities";
import { adjust } from "../state/navigation";

export const FIRST_ROWS = 100;

/** Says how many rows a limit left out, and raises the limit. */
export function MoreRows({ shown, count }: { shown: number; count: number }): ReactNode {
  if (shown >= count) return null;
  return (
    <p className="panel-footer">
      {formatCount(shown)} of {formatCount(count)} shown.{" "}
      <button
        type="button"
        className="link"
        onClick={() => adjust({ rows: Math.max(shown, FIRST_ROWS) * 4 })}
      >
        Show more
      </button>
    </p>
  );
}
