version: 1
name: sdd
description: Build a feature from a spec, tests first, and end with proof that CI can check again.
lock: git-root
inputs:
  short: { description: "For a small change: one document and one gate before the tests", default: false }
progress: ".hwcode/specs/{{ slug }}/progress.md"
reports: [".hwcode/specs/{{ slug }}/{verification.md,receipt.json}"]

phases:
  discover:
    description: Learn the code and how it is tested
    template: sdd/discover.md
    allow: &documents { write: [".hwcode/specs/{{ slug }}/**"] }
    outputs:
      test: { description: "runs the whole suite" }
      tests: { type: globs, description: "where tests and their fixtures live, and no production code" }
      area: { type: globs, description: "the production files that will probably change" }
      mixed:
        type: globs
        optional: true
        description: Rust sources that will get inline tests, and a manifest that needs a test script
      lint: { type: list, optional: true, description: "CI's lint, format and type checks, as commands that change no file" }
      focused: { optional: true, description: "only for a slow custom runner: runs the test files {files}" }
      setup: { optional: true, description: "a build step that the test commands need first" }
      already_red: { optional: true, description: "why, if no test of the suite passes today" }
    checks:
      - spec_context: { spec: &spec ".hwcode/specs/{{ slug }}" }
      - related_specs: { specs: .hwcode/specs, area: "{{ phases.discover.area }}" }
      - baseline:
          command: "{{ phases.discover.test }}"
          setup: "{{ phases.discover.setup }}"
          tests: "{{ phases.discover.tests }}"
          already_red: "{{ phases.discover.already_red }}"
        timeout: 1h
    budget: { attempts: 5 }

  requirements:
    description: What must be true afterwards
    template: sdd/requirements.md
    allow: *documents
    checks:
      - spec_requirements: { spec: *spec, builds_on: "{{ phases.discover.related }}" }
    gate:
      ask: "Approve these requirements, and the test commands and paths? (Baseline: {{ phases.discover.baseline }}.)"
      show: [".hwcode/specs/{{ slug }}/requirements.md"]
    next:
      - { if: inputs.short, to: tests }
      - { to: design }

  design:
    description: How each requirement is met
    template: sdd/design.md
    allow: *documents
    checks:
      - spec_design: { spec: *spec }
    gate: { ask: "Approve this design?", show: [".hwcode/specs/{{ slug }}/design.md"] }

  tasks:
    description: The steps, each with its check
    template: sdd/tasks.md
    allow: *documents
    checks:
      - spec_tasks: { spec: *spec, by_test: "{{ phases.discover.by_test }}" }
    gate: { ask: "Approve these tasks and their checks?", show: [".hwcode/specs/{{ slug }}/tasks.md"] }

  tests:
    description: A failing test for each requirement
    template: sdd/tests.md
    allow:
      write:
        - ".hwcode/specs/{{ slug }}/**"
        - "{{ phases.discover.tests }}"
        - "{{ phases.discover.mixed }}"
        - &snapshots "**/*.{snap,ambr,golden}"
    outputs:
      covers: { type: list, description: 'one line a test, "R1: its function name or title as the file spells it"' }
      retires: { type: list, optional: true, description: names of old tests that you removed or renamed }
    checks:
      - tests_fail:
          spec: *spec
          command: "{{ phases.discover.focused }}"
          tests: "{{ phases.discover.tests }}"
          mixed: "{{ phases.discover.mixed }}"
          snapshots: [*snapshots]
          covers: "{{ phases.tests.covers }}"
          retires: "{{ phases.tests.retires }}"
        timeout: 1h
    gate:
      ask: Do these tests pin down the requirements, and fail for the right reasons? Approving freezes them.
      changes: ["{{ phases.discover.tests }}", "{{ phases.discover.mixed }}", *snapshots]
    freeze:
      - "{{ phases.discover.tests }}"
      - "{{ phases.discover.runner }}"
      - ".hwcode/specs/*/{requirements,design,tasks}.md"
    freeze_except: [*snapshots]
    budget: { attempts: 5 }

  implement:
    description: Task by task, until the tests pass
    each: "['Make the tests pass'] if inputs.short else phases.tasks.todo"
    again: last
    template: sdd/implement.md
    allow: { write: ["**"] }
    checks:
      - tests_intact
      - task_done: { spec: *spec, task: "{{ '' if inputs.short else item }}" }
        timeout: 1h
    budget: { attempts: 5 }

  verify:
    description: The proof, and nothing broken
    checks:
      - tests_intact
      - project_lint: { commands: "{{ phases.discover.lint }}" }
        timeout: 1h
      - prove:
        timeout: 1h
      - no_regressions:
        timeout: 1h
      - receipt: { spec: *spec }
    on_fail: implement
    gate: { ask: "The proof holds. {{ phases.verify.suite }} Accept the change?", changes: ["**"] }
    after:
      - receipt: { spec: *spec }

properties:
  - { gate: requirements, before: tests }
  - { gate: tests, before: implement }
  - { check: tests_fail, before: implement }
  - { check: prove, before: done }
  - { check: no_regressions, before: done }
  - { gate: verify, before: done }
  - { only: [tests, implement], may: { write: "{src,lib,app,tests}/**" } }
  - { only: [], may: { git: true } }
