/** Empty views, refusals and awkward recordings. */

import { formatShare } from "../src/format/quantities";
import { expect, test } from "./support/fixtures";
import { api, findBlock, graph, openTab, paintedShare, region, rows, settled, visit } from "./support/page";

test.describe("a plain JFR recording", () => {
  test.use({ recording: "truth.jfr" });

  test("has no Wall Clock, and says why and what to do", async ({ page }) => {
    await visit(page, "page=wall");
    await expect(region(page, "Evidence")).toContainText(/not_recorded.+Next check.+/);
    await expect(region(page, "Evidence").locator("p code")).toHaveText("jetlag record --engine agent");
    await expect(region(page, "Evidence")).not.toContainText("`");
  });
});

for (const tab of ["cpu", "io", "lock", "alloc", "threads"]) {
  test(`an empty selection on the ${tab} page says so, and offers a way out`, async ({ page }) => {
    await visit(page, `page=${tab}&thread_name=nobody`);
    await expect(region(page, "Evidence")).toContainText(/no_samples_in_range.+Next check.+/);
    await page.getByRole("button", { name: "Remove the filters" }).click();
    await expect(page.getByRole("table").first()).toBeVisible();
  });
}

test("a range without a thread dump was never checked for deadlocks", async ({ page }) => {
  await visit(page, "page=deadlocks&to=0.001s");
  await expect(region(page, "Evidence")).toContainText("Never checked");
});

test("a focus that no stack follows says so", async ({ page }) => {
  await visit(page, "page=cpu");
  await findBlock(page, "Search.find$");
  await page.getByRole("button", { name: "Focus", exact: true }).click();
  await page.goto(`${page.url()}&pool=report-exporter-*`);
  await page.getByRole("button", { name: "Leave the focus" }).click();
  await expect(rows(page).first()).toContainText("SalesReport");
});

test("a refused request and a stopped server are told in sentences", async ({ page, server, complaints }) => {
  await visit(page, "page=cpu&thread=(&layout=nonsense");
  await expect(page.getByRole("alert")).toContainText("regular expression");
  await page.getByRole("button", { name: "Remove the filters" }).click();
  await expect(graph(page)).toBeVisible();

  await server.stop();
  await openTab(page, "Locks");
  await expect(page.getByRole("alert")).toContainText("Jetlag does not answer");
  expect(complaints.splice(0).filter((text) => !text.startsWith("Failed to load resource"))).toEqual([]);
});

test.describe("a cut-off recording", () => {
  test.use({ recording: "cut-off.jfr" });

  test("warns on every page, and shows what was read", async ({ page }) => {
    await visit(page, "page=cpu");
    await expect(rows(page).first()).toContainText("FuzzyMatcher.editDistance");
    await page.getByRole("link", { name: "1 reading warning" }).click();
    await expect(page.getByRole("list", { name: "Reading warnings" })).toContainText("cut-off.jfr");
  });
});

test.describe("an awkward recording", () => {
  const MARKUP = "<img src=x onerror=alert(1)>";
  test.use({ recording: "awkward.jfr" });

  test("keeps markup in names as text", async ({ page }) => {
    await visit(page, "page=threads");
    await rows(page, "Threads").getByText(MARKUP, { exact: true }).click();
    await expect(page.getByRole("list", { name: "Filters" })).toContainText(MARKUP);
    await openTab(page, "CPU");
    await expect(rows(page).filter({ hasText: `${MARKUP}.run` })).toHaveCount(1);
    await findBlock(page, "<img");
    await expect(region(page, "Block")).toContainText(`awkward.${MARKUP}.run`);
    await expect(page.locator("img[src=x]")).toHaveCount(0);
  });

  test("scrolls a deep stack on a small canvas, and focuses on its end", async ({ page }) => {
    await visit(page, "page=cpu&thread_name=deep");
    await findBlock(page, "Awkward.spin");
    await expect(page.getByRole("treeitem")).toHaveAttribute("aria-level", /^15\d\d$/);
    await expect(page.getByRole("treeitem")).toBeInViewport();
    expect(await paintedShare(page, "accent")).toBeGreaterThan(0.003);
    expect(Number(await graph(page).locator("canvas").getAttribute("height"))).toBeLessThan(900);

    await graph(page).press("Enter");
    await page.reload();
    await expect(page.getByRole("navigation", { name: "Focus" })).toContainText(/1\d\d\d more.*Awkward.spin/);
  });

  test("counts the frames too narrow to draw, and unfolds them", async ({ page }) => {
    await visit(page, "page=cpu&thread_name=bushy&graph=method&method=awkward.Awkward.wander&resolution=1");
    await graph(page, "Callees").press("ArrowDown");
    await expect(region(page, "Block")).toContainText(/\[narrow frames\]\s+2 frames too narrow to draw/);
    await page.getByRole("button", { name: "Unfold" }).click();
    await settled(page);
    await graph(page, "Callees").press("ArrowDown");
    await expect(region(page, "Block")).toContainText(/Awkward.(left|right)/);
  });

  test("a search counts the matches inside narrow frames", async ({ page }) => {
    const query = "thread_name=bushy&method=awkward.Awkward.wander&resolution=1&search=Awkward.left";
    await visit(page, `page=cpu&graph=method&${query}`);
    const { matched, total } = await api(page, "flame", query);
    expect(matched).toBeGreaterThan(0);
    await expect(page.locator("output")).toHaveText(`${formatShare(matched ?? 0, total)} of all`);
  });

  test("was checked for deadlocks, and has none", async ({ page }) => {
    await visit(page, "page=deadlocks");
    await expect(page.getByRole("status")).toContainText(
      /None found. Checked \d+ thread dumps?, at \d\d:\d\d:\d\d/,
    );
  });
});

test.describe("events without stacks", () => {
  test.use({ recording: "jmc-io_test.jfr" });

  test("say so, and are still listed by address or file", async ({ page }) => {
    await visit(page, "page=io");
    await expect(region(page, "Evidence")).toContainText(/missing_stack_frames.+Next check.+/);
    const [heaviest] = (await api(page, "subjects", "kind=io")).rows;
    await expect(rows(page, "File or address").first()).toContainText(heaviest?.name ?? "a name");
    await expect(rows(page, "File or address").filter({ hasText: "medfile /tmp" })).toHaveCount(1);
  });
});
