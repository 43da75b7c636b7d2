//! A model's reply in each protocol. Where its chunks end makes no difference, and its numbers can be added up.

#![no_main]

use hwcode_fuzz::{chunks, target};
use hwcode_model::read_body;

target!(check);

fn check(body: &[u8]) {
    for api in ["chat", "responses", "anthropic"] {
        let whole = read_body(api, [body]);
        assert_eq!(read_body(api, chunks(body)), whole);
        let Ok(completion) = whole else { continue };
        assert!(completion.usage.total().checked_mul(1_000_000).is_some(), "a session's total could overflow");
        let stored = serde_json::json!({ "data": { "reply": completion.reply } }).to_string();
        let stored: serde_json::Value = serde_json::from_str(&stored).expect("the log can be read again");
        assert_eq!(serde_json::from_value(stored["data"]["reply"].clone()).ok(), Some(completion.reply));
    }
}
