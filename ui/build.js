// Writes the bundles that the Go packages embed. They are committed, so that `go install` needs no Node.js.
import { build } from "esbuild";

const shared = { bundle: true, minify: true, logLevel: "warning" };

await build({
  ...shared,
  entryPoints: ["tracker/main.ts"],
  outfile: "../internal/api/tracker/griddle.js",
  format: "iife",
  target: "es2022",
  banner: { js: "/*! Includes web-vitals, (c) Google LLC, Apache-2.0 */" },
});

await build({
  ...shared,
  entryPoints: [
    { in: "dashboard/main.tsx", out: "app" },
    { in: "dashboard/styles/all.css", out: "app" },
    "dashboard/index.html",
    "dashboard/icon.svg",
  ],
  outdir: "../internal/api/dashboard/bundle",
  entryNames: "[name]",
  // The server puts a digest of the whole bundle in each address.
  assetNames: "[name]",
  loader: { ".html": "copy", ".svg": "copy", ".woff2": "file" },
  format: "esm",
  target: "es2022",
  banner: {
    js: "/*! Includes Preact, (c) Jason Miller, and uPlot, (c) Leon Sorokin, both MIT */",
    css: "/*! Uses Figtree, (c) The Figtree Project Authors, OFL-1.1 */",
  },
});
