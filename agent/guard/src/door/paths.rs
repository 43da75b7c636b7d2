//! Paths that a file tool or a command names: the scope, hidden places and the directory lock.

use std::path::{Component, Path};

use hwcode_sandbox::{Located, Place, Scope};

use super::{Door, Judged, READ_ONLY};
use crate::Preset;
use crate::command::Access;
use crate::runs_later::runs_later;
use crate::secret_files::is_secret_file;
use crate::standing::Permit;
use crate::verdict::Verdict;

/// Where installed programs keep themselves, their libraries and their headers.
const SYSTEM_FOLDERS: &str = "/usr /bin /sbin /lib /lib32 /lib64 /etc/alternatives /etc/ssl /nix/store /snap \
    /opt/homebrew /opt/local /home/linuxbrew /Applications /Library /System";

impl Door<'_> {
    fn locate(&self, cwd: &Path, named: &Path) -> Located {
        self.sandbox.locate(&self.rights.root, cwd, named)
    }

    pub(super) fn judge_read(&self, cwd: &Path, named: &Path, verdict: &mut Verdict) -> Judged {
        let Located { real, place } = self.locate(cwd, named);
        let is_allowed = self.judge_place(&real, &place, Access::Read, verdict)?;
        match place {
            Place::Hidden(why) => return Err(hidden(named, &why)),
            Place::Outside if !is_allowed => self.reach_outside("reads", &real, verdict),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn judge_write(&self, cwd: &Path, named: &Path, verdict: &mut Verdict) -> Judged {
        let Located { real, place } = self.locate(cwd, named);
        let is_allowed = self.judge_place(&real, &place, Access::Write, verdict)?;
        let shown = match place {
            Place::Hidden(why) => return Err(hidden(named, &why)),
            Place::Sink => return Ok(()),
            Place::Outside => return self.write_outside(&real, is_allowed, verdict),
            _ if self.preset == Preset::ReadOnly => return Err(read_only(named)),
            Place::Temp => real,
            Place::Project(relative) => {
                self.check_protected(&real)?;
                let scope = &self.rights.scope;
                if let Err(refusal) = scope.check_write(&relative) {
                    // A later phase can widen the scope, but lifts no hold and opens nothing that is always closed.
                    let mut widest = Scope::everything();
                    widest.holds.clone_from(&scope.holds);
                    let later = widest.check_write(&relative).is_ok();
                    return Err(format!("{refusal}.{}", if later { " Finish this phase first." } else { "" }));
                }
                relative
            }
        };
        if self.preset == Preset::Ask && !is_allowed && !verdict.is_allowed_by_rule {
            verdict.ask_once(format!("it writes {}", shown.display()), Permit::Edits);
        }
        Ok(())
    }

    /// A path that a command asks to write. The sandbox may keep it for a person to decide, whatever the scope says.
    pub(super) fn judge_asked_for(&self, cwd: &Path, named: &Path, verdict: &mut Verdict) -> Judged {
        let real = self.locate(cwd, named).real;
        if self.sandbox.git_settings(&self.rights.root).is_some_and(|settings| settings == real) {
            self.ask_for_git_settings(verdict);
            return Ok(());
        }
        if self.sandbox.is_past_limit(&real) && self.preset != Preset::ReadOnly {
            let limit = self.sandbox.settings().journal_limit() / 1_000_000;
            let shown = named.display();
            verdict.ask_always(format!("it destroys {shown} past the journal's {limit} MB, so that cannot be undone"));
            verdict.grant.opened.push(real.clone());
            if real.starts_with(self.locate(&self.rights.root, Path::new(".")).real) {
                return Ok(());
            }
        }
        self.judge_write(cwd, named, verdict)
    }

    /// Where Git may not be used at all, the sandbox refuses the command and says why.
    pub(super) fn ask_for_git_settings(&self, verdict: &mut Verdict) {
        let may_use_git = self.rights.scope.git && self.preset != Preset::ReadOnly && !self.is_unconfined();
        if let Some(settings) = self.sandbox.git_settings(&self.rights.root).filter(|_| may_use_git) {
            verdict.ask_always("it may change a remote's address, a proxy or your identity in Git's settings".into());
            verdict.grant.opened.push(settings);
        }
    }

    /// Paths in the project are left to the kernel, which knows build output from source and reports what it refused.
    pub(super) fn judge_named(&self, cwd: &Path, named: &Path, access: Access, verdict: &mut Verdict) -> Judged {
        let Located { real, place } = self.locate(cwd, named);
        let is_allowed = self.judge_place(&real, &place, access, verdict)?;
        match (place, access) {
            (Place::Project(_) | Place::Temp | Place::Sink, _) => {}
            (Place::Hidden(why), _) => return Err(hidden(named, &why)),
            // A confined command has the temp folder there, or cannot write there at all.
            (Place::Outside, _) if named == Path::new("/tmp") && !self.is_unconfined() => {}
            (Place::Outside, Access::Write) => return self.write_outside(&real, is_allowed, verdict),
            (Place::Outside, _) if is_allowed => {}
            (Place::Outside, Access::Read) => self.reach_outside("reads", &real, verdict),
            (Place::Outside, Access::Run | Access::Mention) if is_installed(&real) || is_installed(named) => {}
            (Place::Outside, Access::Run) => self.reach_outside("runs", &real, verdict),
            (Place::Outside, Access::Mention) if could_exist(&real) => self.reach_outside("names", &real, verdict),
            (Place::Outside, Access::Mention) => {}
        }
        Ok(())
    }

    /// The user's rules and the session's taint, which hold wherever a path lies. Returns whether a rule allows it.
    fn judge_place(&self, real: &Path, place: &Place, access: Access, verdict: &mut Verdict) -> Result<bool, String> {
        let is_allowed = self.apply_path_rules(real, access, verdict)?;
        if matches!(place, Place::Outside) && access != Access::Write && !is_allowed {
            self.check_not_anothers_secret(real)?;
        }
        let (shown, is_project) = match place {
            _ if !self.is_tainted() => return Ok(is_allowed),
            Place::Project(relative) => (relative.as_path(), true),
            Place::Outside => (real, false),
            _ => return Ok(is_allowed),
        };
        let reason = if access == Access::Write && is_project && self.runs_later(real) {
            format!("it writes {}, which is acted on later, outside the sandbox", shown.display())
        } else if self.is_secret_file(real) {
            format!("it opens {}, which looks like a secret", shown.display())
        } else {
            return Ok(is_allowed);
        };
        verdict.ask_for_taint(reason, None);
        verdict.grant.opened.push(real.to_owned());
        Ok(is_allowed)
    }

    fn runs_later(&self, real: &Path) -> bool {
        let project = self.real_project();
        let root = self.locate(&self.rights.root, Path::new(".")).real;
        let top = if real.starts_with(&project) { project } else { root };
        real.strip_prefix(&top).is_ok_and(|inside| runs_later(&top, inside, &self.safeguards.settings.runs_later))
    }

    fn is_secret_file(&self, real: &Path) -> bool {
        let settings = &self.safeguards.settings;
        let is_declared = || real.strip_prefix(self.real_project()).is_ok_and(|it| settings.secret_globs().matches(it));
        (is_secret_file(real) || (!settings.secret_files.is_empty() && is_declared())) && !self.is_excepted(real)
    }

    /// Another project's `.env` is none of this one's business.
    fn check_not_anothers_secret(&self, real: &Path) -> Judged {
        // The sandbox has judged the home's dot files, and shows only those that tools need.
        let is_in_dot_file = || real.strip_prefix(self.home()).is_ok_and(|it| it.to_string_lossy().starts_with('.'));
        let is_anothers = self.is_secret_file(real)
            && !(real.starts_with(self.real_project()) || is_installed(real) || is_in_dot_file());
        let why = "hidden, as it looks like a file of secrets from outside the project. The user can list it in \
                   `sandbox.read`";
        if is_anothers { Err(hidden(real, why)) } else { Ok(()) }
    }

    /// Whether `sandbox.read` lists it.
    pub(super) fn is_excepted(&self, real: &Path) -> bool {
        self.sandbox.settings().read.iter().any(|listed| real.starts_with(self.locate(self.project(), listed).real))
    }

    pub(super) fn is_temporary(&self, cwd: &Path, named: &Path) -> bool {
        matches!(self.locate(cwd, named).place, Place::Temp)
    }

    fn check_protected(&self, real: &Path) -> Judged {
        self.sandbox.check_protected(&self.rights.root, real).map_err(|mut refusal| {
            refusal.path = real.strip_prefix(&self.rights.root).unwrap_or(real).to_owned();
            format!("{refusal}.")
        })
    }

    fn reach_outside(&self, verb: &str, real: &Path, verdict: &mut Verdict) {
        if self.rights.locked {
            verdict.ask_always(format!("it {verb} {}, outside the locked directory", real.display()));
        }
    }

    fn write_outside(&self, real: &Path, is_allowed: bool, verdict: &mut Verdict) -> Judged {
        if self.preset == Preset::ReadOnly {
            return Err(read_only(real));
        }
        self.check_protected(real)?;
        if self.locate(&self.rights.root, Path::new(".")).real.starts_with(real) {
            return Err(format!(
                "{} holds the whole project, so it cannot be opened for writing. Name the file or folder in it.",
                real.display()
            ));
        }
        let reason = format!("it writes {}, outside the project", real.display());
        match (is_allowed, self.rights.locked) {
            _ if self.is_tainted() => verdict.ask_for_taint(reason, None),
            (true, _) => {}
            (false, true) => self.reach_outside("writes", real, verdict),
            (false, false) => verdict.ask_once(reason, Permit::Outside(real.to_owned())),
        }
        verdict.grant.outside.push(real.to_owned());
        Ok(())
    }
}

fn hidden(named: &Path, why: &str) -> String {
    format!("{} is {why}.", named.display())
}

fn read_only(named: &Path) -> String {
    format!("{} cannot change under {READ_ONLY}. Describe the change instead.", named.display())
}

/// In a system folder, or in the `bin` of a tool that lives under /opt or in a dot-folder, as version managers do.
fn is_installed(path: &Path) -> bool {
    if path.components().any(|part| part == Component::ParentDir) || !(path.has_root() || path.starts_with("~")) {
        return false;
    }
    let in_bin = path.parent().is_some_and(|folder| ["bin", "sbin", "shims"].iter().any(|bin| folder.ends_with(bin)));
    let is_dotted = |part: &std::ffi::OsStr| part.as_encoded_bytes().starts_with(b".");
    SYSTEM_FOLDERS.split(' ').any(|folder| path.starts_with(folder))
        || (in_bin && (path.starts_with("/opt") || path.iter().any(is_dotted)))
}

/// Tells `/srv/data/out.csv` from `/api/users` and `/^foo/`: a path lies in a folder that exists.
fn could_exist(real: &Path) -> bool {
    let has_parent = |folder: &Path| folder.parent().is_some();
    has_parent(real) && (real.exists() || real.parent().is_some_and(|folder| has_parent(folder) && folder.is_dir()))
}
