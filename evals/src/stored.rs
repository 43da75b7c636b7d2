//! Reads the files that people keep and edit: tasks, baselines, reports and cassettes.

use std::path::Path;

use hwcode_core::Fault;
use hwcode_core::typed::{self, Most};
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// Of every format in this crate.
pub const VERSION: u64 = 1;

const LARGEST: Most = Most(512 << 20, "record or run less at a time");

pub fn check_version(path: &Path, version: u64) -> Result<(), Fault> {
    if version == VERSION {
        return Ok(());
    }
    Err(Fault::usage(format!("{} is of format {version}", path.display()))
        .cause(format!("this hwcode knows format {VERSION}, and has left the file as it is"))
        .hint("update hwcode"))
}

/// `made_by` is the command that writes such a file.
pub fn json<T: DeserializeOwned>(path: &Path, made_by: &str) -> Result<T, Fault> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    let text = typed::read(path, LARGEST)?;
    let invalid = |error| {
        Fault::usage(format!("cannot use {}", path.display()))
            .cause(error)
            .hint(format!("`{made_by}` writes such a file"))
    };
    check_version(path, serde_json::from_str::<Versioned>(&text).map_err(invalid)?.version)?;
    serde_json::from_str(&text).map_err(invalid)
}
