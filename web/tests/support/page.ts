/** How the tests find and work the parts of a page. */

import { expect, type Locator, type Page } from "@playwright/test";
import type { Answer, Route } from "../../src/api/types";

export function rows(page: Page, table = "Top Table"): Locator {
  return page.getByRole("table", { name: table, exact: true }).locator("tbody tr");
}

export function region(page: Page, name: string): Locator {
  return page.getByRole("region", { name, exact: true });
}

export function graph(page: Page, name = "Flame graph"): Locator {
  return page.getByRole("tree", { name });
}

export function chips(page: Page): Locator {
  return page.getByRole("list", { name: "Filters" }).getByRole("listitem");
}

export async function settled(page: Page): Promise<void> {
  await expect(page.getByRole("main")).toBeVisible();
  await expect(page.locator("[aria-busy=true]")).toHaveCount(0);
}

export async function visit(page: Page, query: string): Promise<void> {
  await page.goto(`/?${query}`);
  await settled(page);
}

export async function openTab(page: Page, name: string): Promise<void> {
  await page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name, exact: true }).click();
  await settled(page);
}

export async function pick(page: Page, option: string): Promise<void> {
  await page.getByRole("radio", { name: option, exact: true }).click();
  await settled(page);
}

/** The figure that heads a profile's page. */
export async function total(page: Page): Promise<string> {
  await settled(page);
  return page.getByTestId("total").innerText();
}

/** Drags between two shares of a chart's width. */
export async function drag(page: Page, chart: Locator, from: number, to: number): Promise<void> {
  const box = await chart.boundingBox();
  if (!box) throw new Error("The chart is not shown.");
  await page.mouse.move(box.x + box.width * from, box.y + 15);
  await page.mouse.down();
  await page.mouse.move(box.x + box.width * to, box.y + 15, { steps: 3 });
  await page.mouse.up();
}

/** Puts the graph's cursor on the widest block that matches, as a user would by searching. */
export async function findBlock(page: Page, search: string): Promise<void> {
  const field = page.getByRole("textbox", { name: "Search" });
  await field.fill(search);
  await settled(page);
  await field.press("Enter");
}

export async function api<R extends Route>(page: Page, route: R, query = ""): Promise<Answer<R>> {
  return (await page.request.get(`/api/${route}?native=true&${query}`)).json();
}

/** The share of a canvas's pixels that have one of the theme's colours. */
export function paintedShare(page: Page, colour: string, within = graph(page)): Promise<number> {
  return within.locator("canvas").evaluate((canvas: HTMLCanvasElement, name) => {
    canvas.style.color = `var(--${name})`;
    const wanted = (getComputedStyle(canvas).color.match(/\d+/g) ?? []).map(Number);
    const pixels = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
    let count = 0;
    for (let at = 0; at < pixels.length; at += 4) {
      if (wanted.every((channel, index) => pixels[at + index] === channel)) count += 1;
    }
    return (4 * count) / pixels.length;
  }, colour);
}
