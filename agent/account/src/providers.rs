//! Who serves models, and how: the shipped list with the user's own laid over it.

use std::path::{Path, PathBuf};

use hwcode_core::Fault;
use hwcode_core::typed::{self, Most};
use hwcode_model::{Adjustment, Models, base_url};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use crate::oauth::OAuth;

const SHIPPED: &str = include_str!("../providers.toml");
const VERSION: u64 = 1;
const LARGEST: Most = Most(256 << 10, "list only the models that you use");
/// The provider of any address that has no other.
pub(crate) const CUSTOM: &str = "custom";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Provider {
    #[serde(skip)]
    pub id: String,
    pub name: String,
    /// Empty where each user has their own.
    pub base_url: String,
    /// Whether people run it themselves, so that its address may well be another.
    pub self_hosted: bool,
    pub api: Option<String>,
    pub key_env: String,
    pub needs_key: bool,
    /// The path of the list of models, where it is not `models`.
    pub catalogue: Option<String>,
    /// A path that needs the key, where the list of models does not.
    pub key_check: Option<String>,
    /// The limit on a reply, where the server's own is too small for real work.
    pub max_tokens: Option<u64>,
    pub(crate) oauth: Option<OAuth>,
    pub models: Models,
    pub adjust: Vec<Adjustment>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ProvidersFile {
    #[serde(default, rename = "version")]
    _version: u64,
    #[serde(default)]
    providers: IndexMap<String, Provider>,
}

pub struct Providers(Vec<Provider>);

impl Providers {
    pub fn path(state_folder: &Path) -> PathBuf {
        state_folder.join("providers.toml")
    }

    pub fn load(state_folder: &Path) -> Result<Self, Fault> {
        let path = Self::path(state_folder);
        let invalid = |cause: String| {
            Fault::usage(format!("{} is invalid", path.display()))
                .cause(cause.trim_end())
                .hint("mend it, or move it away")
        };
        let mut all = parse(SHIPPED).map_err(invalid)?;
        if let Some(text) = typed::optional(&path, LARGEST)? {
            let own = parse(&text).map_err(invalid)?;
            if own.get("version").is_some_and(|version| *version != VERSION) {
                return Err(invalid(format!("this hwcode reads version {VERSION}")).hint("update hwcode"));
            }
            // By itself first, so that an error has its line.
            toml_edit::de::from_str::<ProvidersFile>(&text).map_err(|error| invalid(error.to_string()))?;
            lay_over(&mut all, own);
        }
        let file = ProvidersFile::deserialize(all).map_err(|error| invalid(error.to_string()))?;
        let named = |(id, provider): (String, Provider)| {
            provider.check().map_err(|problem| invalid(format!("providers.{id}.{problem}")))?;
            let name = if provider.name.is_empty() { id.clone() } else { provider.name };
            Ok(Provider { id, name, ..provider })
        };
        let mut providers = file.providers.into_iter().map(named).collect::<Result<Vec<_>, Fault>>()?;
        providers.sort_by_key(|provider| provider.id == CUSTOM);
        Ok(Self(providers))
    }

    pub fn all(&self) -> &[Provider] {
        &self.0
    }

    pub fn named(&self, wanted: &str) -> Result<&Provider, Fault> {
        let is_it = |name: &String| name.eq_ignore_ascii_case(wanted.trim());
        let found = self.0.iter().find(|it| is_it(&it.id)).or_else(|| self.0.iter().find(|it| is_it(&it.name)));
        found.ok_or_else(|| {
            let ids: Vec<_> = self.0.iter().map(|provider| provider.id.as_str()).collect();
            Fault::usage(format!("there is no provider `{wanted}`"))
                .hint(format!("the providers are {}; add your own in ~/.hwcode/providers.toml", ids.join(", ")))
        })
    }
}

impl Provider {
    fn check(&self) -> Result<(), String> {
        if !self.base_url.is_empty() && base_url(&self.base_url).is_err() {
            return Err("base_url must start with http:// or https://".into());
        }
        if self
            .api
            .as_deref()
            .is_some_and(|api| !["chat", "responses", "anthropic"].contains(&api.to_lowercase().as_str()))
        {
            return Err("api must be chat, responses or anthropic".into());
        }
        match self.models.iter().find(|(_, facts)| facts.price.is_some_and(|price| !price.is_valid())) {
            Some((name, _)) => Err(format!("models.\"{name}\".price must hold numbers from 0 up")),
            None => Ok(()),
        }
    }
}

fn parse(text: &str) -> Result<Value, String> {
    toml_edit::de::from_str(text).map_err(|error| error.to_string())
}

fn lay_over(below: &mut Value, above: Value) {
    match (below, above) {
        (Value::Object(below), Value::Object(above)) => {
            above.into_iter().for_each(|(name, value)| lay_over(below.entry(name).or_insert(Value::Null), value));
        }
        (below, above) => *below = above,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_own(text: &str) -> Result<Providers, Fault> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(Providers::path(folder.path()), text).unwrap();
        Providers::load(folder.path())
    }

    #[test]
    fn the_user_adds_providers_and_changes_single_fields_of_shipped_ones() {
        let text = "\u{feff}[providers.work]\r\nbase_url = 'https://llm.example/v1'\r\n\r\n\
                    [providers.openai.models.mine]\r\nprice = { input = 1, output = 2.5 }\r\n";
        let providers = with_own(text).unwrap();

        assert_eq!(providers.named("WORK").unwrap().name, "work");
        let openai = providers.named("openai").unwrap();
        assert_eq!(openai.key_env, "OPENAI_API_KEY");
        assert_eq!(openai.models["mine"].price.unwrap().output, 2.5);
        assert_eq!(openai.models["gpt-5*"].vision, Some(true));
    }

    #[test]
    fn a_wrong_file_says_where_it_is_wrong() {
        for (text, said) in [
            ("[providers.a]\nbase_ur = 'x'", "line 2"),
            ("[providers.a]\nbase_url = 'llm.example'", "providers.a.base_url must start"),
            ("[providers.a]\napi = 'gopher'", "providers.a.api"),
            ("[providers.a.models.m]\nprice = { input = -1, output = 1 }", "from 0 up"),
            ("version = 2\nnew = true", "reads version 1"),
        ] {
            let fault = with_own(text).err().unwrap();
            assert!(fault.usage && fault.to_string().contains(said), "{fault}");
        }
    }
}
