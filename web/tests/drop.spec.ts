/** Files that are dropped on the page. */

import { readFileSync } from "node:fs";
import { expect, test as withFiles } from "./support/fixtures";
import { openTab, region, rows, visit } from "./support/page";
import { forgiveRefusals, LATELY, parameter, picker, recordingPath, test } from "./support/store";

test("a dropped file is analysed, with its progress and a way back", async ({ page }) => {
  await visit(page, `page=fleet&namespace=shop&${LATELY}`);
  const dataTransfer = await page.evaluateHandle(
    (encoded) => {
      const transfer = new DataTransfer();
      transfer.items.add(
        new File([Uint8Array.from(atob(encoded), (byte) => byte.charCodeAt(0))], "incident.jfr"),
      );
      return transfer;
    },
    readFileSync(recordingPath("truth.jfr"), "base64"),
  );
  await page.dispatchEvent("main", "dragenter", { dataTransfer });
  await expect(page.getByRole("heading", { name: "Drop a .jfr file" })).toBeVisible();

  await page.route("**/api/recordings?*", async (route) => {
    await expect(region(page, "Dropped file").getByRole("progressbar")).toBeVisible();
    await route.continue();
  });
  await page.dispatchEvent("main", "drop", { dataTransfer });
  await expect(page).toHaveTitle("Overview · incident.jfr · Jetlag");
  await expect(picker(page, "Time window")).toHaveCount(0);
  await openTab(page, "CPU");
  await expect(rows(page).first()).toContainText("Truth");

  await page.getByRole("link", { name: "Back to the fleet" }).click();
  await expect(rows(page, "Services").filter({ hasText: "checkout" })).toBeVisible();
  expect([parameter(page, "namespace"), parameter(page, "since")]).toEqual(["shop", "-6h"]);
});

test("a file that is no recording, and one that is forgotten, are told in sentences", async ({
  page,
  complaints,
}) => {
  await visit(page, "recording=forgotten");
  await expect(page.getByRole("alert")).toContainText(/drop/i);
  await page.getByRole("link", { name: "Back to the fleet" }).click();
  const notes = { name: "notes.txt", mimeType: "text/plain", buffer: Buffer.from("Not a recording at all.") };
  await page.locator("input[type=file]").setInputFiles(notes);
  await expect(region(page, "Dropped file").getByRole("alert")).toContainText(/JFR|recording/);
  await region(page, "Dropped file").getByRole("button", { name: "Close" }).click();
  await expect(region(page, "Dropped file")).toHaveCount(0);
  forgiveRefusals(complaints);
});

withFiles("jetlag open has no fleet, and takes another file by its button", async ({ page }) => {
  await visit(page, "page=fleet");
  await expect(page).toHaveTitle("Overview · demo.jfr · Jetlag");
  const chooser = page.waitForEvent("filechooser");
  await page.getByRole("button", { name: "Open a .jfr file" }).click();
  await (await chooser).setFiles(recordingPath("truth.jfr"));
  await expect(page).toHaveTitle("Overview · truth.jfr · Jetlag");
  await page.getByRole("link", { name: "Back", exact: true }).click();
  await expect(page).toHaveTitle("Overview · demo.jfr · Jetlag");
});
