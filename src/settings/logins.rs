//! Secrets that lie where commands must be able to read: in variables, and in the settings of Git and package managers.

use hwcode_secrets::{Secret, Source, looks_secret, secrets_in_file, secrets_in_setting};

use super::{Places, file};

const IN_HOME: [&str; 5] = [".npmrc", ".yarnrc.yml", ".gitconfig", ".config/pip/pip.conf", ".pip/pip.conf"];

/// For the redactor, which reads the project's own files itself. A file that cannot be read holds none.
pub fn find<'a>(env: impl Iterator<Item = (&'a String, &'a String)>, places: &Places) -> Vec<Secret> {
    let variables = env.filter(|(name, value)| value.contains("://") || looks_secret(name));
    let mut found: Vec<_> =
        variables.flat_map(|(name, value)| secrets_in_setting(name, value, Source::Private)).collect();
    for path in IN_HOME.iter().map(|name| places.home.join(name)).chain([places.project.join(".git/config")]) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        found.extend(secrets_in_file(&name, &file::read_lossy(&path).unwrap_or_default(), Source::Private));
    }
    found
}
