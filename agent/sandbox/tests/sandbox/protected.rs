use std::path::Path;

use hwcode_sandbox::*;

use crate::project::*;

const COMMIT: &str = "echo $RANDOM >> src/new && git add . && git commit -qm second";

fn with_git() -> [Scope; 2] {
    [Scope::everything(), Scope { git: true, ..phase(&["src/**", ".*", ".*/**"]) }]
}

#[test]
fn git_commits_but_its_hooks_and_settings_stay() {
    for_each(&CONFINING, |mode| {
        for scope in with_git() {
            let project = Project::in_git(mode);
            project.run(&scope, COMMIT).succeeds();
            // The user's Git replaces the file, and with it any mount on it.
            project.as_user("git config user.name Other");
            let config = project.read(".git/config");
            for script in [
                "echo x > .git/hooks/pre-commit",
                "git config core.fsmonitor x",
                "echo x >> .git/config",
                "echo ../src > .git/commondir",
                "mv .git/hooks .git/old && mkdir .git/hooks && touch .git/hooks/pre-commit",
            ] {
                project.run(&scope, script).refuses("Git's hooks and settings");
                assert!(!project.has(".git/hooks/pre-commit") && !project.has(".git/commondir"), "{script}");
                assert_eq!(project.read(".git/config"), config, "{script}");
            }
            assert_eq!(project.as_user("git log --format=%s"), "second\nfirst\n");
            project.run(&scope, "mv .git src/moved && echo 'gitdir: src/moved' > .git");
            assert!(project.root.join(".git").is_dir());
        }
    });
}

#[test]
fn git_data_stays_where_the_scope_does_not_allow_git() {
    for_each(&CONFINING, |mode| {
        let project = Project::in_git(mode);
        for scope in [phase(&["**"]), phase(&["src/**"])] {
            project.run(&scope, COMMIT).refuses("Git's own data");
            assert_eq!(
                project.run(&scope, "git status -s; git log --format=%s").succeeds().text,
                "?? src/new\nfirst\n"
            );
        }
        let project = Project::new(mode);
        project.run(&phase(&["**"]), "git init").refuses(".git");
        assert!(!project.has(".git"));
    });
}

#[test]
fn a_new_repository_keeps_nothing_that_runs_a_program() {
    for (mode, scope) in [(Mode::Namespaces, 0), (Mode::Namespaces, 1), (Mode::Landlock, 0), (Mode::Landlock, 1)] {
        let scope = &with_git()[scope];
        let project = Project::new(mode);
        project.run(scope, &format!("git init -q && git config user.name Me && {COMMIT}")).succeeds();
        project.run(scope, COMMIT).succeeds();
        assert_eq!(project.as_user("git log --format=%an"), "Me\nMe\n");

        let project = Project::new(mode);
        project.run(scope, "echo 'gitdir: src' > .git").refuses(".git is");
        assert!(!project.has(".git"));
        let script = "git init -q; touch .git/hooks/pre-commit; git config core.fsmonitor x; echo '[user] [core] pager = x' >> .git/config";
        project.run(scope, script).refuses(".git/config is").refuses(".git/hooks/pre-commit is");
        assert!(!project.has(".git/hooks/pre-commit") && !project.as_user("git config -l").contains("=x\n"));
    }
}

#[test]
fn git_commits_in_a_linked_worktree() {
    for_each(&CONFINING, |mode| {
        for scope in with_git() {
            let mut project = Project::in_git(mode);
            project.as_user("git worktree add -q ../linked");
            project.root.set_file_name("linked");
            let before = project.as_user("cat .git ../project/.git/{config,worktrees/linked/commondir}");
            project.run(&scope, COMMIT).succeeds();
            project.run(&scope, "for f in .git ../project/.git/{config,hooks/pre-push,worktrees/linked/commondir}; do echo x > $f; done");
            assert_eq!(project.as_user("cat .git ../project/.git/{config,worktrees/linked/commondir}"), before);
            assert!(!project.has("../project/.git/hooks/pre-push"));
            assert_eq!(project.as_user("git log --format=%s"), "second\nfirst\n");
        }
    });
}

#[test]
fn hooks_that_live_in_the_project_are_protected_too() {
    for_each(&CONFINING, |mode| {
        let project = Project::in_git(mode);
        project.as_user("mkdir -p .husky/_; echo mine | tee .husky/pre-commit src/hook; ln -s ../../src/hook .git/hooks/pre-push; git config core.hooksPath .husky/_");
        for scope in with_git() {
            project.run(&scope, "echo x > .husky/pre-commit; echo x > src/hook").refuses(".husky").refuses("src/hook");
            assert_eq!(project.as_user("cat .husky/pre-commit src/hook"), "mine\nmine\n");
        }
        assert!(project.sandbox.check_protected(&project.root, &project.root.join("src/hook")).is_err());
    });
}

#[test]
fn hwcode_settings_cannot_be_planted() {
    for_each(&CONFINING, |mode| {
        let project = Project::new(mode);
        for script in [
            "mkdir .hwcode && echo x > .hwcode/config.toml",
            "mkdir -p .hwcode/workflows && touch .hwcode/workflows/a.yaml && chmod 0 .hwcode",
            "ln -s src .hwcode",
        ] {
            for scope in with_git() {
                project.run(&scope, script).refuses("hwcode's own settings");
                assert_eq!(project.as_user("find . -path './.hwcode/*' -o -type l"), "", "{script}");
                project.as_user("rm -rf .hwcode");
            }
        }
        project.sh("mkdir -p .hwcode/specs/a && touch .hwcode/specs/a/design.md").succeeds();
    });
}

#[test]
fn a_job_cannot_plant_settings_between_commands() {
    for_each(&CONFINING, |mode| {
        let project = Project::new(mode);
        project.sh("(until [ -e go ]; do sleep 0.01; done; mkdir .hwcode; touch .hwcode/config.toml done) &");
        project.write("go", "");
        eventually("the job plants it", || project.has("done"));
        project.sh("true").refuses(".hwcode/config.toml is part of hwcode's own settings");
        assert!(!project.has(".hwcode/config.toml"));
    });
}

#[test]
fn what_the_user_sets_while_a_job_runs_stays() {
    for_each(&CONFINING, |mode| {
        let project = Project::in_git(mode);
        assert!(project.sh(&format!("{} &", project.sleeper())).outcome.jobs_running);
        project.as_user("git config core.editor vi; mkdir -p .hwcode/workflows; touch .hwcode/workflows/a.yaml");
        project.sh("grep -q vi .git/config && test -e .hwcode/workflows/a.yaml").succeeds();
    });
}

#[test]
fn hwcode_settings_stay_even_behind_a_link() {
    for_each(&CONFINING, |mode| {
        for (layout, real) in [
            ("mkdir .hwcode", ".hwcode/config.toml"),
            ("mkdir .hwcode; ln -s ../src/settings .hwcode/config.toml", "src/settings"),
            ("mkdir src/own; ln -s src/own .hwcode", "src/own/config.toml"),
        ] {
            let project = Project::new(mode);
            project.as_user(&format!("{layout}; echo mine > {real}"));
            for scope in with_git() {
                project.run(&scope, "echo x > .hwcode/config.toml").refuses("hwcode's own settings");
                project.run(&scope, &format!("rm -rf .hwcode; mv src moved; mkdir -p .hwcode src/own; echo x | tee {real} .hwcode/config.toml"));
                assert_eq!(project.read(".hwcode/config.toml").unwrap(), "mine\n", "{layout}");
            }
        }
    });
}

#[test]
fn logins_are_out_of_sight_unless_a_setting_shows_them() {
    for_each(&CONFINING, |mode| {
        let project = Project::with(mode, |settings, _| settings.read = vec!["~/.ssh/known_hosts".into()]);
        for path in [".ssh/id", ".hwcode/config.toml", ".netrc", ".cargo/credentials.toml"] {
            put(&project.home.join(path), "canary");
        }
        put(&project.home.join(".ssh/known_hosts"), "known");
        let script =
            "cd; ln -sf ~/.ssh/id $TMPDIR/link; cat $TMPDIR/link .ssh/* .hwcode/config.toml .netrc .cargo/cred* .aws/*";
        project.sh(script);
        put(&project.home.join(".aws/credentials"), "canary");
        let approved = Policy {
            outside: vec![project.home.join(".ssh"), project.home.clone()],
            ..project.policy(&Scope::everything())
        };
        for text in [project.sh(script).text, project.under(&approved, script).text] {
            assert!(text.contains("known") && !text.contains("canary"), "{text}");
        }
    });
}

#[test]
fn an_outside_path_is_writable_only_for_the_call_that_was_approved() {
    for_each(&CONFINING, |mode| {
        let project = Project::new(mode);
        put(&project.home.join("folder/old"), "");
        project.sh("echo x > ~/new").refuses("outside the project");
        let outside = ["new", "folder", "deep/er/file", "unused"].map(|name| project.home.join(name)).into();
        let policy = Policy { outside, ..project.policy(&Scope::everything()) };
        let script = format!(
            "cd; mkdir -p deep/er; for f in new folder/new deep/er/file other; do echo x > ~/$f; done; {} &",
            project.sleeper()
        );
        assert!(!project.under(&policy, &script).refuses("other is outside the project").outcome.jobs_running);
        project.sh("echo again > ~/new").refuses("outside the project");
        assert_eq!(project.as_user("cd; ls; cat new folder/new deep/er/file"), "deep\nfolder\nnew\nx\nx\nx\n");
    });
}

#[test]
fn an_approval_lifts_neither_the_scope_nor_a_protection() {
    for_each(&CONFINING, |mode| {
        let project = Project::new(mode);
        put(&project.home.join(".bashrc"), "mine\n");
        let outside = vec![project.base.path().into(), project.home.join(".bashrc"), project.root.join("src")];
        let policy = Policy { outside, ..project.policy(&phase(&["tests/**"])) };
        project.under(
            &policy,
            "for f in ~/.bashrc ~/.profile src/cart.py; do echo x > $f; done; mv ~ ../a; mv ../project ../b",
        );
        assert_eq!(project.as_user("cat ~/.bashrc src/cart.py"), "mine\ntotal = 1\n");
        assert!(!project.home.join(".profile").exists());
    });
}

#[test]
fn tmp_is_private_and_the_file_tools_find_it() {
    for_each(&[Mode::Namespaces], |mode| {
        let tools = tempfile::tempdir_in("/tmp").unwrap();
        let project = Project::with(mode, |_, host| host.env[0].1.push(format!(":{}/bin", tools.path().display())));
        project.as_user(&format!(
            "cd {}; mkdir bin; echo 'echo tool' > bin/tool; chmod +x bin/tool",
            tools.path().display()
        ));
        let name = format!("{}-own", project.base.path().display());
        assert_eq!(
            project.sh(&format!("tool > {name}; cat $TMPDIR/*-own $TMPDIR/.*-own 2>/dev/null; :")).succeeds().text,
            "tool\n"
        );
        let located = project.sandbox.locate(&project.root, &project.root, Path::new(&name));
        assert_eq!((located.place, std::fs::read_to_string(located.real).unwrap()), (Place::Temp, "tool\n".into()));
        assert!(!Path::new(&name).exists());

        let users = tempfile::Builder::new().prefix("log").tempfile_in("/tmp").unwrap();
        put(users.path(), "the user's");
        let ran = project.sh(&format!("cat {0}; echo x > {0}", users.path().display())).refuses("outside the project");
        assert!(ran.text.starts_with("the user's"));
    });
}
