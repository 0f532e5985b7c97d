import { expect, test } from "./support/fixtures";
import { api, openTab, pick, region, visit } from "./support/page";

test("every kind in the server's table has a tab, a card and an option in each switch", async ({ page }) => {
  await visit(page, "");
  const titles = (await api(page, "kinds")).map(({ title }) => title);
  await expect(page.locator(".card h2")).toHaveText([...titles, "GC pauses"]);
  const tabs = page.getByRole("navigation", { name: "Pages" });
  expect(await tabs.evaluate((nav) => nav.scrollWidth - nav.clientWidth), "hidden tabs").toBe(0);
  for (const title of titles) {
    await openTab(page, title);
    await expect(page.getByRole("heading", { level: 1 })).toHaveText(title);
  }
  for (const [query, name] of [
    ["page=compare", "Kind"],
    ["page=fidelity", "Profile"],
    ["page=cpu&source=com.example.shop.search.FuzzyMatcher.editDistance", "Cost"],
    ["page=heatmap", "Kind"],
  ] as const) {
    await visit(page, query);
    await expect(page.getByRole("radiogroup", { name }).locator("label")).toHaveText(titles);
  }
  for (const title of titles) {
    await pick(page, title);
    await expect(page.getByRole("heading", { level: 1 })).toHaveText(title);
  }
});

test("a page that the server does not know leads to the overview", async ({ page }) => {
  await visit(page, "page=nowhere");
  await expect(region(page, "CPU")).toBeVisible();
  await expect(page).toHaveTitle(/^Overview/);
});
