//! Tells the model which of a command's errors are the sandbox's doing.
//!
//! The broker knows each write that it refused. It sees no read, and programs try many writes outside the project that
//! they can do without. For those, what the command printed says whether they mattered.

use std::path::Path;

use crate::locate::Places;
use crate::wire::{Connections, Findings};
use crate::{Exit, Outcome, Place, Policy, Refusal};

const KEPT: usize = 8 * 1024;
const DENIALS: [&str; 5] = ["permission denied", "read-only file system", "not permitted", "eacces", "erofs"];
/// `rm -r` can be refused once for every file.
const MOST_REFUSALS: usize = 20;
const MOST_WORDS: usize = 200;
const MOST_HIDDEN: usize = 3;

/// The start and the end of the output, which is where errors are.
#[derive(Default)]
pub(crate) struct Excerpt {
    head: Vec<u8>,
    tail: Vec<u8>,
}

impl Excerpt {
    pub fn push(&mut self, bytes: &[u8]) {
        let (head, rest) = bytes.split_at(bytes.len().min(KEPT - self.head.len()));
        self.head.extend(head);
        self.tail.extend(&rest[rest.len().saturating_sub(KEPT)..]);
        self.tail.drain(..self.tail.len().saturating_sub(KEPT));
    }
}

pub(crate) struct Explainer<'a> {
    pub policy: &'a Policy,
    pub places: &'a Places,
    pub cwd: &'a Path,
    pub output: Excerpt,
    /// What to say of a denial that nothing else explains.
    pub last_resort: Option<&'static str>,
}

impl Explainer<'_> {
    pub fn outcome(&self, exit: Exit, findings: Findings, connections: Connections) -> Outcome {
        let Findings { mut refused, elsewhere, mut notes, .. } = findings;
        let output = String::from_utf8_lossy(&[&self.output.head[..], &self.output.tail].concat()).into_owned();
        let lower = output.to_ascii_lowercase();
        let has_denial = DENIALS.iter().any(|denial| lower.contains(denial));
        let has_failed = exit != Exit::Code(0);

        let is_named = |path: &Path| path.file_name().is_some_and(|name| output.contains(&*name.to_string_lossy()));
        let (named, unnamed): (Vec<_>, Vec<_>) = elsewhere.into_iter().partition(|refusal| is_named(&refusal.path));
        refused.extend(named.into_iter().filter(|_| has_denial || has_failed));
        if refused.is_empty() && has_denial && has_failed {
            refused = unnamed;
        }
        if has_failed {
            notes.extend(self.hidden_paths(&output, &refused));
        }
        notes.extend(connections.sockets.iter().filter(|_| has_denial).map(|socket| {
            format!("The sandbox closes the socket {socket} to commands. The user can open it with `sandbox.sockets`.")
        }));
        if has_denial && refused.is_empty() && notes.is_empty() {
            notes.extend(self.last_resort.map(String::from));
        }
        if refused.len() > MOST_REFUSALS {
            let more = refused.len() - MOST_REFUSALS;
            refused.truncate(MOST_REFUSALS);
            refused[MOST_REFUSALS - 1].reason += &format!(" ({more} more paths were refused)");
        }
        let (reached, blocked) = (Vec::from_iter(connections.reached), Vec::from_iter(connections.blocked));
        Outcome { refused, notes, reached, blocked, ..Outcome::of(exit) }
    }

    /// A note for each hidden path that the output names.
    fn hidden_paths(&self, output: &str, refused: &[Refusal]) -> Vec<String> {
        let words = output.split(|c: char| c.is_whitespace() || "\"'`‘’():,".contains(c));
        let mut paths: Vec<&str> = words.filter(|word| word.len() > 2 && word.contains(['/', '.'])).collect();
        paths.sort_unstable();
        paths.dedup();
        let explain = |word: &&str| {
            let located = self.places.locate(&self.policy.root, self.cwd, Path::new(word));
            let is_own = located.real.starts_with(&self.places.state) || located.real.starts_with("/proc");
            match located.place {
                _ if refused.iter().any(|refusal| located.real.ends_with(&refusal.path)) => None,
                _ if self.policy.restraints.hides(&located.real) => Some(format!(
                    "The sandbox hides {word} from this session's commands. Leave it out, as `git add -A -- ':!{word}'` \
                     does, or name it in the command, so that the user is asked."
                )),
                Place::Hidden(_) if !is_own => Some(format!(
                    "The sandbox hides {word}, as it may hold a login. The user can show it with `sandbox.read`, or \
                     run the command themselves, after `!` on the screen."
                )),
                _ => None,
            }
        };
        paths.iter().take(MOST_WORDS).filter_map(explain).take(MOST_HIDDEN).collect()
    }
}
