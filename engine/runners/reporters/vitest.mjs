import { createRequire } from 'node:module';

const { open, describe } = createRequire(import.meta.url)('./events.cjs');

const OUTCOMES = { pass: 'passed', fail: 'failed', skip: 'skipped', todo: 'skipped' };

const messageOf = (task) => (task.result?.errors ?? []).map(describe).join('\n');

export default class {
  write = open('vitest');
  hasEnded = false;
  /** The tests that were meant to run. Vitest calls one skipped when a hook before it has failed. */
  planned = new Set();

  /** Vitest 3 and later. */
  onTestModuleCollected(module) {
    this.onCollected([module.task]);
  }

  /** Vitest 3 and earlier. */
  onCollected(tasks = []) {
    for (const task of tasks) {
      if (task.mode === 'run') this.planned.add(task.id);
      this.onCollected(task.tasks);
    }
  }

  /** Vitest 3 and later. */
  onTestRunEnd(modules, errors) {
    this.onFinished(modules.map((module) => module.task), errors);
  }

  /** Vitest 3 and earlier. */
  onFinished(files = [], errors = []) {
    if (this.hasEnded) return;
    this.hasEnded = true;
    for (const file of files) this.writeSuite(file, file, [], '');
    for (const error of errors) this.write({ event: 'error', file: error.VITEST_TEST_PATH, message: describe(error) });
    this.write({ event: 'end' });
  }

  writeSuite(file, suite, suites, outerError) {
    const error = messageOf(suite);
    if (error) this.write({ event: 'error', file: file.filepath, message: error });
    for (const task of suite.tasks) {
      if (task.tasks) {
        this.writeSuite(file, task, [...suites, task.name], error || outerError);
        continue;
      }
      const isBlocked = (error || outerError) && this.planned.has(task.id) && task.result?.state === 'skip';
      this.write({
        event: 'test',
        file: file.filepath,
        suites,
        name: task.name,
        case: file.projectName ?? '',
        outcome: isBlocked ? 'failed' : (OUTCOMES[task.result?.state ?? task.mode] ?? 'planned'),
        message: isBlocked ? error || outerError : messageOf(task),
      });
    }
  }
}
