import { expect, test } from "./support/fixtures";
import { api, chips, drag, openTab, pick, region, rows, settled, visit } from "./support/page";
import {
  choose,
  clickAt,
  clickFirstEvent,
  frames,
  paintedAt,
  parameter,
  plot,
  track,
  trackNames,
  zoomOf,
} from "./support/timeline";

const SEARCH = "page=timeline&pool=http-search-*";
const HOT = "com.example.shop.search.FuzzyMatcher.editDistance";

test("threads stand under their pools, and only those in view are asked for", async ({ page }) => {
  await visit(page, "");
  const asked = page.waitForRequest(/api\/timeline\?.*row=/);
  await page.keyboard.press("t");
  const { thread_count } = await api(page, "timeline/threads");
  expect(new URL((await asked).url()).searchParams.getAll("row").length).toBeLessThan(thread_count);
  await expect(page.getByRole("note")).toHaveCount(0);
  for (const band of ["CPU load", "Sampled CPU", "GC pauses"])
    await expect(page.getByRole("img", { name: band })).toBeVisible();
  expect((await trackNames(page)).slice(0, 3)).toEqual(["http-search-*", "http-search-1", "http-search-2"]);

  await track(page, "http-search-*").getByText("http-search-*").click();
  await expect(track(page, "http-search-1")).toHaveCount(0);
  await page.keyboard.press("Enter");
  await expect(track(page, "http-search-1")).toBeVisible();

  await page.mouse.wheel(0, 600);
  await expect(page).toHaveURL(/first_row=/);
  await page.reload();
  await settled(page);
  expect(await page.getByRole("tree").evaluate((tree) => tree.scrollTop)).toBeGreaterThan(500);
  await page.getByRole("button", { name: "Close all pools" }).click();
  await expect(page.getByRole("treeitem", { level: 2 })).toHaveCount(0);
});

test("a state bar shows locks and I/O where they were recorded", async ({ page }) => {
  await visit(page, "page=timeline&pools=closed");
  expect((await paintedAt(track(page, "http-cart-*"), "lock")).length).toBeGreaterThan(50);
  const { pools } = await api(page, "threads", "sort=io");
  const name = pools[0]?.threads[0]?.name ?? "";
  await visit(page, `page=timeline&thread_name=${name}`);
  const waits = await paintedAt(track(page, name), "io");
  await clickAt(track(page, name), waits[waits.length >> 1]);
  await expect(region(page, "Event")).toContainText(name);
  expect((await paintedAt(track(page, name), "idle")).length).toBeGreaterThan(0);
});

test("keys, the wheel, a double click and the sliders zoom, down to single events", async ({ page }) => {
  await visit(page, SEARCH);
  const whole = (await api(page, "summary")).duration_ns / 1e9;
  const expectShare = (share: number): Promise<void> =>
    expect.poll(() => (zoomOf(page)?.length ?? whole) / whole).toBeCloseTo(share, 3);
  await page.keyboard.press("+");
  await expectShare(1 / 2);
  await plot(track(page, "http-search-1")).dblclick();
  await expectShare(1 / 8);
  await page.keyboard.press("-");
  await expectShare(1 / 4);
  await page.getByRole("img", { name: "GC pauses" }).hover();
  await page.mouse.wheel(0, -200);
  await expectShare(1 / 8);
  const from = zoomOf(page)?.from ?? 0;
  await page.keyboard.press("Shift+ArrowRight");
  await expect.poll(() => zoomOf(page)?.from).toBeCloseTo(from + whole / 80, 3);
  await page.getByRole("slider", { name: "Zoom" }).press("End");
  await expect.poll(() => zoomOf(page)?.length).toBeCloseTo(0.001, 5);
  await page.keyboard.press("0");
  await expectShare(1);

  await page.getByRole("slider", { name: "Height" }).press("End");
  await page.getByRole("slider", { name: "Depth" }).press("ArrowLeft");
  // The double click selected an event, whose stack would show before the arrow's step has ended.
  const kept = new URL(page.url()).searchParams;
  kept.delete("event");
  await visit(page, `${kept}&events=cpu&contains=${HOT}`);
  expect([parameter(page, "height"), Number(parameter(page, "depth")) < 12]).toEqual(["640", true]);
  await page.keyboard.press("ArrowRight");
  await expect(frames(page).first()).toBeVisible();
  await page.keyboard.press("[");
  await page.keyboard.press("]");
  await page.keyboard.press("z");
  await expect(page.getByRole("treeitem").getByText("ThreadPoolExecutor.runWorker").first()).toBeVisible();
});

test("an event shows its stack as text, and the arrows step through events and rows", async ({ page }) => {
  await visit(page, `${SEARCH}&events=cpu&contains=${HOT}`);
  const row = track(page, "http-search-1");
  await clickFirstEvent(row);
  await expect(region(page, "Event")).toContainText(/CPU sample.*On CPU.*http-search-1/);
  await expect(frames(page).filter({ hasText: "FuzzyMatcher.editDistance" })).toHaveCount(1);
  await expect(frames(page).last()).toContainText("Thread.run", { useInnerText: true });

  const first = parameter(page, "event");
  const third = async (id: string | null): Promise<string | undefined> =>
    (await api(page, "timeline/event", `events=cpu&contains=${HOT}&id=${id}&step=next`))?.id;
  const expected = await third((await third(first)) ?? "");
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("ArrowRight");
  await expect.poll(() => parameter(page, "event")).toBe(expected);
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.press("ArrowLeft");
  await expect.poll(() => parameter(page, "event")).toBe(first);

  await page.keyboard.press("ArrowDown");
  await expect(region(page, "Event")).toContainText("http-search-2");
  await page.reload();
  await expect(track(page, "http-search-2")).toHaveAttribute("aria-selected", "true");
  await settled(page);
  await page.keyboard.press("Escape");
  await expect(frames(page)).toHaveCount(0);
});

test("a method and a package get colours from the legend, and the narrower name wins", async ({ page }) => {
  await visit(page, SEARCH);
  const [row, colours] = [track(page, "http-search-1"), region(page, "Colours")];
  expect(await paintedAt(row, "red")).toEqual([]);
  await colours.getByRole("textbox").fill("editDistance");
  await colours.getByRole("button", { name: "FuzzyMatcher.editDistance" }).first().click();
  const ran = await paintedAt(row, "red");
  expect(ran.length).toBeGreaterThan(5);

  await colours.getByRole("textbox").fill("");
  await pick(page, "Package");
  await colours.getByRole("button", { name: "com.example.shop.search", exact: true }).click();
  expect((await paintedAt(row, "blue")).length).toBeGreaterThan(5);
  expect(await paintedAt(row, "red")).toEqual(ran);

  await colours.getByRole("button", { name: HOT, exact: true }).click();
  await choose(page, "Purple");
  expect(await paintedAt(row, "purple")).toEqual(ran);
  await colours.getByRole("button", { name: `Remove the colour of ${HOT}` }).click();
  expect(await paintedAt(row, "purple")).toEqual([]);
});

test("a dragged range, a thread and a method become filters of every view", async ({ page }) => {
  await visit(page, "page=timeline");
  const row = track(page, "http-search-1");
  await drag(page, plot(row), 0.4, 0.9);
  await clickAt(row, 0.5, "right");
  await choose(page, "Add the range as a filter");
  const running = await paintedAt(row, "running");
  expect([(running[0] ?? 0) > 0.39, (running.at(-1) ?? 1) < 0.91]).toEqual([true, true]);
  await clickAt(row, 0.5, "right");
  await choose(page, "Only this pool");
  expect(await trackNames(page)).toHaveLength(5);
  await page.getByRole("button", { name: "Stacks" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "FuzzyMatcher.editDistance" }).click();
  await expect(chips(page)).toHaveText([
    /^Range/,
    "Pool http-search-*",
    "Stacks with FuzzyMatcher.editDistance",
  ]);

  await openTab(page, "CPU");
  await expect(rows(page).first().getByRole("cell").last()).toContainText("100.0%");
  await openTab(page, "Locks");
  await expect(region(page, "Evidence")).toContainText("stacks");
  await page.getByRole("button", { name: `Remove Stacks with ${HOT}` }).click();
  await expect(chips(page)).toHaveCount(2);

  await visit(page, "page=timeline");
  await drag(page, plot(row), 0.25, 0.5);
  await clickAt(row, 0.3, "right");
  await page.keyboard.press("Enter");
  const whole = (await api(page, "summary")).duration_ns / 1e9;
  await expect.poll(() => (zoomOf(page)?.length ?? 0) / whole).toBeCloseTo(0.25, 2);
  await expect(chips(page)).toHaveCount(0);
  await page.goBack();
  await expect(page.getByRole("status", { name: "Marked range" })).toBeVisible();
});

test("the filter on stacks narrows thread dumps, and hides no deadlock", async ({ page }) => {
  await visit(page, "page=threads&tab=dumps&contains=com.example.shop.accounts");
  const deadlocked = (await api(page, "deadlocks")).cycles[0]?.threads ?? [];
  await expect(rows(page, "Dumped threads").filter({ hasText: "deadlocked" })).toHaveCount(deadlocked.length);
  await expect(rows(page, "Dumped threads").filter({ hasText: "Reference Handler" })).toHaveCount(0);
  expect((await api(page, "deadlocks", `contains=${HOT}`)).cycles).toHaveLength(1);
});

test.describe("wall samples", () => {
  test.use({ recording: "grafana-wall.jfr.gz" });

  test("leave no time unknown, and expert mode adds the JVM's threads", async ({ page }) => {
    await visit(page, "page=timeline");
    expect((await paintedAt(track(page, "pool-2-thread-1"), "running")).length).toBeGreaterThan(500);
    await expect(page.getByRole("treeitem").filter({ hasText: /JVM$/ })).toHaveCount(0);
    await page.getByRole("link", { name: /JVM threads/ }).click();
    await page.getByRole("button", { name: "Close all pools" }).click();
    await expect(page.getByRole("treeitem").filter({ hasText: /JVM$/ }).first()).toBeAttached();
  });
});

test.describe("a plain JFR recording", () => {
  test.use({ recording: "truth.jfr" });

  test("leaves time unknown, and says what the agent would add", async ({ page }) => {
    await visit(page, "page=timeline");
    await expect(page.getByRole("note")).toContainText(
      /hatched time is unknown.*jetlag record --engine agent/,
    );
    const worker = track(page, "worker");
    expect((await paintedAt(worker, "running")).length).toBeGreaterThan(0);
    expect(await paintedAt(worker, "runnable")).toEqual([]);
    await expect(worker.locator(".unknown")).toBeVisible();
    await expect(page.getByRole("radio", { name: "Wall", exact: true })).toBeDisabled();
  });
});
