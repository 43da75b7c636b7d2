//! What files held before the changes in some journals.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::time::SystemTime;

use crate::log::{Change, Content, FileContent, changes};
use crate::recorder::time_of;

#[derive(Debug, Clone)]
pub struct Original {
    /// The file that holds its bytes.
    pub copy: PathBuf,
    pub mode: u32,
    pub modified: SystemTime,
}

/// By path, for each file that was there before its first change and was copied. `journals` come oldest first.
pub fn originals(journals: &[PathBuf]) -> io::Result<HashMap<PathBuf, Original>> {
    let mut first = HashMap::new();
    for journal in journals {
        for change in changes(journal)? {
            let Change::Replaced(replaced) = change else { continue };
            first.entry(replaced.path).or_insert_with(|| match replaced.before {
                Content::File(FileContent { copy: Some(name), mode, modified, .. }) => {
                    Some(Original { copy: journal.join(name), mode, modified: time_of(modified) })
                }
                _ => None,
            });
        }
    }
    Ok(first.into_iter().filter_map(|(path, original)| Some((path, original?))).collect())
}
