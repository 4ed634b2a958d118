import { defineConfig } from "vite";

// The issuer embeds the output, and serves it under a path that has its digest, so the names need no hash.
export default defineConfig({
  base: "./",
  build: {
    outDir: "../internal/issuer/web/assets",
    emptyOutDir: true,
    modulePreload: false,
    cssCodeSplit: false,
    license: { fileName: "licenses.txt" },
    rolldownOptions: {
      input: "src/main.tsx",
      output: {
        entryFileNames: "main.js",
        chunkFileNames: "[name].js",
        assetFileNames: "page.css",
        codeSplitting: { groups: [{ name: "shared", minShareCount: 2 }] },
      },
    },
  },
});
