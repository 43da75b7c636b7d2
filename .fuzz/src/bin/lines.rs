//! The small readers: test reports, Rust's inline tests, manifests, `.env`, schedules, search terms and edits.

#![no_main]
#![allow(dead_code, reason = "the included files serve more than this target")]

#[path = "../../../src/settings/dotenv.rs"]
mod dotenv;
#[path = "../../../agent/core/src/tools/matching.rs"]
mod matching;
#[path = "../../../engine/proof/src/regions/rust.rs"]
mod rust;
#[path = "../../../knowledge/src/terms.rs"]
mod terms;
#[path = "../../../agent/schedule/src/times.rs"]
mod times;

// What those files take from their neighbours.
mod files {
    pub use hwcode_core::plain_text;
    pub const BOM: &str = "\u{feff}";
}
mod value {
    pub fn is_variable_name(text: &str) -> bool {
        text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    }
}

use hwcode_fuzz::{pattern, target};
use hwcode_runners::{Found, Report, Runners};
use times::Times;

target!(check);

fn check(input: &[u8]) {
    let text = &*String::from_utf8_lossy(input);
    for report in Runners::built_in().read_with_each(text).chain([Report::from_tap(text)]) {
        for id in report.tests.keys().take(3).filter(|id| id.name.trim() == id.name) {
            assert_ne!(report.find(&id.name, &[]), Found::Missing);
        }
    }

    assert!(rust::production(text).len() <= text.len());
    rust::with_tests_of(text, text);
    for name in ["package.json", "pyproject.toml"] {
        Runners::built_in().settings(name.as_ref(), text);
    }

    assert!(dotenv::parse(text).iter().all(|(name, _)| !name.is_empty()));
    if let Ok(times) = Times::parse(text) {
        times.for_systemd();
        assert_eq!(Times::parse(&times.for_cron()).ok(), Some(times));
    }
    terms::for_search(text);
    terms::Phrases::of([text]);
    edit(input);
}

/// `FILE|OLD|NEW`
fn edit(input: &[u8]) {
    let mut parts = input.splitn(3, |byte| *byte == b'|');
    let file = parts.next().unwrap_or_default();
    let [old, new] = [(); 2].map(|()| String::from_utf8_lossy(parts.next().unwrap_or_default()));
    assert!(matching::replace(file, &old, &old, true).ok().is_none_or(|same| same == file));
    // Past this, replacing every match rightly makes a huge file.
    let all = new.len() < 100;
    let edited = matching::replace(file, &old, &new, all);
    if let Ok(text) = str::from_utf8(input).map(|_| String::from_utf8_lossy(file))
        && all
        && !old.is_empty()
        && text.contains(&*old)
        && !String::from_utf8_lossy(input).contains(['\r', '\u{feff}'])
    {
        assert_eq!(edited, Ok(text.replace(&*old, &new).into_bytes()));
    }
}
