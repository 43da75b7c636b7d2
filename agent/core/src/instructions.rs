//! The system prompt: our own words, then those of features, the user's and the project's.

use std::fs;
use std::path::{Path, PathBuf};

use hwcode_guard::Redactor;
use hwcode_sandbox::{Place, Sandbox};

use crate::tools::files;
use crate::typed::{self, Most};
use crate::{Fault, Workspace};

const LARGEST: Most = Most(256 << 10, "move the details to files that it names");
const PLACE: &str = "\nProject: ";
const DAY: &str = "). Today is ";
const FILE: &str = "\n\nInstructions from ";

/// All that follows our own words.
pub struct SystemPrompt {
    place: String,
    /// Each after a blank line.
    sections: String,
    /// Names and texts.
    pub files: Vec<(String, String)>,
}

impl SystemPrompt {
    /// Takes a logged prompt apart again. `None` if it was not made of these parts.
    pub fn parse(text: &str) -> Option<Self> {
        let mut pieces = text.split_once(PLACE)?.1.split(FILE);
        let first = pieces.next()?;
        let (place, sections) = first.split_at(first.find("\n\n").unwrap_or(first.len()));
        let mut prompt = Self { place: place.into(), sections: sections.into(), files: Vec::new() };
        for piece in pieces {
            match (piece.split_once(":\n"), prompt.files.last_mut()) {
                (Some((name, text)), _) => prompt.files.push((name.into(), text.into())),
                (None, Some((_, text))) => text.extend([FILE, piece]),
                (None, None) => prompt.sections.extend([FILE, piece]),
            }
        }
        Some(prompt)
    }

    /// Words the place anew, for the same platform and day.
    pub fn reword_place(&mut self, root: &Path, cwd: &Path) {
        let (before, after) = self.place.split_once(DAY).unwrap_or_default();
        let (os, day) = (before.rsplit('(').next(), after.split('.').next());
        self.place = place(root, cwd, os.unwrap_or_default(), day.unwrap_or_default());
    }

    pub fn text(&self) -> String {
        let files: String = self.files.iter().flat_map(|(name, text)| [FILE, name, ":\n", text]).collect();
        [hwcode_templates::SYSTEM, PLACE, &self.place, &self.sections, &files].concat()
    }
}

/// Whether two system prompts differ only in the day and the current directory.
pub(crate) fn say_the_same(one: &str, other: &str) -> bool {
    let essence = |text: &str| {
        let SystemPrompt { place, sections, files } = SystemPrompt::parse(text)?;
        Some((place.split_once(DAY)?.0.to_owned(), sections, files))
    };
    essence(one) == essence(other)
}

fn place(root: &Path, cwd: &Path, os: &str, day: &str) -> String {
    let moved = if cwd == root { String::new() } else { format!(" Current directory: {}.", cwd.display()) };
    format!("{} ({os}{DAY}{day}.{moved}", root.display())
}

pub(crate) fn system_prompt(workspace: &Workspace, state_folder: &Path, sections: &[String]) -> Result<String, Fault> {
    let Workspace { root, cwd, sandbox, redactor, .. } = workspace;
    let today = jiff::Timestamp::now().strftime("%Y-%m-%d").to_string();
    let prompt = SystemPrompt {
        place: place(root, cwd, std::env::consts::OS, &today),
        sections: sections.iter().map(|section| format!("\n\n{}", redactor.redact(section.trim()))).collect(),
        files: instruction_files(root, cwd, Some(state_folder), sandbox, redactor)?,
    };
    Ok(prompt.text())
}

/// The user's own, from their hwcode folder, and then the project's.
pub fn instruction_files(
    root: &Path,
    cwd: &Path,
    state_folder: Option<&Path>,
    sandbox: &Sandbox,
    redactor: &Redactor,
) -> Result<Vec<(String, String)>, Fault> {
    let mut found = Vec::new();
    let mut folders: Vec<_> = cwd.ancestors().take_while(|folder| folder.starts_with(root)).collect();
    folders.reverse();
    let in_project = folders.into_iter().filter_map(|folder| first_in(folder, &["AGENTS.md", "CLAUDE.md"]));
    let in_project = in_project.chain(first_in(&root.join(".hwcode"), &["APPEND_SYSTEM.md"]));
    // A cloned repository must not pull a private file into the prompt by a link.
    let in_project =
        in_project.map(|path| sandbox.locate(root, cwd, &path)).filter(|at| matches!(at.place, Place::Project(_)));
    let users_own = state_folder.and_then(|folder| first_in(folder, &["AGENTS.md"])?.canonicalize().ok());

    for path in users_own.into_iter().chain(in_project.map(|located| located.real)) {
        // Not by `typed::read`, which would follow a link that was put there after the path was judged.
        let file = files::open_regular(&path).map_err(|error| Fault::io("read", &path, &error))?;
        let text = typed::decode(&path.display(), &typed::drain(&path.display(), file, LARGEST)?)?;
        let name = path.strip_prefix(root).unwrap_or(&path).display();
        found.push((name.to_string(), redactor.redact(text.trim()).into_owned()));
    }
    Ok(found)
}

/// The first of `names` that `folder` has, in any letter case.
fn first_in(folder: &Path, names: &[&str]) -> Option<PathBuf> {
    let mut present: Vec<_> = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.file_name()).collect();
    present.retain(|file| names.iter().any(|name| file.eq_ignore_ascii_case(name)));
    present.sort();
    let spellings = names.iter().flat_map(|name| present.iter().filter(move |file| file.eq_ignore_ascii_case(name)));
    spellings.map(|file| folder.join(file)).find(|path| path.is_file())
}
