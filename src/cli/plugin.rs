//! `hwcode plugin`: installs plugins, with the capabilities that the user grants.

use hwcode_core::Fault;
use hwcode_plugins::{Installed, Source, Store};
use serde_json::{Value, json};

use super::Status;
use crate::console::text::{self, Tone, note};
use crate::console::{Console, OutputOptions, has_terminal};
use crate::extensions::{asks_of, of_project};
use crate::settings::Places;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hwcode plugin install ../lint-plugin
  hwcode plugin list")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show what a plugin asks for, and install a copy once you grant that
    #[command(
        visible_alias = "add",
        after_help = "Example:\n  hwcode plugin install https://example.com/lint.git#v1.2.0"
    )]
    Install {
        /// A folder, or a Git address that ends in #TAG or #COMMIT
        source: String,
        #[command(flatten)]
        grant: Grant,
    },
    /// Fetch a plugin again. It asks only if the plugin wants more
    #[command(after_help = "Example:\n  hwcode plugin update lint --to v1.3.0")]
    Update {
        /// The plugin's name
        name: String,
        /// Move it to this tag or commit
        #[arg(long, value_name = "PIN")]
        to: Option<String>,
        #[command(flatten)]
        grant: Grant,
    },
    /// List your plugins and this project's, with what each may do
    #[command(after_help = "Example:\n  hwcode plugin list --json")]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Remove a plugin and its grant
    #[command(after_help = "Example:\n  hwcode plugin remove lint")]
    Remove {
        /// The plugin's name
        name: String,
    },
}

#[derive(clap::Args)]
struct Grant {
    /// Grant what it asks for without a question, if its files still have this digest
    #[arg(long)]
    digest: Option<String>,
}

pub async fn run(args: Args, places: &Places) -> Result<Status, Fault> {
    let store = Store::new(&places.state);
    let unknown =
        |name: &str| Fault::usage(format!("there is no plugin `{name}`")).hint("`hwcode plugin list` shows them");
    match args.command {
        Command::Install { source, grant } => install(&store, Source::parse(&source, &places.cwd)?, None, grant).await,
        Command::Update { name, to, grant } => {
            let source = match (store.installed(&name)?.ok_or_else(|| unknown(&name))?.source, to) {
                (Source::Git { url, .. }, Some(pin)) => Source::parse(&format!("{url}#{pin}"), &places.cwd)?,
                (_, Some(_)) => return Err(Fault::usage(format!("`{name}` came from a folder")).hint("leave out --to")),
                (source, None) => source,
            };
            install(&store, source, Some(&name), grant).await
        }
        Command::List { json } => list(&store, places, json).map(|()| Status::Done),
        Command::Remove { name } if !store.names().contains(&name) => Err(unknown(&name)),
        Command::Remove { name } => store
            .remove(&name)
            .and_then(|()| text::result(format_args!("Removed the plugin `{name}`.")))
            .map(|()| Status::Done),
    }
}

async fn install(store: &Store, source: Source, updated: Option<&str>, grant: Grant) -> Result<Status, Fault> {
    let (bundle, commit) = source.fetch(&std::env::vars_os().collect::<Vec<_>>())?;
    let (name, digest) = (&bundle.manifest.name, hwcode_snapshot::digest(bundle.summary().as_bytes()));
    if updated.is_some_and(|old| old != name) {
        return Err(Fault::new(format!("{source} now holds another plugin, `{name}`")).hint("install that one instead"));
    }
    let earlier = store.installed(name)?;
    if let Some(other) = earlier.as_ref().filter(|earlier| updated.is_none() && earlier.source != source) {
        let taken = Fault::new(format!("`{name}` is installed already, from {}", other.source));
        return Err(taken.hint(format!("use `hwcode plugin update {name}`, or remove it first")));
    }
    let draft = store.stage(&bundle)?;
    let asks = asks_of(draft.path(), &bundle.manifest)?;
    let is_new = |ask: &&String| earlier.as_ref().is_none_or(|earlier| !earlier.granted.contains(ask));
    let new: String = asks.iter().filter(is_new).map(|ask| format!("\n  It {ask}.")).collect();
    match grant.digest {
        Some(given) if given.trim().eq_ignore_ascii_case(&digest) => {}
        Some(_) => {
            let differs = Fault::new("nothing was installed").cause("the plugin's files do not have that digest");
            return Err(differs.hint("leave out --digest to see what it asks for now"));
        }
        None if earlier.is_some() && new.is_empty() => {}
        None => {
            let about = if earlier.is_some() { "it wants more than you granted" } else { &bundle.manifest.description };
            let new = if new.is_empty() { "\n  It only adds text for the model, and runs nothing." } else { &new };
            text::result(format_args!("{name}, from {source}: {}{new}", text::clipped(about, 200)))?;
            if !has_terminal() {
                let again = match (updated, &source) {
                    (Some(name), Source::Git { pin, .. }) => vec!["update".into(), name.into(), format!("--to={pin}")],
                    (Some(name), _) => vec!["update".into(), name.into()],
                    (None, _) => vec!["install".into(), source.to_string()],
                };
                let again = shlex::try_join(again.iter().map(String::as_str)).unwrap_or_default();
                return text::result(format_args!("To grant that: hwcode plugin {again} --digest {digest}"))
                    .map(|()| Status::Waiting);
            }
            match Console::new(OutputOptions::default())?.choose(&["grant this and install", "no"]).await {
                Some('g') => {}
                Some(_) => return text::result("Nothing was installed.").map(|()| Status::Failed),
                None => return Ok(Status::Interrupted),
            }
        }
    }
    let at = commit.as_ref().map(|commit| format!(" at {commit}")).unwrap_or_default();
    store.install(name, draft, &Installed { source, commit, granted: asks })?;
    text::result(format_args!("Installed {name}{at}.")).map(|()| Status::Done)
}

fn list(store: &Store, places: &Places, json: bool) -> Result<(), Fault> {
    let mut all = Vec::new();
    for name in store.names() {
        match store.load(&name).and_then(|_| store.installed(&name)) {
            Ok(installed) => all.extend(installed.map(|Installed { source, commit, granted }| {
                json!({ "name": name, "source": source.to_string(), "commit": commit, "status": "installed", "asks": granted })
            })),
            Err(fault) => text::fault(&fault),
        }
    }
    for own in of_project(places) {
        match own {
            Ok((plugin, request)) => {
                let status = if request.trusted { "trusted" } else { "waits for `hwcode trust`" };
                let name = plugin.folder.map_or("hooks".to_owned(), |_| plugin.manifest.name);
                all.push(json!({ "name": name, "source": request.file, "status": status, "asks": request.asks }));
            }
            Err(fault) => note(Tone::Notable, fault),
        }
    }
    if json {
        return text::json(&all);
    }
    let word = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let rows = all.iter().flat_map(|plugin| {
        let mut asks = plugin["asks"].as_array().into_iter().flatten().map(|ask| format!("It {}.", word(ask)));
        let [name, status, source] = ["name", "status", "source"].map(|key| word(&plugin[key]));
        let first = [name, status, source, asks.next().unwrap_or_default()];
        std::iter::once(first).chain(asks.map(|ask| [String::new(), String::new(), String::new(), ask]))
    });
    let when_empty = "There are no plugins. Add one with `hwcode plugin install`.";
    text::list(["NAME", "STATUS", "FROM", "RIGHTS"], rows, when_empty)
}
