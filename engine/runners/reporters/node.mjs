// A reporter for `node --test`.
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import events from './events.cjs';

const line = (event) => `${JSON.stringify(event, events.wellFormed)}\n`;
/** Node prints the place in its own code first. */
const fromError = (text) => text.slice(Math.max(text.search(/^\w*Error\b/m), 0));

export default async function* (source) {
  const names = [];
  const printed = new Map();
  let failedFiles = 0;
  let count;

  for await (const { type, data } of source) {
    const file = data.file?.startsWith('file:') ? fileURLToPath(data.file) : data.file && resolve(data.file);
    if (type === 'test:stderr') printed.set(file, ((printed.get(file) ?? '') + data.message).slice(-4000));
    if (type === 'test:start') names.splice(data.nesting, Infinity, data.name);
    if (type === 'test:diagnostic' && !file && /^tests \d+$/.test(data.message)) count = Number(data.message.slice(6));
    if (type !== 'test:pass' && type !== 'test:fail') continue;

    const { error, type: kind } = data.details;
    const message = error && events.describe(error.cause ?? error);
    if (kind === 'suite') {
      if (error && error.failureType !== 'subtestsFailed') yield line({ event: 'error', file, message });
    } else if (error && data.nesting === 0 && resolve(data.name) === file) {
      // A file that did not load, or crashed, is shown as a test.
      failedFiles += 1;
      yield line({ event: 'error', file, message: fromError(printed.get(file) ?? message) });
    } else {
      const isSkipped = data.skip !== undefined && data.skip !== false;
      const isToDo = data.todo !== undefined && data.todo !== false;
      const outcome = isSkipped || isToDo ? 'skipped' : error ? 'failed' : 'passed';
      yield line({ event: 'test', file, suites: names.slice(0, data.nesting), name: data.name, outcome, message });
    }
  }
  if (count !== undefined) yield line({ event: 'end', count: count - failedFiles });
}
