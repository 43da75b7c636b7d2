program: gcloud
install: https://cloud.google.com/sdk/docs/install
grammar: groups-then-names

provider:
  region: us-central1
  fields:
    - { name: key, label: "Path of the service account's JSON key", key_file: true }
    - name: project_id
      label: Project ID, if not the key's own
      public: true
      optional: true
      prompt: command
      env: CLOUDSDK_CORE_PROJECT GOOGLE_CLOUD_PROJECT GOOGLE_PROJECT
    - { name: client_email, public: true, optional: true, prompt: never }
    - { name: login, label: Your own login, public: true, optional: true, prompt: never }
  region_env: GOOGLE_REGION CLOUDSDK_COMPUTE_REGION
  own_login:
    found_by: .config/gcloud/application_default_credentials.json GOOGLE_APPLICATION_CREDENTIALS
    path_env: CLOUDSDK_CONFIG CLOUDSDK_PYTHON
    steps:
      - { argv: [auth, application-default, print-access-token], gives: { access_token: "@" } }
      - { argv: [config, get, project], gives: { project_id: "@" }, optional: true }
      - { argv: [config, get, compute/region], gives: { region: "@" }, optional: true }
    renew: "`gcloud auth application-default login`"
  short_lived: { argv: [auth, print-access-token], gives: { access_token: "@" } }
  expiring: access_token
  setup:
    env:
      CLOUDSDK_CONFIG: "{home}/.config/gcloud"
      CLOUDSDK_CORE_PROJECT: "{project_id}"
      CLOUDSDK_COMPUTE_REGION: "{region}"
      CLOUDSDK_RUN_REGION: "{region}"
      CLOUDSDK_CORE_DISABLE_PROMPTS: "1"
      CLOUDSDK_CORE_DISABLE_USAGE_REPORTING: "true"
      CLOUDSDK_CORE_DISABLE_FILE_LOGGING: "true"
      CLOUDSDK_CORE_CHECK_GCE_METADATA: "false"
      CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK: "true"
      CLOUDSDK_SURVEY_DISABLE_PROMPTS: "true"
  with_field:
    key:
      env:
        CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE: "{home}/google-key.json"
        GOOGLE_APPLICATION_CREDENTIALS: "{home}/google-key.json"
      files: { google-key.json: "{key}" }
    access_token:
      env: { CLOUDSDK_AUTH_ACCESS_TOKEN_FILE: "{home}/google-token", GOOGLE_OAUTH_ACCESS_TOKEN: "{access_token}" }
      files: { google-token: "{access_token}" }
  endpoint_serves: projects *, compute *, storage *, container clusters *, iam *, pubsub *, run *, secrets *, sql *, auth *, version
  # gcloud has no one setting for all of its APIs.
  with_endpoint:
    env:
      CLOUDSDK_AUTH_TOKEN_HOST: "{endpoint}/token"
      CLOUDSDK_API_ENDPOINT_OVERRIDES_CLOUDRESOURCEMANAGER: "{endpoint}/"
      CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE: "{endpoint}/compute/v1/"
      CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE: "{endpoint}/storage/v1/"
      CLOUDSDK_API_ENDPOINT_OVERRIDES_CONTAINER: "{endpoint}/"
      CLOUDSDK_API_ENDPOINT_OVERRIDES_IAM: "{endpoint}/"
      CLOUDSDK_API_ENDPOINT_OVERRIDES_PUBSUB: "{endpoint}/"
      CLOUDSDK_API_ENDPOINT_OVERRIDES_RUN: "{endpoint}/"
      CLOUDSDK_API_ENDPOINT_OVERRIDES_SECRETMANAGER: "{endpoint}/"
      CLOUDSDK_API_ENDPOINT_OVERRIDES_SQL: "{endpoint}/"
  sdk_env:
    GOOGLE_PROJECT: "{project_id}"
    GOOGLE_REGION: "{region}"
  validate:
    argv: [projects, describe, "{project_id}", --format=json]
    account: projectId
    identity: "'{client_email}' || 'your default credentials'"
    pins: project_id
  runner_identity: { argv: [config, list, --format=json], account: core.project, identity: core.account }
  terraform_identity: |
    terraform {
      required_providers {
        google = { source = "registry.terraform.io/hashicorp/google", version = "6.0.0" }
      }
    }
    data "google_client_config" "own" {}
    data "google_client_openid_userinfo" "own" {}
    output "account" { value = data.google_client_config.own.project }
    output "identity" { value = data.google_client_openid_userinfo.own.email }

leading: --project --format
switches: --quiet -q --async --recursive -r
tracks: alpha beta preview
groups: >-
  access-events access-policies access-summaries admin-clusters batch-operations change-streams connect-clusters
  deploy-policies import-jobs patch-deployments patch-jobs preview-features print-settings release-channel-settings
  resize-requests restore-channels restore-plan-bindings restore-plans scan-configs scan-runs snapshot-groups
  snapshot-settings ssh-keys tag-templates
region_flags: --region
location_flags: --zone --location
account_flags: --project
refused_flags:
  chooses other credentials: --account --configuration --access-token-file --impersonate-service-account --credential-file-override --authorization-token-file --authority-selector
  turns on debugging: --log-http --verbosity --trace-*
  could hold any other flag: --flags-file
  hides the output: --user-output-enabled --no-user-output-enabled
output:
  dropped: --format --flatten
  json: [--format=json]
  plain: secrets versions access, auth print-*, storage cat, storage cp, storage rsync, storage ls, storage du, * get-credentials
files: { read_flags: --source --config, written_flags: --out-file --output-file --plaintext-file --destination }
carrier: flags-file

rules:
  - class: secret-read
    because: it returns a secret
    commands: auth print-*, secrets versions access, kms *decrypt, storage sign-url, sql generate-login-token, * decapsulate
  - class: refused
    because: changes the CLI's own settings, logins or plugins
    commands: auth*, config *, components*, init*, info*, feedback*, survey*, meta *, interactive*, anthos auth*
  - class: refused
    because: needs a terminal or starts another program
    commands: >-
      * ssh, * scp, * config-ssh*, * copy-files, * start-*-tunnel, * connect, * connect-to-serial-port, * proxy, * browse, docker*,
      emulators*, cloud-shell*, code *, * local *, * tail, * local-run*, run compose*, transfer agents install
  - class: read
    because: it keeps a cluster's login for this run, and changes nothing in the account
    commands: container clusters get-credentials
  - class: unknown
    because: it may delete or replace something
    commands: >-
      storage rsync --delete-*, deployment-manager deployments update, storage buckets update --lifecycle-file,
      * resize, dns record-sets import, * set-cleanup-policies, sql import, firestore import, sql backups restore
  - class: unknown
    because: its verb is not known
    commands: >-
      topic *, help *, cheat-sheet*, spanner samples *, spanner cli*, * database-failover*, kms mac-*, * bulk-mute*,
      scc * group *, storage service-agent*, memorystore instances backup *, artifacts go auth*, * calendar-mode*,
      essential-contacts compute*, healthcare * metrics *, policy-troubleshoot *, artifacts print-settings *,
      * auth-info*, compute advice *, * os-upgrade*, * config-management status*, * config-management version *,
      * bug-report*, orchestration-pipelines info*
  - class: read
    because: it only reads
    commands: secrets list, secrets describe, secrets versions list, secrets versions describe, secrets get-iam-policy, version
  - class: change
    because: it changes the account
    commands: storage rsync, builds submit

verbs:
  read: read cat
  # So that a resource named `list` is never taken for the verb.
  unknown: >-
    abort access ack acknowledge acquire advance aggregate allow alter analyze answer apply approve archive asymmetric
    browse buffer build call cancel change check classify clone commit complete compose configure connect convert deauthorize
    decapsulate decrypt deidentify demote deny deprecate detect diagnose direct discover dismiss download drain encrypt
    enforce enroll establish evaluate execute expand extend extract failover finish force generate hash ignore init
    initiate inject insert instantiate invalidate is kill link lint load lock log login manage mark migrate monitor mount move mutate
    mv offline perform ping point pre predict print promote proxy pull raw recognize recommend recreate redeploy reencrypt
    refresh reinstall reject relocate render reorder repair replace replay replicate report rerun reschedule reset resolve
    restore retry reverse revert rollback rsync sanitize save scp seed seek send sign snapshot ssh star stream submit
    suggest summarize switch switchover sync tail test train trigger troubleshoot undelete unenroll unlink unlock unmount
    unset unstar up upsert validate verify write adopt auto capture dev diff find gen hibernate infer inherit inspect
    lease push recover redact reimage transcribe translate unmanage unpause unpublish vet watch withdraw

foreign: "storage cat, storage cp, storage rsync, * read, * get-serial-port-output, * pull, * call"
transfers: storage cp, storage rsync, storage mv
located_by: --project --zone --region --location --global --instance --cluster --router --keyring

lookup_verbs: describe
widens:
  - because: it gives someone a role or a key
    commands: "* add-iam-policy-binding, * set-iam-policy, iam service-accounts keys *, storage hmac create"
  - because: it opens a port or a resource to others
    commands: >-
      compute firewall-rules *, * --allow-unauthenticated, * --authorized-networks, * --predefined-acl=public*,
      * --add-acl-grant, * --no-public-access-prevention

unrecorded: "* keys create, app create, app deploy, * import"
resources:
  - by: run deploy
    id: "@first"
    delete: run services delete {id} --region? --project?
    find: run services describe {@first} --region? --project?
  - { by: run jobs deploy, id: "@first", delete: "run jobs delete {id} --region? --project?" }
  - { by: functions deploy, id: "@first", delete: "functions delete {id} --region? --project?" }
  - by: iam service-accounts create
    id: email
    delete: iam service-accounts delete {id} --project?
    find: iam service-accounts describe {id} --project?
  - by: compute health-checks create
    id: "[].name"
    delete: compute health-checks delete {id} --region? --project?
  - by: container clusters create-auto
    id: "@first"
    delete: container clusters delete {id} --region? --location? --project?
