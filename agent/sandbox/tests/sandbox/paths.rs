use std::path::{Path, PathBuf};

use hwcode_sandbox::*;

use crate::project::*;

#[test]
fn a_star_stops_at_a_slash_and_a_plain_name_covers_its_folder() {
    for (pattern, path, expected) in [
        ("*.md", "a.md", true),
        ("*.md", "docs/a.md", false),
        ("*.md", "a.md/run.py", false),
        ("src/*", "src/a/b.py", false),
        ("./src/", "src/a/b.py", true),
        ("src", "src/a/b.py", true),
        ("src", "src2/a.py", false),
        ("**/fixtures", "a/fixtures/b", true),
    ] {
        assert_eq!(globs(&[pattern]).matches(Path::new(path)), expected, "{pattern} {path}");
    }
}

#[test]
fn no_pattern_leaves_the_root() {
    for pattern in ["../a", "a/../../b", "/etc/**", "~/a", "", "a/[b"] {
        assert!(Globs::new([pattern]).is_err(), "{pattern}");
    }
    assert!(serde_json::from_str::<Globs>(r#"["../a"]"#).is_err());
}

#[test]
fn escaped_text_is_literal() {
    let escaped = globs(&[&format!("specs/{}/*.md", Globs::escape("[id]*{a,b}"))]);
    assert!(escaped.matches(Path::new("specs/[id]*{a,b}/x.md")) && !escaped.matches(Path::new("specs/ia/x.md")));
    assert_eq!(escaped.prefixes(), [PathBuf::from("specs/[id]*{a,b}")]);
}

#[test]
fn no_scope_opens_what_runs_later() {
    let allows = |path: &str| Scope::everything().check_write(Path::new(path)).is_ok();
    for path in [
        ".git",
        ".git/config",
        ".GIT/Hooks/a",
        "sub/.git/config",
        ".git/modules/a/b/hooks/c",
        ".hwcode/workflows/a.yaml",
        "../a",
    ] {
        assert!(!allows(path), "{path}");
    }
    for path in [".git/refs/heads/config", ".gitignore", ".hwcode/specs/a/design.md", "src/hooks/a"] {
        assert!(allows(path), "{path}");
    }
}

#[test]
fn a_path_is_judged_by_where_it_leads() {
    let project = Project::new(Mode::Off);
    project.as_user(
        "ln -s ../src/new.py tests/dangling; ln -s ~/.ssh tests/keys; ln -s ../.. tests/up; ln -s loop tests/loop",
    );
    let locate = |path: &Path| project.sandbox.locate(&project.root, &project.root.join("tests"), path);
    for (path, expected) in [
        ("dangling", Place::Project("src/new.py".into())),
        ("missing/../../src/a", Place::Project("src/a".into())),
        ("up/project/a", Place::Project("a".into())),
        ("up/a", Place::Outside),
        ("loop", Place::Outside),
        ("~/notes", Place::Outside),
        ("/dev/stderr", Place::Sink),
        ("/tmp/not-on-the-host/a", Place::Temp),
    ] {
        let located = locate(Path::new(path));
        assert_eq!((&located.place, &locate(&located.real)), (&expected, &located), "{path}");
    }
    let checks = project.sandbox.temp_dir_of(Layer::Checks).unwrap();
    for path in ["keys/id", "~/.hwcode/config.toml", "/proc/self/environ", checks.to_str().unwrap()] {
        assert!(matches!(locate(Path::new(path)).place, Place::Hidden(_)), "{path}");
    }
}
