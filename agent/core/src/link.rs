//! How a feature's tools and checks reach their session: its log, its redactor and its person.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hwcode_guard::{ExposeSecret, Redactor, SecretString};
use hwcode_sandbox::Sandbox;
use jiff::Timestamp;
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use crate::log::MAIN;
use crate::{Entry, Event, Fault, Header, Kinds, Log, Record};

/// The log, shared between the agent and whatever is running for it.
pub(crate) struct Journal {
    pub header: Header,
    pub path: PathBuf,
    /// The time of its first line.
    started: Timestamp,
    open: Mutex<Open>,
}

struct Open {
    log: Log,
    /// The lines of other crates. The agent's own, which are most of a log, are not kept twice.
    foreign: Vec<Arc<Entry>>,
}

impl Journal {
    pub fn new(log: Log, entries: &[Entry]) -> Self {
        let foreign = entries.iter().filter(|entry| is_foreign(entry)).cloned().map(Arc::new).collect();
        let started = entries.first().map_or_else(Timestamp::now, |entry| entry.time);
        Self {
            header: log.header().clone(),
            path: log.path().to_owned(),
            started,
            open: Mutex::new(Open { log, foreign }),
        }
    }

    pub fn append(
        &self,
        actor: &str,
        record: &impl Kinds,
        events: &UnboundedSender<Event>,
    ) -> Result<Arc<Entry>, Fault> {
        let mut open = self.open();
        let entry = Arc::new(open.log.append(actor, record)?);
        if is_foreign(&entry) {
            open.foreign.push(entry.clone());
        }
        let _ = events.send(Event::Logged(entry.clone()));
        Ok(entry)
    }

    pub fn sync(&self) -> Result<(), Fault> {
        self.open().log.sync()
    }

    fn open(&self) -> MutexGuard<'_, Open> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn is_foreign(entry: &Entry) -> bool {
    !Record::FAMILIES.contains(&entry.kind.split('.').next().unwrap_or_default())
}

/// Good for one call or check. It holds the log's lock, so a feature must not keep it.
#[derive(Clone)]
pub struct Link {
    pub(crate) journal: Arc<Journal>,
    pub(crate) events: UnboundedSender<Event>,
    pub sandbox: Arc<Sandbox>,
    pub redactor: Arc<Redactor>,
    pub cancel: CancellationToken,
}

impl Link {
    pub(crate) fn started(&self) -> Timestamp {
        self.journal.started
    }

    pub fn header(&self) -> &Header {
        &self.journal.header
    }

    pub fn log_path(&self) -> &Path {
        &self.journal.path
    }

    pub fn root(&self) -> &Path {
        &self.journal.header.root
    }

    pub fn record(&self, record: &impl Kinds) -> Result<Arc<Entry>, Fault> {
        self.journal.append(MAIN, record, &self.events)
    }

    /// For the lines around an effect outside this machine, which must survive a power cut.
    pub fn record_durably(&self, record: &impl Kinds) -> Result<Arc<Entry>, Fault> {
        let entry = self.record(record)?;
        self.journal.sync().map(|()| entry)
    }

    /// The lines after `seq` that are not the agent's own, for a feature to fold.
    pub fn entries_after(&self, seq: u64) -> Vec<Arc<Entry>> {
        let foreign = &self.journal.open().foreign;
        foreign[foreign.partition_point(|entry| entry.seq <= seq)..].to_vec()
    }

    /// Shows the person text that is already redacted, as a running command's output is shown.
    pub fn show(&self, source: &str, text: String) {
        let _ = self.events.send(Event::Output { source: source.to_owned(), text });
    }

    /// Asks for what must never be logged. This is the one question that waits in memory, since its answer could not
    /// be resumed from anyway. `None` if nobody is there, or the person declines.
    pub async fn ask_privately(&self, text: String, fields: Vec<PrivateField>) -> Option<Vec<SecretString>> {
        let (reply, answer) = oneshot::channel();
        let expected = fields.len();
        self.events.send(Event::Private(PrivateForm { text, fields, reply })).ok()?;
        self.cancel.run_until_cancelled(answer).await?.ok().filter(|values| values.len() == expected)
    }
}

/// A form whose answers go straight to the feature that asks. To drop it is to decline.
pub struct PrivateForm {
    pub text: String,
    pub fields: Vec<PrivateField>,
    reply: oneshot::Sender<Vec<SecretString>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PrivateField {
    pub label: String,
    /// Whether what is typed stays off the screen.
    pub masked: bool,
    /// Whether an empty answer is asked for again.
    pub required: bool,
}

impl PrivateField {
    pub fn takes(&self, answer: &SecretString) -> bool {
        !self.required || !answer.expose_secret().trim().is_empty()
    }
}

impl PrivateForm {
    /// One value for each field, in order. A value may be empty.
    pub fn answer(self, values: Vec<SecretString>) {
        let _ = self.reply.send(values);
    }
}

impl fmt::Debug for PrivateForm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PrivateForm").field("text", &self.text).finish_non_exhaustive()
    }
}
