import type { ReactNode } from "react";
import { ShortName, Swatch } from "../components/Name";
import { splitName } from "../format/names";
import { formatDuration, plural } from "../format/quantities";
import { formatClock, spanOf } from "../format/time";
import type { Colour } from "../theme/theme";
import { bandsOf } from "./Bands";
import { markOf } from "./colours";
import { STATE_LABELS } from "./labels";
import { columnAt, drawnEventAt, rowDataAt, type Spot } from "./spot";
import type { Viewport } from "./useViewport";
import { lengthOf } from "./useZoom";

const MOST_FRAMES = 8;

interface Reading {
  label: string;
  colour: Colour;
  value: string;
}

function readingsAt(spot: Spot, viewport: Viewport): Reading[] {
  const column = columnAt(spot.time, viewport);
  if (!spot.row) {
    return bandsOf(viewport).flatMap(({ layers, format }) =>
      layers.flatMap(({ label, colour, values }) => {
        const value = values[column];
        return typeof value === "number" ? { label, colour, value: format(value) } : [];
      }),
    );
  }
  return (rowDataAt(spot, viewport)?.states ?? []).flatMap(({ state, percent }) =>
    percent[column] ? { label: STATE_LABELS[state], colour: state, value: `${percent[column]}%` } : [],
  );
}

/** The tooltip's text: the column's figures, and the stack that it draws. */
export function SpotDetails({ spot, viewport }: { spot: Spot; viewport: Viewport }): ReactNode {
  const step = lengthOf(spanOf(viewport)) / viewport.columns;
  const [readings, drawn] = [readingsAt(spot, viewport), drawnEventAt(spot, viewport)];
  const count = rowDataAt(spot, viewport)?.counts[columnAt(spot.time, viewport)] ?? 0;
  const first = Math.max(0, drawn?.pointedAt ? drawn.frames.indexOf(drawn.pointedAt) - MOST_FRAMES + 2 : 0);
  const frames = (drawn?.frames ?? [])
    .map((frame, depth) => ({ frame, depth }))
    .slice(first, first + MOST_FRAMES);
  return (
    <div className="spot-details">
      <p className="row">
        {spot.row && <strong className="clip">{spot.row.name}</strong>}
        <span className="muted number">{formatClock(spot.time, step)}</span>
      </p>
      {readings.map(({ label, colour, value }) => (
        <p key={label} className="row number">
          <Swatch colour={colour} />
          <span className="grow">{label}</span>
          {value}
        </p>
      ))}
      {spot.row && readings.length === 0 && <p className="muted">Nothing says what it did here</p>}
      {frames.length > 0 && (
        <ol>
          {frames.map(({ frame, depth }) => (
            <li key={depth} className={frame === drawn?.pointedAt ? "name pointed" : "name"}>
              <Swatch colour={markOf(frame.colours, viewport.coloured) ?? frame.category} />
              <ShortName name={{ ...splitName(frame), package: "" }} title="" />
            </li>
          ))}
        </ol>
      )}
      {count > 1 && (
        <p className="muted">
          One of {plural(count, "event")} in this {formatDuration(step * 1e6)}
        </p>
      )}
    </div>
  );
}
