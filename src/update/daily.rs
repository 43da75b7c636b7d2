//! The daily check. It runs in a process of its own, so a session never waits for it, at its start or at its end.

use std::io::{self, IsTerminal};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use hwcode_core::Fault;
use hwcode_disk::{Unreadable, VersionedFile};
use jiff::{SignedDuration, Timestamp};
use semver::Version;
use serde::{Deserialize, Serialize};

use super::{Installation, Source, VERSION, is_newer};
use crate::console::text::{Tone, note};
use crate::settings::{self, Overrides, Places};

const FORMAT: u64 = 1;
const INTERVAL: SignedDuration = SignedDuration::from_hours(24);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct LastCheck {
    at: Timestamp,
    latest: String,
    /// What to tell a person whose version is older than `latest`.
    advice: String,
}

/// Lasts as long as the session, and tells of a newer release at its end.
pub struct Watch {
    file: VersionedFile,
    /// Its input closes with the session, which lets it install.
    _checker: Option<Child>,
}

impl Watch {
    /// `None` where nobody would read the news, as in a script.
    pub fn start(places: &Places) -> Option<Watch> {
        source().filter(|_| io::stderr().is_terminal())?;
        let file = file(places);
        let checker = if_due(&file).and_then(|_| start_checker(places).ok());
        Some(Watch { file, _checker: checker })
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if let Ok(Some(LastCheck { latest, advice, .. })) = self.file.read::<LastCheck>()
            && Version::parse(&latest).is_ok_and(|latest| is_newer(&latest))
        {
            note(Tone::Notable, format_args!("hwcode {latest} is out, and this is {VERSION}. {advice}"));
        }
    }
}

/// The work of `hwcode update --daily`.
pub async fn check(places: &Places) -> Result<(), Fault> {
    let Some(source) = source() else { return Ok(()) };
    let file = file(places);
    let save = |check: &LastCheck| file.write(check).map_err(|error| Fault::io("write", file.path(), &error));
    // Noted before asking, so that neither a failure nor a second session asks again today.
    let lock = settings::lock_folder_of(file.path(), 0o700)?;
    let Some(last) = if_due(&file) else { return Ok(()) };
    let at = Timestamp::now();
    save(&LastCheck { at, ..last })?;
    drop(lock);

    let (release, installation) = (source.latest().await?, Installation::find()?);
    let advise = |advice: String| save(&LastCheck { at, latest: release.version.to_string(), advice });
    let is_wanted = settings::load(places, &Overrides::default()).is_ok_and(|it| it.settings.update.automatic);
    if !(is_wanted && installation.replaces_itself() && is_newer(&release.version)) {
        return advise(format!("To update, {}.", installation.how_to_update()));
    }
    advise("It is installed in the background; `hwcode update` does so at once.".to_owned())?;
    // A session starts its own program again for the sandbox, so that must not change under it.
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
    match installation.update(&source, &release).await {
        Ok(()) => Ok(()),
        Err(fault) => advise(format!("The automatic update failed: {fault}. Run `hwcode update`.")).and(Err(fault)),
    }
}

fn source() -> Option<Source> {
    let is_off =
        || std::env::vars_os().any(|(name, value)| name == "HWCODE_NO_UPDATE" && !value.is_empty() && value != "0");
    Source::of_this_build().filter(|_| !is_off())
}

fn file(places: &Places) -> VersionedFile {
    VersionedFile::at(places.state.join("update/last-check.json"), FORMAT)
}

/// A damaged file counts as none. One that a newer hwcode wrote is left alone.
fn if_due(file: &VersionedFile) -> Option<LastCheck> {
    let last = match file.read::<LastCheck>() {
        Err(error) if Unreadable::is_format(&error) => return None,
        read => read.ok().flatten().unwrap_or_default(),
    };
    // A time far ahead came from a wrong clock.
    (Timestamp::now().duration_since(last.at).abs() >= INTERVAL).then_some(last)
}

fn start_checker(places: &Places) -> io::Result<Child> {
    let env: Vec<_> = std::env::vars_os().collect();
    let mut command = hwcode_sandbox::spawn::command(std::env::current_exe()?, &env);
    command.args(["update", "--daily"]).env("HWCODE_HOME", &places.state).current_dir("/").process_group(0);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
}
