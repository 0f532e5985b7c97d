/** Finds and starts the programs that the tests and the benchmark drive. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import type { LaunchOptions } from "@playwright/test";

export function jetlagBinary(): string {
  const binary = process.env.JETLAG_BINARY;
  if (!binary) throw new Error("Set JETLAG_BINARY to the jetlag binary.");
  return binary;
}

export function chromiumOptions(): LaunchOptions {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    folders.map((folder) => join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM ?? candidates.find((path) => existsSync(path));
  if (!executablePath) throw new Error("Put chromium on PATH, or set CHROMIUM to its path.");
  return { executablePath, args: ["--disable-gpu", "--disable-quic"] };
}

export interface Server {
  origin: string;
  pid: number | undefined;
  /** Its standard error so far. */
  log: () => string;
  stop: () => Promise<void>;
}

export function serve(recording: string, options: string[] = []): Promise<Server> {
  return listen(["open", recording, "--no-browser", ...options]);
}

/** Runs `jetlag open` or `jetlag server` on a free port, and resolves once it listens. */
export async function listen(command: string[]): Promise<Server> {
  const child = spawn(jetlagBinary(), [...command, "--listen", "127.0.0.1:0"]);
  const closed = once(child, "close");
  let complaints = "";
  child.stderr.on("data", (text) => {
    complaints += text;
  });
  async function stop(): Promise<void> {
    child.kill();
    await closed;
  }
  for await (const line of createInterface(child.stdout)) {
    const origin = /http:\/\/[\d.:]+/.exec(line)?.[0];
    if (origin) return { origin, pid: child.pid, log: () => complaints, stop };
  }
  await closed;
  throw new Error(`jetlag ${command.join(" ")} ended without a URL: ${complaints}`);
}
