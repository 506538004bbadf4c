// `dist` is committed and embedded, so its names are fixed and its text is left readable.

import { defineConfig } from "vitest/config";

export default defineConfig({
  base: "./",
  build: {
    target: "es2023",
    minify: false,
    cssMinify: false,
    modulePreload: { polyfill: false },
    license: { fileName: "licenses.txt" },
    rolldownOptions: {
      input: { app: "index.html", sw: "src/worker/sw.ts" },
      experimental: { attachDebugInfo: "none" },
      output: {
        entryFileNames: "[name].js",
        chunkFileNames: "[name].js",
        assetFileNames: "[name][extname]",
        comments: false,
        codeSplitting: { groups: [{ name: "vendor", test: /node_modules/ }] },
      },
    },
  },
  test: {
    projects: [
      { extends: true, test: { name: "unit", include: ["src/**/*.test.ts"] } },
      {
        test: {
          name: "browser",
          include: ["tests/browser/*.test.ts"],
          fileParallelism: false,
          testTimeout: 180_000,
          hookTimeout: 120_000,
          expect: { poll: { timeout: 60_000 } },
        },
      },
      { test: { name: "tools", include: ["tests/tools/*.ts"], testTimeout: 900_000, hookTimeout: 120_000 } },
    ],
  },
});
