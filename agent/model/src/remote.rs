//! One completion from a server: send, read, and try again where that can help.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bytes::Bytes;
use tokio::time::{sleep, timeout};

use crate::endpoint::Endpoint;
use crate::known::Known;
use crate::protocol::{Answer, Ask, Audience, OnProgress};
use crate::reader::{BadBody, Reader};
use crate::rejection::{self, Rejection};
use crate::retry::Failure;
use crate::tokens::BYTES_PER_TOKEN;
use crate::{Completion, Conversation, Link, ModelError, ModelFacts, ModelSettings, Progress, Usage};

/// How long to wait for the usage once the reply is whole.
const STRAGGLER_WAIT: Duration = Duration::from_secs(5);
/// How long to wait for the end of the body after the last event. Only a finished body frees its connection.
const DRAIN_WAIT: Duration = Duration::from_millis(100);
/// A request of this many tokens fits any window that a server really has.
const FITS_ANY_WINDOW: u64 = 3500;

pub(crate) struct Remote {
    settings: ModelSettings,
    link: Link,
    endpoint: Endpoint,
    pub known: Known,
    has_answered: AtomicBool,
    is_refreshing: AtomicBool,
}

/// A reply that has begun is billed although it breaks off or is interrupted, so it is counted, by estimate.
struct Begun<'a> {
    remote: &'a Remote,
    facts: &'a ModelFacts,
    input: u64,
    bytes: u64,
}

impl Drop for Begun<'_> {
    fn drop(&mut self) {
        if self.bytes > 0 {
            let output = self.bytes.div_ceil(BYTES_PER_TOKEN);
            self.remote.count(Usage { input: self.input, output, estimated: true, ..Usage::default() }, self.facts);
        }
    }
}

impl Remote {
    pub fn new(settings: &ModelSettings, link: Link) -> Result<Self, ModelError> {
        let invalid =
            |name, problem: &str, example| Err(ModelError::Setting { name, problem: problem.into(), example });
        match (settings.base_url.trim(), settings.model.trim()) {
            ("", "") => return Err(ModelError::NotSet),
            ("", _) => return invalid("base_url", "is not set", "http://127.0.0.1:8080/v1"),
            (_, "") => return invalid("model", "is not set", "NAME"),
            _ if settings.stall_seconds == 0 => return invalid("stall_seconds", "must be at least 1", "300"),
            _ if settings.max_tokens == Some(0) => return invalid("max_tokens", "must be at least 1", "32000"),
            _ if settings.temperature.is_some_and(|value| !value.is_finite() || value < 0.0) => {
                return invalid("temperature", "must be a number from 0 up", "0.2");
            }
            _ => {}
        }
        let (endpoint, known) = (Endpoint::new(settings, &link)?, Known::new(settings, &link));
        let (has_answered, is_refreshing) = Default::default();
        Ok(Self { settings: settings.clone(), link, endpoint, known, has_answered, is_refreshing })
    }

    pub fn name(&self) -> &str {
        self.settings.model.trim()
    }

    pub fn address(&self) -> String {
        let base = self.endpoint.base();
        format!("{}{}", base.origin().ascii_serialization(), base.path().trim_end_matches('/'))
    }

    pub fn sees_images(&self, facts: &ModelFacts) -> bool {
        self.settings.vision || facts.vision == Some(true)
    }

    pub fn reply_limit(&self, facts: &ModelFacts, window: u64) -> Option<u64> {
        let own = self.endpoint.protocol.default_reply_limit().map(|limit| limit.min(window / 4));
        // Servers refuse a request whose reply might not fit, so half the window stays for the request.
        let limit = self.settings.max_tokens.or(own)?.min(window / 2);
        Some(limit.min(facts.max_output.unwrap_or(limit)).max(1))
    }

    /// Has the catalogue fetched beside the work, and never before the first answer.
    pub async fn look_ahead(self: &Arc<Self>, tokens: u64) {
        if !self.has_answered.load(Ordering::Relaxed) || !self.known.is_stale(&self.endpoint) {
            return;
        }
        if !self.is_refreshing.swap(true, Ordering::Relaxed) {
            let remote = self.clone();
            tokio::spawn(async move { remote.known.refresh(&remote.endpoint).await });
        }
        if tokens > FITS_ANY_WINDOW && self.known.is_blind(&self.endpoint) {
            self.known.refresh(&self.endpoint).await;
        }
    }

    pub async fn complete(
        &self,
        conversation: &mut Conversation,
        model: &str,
        progress: OnProgress<'_>,
    ) -> Result<Completion, ModelError> {
        let facts = self.admit(model).await?;
        let (audience, body) = self.request(conversation, model, &facts);
        let mut attempt = 1;
        let Answer { mut reply, usage, ending } = loop {
            let mut begun = Begun { remote: self, facts: &facts, input: conversation.size().estimate(), bytes: 0 };
            let mut watch = |step: Progress| {
                if let Progress::Text(text) | Progress::Thinking(text) = &step {
                    begun.bytes += text.len() as u64;
                }
                progress(step);
            };
            match self.attempt(&body, model, &mut watch).await {
                Ok(answer) => {
                    begun.bytes = 0;
                    break answer;
                }
                Err(failure) => {
                    drop(begun);
                    let (wait, cause) = failure.plan(attempt, self.settings.retries)?;
                    progress(Progress::Retry { attempt, wait, cause });
                    sleep(wait).await;
                    attempt += 1;
                }
            }
        };
        self.has_answered.store(true, Ordering::Relaxed);
        let size = conversation.size();
        let usage = usage.unwrap_or_else(|| size.estimate_usage(&reply));
        self.count(usage, &facts);
        if size.is_far_above(usage.input) && !self.settings.allow_truncation {
            return Err(ModelError::Truncated { read: usage.input, sent: size.estimate() });
        }
        conversation.make_ids_unique(&mut reply.calls);
        audience.sign(&mut reply);
        Ok(Completion { reply, usage, ending })
    }

    fn count(&self, usage: Usage, facts: &ModelFacts) {
        if let Some(meter) = &self.link.meter {
            meter.count(usage, facts.price.map(|price| price.of(&usage)));
        }
    }

    /// The model's facts, if the meter lets the request go.
    async fn admit(&self, model: &str) -> Result<ModelFacts, ModelError> {
        let mut facts = self.known.facts(model);
        if let Some(meter) = &self.link.meter {
            if meter.needs_price() && facts.price.is_none() {
                self.known.refresh(&self.endpoint).await;
                facts = self.known.facts(model);
            }
            meter.admit(model, facts.price.is_some())?;
        }
        Ok(facts)
    }

    fn request(&self, conversation: &mut Conversation, model: &str, facts: &ModelFacts) -> (Audience, Vec<Bytes>) {
        let (settings, protocol) = (&self.settings, self.endpoint.protocol);
        let reply_limit = conversation.reply_limit().or_else(|| self.reply_limit(facts, facts.window()));
        let mut options = protocol.options(&Ask { settings, model, facts, reply_limit });
        self.link.adjustments.iter().for_each(|adjustment| adjustment.apply(model, settings.thinking, &mut options));
        let audience = Audience {
            name: format!("{} {} {model}", protocol.name(), self.endpoint.base().host_str().unwrap_or_default()),
            vision: self.sees_images(facts),
            prompt_cache: settings.prompt_cache,
        };
        let body = conversation.body(protocol, &audience, &options);
        (audience, body)
    }

    async fn attempt(&self, body: &[Bytes], model: &str, progress: OnProgress<'_>) -> Result<Answer, Failure> {
        let stall = Duration::from_secs(self.settings.stall_seconds);
        let mut response = self.endpoint.post(body, stall, model).await?;
        let mut reader = Reader::new(self.endpoint.protocol.assembler());
        while !reader.done() {
            let patience = if reader.whole() { stall.min(STRAGGLER_WAIT) } else { stall };
            match timeout(patience, response.chunk()).await {
                Ok(Ok(Some(chunk))) => reader.push(&chunk, progress).map_err(|fault| self.bad_body(fault, model))?,
                Ok(Ok(None)) => break,
                _ if reader.whole() => break,
                Ok(Err(error)) => return Err(self.endpoint.broken(error)),
                Err(_) => return Err(Failure::silence(stall)),
            }
        }
        if reader.done() {
            let _ = timeout(DRAIN_WAIT, async { while let Ok(Some(_)) = response.chunk().await {} }).await;
        }
        reader.finish(progress).map_err(|fault| self.bad_body(fault, model))
    }

    fn bad_body(&self, fault: BadBody, model: &str) -> Failure {
        match fault {
            BadBody::Error(error) => {
                Rejection { endpoint: &self.endpoint, model, status: None, wait: None }.read(error.as_bytes())
            }
            BadBody::Foreign(body) => {
                let answer = format!("it answered with {}", self.endpoint.quote(&rejection::describe(&body)));
                ModelError::NotAnApi { url: self.endpoint.shown(), answer }.into()
            }
            BadBody::Garbled => Failure::passing("the stream held invalid JSON"),
            BadBody::Unfinished => Failure::passing("the stream ended before the reply did"),
            BadBody::TooLarge => ModelError::ReplyTooLarge.into(),
        }
    }
}
