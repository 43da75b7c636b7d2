//! From the settings to a model: which provider, at which address, with which secret.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hwcode_core::Fault;
use hwcode_model::{Link, Meter, Model, ModelSettings, Models, SecretString, base_url, known_models};
use sha2::{Digest, Sha256};

use crate::oauth::Renewal;
use crate::providers::CUSTOM;
use crate::sign_ins::{Secret, same_origin};
use crate::{Provider, Providers, SignIns};

/// Looks a variable up in the environment or the project's `.env`.
pub type Variables<'a> = &'a (dyn Fn(&str) -> Option<SecretString> + Sync);

/// How requests prove who sends them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Access {
    Open,
    Variable(String),
    StoredKey,
    OAuth,
    /// A key is needed, and this variable, if one is named, does not hold it.
    Missing(String),
}

pub struct Route {
    pub provider: Provider,
    /// With the provider's values where the user gave none.
    pub settings: ModelSettings,
    pub access: Access,
    /// For the redactor.
    pub secrets: Vec<SecretString>,
    /// Why the provider that the settings name is not used.
    pub notice: Option<String>,
    link: Link,
}

impl Route {
    /// `has_api` says whether the user set `api`, rather than left its default. Nothing is sent.
    pub fn find(folder: &Path, given: &ModelSettings, has_api: bool, variables: Variables) -> Result<Self, Fault> {
        let (providers, store) = (Providers::load(folder)?, SignIns::new(folder));
        let sign_ins = store.read()?;
        let (mut settings, mut notice) = (given.clone(), None);
        let mut provider = providers.named(if given.provider.is_empty() { CUSTOM } else { &given.provider })?;
        let signed_in = sign_ins.iter().filter(|it| it.provider == provider.id && !given.provider.is_empty());
        let homes = signed_in.map(|sign_in| &sign_in.base_url).chain([&provider.base_url]);
        let homes: Vec<_> = homes.filter(|home| !home.is_empty()).collect();
        match homes.first() {
            Some(home) if given.base_url.is_empty() => settings.base_url.clone_from(home),
            // The provider's key must not follow a changed address.
            Some(_) if provider.id != CUSTOM && !homes.iter().any(|home| same_origin(home, &given.base_url)) => {
                notice = Some(format!(
                    "model.base_url is not the address of {}, so that provider and its key are not used. Set one of \
                     model.provider and model.base_url to \"\".",
                    provider.name
                ));
                provider = providers.named(CUSTOM)?;
            }
            _ => {}
        }
        if let Some(api) = provider.api.as_ref().filter(|_| !has_api) {
            settings.api.clone_from(api);
        }
        settings.max_tokens = settings.max_tokens.or(provider.max_tokens);

        let here = sign_ins.iter().filter(|it| same_origin(&it.base_url, &settings.base_url));
        let sign_in = here.min_by_key(|it| it.provider != provider.id).filter(|_| given.api_key_env.is_empty());
        let mut link = link_to(folder, provider, &settings.base_url);
        let mut secrets = Vec::new();
        let access = match sign_in.and_then(|sign_in| Some((sign_in, sign_in.secret.clone()?))) {
            Some((_, Secret::Key(key))) => {
                link.key = Some(key.0);
                Access::StoredKey
            }
            Some((sign_in, Secret::Grant(grant))) => {
                secrets.extend(grant.secrets());
                link.tokens = Some(Arc::new(Renewal::new(store, sign_in, grant)));
                Access::OAuth
            }
            None => {
                let is_named = !given.api_key_env.is_empty();
                let variable = if is_named { &given.api_key_env } else { &provider.key_env };
                link.key = variables(variable);
                match link.key {
                    Some(_) => {
                        settings.api_key_env.clone_from(variable);
                        Access::Variable(variable.clone())
                    }
                    None if is_named || provider.needs_key || provider.oauth.is_some() => {
                        Access::Missing(variable.clone())
                    }
                    None => Access::Open,
                }
            }
        };
        secrets.extend(link.key.clone());
        Ok(Self { provider: provider.clone(), settings, access, secrets, notice, link })
    }

    pub fn connect(&self, meter: Arc<dyn Meter>) -> Result<Model, Fault> {
        let (Provider { id, name, .. }, settings) = (&self.provider, &self.settings);
        let login = format!("run `hwcode login {id}`");
        match &self.access {
            _ if settings.base_url.is_empty() && !settings.provider.is_empty() => {
                Err(Fault::usage(format!("the address of {name} is not set"))
                    .hint(format!("{login}, or set model.base_url")))
            }
            Access::Missing(variable) if settings.api_key_env.is_empty() => {
                let export = if variable.is_empty() { String::new() } else { format!(", or export {variable}") };
                Err(Fault::usage(format!("you are not signed in to {name}")).hint(login + &export))
            }
            _ => Ok(Model::connect_with(settings, Link { meter: Some(meter), ..self.link.clone() })?),
        }
    }

    /// The models that the provider is known to offer, whether or not one is chosen.
    pub fn models(&self) -> Models {
        known_models(&self.settings, &self.link)
    }

    /// The address, without any part that may hold a secret.
    pub fn address(&self) -> Option<String> {
        let url = base_url(&self.settings.base_url).ok()?;
        Some(format!("{}{}", url.origin().ascii_serialization(), url.path()))
    }
}

pub(crate) fn link_to(folder: &Path, provider: &Provider, address: &str) -> Link {
    Link {
        catalogue_path: provider.catalogue.clone(),
        stated: provider.models.clone(),
        adjustments: provider.adjust.clone(),
        catalogue_file: catalogue_file(folder, address),
        ..Link::default()
    }
}

fn catalogue_file(folder: &Path, address: &str) -> Option<PathBuf> {
    let digest = Sha256::digest(base_url(address).ok()?.as_str());
    let name: String = digest.iter().take(12).map(|byte| format!("{byte:02x}")).collect();
    Some(folder.join("catalogues").join(name + ".json"))
}
