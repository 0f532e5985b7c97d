/** The findings at the top of the overview. */

import type { Locator, Page } from "@playwright/test";
import { expect, test } from "./support/fixtures";
import { api, region, rows, visit } from "./support/page";
import { scopeOf, test as withStore } from "./support/store";

function finding(page: Page, title: string): Locator {
  return region(page, "Findings")
    .locator(".finding")
    .filter({ hasText: new RegExp(`^${title}`) });
}

test.describe(() => {
  test.use({ source: "crates/jetlag/demo" });

  test("a finding has its numbers, and leads to its line and its view", async ({ page }) => {
    await visit(page, "");
    const { findings } = await api(page, "explain");
    await expect(region(page, "Findings").locator(".finding summary strong")).toHaveText(
      findings.map(({ title, line }) => (line ? `${title}:${line}` : title)),
    );
    await expect(finding(page, "Waiting for I/O in PaymentGateway.charge")).toBeVisible();

    const lock = finding(page, "Lock contention in Inventory.reserve");
    await lock.locator("strong").click();
    await expect(lock.getByRole("definition").first()).toContainText(
      /threads waited here for .* held it most/,
    );
    await lock.getByRole("link", { name: /Inventory.reserve:\d+/ }).click();
    await expect(page.getByRole("dialog")).toContainText("synchronized");
    await page.keyboard.press("Escape");

    await lock.getByRole("link", { name: "Locks" }).click();
    await expect(rows(page).and(page.locator("[aria-current=true]"))).toContainText("Inventory.reserve");
  });
});

test("findings follow the filters, and say what could not be checked", async ({ page }) => {
  await visit(page, "thread=^Finalizer$");
  const findings = region(page, "Findings");
  await expect(findings.locator("[data-kind=lock_contention], [data-kind=io_wait]")).toHaveCount(0);
  await expect(findings.locator("[data-kind=deadlock]")).toBeVisible();
  await findings.getByText(/could not be checked$/).click();
  await expect(findings.getByRole("list", { name: "Not checked" })).toContainText("--trace");
});

withStore(
  "in a scope of several Pods, a finding names the one where it is worst",
  async ({ page, store }) => {
    await visit(page, `${scopeOf("shop/checkout")}&${store.window}`);
    await expect(
      finding(page, "Lock contention in Inventory.reserve").locator("summary").first(),
    ).toContainText(/checkout-[12]/);
  },
);
