// Mocha, from its command or its API. With --parallel each worker records its own files.
"use strict";
const { readFileSync } = require("fs");
const { afterLoading } = require("./loading.cjs");
const {
  Entry,
  Wanted,
  Workers,
  claim,
  describe,
  fromRoot,
  isForgiven,
  narrowed,
  notLoaded,
} = require("./report.cjs");

const wanted = new Wanted("mocha");
let recorded = null; // the instance of Mocha that holds the claim
let loadFailed = false;

function isRecorded(mocha) {
  if (claim.take("mocha")) recorded = mocha;
  return recorded === mocha;
}

// Among the files may be some that only prepare for the others, with globals or hooks at their top.
function isNeeded(file) {
  if (!narrowed || wanted.paths.has(fromRoot(file))) return true;
  const source = readFileSync(file, "utf8");
  const prepares = /^(before|after|setup|teardown|suiteSetup|global|chai\.(use|should)|.*\.should\(\))/m;
  return !/\b(describe|it|suite|test)\b[.\w]*\s*[('"]/.test(source) || prepares.test(source);
}

// Mocha would end here, and the other files' tests would not be heard of.
function goOnWithout(mocha, file, error) {
  notLoaded(fromRoot(file), describe(error));
  if (mocha.isWorker) throw error;
  console.error("\n Exception during run:", error);
  loadFailed = true;
  const isOthers = (each) => !each.file || fromRoot(each.file) !== fromRoot(file);
  mocha.suite.suites = mocha.suite.suites.filter(isOthers);
  mocha.suite.tests = mocha.suite.tests.filter(isOthers);
  mocha.ui(mocha.options.ui); // forgets any `describe` that was left open
}

const titles = (suite) => (suite.parent ? [...titles(suite.parent), suite.title] : []);
const pathOf = (test) => (test.file ? fromRoot(test.file) : "");

function prepare(suite) {
  suite.bail(false);
  suite.suites.forEach(prepare);
  if (narrowed) {
    suite.tests = suite.tests.filter((test) => wanted.has(pathOf(test), [...titles(suite), test.title]));
    suite.suites = suite.suites.filter((child) => child.total() > 0);
  }
}

function listen(runner) {
  const entries = new Map();
  const ended = new Set();
  const first = (test) => test.retriedTest?.() ?? test;
  const entryOf = (test) => {
    if (!entries.has(first(test))) {
      entries.set(first(test), new Entry("mocha", pathOf(test), titles(test.parent), test.title));
    }
    return entries.get(first(test));
  };
  const end = (test, status, message) => {
    ended.add(first(test));
    entryOf(test).end(status, message, test.duration);
  };
  runner.on("test", (test) => entryOf(test).begin());
  runner.on("pass", (test) => end(test, "passed"));
  runner.on("pending", (test) => test.type === "test" && end(test, "skipped"));
  runner.on("fail", (failed, error) => {
    if (failed.type === "test") {
      end(failed, "failed", describe(error));
    } else if (failed.type === "hook") {
      // Mocha now passes over the rest of the suite in silence.
      failed.parent.eachTest((test) => {
        if (!ended.has(first(test))) end(test, test.isPending() ? "skipped" : "errored", describe(error));
      });
    }
  });
}

function patch({ prototype }) {
  const { loadFiles, loadFilesAsync, run } = prototype;

  prototype.loadFiles = function (done) {
    if (!isRecorded(this)) return loadFiles.call(this, done);
    const { files } = this;
    for (const file of files.filter(isNeeded)) {
      this.files = [file];
      try {
        loadFiles.call(this);
      } catch (error) {
        goOnWithout(this, file, error);
      }
    }
    this.files = files;
    return done?.();
  };

  if (loadFilesAsync) {
    prototype.loadFilesAsync = async function (...args) {
      if (!isRecorded(this)) return loadFilesAsync.apply(this, args);
      const { files } = this;
      this.files = [];
      await loadFilesAsync.apply(this, args); // or `run` would load them all, if none is needed
      for (const file of files.filter(isNeeded)) {
        this.files = [file];
        await loadFilesAsync.apply(this, args).catch((error) => goOnWithout(this, file, error));
      }
      this.files = files;
    };
  }

  prototype.run = function (done) {
    if (this.options.parallel && this._runnerClass?.name === "ParallelBufferedRunner" && !claim.holder()) {
      this.options.bail = false;
      this.files = this.files.filter(isNeeded);
      const workers = new Workers();
      for (const file of this.files) workers.files.add(fromRoot(file));
      return run.call(this, (failures) => done?.(failures && workers.areForgiven() ? 0 : failures));
    }
    if (!isRecorded(this)) return run.call(this, done);
    if (!this._lazyLoadFiles && !this.loadAsync) {
      this.loadFiles();
      this.files = [];
    }
    prepare(this.suite);
    this.options.failZero &&= !narrowed;
    const runner = run.call(this, (failures) => {
      recorded = null;
      claim.release();
      if (isForgiven() && !this.isWorker) done?.(0);
      else done?.(loadFailed ? failures || 1 : failures);
    });
    listen(runner);
    return runner;
  };
}

exports.install = () => afterLoading(/\/node_modules\/mocha\/lib\/mocha\.c?js$/, patch);
