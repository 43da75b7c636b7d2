//! Maven keeps its passwords in the file that also names its mirrors, and gives up if it cannot read that. So it gets a
//! home of its own, with a copy that has no passwords.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::{fs, io};

use hwcode_disk::Draft;
use hwcode_journal::open_folder;
use hwcode_secrets::{Source, secrets_in_file};
use rustix::fs::{Mode, mkdirat};
use rustix::io::Errno;

use crate::environment;

pub(crate) const SETTINGS: &str = ".m2/settings.xml";

/// Returns the variable that sends Maven to `private`.
pub(crate) fn stand_in(home: &Path, private: &Path, env: &[(OsString, OsString)]) -> io::Result<(OsString, OsString)> {
    // Commands can write there, so no link is followed.
    match mkdirat(open_folder(private)?, ".m2", Mode::RWXU) {
        Ok(()) | Err(Errno::EXIST) => {}
        Err(error) => return Err(error.into()),
    }
    for name in ["settings.xml", "toolchains.xml"] {
        let Ok(text) = fs::read_to_string(home.join(".m2").join(name)) else { continue };
        let copy = without_passwords(&text).replace("${user.home}", &home.to_string_lossy());
        Draft::in_folder(open_folder(&private.join(".m2"))?, OsStr::new(name), 0o600)?
            .with(copy.as_bytes())?
            .publish()?;
    }
    // Of two values the later counts, so a repository that the variable names already stays.
    let mut options = OsString::from("-Dmaven.repo.local=");
    options.push(home.join(".m2/repository"));
    options.push(" ");
    options.push(environment::value(env, "MAVEN_OPTS").unwrap_or_default());
    options.push(" -Duser.home=");
    options.push(private);
    Ok(("MAVEN_OPTS".into(), options))
}

fn without_passwords(settings: &str) -> String {
    let mut text = settings.to_owned();
    for (open, close) in [("<!--", "-->"), ("<servers>", "</servers>"), ("<password>", "</password>")] {
        while let Some(start) = text.find(open) {
            let end = text[start..].find(close).map_or(text.len(), |length| start + length + close.len());
            text.replace_range(start..end, "");
        }
    }
    // A profile's properties and a mirror's address can hold more.
    for secret in secrets_in_file("settings.xml", &text, Source::Private) {
        let lead = secret.only_after.unwrap_or_default();
        text = text.replace(&[&*lead, &secret.value].concat(), &lead);
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_copy_has_the_mirrors_and_no_password() {
        let settings = "<settings><!-- was hunter1 --><servers><server><id>a</id></server></servers>\n\
            <mirror><url>https://m.test/</url></mirror><proxy><password>x</password></proxy>\n\
            <properties><gpg.passphrase>hunter2</gpg.passphrase></properties></settings>";
        let expected = "<settings>\n<mirror><url>https://m.test/</url></mirror><proxy></proxy>\n\
            <properties><gpg.passphrase></gpg.passphrase></properties></settings>";
        assert_eq!(super::without_passwords(settings), expected);
    }
}
