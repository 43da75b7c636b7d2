program: aws
install: https://docs.aws.amazon.com/cli/latest/userguide/getting-started-install.html
grammar: operation
abbreviates: true

provider:
  region: us-east-1
  fields:
    - { name: access_key_id, label: Access key ID, env: AWS_ACCESS_KEY_ID }
    - { name: secret_access_key, label: Secret access key, env: AWS_SECRET_ACCESS_KEY }
    - { name: session_token, label: Session token, env: AWS_SESSION_TOKEN, optional: true, prompt: command, needed_after: ASIA }
    - { name: profile, label: Profile, env: AWS_PROFILE, public: true, optional: true, prompt: never }
    - { name: role_arn, label: Role, public: true, optional: true, prompt: never }
    - { name: external_id, label: External ID, public: true, optional: true, prompt: never }
    - { name: login, label: Your own login, public: true, optional: true, prompt: never }
  ignored: version *expiration output *account_id role_session_name
  region_env: AWS_REGION AWS_DEFAULT_REGION
  own_login:
    found_by: AWS_WEB_IDENTITY_TOKEN_FILE AWS_CONTAINER_CREDENTIALS_RELATIVE_URI AWS_CONTAINER_CREDENTIALS_FULL_URI
    path_env: AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE
    profiles_in: { AWS_CONFIG_FILE: .aws/config, AWS_SHARED_CREDENTIALS_FILE: .aws/credentials }
    steps:
      - argv: [configure, export-credentials, --format=process, "--profile={profile}", "--region={region}"]
        gives: { access_key_id: AccessKeyId, secret_access_key: SecretAccessKey, session_token: SessionToken }
      - { argv: [configure, get, region, "--profile={profile}"], gives: { region: "@" }, optional: true }
    renew: "`aws sso login` or `aws configure`; this needs version 2.9 of the CLI or later"
  assume_role:
    argv: [sts, assume-role, "--role-arn={role_arn}", --role-session-name=hwcode, "--external-id={external_id}"]
    gives: &temporary
      access_key_id: Credentials.AccessKeyId
      secret_access_key: Credentials.SecretAccessKey
      session_token: Credentials.SessionToken
  short_lived: { argv: [sts, get-session-token, --duration-seconds=3600], gives: *temporary }
  expiring: session_token
  setup:
    env:
      AWS_ACCESS_KEY_ID: "{access_key_id}"
      AWS_SECRET_ACCESS_KEY: "{secret_access_key}"
      AWS_SESSION_TOKEN: "{session_token}"
      AWS_REGION: "{region}"
      AWS_DEFAULT_REGION: "{region}"
      AWS_DEFAULT_OUTPUT: json
      AWS_EC2_METADATA_DISABLED: "true"
    files:
      # Version 1 would fetch a parameter that looks like a web address.
      .aws/config: "[default]\ncli_follow_urlparam = false\ncli_pager =\n"
  with_endpoint:
    env: { AWS_ENDPOINT_URL: "{endpoint}" }
    # Version 1 passes over the variable for some services.
    args: ["--endpoint-url={endpoint}"]
  with_field:
    # A configuration or a deploy tool may name the same profile.
    profile:
      files:
        .aws/credentials: |
          [{profile}]
          aws_access_key_id = {access_key_id}
          aws_secret_access_key = {secret_access_key}
          aws_session_token = {session_token}
  validate: { argv: [sts, get-caller-identity], account: Account, identity: Arn }
  runner_identity: { argv: [sts, get-caller-identity, --output=json], account: Account, identity: Arn }
  terraform_identity: |
    terraform {
      required_providers {
        aws = { source = "registry.terraform.io/hashicorp/aws", version = "6.46.0" }
      }
    }
    data "aws_caller_identity" "own" {}
    output "account" { value = data.aws_caller_identity.own.account_id }
    output "identity" { value = data.aws_caller_identity.own.arn }

leading: --region --output --query --color --cli-read-timeout --cli-connect-timeout --cli-binary-format
switches: --no-paginate --no-cli-pager --no-cli-auto-prompt
region_flags: --region
refused_flags:
  sets an endpoint: --endpoint-url --ca-bundle --no-verify-ssl
  chooses other credentials: --profile --no-sign-request
  turns on debugging: --debug
  needs a terminal: --cli-auto-prompt
  runs a local program: --exec-command
output: { query: --query, dropped: --output }
files: { marker: file-url, written_flags: --outfile --output-template-file --output-file, filters: true }
carrier: file-url

rules:
  - class: refused
    because: changes the CLI's own settings or logins
    commands: >-
      configure*, login*, logout*, sso login, sso logout, history*, cli-dev*, codeartifact login,
      codecommit credential-helper, * wizard, deploy install, deploy uninstall, deploy register, opsworks register,
      eks update-kubeconfig --kubeconfig, update*, agent-toolkit*
  - class: refused
    because: needs a terminal or starts another program
    commands: >-
      emr ssh, emr socks, emr get, emr put, ec2-instance-connect ssh, ec2-instance-connect open-tunnel,
      ssm start-session, ecs execute-command, lightsail push-container-image, logs start-live-tail, logs tail --follow
  - class: read
    because: it keeps a cluster's login for this run, and changes nothing in the account
    commands: eks update-kubeconfig
  - class: secret-read
    because: it returns a secret
    commands: >-
      sts assume-*, sts get-session-token, sts get-federation-token, kms decrypt, kms generate-data-key*,
      kms generate-random, kms derive-shared-secret, * generate-*-auth-token, s3 presign, cloudfront sign,
      ssm get-parameter* --with-decryption, ssm get-parameter* --cli-input-*, lightsail download-default-key-pair,
      lightsail get-*-access-details, acm export-certificate, ecr get-login, ec2 get-launch-template-data,
      ec2 describe-instance-attribute --attribute=userdata, ec2 describe-instance-attribute --cli-input-*,
      ec2 get-vpn-connection-device-sample-configuration, ec2 export-*-client-configuration,
      continuum list-pentest-actor-messages, auditmanager get-evidence-file-upload-url,
      emr-serverless get-dashboard-for-job-run
  - class: read
    because: it only reads
    commands: >-
      logs tail, logs filter-log-events, logs start-query, cloudformation validate-template, * validate-policy,
      route53domains check-domain-*, route53 test-dns-answer, elasticbeanstalk check-dns-availability,
      accessanalyzer check-*, secretsmanager list-secrets, secretsmanager describe-secret, iam list-access-keys,
      iam list-service-specific-credentials, lightsail get-key-pair, servicediscovery discover-instances,
      rds download-db-log-file-portion, sts decode-authorization-message
  - class: unknown
    because: it may delete or replace something
    commands: >-
      s3 sync --delete, s3 mv, cloudformation deploy, cloudformation update-stack*, cloudformation create-stack,
      cloudformation *-change-set --import*,
      cloudformation create-stack-instances, cloudcontrol update-resource, servicecatalog update-provisioned-product,
      s3* put-*lifecycle*, ecr put-lifecycle-policy, dlm *-lifecycle-policy, logs put-retention-policy,
      dynamodb update-table, dynamodb update-time-to-live, dynamodb update-global-table, apigateway put-rest-api,
      autoscaling set-desired-capacity, autoscaling update-auto-scaling-group, autoscaling start-instance-refresh,
      elasticbeanstalk update-environment, ssm start-*execution*, ssm create-association*, ssm start-associations-once,
      athena start-query-execution, stepfunctions start-*execution, codebuild start-build*, codepipeline start-*,
      rds modify-db-* --backup-retention-period=0, rds modify-db-* --cli-input-*, backup *-lifecycle,
      eks update-nodegroup-*, elasticache modify-*shard*, datasync start-task-execution, dms start-replication*
  - class: unknown
    because: it is sent as a DELETE request
    commands: >-
      amplify stop-job, amplifygen3 disable-access-control, apigatewayv2 disable-portal, appconfig stop-deployment,
      codecatalyst stop-dev-environment-session, devops-agent disable-operator-app, fis stop-experiment,
      internetmonitor stop-query, macie2 disable-macie, macie2 disable-organization-admin-account,
      networkflowmonitor stop-query-monitor-top-contributors, networkflowmonitor stop-query-performance-monitor,
      networkflowmonitor stop-query-workload-insights-top-contributors,
      networkflowmonitor stop-query-workload-insights-top-contributors-data,
      notifications disable-notifications-access-for-organization, securityhub disable-import-findings-for-product,
      securityhub disable-security-hub, securityhub disable-security-hub-feature-v2,
      securityhub disable-security-hub-v2, workdocs deactivate-user
  - class: unknown
    because: it starts a job, although its name says that it reads
    commands: apigatewayv2 preview-portal, sagemaker get-scaling-configuration-recommendation
  - class: change
    because: it changes the account
    commands: s3 sync, s3 website, cloudformation package, rds restore-*, dynamodb restore-*, ecs deploy

foreign: >-
  s3 cp, s3 sync, s3api get-object, s3api select-object-content, logs get-*, logs filter-*, logs tail,
  dynamodb get-item, dynamodb batch-get-item, dynamodb query, dynamodb scan, sqs receive-message, * get-records,
  athena get-query-results, ec2 get-console-*, ssm get-command-invocation, rds download-db-log-file-portion,
  codecommit get-*, cloudtrail lookup-events, * get-*log-events, wafv2 get-sampled-requests, lambda invoke
transfers: s3 cp, s3 sync, s3 mv
ends_in_outfile: s3api get-object, lambda invoke

unrecorded: >-
  ec2 create-tags, ec2 create-route, ec2 create-network-acl-entry, cloudfront create-invalidation,
  cloudformation create-change-set, logs create-log-stream, iam create-policy-version, ec2 create-launch-template-version,
  s3api copy-object, s3api create-multipart-upload, * create-or-update-tags, * create-deployment

lookup_verbs: describe get
subject_flags: --bucket --cluster --service --resource --resources --rule --uuid
setting_flags: >-
  --attribute-name --kms-key-id --role-arn --source-arn --revision-id --image-id --parent-id --resource-id --client-id
  --*-role-arn --subnet-ids --security-group-ids --sse-kms-key-id
reference_flags: >-
  --vpc-id --subnet-id --key-name --db-name --db-*-group-name --metric-name --policy-arn --allocation-id --snapshot-id

widens:
  - because: its ACL or its grants let others in
    commands: "* --acl=public*, * --acl=authenticated*, * --grants, * --grant-*, * --access-control-policy"
  - because: it lifts a bucket's block on public access
    commands: "* put-public-access-block ~*false*, * put-public-access-block ~file*://*, s3 website, s3api put-bucket-website"
  - because: it attaches a policy whose rights cannot be read here
    commands: iam attach-*-policy
    unless: >-
      iam attach-role-policy --policy-arn=arn:*:aws:policy/service-role/awslambda*executionrole,
      iam attach-role-policy --policy-arn=arn:*:aws:policy/service-role/amazonecstaskexecutionrolepolicy
  - because: it gives someone a login, or the rights of others
    commands: >-
      iam create-access-key, iam *-login-profile, iam add-user-to-group, iam *-provider, iam set-default-policy-version,
      iam create-service-specific-credential, iam upload-*, kms create-grant, eks create-access-entry,
      eks associate-access-policy, sso-admin *, ram *, ec2 *-vpc-peering-connection, lakeformation *grant*
  - because: it opens a port to a range of addresses
    commands: ec2 authorize-*-ingress, ec2 modify-security-group-rules, ec2 create-network-acl-entry, lightsail *-ports
    unless: ec2 authorize-security-group-ingress --source-group
  - because: it lets others call or use a resource
    commands: >-
      * add-*permission, * put-permission, ec2 modify-snapshot-attribute, ec2 modify-image-attribute,
      rds modify-*-snapshot-attribute, ssm modify-document-permission, * --publicly-accessible, lambda * --auth-type=none
    unless: lambda add-permission --principal=*.amazonaws.com --source-arn

# Where a resource's lookup does not say when it was created. Elsewhere a bucket's date moves when its policy changes.
creation_times:
  s3* bucket: s3api list-buckets --region us-east-1 | Buckets[?Name=='{id}']

contents:
  - kind: s3* bucket
    list: >-
      s3api list-object-versions --bucket {id} --max-items 500
      | [{Objects: [Versions, DeleteMarkers][].{Key: Key, VersionId: VersionId} | [?Key]}] | [?Objects] | [0]
    delete: s3api delete-objects --bucket {id} --delete file://{items}
  - kind: events rule
    list: events list-targets-by-rule --rule {id} --event-bus-name? | Targets[].Id
    delete: events remove-targets --rule {id} --event-bus-name? --ids file://{items}

terraform:
  aws_s3_object: s3api head-object --bucket {bucket} --key {key}
  aws_s3_bucket_acl: &bucket s3api head-bucket --bucket {bucket}
  aws_s3_bucket_cors_configuration: *bucket
  aws_s3_bucket_lifecycle_configuration: *bucket
  aws_s3_bucket_logging: *bucket
  aws_s3_bucket_notification: *bucket
  aws_s3_bucket_ownership_controls: *bucket
  aws_s3_bucket_policy: *bucket
  aws_s3_bucket_public_access_block: *bucket
  aws_s3_bucket_server_side_encryption_configuration: *bucket
  aws_s3_bucket_versioning: *bucket
  aws_s3_bucket_website_configuration: *bucket
  aws_sns_topic: sns get-topic-attributes --topic-arn arn:{partition}:sns:{region}:{account}:{name}
  aws_sns_topic_policy: sns get-topic-attributes --topic-arn {arn}
  aws_sqs_queue: sqs get-queue-url --queue-name {name}
  aws_sqs_queue_policy: sqs get-queue-attributes --queue-url {queue_url}
  aws_cloudwatch_metric_alarm: cloudwatch describe-alarms --alarm-names {alarm_name} | MetricAlarms
  aws_cloudwatch_dashboard: cloudwatch get-dashboard --dashboard-name {dashboard_name}
  aws_cloudwatch_event_rule: events describe-rule --name {name} --event-bus-name=event_bus_name?
  aws_cloudwatch_event_target: events describe-rule --name {rule} --event-bus-name=event_bus_name?
  aws_ssm_parameter: ssm get-parameter --name {name}
  aws_ecs_cluster: ecs describe-clusters --clusters {name} | clusters[?status != 'INACTIVE']
  aws_iam_role_policy: iam get-role --role-name {role}
  aws_iam_role_policy_attachment: iam get-role --role-name {role}

resources:
  - by: s3api create-bucket
    id: --bucket
    delete: s3 rb s3://{id} --force
    also: s3api delete-bucket
    find: s3api head-bucket --bucket {--bucket}
  - by: s3 mb
    id: make_bucket
    delete: s3 rb s3://{id} --force
    also: s3api delete-bucket
    find: s3api head-bucket --bucket {@bucket}
  - by: ec2 create-vpc
    id: Vpc.VpcId
    delete: ec2 delete-vpc --vpc-id {id}
    find: ec2 describe-vpcs --vpc-ids {id}
  - by: ec2 create-subnet
    id: Subnet.SubnetId
    delete: ec2 delete-subnet --subnet-id {id}
    find: ec2 describe-subnets --subnet-ids {id}
  - by: ec2 create-security-group
    id: GroupId
    delete: ec2 delete-security-group --group-id {id}
    find: ec2 describe-security-groups --group-ids {id}
  - by: ec2 create-key-pair
    id: KeyName
    delete: ec2 delete-key-pair --key-name {id}
    find: ec2 describe-key-pairs --key-names {--key-name}
  - by: ec2 import-key-pair
    id: KeyName
    delete: ec2 delete-key-pair --key-name {id}
    find: ec2 describe-key-pairs --key-names {--key-name}
  - by: ec2 run-instances
    id: "Instances[].InstanceId"
    delete: ec2 terminate-instances --instance-ids {id}; ec2 wait instance-terminated --instance-ids {id}
    find: ec2 describe-instances --instance-ids {id} | Reservations[].Instances[?State.Name != 'terminated'][]
  - by: ec2 allocate-address
    id: AllocationId
    delete: ec2 release-address --allocation-id {id}
    find: ec2 describe-addresses --allocation-ids {id}
  - { by: ec2 create-image, id: ImageId, delete: "ec2 deregister-image --image-id {id}", alters: --instance-id }
  - by: ec2 attach-internet-gateway
    id: --internet-gateway-id
    delete: ec2 detach-internet-gateway --internet-gateway-id {id} --vpc-id?
    alters: --vpc-id
  - by: ec2 associate-route-table
    id: AssociationId
    delete: ec2 disassociate-route-table --association-id {id}
    find: >-
      ec2 describe-route-tables --route-table-ids {--route-table-id}
      | RouteTables[].Associations[?SubnetId == '{--subnet-id}'][]
    alters: --subnet-id
  - by: ec2 create-nat-gateway
    id: NatGateway.NatGatewayId
    delete: ec2 delete-nat-gateway --nat-gateway-id {id}; ec2 wait nat-gateway-deleted --nat-gateway-ids {id}
  - by: ec2 create-vpc-endpoint
    id: VpcEndpoint.VpcEndpointId
    delete: ec2 delete-vpc-endpoints --vpc-endpoint-ids {id}
  - by: rds create-db-instance, rds create-db-instance-read-replica, rds restore-db-instance-*
    id: DBInstance.DBInstanceIdentifier
    delete: rds delete-db-instance --db-instance-identifier {id} --skip-final-snapshot; rds wait db-instance-deleted --db-instance-identifier {id}
    find: rds describe-db-instances --db-instance-identifier {id}
  - by: rds create-db-cluster, rds restore-db-cluster-*
    id: DBCluster.DBClusterIdentifier
    delete: rds delete-db-cluster --db-cluster-identifier {id} --skip-final-snapshot
    find: rds describe-db-clusters --db-cluster-identifier {id}
  - by: dynamodb create-table
    id: TableDescription.TableName
    delete: dynamodb delete-table --table-name {id}
    find: dynamodb describe-table --table-name {--table-name}
  - by: sqs create-queue
    id: QueueUrl
    delete: sqs delete-queue --queue-url {id}
    find: sqs get-queue-url --queue-name {--queue-name}
  - by: secretsmanager create-secret
    id: Name
    delete: secretsmanager delete-secret --secret-id {id}
    find: secretsmanager describe-secret --secret-id {--name}
  - by: ssm put-parameter
    id: "Version == `1` && '--name'"
    delete: ssm delete-parameter --name {id}
    also: ssm delete-parameters
    find: ssm get-parameter --name {--name}
  - { by: kms create-key, id: KeyMetadata.KeyId, delete: "kms schedule-key-deletion --key-id {id}" }
  - by: iam create-role
    id: Role.RoleName
    delete: iam delete-role --role-name {id}
    find: iam get-role --role-name {--role-name}
  - by: iam create-user
    id: User.UserName
    delete: iam delete-user --user-name {id}
    find: iam get-user --user-name {--user-name}
  - by: iam create-group
    id: Group.GroupName
    delete: iam delete-group --group-name {id}
    find: iam get-group --group-name {--group-name}
  - by: iam create-policy
    id: Policy.Arn
    delete: iam delete-policy --policy-arn {id}
    find: iam get-policy --policy-arn {id}
  - by: iam create-access-key
    id: AccessKey.AccessKeyId
    delete: iam delete-access-key --access-key-id {id} --user-name?
    alters: --user-name
  - by: iam attach-role-policy
    id: --policy-arn
    delete: iam detach-role-policy --policy-arn {id} --role-name?
    find: iam list-attached-role-policies --role-name {--role-name} | AttachedPolicies[?PolicyArn == '{--policy-arn}']
    alters: --role-name
  - by: iam put-role-policy
    id: --policy-name
    delete: iam delete-role-policy --policy-name {id} --role-name?
    find: iam get-role-policy --role-name {--role-name} --policy-name {--policy-name}
    alters: --role-name
  - by: iam create-instance-profile
    id: --instance-profile-name
    delete: iam delete-instance-profile --instance-profile-name {id}
    find: iam get-instance-profile --instance-profile-name {--instance-profile-name}
  - by: iam add-role-to-instance-profile
    id: --role-name
    delete: iam remove-role-from-instance-profile --role-name {id} --instance-profile-name?
    alters: --instance-profile-name
  - by: lambda create-function
    id: FunctionName
    delete: lambda delete-function --function-name {id}
    find: lambda get-function-configuration --function-name {--function-name}
  - by: logs create-log-group
    id: --log-group-name
    delete: logs delete-log-group --log-group-name {id}
    find: logs describe-log-groups --log-group-name-prefix {--log-group-name} | logGroups[?logGroupName == '{--log-group-name}']
  - by: ecr create-repository
    id: repository.repositoryName
    delete: ecr delete-repository --repository-name {id} --force
    find: ecr describe-repositories --repository-names {--repository-name}
  - by: ecs create-cluster
    id: cluster.clusterName
    delete: ecs delete-cluster --cluster {id}
    find: ecs describe-clusters --clusters=--cluster-name? | clusters[?status != 'INACTIVE']
  - by: ecs create-service
    id: service.serviceName
    delete: ecs delete-service --service {id} --force --cluster?
    find: ecs describe-services --services {id} --cluster? | services[?status != 'INACTIVE']
  - { by: ecs run-task, id: "tasks[].taskArn", delete: "ecs stop-task --task {id} --cluster?" }
  - by: ecs register-task-definition
    id: taskDefinition.taskDefinitionArn
    delete: ecs deregister-task-definition --task-definition {id}
    find: ecs list-task-definitions --family-prefix {--family} | taskDefinitionArns
  - by: eks create-cluster
    id: cluster.name
    delete: eks delete-cluster --name {id}; eks wait cluster-deleted --name {id}
    find: eks describe-cluster --name {--name}
  - by: eks create-nodegroup
    id: nodegroup.nodegroupName
    delete: eks delete-nodegroup --nodegroup-name {id} --cluster-name?; eks wait nodegroup-deleted --nodegroup-name {id} --cluster-name?
    alters: --cluster-name
  - { by: apprunner create-service, id: Service.ServiceArn, delete: "apprunner delete-service --service-arn {id}" }
  - by: apigateway create-rest-api
    id: id
    delete: apigateway delete-rest-api --rest-api-id {id}
    find: apigateway get-rest-api --rest-api-id {id}
  - by: route53 create-hosted-zone
    id: HostedZone.Id
    delete: route53 delete-hosted-zone --id {id}
    find: route53 get-hosted-zone --id {id}
  - by: cloudformation create-stack
    id: --stack-name
    delete: cloudformation delete-stack --stack-name {id}
    find: cloudformation describe-stacks --stack-name {--stack-name}
  - by: cloudformation deploy
    id: --stack-name
    delete: cloudformation delete-stack --stack-name {id}
    find: cloudformation describe-stacks --stack-name {--stack-name}
  - by: autoscaling create-auto-scaling-group
    id: --auto-scaling-group-name
    delete: autoscaling delete-auto-scaling-group --auto-scaling-group-name {id} --force-delete
    find: autoscaling describe-auto-scaling-groups --auto-scaling-group-names {--auto-scaling-group-name} | AutoScalingGroups
  - by: sns create-topic
    id: TopicArn
    delete: sns delete-topic --topic-arn={id}
    find: sns get-topic-attributes --topic-arn arn:{partition}:sns:{region}:{account}:{--name}
  - by: sns subscribe
    id: "[SubscriptionArn][?starts_with(@, 'arn:')]"
    delete: sns unsubscribe --subscription-arn {id}
    find: sns list-subscriptions-by-topic --topic-arn {--topic-arn} | Subscriptions[?Endpoint == '{--notification-endpoint}']
    alters: --topic-arn
    part: true
  - by: cloudwatch put-metric-alarm
    id: --alarm-name
    delete: cloudwatch delete-alarms --alarm-names {id}
    find: cloudwatch describe-alarms --alarm-names {--alarm-name} | MetricAlarms
  - by: cloudwatch put-composite-alarm
    id: --alarm-name
    delete: cloudwatch delete-alarms --alarm-names {id}
    find: cloudwatch describe-alarms --alarm-types CompositeAlarm --alarm-names {--alarm-name} | CompositeAlarms
  - by: cloudwatch put-dashboard
    id: --dashboard-name
    delete: cloudwatch delete-dashboards --dashboard-names {id}
    find: cloudwatch get-dashboard --dashboard-name {--dashboard-name}
  - by: events put-rule
    id: --name
    delete: events delete-rule --name {id} --event-bus-name?
    find: events describe-rule --name {--name} --event-bus-name?
  - by: events create-event-bus
    id: --name
    delete: events delete-event-bus --name {id}
    find: events describe-event-bus --name {--name}
  - by: scheduler create-schedule
    id: --name
    delete: scheduler delete-schedule --name {id} --group-name?
    find: scheduler get-schedule --name {--name} --group-name?
  - by: stepfunctions create-state-machine
    id: stateMachineArn
    delete: stepfunctions delete-state-machine --state-machine-arn {id}
    find: stepfunctions describe-state-machine --state-machine-arn arn:{partition}:states:{region}:{account}:stateMachine:{--name}
  - by: lambda add-permission
    id: --statement-id
    delete: lambda remove-permission --statement-id {id} --function-name? --qualifier?
    alters: --function-name
    part: true
  - by: lambda create-function-url-config
    id: --function-name
    delete: lambda delete-function-url-config --function-name {id} --qualifier?
    alters: --function-name
    part: true
  - by: lambda create-alias
    id: Name
    delete: lambda delete-alias --name {id} --function-name?
    alters: --function-name
    part: true
  - by: lambda create-event-source-mapping
    id: UUID
    delete: lambda delete-event-source-mapping --uuid {id}
    find: lambda get-event-source-mapping --uuid {id}
    alters: --function-name
  - by: apigatewayv2 create-api
    id: ApiId
    delete: apigatewayv2 delete-api --api-id {id}
    find: apigatewayv2 get-api --api-id {id}
  - by: apigatewayv2 create-integration
    id: IntegrationId
    delete: apigatewayv2 delete-integration --integration-id {id} --api-id?
    find: apigatewayv2 get-integration --integration-id {id} --api-id?
    alters: --api-id
    part: true
  - by: apigatewayv2 create-route
    id: RouteId
    delete: apigatewayv2 delete-route --route-id {id} --api-id?
    find: apigatewayv2 get-route --route-id {id} --api-id?
    alters: --api-id
    part: true
  - by: apigatewayv2 create-authorizer
    id: AuthorizerId
    delete: apigatewayv2 delete-authorizer --authorizer-id {id} --api-id?
    find: apigatewayv2 get-authorizer --authorizer-id {id} --api-id?
    alters: --api-id
    part: true
  - by: apigatewayv2 create-stage
    id: --stage-name
    delete: apigatewayv2 delete-stage --stage-name {id} --api-id?
    find: apigatewayv2 get-stage --stage-name {--stage-name} --api-id?
    alters: --api-id
    part: true
  - by: apigateway create-resource
    id: id
    delete: apigateway delete-resource --resource-id {id} --rest-api-id?
    alters: --rest-api-id
    part: true
  - by: elbv2 create-load-balancer
    id: "LoadBalancers[].LoadBalancerArn"
    delete: elbv2 delete-load-balancer --load-balancer-arn {id}
    find: elbv2 describe-load-balancers --names {--name}
  - by: elbv2 create-target-group
    id: "TargetGroups[].TargetGroupArn"
    delete: elbv2 delete-target-group --target-group-arn {id}
    find: elbv2 describe-target-groups --names {--name}
  - by: cognito-idp create-user-pool
    id: UserPool.Id
    delete: cognito-idp delete-user-pool --user-pool-id {id}
    find: cognito-idp describe-user-pool --user-pool-id {id}
  - by: ec2 create-customer-gateway
    id: CustomerGateway.CustomerGatewayId
    delete: ec2 delete-customer-gateway --customer-gateway-id {id}
    may_adopt: true
  - { by: sns create-platform-endpoint, id: EndpointArn, delete: "sns delete-endpoint --endpoint-arn {id}", may_adopt: true }
