// Node loads this before any program. It waits to see which runner, if any, the process turns out to be.
"use strict";

// Any Node may load this file, and so may bun.
const suitable = parseInt(process.versions.node, 10) >= 16 && !process.versions.bun;

if (suitable && require("worker_threads").isMainThread) {
  for (const hook of ["tools", "node-test", "jest", "vitest", "mocha"]) require(`./${hook}.cjs`).install();
}
