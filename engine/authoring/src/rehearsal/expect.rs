//! What a test's run did, and how that differs from what the test expects.

use std::fs;
use std::path::Path;

use hwcode_core::{Fact, Fault, Log, Record, ToolStatus, excerpt};
use hwcode_engine::{Event, Run, RunView};

use super::coverage::{Transition, taken};
use super::file::Expect;

pub(super) struct Seen {
    pub path: Vec<String>,
    pub story: Vec<String>,
    pub taken: Vec<Transition>,
    view: RunView,
    refusals: Vec<String>,
    told: String,
}

impl Seen {
    /// `refusals` are those that left no line in the log.
    pub(crate) fn in_log(log: &Path, refusals: Vec<String>) -> Result<Self, Fault> {
        let entries = Log::read(log)?.1;
        let mut run = Run::fold(&entries[..2])?;
        let (path, story, told) = Default::default();
        let mut seen = Self { path, story, taken: Vec::new(), view: run.view(false), refusals, told };
        for entry in &entries[2..] {
            let event = entry.decode::<Event>()?.map(|event| (run.state().clone(), event));
            run.apply(entry)?;
            entry.decode()?.into_iter().for_each(|record| seen.see(record));
            let Some((before, event)) = event else { continue };
            seen.taken.extend(taken(&before, &event, run.state()));
            seen.story.extend(event.headline());
            match event {
                Event::Entered { phase, item: Some(1..), .. } if seen.path.last() == Some(&phase) => {}
                Event::Entered { phase, .. } => seen.path.push(phase),
                Event::GateOpened(shown) => seen.story.push(format!("gate: {}", shown.question)),
                Event::Revised { comment } => seen.story.push(format!("revised: {comment}")),
                _ => {}
            }
        }
        Ok(Self { view: run.view(false), ..seen })
    }

    fn see(&mut self, record: Record) {
        match record {
            Record::User { text, .. } => self.told += &format!("{text}\n"),
            Record::ToolFinished(result) => {
                let was_stopped = result.facts.iter().any(|fact| matches!(fact, Fact::Stopped(_)));
                if was_stopped || result.status == ToolStatus::Refused {
                    self.story.push(format!("refused: {}", excerpt(&result.text, 400)));
                    self.refusals.push(result.text.clone());
                } else if result.status != ToolStatus::Done {
                    self.story.push(format!("tool failed: {}", excerpt(&result.text, 400)));
                }
                self.told += &format!("{}\n", result.text);
            }
            _ => {}
        }
    }

    pub fn compare(&self, expect: &Expect, root: &Path) -> Vec<String> {
        let (view, mut failures) = (&self.view, Vec::new());
        let status = expect.status.as_deref().unwrap_or("done");
        if view.status.to_string() != status {
            let why = match (&view.question, &view.report) {
                (Some(_), _) => ": add to `answers`".to_owned(),
                (_, Some(report)) => format!(": {}", report.lines().next().unwrap_or_default()),
                _ => String::new(),
            };
            failures
                .push(format!("expected the run to be {status}, but it is {} in `{}`{why}", view.status, view.phase));
        }
        if let Some(path) = expect.path.as_ref().filter(|path| **path != self.path) {
            failures.push(format!("expected the path {}, but it took {}", path.join(" → "), self.path.join(" → ")));
        }
        // A link that the run made must not bring another file of the machine into the report.
        let read = |name: &str| {
            let path = root.join(name).canonicalize().ok().filter(|path| path.starts_with(root) && path.is_file())?;
            fs::read(path).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        };
        let state =
            |text: Option<&str>| text.map_or("not exist".into(), |text| format!("hold {:?}", excerpt(text, 300)));
        let actual =
            |text: Option<&str>| text.map_or("does not exist".into(), |text| format!("holds {:?}", excerpt(text, 300)));
        for (name, wanted) in &expect.files {
            let found = read(name);
            let (wanted, found) = (wanted.as_deref().map(str::trim_end), found.as_deref().map(str::trim_end));
            failures.extend(
                (wanted != found).then(|| format!("expected {name} to {}, but it {}", state(wanted), actual(found))),
            );
        }
        for (name, part) in &expect.contains {
            let found = read(name);
            if !found.as_ref().is_some_and(|text| text.contains(part.trim_end())) {
                failures.push(format!("expected {name} to contain {part:?}, but it {}", actual(found.as_deref())));
            }
        }
        let missing = expect.refused.iter().filter(|part| !self.refusals.iter().any(|refusal| refusal.contains(*part)));
        failures.extend(missing.map(|part| format!("expected a refusal that mentions {part:?}, but there was none")));
        let unexpected =
            self.refusals.iter().filter(|refusal| !expect.refused.iter().any(|part| refusal.contains(part)));
        failures.extend(
            unexpected.map(|refusal| format!("a refusal that `refused` does not list: {}", excerpt(refusal, 400))),
        );
        let untold = expect.told.iter().filter(|part| !self.told.contains(*part));
        failures.extend(untold.map(|part| format!("expected the model to be told {part:?}, but it never was")));
        for (name, wanted) in &expect.outputs {
            let found = name.split_once('.').and_then(|(phase, key)| view.outputs.get(phase)?.get(key));
            if found != Some(wanted) {
                let found = found.map_or("not set".into(), ToString::to_string);
                failures.push(format!("expected the output {name} to be {wanted}, but it is {found}"));
            }
        }
        failures
    }
}
