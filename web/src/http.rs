//! As much HTTP as a page on loopback needs: one request for each connection, with a body of a stated length.

use std::borrow::Cow;
use std::time::Duration;

use hwcode_core::Fault;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

/// Browsers send the cookies of every server on this machine, whatever its port.
const LARGEST_HEAD: usize = 64 << 10;
const LARGEST_BODY_MIB: usize = 64;
pub const PATIENCE: Duration = Duration::from_secs(30);

const ALWAYS: &str = "\
Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; \
connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
require-trusted-types-for 'script'; trusted-types 'none'\r\n\
Cross-Origin-Opener-Policy: same-origin\r\n\
Cross-Origin-Resource-Policy: same-origin\r\n\
Referrer-Policy: no-referrer\r\n\
X-Content-Type-Options: nosniff\r\n\
X-DNS-Prefetch-Control: off\r\n\
Cache-Control: no-store\r\n\
Connection: close\r\n";

pub struct Request {
    pub method: String,
    pub path: String,
    query: String,
    headers: Vec<(String, String)>,
    /// What came along with the head.
    body: Vec<u8>,
}

pub struct Response {
    status: u16,
    media_type: &'static str,
    body: Cow<'static, [u8]>,
}

impl Request {
    /// The body is left unread, until the sender is known.
    pub async fn read(stream: &mut (impl AsyncRead + Unpin)) -> Result<Self, Response> {
        let mut bytes = Vec::with_capacity(4096);
        while bytes.len() < LARGEST_HEAD && stream.read_buf(&mut bytes).await.is_ok_and(|count| count > 0) {
            let mut headers = [httparse::EMPTY_HEADER; 64];
            let mut head = httparse::Request::new(&mut headers);
            let length = match head.parse(&bytes) {
                Ok(httparse::Status::Complete(length)) => length,
                Ok(httparse::Status::Partial) => continue,
                Err(_) => break,
            };
            let target = head.path.unwrap_or_default();
            let (path, query) = target.split_once('?').unwrap_or((target, ""));
            let header = |it: &httparse::Header| (it.name.to_lowercase(), String::from_utf8_lossy(it.value).into());
            return Ok(Self {
                method: head.method.unwrap_or_default().to_owned(),
                path: path.to_owned(),
                query: query.to_owned(),
                headers: head.headers.iter().map(header).collect(),
                body: bytes[length..].to_vec(),
            });
        }
        Err(Fault::usage("that is no HTTP request, or its head is too large").into())
    }

    /// `name` is in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    pub fn number(&self, name: &str) -> Option<u64> {
        self.query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=')?.parse().ok())
    }

    pub async fn json<T: DeserializeOwned>(&self, stream: &mut (impl AsyncRead + Unpin)) -> Result<T, Response> {
        let length: usize = self.header("content-length").and_then(|length| length.parse().ok()).unwrap_or(0);
        if length > LARGEST_BODY_MIB << 20 {
            let fault = Fault::usage(format!("the message is over {LARGEST_BODY_MIB} MiB")).hint("send it in parts");
            return Err(Response::refusal(413, &fault));
        }
        let mut body = self.body.clone();
        let missing = length.saturating_sub(body.len()) as u64;
        // A body that breaks off is no JSON.
        let _ = timeout(PATIENCE, stream.take(missing).read_to_end(&mut body)).await;
        serde_json::from_slice(&body).map_err(|error| Fault::usage("the request cannot be read").cause(error).into())
    }
}

impl Response {
    pub fn file(media_type: &'static str, body: impl Into<Cow<'static, [u8]>>) -> Self {
        Self { status: 200, media_type, body: body.into() }
    }

    pub fn json(value: &Value) -> Self {
        Self::file("application/json", value.to_string().into_bytes())
    }

    pub fn refusal(status: u16, fault: &Fault) -> Self {
        Self { status, ..Self::json(&json!({ "error": fault })) }
    }

    pub fn not_found(what: &str) -> Self {
        Self::refusal(404, &Fault::usage(format!("there is no such {what}")))
    }

    pub async fn send(self, mut stream: TcpStream) -> std::io::Result<()> {
        let Self { status, media_type, body } = self;
        let head = format!(
            "HTTP/1.1 {status} \r\nContent-Type: {media_type}\r\nContent-Length: {}\r\n{ALWAYS}\r\n",
            body.len()
        );
        stream.write_all(&[head.as_bytes(), &body].concat()).await?;
        stream.shutdown().await?;
        // To close with bytes unread would reset the connection, and the answer could be lost.
        tokio::io::copy(&mut stream, &mut tokio::io::sink()).await.map(drop)
    }
}

impl From<Fault> for Response {
    fn from(fault: Fault) -> Self {
        Self::refusal(if fault.usage { 400 } else { 500 }, &fault)
    }
}
