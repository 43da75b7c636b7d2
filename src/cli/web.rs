//! `hwcode web`: the chat and the runs, in a browser.

use hwcode_core::Fault;

use crate::console::Signals;
use crate::console::text::{self, Tone, note};
use crate::launch::{AgentOptions, Launcher};
use crate::settings::Places;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  hwcode web\n  hwcode web --port 0 --no-open")]
pub struct Args {
    /// The port on 127.0.0.1, or 0 for any [default: 4780, or any if that is in use]
    #[arg(long)]
    port: Option<u16>,
    /// Only print the address
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    agent: AgentOptions,
}

pub async fn run(args: Args, places: Places) -> Result<(), Fault> {
    let Args { port, no_open, mut agent } = args;
    // The chat's tools are not a session's, so the names are checked against its own.
    let tools = agent.tools.take();
    let mut launcher = Launcher::new(places, agent)?;
    let (server, mut signals) = (crate::web::server(&mut launcher, port, tools).await?, Signals::listen()?);
    launcher.notices.iter().for_each(|notice| note(Tone::Notable, notice));
    if let Err(fault) = &launcher.model {
        note(Tone::Notable, format_args!("Only the Runs page will work: {fault}."));
        fault.hint.iter().for_each(|hint| note(Tone::Plain, format_args!("  hint: {hint}")));
    }
    text::result(server.address())?;
    note(Tone::Faint, "Keep that address to yourself: it holds the token. Ctrl+C stops the server.");
    if !no_open {
        crate::account::open_browser(&server.address_for_one_visit()?);
    }
    server.serve_until(signals.next()).await;
    Ok(())
}
