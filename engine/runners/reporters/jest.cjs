'use strict';
const { open, describe } = require('./events.cjs');

const OUTCOMES = { passed: 'passed', failed: 'failed' };

module.exports = class {
  constructor() {
    this.write = open('jest');
  }

  onTestResult({ context }, { testFilePath: file, testResults, testExecError }) {
    if (testExecError) this.write({ event: 'error', file, message: describe(testExecError) });
    for (const test of testResults) {
      this.write({
        event: 'test',
        file,
        suites: test.ancestorTitles,
        name: test.title,
        // Several projects may run one file.
        case: context.config.displayName?.name ?? '',
        outcome: OUTCOMES[test.status] ?? 'skipped',
        message: test.failureMessages.join('\n'),
      });
    }
  }

  onRunComplete(_contexts, { numTotalTests }) {
    this.write({ event: 'end', count: numTotalTests });
  }
};
