import { defineConfig } from "vite";

// The bundle is committed, so that the package installs without Node. Fixed names keep its history small.
export default defineConfig({
  base: "/static/",
  build: {
    outDir: "../src/tachograph/web/static",
    emptyOutDir: true,
    assetsInlineLimit: 0,
    modulePreload: false,
    license: { fileName: "licenses.md" },
    rolldownOptions: { output: { entryFileNames: "console.js", assetFileNames: "[name][extname]" } },
  },
});
