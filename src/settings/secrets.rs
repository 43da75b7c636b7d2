//! The model's key, and the other values that must reach neither the model nor its commands.

use std::collections::{BTreeMap, HashMap};

use hwcode_core::Fault;
use hwcode_guard::{ExposeSecret, Redactor, SecretString};
use hwcode_secrets::{Secret, Source, secrets_in_setting};

use super::{Places, Settings, dotenv, file, logins};

#[derive(Clone)]
pub struct Secrets {
    hidden_names: Vec<String>,
    values: Vec<(String, SecretString)>,
    found: Vec<Secret>,
    env: BTreeMap<String, SecretString>,
    dotenv: BTreeMap<String, SecretString>,
}

impl Secrets {
    pub fn find(places: &Places, settings: &Settings) -> Result<Secrets, Fault> {
        let as_text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        Secrets::among(std::env::vars_os().filter_map(as_text).collect(), places, settings)
    }

    /// The project's `.env` is never added to the environment, so it can change nothing else of ours.
    pub fn among(env: BTreeMap<String, String>, places: &Places, settings: &Settings) -> Result<Secrets, Fault> {
        let dotenv = dotenv::parse(&file::read_lossy(&places.dotenv())?);

        let key_name = &settings.model.api_key_env;

        // Only the secrets that the user's shell loaded from the file. Its other lines are ordinary settings.
        let loaded = dotenv.iter().filter(|(name, value)| {
            env.get(name) == Some(value) && !secrets_in_setting(name, value, Source::SecretFile).is_empty()
        });
        let names = loaded.map(|(name, _)| name).chain([key_name]);
        let hidden_names = names.filter(|name| !name.is_empty()).cloned().collect();

        let found = logins::find(env.iter(), places);
        let dotenv = dotenv.into_iter().map(|(name, value)| (name, value.into())).collect();
        let env = env.into_iter().map(|(name, value)| (name, value.into())).collect();
        let mut secrets = Secrets { hidden_names, values: Vec::new(), found, env, dotenv };
        secrets.variable(key_name).into_iter().for_each(|key| secrets.add(Some(key_name), key));
        Ok(secrets)
    }

    /// The variables that a workflow keeps for its own commands. From here on they are hidden and redacted.
    pub fn reserve(&mut self, names: impl IntoIterator<Item = impl ToString>) -> BTreeMap<String, SecretString> {
        let names: Vec<_> = names.into_iter().map(|name| name.to_string()).collect();
        let set = names.iter().filter_map(|name| Some((name.clone(), self.env.get(name)?.clone())));
        let reserved: BTreeMap<_, _> = set.collect();
        self.values.extend(reserved.clone());
        self.hidden_names.extend(names);
        reserved
    }

    /// From the environment, or else from `.env`. An empty one is not set.
    pub fn variable(&self, name: &str) -> Option<SecretString> {
        let candidates = [&self.env, &self.dotenv].into_iter().filter_map(|variables| variables.get(name));
        candidates.map(|value| value.expose_secret().trim()).find(|value| !value.is_empty()).map(SecretString::from)
    }

    /// The model's key or token, and the variable that held it. From here on they are redacted and hidden.
    pub fn add(&mut self, variable: Option<&str>, secret: SecretString) {
        self.values.insert(0, (variable.unwrap_or("sign-in").to_owned(), secret));
        self.hidden_names
            .extend(variable.filter(|name| !self.hidden_names.iter().any(|it| it == name)).map(str::to_owned));
    }

    /// Variables that no command gets, beyond those whose names look secret.
    pub fn hidden_names(&self) -> Vec<String> {
        self.hidden_names.clone()
    }

    /// The variables that hold a web address, among which are the user's package registries.
    pub fn addresses(&self) -> HashMap<String, String> {
        let values = self.env.iter().map(|(name, value)| (name, value.expose_secret()));
        values
            .filter(|(_, value)| value.contains("://"))
            .map(|(name, value)| (name.clone(), value.to_owned()))
            .collect()
    }

    /// One that knows all of these, and no file of the project yet.
    pub fn redactor(&self) -> Redactor {
        let redactor = Redactor::new(self.values.clone());
        redactor.learn_found(self.found.clone());
        redactor
    }
}
