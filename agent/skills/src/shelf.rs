//! Finds the documents of one kind in the folders that may hold them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use hwcode_core::typed;

use crate::Document;

/// How many folders deep people may sort their documents.
const DEPTH: usize = 3;

/// A folder such as `.hwcode` or `.claude`, or a plugin's.
#[derive(Debug, Clone)]
pub struct Shelf {
    pub folder: PathBuf,
    /// `user`, `project` or `plugin NAME`.
    pub origin: String,
    /// The project, if the folder came with one. A clone must not pull a private file into the prompt by a link.
    pub within: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Skill,
    Prompt,
    Agent,
}

#[derive(Default)]
pub struct Found {
    /// By name.
    pub documents: Vec<Document>,
    /// The files that were left out, each with the reason.
    pub problems: Vec<String>,
    /// The name that each of those has by its place.
    pub(crate) left_out: Vec<String>,
}

/// Of two with one name, that on the earlier shelf counts.
pub fn find(shelves: &[Shelf], kind: Kind) -> Found {
    let folders: &[&str] = match kind {
        Kind::Skill => &["skills"],
        Kind::Prompt => &["prompts", "commands"],
        Kind::Agent => &["agents"],
    };
    let (mut documents, mut problems, mut left_out) = (BTreeMap::new(), Vec::new(), Vec::new());
    for (shelf, folder) in shelves.iter().flat_map(|shelf| folders.iter().map(move |it| (shelf, shelf.folder.join(it))))
    {
        for path in files_in(&folder, kind, DEPTH) {
            match shelf.read(&path, &folder, kind) {
                Ok(document) => drop(documents.entry(document.name.to_lowercase()).or_insert(document)),
                Err(why) => {
                    problems.push(format!("{} is left out: {why}.", path.display()));
                    left_out.push(typeable(&name_by_place(&path, &folder, kind)));
                }
            }
        }
    }
    Found { documents: documents.into_values().collect(), problems, left_out }
}

fn files_in(folder: &Path, kind: Kind, depth: usize) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> =
        entries.filter(|it| !it.file_name().as_encoded_bytes().starts_with(b".")).map(|it| it.path()).collect();
    paths.sort();
    let is_named = |path: &Path, name: &str| path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name));
    let named = |name| paths.iter().find(|path| kind == Kind::Skill && is_named(path, name));
    if let Some(skill) = named("SKILL.md").or_else(|| named("SKILL.md.txt")) {
        return vec![skill.clone()];
    }
    // Those that are misplaced or misnamed too, so that they are not passed over in silence.
    let is_meant = |path: &Path| (kind != Kind::Skill || depth == DEPTH) && !is_named(path, "README.md");
    let below = |path: PathBuf| match is_markdown(&path) || has_txt(&path) {
        true => Vec::from_iter(is_meant(&path).then_some(path)),
        false if depth > 0 => files_in(&path, kind, depth - 1),
        false => Vec::new(),
    };
    paths.into_iter().flat_map(below).collect()
}

fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("md"))
}

fn has_txt(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "txt") && is_markdown(&path.with_extension(""))
}

fn is_skill_file(path: &Path) -> bool {
    path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("SKILL"))
}

fn name_by_place(path: &Path, folder: &Path, kind: Kind) -> String {
    let path = &if has_txt(path) { path.with_extension("") } else { path.to_owned() };
    let by_place = match kind {
        Kind::Skill if is_skill_file(path) => path.parent().and_then(Path::file_name).map(PathBuf::from),
        _ => path.with_extension("").strip_prefix(folder).ok().map(PathBuf::from),
    };
    by_place.unwrap_or_default().to_string_lossy().replace('/', ":")
}

/// A name is typed after a slash, where a space or a dot would end it.
fn typeable(name: &str) -> String {
    name.chars().take(64).map(|c| if c.is_alphanumeric() || "_:".contains(c) { c } else { '-' }).collect()
}

impl Shelf {
    fn read(&self, path: &Path, folder: &Path, kind: Kind) -> Result<Document, String> {
        let by_place = name_by_place(path, folder, kind);
        if has_txt(path) {
            return Err(typed::misnamed(path, &path.with_extension("")).why());
        } else if kind == Kind::Skill && !is_skill_file(path) {
            return Err(format!("a skill is a folder; move it to {by_place}/SKILL.md"));
        }
        if let Some(project) = &self.within {
            let unread =
                |error: std::io::Error| typed::size_of_regular(path).err().map_or(error.to_string(), |it| it.why());
            let real = path.canonicalize().map_err(unread)?;
            if !real.starts_with(project.canonicalize().map_err(unread)?) || !is_markdown(&real) {
                return Err("it is a link to something other than the project's Markdown; put a copy there".to_owned());
            }
        }
        let mut document = Document::read(path)?;
        document.name = typeable(document.text("name").filter(|_| kind != Kind::Prompt).unwrap_or(&by_place));
        (document.origin, document.is_projects) = (self.origin.clone(), self.within.is_some());
        Ok(document)
    }
}

impl Found {
    /// An error lists the names that come closest, for the model.
    pub(crate) fn named(&self, what: &str, wanted: &str) -> Result<&Document, String> {
        let wanted = wanted.trim().to_lowercase();
        self.documents.iter().find(|it| it.name.to_lowercase() == wanted).ok_or_else(|| {
            let hits = |it: &&Document| {
                let text = format!("{} {}", it.name, it.description).to_lowercase();
                wanted.split([' ', '-']).filter(|word| text.contains(word)).count()
            };
            let mut near: Vec<_> = self.documents.iter().filter(|it| is_for_model(it)).collect();
            near.sort_by_cached_key(|it| std::cmp::Reverse(hits(it)));
            near.truncate(10);
            match near.is_empty() {
                true => format!("There is no {what} `{wanted}`, nor any other."),
                false => format!("There is no {what} `{wanted}`. The nearest are:\n{}", index(&near, 8000)),
            }
        })
    }

    /// What the model is told of them, in about `room` bytes.
    pub(crate) fn index(&self, room: usize) -> String {
        index(&self.documents.iter().filter(|it| is_for_model(it)).collect::<Vec<_>>(), room)
    }
}

pub(crate) fn is_for_model(document: &Document) -> bool {
    document.flag("disable-model-invocation") != Some(true)
}

/// A line for each. Where room is short the longest descriptions are cut first, and in the end names are left out.
fn index(documents: &[&Document], room: usize) -> String {
    const FRAME: usize = "- : …\n".len();
    let size =
        |most: usize| documents.iter().map(|it| it.name.len() + FRAME + it.description.len().min(most)).sum::<usize>();
    let most = (2..=128).rev().map(|eighth| eighth * 8).find(|most| size(*most) <= room).unwrap_or(0);
    let mut text = String::new();
    for (count, Document { name, description, .. }) in documents.iter().enumerate() {
        if text.len() + name.len() > room {
            return text + &format!("and {} more; give keywords as the name to search them", documents.len() - count);
        }
        text += &match &description[..description.floor_char_boundary(most)] {
            "" => format!("- {name}\n"),
            start if start == description => format!("- {name}: {start}\n"),
            start => format!("- {name}: {}…\n", start.trim_end()),
        };
    }
    text
}
