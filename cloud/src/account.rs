//! A profile, in the forms in which its provider's programs take it.

use std::ffi::OsString;
use std::path::Path;

use hwcode_core::Fault;
use hwcode_vault::{ExposeSecret, Profile, SecretString, Zeroizing};
use indexmap::IndexMap;

use crate::catalog::Setup;
use crate::cloud::LoginFiles;
use crate::{Provider, Room};

pub(crate) type Environment = Vec<(OsString, OsString)>;

#[derive(Clone)]
pub struct Account {
    pub provider: &'static Provider,
    pub profile: Profile,
    /// From the user's own settings.
    pub endpoint: Option<String>,
    /// Of the user's own login, where the CLI takes it in no other form.
    pub(crate) files: LoginFiles,
}

impl Account {
    /// Writes the CLI's files into the room, and returns its variables.
    pub fn furnish(&self, room: &Room) -> Result<Environment, Fault> {
        self.files.iter().try_for_each(|(name, bytes)| room.put(name, bytes).map(drop))?;
        for (name, text) in self.setups().flat_map(|setup| &setup.files) {
            room.put(name, Zeroizing::new(self.fill(text, &room.home)).as_bytes())?;
        }
        Ok(self.setups().flat_map(|setup| self.variables(&setup.env, room)).collect())
    }

    /// What programs built on the provider's SDK need besides, such as Terraform's providers.
    pub fn sdk_env(&self, room: &Room) -> Environment {
        self.variables(&self.provider.access().sdk_env, room)
    }

    pub(crate) fn endpoint_env(&self, room: &Room) -> Environment {
        let setup = self.endpoint.as_ref().map(|_| &self.provider.access().with_endpoint);
        setup.map(|setup| self.variables(&setup.env, room)).unwrap_or_default()
    }

    /// A field, or `region`.
    pub(crate) fn has(&self, name: &str) -> bool {
        if name == "region" { !self.profile.region.is_empty() } else { self.profile.fields.contains_key(name) }
    }

    pub(crate) fn set(&mut self, name: &str, value: &str) {
        match name {
            "region" => self.profile.region = value.into(),
            _ => _ = self.profile.fields.insert(name.into(), value.into()),
        }
    }

    /// Each as `--flag=value`.
    pub(crate) fn args(&self) -> impl Iterator<Item = String> {
        self.setups().flat_map(|setup| &setup.args).map(|text| self.fill(text, Path::new("")))
    }

    /// For the redactor.
    pub fn secrets(&self) -> impl Iterator<Item = (String, SecretString)> {
        let fields = &self.provider.access().fields;
        let is_public = |name: &str| fields.iter().any(|it| it.public && it.name == name);
        let secret = self.profile.fields.iter().filter(move |(name, _)| !is_public(name));
        secret.map(|(name, value)| (format!("credential:{name}"), value.clone()))
    }

    fn setups(&self) -> impl Iterator<Item = &'static Setup> {
        let access = self.provider.access();
        let by_field = access.with_field.iter().filter(|(field, _)| self.has(field)).map(|(_, setup)| setup);
        std::iter::once(&access.setup).chain(by_field).chain(self.endpoint.is_some().then_some(&access.with_endpoint))
    }

    fn variables(&self, templates: &IndexMap<String, String>, room: &Room) -> Environment {
        let filled = templates.iter().map(|(name, text)| (name.into(), OsString::from(self.fill(text, &room.home))));
        filled.filter(|(_, value)| !value.is_empty()).collect()
    }

    /// In one pass, so that a value is never read as a template.
    pub(crate) fn fill(&self, template: &str, home: &Path) -> String {
        let endpoint = self.endpoint.as_deref().unwrap_or_default();
        let mut pieces = template.split('{');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let is_name = |name: &str| name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
            let Some((name, rest)) = piece.split_once('}').filter(|(name, _)| is_name(name)) else {
                text.extend(["{", piece]);
                continue;
            };
            let home = home.to_string_lossy();
            let value: &str = match name {
                "home" => &home,
                "region" => &self.profile.region,
                "endpoint" => endpoint,
                "endpoint_host" => endpoint.split_once("://").map_or(endpoint, |(_, host)| host),
                field => self.profile.fields.get(field).map_or("", ExposeSecret::expose_secret),
            };
            text.extend([value, rest]);
        }
        text
    }
}
