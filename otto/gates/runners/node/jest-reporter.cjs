// Stands beside the user's reporters.
"use strict";
const { Entry, claim, fromRoot, notLoaded } = require("./report.cjs");

function entryOf(file, { ancestorTitles, title }) {
  const path = fromRoot(file.path);
  const project = file.context.config.displayName?.name;
  const id = [path, ...ancestorTitles, title].join(" > ");
  return new Entry("jest", path, ancestorTitles, title, project ? `[${project}] ${id}` : id);
}

function end(entry, { status, failing, failureMessages, duration }) {
  if (status === "failed") entry.end("failed", failureMessages[0] ?? "", duration);
  else entry.end(status === "passed" && !failing ? "passed" : "skipped", "", duration);
}

module.exports = class Reporter {
  // For each file that is running, what was written of it so far. It stands only if the file never ends.
  #early = new Map();

  #earlyOf(file) {
    const key = `${file.context.config.id} ${file.path}`;
    if (!this.#early.has(key)) this.#early.set(key, { all: [], running: [] });
    return this.#early.get(key);
  }

  onTestCaseStart(file, test) {
    const entry = entryOf(file, test).begin();
    this.#earlyOf(file).all.push(entry);
    this.#earlyOf(file).running.push({ entry, fullName: test.fullName });
  }

  onTestCaseResult(file, test) {
    const { all, running } = this.#earlyOf(file);
    const index = running.findIndex(({ fullName }) => fullName === test.fullName);
    if (index < 0) all.push(entryOf(file, test)); // before 29.6, Jest does not say that a test starts
    end(index < 0 ? all[all.length - 1] : running.splice(index, 1)[0].entry, test);
  }

  onTestResult(file, { testResults, testExecError, failureMessage }) {
    const { all } = this.#earlyOf(file);
    if (testResults.length) {
      for (const entry of all.splice(0)) entry.withdraw();
      for (const test of testResults) end(entryOf(file, test), test);
    } else if (testExecError && !all.length) {
      notLoaded(fromRoot(file.path), testExecError.message || testExecError.stack || failureMessage || "");
    }
  }

  onRunComplete() {
    claim.release();
  }
};
