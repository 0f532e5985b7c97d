import { formatMargin } from "../src/format/confidence";
import { formatDuration, formatShare } from "../src/format/quantities";
import { expect, test } from "./support/fixtures";
import { api, graph, paintedShare, pick, region, rows, settled, total, visit } from "./support/page";

test("every profile has a badge, which leads to its own report", async ({ page }) => {
  for (const kind of ["cpu", "io", "lock", "alloc"]) {
    await visit(page, `page=${kind}`);
    await page.getByRole("link", { name: /^Fidelity: / }).click();
    const { checks } = await api(page, "fidelity", `kind=${kind}`);
    await expect(region(page, "Checks").getByRole("heading", { level: 3 })).toHaveText(
      checks.map(({ title }) => title),
    );
  }
  await pick(page, "CPU");
  const { cpu_time } = await api(page, "fidelity");
  await expect(rows(page, "Missing time by thread").first()).toContainText(cpu_time?.threads[0]?.name ?? "?");
});

test("percentages carry the server's interval", async ({ page }) => {
  await visit(page, "page=cpu&code=all");
  const top = await api(page, "top", "sort=self");
  const [row] = top.rows;
  if (!row?.intervals) throw new Error("CPU samples have no interval.");
  await expect(rows(page).first().getByRole("cell").nth(1)).toContainText(
    formatMargin(row.self / top.total, row.intervals.self),
  );
});

test("self time is approximate until inlined frames are folded", async ({ page }) => {
  await visit(page, "page=cpu&code=all");
  const marked = rows(page).filter({ hasText: "≈" });
  await expect(marked.first()).toBeVisible();
  const before = await total(page);
  await page.getByRole("checkbox", { name: "Fold inlined" }).check();
  await expect(marked).toHaveCount(0);
  expect(await total(page)).toBe(before);
});

test.describe("the JDK's own sampler", () => {
  test.use({ recording: "truth.jfr" });

  test("misses time, which the graph can show as a block", async ({ page }) => {
    await visit(page, "page=fidelity&thread=worker");
    const share = (await api(page, "fidelity", "thread=worker")).missing_share ?? 0;
    await expect(region(page, "Missing time")).toContainText(formatShare(share));
    await page.getByRole("link", { name: "Show it in the flame graph" }).click();
    await settled(page);
    const flame = await api(page, "flame", "thread=worker&missing=true");
    expect(flame.missing / flame.root).toBeCloseTo(share, 2);
    await expect.poll(() => paintedShare(page, "danger")).toBeGreaterThan(0);

    const width = (await graph(page).boundingBox())?.width ?? 0;
    await graph(page).dblclick({ position: { x: width * (1 - share / 2), y: 28 } });
    await expect(region(page, "Block")).toContainText("[no sample]");
    await expect(region(page, "Block")).toContainText(formatDuration(flame.missing));
    await page.getByRole("checkbox", { name: "Missing time" }).uncheck();
    await expect.poll(() => paintedShare(page, "danger")).toBe(0);
  });
});
