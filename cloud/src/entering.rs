//! From what a person types or pipes in, to a profile.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::Read;
use std::path::Path;

use hwcode_core::typed::{self, Most};
use hwcode_core::{Fault, PrivateField, excerpt, one_line};
use hwcode_sandbox::expand_home;
use hwcode_vault::{ExposeSecret, Profile, SecretString, Zeroizing};
use serde_json::{Map, Value};

use crate::catalog::{CredentialField, Prompt, kebab};
use crate::login::{LOGIN, PROFILE, ROLE, as_reference};
use crate::{Ask, Provider, is_reference};

const LARGEST: Most = Most(64 << 10, "give the credentials or the password alone");

/// All that a file or a pipe of credentials holds.
pub fn secret_text(name: &dyn Display, source: impl Read) -> Result<Zeroizing<String>, Fault> {
    typed::decode(name, &Zeroizing::new(typed::drain(name, source, LARGEST)?)).map(Zeroizing::new)
}

/// The questions by which a person enters a profile.
pub struct Form<'f> {
    provider: &'f Provider,
    fields: Vec<&'static CredentialField>,
    /// Each is asked for unless it is known.
    region: Option<&'f str>,
    label: Option<&'f str>,
}

impl<'f> Form<'f> {
    /// For `hwcode vault add`.
    pub fn whole(provider: &'f Provider, (region, label): (Option<&'f str>, Option<&'f str>)) -> Self {
        let fields = provider.access().fields.iter().filter(|field| field.prompt != Prompt::Never).collect();
        Self { provider, fields, region, label }
    }

    /// For the middle of a run, where only what is needed is asked.
    pub(crate) fn short(provider: &'f Provider) -> Self {
        let fields = provider.access().fields.iter().filter(|field| field.prompt == Prompt::Always).collect();
        Self { provider, fields, region: None, label: Some("") }
    }

    /// `None` if nobody is there, or the person declines.
    pub async fn ask(&self, person: &dyn Ask, text: &str, home: &Path) -> Option<Result<Profile, Fault>> {
        let open = |label| PrivateField { label, masked: false, required: false };
        let mut questions: Vec<_> = self.fields.iter().copied().map(question).collect();
        questions.extend(self.region.is_none().then(|| open(format!("Region [{}]", self.provider.access().region))));
        questions.extend(self.label.is_none().then(|| open("Label (optional)".to_owned())));
        let answers = person.ask(text.into(), questions).await?;
        let mut typed = answers.iter().map(ExposeSecret::expose_secret);
        let names = self.fields.iter().map(|field| field.name.clone());
        let mut values: BTreeMap<_, _> = names.zip(&mut typed).map(|(name, value)| (name, value.into())).collect();
        let region = self.region.or_else(|| typed.next()).unwrap_or_default();
        let label = self.label.or_else(|| typed.next()).unwrap_or_default();
        let first = answers.first()?.expose_secret().trim();
        for field in &self.provider.access().fields {
            if !values.contains_key(&field.name) && field.needed_after.as_ref().is_some_and(|it| first.starts_with(it))
            {
                values.insert(field.name.clone(), person.ask(text.into(), vec![question(field)]).await?.pop()?);
            }
        }
        Some(build(self.provider, values, region, label, home))
    }
}

fn question(field: &CredentialField) -> PrivateField {
    PrivateField {
        label: if field.optional { format!("{} (optional)", field.label) } else { field.label.clone() },
        masked: !field.public && !field.key_file,
        required: !field.optional,
    }
}

/// `NAME=VALUE` lines or a JSON object. A name may have a prefix, so a vendor's own variables and files will do.
pub fn profile_from_text(
    provider: &Provider,
    text: &str,
    (region, label): (Option<&str>, Option<&str>),
    home: &Path,
) -> Result<Profile, Fault> {
    let text = text.trim();
    let access = provider.access();
    let mut pairs = pairs_in(text)?;
    let is_key_file = pairs.iter().any(|(name, _)| name == "type");
    if let Some(field) = access.fields.iter().find(|field| field.key_file && is_key_file) {
        pairs = vec![(field.name.clone(), text.into())];
    }
    let mut values = BTreeMap::new();
    for (index, (given, value)) in pairs.into_iter().enumerate() {
        let given = kebab(&given).replace('-', "_");
        let ends_in = |name: &str| format!("_{given}").ends_with(&format!("_{name}"));
        // What stands before the `=` may be a secret pasted by mistake, so it is not repeated.
        let unfit = |why: &str| Fault::usage(format!("entry {} {why}", index + 1)).hint(expected(provider));
        let field = access.fields.iter().find(|it| ends_in(&it.name) || it.aliases.0.iter().any(|it| ends_in(it)));
        let name =
            match field.map(|field| field.name.as_str()).or(["region", "label"].into_iter().find(|it| ends_in(it))) {
                _ if access.ignored.has(&given) => continue,
                name => name.ok_or_else(|| unfit("has an unknown name"))?,
            };
        let earlier = values.insert(name.to_owned(), value.clone());
        if earlier.is_some_and(|earlier| earlier.expose_secret() != value.expose_secret()) {
            return Err(unfit("repeats a name"));
        }
    }
    let [own_region, own_label] = ["region", "label"].map(|name| values.remove(name).unwrap_or_default());
    let (region, label) = (region.unwrap_or(own_region.expose_secret()), label.unwrap_or(own_label.expose_secret()));
    build(provider, values, region, label, home)
}

fn pairs_in(text: &str) -> Result<Vec<(String, SecretString)>, Fault> {
    if text.starts_with('{') {
        let object = json_object(text)?;
        // As `aws sts` prints them.
        let object = object.get("Credentials").and_then(Value::as_object).unwrap_or(&object);
        return Ok(object.iter().map(|(name, value)| (name.clone(), value.as_str().unwrap_or("").into())).collect());
    }
    let lines = text.lines().map(str::trim).enumerate();
    let pair = |(index, line): (usize, &str)| {
        let (name, value) = line.trim_start_matches("export ").split_once('=').ok_or_else(|| {
            Fault::usage(format!("line {} is not NAME=VALUE", index + 1)).hint("give one field on each line")
        })?;
        let value = value.trim();
        let is_bare = typed::unquoted(value) == value;
        let value = value.split_once(" #").filter(|_| is_bare).map_or(value, |(value, _comment)| value.trim_end());
        Ok((name.trim().to_owned(), typed::unquoted(value).into()))
    };
    lines.filter(|(_, line)| !line.is_empty() && !line.starts_with(['#', '['])).map(pair).collect()
}

fn json_object(text: &str) -> Result<Map<String, Value>, Fault> {
    serde_json::from_str(text).map_err(|error| {
        let place = format!("line {}, column {}", error.line(), error.column());
        Fault::usage("the credentials are not a JSON object").cause(place).hint("give the file as it was downloaded")
    })
}

fn expected(provider: &Provider) -> String {
    let name = |field: &CredentialField| format!("{}{}", field.name, if field.optional { " (optional)" } else { "" });
    format!(
        "{} takes {}",
        provider.title,
        provider.access().fields.iter().filter(|it| !it.label.is_empty()).map(name).collect::<Vec<_>>().join(", ")
    )
}

fn build(
    provider: &Provider,
    mut given: BTreeMap<String, SecretString>,
    region: &str,
    label: &str,
    home: &Path,
) -> Result<Profile, Fault> {
    given.retain(|_, value| !value.expose_secret().trim().is_empty());
    let has_keys = provider.access().fields.iter().any(|field| !field.public && given.contains_key(&field.name));
    if given.contains_key(ROLE) && !has_keys && !given.contains_key(PROFILE) {
        given.insert(LOGIN.0.into(), LOGIN.1.into());
    }
    let is_own_login = given.contains_key(PROFILE) || given.contains_key(LOGIN.0);
    if is_own_login && has_keys {
        return Err(Fault::usage("there are both keys and a login of your own").hint("give one or the other"));
    }
    if given.get(LOGIN.0).is_some_and(|value| value.expose_secret().trim() != LOGIN.1) {
        return Err(Fault::usage(format!("`{}` can only be `{}`", LOGIN.0, LOGIN.1)).hint(expected(provider)));
    }
    let mut fields = BTreeMap::new();
    for field in &provider.access().fields {
        let value = given.remove(&field.name).unwrap_or_default();
        let unfit = |why: &str| Fault::usage(format!("`{}` {why}", field.name)).hint(expected(provider));
        match value.expose_secret().trim() {
            "" if field.optional || is_own_login => {}
            "" => return Err(unfit("is missing")),
            value if field.key_file => fields.extend(google_key(field, value, home)?),
            // Values go into the CLIs' own files as they are.
            value if value.contains(|c: char| c.is_control() || c.is_whitespace() || "\"\\'“”‘’".contains(c)) =>
            {
                return Err(unfit("holds a space, a quote or a control character"));
            }
            value => drop(fields.insert(field.name.clone(), value.into())),
        }
    }
    // A login has a region of its own.
    let region = Some(region.trim()).filter(|it| !it.is_empty() || is_own_login).unwrap_or(&provider.access().region);
    if !region.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
        let example = &provider.access().region;
        return Err(Fault::usage("the region is not a region's name").hint(format!("write it as in {example}")));
    }
    let label = one_line(label);
    let profile = Profile::new(provider.name.into(), region.to_lowercase(), excerpt(&label, 60), fields);
    Ok(if is_own_login { as_reference(profile) } else { profile })
}

/// The key, and those of its parts that are needed or must be redacted on their own.
fn google_key(field: &CredentialField, given: &str, home: &Path) -> Result<Vec<(String, SecretString)>, Fault> {
    let mut text = Zeroizing::new(given.to_owned());
    if !given.starts_with('{') {
        // A terminal puts quotes around the path of a file that is dropped on it.
        let given = typed::unquoted(given);
        let path = expand_home(Path::new(given), home);
        // What was given may be a secret in the wrong place, so it is not repeated.
        let unnamed = |fault| Fault { what: "cannot read the key file".into(), ..fault };
        text = secret_text(&"the key file", Zeroizing::new(typed::bytes(&path, LARGEST).map_err(unnamed)?).as_slice())?;
    }
    let text = text.as_str();
    let key = json_object(text)?;
    let part = |name: &str| Some((name.to_owned(), key.get(name)?.as_str()?.into()));
    let needed: &[&str] = match key.get("type").and_then(Value::as_str) {
        Some("service_account") => &["private_key", "client_email", "project_id"],
        Some("authorized_user") => &["refresh_token", "client_secret"],
        // The other kinds can name a program for the CLI to run.
        _ => &[],
    };
    let parts = needed.iter().copied().map(part).collect::<Option<Vec<_>>>().filter(|parts| !parts.is_empty());
    let parts = parts.ok_or_else(|| {
        Fault::usage("that is not a service account's key, nor a user's default credentials")
            .hint("for another kind, set GOOGLE_APPLICATION_CREDENTIALS and run `hwcode vault add google --login`")
    })?;
    let project = part("quota_project_id").map(|(_, project)| ("project_id".to_owned(), project));
    Ok(project.into_iter().chain(parts).chain([(field.name.clone(), text.into())]).collect())
}

/// A password as a file or a pipe holds it.
pub fn first_line(text: &str) -> SecretString {
    text.lines().next().unwrap_or_default().into()
}

/// All that is ever shown of a profile. `ordinal` counts from 1 among its provider's.
pub fn profile_line(profile: &Profile, ordinal: usize) -> String {
    let start = if is_reference(&profile.id) { login_of(profile) } else { format!("[{ordinal}]") };
    let region = Some(&profile.region).filter(|region| !region.is_empty()).map(|region| format!("Region: {region}"));
    let label = Some(profile.label.clone()).filter(|label| !label.is_empty());
    [start].into_iter().chain(region).chain(label).collect::<Vec<_>>().join(" · ")
}

/// What a profile points to. Empty if it holds keys and nothing else.
pub fn login_of(profile: &Profile) -> String {
    let field = |name: &str| profile.fields.get(name).map(ExposeSecret::expose_secret);
    let login = field(PROFILE).map(|name| format!("profile {name}")).or(field(LOGIN.0).map(|it| format!("{it} login")));
    login.into_iter().chain(field(ROLE).map(|role| format!("role {role}"))).collect::<Vec<_>>().join(", ")
}
