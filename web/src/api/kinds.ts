/** The server's table of kinds. It is loaded before the first page is drawn, and never changes. */

import { EMBEDDED_REPORT } from "../report/embedded";
import { fetchJson } from "./client";
import type { Kind, KindEntry } from "./types";

let table: KindEntry[] = EMBEDDED_REPORT?.kinds ?? [];

export async function loadKinds(): Promise<void> {
  table = await fetchJson("api/kinds");
}

/** In display order. */
export function allKinds(): KindEntry[] {
  return table;
}

export function findKind(name: string): KindEntry | undefined {
  return table.find((entry) => entry.name === name);
}

export function kindEntry(kind: Kind): KindEntry {
  const entry = findKind(kind);
  if (!entry) throw new Error(`The server lists no kind "${kind}". Reload the page.`);
  return entry;
}
