//! Keeps secrets out of what the model and the log see, and placeholders out of files.

mod forms;
mod passwords;
mod shapes;
mod values;

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock};

use forms::Form;
pub use passwords::mask_passwords;
use secrecy::{ExposeSecret, SecretString};
use shapes::{SHAPES, Shape};

const PLACEHOLDER_START: &str = "[redacted:";

enum Found {
    Nothing,
    /// More input would tell.
    Undecided,
    /// Of this many bytes.
    Secret(usize),
}

#[derive(Clone)]
enum Pattern {
    Value { name: String, form: Form },
    Shape(&'static Shape),
}

impl Pattern {
    /// A placeholder must stand for one text, or restoring could swap two. Where the name does not see to that, a
    /// checksum does, which is too short to give anything away.
    fn placeholder(&self, found: &[u8]) -> String {
        let sum =
            found.iter().fold(0x811c_9dc5_u32, |sum, byte| (sum ^ u32::from(*byte)).wrapping_mul(0x0100_0193)) >> 8;
        match self {
            Pattern::Value { name, form } if form.is_encoded => format!("{PLACEHOLDER_START}{name}:encoded:{sum:06x}]"),
            Pattern::Value { name, .. } => format!("{PLACEHOLDER_START}{name}]"),
            Pattern::Shape(shape) => format!("{PLACEHOLDER_START}{}:{sum:06x}]", shape.name),
        }
    }
}

#[derive(Clone)]
struct Patterns {
    /// The names in use, and the value that each stands for.
    values: Vec<(String, SecretString)>,
    /// By first byte, known values before shapes.
    starting_with: Vec<Vec<Pattern>>,
    /// By the first two bytes. Nearly all of a text is passed over on this alone.
    may_start: Box<[bool]>,
}

impl Default for Patterns {
    fn default() -> Patterns {
        let mut patterns = Patterns {
            values: Vec::new(),
            starting_with: vec![Vec::new(); 256],
            may_start: vec![false; 1 << 16].into(),
        };
        SHAPES.iter().for_each(|shape| patterns.add(shape.prefix.as_bytes(), Pattern::Shape(shape)));
        patterns
    }
}

fn pair(first: u8, second: u8) -> usize {
    usize::from(first) << 8 | usize::from(second)
}

impl Patterns {
    fn add(&mut self, start: &[u8], pattern: Pattern) {
        for second in [start[1], b'\r', b'\n'] {
            self.may_start[pair(start[0], second)] = true;
        }
        self.starting_with[usize::from(start[0])].insert(0, pattern);
    }

    /// Reports each secret, and returns how much of `bytes` is decided. `before` is the byte in front of them.
    fn scan(&self, before: u8, bytes: &[u8], is_whole: bool, mut report: impl FnMut(Range<usize>, String)) -> usize {
        let (mut at, may_start, last) = (0, &*self.may_start, bytes.len().saturating_sub(1));
        while at < bytes.len() {
            // No calls in here: every byte of every result passes through, in a debug build too.
            while at < last && !may_start[(bytes[at] as usize) << 8 | bytes[at + 1] as usize] {
                at += 1;
            }
            let (before, rest) = (at.checked_sub(1).map_or(before, |earlier| bytes[earlier]), &bytes[at..]);
            let mut longest: Option<(usize, &Pattern)> = None;
            for pattern in &self.starting_with[usize::from(rest[0])] {
                let found = match pattern {
                    Pattern::Value { form, .. } => form.find(rest, is_whole),
                    Pattern::Shape(shape) => shape.find(before, rest, is_whole),
                };
                match found {
                    Found::Undecided => return at,
                    Found::Secret(length) if longest.is_none_or(|(most, _)| length > most) => {
                        longest = Some((length, pattern))
                    }
                    _ => {}
                }
            }
            if let Some((length, pattern)) = longest {
                report(at..at + length, pattern.placeholder(&rest[..length]));
            }
            at += longest.map_or(1, |(length, _)| length);
        }
        bytes.len()
    }
}

#[derive(Default)]
pub struct Redactor(RwLock<Arc<Patterns>>);

impl Redactor {
    /// Leaves out values too short or too common to be secrets, which would only mangle code.
    pub fn new(candidates: impl IntoIterator<Item = (String, SecretString)>) -> Redactor {
        let redactor = Redactor::default();
        redactor.learn(candidates);
        redactor
    }

    /// Adds secrets that turned up while the session ran.
    pub fn learn(&self, candidates: impl IntoIterator<Item = (String, SecretString)>) {
        let mut shared = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let patterns = Arc::make_mut(&mut shared);
        for (name, value) in candidates {
            let (text, known) = (value.expose_secret(), &patterns.values);
            if !values::could_be_secret(&name, text) || known.iter().any(|(_, other)| other.expose_secret() == text) {
                continue;
            }
            let namesakes = known.iter().filter(|(other, _)| other.split('#').next() == Some(&name)).count();
            let name = if namesakes == 0 { name } else { format!("{name}#{}", namesakes + 1) };
            for form in Form::all_of(text) {
                patterns.add(form.text.clone().as_bytes(), Pattern::Value { name: name.clone(), form });
            }
            patterns.values.push((name, value));
        }
    }

    fn patterns(&self) -> Arc<Patterns> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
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
        let (patterns, mut held) = (self.patterns(), HashMap::new());
        patterns.scan(0, original_file.as_bytes(), true, |found, placeholder| {
            held.insert(placeholder, &original_file[found]);
        });
        let names = patterns.values.iter().map(|(name, _)| name.as_str()).chain(SHAPES.iter().map(|shape| shape.name));
        let mut pieces = text.split(PLACEHOLDER_START);
        let mut real = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (label, rest) = piece.split_at(piece.find(']').map_or(0, |end| end + 1));
            let placeholder = format!("{PLACEHOLDER_START}{label}");
            let is_ours =
                || names.clone().any(|name| label.strip_prefix(name).is_some_and(|end| end.starts_with([']', ':'])));
            match held.get(&placeholder) {
                Some(secret) => real.extend([secret, rest]),
                None if is_ours() && !original_file.contains(&placeholder) => {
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
