import { formatDuration } from "../src/format/quantities";
import { expect, test } from "./support/fixtures";
import {
  api,
  chips,
  drag,
  findBlock,
  openTab,
  paintedShare,
  pick,
  region,
  rows,
  settled,
  total,
  visit,
} from "./support/page";

test("a range dragged on the overview filters every view, until it is removed", async ({ page }) => {
  await visit(page, "");
  await drag(page, page.getByRole("img", { name: "CPU", exact: true }), 0.4, 0.7);
  await expect(chips(page)).toContainText(["Range"]);
  const range = new URL(page.url()).search.slice(1);
  expect(range).toMatch(/^from=[\d.]+s&to=[\d.]+s$/);

  for (const [tab, kind] of [
    ["CPU", "cpu"],
    ["I/O wait", "io"],
    ["Locks", "lock"],
  ] as const) {
    const [whole, part] = [
      await api(page, "top", `kind=${kind}`),
      await api(page, "top", `kind=${kind}&${range}`),
    ];
    expect(part.total).toBeLessThan(whole.total);
    await openTab(page, tab);
    expect(await total(page)).toBe(formatDuration(part.total));
  }
  await page.getByRole("button", { name: "Remove Range" }).click();
  expect(await total(page)).toBe(formatDuration((await api(page, "top", "kind=lock")).total));
});

test("a range can be typed, and zoomed into for a finer drag", async ({ page }) => {
  await visit(page, "page=cpu");
  await page.getByRole("button", { name: "Time" }).click();
  await page.getByLabel("From", { exact: true }).fill("soon");
  await expect(page.getByRole("button", { name: "Apply" })).toBeDisabled();
  await page.getByLabel("From", { exact: true }).fill("3s");
  await page.getByLabel("To", { exact: true }).fill("5s");
  await page.keyboard.press("Enter");
  await expect(chips(page)).toContainText(["(2 s)"]);

  await page.getByRole("button", { name: "Zoom in" }).click();
  await settled(page);
  await drag(page, page.getByRole("img", { name: "Activity over time" }), 0.2, 0.8);
  await expect(page).toHaveURL(/[?&]from=3\.\d+s&to=4\.\d+s/);
});

test("choosing threads filters every view", async ({ page }) => {
  await visit(page, "page=cpu");
  await page.getByRole("button", { name: "Threads" }).click();
  await page.getByLabel("Find a thread").fill("exporter");
  await expect(page.getByRole("dialog").getByRole("checkbox")).toHaveCount(3);
  await page.getByRole("checkbox", { name: "report-exporter-*" }).check();
  await page.keyboard.press("Escape");
  expect(await total(page)).toBe(formatDuration((await api(page, "top", "pool=report-exporter-*")).total));
  await expect(rows(page).first()).toContainText("SalesReport");

  await openTab(page, "Threads");
  await expect(rows(page, "Threads")).toContainText([
    "report-exporter-*",
    "report-exporter-",
    "report-exporter-",
  ]);
  await page.keyboard.press("x");
  await expect(rows(page, "Threads").first()).toContainText("http-search-*");
});

test("machine mode shows the plumbing that user mode hides", async ({ page }) => {
  await visit(page, "page=cpu&search=%5C$%5C$Lambda");
  await expect(page.getByRole("status")).toHaveText("No match");
  await pick(page, "Machine");
  await expect(page.getByRole("status")).toContainText("% of all");
});

test("the URL holds the view, and back and forward retrace it", async ({ page }) => {
  await visit(page, "page=cpu&from=1s");
  await pick(page, "Class");
  await findBlock(page, "Search.find$");
  const unfocused = await rows(page).allInnerTexts();
  await page.getByRole("button", { name: "Focus", exact: true }).click();
  await settled(page);
  const focused = await rows(page).allInnerTexts();
  expect(focused).not.toEqual(unfocused);

  await page.reload();
  await settled(page);
  expect(await rows(page).allInnerTexts()).toEqual(focused);
  await expect(page.getByRole("textbox", { name: "Search" })).toHaveValue("Search.find$");
  await expect(chips(page)).toContainText(["Range", "Focus"]);

  await page.keyboard.press("5");
  await expect(chips(page)).toHaveText([/Range/]);
  await expect(rows(page).first()).toContainText("Inventory.reserve");
  await page.goBack();
  await expect(rows(page)).toHaveText(focused, { useInnerText: true });
  await page.goBack();
  await expect(rows(page)).toHaveText(unfocused, { useInnerText: true });
  await page.goForward();
  await expect(rows(page)).toHaveText(focused, { useInnerText: true });
});

test("a slow answer keeps the old view, and never replaces a newer one", async ({ page }) => {
  await visit(page, "page=cpu");
  await page.route(/group=class/, () => undefined);
  await page.getByRole("radio", { name: "Class" }).click();
  await expect(region(page, "Top Table").locator("[aria-busy=true]")).toContainText("editDistance");
  const cancelled = page.waitForEvent("requestfailed");
  await pick(page, "Package");
  expect((await cancelled).url()).toContain("group=class");
  await expect(rows(page).first()).toContainText(/^com.example.shop.search/);
});

test("the theme follows the system until it is switched, and the graph repaints", async ({ page }) => {
  await page.emulateMedia({ colorScheme: "dark" });
  await visit(page, "page=cpu");
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(16, 18, 22)");
  expect(await paintedShare(page, "application")).toBeGreaterThan(0.01);
  await page.getByRole("button", { name: "Switch to the light theme" }).click();
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(244, 245, 247)");
  expect(await paintedShare(page, "application")).toBeGreaterThan(0.01);
  await expect(page).toHaveURL(/theme=light/);
});

test("the question mark lists the keys", async ({ page }) => {
  await visit(page, "");
  await page.keyboard.press("?");
  await expect(page.getByRole("dialog", { name: "Keys" })).toContainText("Leave the focus");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toHaveCount(0);
});
