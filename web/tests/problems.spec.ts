/** Each problem planted in the demo is one click from the landing page. */

import { formatBytes, formatDuration } from "../src/format/quantities";
import { expect, test } from "./support/fixtures";
import { api, chips, graph, openTab, paintedShare, pick, region, rows, total, visit } from "./support/page";

const PLANTED = [
  { card: "CPU", kind: "cpu", method: "FuzzyMatcher.editDistance", format: formatDuration },
  { card: "Locks", kind: "lock", method: "Inventory.reserve", format: formatDuration },
  { card: "I/O wait", kind: "io", method: "PaymentGateway.charge", format: formatDuration },
  { card: "Allocation", kind: "alloc", method: "SalesReport.renderCsv", format: formatBytes },
];

for (const { card, kind, method, format } of PLANTED) {
  test(`the overview's ${card} card leads to ${method}`, async ({ page }) => {
    await visit(page, "");
    const top = await api(page, "top", `kind=${kind}`);
    const heaviest = region(page, card).getByRole("link").nth(1);
    await expect(heaviest).toContainText(method);
    await expect(heaviest).toContainText(format(top.rows[0]?.app_self ?? 0));

    await heaviest.click();
    expect(await total(page)).toBe(format(top.total));
    await expect(rows(page).first()).toContainText(method);
    await expect(rows(page).first()).toHaveAttribute("aria-current", "true");
    expect(await paintedShare(page, "accent")).toBeGreaterThan(0.003);
  });
}

test("the overview names the JVM and draws CPU, heap and GC", async ({ page }) => {
  await visit(page, "");
  await expect(region(page, "JVM")).toContainText("com.example.shop.Shop");
  await expect(region(page, "Recording")).toContainText(
    formatDuration((await api(page, "summary")).duration_ns),
  );
  for (const [name, reading] of [
    ["CPU", /JVM[\d.<>]+%/],
    ["Heap", /Used[\d.]+ [KMG]iB/],
    ["GC pauses", /Paused\d/],
  ] as const) {
    await page.getByRole("img", { name, exact: true }).hover();
    await expect(page.getByRole("tooltip")).toContainText(reading);
  }
});

test("the deadlock is drawn with both kinds of lock and both stacks", async ({ page }) => {
  await visit(page, "");
  await expect(region(page, "Findings").getByRole("listitem").first()).toContainText(
    "Deadlock in Refunds.refund",
  );
  await page.getByRole("link", { name: "Show the cycle" }).click();
  const diagram = region(page, "Cycle 1").getByRole("img");
  await expect(diagram).toHaveAccessibleName(
    /refund-worker-1 waits for \S+ReentrantLock\S+ held by loyalty-worker-1/,
  );
  await expect(diagram).toHaveAccessibleName(
    /loyalty-worker-1 waits for \S+\.Order, held by refund-worker-1/,
  );
  await expect(region(page, "refund-worker-1")).toContainText("Refunds.refund(Refunds.java:");
  await expect(region(page, "loyalty-worker-1")).toContainText("Loyalty.awardPoints(Loyalty.java:");
  await expect(region(page, "Cycle 1")).toContainText("blocked behind it: order-tracker-1");
});

test("locks are grouped by class, with their holders", async ({ page }) => {
  await visit(page, "page=lock");
  await expect(rows(page, "Lock").first()).toContainText(
    /Inventory.*Held in Inventory.writeJournal.*Held by http-cart-\d/,
  );
  await openTab(page, "Holders");
  await expect(rows(page).first()).toContainText(/Inventory.writeJournal|Refunds.refund/);
});

test("choosing an address narrows the table to its callers", async ({ page }) => {
  await visit(page, "page=io");
  await expect(rows(page).filter({ hasText: "ShippingRates.quote" })).toHaveCount(1);
  await rows(page, "File or address").first().click();
  await expect(rows(page).filter({ hasText: "ShippingRates.quote" })).toHaveCount(0);
  await expect(rows(page).first()).toContainText("PaymentGateway.charge");
  await expect(chips(page)).toContainText([/:\d+/]);
});

test("allocation has its summary, paths, frames and classes", async ({ page }) => {
  await visit(page, "page=alloc");
  const allocation = await api(page, "allocation", "kind=alloc");
  const summary = region(page, "Allocation summary");
  await expect(summary).toContainText(`${formatBytes(allocation.bytes_per_second)}/s`);
  await expect(summary).toContainText(
    `Paths shown${Math.min(100, allocation.path_count)} of ${allocation.path_count}`,
  );
  await expect(summary).toContainText(/Strings.*Mostly in SalesReport.renderCsv/);

  await rows(page, "Top allocating paths").first().click();
  await expect(page.getByRole("list", { name: "Stack" })).toContainText(
    /SalesReport.renderCsv.*SalesReport.exportFor/,
  );
  await expect(page.getByRole("navigation", { name: "Focus" })).toBeVisible();
  await pick(page, "Top self allocating frames");
  await expect(rows(page, "Top self allocating frames").first()).toContainText(
    formatBytes(allocation.frames[0]?.self ?? 0),
  );
  await pick(page, "Classes");
  await expect(rows(page, "Class").first()).toContainText(/^(byte|char)\[\]/);
});

test("GC pauses stand beside the allocation of the same range", async ({ page }) => {
  await visit(page, "page=gc");
  const gc = await api(page, "gc");
  await expect(region(page, "GC pauses")).toContainText(
    `Collections${gc.collections}Paused${formatDuration(gc.total_pause_ns)}`,
  );
  await expect(region(page, "GC pauses")).toContainText(`p99${formatDuration(gc.pauses?.p99_ns ?? 0)}`);
  await expect(rows(page, "The JVM's other work")).toContainText([
    "Safepoints",
    "Class loading",
    "Compilation",
  ]);
  await expect(rows(page, "Causes").first()).toContainText(gc.causes[0]?.cause ?? "a cause");
  await expect(rows(page).first()).toContainText("SalesReport.renderCsv");
  await expect(graph(page)).toBeVisible();

  const allocated = await total(page);
  await rows(page, "Longest collections").first().click();
  expect(await total(page)).not.toBe(allocated);
  await expect(region(page, "GC pauses")).not.toContainText(`Collections${gc.collections}Paused`);
});

test("threads are ranked by pool, and a stuck one leads to its stack", async ({ page }) => {
  await visit(page, "page=threads");
  await expect(rows(page, "Threads").first()).toContainText("http-search-*");
  await rows(page, "Threads").first().getByText("http-search-*").click();
  await expect(rows(page, "Threads").nth(1)).toContainText(/http-search-\d.*FuzzyMatcher.editDistance/);
  await page.getByRole("button", { name: "Lock", exact: true }).click();
  await expect(rows(page, "Threads").first()).toContainText("http-cart-*");

  await rows(page, "Threads")
    .filter({ hasText: "order-tracker-1" })
    .getByRole("link", { name: "stuck" })
    .click();
  await expect(region(page, "Thread")).toContainText(/order-tracker-1BLOCKED.*Stuck.*Order.status/);
});
