/** The server's columns of blocks as a tree with positions. */

import type { Direction, Flame, FlameMethod } from "../api/types";
import type { Weight } from "../format/quantities";

/** Methods' keys from the graph's base to a block, joined by dots. */
export type BlockPath = string;

export interface Block {
  method: FlameMethod;
  /** Its index in the server's columns, or -1 for the block of all stacks. */
  index: number;
  /** 0 for the base, which holds all the stacks drawn. */
  row: number;
  /** The weight that lies to its left. */
  start: Weight;
  total: Weight;
  self: Weight;
  /** What was sampled in it as an inlined frame. */
  inlined: Weight;
  /** How many blocks too narrow to draw it stands for. */
  merged: number;
  parent: Block | null;
  children: Block[];
}

export interface FlameLayout {
  flame: Flame;
  direction: Direction;
  base: Block;
  /** Each from left to right. */
  rows: Block[][];
  /** The end of the focused path, or the base. It spans the graph's width. */
  focused: Block;
  /** True when no block has the path that was asked for. The graph is then laid out without that focus. */
  lacksFocus: boolean;
}

const ALL: FlameMethod = {
  name: "all",
  class: "",
  package: "",
  category: "marker",
  key: "",
  matches_search: false,
};

/** `focus` narrows the graph to one path, unless the server has already narrowed it that far. */
export function layOut(flame: Flame, direction: Direction, focus: BlockPath = ""): FlameLayout {
  const { method, depth, total, self, inlined_self, merged } = flame.blocks;
  const path = keysOf(focus);
  const keys = path.length > flame.focus.length ? path : [];
  const base: Block = {
    method: ALL,
    index: -1,
    row: 0,
    start: 0,
    total: flame.root,
    self: 0,
    inlined: 0,
    merged: 0,
    parent: null,
    children: [],
  };
  const rows: Block[][] = [[base]];
  // The depth of the block off the path whose subtree is being skipped.
  let skipped = Number.POSITIVE_INFINITY;
  depth.forEach((parentRow, index) => {
    if (parentRow > skipped) return;
    const own = flame.methods[method[index] ?? 0] ?? ALL;
    const isOnPath = parentRow >= keys.length || own.key === keys[parentRow];
    skipped = isOnPath ? Number.POSITIVE_INFINITY : parentRow;
    if (!isOnPath) return;
    // In depth-first order, a block's parent is the latest block of the row before.
    const parent = rows[parentRow]?.at(-1) ?? base;
    const previous = parent.children.at(-1);
    const block: Block = {
      method: own,
      index,
      row: parentRow + 1,
      start: previous ? previous.start + previous.total : parent.start,
      total: total[index] ?? 0,
      self: self[index] ?? 0,
      inlined: inlined_self[index] ?? 0,
      merged: merged[index] ?? 0,
      parent,
      children: [],
    };
    parent.children.push(block);
    rows[block.row] ??= [];
    rows[block.row]?.push(block);
  });
  const focused = rows[keys.length || flame.focus.length]?.[0];
  if (!focused) return { ...layOut(flame, direction), lacksFocus: true };
  // The blocks on the way to the focus count only the focused stacks.
  for (let block = focused.parent; block; block = block.parent) {
    Object.assign(block, { total: focused.total, self: 0, inlined: 0 });
  }
  return { flame, direction, base, rows, focused, lacksFocus: false };
}

function keysOf(path: BlockPath): string[] {
  return path.split(".").filter(Boolean);
}

/** In the graph of one method, that method is the base. */
export function rootedAtMethod(layout: FlameLayout): FlameLayout {
  const [base] = layout.base.children;
  if (!base) return layout;
  const rows = layout.rows.slice(1);
  for (const block of rows.flat()) block.row -= 1;
  base.parent = null;
  return { ...layout, base, rows, focused: layout.focused === layout.base ? base : layout.focused };
}

/** False for the blocks that stand for all stacks, narrow frames or missing time. */
export function isMethod(block: Block): boolean {
  return block.method.key !== "";
}

export function isMissingTime(block: Block): boolean {
  return !isMethod(block) && block.merged === 0 && block.parent !== null;
}

/** The blocks from the base, which is left out, to this one. */
export function ancestry(block: Block): Block[] {
  const blocks: Block[] = [];
  for (let step = block; step.parent; step = step.parent) blocks.push(step);
  return blocks.reverse();
}

function keyOf(block: Block): string {
  if (isMissingTime(block)) return "missing";
  return block.merged > 0 ? "narrow" : block.method.key;
}

export function pathOf({ base }: FlameLayout, block: Block): BlockPath {
  return [base, ...ancestry(block)].map(keyOf).filter(Boolean).join(".");
}

export function blockAtPath({ base }: FlameLayout, path: BlockPath): Block | null {
  const keys = keysOf(path);
  let block: Block | undefined = isMethod(base) && keys.shift() !== keyOf(base) ? undefined : base;
  for (const key of keys) block = block?.children.find((child) => keyOf(child) === key);
  return block ?? null;
}

/** The block of a row at a position, or else the nearest within `reach`, so that slivers can be hit. */
export function blockNear({ rows }: FlameLayout, row: number, position: Weight, reach: Weight): Block | null {
  let nearest: Block | null = null;
  let least = reach;
  for (const block of rows[row] ?? []) {
    const distance = Math.max(block.start - position, position - block.start - block.total);
    if (distance <= least) [nearest, least] = [block, distance];
  }
  return nearest;
}

export function widestFirst(blocks: Block[]): Block[] {
  return blocks.toSorted((one, other) => other.total - one.total || one.row - other.row);
}

export function blocksWhere({ rows }: FlameLayout, wanted: (method: FlameMethod) => boolean): Block[] {
  return widestFirst(rows.flatMap((row) => row.filter((block) => isMethod(block) && wanted(block.method))));
}

/** The weight of the stacks that hold a wanted method. A stack with several counts once. */
export function weightWhere({ base }: FlameLayout, wanted: (method: FlameMethod) => boolean): Weight {
  let weight: Weight = 0;
  const pending = [base];
  for (let block = pending.pop(); block; block = pending.pop()) {
    if (isMethod(block) && wanted(block.method)) weight += block.total;
    else for (const child of block.children) pending.push(child);
  }
  return weight;
}

export type Step = "outwards" | "inwards" | "left" | "right";

/** Sideways steps cross from one parent to the next, so that every block of a row can be reached. */
export function neighbour({ rows }: FlameLayout, block: Block, step: Step): Block | null {
  if (step === "inwards") return block.parent;
  if (step === "outwards") return widestFirst(block.children)[0] ?? null;
  const row = rows[block.row] ?? [];
  return row[row.indexOf(block) + (step === "left" ? -1 : 1)] ?? null;
}
