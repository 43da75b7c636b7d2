//! Contents by id: plain copies in `objects/`, and Git packs that are hard-linked into `borrowed/`.
//!
//! A hard link costs no space, and keeps the pack when `git gc` deletes its own name for it.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fmt, fs, io};

use git2::{ObjectType, Odb, OdbLookupFlags, Oid};

use crate::error::{Context, if_present};
use crate::{Result, SnapshotError, disk};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Id(pub [u8; 20]);

impl Id {
    pub fn of(kind: ObjectType, bytes: &[u8]) -> Result<Self> {
        let id = Oid::hash_object(kind, bytes).map_err(io::Error::other);
        id.and_then(|id| id.as_bytes().try_into().map(Self).map_err(io::Error::other))
            .doing("hash", Path::new("a file"))
    }

    pub fn parse(text: &str) -> Option<Self> {
        let id = Oid::from_str(text).ok().filter(|_| text.len() == 40)?;
        id.as_bytes().try_into().ok().map(Self)
    }

    /// The id that one of the store's files is named after.
    pub fn named_by(path: &Path) -> Option<Self> {
        Self::parse(path.file_name()?.to_str()?)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&crate::digest::hex(&self.0))
    }
}

pub(crate) struct Objects {
    folder: PathBuf,
    /// The Git object folder to borrow from, if the store has borrowed nothing yet.
    lender: Option<PathBuf>,
    borrowed: OnceLock<Option<Odb<'static>>>,
}

impl Objects {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.into(), lender: None, borrowed: OnceLock::new() }
    }

    pub fn borrow_from(&mut self, git_objects: PathBuf) {
        self.lender = Some(git_objects);
    }

    fn path(&self, id: Id) -> PathBuf {
        let name = id.to_string();
        self.folder.join(format!("objects/{}/{name}", &name[..1]))
    }

    pub fn put(&self, kind: ObjectType, bytes: &[u8]) -> Result<Id> {
        let id = Id::of(kind, bytes)?;
        let size = Some(bytes.len() as u64);
        // Comparing sizes also replaces a copy that a power cut left empty.
        if self.borrowed_size(id) != size && self.copied_size(id) != size {
            disk::write(&self.path(id), bytes)?;
        }
        Ok(id)
    }

    pub fn get(&self, kind: ObjectType, id: Id) -> Result<Vec<u8>> {
        let path = self.path(id);
        let bytes = match if_present(fs::read(&path)).doing("read", &path)? {
            Some(bytes) => bytes,
            None => {
                let (packs, name) = self.lent(id).ok_or_else(|| SnapshotError::Missing { id: id.to_string() })?;
                packs.read(name).map_err(|_| self.damaged(id))?.data().to_vec()
            }
        };
        if Id::of(kind, &bytes)? == id { Ok(bytes) } else { Err(self.damaged(id)) }
    }

    pub fn damaged(&self, id: Id) -> SnapshotError {
        SnapshotError::Damaged { id: id.to_string(), folder: self.folder.clone() }
    }

    pub fn copied_size(&self, id: Id) -> Option<u64> {
        fs::metadata(self.path(id)).ok().map(|metadata| metadata.len())
    }

    pub fn borrowed_size(&self, id: Id) -> Option<u64> {
        let (packs, name) = self.lent(id)?;
        packs.read_header(name).ok().map(|(size, _)| size as u64)
    }

    /// Every file among the copies, with any that a killed process left unfinished.
    pub fn copies(&self) -> Result<Vec<PathBuf>> {
        let shards = disk::list(&self.folder.join("objects"))?;
        Ok(shards.iter().map(|shard| disk::list(shard)).collect::<Result<Vec<_>>>()?.concat())
    }

    pub fn return_borrowed(&self) -> Result<()> {
        let borrowed = self.folder.join("borrowed");
        if_present(fs::remove_dir_all(&borrowed)).map(drop).doing("remove", &borrowed)
    }

    fn lent(&self, id: Id) -> Option<(&Odb<'static>, Oid)> {
        let packs = self.borrowed.get_or_init(|| self.open_borrowed()).as_ref()?;
        let name = Oid::from_bytes(&id.0).ok()?;
        packs.exists_ext(name, OdbLookupFlags::NO_REFRESH).then_some((packs, name))
    }

    fn open_borrowed(&self) -> Option<Odb<'static>> {
        let borrowed = self.folder.join("borrowed");
        if let Some(lender) = self.lender.as_ref().filter(|_| !borrowed.exists()) {
            // Where links cannot be made, as across file systems, files are copied instead.
            let _ = hwcode_disk::Scratch::beside(&borrowed, 0o700).and_then(|staging| {
                link_packs(lender, staging.path()).and_then(|()| fs::rename(staging.path(), &borrowed))
            });
        }
        let path = borrowed.to_str().filter(|_| borrowed.exists())?;
        let packs = Odb::new().ok()?;
        packs.add_disk_alternate(path).ok().map(|()| packs)
    }
}

fn link_packs(git_objects: &Path, into: &Path) -> io::Result<()> {
    let mut linked = Err(io::ErrorKind::NotFound.into());
    for entry in fs::read_dir(git_objects.join("pack"))? {
        let entry = entry?;
        if entry.path().extension().is_some_and(|extension| extension == "idx") {
            fs::create_dir_all(into.join("pack"))?;
            for extension in ["pack", "idx"] {
                let source = entry.path().with_extension(extension);
                // A link to a symlink would not keep the pack alive.
                disk::open(&source, libc::O_NOFOLLOW)?;
                fs::hard_link(source, into.join("pack").join(entry.file_name()).with_extension(extension))?;
            }
            linked = Ok(());
        }
    }
    linked
}
