# Copy this to .hwcode/workflows/, set the paths and the test command to your project's, then:
#   hwcode run bugfix "what goes wrong"
version: 1
name: bugfix
description: Show a bug with a failing test, then fix it.
request: what goes wrong
lock: git-root
inputs:
  test: { description: Command that runs the tests, default: cargo test }
budget: { attempts: 3, steps: 200 }
phases:
  reproduce:
    prompt: "Write a test that shows this bug: {{ request }}"
    allow: { write: ["tests/**"] }
    checks:
      - must_fail: sh -c "$HWCODE_INPUT_TEST"
    gate: { ask: "Does this test show the bug?", show: ["tests/**"] }
    freeze: ["tests/**"]
  fix:
    prompt: Make the test pass.
    allow: { write: ["src/**", "tests/**"] }
    checks:
      - must_pass: sh -c "$HWCODE_INPUT_TEST"
properties:
  - { gate: reproduce, before: fix }
  - { only: [fix], may: { write: "src/**" } }
