import { formatDuration, formatShare } from "../src/format/quantities";
import { expect, test } from "./support/fixtures";
import {
  api,
  chips,
  findBlock,
  graph,
  paintedShare,
  pick,
  region,
  rows,
  settled,
  total,
  visit,
} from "./support/page";

const HOT_METHOD = "com.example.shop.search.FuzzyMatcher.editDistance";

test("search highlights, reports its share and hides nothing", async ({ page }) => {
  await visit(page, "page=cpu");
  const top = await api(page, "top");
  const [before, rowCount] = [await total(page), await rows(page).count()];
  await page.keyboard.press("/");
  await page.keyboard.type("fuzzy.*DISTANCE");
  await expect(page.getByRole("status")).toHaveText(
    `${formatShare(top.rows[0]?.total ?? 0, top.total)} of all`,
  );
  expect(await total(page)).toBe(before);
  await expect(rows(page)).toHaveCount(rowCount);
  await expect(page.locator("tr[data-match]")).toContainText(["FuzzyMatcher.editDistance"]);
  expect(await paintedShare(page, "match")).toBeGreaterThan(0.003);

  await findBlock(page, "Search.(find|rank)$");
  await expect(region(page, "Block")).toContainText("Search.find");
  await page.keyboard.press("Enter");
  await expect(region(page, "Block")).toContainText("Search.rank");
  await page.keyboard.press("Shift+Enter");
  await expect(region(page, "Block")).toContainText("Search.find");

  await findBlock(page, "not a regex (");
  await expect(page.getByRole("status")).toHaveText("No match");
});

test("hover and click give a block's name, category, values and shares", async ({ page }) => {
  await visit(page, "page=cpu&graph=leaf_first");
  const top = await api(page, "top");
  const self = top.rows[0]?.self ?? 0;
  const figures = `${HOT_METHOD} Application Total ${formatDuration(self)} (${formatShare(self, top.total)} of all ±`;
  await findBlock(page, "editDistance");
  const box = await page.getByRole("treeitem").boundingBox();
  if (!box) throw new Error("The block is not shown.");
  const width = await graph(page).evaluate((element) => element.clientWidth);
  expect(box.width / width).toBeCloseTo(self / top.total, 2);

  await visit(page, "page=cpu&graph=leaf_first");
  await page.mouse.move(box.x + box.width / 2, box.y + 5);
  await expect(page.getByRole("tooltip")).toContainText(figures);
  await page.mouse.click(box.x + box.width / 2, box.y + 5);
  await expect(region(page, "Block")).toContainText(figures);
  await expect(rows(page).first()).toHaveAttribute("aria-current", "true");

  await page.mouse.dblclick(box.x + box.width / 2, box.y + 5);
  await expect(page.getByRole("navigation", { name: "Focus" })).toContainText("FuzzyMatcher.editDistance");
});

test("the arrow keys reach a block narrower than two pixels", async ({ page }) => {
  await page.setViewportSize({ width: 1024, height: 768 });
  await visit(page, "page=alloc&graph=leaf_first&resolution=100000");
  const flame = await api(page, "flame", "kind=alloc&direction=callers&resolution=100000");
  const leaves = flame.blocks.depth.flatMap((depth, index) =>
    depth === 0
      ? { weight: flame.blocks.total[index] ?? 0, name: flame.methods[flame.blocks.method[index] ?? 0]?.name }
      : [],
  );
  const least = Math.min(...leaves.map(({ weight }) => weight));
  const narrowest = leaves.findIndex(({ weight }) => weight === least);
  expect((least / flame.total) * (await graph(page).evaluate((element) => element.clientWidth))).toBeLessThan(
    2,
  );

  await graph(page).press("ArrowDown");
  for (const _ of leaves) await page.keyboard.press("ArrowLeft");
  for (let step = 0; step < narrowest; step += 1) await page.keyboard.press("ArrowRight");
  const block = page.getByRole("treeitem");
  await expect(block).toContainText(`${leaves[narrowest]?.name} `);
  await expect(block).toContainText(`${formatShare(least, flame.total)} of all`);
  await expect(graph(page)).toHaveAttribute(
    "aria-activedescendant",
    (await block.getAttribute("id")) ?? "an id",
  );
});

test("focus narrows the graph and the table, and can be left", async ({ page }) => {
  await visit(page, "page=cpu");
  const everything = await rows(page).count();
  await findBlock(page, "Search.find$");
  await page.getByRole("button", { name: "Focus", exact: true }).click();
  await settled(page);
  await expect(region(page, "Top Table")).toContainText("Shares are of the focus");
  await expect(rows(page).filter({ hasText: "Search.find" })).toContainText("100.0%");
  await expect(rows(page).filter({ hasText: "SalesReport" })).toHaveCount(0);
  await graph(page).press("ArrowDown");
  await expect(region(page, "Block")).toContainText(/Search.rank.*of all.*of parent.*of focus/);

  await page.keyboard.press("Enter");
  const breadcrumb = page.getByRole("navigation", { name: "Focus" });
  await expect(breadcrumb.getByRole("button").last()).toHaveText("Search.rank");
  await breadcrumb.getByRole("button", { name: "Search.find" }).click();
  await expect(breadcrumb.getByRole("button").last()).toHaveText("Search.find");
  await page.keyboard.press("Escape");
  await expect(chips(page)).toHaveCount(0);
  await expect(rows(page)).toHaveCount(everything);
});

test("a method's callers lie above it and its callees below", async ({ page }) => {
  await visit(page, "page=cpu");
  await rows(page).filter({ hasText: "Search.rank" }).click();
  await pick(page, "Callers and callees");
  await graph(page, "Callers").press("ArrowUp");
  await expect(graph(page, "Callers").getByRole("treeitem")).toContainText("Search.find");
  await graph(page, "Callees").press("ArrowDown");
  await expect(region(page, "Block")).toContainText(HOT_METHOD);
});
