import { defaultClientConditions, defineConfig } from "vite";

// The bundle is committed, so that the package installs without Node. Fixed names keep its history small.
export default defineConfig({
  base: "/static/",
  // For a browser, the Markdown parser decodes entities through innerHTML, which our content policy forbids.
  resolve: { conditions: ["worker", ...defaultClientConditions] },
  build: {
    outDir: "../src/tachograph/web/static",
    emptyOutDir: true,
    assetsInlineLimit: 0,
    modulePreload: false,
    license: { fileName: "licenses.md" },
    rolldownOptions: { output: { entryFileNames: "console.js", assetFileNames: "[name][extname]" } },
  },
});
