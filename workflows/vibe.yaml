version: 1
name: vibe
description: Build something in short rounds, each checked by the project's own tests.
inputs:
  test: { description: Command that runs the tests; found by itself if left out, optional: true }
phases:
  build:
    description: One round of work
    prompt: |
      {% if phases.build %}
      Go on to the next round.
      {% elif request %}
      {{ request }}
      {% else %}
      Ask the user what they would like to build or change.
      {% endif %}
      {% if not phases.build %}

      {% if interactive %}
      Work in short rounds. Build the smallest piece that the user can try, then finish; they will say what comes next.
      {% else %}
      There is one round and nobody to ask, so do all of it, and say what you assumed.
      {% endif %}
      - In an empty folder, pick a plain, common stack and set it up: scaffold, install, a .gitignore, `git init`
        and a first commit. In an existing project, follow its conventions, and commit only when asked.
      - See it work: run it, or start its dev server in the background and request a page. If you have the `browser`
        tool, open each page that you changed, use it as the user would, and mend what its console reports.
      - Add or update tests for what you change. The project's own test command{% if inputs.test %}, `{{ inputs.test }}`,{% endif %} must pass.
      - In your summary, say what works now and how to try it.
      {% endif %}
    allow: &anything { write: ["**"], git: true }
    checks:
      - project_tests: { command: "{{ inputs.test }}" }
    next:
      - { if: interactive, to: try }
      - { to: done }
  try:
    description: You try it, and say what comes next
    # The same scope, so that a dev server stays up.
    allow: *anything
    gate: { ask: "Try it. Approve to end here, or revise to say what comes next." }
properties:
  - { only: [], may: { secrets: true, network: any } }
