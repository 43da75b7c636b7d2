//! A request to the sandbox's proxy, and one to the web server up to the point where it is routed.

use std::sync::LazyLock;

use serde_json::Value;
use tokio::io::AsyncReadExt;
use tokio::runtime::{Builder, Runtime};

use crate::entrance::Entrance;
use crate::head::{Destination, read_head};
use crate::http::Request;

static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_current_thread().enable_time().build().expect("it needs only a clock"));
static ENTRANCE: LazyLock<Entrance> = LazyLock::new(|| Entrance::new(80).expect("there are random bytes"));

pub fn check(input: &[u8]) {
    let ended = [input, b"\r\n\r\n"].concat();
    proxy(&ended);
    RUNTIME.block_on(web(&ended[..ended.len() - 4 * (input.len() % 2)]));
}

fn proxy(input: &[u8]) {
    let mut rest = input;
    let Ok(head) = read_head(&mut rest) else { return };
    assert_eq!([head.as_bytes(), rest].concat(), input);
    let Some(Destination { host, opening, .. }) = Destination::of(&head) else { return };
    // It is written into a request to the next proxy.
    assert!(host.bytes().all(|byte| byte.is_ascii_graphic()), "{host:?}");
    assert_eq!(opening.is_none(), head.starts_with("CONNECT "));
    assert!(!opening.unwrap_or_default().to_ascii_lowercase().contains("\r\nproxy-"));
}

async fn web(input: &[u8]) {
    let mut stream = input;
    let whole = Request::read(&mut stream).await.ok();
    if input.len() < 4096 {
        let (first, second) = input.split_at(input.len() / 3);
        let halting = Request::read(&mut first.chain(second)).await.ok();
        assert_eq!(halting.as_ref().map(|it| &it.path), whole.as_ref().map(|it| &it.path));
    }
    let Some(request) = whole else { return };
    if ENTRANCE.check_origin(&request).is_ok() {
        let name = request.header("host").and_then(|host| host.split(':').next());
        assert!(matches!(name, Some("127.0.0.1" | "localhost")));
    }
    assert!(ENTRANCE.enter(&request).is_err());
    request.number("seen");
    let _ = request.json::<Value>(&mut stream).await;
}
