/** When the UI asks the server, and when it stops asking. */

import { expect, test } from "./support/fixtures";
import { findBlock, graph, openTab, pick, visit } from "./support/page";

test("a request is cancelled once its view is left", async ({ page }) => {
  await visit(page, "page=cpu");
  await page.route("**/api/top?*group=class*", () => {});
  const sent = page.waitForRequest("**/api/top?*group=class*");
  await page.getByRole("radio", { name: "Class", exact: true }).click();
  const request = await sent;
  const cancelled = page.waitForEvent("requestfailed", (failed) => failed === request);
  await pick(page, "Package");
  expect((await cancelled).failure()?.errorText).toBe("net::ERR_ABORTED");
});

test("a search and a view that was seen need no request, and a focus does not wait for one", async ({
  page,
}) => {
  await visit(page, "page=lock");
  await openTab(page, "CPU");
  const requests: string[] = [];
  await page.route("**/api/**", (route) => void requests.push(route.request().url()));
  await openTab(page, "Locks");
  await findBlock(page, "Inventory.reserve");
  expect(requests).toEqual([]);
  await graph(page).press("Enter");
  await expect(page.getByRole("navigation", { name: "Focus" })).toContainText("Inventory.reserve");
});
