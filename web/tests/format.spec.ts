/** The browser tests compare the page with these functions, so their own results are pinned here. */

import { expect, test } from "@playwright/test";
import { abbreviations } from "../src/format/names";
import { formatBytes, formatDuration, formatShare, withoutZeros } from "../src/format/quantities";
import { parseInstant, parseTimeSpec } from "../src/format/time";
import { applyChange, formatState, parseState } from "../src/state/viewState";

test("figures have three digits and a fitting unit", () => {
  expect([0, 999, 1234, 999_600, 12.34e9, 600e9, 1200e9, 7200e9].map(formatDuration).join()).toBe(
    "0,999 ns,1.23 µs,1.00 ms,12.3 s,600 s,20.0 min,2.00 h",
  );
  expect([512, 1536, 5 * 2 ** 30].map(formatBytes).join()).toBe("512 B,1.50 KiB,5.00 GiB");
  expect(["10.0 ms", "1.50 s", "100 ms", "1.05 s"].map(withoutZeros).join()).toBe(
    "10 ms,1.5 s,100 ms,1.05 s",
  );
});

test("a share never rounds to nothing or to everything", () => {
  expect([0, 1, 5000, 250_000, 999_999, 1e6].map((part) => formatShare(part, 1e6)).join()).toBe(
    "0%,<0.01%,0.50%,25.0%,>99.9%,100%",
  );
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
  expect(formatState(parseState("?page=nowhere&rows=-1&native=maybe&unknown=1"))).toBe("?");
});
