/** How the tests find and work the parts of the timeline. */

import { expect, type Locator, type Page } from "@playwright/test";
import { barsOf, ROW_HEIGHT } from "../../src/timeline/rows";
import { settled } from "./page";

export function track(page: Page, name: string): Locator {
  return page.getByRole("treeitem", { name, exact: true });
}

export function trackNames(page: Page): Promise<string[]> {
  return page.getByRole("treeitem").locator("bdi").allInnerTexts();
}

export function plot(row: Locator): Locator {
  return row.locator(".track-plot");
}

export function parameter(page: Page, name: string): string | null {
  return new URL(page.url()).searchParams.get(name);
}

/** The seconds in view, as the URL has them. It is null for the whole recording. */
export function zoomOf(page: Page): { from: number; length: number } | null {
  const [from = 0, to = 0] = ["zoom_from", "zoom_to"].map((name) =>
    Number.parseFloat(parameter(page, name) ?? ""),
  );
  return Number.isNaN(to) ? null : { from, length: to - from };
}

/** Where a row has one of the theme's colours, as shares of its width. */
export async function paintedAt(row: Locator, colour: string): Promise<number[]> {
  await settled(row.page());
  return row.locator("canvas").evaluate((canvas: HTMLCanvasElement, name) => {
    canvas.style.color = `var(--${name})`;
    const wanted = (getComputedStyle(canvas).color.match(/\d+/g) ?? []).map(Number);
    const pixels = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
    const columns = new Set<number>();
    for (let at = 0; at < pixels.length; at += 4) {
      if (wanted.every((channel, index) => pixels[at + index] === channel))
        columns.add((at / 4) % canvas.width);
    }
    return [...columns].sort((one, other) => one - other).map((column) => (column + 0.5) / canvas.width);
  }, colour);
}

/** Clicks a row's first stack. Its state bar is no guide, since it also shows the events that are not drawn. */
export async function clickFirstEvent(row: Locator): Promise<void> {
  await settled(row.page());
  const share = await row.locator("canvas").evaluate((canvas: HTMLCanvasElement, y) => {
    const line = canvas.getContext("2d")?.getImageData(0, y, canvas.width, 1).data ?? [];
    const first = line.findIndex((channel) => channel > 0);
    return first < 0 ? undefined : ((first >> 2) + 0.5) / canvas.width;
  }, barsOf(ROW_HEIGHT.usual).floor - 1);
  await clickAt(row, share);
}

export async function clickAt(
  row: Locator,
  share: number | undefined,
  button: "left" | "right" = "left",
): Promise<void> {
  expect(share).toBeDefined();
  const { width = 0, height = 0 } = (await plot(row).boundingBox()) ?? {};
  await plot(row).click({ position: { x: width * (share ?? 0), y: height - 16 }, button });
}

export async function choose(page: Page, item: string): Promise<void> {
  await page.getByRole("menuitem", { name: item, exact: true }).click();
  await settled(page);
}

export function frames(page: Page): Locator {
  return page.getByRole("list", { name: "Stack" }).getByRole("listitem");
}

export function sourceView(page: Page): Locator {
  return page.getByRole("dialog", { name: "Source" });
}

export function currentLine(page: Page): Locator {
  return sourceView(page).locator("tr[aria-current=true]");
}
