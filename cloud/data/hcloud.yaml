program: hcloud
install: https://support.huaweicloud.com/intl/en-us/qs-hcli/hcli_02_003.html
grammar: operation

provider:
  region: cn-north-4
  fields:
    - { name: access_key, label: Access key (AK), env: HW_ACCESS_KEY HUAWEICLOUD_SDK_AK }
    - { name: secret_key, label: Secret key (SK), env: HW_SECRET_KEY HUAWEICLOUD_SDK_SK }
    - { name: security_token, label: Security token, env: HW_SECURITY_TOKEN, optional: true, prompt: command }
    - { name: project_id, label: Project ID, env: HW_PROJECT_ID, public: true, optional: true, prompt: command }
    - { name: login, label: Your own login, public: true, optional: true, prompt: never }
  region_env: HW_REGION_NAME
  setup:
    # `hcloud configure set` would take the keys as arguments, where any process could see them.
    files:
      .hcloud/config.json: >-
        { "language": "en", "offline": "false", "agreePrivacy": "true", "warning": "false", "authEncrypt": "false",
          "current": "default", "profiles": [{ "name": "default", "mode": "AKSK", "accessKeyId": "{access_key}",
          "secretAccessKey": "{secret_key}", "securityToken": "{security_token}", "region": "{region}",
          "projectId": "{project_id}", "domainId": "", "skipSecureVerify": "false", "readTimeout": 60,
          "connectTimeout": 10, "retryCount": 0 }] }
  with_endpoint:
    args: ["--cli-endpoint={endpoint_host}"]
  sdk_env:
    HW_ACCESS_KEY: "{access_key}"
    HW_SECRET_KEY: "{secret_key}"
    HW_SECURITY_TOKEN: "{security_token}"
    HW_REGION_NAME: "{region}"
  # Hetzner's CLI has the same name.
  recognise: { argv: [version], prints: KooCLI }
  validate: { argv: [IAM, KeystoneListAuthDomains], account: "domains[0].id", identity: "domains[0].name" }

region_flags: --cli-region --region
allowed_flags: --cli-region --cli-project-id --cli-domain-id --cli-jsonInput --cli-query --cli-output* --cli-*-timeout --cli-waiter
refused_flags:
  changes the CLI's own settings or credentials: --cli-* --profile --access-key --secret-key --security-token --endpoint
  turns on debugging: --debug --dryrun
  needs a terminal: --interactive
output:
  query: --cli-query
  dropped: --cli-output*
  errors: "[USE_ERROR] [CLI_ERROR] [NETWORK_ERROR] [OPENAPI_ERROR] [APIE_ERROR]"
files: { read_flags: --cli-jsonInput }
carrier_hint: put the parameters in a JSON file, with the handle in it, and pass --cli-jsonInput=./FILE.json

rules:
  - class: refused
    because: changes the CLI's own settings or logins
    commands: configure*, meta*, update*, auto-complete*, log, log *, obs*
  - class: secret-read
    because: it returns a secret
    commands: cce create-kubernetes-cluster-cert, csms download-secret-blob, kms decrypt-*, kms create-datakey*, sts assume-*
  - class: read
    because: it only reads
    commands: csms list-secrets, csms show-secret, csms list-secret-versions, iam list-permanent-access-keys
  - class: unknown
    because: it may delete or replace something
    commands: aos deploy-stack*, aos update-stack*, aos continue-*, as update-scaling-group

foreign: "* list-*logs*, * show-*logs*, * list-*messages"
kubeconfig: { commands: cce create-kubernetes-cluster-cert, query: "@" }

widens:
  - because: it gives someone rights or a login
    commands: iam *
  - because: it opens a port or a resource to others
    commands: vpc *-security-group-rule*

unrecorded: "* *-tag, * *-tags"
resources:
  - { by: vpc create-vpc, id: vpc.id, delete: "VPC DeleteVpc --vpc_id={id}" }
  - { by: vpc create-subnet, id: subnet.id, delete: "VPC DeleteSubnet --subnet_id={id} --vpc_id=--subnet.vpc_id?" }
  - { by: vpc create-security-group, id: security_group.id, delete: "VPC DeleteSecurityGroup --security_group_id={id}" }
  - { by: eip create-publicip, id: publicip.id, delete: "EIP DeletePublicip --publicip_id={id}" }
  - { by: ecs create-*servers, id: serverIds, delete: "ECS DeleteServers --servers.1.id={id} --delete_volume=true" }
  - { by: evs create-volume, id: volume_ids, delete: "EVS DeleteVolume --volume_id={id}" }
  - { by: rds create-instance, id: instance.id, delete: "RDS DeleteInstance --instance_id={id}" }
  - { by: elb create-load*balancer, id: loadbalancer.id, delete: "ELB DeleteLoadBalancer --loadbalancer_id={id}" }
  - { by: cce create-cluster, id: metadata.uid, delete: "CCE DeleteCluster --cluster_id={id}" }
