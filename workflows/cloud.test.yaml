# A test has no cloud account, so the checks on the account and the ledger are scripted too.
version: 1
setup:
  request: Make a bucket
  inputs: { provider: aws, deploy: "no" }
  choices: { cloud_providers: [aws], cloud_profiles: [Work], terraform_templates: [none] }
  checks:
    terraform_template:
      - give: { path: "", provider: "", purpose: "", notes: "" }
    cloud_account:
      - &connected
        give: { account: "123456789012", identity: tester, region: eu-west-1, program: aws, title: AWS }
    cloud_commands: [pass]
    cloud_settled: [pass]
    cloud_inspected: [pass]
  model:
    plan: [finish: { files: [deploy/bucket.json] }]
  answers: [approve]

tests:
  only the files of the approved plan are written, and only after its gate:
    model:
      inspect: [shell: echo early > early.txt]
      plan:
        - finish: { files: ["**"] }
        - finish: { files: [deploy/bucket.json] }
      apply:
        - write: { path: deploy/bucket.json, content: "{}" }
        - write: { path: other.txt, content: unplanned }
    answers: [{ revise: Name the files. }, approve]
    expect:
      path: [template, collect, connect, inspect, plan, apply, verify, report]
      files: { deploy/bucket.json: "{}", early.txt: null, other.txt: null }
      refused: [early.txt, other.txt]

  a request needs no form but the provider's:
    inputs: { deploy: "" }
    expect:
      path: [template, provider, connect, inspect, plan, apply, verify, report]

  the person is asked until there is an objective, and credentials that work:
    request: ""
    choices: { cloud_profiles: [Old, Work] }
    checks: { cloud_account: [fail: The key has expired., *connected] }
    answers:
      - answer: { provider: aws, deploy: "no", objective: Make a bucket }
      - answer: { credentials: Old }
      - answer: { credentials: Work }
      - approve
    expect:
      path: [template, collect, collect, connect, inspect, plan, apply, verify, report]
      outputs: { connect.credentials: Work }

  an intact template stands in for the objective, and passes the same gate:
    request: ""
    choices: { terraform_templates: [none, old, shop] }
    checks:
      terraform_template: [fail: It is damaged., give: { path: copy, provider: aws, purpose: A shop, notes: It worked. }]
    answers: [answer: { template: old }, answer: { template: shop }, approve]
    expect:
      path: [template, collect, connect, inspect, plan, apply, verify, report]

  a result that does not work is reported, and the run fails:
    model: { verify: [finish: { working: false }] }
    expect:
      status: failed
      path: [template, collect, connect, inspect, plan, apply, verify, report]

  a spent budget leads to a report and a clean-up, and no further:
    checks: { cloud_settled: [fail: A change has no known outcome.] }
    expect:
      status: failed
      path: [template, collect, connect, inspect, plan, apply, stopped]
