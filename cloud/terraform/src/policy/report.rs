//! The rules, and what checking them found.

use std::collections::BTreeSet;
use std::fmt;

use hwcode_core::Fault;
use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Rule {
    Syntax,
    Backend,
    Provisioners,
    External,
    Http,
    Unpinned,
    Unlisted,
    Credentials,
    Symlinks,
    Paths,
}

impl Rule {
    pub fn name(self) -> &'static str {
        match self {
            Self::Syntax => "syntax",
            Self::Backend => "backend",
            Self::Provisioners => "provisioners",
            Self::External => "external",
            Self::Http => "http",
            Self::Unpinned => "unpinned",
            Self::Unlisted => "unlisted",
            Self::Credentials => "credentials",
            Self::Symlinks => "symlinks",
            Self::Paths => "paths",
        }
    }

    /// What cannot be read cannot be judged, and a plan that runs elsewhere cannot be verified.
    pub const RELAXABLE: &[&str] =
        &["provisioners", "external", "http", "unpinned", "unlisted", "credentials", "symlinks", "paths"];
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Finding {
    pub file: String,
    pub line: usize,
    /// `None` for a caution.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<Rule>,
    pub message: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.line, self.message.replace(char::is_control, " "))?;
        self.rule.map_or(Ok(()), |rule| write!(f, " [{}]", rule.name()))
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub refusals: BTreeSet<Finding>,
    /// What may be harmless, but only a person can tell. A plan asks first.
    pub cautions: BTreeSet<Finding>,
    /// The sources of modules that are allowed, and have not been read because they are not fetched yet.
    pub unfetched: BTreeSet<String>,
    /// Its type and where it keeps the state. `None` if that is a local file.
    pub backend: Option<String>,
    /// Where a local backend has moved its files, from the root module.
    #[serde(skip)]
    pub(crate) state_path: Option<String>,
    #[serde(skip)]
    pub(crate) workspaces_path: Option<String>,
    /// It calls a module, which Terraform must install even if it is a local one.
    #[serde(skip)]
    pub(crate) has_calls: bool,
    /// Some files are of a kind that Terraform would pass over.
    pub needs_tofu: bool,
    pub modules: usize,
    pub files: usize,
}

impl Report {
    /// Whether the configuration may run.
    pub(crate) fn verdict(&self) -> Result<(), Fault> {
        const SHOWN: usize = 40;
        if !self.refusals.is_empty() {
            let mut lines: Vec<_> = self.refusals.iter().take(SHOWN).map(Finding::to_string).collect();
            lines.extend((self.refusals.len() > SHOWN).then(|| format!("and {} more", self.refusals.len() - SHOWN)));
            return Err(Fault::new(format!("the policy refuses this configuration:\n{}", lines.join("\n")))
                .hint("change those lines; only `terraform.relax` in your own settings lifts a rule"));
        }
        Ok(())
    }
}
