import { memo, type ReactNode } from "react";
import type { TimelineRow } from "../api/types";
import { Icon } from "../components/Icon";
import { ThreadLabel } from "../components/Name";
import { PodName } from "../components/PodName";
import { formatCount } from "../format/quantities";
import { Bitmap } from "./Bitmap";
import { Drifting } from "./Drifting";
import { FrameLabels } from "./FrameLabels";
import { paintPool, paintThread, type Scene } from "./paintRow";
import { barsOf, type Row } from "./rows";

export function rowId(key: string): string {
  return `row-${key}`;
}

const Picture = memo(({ row, data, scene }: { row: Row; data: TimelineRow; scene: Scene }): ReactNode => {
  const paint = row.isOpen === null ? paintThread : paintPool;
  return (
    <Drifting>
      <Bitmap
        width={scene.viewport.columns}
        height={row.height}
        paint={(picture) => paint(picture, data, scene, row.height)}
      />
      {row.isOpen === null && <FrameLabels row={data} viewport={scene.viewport} height={row.height} />}
    </Drifting>
  );
});

interface RowViewProps {
  row: Row;
  scene: Scene | null;
  isCursor: boolean;
  /** False when a filter is on, because a gap then does not mean missing data. */
  hatches: boolean;
}

export const RowView = memo(({ row, scene, isCursor, hatches }: RowViewProps): ReactNode => {
  const { key, name, pool, isOpen, top, height } = row;
  const data = scene?.viewport.rows.find((candidate) => candidate.key === key);
  const isPooled = isOpen === null && pool.threads.length > 1;
  const { stateTop, stateHeight } = barsOf(height);
  const unknown = isOpen === null ? { top: stateTop, height: stateHeight } : { top: 3, height: height - 5 };
  return (
    <div
      id={rowId(key)}
      className={`track ${isOpen === null ? "thread" : "pool"}`}
      role="treeitem"
      tabIndex={-1}
      aria-label={name}
      aria-level={isPooled ? 2 : 1}
      aria-expanded={isOpen ?? undefined}
      aria-selected={isCursor}
      style={{ top, height }}
    >
      <div className={`track-name name ${isPooled ? "pooled" : ""}`}>
        {isOpen !== null && <Icon name={isOpen ? "down" : "right"} />}
        <ThreadLabel name={name} />
        <PodName target={row.target} />
        {isOpen !== null && <span className="badge">{formatCount(pool.threads.length)}</span>}
        {row.isOfTheJvm && !isPooled && <span className="badge">JVM</span>}
      </div>
      <div className="track-plot">
        {data && hatches && <div className="unknown" style={unknown} />}
        {data && scene && <Picture row={row} data={data} scene={scene} />}
      </div>
    </div>
  );
});
