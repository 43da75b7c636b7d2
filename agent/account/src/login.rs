//! Signing in, from the choice of a provider to a stored secret and a published catalogue. Nothing is stored until
//! the server has accepted the secret.

use std::path::Path;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use hwcode_core::{Fault, did_you_mean};
use hwcode_model::{
    CancellationToken, Conversation, Link, Message, Model, ModelError, ModelSettings, Models, SecretString, base_url,
    list_models, save_models,
};
use secrecy::ExposeSecret;

use crate::oauth::Grant;
use crate::providers::CUSTOM;
use crate::route::link_to;
use crate::sign_ins::{Kept, Secret, SignIn, same_origin};
use crate::{Provider, Providers, Route, SignIns, Variables, find};

/// The client that a sign-in talks through. `None` from a question ends the sign-in.
pub trait Person: Send {
    /// Whether questions can be asked. Without that, all must come from the command line or the settings.
    fn is_present(&self) -> bool;
    fn choose<'a>(&'a mut self, title: &'a str, choices: &'a [Choice]) -> BoxFuture<'a, Option<usize>>;
    /// The answer may be empty.
    fn ask<'a>(&'a mut self, label: &'a str, masked: bool) -> BoxFuture<'a, Option<SecretString>>;
    fn tell(&mut self, text: &str);
    /// Tries to open a browser.
    fn open(&mut self, url: &str);
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    /// As the command line and the settings spell it.
    pub id: String,
    pub name: String,
    pub detail: String,
}

/// What is known before the first question.
#[derive(Clone, Default)]
pub struct Login {
    pub provider: Option<String>,
    pub base_url: Option<String>,
    pub api: Option<String>,
    pub model: Option<String>,
    pub token: Option<SecretString>,
    pub no_browser: bool,
}

/// What the settings must now say.
pub struct SignedIn {
    pub provider: Provider,
    pub base_url: String,
    pub api: String,
    /// The variable that holds the key, if it is not stored.
    pub variable: Option<String>,
    /// Empty if nobody chose one.
    pub model: String,
    pub models: Models,
}

impl SignedIn {
    /// The server's host and port.
    pub fn host(&self) -> String {
        base_url(&self.base_url).map(|url| url.origin().ascii_serialization()).unwrap_or_default()
    }
}

/// Why a sign-in did not come to its end.
enum Halt {
    Declined,
    Fault(Fault),
}

impl<E: Into<Fault>> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Fault(error.into())
    }
}

struct Flow<'a> {
    given: Login,
    folder: &'a Path,
    /// Where the settings lead now.
    current: Option<&'a Route>,
    variables: Variables<'a>,
    person: &'a mut dyn Person,
}

impl Login {
    /// `None` if the person thought better of it.
    pub async fn run(
        self,
        folder: &Path,
        current: Option<&Route>,
        variables: Variables<'_>,
        person: &mut dyn Person,
    ) -> Result<Option<SignedIn>, Fault> {
        let current = current.filter(|route| !route.settings.base_url.is_empty() || route.provider.id != CUSTOM);
        match (Flow { given: self, folder, current, variables, person }).run().await {
            Ok(signed_in) => Ok(Some(signed_in)),
            Err(Halt::Declined) => Ok(None),
            Err(Halt::Fault(fault)) => Err(fault),
        }
    }
}

impl Flow<'_> {
    async fn run(mut self) -> Result<SignedIn, Halt> {
        let store = SignIns::new(self.folder);
        // A file that cannot be changed is met before the person has typed a key.
        store.read()?;
        let provider = self.provider().await?;
        let base_url = self.address(&provider).await?;
        let staying = self.current.filter(|route| same_origin(&route.settings.base_url, &base_url));
        let api = (self.given.api.clone().or_else(|| provider.api.clone()))
            .or_else(|| staying.map(|route| route.settings.api.clone()))
            .unwrap_or_else(|| ModelSettings::default().api);
        let (secret, variable) = self.secret(&provider, staying).await?;

        let mut link = link_to(self.folder, &provider, &base_url);
        match &secret {
            Some(Secret::Key(key)) => link.key = Some(key.0.clone()),
            Some(Secret::Grant(grant)) => link.tokens = Some(Arc::new(grant.clone())),
            None => link.key = variable.as_deref().and_then(self.variables),
        }
        let api_key_env = variable.clone().unwrap_or_default();
        let mut settings = ModelSettings { base_url, api, api_key_env, retries: 1, ..ModelSettings::default() };
        let earlier = staying.map(|route| route.settings.model.clone()).filter(|model| !model.is_empty());
        let models = match list_models(&settings, &link, provider.key_check.as_deref()).await {
            Ok(models) if !models.is_empty() => {
                settings.model = self.model_among(&models, earlier).await?;
                models
            }
            Ok(_) | Err(ModelError::NotAnApi { .. }) => {
                settings.model = self.unlisted_model(earlier).await?;
                say_hello(&settings, &link).await.map_err(|error| refused(&provider, error))?;
                Models::from([(settings.model.clone(), Default::default())])
            }
            Err(error) => return Err(refused(&provider, error).into()),
        };

        if let Some(file) = &link.catalogue_file {
            // The list can be fetched again, so it stops no sign-in.
            let _ = save_models(file, &models);
        }
        let ModelSettings { base_url, api, model, .. } = settings;
        let mut locked = store.lock()?;
        locked.all.retain(|earlier| !earlier.is_for(&provider.id, &base_url));
        locked.all.insert(0, SignIn { provider: provider.id.clone(), base_url: base_url.clone(), secret });
        locked.save()?;
        Ok(SignedIn { provider, base_url, api, variable, model, models })
    }

    async fn provider(&mut self) -> Result<Provider, Halt> {
        let providers = Providers::load(self.folder)?;
        let Login { provider, base_url, token, .. } = &self.given;
        let at =
            |address: &str| providers.all().iter().find(|it| !it.self_hosted && same_origin(&it.base_url, address));
        let is_told = token.is_some() || !self.person.is_present();
        let id = match (provider, base_url, self.current) {
            (Some(id), ..) => id,
            (_, Some(address), _) => at(address).map_or(CUSTOM, |provider| &provider.id),
            (_, _, Some(route)) if is_told => &route.provider.id,
            _ if !self.person.is_present() => {
                let ids: Vec<_> = providers.all().iter().map(|provider| provider.id.as_str()).collect();
                let hint = format!("run `hwcode login PROVIDER`, with one of {}", ids.join(", "));
                return Err(Fault::usage("no provider is named, and nobody can be asked").hint(hint).into());
            }
            _ => {
                let found = find(&providers, self.variables).await;
                let why =
                    |provider: &Provider| found.iter().find(|it| it.provider == provider.id).map(|it| it.why.clone());
                let mut offered: Vec<_> = providers.all().iter().collect();
                offered.sort_by_key(|provider| why(provider).is_none());
                let choice = |it: &&Provider| Choice {
                    id: it.id.clone(),
                    name: it.name.clone(),
                    detail: why(it).unwrap_or_default(),
                };
                let choices: Vec<_> = offered.iter().map(choice).collect();
                &offered[self.person.choose("Who serves your model?", &choices).await.ok_or(Halt::Declined)?].id
            }
        };
        Ok(providers.named(id)?.clone())
    }

    async fn address(&mut self, provider: &Provider) -> Result<String, Halt> {
        // An address that is set for no provider yet is taken to be this one's, if it has none of its own.
        let is_its = |route: &&Route| {
            route.provider.id == provider.id || (route.provider.id == CUSTOM && provider.base_url.is_empty())
        };
        let current = self.current.filter(is_its).map(|route| route.settings.base_url.clone());
        let signed_in = SignIns::new(self.folder).read()?.into_iter().find(|it| it.provider == provider.id);
        let usual = [current, signed_in.map(|it| it.base_url), Some(provider.base_url.clone())];
        let usual = usual.into_iter().flatten().find(|address| !address.is_empty());
        let may_differ = provider.self_hosted || provider.base_url.is_empty();
        let address = match self.given.base_url.clone() {
            Some(given) => Some(given),
            None if self.person.is_present() && may_differ && (usual.is_none() || self.given.token.is_none()) => {
                let label =
                    usual.as_ref().map_or("Endpoint, such as https://HOST/v1".into(), |it| format!("Endpoint [{it}]"));
                self.answer(&label, false).await?.map(|typed| typed.expose_secret().to_owned()).or(usual)
            }
            None => usual,
        };
        let address = address.ok_or_else(|| {
            Fault::usage("the server's address is needed")
                .hint(format!("run `hwcode login {} --base-url URL`", provider.id))
        })?;
        let wrong = |_| {
            Fault::usage("the address must start with http:// or https://").hint("for example http://127.0.0.1:8080/v1")
        };
        Ok(base_url(&address).map(|_| address.trim().to_owned()).map_err(wrong)?)
    }

    /// What to store, or else the variable that holds the key.
    async fn secret(
        &mut self,
        provider: &Provider,
        staying: Option<&Route>,
    ) -> Result<(Option<Secret>, Option<String>), Halt> {
        let named = staying.map(|route| &route.settings.api_key_env).into_iter().chain([&provider.key_env]);
        let variable = named.into_iter().find(|name| (self.variables)(name).is_some()).cloned();
        let key = match (self.given.token.clone(), &provider.oauth) {
            (Some(token), Some(_)) => return Ok((Some(Secret::Grant(Grant::of(token))), None)),
            (None, Some(oauth)) => {
                let grant = oauth.sign_in(self.given.no_browser, self.person).await?;
                return Ok((Some(Secret::Grant(grant)), None));
            }
            (None, None) if self.person.is_present() => {
                let label = match &variable {
                    Some(name) => format!("API key (Enter to use {name})"),
                    None if provider.needs_key => "API key".into(),
                    None => "API key (Enter for none)".into(),
                };
                self.answer(&label, true).await?
            }
            (token, None) => token,
        };
        match key {
            Some(key) if !key.expose_secret().bytes().all(|byte| byte.is_ascii_graphic()) => {
                Err(Fault::usage("the key holds a space or a character that no key has").hint("copy it again").into())
            }
            Some(key) => Ok((Some(Secret::Key(Kept(key))), None)),
            None if variable.is_none() && provider.needs_key => {
                let export = if provider.key_env.is_empty() {
                    String::new()
                } else {
                    format!(", or export {}", provider.key_env)
                };
                let hint = format!("pipe it to `hwcode login {} --token`{export}", provider.id);
                Err(Fault::usage(format!("{} needs a key", provider.name)).hint(hint).into())
            }
            None => Ok((None, variable)),
        }
    }

    async fn model_among(&mut self, models: &Models, earlier: Option<String>) -> Result<String, Halt> {
        let names: Vec<_> = models.keys().collect();
        match (self.given.model.clone(), &names[..]) {
            // A server with one model answers to any name.
            (Some(wanted), _) if models.contains_key(&wanted) || names.len() == 1 => Ok(wanted),
            (Some(wanted), _) => {
                let hint = did_you_mean(&wanted, &names);
                Err(Fault::usage(format!("the server does not offer the model `{wanted}`")).hint(hint).into())
            }
            (None, [only]) => Ok((*only).clone()),
            (None, _) if !self.person.is_present() || self.given.token.is_some() && earlier.is_some() => {
                Ok(earlier.unwrap_or_default())
            }
            (None, _) => {
                let choice = |(name, facts): (&String, &hwcode_model::ModelFacts)| Choice {
                    id: name.clone(),
                    name: name.clone(),
                    detail: facts.to_string(),
                };
                let choices: Vec<_> = models.iter().map(choice).collect();
                Ok(names[self.person.choose("Which model?", &choices).await.ok_or(Halt::Declined)?].clone())
            }
        }
    }

    async fn unlisted_model(&mut self, earlier: Option<String>) -> Result<String, Halt> {
        let mut name = self.given.model.clone().or(earlier);
        if name.is_none() && self.person.is_present() {
            let typed = self.answer("The server lists no models. Model name", false).await?;
            name = typed.map(|typed| typed.expose_secret().to_owned());
        }
        let hint = "check the address, which usually ends in /v1; if it is right, name a model with --model";
        Ok(name.ok_or_else(|| Fault::new("the server lists no models").hint(hint))?)
    }

    /// `None` for an empty answer.
    async fn answer(&mut self, label: &str, masked: bool) -> Result<Option<SecretString>, Halt> {
        let typed = self.person.ask(label, masked).await.ok_or(Halt::Declined)?;
        Ok(Some(typed.expose_secret().trim()).filter(|text| !text.is_empty()).map(SecretString::from))
    }
}

/// The smallest request that shows whether the key and the model work.
async fn say_hello(settings: &ModelSettings, link: &Link) -> Result<(), ModelError> {
    let mut conversation = Conversation::new("Answer in one word.".into(), Vec::new());
    conversation.push(Message::user("Hello"));
    conversation.limit_reply(Some(16));
    let model = Model::connect_with(settings, link.clone())?;
    model.complete(&mut conversation, None, &mut drop, &CancellationToken::new()).await.map(drop)
}

fn refused(provider: &Provider, error: ModelError) -> Fault {
    let hint = match &error {
        ModelError::Unauthorized { variable: None, .. } => {
            Some(format!("give a key: `hwcode login {} --token`", provider.id))
        }
        ModelError::Unauthorized { .. } => Some("check the key; nothing was stored".into()),
        ModelError::Unreachable { cause, .. } if cause.contains("certificate") => error.hint(),
        ModelError::Unreachable { .. } | ModelError::NotAnApi { .. } | ModelError::Redirected { .. } => {
            Some("check that the server is running, or give another address with --base-url".into())
        }
        ModelError::UnknownModel { .. } => Some("name another with --model".into()),
        _ => error.hint(),
    };
    Fault::new("cannot sign in").cause(error).maybe_hint(hint)
}
