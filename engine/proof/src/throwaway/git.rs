//! A private `.git` for a throwaway tree, so that a test can ask Git where it is and cannot change the user's own.
//!
//! It has the branches and tags, and reads the real objects. It has no hook, no stash and no credential.

use std::fmt::Write as _;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use git2::{Config, Index, Oid, Repository};
use hwcode_core::Fault;

/// The settings that decide whether a file counts as changed.
const KEPT_SETTINGS: [&str; 5] = ["core.autocrlf", "core.eol", "core.filemode", "core.ignorecase", "core.symlinks"];

pub(super) struct GitCopy {
    repository: Repository,
    /// The top of the real working tree.
    pub top: PathBuf,
    /// The real folder of objects.
    pub objects: PathBuf,
}

enum Unwritten {
    Io(io::Error),
    Git(git2::Error),
}

impl From<io::Error> for Unwritten {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<git2::Error> for Unwritten {
    fn from(error: git2::Error) -> Self {
        Self::Git(error)
    }
}

impl GitCopy {
    /// `None` outside a repository, and for one in a format that cannot be read.
    pub fn of(project: &Path) -> Option<Self> {
        let top = hwcode_snapshot::git_root(project)?;
        let repository = Repository::open(&top).ok()?;
        let objects = repository.commondir().join("objects").canonicalize().ok()?;
        Some(Self { repository, top, objects })
    }

    /// `HEAD` stands at `commit`, or else where the user's does. Git is told to ignore `lent`, which may be links.
    pub fn write(&self, top: &Path, commit: Option<&str>, lent: &[PathBuf]) -> Result<(), Fault> {
        let git = top.join(".git");
        self.write_into(&git, commit, lent).map_err(|error| match error {
            Unwritten::Io(error) => Fault::io("write", &git, &error),
            Unwritten::Git(error) => Fault::new("cannot copy Git's metadata for a trial").cause(error.message()),
        })
    }

    fn write_into(&self, git: &Path, commit: Option<&str>, lent: &[PathBuf]) -> Result<(), Unwritten> {
        for folder in ["objects/info", "refs/heads", "refs/tags", "info"] {
            fs::create_dir_all(git.join(folder))?;
        }
        fs::write(git.join("objects/info/alternates"), self.objects.as_os_str().as_encoded_bytes())?;
        let shared = self.repository.commondir();
        copy_if_present(&shared.join("shallow"), &git.join("shallow"))?;
        let mut excluded = fs::read_to_string(shared.join("info/exclude")).unwrap_or_default();
        for path in lent {
            let _ = write!(excluded, "\n/{}", path.display());
        }
        fs::write(git.join("info/exclude"), excluded + "\n")?;

        let head = self.repository.refname_to_id("HEAD").ok();
        let wanted = commit.and_then(|name| Oid::from_str(name).ok());
        let wanted = wanted.filter(|id| self.repository.find_commit(*id).is_ok()).or(head);
        self.write_references(git, wanted)?;
        match wanted.filter(|wanted| Some(*wanted) != head) {
            Some(earlier) => {
                let mut index = Index::open(&git.join("index"))?;
                index.read_tree(&self.repository.find_commit(earlier)?.tree()?)?;
                index.write()?;
            }
            None => self.copy_index(git)?,
        }
        self.write_settings(git)
    }

    fn write_references(&self, git: &Path, at: Option<Oid>) -> Result<(), Unwritten> {
        let head = self.repository.find_reference("HEAD")?;
        let branch = head.symbolic_target_bytes().map(String::from_utf8_lossy);
        // The build tools of .NET refuse the file without this line.
        let mut packed = String::from("# pack-refs with: \n");
        for reference in self.repository.references()?.flatten() {
            let name = String::from_utf8_lossy(reference.name_bytes());
            let target = if branch.as_ref() == Some(&name) { at } else { reference.target() };
            if let Some(id) = target.filter(|_| name != "refs/stash") {
                let _ = writeln!(packed, "{id} {name}");
            }
        }
        fs::write(git.join("packed-refs"), packed)?;
        let head =
            branch.map_or_else(|| at.map(|id| id.to_string()).unwrap_or_default(), |branch| format!("ref: {branch}"));
        Ok(fs::write(git.join("HEAD"), head + "\n")?)
    }

    /// A split index has a second file.
    fn copy_index(&self, git: &Path) -> io::Result<()> {
        let names = fs::read_dir(self.repository.path())?.flatten().map(|entry| entry.file_name());
        let mut names = names.filter(|name| name == "index" || name.as_encoded_bytes().starts_with(b"sharedindex."));
        names.try_for_each(|name| copy_if_present(&self.repository.path().join(&name), &git.join(&name)))
    }

    fn write_settings(&self, git: &Path) -> Result<(), Unwritten> {
        let real = self.repository.config()?;
        let mut own = Config::open(&git.join("config"))?;
        own.set_i32("core.repositoryformatversion", 0)?;
        for name in KEPT_SETTINGS {
            if let Ok(value) = real.get_string(name) {
                own.set_str(name, &value)?;
            }
        }
        if let Ok(address) = real.get_string("remote.origin.url") {
            own.set_str("remote.origin.url", &without_login(&address))?;
        }
        Ok(())
    }
}

fn copy_if_present(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_file() { fs::copy(from, to).map(drop) } else { Ok(()) }
}

/// CI often puts a token before the host.
fn without_login(address: &str) -> String {
    match address.split_once("://").and_then(|(scheme, rest)| Some((scheme, rest.rsplit_once('@')?.1))) {
        Some((scheme, place)) => format!("{scheme}://{place}"),
        None => address.to_owned(),
    }
}
