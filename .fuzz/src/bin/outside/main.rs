//! What comes from a disk, a connection or another program. Each input goes to every reader, and no socket is opened.

#![no_main]
#![allow(dead_code, reason = "the included files serve more than this target")]

mod masks;
mod printed;
mod requests;
mod stores;
mod typed;

#[path = "../../../../cloud/terraform/src/runner/aliases.rs"]
mod aliases;
#[path = "../../../../web/src/entrance.rs"]
mod entrance;
#[path = "../../../../agent/sandbox/src/helper/head.rs"]
mod head;
#[path = "../../../../web/src/http.rs"]
mod http;
#[path = "../../../../cloud/terraform/src/runner/known.rs"]
mod known;
#[path = "../../../../cloud/terraform/src/job/listing.rs"]
mod listing;
#[path = "../../../../agent/skills/src/placeholders.rs"]
mod placeholders;
#[path = "../../../../src/update/source.rs"]
mod source;

use std::sync::{Mutex, MutexGuard};

use hwcode_core::Fault;
use hwcode_terraform::{Hop, Manifest, Runner};

hwcode_fuzz::target!(check);

fn check(input: &[u8]) {
    stores::check(input);
    requests::check(input);
    printed::check(input);
    typed::check(input);
    masks::check(input);
}

// What the included files take from their neighbours.
struct Scanned {
    hop: Hop,
    key: Vec<u8>,
}

impl Scanned {
    fn require(&self, _: &Hop, _: &str) -> Result<(), Fault> {
        unreachable!("no host is scanned here")
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("a panic ends the program")
}
