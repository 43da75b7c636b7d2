//! Keeps secrets out of what the model and the log see, and placeholders out of files.

mod committed;
mod files;
mod forms;
mod patterns;

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};

use files::ProjectFiles;
use hwcode_sandbox::Globs;
use hwcode_secrets::{Secret, Source, is_placeholder, secrets_in_setting, variables_in};
use patterns::Patterns;
use secrecy::{ExposeSecret, SecretString};

const PLACEHOLDER_START: &str = "[redacted:";
/// A shorter value turns up by chance.
const SHORTEST: usize = 8;

/// What it has once learned stays a secret, also after the file has changed.
#[derive(Default)]
pub struct Redactor {
    patterns: RwLock<Arc<Patterns>>,
    files: Mutex<Option<ProjectFiles>>,
    has_read_once: OnceLock<()>,
}

impl Redactor {
    /// Leaves out values too short or too common to be secrets, which would only mangle code.
    pub fn new(secrets: impl IntoIterator<Item = (String, SecretString)>) -> Redactor {
        let redactor = Redactor::default();
        redactor.learn(secrets);
        redactor
    }

    /// Adds secrets that turned up while the session ran.
    pub fn learn(&self, secrets: impl IntoIterator<Item = (String, SecretString)>) {
        for (name, value) in secrets {
            let value = value.expose_secret();
            if value.len() >= SHORTEST && (value.len() > 100 || !is_placeholder(value)) {
                self.add(&name, value, None);
            }
        }
    }

    /// Adds those that were found among settings.
    pub fn learn_found(&self, found: impl IntoIterator<Item = Secret>) {
        for Secret { name, value, only_after } in found {
            // A password that is known already keeps its name inside an address.
            let password = value.split_once(':').filter(|_| only_after.as_deref() == Some("://"));
            if password.is_some_and(|(_, password)| self.patterns().knows(password, None)) {
                continue;
            }
            let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && !"_.-".contains(c), "_");
            self.add(&name, &value, only_after.as_deref());
            if only_after.is_some_and(|lead| lead != "://") {
                // As `env` prints it.
                self.add(&name, &value, Some(&format!("{name}=")));
            }
        }
    }

    fn add(&self, name: &str, value: &str, only_after: Option<&str>) {
        let mut patterns = self.patterns.write().unwrap_or_else(PoisonError::into_inner);
        if only_after != Some("") && !patterns.knows(value, only_after) {
            Arc::make_mut(&mut patterns).learn(name, value, only_after);
        }
    }

    /// From here on [`Self::refresh`] reads this project's files. `extra` are secret files by the user's word.
    pub fn follow(&self, project: &Path, extra: Globs) {
        *self.files.lock().unwrap_or_else(PoisonError::into_inner) = Some(ProjectFiles::new(project, extra));
    }

    /// For work that has moved, perhaps to another project.
    pub fn move_to(&self, root: &Path) {
        if let Some(files) = &mut *self.files.lock().unwrap_or_else(PoisonError::into_inner)
            && !root.starts_with(files.top())
        {
            *files = ProjectFiles::new(root, files.extra.clone());
        }
    }

    /// Whether `guard.secret_files` names this file.
    pub fn is_declared_secret(&self, path: &Path) -> bool {
        self.files.lock().unwrap_or_else(PoisonError::into_inner).as_ref().is_some_and(|files| files.is_declared(path))
    }

    fn read(&self, changes: impl FnOnce(&mut ProjectFiles) -> Vec<Secret>) {
        // Held until they are learned, or another thread could find nothing new and go on without them.
        let mut files = self.files.lock().unwrap_or_else(PoisonError::into_inner);
        self.learn_found(files.as_mut().map(changes).unwrap_or_default());
    }

    /// Learns what the project's files hold now. The first call walks the project.
    pub fn refresh(&self) {
        self.read(ProjectFiles::changes);
    }

    /// The same for the secret files at the project's top, which is quick enough for a launch.
    pub fn refresh_top(&self) {
        self.read(ProjectFiles::changes_at_top);
    }

    /// The same for one file that is about to be opened, wherever it lies.
    pub fn refresh_file(&self, path: &Path) {
        self.read(|files| files.changes_in(path));
    }

    /// Learns what these files hold, the first time that it is called.
    pub fn read_once(&self, paths: impl FnOnce() -> Vec<PathBuf>) {
        self.has_read_once.get_or_init(|| paths().iter().for_each(|path| self.refresh_file(path)));
    }

    /// For what a person typed. Text with no word long enough to be a secret is not worth a walk.
    pub fn redact_typed<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if text.split_whitespace().any(|word| word.len() >= SHORTEST) {
            self.refresh();
        }
        self.redact(text)
    }

    /// For a tool's result, which may show the lines of a `.env` or a script that is not followed.
    pub fn redact_result<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let clean = self.redact(text);
        if self.learn_variables(&clean) { Cow::Owned(self.redact(&clean).into_owned()) } else { clean }
    }

    /// For what a command printed. It may have written a secret file, or shown the lines of one from anywhere.
    pub fn redact_output(&self, text: &str) -> String {
        self.refresh();
        let text = self.redact(text);
        if self.learn_variables(&text) {
            self.read(ProjectFiles::changes_nearby);
            return self.redact(&text).into_owned();
        }
        text.into_owned()
    }

    /// Learns the lines such as `API_KEY=…` whose value looks the part. Returns whether there was any such line.
    fn learn_variables(&self, text: &str) -> bool {
        let variables: Vec<_> = variables_in(text).filter(|(_, value)| !value.contains(PLACEHOLDER_START)).collect();
        self.learn_found(variables.iter().flat_map(|(name, value)| secrets_in_setting(name, value, Source::Shared)));
        !variables.is_empty()
    }

    fn patterns(&self) -> Arc<Patterns> {
        self.patterns.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Replaces each known value with `[redacted:NAME]`, and its encodings and keys of a known shape likewise.
    pub fn redact<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let (mut clean, mut copied) = (String::new(), 0);
        self.patterns().scan(0, text.as_bytes(), true, |found, placeholder| {
            clean.extend([&text[copied..found.start], &placeholder]);
            copied = found.end;
        });
        if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(clean + &text[copied..]) }
    }

    /// Puts back the secrets that `original_file` already held. Any other placeholder of ours is refused: writing it
    /// would break the file, and filling it in would let the model move a secret.
    pub fn restore<'t>(&self, text: &'t str, original_file: &str) -> Result<Cow<'t, str>, String> {
        if !text.contains(PLACEHOLDER_START) {
            return Ok(Cow::Borrowed(text));
        }
        // An earlier process of this session may have learned them from output.
        self.learn_variables(original_file);
        let (patterns, mut held) = (self.patterns(), HashMap::new());
        patterns.scan(0, original_file.as_bytes(), true, |found, placeholder| {
            held.insert(placeholder, &original_file[found]);
        });
        let mut pieces = text.split(PLACEHOLDER_START);
        let mut real = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (label, rest) = piece.split_at(piece.find(']').map_or(0, |end| end + 1));
            let placeholder = format!("{PLACEHOLDER_START}{label}");
            match held.get(&placeholder) {
                Some(secret) => real.extend([secret, rest]),
                None if patterns.is_ours(label) && !original_file.contains(&placeholder) => {
                    return Err(format!(
                        "{placeholder} stands for a secret that this file does not hold. \
                         Read it from the environment at run time, or ask the user to put it there."
                    ));
                }
                None => real.extend([&placeholder, rest]),
            }
        }
        Ok(Cow::Owned(real))
    }

    /// For output that arrives in pieces, where a secret may straddle two of them.
    pub fn stream(&self) -> RedactingStream {
        RedactingStream { patterns: self.patterns(), held: Vec::new(), before: 0 }
    }
}

pub struct RedactingStream {
    patterns: Arc<Patterns>,
    held: Vec<u8>,
    /// The byte in front of those that are held.
    before: u8,
}

impl RedactingStream {
    /// Returns what is safe to pass on. Only bytes that could begin a secret are held back.
    pub fn push(&mut self, chunk: &[u8]) -> Vec<u8> {
        self.held.extend_from_slice(chunk);
        self.release(false)
    }

    /// Returns what was held back.
    pub fn finish(&mut self) -> Vec<u8> {
        self.release(true)
    }

    fn release(&mut self, is_whole: bool) -> Vec<u8> {
        let (mut clean, mut copied) = (Vec::with_capacity(self.held.len()), 0);
        let decided = self.patterns.scan(self.before, &self.held, is_whole, |found, placeholder| {
            clean.extend_from_slice(&self.held[copied..found.start]);
            clean.extend_from_slice(placeholder.as_bytes());
            copied = found.end;
        });
        clean.extend_from_slice(&self.held[copied..decided]);
        self.before = self.held[..decided].last().copied().unwrap_or(self.before);
        self.held = self.held.split_off(decided);
        clean
    }
}
