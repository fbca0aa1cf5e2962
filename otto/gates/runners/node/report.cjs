// What every hook shares: the plan of the run, the environment, and the file of events.
"use strict";
// Bound now, since tests replace what modules hold.
const { fstatSync, openSync, readFileSync, realpathSync, writeSync } = require("fs");
const { isAbsolute, relative, resolve } = require("path");
const { fileURLToPath } = require("url");
const { stringify } = JSON;

const MAX_MESSAGE = 4000;
const FOLDER = resolve(__dirname, "../..");
const ENTRIES = [
  ["PATH", ":", `${FOLDER}/bin`],
  ["PYTHONPATH", ":", `${FOLDER}/python`],
  ["NODE_OPTIONS", " ", `--require "${__dirname}/start.cjs"`],
];

const plan = JSON.parse(readFileSync(`${FOLDER}/plan.json`, "utf8"));
const narrowed = plan.only !== null;
const events = openSync(`${FOLDER}/events`, "a");
const thisProcess = Math.random().toString(36).slice(2);
const FAILURES = ["failed", "errored", "not-loaded"];
const failures = new Set(); // the keys under which this process last recorded one
let keys = 0;
let holder = null;

function removeHooks(env) {
  delete env.OTTO_SHIM;
  for (const [name, separator, entry] of ENTRIES) {
    // Some programs write NODE_OPTIONS anew, without the quotes.
    for (const written of new Set([entry, entry.replace(/"/g, "")])) {
      if (env[name] === written) delete env[name];
      else if (env[name])
        env[name] = env[name]
          .split(written + separator)
          .join("")
          .split(separator + written)
          .join("");
    }
  }
}

function addHooks(env) {
  removeHooks(env);
  for (const [name, separator, entry] of ENTRIES) {
    const value = name === "PATH" ? (env.PATH ?? "/usr/bin:/bin") : env[name];
    env[name] = value ? entry + separator + value : entry;
  }
}

// While a runner holds the claim, any other runner in this process or below it is some test's own business.
const claim = {
  holder: () => holder,
  take(runner) {
    if (holder) return false;
    holder = runner;
    failures.clear();
    removeHooks(process.env);
    return true;
  },
  release() {
    holder = null;
    addHooks(process.env);
  },
};

function realPath(file) {
  try {
    return realpathSync(file);
  } catch {
    return resolve(file);
  }
}

const knownPaths = new Map();
function fromRoot(file) {
  if (!knownPaths.has(file)) {
    const real = realPath(file.startsWith("file:") ? fileURLToPath(file) : file);
    const inside = relative(plan.root, real);
    knownPaths.set(file, inside.startsWith("../") || isAbsolute(inside) ? real : inside);
  }
  return knownPaths.get(file);
}

// In a narrowed run, the tests that a runner is to run.
class Wanted {
  constructor(runner) {
    this.tests = (plan.only ?? []).filter((test) => test.runner === runner);
    this.paths = new Set(this.tests.map((test) => test.path));
    this.titles = new Set();
    for (const { path, groups, name } of this.tests) {
      const titles = [path, ...groups, name];
      titles.forEach((_, last) => this.titles.add(stringify(titles.slice(0, last + 1))));
    }
  }

  // Whether these titles are those of a wanted test, or of a group around one.
  has(path, titles) {
    return this.titles.has(stringify([path, ...titles]));
  }

  get files() {
    return [...this.paths].map((path) => resolve(plan.root, path));
  }

  // For runners that match a pattern against a test's titles, joined by spaces. `own` is the user's.
  pattern(own) {
    const names = this.tests.map((test) => escapeRegExp([...test.groups, test.name].join(" ").trim()));
    const ours = `^\\s*(?:${[...new Set(names)].join("|").replace(/ /g, " (?:> )?")})\\s*$`;
    return own ? `^(?=[^]*?(?:${own}))${ours}` : ours;
  }
}

function escapeRegExp(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

function append(event) {
  if (FAILURES.includes(event.status)) failures.add(event.key);
  else failures.delete(event.key);
  // The first line break ends whatever half line a killed process left.
  writeSync(events, `\n${stringify(event)}\n`);
}

// One test in the file of events.
class Entry {
  constructor(runner, path, groups, name, id = [path, ...groups, name].join(" > ")) {
    this.fields = { key: `${thisProcess}.${keys++}`, runner, id, path, groups, name };
  }

  begin() {
    return this.end("errored", "It began and never ended.");
  }

  end(status, message = "", milliseconds = 0) {
    const seconds = Math.max(milliseconds || 0, 0) / 1000;
    append({ ...this.fields, status, message: message.slice(0, MAX_MESSAGE), seconds });
    return this;
  }

  withdraw() {
    append({ key: this.fields.key, status: "withdrawn" });
  }
}

function notLoaded(path, message) {
  append({
    key: `${thisProcess}.${keys++}`,
    status: "not-loaded",
    path,
    message: message.slice(0, MAX_MESSAGE),
  });
}

// Whether this is a forgiving run, and the runner in this process has recorded a failure.
function isForgiven() {
  return plan.forgiving && failures.size > 0;
}

// The same, for a runner that has other processes run its files, and record them.
class Workers {
  files = new Set(); // as paths from the root
  #start = fstatSync(events).size;

  areForgiven() {
    if (!plan.forgiving) return false;
    const latest = new Map();
    for (const line of readFileSync(`${FOLDER}/events`).subarray(this.#start).toString().split("\n")) {
      try {
        const event = JSON.parse(line);
        latest.set(event.key, event);
      } catch {} // an empty line, or half of one
    }
    return [...latest.values()].some(
      ({ status, path, id = "" }) =>
        FAILURES.includes(status) && (this.files.has(path) || this.files.has(id.split(" > ")[0])),
    );
  }
}

// For a runner that has come to its normal end, and leaves its verdict in process.exitCode.
function exitWithZeroIf(forgiven) {
  let crashed = false;
  process.on("uncaughtExceptionMonitor", () => {
    crashed = true;
  });
  process.on("exit", (code) => {
    if (code === 1 && !crashed && forgiven()) process.exitCode = 0;
  });
}

// Anything can be thrown.
function describe(error) {
  try {
    if (typeof error?.message !== "string") return String(error);
    return error.message ? `${error.name ?? "Error"}: ${error.message}` : String(error.name);
  } catch {
    return "Something that is no error was thrown.";
  }
}

module.exports = {
  Entry,
  Wanted,
  Workers,
  addHooks,
  claim,
  describe,
  escapeRegExp,
  exitWithZeroIf,
  fromRoot,
  isForgiven,
  narrowed,
  notLoaded,
  plan,
  realPath,
};
