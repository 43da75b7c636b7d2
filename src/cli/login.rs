//! `hwcode login`: connect to a provider, and keep its key or token.

use std::io::{self, IsTerminal};

use hwcode_account::Login;
use hwcode_core::Fault;
use hwcode_core::typed::{self, Most};
use hwcode_model::SecretString;

use super::Status;
use crate::account;
use crate::console::{Console, OutputOptions, Signals, text};
use crate::settings::Places;

const LONGEST_TOKEN: Most = Most(64 << 10, "pipe in the key and nothing else");

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hwcode login
  hwcode login ollama
  hwcode login hw --base-url https://HOST/v1 --model NAME --token < key.txt")]
pub struct Args {
    /// hw, openai, anthropic, gemini, deepseek, openrouter, ollama, llama.cpp, vllm, custom, or one of your own
    provider: Option<String>,
    /// The server's address, where it is not the provider's usual one
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// The wire protocol, where it is not the provider's usual one
    #[arg(long, value_parser = ["chat", "responses", "anthropic"], ignore_case = true)]
    api: Option<String>,
    /// The model to use
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// The key or token. Without a value it is read from stdin, which keeps it out of the process list
    #[arg(long, value_name = "TOKEN", num_args = 0..=1, default_missing_value = "-")]
    token: Option<String>,
    /// For OAuth: show a code to enter on another device
    #[arg(long, conflicts_with = "token")]
    no_browser: bool,
    /// Save the choice in this profile, and leave your other settings as they are
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
}

pub async fn run(args: Args, places: &Places) -> Result<Status, Fault> {
    let Args { provider, base_url, api, model, token, no_browser, profile } = args;
    let token = match token.as_deref() {
        // At a terminal it is asked for, unseen.
        Some("-") if io::stdin().is_terminal() => None,
        Some("-") => Some(cleaned(&piped()?)?),
        given => given.map(cleaned).transpose()?,
    };
    let login = Login { provider, base_url, api: api.map(|api| api.to_lowercase()), model, token, no_browser };
    let (mut console, mut signals) = (Console::new(OutputOptions::default())?, Signals::listen()?);
    let said = tokio::select! {
        said = account::sign_in(places, login, profile, &mut console) => said?,
        () = signals.next() => None,
    };
    let Some(said) = said else { return Ok(Status::Interrupted) };
    text::result(said)?;
    text::note(text::Tone::Faint, "Next, run `hwcode` in a project's folder.");
    Ok(Status::Done)
}

fn piped() -> Result<String, Fault> {
    typed::decode(&"stdin", &typed::drain(&"stdin", io::stdin(), LONGEST_TOKEN)?)
}

fn cleaned(token: &str) -> Result<SecretString, Fault> {
    match token.trim() {
        "" => Err(Fault::usage("the token is empty").hint("check that the variable or file that holds it is set")),
        token => Ok(token.into()),
    }
}
