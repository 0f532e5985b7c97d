import { type CSSProperties, type MouseEvent, type ReactNode, useMemo, useRef } from "react";
import type { TimelinePool } from "../api/types";
import { Failure } from "../components/Feedback";
import { openMenu } from "../components/Menu";
import { type Pointer, Tooltip } from "../components/Tooltip";
import { useSize } from "../components/useCanvas";
import { formatSpan, spanOf } from "../format/time";
import { adjust, useViewState } from "../state/navigation";
import { usePalette } from "../theme/theme";
import { Bands, Ruler } from "./Bands";
import type { Coloured } from "./colours";
import { Drift, driftOf } from "./Drifting";
import { timelineMenu } from "./menu";
import { EventMarker, Overlay } from "./Overlay";
import { sceneOf } from "./paintRow";
import { RowView, rowId } from "./RowView";
import { barsOf, bottomOf, clampTo, DEPTH, layOut, NAME_WIDTH, ROW_HEIGHT, rowIndexAt } from "./rows";
import { SpotDetails } from "./SpotDetails";
import { drawnEventAt, type Spot } from "./spot";
import { responsibleFrame } from "./useEvent";
import { useGestures } from "./useGestures";
import { UNMARKED } from "./useMarkedRange";
import { type Controls, useRowCursor } from "./useRowCursor";
import { useRowScroll } from "./useRowScroll";
import { timelineQuery, useViewport } from "./useViewport";
import "./Tracks.css";

interface TracksProps {
  pools: TimelinePool[];
  coloured: Coloured[];
  controls: Controls;
}

/** The ruler, the bands and the rows. Only the rows in view exist, and only they are asked for. */
export function Tracks({ pools, coloured, controls }: TracksProps): ReactNode {
  const { zoom, range, selected } = controls;
  const state = useViewState();
  const [frame, scroller] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)];
  const size = useSize(scroller);
  const scale = { span: zoom.span, width: Math.max(1, size.width - NAME_WIDTH) };
  const height = clampTo(ROW_HEIGHT, state.height);
  const rows = useMemo(
    () => layOut(pools, state.pools, state.toggled, height),
    [pools, state.pools, state.toggled, height],
  );
  const scroll = useRowScroll(scroller, rows, size.height);
  const cursor = useRowCursor(rows, scroll, controls);

  const query = {
    ...timelineQuery(state),
    zoom_from: zoom.offsetOf(zoom.span.from),
    zoom_to: zoom.offsetOf(zoom.span.to),
    columns: scale.width,
    row: scroll.shown.map(({ key }) => key),
  };
  const depth = Math.min(clampTo(DEPTH, state.depth), barsOf(height).floor - 2);
  const view = useViewport(size.width > 0 ? query : null, {
    coloured,
    depth,
    fitsDepth: state.depth === null,
  });
  const [viewport, palette] = [view.data, usePalette()];
  const scene = useMemo(() => viewport && sceneOf(viewport, palette), [viewport, palette]);

  function spotAt(pointer: Pointer): Spot {
    const { top = 0, left = 0 } = scroller.current?.getBoundingClientRect() ?? {};
    const y = pointer.clientY - top + scroll.top;
    const row = pointer.clientY < top ? undefined : rows[rowIndexAt(rows, y)];
    return {
      row,
      time: gestures.timeAt(pointer),
      y: y - (row?.top ?? 0),
      isOnName: pointer.clientX - left < NAME_WIDTH,
    };
  }

  function onClick(pointer: Pointer): void {
    const spot = spotAt(pointer);
    const [{ row }, drawn] = [spot, viewport && drawnEventAt(spot, viewport)];
    if (row) cursor.moveTo(row);
    if (spot.isOnName) {
      if (row && row.isOpen !== null) cursor.togglePool(row);
    } else if (row && drawn) selected.selectNear(row.key, drawn.near);
    else adjust({ ...UNMARKED, event: "" });
  }
  const gestures = useGestures(frame, scale.width, controls, onClick);

  const event = selected.view.data;
  function onContextMenu(click: MouseEvent): void {
    if (click.button === 2 && getSelection()?.type === "Range" && spotAt(click).isOnName) return;
    click.preventDefault();
    // The menu key opens the menu at the row cursor, not at the pointer.
    const spot = click.button === 2 || click.ctrlKey ? spotAt(click) : null;
    const drawn = spot && viewport && drawnEventAt(spot, viewport);
    const method = spot ? (drawn?.pointedAt ?? drawn?.frames[0]) : event && responsibleFrame(event);
    const code =
      method && method.category !== "marker" && !method.name.startsWith("[")
        ? { name: method.name, level: "method" as const, line: null }
        : undefined;
    openMenu(click, timelineMenu(state, range, zoom, spot ? spot.row : cursor.row, code));
  }

  const { pointer, dragged } = gestures;
  const spot = pointer && spotAt(pointer);
  const eventRow = scroll.shown.find(({ key }) => key === event?.row);
  const hasPools = pools.some(({ threads }) => threads.length > 1);
  const drift = viewport ? driftOf(spanOf(viewport), scale) : "none";
  const style = {
    "--name-width": `${NAME_WIDTH}px`,
    "--plot-width": `${scale.width}px`,
    cursor: gestures.cursor,
  };
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the tree in it takes the keys
    <div
      className="tracks"
      ref={frame}
      aria-busy={view.loading}
      style={style as CSSProperties}
      onContextMenu={onContextMenu}
      {...gestures.handlers}
    >
      <Ruler {...scale}>
        {hasPools && (
          <button
            type="button"
            className="link"
            onClick={() => adjust({ pools: state.pools === "open" ? "closed" : "open", toggled: [] })}
          >
            {state.pools === "open" ? "Close" : "Open"} all pools
          </button>
        )}
      </Ruler>
      <Drift value={drift}>{scene && <Bands scene={scene} />}</Drift>
      {view.error !== null && <Failure view={view} />}
      <div
        className="track-rows"
        role="tree"
        aria-label="Threads over time"
        aria-activedescendant={
          cursor.row && scroll.shown.includes(cursor.row) ? rowId(cursor.row.key) : undefined
        }
        tabIndex={0}
        ref={scroller}
        onScroll={scroll.onScroll}
        onFocus={({ target, currentTarget }) =>
          target !== currentTarget && currentTarget.focus({ preventScroll: true })
        }
      >
        <div style={{ height: bottomOf(rows.at(-1)) }} />
        <Drift value={drift}>
          {scroll.shown.map((row) => (
            <RowView
              key={row.key}
              row={row}
              scene={scene}
              isCursor={row === cursor.row}
              hatches={state.contains.length === 0}
            />
          ))}
        </Drift>
        {event && eventRow && <EventMarker event={event} row={eventRow} scale={scale} />}
      </div>
      <Overlay scale={scale} marked={dragged ?? range.span} pointer={spot?.time ?? null} />
      {pointer && spot && viewport && (
        <Tooltip at={pointer}>
          {dragged ? formatSpan(dragged) : <SpotDetails spot={spot} viewport={viewport} />}
        </Tooltip>
      )}
    </div>
  );
}
