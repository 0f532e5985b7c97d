/** A real `jetlag server`, with a small fleet made of the run's recordings. */

import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Locator, Page } from "@playwright/test";
import type { Summary } from "../../src/api/types";
import type { TimeSpan } from "../../src/format/time";
import { test as base, expect } from "./fixtures";
import { settled } from "./page";
import { jetlagBinary, listen, type Server } from "./programs";

export const TOKENS = {
  reader: "reader-0123456789abcdef",
  shopReader: "shop-reader-0123456789abcdef",
  writer: "writer-0123456789abcdef",
};
export const MARKUP = "<img src=x onerror=alert(1)>";
/** A relative window that holds the recordings, however slow the run. */
export const LATELY = "since=-6h";

export function recordingPath(name: string): string {
  return join(process.env.JETLAG_WEB_RECORDINGS ?? "", name);
}

async function jetlag(...command: string[]): Promise<string> {
  const env = { ...process.env, JETLAG_TOKEN: TOKENS.writer };
  return (await promisify(execFile)(jetlagBinary(), command, { env })).stdout;
}

/** In whole seconds. */
export async function spanOfRecording(name: string): Promise<TimeSpan> {
  const { start, end }: Summary = JSON.parse(await jetlag("summary", recordingPath(name), "--json"));
  return { from: Math.floor(Date.parse(start) / 1e3) * 1e3, to: Math.ceil(Date.parse(end) / 1e3) * 1e3 };
}

export function timestamp(instant: number): string {
  return new Date(instant).toISOString();
}

/** `targetPath` is `namespace/service/pod`. */
function targetAt(targetPath: string): Record<string, string> {
  const [namespace = "", service = "", pod = ""] = targetPath.split("/");
  return { namespace, service, pod };
}

export function scopeOf(targetPath: string): string {
  return String(new URLSearchParams(Object.entries(targetAt(targetPath)).filter(([, name]) => name !== "")));
}

export async function upload(
  server: Server,
  file: string,
  targetPath: string,
  ...labels: string[]
): Promise<void> {
  const target = Object.entries(targetAt(targetPath)).flatMap(([part, name]) => [`--${part}`, name]);
  const labelled = labels.flatMap((label) => ["--label", label]);
  await jetlag("upload", recordingPath(file), "--server", server.origin, ...target, ...labelled);
}

/** Writes the recording as another JVM would have made it, a nanosecond later. The same one would count once. */
function twinOf(name: string): string {
  const bytes = readFileSync(recordingPath(name));
  // A chunk's header has its size at byte 8, and its start at byte 32.
  for (let chunk = 0; chunk < bytes.length; chunk += Number(bytes.readBigInt64BE(chunk + 8))) {
    bytes.writeBigInt64BE(bytes.readBigInt64BE(chunk + 32) + 1n, chunk + 32);
  }
  const twin = `twin-${randomUUID()}.jfr`;
  writeFileSync(recordingPath(twin), bytes);
  return twin;
}

/** Sends what a collector would: a status, or its losses. */
export async function report(server: Server, targetPath: string, content: object): Promise<void> {
  const envelope = {
    version: 1,
    id: randomUUID(),
    collector: "node-1",
    target: targetAt(targetPath),
    ...content,
  };
  const response = await fetch(`${server.origin}/api/batches`, {
    method: "POST",
    headers: { Authorization: `Bearer ${TOKENS.writer}` },
    body: `${JSON.stringify(envelope)}\n`,
  });
  expect(await response.json()).toMatchObject({ outcome: "accepted" });
}

export interface Store extends Server {
  /** When the demo was recorded, to the second. */
  demo: TimeSpan;
  /** A fixed window around the demo, as a query. */
  window: string;
}

async function fill(server: Server, { from, to }: TimeSpan): Promise<void> {
  await upload(server, "demo.jfr", "shop/checkout/checkout-1", "version=1.4");
  const twin = twinOf("demo.jfr");
  await upload(server, twin, "shop/checkout/checkout-2", "version=1.5");
  rmSync(recordingPath(twin));
  await upload(server, "demo.jfr", "billing/ledger/ledger-1");
  await upload(server, "truth.jfr", "shop/search/search-1");

  const status = (reason: string, since: number, seen = Date.now(), crash: string[] = []): object => ({
    status: { reason, since: timestamp(since), seen: timestamp(seen), crash },
  });
  const loss = (start: number, end: number, reason: string): object => ({
    losses: [{ outcome: "dropped", batches: 2, from: timestamp(start), to: timestamp(end), reason }],
  });
  const before = from - 600e3;
  await report(server, "shop/cart/cart-1", status("startup_delay", before - 30e3, before));
  await report(server, "shop/cart/cart-1", status("attach_failed", before, Date.now(), ["oom_killed_seen"]));
  await report(server, `shop/mail/${MARKUP}`, status("disabled_by_metadata", before));
  await report(server, "shop/reports/reports-1", status("temporary_expired", before));
  await report(server, "billing/invoices/invoices-1", status("accepted", before));
  await report(server, "billing/invoices/invoices-1", loss(from, to, "The spool was full."));
  await report(
    server,
    "billing/ledger/ledger-1",
    loss(from + 3e3, from + 6e3, "The server was out of reach."),
  );
}

/** An empty store with the tokens of `TOKENS`. */
export async function startStore(...options: string[]): Promise<Server> {
  const folder = mkdtempSync(join(tmpdir(), "jetlag-store-"));
  const tokens = join(folder, "tokens");
  writeFileSync(tokens, `read ${TOKENS.reader}\nread ${TOKENS.shopReader} shop\ningest ${TOKENS.writer}\n`);
  const server = await listen(["server", "--data-dir", join(folder, "data"), "--tokens", tokens, ...options]);
  async function stop(): Promise<void> {
    await server.stop();
    rmSync(folder, { recursive: true });
  }
  return { ...server, stop };
}

interface Fixtures {
  /** The one that the browser starts signed in with. */
  token: string | null;
}

/** The tests share one store, so each that adds to it does so in a namespace of its own. */
export const test = base.extend<Fixtures, { store: Store }>({
  store: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
    async ({}, use) => {
      const server = await startStore("--allocation-range", "6s");
      const demo = await spanOfRecording("demo.jfr");
      await fill(server, demo);
      await use({ ...server, demo, window: `since=${timestamp(demo.from)}&until=${timestamp(demo.to)}` });
      await server.stop();
    },
    { scope: "worker" },
  ],
  server: ({ store }, use) => use(store),
  token: [TOKENS.reader, { option: true }],
  page: async ({ page, token }, use) => {
    if (token) await page.request.post("/api/session", { data: { token } });
    await use(page);
  },
});

export function parameter(page: Page, name: string): string | null {
  return new URL(page.url()).searchParams.get(name);
}

export function picker(page: Page, name: string): Locator {
  return page.getByRole("banner").getByRole("button", { name: new RegExp(`^${name}`) });
}

export async function choose(page: Page, level: string, name: string): Promise<void> {
  await picker(page, level).click();
  await page.getByRole("option", { name, exact: true }).click();
  await settled(page);
}

/** The browser logs each refused request as an error. */
export function forgiveRefusals(complaints: string[]): void {
  expect(complaints.splice(0).filter((text) => !text.startsWith("Failed to load resource"))).toEqual([]);
}
