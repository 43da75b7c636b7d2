//! Where requests go and with which key.

use std::convert::Infallible;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use reqwest::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE, HeaderValue, LOCATION};
use reqwest::{Body, Client, Method, RequestBuilder, Response, Url};
use secrecy::ExposeSecret;
use tokio::time::timeout;

use crate::protocol::{self, PROTOCOLS, Protocol};
use crate::rejection::Rejection;
use crate::retry::{self, Failure};
use crate::{Link, ModelError, ModelSettings, SecretString, Tokens, http};

/// The most characters of a server's words in an error.
const QUOTE_LIMIT: usize = 600;
const ERROR_BODY_LIMIT: usize = 64 << 10;
const ERROR_BODY_WAIT: Duration = Duration::from_secs(5);

pub(crate) struct Endpoint {
    pub protocol: &'static dyn Protocol,
    base: Url,
    catalogue_path: String,
    /// Where the key came from. Empty for a sign-in.
    variable: String,
    /// The key, or the token that was last sent.
    secret: Mutex<Option<SecretString>>,
    tokens: Option<Arc<dyn Tokens>>,
    client: OnceLock<Result<Client, String>>,
    /// Whether the next request may go out on the connection of an earlier one.
    may_reuse: AtomicBool,
}

impl Endpoint {
    pub fn new(settings: &ModelSettings, link: &Link) -> Result<Self, ModelError> {
        let (protocol, base) = (protocol::choose(&settings.api)?, base_url(&settings.base_url)?);
        let variable = settings.api_key_env.trim();
        if !could_name_a_variable(variable) {
            // Not quoted, because it is most likely the key itself.
            let problem = "must be the name of a variable, not the key".into();
            return Err(ModelError::Setting { name: "api_key_env", problem, example: "OPENAI_API_KEY" });
        }
        let fault = |problem| Err(ModelError::Key { variable: variable.into(), problem });
        let secret = match link.key.as_ref().map(|key| key.expose_secret().trim()).filter(|key| !key.is_empty()) {
            None if !variable.is_empty() => return fault("is not set"),
            Some(key) if HeaderValue::try_from(key).is_err() => return fault("holds a control character"),
            key => Mutex::new(key.map(SecretString::from)),
        };
        let (tokens, (client, may_reuse)) = (link.tokens.clone(), Default::default());
        let catalogue_path = format!("/{}", link.catalogue_path.as_deref().unwrap_or("models").trim_start_matches('/'));
        Ok(Self { protocol, base, catalogue_path, variable: variable.into(), secret, tokens, client, may_reuse })
    }

    pub fn base(&self) -> &Url {
        &self.base
    }

    pub fn catalogue(&self) -> Url {
        self.url(&self.catalogue_path)
    }

    /// `path` starts with a slash, and lies below the base address.
    pub fn url(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}{path}", self.base.path().trim_end_matches('/')));
        url
    }

    pub async fn post(&self, body: &[Bytes], patience: Duration, model: &str) -> Result<Response, Failure> {
        let with_body = |request: RequestBuilder| {
            let pieces: Vec<_> = body.iter().cloned().map(Ok::<_, Infallible>).collect();
            request
                .header(CONTENT_TYPE, "application/json")
                .header(ACCEPT, "text/event-stream, application/json")
                // Not every server reads a chunked request.
                .header(CONTENT_LENGTH, body.iter().map(Bytes::len).sum::<usize>())
                .body(Body::wrap_stream(futures_util::stream::iter(pieces)))
        };
        self.send(Method::POST, self.url(self.protocol.path()), with_body, patience, model).await
    }

    /// `url` must come from [`Self::url`] or share its origin, since it gets the key.
    pub async fn get(&self, url: Url, patience: Duration) -> Result<Response, Failure> {
        self.send(Method::GET, url, |request| request.header(ACCEPT, "application/json"), patience, "").await
    }

    async fn send(
        &self,
        method: Method,
        url: Url,
        dress: impl Fn(RequestBuilder) -> RequestBuilder,
        patience: Duration,
        model: &str,
    ) -> Result<Response, Failure> {
        let mut refused: Option<SecretString> = None;
        loop {
            if let Some(tokens) = self.tokens.clone() {
                let token = tokens.token(refused.clone()).await?;
                *self.secret.lock().unwrap_or_else(PoisonError::into_inner) = Some(token);
            }
            let sending = dress(self.request(method.clone(), url.clone())?).send();
            let response = timeout(patience, sending).await.map_err(|_| Failure::silence(patience))?;
            let was_reused = self.may_reuse.swap(response.is_ok(), Ordering::Relaxed);
            let response = match response {
                // Some servers close a connection just after a stream, without saying so. That is no fault to show.
                Err(error) if was_reused && !error.is_connect() => continue,
                response => response.map_err(|error| self.broken(error))?,
            };
            match response.status().as_u16() {
                200..300 => return Ok(response),
                // A token can end before its time.
                401 if refused.is_none() && self.tokens.is_some() => refused = self.secret(),
                _ => return Err(self.refusal(response, model).await),
            }
        }
    }

    fn request(&self, method: Method, url: Url) -> Result<RequestBuilder, ModelError> {
        let client = self.client.get_or_init(|| http::client_for(&self.base).map_err(|error| self.explain(error)));
        let mut request = client.as_ref().map_err(|cause| self.unreachable(cause.clone()))?.request(method, url);
        for (name, value) in self.protocol.fixed_headers() {
            request = request.header(*name, *value);
        }
        let Some(secret) = self.secret() else { return Ok(request) };
        let (name, value) = match self.tokens {
            Some(_) => protocol::bearer(secret.expose_secret()),
            None => self.protocol.key_header(secret.expose_secret()),
        };
        let mut value = HeaderValue::try_from(value).map_err(|_| self.unauthorized("the token is garbled".into()))?;
        value.set_sensitive(true);
        Ok(request.header(name, value))
    }

    async fn refusal(&self, mut response: Response, model: &str) -> Failure {
        if response.status().is_redirection() {
            let location = response.headers().get(LOCATION).and_then(|value| value.to_str().ok());
            let location = self.quote(location.unwrap_or("another address"));
            return ModelError::Redirected { url: self.shown(), location }.into();
        }
        // The status alone is still worth reporting if the body never comes.
        let body = timeout(ERROR_BODY_WAIT, http::body_within(&mut response, ERROR_BODY_LIMIT)).await;
        let (status, wait) = (Some(response.status().as_u16()), retry::requested_wait(response.headers()));
        Rejection { endpoint: self, model, status, wait }.read(&body.ok().and_then(Result::ok).unwrap_or_default())
    }

    pub fn broken(&self, error: reqwest::Error) -> Failure {
        if error.is_connect() {
            Failure::Connect(self.unreachable(self.explain(error)))
        } else {
            Failure::passing(format!("the connection dropped: {}", self.explain(error)))
        }
    }

    pub fn unauthorized(&self, message: String) -> ModelError {
        ModelError::Unauthorized { variable: self.secret().map(|_| self.variable.clone()), message }
    }

    /// The address without the parts that may hold a secret.
    pub fn shown(&self) -> String {
        let url = self.url(self.protocol.path());
        self.quote(&format!("{}{}", url.origin().ascii_serialization(), url.path()))
    }

    /// Makes a server's words fit to show: one short line, without the key.
    pub fn quote(&self, text: &str) -> String {
        let text = match self.secret() {
            // A placeholder such as `x` is no secret, and replacing it would shred the message.
            Some(secret) if secret.expose_secret().len() > 3 => text.replace(secret.expose_secret(), "[key]"),
            _ => text.into(),
        };
        let words = text.split(|letter: char| letter.is_whitespace() || letter.is_control());
        crate::json::shorten(&words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "), QUOTE_LIMIT)
    }

    fn secret(&self) -> Option<SecretString> {
        self.secret.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn unreachable(&self, cause: String) -> ModelError {
        ModelError::Unreachable { url: self.shown(), cause }
    }

    fn explain(&self, error: reqwest::Error) -> String {
        self.quote(&http::root_cause(error))
    }
}

fn could_name_a_variable(text: &str) -> bool {
    let has = |kind: fn(&u8) -> bool| text.as_bytes().iter().any(kind);
    let looks_random = text.len() >= 30 && has(u8::is_ascii_lowercase) && has(u8::is_ascii_digit);
    !looks_random && !has(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_')
}

/// The address that every path hangs from, however it was pasted.
pub fn base_url(given: &str) -> Result<Url, ModelError> {
    let url = Url::parse(given.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or_else(|| ModelError::Setting {
        name: "base_url",
        problem: "must be an address that starts with http:// or https://".into(),
        example: "http://127.0.0.1:8080/v1",
    })?;
    let path = url.path().trim_end_matches('/');
    let base = match PROTOCOLS.iter().find_map(|protocol| path.strip_suffix(protocol.path())) {
        Some(base) => base.to_owned(),
        None if path.is_empty() => "/v1".to_owned(),
        None => path.to_owned(),
    };
    url.set_path(&base);
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_works_however_it_was_pasted() {
        for (base, full) in [
            ("http://host:1/v1", "http://host:1/v1/chat/completions"),
            (" http://host:1/v1/ ", "http://host:1/v1/chat/completions"),
            ("HTTP://host:1", "http://host:1/v1/chat/completions"),
            ("http://host:1/v1/chat/completions", "http://host:1/v1/chat/completions"),
            ("http://host:1/v1/messages", "http://host:1/v1/chat/completions"),
            ("http://host:1/chat/completions", "http://host:1/chat/completions"),
            ("https://host/v1beta/openai/?version=2", "https://host/v1beta/openai/chat/completions?version=2"),
        ] {
            let settings = ModelSettings { base_url: base.into(), ..ModelSettings::default() };
            assert_eq!(Endpoint::new(&settings, &Link::default()).unwrap().url("/chat/completions").as_str(), full);
        }
    }
}
