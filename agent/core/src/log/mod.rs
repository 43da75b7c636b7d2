//! The session log: one append-only JSON Lines file, which is all the state there is.

mod catalog;
mod entry;
mod reader;

use std::fs::{File, OpenOptions, TryLockError};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use catalog::{Catalog, folder_name};
pub use entry::{Entry, Kinds};
pub use reader::Reader;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Fault, Record};

/// The version of the log format.
pub const VERSION: u64 = 1;

/// The actor of the session's own agent and run.
pub const MAIN: &str = "main";

/// The first line of every log.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub version: u64,
    pub id: String,
    /// The release of hwcode that began the session.
    pub program: String,
    /// The folder that the agent may work in.
    pub root: PathBuf,
    pub cwd: PathBuf,
    /// The Git commit that the root stood at.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// Set when the session is a run of this workflow.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workflow: Option<String>,
    /// The client's own options, so that a resumed session starts as this one did.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub launch: Value,
}

impl Header {
    /// The header of a new session. Ids sort by the time when they were made.
    pub fn new(root: PathBuf, cwd: PathBuf) -> Self {
        let now = jiff::Timestamp::now();
        let fraction = i64::from(now.subsec_microsecond()) * 0x1_0000 / 1_000_000;
        let id = format!("{}-{fraction:04x}{:02x}", now.strftime("%Y%m%d-%H%M%S"), fastrand::u8(..));
        let program = env!("CARGO_PKG_VERSION").to_owned();
        let commit = hwcode_snapshot::head(&root).and_then(|head| head.commit);
        Self { version: VERSION, id, program, root, cwd, commit, workflow: None, launch: Value::Null }
    }

    /// Reads only the first line of the log at `path`.
    pub fn read(path: &Path) -> Result<Self, Fault> {
        let mut line = Vec::new();
        File::open(path)
            .and_then(|file| BufReader::new(file).read_until(b'\n', &mut line))
            .map_err(|error| Fault::io("read", path, &error))?;
        Self::parse(path, &line)
    }

    fn parse(path: &Path, line: &[u8]) -> Result<Self, Fault> {
        let mut first: Value = serde_json::from_slice(line).map_err(|error| damaged(path, 1, &error))?;
        let data = first.get_mut("data").map(Value::take).unwrap_or_default();
        let known = hwcode_disk::check_version(data["version"].as_u64().unwrap_or(VERSION), VERSION);
        known.map_err(|error| Fault::io("read", path, &error))?;
        serde_json::from_value(data).map_err(|error| damaged(path, 1, &error))
    }
}

/// A log that this process holds the lock of, and so may append to.
#[derive(Debug)]
pub struct Log {
    file: File,
    path: PathBuf,
    header: Header,
    length: u64,
    next_seq: u64,
}

impl Log {
    /// Starts a log at `path`. The entry that it gives is the header.
    fn create(
        path: PathBuf,
        header: Header,
        begin: impl FnOnce(&mut Self) -> Result<(), Fault>,
    ) -> Result<(Self, Vec<Entry>), Fault> {
        let failed = |error| Fault::io("create the session log", &path, &error);
        let draft = hwcode_disk::Draft::of(&path, 0o600).map_err(failed)?;
        let file = draft.file().try_clone().map_err(failed)?;
        let mut log = Self { file, path: path.clone(), header: header.clone(), length: 0, next_seq: 1 };
        let first = log.append(MAIN, &Record::Started(header))?;
        begin(&mut log)?;
        // The draft's lock is the log's from here on.
        log.file = draft.publish_new().map_err(failed)?;
        Ok((log, vec![first]))
    }

    /// Takes over an existing log, dropping a last line that a crash cut short.
    pub fn open(path: PathBuf) -> Result<(Self, Vec<Entry>), Fault> {
        let failed = |error| Fault::io("open the session log", &path, &error);
        let mut file = OpenOptions::new().read(true).append(true).open(&path).map_err(failed)?;
        lock(&file, &path)?;
        let Contents { header, entries, mut length, ends_in_newline } = Contents::read(&file, &path)?;
        file.set_len(length).map_err(failed)?;
        if !ends_in_newline {
            file.write_all(b"\n").map_err(failed)?;
            length += 1;
        }
        let next_seq = entries.last().map_or(1, |entry| entry.seq.saturating_add(1));
        Ok((Self { file, path, header, length, next_seq }, entries))
    }

    /// The whole entries of a log, which another process may be writing.
    pub fn read(path: &Path) -> Result<(Header, Vec<Entry>), Fault> {
        let file = File::open(path).map_err(|error| Fault::io("read", path, &error))?;
        Contents::read(&file, path).map(|contents| (contents.header, contents.entries))
    }

    /// Whether a running process holds this log. The OS drops the lock of one that died.
    pub fn is_live(path: &Path) -> bool {
        File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn append(&mut self, actor: &str, record: &impl Kinds) -> Result<Entry, Fault> {
        let entry = Entry::new(self.next_seq, actor, record)
            .map_err(|error| Fault::new("cannot write an event to the session log").cause(error))?;
        self.write(&entry).map(|()| entry)
    }

    /// Adds the lines of another log, with their own numbers and times.
    pub fn take_over(&mut self, entries: &[Entry]) -> Result<(), Fault> {
        entries.iter().try_for_each(|entry| self.write(entry))
    }

    fn write(&mut self, entry: &Entry) -> Result<(), Fault> {
        let line = [entry.line().as_bytes(), b"\n"].concat();
        if let Err(error) = self.file.write_all(&line) {
            // Half a line would spoil the next one. Should this fail too, `open` drops it.
            let _ = self.file.set_len(self.length);
            return Err(Fault::io("write the session log", &self.path, &error));
        }
        self.length += line.len() as u64;
        self.next_seq = entry.seq.saturating_add(1);
        Ok(())
    }

    /// Makes what was appended survive a power cut. It is for gates and turn ends, not for each step.
    pub fn sync(&self) -> Result<(), Fault> {
        self.file.sync_data().map_err(|error| Fault::io("write the session log", &self.path, &error))
    }
}

fn lock(file: &File, path: &Path) -> Result<(), Fault> {
    // `is_live` holds the lock for an instant, which must not look like a running session.
    for _ in 0..20 {
        match file.try_lock() {
            Ok(()) => return Ok(()),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
            Err(TryLockError::Error(error)) => return Err(Fault::io("lock", path, &error)),
        }
    }
    let id = path.file_stem().unwrap_or_default().display();
    Err(Fault::new(format!("session {id} is open in another hwcode process"))
        .hint("go on in that process, or wait for it to end, or quit it first"))
}

struct Contents {
    header: Header,
    entries: Vec<Entry>,
    length: u64,
    ends_in_newline: bool,
}

impl Contents {
    fn read(file: &File, path: &Path) -> Result<Self, Fault> {
        let mut reader = BufReader::with_capacity(1 << 16, file);
        let mut next_line = || {
            let mut line = Vec::new();
            reader.read_until(b'\n', &mut line).map(|_| line).map_err(|error| Fault::io("read", path, &error))
        };
        let mut line = next_line()?;
        let header = Header::parse(path, &line)?;
        let mut contents = Self { header, entries: Vec::new(), length: 0, ends_in_newline: true };
        while !line.is_empty() {
            let size = line.len() as u64;
            let is_whole = line.pop_if(|last| *last == b'\n').is_some();
            let text = String::from_utf8(line).map_err(|error| error.to_string());
            match text.and_then(|text| Entry::parse(text).map_err(|error| error.to_string())) {
                Ok(entry) => contents.entries.push(entry),
                Err(_) if !is_whole && !contents.entries.is_empty() => break,
                Err(error) => return Err(damaged(path, contents.entries.len() + 1, &error)),
            }
            contents.length += size;
            contents.ends_in_newline = is_whole;
            line = if is_whole { next_line()? } else { Vec::new() };
        }
        Ok(contents)
    }
}

fn damaged(path: &Path, line: usize, error: &dyn std::fmt::Display) -> Fault {
    Fault::new(format!("line {line} of {} is damaged", path.display()))
        .cause(error)
        .hint("the file was left as it is; cut it off before that line to resume from there")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Origin;

    fn said(text: &str) -> Record {
        Record::User { text: text.into(), images: Vec::new(), origin: Origin::Person }
    }

    fn log_with(folder: &Path, texts: &[&str]) -> PathBuf {
        let path = folder.join("s.jsonl");
        let (mut log, _) = Log::create(path.clone(), Header::new(folder.into(), folder.into()), |_| Ok(())).unwrap();
        for text in texts {
            log.append(MAIN, &said(text)).unwrap();
        }
        path
    }

    #[test]
    fn awkward_text_reads_back_whole() {
        let folder = tempfile::tempdir().unwrap();
        let text = "a\u{2028}b\0c\\ud800\r\n\u{85}";
        let (_, entries) = Log::read(&log_with(folder.path(), &[text])).unwrap();
        assert!(matches!(entries[1].decode().unwrap(), Some(Record::User { text: read, .. }) if read == text));
    }

    #[test]
    fn a_log_cut_at_any_byte_opens_and_takes_more() {
        let folder = tempfile::tempdir().unwrap();
        let path = log_with(folder.path(), &["one", "二"]);
        let whole = std::fs::read(&path).unwrap();
        let header_end = whole.iter().position(|byte| *byte == b'\n').unwrap();
        for cut in header_end..=whole.len() {
            std::fs::write(&path, &whole[..cut]).unwrap();
            let (mut log, kept) = Log::open(path.clone()).unwrap();
            let whole_lines = whole.iter().take(cut + 1).filter(|byte| **byte == b'\n').count();
            assert_eq!(kept.len(), whole_lines, "cut at {cut}");
            log.append(MAIN, &said("more")).unwrap();
            let seqs: Vec<_> = Log::read(&path).unwrap().1.iter().map(|entry| entry.seq).collect();
            assert_eq!(seqs, (1..=whole_lines as u64 + 1).collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_log_from_a_newer_version_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = log_with(folder.path(), &["one"]);
        let newer = std::fs::read_to_string(&path).unwrap().replace("\"version\":1", "\"version\":2") + "{\"torn";
        std::fs::write(&path, &newer).unwrap();
        assert!(Log::open(path.clone()).unwrap_err().to_string().contains("format 2"));
        assert_eq!(std::fs::read_to_string(&path).unwrap(), newer);
    }

    #[test]
    fn damage_in_the_middle_names_its_line() {
        let folder = tempfile::tempdir().unwrap();
        let path = log_with(folder.path(), &["one", "two"]);
        std::fs::write(&path, std::fs::read_to_string(&path).unwrap().replace("\"one\"", "\"one")).unwrap();
        assert!(Log::open(path).unwrap_err().what.starts_with("line 2 of"));
    }

    #[test]
    fn a_damaged_first_line_is_not_taken_for_a_torn_one() {
        let folder = tempfile::tempdir().unwrap();
        let path = log_with(folder.path(), &[]);
        let damaged = std::fs::read_to_string(&path).unwrap().trim_end().replace("\"actor\"", "\"act\"");
        std::fs::write(&path, &damaged).unwrap();
        assert!(Log::open(path.clone()).unwrap_err().what.starts_with("line 1 of"));
        assert_eq!(std::fs::read_to_string(&path).unwrap(), damaged);
    }

    #[test]
    fn the_highest_number_of_a_line_does_not_overflow() {
        let folder = tempfile::tempdir().unwrap();
        let path = log_with(folder.path(), &["one"]);
        let text = std::fs::read_to_string(&path).unwrap().replace("\"seq\":2", &format!("\"seq\":{}", u64::MAX));
        std::fs::write(&path, text).unwrap();
        assert_eq!(Log::open(path).unwrap().0.append(MAIN, &said("two")).unwrap().seq, u64::MAX);
    }

    #[test]
    fn one_process_at_a_time_holds_a_log() {
        let folder = tempfile::tempdir().unwrap();
        let path = log_with(folder.path(), &[]);
        assert!(!Log::is_live(&path));
        let _held = Log::open(path.clone()).unwrap();
        assert!(Log::is_live(&path));
        assert!(Log::open(path).unwrap_err().what.contains("another hwcode process"));
    }
}
