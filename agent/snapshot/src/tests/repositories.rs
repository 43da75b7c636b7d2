//! Projects under Git, in its many forms.

use std::fs;
use std::path::Path;

use super::project::*;
use crate::{Head, digests, git_root, head};

const IGNORED_BUT_TRACKED: &[(&str, &str)] =
    &[(".gitignore", "*.log\nvendor/\n"), ("old.log", "1"), ("vendor/lib/kept", "1"), ("vendor/lib/kept too", "1")];

#[test]
fn tracked_files_count_even_if_ignored_in_every_form_of_index() {
    for (init, then) in [
        ("init", "status"),
        ("init", "update-index --index-version 4"),
        ("init", "update-index --skip-worktree old.log"),
        ("init", "update-index --split-index"),
        ("init --object-format=sha256", "status"),
    ] {
        let project = Project::new(IGNORED_BUT_TRACKED);
        [init, "add -f .", then].iter().for_each(|command| _ = project.git(command));
        project.write(".git/info/exclude", "private\n");
        ["new.log", "vendor/lib/new", "private"].iter().for_each(|path| project.write(path, ""));

        let tracked: Vec<_> = IGNORED_BUT_TRACKED.iter().map(|(path, _)| *path).collect();
        assert_eq!(project.captured_paths(), tracked, "git {init}; git {then}");
    }
}

#[test]
fn a_broken_index_does_not_stop_a_capture() {
    let project = Project::committed(&[("a", "1"), ("b", "2")]);
    let index = fs::read(project.root.join(".git/index")).unwrap();
    for length in (0..index.len()).step_by(7) {
        project.write(".git/index", &index[..length]);
        assert_eq!(project.captured_paths(), ["a", "b"]);
    }
}

#[test]
fn an_index_out_of_order_does_not_stop_a_capture() {
    let project = Project::committed(&[("dir/a", "1"), ("dir/b", "2"), ("dir/c", "3")]);
    let mut index = b"DIRC\0\0\0\x02\0\0\0\x06".to_vec();
    for name in ["dir/a", "dir/b", "x", "dir/c", "dir/d", "dir/e"] {
        index.extend([&[0; 62], name.as_bytes(), &[0; 8][..8 - (62 + name.len()) % 8]].concat());
    }
    project.write(".git/index", &index);
    assert_eq!(project.captured_paths(), ["dir/a", "dir/b", "dir/c"]);
}

#[test]
fn a_clean_checkout_is_not_copied_and_outlives_the_repository() {
    let project = Project::committed(&[("src/a", "first"), ("src.c", "second")]);
    let tree = project.capture();
    let copied = |content: &str| project.copies().iter().any(|copy| fs::read(copy).unwrap() == content.as_bytes());
    assert!(!copied("first") && !copied("second"));

    project.write("src/a", "rewritten");
    for command in ["commit -a --amend -m again", "reflog expire --expire=now --all", "gc --prune=now"] {
        project.git(command);
    }
    assert_eq!(project.stored(&tree, "src/a"), "first");
    fs::remove_dir_all(project.root.join(".git")).unwrap();
    assert_eq!(project.stored(&tree, "src.c"), "second");
}

#[test]
fn the_bytes_on_disk_are_kept_and_not_what_git_made_of_them() {
    for (attributes, setting, content) in [
        ("", "core.autocrlf true", "one\r\ntwo\r\n"),
        ("file ident", "core.autocrlf false", "$Id: abc $\n"),
        ("file filter=mirror", "filter.mirror.clean rev", "stressed\n"),
    ] {
        let project = Project::new(&[(".gitattributes", attributes), ("file", content)]);
        project.git("init");
        project.git(&format!("config {setting}"));
        project.commit();
        assert_ne!(project.git("show HEAD:file"), content.trim());

        assert_eq!(project.stored(&project.capture(), "file"), content);
    }
}

#[test]
fn capturing_and_restoring_leave_the_repository_as_it_was() {
    let project = Project::committed(&[("a", "1"), ("b", "1")]);
    let before = project.capture();
    project.write("a", "staged");
    project.git("add a");
    project.write("new", "1");
    let git_files = || {
        let files = digests(&project.root.join(".git"), &["".into()], &|_| true).unwrap();
        let modified = |path: &Path| fs::metadata(project.root.join(".git").join(path)).unwrap().modified().unwrap();
        files.into_iter().map(|(path, digest)| (modified(&path), path, digest)).collect::<Vec<_>>()
    };
    let untouched = git_files();

    project.store.restore(&before, &["".into()]).unwrap();

    assert_eq!(project.text("a"), "1");
    assert_eq!(git_files(), untouched);
}

#[test]
fn a_subfolder_follows_the_rules_and_the_index_above_it() {
    let project = Project::committed(&[(".gitignore", "*.log\n/app/out\n"), ("app/old.log", ""), ("other", "")]);
    ["app/new.log", "app/out", "app/main"].iter().for_each(|path| project.write(path, ""));

    assert_eq!(paths_in(&project.store_of("app")), ["main", "old.log"]);
    assert_eq!(git_root(&project.root.join("app")), Some(project.root.clone()));
}

#[test]
fn a_project_that_an_outer_repository_ignores_is_still_captured() {
    let project = Project::committed(&[(".gitignore", "*\n")]);
    project.write("code/app/main", "");

    assert_eq!(paths_in(&project.store_of("code/app")), ["main"]);
}

#[test]
fn a_linked_worktree_uses_its_own_index_and_head() {
    let project = Project::committed(&[(".gitignore", "*.log\n")]);
    project.git("worktree add -b side ../linked");
    ["../linked/tracked.log", "../linked/other.log"].iter().for_each(|path| project.write(path, ""));
    project.git("-C ../linked add -f tracked.log");

    assert_eq!(paths_in(&project.store_of("../linked")), [".gitignore", "tracked.log"]);
    let expected = Head { branch: Some("side".into()), commit: Some(project.git("rev-parse HEAD")) };
    assert_eq!(head(&project.root.join("../linked")), Some(expected));
}

#[test]
fn a_nested_repository_is_captured_by_its_own_rules() {
    let project = Project::committed(&[(".gitignore", "*.txt\n")]);
    project.git("init inner");
    project.write("inner/.gitignore", "*.log\n");
    ["inner/notes.txt", "inner/new.log", "inner/old.log"].iter().for_each(|path| project.write(path, ""));
    project.git("-C inner add -f old.log");

    assert_eq!(project.captured_paths(), [".gitignore", "inner/.gitignore", "inner/notes.txt", "inner/old.log"]);
}

#[test]
fn head_is_known_before_the_first_commit_after_packing_and_when_detached() {
    let project = Project::new(&[("file", "1")]);
    let main = || Some("main".to_string());
    project.git("init -b main");
    assert_eq!(head(&project.root), Some(Head { branch: main(), commit: None }));

    for command in ["commit --allow-empty -m first", "pack-refs --all"] {
        project.git(command);
        assert_eq!(head(&project.root), Some(Head { branch: main(), commit: Some(project.git("rev-parse HEAD")) }));
    }
    project.git("checkout --detach");
    assert_eq!(head(&project.root), Some(Head { branch: None, commit: Some(project.git("rev-parse HEAD")) }));
}

#[test]
fn the_store_says_that_it_keeps_exactly_what_a_capture_holds() {
    let project = Project::committed(IGNORED_BUT_TRACKED);
    project.git("init nested");
    let files = [
        (".git/info/exclude", "/mine\n"),
        ("mine/a", ""),
        ("new.log", ""),
        ("vendor/lib/new", ""),
        ("src/.gitignore", "!*.log\nlocal\n"),
        ("src/a.log", ""),
        ("src/deep/local", ""),
        ("nested/.git/info/exclude", "own\n"),
        ("nested/own", ""),
        ("nested/a.log", ""),
    ];
    files.iter().for_each(|(path, content)| project.write(path, content));

    let captured = project.captured_paths();

    for (path, _) in files.iter().chain(IGNORED_BUT_TRACKED) {
        assert_eq!(project.store.keeps(Path::new(path)), captured.iter().any(|kept| kept == path), "{path}");
    }
}
