//! Wires providers, sign-ins and the allowance to the settings.

use std::process::Stdio;
use std::sync::Arc;

use hwcode_account::{Access, Found, Ledger, Login, Person, Providers, Route, SignedIn};
use hwcode_core::Fault;
use hwcode_model::Model;

use crate::settings::{self, Loaded, Origin, Overrides, Places, Secrets, Target};

/// Where the settings lead. Nothing is sent.
pub fn route(places: &Places, loaded: &Loaded, secrets: &Secrets) -> Result<Route, Fault> {
    let mut model = loaded.settings.model.clone();
    if model.facts().price.is_some() && !is_priced_model(places, loaded)? {
        (model.input_price, model.output_price) = (None, None);
    }
    Route::find(&places.state, &model, loaded.origins.contains_key("model.api"), &|name| secrets.variable(name))
}

/// The prices in the user's settings are those of the model named there, not of one that is used in its place.
fn is_priced_model(places: &Places, loaded: &Loaded) -> Result<bool, Fault> {
    let profile = match (loaded.origins.get("model.model"), loaded.origins.get("model.input_price")) {
        (Some(Origin::User { .. }) | None, _) => return Ok(true),
        (_, Some(Origin::User { .. })) => None,
        (_, Some(Origin::Profile { profile, .. })) => Some(profile.clone()),
        _ => return Ok(true),
    };
    let own = settings::load(&places.at(&places.home), &Overrides { profile, ..Overrides::default() })?;
    Ok(own.settings.model.model.is_empty() || own.settings.model.model == loaded.settings.model.model)
}

/// The model for a session. Its key or token joins the session's secrets.
pub fn connect(places: &Places, loaded: &mut Loaded, secrets: &mut Secrets) -> Result<Model, Fault> {
    let route = route(places, loaded, secrets)?;
    loaded.notices.extend(route.notice.clone());
    let variable = if let Access::Variable(name) = &route.access { Some(name.as_str()) } else { None };
    route.secrets.iter().for_each(|secret| secrets.add(variable, secret.clone()));
    route.connect(Arc::new(Ledger::new(&places.state, loaded.settings.allowance)))
}

/// The keys and local servers that a first start can offer, each with its provider's name.
pub async fn offers(places: Places) -> Result<Vec<Found>, Fault> {
    let secrets = Secrets::find(&places, &Default::default())?;
    Ok(hwcode_account::find(&Providers::load(&places.state)?, &|name| secrets.variable(name)).await)
}

/// Signs in, and points the user's settings, or one profile, at the result. It gives what to tell the person, or
/// `None` if they thought better of it.
pub async fn sign_in(
    places: &Places,
    login: Login,
    profile: Option<String>,
    person: &mut dyn Person,
) -> Result<Option<String>, Fault> {
    // From the home folder, so that no project has a say in where a secret goes.
    let load = |profile| settings::load(&places.at(&places.home), &Overrides { profile, ..Overrides::default() });
    // The profile may be a new one.
    let loaded = load(profile.clone()).or_else(|_| load(None))?;
    let secrets = Secrets::find(places, &loaded.settings)?;
    let current = route(places, &loaded, &secrets).ok();
    let variables = |name: &str| secrets.variable(name);
    let Some(signed_in) = login.run(&places.state, current.as_ref(), &variables, person).await? else {
        return Ok(None);
    };
    save(places, profile.as_deref().map_or(Target::User, Target::Profile), &loaded, &signed_in)?;

    let SignedIn { provider, model, models, .. } = &signed_in;
    let name = if provider.base_url.is_empty() && provider.key_env.is_empty() {
        signed_in.host()
    } else {
        provider.name.clone()
    };
    let mut text = format!("Signed in to {name}. Models: {}. ", models.len());
    text += &match model.as_str() {
        "" => "Choose one with `hwcode config set model.model NAME`; `hwcode whoami --models` lists them.".to_owned(),
        model => format!("Using {model}; /model on the screen changes it."),
    };
    let before = &loaded.settings.model;
    if before.model != *model && before.facts() != Default::default() {
        text += "\nYour settings still hold a price or a window that was set for the earlier model; see `hwcode config dump`.";
    }
    Ok(Some(text))
}

/// Writes the provider and the model, and mends what else in the settings would now lead elsewhere.
fn save(places: &Places, target: Target, loaded: &Loaded, signed_in: &SignedIn) -> Result<(), Fault> {
    let (SignedIn { provider, base_url, api, variable, model, .. }, before) = (signed_in, &loaded.settings.model);
    let api_in_force =
        provider.api.as_ref().filter(|_| !loaded.origins.contains_key("model.api")).unwrap_or(&before.api);
    let variable = variable.as_deref().filter(|name| *name != provider.key_env).unwrap_or_default();
    let changes = [
        ("model.base_url", if before.base_url == *base_url { base_url } else { "" }, &before.base_url),
        ("model.api_key_env", variable, &before.api_key_env),
        ("model.api", api, api_in_force),
        ("model.provider", &provider.id, &before.provider),
        ("model.model", model, &before.model),
    ];
    let is_profile = matches!(target, Target::Profile(_));
    let mut changes = changes.into_iter().filter(|(_, new, old)| new != old || is_profile);
    changes.try_for_each(|(key, new, _)| settings::set(places, target, key, new).map(drop))
}

/// If it fails, the person still has the address.
pub fn open_browser(url: &str) {
    let env: Vec<_> = std::env::vars_os().collect();
    let chosen =
        env.iter().find(|(name, value)| name == "BROWSER" && !value.is_empty()).map(|(_, value)| value.clone());
    let program = chosen.unwrap_or(if cfg!(target_os = "macos") { "open" } else { "xdg-open" }.into());
    let mut command = hwcode_sandbox::spawn::command(program, &env);
    command.arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    std::thread::spawn(move || command.status());
}
