program: tccli
install: pipx install tccli
grammar: operation
abbreviates: true

provider:
  region: ap-guangzhou
  fields:
    - { name: secret_id, label: SecretId, env: TENCENTCLOUD_SECRET_ID }
    - { name: secret_key, label: SecretKey, env: TENCENTCLOUD_SECRET_KEY }
    - { name: token, label: Session token, env: TENCENTCLOUD_TOKEN TENCENTCLOUD_SECURITY_TOKEN, optional: true, prompt: command }
    - { name: login, label: Your own login, public: true, optional: true, prompt: never }
  region_env: TENCENTCLOUD_REGION
  setup:
    env:
      TENCENTCLOUD_SECRET_ID: "{secret_id}"
      TENCENTCLOUD_SECRET_KEY: "{secret_key}"
      TENCENTCLOUD_TOKEN: "{token}"
      TENCENTCLOUD_REGION: "{region}"
  with_endpoint:
    args: ["--endpoint={endpoint}"]
  sdk_env: { TENCENTCLOUD_SECURITY_TOKEN: "{token}" }
  validate: { argv: [sts, GetCallerIdentity], account: AccountId, identity: Arn }

leading: --region
region_flags: --region
refused_flags:
  sets an endpoint or a proxy: --endpoint --https-proxy
  chooses other credentials: --profile --secretId --secretKey --token --role-arn --role-session-name --use-cvm-role
  is run as Python code: --waiter
output: { query: --filter, dropped: --output }
files: { marker: file-url, read_flags: --local-path }
carrier_hint: put all the parameters in a JSON file, with the handle in it, and pass --cli-input-json file://FILE.json

rules:
  - class: refused
    because: changes the CLI's own settings or logins
    commands: configure*, auth*, sso*, test*
  - class: secret-read
    because: it returns a secret
    commands: sts assume-*, kms *decrypt, kms generate-data-key*, cos signurl, * describe-*vnc-url, tke describe-cluster-security
  - class: read
    because: it only reads
    commands: ssm list-secrets, ssm describe-secret, cam list-access-keys, cos cat, cos download
  - class: unknown
    because: it may delete or replace something
    commands: tat run-command, tic update-stack*, as modify-desired-capacity, as modify-auto-scaling-group
  - class: change
    because: it starts an export, although its name says that it reads
    commands: rum describe-rum-log-export*

foreign: cls search-log, cls describe-log-context, cos cat, cos download, * get-*logs, tat describe-invocation-tasks
downloads: cos download, cos sync-download
kubeconfig: { commands: tke describe-cluster-kubeconfig, query: Kubeconfig }

widens:
  - because: it gives someone rights or a login
    commands: cam *
  - because: it opens a port or a resource to others
    commands: vpc *-security-group*-policies, cos *acl*, cos *policy*

unrecorded: "* create-*policies, * create-routes, tag *, tat run-command, cdb create-accounts, cdb create-database"
resources:
  - { by: cvm run-instances, id: InstanceIdSet, delete: "cvm TerminateInstances --InstanceIds '[\"{id}\"]'" }
  - { by: cbs create-disks, id: DiskIdSet, delete: "cbs TerminateDisks --DiskIds '[\"{id}\"]'" }
  - { by: vpc allocate-addresses, id: AddressSet, delete: "vpc ReleaseAddresses --AddressIds '[\"{id}\"]'" }
  - by: clb create-load-balancer
    id: LoadBalancerIds
    delete: clb DeleteLoadBalancer --LoadBalancerIds '["{id}"]'
  - { by: cdb create-db-instance*, id: InstanceIds, delete: "cdb IsolateDBInstance --InstanceId {id}" }
  - by: postgres create-instances
    id: DBInstanceIdSet
    delete: postgres IsolateDBInstances --DBInstanceIdSet '["{id}"]'
  - by: tke create-cluster
    id: ClusterId
    delete: tke DeleteCluster --ClusterId {id} --InstanceDeleteMode terminate
