/** Signing in and out. */

import type { Page } from "@playwright/test";
import { expect } from "./support/fixtures";
import { openTab, rows, visit } from "./support/page";
import { forgiveRefusals, LATELY, picker, scopeOf, TOKENS, test } from "./support/store";

test.use({ token: null });

async function signIn(page: Page, token: string): Promise<void> {
  await page.getByLabel("Token").fill(token);
  await page.keyboard.press("Enter");
}

test("a link outlasts the sign-in, a lost cookie and a sign-out", async ({ page, context, complaints }) => {
  await visit(page, `page=cpu&${scopeOf("shop/checkout")}&${LATELY}`);
  await signIn(page, "not-a-token-of-this-server");
  const unknown = await page.getByRole("alert").innerText();
  await signIn(page, TOKENS.writer);
  await expect(page.getByRole("alert")).not.toHaveText(unknown, { useInnerText: true });
  await signIn(page, TOKENS.reader);
  await expect(rows(page).first()).toContainText("FuzzyMatcher.editDistance");
  const kept = await page.evaluate(() =>
    JSON.stringify([location, document.cookie, localStorage, sessionStorage]),
  );
  expect(kept).not.toContain(TOKENS.reader);

  await context.clearCookies();
  await openTab(page, "Locks");
  await signIn(page, TOKENS.reader);
  await expect(rows(page).first()).toContainText("Inventory.reserve");

  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page.getByLabel("Token")).toBeFocused();
  await page.reload();
  await expect(page.getByLabel("Token")).toBeVisible();
  forgiveRefusals(complaints);
});

test("a token for one namespace is refused another, and offered its own", async ({ page, complaints }) => {
  await visit(page, `page=cpu&namespace=billing&${LATELY}`);
  await signIn(page, TOKENS.shopReader);
  await expect(page.getByRole("alert")).toContainText("namespace");
  await picker(page, "Namespace").click();
  await expect(page.getByRole("option")).toHaveText(["All namespaces", "shop", "billing"]);
  await page.getByRole("option", { name: "shop" }).click();
  await expect(rows(page).first()).toBeVisible();
  forgiveRefusals(complaints);
});
