// Node's own runner, in the process that runs the tests.
//
// A reporter would not do: it hears of a test too late to see one that hangs, it cannot narrow by file and
// title, and adding one silences the default. So this watches the runner's own class of tests.
"use strict";
const { AsyncResource } = require("async_hooks");
const { existsSync, readFileSync } = require("fs");
const {
  Entry,
  Wanted,
  Workers,
  claim,
  describe,
  exitWithZeroIf,
  fromRoot,
  isForgiven,
  narrowed,
  notLoaded,
  plan,
  realPath,
} = require("./report.cjs");

const wanted = new Wanted("node");
const workers = new Workers();
const roots = new WeakSet(); // whose end is awaited
const files = new WeakMap(); // of each test or suite at the top of a file
const entries = new WeakMap(); // null for a test that is left out
const script = process.argv[1] ? fromRoot(mainFile()) : "";
let declaringFile = script;
let begun = false;

function mainFile() {
  try {
    return require.resolve(realPath(process.argv[1]));
  } catch {
    return process.argv[1];
  }
}

const isSuite = (test) => test.constructor.name === "Suite";
const isTest = (test) => test.constructor.name === "Test" && Boolean(test.parent);

// The suites and tests from the top of the file down to this one.
function lineage(test) {
  return test.parent ? [...lineage(test.parent), test] : [];
}

// The file whose own code declares a test, even if it does so through a helper.
function callingFile() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Error.prepareStackTrace = (_, frames) => frames;
  Error.stackTraceLimit = 50;
  const frames = new Error().stack;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  let found = null;
  for (const frame of Array.isArray(frames) ? frames : []) {
    const file = frame.getFileName() ?? "";
    if (found && file.startsWith("node:")) break;
    if (/^(\/|file:)/.test(file) && !file.includes("/node_modules/")) found = file;
  }
  return found && fromRoot(found);
}

function fileOf(test) {
  return files.get(lineage(test)[0]) ?? declaringFile;
}

function entryOf(test) {
  if (!entries.has(test)) {
    const line = lineage(test);
    const titles = line.map((each) => each.name);
    const top = line.findIndex(isTest);
    const path = fileOf(test);
    // The id begins with the file that Node was started on, which is what a narrowed run needs to know.
    const id = [
      ...new Set([process.env.NODE_TEST_CONTEXT || !isLauncher() ? script : path, path]),
      ...titles,
    ];
    entries.set(test, new Entry("node", path, titles.slice(0, top), titles[top], id.join(" > ")));
  }
  return entries.get(test);
}

function causeOf(test) {
  const error = test.error;
  if (error?.failureType === "subtestsFailed") {
    const failed = test.subtests.find((subtest) => subtest.error);
    if (failed) return causeOf(failed);
  }
  if (error?.failureType === "cancelledByParent" && test.parent?.error) return causeOf(test.parent);
  return describe(error?.code === "ERR_TEST_FAILURE" ? (error.cause ?? error) : error);
}

function statusOf(test) {
  if (lineage(test).some((each) => each.isTodo)) return "skipped";
  if (test.passed) return test.skipped || test.expectFailure ? "skipped" : "passed";
  return test.cancelled || test.error?.failureType === "hookFailed" ? "errored" : "failed";
}

function end(test) {
  const status = statusOf(test);
  const reason = typeof test.message === "string" ? test.message : "";
  const message = status === "passed" || status === "skipped" ? reason : causeOf(test);
  const milliseconds = test.endTime && test.startTime ? Number(test.endTime - test.startTime) / 1e6 : 0;
  entryOf(test)?.end(status, message, milliseconds);
}

function isLeftOut(parent, name) {
  const line = lineage(parent);
  if (!narrowed || typeof name !== "string" || !name || line.some(isTest)) return false;
  return !wanted.has(parent.parent ? fileOf(parent) : declaringFile, [
    ...line.map((each) => each.name),
    name,
  ]);
}

// The wanted tests that starting Node on this file would run.
function wantedFrom(file) {
  return wanted.tests.filter(({ id, path }) => path === file || id.startsWith(`${file} > `));
}

// `node --test` and run() make a test of each file, which starts a process for it.
function launch(create, file) {
  if (claim.holder() === "node" && !begun) claim.release();
  workers.files.add(fromRoot(file));
  const test = create();
  if (narrowed && !claim.holder() && !wantedFrom(fromRoot(file)).length) {
    Object.assign(test, { fn() {}, skipped: true });
  }
  return test;
}

// The process of a single file keeps its exit code, which is for its launcher to read.
function forgiveAtEndOf(root) {
  const isOurs = [null, "node"].includes(claim.holder());
  if (!plan.forgiving || !isOurs || process.env.NODE_TEST_CONTEXT || roots.has(root)) return;
  roots.add(root);
  // A launcher ends its root on these signals too. Listening where nobody does would keep them from killing.
  let signalled = false;
  for (const signal of ["SIGINT", "SIGTERM"].filter((name) => process.listenerCount(name))) {
    process.prependOnceListener(signal, () => {
      signalled = true;
    });
  }
  root.postRun = (...args) => {
    delete root.postRun;
    exitWithZeroIf(() => !signalled && (isForgiven() || workers.areForgiven()));
    return root.postRun(...args);
  };
}

function watch(prototype) {
  const { createSubtest, getRunArgs, addReadySubtest } = prototype;
  const recording = () => claim.holder() === "node";

  prototype.createSubtest = function (Factory, name, options, fn, overrides) {
    const create = (more) => createSubtest.call(this, Factory, name, options, fn, { ...overrides, ...more });
    if (plan.altered && this.config) {
      Object.assign(this.config, { lineCoverage: 0, branchCoverage: 0, functionCoverage: 0 });
    }
    if (!this.parent) forgiveAtEndOf(this);
    if (Factory.name === "FileTest") return launch(create, name);
    claim.take("node");
    if (!recording()) return create();
    const file = this.parent ? null : (callingFile() ?? script);
    declaringFile = file ?? declaringFile;
    const leftOut = isLeftOut(this, name);
    const test = create(leftOut ? { skip: true } : {});
    if (file) files.set(test, file);
    if (leftOut) entries.set(test, null);
    return test;
  };

  // These two are called as a test begins and ends, and return at once, so they are in no stack trace.
  prototype.getRunArgs = function () {
    if (recording() && isTest(this) && !entries.has(this) && !standsForFile(this)) {
      begun = true;
      entryOf(this).begin();
    }
    return getRunArgs.call(this);
  };

  prototype.addReadySubtest = function (test) {
    if (recording() && standsForFile(test)) {
      if (test.error) notLoaded(fromRoot(test.name), causeOf(test));
    } else if (recording() && isTest(test)) {
      if (test.filtered) entries.get(test)?.withdraw();
      else end(test);
    } else if (recording() && isSuite(test) && test.error?.failureType === "testCodeFailure") {
      notLoaded(fileOf(test), causeOf(test)); // the function of a `describe` threw
    }
    return addReadySubtest.call(this, test);
  };
}

function isLauncher() {
  return process.execArgv.includes("--test");
}

// With --test-isolation=none, a file that declares no test is made into one.
function standsForFile(test) {
  return (
    isLauncher() &&
    isTest(test) &&
    !test.parent.parent &&
    existsSync(test.name) &&
    /\.[cm]?[jt]s$/.test(test.name)
  );
}

function isTestFile() {
  if (process.env.NODE_TEST_CONTEXT) return true;
  if (!script || isLauncher() || script.includes("node_modules/")) return false;
  try {
    return /^[^/*\n]*(from|require\()\s*["']node:test["']/m.test(readFileSync(mainFile(), "utf8"));
  } catch {
    return false;
  }
}

exports.install = () => {
  // The class is not exported. Its first instance gives it away by setting this field.
  Object.defineProperty(AsyncResource.prototype, "readySubtests", {
    configurable: true,
    set(value) {
      delete AsyncResource.prototype.readySubtests;
      this.readySubtests = value;
      const own = Object.getPrototypeOf(this);
      watch(isSuite(this) ? Object.getPrototypeOf(own) : own);
      // With --test-isolation=none, the root was made before this hook was loaded.
      if (this.parent && claim.take("node")) {
        files.set(this, callingFile() ?? script);
        forgiveAtEndOf(this.parent);
      }
    },
  });
  if (isTestFile()) {
    claim.take("node");
    process.on("uncaughtExceptionMonitor", (error) => {
      if (begun || claim.holder() !== "node") return;
      for (const path of new Set([script, ...wantedFrom(script).map((test) => test.path)])) {
        notLoaded(path, describe(error));
      }
    });
  }
};
