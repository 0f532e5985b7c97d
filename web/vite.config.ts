import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  // The Content-Security-Policy allows no inline script, and every browser we support preloads modules.
  build: { modulePreload: { polyfill: false } },
  server: {
    proxy: { "/api": { target: process.env.JETLAG_URL ?? "http://127.0.0.1:4040", changeOrigin: true } },
  },
});
