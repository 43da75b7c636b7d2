use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::*;

fn names(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(folder).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn writers_and_sweepers_in_one_folder_never_take_each_others_drafts() {
    let temp = tempfile::tempdir().unwrap();
    let folder = temp.path();
    std::thread::scope(|scope| {
        for name in ["a", "b", "c", "d"] {
            scope.spawn(move || {
                for round in 0..300 {
                    let text = format!("{name} {round}");
                    save_cache(&folder.join(name), text.as_bytes()).unwrap();
                    let scratch = Scratch::beside(&folder.join(name), 0o700).unwrap();
                    fs::write(scratch.path().join("work"), "").unwrap();
                    assert_eq!(fs::read_to_string(folder.join(name)).unwrap(), text);
                }
            });
        }
    });
    sweep(folder);
    assert_eq!(names(folder), ["a", "b", "c", "d"]);
}

#[test]
fn a_sweep_takes_only_what_was_abandoned() {
    let temp = tempfile::tempdir().unwrap();
    let folder = temp.path();
    let (live, kept) = (Draft::of(&folder.join("a"), 0o600).unwrap(), Scratch::inside(folder, "kept", 0o700).unwrap());
    let kept_name = kept.path().file_name().unwrap().to_str().unwrap().to_owned();
    kept.keep();
    fs::create_dir_all(folder.join(".5e.hwcode-draft/deep")).unwrap();
    fs::write(folder.join(".7.hwcode-draft"), "").unwrap();
    symlink("nowhere", folder.join(".7.hwcode-draft-link")).unwrap();

    sweep(folder);

    live.publish().unwrap();
    assert_eq!(names(folder), ["a", &kept_name]);
}

#[test]
fn nothing_is_written_through_a_link_that_has_a_drafts_name() {
    let temp = tempfile::tempdir().unwrap();
    let folder = temp.path();
    fs::write(folder.join("other"), "kept").unwrap();
    symlink("other", folder.join(".0.hwcode-draft")).unwrap();
    fs::hard_link(folder.join("other"), folder.join(".1.hwcode-draft")).unwrap();

    save_cache(&folder.join("a"), b"new").unwrap();

    assert_eq!(["a", "other"].map(|name| fs::read_to_string(folder.join(name)).unwrap()), ["new", "kept"]);
}

#[test]
fn a_new_file_takes_no_name_that_is_in_use() {
    let temp = tempfile::tempdir().unwrap();
    let path = temp.path().join("a");
    fs::write(&path, "first").unwrap();

    let refused = Draft::of(&path, 0o600).unwrap().publish_new().unwrap_err();

    assert_eq!((refused.kind(), names(temp.path())), (ErrorKind::AlreadyExists, vec!["a".to_owned()]));
    assert_eq!(fs::read_to_string(path).unwrap(), "first");
}

#[test]
fn a_folder_of_few_files_or_of_many_takes_the_place_of_the_one_before() {
    let temp = tempfile::tempdir().unwrap();
    let place = temp.path().join("a");
    for count in [2, 60, 1] {
        let draft = Scratch::beside(&place, 0o700).unwrap();
        (0..count).for_each(|file| fs::write(draft.path().join(file.to_string()), "").unwrap());

        draft.publish(&place).unwrap();

        assert_eq!((names(&place).len(), names(temp.path())), (count, vec!["a".to_owned()]));
    }
}
