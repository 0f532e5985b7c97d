import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  build: {
    // The Content-Security-Policy allows no inline script, and every browser we support preloads modules.
    modulePreload: { polyfill: false },
    // TanStack Query marks its files "use client", which matters only to server-side rendering.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
  server: {
    proxy: { "/api": { target: process.env.JETLAG_URL ?? "http://127.0.0.1:4040", changeOrigin: true } },
  },
});
