// Node loads this before any program. It waits to see which runner, if any, the process turns out to be.
"use strict";

if (require("worker_threads").isMainThread) {
  for (const hook of ["tools", "node-test", "jest", "vitest", "mocha"]) require(`./${hook}.cjs`).install();
}
