import {
  type KeyboardEvent,
  type PointerEvent,
  type ReactNode,
  useCallback,
  useMemo,
  useRef,
  useState,
} from "react";
import type { Heatmap, Unit } from "../api/types";
import { GapMarks, GapsAt } from "../charts/GapMarks";
import { RestartMarks, RestartsAt } from "../charts/RestartMarks";
import { type Pointer, Tooltip } from "../components/Tooltip";
import { type Pixels, useCanvas, useSize } from "../components/useCanvas";
import { useMarks } from "../diagnosis/Diagnosed";
import { formatWeight } from "../format/quantities";
import { formatFineTimestamp, formatSpan, type Instant } from "../format/time";
import { adjust, navigate } from "../state/navigation";
import { useTimeRange } from "../state/recording";
import { type Change, WHOLE_RANGE } from "../state/viewState";
import { kindColour, usePalette } from "../theme/theme";
import {
  AXIS_HEIGHT,
  boxOfCell,
  type Cell,
  cellAt,
  type Grid,
  gridOf,
  outlineOf,
  spanOfCells,
  xOf,
} from "./grid";
import { cellAfter } from "./keys";
import { paintHeatmap } from "./paintHeatmap";

/** As instants, since an offset from the recording's start would not fall on a cell's edge. */
function selecting(grid: Grid, one: Cell, other: Cell): Change {
  const { from, to } = spanOfCells(grid, one, other);
  return { from: formatFineTimestamp(from), to: formatFineTimestamp(to) };
}

function describe(grid: Grid, unit: Unit, one: Cell, other: Cell): string {
  const weights = grid.weights
    .slice(Math.min(one, other), Math.max(one, other) + 1)
    .filter((each) => each !== null);
  const sum = weights.reduce((total, weight) => total + weight, 0);
  return `${formatSpan(spanOfCells(grid, one, other))}: ${weights.length > 0 ? formatWeight(sum, unit) : "not recorded"}`;
}

/** A drag or the keyboard selects the range for every view. */
export function HeatmapPlot({ heatmap }: { heatmap: Heatmap }): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  const size = useSize(frame);
  const palette = usePalette();
  const grid = useMemo(() => gridOf(heatmap, size), [heatmap, size]);
  const paint = useCallback(
    (context: CanvasRenderingContext2D) => paintHeatmap(context, grid, kindColour(heatmap.kind), palette),
    [grid, heatmap.kind, palette],
  );
  const canvas = useCanvas(size, paint);
  const { gaps, restarts } = useMarks();
  const { selected } = useTimeRange();
  const [pointer, setPointer] = useState<(Pointer & { cell: Cell; time: Instant }) | null>(null);
  const [pressed, setPressed] = useState<Cell | null>(null);
  // With Shift, the selection reaches from the anchor to the cursor.
  const [keyboard, setKeyboard] = useState<{ cursor: Cell; anchor: Cell } | null>(null);
  const cursor = Math.min(keyboard?.cursor ?? grid.heaviest, grid.weights.length - 1);
  const anchor = Math.min(keyboard?.anchor ?? cursor, grid.weights.length - 1);

  const x = (time: Instant): Pixels => xOf(grid, time);
  const whole = spanOfCells(grid, 0, grid.weights.length - 1);
  const marked = pressed !== null && pointer ? spanOfCells(grid, pressed, pointer.cell) : selected;

  function track({ clientX, clientY, currentTarget }: PointerEvent): Cell {
    const { left, top } = currentTarget.getBoundingClientRect();
    const cell = cellAt(grid, clientX - left, clientY - top);
    const time =
      whole.from + ((clientX - left - x(whole.from)) / grid.cell.width) * grid.rows * grid.cellTime;
    setPointer({ clientX, clientY, cell, time });
    return cell;
  }

  function press(event: PointerEvent): void {
    if (event.button !== 0) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    const cell = track(event);
    setPressed(event.shiftKey && keyboard ? anchor : cell);
  }

  function release(event: PointerEvent): void {
    if (pressed === null) return;
    const cell = track(event);
    navigate(selecting(grid, pressed, cell));
    setKeyboard({ cursor: cell, anchor: pressed });
    setPressed(null);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const target = cellAfter(event.key, cursor, grid);
    if (target !== null) {
      setKeyboard({ cursor: target, anchor: event.shiftKey ? anchor : target });
      // One step of the history, however far the selection then grows.
      if (event.shiftKey) (anchor === cursor ? navigate : adjust)(selecting(grid, anchor, target));
    } else if (event.key === "Enter" || event.key === " ") {
      setKeyboard({ cursor, anchor: cursor });
      navigate(selecting(grid, cursor, cursor));
    } else if (event.key === "Escape" && selected) navigate(WHOLE_RANGE);
    else return;
    event.preventDefault();
    setPointer(null);
  }

  return (
    <>
      <div
        className="heatmap"
        role="slider"
        aria-label="Heatmap"
        aria-valuemin={0}
        aria-valuemax={grid.weights.length - 1}
        aria-valuenow={cursor}
        aria-valuetext={describe(grid, heatmap.unit, anchor, cursor)}
        tabIndex={0}
        ref={frame}
        onKeyDown={onKeyDown}
        onPointerDown={press}
        onPointerMove={track}
        onPointerUp={release}
        onPointerCancel={() => setPressed(null)}
        onPointerLeave={() => setPointer(null)}
        onDoubleClick={() => navigate(WHOLE_RANGE)}
      >
        <canvas ref={canvas} style={size} />
        <div className="time-chart-overlay" style={{ bottom: AXIS_HEIGHT }}>
          <GapMarks gaps={gaps} span={whole} x={x} />
          <RestartMarks restarts={restarts} span={whole} x={x} />
        </div>
        {size.width > 0 && (
          <svg {...size} aria-hidden="true">
            {marked && <path className="heatmap-range" d={outlineOf(grid, marked)} />}
            {pointer && (
              <path className="heatmap-pointer" d={outlineOf(grid, spanOfCells(grid, pointer.cell))} />
            )}
          </svg>
        )}
        <div className="heatmap-cursor" style={boxOfCell(grid, cursor)} />
        {pointer && (
          <Tooltip at={pointer}>
            <p className="number">{describe(grid, heatmap.unit, pressed ?? pointer.cell, pointer.cell)}</p>
            <GapsAt gaps={gaps} time={spanOfCells(grid, pointer.cell).from} />
            <RestartsAt restarts={restarts} x={x} time={pointer.time} />
          </Tooltip>
        )}
      </div>
      <p className="panel-footer heatmap-hint">
        Time runs down each column, so what repeats makes a line. Drag or click for the flame graph of that
        time.
        {heatmap.coarseness && ` ${heatmap.coarseness}`}
      </p>
      <p className="panel-footer heatmap-reading">
        <strong className="number">{describe(grid, heatmap.unit, anchor, cursor)}</strong> · Arrows move,
        Enter or Shift selects, and m goes to the heaviest cell.
      </p>
    </>
  );
}
