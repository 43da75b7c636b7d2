# Run it with: hwcode run starter "what you want"
version: 1
name: starter
description: Plan a change, have the plan approved, then make it.
request: the change that you want   # With this, no run starts without one.

# A run starts at the first phase and goes down the list, unless `next` says otherwise.
phases:
  plan:
    prompt: "Write PLAN.md, a short plan for this: {{ request }}"
    allow: { write: [PLAN.md] }   # Every other write is refused, from a tool or from the shell.
    checks:                       # A failure goes back to the model, three times at most.
      - exists: PLAN.md
    gate:                         # A person approves. From then on PLAN.md is read-only.
      ask: Is this the right plan?
      show: [PLAN.md]

  build:
    prompt: Carry out PLAN.md.
    allow: { write: ["src/**", "tests/**"] }
    checks:
      - project_tests             # Or your own command: `- must_pass: make test`

# Proved for every path before a run starts.
properties:
  - { gate: plan, before: build }
  - { only: [build], may: { write: "src/**" } }
