//! hwcode: a terminal coding agent whose workflows are enforced, not suggested.

mod account;
mod cli;
mod cloud;
mod connect;
mod console;
mod demo;
mod doctor;
mod extensions;
mod knowledge;
mod launch;
mod schedule;
mod screen;
mod settings;
mod trust;
mod unread;
mod update;
mod web;

use std::process::ExitCode;

use cli::{Cli, Status};
use hwcode_core::Fault;

fn main() -> ExitCode {
    // The sandbox's helper is this program, and must take over before any thread starts.
    hwcode_sandbox::run_helper_if_asked();
    let status = Cli::read()
        .and_then(run)
        .unwrap_or_else(|fault| Status::after(&fault, cli::asks_for_json().then(|| serde_json::json!({}))));
    ExitCode::from(status as u8)
}

fn run(cli: Cli) -> Result<Status, Fault> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| Fault::new("cannot start").cause(error))?;
    let status = runtime.block_on(cli.run());
    runtime.shutdown_background();
    status
}
