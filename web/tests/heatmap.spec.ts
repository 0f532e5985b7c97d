/** The heatmap, by pointer and by keyboard, of a file and of a scope. */

import type { Locator, Page } from "@playwright/test";
import { formatWeight } from "../src/format/quantities";
import { AXIS_HEIGHT, AXIS_WIDTH } from "../src/heatmap/grid";
import { expect, test } from "./support/fixtures";
import { api, chips, paintedShare, pick, rows, settled, total, visit } from "./support/page";
import { parameter, report, scopeOf, timestamp, upload, test as withStore } from "./support/store";

function heatmap(page: Page): Locator {
  return page.getByRole("slider", { name: "Heatmap" });
}

function sumOf(cells: (number | null)[]): number {
  return cells.reduce<number>((sum, weight) => sum + (weight ?? 0), 0);
}

test.describe("of a program that takes turns", () => {
  test.use({ recording: "alternating.jfr" });

  test("a drag gives the flame graph of just those cells", async ({ page }) => {
    await visit(page, "page=heatmap&column_ms=200&thread_name=main&of=alloc");
    expect(await paintedShare(page, "moss", heatmap(page))).toBeGreaterThan(0);
    const { cells, rows: height } = await api(page, "heatmap", "column_ms=200&thread_name=main&kind=alloc");
    const first = cells.indexOf(Math.max(...cells.map(Number)));
    const last = Math.min(first + 60, cells.length - 1);
    const box = (await heatmap(page).boundingBox()) ?? { x: 0, y: 0, width: 0, height: 0 };
    const moveTo = (cell: number): Promise<void> =>
      page.mouse.move(
        box.x +
          AXIS_WIDTH +
          ((Math.floor(cell / height) + 0.5) * (box.width - AXIS_WIDTH) * height) / cells.length,
        box.y + (((cell % height) + 0.5) * (box.height - AXIS_HEIGHT)) / height,
      );
    await moveTo(last);
    await page.mouse.down();
    await moveTo(first);
    const expected = formatWeight(sumOf(cells.slice(first, last + 1)), "bytes");
    await expect(page.getByRole("tooltip")).toContainText(expected);
    await page.mouse.up();
    await expect(chips(page).first()).toContainText("Range");
    expect(await total(page)).toBe(expected);
    await expect(rows(page).first()).toContainText("Alternating.allocate");
  });

  test("the keyboard finds the heaviest cell and selects from there", async ({ page }) => {
    await visit(page, "page=cpu");
    await page.keyboard.press("h");
    await page.getByRole("spinbutton", { name: "Column" }).fill("333");
    await page.keyboard.press("Enter");
    await settled(page);
    const whole = await total(page);
    const { cells } = await api(page, "heatmap", "column_ms=333");
    const heaviest = cells.indexOf(Math.max(...cells.map(Number)));
    const shows = (from: number, to: number): Promise<void> =>
      expect(page.getByTestId("total")).toHaveText(formatWeight(sumOf(cells.slice(from, to + 1)), "ns"));

    await page.keyboard.press("Tab");
    await expect(heatmap(page)).toBeFocused();
    for (const key of ["End", "m", "Enter"]) await page.keyboard.press(key);
    await expect(heatmap(page)).toHaveAttribute("aria-valuenow", String(heaviest));
    await shows(heaviest, heaviest);
    const first = cells.findIndex((weight) => weight !== null);
    for (const key of ["Home", "ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight", "Shift+ArrowDown"]) {
      await page.keyboard.press(key);
    }
    await shows(first + 50, first + 151);
    await page.keyboard.press("Escape");
    await expect(page.getByTestId("total")).toHaveText(whole);
  });
});

withStore("a scope's heatmap has each kind, and marks a restart", async ({ page, store }) => {
  const [time, targetPath] = [timestamp(store.demo.from + 4500), "restarting/api/api-1"];
  await upload(store, "demo.jfr", targetPath);
  const end = { time, kind: "oom_kill", exit_code: 137 };
  await report(store, "restarting/api/api-0", {
    status: { reason: "accepted", since: time, seen: time, crash: [], end },
  });
  await visit(page, `page=heatmap&${scopeOf("restarting/api")}&${store.window}`);
  await expect(heatmap(page).getByText("OOM kill")).toBeVisible();
  const mark = await heatmap(page).locator(".restart").boundingBox();
  await page.mouse.move(mark?.x ?? 0, (mark?.y ?? 0) + 60);
  await expect(page.getByRole("tooltip")).toContainText("restarting/api-0");

  await pick(page, "Locks");
  expect(await paintedShare(page, "rose", heatmap(page))).toBeGreaterThan(0);
  await heatmap(page).press("Enter");
  await expect(chips(page)).toHaveCount(1);
  expect(parameter(page, "from")).toMatch(/^\d{4}-/);
  const { cells } = await api(page, "heatmap", `kind=lock&${scopeOf("restarting/api")}&${store.window}`);
  await expect(page.getByTestId("total")).toHaveText(formatWeight(Math.max(...cells.map(Number)), "ns"));
  await expect(page.getByRole("link", { name: "Events" })).toHaveCount(0);
});
