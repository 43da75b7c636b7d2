//! `hwcode whoami`: the provider, the model, and this month's use. It asks no server.

use std::sync::Arc;

use hwcode_account::{Access, Allowance, Ledger, Used};
use hwcode_core::Fault;
use hwcode_knowledge::{Spent, Store};
use hwcode_model::{Dollars, Models};
use serde_json::json;

use super::Status;
use super::options::SettingsOptions;
use crate::account;
use crate::console::text::{self, Tone, note};
use crate::settings::{self, Places, Secrets};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hwcode whoami
  hwcode whoami --models --json")]
pub struct Args {
    /// List the provider's models instead
    #[arg(long)]
    models: bool,
    #[command(flatten)]
    settings: SettingsOptions,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, places: &Places) -> Result<Status, Fault> {
    let loaded = settings::load(places, &args.settings.into())?;
    let route = account::route(places, &loaded, &Secrets::find(places, &loaded.settings)?)?;
    loaded.notices.iter().chain(&route.notice).for_each(|notice| note(Tone::Notable, notice));
    if args.models {
        return list(&route.models(), args.json).map(|()| Status::Done);
    }
    let allowance = loaded.settings.allowance;
    let ledger = Arc::new(Ledger::new(&places.state, allowance));
    let (used, model) = (ledger.used()?, route.connect(ledger));
    let facts = model.as_ref().map(|model| model.facts(None)).unwrap_or_default();
    let (access, variable, key) = match &route.access {
        Access::Open => ("none", None, "none".to_owned()),
        Access::Variable(name) => ("variable", Some(name), format!("from {name}")),
        Access::StoredKey => ("stored", None, "stored by `hwcode login`".to_owned()),
        Access::OAuth => ("oauth", None, "an OAuth token, stored by `hwcode login`".to_owned()),
        Access::Missing(_) => ("missing", None, "missing".to_owned()),
    };
    let (knowledge, reviews) = (loaded.settings.knowledge, Spent::today(&Store::new(&places.state)));
    let (provider, settings, address) = (&route.provider, &route.settings, route.address());
    if args.json {
        let is_priced = used.unpriced_tokens < used.usage.total();
        let result = json!({
            "ready": model.is_ok(), "provider": provider.id, "base_url": address, "api": settings.api,
            "key": access, "key_variable": variable,
            "model": settings.model, "context_window": facts.window(), "price": facts.price,
            "month": Ledger::month(), "requests": used.requests, "tokens": used.usage.total(), "usage": used.usage,
            "dollars": is_priced.then_some(used.dollars), "unpriced_tokens": used.unpriced_tokens, "allowance": allowance,
            "review": { "enabled": knowledge.enabled, "tokens_today": reviews.as_ref().map(|it| it.tokens).ok(), "daily_tokens": knowledge.daily_tokens },
        });
        match &model {
            Ok(_) => text::json(&result)?,
            Err(fault) => return Ok(Status::after(fault, Some(result))),
        }
    } else if let Some(address) = address {
        let known = Some(facts.to_string()).filter(|facts| !facts.is_empty()).map(|facts| format!(" ({facts})"));
        let rows = [
            ("provider", format!("{} ({address}, {})", provider.id, settings.api)),
            ("key", key),
            ("model", format!("{}{}", settings.model, known.unwrap_or_default())),
            (&Ledger::month(), use_in_words(&used)),
            ("allowance", allowance_in_words(&allowance, &used)),
            (
                "review",
                reviews
                    .map_or_else(|fault| fault.to_string(), |spent| crate::knowledge::use_in_words(&knowledge, &spent)),
            ),
        ];
        text::result(text::table(&rows.map(|(name, value)| [name.to_owned(), value])))?;
    }
    model.map(|_| Status::Done)
}

fn list(models: &Models, json: bool) -> Result<(), Fault> {
    if json {
        return text::json(models);
    }
    let rows = models.iter().map(|(name, facts)| [name.clone(), facts.to_string()]);
    text::list(["NAME", "DETAILS"], rows, "No models are known. `hwcode login` fetches the list.")
}

fn use_in_words(Used { requests, usage, dollars, unpriced_tokens }: &Used) -> String {
    let about = if usage.estimated { "about " } else { "" };
    let cost = match *unpriced_tokens {
        _ if usage.total() == 0 => String::new(),
        0 => format!("; {about}{dollars}"),
        all if all == usage.total() => "; the cost is not known".to_owned(),
        some => format!("; {about}{dollars}, and {some} tokens of unknown price"),
    };
    let (total, input, cached, output) = (usage.total(), usage.input, usage.cached, usage.output);
    format!("{about}{total} tokens ({input} in, of which {cached} cached; {output} out); requests: {requests}{cost}")
}

fn allowance_in_words(allowance: &Allowance, used: &Used) -> String {
    let tokens = |limit: u64| format!("{} of {limit} tokens left", limit.saturating_sub(used.usage.total()));
    let dollars = |limit: f64| format!("{} of {} left", Dollars((limit - used.dollars.0).max(0.0)), Dollars(limit));
    let limits: Vec<_> =
        allowance.monthly_tokens.map(tokens).into_iter().chain(allowance.monthly_dollars.map(dollars)).collect();
    if limits.is_empty() { "none is set".to_owned() } else { limits.join("; ") }
}
