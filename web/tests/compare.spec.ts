/** The compare page. */

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import type { Locator, Page } from "@playwright/test";
import { expect, test } from "./support/fixtures";
import { drag, graph, paintedShare, pick, region, rows, settled, visit } from "./support/page";
import { jetlagBinary } from "./support/programs";
import { LATELY, parameter, recordingPath, scopeOf, upload, test as withStore } from "./support/store";

function change(page: Page, method: string): Locator {
  return rows(page, "Changes").filter({ hasText: method }).first();
}

function painted(page: Page, colour: string): Promise<number> {
  return paintedShare(page, colour, graph(page, "Differential flame graph"));
}

// This program works for a set CPU time, so a busy machine does not thin its samples.
test.beforeAll(() => {
  const source = join(import.meta.dirname, "../../tests/workloads/Versions.java");
  execFileSync("javac", ["-d", recordingPath(""), source]);
  for (const [name, engine, percent] of [
    ["usual.jfr", "agent", "100"],
    ["again.jfr", "agent", "100"],
    ["slower.jfr", "jfr", "400"],
  ] as const) {
    const record = ["record", "--engine", engine, "--interval", "1ms", "-o", recordingPath(name), "--"];
    const java = ["java", "-cp", recordingPath(""), "workloads.Versions", "100", "6", percent];
    execFileSync(jetlagBinary(), [...record, ...java], { stdio: "pipe" });
  }
});

test("two recordings show what is new and what has vanished", async ({ page }) => {
  await visit(page, "page=compare&of=cpu");
  await pick(page, "Recordings");
  await page.getByLabel("Before recording").setInputFiles(recordingPath("usual.jfr"));
  await expect(change(page, "Versions.price")).toContainText(/gone.*−\d/);
  await expect(change(page, "FuzzyMatcher.editDistance")).toContainText(/new.*\+\d/);
  await settled(page);
  expect(Math.min(await painted(page, "new"), await painted(page, "gone"))).toBeGreaterThan(0.005);

  await pick(page, "By time");
  await page.reload();
  await expect(change(page, "Versions.price")).toContainText(/gone.*ms\/s/);
  await graph(page, "Differential flame graph").dblclick({ position: { x: 20, y: 28 } });
  await expect(region(page, "Block")).toContainText(/Before .* After .* the noise of/);
  expect(parameter(page, "focus")).not.toBeNull();
});

test("a side holds several runs, and only a change beyond noise has a badge", async ({ page }) => {
  await visit(page, "page=compare&of=cpu&code=all&sort=total&rows=1000");
  await pick(page, "Recordings");
  await page.getByLabel("Before recording").setInputFiles(["usual.jfr", "again.jfr"].map(recordingPath));
  await expect(region(page, "Before")).toContainText("in 2 runs");
  await expect(region(page, "The whole")).toContainText(/% for each run/);
  await expect(change(page, "Versions.price").locator(".badge")).toHaveText("gone");

  const withinNoise = rows(page, "Changes").filter({ has: page.locator(".change.trend-marker") });
  await expect(withinNoise.filter({ hasText: "–" }).first()).toBeAttached();
  await expect(withinNoise.locator(".badge")).toHaveCount(0);
});

test("two ranges are dragged or typed, and an empty one says why", async ({ page }) => {
  await visit(page, "page=compare&of=lock");
  await drag(page, page.getByRole("img", { name: "Before range" }), 0.6, 0.8);
  await expect(page.getByLabel("Before from")).not.toHaveValue("0s");
  await expect(change(page, "Inventory.reserve")).toBeVisible();

  for (const [field, time] of [
    ["Before to", "2h"],
    ["Before from", "1h"],
  ] as const) {
    await page.getByLabel(field).fill(time);
    await page.keyboard.press("Enter");
  }
  await expect(page.getByRole("alert")).toContainText("Before: ");
  await expect(region(page, "Before")).toContainText("No samples");
});

withStore("two Pods that did the same are all grey, and two versions differ", async ({ page, store }) => {
  await visit(page, `page=compare&between=pods&${scopeOf("shop/checkout")}&${store.window}`);
  await page.getByLabel("Before Pod").selectOption("checkout-1");
  await page.getByLabel("After Pod").selectOption("checkout-2");
  await expect(change(page, "FuzzyMatcher.editDistance")).toContainText("+0.0");
  await settled(page);
  await expect(region(page, "Changes").locator(".trend-more, .trend-less")).toHaveCount(0);
  expect(await painted(page, "marker")).toBeGreaterThan(0.05);
  expect(await painted(page, "more")).toBe(0);

  await upload(store, "usual.jfr", "canary/search/search-1", "version=1");
  await upload(store, "slower.jfr", "canary/search/search-2", "version=2");
  await visit(page, `page=compare&between=labels&${scopeOf("canary/search")}&${LATELY}`);
  await page.getByLabel("Before label").selectOption("version=1");
  await page.getByLabel("After label").selectOption("version=2");
  await expect(change(page, "Versions.price")).toContainText(/\d% more/);
  await expect(page.getByRole("alert")).toContainText("The sources differ");
});
