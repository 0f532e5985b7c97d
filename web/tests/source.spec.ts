import { formatDuration } from "../src/format/quantities";
import { highlight } from "../src/source/highlight";
import { expect, test } from "./support/fixtures";
import { api, chips, findBlock, pick, region, rows, visit } from "./support/page";
import { choose, currentLine, frames, parameter, sourceView } from "./support/timeline";

const HOT = "com.example.shop.search.FuzzyMatcher.editDistance";

test("without the source, costs are listed by line number, with the remedy", async ({ page }) => {
  await visit(page, `page=cpu&source=${HOT}`);
  const { lines } = await api(page, "lines", `method=${HOT}`);
  await expect(sourceView(page)).toContainText("jetlag open --source");
  await expect(sourceView(page).getByRole("rowheader")).toHaveText(
    lines.map(({ line }) => (line ? String(line) : "")),
  );
});

test("highlighting keeps every character and line", () => {
  const lines = [
    'String url = "http://a"; // "b',
    "/* one",
    "two */ char quote = '\"';",
    "",
    '"""',
    "if",
    '"""',
  ];
  const tokens = highlight(`${lines.join("\r\n")}\r\n`);
  expect(tokens.map((line) => line.map(({ text }) => text).join(""))).toEqual(lines);
  expect(tokens.map((line) => line.flatMap(({ sort }) => sort ?? []).join())).toEqual([
    ...["string,comment", "comment", "comment,keyword,string", ""],
    ...["string", "string", "string"],
  ]);
});

test.describe("with --source", () => {
  test.use({ source: "crates/jetlag/demo" });

  test("a row leads to its heaviest line, which is approximate in compiled code", async ({ page }) => {
    await visit(page, "page=cpu");
    await rows(page).first().click();
    await page.keyboard.press("s");
    const { lines } = await api(page, "lines", `method=${HOT}`);
    const [heaviest, second] = lines.toSorted((one, other) => other.total - one.total);
    await expect(sourceView(page)).toContainText("final class FuzzyMatcher");
    await expect(currentLine(page).getByRole("rowheader")).toHaveText(String(heaviest?.line));
    await expect(currentLine(page).getByRole("cell").nth(1)).toContainText(
      formatDuration(heaviest?.total ?? 0),
    );
    await expect(currentLine(page)).toContainText("≈");
    await page.keyboard.press("n");
    await expect(currentLine(page).getByRole("rowheader")).toHaveText(String(second?.line));

    await pick(page, "Locks");
    await expect(sourceView(page)).toContainText("No selected stack holds this method");
    await expect(currentLine(page)).toContainText("int editDistance(");
    await page.keyboard.press("Escape");
    await expect(sourceView(page)).toHaveCount(0);
    await expect(rows(page).first()).toBeFocused();
    await page.goBack();
    await expect(sourceView(page)).toBeVisible();
  });

  test("a block, a card, a deadlock's frame and an event's frame lead to it", async ({ page }) => {
    await visit(page, "page=lock");
    await findBlock(page, "Inventory.reserve");
    await region(page, "Block").getByRole("link", { name: "Source" }).click();
    await expect(sourceView(page).getByRole("radio", { name: "Locks" })).toBeChecked();
    await expect(sourceView(page)).toContainText("Inventory.java");

    await visit(page, "");
    await region(page, "CPU").getByText(".editDistance").click({ button: "right" });
    await choose(page, "Show the source");
    await expect(sourceView(page)).toContainText("FuzzyMatcher.java");

    await visit(page, "page=deadlocks");
    await page
      .getByRole("link", { name: /Refunds.java:\d+/ })
      .first()
      .click();
    await expect(currentLine(page).getByRole("rowheader")).toHaveText(parameter(page, "line") ?? "");
    await expect(sourceView(page)).toContainText("class Refunds");

    await visit(page, `page=timeline&contains=${HOT}`);
    await page.keyboard.press("ArrowRight");
    await frames(page).getByRole("link", { name: "Search.rank" }).click();
    await expect(currentLine(page)).toContainText("editDistance(");
  });

  test("the same menu filters by a method, and colours it", async ({ page }) => {
    await visit(page, "page=cpu");
    await rows(page).first().click({ button: "right" });
    await choose(page, "Only stacks with it");
    await expect(chips(page)).toHaveText(["Stacks with FuzzyMatcher.editDistance"]);
    await rows(page).first().click({ button: "right" });
    await choose(page, "Colour it in the timeline");
    await expect(page.getByRole("list", { name: "Coloured" })).toHaveText(HOT);
  });
});
