//! Local files on their way to a CLI and back. The CLI writes only its room, and we carry the results over.

use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use hwcode_core::{Link, excerpt};
use hwcode_sandbox::{Located, Place, Sandbox, Scope};

use super::sent;
use crate::command::{Command, Mention, Secrecy, Use};
use crate::{Room, Secrets};

/// Larger files are passed by path and not looked into.
const LARGEST_TEXT: u64 = 1 << 20;

#[derive(Clone)]
pub(super) struct Local {
    pub at: usize,
    pub span: Range<usize>,
    pub named: String,
    pub real: PathBuf,
    pub used: LocalUse,
    /// The files that the command would send from there.
    pub sent: Vec<PathBuf>,
}

#[derive(Clone)]
pub(super) enum LocalUse {
    /// The CLI gets a private copy of these bytes, with handles filled in.
    Copied(Vec<u8>),
    /// It reads the path itself, which may lead it to files beside it. With the bytes of a small file.
    Read(Option<Vec<u8>>),
    /// With the path from the root.
    Written(PathBuf),
}

impl Local {
    pub fn text(&self) -> Option<&str> {
        match &self.used {
            LocalUse::Copied(bytes) | LocalUse::Read(Some(bytes)) => str::from_utf8(bytes).ok(),
            _ => None,
        }
    }
}

pub(super) fn find(command: &Command, sandbox: &Sandbox, root: &Path, cwd: &Path) -> Result<Vec<Local>, String> {
    let mut locals = Vec::new();
    for Mention { at, span, used } in command.mentions()? {
        let named = command.argv[at][span.clone()].to_owned();
        let Located { real, place } = sandbox.locate(root, cwd, Path::new(&named));
        let climbs = named.split('/').any(|step| step == "..");
        let mut sent = Vec::new();
        let used = match (place, used) {
            _ if named == "-" || named.is_empty() => continue,
            (Place::Sink, _) => continue,
            (Place::Project(relative), Use::Written | Use::Destination) => LocalUse::Written(relative),
            // An output that we did not know for one.
            (Place::Project(relative), Use::Perhaps) if !real.exists() && (climbs || named.starts_with('/')) => {
                LocalUse::Written(relative)
            }
            (Place::Project(_) | Place::Temp, Use::Inlined | Use::Read | Use::Perhaps) => match real.exists() {
                true if real.is_dir() => {
                    sent = check_folder(command, &named, &real, sandbox, root)?;
                    LocalUse::Read(None)
                }
                true => {
                    let used = read(&named, &real, used)?;
                    sent.push(real.clone());
                    used
                }
                false if climbs => return Err(format!("{named} does not exist")),
                false => continue,
            },
            // Such as `/health`, or a parameter called `/app/db`.
            (Place::Outside, Use::Perhaps) if !climbs && !real.is_file() && !command.operands.contains(&at) => continue,
            (Place::Outside, Use::Perhaps) if !climbs && !real.exists() => continue,
            _ => return Err(format!("{} is outside the project", excerpt(&named, 200))),
        };
        locals.push(Local { at, span, named, real, used, sent });
    }
    Ok(locals)
}

/// Gives the files that would be sent.
fn check_folder(
    command: &Command,
    named: &str,
    real: &Path,
    sandbox: &Sandbox,
    root: &Path,
) -> Result<Vec<PathBuf>, String> {
    let sent = sent::sent_from(real, command).map_err(|error| format!("cannot list {named}: {error}"))?;
    let leaves = |path: &&PathBuf| {
        path.is_symlink() && !matches!(sandbox.locate(root, root, path).place, Place::Project(_) | Place::Temp)
    };
    match sent.iter().find(leaves) {
        Some(link) => Err(format!("{} is a link that leads outside the project", link.display())),
        None => Ok(sent),
    }
}

fn read(named: &str, real: &Path, used: Use) -> Result<LocalUse, String> {
    if !real.is_file() {
        return Err(format!("{named} is not a regular file"));
    }
    let Some(bytes) = small_file(real).map_err(|error| format!("cannot read {named}: {error}"))? else {
        return Ok(LocalUse::Read(None));
    };
    // Azure's CLI puts the contents among its arguments before it reads them.
    if used == Use::Inlined && bytes.starts_with(b"-") && !bytes.starts_with(b"---") {
        return Err(format!("{named} begins like a flag"));
    }
    let has_handles = str::from_utf8(&bytes).is_ok_and(|text| crate::handles_in(text).next().is_some());
    Ok(if has_handles || used == Use::Inlined { LocalUse::Copied(bytes) } else { LocalUse::Read(Some(bytes)) })
}

fn small_file(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(LARGEST_TEXT + 1).read_to_end(&mut bytes)?;
    Ok(Some(bytes).filter(|bytes| bytes.len() as u64 <= LARGEST_TEXT))
}

/// Carries what the CLI wrote into the project, as far as the scope allows. Returns a line about each file.
pub(crate) fn deliver(room: &Room, link: &Link, scope: &Scope, secrets: &mut Secrets, secrecy: Secrecy) -> Vec<String> {
    let mut deliver = |path: PathBuf| {
        let relative = path.strip_prefix(&room.work).unwrap_or(&path);
        let name = relative.display().to_string();
        let text = small_file(&path).ok().flatten().and_then(|bytes| String::from_utf8(bytes).ok());
        let put = |bytes: &mut dyn Read| put_in_project(link, scope, relative, bytes, 0o644);
        let written = match text {
            Some(text) if secrecy > Secrecy::Named => {
                return format!(
                    "{name} is a secret, so it is kept as {}.",
                    secrets.mask_whole(&name, &text, true, &link.redactor)
                );
            }
            None if secrecy > Secrecy::Named => Err(format!("{name} may be a secret, and is not text")),
            Some(text) => match secrets.mask_text(&text, &link.redactor) {
                masked if masked == text => put(&mut text.as_bytes()).map(|()| ""),
                masked => put(&mut masked.as_bytes()).map(|()| ", with handles for its secrets"),
            },
            None => {
                File::open(&path).map_err(|error| error.to_string()).and_then(|mut file| put(&mut file)).map(|()| "")
            }
        };
        written.map_or_else(|why| format!("Not written: {why}."), |how| format!("Wrote {name}{how}."))
    };
    let is_file = |path: &PathBuf| path.symlink_metadata().is_ok_and(|it| it.is_file());
    match sent::walk(&room.work) {
        Ok(files) => files.into_iter().filter(is_file).map(&mut deliver).collect(),
        Err(error) => vec![format!("Not written: what the command saved cannot be listed: {error}.")],
    }
}

/// Replaces the file whole, so that a link in its place leads nowhere. `mode` is for a file that is new.
pub(crate) fn put_in_project(
    link: &Link,
    scope: &Scope,
    named: &Path,
    bytes: &mut dyn Read,
    mode: u32,
) -> Result<(), String> {
    let Located { real, place: Place::Project(relative) } = link.sandbox.locate(link.root(), link.root(), named) else {
        return Err(format!("{} is outside the project", named.display()));
    };
    let allowed = link.sandbox.check_protected(link.root(), &real).and_then(|()| scope.check_write(&relative));
    allowed.map_err(|refusal| refusal.to_string())?;
    let mut write = || {
        let folder = real.parent().unwrap_or(link.root());
        fs::create_dir_all(folder)?;
        let draft = hwcode_disk::Draft::of(&real, 0o600)?;
        io::copy(bytes, &mut draft.file())?;
        draft.file().set_permissions(real.metadata().map_or(Permissions::from_mode(mode), |old| old.permissions()))?;
        draft.publish()
    };
    write().map_err(|error| format!("cannot write {}: {error}", relative.display()))
}
