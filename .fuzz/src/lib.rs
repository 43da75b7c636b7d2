//! What every target shares: limits for one input, and long inputs made from short ones.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{LazyLock, Mutex, Once};
use std::thread;
use std::time::Duration;

use hwcode_sandbox::{Host, Sandbox, SandboxSettings};
use regex::Regex;
use rustix::time::{ClockId, clock_gettime};

/// Processor time, so that a busy machine raises no alarm.
const MOST_SECONDS: i64 = 5;
/// What the program's threads have.
const STACK: usize = 2 << 20;
const STRETCHED_BYTES: usize = 100_000;
const STRETCH_ONE_IN: u64 = 500;

static INPUTS: AtomicU64 = AtomicU64::new(0);

/// Makes a `fn(&[u8])` this program's target.
#[macro_export]
macro_rules! target {
    ($check:path) => {
        libfuzzer_sys::fuzz_target!(|input: &[u8]| $crate::run(input, $check));
    };
}

pub fn run(input: &[u8], check: fn(&[u8])) {
    static WATCH: Once = Once::new();
    WATCH.call_once(|| drop(thread::spawn(watch)));
    INPUTS.fetch_add(1, Ordering::Relaxed);
    check(input);
    let long = stretched(input).or_else(|| (input.len() > STRETCHED_BYTES / 10).then(|| input.to_vec()));
    if let Some(long) = long {
        std::fs::write(scratch().with_file_name("stretched"), &long).expect("the temporary folder can be written");
        let thread = thread::Builder::new().stack_size(STACK).spawn(move || check(&long));
        thread.expect("a thread can start").join().expect("a panic ends the program");
    }
}

fn watch() {
    let (mut input, mut since) = (0, 0);
    loop {
        thread::sleep(Duration::from_millis(200));
        let (current, now) = (INPUTS.load(Ordering::Relaxed), clock_gettime(ClockId::ProcessCPUTime).tv_sec);
        if current != input {
            (input, since) = (current, now);
        }
        assert!(now - since <= MOST_SECONDS, "one input took over {MOST_SECONDS} s");
    }
}

/// Now and then, the input with one or two short pieces repeated. Mutation alone never nests deeply enough to exhaust a
/// stack, nor grows long enough for quadratic time to show. The choice depends on the input only, so it can be replayed.
fn stretched(input: &[u8]) -> Option<Vec<u8>> {
    let mut hasher = DefaultHasher::new();
    input.hash(&mut hasher);
    let mut below = |limit: u64| {
        hasher.write_u8(0);
        hasher.finish() % limit
    };
    if input.is_empty() || below(STRETCH_ONE_IN) != 0 {
        return None;
    }
    let (mut long, mut rest, pieces) = (Vec::new(), input, 1 + below(2) as usize);
    for _ in 0..pieces {
        let (before, after) = rest.split_at(below(rest.len() as u64 + 1) as usize);
        let longest = [2, 8, 64][below(3) as usize];
        let piece;
        (piece, rest) = after.split_at(after.len().min(1 + below(longest) as usize));
        long.extend([before, &piece.repeat(STRETCHED_BYTES / pieces / piece.len().max(1))].concat());
    }
    long.extend(rest);
    Some(long)
}

/// An empty folder for this process. scripts/fuzz removes it.
pub fn scratch() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = tempfile::tempdir().and_then(|folder| folder.keep().canonicalize());
        folder.expect("there is a temporary folder")
    });
    &FOLDER
}

/// One that only locates paths. Nothing runs in it.
pub fn sandbox() -> Sandbox {
    let home = scratch().join("home");
    let host = Host { env: vec![], hidden_env: vec![], state: home.join(".hwcode"), home, program: "unused".into() };
    Sandbox::new(SandboxSettings::default(), host, "fuzz")
}

/// The input in pieces, whose size it chooses itself.
pub fn chunks(input: &[u8]) -> impl Iterator<Item = &[u8]> {
    input.chunks(1 + input.len() % 13 + input.len() / 100)
}

/// Stands for the function of that name in the crates whose files are included. It compiles each pattern once.
pub fn pattern(source: &str) -> Regex {
    static KNOWN: Mutex<BTreeMap<String, Regex>> = Mutex::new(BTreeMap::new());
    let mut known = KNOWN.lock().expect("a panic ends the program");
    known.entry(source.to_owned()).or_insert_with(|| Regex::new(source).expect("the pattern is a constant")).clone()
}
