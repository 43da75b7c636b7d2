//! The HTTP client for one server.

use std::error::Error;
use std::net::IpAddr;
use std::time::Duration;

use reqwest::{Client, ClientBuilder, Response, Url, redirect};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// It uses the system's proxy and certificates. It follows no redirect, since that could take a secret elsewhere.
pub fn client_for(url: &Url) -> reqwest::Result<Client> {
    client_builder_for(url).build()
}

pub fn client_builder_for(url: &Url) -> ClientBuilder {
    // An error means that a provider is installed already.
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is far quicker to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder = Client::builder()
        .user_agent(concat!("hwcode/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .tcp_nodelay(true);
    if url.scheme() == "http" {
        // Reading the system's certificates would cost more than the rest of the launch.
        builder = builder.tls_certs_only([]);
    }
    if is_loopback(url) {
        builder = builder.no_proxy();
    }
    builder
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        Err(_) => host == "localhost" || host.ends_with(".localhost"),
    }
}

/// The innermost cause, which is the one that a person can act on.
pub fn root_cause(error: reqwest::Error) -> String {
    innermost(&error.without_url())
}

/// The outer errors only name a library's types, and may hold an address with a key in it.
pub fn innermost(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().map(ToString::to_string).unwrap_or_default()
}

/// The body. One that is longer than `limit` is cut a byte after it, so that the caller can tell.
pub async fn body_within(response: &mut Response, limit: usize) -> reqwest::Result<Vec<u8>> {
    let mut body = Vec::new();
    while body.len() <= limit
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    body.truncate(limit + 1);
    Ok(body)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_bypasses_the_proxy() {
        let bypasses = |host| is_loopback(&Url::parse(&format!("http://{host}:8080")).unwrap());
        assert!(["127.0.0.1", "127.8.0.1", "[::1]", "LocalHost", "0.0.0.0"].into_iter().all(bypasses));
        assert!(!["localhost.example", "127.0.0.1.example", "192.0.2.1"].into_iter().any(bypasses));
    }
}
