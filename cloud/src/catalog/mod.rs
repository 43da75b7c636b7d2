//! The CLIs as data. Each description is read when it is first needed.

mod description;
mod patterns;

use std::collections::HashSet;
use std::sync::{LazyLock, OnceLock};

pub(crate) use description::*;
use hwcode_core::Fault;
pub(crate) use patterns::{Condition, Patterns, Words, kebab, wildcard};

#[derive(Debug, PartialEq, Eq)]
pub struct Provider {
    pub name: &'static str,
    pub title: &'static str,
    pub program: &'static str,
}

pub static PROVIDERS: [Provider; 6] = [
    Provider { name: "aws", title: "AWS", program: "aws" },
    Provider { name: "azure", title: "Azure", program: "az" },
    Provider { name: "google", title: "Google Cloud", program: "gcloud" },
    Provider { name: "huawei", title: "Huawei Cloud", program: "hcloud" },
    Provider { name: "alibaba", title: "Alibaba Cloud", program: "aliyun" },
    Provider { name: "tencent", title: "Tencent Cloud", program: "tccli" },
];

pub(crate) const DESCRIPTIONS: [(&str, &str); 9] = [
    ("aws", include_str!("../../data/aws.yaml")),
    ("az", include_str!("../../data/az.yaml")),
    ("gcloud", include_str!("../../data/gcloud.yaml")),
    ("hcloud", include_str!("../../data/hcloud.yaml")),
    ("aliyun", include_str!("../../data/aliyun.yaml")),
    ("tccli", include_str!("../../data/tccli.yaml")),
    ("kubectl", include_str!("../../data/kubectl.yaml")),
    ("helm", include_str!("../../data/helm.yaml")),
    ("docker", include_str!("../../data/docker.yaml")),
];

pub(crate) static VERBS: LazyLock<Verbs> = LazyLock::new(|| parse(include_str!("../../data/verbs.yaml")));

pub(crate) static TERRAFORM_TYPES: LazyLock<TerraformTypes> =
    LazyLock::new(|| parse(include_str!("../../data/terraform.yaml")));

/// Reads whose answer has a field for a credential, as `PROGRAM SERVICE OPERATION`.
pub(crate) static HOLDS_SECRETS: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let lines = include_str!("../../data/holds-secrets.txt").lines().filter_map(|line| line.rsplit_once(' '));
    lines.map(|(service, operation)| format!("{service} {}", kebab(operation))).collect()
});

fn parse<T: serde::de::DeserializeOwned>(text: &str) -> T {
    serde_saphyr::from_str(text).expect("a test reads every description that ships")
}

pub(crate) fn cli(program: &str) -> Option<&'static Cli> {
    static READ: [OnceLock<Cli>; DESCRIPTIONS.len()] = [const { OnceLock::new() }; DESCRIPTIONS.len()];
    let index = DESCRIPTIONS.iter().position(|(name, _)| *name == program)?;
    Some(READ[index].get_or_init(|| parse(DESCRIPTIONS[index].1)))
}

impl Provider {
    /// By its name, its title or its CLI.
    pub fn named(name: &str) -> Result<&'static Self, Fault> {
        let typed = if name.eq_ignore_ascii_case("gcp") { "google" } else { name.trim() };
        let is_it = |it: &&Self| [it.name, it.title, it.program].iter().any(|name| name.eq_ignore_ascii_case(typed));
        PROVIDERS.iter().find(is_it).ok_or_else(|| {
            let names: Vec<_> = PROVIDERS.iter().map(|provider| provider.name).collect();
            Fault::usage(format!("there is no provider `{name}`")).hint(format!("they are {}", names.join(", ")))
        })
    }

    pub(crate) fn cli(&self) -> &'static Cli {
        cli(self.program).expect("every provider has a description")
    }

    pub(crate) fn access(&self) -> &'static Access {
        self.cli().provider.as_ref().expect("a provider's description says how to log in")
    }
}

/// How a host that has an identity of its own is asked about it.
impl Provider {
    /// The command, with its program first.
    pub fn identity_command(&self) -> Vec<String> {
        std::iter::once(self.program.to_owned()).chain(self.identity_check().argv.iter().cloned()).collect()
    }

    /// The account and the identity in what that command printed.
    pub fn identity_in(&self, output: &serde_json::Value) -> Option<(String, String)> {
        let text = |query| Some(crate::call::search(query, output).ok()?.as_str()?.to_owned());
        text(&self.identity_check().account).zip(text(&self.identity_check().identity))
    }

    /// A configuration whose outputs are `account` and `identity`. Empty if none is known.
    pub fn identity_configuration(&self) -> &'static str {
        &self.access().terraform_identity
    }

    /// The variables by which its SDKs take a region.
    pub fn region_variables(&self) -> &'static [String] {
        &self.access().region_env.0
    }

    fn identity_check(&self) -> &'static Validate {
        self.access().runner_identity.as_ref().unwrap_or(&self.access().validate)
    }
}
