//! pnpm notes in `node_modules` which store it installed from, and adds nothing from another one.
//!
//! Where commands have a private store, the note names it for the length of a command, and the user's afterwards.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use hwcode_journal::Location;

pub(crate) const NOTE: &str = "node_modules/.modules.yaml";

pub(crate) struct StoreSwap {
    note: PathBuf,
    of_user: String,
    private: String,
}

impl StoreSwap {
    pub fn begin(root: &Path, of_user: &Path, private: &Path) -> StoreSwap {
        let [of_user, private] = [of_user, private].map(|store| format!("{}/", store.display()));
        let swap = StoreSwap { note: root.join(NOTE), of_user, private };
        // Without it pnpm says what is wrong, and how to install afresh.
        let _ = replace(&swap.note, &swap.of_user, &swap.private);
        swap
    }
}

impl Drop for StoreSwap {
    fn drop(&mut self) {
        let _ = replace(&self.note, &self.private, &self.of_user);
    }
}

fn replace(note: &Path, old: &str, new: &str) -> io::Result<()> {
    let (location, mut text) = (Location::open(note)?, String::new());
    let mut file = location.read()?;
    file.read_to_string(&mut text)?;
    if !text.contains(old) {
        return Ok(());
    }
    let draft = location.draft(0o666)?.with(text.replace(old, new).as_bytes())?;
    draft.file().set_modified(file.metadata()?.modified()?)?;
    draft.publish()
}
