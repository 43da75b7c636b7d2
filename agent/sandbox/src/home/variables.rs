//! The paths to which the user's variables have moved what is usually in the home.

use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use hwcode_secrets::looks_secret;

use super::needed::is_tool;
use crate::caches::CACHES;
use crate::locate::resolve;

/// How the name of a variable ends if it moves a program's settings or history. The breaks between words do not count.
const MOVES: [&str; 6] = ["CONFIG", "HOME", "RC", "HIST", "HISTORY", "ZDOT"];
const PLACES: [&str; 4] = ["FILE", "DIR", "PATH", "LOCATION"];

/// Those of toolchains, and those of any other program.
pub(super) fn paths(env: &[(OsString, OsString)]) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let (mut tools, mut private) = (Vec::new(), Vec::new());
    for (name, value) in env.iter().filter(|(_, value)| value.as_encoded_bytes().starts_with(b"/")) {
        let name = name.to_string_lossy();
        if ["HOME", "PATH", "SSH_AUTH_SOCK"].contains(&&*name) || name.starts_with("XDG_") {
            continue;
        }
        let upper = name.to_ascii_uppercase();
        let subject = PLACES.iter().find_map(|place| upper.strip_suffix(place)).unwrap_or(&upper).trim_end_matches('_');
        let moves_settings = MOVES.iter().any(|ending| subject.ends_with(ending));
        let is_login = looks_secret(subject) || subject.ends_with("PASS") || subject.ends_with("HISTORY");
        let is_for_tool = upper.split('_').next().is_some_and(is_tool)
            || CACHES.iter().any(|cache| cache.variable == name)
            || ["CERT", "CA_BUNDLE", "PKG_CONFIG", "GOROOT"].iter().any(|part| upper.contains(part))
            || (upper.ends_with("PATH") && !moves_settings);
        for real in std::env::split_paths(value).filter(|path| path.is_absolute()).map(|path| resolve(&path)) {
            if is_for_tool && !is_login {
                tools.push(real);
            } else if (is_login || moves_settings) && holds_data(&real) {
                private.push(real);
            }
        }
    }
    (tools, private)
}

/// `PG_CONFIG` names a program, and `SPARK_HOME` an installation.
fn holds_data(real: &Path) -> bool {
    match real.metadata() {
        Ok(status) if status.is_dir() => !["bin", "lib"].iter().any(|part| real.join(part).is_dir()),
        Ok(status) => status.is_file() && status.mode() & 0o111 == 0,
        Err(_) => true,
    }
}
