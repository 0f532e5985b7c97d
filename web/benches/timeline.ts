/** `npm run bench:timeline`: how soon viewports of 2,000 threads and 10 million events come, and how smoothly they pan. */

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { chromium, type Page } from "@playwright/test";
import type { Summary, TimelineThreads } from "../src/api/types";
import type { Milliseconds } from "../src/format/time";
import { visit } from "../tests/support/page";
import { chromiumOptions, serve } from "../tests/support/programs";

const VIEWPORTS = 20;
const PANNED_FRAMES = 300;

/** Takes about a minute, once. It needs JDK 17 or later. */
function recordCrowd(): string {
  const folder = resolve("../target/benches");
  const file = join(folder, "crowd.jfr");
  if (existsSync(file)) return file;
  mkdirSync(folder, { recursive: true });
  execFileSync("java", [
    `-XX:StartFlightRecording:settings=profile,jdk.ThreadPark#threshold=0ms,jdk.ThreadDump#enabled=false,maxsize=0,filename=${file}`,
    "-XX:FlightRecorderOptions:memorysize=256m",
    "../tests/workloads/Crowd.java",
  ]);
  return file;
}

async function timed<Answer>(url: string): Promise<[Answer, Milliseconds]> {
  const start = performance.now();
  const response = await fetch(url);
  if (!response.ok) throw new Error(await response.text());
  return [(await response.json()) as Answer, performance.now() - start];
}

/** A process's CPU time so far, which other work on the machine hardly changes. It needs Linux. */
function cpuTime(pid: number | undefined): Milliseconds {
  const path = `/proc/${pid}/stat`;
  if (!existsSync(path)) return Number.NaN;
  const [user, system] = readFileSync(path, "utf8").split(" ").slice(13, 15);
  return (Number(user) + Number(system)) * 10;
}

function figures(times: Milliseconds[]): Record<string, number> {
  const sorted = times.toSorted((one, other) => one - other);
  const at = (share: number): number => Number(sorted[Math.ceil(share * sorted.length) - 1]?.toFixed(1));
  return { "median ms": at(0.5), "p95 ms": at(0.95), "slowest ms": at(1), runs: times.length };
}

/** The time between frames while a wheel event comes in each. A stride of 0 gives the display's own rate. */
function frameTimes(page: Page, stride: number): Promise<Milliseconds[]> {
  return page.getByRole("tree").evaluate(
    async (rows, { frames, deltaX }) => {
      const times: number[] = [];
      for (let last = await new Promise(requestAnimationFrame); times.length < frames; ) {
        if (deltaX) rows.dispatchEvent(new WheelEvent("wheel", { deltaX, bubbles: true, cancelable: true }));
        const now = await new Promise(requestAnimationFrame);
        times.push(now - last);
        last = now;
      }
      return times;
    },
    { frames: PANNED_FRAMES, deltaX: stride },
  );
}

const server = await serve(
  process.argv[2] ? resolve(process.env.INIT_CWD ?? ".", process.argv[2]) : recordCrowd(),
);
const browser = await chromium.launch(chromiumOptions());
try {
  const [summary] = await timed<Summary>(`${server.origin}/api/summary`);
  const [{ pools, thread_count }, indexing] = await timed<TimelineThreads>(
    `${server.origin}/api/timeline/threads`,
  );
  const events = Object.values(summary.events).reduce((sum, count) => sum + count);
  console.log(`${thread_count} threads, ${events} events`);
  const table: Record<string, object> = { "first visit, which builds the index": figures([indexing]) };

  const rows = pools.flatMap(({ key, threads }) => [
    ...(threads.length > 1 ? [key] : []),
    ...threads.map((thread) => thread.key),
  ]);
  const seconds = summary.duration_ns / 1e9;
  const cases: [name: string, keys: string[], share: number, more?: string][] = [
    ["first rows, whole recording", rows.slice(0, 20), 1],
    ["first rows, a tenth", rows.slice(0, 20), 0.1],
    ["first rows, a thousandth", rows.slice(0, 20), 0.001],
    ["last rows, whole recording", rows.slice(-40), 1],
    ["every pool closed, whole recording", pools.slice(0, 40).map(({ key }) => key), 1],
    [
      "coloured and filtered, whole recording",
      rows.slice(0, 20),
      1,
      "&coloured=workloads.Crowd.left&contains=workloads.Crowd.right",
    ],
  ];
  for (const [name, keys, share, more = ""] of cases) {
    const times: Milliseconds[] = [];
    const before = cpuTime(server.pid);
    for (let run = 0; run < VIEWPORTS; run += 1) {
      const from = (seconds * (1 - share) * run) / VIEWPORTS;
      const zoom = `zoom_from=${from.toFixed(6)}s&zoom_to=${(from + seconds * share).toFixed(6)}s`;
      times.push(
        (
          await timed(`${server.origin}/api/timeline?columns=1200&${zoom}&row=${keys.join("&row=")}${more}`)
        )[1],
      );
    }
    table[name] = { ...figures(times), "server CPU ms": (cpuTime(server.pid) - before) / VIEWPORTS };
  }

  const page = await browser.newPage({ baseURL: server.origin, viewport: { width: 1440, height: 900 } });
  await visit(page, `page=timeline&zoom_to=${(seconds / 4).toFixed(3)}s`);
  table["frame, at rest"] = figures(await frameTimes(page, 0));
  table["frame, while panning"] = figures(await frameTimes(page, 6));
  console.table(table);
} finally {
  await browser.close();
  await server.stop();
}
