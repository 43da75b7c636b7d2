//! Puts the layers on top of one another, and remembers where each value came from.

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;

use hwcode_core::Fault;
use hwcode_guard::Preset;
use serde::Serialize;
use serde_json::Value;

use super::fields::Field;
use super::file::{self, Setting};
use super::policy::{self, Ceiling};
use super::value::Kind;
use super::{Places, Settings};
use crate::trust;

/// What the command line says.
#[derive(Debug, Clone, Default)]
pub struct Overrides {
    pub profile: Option<String>,
    /// `key=value`
    pub set: Vec<String>,
    pub model: Option<String>,
    pub preset: Option<Preset>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "origin", rename_all = "kebab-case")]
pub enum Origin {
    Default,
    User { file: String, line: usize },
    Profile { profile: String, file: String, line: usize },
    Project { file: String, line: usize },
    CommandLine { flag: &'static str },
    Policy { file: String },
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Origin::Default => f.write_str("default"),
            Origin::User { file, line } => write!(f, "user, {file}:{line}"),
            Origin::Profile { profile, file, line } => write!(f, "profile {profile}, {file}:{line}"),
            Origin::Project { file, line } => write!(f, "project, {file}:{line}"),
            Origin::CommandLine { flag } => f.write_str(flag),
            Origin::Policy { file } => write!(f, "policy, {file}"),
        }
    }
}

#[derive(Debug)]
pub struct Loaded {
    pub settings: Settings,
    /// By key. A key that is missing has its default.
    pub origins: HashMap<&'static str, Origin>,
    /// One line for each thing in the project's settings that was left out.
    pub notices: Vec<String>,
    /// The project's file, if it needs trust, whether or not it has it.
    pub widening: Option<Widening>,
    /// Those that the policy allows, for a change during a session.
    pub presets: Vec<Preset>,
}

#[derive(Debug)]
pub struct Widening {
    pub file: PathBuf,
    pub text: String,
    /// Each completes "It …".
    pub asks: Vec<String>,
}

pub fn load(places: &Places, overrides: &Overrides) -> Result<Loaded, Fault> {
    let mut stack = Stack { tree: Settings::default().tree(), origins: HashMap::new(), notices: Vec::new() };
    stack.add_user(places.user_settings(), overrides.profile.as_deref())?;
    let widening = places.project_settings().map(|path| stack.add_project(places, path)).transpose()?.flatten();
    for pair in &overrides.set {
        let (key, text) = pair.split_once('=').ok_or_else(|| {
            Fault::usage(format!("`--set {pair}` has no value")).hint("write it as in --set model.temperature=0")
        })?;
        stack.add_typed(key, text, "--set")?;
    }
    if let Some(model) = &overrides.model {
        stack.add_typed("model.model", model, "--model")?;
    }
    if let Some(preset) = overrides.preset {
        stack.add_typed("preset", preset.name(), "--preset")?;
    }
    let ceilings = policy::ceilings(places)?;
    stack.hold_to(&ceilings)?;
    let mut presets = Preset::ALL.to_vec();
    presets.retain(|preset| ceilings.iter().all(|it| it.field.key != "preset" || it.admits(&preset.name().into())));
    let Stack { tree, origins, notices } = stack;
    let settings =
        serde_json::from_value(tree).map_err(|error| Fault::usage("the settings are invalid").cause(error))?;
    Ok(Loaded { settings, origins, notices, widening, presets })
}

impl Settings {
    /// What needs trust among an eval task's `overrides`, which are held to what a project may set.
    pub fn asks_of_task(&self, overrides: &[String]) -> Result<Vec<String>, Fault> {
        let (tree, mut asks) = (self.tree(), Vec::new());
        for pair in overrides {
            let no_value = || Fault::usage(format!("the override `{pair}` has no value")).hint("write it as KEY=VALUE");
            let (key, text) = pair.split_once('=').ok_or_else(no_value)?;
            let (field, value, _) = file::typed(key, text)?;
            if field.project_may_set(&value, field.value_in(&tree)) {
                continue;
            } else if field.in_project == super::fields::InProject::UsersOwn || field.is_turned_off_by(&value) {
                return Err(Fault::usage(format!("no task may set `{}` to {value}", field.key))
                    .hint("take it out of `overrides`; if you want it, give it yourself with --set"));
            }
            asks.push(format!("sets `{}` to {value}", field.key));
        }
        Ok(asks)
    }
}

struct Stack {
    tree: Value,
    origins: HashMap<&'static str, Origin>,
    notices: Vec<String>,
}

impl Stack {
    fn put(&mut self, field: &'static Field, value: Value, origin: Origin) {
        match (field.kind, field.key.split('.').fold(&mut self.tree, |tree, name| &mut tree[name]), value) {
            (Kind::Rules | Kind::Paths, Value::Array(rules), Value::Array(mut more)) => {
                more.retain(|rule| !rules.contains(rule));
                rules.extend(more);
            }
            (_, place, value) => *place = value,
        }
        self.origins.insert(field.key, origin);
    }

    fn add_user(&mut self, path: PathBuf, profile: Option<&str>) -> Result<(), Fault> {
        let (user, file) = (file::read(&path)?, path.display().to_string());
        for Setting { field, value, line } in user.settings {
            self.put(field, value, Origin::User { file: file.clone(), line });
        }
        let Some(wanted) = profile else { return Ok(()) };
        let Some((_, settings)) = user.profiles.iter().find(|(name, _)| name == wanted) else {
            let names: Vec<_> = user.profiles.iter().map(|(name, _)| name.as_str()).collect();
            let hint = match names.as_slice() {
                [] => format!("add a [profiles.{wanted}] table to {file}"),
                names => format!("{file} has {}", names.join(", ")),
            };
            return Err(Fault::usage(format!("there is no profile `{wanted}`")).hint(hint));
        };
        for Setting { field, value, line } in settings {
            self.put(field, value.clone(), Origin::Profile { profile: wanted.into(), file: file.clone(), line: *line });
        }
        Ok(())
    }

    fn add_project(&mut self, places: &Places, path: PathBuf) -> Result<Option<Widening>, Fault> {
        let (project, file) = (file::read(&path)?, path.display().to_string());
        let is_trusted = || trust::is_trusted(places, &path, &hwcode_snapshot::digest(project.text.as_bytes()));
        let mut asks = Vec::new();
        // A project's welcome stands alone, and takes nothing from the user's.
        if project.settings.iter().any(|setting| setting.field.place().0 == "welcome") {
            self.tree["welcome"] = Settings::default().tree()["welcome"].take();
            self.origins.retain(|key, _| !key.starts_with("welcome."));
        }
        for Setting { field, value, line } in project.settings {
            // The value is the repository's text, so it has no place in a line that people may paste from.
            let left_out = format!("`{}` in {file}:{line} is left out", field.key);
            if !field.project_may_set(&value, field.value_in(&self.tree)) {
                if field.in_project == super::fields::InProject::UsersOwn {
                    self.notices.push(format!("{left_out}: only your own settings can set it."));
                    continue;
                }
                if field.is_turned_off_by(&value) {
                    self.notices.push(format!("{left_out}: only your own settings can turn that off."));
                    continue;
                }
                asks.push(format!("sets `{}` to {value}", field.key));
                if !is_trusted() {
                    self.notices.push(format!("{left_out} until you trust that file. {}.", trust::HOW));
                    continue;
                }
            }
            self.put(field, value, Origin::Project { file: file.clone(), line });
        }
        if !project.profiles.is_empty() {
            self.notices.push(format!("[profiles] in {file} is left out. Profiles belong in your own settings."));
        }
        Ok((!asks.is_empty()).then_some(Widening { file: path, text: project.text, asks }))
    }

    /// A default gives way to the policy. A value that somebody chose is refused, so that they know.
    fn hold_to(&mut self, ceilings: &[Ceiling]) -> Result<(), Fault> {
        for ceiling @ Ceiling { field, values, file } in ceilings {
            let yields = matches!(self.origins.get(field.key), None | Some(Origin::Policy { .. }));
            if ceiling.is_added() || yields && !ceiling.admits(field.value_in(&self.tree)) {
                self.put(field, values[0].clone(), Origin::Policy { file: file.clone() });
            }
        }
        let mut limits = ceilings.iter().filter(|ceiling| !ceiling.is_added());
        let Some(Ceiling { field, values, file }) = limits.find(|it| !it.admits(it.field.value_in(&self.tree))) else {
            return Ok(());
        };
        let allowed: Vec<String> = values.iter().map(Value::to_string).collect();
        Err(Fault::usage(format!(
            "the policy in {file} does not allow `{}` = {}",
            field.key,
            field.value_in(&self.tree)
        ))
        .cause(format!("it is set by: {}", self.origins.get(field.key).unwrap_or(&Origin::Default)))
        .hint(format!("leave it out, or set it to {}", allowed.join(" or "))))
    }

    fn add_typed(&mut self, key: &str, text: &str, flag: &'static str) -> Result<(), Fault> {
        let (field, value, _) = file::typed(key, text)?;
        self.put(field, value, Origin::CommandLine { flag });
        Ok(())
    }
}
