//! A web page's bytes as text, as Markdown, and in pieces.

#![no_main]
#![allow(dead_code, reason = "the included files serve more than this target")]

#[path = "../../../agent/connect/src/web/charset.rs"]
mod charset;
#[path = "../../../agent/connect/src/web/markdown.rs"]
mod markdown;
#[path = "../../../agent/connect/src/piece.rs"]
mod piece;
#[path = "../../../agent/connect/src/web/rehearsal.rs"]
mod rehearsal;

hwcode_fuzz::target!(check);

fn check(body: &[u8]) {
    let html = charset::decode(body, "text/html");
    markdown::plain(piece::start_of(&html, 2_000));
    let address = "https://example.com/a/b".parse().expect("it is an address");
    if let Ok(text) = markdown::markdown(&html, &address) {
        assert!(piece::piece(&text, text.len() / 2).is_ok());
    }
}
