//! This month's use, which all of the user's sessions share, and the limit on it.
//!
//! A month is one small file of running totals, changed in place under a lock. So a step costs a few system calls and
//! no `fsync`, however much was used before it.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use hwcode_core::Fault;
use hwcode_disk::open_private;
use hwcode_model::{Dollars, Meter, ModelError, Usage};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

const VERSION: u64 = 1;
/// The totals are padded to one disk sector, so that one write replaces all of them or none.
const RECORD_BYTES: usize = 512;

/// The `[allowance]` table of the settings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Allowance {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub monthly_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub monthly_dollars: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Used {
    pub requests: u64,
    pub usage: Usage,
    /// For the tokens whose price was known.
    pub dollars: Dollars,
    pub unpriced_tokens: u64,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u64,
    used: Used,
}

pub struct Ledger {
    folder: PathBuf,
    allowance: Allowance,
    open: Mutex<Option<(String, File)>>,
    /// Why a request went uncounted. An allowance that cannot count admits nothing more.
    lapse: Mutex<Option<Fault>>,
}

impl Ledger {
    pub fn new(state_folder: &Path, allowance: Allowance) -> Self {
        Self { folder: state_folder.join("usage"), allowance, open: Mutex::default(), lapse: Mutex::default() }
    }

    /// As in `2030-01`, by UTC.
    pub fn month() -> String {
        Timestamp::now().strftime("%Y-%m").to_string()
    }

    pub fn used(&self) -> Result<Used, Fault> {
        let path = self.file_of(&Self::month());
        let read = || match File::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Used::default()),
            file => file.and_then(|file| file.lock_shared().and_then(|()| totals(&file))),
        };
        read().map_err(|error| Fault::io("read this month's use from", &path, &error))
    }

    fn file_of(&self, month: &str) -> PathBuf {
        self.folder.join(format!("{month}.json"))
    }

    /// The month's totals, after adding a request if one is given.
    fn update(&self, month: String, request: Option<(Usage, Option<Dollars>)>) -> Result<Used, Fault> {
        let path = self.file_of(&month);
        let failed = |error| Fault::io("count this month's use in", &path, &error);
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        open.take_if(|(open_month, _)| *open_month != month);
        let (_, file) = match &mut *open {
            Some(open) => open,
            closed => closed.insert((month, open_private(&path).map_err(failed)?)),
        };
        file.lock().map_err(failed)?;
        let used = add(file, request);
        file.unlock().and(used).map_err(failed)
    }
}

fn totals(file: &File) -> io::Result<Used> {
    let mut record = [0; RECORD_BYTES];
    match file.read_at(&mut record, 0)? {
        0 => Ok(Used::default()),
        length => hwcode_disk::from_json(&record[..length], VERSION).map(|stored: Stored| stored.used),
    }
}

fn add(file: &File, request: Option<(Usage, Option<Dollars>)>) -> io::Result<Used> {
    let mut used = totals(file)?;
    let Some((usage, cost)) = request else { return Ok(used) };
    used.requests += 1;
    used.usage += usage;
    match cost {
        Some(cost) => used.dollars.0 += cost.0,
        None => used.unpriced_tokens = used.unpriced_tokens.saturating_add(usage.total()),
    }
    let mut record = [b' '; RECORD_BYTES];
    serde_json::to_writer(&mut record[..], &Stored { version: VERSION, used })?;
    file.write_all_at(&record, 0).map(|()| used)
}

impl Meter for Ledger {
    fn needs_price(&self) -> bool {
        self.allowance.monthly_dollars.is_some()
    }

    fn admit(&self, model: &str, has_price: bool) -> Result<(), ModelError> {
        if self.allowance == Allowance::default() {
            return Ok(());
        }
        let refuse = |problem, hint| Err(ModelError::Account { problem, hint });
        let spent = |used: String, setting| {
            let hint = format!("it starts again next month; to raise it: `hwcode config set allowance.{setting} N`");
            refuse(format!("this month's allowance is used up: {used}"), hint)
        };
        let lapse = self.lapse.lock().unwrap_or_else(PoisonError::into_inner).take();
        let used = lapse.map_or_else(|| self.update(Self::month(), None), Err).map_err(as_refusal)?;
        match (self.allowance.monthly_tokens, self.allowance.monthly_dollars.map(Dollars)) {
            (Some(limit), _) if used.usage.total() >= limit => {
                spent(format!("{} of {limit} tokens", used.usage.total()), "monthly_tokens")
            }
            (_, Some(limit)) if used.dollars >= limit => {
                spent(format!("{} of {limit}", used.dollars), "monthly_dollars")
            }
            (_, Some(_)) if !has_price => refuse(
                format!("the allowance is in dollars, and the price of `{model}` is not known"),
                "set model.input_price and model.output_price (0 for a free model), or use allowance.monthly_tokens"
                    .into(),
            ),
            _ => Ok(()),
        }
    }

    fn count(&self, usage: Usage, cost: Option<Dollars>) {
        if let Err(fault) = self.update(Self::month(), Some((usage, cost))) {
            *self.lapse.lock().unwrap_or_else(PoisonError::into_inner) = Some(fault);
        }
    }
}

pub(crate) fn as_refusal(fault: Fault) -> ModelError {
    ModelError::Account { problem: fault.to_string(), hint: fault.hint.unwrap_or_else(|| "try again".into()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEN: Usage = Usage { input: 7, output: 3, cached: 0, cache_written: 0, estimated: false };

    #[test]
    fn sessions_that_count_at_once_lose_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = || Ledger::new(folder.path(), Allowance::default());
        std::thread::scope(|scope| {
            for session in [ledger(), ledger(), ledger(), ledger()] {
                scope.spawn(move || (0..250).for_each(|_| session.count(TEN, Some(Dollars(0.5)))));
            }
        });
        let used = ledger().used().unwrap();
        assert_eq!((used.requests, used.usage.total(), used.dollars), (1000, 10_000, Dollars(500.0)));
    }

    #[test]
    fn a_new_month_starts_from_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = Ledger::new(folder.path(), Allowance { monthly_tokens: Some(10), monthly_dollars: None });
        ledger.update("2001-01".into(), Some((TEN, None))).unwrap();
        assert_eq!(ledger.admit("m", false), Ok(()));

        ledger.count(TEN, None);
        assert!(ledger.admit("m", false).unwrap_err().to_string().contains("10 of 10 tokens"));
    }

    #[test]
    fn totals_of_an_unknown_version_are_left_alone_and_admit_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = Ledger::new(folder.path(), Allowance { monthly_tokens: Some(100), monthly_dollars: None });
        let path = folder.path().join(format!("usage/{}.json", Ledger::month()));
        open_private(&path).unwrap().write_all_at(br#"{"version":2}"#, 0).unwrap();

        ledger.count(TEN, None);

        assert!(ledger.admit("m", true).is_err() && ledger.admit("m", true).is_err());
        assert_eq!(std::fs::read_to_string(path).unwrap(), r#"{"version":2}"#);
    }
}
