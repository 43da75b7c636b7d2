//! Whatever commands destroy comes back, and nothing of the user's goes.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use hwcode_journal::Kept;
use hwcode_sandbox::*;

use crate::project::*;

const FOLDERS: [&str; 6] = ["src", "tests", "docs", "src/deep", "tests/data", "ignored"];
const NAMES: [&str; 6] = ["a.py", "b.md", "c.txt", "deep", "data", "x y"];
const WRITES: [&str; 8] = ["**", "src/**", "tests/**", "**/*.md", "src/*.py", "docs", "ignored/**", "*/d*/**"];
const HOLDS: [&str; 4] = ["tests/**", "**/*.py", "src/deep", "docs/b.md"];
/// `$a` and `$b` are random paths.
const OPERATIONS: [&str; 20] = [
    r#"echo $RANDOM > "$a""#,
    r#"echo $RANDOM >> "$a""#,
    r#"rm -f "$a""#,
    r#"rm -rf "$a""#,
    r#"mv "$a" "$b""#,
    r#"mv -T "$a" "$b""#,
    r#"mv -T "$a" "$b""#,
    r#"mv "$a" $TMPDIR/$RANDOM"#,
    r#"cp -a "$a" "$b""#,
    r#"cp -f "$a" "$b""#,
    r#"mkdir -p "$a""#,
    r#"rmdir "$a""#,
    r#"ln "$a" "$b""#,
    r#"ln -sfn "$PWD/$a" "$b""#,
    r#"sed -i s/[0-9]/x/ "$a""#,
    r#"truncate -s 2 "$a""#,
    r#"chmod 700 "$a""#,
    r#"touch "$a""#,
    r#"install -m 640 "$a" "$b""#,
    r#"exec 3<>"$a"; mv -T "$a" "$b"; echo late >&3"#,
];

/// By path from the root: the type, the mode and the bytes.
type Tree = BTreeMap<PathBuf, (char, u32, Vec<u8>)>;

fn tree(root: &Path, folder: &Path, found: &mut Tree) {
    for entry in fs::read_dir(root.join(folder)).unwrap().map(Result::unwrap) {
        let (path, status) = (folder.join(entry.file_name()), entry.metadata().unwrap());
        let (kind, bytes) = match status.file_type() {
            kind if kind.is_dir() => ('d', Vec::new()),
            kind if kind.is_symlink() => {
                ('l', fs::read_link(entry.path()).unwrap().into_os_string().into_encoded_bytes())
            }
            _ => ('f', fs::read(entry.path()).unwrap()),
        };
        if kind == 'd' {
            tree(root, &path, found);
        }
        found.insert(path, (kind, status.mode() & 0o777, bytes));
    }
}

fn tree_of(project: &Project) -> Tree {
    let mut found = Tree::new();
    tree(&project.root, Path::new(""), &mut found);
    found
}

fn differences(one: &Tree, other: &Tree) -> Vec<PathBuf> {
    one.keys().chain(other.keys()).filter(|path| one.get(*path) != other.get(*path)).cloned().collect()
}

fn random_path(random: &mut fastrand::Rng) -> String {
    let folder = random.choice(FOLDERS).unwrap();
    if random.u8(..5) == 0 { folder.into() } else { format!("{folder}/{}", random.choice(NAMES).unwrap()) }
}

fn random_scope(random: &mut fastrand::Rng) -> Scope {
    let write: Vec<_> = (0..random.usize(1..4)).map(|_| random.choice(WRITES).unwrap()).collect();
    let hold = |pattern| Hold { globs: globs(&[pattern]), except: Globs::default(), reason: "frozen".into() };
    Scope { holds: (0..random.usize(..2)).map(|_| hold(random.choice(HOLDS).unwrap())).collect(), ..phase(&write) }
}

fn play(mode: Mode, seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let project = Project::new(mode);
    project.write(".gitignore", "ignored\n");
    for folder in FOLDERS {
        NAMES[..3].iter().for_each(|name| project.write(&format!("{folder}/{name}"), &format!("{folder} 1 {name}\n")));
    }
    let changed_at =
        |path: &Path| project.root.join(path).symlink_metadata().ok().map(|it| (it.ino(), it.ctime_nsec()));
    let mut expected = tree_of(&project);
    let mut untouched: Vec<_> = expected.iter().filter(|(_, it)| it.0 == 'f').map(|(path, _)| path.clone()).collect();
    let mut scripts = String::new();

    for round in 0..4 {
        let scope = random_scope(&mut random);
        let line = |_| {
            let (a, b) = (random_path(&mut random), random_path(&mut random));
            format!("(a='{a}' b='{b}'; {})\n", random.choice(OPERATIONS).unwrap())
        };
        let script: String = (0..12).map(line).collect();
        scripts += &format!("# {scope:?}\n{script}");
        let before = tree_of(&project);
        let times: BTreeMap<_, _> = untouched.iter().map(|path| (path.clone(), changed_at(path))).collect();

        project.run(&scope, &script);

        let after = tree_of(&project);
        for path in differences(&before, &after) {
            let is_folder = [&before, &after].iter().all(|tree| tree.get(&path).is_none_or(|it| it.0 == 'd'));
            assert!(is_folder || scope.check_write(&path).is_ok(), "seed {seed}: {path:?} changed by\n{scripts}");
        }
        untouched.retain(|path| changed_at(path) == times[path] && after.get(path) == expected.get(path));
        if let Some(path) = random.choice(&untouched) {
            let text = format!("the user's, after round {round}\n");
            fs::write(project.root.join(path), &text).unwrap();
            expected.get_mut(path).unwrap().2 = text.into_bytes();
        }
    }

    let done = tree_of(&project);
    let undone = project.undo("journal", "redo");
    let different = differences(&expected, &tree_of(&project));
    assert!(different.is_empty() && undone.kept.is_empty(), "seed {seed}: {different:?} {undone:?}\n{scripts}");
    project.undo("redo", "again");
    assert_eq!(differences(&done, &tree_of(&project)), [""; 0].map(PathBuf::from), "seed {seed}\n{scripts}");
}

#[test]
fn random_scripts_change_nothing_outside_their_scope_and_undo_restores_every_byte() {
    let more = std::env::vars().find(|(name, _)| name == "HWCODE_SEEDS").and_then(|(_, seeds)| seeds.parse().ok());
    for_each(&CONFINING, |mode| (0..more.unwrap_or(10)).for_each(|seed| play(mode, seed)));
}

#[test]
fn ignored_large_and_oddly_named_files_come_back() {
    for_each(&CONFINING, |mode| {
        let project = Project::in_git(mode);
        project.as_user(
            "printf '.env\ndata\n*.bin\n' > .gitignore; echo mine > .env; mkdir -p data/raw; echo 1 > data/raw/a
            head -c 17M /dev/zero | tee large.bin > moved.bin; echo odd > $'caf\\xe9'",
        );
        let before = tree_of(&project);

        project
            .sh("cp src/cart.py .env; rm large.bin caf*; mv moved.bin other.bin; mv data/raw $TMPDIR/raw")
            .succeeds();
        let undone = project.undo("journal", "redo");

        assert_eq!((differences(&before, &tree_of(&project)), undone.kept.len()), (vec![], 0));
    });
}

#[test]
fn a_repository_that_a_script_removes_comes_back_and_a_commit_stays() {
    for_each(&CONFINING, |mode| {
        let project = Project::in_git(mode);
        project.sh("echo 2 > src/cart.py && git commit -qam second").succeeds();
        project.sh("rm -rf .git");
        project.undo("journal", "redo");
        assert_eq!(project.as_user("git fsck && git log --format=%s && cat src/*"), "second\nfirst\ntotal = 1\n");
    });
}

#[test]
fn installed_packages_and_caches_take_no_room() {
    let project = Project::with(Mode::Namespaces, |settings, _| settings.journal_megabytes = Some(1));
    project.as_user(
        "touch Cargo.toml; for f in node_modules/a .venv/lib target; do mkdir -p $f; head -c 2M /dev/zero > $f/a; done",
    );
    project.sh("rm -r node_modules .venv target").succeeds();
    assert!(project.undo("journal", "redo").restored.is_empty());
}

#[test]
fn past_the_limit_nothing_is_destroyed_until_a_person_says_so() {
    for_each(&CONFINING, |mode| {
        let project = Project::with(mode, |settings, _| settings.journal_megabytes = Some(1));
        project.as_user("mkdir data; head -c 2M /dev/zero > data/large");
        project.sh("rm -r data").refuses("data/large is left as it is, as a copy of it would take the journal past");
        assert!(project.has("data/large") && project.sandbox.is_past_limit(&project.root.join("data")));

        let restraints = Restraints { opened: vec![project.root.join("data")], ..Restraints::default() };
        project.under(&Policy { restraints, ..project.policy(&Scope::everything()) }, "rm -r data").succeeds();
        assert_eq!(project.undo("journal", "redo").kept[&project.root.join("data/large")], Kept::NoCopy);
    });
}

#[test]
fn a_database_that_the_users_app_has_open_loses_no_row() {
    const OPEN: &str = "import sqlite3, sys; db = sqlite3.connect('src/dev.db', isolation_level=None)";
    for_each(&CONFINING, |mode| {
        let project = Project::new(mode);
        let app = format!(
            "{OPEN}\ndb.executescript('pragma journal_mode=wal; create table t(a); insert into t values (1)')
print(flush=True)\nfor _ in sys.stdin: db.execute('insert into t values (3)'); print(flush=True)"
        );
        let mut app = spawn::command("/usr/bin/python3", &[])
            .args(["-c", &app])
            .current_dir(&project.root)
            .stdin(std::process::Stdio::piped())
            .stdout(std::process::Stdio::piped())
            .spawn()
            .unwrap();
        let mut wait_for_app = || std::io::Read::read_exact(app.stdout.as_mut().unwrap(), &mut [0]).unwrap();
        wait_for_app();

        let insert = format!("python3 -c \"{OPEN}; db.execute('insert into t values (2)')\"");
        project.run(&phase(&["src/**"]), &insert).succeeds();
        let undone = project.undo("journal", "redo");
        std::io::Write::write_all(&mut app.stdin.take().unwrap(), b"\n").unwrap();
        assert!(app.wait().unwrap().success());

        assert!(matches!(undone.kept[&project.root.join("src/dev.db-wal")], Kept::InUse { .. }), "{undone:?}");
        let rows =
            project.as_user(&format!("python3 -c \"{OPEN}; print(db.execute('select sum(a) from t').fetchone())\""));
        assert_eq!(rows, "(6,)\n");
    });
}

#[test]
fn an_edit_that_the_user_makes_during_a_command_stays() {
    for_each(&CONFINING, |mode| {
        let project = Project::new(mode);
        let (temp, file) = (project.sandbox.temp_dir().unwrap(), project.root.join("src/cart.py"));
        let log = project.home.join(".hwcode/journal/log");
        let user = std::thread::spawn(move || {
            eventually("the write is noted", || fs::read_to_string(&log).is_ok_and(|log| log.contains("after")));
            put(&file, "the user's");
            put(&temp.join("go"), "");
        });
        project.sh("echo x > src/cart.py; until [ -e $TMPDIR/go ]; do sleep 0.01; done").succeeds();
        user.join().unwrap();

        assert_eq!(project.undo("journal", "redo").kept.len(), 1);
        assert_eq!(project.read("src/cart.py").unwrap(), "the user's");
    });
}

#[test]
fn a_database_that_has_been_used_since_does_not_get_its_old_log_back() {
    let project = Project::new(Mode::Namespaces);
    let python = |statement: &str, end: &str| {
        let connect = "db = sqlite3.connect('dev.db', isolation_level=None); db.execute('pragma journal_mode=wal')";
        format!("python3 -uc \"import os, sqlite3; {connect}; print(db.execute('{statement}').fetchall()); {end}\"")
    };
    project.as_user(&python("create table t as select 1 a", "os._exit(0)"));
    project.sh(&python("select * from t", "db.close()")).succeeds();
    project.as_user(&python("insert into t values (2)", "db.close()"));

    assert!(project.undo("journal", "redo").restored.is_empty());

    assert_eq!(project.as_user(&python("select sum(a) from t", "")), "[(3,)]\n");
}

#[test]
fn a_large_file_comes_back_with_one_name_and_one_with_two_is_not_taken_from_its_writer() {
    let project = Project::new(Mode::Namespaces);
    project.as_user("head -c 5M /dev/zero > large");
    project.sh("rm large").succeeds();
    project.undo("journal", "redo");
    assert_eq!(project.as_user("stat -c %h large; ln large ../other"), "1\n");

    let _writer = fs::File::options().append(true).open(project.root.join("large")).unwrap();
    project.sh("echo x >> large").refuses("open in another program");
}

#[test]
fn what_git_tracks_or_the_user_wrote_is_no_cache_whatever_its_folder_is_called() {
    let project = Project::new(Mode::Namespaces);
    let files = [".turbo/config.json", "target/keep", "node_modules/own/a.js"];
    files.iter().for_each(|path| project.write(path, "mine"));
    project.as_user("touch pom.xml; git init -q; git add .; mkdir tools; echo mine > tools/script.py");
    let before = tree_of(&project);

    project.run(&phase(&[]), "touch target/built; echo x > target/keep").refuses("target/keep is outside");
    project.sh("touch tools/pyvenv.cfg; rm -r .turbo target node_modules tools").succeeds();
    project.undo("journal", "redo");

    assert_eq!(differences(&before, &tree_of(&project)), [""; 0].map(PathBuf::from));
}

#[test]
fn a_nested_repository_that_git_cleans_away_comes_back() {
    let project = Project::in_git(Mode::Namespaces);
    project.as_user("git init -q nested; git -C nested commit -q --allow-empty -m unpushed");
    project.sh("git clean -qffd").succeeds();
    project.undo("journal", "redo");
    assert_eq!(project.as_user("git -C nested log --format=%s"), "unpushed\n");
}

#[test]
fn the_log_of_a_job_that_ended_with_the_session_is_taken_back() {
    let project = Project::new(Mode::Namespaces);
    project.write("app.log", "old");
    project.sh(&format!("exec >app.log 2>new.log; {} &", project.sleeper()));
    project.close();
    assert!(project.undo("journal", "redo").kept.is_empty());
    assert_eq!((project.read("app.log").as_deref(), project.has("new.log")), (Some("old"), false));
}

#[test]
fn a_folder_whose_old_name_is_taken_is_named_where_it_is() {
    let project = Project::new(Mode::Namespaces);
    project.sh("mv src old; mkdir src; touch src/cart.py; rm -r old").succeeds();
    project.write("src/mine", "");
    let undone = project.undo("journal", "redo");
    assert_eq!(undone.kept[&project.root.join("src")], Kept::NameTaken(project.root.join("old")));
    assert_eq!(Vec::from_iter(undone.restored), [project.root.join("old/cart.py")]);
}
