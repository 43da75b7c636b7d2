//! What can go wrong with a vault, and what to do then.

use std::io;
use std::path::{Path, PathBuf};

use crate::SHORTEST_PASSWORD;
use crate::envelope::LARGEST_FILE;

#[derive(Debug, thiserror::Error)]
pub enum VaultError {
    #[error("there is no vault at {}", .0.display())]
    Missing(PathBuf),
    #[error("there is already a vault at {}", .0.display())]
    Exists(PathBuf),
    #[error("wrong password for the vault {}", .0.display())]
    WrongPassword(PathBuf),
    #[error("the vault {} is damaged", .0.display())]
    Damaged(PathBuf),
    #[error("the vault {} has an unknown format", .0.display())]
    UnknownFormat(PathBuf),
    #[error("the vault's password was changed while this process had it open")]
    PasswordChanged,
    #[error("a master password needs at least {SHORTEST_PASSWORD} characters")]
    ShortPassword,
    #[error("the vault would be larger than {} MiB", LARGEST_FILE >> 20)]
    Full,
    #[error("cannot {action} {}: {source}", .path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
}

impl VaultError {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.into(), source }
    }

    pub fn hint(&self) -> Option<String> {
        let start_anew = |first: &str| {
            format!(
                "nothing was changed; {first}. To start a new vault, move that file away and run `hwcode vault add`"
            )
        };
        Some(match self {
            Self::Missing(_) => "start one with `hwcode vault add`".into(),
            Self::Exists(_) | Self::PasswordChanged => "run the command again".into(),
            Self::WrongPassword(_) => start_anew("try again, as a lost password cannot be recovered"),
            Self::Damaged(_) => start_anew("restore it from a backup"),
            Self::UnknownFormat(_) => start_anew("if a newer hwcode wrote it, update hwcode"),
            Self::ShortPassword => "choose a longer one".into(),
            Self::Full => "remove profiles that you no longer use".into(),
            Self::Io { source, .. } => hwcode_disk::hint(source).into(),
        })
    }
}
