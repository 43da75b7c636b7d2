//! `hwcode config`: where settings live, what they are, and changing one.

use hwcode_core::Fault;
use serde_json::{Map, Value, json};

use super::options::SettingsOptions;
use crate::connect::Owner;
use crate::console::text::{self, Tone};
use crate::settings::{self, FIELDS, Origin, Overrides, Places, Settings, Target};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hwcode config set model.model my-model
  hwcode config dump --profile hosted")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show the files and folders that hwcode uses
    #[command(after_help = "Example:\n  hwcode config paths")]
    Paths(Format),
    /// Show the settings in effect, and where each came from
    #[command(after_help = "Example:\n  hwcode config dump --profile hosted")]
    Dump {
        #[command(flatten)]
        settings: SettingsOptions,
        #[command(flatten)]
        format: Format,
    },
    /// List every setting, with its type, default and meaning
    #[command(after_help = "Example:\n  hwcode config fields --json")]
    Fields(Format),
    /// Change one setting in your settings file
    #[command(
        after_help = "Examples:\n  hwcode config set model.model my-model\n  hwcode config set preset ask --project"
    )]
    Set {
        /// For example model.base_url
        key: String,
        /// Text needs no quotes, and a list can be written a,b
        #[arg(allow_negative_numbers = true)]
        value: String,
        /// Change the project's file instead
        #[arg(long, conflicts_with = "profile")]
        project: bool,
        /// Change, or create, this profile
        #[arg(long, value_name = "NAME")]
        profile: Option<String>,
    },
}

#[derive(clap::Args)]
struct Format {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, places: &Places) -> Result<(), Fault> {
    match args.command {
        Command::Paths(format) => paths(places, format),
        Command::Dump { settings, format } => dump(places, &settings.into(), format),
        Command::Fields(format) => fields(format),
        Command::Set { key, value, project, profile } => set(places, &key, &value, project, profile),
    }
}

fn paths(places: &Places, format: Format) -> Result<(), Fault> {
    let (own, shared) = (|name| Some(places.state.join(name)), |name| Some(places.project_folder().join(name)));
    let paths = [
        ("user", Some(places.state.clone())),
        ("user_settings", Some(places.user_settings())),
        ("user_instructions", own("AGENTS.md")),
        ("user_workflows", own("workflows")),
        ("user_skills", own("skills")),
        ("user_providers", Some(hwcode_account::Providers::path(&places.state))),
        ("user_mcp", Some(Owner::User.path(places))),
        ("user_hooks", own("hooks.toml")),
        ("user_plugins", own("plugins")),
        ("user_policy", own("policy.yaml")),
        ("sign_ins", Some(hwcode_account::SignIns::new(&places.state).path())),
        ("vault", own("cloud/credentials.enc")),
        ("templates", own("cloud/templates/terraform")),
        ("sessions", own("sessions")),
        ("snapshots", own("snapshots")),
        ("build_layers", own("layers")),
        ("knowledge", own("knowledge")),
        ("project", Some(places.project.clone())),
        ("project_settings", places.project_settings()),
        ("project_workflows", shared("workflows")),
        ("project_skills", shared("skills")),
        ("project_specs", shared("specs")),
        ("project_cloud_runs", shared("cloud/runs")),
        ("project_mcp", Some(Owner::Project.path(places))),
        ("project_env", Some(places.dotenv())),
    ];
    let paths = paths.into_iter().filter_map(|(name, path)| Some((name, path?)));
    if format.json {
        let entries = paths.map(|(name, path)| {
            (name.to_owned(), json!({ "path": path.display().to_string(), "exists": path.exists() }))
        });
        return text::json(&entries.collect::<Map<_, _>>());
    }
    let rows = paths.map(|(name, path)| {
        [name.replace('_', " "), format!("{}{}", path.display(), if path.exists() { "" } else { "  (not there)" })]
    });
    text::result(text::table(&Vec::from_iter(rows)))
}

/// As text, it is itself a valid settings file.
fn dump(places: &Places, overrides: &Overrides, format: Format) -> Result<(), Fault> {
    let loaded = settings::load(places, overrides)?;
    loaded.notices.iter().for_each(|notice| text::note(Tone::Notable, notice));
    let tree = loaded.settings.tree();
    let rows = FIELDS
        .iter()
        .map(|field| (field.key, field.value_in(&tree), loaded.origins.get(field.key).unwrap_or(&Origin::Default)));
    if format.json {
        let entries = rows.map(|(key, value, origin)| {
            let mut entry = json!(origin);
            entry["value"] = value.clone();
            (key.to_owned(), entry)
        });
        return text::json(&entries.collect::<Map<_, _>>());
    }
    let lines = rows.map(|(key, value, origin)| match value {
        Value::Null => format!("# {key} is unset"),
        value => format!("{:<47} # {origin}", format!("{key} = {value}")),
    });
    text::result(lines.collect::<Vec<_>>().join("\n"))
}

fn fields(format: Format) -> Result<(), Fault> {
    let defaults = Settings::default().tree();
    if format.json {
        let entries = FIELDS.iter().map(|field| {
            let default = field.value_in(&defaults);
            json!({ "key": field.key, "type": field.kind.name(), "default": default, "meaning": field.meaning })
        });
        return text::json(&entries.collect::<Vec<_>>());
    }
    let paragraphs = FIELDS.iter().map(|field| {
        let default = match field.value_in(&defaults) {
            Value::Null => "unset".to_owned(),
            value => value.to_string(),
        };
        format!("{}  ({}; default {default})\n    {}", field.key, field.kind.name(), field.meaning)
    });
    text::result(paragraphs.collect::<Vec<_>>().join("\n"))
}

fn set(places: &Places, key: &str, value: &str, project: bool, profile: Option<String>) -> Result<(), Fault> {
    let target = if project { Target::Project } else { profile.as_deref().map_or(Target::User, Target::Profile) };
    let (path, key) = settings::set(places, target, key, value)?;
    text::result(format_args!("Set {key} in {}", path.display()))?;
    // A change that has no effect should not pass in silence.
    match settings::load(places, &Overrides { profile, ..Default::default() }) {
        Ok(loaded) if project => loaded.notices.iter().for_each(|notice| text::note(Tone::Notable, notice)),
        Ok(loaded) => {
            if let Some(origin @ Origin::Project { .. }) = loaded.origins.get(key) {
                text::note(Tone::Notable, format_args!("Here, {key} still comes from the {origin}"));
            }
        }
        Err(_) => text::note(Tone::Notable, "Other settings are wrong; `hwcode config dump` shows where."),
    }
    Ok(())
}
