//! Package caches, which commands read with the user's content and write privately.

use std::ffi::{OsStr, OsString};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use hwcode_journal::{Location, open_folder};
use serde::{Deserialize, Serialize};

use crate::locate::resolve;
use crate::{environment, folder};

pub(crate) const PNPM_STORE: &str = "npm_config_store_dir";
pub(crate) const PYTHON_BYTECODE: &str = "pycache";
const GRADLE_HOME: &str = "GRADLE_USER_HOME";
const MAVEN_HOME: &str = "MAVEN_USER_HOME";

pub(crate) struct Cache {
    /// Tells the tool where its cache is.
    pub variable: &'static str,
    /// `None` for one that lies in another of these, unless the user has moved it.
    in_home: Option<&'static str>,
    /// What a private stand-in links to, where the user's cache can be neither overlaid nor copied on write.
    shared: &'static [&'static str],
}

const fn cache(variable: &'static str, in_home: &'static str, shared: &'static [&'static str]) -> Cache {
    Cache { variable, in_home: Some(in_home), shared }
}

const fn if_moved(variable: &'static str) -> Cache {
    Cache { variable, in_home: None, shared: &[] }
}

pub(crate) const CACHES: &[Cache] = &[
    cache("XDG_CACHE_HOME", ".cache", &["ms-playwright", "puppeteer", "Cypress", "node"]),
    cache("CARGO_HOME", ".cargo", &["bin", "config.toml", "registry/index/", "registry/cache/", "git/db/"]),
    cache("npm_config_cache", ".npm", &[]),
    cache(PNPM_STORE, if cfg!(target_os = "linux") { ".local/share/pnpm/store" } else { "Library/pnpm/store" }, &[]),
    cache("YARN_GLOBAL_FOLDER", ".yarn/berry", &[]),
    cache("BUN_INSTALL_CACHE_DIR", ".bun/install/cache", &[]),
    cache("GOPATH", "go", &["pkg/mod/cache/download/"]),
    cache(GRADLE_HOME, ".gradle", &[]),
    cache(MAVEN_HOME, ".m2", &["repository/"]),
    cache("NUGET_PACKAGES", ".nuget/packages", &[]),
    cache("UV_TOOL_DIR", ".local/share/uv/tools", &[]),
    if_moved("GOCACHE"),
    if_moved("GOMODCACHE"),
    if_moved("PIP_CACHE_DIR"),
    if_moved("UV_CACHE_DIR"),
];

/// A private cache that starts as links to the user's, and in which the broker copies what is written.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct LinkedCache {
    pub of_user: PathBuf,
    pub private: PathBuf,
    /// Names the folders that are no longer links, each followed by a NUL.
    pub list: PathBuf,
    /// What is left out, as the user's cache holds logins too.
    pub hidden: Vec<PathBuf>,
}

impl Cache {
    pub fn of_user(&self, env: &[(OsString, OsString)], home: &Path) -> Option<PathBuf> {
        let moved = environment::value(env, self.variable).filter(|path| Path::new(path).is_absolute());
        Some(home.join(moved.or(self.in_home.map(OsStr::new))?))
    }

    /// How many levels of a linked cache are folders from the start. Gradle resolves links before it writes.
    pub fn levels_of_folders(&self) -> usize {
        if self.variable == GRADLE_HOME { 3 } else { 0 }
    }

    /// The variables that send the tool to `folder`.
    pub fn variables(&self, folder: &Path, env: &[(OsString, OsString)]) -> Vec<(OsString, OsString)> {
        let mut variables = vec![(self.variable.into(), folder.into())];
        match self.variable {
            PNPM_STORE => variables.push(("pnpm_config_store_dir".into(), folder.into())),
            // Only Maven's wrapper reads the variable.
            MAVEN_HOME => {
                let mut options = environment::value(env, "MAVEN_OPTS").unwrap_or_default().to_owned();
                options.push(" -Dmaven.repo.local=");
                options.push(folder.join("repository"));
                variables.push(("MAVEN_OPTS".into(), options));
            }
            _ => {}
        }
        variables
    }

    /// Fills `private` with links to the user's downloads. A name that ends in `/` is linked file by file, so that
    /// more can be added beside them.
    pub fn stand_in(&self, of_user: &Path, private: &Path) -> io::Result<()> {
        for name in self.shared {
            let (from, to) = (of_user.join(name), private.join(name));
            match to.parent() {
                Some(_) if name.ends_with('/') && from.is_dir() => link_each(&from, &to)?,
                Some(parent) if from.exists() && make_folder(parent)? => link(&from, &to)?,
                _ => {}
            }
        }
        Ok(())
    }
}

impl LinkedCache {
    /// Adds links to what the user has downloaded since the last time. The first `levels` of folders get no link.
    pub fn refresh(&self, levels: usize) -> io::Result<()> {
        hwcode_disk::open_private(&self.list)?;
        let stamp = self.list.with_extension("refreshed");
        let since = stamp.metadata().and_then(|stamp| stamp.modified()).ok();
        fs::write(&stamp, "-")?;
        mirror(&self.of_user, &self.private, levels, false)?;
        // A tool can do without a file that is missing, but not with one that it may not read.
        for name in self.hidden.iter().filter_map(|hidden| hidden.strip_prefix(&self.of_user).ok()) {
            if let Some(link) = Location::open(&self.private.join(name)).ok().filter(|it| it.link_target().is_ok()) {
                rustix::fs::unlinkat(&link.folder, link.name(), rustix::fs::AtFlags::empty())?;
            }
        }
        for name in fs::read(&self.list)?.split(|byte| *byte == 0).map(OsStr::from_bytes) {
            let users = self.of_user.join(name);
            let has_changed = users.metadata().and_then(|it| it.modified()).is_ok_and(|time| Some(time) >= since);
            // A command may have removed the folder, or put a link in its place.
            if let Some(Ok(private)) = has_changed.then(|| open_folder(&self.private.join(name))) {
                link_entries(&users, &private)?;
            }
        }
        Ok(())
    }
}

/// Gradle's indexes and locks are copied, since it would follow a link to one and then write beside the original.
fn mirror(users: &Path, private: &Path, levels: usize, copies_indexes: bool) -> io::Result<()> {
    if private.is_file() || !make_folder(private)? {
        return Ok(());
    }
    for entry in folder::entries(users).filter(|it| levels > 0 && it.file_type().is_ok_and(|kind| kind.is_dir())) {
        mirror(&entry.path(), &private.join(entry.file_name()), levels - 1, true)?;
    }
    for entry in folder::entries(users).filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file())) {
        let is_index = entry.path().extension().is_some_and(|ending| ending == "bin" || ending == "lock");
        if copies_indexes
            && is_index
            && let Ok(mut copy) = fs::File::create_new(private.join(entry.file_name()))
        {
            io::copy(&mut fs::File::open(entry.path())?, &mut copy)?;
        }
    }
    link_entries(users, &open_folder(private)?)
}

/// Puts a link to each entry of `folder` into `links`, unless something has that name there.
pub(crate) fn link_entries(folder: &Path, links: &OwnedFd) -> io::Result<()> {
    folder::entries(folder).try_for_each(|entry| match rustix::fs::symlinkat(entry.path(), links, entry.file_name()) {
        Ok(()) | Err(rustix::io::Errno::EXIST) => Ok(()),
        Err(error) => Err(error.into()),
    })
}

/// False if a link that a command left here would lead elsewhere.
fn make_folder(path: &Path) -> io::Result<bool> {
    if resolve(path) == path { fs::create_dir_all(path).map(|()| true) } else { Ok(false) }
}

fn link_each(from: &Path, to: &Path) -> io::Result<()> {
    if !make_folder(to)? {
        return Ok(());
    }
    folder::entries(from).try_for_each(|entry| {
        let is_folder = entry.file_type()?.is_dir();
        (if is_folder { link_each } else { link })(&entry.path(), &to.join(entry.file_name()))
    })
}

fn link(from: &Path, to: &Path) -> io::Result<()> {
    match std::os::unix::fs::symlink(from, to) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        other => other,
    }
}

/// Sends the caches of Python's tools to `private`. Checks then do not trust those in the tree.
pub(crate) fn redirect_python(private: &Path, env: &[(OsString, OsString)]) -> Vec<(OsString, OsString)> {
    let mut pytest = environment::value(env, "PYTEST_ADDOPTS").unwrap_or_default().to_owned();
    pytest.push(format!(" -o 'cache_dir={}'", private.join("pytest").display().to_string().replace('\'', r"'\''")));
    let places = [
        ("PYTHONPYCACHEPREFIX", PYTHON_BYTECODE),
        ("MYPY_CACHE_DIR", "mypy"),
        ("RUFF_CACHE_DIR", "ruff"),
        ("COVERAGE_FILE", "coverage"),
        ("HYPOTHESIS_STORAGE_DIRECTORY", "hypothesis"),
    ];
    let places = places.map(|(variable, name)| (variable.into(), private.join(name).into()));
    places.into_iter().chain([("PYTEST_ADDOPTS".into(), pytest)]).collect()
}
