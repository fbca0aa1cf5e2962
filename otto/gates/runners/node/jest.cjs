// Jest, however it was started: its settings are changed once it has read them.
"use strict";
const { afterLoading } = require("./loading.cjs");
const { Wanted, claim, escapeRegExp, narrowed } = require("./report.cjs");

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
      collectCoverage: false,
      coverageThreshold: undefined,
      maxWorkers: wanted.paths.size < WORTH_WORKERS ? 1 : globalConfig.maxWorkers,
      passWithNoTests: true,
      testNamePattern: wanted.pattern(globalConfig.testNamePattern),
    },
    configs: configs.map((project) => ({
      ...project,
      testPathIgnorePatterns: [...project.testPathIgnorePatterns, otherFiles],
      transform: project.transform.map(withoutTypeCheck),
    })),
  };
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
      const adjust = (read) => (narrowed ? narrow(record(read)) : record(read));
      const read = readConfigs(...args);
      return read.then ? read.then(adjust) : adjust(read);
    };
  });
};
