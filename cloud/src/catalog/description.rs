//! What a file under `data/` can say about a CLI.

use indexmap::IndexMap;
use serde::Deserialize;

use super::{Patterns, Words};
use crate::Class;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Cli {
    pub program: String,
    pub install: String,
    pub grammar: Grammar,
    /// Whether it takes `--deb` for `--debug`.
    pub abbreviates: bool,
    pub provider: Option<Access>,
    pub without_keys: bool,
    /// Variables that it gets from the user's environment.
    pub passes: Words,
    /// Flags with a value that may stand before the command's words.
    pub leading: Words,
    /// The same, without a value.
    pub switches: Words,
    /// Words such as `beta`, which say nothing about what a command does.
    pub tracks: Words,
    /// Groups whose names begin like a verb.
    pub groups: Words,
    pub region_flags: Words,
    /// Flags that put a new resource in a region, though the command is not sent there.
    pub location_flags: Words,
    /// Flags that choose the account. A change may name only the run's own.
    pub account_flags: Words,
    /// Exceptions to `refused_flags`, unless the value is a web address.
    pub allowed_flags: Words,
    /// By what they do.
    pub refused_flags: IndexMap<String, Words>,
    pub output: Output,
    pub files: Files,
    pub carrier: Option<Carrier>,
    /// What to do instead, where a secret could travel only as an argument.
    pub carrier_hint: String,
    /// The first that matches decides. After them come the verbs.
    pub rules: Vec<Rule>,
    pub verbs: Verbs,
    /// Commands that return what others wrote.
    pub foreign: Patterns,
    /// Commands of the form `SOURCE DESTINATION`, where either may be local.
    pub transfers: Patterns,
    /// Commands whose file flags name what is written.
    pub downloads: Patterns,
    pub ends_in_outfile: Patterns,
    pub kubeconfig: Option<Kubeconfig>,
    /// Flags that say where a resource is, and so belong to its deletion too.
    pub located_by: Words,
    /// Creations that leave nothing to pay for or to remove on its own.
    pub unrecorded: Patterns,
    pub resources: Vec<Recipe>,
    /// Where a creation can succeed on what exists: the verbs that read one resource by its name.
    pub lookup_verbs: Words,
    /// Flags that name the resource that a command acts on, besides those that end in `name`, `id` or the like.
    pub subject_flags: Words,
    /// Flags that end so, and only give a setting.
    pub setting_flags: Words,
    /// In a creation, these name what the new resource only uses.
    pub reference_flags: Words,
    pub widens: Vec<Widening>,
    pub contents: Vec<Contents>,
    /// By kind: the lookup that says when a resource was created, where its usual one does not.
    pub creation_times: IndexMap<String, String>,
    /// Terraform's types whose creation takes over what exists, each with its lookup. `{name}` is an attribute.
    pub terraform: IndexMap<String, String>,
}

#[derive(Default, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Grammar {
    /// `SERVICE OPERATION`
    #[default]
    Operation,
    /// `GROUP… VERB`
    Groups,
    /// `GROUP… VERB NAME…`
    GroupsThenNames,
    /// `VERB OBJECT…`, decided by rules alone.
    Verb,
}

/// How to be someone at a provider. In its texts, `{name}` is a field, `region`, `home`, `endpoint` or `endpoint_host`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Access {
    /// Offered when the user names none.
    pub region: String,
    pub fields: Vec<CredentialField>,
    pub setup: Setup,
    pub with_endpoint: Setup,
    /// By the field that a profile must have for it.
    #[serde(default)]
    pub with_field: IndexMap<String, Setup>,
    /// Where an endpoint does not serve every command: those that it does, or those that it does not.
    pub endpoint_serves: Option<Patterns>,
    #[serde(default)]
    pub endpoint_misses: Patterns,
    /// Names in the vendor's own output of credentials that are not needed.
    #[serde(default)]
    pub ignored: Words,
    /// Variables that hold the user's region.
    #[serde(default)]
    pub region_env: Words,
    #[serde(default)]
    pub own_login: OwnLogin,
    pub assume_role: Option<Exchange>,
    /// Turns lasting keys into ones that expire.
    pub short_lived: Option<Exchange>,
    /// The field that only keys which expire have.
    #[serde(default)]
    pub expiring: String,
    /// How a Runner is asked who it is, where that differs from `validate`.
    pub runner_identity: Option<Validate>,
    /// The same for a Runner that lacks the CLI: a configuration whose outputs are `account` and `identity`.
    #[serde(default)]
    pub terraform_identity: String,
    /// What the provider's SDKs read, where that differs from its CLI.
    #[serde(default)]
    pub sdk_env: IndexMap<String, String>,
    pub recognise: Option<Recognise>,
    pub login: Option<Login>,
    pub validate: Validate,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CredentialField {
    pub name: String,
    pub label: String,
    pub optional: bool,
    /// An identifier that outputs are full of, and so is not redacted.
    pub public: bool,
    /// Google's JSON key, given by its path or as it is.
    pub key_file: bool,
    /// What the vendor's own output calls it.
    pub aliases: Words,
    /// The variables that hold it in a user's environment.
    pub env: Words,
    pub prompt: Prompt,
    /// A run asks for it after all, if the first field begins so.
    pub needed_after: Option<String>,
}

/// Where a person is asked for a field.
#[derive(Default, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Prompt {
    #[default]
    Always,
    /// Only by `hwcode vault add`.
    Command,
    Never,
}

/// How the user's own CLI hands over its login.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct OwnLogin {
    /// A login is offered if one of these files is in the user's home, or one of these variables is set.
    pub found_by: Words,
    /// Variables that name the CLI's settings, which can name a program to run.
    pub path_env: Words,
    /// The files that list named profiles, each after the variable that moves it.
    pub profiles_in: IndexMap<String, String>,
    /// The optional ones read a setting that is not known yet. The others give the keys.
    pub steps: Vec<Exchange>,
    pub copies: Option<Copies>,
    /// The command that logs in.
    pub renew: String,
}

/// A command whose output gives fields, each by a JMESPath query. An argument with an empty field is left out.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Exchange {
    pub argv: Vec<String>,
    pub gives: IndexMap<String, String>,
    pub optional: bool,
}

/// For a CLI that takes a login only as its own files: those in `folder` of the home, which `env` moves.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Copies {
    pub env: String,
    pub folder: String,
    pub files: Words,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Setup {
    pub env: IndexMap<String, String>,
    /// By path from the private home.
    pub files: IndexMap<String, String>,
    /// Each `--flag=value` is added unless the command has that flag.
    pub args: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Recognise {
    pub argv: Vec<String>,
    pub prints: String,
}

/// For a CLI that takes no keys from the environment. What it `leaves` is kept in memory, to spare a login per call.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Login {
    pub commands: Vec<Vec<String>>,
    pub leaves: Vec<String>,
}

/// `account` and `identity` are JMESPath queries on the command's output.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Validate {
    pub argv: Vec<String>,
    pub account: String,
    pub identity: String,
    /// The field that holds a profile to its account.
    pub pins: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Output {
    /// The flag whose JMESPath we apply ourselves, after masking.
    pub query: Words,
    /// Flags that would take the names off the values.
    pub dropped: Words,
    /// Values of those flags that do no harm.
    pub kept: Words,
    /// Arguments that ask for JSON, where the environment cannot.
    pub json: Vec<String>,
    pub json_if_asked: bool,
    pub plain: Patterns,
    /// What a failure begins with, for a CLI that exits with 0 anyway.
    pub errors: Words,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Files {
    pub marker: Option<Marker>,
    pub read_flags: Words,
    pub written_flags: Words,
    /// In a folder that it reads: the list of what it leaves out.
    pub ignore_file: Option<String>,
    /// Whether `--exclude` and `--include` take wildcards, of which the last match decides.
    pub filters: bool,
}

/// How any value can stand for the contents of a file.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Marker {
    FileUrl,
    AtSign,
}

/// How a flag's value can come from a private file instead.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Carrier {
    FileUrl,
    AtSign,
    FlagsFile,
    FileSuffix,
    FromFile,
    SetFile,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Rule {
    pub class: Class,
    pub because: String,
    pub commands: Patterns,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Verbs {
    pub prefixes: Words,
    pub read: Words,
    pub change: Words,
    pub delete: Words,
    pub delete_first: Words,
    pub create: Words,
    pub unknown: Words,
    pub secret_nouns: Words,
    pub about_secrets: Words,
}

/// Where a provider's answer holds a kubeconfig.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Kubeconfig {
    pub commands: Patterns,
    pub query: String,
}

/// A command that makes a resource.
///
/// In its commands, `{id}` is the resource's id, `{--flag}` that flag's value in the creation, and `{account}`,
/// `{region}` and `{partition}` the run's. `--flag?` repeats a flag of the creation, and `--new=--old?` renames it.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Recipe {
    pub by: Patterns,
    /// A JMESPath query on the output, a flag, or `@first` for the first operand.
    pub id: String,
    /// Commands between semicolons.
    pub delete: String,
    /// Another operation that deletes it.
    pub also: Option<String>,
    /// A read that finds it, as `COMMAND` or `COMMAND | QUERY`. It is tried before the creation unless it needs `{id}`,
    /// which says that the provider gives each creation a new id.
    pub find: Option<String>,
    /// It may take over what exists, and no read can tell beforehand.
    pub may_adopt: bool,
    /// The flag that names a resource which this one changes.
    pub alters: Option<String>,
    /// It goes when that resource does.
    pub part: bool,
}

/// Commands that let more people or programs in.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Widening {
    pub because: String,
    pub commands: Patterns,
    #[serde(default)]
    pub unless: Patterns,
}

/// What must go before a resource of these kinds can. `{items}` is a file with the result of `list`, a lookup.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Contents {
    pub kind: String,
    pub list: String,
    pub delete: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TerraformTypes {
    pub new: Words,
    pub except: Words,
}
