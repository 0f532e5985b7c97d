/** The address that `open` prints for other users and other machines. */

import { exportAs } from "./support/download";
import { expect, test } from "./support/fixtures";
import { openTab, settled } from "./support/page";

test("every request of the page keeps the key", async ({ page, server }) => {
  await expect.poll(server.log).toContain("Serving");
  const keyed = /http:\S+\/[0-9a-f]{32}\//.exec(server.log())?.[0] ?? "";
  const requests: string[] = [];
  page.on("request", (request) => requests.push(request.url()));

  await page.goto(keyed);
  await settled(page);
  await openTab(page, "CPU");
  await page.reload();
  await settled(page);
  await exportAs(page, "Collapsed");

  expect(requests.some((url) => url.includes("/api/export/"))).toBe(true);
  expect(requests.filter((url) => !url.startsWith(keyed))).toEqual([]);
});
