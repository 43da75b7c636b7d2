program: aliyun
install: https://www.alibabacloud.com/help/en/cli/install-cli-on-linux
grammar: operation

provider:
  region: cn-hangzhou
  fields:
    - { name: access_key_id, label: AccessKey ID, env: ALIBABA_CLOUD_ACCESS_KEY_ID }
    - { name: access_key_secret, label: AccessKey secret, env: ALIBABA_CLOUD_ACCESS_KEY_SECRET }
    - { name: security_token, label: STS token, env: ALIBABA_CLOUD_SECURITY_TOKEN, optional: true, prompt: command, needed_after: STS. }
    - { name: login, label: Your own login, public: true, optional: true, prompt: never }
  region_env: ALIBABA_CLOUD_REGION ALIBABA_CLOUD_REGION_ID
  setup:
    env:
      ALIBABA_CLOUD_IGNORE_PROFILE: "TRUE"
      ALIBABA_CLOUD_ACCESS_KEY_ID: "{access_key_id}"
      ALIBABA_CLOUD_ACCESS_KEY_SECRET: "{access_key_secret}"
      ALIBABA_CLOUD_SECURITY_TOKEN: "{security_token}"
      ALIBABA_CLOUD_LANGUAGE: en
      ALIBABA_CLOUD_DISABLE_EXTERNAL_PROCESS: "true"
    # With no profile the CLI takes Hangzhou, whatever the environment says.
    args: ["--region={region}"]
  with_endpoint:
    args: ["--endpoint={endpoint_host}"]
  sdk_env: { ALIBABA_CLOUD_REGION: "{region}" }
  validate: { argv: [sts, GetCallerIdentity], account: AccountId, identity: Arn }

leading: --region
switches: --recursive -r --force -f
region_flags: --region --RegionId
refused_flags:
  sets an endpoint or a proxy: --endpoint* -e --sts-* --insecure --skip-*verify* --proxy-* --header
  chooses other credentials: >-
    --profile -p --mode --access-key-* -i -k -t --ram-role-* --ecs-role-name --role-* --source-profile --private-key
    --key-pair-name --config-* -c --oidc-* --cloud-sso-* --bearer-token* --external-*
  runs a local program or a plugin: --process-command --auto-plugin-*
  turns on debugging: --log-level --loglevel --dryrun --cli-dry-run*
  could name another operation: --Action --method
  hides the output: --quiet -q
output: { query: --cli-query, dropped: --output -o }
files: { read_flags: "--*-FILE" }
carrier: file-suffix

rules:
  - class: refused
    because: changes the CLI's own settings or starts a plugin
    commands: >-
      configure*, plugin*, upgrade*, auto-completion*, mcp-proxy*, go-migrate*, mock*, *util*, *cli, *cli *, *ctl, *ctl *,
      cms2*, maxc *, iact3*, rostran*, appmanager*, oss config, oss update, oss probe
  - class: delete
    because: it sends a DELETE request
    commands: "* delete"
  - class: unknown
    because: it is a raw request
    commands: "* get, * post, * put, * patch, * head, * describe-* --force, * list-* --force, * get-* --force, * query-* --force"
  - class: secret-read
    because: it returns a secret
    commands: sts assume-*, kms *decrypt, kms generate-data-key*, oss sign, ecs describe-user-data, ecs describe-instance-vnc-url
  - class: read
    because: it only reads
    commands: oss cat, kms list-secrets, kms describe-secret, ram list-access-keys
  - class: unknown
    because: it may delete or replace something
    commands: oss sync --delete, ros update-stack*, ecs run-command, ess modify-scaling-group, oos start-execution
  - class: change
    because: it changes the account
    commands: oss sync

foreign: oss cat, oss cp, oss sync, sls get-*logs*, ecs describe-invocation-results, ecs get-instance-console-output
transfers: oss cp, oss sync
kubeconfig: { commands: cs describe-cluster-user-kubeconfig, query: config }

widens:
  - because: it gives someone rights or a login
    commands: ram attach-*, ram add-*, ram create-access-key, ram *-login-profile, ram *-role
  - because: it opens a port or a resource to others
    commands: ecs authorize-security-group, rds modify-security-ips, oss set-acl, oss * --acl=public*, oss bucket-policy

unrecorded: "* create-*route-entry, ecs run-command, rds create-account, rds create-database"
resources:
  - by: ecs run-instances
    id: InstanceIdSets.InstanceIdSet
    delete: ecs DeleteInstance --InstanceId {id} --Force true
  - { by: ecs create-instance, id: InstanceId, delete: "ecs DeleteInstance --InstanceId {id} --Force true" }
  - { by: vpc allocate-eip-address, id: AllocationId, delete: "vpc ReleaseEipAddress --AllocationId {id}" }
  - { by: cs create-cluster, id: cluster_id, delete: "cs DeleteCluster --ClusterId {id}" }
  - { by: oss mb, id: "@first", delete: "oss rm {id} --bucket --recursive --force", find: "oss stat {@first}" }
