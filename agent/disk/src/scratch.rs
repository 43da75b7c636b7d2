//! A folder that is gone when its maker is, unless it was given a name.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::claim::{self, ENDING, KEPT};
use crate::draft::is_unsupported;
use crate::folder::parent_of;

pub struct Scratch {
    path: PathBuf,
    is_kept: bool,
    _lock: File,
}

impl Scratch {
    /// A private one in the temp folder.
    pub fn for_work(purpose: &str) -> io::Result<Self> {
        Self::inside(&std::env::temp_dir(), &format!("hwcode-{purpose}-"), 0o700)
    }

    /// One that can be published as `path`.
    pub fn beside(path: &Path, mode: u32) -> io::Result<Self> {
        Self::inside(parent_of(path), ".", mode)
    }

    pub fn inside(parent: &Path, prefix: &str, mode: u32) -> io::Result<Self> {
        let parent = parent.canonicalize()?;
        claim::sweep(&parent);
        loop {
            let path = unused(&parent, prefix);
            DirBuilder::new().mode(mode).create(&path)?;
            match claim::open(CWD, &path) {
                Ok(lock) if claim::hold(&lock, CWD, &path) => return Ok(Self { path, is_kept: false, _lock: lock }),
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
    }

    /// It has no link in it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Leaves it where it is, for a person to look at.
    pub fn keep(mut self) {
        self.is_kept = true;
        // Without the mark it lasts until the next sweep.
        let _ = File::create_new(self.path.join(KEPT));
    }

    /// Puts it in the place of the folder at `path`, if there is one. After a kill or a power cut one of them is there.
    pub fn publish(self, path: &Path) -> io::Result<()> {
        sync_all(&self.path)?;
        match fs::rename(&self.path, path) {
            Err(error) if matches!(error.kind(), ErrorKind::DirectoryNotEmpty | ErrorKind::AlreadyExists) => {
                match renameat_with(CWD, &self.path, CWD, path, RenameFlags::EXCHANGE) {
                    Err(error) if is_unsupported(error) => discard(path).and_then(|()| fs::rename(&self.path, path))?,
                    done => done?,
                }
            }
            done => done?,
        }
        File::open(parent_of(path))?.sync_all()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if !self.is_kept {
            // What stays is swept.
            let _ = crate::remove(&self.path);
        }
    }
}

/// Removes a folder in one step, so that a kill leaves no part of it under its name.
pub fn discard(folder: &Path) -> io::Result<()> {
    fs::rename(folder, unused(parent_of(folder), "."))?;
    claim::sweep(parent_of(folder));
    Ok(())
}

fn unused(parent: &Path, prefix: &str) -> PathBuf {
    parent.join(format!("{prefix}{:012x}{ENDING}", fastrand::u64(..1 << 48)))
}

fn sync_all(folder: &Path) -> io::Result<()> {
    let (mut paths, mut next) = (vec![folder.to_owned()], 0);
    while let Some(path) = paths.get(next).cloned() {
        // Each file waits for the disk, so for many one wait for the whole file system is the shorter.
        #[cfg(target_os = "linux")]
        if paths.len() > 50 {
            return Ok(rustix::fs::syncfs(File::open(folder)?)?);
        }
        if path.symlink_metadata()?.is_dir() {
            paths.extend(fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?);
        }
        next += 1;
    }
    paths.iter().try_for_each(|path| File::open(path)?.sync_all())
}
