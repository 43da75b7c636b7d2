//! `hwcode cloud templates`: the bundles that successful applies have saved.

use clap::Subcommand;
use hwcode_core::Fault;
use hwcode_terraform::{Bundle, Bundles};
use serde_json::{Value, json};

use crate::console::text::{self, Tone, note};
use crate::settings::Places;

#[derive(Subcommand)]
pub enum Command {
    /// List the templates, and whether each is intact
    #[command(after_help = "Example:\n  hwcode cloud templates list --json")]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show a template's files, verification notes, exclusions and digests
    #[command(after_help = "Example:\n  hwcode cloud templates show shop-network --version 1")]
    Show {
        /// The template's name
        name: String,
        /// An earlier version
        #[arg(long, value_name = "N")]
        version: Option<u32>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Remove a template; nothing in the cloud changes
    #[command(after_help = "Example:\n  hwcode cloud templates remove shop-network")]
    Remove {
        /// The template's name
        name: String,
        /// Only this version
        #[arg(long, value_name = "N")]
        version: Option<u32>,
    },
}

pub fn run(command: Command, places: &Places) -> Result<(), Fault> {
    let bundles = Bundles::new(&places.state);
    match command {
        Command::List { json } => list(&bundles, json),
        Command::Show { name, version, json: true } => {
            text::json(&facts(&bundles, &name, version, &bundles.open(&name, version)?))
        }
        Command::Show { name, version, .. } => show(&bundles, &name, version),
        Command::Remove { name, version } => {
            bundles.remove(&name, version)?;
            let what = version.map_or(String::new(), |version| format!("version {version} of "));
            text::result(format!("Removed {what}the template `{name}`."))
        }
    }
}

fn facts(bundles: &Bundles, name: &str, version: Option<u32>, bundle: &Bundle) -> Value {
    let versions = bundles.versions(name);
    let version = version.or(versions.last().copied()).unwrap_or_default();
    json!({
        "name": name, "version": version, "versions": versions, "folder": bundles.folder_of(name, version),
        "metadata": bundle.metadata, "files": Vec::from_iter(bundle.files.keys()),
        "content_digest": bundle.content_digest(), "metadata_digest": bundle.metadata_digest(),
    })
}

fn list(bundles: &Bundles, json: bool) -> Result<(), Fault> {
    let (mut entries, mut rows) = (Vec::new(), Vec::new());
    for name in bundles.names() {
        let version = bundles.versions(&name).pop().unwrap_or_default().to_string();
        match bundles.open(&name, None) {
            Ok(bundle) => {
                entries.push(facts(bundles, &name, None, &bundle));
                let about = bundle.metadata;
                rows.push([name, version, about.provider, when(&about.saved), text::clipped(&about.objective, 60)]);
            }
            Err(fault) => {
                entries.push(json!({ "name": name, "error": fault.to_string() }));
                rows.push([name, version, String::new(), String::new(), format!("unusable: {fault}")]);
            }
        }
    }
    if json {
        return text::json(&entries);
    }
    let when_empty = "There are no templates yet. A successful Terraform apply saves one.";
    text::list(["NAME", "VERSION", "PROVIDER", "SAVED", "OBJECTIVE"], rows, when_empty)?;
    if !entries.is_empty() {
        note(Tone::Faint, "To use one: /hwcode-cloud, or `hwcode run cloud`, with no request");
    }
    Ok(())
}

fn when(saved: &str) -> String {
    saved.parse().map_or_else(|_| saved.to_owned(), hwcode_core::moment)
}

fn show(bundles: &Bundles, name: &str, version: Option<u32>) -> Result<(), Fault> {
    let (bundle, versions) = (bundles.open(name, version)?, bundles.versions(name));
    let (about, version) = (&bundle.metadata, version.or(versions.last().copied()).unwrap_or_default());
    let rows = [
        ("objective", about.objective.clone()),
        ("provider", about.provider.clone()),
        ("version", format!("{version} of {versions:?}, saved {} by run {}", when(&about.saved), about.run)),
        ("folder", bundles.folder_of(name, version).display().to_string()),
        ("variables", about.variables.join(", ")),
        ("content", format!("sha256 {}", bundle.content_digest())),
        ("metadata", format!("sha256 {}", bundle.metadata_digest())),
    ];
    let mut lines = vec![text::table(&rows.map(|(label, value)| [label.into(), value]))];
    let excluded = about.excluded.iter().map(|it| format!("{}: {}", it.path, it.reason)).collect();
    let files = bundle.files.keys().cloned().collect();
    for (title, items) in [("Files", files), ("Left out", excluded), ("Verification", about.verification.clone())] {
        lines.extend((!items.is_empty()).then(|| format!("\n{title}\n  {}", items.join("\n  "))));
    }
    text::result(lines.join("\n"))
}
