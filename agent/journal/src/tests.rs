use std::fs;
use std::path::{Path, PathBuf};

use crate::*;

const NO_LIMIT: Purpose = Purpose::Undo { limit: u64::MAX };

struct Scene {
    base: PathBuf,
    recorder: Recorder,
    _scratch: tempfile::TempDir,
}

impl Scene {
    fn new(purpose: Purpose) -> Scene {
        let scratch = tempfile::tempdir().unwrap();
        let base = scratch.path().canonicalize().unwrap();
        Scene { recorder: Recorder::open(&base.join("journal"), purpose).unwrap(), base, _scratch: scratch }
    }

    fn user_writes(&self, name: &str, text: &str) {
        fs::write(self.base.join(name), text).unwrap();
    }

    fn change(&mut self, name: &str, intent: Intent, make: impl FnOnce(&Path)) -> Result<(), RecordError> {
        let location = self.recorder.create_parents(&self.base.join(name))?;
        self.recorder.before(&location, intent)?;
        make(&location.path);
        self.recorder.after(&location)?;
        Ok(self.recorder.note_results()?)
    }

    fn agent_writes(&mut self, name: &str, text: &str) {
        self.change(name, Intent::Write, |path| fs::write(path, text).unwrap()).unwrap();
    }

    fn undo(&self, journal: &str, into: &str) -> Undone {
        let mut recorder = Recorder::open(&self.base.join(into), NO_LIMIT).unwrap();
        undo(&[self.base.join(journal)], NO_LIMIT, &mut recorder).unwrap()
    }

    fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.base.join(name)).ok()
    }
}

#[test]
fn an_undo_can_be_undone_in_turn() {
    let mut scene = Scene::new(NO_LIMIT);
    scene.user_writes("old", "mine");
    scene.change("old", Intent::Remove, |path| fs::remove_file(path).unwrap()).unwrap();
    scene.agent_writes("new/file", "made");

    assert_eq!(scene.undo("journal", "redo").restored.len(), 2);
    assert_eq!((scene.read("old").as_deref(), scene.base.join("new").exists()), (Some("mine"), false));

    scene.undo("redo", "again");
    assert_eq!((scene.read("old"), scene.read("new/file").as_deref()), (None, Some("made")));
}

#[test]
fn an_edit_between_two_changes_stays() {
    let mut scene = Scene::new(NO_LIMIT);
    scene.user_writes("file", "a\n\n\nb\n\n\nc\n");
    scene.agent_writes("file", "A\n\n\nb\n\n\nc\n");
    scene.user_writes("file", "A\n\n\nmine\n\n\nc\n");
    scene.agent_writes("file", "A\n\n\nmine\n\n\nC\n");

    assert!(scene.undo("journal", "redo").kept.is_empty());

    assert_eq!(scene.read("file").unwrap(), "a\n\n\nmine\n\n\nc\n");
}

#[test]
fn a_later_edit_of_the_same_lines_is_kept_and_the_copy_is_named() {
    let mut scene = Scene::new(NO_LIMIT);
    scene.user_writes("file", "first");
    scene.agent_writes("file", "second");
    scene.user_writes("file", "third");

    let kept = scene.undo("journal", "redo").kept.remove(&scene.base.join("file"));

    let Some(Kept::ChangedSince { copy: Some(copy) }) = kept else { panic!("{kept:?}") };
    assert_eq!((fs::read_to_string(copy).unwrap().as_str(), scene.read("file").as_deref()), ("first", Some("third")));
}

#[test]
fn a_file_that_was_opened_and_left_as_it_was_takes_no_room() {
    let mut scene = Scene::new(Purpose::Undo { limit: 1_500 });
    scene.user_writes("database", &"x".repeat(1_000));
    scene.user_writes("other", &"x".repeat(1_000));
    for _ in 0..3 {
        scene.change("database", Intent::Write, |_| {}).unwrap();
    }
    assert!(!has_changes(&scene.base.join("journal")).unwrap());

    scene.agent_writes("database", "");
    let refused = scene.change("other", Intent::Remove, |_| panic!("it must not be removed"));
    assert!(matches!(refused, Err(RecordError::PastLimit { .. })));
}

#[test]
fn a_journal_of_a_newer_format_is_left_alone() {
    let mut scene = Scene::new(NO_LIMIT);
    scene.agent_writes("file", "made");
    let log = scene.read("journal/log").unwrap();
    scene.user_writes("journal/log", &log.replace(r#"{"version":1}"#, r#"{"version":2}"#));

    let error = undo(&[scene.base.join("journal")], NO_LIMIT, &mut scene.recorder).unwrap_err();

    assert!(hwcode_disk::Unreadable::is_format(&error) && scene.read("file").is_some());
}

#[test]
fn only_old_journals_expire() {
    let scene = Scene::new(NO_LIMIT);
    fs::create_dir(scene.base.join("old")).unwrap();
    let long_ago = std::time::SystemTime::now() - 2 * KEPT_FOR;
    fs::File::open(scene.base.join("old")).unwrap().set_modified(long_ago).unwrap();

    remove_expired(&scene.base);

    assert!(scene.base.join("journal").exists() && !scene.base.join("old").exists());
}
