import { type ReactNode, useId } from "react";
import type { DeadlockCycle } from "../../api/types";
import { splitJavaName } from "../../format/names";

const LOCK_KINDS = { monitor: "Monitor", synchronizer: "java.util.concurrent lock" };
const ARROWS_HEIGHT = 84;

/** Threads stand above the locks that they wait for, and each lock points up to its holder. */
export function CycleDiagram({ threads }: Pick<DeadlockCycle, "threads">): ReactNode {
  const arrowhead = useId();
  const x = (column: number): string => `${(100 * (column + 0.5)) / threads.length}%`;
  const links = threads.map((thread, column) => {
    const holder = (column + 1) % threads.length;
    const lean = Math.sign(holder - column) * 0.15;
    return { thread, column, holder: threads[holder], from: column + lean, to: holder - lean };
  });
  const description = links.map(
    ({ thread, holder }) => `${thread.name} waits for ${thread.waits_for.class}, held by ${holder?.name}.`,
  );
  return (
    <>
      {threads.map(({ name, method, waits_for }) => (
        <div key={waits_for.address} className="cycle-node cycle-thread">
          <strong>{name}</strong>
          {method && (
            <p className="muted small" title={method}>
              in {splitJavaName(method, "method").short}
            </p>
          )}
        </div>
      ))}
      <svg className="cycle-arrows" height={ARROWS_HEIGHT} role="img" aria-label={description.join(" ")}>
        <marker
          id={arrowhead}
          viewBox="0 0 8 8"
          refX="7"
          refY="4"
          markerWidth="6"
          markerHeight="6"
          orient="auto"
        >
          <path d="M0 0l8 4-8 4z" fill="context-stroke" />
        </marker>
        {links.map(({ thread, column, from, to }) => (
          <g key={thread.waits_for.address} markerEnd={`url(#${arrowhead})`}>
            <line className="waits" x1={x(column)} y1={3} x2={x(column)} y2={ARROWS_HEIGHT - 3} />
            <line x1={x(from)} y1={ARROWS_HEIGHT - 3} x2={x(to)} y2={3} />
            <text className="waits" x={x(column)} y={ARROWS_HEIGHT / 2}>
              waits for
            </text>
            <text x={x(from + (to - from) / 4)} y={ARROWS_HEIGHT * 0.74}>
              held by
            </text>
          </g>
        ))}
      </svg>
      {threads.map(({ waits_for: lock }) => (
        <div key={lock.address} className="cycle-node">
          <strong title={lock.class}>{splitJavaName(lock.class, "class").short}</strong>
          <p className="muted small">
            {LOCK_KINDS[lock.kind]} {lock.address}
          </p>
        </div>
      ))}
    </>
  );
}
