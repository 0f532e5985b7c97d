import {
  type KeyboardEvent,
  type MouseEvent,
  type ReactNode,
  useCallback,
  useId,
  useMemo,
  useRef,
  useState,
} from "react";
import type { FlameMethod } from "../api/types";
import { type Pointer, Tooltip } from "../components/Tooltip";
import { type Pixels, useCanvas, useSize } from "../components/useCanvas";
import { usePalette } from "../theme/theme";
import { BlockDetails } from "./BlockDetails";
import { type Block, blockNear, type FlameLayout, isMethod, neighbour, type Step } from "./layout";
import { boxOf, type Geometry, paintFlame, ROW_HEIGHT, rowAt, type Scene } from "./paintFlame";
import { useFlameScroll } from "./useFlameScroll";
import type { Graph } from "./useGraph";
import "./FlameGraph.css";

const POINTER_REACH: Pixels = 2;

function nameOf(block: Block): string | undefined {
  return isMethod(block) ? block.method.name : undefined;
}

interface FlameGraphProps {
  name: string;
  graph: Pick<Graph, "cursor" | "moveCursor" | "focusOn"> & Partial<Pick<Graph, "isMatch">>;
  layout: FlameLayout;
  upwards: boolean;
  isChosen: (method: FlameMethod) => boolean;
  onChoose: (block: Block | null) => void;
  colourOf?: Scene["colourOf"];
  /** Replaces a block's usual figures. */
  details?: (block: Block) => ReactNode;
}

export function FlameGraph(props: FlameGraphProps): ReactNode {
  const { name, graph, layout, upwards, isChosen, onChoose, colourOf } = props;
  const { details = (block: Block) => <BlockDetails block={block} layout={layout} /> } = props;
  const { cursor, moveCursor, focusOn, isMatch } = graph;
  const viewport = useRef<HTMLDivElement>(null);
  const size = useSize(viewport);
  const geometry: Geometry = useMemo(
    () => ({ ...size, upwards, contentHeight: Math.max(size.height, layout.rows.length * ROW_HEIGHT) }),
    [size, upwards, layout],
  );
  const { scrollTop, onScroll } = useFlameScroll(viewport, { layout, geometry, cursor, isChosen });
  const palette = usePalette();
  const paint = useCallback(
    (context: CanvasRenderingContext2D) =>
      paintFlame(context, { layout, geometry, scrollTop, palette, isChosen, isMatch, colourOf }),
    [layout, geometry, scrollTop, palette, isChosen, isMatch, colourOf],
  );
  const canvas = useCanvas(size, paint);
  const [pointer, setPointer] = useState<Pointer | null>(null);
  const cursorId = `${useId()}-${cursor?.row}-${cursor?.start}`;

  function blockUnder({ clientX, clientY }: Pointer): Block | null {
    const bounds = viewport.current?.getBoundingClientRect();
    if (!bounds) return null;
    const weightPerPixel = layout.base.total / size.width;
    const row = rowAt(clientY - bounds.top + scrollTop, geometry);
    return blockNear(layout, row, (clientX - bounds.left) * weightPerPixel, POINTER_REACH * weightPerPixel);
  }

  function onClick(event: MouseEvent): void {
    const block = blockUnder(event);
    if (event.detail === 2 && cursor) focusOn(cursor);
    else onChoose(block);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const steps: Record<string, Step> = {
      ArrowLeft: "left",
      ArrowRight: "right",
      ArrowUp: upwards ? "outwards" : "inwards",
      ArrowDown: upwards ? "inwards" : "outwards",
    };
    const step = steps[event.key];
    const block = cursor ?? layout.focused;
    if (step) moveCursor(neighbour(layout, block, step) ?? block);
    else if (event.key === "Enter") focusOn(block);
    else if (event.key === " ") onChoose(block);
    else return;
    event.preventDefault();
    setPointer(null);
  }

  const hovered = pointer && blockUnder(pointer);
  return (
    <div
      className="flame-graph"
      role="tree"
      aria-label={name}
      aria-activedescendant={cursor ? cursorId : undefined}
      tabIndex={0}
      ref={viewport}
      onScroll={onScroll}
      onKeyDown={onKeyDown}
      onFocus={(event) => !cursor && event.target.matches(":focus-visible") && moveCursor(layout.focused)}
      onClick={onClick}
      onPointerMove={({ clientX, clientY }) => setPointer({ clientX, clientY })}
      onPointerLeave={() => setPointer(null)}
    >
      <div
        className="flame-content"
        style={{ height: geometry.contentHeight, cursor: hovered ? "pointer" : "auto" }}
      >
        <canvas ref={canvas} style={size} />
        {hovered && (
          <div className="flame-hover" data-code={nameOf(hovered)} style={boxOf(hovered, layout, geometry)} />
        )}
        {cursor && (
          <div
            className="flame-cursor"
            id={cursorId}
            data-code={nameOf(cursor)}
            role="treeitem"
            tabIndex={-1}
            aria-level={cursor.row + 1}
            aria-selected="true"
            style={boxOf(cursor, layout, geometry)}
          >
            <div className="unseen">{details(cursor)}</div>
          </div>
        )}
      </div>
      {pointer && hovered && <Tooltip at={pointer}>{details(hovered)}</Tooltip>}
    </div>
  );
}
