// Vitest. A reporter named on the command line would replace those of the project's settings,
// so this one is added from inside, just before the run starts.
"use strict";
const { readFileSync, readdirSync } = require("fs");
const Module = require("module");
const { dirname, join } = require("path");
const { pathToFileURL } = require("url");
const {
  Entry,
  Wanted,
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

class Reporter {
  #entries = new Map();
  #skippedFromTheStart = new Set(); // Vitest also calls a test skipped when its `beforeAll` failed
  #vitest;

  constructor(vitest) {
    this.#vitest = vitest;
  }

  // Workers send their news in batches, so a test that hangs may never be heard of. Hence a file's tests
  // all count as begun once it is collected.
  onCollected(files = []) {
    for (const file of files) this.#write(file);
  }

  onTestModuleCollected(module) {
    this.#write(module.task);
  }

  onTaskUpdate(updates) {
    for (const [id] of updates) {
      const task = this.#vitest.state.idMap.get(id);
      if (task && (!task.tasks || task.result?.errors?.length)) this.#write(task);
    }
  }

  onFinished() {
    this.onCollected(this.#vitest.state.getFiles());
  }

  onTestRunEnd() {
    this.onFinished();
  }

  #write(task) {
    if (!task.tasks) {
      this.#writeTest(task);
      return;
    }
    const [error] = task.result?.errors ?? [];
    if (error && task.filepath && !task.tasks.length) notLoaded(fromRoot(task.filepath), describe(error));
    for (const child of task.tasks) this.#write(child);
  }

  #writeTest(test) {
    const suites = suitesAround(test);
    if (!this.#entries.has(test.id)) {
      const path = fromRoot(test.file.filepath);
      const groups = suites.map((suite) => suite.name);
      const id = [path, ...groups, test.name].join(" > ");
      const project = test.file.projectName;
      this.#entries.set(
        test.id,
        new Entry("vitest", path, groups, test.name, project ? `[${project}] ${id}` : id),
      );
    }
    const entry = this.#entries.get(test.id);
    const { state, errors, duration, startTime } = test.result ?? {};
    const [setupError] = [test.file, ...suites].flatMap((suite) => suite.result?.errors ?? []);
    if (state === "pass") {
      entry.end(test.fails ? "skipped" : "passed", "", duration);
    } else if (state === "fail") {
      entry.end("failed", describe(errors?.[0]), duration);
    } else if (setupError && !startTime && !this.#skippedFromTheStart.has(test.id)) {
      entry.end("errored", describe(setupError));
    } else if (["skip", "todo"].some((word) => word === state || word === test.mode)) {
      if (!test.result) this.#skippedFromTheStart.add(test.id);
      entry.end("skipped");
    } else {
      entry.begin();
    }
  }
}

function suitesAround({ suite }) {
  return suite && !suite.filepath && (suite.name || suite.suite) ? [...suitesAround(suite), suite] : [];
}

// Returns the filters for files that take the place of the user's.
function narrow(vitest, filters) {
  const wanted = new Wanted("vitest");
  const testNamePattern = new RegExp(wanted.pattern(vitest.config.testNamePattern?.source));
  for (const { config } of [vitest, ...vitest.projects]) {
    Object.assign(config, { testNamePattern, passWithNoTests: true });
  }
  const asked = (filters ?? []).map((filter) => filter.replace(/^(\.+\/?)+|:\d+$/g, "").toLowerCase());
  const files = wanted.files.filter(
    (file) => !asked.length || asked.some((part) => file.toLowerCase().includes(part)),
  );
  return files.length ? files : ["no file of this run"];
}

function dropChecks(config) {
  if (config.coverage) config.coverage.enabled = false;
  if (config.typecheck) config.typecheck.ignoreSourceErrors = true;
}

async function findPrototype(folder) {
  const parts = ["chunks", "vendor"].filter((name) => readdirSync(folder).includes(name));
  const files = parts.flatMap((part) =>
    readdirSync(join(folder, part)).map((name) => join(folder, part, name)),
  );
  const file = files.find(
    (each) => /\/(cli-api|node)[.-][^/]*js$/.test(each) && readFileSync(each).includes("class Vitest "),
  );
  const exported = Object.values(await import(pathToFileURL(file)));
  const named = (name) => exported.find((value) => value?.name === name);
  if (named("Vitest")) return named("Vitest").prototype;

  // Before version 3 the class is not exported. Given no options, this makes an instance and then fails.
  let instance;
  Object.defineProperty(Object.prototype, "mode", {
    configurable: true,
    set() {
      instance ??= this;
    },
  });
  named("createVitest")("test", null).catch(() => {});
  delete Object.prototype.mode;
  return Object.getPrototypeOf(instance);
}

function patch(prototype) {
  const { start } = prototype;
  prototype.start = async function (filters) {
    prototype.start = start;
    this.reporters.push(new Reporter(this));
    for (const { config } of [this, ...this.projects]) {
      config.bail = 0;
      if (plan.altered) dropChecks(config);
    }
    const result = await start.call(this, narrowed ? narrow(this, filters) : filters);
    if (plan.forgiving) exitWithZeroIf(isForgiven);
    return result;
  };
}

exports.install = () => {
  const script = realPath(process.argv[1] ?? "");
  if (!script.endsWith("/vitest.mjs") || !claim.take("vitest")) return;
  const { runMain } = Module;
  Module.runMain = (...args) => {
    findPrototype(join(dirname(script), "dist"))
      .then(patch)
      .catch(() => {}) // a version that is built differently runs as it is, unrecorded
      .then(() => runMain(...args));
  };
};
