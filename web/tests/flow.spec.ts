import type { Locator, Page } from "@playwright/test";
import { expect, test } from "./support/fixtures";
import { paintedShare, pick, region, rows, settled, visit } from "./support/page";

const status = (page: Page): Locator => page.getByRole("status", { name: "Selected call" });
const stripes = (page: Page): Locator => page.getByRole("img", { name: "Calls over time" });
const markers = (page: Page): Locator =>
  page.getByRole("list", { name: "Repetitions in view" }).getByRole("listitem");

const highlighted = (page: Page): Promise<number> => paintedShare(page, "accent", stripes(page));

async function press(page: Page, name: string): Promise<void> {
  await page.getByRole("button", { name, exact: true }).click();
  await settled(page);
}

async function openMethod(page: Page, name: string): Promise<void> {
  await rows(page, "Methods").filter({ hasText: name }).click();
  await expect(status(page)).toContainText(name);
  await settled(page);
}

test.describe("on an exact trace", () => {
  test.use({ recording: "traced.jfr" });

  test("40 identical queries fold into a marker, and their caller is the loop", async ({ page }) => {
    await visit(page, "page=flow");
    await openMethod(page, "OrderPage.loadLines");
    await expect(markers(page)).toHaveCount(0);
    await page.getByRole("checkbox", { name: "Detect repetitions" }).check();
    await expect(markers(page)).toHaveText(["× 40 Database.query, folded"]);

    const { height = 0 } = (await stripes(page).boundingBox()) ?? {};
    const onMarker = { position: { x: 400, y: height / 2 } };
    await rows(page, "Repetitions").filter({ hasText: "× 40" }).click();
    await expect(status(page)).toContainText("Database.query");
    await press(page, "Show caller");
    await expect(status(page)).toContainText("OrderPage.loadLines");
    await expect(
      rows(page, "Callees").filter({ hasText: "Database.query" }).getByRole("cell").nth(1),
    ).toHaveText("40");

    // How far it takes depends on how evenly the queries ran. One that lost its CPU may come to fill the view.
    const folded = markers(page).filter({ hasText: "× 40 Database.query, folded" });
    await expect(folded).toHaveCount(1);
    await expect(async () => {
      if ((await folded.count()) > 0) await stripes(page).dblclick(onMarker);
      await expect(folded).toHaveCount(0, { timeout: 3000 });
    }).toPass();
    await stripes(page).click({ position: { x: 100, y: height / 2 } });
    await expect(status(page)).toContainText("OrderPage.loadLines");
    for (const caller of ["OrderPage.handle", "Orders.main"]) {
      await press(page, "Show caller");
      await expect(status(page)).toContainText(caller);
    }
    await expect(page.getByRole("button", { name: "Show caller" })).toBeDisabled();
  });

  test("the statistics lead to the one slow call in a thousand, and to its slow callee", async ({ page }) => {
    await visit(page, "page=flow");
    await press(page, "Max");
    await expect(page.getByRole("columnheader", { name: "Max" })).toHaveAttribute("aria-sort", "descending");
    await expect(rows(page, "Methods").filter({ hasText: "Pricing.price" })).toContainText(/1,000.*µs.* s$/);
    await openMethod(page, "Pricing.price");
    await expect(region(page, "Invocation")).toContainText("Call 701 of 1,000");
    await expect(status(page)).toContainText(/base .*s · cumulative [\d.]+ s/);
    await expect(rows(page, "Callees").first()).toContainText("Pricing.exchangeRate");

    for (const [step, call] of [
      ["Next", 702],
      ["Slowest", 701],
      ["Previous", 700],
    ] as const) {
      await press(page, step);
      await expect(region(page, "Invocation")).toContainText(`Call ${call} of 1,000`);
    }
    await page.goBack();
    await page.reload();
    await expect(region(page, "Invocation")).toContainText("Call 701 of 1,000");
    await page.keyboard.press("ArrowRight");
    await expect(status(page)).toContainText("Pricing.exchangeRate");
  });

  test("a click selects a call, which stays highlighted at any zoom", async ({ page }) => {
    await visit(page, "page=flow");
    await openMethod(page, "Database.readRow");
    await page.keyboard.press("Escape");
    await expect.poll(() => highlighted(page)).toBe(0);
    await stripes(page).click({ position: { x: 120, y: 200 } });
    await expect(status(page)).toContainText("Database.readRow");
    for (const key of ["+", "0", "r"]) {
      await page.keyboard.press(key);
      await settled(page);
      await expect.poll(() => highlighted(page)).toBeGreaterThan(0);
    }
  });

  test("its samples give an estimate instead, which has no counts", async ({ page }) => {
    await visit(page, "page=flow");
    await expect(page.getByText("Exact", { exact: true })).toBeVisible();
    await pick(page, "Samples");
    await expect(page.getByRole("note")).toContainText("This is an estimate");
    await expect(page.getByRole("columnheader", { name: "Calls" })).toHaveCount(0);
    await page.getByRole("textbox", { name: "Search" }).fill("exchangeRate");
    await openMethod(page, "Pricing.exchangeRate");
    await expect(status(page)).toContainText("cumulative ≈");
  });
});

test("a recording without a trace is an estimate, and says how to get one", async ({ page }) => {
  await visit(page, "page=flow");
  await expect(page.getByText("Estimate", { exact: true })).toBeVisible();
  await expect(page.getByRole("note")).toContainText("jetlag record --trace");
  await expect(rows(page, "Methods").first()).toContainText(/\d m?s/);
});
