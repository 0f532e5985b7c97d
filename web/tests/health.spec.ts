/** Target status, ingestion health, and what a view says of the data that it lacks. */

import { formatWeight } from "../src/format/quantities";
import { expect } from "./support/fixtures";
import { api, drag, paintedShare, region, rows, settled, total, visit } from "./support/page";
import {
  forgiveRefusals,
  LATELY,
  MARKUP,
  parameter,
  scopeOf,
  spanOfRecording,
  startStore,
  test,
  timestamp,
  upload,
} from "./support/store";

test("each JVM has its reason, cause, remedy and history", async ({ page }) => {
  await visit(page, `page=targets&namespace=shop&${LATELY}`);
  await rows(page, "Targets").filter({ hasText: "cart-1" }).click();
  await expect(region(page, "Target")).toContainText(
    /OOM killed.*attach_failed.*Cause.+attach.+Remedy.+\/tmp/,
  );
  await expect(page.getByRole("list", { name: "History" }).getByRole("listitem")).toHaveText([
    /Attach failed/,
    /Starting up/,
  ]);
  await page.getByRole("textbox", { name: "Search" }).fill("profiling off");
  await expect(region(page, "Target").getByRole("heading", { name: MARKUP })).toBeVisible();
  await page.getByRole("textbox", { name: "Search" }).fill("checkout-2");
  await page.getByRole("link", { name: "Show its profile" }).click();
  await expect(page).toHaveTitle("Overview · checkout-2 · Jetlag");
});

test("ingestion shows outcomes over time, their reasons, and each collector", async ({ page }) => {
  await visit(page, `page=ingestion&namespace=billing&${LATELY}`);
  await expect(region(page, "Batches")).toContainText(/Accepted[1-9].*Dropped4/);
  const losses = page.getByRole("img", { name: "Batches not stored whole" });
  expect(await paintedShare(page, "brown", losses)).toBeGreaterThan(0);
  await expect(rows(page, "Reasons").filter({ hasText: "invoices" })).toContainText(
    /Dropped.*spool was full/,
  );
  await expect(rows(page, "Collectors")).toHaveText([/node-1(Fresh|Silent).*(ago|just now)/]);
  await drag(page, losses, 0.2, 0.4);
  expect(parameter(page, "until")).not.toBeNull();
});

test("an empty view gives its status, and leads to the next check", async ({ page, store }) => {
  for (const [targetPath, status, link, title] of [
    ["shop/mail", "profiling_disabled", "Check target status", /^Targets · mail/],
    ["shop/reports", "temporary_expired", "Check target status", /^Targets · reports/],
    ["shop/cart", "unsupported_runtime", "Check target status", /^Targets · cart/],
    ["billing/invoices", "ingestion_gap", "Check ingestion", /^Ingestion · invoices/],
  ] as const) {
    await visit(page, `page=cpu&${scopeOf(targetPath)}&${store.window}`);
    await expect(region(page, "Evidence")).toContainText(status);
    await region(page, "Evidence").getByRole("link", { name: link }).first().click();
    await expect(page).toHaveTitle(title);
  }

  await visit(page, `${scopeOf("shop/chekout")}&${store.window}`);
  for (const key of "23456789teq1") {
    await page.keyboard.press(key);
    await expect(region(page, "Evidence").first()).toContainText("no_matching_target");
  }
  await page.getByRole("button", { name: "Change the scope" }).first().click();
  await page.getByRole("option", { name: "checkout" }).click();
  await expect(region(page, "CPU")).toContainText("FuzzyMatcher");
});

test("why a view is empty is checked in order, and leads to the nearest data", async ({ page }) => {
  await visit(page, `page=cpu&${scopeOf("shop/checkout")}&since=-2d&until=-1d`);
  await expect(page.getByRole("list", { name: "Checks" }).locator("li > strong")).toHaveText([
    "Target status",
    "Evidence status",
    "Scope",
    "Time range",
    "Ingestion",
    "Enabling profiling",
  ]);
  await page.getByRole("link", { name: "Go to the nearest data" }).last().click();
  await expect(rows(page).first()).toContainText("FuzzyMatcher.editDistance");
});

test("data with a gap says so, and the charts mark it", async ({ page, store }) => {
  await visit(page, `page=cpu&${scopeOf("billing/ledger")}&${store.window}`);
  await expect(rows(page).first()).toContainText("FuzzyMatcher.editDistance");
  await expect(region(page, "Gaps").getByRole("link", { name: "Check ingestion" })).toBeVisible();
  await page.getByRole("img", { name: "Activity over time" }).locator(".gap").hover();
  await expect(page.getByRole("tooltip")).toContainText(/Gap in billing\/ledger-1.*out of reach/);
  await page.keyboard.press("t");
  await expect(region(page, "Timeline").locator(".gap")).toBeVisible();
});

test("a range is held to the retention, and a namespace's allocation to its limit", async ({
  page,
  store,
}) => {
  await visit(page, `page=cpu&${scopeOf("shop/checkout")}&since=-30d`);
  await expect(region(page, "Effective range")).toContainText(/Showing \d{4}-.+Change the time/);

  const { window } = store;
  await visit(page, `page=alloc&namespace=billing&${window}`);
  await expect(region(page, "Effective range")).toContainText(
    `${timestamp(store.demo.to - 6e3).slice(11, 19)} – `,
  );
  const held = await api(page, "allocation", `kind=alloc&namespace=billing&${window}`);
  expect(await total(page)).toBe(formatWeight(held.total, held.unit));
  await page.getByRole("button", { name: "Narrow the scope" }).click();
  await page.getByRole("option", { name: "ledger" }).click();
  await expect(region(page, "Effective range")).toHaveCount(0);
  expect(await total(page)).not.toBe(formatWeight(held.total, held.unit));
});

test.describe("with a low limit on events", () => {
  test.use({
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
    server: async ({}, use) => {
      const server = await startStore("--max-events", "2000");
      await use(server);
      await server.stop();
    },
  });

  test("too wide a timeline offers a range that fits", async ({ page, server, store, complaints }) => {
    await upload(server, "demo.jfr", "shop/checkout/checkout-1");
    await upload(server, "truth.jfr", "shop/checkout/checkout-2");
    // The demo has too many events, and the small recording was made after it.
    const { to } = await spanOfRecording("truth.jfr");
    await visit(
      page,
      `page=timeline&namespace=shop&since=${timestamp(store.demo.from)}&until=${timestamp(to)}`,
    );
    await region(page, "Too wide").getByRole("button", { name: "Narrow the scope" }).click();
    await page.getByRole("option", { name: "checkout" }).click();
    await settled(page);
    await page.getByRole("button", { name: /^Show the last/ }).click();
    await expect(page.getByRole("treeitem").first()).toBeVisible();
    forgiveRefusals(complaints);
  });
});
