//! What is wrong in a settings file, with a caret under each fault.

use std::path::Path;

use hwcode_core::{Fault, nearest};
use hwcode_engine::{Invalid, Problem};

pub const MOST_SHOWN: usize = 20;

pub fn fault(path: &Path, text: &str, problems: Vec<Problem>) -> Fault {
    Fault::usage(Invalid::new(&path.display().to_string(), &without_keys(text), problems).to_string())
}

/// People paste a key where its variable's name belongs, and errors end up in CI logs. Positions stay the same.
fn without_keys(text: &str) -> String {
    let lines = text.split('\n').map(|line| match line.split_once('=') {
        Some((name, value)) if hwcode_secrets::looks_secret(name) => {
            let stars = value.bytes().map(|byte| if b" \"'".contains(&byte) { char::from(byte) } else { '*' });
            format!("{name}={}", stars.collect::<String>())
        }
        _ => line.to_owned(),
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// `known` pairs what is compared with what is shown.
pub fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = (&'a str, &'a str)>) -> Option<String> {
    let (compared, shown): (Vec<_>, Vec<_>) = known.into_iter().filter(|(_, shown)| !shown.is_empty()).unzip();
    let meant = nearest(name, &compared)?;
    let alike = compared.iter().zip(shown).filter(|(candidate, _)| **candidate == meant);
    alike.map(|(_, shown)| shown).min().map(|shown| format!("did you mean `{shown}`?"))
}
