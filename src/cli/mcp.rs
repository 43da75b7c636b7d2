//! `hwcode mcp`: add, list and remove MCP servers.

use std::time::Duration;

use hwcode_connect::mcp::{Server, config};
use hwcode_core::Fault;
use hwcode_guard::{Call, Decision, Door, Purpose, Rights, Safeguards, Taint};
use hwcode_sandbox::Sandbox;
use hwcode_secrets::looks_secret;
use serde_json::{Map, Value, json};

use super::Status;
use crate::connect::{Owner, ServerFile};
use crate::console::text::{self, Tone, note};
use crate::launch::{AgentOptions, Launcher};
use crate::settings::{self, Places};
use crate::trust;

const EXAMPLES: &str = "Examples:
  hwcode mcp add memory -- npx -y @modelcontextprotocol/server-memory
  hwcode mcp add index --project --network none -- python3 tools/index.py
  hwcode mcp add tracker https://mcp.example.com/mcp --header 'Authorization: Bearer ${TRACKER_TOKEN}'
  hwcode mcp list --check
  hwcode mcp remove tracker";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Add a server, and try it once
    #[command(after_help = EXAMPLES)]
    Add(Box<Adding>),
    /// List the servers, and what each offered when it last ran
    #[command(after_help = "Example:\n  hwcode mcp list --check")]
    List {
        /// Start each one and ask it now; exit with 1 if one fails
        #[arg(long)]
        check: bool,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Remove a server
    #[command(after_help = "Example:\n  hwcode mcp remove tracker")]
    Remove {
        /// The server's name
        name: String,
        /// From the project's .mcp.json, even if you have one of that name too
        #[arg(long)]
        project: bool,
    },
}

#[derive(clap::Args)]
struct Adding {
    /// What to call it; its tools are named after it
    name: String,
    /// A web address, or after -- a program and its arguments
    #[arg(required = true, value_name = "URL | COMMAND")]
    target: Vec<String>,
    /// Write the project's .mcp.json, and not your own file
    #[arg(long)]
    project: bool,
    /// A variable for the program. '${NAME}' is read from your environment at each start
    #[arg(long, short, value_name = "NAME=VALUE", value_parser = super::name_and_value)]
    env: Vec<(String, String)>,
    /// A header for the web address. '${NAME}' works here too
    #[arg(long, short = 'H', value_name = "NAME: VALUE", value_parser = header)]
    header: Vec<(String, String)>,
    /// What the program may reach: none, local, any or hosts [default: any; local for the project's own code]
    #[arg(long, value_name = "HOSTS", value_delimiter = ',')]
    network: Option<Vec<String>>,
    /// What it may write in the project: globs, or '' for nothing. All of it by default
    #[arg(long, value_name = "GLOB")]
    write: Option<Vec<String>>,
    /// Run the program with all of your rights, as `docker run` needs
    #[arg(long, conflicts_with_all = ["project", "network", "write"])]
    no_sandbox: bool,
}

pub async fn run(args: Args, places: &Places) -> Result<Status, Fault> {
    match args.command {
        Command::Add(adding) => add(&adding, places).await,
        Command::List { check, json } => list(places, check, json).await,
        Command::Remove { name, project } => remove(places, &name, project).map(|()| Status::Done),
    }
}

async fn add(adding: &Adding, places: &Places) -> Result<Status, Fault> {
    let (name, owner) = (&adding.name, if adding.project { Owner::Project } else { Owner::User });
    let invalid = |why: String| {
        Fault::usage(format!("cannot add `{name}`")).cause(why).hint("`hwcode mcp add --help` has examples")
    };
    config::check_name(name).map_err(invalid)?;
    let entry = adding.entry(places).map_err(|why| invalid(why.to_owned()))?;
    owner.spec(places, name, &entry).map_err(invalid)?;
    let path = owner.path(places);
    if !change(places, owner, |file| file.set(name, Some(entry)).is_none())? {
        let hint = format!("`hwcode mcp remove {name}` removes it");
        return Err(Fault::usage(format!("{} already has a server `{name}`", path.display())).hint(hint));
    }
    text::result(format_args!("Added the MCP server `{name}` to {}.", path.display()))?;
    let launcher = Launcher::new(places.clone(), AgentOptions::default())?;
    let servers = launcher.connections.servers(places);
    match servers.all().iter().find(|server| server.spec.name == *name && server.spec.origin == owner.name()) {
        None if !ServerFile::read(places, owner)?.waits_for_trust(places) => {
            note(Tone::Notable, "Your own server of that name takes its place.")
        }
        None => note(Tone::Notable, format_args!("That file waits for your trust. {}.", trust::HOW)),
        Some(server) => match check(&launcher, server).await {
            Ok(()) => {
                text::result(format_args!("It works ({}; {}).", server.summary(), config::holding(&server.spec)))?
            }
            Err(why) => {
                return Err(Fault::new(format!("`{name}` is kept, but does not work yet")).cause(why).hint(AGAIN));
            }
        },
    }
    Ok(Status::Done)
}

const AGAIN: &str = "mend the cause and run `hwcode mcp list --check`, or remove the server";

impl Adding {
    fn entry(&self, places: &Places) -> Result<Value, &'static str> {
        let object =
            |pairs: &[(String, String)]| Map::from_iter(pairs.iter().map(|(name, value)| (name.clone(), json!(value))));
        let is_plain_secret = |(name, value): &(String, String)| looks_secret(name) && !value.contains("${");
        if self.project && self.env.iter().chain(&self.header).any(is_plain_secret) {
            return Err(".mcp.json is shared, so it must hold no key. Name a variable, as in '${TOKEN}'");
        }
        // The user's own servers start in their home, whichever project they serve.
        let anchored =
            |word: &String| match !self.project && word != "." && word.contains(['/', '.']) && !word.starts_with('/') {
                true if places.cwd.join(word).exists() => {
                    places.cwd.join(word.trim_start_matches("./")).display().to_string()
                }
                _ => word.clone(),
            };
        let is_for_a_program =
            !self.env.is_empty() || self.network.is_some() || self.write.is_some() || self.no_sandbox;
        let mut entry = match self.target.as_slice() {
            [url, rest @ ..] if url.contains("://") && rest.is_empty() && !is_for_a_program => {
                json!({ "type": "http", "url": url, "headers": object(&self.header) })
            }
            [command, args @ ..] if !command.contains("://") && self.header.is_empty() => {
                json!({ "command": anchored(command), "args": Vec::from_iter(args.iter().map(anchored)), "env": object(&self.env) })
            }
            _ => return Err("a web address takes only --header, and a program takes all the other options"),
        };
        entry.as_object_mut().into_iter().for_each(|entry| entry.retain(|_, value| *value != json!({})));
        match self.network.as_deref() {
            Some([level]) if ["none", "local", "any"].contains(&level.to_ascii_lowercase().as_str()) => {
                entry["network"] = json!(level)
            }
            Some(hosts) => entry["network"] = json!(hosts),
            None => {}
        }
        self.write
            .iter()
            .for_each(|globs| entry["write"] = globs.iter().filter(|glob| !glob.is_empty()).cloned().collect());
        if self.no_sandbox {
            entry["sandbox"] = json!(false);
        }
        Ok(entry)
    }
}

fn remove(places: &Places, name: &str, only_project: bool) -> Result<(), Fault> {
    for owner in [Owner::User, Owner::Project].into_iter().skip(only_project.into()) {
        if change(places, owner, |file| file.set(name, None).is_some())? {
            return text::result(format_args!(
                "Removed the MCP server `{name}` from {}.",
                owner.path(places).display()
            ));
        }
    }
    Err(Fault::usage(format!("there is no MCP server `{name}`")).hint("`hwcode mcp list` shows them"))
}

/// Saves the file if `edit` returns true, and returns that.
fn change(places: &Places, owner: Owner, edit: impl FnOnce(&mut config::File) -> bool) -> Result<bool, Fault> {
    let mode = if owner == Owner::User { 0o700 } else { 0o777 };
    let _lock = settings::lock_folder_of(&owner.path(places), mode)?;
    let mut file = ServerFile::read(places, owner)?;
    // What the user types needs no review, but it must not vouch for the rest of a file.
    let stays_trusted = owner == Owner::Project && !file.waits_for_trust(places);
    if !edit(&mut file.content) {
        return Ok(false);
    }
    let text = file.content.text();
    hwcode_disk::save_users_file(&file.path, text.as_bytes(), mode & 0o666)
        .map_err(|error| Fault::io("write", &file.path, &error))?;
    if stays_trusted {
        trust::accept(places, &file.path, &text)?;
    }
    Ok(true)
}

async fn list(places: &Places, checks: bool, as_json: bool) -> Result<Status, Fault> {
    let files = [ServerFile::read(places, Owner::User)?, ServerFile::read(places, Owner::Project)?];
    let launcher = Launcher::new(places.clone(), AgentOptions::default())?;
    let servers = launcher.connections.servers(places);
    let (mut rows, mut status) = (Vec::new(), Status::Done);
    for server in servers.all() {
        let problem = if checks { check(&launcher, server).await.err() } else { None };
        let catalogue = server.catalogue();
        rows.push(json!({
            "name": server.spec.name, "origin": server.spec.origin, "held": config::holding(&server.spec),
            "state": problem.clone().unwrap_or_else(|| server.summary()), "usable": problem.is_none(),
            "tools": catalogue.map(|it| Vec::from_iter(it.tools.iter().map(|tool| server.full_name(Some(&tool.name))))),
        }));
        status = if problem.is_some() { Status::Failed } else { status };
    }
    for (file, owner) in files.iter().zip([Owner::User, Owner::Project]) {
        for (name, entry) in file.content.entries() {
            let state = match owner.spec(places, name, entry) {
                _ if file.waits_for_trust(places) => format!("waits for your trust: {}", trust::HOW),
                Ok(spec) if rows.iter().any(|row| row["name"] == spec.name && row["origin"] == spec.origin) => continue,
                Ok(_) => "another of that name takes its place".to_owned(),
                Err(why) => why,
            };
            rows.push(json!({ "name": name, "origin": owner.name(), "held": "", "state": state, "usable": false, "tools": null }));
        }
    }
    if as_json {
        text::json(&rows)?;
    } else {
        let cells = |row: &Value| {
            ["name", "origin", "held", "state"].map(|key| row[key].as_str().unwrap_or_default().to_owned())
        };
        let when_empty = "There are no MCP servers. Add one with `hwcode mcp add`.";
        text::list(["NAME", "FROM", "RIGHTS", "STATUS"], rows.iter().map(cells), when_empty)?;
    }
    Ok(status)
}

/// Starts a server as a session would. The person has asked for this, so only a refusal stands in its way.
async fn check(launcher: &Launcher, server: &Server) -> Result<(), String> {
    let Launcher { settings, places, .. } = launcher;
    let sandbox = Sandbox::new(
        settings.sandbox.clone(),
        launcher.host().map_err(|fault| fault.to_string())?,
        &launcher.header(places.project.clone()).id,
    );
    let safeguards =
        Safeguards::new(settings.guard.clone(), places.project.clone(), Default::default(), trust::kept(places));
    let (rights, taint) = (&Rights::unscoped(&places.project), &Taint::default());
    let door =
        Door { preset: settings.preset, rights, standing: &[], sandbox: &sandbox, safeguards: &safeguards, taint };
    let call = Call {
        tool: &server.full_name(None),
        classes: &[],
        effects: &[server.effect(Purpose::Lists)],
        cwd: &places.cwd,
    };
    let grant = match door.decide(&call) {
        Decision::Allow(grant) | Decision::Ask { grant, .. } => grant,
        Decision::Deny { reason } => return Err(reason),
    };
    let checked =
        server.check(&sandbox, &door.policy(&grant), Duration::from_secs(settings.session.shell_timeout_seconds)).await;
    checked.map_err(|why| launcher.redactor().redact(&why).into_owned())
}

fn header(line: &str) -> Result<(String, String), &'static str> {
    let (name, value) = line.split_once(':').ok_or("write it as 'NAME: VALUE'")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}
