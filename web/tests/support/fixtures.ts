import { join } from "node:path";
import { test as base, expect } from "@playwright/test";
import { type Server, serve } from "./programs";

export { expect };

/** Made by `record.ts`. Any other name is a file in `JETLAG_RECORDINGS`. */
const OWN_RECORDINGS = [
  "demo.jfr",
  "cut-off.jfr",
  "awkward.jfr",
  "truth.jfr",
  "alternating.jfr",
  "traced.jfr",
];

interface Fixtures {
  recording: string;
  /** A folder for `--source`, from the root of the repository. */
  source: string | null;
  server: Server;
  /** Errors in the console and requests to other origins. Any that a test leaves here fail it. */
  complaints: string[];
}

export const test = base.extend<Fixtures>({
  recording: ["demo.jfr", { option: true }],
  source: [null, { option: true }],

  server: async ({ recording, source }, use) => {
    const folder =
      process.env[OWN_RECORDINGS.includes(recording) ? "JETLAG_WEB_RECORDINGS" : "JETLAG_RECORDINGS"];
    if (!folder) console.log(`Skipped: JETLAG_RECORDINGS does not name a folder with ${recording}.`);
    base.skip(!folder, "JETLAG_RECORDINGS is not set");
    const options = source ? ["--source", join(import.meta.dirname, "../../..", source)] : [];
    const server = await serve(join(folder ?? "", recording), options);
    await use(server);
    await server.stop();
  },

  baseURL: ({ server }, use) => use(server.origin),

  complaints: [
    async ({ page, server }, use) => {
      const complaints: string[] = [];
      page.on("pageerror", (error) => complaints.push(error.message));
      page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
      page.on(
        "request",
        (request) => new URL(request.url()).origin !== server.origin && complaints.push(request.url()),
      );
      await use(complaints);
      expect(complaints).toEqual([]);
    },
    { auto: true },
  ],
});
