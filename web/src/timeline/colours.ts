/** The colours that a user has given to methods, classes and packages. The URL has each as `red:name`. */

import type { Change, ViewState } from "../state/viewState";
import { MARKS } from "../theme/theme";

export type Mark = (typeof MARKS)[number];

export interface Coloured {
  name: string;
  mark: Mark;
}

/** The longest name comes first, so that a method's colour wins over its package's. */
export function colouredOf(entries: string[]): Coloured[] {
  const coloured = entries.flatMap((entry) => {
    const mark = MARKS.find((candidate) => entry.startsWith(`${candidate}:`));
    return mark ? { mark, name: entry.slice(mark.length + 1) } : [];
  });
  return coloured.slice(-MARKS.length).sort((one, other) => other.name.length - one.name.length);
}

/** The server answers with a bit for each name that it was asked about. */
export function firstBit(bits: number): number {
  return 31 - Math.clz32(bits & -bits);
}

export function markOf(bits: number, coloured: Coloured[]): Mark | undefined {
  return bits === 0 ? undefined : coloured[firstBit(bits)]?.mark;
}

export function freeMark(state: ViewState, name: string): Mark {
  const coloured = colouredOf(state.colour);
  const own = coloured.find((entry) => entry.name === name)?.mark;
  return own ?? MARKS.find((mark) => coloured.every((entry) => entry.mark !== mark)) ?? MARKS[0];
}

/** When there are more names than colours, the oldest name loses its colour. */
export function colouring(state: ViewState, name: string, mark: Mark | null): Change {
  const others = state.colour.filter((entry) => entry.slice(entry.indexOf(":") + 1) !== name);
  return { colour: mark ? [...others, `${mark}:${name}`].slice(-MARKS.length) : others };
}
