version: 1
name: cloud
description: Work in a cloud account. The agent sees no key, you approve the changes, and all it makes is tracked.
inputs:
  provider: { description: "aws, azure, google, huawei, alibaba or tencent", optional: true }
  credentials: { description: "A profile's ordinal or label", optional: true }
  deploy: { description: "Whether to deploy this project, yes or no", optional: true }
  objective: { description: "What should be done, in place of the request", optional: true }
reports: ["**/*.tfstate", "**/*.tfstate.backup"]
phases:
  template:
    description: Start from a template that has worked before?
    ask:
      template: { description: Template, source: terraform_templates, default: 1 }
    checks:
      - terraform_template: { name: "{{ phases.template.template }}" }
    on_fail: template
    next:
      - { if: request and not inputs.deploy, to: provider }
      - { to: collect }

  provider:
    description: Where should it be done?
    ask:
      provider: { description: Cloud provider, source: cloud_providers, default: 1 }
    next: connect

  collect:
    description: What should be done, and where?
    ask:
      provider:
        description: "Cloud provider{% if phases.template.path %} (the template is for {{ phases.template.provider }}){% endif %}"
        choices: [aws, azure, google, huawei, alibaba, tencent]
      deploy: { type: boolean, description: Deploy this project }
      objective:
        description: >-
          Objective{% if request %} (leave empty for your request){% elif phases.template.path %}
          (leave empty for "{{ phases.template.purpose }}"){% endif %}
        optional: true
    next:
      - { if: request or phases.collect.objective or phases.template.path, to: connect }
      - { to: collect }

  connect:
    description: Choose the credentials.
    ask:
      credentials: { description: Credentials, source: cloud_profiles, default: 1 }
    checks:
      - cloud_account:
          provider: "{{ phases.collect.provider | default('') or phases.provider.provider | default('') }}"
          credentials: "{{ phases.connect.credentials }}"
    on_fail: connect

  inspect:
    description: Look at the project and the account.
    template: cloud/inspect.md
    allow:
      tools: &looking [read, grep, glob, shell, todo, ask_user, cloud:read, cloud:secret-read, terraform:plan]

  plan:
    description: Say what will change, and what it will cost.
    template: cloud/plan.md
    allow: { tools: *looking }
    outputs:
      files: { type: globs, description: Files of the project that the plan adds or changes, optional: true }
      commands: { type: list, description: "The plan's cloud commands, each as one line of a shell", optional: true }
    checks: &listed
      - cloud_commands: { commands: "{{ phases.plan.commands }}" }
    gate:
      ask: >-
        Carry out this plan in {{ phases.connect.title }} account {{ phases.connect.account }}
        ({{ phases.connect.region }})? {% if phases.plan.commands %}The listed commands then run unasked, unless one
        deletes, changes an older resource, widens access or sends a secret.{% else %}Each change will still ask.{% endif %}
    after: *listed

  apply:
    description: Make the changes.
    template: cloud/apply.md
    allow:
      write: ["{{ phases.plan.files }}", .gitignore, ".hwcode/cloud/runs/{{ run.id }}/**"]
      tools: [read, grep, glob, shell, todo, ask_user, write, edit, cloud, terraform]
    budget: { approaches: 3, attempts: 6, spent: stopped }
    checks:
      - cloud_settled

  verify:
    description: See that it works.
    template: cloud/verify.md
    allow: { tools: *looking }
    outputs:
      working: { type: boolean, description: Whether the objective is met, default: true }
    checks:
      - cloud_inspected

  report:
    description: Sum up.
    template: cloud/report.md
    allow: { tools: *looking }
    next:
      - { if: phases.verify.working, to: done }
      - { to: failed }

  stopped:
    description: Report on a spent budget, and clean up.
    template: cloud/stopped.md
    allow:
      tools: [read, grep, glob, cloud:read, cloud:delete, terraform:plan, terraform:delete]
    next: failed

properties:
  - { check: cloud_account, before: { tools: credentials } }
  - gate: plan
    before:
      tools: &changing [cloud:change, cloud:delete, cloud:unknown, terraform:change, terraform:delete]
      write: "**"
  - { only: [apply, stopped], may: { tools: *changing } }
  - { check: cloud_inspected, before: done }
