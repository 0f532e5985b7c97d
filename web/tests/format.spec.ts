/** The browser tests compare the page with these functions, so their own results are pinned here. */

import { expect, test } from "@playwright/test";
import { formatMargin, intervalOf } from "../src/format/confidence";
import { abbreviations } from "../src/format/names";
import {
  formatBytes,
  formatCount,
  formatDuration,
  formatShare,
  withoutZeros,
} from "../src/format/quantities";
import { parseInstant, parseTimeSpec } from "../src/format/time";
import { applyChange, formatState, parseState } from "../src/state/viewState";
import numbers from "./support/numbers.json" with { type: "json" };

test("numbers are written as the command line writes them", () => {
  for (const [cases, format] of [
    [numbers.durations, formatDuration],
    [numbers.bytes, formatBytes],
    [numbers.counts, formatCount],
    [numbers.shares, formatShare],
  ] as const) {
    expect(cases.map(([value]) => [value, format(Number(value))])).toEqual(cases);
  }
  expect(["10.0 ms", "1.50 s", "100 ms", "1.05 s"].map(withoutZeros).join()).toBe(
    "10 ms,1.5 s,100 ms,1.05 s",
  );
});

test("intervals are the server's, and hold their share", () => {
  for (const { share, samples, low, high, margin } of numbers.intervals) {
    const interval = intervalOf(share, samples);
    expect([interval.low, interval.high].map((end) => Math.round(end * 1e4) / 1e4)).toEqual([low, high]);
    expect(interval.low <= share && share <= interval.high).toBe(true);
    expect(formatMargin(share, interval)).toBe(margin);
  }
});

test("names lose their package first, and native names keep their dots", () => {
  expect(abbreviations({ name: "a.b.Cart.add", category: "library" })).toEqual([
    "a.b.Cart.add",
    "Cart.add",
    "add",
  ]);
  expect(abbreviations({ name: "libc.so.6", category: "native" }).at(-1)).toBe("libc.so.6");
});

test("times are instants or offsets", () => {
  expect(parseInstant("1970-01-01T00:00:01.002500000Z")).toBe(1002.5);
  const specs = ["1.5s", "2m", "1970-01-01T00:00:03Z", "12", "soon"];
  expect(specs.map((spec) => parseTimeSpec(spec, 100))).toEqual([1600, 120_100, 3000, null, null]);
});

test("state survives the query string, and nonsense falls back to the default", () => {
  const state = applyChange(parseState(""), {
    page: "io",
    thread_name: ["a&b=c", "ü #"],
    native: false,
    dump: 0,
  });
  expect(parseState(formatState(state))).toEqual(state);
  expect(formatState(parseState("?layout=nowhere&rows=-1&native=maybe&unknown=1"))).toBe("?");
});
