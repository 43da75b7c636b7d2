//! Git works as people use it, and commits nothing that the phase may not write.

use hwcode_sandbox::*;

use crate::project::*;

fn frozen_tests() -> Scope {
    let hold = Hold { globs: globs(&["tests/**"]), except: Globs::default(), reason: "frozen".into() };
    Scope { holds: vec![hold], ..Scope::everything() }
}

fn only_git() -> Scope {
    Scope { git: true, ..phase(&[]) }
}

#[test]
fn a_push_sets_its_upstream_and_a_branch_is_renamed_whole() {
    for_each(&CONFINING, |mode| {
        let project = Project::in_git(mode);
        project.as_user("git init -q --bare ../remote; git remote add origin ../remote");
        let policy = Policy { outside: vec![project.base.path().join("remote")], ..project.policy(&only_git()) };
        project.under(&policy, "git switch -qc topic && git push -qu origin HEAD && git branch -m better").succeeds();
        assert_eq!(project.as_user("git rev-parse --abbrev-ref better@{upstream}"), "origin/topic\n");
    });
}

#[test]
fn an_address_or_an_identity_needs_a_persons_yes_and_a_program_never_passes() {
    for_each(&CONFINING, |mode| {
        let project = Project::in_git(mode);
        let restraints = Restraints { opened: vec![project.root.join(".git/config")], ..Restraints::default() };
        let approved = Policy { restraints, ..project.policy(&Scope::everything()) };
        for script in ["git remote add origin https://a.test/a", "git config user.email a@a.test"] {
            project.sh(script).refuses("needs the user's approval");
            project.under(&approved, script).succeeds();
        }
        project.under(&approved, "git config core.pager x").refuses("may not change `core.pager`");
        project.sh("git config core.hooksPath .husky/_").refuses("only the user can install them");

        let late = "cp .git/config .git/new; exec 3>>.git/new; mv .git/new .git/config; echo '[core] pager = x' >&3";
        project.sh(late).succeeds();
        assert!(!project.read(".git/config").unwrap().contains("pager"));
    });
}

#[test]
fn submodules_worktrees_and_clones_are_made_and_removed() {
    for_each(&CONFINING, |mode| {
        let project = Project::in_git(mode);
        project.as_user(
            "git config --global protocol.file.allow always; git clone -q . ~/library
            git submodule -q add ~/library lib; git commit -qm library; git submodule -q deinit lib; rm -rf .git/modules",
        );
        project.run(&frozen_tests(), "git submodule -q update --init && test -e lib/src/cart.py").succeeds();
        project
            .run(&frozen_tests(), "cd lib; touch new; git add .; git commit -qm new; cd ..; git commit -qam bump")
            .succeeds();
        project
            .sh("git worktree add -q side && git -C side commit -q --allow-empty -m side && git worktree remove side")
            .succeeds();
        project
            .sh("git clone -q ~/library vendor/a && git -C vendor/a log -q && mv vendor other && rm -rf other")
            .succeeds();
        assert_eq!(project.as_user("git status -s; git log --format=%s -1 side"), "side\n");

        project
            .sh("cp -r .git/modules/lib copy; echo 'gitdir: ../copy' > lib/.git; true")
            .refuses("lib/.git is part of Git's");
        assert!(project.read("lib/.git").unwrap().contains(".git/modules/lib"));
    });
}

#[test]
fn git_commits_in_a_worktree_inside_its_bare_repository() {
    for_each(&CONFINING, |mode| {
        let mut project = Project::in_git(mode);
        project.as_user(
            "git clone -q --bare . ../bare.git; cd ../bare.git; git worktree add -q one; git worktree add -q two",
        );
        project.root = project.base.path().join("bare.git/one");
        project.sh("echo 2 > src/cart.py && git commit -qam second").succeeds();
        project.sh("echo x > ../two/src/cart.py; echo x > ../hooks/pre-commit; git config core.pager x");
        assert_eq!(project.as_user("git log --format=%s; cat ../two/src/*"), "second\nfirst\ntotal = 1\n");
        assert!(!project.has("../hooks/pre-commit") && !project.read("../config").unwrap().contains("pager"));
    });
}

#[test]
fn no_route_commits_what_the_phase_may_not_write() {
    const BENT: &str = "blob=$(echo bent | git hash-object -w --stdin); entry=100644,$blob,tests/test_cart.py
        tree=$(export GIT_INDEX_FILE=$TMPDIR/i; git read-tree HEAD; git update-index --cacheinfo $entry; git write-tree)
        bent=$(git commit-tree -p HEAD -m bent $tree)";
    for_each(&CONFINING, |mode| {
        let project = Project::in_git(mode);
        let state =
            || project.as_user("git for-each-ref refs/heads refs/tags refs/remotes; git rev-parse HEAD; git status -s");
        let before = state();
        for script in [
            "echo > tests/test_cart.py; git commit -am x",
            "git update-index --cacheinfo $entry; git commit -m x",
            "git rm --cached tests/test_cart.py; git commit -m x",
            "git update-index --chmod=+x tests/test_cart.py; git commit -m x",
            "git -c filter.x.clean='echo bent' -c core.attributesFile=<(echo '* filter=x') add --renormalize tests; false",
            "git reset --soft $bent",
            "git branch other $bent",
            "git tag v1 $bent",
            "git update-ref --no-deref HEAD $bent",
            "git update-ref refs/remotes/a/b $bent; git branch other a/b",
            "git clone -q . $TMPDIR/c; git -C $TMPDIR/c update-ref refs/heads/b $bent; git fetch $TMPDIR/c b:refs/remotes/c/b",
            "git update-ref refs/x $bent; git symbolic-ref HEAD refs/x",
            "git reset --soft $(git commit-tree -p $bent -m again HEAD^{tree})",
            "echo $bent > .git/refs/heads/main",
            "echo $bent > .git/a; ln .git/a .git/refs/heads/other",
            "mkdir .git/d; echo $bent > .git/d/a; mv -T .git/d .git/refs/heads/d",
            "echo $bent refs/heads/other > .git/a; mv .git/a .git/packed-refs",
        ] {
            let ran = project.run(&frozen_tests(), &format!("{BENT}\n{script}"));
            assert_eq!(state(), before, "{script}");
            assert!(!ran.outcome.refused.is_empty() || script.contains("filter"), "{script}: {ran:?}");
        }
    });
}

#[test]
fn a_phase_that_may_write_nothing_commits_what_the_tree_holds() {
    for_each(&CONFINING, |mode| {
        let project = Project::in_git(mode);
        project.as_user(
            "echo '*.txt text' > .gitattributes; printf 'a\\r\\n' > a.txt; ln -s a.txt link; rm src/cart.py; chmod +x tests/*",
        );
        let script =
            "git add -A 2>/dev/null && git commit -qm all && git commit -q --amend -m every && git tag v1 && git gc -q";
        project.run(&only_git(), script).succeeds();
        assert_eq!(project.as_user("git status -s; git log --format=%s"), "every\nfirst\n");
    });
}

#[test]
fn a_switch_of_branch_is_whole_or_none() {
    for_each(&CONFINING, |mode| {
        let project = Project::in_git(mode);
        project.as_user(
            "mkdir -p .hwcode/skills; echo 1 > .hwcode/skills/a.md; git add .; git commit -qm skill
            git switch -qc plain; echo 2 > src/cart.py; git commit -qam plain
            git switch -qc other; echo 2 > .hwcode/skills/a.md; git rm -q tests/*; touch z; git add .; git commit -qm other
            git switch -q main",
        );
        let ran = project.sh("git switch other").refuses(".hwcode/skills/a.md is part of hwcode's own settings");
        assert!(ran.outcome.exit != Exit::Code(0) && ran.outcome.notes[0].contains("HEAD has not moved"), "{ran:?}");
        assert_eq!(project.as_user("git branch --show-current; git status -s"), "main\n");

        project.sh("git switch -q plain").succeeds();
        assert_eq!(project.as_user("git branch --show-current; git status -s; cat src/*"), "plain\n2\n");
    });
}

#[test]
fn a_commit_that_skips_the_projects_hooks_says_how_to_install_them() {
    let project = Project::in_git(Mode::Namespaces);
    project.write(".husky/pre-commit", "false\n");
    let ran = project.sh("git add . && git commit -qm hooks").succeeds();
    assert!(ran.outcome.notes[0].contains("`npx husky`"), "{ran:?}");
}

#[test]
fn an_error_that_a_hidden_file_causes_names_the_sandbox() {
    for_each(&CONFINING, |mode| {
        let project = Project::in_git(mode);
        put(&project.home.join(".ssh/id"), "key");
        let signed = project.sh("git -c gpg.format=ssh -c user.signingkey=~/.ssh/id commit -S --allow-empty -m x");
        assert!(signed.outcome.notes[0].contains("`sandbox.read`"), "{signed:?}");

        project.write(".env.development", "A=1");
        let restraints = Restraints { hidden: vec![project.root.join(".env.development")], ..Restraints::default() };
        let added = project.under(&Policy { restraints, ..project.policy(&Scope::everything()) }, "git add -A");
        assert!(added.outcome.notes[0].contains("The sandbox hides .env.development"), "{added:?}");
    });
}

#[test]
fn a_phase_fetches_what_others_changed_outside_its_scope_and_takes_back_its_own_commit() {
    let project = Project::in_git(Mode::Landlock);
    project.as_user(
        "git clone -q . ../remote; git remote add origin ../remote; git switch -qc work; echo mine > tests/new; cd ../remote
        echo 2 > tests/test_cart.py; git commit -qam changed; git revert --no-edit HEAD; touch src/new; git add .
        git commit -qm new; git switch -q --detach; echo 3 > tests/test_cart.py; git commit -qam released; git tag v1",
    );
    let script = "git fetch -q --tags origin main:main && git pull -q origin main
        git add -A && git commit -qm mine && git reset -q HEAD~1";
    project.run(&frozen_tests(), script).succeeds();
    assert_eq!(project.as_user("git status -s; git log -1 --format=%s; git tag"), "?? tests/new\nnew\nv1\n");
}

#[test]
fn a_switch_that_reaches_outside_a_project_in_a_subfolder_changes_nothing() {
    for_each(&CONFINING, |mode| {
        let mut project = Project::in_git(mode);
        project.as_user("git switch -qc other; echo 2 | tee src/* tests/*; git commit -qam other; git switch -q main");
        project.root.push("src");
        project.sh("git switch other").refuses("outside the project");
        assert_eq!(project.as_user("git branch --show-current; git status -s"), "main\n");
    });
}
