/** The Export menu, the exported page, and the trace in Perfetto. */

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { gunzipSync } from "node:zlib";
import type { Page } from "@playwright/test";
import { exportAs } from "./support/download";
import { expect, test } from "./support/fixtures";
import {
  api,
  findBlock,
  graph,
  paintedShare,
  pick,
  region,
  rows,
  settled,
  total,
  visit,
} from "./support/page";
import { queryPerfetto } from "./support/perfetto";
import { jetlagBinary } from "./support/programs";
import { forgiveRefusals, MARKUP, recordingPath, scopeOf, test as withStore } from "./support/store";

const HOT_METHOD = "com.example.shop.search.FuzzyMatcher.editDistance";

/** With the network off. The file itself is the only request that is forgiven. */
async function openOffline(page: Page, path: string, complaints: string[]): Promise<void> {
  const url = pathToFileURL(path).href;
  await page.context().setOffline(true);
  page.on("request", (request) => request.url() !== url && complaints.push(request.url()));
  await page.goto(url);
  await settled(page);
  expect(complaints.splice(0)).toEqual([url]);
}

/** What a user reads on the way through the table and the graph. */
async function tour(page: Page): Promise<string[]> {
  const seen = [await total(page)];
  const figures = async (): Promise<string> =>
    (await rows(page).allInnerTexts()).slice(0, 3).join().replace(/\s+/g, " ");
  const block = (): Promise<string> => region(page, "Block").locator(".block-details").innerText();
  seen.push(await figures());
  await pick(page, "Package");
  seen.push(await figures());
  await pick(page, "Method");
  // Many methods have no self time or the same total, so this also compares how ties are ordered.
  for (const column of ["Total", "Self", "Self"]) {
    await page.getByRole("table").getByRole("button", { name: column }).click();
    await settled(page);
    seen.push((await rows(page).locator("td:first-child .short-name").allInnerTexts()).join());
  }

  await findBlock(page, "Search\\.");
  await graph(page).press("Enter");
  await expect(page.getByRole("navigation", { name: "Focus" })).toBeVisible();
  await findBlock(page, "editDistance");
  seen.push(await block(), await page.locator("output").innerText());
  await pick(page, "Leaf first");
  await findBlock(page, "editDistance");
  seen.push(await block());
  return seen;
}

test("the exported page needs no network, and reads as the live one does", async ({ page, complaints }) => {
  await visit(page, "page=cpu&pool=http-search-*");
  const path = await exportAs(page, "HTML page");
  const live = await tour(page);
  expect(live.at(-1)).toContain(HOT_METHOD);

  await openOffline(page, path, complaints);
  await expect(page).toHaveTitle("CPU · demo.jfr · Jetlag");
  await expect(page.getByRole("note")).toContainText("Pool http-search-*");
  expect(await paintedShare(page, "application")).toBeGreaterThan(0);
  expect(await tour(page)).toEqual(live);
  await expect(page.getByRole("link")).toHaveCount(0);
});

test.describe("with markup in names", () => {
  test.use({ recording: "awkward.jfr" });

  test("the command's page shows it as text", async ({ page, complaints }) => {
    const [path, threads] = [test.info().outputPath("awkward.html"), "img|</script><!--<script>"];
    const flags = ["--format", "html", "--thread", threads, "-o", path];
    execFileSync(jetlagBinary(), ["export", recordingPath("awkward.jfr"), ...flags]);
    await openOffline(page, path, complaints);
    await expect(page.getByRole("note")).toContainText(threads);
    await pick(page, "All code");
    await findBlock(page, "onerror");
    await expect(region(page, "Block")).toContainText(MARKUP);
    await expect(rows(page).filter({ hasText: MARKUP })).toHaveCount(1);
    await expect(page.locator("main img")).toHaveCount(0);
  });
});

withStore(
  "a scope exports each format, with its focus, or says why not",
  async ({ page, store, complaints }) => {
    await visit(page, `page=cpu&${scopeOf("shop/checkout")}&${store.window}`);
    await findBlock(page, "Search\\.");
    await graph(page).press("Enter");
    await expect(page.getByRole("navigation", { name: "Focus" })).toBeVisible();
    for (const format of ["HTML page", "pprof", "Chrome trace", "Collapsed stacks"]) {
      const bytes = readFileSync(await exportAs(page, format));
      const text = String(format === "pprof" ? gunzipSync(bytes) : bytes);
      expect([text.includes(HOT_METHOD), text.includes("SalesReport")], format).toEqual([true, false]);
    }

    await page.route("**/api/export/trace?*", (route) =>
      route.fulfill({ status: 422, json: { error: "Too wide." } }),
    );
    await page.getByRole("button", { name: "Export" }).click();
    await page.getByRole("button", { name: "Chrome trace" }).click();
    await expect(page.getByRole("dialog", { name: "Export" }).getByRole("alert")).toHaveText("Too wide.");
    forgiveRefusals(complaints);
  },
);

test("Perfetto reads the trace without an error, and finds each method's time", async ({ page }) => {
  const folder = process.env.PERFETTO;
  if (!folder) console.log("Skipped: PERFETTO does not name the folder that scripts/perfetto prints.");
  test.skip(!folder, "PERFETTO is not set");
  const method = "com.example.shop.checkout.PaymentGateway.charge";
  const top = await api(page, "top", "kind=wall");
  const trace = await (await page.request.get("/api/export/trace?native=true&kind=wall")).body();
  const answer = await queryPerfetto(
    page,
    folder ?? "",
    trace,
    `select (select total(value) from stats where severity != 'info')
      || ' ' || (select count(distinct thread.utid) from slice join thread_track on track_id = thread_track.id
                 join thread using (utid) where thread.name is not null)
      || ' ' || (select sum(dur) from slice where depth = 0)
      || ' ' || (select sum(dur) from slice where name = '${method}')`,
  );
  const [errors, threads, all = 0, own = 0] = answer.split(" ").map(Number);
  expect([errors, threads]).toEqual([0, top.threads]);
  // The trace is in whole microseconds.
  expect(all / top.total).toBeCloseTo(1, 3);
  expect(own / (top.rows.find(({ name }) => name === method)?.total ?? 0)).toBeCloseTo(1, 3);
});
