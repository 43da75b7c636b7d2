//! Landlock rules. They can only allow, so a folder with something hidden in it is allowed entry by entry.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use ::landlock::{ABI, Access, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr};
use ::landlock::{RulesetCreated, RulesetCreatedAttr, RulesetError, Scope};
use rustix::fs::{CWD, FileType, Mode, OFlags, ResolveFlags};

use crate::wire::Rules;

/// The first version that can refuse to truncate a file: Linux 6.2.
const VERSION: ABI = ABI::V3;
const DEVICES: [&str; 6] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];

pub(crate) fn probe() -> Result<(), String> {
    ruleset().map(drop).map_err(|_| "Landlock is off, or older than Linux 6.2".into())
}

fn ruleset() -> Result<RulesetCreated, RulesetError> {
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(VERSION))?
        .create()
}

/// For the server's thread, so that a command may signal the jobs of earlier ones but none of the user's programs.
pub(super) fn keep_signals_inside() -> io::Result<()> {
    // Every ruleset forbids moving a file between folders unless it says otherwise.
    let restrict = || {
        let ruleset = Ruleset::default().handle_access(AccessFs::Refer)?.scope(Scope::Signal)?.create()?;
        allow(ruleset, Path::new("/"), AccessFs::Refer.into())?.restrict_self()
    };
    restrict().map(drop).map_err(io::Error::other)
}

/// For a program that holds credentials. Hidden folders cannot even be listed, and of `/proc` only the machine's
/// figures can be read, so it cannot be talked into sending its own environment anywhere.
pub(crate) fn confined_program(
    path: &Path,
    env: &[(std::ffi::OsString, std::ffi::OsString)],
    rules: &Rules,
) -> Result<Command, String> {
    let mut readable = rules.readable.clone();
    all_but(Path::new("/"), &[&rules.hidden[..], &["/dev".into(), "/proc".into()]].concat(), &mut readable);
    readable.extend(["cpuinfo", "meminfo", "stat", "sys", "version"].map(|name| Path::new("/proc").join(name)));
    let build = || {
        let first = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        let ruleset = first.handle_access(AccessFs::from_all(ABI::V1))?.set_compatibility(CompatLevel::BestEffort);
        let mut ruleset = ruleset.handle_access(AccessFs::from_all(VERSION))?.create()?;
        for path in &readable {
            ruleset = allow(ruleset, path, AccessFs::from_read(VERSION))?;
        }
        let mut writable = rules.writable.iter().map(PathBuf::as_path).chain(DEVICES.map(Path::new));
        writable.try_fold(ruleset, |ruleset, path| allow(ruleset, path, AccessFs::from_all(VERSION)))
    };
    let mut command = crate::spawn::command(path, env);
    restrict_to(&mut command, build().map_err(|_| "a program with credentials needs Landlock, which is off")?);
    Ok(command)
}

pub(super) fn restrict_to(command: &mut Command, ruleset: RulesetCreated) {
    let mut ruleset = Some(ruleset);
    let restrict = move || match ruleset.take().map(RulesetCreated::restrict_self) {
        Some(Ok(_)) => Ok(()),
        _ => Err(io::ErrorKind::PermissionDenied.into()),
    };
    // SAFETY: between fork and exec this makes system calls only.
    unsafe { command.pre_exec(restrict) };
}

pub(super) fn build(rules: &Rules) -> Result<RulesetCreated, RulesetError> {
    let mut hidden = rules.hidden.clone();
    // Disks, for root, and the user's terminals.
    hidden.push("/dev".into());
    let mut readable = Vec::new();
    for excepted in &rules.readable {
        let deeper: Vec<_> = hidden.iter().filter(|hidden| !excepted.starts_with(hidden)).cloned().collect();
        all_but(excepted, &deeper, &mut readable);
    }
    all_but(Path::new("/"), &hidden, &mut readable);
    let mut ruleset = allow(ruleset()?, Path::new("/"), AccessFs::ReadDir.into())?;
    for path in readable {
        ruleset = allow(ruleset, &path, AccessFs::from_read(VERSION))?;
    }
    for path in rules.writable.iter().map(PathBuf::as_path).chain(DEVICES.map(Path::new)) {
        ruleset = allow(ruleset, path, AccessFs::from_all(VERSION))?;
    }
    Ok(ruleset)
}

fn all_but(path: &Path, hidden: &[PathBuf], found: &mut Vec<PathBuf>) {
    let inside: Vec<PathBuf> = hidden.iter().filter(|hidden| hidden.starts_with(path)).cloned().collect();
    if inside.is_empty() {
        found.push(path.into());
    } else if !inside.iter().any(|hidden| hidden == path) {
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            all_but(&entry.path(), &inside, found);
        }
    }
}

/// A path that is missing, or leads through a link, gets no rule.
fn allow(ruleset: RulesetCreated, path: &Path, access: BitFlags<AccessFs>) -> Result<RulesetCreated, RulesetError> {
    let opened =
        rustix::fs::openat2(CWD, path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::NO_SYMLINKS);
    let Ok(file) = opened else { return Ok(ruleset) };
    let is_folder = rustix::fs::fstat(&file).is_ok_and(|status| FileType::from_raw_mode(status.st_mode).is_dir());
    ruleset.add_rule(PathBeneath::new(file, if is_folder { access } else { access & AccessFs::from_file(VERSION) }))
}
