//! The files that one workflow is read from. Their spans are laid end to end, so a node knows its file.

use std::path::{Path, PathBuf};

use hwcode_core::did_you_mean;

use super::{Invalid, yaml};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    /// As errors show it.
    pub name: String,
    pub text: String,
    /// `None` for a built-in workflow.
    pub path: Option<PathBuf>,
}

impl Source {
    pub fn new(name: &str, text: &str, path: Option<&Path>) -> Self {
        let text = text.trim_start_matches('\u{feff}').to_owned();
        Self { name: name.to_owned(), text, path: path.map(Path::to_owned) }
    }

    /// A workflow or an example that ships in the binary.
    pub fn shipped(name: &str) -> Option<Self> {
        let mut all = hwcode_workflows::BUILT_IN.iter().chain(hwcode_workflows::EXAMPLES);
        all.find(|(known, _)| *known == name).map(|(_, text)| Self::new(&format!("built-in {name}.yaml"), text, None))
    }

    /// For a file that serde reads, so that its faults of syntax get the same advice as a workflow's.
    pub fn check_syntax(&self) -> Result<(), Invalid> {
        let mut problems = Vec::new();
        let parsed = yaml::parse(&self.text, 0, &mut problems);
        problems.extend(parsed.err());
        if problems.is_empty() { Ok(()) } else { Err(Invalid::new(&self.name, &self.text, problems)) }
    }

    /// The room that it takes among the spans.
    pub(super) fn room(&self) -> usize {
        self.text.len() + 1
    }
}

/// The source that holds a position, and where that source starts.
pub(super) fn locate(sources: &[Source], position: usize) -> (&Source, usize) {
    let (mut index, mut start) = (0, 0);
    while index + 1 < sources.len() && position >= start + sources[index].room() {
        (index, start) = (index + 1, start + sources[index].room());
    }
    (&sources[index], start)
}

/// Finds what a file names, or says why not.
pub(super) trait Files {
    fn template(&self, name: &str, from: &Source) -> Result<String, String>;

    fn workflow(&self, wanted: &str, from: &Source) -> Result<Source, String>;
}

/// Finds the text of a `template:` file, or says why not.
pub type TemplateFiles<'a> = &'a dyn Fn(&str) -> Result<String, String>;

/// For a text that lies in no folder.
pub(super) struct BuiltIn<'a>(pub TemplateFiles<'a>);

impl Files for BuiltIn<'_> {
    fn template(&self, name: &str, _: &Source) -> Result<String, String> {
        self.0(name)
    }

    fn workflow(&self, wanted: &str, _: &Source) -> Result<Source, String> {
        Source::shipped(wanted).ok_or_else(|| did_you_mean(wanted, hwcode_workflows::BUILT_IN.iter().map(|it| it.0)))
    }
}
