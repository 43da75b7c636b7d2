//! What a capture holds, and which changes it notices.

use std::fs::{self, File};
use std::path::Path;

use super::project::*;
use crate::error::Context;
use crate::{Limits, Mode, SnapshotError, Store};

#[test]
fn a_folder_without_git_is_captured_and_compared() {
    let project = Project::new(&[("keep", "1"), ("src/edit", "1"), ("src/gone", "1"), ("run", "1")]);
    let before = project.capture();
    assert_eq!(project.capture(), before);

    project.write("src/edit", "2");
    project.write("src/deep/new", "");
    project.remove("src/gone");
    project.chmod("run", 0o755);

    let expected = ["Modified run", "Added src/deep/new", "Modified src/edit", "Removed src/gone"];
    assert_eq!(project.changes_since(&before), expected);
    assert_eq!(project.stored(&before, "src/edit"), "1");
    assert_eq!(project.store.read(&before, Path::new("src/deep/new")).unwrap(), None);
}

#[test]
fn an_empty_folder_is_a_tree_too() {
    let project = Project::new(&[]);
    let empty = project.capture();
    project.write("first", "1");

    assert_eq!(project.changes_since(&empty), ["Added first"]);
}

#[test]
fn ignore_rules_hold_without_git_however_they_were_saved() {
    let project = Project::new(&[
        (".gitignore", "\u{feff}*.log\r\n/build/\r\n"),
        ("a.log", ""),
        ("build/out", ""),
        ("src/.gitignore", "!kept.log\n"),
        ("src/kept.log", ""),
        ("src/other.log", ""),
        ("src/build/code", ""),
    ]);

    assert_eq!(project.captured_paths(), [".gitignore", "src/.gitignore", "src/build/code", "src/kept.log"]);
}

#[test]
fn a_rewrite_is_noticed_although_size_and_mtime_are_the_same() {
    let project = Project::committed(&[("file", "old")]);
    let path = project.root.join("file");
    let modified = fs::metadata(&path).unwrap().modified().unwrap();
    let before = project.capture();

    project.write("file", "new");
    File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();

    assert_eq!(project.changes_since(&before), ["Modified file"]);
    assert_eq!(project.store_of("").capture().unwrap(), project.capture());
}

#[test]
fn rewrites_within_one_clock_tick_are_all_noticed() {
    let project = Project::new(&[]);
    for round in 100..300 {
        project.write("file", round.to_string());
        assert_eq!(project.stored(&project.capture(), "file"), round.to_string());
    }
}

#[test]
fn another_process_does_not_read_untouched_files_again() {
    let project = Project::new(&[("src/file", "1")]);
    next_tick();
    let before = project.capture();
    project.copies().iter().for_each(|copy| fs::remove_file(copy).unwrap());

    let again = Store::new(project.store.folder.clone(), project.root.clone()).capture().unwrap();

    assert_eq!((again, project.copies().len()), (before, 0));
}

#[test]
fn a_damaged_cache_costs_only_time() {
    let project = Project::new(&[("file", "1")]);
    next_tick();
    let before = project.capture();
    let cache = project.store.folder.join("cache");
    let mut bytes = fs::read(&cache).unwrap();
    bytes[30] ^= 1;
    fs::write(cache, bytes).unwrap();

    assert_eq!(project.capture(), before);
}

#[test]
fn a_very_large_file_is_not_kept_but_a_change_to_it_is_noticed() {
    let project = Project::new(&[("big", &"a".repeat(2 << 20))]);
    let before = project.capture();
    assert_eq!(project.changes_since(&before), [""; 0]);

    project.write("big", "b".repeat(2 << 20));

    assert_eq!(project.changes_since(&before), ["Modified big"]);
    assert_eq!(project.store.files(&before, Path::new("big")).unwrap()[0].mode, Mode::Fingerprint);
    assert!(matches!(project.store.read(&before, Path::new("big")), Err(SnapshotError::NotStored { .. })));
}

#[test]
fn special_files_are_left_out_and_links_are_not_followed() {
    let project = Project::new(&[("src/file", "1")]);
    project.special("pipe");
    project.special("src/.gitignore");
    project.special("src/.git");
    project.link("loop", ".");

    assert_eq!(project.captured_paths(), ["loop", "src/file"]);
}

#[test]
fn what_cannot_be_read_gets_a_fingerprint() {
    let project = Project::new(&[("closed/file", "1"), ("open", "1"), ("secret", "1")]);
    project.chmod("..", 0o777);
    project.chmod("closed", 0);
    project.chmod("secret", 0);

    let as_ordinary_user = || {
        #[cfg(target_os = "linux")]
        if rustix::process::geteuid().is_root() {
            rustix::thread::set_thread_uid(rustix::process::Uid::from_raw(65534)).unwrap();
        }
        project.store.files(&project.capture(), Path::new("")).unwrap()
    };
    let files = std::thread::scope(|scope| scope.spawn(as_ordinary_user).join().unwrap());

    project.chmod("closed", 0o755);
    let modes: Vec<_> = files.iter().map(|file| file.mode).collect();
    assert_eq!(modes, [Mode::Fingerprint, Mode::File, Mode::Fingerprint]);
}

#[test]
fn a_root_past_a_limit_is_refused_before_anything_is_copied() {
    let project = Project::new(&[("a/1", "xx"), ("a/2", "xx"), ("b/3", "xx")]);
    let usual = Limits::default;
    for limits in
        [Limits { files: 4, ..usual() }, Limits { new_files: 2, ..usual() }, Limits { new_bytes: 5, ..usual() }]
    {
        let error = project.store.clone().with_limits(limits).capture().unwrap_err();

        assert!(error.to_string().contains("too big") && error.hint().unwrap().contains(".gitignore"));
        assert!(project.copies().is_empty());
    }
}

#[test]
fn a_store_inside_the_root_does_not_capture_itself() {
    let project = Project::new(&[("file", "1"), ("state/log", "1")]);
    let store = Store::new(project.root.join("store"), project.root.clone()).without(project.root.join("state"));

    assert_eq!(paths_in(&store), ["file"]);
}

#[test]
fn a_full_disk_is_called_by_its_name() {
    let full = Err::<(), _>(std::io::Error::from_raw_os_error(libc::ENOSPC));
    let error = full.doing("write", Path::new("store/file")).unwrap_err();

    assert_eq!(error.to_string(), "the disk is full: cannot write store/file");
    assert!(error.hint().unwrap().contains("free some disk space"));
}
