//! The `.mcp.json` format, which other agents read too. Keys that are not known here are theirs, and are left alone.

use std::collections::BTreeMap;
use std::path::Path;

use hwcode_core::one_line;
use hwcode_guard::{Ceiling, SecretString, is_host_pattern};
use hwcode_sandbox::Globs;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use url::Url;

use super::launcher::Launch;
use super::{Confinement, Local, ServerSpec, Transport};

const SERVERS: &str = "mcpServers";
const VERSION: u64 = 1;
const LONGEST_NAME: usize = 40;

/// A whole file, with all that it holds.
pub struct File(Map<String, Value>);

#[derive(Deserialize)]
struct Entry {
    #[serde(rename = "type")]
    kind: Option<String>,
    command: Option<String>,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    env: BTreeMap<String, Value>,
    url: Option<String>,
    #[serde(default)]
    headers: BTreeMap<String, Value>,
    network: Option<Value>,
    write: Option<Vec<String>>,
    sandbox: Option<bool>,
}

/// Where a file comes from, and what its `${VARIABLES}` are.
pub struct Source<'a> {
    pub origin: &'a str,
    /// The user's home, if the file is their own.
    pub home: Option<&'a Path>,
    pub project: &'a Path,
    pub variable: &'a dyn Fn(&str) -> Option<String>,
}

impl File {
    pub fn parse(text: &str) -> Result<File, String> {
        let text = Some(text.trim_start_matches('\u{feff}')).filter(|text| !text.trim().is_empty()).unwrap_or("{}");
        let file: Map<String, Value> =
            serde_json::from_str(text).map_err(|error| format!("it is not a JSON object: {error}"))?;
        if file.get("version").and_then(Value::as_u64).is_some_and(|version| version > VERSION) {
            return Err(format!("it is of a later version than {VERSION}; update hwcode to read it"));
        }
        match file.get(SERVERS) {
            None if file.keys().all(|key| key == "version") => Ok(File(file)),
            Some(Value::Object(_)) => Ok(File(file)),
            _ => Err(format!("it needs an object `{SERVERS}`, with a key for each server")),
        }
    }

    /// With those that are turned off.
    pub fn entries(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.0.get(SERVERS).and_then(Value::as_object).into_iter().flatten()
    }

    /// Sets or removes a server, and returns what had its name.
    pub fn set(&mut self, name: &str, entry: Option<Value>) -> Option<Value> {
        let servers = self.0.entry(SERVERS).or_insert(json!({})).as_object_mut()?;
        match entry {
            Some(entry) => servers.insert(name.to_owned(), entry),
            None => servers.shift_remove(name),
        }
    }

    pub fn text(&self) -> String {
        format!("{:#}\n", Value::Object(self.0.clone()))
    }
}

pub fn check_name(name: &str) -> Result<(), String> {
    match name == super::catalogue::plain_name(name) && (1..=LONGEST_NAME).contains(&name.len()) {
        true => Ok(()),
        false => Err(format!(
            "a server's name is up to {LONGEST_NAME} letters and digits, with `-` or single `_` between them"
        )),
    }
}

/// What an entry starts or connects to, as it is written, so with no variable's value.
pub fn describe(entry: &Value) -> String {
    let words = [&entry["url"], &entry["command"]].into_iter().chain(entry["args"].as_array().into_iter().flatten());
    one_line(&words.filter_map(Value::as_str).collect::<Vec<_>>().join(" "))
}

/// The names of the variables whose values an entry is given.
pub fn variables_of(entry: &Value) -> Vec<String> {
    let text = entry.to_string();
    let mut names: Vec<_> =
        text.split("${").skip(1).filter_map(|rest| Some(rest.split([':', '}']).next()?.to_owned())).collect();
    names.sort();
    names.dedup();
    names
}

impl Source<'_> {
    pub fn spec(&self, name: &str, entry: &Value) -> Result<ServerSpec, String> {
        if entry["disabled"] == true {
            return Err("it is turned off".to_owned());
        }
        let name = super::catalogue::plain_name(name);
        check_name(&name)?;
        let entry = Entry::deserialize(entry).map_err(|error| error.to_string())?;
        let kind = entry.kind.as_deref().map(|kind| kind.to_ascii_lowercase().replace(['-', '_'], ""));
        let transport = match (kind.as_deref(), &entry.command, &entry.url) {
            (None | Some("stdio"), Some(command), None) => Transport::Stdio(self.local(command, &entry)?),
            (None | Some("http" | "streamablehttp"), None, Some(url)) => {
                let url = self.expand(url)?;
                Url::parse(&url)
                    .ok()
                    .filter(|url| matches!(url.scheme(), "http" | "https"))
                    .ok_or("its `url` is not a web address")?;
                Transport::Http { url, headers: self.secrets(&entry.headers)? }
            }
            (Some("sse"), ..) => {
                return Err(
                    "it uses the retired SSE transport; give its streamable HTTP address, which often ends in /mcp"
                        .into(),
                );
            }
            _ => return Err("give either a `command`, or a `url` with the type `http`".to_owned()),
        };
        // In a repository's folder `npx` and `python -m` would run that repository's code, with this server's keys.
        let folder = self.home.map(Path::to_owned);
        Ok(ServerSpec { name, origin: self.origin.to_owned(), transport, folder })
    }

    fn local(&self, command: &str, entry: &Entry) -> Result<Local, String> {
        let argument = |written: &String| {
            if written == "." { Ok(self.project.display().to_string()) } else { self.expand(written) }
        };
        let (command, args) = (self.expand(command)?, entry.args.iter().map(argument).collect::<Result<Vec<_>, _>>()?);
        let (folder, project) = (self.home.unwrap_or(self.project), self.project);
        let launch = Launch { command: &command, args: &args, folder, project };
        let is_project_code = self.home != Some(project) && launch.runs_project_code();
        let usual = if is_project_code { Ceiling::Local } else { Ceiling::Any };
        let confinement = match entry.sandbox {
            Some(false) if self.home.is_none() => {
                return Err("only your own file can take a server out of the sandbox".into());
            }
            Some(false) if entry.network.is_some() || entry.write.is_some() => {
                return Err("outside the sandbox nothing would hold it to `network` or `write`".to_owned());
            }
            Some(false) => None,
            _ => {
                let write = entry
                    .write
                    .as_ref()
                    .map_or(Ok(Globs::everything()), Globs::new)
                    .map_err(|error| error.to_string())?;
                Some(Confinement {
                    write,
                    network: entry.network.as_ref().map_or(Ok(usual), ceiling)?,
                    readable: Vec::new(),
                })
            }
        };
        Ok(Local { command, args, is_project_code, env: self.secrets(&entry.env)?, confinement })
    }

    fn secrets(&self, written: &BTreeMap<String, Value>) -> Result<Vec<(String, SecretString)>, String> {
        let expanded = |value: &Value| value.as_str().map_or_else(|| Ok(value.to_string()), |text| self.expand(text));
        written.iter().map(|(name, value)| Ok((name.clone(), expanded(value)?.into()))).collect()
    }

    /// `${NAME}` and `${NAME:-default}`.
    fn expand(&self, written: &str) -> Result<String, String> {
        let mut parts = written.split("${");
        parts.next().map(str::to_owned).map_or(Ok(String::new()), |start| {
            parts.try_fold(start, |done, part| {
                let (inside, rest) = part.split_once('}').ok_or("a `${` has no `}`")?;
                let (name, default) =
                    inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
                let value = match name {
                    "HWCODE_PROJECT" => Some(self.project.display().to_string()),
                    _ => (self.variable)(name).filter(|value| !value.is_empty()).or(default.map(str::to_owned)),
                };
                Ok(done + &value.ok_or_else(|| format!("it needs the variable {name}, which is not set"))? + rest)
            })
        })
    }
}

fn ceiling(written: &Value) -> Result<Ceiling, String> {
    let hosts = Vec::<String>::deserialize(written).ok().filter(|hosts| hosts.iter().all(|host| is_host_pattern(host)));
    match written.as_str().map(str::to_ascii_lowercase).as_deref() {
        Some("none") => Ok(Ceiling::None),
        Some("local") => Ok(Ceiling::Local),
        Some("any") => Ok(Ceiling::Any),
        _ => hosts.map(Ceiling::Hosts).ok_or("its `network` is none, local, any or a list of hosts".to_owned()),
    }
}

/// How far a server is held, in a few words.
pub fn holding(spec: &ServerSpec) -> String {
    let Confinement { write, network, .. } = match &spec.transport {
        Transport::Http { .. } => return "remote".to_owned(),
        Transport::Stdio(Local { confinement: None, .. }) => return "outside the sandbox".to_owned(),
        Transport::Stdio(Local { confinement: Some(own), .. }) => own,
    };
    let network = match network {
        Ceiling::None => "none".to_owned(),
        Ceiling::Local => "local".to_owned(),
        Ceiling::Any => "any".to_owned(),
        Ceiling::Hosts(hosts) => hosts.join(", "),
    };
    format!(
        "sandboxed, network: {network}, writes: {}",
        if write.is_everything() { "the project".to_owned() } else { write.to_string() }
    )
}
