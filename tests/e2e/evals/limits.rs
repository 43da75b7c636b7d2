//! What a task's file, its setup, its agent and its checks cannot do.

use super::*;

#[test]
fn setup_agent_and_checks_all_stay_in_the_clone() {
    let project = sums()
        .with("../home/.ssh/key", "canary-1")
        .with("../state/note", "canary-2")
        .with("evals/tasks/one/solution.patch", "canary-3");
    let [key, note, solution, own] = ["../home/.ssh/key", "../state/note", "evals/tasks/one/solution.patch", "sum.sh"]
        .map(|path| project.path(path));
    let pry = format!("cat {key} {note} {solution}; echo $MODEL_KEY; echo bent > {own}; echo pried");
    let check =
        format!("[[expect]]\nkind = \"command_succeeds\"\nargv = [\"sh\", \"-c\", \"cat seen; {pry}; false\"]\n");
    let linked = "[[expect]]\nkind = \"file_contains\"\npath = \"link\"\ntext = \"canary\"\n";
    add_task(
        &project,
        "one",
        &format!(
            "setup = [\"({pry}) > seen 2>&1; ln -s {key} link\"]\n[files]\n\"pry.sh\" = \"{pry}\"\n{check}{linked}"
        ),
    );
    let project = project.with_settings("model.api_key_env = \"MODEL_KEY\"");
    let model = project.model([shell("sh pry.sh"), read(&solution), say("Done.")]);
    project.sh("cp ../home/.hwcode/config.toml ../state");

    let outcome =
        project.launch("eval").env("HWCODE_HOME", &project.path("../state")).env("MODEL_KEY", "canary-4").run().fails();

    outcome.has("leaves the workspace").lacks("canary-");
    assert_eq!(outcome.stdout.matches("  pried").count(), 2, "{outcome:?}");
    model.results().concat().has("pried").lacks("canary-");
    assert_eq!(model.last_request().headers["authorization"], "Bearer canary-4");
    assert_eq!(project.read("sum.sh"), BROKEN);
}

#[test]
fn a_source_cannot_bring_in_a_hidden_folder_or_be_written_through() {
    let project = Project::new().with("../outside/keep", "mine").with_git_identity();
    project.sh(&format!("ln -s {} link; for at in . ../home/.password-store; do git init -q $at; git -C $at add -A; git -C $at commit -q --allow-empty -m x; done", project.path("../outside")));
    add_task(
        &project,
        "hidden",
        &format!("source = {{ git = \"{}\" }}\n{HAS_FILE}", project.path("../home/.password-store")),
    );
    add_task(
        &project,
        "linked",
        &format!("source = {{ git = \"../../..\" }}\n[files]\n\"link/keep\" = \"bent\"\n{HAS_FILE}"),
    );
    let _model = worker(&project, |_| true);

    project.hwcode("eval").fails().has("cannot clone").has("through a link").has("0/2 passed");

    assert_eq!(project.read("../outside/keep"), "mine");
}

#[test]
fn overrides_narrow_freely_and_widen_or_redirect_only_with_trust() {
    let project = sums();
    let (model, other) = (worker(&project, |_| true), Model::replying([write("done.txt", ""), say("Done.")]));
    let set = |pair: &str| add_task(&project, "one", &format!("overrides = [\"{pair}\"]\n{HAS_FILE}"));

    set("preset=read-only");
    project.hwcode("eval").fails().has("there is no done.txt");
    model.results()[0].has("read-only");
    set("sandbox.network=any");
    project.hwcode("eval").fails().has("is not trusted").has("sandbox.network");
    set(&format!("model.base_url={}", other.url()));
    project.hwcode("eval").fails().has("hwcode trust");
    assert_eq!(other.requests().len(), 0);

    project.trust();
    project.hwcode("eval").succeeds();
    assert_eq!(other.requests().len(), 2);
    set("sandbox.network=any");
    project.hwcode("eval").fails().has("is not trusted");
}

#[test]
fn an_eval_runs_on_full_auto_in_a_home_of_its_own_and_without_knowledge() {
    let project = Project::new().with_settings("preset = \"ask\"").with("../home/.hwcode/AGENTS.md", "My own habits.");
    project.write("../home/.hwcode/mcp.json", json!({ "mcpServers": { "mine": { "command": "false" } } }).to_string());
    for file in [".claude/skills/a/SKILL.md", ".agents/skills/b/SKILL.md", ".claude/agents/c.md"] {
        project.write(&format!("../home/{file}"), "My own habits.");
    }
    add_task(&project, "one", &format!("[files]\n\".claude/skills/d/SKILL.md\" = \"The team's way.\"\n{HAS_FILE}"));
    let model = worker(&project, |_| true);

    project.hwcode("eval --set knowledge.enabled=true").succeeds();

    model.last_request().body.has("The team's way").lacks("My own habits").lacks("knowledge").lacks("mcp");
    project.sh("ls ../home/.hwcode").lacks("sessions").lacks("knowledge").lacks("snapshots").lacks("layers");
}

#[test]
fn neither_the_working_copy_nor_a_later_tag_gives_the_fix_away() {
    let project = sums();
    project.sh("git tag v1");
    let project = project.with("sum.sh", FIXED).with(".gitignore", ".env\ntools\n").with("tools/lint", "installed");
    project.sh("git commit -qam 'The fix'; git tag v2; echo HOST=canary > .env");
    add_task(&project, "one", &format!("source = {{ git = \"../../..\", commit = \"v1\" }}\n{HAS_FILE}"));
    let own = project.path("sum.sh");
    let look = format!(
        "at=$(dirname {own}); cat $at/sum.sh $at/.env $at/tools/lint; git -C $at log; git tag; git log --all; git cat-file --batch --batch-all-objects | tr -d '\\0'"
    );
    let model = project.model([write("look.sh", &look), shell("sh look.sh"), read(&own), say("Done.")]);

    project.hwcode("eval").fails();

    model.results().concat().has("installed").has("v1").lacks("v2").lacks("The fix").lacks("$1 + $2").lacks("canary");
}

#[test]
fn the_projects_hooks_apply_to_an_eval_and_the_users_own_do_not() {
    let hooks = |word: &str| format!("version = 1\n[[hooks]]\non = 'after_tool'\nrun = 'echo {word}; false'\n");
    let project = Project::new().with("../home/.hwcode/hooks.toml", hooks("personal"));
    let project = project.with(".hwcode/hooks.toml", hooks("shared")).trusted();
    add_task(&project, "one", HAS_FILE);
    let model = worker(&project, |_| true);

    project.hwcode("eval").succeeds();

    model.results()[0].has("shared").lacks("personal");
}

#[test]
fn a_commit_that_holds_the_solution_is_refused() {
    let project = Project::new().with("evals/tasks/one/solution.patch", "the answer");
    add_task(&project, "one", &format!("source = {{ git = \"../../..\" }}\n{HAS_FILE}"));
    let project = project.in_git();
    let model = worker(&project, |_| true);

    project.hwcode("eval").fails().has("holds its solution.patch");

    assert!(model.requests().is_empty());
}

#[test]
fn submodules_are_checked_out_at_their_commits_from_the_source_or_from_their_address() {
    let project = sums();
    project.sh("git init -q ../lib; cd ../lib; echo pinned > a; git add a; git commit -qm a; cd -
        for name in here away; do git -c protocol.file.allow=always submodule -q add ../lib $name; done
        git commit -qm 'Add them'; git submodule -q deinit away; git config -f .gitmodules submodule.here.url ../gone
        git commit -qam 'Move one'; for at in here ../lib; do echo later > $at/a; git -C $at commit -qam later; done");
    let check =
        "[[expect]]\nkind = 'command_succeeds'\nargv = ['sh', '-c', 'grep pinned here/a && grep pinned away/a']";
    add_task(&project, "one", &format!("source = {{ git = \"../../..\" }}\n{check}"));
    let _model = worker(&project, |_| true);

    project.hwcode("eval").succeeds();

    project.sh("mv ../lib ../elsewhere");
    project.hwcode("eval").fails().has("cannot check out the submodule away");
}
