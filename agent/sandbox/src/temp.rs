//! A session's temp folders, one for each layer.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use crate::locate::resolve;
use crate::{Layer, folder, shared_temp};

/// In a session's folder: see [`shared_temp`].
pub(crate) const CLAIMS: &str = "claims";

pub(crate) struct Temp {
    name: String,
    path: OnceLock<PathBuf>,
    /// Locked for as long as the folder is in use, which tells it from one that a crash left.
    claim: Mutex<Option<File>>,
}

impl Temp {
    pub fn new(session_id: &str) -> Temp {
        static OPENED: AtomicU32 = AtomicU32::new(0);
        let unique = format!("{session_id} {} {}", std::process::id(), OPENED.fetch_add(1, Ordering::Relaxed));
        Temp { name: folder::name_for(unique.as_bytes()), path: OnceLock::new(), claim: Mutex::default() }
    }

    /// Not under `/tmp` if it can be helped, since commands see this very folder there.
    fn session(&self) -> &Path {
        self.path.get_or_init(|| {
            let usable = rustix::fs::access("/var/tmp", rustix::fs::Access::WRITE_OK).is_ok();
            let base = resolve(Path::new(if usable { "/var/tmp" } else { "/tmp" }));
            // Someone else may have the name: on purpose, or as the root of another user namespace.
            let user = rustix::process::geteuid().as_raw();
            let names = (0..).map(|attempt| base.join(format!("hwcode-{user}-{attempt}")));
            let mut usable = names.filter(|name| name.symlink_metadata().map_or(true, |status| is_private(&status)));
            usable.next().unwrap_or_default().join(&self.name)
        })
    }

    pub fn path(&self, layer: Layer) -> PathBuf {
        self.session().join(layer.name())
    }

    pub fn create(&self, layer: Layer) -> io::Result<PathBuf> {
        let mut claim = self.claim.lock().unwrap_or_else(PoisonError::into_inner);
        if claim.is_none() {
            *claim = Some(self.claim()?);
        }
        folder::create_private(&self.path(layer)).map(|()| self.path(layer))
    }

    fn claim(&self) -> io::Result<File> {
        let base = self.session().parent().ok_or(io::ErrorKind::NotFound)?;
        folder::create_private(base)?;
        if !is_private(&base.symlink_metadata()?) {
            return Err(io::Error::other(format!("{} is not your private folder; remove it", base.display())));
        }
        let turn = File::open(base)?;
        turn.lock()?;
        for abandoned in folder::entries(base).map(|entry| entry.path()) {
            if File::open(&abandoned).is_ok_and(|folder| folder.try_lock().is_ok()) {
                shared_temp::release(&abandoned.join(CLAIMS));
                // The next session tries again.
                let _ = folder::remove(&abandoned);
            }
        }
        fs::create_dir_all(self.session())?;
        let claim = File::open(self.session())?;
        claim.lock()?;
        Ok(claim)
    }

    pub fn remove(&self) {
        if let Some(_claim) = self.claim.lock().unwrap_or_else(PoisonError::into_inner).take() {
            shared_temp::release(&self.session().join(CLAIMS));
            // What stays is swept by the next session.
            let _ = folder::remove(self.session());
        }
    }
}

fn is_private(status: &fs::Metadata) -> bool {
    status.is_dir() && status.uid() == rustix::process::geteuid().as_raw() && status.mode() & 0o077 == 0
}
