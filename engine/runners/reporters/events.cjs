// Writes the report of one run, in the format `events` of docs/runners.md.
'use strict';
const fs = require('fs');
const path = require('path');

/** Returns a function that writes one event. Whatever the runner starts from now on reports nothing. */
function open(runner) {
  const { HWCODE_RESULTS, HWCODE_SHIMS, PATH = '' } = process.env;
  if (!HWCODE_RESULTS) return () => {};
  delete process.env.HWCODE_RESULTS;
  process.env.PATH = PATH.split(':').filter((folder) => folder !== HWCODE_SHIMS).join(':');
  const folder = fs.mkdtempSync(path.join(HWCODE_RESULTS, `${runner}.`));
  const file = fs.openSync(path.join(folder, 'report'), 'a');
  // Mocha's tests share this process, and may replace either function.
  const { writeSync } = fs;
  const { stringify } = JSON;
  const failedFile = process.env.HWCODE_FAILED;
  return (event) => {
    writeSync(file, `${stringify(event, wellFormed)}\n`);
    if (event.event === 'end' && failedFile) deferFailure(failedFile);
  };
}

/** Exits with 0, so that later steps run. The command then fails at its end. */
function deferFailure(failedFile) {
  const { emit } = process;
  // Jest and Mocha set the code in listeners of their own, and this must come after those.
  process.emit = function (name, ...rest) {
    const result = emit.call(this, name, ...rest);
    if (name === 'exit' && process.exitCode) {
      fs.appendFileSync(failedFile, '1\n');
      process.exitCode = 0;
    }
    return result;
  };
}

/** Half of a surrogate pair is no text to other languages. */
function wellFormed(_key, value) {
  return typeof value === 'string' ? value.replace(/\p{Surrogate}/gu, '\ufffd') : value;
}

/** The test files to run. With none, all run. */
function chosenFiles() {
  return (process.env.HWCODE_ONLY || '').split('\n').filter(Boolean);
}

function describe(error) {
  return error && error.message ? `${error.name || 'Error'}: ${error.message}` : String(error);
}

module.exports = { open, wellFormed, chosenFiles, describe };
