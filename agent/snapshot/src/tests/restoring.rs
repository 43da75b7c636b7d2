//! Putting files back, and never destroying what cannot be put back.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::project::*;
use crate::{SnapshotError, TreeId};

fn restore_all(project: &Project, tree: &TreeId) -> Vec<PathBuf> {
    project.store.restore(tree, &["".into()]).unwrap()
}

#[test]
fn a_checkout_has_the_same_names_bytes_modes_and_links() {
    let project = Project::new(&[("run", "#!/bin/sh\r\n"), ("key", "1"), ("-a b/\"new\nline\"*", "1"), ("名前", "")]);
    if cfg!(target_os = "linux") {
        project.write(OsStr::from_bytes(b"latin-\xE9"), b"\xE9\0");
    }
    project.chmod("run", 0o755);
    project.chmod("key", 0o600);
    project.link("dangling", "../nowhere");
    let (tree, copy) = (project.capture(), project.root.join("../copy"));

    assert!(project.store.checkout(&tree, &copy).unwrap().is_empty());

    assert_eq!(project.store_of("../copy").capture().unwrap(), tree);
    assert_eq!(project.text("../copy/run"), "#!/bin/sh\r\n");
    assert_eq!(fs::metadata(copy.join("key")).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(fs::read_link(copy.join("dangling")).unwrap(), Path::new("../nowhere"));
}

#[test]
fn a_checkout_has_what_was_captured_whatever_the_root_has_by_then() {
    let project = Project::new(&[("kept", "1"), ("a/edited", "1"), ("a/removed", "1"), ("linked", "1")]);
    next_tick();
    let tree = project.capture();
    project.write("a/edited", "2");
    ["a/removed", "linked"].iter().for_each(|path| project.remove(path));
    project.link("linked", "a/edited");
    next_tick();
    project.capture();

    project.store.checkout(&tree, &project.root.join("../copy")).unwrap();

    assert_eq!(project.store_of("../copy").capture().unwrap(), tree);
}

#[test]
fn only_the_named_paths_are_restored() {
    let project = Project::new(&[("src/a", "1"), ("src/b", "1"), ("notes", "1")]);
    let before = project.capture();
    ["src/a", "src/new/file", "notes"].iter().for_each(|path| project.write(path, "2"));
    project.remove("src/b");

    project.store.restore(&before, &["./src".into()]).unwrap();

    assert_eq!(project.changes_since(&before), ["Modified notes"]);
    assert!(!project.root.join("src/new").exists());
}

#[test]
fn files_and_folders_can_trade_places() {
    let project = Project::new(&[("was-file", "1"), ("was-folder/file", "1")]);
    let before = project.capture();
    project.remove("was-file");
    fs::remove_dir_all(project.root.join("was-folder")).unwrap();
    ["was-file/deep/file", "was-folder"].iter().for_each(|path| project.write(path, "2"));

    assert!(restore_all(&project, &before).is_empty());
    assert_eq!(project.capture(), before);
}

#[test]
fn a_restore_never_writes_through_a_link() {
    let project = Project::new(&[("src/file", "ours"), ("hard", "ours"), ("../elsewhere/file", "theirs")]);
    let before = project.capture();
    fs::remove_dir_all(project.root.join("src")).unwrap();
    project.link("src", "../elsewhere");
    project.remove("hard");
    fs::hard_link(project.root.join("../elsewhere/file"), project.root.join("hard")).unwrap();

    assert_eq!(project.store.restore(&before, &["src/file".into()]).unwrap(), [Path::new("src/file")]);
    assert!(restore_all(&project, &before).is_empty());

    assert_eq!(project.capture(), before);
    assert_eq!(project.text("../elsewhere/file"), "theirs");
}

#[test]
fn a_path_outside_the_root_is_refused() {
    let project = Project::new(&[]);
    for path in [PathBuf::from("../store"), project.outside.path().into()] {
        assert!(matches!(project.store.restore(&project.capture(), &[path]), Err(SnapshotError::OutsideRoot { .. })));
    }
}

#[test]
fn what_the_store_has_no_copy_of_is_left_alone_and_reported() {
    let project = Project::new(&[(".gitignore", "*.db\n"), ("grown", "1"), ("place", "1")]);
    let before = project.capture();
    project.write("grown", "x".repeat(2 << 20));
    project.remove("place");
    project.write("place/user.db", "precious");

    assert_eq!(restore_all(&project, &before), [Path::new("grown"), Path::new("place")]);
    assert_eq!((project.text("grown").len(), project.text("place/user.db")), (2 << 20, "precious".into()));
}

#[test]
fn a_file_that_was_merely_ignored_back_then_is_not_removed() {
    let project = Project::new(&[(".gitignore", ".env\n"), (".env", "KEY=1")]);
    let before = project.capture();
    project.write(".gitignore", "");
    project.write("new", "");

    restore_all(&project, &before);

    assert_eq!((project.capture(), project.text(".env")), (before, "KEY=1".into()));
}

#[test]
fn a_damaged_copy_is_never_restored() {
    let project = Project::new(&[("file", "original")]);
    let before = project.capture();
    let copy = project.copies().into_iter().find(|copy| fs::read(copy).unwrap() == b"original").unwrap();
    fs::write(copy, "tampered").unwrap();
    project.write("file", "current");

    assert!(matches!(project.store.restore(&before, &["file".into()]), Err(SnapshotError::Damaged { .. })));
    assert_eq!(project.text("file"), "current");
}

#[test]
fn an_undo_takes_back_its_changes_around_later_ones() {
    let lines = |first: &str, last: &str| format!("{first}\n2\n3\n4\n{last}\n");
    let project = Project::new(&[("apart", &lines("1", "5")), ("same", "old\n"), ("gone", "1"), ("other", "1")]);
    let before = project.capture();
    project.write("apart", lines("undone", "5"));
    ["same", "made", "made and edited"].iter().for_each(|path| project.write(path, "undone\n"));
    project.remove("gone");
    let after = project.capture();
    project.write("apart", lines("undone", "later"));
    ["same", "other", "made and edited"].iter().for_each(|path| project.write(path, "later\n"));

    let undone = project.store.undo(&before, &after).unwrap();

    assert_eq!(project.text("apart"), lines("1", "later"));
    assert_eq!(project.text("gone"), "1");
    assert!(!project.root.join("made").exists());
    assert_eq!(["same", "other", "made and edited"].map(|path| project.text(path)), ["later\n"; 3]);
    assert_eq!(undone.kept, ["made and edited", "same"].map(PathBuf::from));
}
