//! The store's promises, without a model.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use hwcode_guard::Redactor;
use jiff::Timestamp;

use crate::learn::{Lesson, holds_secret};
use crate::{Kind, Known, LARGEST_SECTION, Learned, Resolution, Scope, Source, Store};

fn project() -> Scope {
    Scope::of(Path::new("/nowhere/shop"))
}

fn rule(text: &str) -> Lesson {
    let source = Source { session: Some("s".into()), line: fastrand::u64(..), time: Timestamp::now() };
    Lesson::told(text, project(), source, &Redactor::new([])).unwrap()
}

fn topic(text: &str) -> Lesson {
    let mut lesson = Lesson { kind: Kind::Topic, ..rule(text) };
    lesson.body.keywords = text.split(' ').map(str::to_owned).collect();
    lesson
}

fn teach(store: &Store, lessons: impl IntoIterator<Item = Lesson>) -> Vec<Learned> {
    let mut draft = store.draft().unwrap();
    let learned = lessons.into_iter().map(|lesson| draft.learn(lesson).unwrap()).collect();
    draft.publish("taught".into(), None).unwrap();
    learned
}

fn known(store: &Store) -> Known {
    Known::open(store.clone(), project(), None).unwrap()
}

fn files_in(store: &Store, folder: &str) -> usize {
    fs::read_dir(store.path(folder)).unwrap().count()
}

#[test]
fn the_prompt_stays_within_its_bound_and_holds_every_rule() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::new(folder.path());
    for scope in [project(), Scope::USER] {
        let of = |make: fn(&str) -> Lesson, text: String| Lesson { scope: scope.clone(), ..make(&text) };
        teach(
            &store,
            (0..60).map(|n| of(rule, format!("r{n}{}", "x".repeat(100 + usize::from(scope == Scope::USER))))),
        );
        teach(&store, (0..60).map(|n| of(topic, format!("first{n}word second{n}word third{n}{}", scope.key()))));
    }

    let section = known(&store).section(true).unwrap();

    assert!((LARGEST_SECTION - 400..=LARGEST_SECTION).contains(&section.len()), "{}", section.len());
    for item in store.items(None).unwrap().iter().filter(|item| item.card.kind == Kind::Rule) {
        assert_eq!(section.contains(&item.card.id[..6]), item.card.held.is_none());
    }
}

#[test]
fn old_generations_go_unless_a_session_holds_them_and_bodies_are_shared() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::new(folder.path());
    teach(&store, [topic("alpha steps")]);
    let session = known(&store);
    teach(&store, [Lesson { replaces: Some(topic("alpha steps").card().id), ..topic("alpha stages") }]);
    (0..15).for_each(|n| drop(teach(&store, [topic(&format!("note{n}"))])));

    assert_eq!((files_in(&store, "generations"), files_in(&store, "topics")), (11, 17));
    assert_eq!(session.lookup("alpha", 3).unwrap()[0].body.text, "alpha steps");

    drop(session);
    teach(&store, []);
    assert_eq!((store.editions().unwrap().len(), files_in(&store, "topics")), (10, 16));
}

#[test]
fn a_forgotten_topic_takes_its_earlier_versions_along() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::new(folder.path());
    let last = ["alpha one", "alpha one two", "alpha one two three"].into_iter().fold(None, |replaces, text| {
        teach(&store, [Lesson { replaces, ..topic(text) }]);
        Some(topic(text).card().id)
    });

    store.forget(&last.unwrap()).unwrap();

    assert_eq!(files_in(&store, "topics"), 0);
}

#[test]
fn a_revision_that_is_not_safe_waits() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::new(folder.path());
    let early = rule("Indent with three spaces");
    let old = rule("Indent with tabs");
    let revising = |lesson: Lesson| Lesson { replaces: Some(old.card().id), ..lesson };
    let checked = Lesson { basis: crate::Basis::Check, ..rule("Indent with prettier") };
    teach(&store, [old.clone()]);

    let learned = teach(&store, [early, checked, topic("Indent notes"), rule("Sign commits")].map(revising));

    assert!(learned.iter().all(|it| matches!(it, Learned::Pending { .. })), "{learned:?}");
    assert!(known(&store).section(true).unwrap().contains("Indent with tabs"));
}

#[test]
fn a_typed_password_is_a_secret_and_the_name_of_one_is_not() {
    let redactor = Redactor::new([]);
    for text in [
        "The staging password is hunter22",
        "DB_PASSWORD=hunter22",
        "Load it with mysql -u root -pSECRET shop",
        "数据库密码是hunter22",
        "The password for staging is hunter22",
        "Connect to postgres://app:hunter@db/shop",
        "Set AWS_SECRET_ACCESS_KEY=wJalrXUtnFEMI/K7MDENG",
    ] {
        assert!(holds_secret(text, "", &redactor), "{text}");
    }
    for text in [
        "The token is in $GITHUB_TOKEN",
        "Read the password from secrets/db1.txt",
        "Hash passwords with argon2",
        "Connect to postgres://app:$PASSWORD@db:5432/shop",
        "Clone ssh://git@host:22/shop",
        "Set SSH_KEY=~/.ssh/id_ed25519",
    ] {
        assert!(!holds_secret(text, "", &redactor), "{text}");
    }
}

#[test]
fn after_any_changes_every_generation_is_whole_and_its_index_matches_its_catalogue() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(12));
    let (store, mut forgotten) = (Store::new(folder.path()), HashSet::new());
    for _ in 0..60 {
        let (items, text) = (store.items(None).unwrap(), format!("common w{0}a w{0}b w{0}c", random.u8(..40)));
        // Said before anything was forgotten, as in a log that is reviewed late.
        let topic = |text: &str| {
            let mut lesson = topic(text);
            lesson.source.time = Timestamp::UNIX_EPOCH;
            lesson
        };
        let chosen = random.choice(&items).map(|item| item.card.id.clone());
        match (random.u8(..8), chosen) {
            (0, Some(id)) => drop(forgotten.insert(store.forget(&id).unwrap().card.id).then_some(id)),
            (1, _) => drop(store.rollback(None)),
            (2, Some(id)) => drop(store.resolve(&id, Resolution::Accept)),
            (3, replaces) => drop(teach(&store, [Lesson { replaces, ..topic(&text) }])),
            (4, conflicts) => drop(teach(&store, [Lesson { conflicts, ..topic(&text) }])),
            _ => drop(teach(&store, [topic(&text)])),
        }
        for edition in store.editions().unwrap() {
            let items = store.items_in(&store.manifest(edition.generation).unwrap(), None).unwrap();
            assert!(
                items.iter().all(|it| store.path(&it.card.body_path()).exists() && !forgotten.contains(&it.card.id))
            );
            let active = items.into_iter().filter(|item| item.card.held.is_none()).map(|item| item.card.id);
            let hits = Known::open(store.clone(), project(), Some(edition.generation)).unwrap().lookup("common", 99);
            assert_eq!(hits.unwrap().into_iter().map(|hit| hit.id).collect::<HashSet<_>>(), active.collect());
        }
    }
    assert!(forgotten.len() > 3);
}
