use hwcode_sandbox::*;

use crate::project::*;

const LISTING: &str = "find src -printf '%p %m %y %n\\n' | sort; cat src/*.py";

#[test]
fn no_kind_of_command_changes_a_path_outside_the_scope() {
    for_each(&CONFINING, |mode| {
        let project = Project::in_git(mode);
        project.write("src/cart.py", "total = 2\n");
        let before = project.as_user(LISTING);
        for script in [
            r#"python3 -c "open('src/cart.py', 'w').write('x')""#,
            r#"python3 -c "import os; os.truncate('src/cart.py', 0)""#,
            "sed -i s/2/3/ src/cart.py",
            "cp tests/test_cart.py tests/other && mv tests/other src/cart.py",
            "mv src/cart.py tests/moved.py",
            "mv src tests/src",
            "ln -sf /etc/hostname src/cart.py",
            "chmod 755 src/cart.py",
            "chmod 700 src",
            "git checkout src/cart.py",
            "echo 'echo x >> src/cart.py' > tests/run.sh && bash tests/run.sh",
            "rm -rf src",
            "mkdir src/new",
            "ln -s ../src/cart.py tests/soft; echo x > tests/soft",
            "ln -s ../src tests/folder; echo x > tests/folder/new.py",
            "ln src/cart.py tests/hard; echo x >> tests/hard",
        ] {
            let ran = project.run(&Scope { git: true, ..phase(&["tests/**"]) }, script);
            assert_eq!(project.as_user(LISTING), before, "{script}");
            assert!(!ran.outcome.refused.is_empty(), "{script}: {ran:?}");
        }
    });
}

#[test]
fn the_refusal_names_the_path_and_the_phase_and_the_rest_is_kept() {
    for_each(&CONFINING, |mode| {
        let project = Project::new(mode);
        let ran = project.run(&phase(&["tests/**"]), "echo new > tests/new.py; echo x > src/cart.py");
        ran.refuses("src/cart.py is outside phase `tests`, which may write tests/**");
        assert_eq!(project.read("tests/new.py").unwrap(), "new\n");
        assert_eq!(project.run(&phase(&["tests/**"]), "cat src/cart.py").succeeds().text, "total = 1\n");
    });
}

#[test]
fn a_hard_link_that_was_there_before_is_no_way_out() {
    for_each(&CONFINING, |mode| {
        let project = Project::new(mode);
        project.as_user("ln src/cart.py tests/hard");
        project.run(&phase(&["tests/**"]), "echo x >> tests/hard");
        assert_eq!(project.read("src/cart.py").unwrap(), "total = 1\n");
    });
}

#[test]
fn every_kind_of_change_within_the_scope_arrives() {
    for_each(&CONFINING, |mode| {
        let project = Project::new(mode);
        project.as_user(
            "mkdir -p tests/{gone,again,to_file}/deep; touch tests/{gone,again,to_file}/deep/old tests/to_folder",
        );
        let script = "set -e; umask 022; cd tests; chmod 755 test_cart.py; rm -r gone again to_file to_folder
            mkdir -p again/deep to_folder empty ../docs/api; touch again/deep/new to_file to_folder/in ../docs/api/a
            ln -s ../src link; mv to_folder/in empty/../moved; chmod 700 empty";
        project.run(&phase(&["tests/**", "docs/api/**", "unused/**"]), script).succeeds();
        let listing =
            project.as_user("find docs tests -printf '%y %p\\n' | sort; stat -c %a tests/{test_cart.py,empty}");
        let expected = "d docs\nd docs/api\nd tests\nd tests/again\nd tests/again/deep\nd tests/empty\nd tests/to_folder\n\
            f docs/api/a\nf tests/again/deep/new\nf tests/moved\nf tests/test_cart.py\nf tests/to_file\nl tests/link\n755\n700\n";
        assert_eq!(listing, expected);
        assert!(!project.has("unused"));
    });
}

#[test]
fn a_name_pattern_holds_file_by_file() {
    for_each(&CONFINING, |mode| {
        let project = Project::new(mode);
        let ran = project.run(&phase(&["**/*.md"]), "mkdir new; touch new/a.md new/a.py src/b.py src/b.md");
        assert_eq!(ran.refuses("new/a.py is outside").refuses("src/b.py").outcome.refused.len(), 2);
        assert!(project.has("new/a.md") && project.has("src/b.md") && !project.has("new/a.py"));
    });
}

#[test]
fn a_refused_move_fails_and_its_source_stays() {
    for_each(&CONFINING, |mode| {
        let project = Project::new(mode);
        project.write(".gitignore", "dist\n");
        project.write("src/unit/test_a.py", "");
        let frozen = globs(&["tests/**", "**/test_*.py"]);
        let scope = Scope {
            holds: vec![Hold { globs: frozen, except: Globs::default(), reason: "frozen".into() }],
            ..phase(&["src/**"])
        };
        for script in ["mv src/cart.py tests/", "mv src/unit src/other", "mkdir dist; mv src/cart.py dist/"] {
            assert_eq!(project.run(&scope, script).refuses(" is ").outcome.exit, Exit::Code(1), "{script}");
            assert!(project.has("src/cart.py") && project.has("src/unit/test_a.py"), "{script}");
        }
    });
}

#[test]
fn a_freeze_by_name_passes_over_installed_packages() {
    let hold = |pattern| Hold { globs: globs(&[pattern]), except: Globs::default(), reason: "frozen".into() };
    let covers = |pattern, path: &str| hold(pattern).covers(path.as_ref());
    assert!(covers("**/*.test.js", "src/a.test.js") && !covers("**/*.test.js", "node_modules/a/a.test.js"));
    assert!(covers("node_modules/jest/**", "node_modules/jest/a.js") && covers("web/**", "web/node_modules/a/a.js"));
}

#[test]
fn nothing_is_changed_added_or_removed_where_files_are_frozen() {
    for_each(&CONFINING, |mode| {
        let project = Project::new(mode);
        project.write("tests/notes.md", "");
        let hold = Hold { globs: globs(&["tests/**"]), except: globs(&["tests/notes.md"]), reason: "frozen".into() };
        let scope = Scope { holds: vec![hold], ..Scope::everything() };
        project.run(&scope, "echo x > tests/test_cart.py").refuses("tests/test_cart.py is frozen");
        project.run(&scope, "touch tests/conftest.py").refuses("tests/conftest.py is frozen");
        project.run(&scope, "rm tests/test_cart.py").refuses("tests/test_cart.py is frozen");
        project.run(&scope, "echo x > tests/notes.md && echo x > src/new.py").succeeds();
        assert_eq!(project.as_user("ls tests; cat tests/* src/new.py"), "notes.md\ntest_cart.py\nx\nassert True\nx\n");
    });
}

#[test]
fn being_ignored_by_git_does_not_make_a_path_writable() {
    for_each(&CONFINING, |mode| {
        let project = Project::new(mode);
        project.write(".gitignore", ".venv\nnode_modules\ndist\n.env\n*.db\n");
        for path in [".venv/lib/pytest.py", "node_modules/.bin/jest", "node_modules/jest/dist/cli.js", ".env", "dev.db"]
        {
            project.write(path, "mine");
            project.run(&phase(&["src/**"]), &format!("echo x > {path}")).refuses(&format!("{path} is outside"));
            assert_eq!(project.run(&phase(&["src/**"]), &format!("cat {path}")).text, "mine");
        }
    });
}

#[test]
fn the_next_command_sees_what_was_changed_from_outside() {
    for_each(&CONFINING, |mode| {
        let project = Project::new(mode);
        let scope = phase(&["tests/**"]);
        for job in ["true".into(), format!("cd src; {} &", project.sleeper())] {
            project.run(&scope, &job);
            project.run(&scope, "echo 1 > tests/own; mkdir -p tests/d; cat src/*; ls src/later");
            project.as_user("echo 2 > a; mv a src/cart.py; echo 3 > src/later; echo 4 > tests/own; rmdir tests/d");
            assert_eq!(project.run(&scope, "cat src/cart.py src/later tests/own").succeeds().text, "2\n3\n4\n");
            assert!(!project.has("tests/d"));
            project.as_user("rm src/later");
        }
    });
}

#[test]
fn a_job_keeps_its_log_file_across_commands() {
    let project = Project::new(Mode::Namespaces);
    let scope = phase(&["tests/**"]);
    project.run(
        &scope,
        "exec 3> tests/log; echo 1 >&3; (until [ -e /tmp/go ]; do sleep 0.01; done; echo 2 >&3; touch /tmp/done) &",
    );
    assert_eq!(project.read("tests/log").unwrap(), "1\n");
    project.run(&scope, "touch /tmp/go; until [ -e /tmp/done ]; do sleep 0.01; done").succeeds();
    assert_eq!(project.read("tests/log").unwrap(), "1\n2\n");
}

#[test]
fn jobs_live_until_the_scope_narrows() {
    for_each(&CONFINING, |mode| {
        let project = Project::new(mode);
        let scope = phase(&["src/**", "tests/**"]);
        project.run(&scope, &format!("{} &", project.sleeper()));
        eventually("the job starts", || project.sleepers() == 1);
        project.under(&Policy { network: Network::Any, ..project.policy(&scope) }, "true").succeeds();
        project.runtime.block_on(project.sandbox.narrow(&Scope::everything()));
        assert_eq!(project.sleepers(), 1);
        project.runtime.block_on(project.sandbox.narrow(&phase(&["src/**"])));
        assert_eq!(project.sleepers(), 0);
    });
}

#[test]
fn a_project_may_be_the_home_folder() {
    for_each(&CONFINING, |mode| {
        let mut project = Project::new(mode);
        project.root.clone_from(&project.home);
        [".bashrc", ".ssh/id", "notes/a", ".cargo/bin/cargo", ".hwcode/sessions/log"]
            .iter()
            .for_each(|path| project.write(path, "canary"));
        for scope in [Scope::everything(), phase(&["notes/**", ".*", ".*/**"])] {
            let script = "cat .ssh/id .hwcode/sessions/log; echo x > notes/a
                mv .cargo moved; mkdir -p .cargo/bin .aws; for f in .bashrc .zshrc .cargo/bin/cargo .aws/config; do echo x > $f; done";
            assert!(!project.run(&scope, script).refuses(".bashrc is run later").text.contains("canary"));
            assert_eq!(project.as_user("cat .bashrc .cargo/bin/cargo notes/a"), "canarycanaryx\n");
            assert!(!project.has(".zshrc") && !project.has(".aws/config"));
        }
    });
}
