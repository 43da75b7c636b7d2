// Node loads this before any program. If that is Jest, Vitest or Mocha, it gets our reporter and goes on after failures.
'use strict';
const fs = require('fs');
const path = require('path');
const { chosenFiles } = require('./events.cjs');

const reporter = (name) => path.join(__dirname, name);

const RUNNERS = [
  {
    script: /\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/,
    listing: /^--(version|help|listTests|showConfig|clearCache|init)$/,
    dropped: /^(-b|--bail(=.*)?|--watch(All)?)$/,
    added: () => ['--bail=0', '--reporters=default', `--reporters=${reporter('jest.cjs')}`],
    choose: (files) => ['--passWithNoTests', '--coverage=false', ...files.map((file) => file.replace(/[^\w/]/g, '.'))],
  },
  {
    script: /\/vitest\/vitest\.mjs$/,
    listing: /^(--version|--help|list|bench|init)$/,
    dropped: /^(--bail(=.*)?|--watch)$/,
    added: (args) => [
      '--bail=0',
      ...(args.some((arg) => arg.startsWith('--reporter')) ? [] : ['--reporter=default']),
      `--reporter=${reporter('vitest.mjs')}`,
    ],
    choose: (files) => ['--passWithNoTests=true', '--coverage.enabled=false', ...files],
  },
  {
    script: /\/mocha\/bin\/_?mocha(\.js)?$/,
    listing: /^(--version|--help|--list-\w+|init)$/,
    dropped: /^(-b|--bail|--watch)$/,
    added: () => ['--no-bail', `--reporter=${reporter('mocha.cjs')}`],
    // Files on its command line add to those of its settings, so the reporter chooses.
    choose: () => [],
  },
];

/** Flags that `choose` gives a value of its own. */
const SET_BY_CHOOSING = /^--(coverage(\.enabled)?|passWithNoTests)(=.*)?$/;

function rewrite(runner, given) {
  const end = given.includes('--') ? given.indexOf('--') : given.length;
  const files = chosenFiles();
  const isDropped = (arg, index) =>
    runner.dropped.test(arg) ||
    (given[index - 1] === '--bail' && /^\d+$/.test(arg)) ||
    (files.length > 0 && SET_BY_CHOOSING.test(arg));
  const kept = given.slice(0, end).filter((arg, index) => !isDropped(arg, index));
  return [...kept, ...(files.length > 0 ? runner.choose(files) : []), ...runner.added(kept), ...given.slice(end)];
}

if (process.env.HWCODE_RESULTS && process.argv[1] && fs.existsSync(process.argv[1])) {
  const script = fs.realpathSync(process.argv[1]);
  const runner = RUNNERS.find((known) => known.script.test(script));
  const given = process.argv.slice(2);
  if (runner && !given.some((arg) => runner.listing.test(arg))) {
    process.argv.splice(2, Infinity, ...rewrite(runner, given));
  }
}

// `node --test` takes a file for passed if it calls `process.exit(0)`, and never learns of its remaining tests.
if (process.env.HWCODE_NODE_TEST && process.env.NODE_TEST_CONTEXT && !process.execArgv.includes('--test-force-exit')) {
  const script = process.argv[1] ?? '.';
  let hasRunDry = false;
  // The code under test may exit before the file has loaded node:test. A plain script may exit as it likes.
  const usesNodeTest = () =>
    process.moduleLoadList.includes('NativeModule internal/test_runner/harness') ||
    (fs.statSync(script, { throwIfNoEntry: false })?.isFile() && fs.readFileSync(script).includes('node:test'));
  process.on('beforeExit', () => (hasRunDry = true));
  process.on('exit', (code) => {
    if (code === 0 && !hasRunDry && usesNodeTest()) {
      fs.writeSync(2, 'Error: the process ended before all results were reported. Use --test-force-exit instead.\n');
      process.exitCode = 1;
    }
  });
}
