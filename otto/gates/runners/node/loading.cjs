// Changing a package's CommonJS module as soon as it has been loaded.
"use strict";
const Module = require("module");

const patches = [];
const load = Module.prototype.load;

function loadAndPatch(filename) {
  const result = load.call(this, filename);
  for (const [pattern, patch] of patches) {
    if (pattern.test(filename)) patch(this.exports, filename);
  }
  return result;
}

exports.afterLoading = (pattern, patch) => {
  patches.push([pattern, patch]);
  Module.prototype.load = loadAndPatch;
};
