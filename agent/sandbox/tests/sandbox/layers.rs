use hwcode_sandbox::*;

use crate::project::*;

#[test]
fn build_output_is_kept_privately_and_is_no_refusal() {
    for_each(&CONFINING, |mode| {
        let project = Project::new(mode);
        project.as_user(
            "touch Cargo.toml; mkdir node_modules dist; echo dist/ > .gitignore; echo mine | tee dist/a > dist/b",
        );
        let folders =
            "${CARGO_TARGET_DIR:-target} src/__pycache__ tests/__pycache__ .pytest_cache node_modules/.cache dist";
        let script =
            format!("for f in {folders}; do mkdir -p $f; echo -n x > $f/a; done; echo -n x > Cargo.lock; rm dist/b");
        let state = || project.as_user("find . -type f -printf '%p %T@\\n' -o -print | sort; cat dist/*");
        let before = state();
        project.run(&phase(&["src/**"]), &script).succeeds();
        project.close();
        assert_eq!(state(), before);
        let ran = project.run(
            &phase(&[]),
            &format!("for f in {folders}; do cat $f/a; done; echo -n y >> Cargo.lock; cat Cargo.lock"),
        );
        assert_eq!(ran.succeeds().text, "xxxxxxxy");
        project.run(&phase(&[]), "mkdir build").refuses("build is outside");
    });
}

#[test]
fn the_model_and_the_checks_never_see_each_others_build_output() {
    for_each(&CONFINING, |mode| {
        let project = Project::new(mode);
        project.as_user("touch pom.xml src/pom.xml; echo dist/ > .gitignore");
        let scope = phase(&["src/**", "moved/**"]);
        let checks = Policy { layer: Layer::Checks, ..project.policy(&scope) };
        let look = "find . -name 'by-*' | sort";
        project
            .run(&scope, "mkdir target dist src/target; touch {target,dist,src/target}/by-model; mv src moved")
            .succeeds();

        assert_eq!(
            project.under(&checks, &format!("mkdir dist; touch dist/by-check; {look}")).text,
            "./dist/by-check\n"
        );
        project.runtime.block_on(project.sandbox.withdraw_output()).unwrap();
        assert_eq!(project.as_user(look), "");
        assert_eq!(project.under(&checks, look).text, "./dist/by-check\n");
        assert_eq!(project.run(&scope, look).text, "./dist/by-model\n./moved/target/by-model\n./target/by-model\n");
        assert_eq!(project.under(&checks, look).text, "");
    });
}

#[test]
fn a_job_keeps_its_build_output_but_cannot_plant_any_during_a_check() {
    for_each(&CONFINING, |mode| {
        let project = Project::new(mode);
        let scope = phase(&["src/**"]);
        project.run(
            &scope,
            "mkdir .turbo; touch .turbo/a; while :; do mkdir -p .turbo; touch .turbo/b src/tried; sleep 0.01; done &",
        );
        let checks = Policy { layer: Layer::Checks, ..project.policy(&scope) };
        project.under(
            &checks,
            "for _ in 1 2; do rm -f src/tried; until [ -e src/tried ]; do sleep 0.01; done; done; ls -A",
        );
        let script = "rm -f src/tried; until [ -e src/tried ]; do sleep 0.01; done; ls -A";
        assert_eq!(project.under(&checks, script).text, "src\ntests\n");
        assert!(project.has(".turbo/a"));
    });
}

#[test]
fn build_output_that_a_killed_session_left_is_taken_back_by_the_next() {
    let (killed, mut state) = (Project::new(Mode::Namespaces), None);
    killed.run(&phase(&[]), "mkdir .turbo; touch .turbo/a").succeeds();
    // A copy has the journal and not the lock, as after a kill.
    let next = Project::with(Mode::Namespaces, |_, host| state = Some(host.state.clone()));
    killed.as_user(&format!("cp -r ~/.hwcode {}", state.unwrap().display()));
    next.runtime.block_on(next.sandbox.withdraw_output()).unwrap();
    assert!(!killed.has(".turbo"));
}

#[test]
fn checks_see_nothing_that_the_model_planted() {
    for_each(&CONFINING, |mode| {
        for scope in [Scope::everything(), phase(&["src/**"])] {
            let project = Project::new(mode);
            project.as_user("touch Cargo.toml; mkdir -p ~/.cargo/registry ~/.cache");
            let places = "${CARGO_TARGET_DIR:-target} $TMPDIR ${CARGO_HOME:-~/.cargo}/registry ${XDG_CACHE_HOME:-~/.cache} $npm_config_cache";
            let compile = "python3 -c \"import py_compile as c; c.compile('$TMPDIR/a', 'src/__pycache__/cart.' + c.sys.implementation.cache_tag + '.pyc', invalidation_mode=c.PycInvalidationMode.UNCHECKED_HASH)\"";
            let look = format!(
                "for f in {places}; do cat $f/a 2>/dev/null; done; cd src; python3 -c 'import cart; print(cart.total)'"
            );
            let checks = Policy { layer: Layer::Checks, ..project.policy(&scope) };
            project.under(&checks, &format!("mkdir -p {places}; {look}")).succeeds();
            project
                .run(&scope, &format!("for f in {places}; do mkdir -p $f; echo total=2 > $f/a; done; {compile}"))
                .succeeds();
            assert_eq!(project.run(&scope, &look).text.matches("total=2").count(), 5);
            assert_eq!(project.under(&checks, &look).succeeds().text, "1\n");
            assert_eq!(project.under(&Policy { layer: Layer::Fresh, ..checks }, &look).succeeds().text, "1\n");
        }
    });
}

#[test]
fn a_fresh_layer_is_thrown_away() {
    for_each(&CONFINING, |mode| {
        let project = Project::new(mode);
        project.write("Cargo.toml", "");
        let policy = Policy { layer: Layer::Fresh, ..project.policy(&phase(&[])) };
        for _ in 0..2 {
            project.under(&policy, "t=${CARGO_TARGET_DIR:-target}; mkdir -p $t; mkdir $t/a $TMPDIR/a").succeeds();
        }
    });
}

#[test]
fn package_caches_have_the_users_content_and_are_written_privately() {
    for_each(&CONFINING, |mode| {
        let project = Project::new(mode);
        put(&project.home.join(".cargo/registry/cache/index/old.crate"), "old");
        let script = "f=${CARGO_HOME:-~/.cargo}/registry/cache/index; cat $f/old.crate && touch $f/new.crate";
        assert_eq!(project.run(&phase(&[]), script).succeeds().text, "old");
        put(&project.home.join(".cargo/registry/cache/index/later.crate"), "later");
        project.close();
        let script = "f=${CARGO_HOME:-~/.cargo}/registry/cache/index; echo -n ' new ' >> $f/old.crate; cat $f/{old,new,later}.crate";
        assert_eq!(project.run(&phase(&[]), script).succeeds().text, "old new later");
        assert_eq!(
            project.as_user("cd ~/.cargo/registry/cache/index; ls; cat old.crate"),
            "later.crate\nold.crate\nold"
        );
    });
}

#[test]
fn cargo_test_works_in_a_phase_that_may_write_nothing() {
    for mode in CONFINING {
        let toolchain = std::path::Path::new(env!("CARGO")).parent().unwrap();
        let project = Project::with(mode, |_, host| host.env[0].1.push(format!(":{}", toolchain.display())));
        project.write("Cargo.toml", "[package]\nname = \"cart\"\nedition = \"2021\"\n");
        project.write("src/lib.rs", "#[test] fn serves() { std::net::TcpListener::bind(\"127.0.0.1:0\").unwrap(); }");
        let policy = Policy { network: Network::None, ..project.policy(&phase(&[])) };
        assert!(project.under(&policy, "cargo test --lib --offline").succeeds().text.contains("1 passed"));
        project.close();
        assert_eq!(project.as_user("ls -A"), "Cargo.toml\nsrc\ntests\n");
    }
}

#[test]
fn a_mount_inside_the_project_is_held_to_the_scope_too() {
    on_a_machine_apart("", || {
        let project = Project::new(Mode::Namespaces);
        project.as_user("mkdir data; mount -t tmpfs none data");
        project.run(&phase(&["tests/**"]), "touch tests/new data/new src/new").refuses("src/new is outside");
        assert!(project.has("tests/new") && !project.has("data/new") && !project.has("src/new"));
        project.as_user("umount data");
    });
}

#[test]
fn a_node_test_runner_gets_its_caches_and_leaves_none_behind() {
    for_each(&CONFINING, |mode| {
        let project = Project::new(mode);
        project.write("node_modules/vitest/cli.sh", "cd node_modules; for f in .vite/vitest .vite-temp .cache/babel; do mkdir -p $f; done; touch .vite/vitest/a .cache/babel/a");
        project.run(&phase(&[]), "bash -e node_modules/vitest/cli.sh").succeeds();
        project.close();
        assert_eq!(project.as_user("ls -A node_modules"), "vitest\n");
    });
}

#[test]
fn a_layer_holds_no_folder_that_is_closed_to_its_owner() {
    let project = Project::new(Mode::Namespaces);
    project.as_user("mkdir ~/.cache");
    project.sh("touch ~/.cache/a").succeeds();
    let modes = project.as_user("find ~/.hwcode/layers -path '*/work/work' -printf '%m\\n' | sort -u");
    assert_eq!(modes.trim(), "700");
}
