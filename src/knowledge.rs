//! Wires knowledge to sessions, and gives this process its one worker.

use std::sync::{Arc, Mutex, Once, PoisonError};

use hwcode_core::{Agent, Fault, Feature};
use hwcode_knowledge::{Knowledge, KnowledgeSettings, Report, Reviewer, Seat, Sessions, Spent, Store};

use crate::console::OutputOptions;
use crate::console::text::{Tone, note};
use crate::launch::{AgentOptions, Launcher};
use crate::settings::Places;

const ANNOUNCEMENT: &str = "hwcode learns from your sessions: it has the model that a session used review it in the \
    background. `hwcode knowledge list` shows what it keeps; `hwcode config set knowledge.enabled false` turns it off.";

/// What the newest session was started from. The worker reads the settings anew for each round, so it follows a
/// sign-in, a sign-out or a changed setting.
static LATEST: Mutex<Option<(Places, AgentOptions)>> = Mutex::new(None);

fn is_on(launcher: &Launcher) -> bool {
    launcher.settings.knowledge.enabled && !launcher.options().demo
}

/// With no launcher, one that only lends its tools' names.
pub fn feature(launcher: Option<&Launcher>) -> Option<Arc<dyn Feature>> {
    let knowledge = match launcher {
        Some(launcher) if !is_on(launcher) => return None,
        Some(Launcher { places, .. }) => Knowledge::new(&places.state, &places.project),
        None => Knowledge::new("/".as_ref(), "/".as_ref()),
    };
    Some(Arc::new(knowledge))
}

pub fn open_session(launcher: &Launcher, agent: &mut Agent) -> Result<(), Fault> {
    if !is_on(launcher) {
        return Knowledge::close(agent);
    }
    start_worker(launcher, false);
    Knowledge::open(agent, &launcher.places.project, launcher.model.as_ref().ok().and_then(|model| model.endpoint()))
}

/// Called again, it only tells the worker where the process now stands.
pub fn start_worker(launcher: &Launcher, catches_up: bool) {
    static STARTED: Once = Once::new();
    *LATEST.lock().unwrap_or_else(PoisonError::into_inner) =
        Some((launcher.places.clone(), launcher.options().clone()));
    let access = || {
        let (places, options) = LATEST.lock().unwrap_or_else(PoisonError::into_inner).clone()?;
        let is_announced = Store::new(&places.state).is_announced();
        reviewer(&Launcher::new(places, options).ok().filter(|_| is_announced)?).ok()
    };
    STARTED.call_once(|| {
        let (store, interval) = (Store::new(&launcher.places.state), launcher.settings.knowledge.interval());
        tokio::spawn(hwcode_knowledge::work(store, Arc::new(access), interval, catches_up));
    });
}

/// Given once for each user. No worker reviews before that.
pub fn announcement(launcher: &Launcher) -> Option<&'static str> {
    let is_due = is_on(launcher) && launcher.model.is_ok() && Store::new(&launcher.places.state).take_announcement();
    is_due.then_some(ANNOUNCEMENT)
}

pub fn announce(launcher: &Launcher, output: OutputOptions) {
    if !output.quiet
        && !output.json
        && let Some(text) = announcement(launcher)
    {
        note(Tone::Notable, text);
    }
}

pub fn reviewer(launcher: &Launcher) -> Result<Reviewer, Fault> {
    let off =
        || Fault::new("knowledge is turned off").hint("turn it on with `hwcode config set knowledge.enabled true`");
    let model = if is_on(launcher) { launcher.model.clone()? } else { return Err(off()) };
    Ok(Reviewer {
        endpoint: model.endpoint().ok_or_else(off)?,
        model,
        redactor: Arc::new(launcher.redactor()),
        daily_tokens: launcher.settings.knowledge.daily_tokens,
    })
}

pub async fn review_now(launcher: &Launcher) -> Result<Report, Fault> {
    let (store, reviewer) = (Store::new(&launcher.places.state), reviewer(launcher)?);
    let seat = Seat::claim(&store, &reviewer.endpoint).await?;
    hwcode_knowledge::review(&store, &reviewer, &seat, Sessions::All).await
}

pub fn use_in_words(settings: &KnowledgeSettings, Spent { tokens, requests, .. }: &Spent) -> String {
    match settings.enabled {
        true => format!("{tokens} of {} tokens today; requests: {requests}", settings.daily_tokens),
        false => "off".to_owned(),
    }
}
