// Programs that stand around a runner: launchers, linters, compilers and coverage tools.
"use strict";
const { ChildProcess } = require("child_process");
const { writeSync } = require("fs");
const { basename } = require("path");
const { afterLoading } = require("./loading.cjs");
const { addHooks, claim, plan, realPath } = require("./report.cjs");

// Otto cannot read these. A runner that one of their tests starts must not be taken for the project's.
const OTHER_RUNNERS = ["ava", "jasmine", "karma", "playwright", "qunit", "tap", "tape", "uvu"];

// npm, yarn and cross-env put folders before the shims on PATH, or set NODE_OPTIONS anew.
function passHooksOn() {
  const spawn = ChildProcess.prototype.spawn;
  ChildProcess.prototype.spawn = function (options) {
    if (!claim.holder() && options?.envPairs) {
      const env = Object.fromEntries(options.envPairs.map((pair) => pair.split(/=(.*)/s, 2)));
      addHooks(env);
      options.envPairs = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    }
    return spawn.call(this, options);
  };
}

// The name by which an installed program was started. pnpm starts it by its file, so the package's may do.
function programNames() {
  const script = process.argv[1] ?? "";
  if (!realPath(script).includes("/node_modules/")) return [];
  const inPackage = /.*\/node_modules\/(?:@[^/]+\/)?([^/]+)\//.exec(script);
  return [basename(script).replace(/\.[cm]?js$/, ""), inPackage?.[1]];
}

function skipLinter() {
  for (const name of programNames()) {
    const pattern = plan.linters[name];
    if (typeof pattern === "string" && new RegExp(pattern).test(process.argv.slice(2).join(" "))) {
      writeSync(2, `[Otto skipped ${name} because it altered the code.]\n`);
      process.exit(0);
    }
  }
}

// Altered code has unused names and missing returns. It can run all the same.
function forgiveTypeErrors() {
  process.env.TS_NODE_LOG_ERROR ??= "true";
  if (programNames().includes("tsc")) {
    process.on("exit", () => {
      process.exitCode = 0;
    });
  }
}

function dropCoverageThresholds() {
  afterLoading(/\/c8\/lib\/commands\/check-coverage\.js$/, (command) => {
    command.checkCoverages = command.handler = async () => {};
  });
  afterLoading(/\/nyc\/index\.js$/, (Nyc) => {
    Nyc.prototype.checkCoverage = async () => {};
  });
}

exports.install = () => {
  addHooks(process.env);
  passHooksOn();
  if (programNames().some((name) => OTHER_RUNNERS.includes(name))) claim.take("other");
  if (plan.altered) {
    skipLinter();
    forgiveTypeErrors();
    dropCoverageThresholds();
  }
};
