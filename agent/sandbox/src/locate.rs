//! Where a path really leads, and what kind of place that is.

use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use crate::home::Home;
use crate::{Host, SandboxSettings, protected, shared_temp};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Place {
    /// With the path from the root.
    Project(PathBuf),
    /// The session's temp folder.
    Temp,
    /// `/dev/null` and its kin.
    Sink,
    /// With the reason, which completes "PATH is …".
    Hidden(String),
    Outside,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Located {
    /// The path on the host with symlinks resolved, whether or not it exists.
    pub real: PathBuf,
    pub place: Place,
}

const SINKS: [&str; 9] = ["null", "zero", "full", "random", "urandom", "tty", "stdin", "stdout", "stderr"];
pub(crate) const HIDDEN: &str =
    "hidden, as it may hold logins or other private data; the user can list it in `sandbox.read`";

/// The user's folders as the sandbox sees them, with symlinks resolved.
pub(crate) struct Places {
    pub home: PathBuf,
    pub state: PathBuf,
    pub temp: PathBuf,
    /// Notes the session's own entries in the host's `/tmp`.
    pub claims: PathBuf,
    pub hidden: Vec<PathBuf>,
    /// The rest of what is hidden, which changes with the home's files.
    pub dot_files: Home,
    /// Exceptions to `hidden`.
    pub readable: Vec<PathBuf>,
    pub sockets: Vec<PathBuf>,
    /// What runs later outside the sandbox.
    pub startup: Vec<PathBuf>,
}

impl Places {
    /// `temp` is the model's temp folder. Those of checks and of other sessions, two levels up, are hidden.
    pub fn new(settings: &SandboxSettings, host: &Host, temp: &Path) -> Places {
        let home = resolve(&host.home);
        let state = resolve(&host.state);
        let runtime = PathBuf::from(format!("/run/user/{}", rustix::process::getuid().as_raw()));
        let logins = protected::LOGINS.iter().map(|name| resolve_in(&home, name));
        let others = [state.clone(), runtime].into_iter().chain(temp.ancestors().nth(2).map(PathBuf::from));
        let listed = |paths: &[PathBuf]| paths.iter().map(|path| resolve(&expand_home(path, &home))).collect();
        let readable: Vec<_> = listed(&settings.read);
        Places {
            dot_files: Home::new(&home, &host.env, &readable),
            hidden: logins.chain(others).chain(protected::SERVICES.map(|path| resolve(Path::new(path)))).collect(),
            readable,
            sockets: listed(&settings.sockets),
            startup: protected::STARTUP.iter().flat_map(|name| with_link(&home, name)).collect(),
            temp: temp.into(),
            claims: temp.with_file_name(crate::temp::CLAIMS),
            home,
            state,
        }
    }

    pub fn locate(&self, root: &Path, cwd: &Path, named: &Path) -> Located {
        let named = cwd.join(expand_home(named, &self.home));
        if is_sink(&named) {
            return Located { real: named, place: Place::Sink };
        }
        let root = resolve(root);
        let real = resolve_from("/".into(), &named, &|path| self.in_private_tmp(path));
        let place = if real.starts_with(&self.temp)
            || (!real.starts_with(&root) && shared_temp::is_claimed(&self.claims, &real))
        {
            Place::Temp
        } else if self.hides(&real, &root) {
            Place::Hidden(HIDDEN.into())
        } else if let Ok(relative) = real.strip_prefix(&root) {
            Place::Project(relative.into())
        } else if is_sink(&real) {
            Place::Sink
        } else if real.starts_with("/proc") && real.iter().nth(2).is_some_and(is_number) {
            Place::Hidden("hidden, as it shows the memory and environment of a process".into())
        } else {
            Place::Outside
        };
        Located { real, place }
    }

    /// A project inside a hidden folder, such as a worktree that hwcode keeps, is still in sight.
    pub fn hides(&self, real: &Path, root: &Path) -> bool {
        let spared = |hidden: &Path| root != hidden && root.starts_with(hidden) && real.starts_with(root);
        (self.hidden.iter().any(|hidden| real.starts_with(hidden) && !spared(hidden))
            || self.dot_files.hides(real, root))
            && !self.readable.iter().any(|readable| real.starts_with(readable))
    }

    /// Why `real` is read-only whatever the scope or a person's approval says.
    pub fn protects(&self, real: &Path, root: &Path) -> Option<&'static str> {
        let holds = |tree: &PathBuf| real.starts_with(tree) && !(root.starts_with(tree) && real.starts_with(root));
        if real.starts_with(&self.temp) {
            None
        } else if self.hidden.iter().any(holds) || self.dot_files.hides(real, root) {
            Some(HIDDEN)
        } else if self.startup.iter().any(holds) {
            Some(protected::RUNS_LATER)
        } else {
            protected::in_project(real.strip_prefix(root).unwrap_or(real))
        }
    }

    /// Commands have the temp folder at `/tmp`, so a name there that the host's `/tmp` lacks means that folder.
    fn in_private_tmp(&self, path: &Path) -> Option<PathBuf> {
        let private = path.parent() == Some(Path::new("/tmp")) && !self.temp.starts_with(path);
        if private && path.symlink_metadata().is_err() { Some(self.temp.join(path.file_name()?)) } else { None }
    }
}

fn is_number(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().iter().all(u8::is_ascii_digit)
}

fn is_sink(path: &Path) -> bool {
    let named = |name: &Path| SINKS.iter().chain(&["fd/0", "fd/1", "fd/2"]).any(|sink| name == Path::new(sink));
    path.strip_prefix("/dev").is_ok_and(named)
}

/// `~` and `~/…`, as a shell reads them.
pub fn expand_home(path: &Path, home: &Path) -> PathBuf {
    path.strip_prefix("~").map_or_else(|_| path.into(), |rest| home.join(rest))
}

/// Like `canonicalize`, but the path need not exist, and a dangling link leads to where it points.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    resolve_from("/".into(), &std::path::absolute(path).unwrap_or_else(|_| path.into()), &|_| None)
}

/// The same for a path from `base`, which has been resolved already.
pub(crate) fn resolve_in(base: &Path, path: impl AsRef<Path>) -> PathBuf {
    resolve_from(base.into(), path.as_ref(), &|_| None)
}

/// What must stay as it is for `path` to keep its content: where it leads, and the first link on the way.
pub(crate) fn with_link(base: &Path, path: impl AsRef<Path>) -> Vec<PathBuf> {
    let (named, real) = (base.join(&path), resolve_in(base, path));
    let links = (named != real).then(|| named.ancestors().filter(|step| step.is_symlink()).last()).flatten();
    links
        .map(|link| link.parent().map(resolve).unwrap_or_default().join(link.file_name().unwrap_or_default()))
        .into_iter()
        .chain([real])
        .collect()
}

fn resolve_from(mut real: PathBuf, path: &Path, redirect: &dyn Fn(&Path) -> Option<PathBuf>) -> PathBuf {
    // The kernel gives up on a chain of links well before this.
    let mut links_left = 255;
    let mut rest = path.to_path_buf();
    // Nothing below it is a link. Asking at every level would take the square of the path's length.
    let mut missing: Option<PathBuf> = None;
    loop {
        let mut parts = rest.components();
        let Some(part) = parts.next() else { return real };
        let mut next = parts.as_path().to_path_buf();
        match part {
            Component::RootDir => real = "/".into(),
            Component::ParentDir => drop(real.pop()),
            Component::CurDir | Component::Prefix(_) => {}
            Component::Normal(name) => {
                real.push(name);
                real = redirect(&real).unwrap_or(real);
                let may_exist = missing.as_ref().is_none_or(|missing| !real.starts_with(missing));
                match may_exist.then(|| fs::read_link(&real)) {
                    // Nothing can be opened through a loop, and the root folder is in no scope.
                    Some(Ok(_)) if links_left == 0 => return "/".into(),
                    Some(Ok(target)) => {
                        links_left -= 1;
                        real.pop();
                        next = target.join(next);
                    }
                    Some(Err(error)) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                        missing = Some(real.clone());
                    }
                    _ => {}
                }
            }
        }
        rest = next;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_is_followed_after_a_detour_through_folders_that_do_not_exist() {
        let scratch = tempfile::tempdir().unwrap();
        let base = resolve(scratch.path());
        std::os::unix::fs::symlink("target", base.join("gone-link")).unwrap();
        let detour = format!("{}{}gone-link/a", "gone/".repeat(700), "../".repeat(700));
        assert_eq!(resolve_in(&base, detour), base.join("target/a"));
    }
}
