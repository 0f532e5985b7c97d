/** `npm run bench -- FILE`: how long a user waits for a flame graph in Chromium. */

import { resolve } from "node:path";
import { type Browser, chromium, type Page } from "@playwright/test";
import type { Milliseconds } from "../src/format/time";
import { drag, graph, settled } from "../tests/support/page";
import { chromiumOptions, serve } from "../tests/support/programs";

const LAUNCHES = 5;
const CHANGES_PER_LAUNCH = 3;
const TARGETS = {
  "first flame graph": 2000,
  "change of range": 200,
  "change of thread": 200,
  "change of focus": 200,
};

type Measure = keyof typeof TARGETS;
type Timing = [Measure, Milliseconds];

/** Notes when the user last acted, and when the page next showed a new graph with nothing left to load. */
function watchPage(): void {
  const now = (): string => String(performance.timeOrigin + performance.now());
  let waiting = true;
  function acted(event: Event): void {
    sessionStorage.acted = performance.timeOrigin + event.timeStamp;
    sessionStorage.removeItem("painted");
    performance.clearMarks("flame-painted");
    waiting = true;
  }
  addEventListener("pointerup", acted, true);
  addEventListener("keydown", acted, true);
  function onFrame(): void {
    if (
      waiting &&
      performance.getEntriesByName("flame-painted").length > 0 &&
      !document.querySelector("[aria-busy=true]")
    ) {
      waiting = false;
      // A task queued from an animation frame runs once that frame is drawn.
      setTimeout(() => sessionStorage.setItem("painted", now()));
    }
    requestAnimationFrame(onFrame);
  }
  requestAnimationFrame(onFrame);
}

async function paintedAt(page: Page): Promise<Milliseconds> {
  const painted = await page.waitForFunction(() => sessionStorage.getItem("painted"));
  return Number(await painted.jsonValue());
}

async function sinceLastInput(page: Page): Promise<Milliseconds> {
  return (await paintedAt(page)) - Number(await page.evaluate(() => sessionStorage.getItem("acted")));
}

/** Each round asks for something new, so that no answer comes from the page's cache. */
async function timeChanges(page: Page, round: number): Promise<Timing[]> {
  const timings: Timing[] = [];
  await drag(page, page.getByRole("img", { name: "Activity over time" }), 0.1 + round / 50, 0.95);
  timings.push(["change of range", await sinceLastInput(page)]);

  await graph(page).focus();
  for (let row = 0; row <= round + 1; row += 1) await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  timings.push(["change of focus", await sinceLastInput(page)]);
  await page.keyboard.press("Escape");

  await page.getByRole("button", { name: "Threads", exact: true }).click();
  await settled(page);
  await page.getByRole("dialog").getByRole("checkbox").first().click();
  timings.push(["change of thread", await sinceLastInput(page)]);
  await page.keyboard.press("Escape");
  await page.keyboard.press("x");
  await settled(page);
  return timings;
}

async function timeLaunch(browser: Browser, recording: string): Promise<Timing[]> {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.addInitScript(watchPage);
  const launched = Date.now();
  const server = await serve(recording);
  try {
    await page.goto(`${server.origin}/?page=cpu`, { waitUntil: "commit" });
    const timings: Timing[] = [["first flame graph", (await paintedAt(page)) - launched]];
    for (let round = 0; round < CHANGES_PER_LAUNCH; round += 1)
      timings.push(...(await timeChanges(page, round)));
    return timings;
  } finally {
    await page.close();
    await server.stop();
  }
}

const [file] = process.argv.slice(2);
if (!file) throw new Error("Usage: npm run bench -- FILE");
const browser = await chromium.launch(chromiumOptions());
const timings: Timing[] = [];
for (let launch = 0; launch < LAUNCHES; launch += 1) {
  timings.push(...(await timeLaunch(browser, resolve(process.env.INIT_CWD ?? ".", file))));
}
await browser.close();

const table = Object.entries(TARGETS).map(([measure, target]) => {
  const times = timings
    .flatMap(([name, time]) => (name === measure ? Math.round(time) : []))
    .sort((a, b) => a - b);
  return [
    measure,
    {
      "median ms": times[times.length >> 1],
      "slowest ms": times.at(-1),
      "target ms": target,
      runs: times.length,
    },
  ];
});
console.table(Object.fromEntries(table));
