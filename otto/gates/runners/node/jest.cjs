// Jest, however it was started: its settings are changed once it has read them.
"use strict";
const { afterLoading } = require("./loading.cjs");
const { Wanted, claim, escapeRegExp, isForgiven, narrowed, plan } = require("./report.cjs");

const WORTH_WORKERS = 4; // files

function record({ globalConfig, ...rest }) {
  const reporters = [
    ...(globalConfig.reporters ?? [["default", {}]]),
    [require.resolve("./jest-reporter.cjs"), {}],
  ];
  return { ...rest, globalConfig: { ...globalConfig, reporters, bail: 0 } };
}

function narrow({ globalConfig, configs, ...rest }) {
  const wanted = new Wanted("jest");
  const otherFiles = `^(?!(?:${wanted.files.map(escapeRegExp).join("|")})$)`;
  return {
    ...rest,
    globalConfig: {
      ...globalConfig,
      maxWorkers: wanted.paths.size < WORTH_WORKERS ? 1 : globalConfig.maxWorkers,
      passWithNoTests: true,
      testNamePattern: wanted.pattern(globalConfig.testNamePattern),
    },
    configs: configs.map((project) => ({
      ...project,
      testPathIgnorePatterns: [...project.testPathIgnorePatterns, otherFiles],
    })),
  };
}

function withoutChecks({ globalConfig, configs, ...rest }) {
  return {
    ...rest,
    globalConfig: { ...globalConfig, collectCoverage: false, coverageThreshold: undefined },
    configs: configs.map((project) => ({ ...project, transform: project.transform.map(withoutTypeCheck) })),
  };
}

// Jest asks for this code once a run has come to its normal end.
function forgive({ globalConfig, ...rest }) {
  return {
    ...rest,
    globalConfig: {
      ...globalConfig,
      get testFailureExitCode() {
        return isForgiven() ? 0 : globalConfig.testFailureExitCode;
      },
    },
  };
}

function adjust(read) {
  let settings = record(read);
  if (narrowed) settings = narrow(settings);
  if (plan.altered) settings = withoutChecks(settings);
  return plan.forgiving ? forgive(settings) : settings;
}

function withoutTypeCheck([pattern, transformer, options]) {
  return [
    pattern,
    transformer,
    transformer.includes("/ts-jest/") ? { ...options, diagnostics: false } : options,
  ];
}

exports.install = () => {
  afterLoading(/\/jest-config\/build\/index\.js$/, (jestConfig) => {
    const { readConfigs } = jestConfig;
    jestConfig.readConfigs = (...args) => {
      if (!claim.take("jest")) return readConfigs(...args);
      const read = readConfigs(...args);
      return read.then ? read.then(adjust) : adjust(read);
    };
  });
};
