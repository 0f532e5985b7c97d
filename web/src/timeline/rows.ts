/** Where each row lies in the scrolled content. */

import type { TimelinePool, TimelineRow } from "../api/types";
import type { Pixels } from "../components/useCanvas";
import type { ViewState } from "../state/viewState";
import type { Viewport } from "./useViewport";

export const NAME_WIDTH: Pixels = 212;
export const POOL_HEIGHT: Pixels = 24;
export const ROW_HEIGHT = { least: 18, usual: 46, most: 640 };
export const DEPTH = { least: 1, usual: 12, most: 128 };

export interface Row {
  key: string;
  name: string;
  /** Null for a pool. */
  target: string | null;
  pool: TimelinePool;
  /** Null for a thread. */
  isOpen: boolean | null;
  isOfTheJvm: boolean;
  top: Pixels;
  height: Pixels;
}

export function clampTo({ least, usual, most }: typeof DEPTH, value: number | null): number {
  return Math.max(least, Math.min(most, value ?? usual));
}

/** A pool of one thread has no row of its own. */
export function layOut(
  pools: TimelinePool[],
  start: ViewState["pools"],
  toggled: string[],
  height: Pixels,
): Row[] {
  const rows: Row[] = [];
  const add = (row: Omit<Row, "top">): number => rows.push({ ...row, top: bottomOf(rows.at(-1)) });
  for (const pool of pools) {
    const isOpen = pool.threads.length === 1 || (start === "open") !== toggled.includes(pool.name);
    const isOfTheJvm = pool.threads.every((thread) => thread.is_of_the_jvm);
    if (pool.threads.length > 1)
      add({ key: pool.key, name: pool.name, target: null, pool, isOpen, isOfTheJvm, height: POOL_HEIGHT });
    if (isOpen)
      for (const { key, name, target } of pool.threads)
        add({ key, name, target, pool, isOpen: null, isOfTheJvm, height });
  }
  return rows;
}

export function bottomOf(row: Row | undefined): Pixels {
  return row ? row.top + row.height : 0;
}

/** The number of rows that end at or above `y`. */
export function rowIndexAt(rows: Row[], y: Pixels): number {
  let [low, high] = [0, rows.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (bottomOf(rows[middle]) <= y) low = middle + 1;
    else high = middle;
  }
  return low;
}

export interface Bars {
  /** The stacks grow upwards from here. */
  floor: Pixels;
  ticksTop: Pixels;
  stateTop: Pixels;
  stateHeight: Pixels;
}

/** A thread's three bars, from the top: stacks, ticks and state. */
export function barsOf(height: Pixels): Bars {
  const [stateHeight, ticksHeight] = height < 36 ? [3, 2] : [6, 4];
  const stateTop = height - 2 - stateHeight;
  return { floor: stateTop - ticksHeight - 2, ticksTop: stateTop - ticksHeight - 1, stateTop, stateHeight };
}

/** Until a depth is chosen, a row of shallow stacks has fewer and taller frames. */
export function depthOf({ blocks }: TimelineRow, { stacks, depth, fitsDepth }: Viewport): number {
  const fits = (frames: number): boolean =>
    blocks.stack.filter((stack) => (stacks[stack]?.methods.length ?? 0) > frames).length <=
    blocks.stack.length / 20;
  return (fitsDepth && [3, 6].find((frames) => frames < depth && fits(frames))) || depth;
}

/** The top of the frames at `level`, counted from 1 at the base. */
export function levelTop(level: number, depth: number, { floor }: Bars): Pixels {
  return Math.round(floor - (level * (floor - 2)) / depth);
}
