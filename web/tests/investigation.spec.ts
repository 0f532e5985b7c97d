/** The guide's investigation, on a fresh recording by the agent under the parallel collector. */

import { expect, test } from "./support/fixtures";
import { api, chips, drag, openTab, pick, region, rows, settled, visit } from "./support/page";
import {
  choose,
  clickAt,
  clickFirstEvent,
  currentLine,
  frames,
  paintedAt,
  plot,
  sourceView,
  track,
  zoomOf,
} from "./support/timeline";

/** The parallel collector's classes, for young and for full collections. */
const COLLECTOR = /\bPS[A-Z]|Scavenge|Compact|MarkFromRoots/;

/** How far apart, in seconds, two threads' samples of one moment may be drawn. A turn lasts 0.7. */
const SLACK = 0.2;

test.use({ recording: "alternating.jfr", source: "tests/workloads" });

test("the collector's work is traced to the line that allocates", async ({ page }) => {
  await visit(page, "page=timeline");
  const [main, collector, colours] = [
    track(page, "main"),
    track(page, "GC Thread#0"),
    region(page, "Colours"),
  ];
  const seconds = (await api(page, "summary")).duration_ns / 1e9;
  const isNear = (columns: number[]) => (column: number) =>
    columns.some((other) => Math.abs(other - column) * seconds < SLACK);

  await test.step("colour the method, and see the GC threads run during it and not otherwise", async () => {
    await colours.getByRole("textbox").fill("Alternating.");
    await colours.getByRole("button", { name: "Alternating.allocate" }).click();
    await colours.getByRole("button", { name: "Alternating.compute" }).click();
    await expect(collector).toHaveCount(0);
    await pick(page, "Expert");
    const [allocating, computing] = [await paintedAt(main, "red"), await paintedAt(main, "blue")];
    const collecting = await paintedAt(collector, "running");
    const onlyComputing = computing.filter((column) => !isNear(allocating)(column));
    expect(Math.min(collecting.length, onlyComputing.length)).toBeGreaterThan(20);
    expect(collecting.filter(isNear(allocating)).length / collecting.length).toBeGreaterThan(0.9);
    expect(onlyComputing.filter((column) => collecting.includes(column)).length).toBeLessThan(
      0.1 * onlyComputing.length,
    );
  });

  await test.step("zoom and filter to its last turn", async () => {
    const allocating = await paintedAt(main, "red");
    const to = allocating.at(-1) ?? 0;
    await drag(page, plot(main), to - 0.6 / seconds, to);
    await clickAt(main, to - 0.3 / seconds, "right");
    await choose(page, "Zoom and filter");
    await expect(chips(page)).toHaveText([/^Range/]);
    expect(zoomOf(page)?.length).toBeCloseTo(0.6, 1);
  });

  await test.step("read a GC thread's native stack", async () => {
    await pick(page, "CPU");
    await clickFirstEvent(collector);
    await expect(region(page, "Event")).toContainText(/CPU sample.*GC Thread#0/);
    // A sample may also find the thread waking, or waiting for the other.
    await expect(async () => {
      await page.keyboard.press("ArrowRight");
      await settled(page);
      expect((await frames(page).allInnerTexts()).join()).toMatch(COLLECTOR);
    }).toPass();
    await expect(frames(page).filter({ hasText: "thread_native_entry" })).toHaveCount(1);
  });

  await test.step("find the collector above the method, by total CPU", async () => {
    await openTab(page, "CPU");
    await pick(page, "All code");
    await page.getByRole("button", { name: "Total", exact: true }).click();
    await settled(page);
    const names = await rows(page).locator("td:first-child").allInnerTexts();
    const rank = names.findIndex((name) => COLLECTOR.test(name));
    expect(rank).toBeGreaterThanOrEqual(0);
    // Above it stand the frames that every thread of the JVM starts with.
    expect(rank).toBeLessThan(15);
    expect(names.slice(0, rank).join()).not.toContain("Alternating");
  });

  await test.step("open the source on the line that allocates", async () => {
    await openTab(page, "Allocation");
    await pick(page, "Methods");
    await expect(rows(page).first()).toContainText("Alternating.allocate");
    await rows(page).first().click({ button: "right" });
    await choose(page, "Show the source");
    await expect(sourceView(page)).toContainText("Alternating.java");
    await expect(currentLine(page)).toContainText("new Point(index, result)");
  });
});
