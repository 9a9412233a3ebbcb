// Writes the bundles that the Go packages embed. They are committed, so that `go install` needs no Node.js.
import { build } from "esbuild";

const shared = { bundle: true, minify: true, logLevel: "warning" };

await build({
  ...shared,
  entryPoints: ["tracker/main.ts"],
  outfile: "../internal/tracker/griddle.js",
  format: "iife",
  target: "es2022",
  banner: { js: "/*! Includes web-vitals, (c) Google LLC, Apache-2.0 */" },
});
