import { formatBytes } from "../src/format/quantities";
import { expect, test } from "./support/fixtures";
import { api, graph, paintedShare, pick, region, rows, settled, visit } from "./support/page";

test("Self holds JDK callees for application code, and only own work for all code", async ({ page }) => {
  await visit(page, "page=alloc&list=methods");
  const top = await api(page, "top", "kind=alloc&limit=1000");
  const [renderCsv] = top.rows;
  await expect(page.getByText("High Self is the method's own work")).toBeVisible();
  await expect(rows(page).first().getByRole("cell").nth(1)).toContainText(
    formatBytes(renderCsv?.app_self ?? 0),
  );
  await expect(rows(page).filter({ hasText: " java." })).toHaveCount(0);

  await pick(page, "All code");
  const heaviestLeaf = Math.max(...top.rows.map((row) => row.self));
  await expect(rows(page).first()).toContainText(/ (java|jdk)\./);
  await expect(rows(page).first().getByRole("cell").nth(1)).toContainText(formatBytes(heaviestLeaf));
});

test("rows group by class and package, and sort both ways", async ({ page }) => {
  await visit(page, "page=cpu");
  await pick(page, "Class");
  await expect(rows(page).first()).toContainText("FuzzyMatcher com.example.shop.search");
  await pick(page, "Package");
  await expect(rows(page).first()).toContainText(/^com.example.shop.search/);

  const names = async (): Promise<string[]> => {
    await page.getByRole("button", { name: "Package" }).click();
    await settled(page);
    return rows(page).locator("td:first-child").allInnerTexts();
  };
  const ascending = await names();
  expect(ascending.length).toBeGreaterThan(2);
  expect(ascending).toEqual(ascending.toSorted());
  expect(await names()).toEqual(ascending.toReversed());

  await page.getByRole("button", { name: "Total" }).click();
  await expect(rows(page).first()).toContainText(/shop\.(traffic|http)/);
});

test("choosing a row highlights its frames, by mouse and by keyboard", async ({ page }) => {
  await visit(page, "page=cpu");
  expect(await paintedShare(page, "accent")).toBe(0);
  await rows(page).first().click();
  expect(await paintedShare(page, "accent")).toBeGreaterThan(0.003);
  await page.keyboard.press("ArrowDown");
  await expect(rows(page).nth(1)).toHaveAttribute("aria-current", "true");
  await page.keyboard.press("Enter");
  expect(await paintedShare(page, "accent")).toBe(0);
});

test("rows past the limit can be reached", async ({ page }) => {
  await visit(page, "page=cpu&rows=3");
  const { row_count } = await api(page, "top", "application_only=true");
  await expect(region(page, "Top Table")).toContainText(`3 of ${row_count} shown`);
  await page.getByRole("button", { name: "Show more" }).click();
  await expect(rows(page)).toHaveCount(row_count);
});

test("the layout shows the table, the graph or both", async ({ page }) => {
  await visit(page, "page=cpu");
  await expect(page.getByRole("radio", { name: "Both" })).toBeChecked();
  await pick(page, "Top Table");
  await expect(graph(page)).toHaveCount(0);
  await page.getByRole("textbox", { name: "Search" }).fill("editDistance");
  await page.keyboard.press("Enter");
  await expect(rows(page).first()).toBeFocused();
  await pick(page, "Flame Graph");
  await expect(rows(page)).toHaveCount(0);
  await expect(graph(page)).toBeVisible();
});

test("the application's prefixes can be replaced", async ({ page }) => {
  await visit(page, "page=cpu");
  const prefixes = page.getByRole("textbox", { name: "Prefixes" });
  async function apply(text: string): Promise<void> {
    await prefixes.fill(text);
    await page.getByRole("button", { name: "Apply" }).click();
  }
  await page.getByRole("button", { name: /^Application com.example/ }).click();
  await apply("com.example.shop.http");
  await expect(rows(page).first()).toContainText("Router.dispatch");
  await expect(region(page, "Top Table")).toContainText("is in stacks with no application frame");

  await page.getByRole("button", { name: /^Application com.example.shop.http/ }).click();
  await apply("org.nowhere");
  await expect(region(page, "Top Table")).toContainText(
    "No stack holds an application frame, so all code is shown",
  );
  await expect(rows(page).first()).toContainText("FuzzyMatcher.editDistance");
});
