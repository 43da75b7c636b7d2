// Mocha takes one reporter, so this one also starts `spec`, for people.
'use strict';
const fs = require('fs');
const { createRequire } = require('module');
const { open, chosenFiles, describe } = require('./events.cjs');

const exported = createRequire(fs.realpathSync(process.argv[1]))('mocha');
const { Spec } = exported.reporters ?? exported.default.reporters;

function keepOnly(suite, files) {
  suite.tests = suite.tests.filter((test) => files.includes(test.file));
  suite.suites.forEach((inner) => keepOnly(inner, files));
}

module.exports = class extends Spec {
  constructor(runner, options) {
    super(runner, options);
    const write = open('mocha');
    const keys = new Map();
    const ended = new Set();
    let blocked = 0;

    // A retry is a copy of its test, and in parallel mode so is each event.
    const keyOf = (test) => {
      const first = test.retriedTest?.() ?? test;
      const identity = first.id ?? first.__mocha_id__ ?? first;
      if (!keys.has(identity)) keys.set(identity, String(keys.size));
      return keys.get(identity);
    };
    const report = (test, outcome, error) => {
      const key = keyOf(test);
      const suites = test.titlePath().slice(0, -1);
      write({ event: 'test', key, file: test.file, suites, name: test.title, outcome, message: error && describe(error) });
      if (outcome !== 'planned' && outcome !== 'running') ended.add(key);
    };
    const isSelected = (test) => test.fullTitle().search(runner._grep) >= 0 !== Boolean(runner._invert);
    const eachTest = (suite, visit) => suite?.eachTest?.((test) => isSelected(test) && visit(test));
    const failedHooks = [];

    if (chosenFiles().length > 0) keepOnly(runner.suite, chosenFiles());
    runner.on('start', () => eachTest(runner.suite, (test) => report(test, 'planned')));
    runner.on('test', (test) => report(test, 'running'));
    runner.on('pass', (test) => report(test, 'passed'));
    runner.on('pending', (test) => report(test, 'skipped'));
    runner.on('fail', (test, error) => {
      if (test.type === 'test') return report(test, 'failed', error);
      failedHooks.push([test, error]);
      write({ event: 'error', file: test.file ?? undefined, message: `${test.title}: ${describe(error)}` });
    });
    runner.on('end', () => {
      // Mocha says nothing of the tests that a failed hook kept from running.
      for (const [hook, error] of failedHooks) {
        eachTest(hook.parent, (test) => {
          if (ended.has(keyOf(test))) return;
          blocked += 1;
          report(test, 'failed', error);
        });
      }
      write({ event: 'end', count: runner.stats.tests + blocked });
    });
  }
};
