program: az
install: https://learn.microsoft.com/cli/azure/install-azure-cli
grammar: groups
abbreviates: true

provider:
  region: eastus
  fields:
    - { name: tenant_id, label: Tenant ID, public: true, aliases: tenant, env: AZURE_TENANT_ID ARM_TENANT_ID }
    - name: subscription_id
      label: Subscription ID
      public: true
      optional: true
      aliases: subscription
      env: AZURE_SUBSCRIPTION_ID ARM_SUBSCRIPTION_ID
    - { name: client_id, label: "Service principal's client ID", public: true, aliases: app_id, env: AZURE_CLIENT_ID ARM_CLIENT_ID }
    - { name: client_secret, label: Client secret, aliases: password, env: AZURE_CLIENT_SECRET ARM_CLIENT_SECRET }
    - { name: cloud_name, public: true, optional: true, prompt: never }
    - { name: login, label: Your own login, public: true, optional: true, prompt: never }
  ignored: display_name name *_url *_resource_id
  region_env: AZURE_DEFAULTS_LOCATION
  own_login:
    found_by: .azure/azureProfile.json AZURE_CONFIG_DIR
    path_env: AZURE_CONFIG_DIR AZURE_EXTENSION_DIR
    steps:
      - argv: [account, get-access-token, --output=json, "--subscription={subscription_id}"]
        gives: { access_token: accessToken, subscription_id: subscription, tenant_id: tenant }
      - argv: [account, show, --output=json, "--subscription={subscription_id}"]
        gives: { cloud_name: environmentName }
    copies:
      env: AZURE_CONFIG_DIR
      folder: .azure
      files: azureProfile.json msal_token_cache.json service_principal_entries.json clouds.config
    renew: "`az login`"
  setup:
    env:
      AZURE_CONFIG_DIR: "{home}/.azure"
      AZURE_DEFAULTS_LOCATION: "{region}"
      AZURE_CORE_OUTPUT: json
      AZURE_CORE_COLLECT_TELEMETRY: "false"
      AZURE_CORE_SURVEY_MESSAGE: "false"
      AZURE_CORE_CHECK_VERSION: "false"
      AZURE_CORE_DISABLE_CONFIRM_PROMPT: "true"
      AZURE_EXTENSION_USE_DYNAMIC_INSTALL: "no"
      AZURE_BICEP_USE_BINARY_FROM_PATH: "true"
      AZURE_CLOUD_NAME: "{cloud_name}"
  with_field:
    client_secret:
      files: { .azure/client-secret: "{client_secret}" }
  endpoint_misses: >-
    ad *, storage blob *, storage container *, storage fs *, storage file *, storage queue *, storage table *,
    storage share *, storage entity *, storage message *, storage copy, keyvault secret *, keyvault key *,
    keyvault certificate *, acr login, acr repository *, appconfig kv *, monitor *query, rest* ~*://*
  with_endpoint:
    env: { AZURE_CLOUD_NAME: Custom, AZURE_CORE_INSTANCE_DISCOVERY: "false" }
    files:
      .azure/clouds.config: |
        [Custom]
        endpoint_resource_manager = {endpoint}/
        endpoint_management = {endpoint}/
        endpoint_active_directory = {endpoint}
        endpoint_active_directory_resource_id = {endpoint}/
  sdk_env:
    ARM_TENANT_ID: "{tenant_id}"
    ARM_SUBSCRIPTION_ID: "{subscription_id}"
    ARM_CLIENT_ID: "{client_id}"
    ARM_CLIENT_SECRET: "{client_secret}"
  login:
    commands:
      - [login, --service-principal, --username, "{client_id}", --password, "@{home}/.azure/client-secret", --tenant, "{tenant_id}"]
      - [account, set, --subscription, "{subscription_id}"]
    leaves: [.azure/azureProfile.json, .azure/service_principal_entries.json, .azure/msal_token_cache.json, .azure/commandIndex.json, .azure/versionCheck.json]
  validate: { argv: [account, show], account: id, identity: user.name, pins: subscription_id }
  runner_identity: { argv: [account, show, --output=json], account: id, identity: user.name }
  terraform_identity: |
    terraform {
      required_providers {
        azurerm = { source = "registry.terraform.io/hashicorp/azurerm", version = "4.0.0" }
      }
    }
    provider "azurerm" {
      features {}
      resource_provider_registrations = "none"
    }
    data "azurerm_client_config" "own" {}
    output "account" { value = data.azurerm_client_config.own.subscription_id }
    output "identity" { value = data.azurerm_client_config.own.client_id }

location_flags: --location -l
account_flags: --subscription
located_by: --resource-group -g
allowed_flags: --file --blob --queue --table --connection
refused_flags:
  sets an endpoint: --blob-endpoint --file-endpoint --queue-endpoint --table-endpoint
  chooses other credentials: --subscription --connection-string
  turns on debugging: --debug --verbose
output: { query: --query, dropped: --output -o }
files: { marker: at-sign, read_flags: --source -s --src --src-path -f --parameters --yaml --ssh-key-values, written_flags: --output-file }
carrier: at-sign

rules:
  - class: refused
    because: changes the CLI's own settings, logins or plugins
    commands: >-
      login*, logout*, account set*, account clear*, config *, configure*, cloud *, extension *, upgrade*, init*,
      interactive*, feedback*, survey*, find*, alias *, cache *, bicep install*, bicep upgrade*, bicep uninstall*,
      * install-cli*, self-test*, aks get-credentials --file, aks get-credentials -f
  - class: refused
    because: needs a terminal or starts another program
    commands: "ssh *, * ssh, * browse, * create-remote-connection, container exec, container attach, containerapp exec, * log tail"
  - class: read
    because: it keeps a login for this run, and changes nothing in the account
    commands: aks get-credentials, acr login
  - class: delete
    because: it sends a DELETE request
    commands: rest --method=delete, rest -m=delete
  - class: unknown
    because: it is a raw request
    commands: rest*, resource invoke-action*, * run-command *, aks command *, acr run*, acr pack*, acr task run*, acr build?*
  - class: unknown
    because: it may delete or replace something
    commands: >-
      deployment * create, stack * create, storage blob sync, * management-policy create, * management-policy update,
      aks scale, aks nodepool scale, vmss scale, appconfig kv import, acr config retention update, cosmosdb update
  - class: secret-read
    because: it returns a secret
    commands: >-
      * keys list, * keys show, * list-keys, * list-key, * admin-key show, * query-key list, * generate-sas,
      * appsettings list, * list-publishing-*, keyvault secret download, keyvault certificate download,
      keyvault key decrypt, * get-shared-keys, * get-keys, * key list-*, signalr key list, * key show-*, appconfig kv list,
      appconfig kv show, * show-secrets, * list-connection-info, * list --show-values, acr login --expose-token
  - class: read
    because: it only reads
    commands: >-
      keyvault secret list, keyvault secret list-*, deployment * what-if, deployment * validate, * check-name, version,
      container logs, storage * download, storage * download-batch
  - class: change
    because: it changes the account
    commands: webapp up, containerapp up, acr build, vm deallocate, * config-zip, * restore

foreign: "* download*, * logs, * log show, * logs show, monitor *query, storage message *, storage entity *, * get-boot-log"
downloads: "* download*"

lookup_verbs: show
subject_flags: --server --plan
widens:
  - because: it gives someone a role or a login
    commands: role assignment create, role definition *, ad sp create*, ad * credential *, ad group member add, keyvault set-policy
  - because: it opens a port or a resource to others
    commands: >-
      vm open-port, network nsg rule *, * firewall-rule *, * --public-access, * --allow-blob-public-access=true,
      * --public-network-access=enabled, * set-permission, * network-rule add

unrecorded: storage container create, storage blob *, keyvault key create, acr import, vm open-port, webapp deploy, functionapp deploy
resources:
  - { by: group create, id: name, delete: "group delete --name {id} --yes" }
  - { by: ad sp create-for-rbac, id: appId, delete: "ad app delete --id {id}", may_adopt: true }
  - { by: role assignment create, id: id, delete: "role assignment delete --ids {id}", may_adopt: true }
  - by: deployment * create
    id: properties.outputResources[].id
    delete: resource delete --ids {id}
    may_adopt: true
  - by: "* create"
    id: "[id || (*.id | [0])][?starts_with(to_string(@), '/subscriptions/')]"
    delete: resource delete --ids {id}
  - { by: "* up", id: id, delete: "resource delete --ids {id}" }
