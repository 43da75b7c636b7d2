//! Where a project's private build output and package caches are kept.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::{Layer, folder};

/// A change to the layout takes a new name, and leaves the old folder alone.
const LAYERS: &str = "layers/v2";
const KEPT_UNUSED: Duration = Duration::from_secs(30 * 24 * 60 * 60);

impl Layer {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Layer::Agent => "agent",
            Layer::Checks => "checks",
            Layer::Fresh => "fresh",
        }
    }
}

/// One copy of a layer. Only one helper may use it at a time, so a second at once gets the next copy.
pub(crate) struct Slot {
    pub path: PathBuf,
    layer: Layer,
    _claim: File,
}

impl Slot {
    pub fn claim(state: &Path, root: &Path, layer: Layer) -> io::Result<Slot> {
        let layers = state.join(LAYERS);
        let project = folder::name_for(root.as_os_str().as_encoded_bytes());
        for copy in 0.. {
            let path = layers.join(format!("{project}-{}-{copy}", layer.name()));
            folder::create_private(&path)?;
            let claim = File::open(&path)?;
            match claim.try_lock() {
                Err(fs::TryLockError::WouldBlock) => continue,
                other => other?,
            }
            if layer == Layer::Fresh {
                folder::entries(&path).try_for_each(|entry| folder::remove(&entry.path()))?;
            }
            claim.set_modified(SystemTime::now())?;
            // Layers of an earlier layout age like any other.
            folder::entries(&state.join("layers"))
                .filter(|it| it.file_name() != "loans")
                .for_each(|it| prune(&it.path()));
            folder::create_private(&path.join("private"))?;
            return Ok(Slot { path, layer, _claim: claim });
        }
        Err(io::ErrorKind::ResourceBusy.into())
    }

    /// For tools that are told by a variable where to write.
    pub fn private(&self) -> PathBuf {
        self.path.join("private")
    }

    /// The upper and the work folder of the overlay on `target`.
    pub fn overlay(&self, target: &Path) -> io::Result<(PathBuf, PathBuf)> {
        let home = self.path.join(folder::name_for(target.as_os_str().as_encoded_bytes()));
        let (upper, work) = (home.join("upper"), home.join("work"));
        folder::remove(&work)?;
        fs::create_dir_all(&upper)?;
        fs::create_dir(&work)?;
        Ok((upper, work))
    }

    /// The kernel leaves a folder of mode 000 in each work folder, which would stop the user's `rm -r` and backups.
    pub fn unlock_work_folders(&self) {
        folder::entries(&self.path).for_each(|overlay| folder::unlock(&overlay.path().join("work/work")));
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        if self.layer == Layer::Fresh {
            // It is emptied again before its next use.
            let _ = folder::remove(&self.path);
        }
    }
}

fn prune(layers: &Path) {
    for entry in folder::entries(layers) {
        let age = entry.metadata().and_then(|status| status.modified()).ok().and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > KEPT_UNUSED)
            && let Ok(claim) = File::open(entry.path())
            && claim.try_lock().is_ok()
        {
            let _ = folder::remove(&entry.path());
        }
    }
}
