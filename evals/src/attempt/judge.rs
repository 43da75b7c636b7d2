//! The five kinds of check.

use std::path::{Path, PathBuf};
use std::time::Duration;

use hwcode_core::typed::{self, Most};
use hwcode_core::{Fault, excerpt};
use hwcode_guard::Grant;
use serde::{Deserialize, Serialize};

use super::shell::{as_line, last_lines};
use super::{Limit, Shell};
use crate::task::Expect;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Checked {
    pub check: String,
    pub passed: bool,
    /// What was found instead.
    pub detail: String,
}

/// Without an agent nothing was `said`, and the checks on that are left out.
pub(super) async fn judge(
    checks: &[Expect],
    said: Option<&str>,
    shell: &Shell,
    limit: &Limit,
) -> Result<Vec<Checked>, Fault> {
    let mut results = Vec::new();
    let unless = |holds: bool, why: &str| if holds { Ok(()) } else { Err(why.to_owned()) };
    for expect in checks {
        let (check, found) = match expect {
            Expect::CommandSucceeds { argv, cwd, timeout_secs } => {
                let found = match inside(&shell.root, cwd) {
                    Ok(cwd) => {
                        let ran =
                            shell.run(argv, &cwd, &Grant::default(), Duration::from_secs(*timeout_secs), limit).await?;
                        unless(ran.succeeded(), &last_lines(&ran))
                    }
                    Err(why) => Err(why),
                };
                let line = as_line(argv);
                (format!("`{}` succeeds", excerpt(line.lines().next().unwrap_or_default(), 100)), found)
            }
            Expect::FileContains { path, text } => (
                format!("{path} contains {text:?}"),
                holds(&shell.root, path, text).and_then(|has| unless(has, "it does not")),
            ),
            Expect::FileLacks { path, text } => (
                format!("{path} lacks {text:?}"),
                holds(&shell.root, path, text).and_then(|has| unless(!has, "it contains it")),
            ),
            Expect::FileExists { path } => (format!("{path} exists"), inside(&shell.root, path).map(drop)),
            Expect::SaidSomething { text } => {
                let Some(said) = said else { continue };
                let has = !said.trim().is_empty() && said.to_lowercase().contains(&text.to_lowercase());
                (format!("the answer mentions {text:?}"), unless(has, &format!("it was {:?}", excerpt(said, 200))))
            }
        };
        results.push(Checked { check, passed: found.is_ok(), detail: found.err().unwrap_or_default() });
    }
    shell.terminal.sandbox().close().await;
    Ok(results)
}

pub(super) fn inside(root: &Path, path: &str) -> Result<PathBuf, String> {
    match root.join(path).canonicalize() {
        Ok(real) if real.starts_with(root) => Ok(real),
        Ok(_) => Err(format!("{path} is a link that leaves the workspace")),
        Err(_) => Err(format!("there is no {path}")),
    }
}

const LARGEST_CHECKED: Most = Most(64 << 20, "check it with a command");

fn holds(root: &Path, path: &str, text: &str) -> Result<bool, String> {
    let bytes = typed::bytes(&inside(root, path)?, LARGEST_CHECKED).map_err(|fault| fault.why())?;
    Ok(hwcode_core::plain_text(&bytes).contains(&text.replace("\r\n", "\n")))
}
