/** What the chart's server shows of the Pods of `tests/e2e/collector`. */

import { expect, test } from "@playwright/test";
import { openTab, paintedShare, region, rows, settled, visit } from "../support/page";
import { paintedAt, track } from "../support/timeline";

function ofPod(pod: string, page: string): string {
  return `namespace=default&pod=${pod}&page=${page}`;
}

test("each page of the shop shows its planted method", async ({ page }) => {
  for (const [kind, method] of [
    ["cpu", "FuzzyMatcher.editDistance"],
    ["wall", "PaymentGateway.charge"],
    ["io", "PaymentGateway.charge"],
    ["lock", "Inventory.reserve"],
    ["gc", "SalesReport.renderCsv"],
  ] as const) {
    await visit(page, ofPod("shop", kind));
    const leading = await rows(page).allTextContents();
    expect(leading.slice(0, kind === "wall" ? 8 : 3).join(), kind).toContain(method);
  }
  await expect(region(page, "GC pauses")).toContainText(/Collections[1-9]/);
  await openTab(page, "Allocation");
  await expect(rows(page, "Top allocating paths").first()).toContainText("SalesReport.renderCsv");
  await visit(page, ofPod("shop", "deadlocks"));
  await expect(page.getByRole("main")).toContainText("Refunds.refund");
  const hot = "com.example.shop.search.FuzzyMatcher.editDistance";
  await visit(page, `${ofPod("shop", "timeline")}&pool=http-search-*&colour=red:${hot}`);
  expect((await paintedAt(track(page, "http-search-1"), "red")).length).toBeGreaterThan(0);
});

test("an OOM kill is walked through, from its status to its CPU", async ({ page }) => {
  await visit(page, "page=fleet");
  await rows(page, "Services")
    .filter({ hasText: "killed" })
    .getByRole("link", { name: "1 OOM kill" })
    .click();
  await expect(region(page, "Verdict")).toContainText("Killed by the kernel: the heap outgrew the container");
  await settled(page);
  await expect(page.locator(".step > header h2")).toHaveText([
    "Status and restarts",
    "Freshness of ingestion",
    "Heap and container against their limits",
    "GC pauses",
    "Allocation totals",
    "Top allocating paths",
    "Top self allocating frames",
    "Allocation flame graph",
    "CPU",
  ]);
  await expect(rows(page, "JVMs")).toHaveText([/EndedOOM killedRestarted/, /Profiled.*New JVM/]);
  await expect(region(page, "Freshness of ingestion").getByRole("alert")).toHaveCount(0);
  expect(await paintedShare(page, "steel", page.getByRole("img", { name: "Container" }))).toBeGreaterThan(0);
  await expect(region(page, "Allocation totals")).toContainText("do not show what retains memory");
  await expect(rows(page, "Top allocating paths").first()).toContainText("Leak.hoard");
  await expect(rows(page, "Top self allocating frames").first()).toContainText("Leak.hoard");
  expect(await paintedShare(page, "application")).toBeGreaterThan(0);

  for (const tab of ["Overview", "CPU", "Timeline", "Ingestion"]) {
    await openTab(page, tab);
    const charts = page.locator(tab === "Timeline" ? ".timeline-overlay" : ".time-chart");
    await expect(charts.first().locator(".restart")).toHaveCount(1);
    if (tab !== "Timeline") await expect(charts.locator(".restart")).toHaveCount(await charts.count());
  }
});

test("a full heap and growth outside the heap are told apart from it", async ({ page }) => {
  await visit(page, ofPod("heap", "cpu"));
  await region(page, "Restarts").getByRole("link", { name: "Investigate" }).click();
  await expect(region(page, "Verdict")).toContainText("OutOfMemoryError: the heap was full");
  await expect(rows(page, "JVMs").first()).not.toContainText("OOM killed");
  await expect(rows(page, "Top allocating paths").first()).toContainText("Leak.hoard");
  await visit(page, ofPod("direct", "memory"));
  await expect(region(page, "Verdict")).toContainText("Killed by the kernel: memory grew outside the heap");
});

test("a Pod that is not profiled has a banner with its reason", async ({ page }) => {
  for (const [pod, banner] of [
    ["disabled", /Profiling is off.*disabled_by_metadata.*overrides everything/],
    ["expired", /window has ended.*temporary_expired.*set it again/],
    ["unattachable", /could not be recorded.*attach_failed.*DisableAttachMechanism/],
    ["mistyped", /Profiling is off.*invalid_metadata.*continous/],
  ] as const) {
    await visit(page, `${ofPod(pod, "cpu")}&since=-20s`);
    await expect(region(page, "Evidence")).toContainText(banner);
  }
});
