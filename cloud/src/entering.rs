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

use crate::Provider;
use crate::catalog::{CredentialField, kebab};

const LARGEST: Most = Most(64 << 10, "give the credentials or the password alone");

/// All that a file or a pipe of credentials holds.
pub fn secret_text(name: &dyn Display, source: impl Read) -> Result<Zeroizing<String>, Fault> {
    typed::decode(name, &Zeroizing::new(typed::drain(name, source, LARGEST)?)).map(Zeroizing::new)
}

/// The provider's own fields, then the region and the label unless they are already known.
pub fn profile_fields(provider: &Provider, region: Option<&str>, label: Option<&str>) -> Vec<PrivateField> {
    let access = provider.access();
    let own = access.fields.iter().map(|field| PrivateField {
        label: if field.optional { format!("{} (optional)", field.label) } else { field.label.clone() },
        masked: !field.public && !field.key_file,
        required: !field.optional,
    });
    let region = region.is_none().then(|| format!("Region [{}]", access.region));
    let label = label.is_none().then(|| "Label (optional)".to_owned());
    let open = |label| PrivateField { label, masked: false, required: false };
    own.chain(region.into_iter().chain(label).map(open)).collect()
}

/// `answers` belong to [`profile_fields`] with the same `region` and `label`.
pub fn profile_from_answers(
    provider: &Provider,
    answers: &[SecretString],
    (region, label): (Option<&str>, Option<&str>),
    home: &Path,
) -> Result<Profile, Fault> {
    let mut answers = answers.iter().map(ExposeSecret::expose_secret);
    let names = provider.access().fields.iter().map(|field| field.name.clone());
    let values = names.zip(&mut answers).map(|(name, value)| (name, value.into())).collect();
    let region = region.or_else(|| answers.next()).unwrap_or_default();
    build(provider, values, region, label.or_else(|| answers.next()).unwrap_or_default(), home)
}

/// `NAME=VALUE` lines or a JSON object. A name may have a prefix, so a vendor's own variables and files will do.
pub fn profile_from_text(
    provider: &Provider,
    text: &str,
    (region, label): (Option<&str>, Option<&str>),
    home: &Path,
) -> Result<Profile, Fault> {
    let text = text.trim();
    let fields = &provider.access().fields;
    let mut pairs = pairs_in(text)?;
    if let Some(field) = fields.iter().find(|field| field.key_file && pairs.iter().any(|(name, _)| name == "type")) {
        pairs = vec![(field.name.clone(), text.into())];
    }
    let names: Vec<&str> = fields.iter().map(|field| field.name.as_str()).chain(["region", "label"]).collect();
    let mut values = BTreeMap::new();
    for (index, (given, value)) in pairs.into_iter().enumerate() {
        let given = format!("_{}", kebab(&given).replace('-', "_"));
        // What stands before the `=` may be a secret pasted by mistake, so it is not repeated.
        let unfit = |why: &str| Fault::usage(format!("entry {} {why}", index + 1)).hint(expected(provider));
        let name = names.iter().find(|name| given.ends_with(&format!("_{name}")));
        if values.insert(name.ok_or_else(|| unfit("has an unknown name"))?.to_string(), value).is_some() {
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
    format!("{} takes {}", provider.title, provider.access().fields.iter().map(name).collect::<Vec<_>>().join(", "))
}

fn build(
    provider: &Provider,
    mut given: BTreeMap<String, SecretString>,
    region: &str,
    label: &str,
    home: &Path,
) -> Result<Profile, Fault> {
    let mut fields = BTreeMap::new();
    for field in &provider.access().fields {
        let value = given.remove(&field.name).unwrap_or_default();
        let unfit = |why: &str| Fault::usage(format!("`{}` {why}", field.name)).hint(expected(provider));
        match value.expose_secret().trim() {
            "" if field.optional => {}
            "" => return Err(unfit("is missing")),
            value if field.key_file => fields.extend(service_account(field, value, home)?),
            // Values go into the CLIs' own files as they are.
            value if value.contains(|c: char| c.is_control() || c.is_whitespace() || "\"\\'“”‘’".contains(c)) =>
            {
                return Err(unfit("holds a space, a quote or a control character"));
            }
            value => drop(fields.insert(field.name.clone(), value.into())),
        }
    }
    let region = Some(region.trim()).filter(|region| !region.is_empty()).unwrap_or(&provider.access().region);
    if !region.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
        let example = &provider.access().region;
        return Err(Fault::usage("the region is not a region's name").hint(format!("write it as in {example}")));
    }
    let label = one_line(label);
    Ok(Profile::new(provider.name.into(), region.to_lowercase(), excerpt(&label, 60), fields))
}

/// The key, and those of its parts that are needed or must be redacted on their own.
fn service_account(field: &CredentialField, given: &str, home: &Path) -> Result<Vec<(String, SecretString)>, Fault> {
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
    // Other kinds of key can name a program for the CLI to run.
    let is_fit = key.get("type").is_some_and(|kind| kind == "service_account");
    let part = |name: &str| Some((name.to_owned(), key.get(name)?.as_str().filter(|_| is_fit)?.into()));
    let parts = ["private_key", "client_email", "project_id"].map(part).into_iter().collect::<Option<Vec<_>>>();
    let parts = parts.ok_or_else(|| {
        Fault::usage("that is not a service account's key")
            .hint("make one with `gcloud iam service-accounts keys create`")
    })?;
    Ok(parts.into_iter().chain([(field.name.clone(), text.into())]).collect())
}

/// A password as a file or a pipe holds it.
pub fn first_line(text: &str) -> SecretString {
    text.lines().next().unwrap_or_default().into()
}

/// All that is ever shown of a profile. `ordinal` counts from 1 among its provider's.
pub fn profile_line(profile: &Profile, ordinal: usize) -> String {
    let label = if profile.label.is_empty() { String::new() } else { format!(" · {}", profile.label) };
    format!("[{ordinal}] · Region: {}{label}", profile.region)
}
