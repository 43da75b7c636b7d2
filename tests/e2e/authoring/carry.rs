//! `runs export` and `runs import`, between two clones with two homes.

use crate::harness::*;

const BODY: &str = "\
phases:
  draft: { prompt: x, allow: { write: '**' }, gate: { ask: Fine?, show: 'notes/**' } }
  more: { prompt: y, allow: { write: '**' } }";

fn origin(body: &str) -> Project {
    let project = Project::new().with_workflow("w", body).with(".gitignore", "cache\n");
    project.with("old", "old").with("gone", "gone").with("junk/a/x", "x").with("junk/b/x", "x").in_git()
}

fn waiting() -> Project {
    let project = origin(BODY);
    let work = "mkdir notes; printf '\\0\\377' > notes/binary; echo 1 > notes/run; chmod +x notes/run; ln -s ../old notes/link; \
                echo new > old; rm gone";
    let _model = project.model([shell(work), finish("Drafted.")]);
    project.write("cache", "the first machine's own");
    project.hwcode("run w").waits();
    project
}

fn clone_of(origin: &Project) -> Project {
    let clone = Project::new().with_git_identity();
    clone.sh(&format!("git clone -q {} .", origin.path("")));
    clone.write("../run.json", origin.hwcode("runs export latest").succeeds().stdout);
    clone
}

#[test]
fn a_run_goes_on_in_another_clone_with_its_changes_and_its_holds() {
    let first = waiting();
    let second = clone_of(&first);

    second.hwcode("runs import ../run.json").succeeds().has("Fine?");

    let state =
        "git status --short; find notes -printf '%p %y %l\\n' | sort; test -x notes/run; cksum notes/binary old";
    assert_eq!(second.sh(state), first.sh(state));
    assert!(!second.exists("cache"));
    let digest = first.latest_run()["question"]["gate"]["digest"].take();
    let model = second.model([write("notes/run", "bent"), write("more", "x"), finish("Done.")]);
    second.hwcode(&format!("runs approve latest --digest {digest}")).succeeds();
    model.results().concat().has("approved at the gate");
    model.requests()[0].system().has(second.root().to_str().unwrap()).lacks(first.root().to_str().unwrap());
    assert!(second.exists("more") && !first.exists("more"));
}

#[test]
fn an_export_that_was_saved_inside_the_project_can_be_imported_from_there() {
    let first = waiting();
    let second = clone_of(&first);
    first.sh("$HWCODE runs export latest > run.json");
    second.write("run.json", first.read("run.json"));

    second.hwcode("runs import run.json").succeeds().has("Move run.json out of the project");

    assert_eq!(second.read("run.json"), first.read("run.json"));
}

#[test]
fn an_import_that_does_not_fit_changes_nothing() {
    let first = waiting();
    let refused = |change: &str, said: &str| {
        let second = clone_of(&first);
        let state = second.sh(&format!("{change}; git status --short; cat old"));
        let outcome = second.hwcode("runs import ../run.json");
        assert_ne!(outcome.has(said).code, Some(0));
        assert_eq!(second.sh("git status --short; cat old"), state);
        assert!(second.log_path().is_none());
    };

    refused("git commit -q --allow-empty -m later", "check that commit out first");
    refused("echo mine > old", "old has changes that the import would overwrite");
    refused("sed -i 's/prompt: y/prompt: z/' .hwcode/workflows/w.yaml", "brings no rights of its own");
    refused("truncate -s 900 ../run.json", "is not an exported run");
    refused("sed -i 's/\"hwcode_run\":1/\"hwcode_run\":2/' ../run.json", "update hwcode");
    refused(
        "mkdir ~/.hwcode; echo '{ version: 1, properties: [{ only: [], may: { write: old } }] }' > ~/.hwcode/policy.yaml",
        "breaks the policy",
    );
    first.hwcode("runs cancel latest").succeeds();
    first.hwcode("runs export latest").fails().has("only a run that waits");
}

#[test]
fn an_import_brings_no_settings() {
    let first = waiting().with(".hwcode/config.toml", "preset = 'read-only'");
    let second = clone_of(&first);

    second.hwcode("runs import ../run.json").fails().has("an import may not change .hwcode/config.toml");
}

#[test]
fn an_import_brings_no_trust() {
    let first = origin("phases: { a: { gate: Go? }, b: { run: 'true', secrets: [DEPLOY_TOKEN] } }").trusted();
    first.hwcode("run w").waits();
    let second = clone_of(&first);

    second.hwcode("runs import ../run.json").fails().has("is not trusted");

    second.trusted().hwcode("runs import ../run.json").succeeds();
}

#[test]
fn an_import_brings_no_standing_yes_and_no_preset() {
    let first = origin(BODY);
    let _model = first.model([shell("rm -rf junk/a"), finish("Drafted.")]);
    first.hwcode("run w").waits().has("needs approval");
    first.hwcode("runs approve latest --always --preset full-auto").waits().has("Fine?");
    let second = clone_of(&first);
    second.hwcode("runs import ../run.json").succeeds();
    let again = || [shell("rm -rf junk/a"), finish("Done.")];
    let _models = [first.model(again()), second.model(again())];

    first.hwcode("runs approve latest --preset auto").succeeds();
    second.hwcode("runs approve latest").waits().has("needs approval");
}

#[test]
fn an_open_tool_approval_is_asked_again_on_the_other_side() {
    let first = origin(BODY);
    let _model = first.model([shell("rm -rf junk")]);
    first.hwcode("run w").waits();
    let second = clone_of(&first);
    let _model = second.model([finish("Drafted.")]);

    second.hwcode("runs import ../run.json").succeeds().has("needs approval").lacks("--always");
    second.hwcode("runs approve latest").waits().has("needs approval").has("--always");
    second.hwcode("runs approve latest").waits().has("Fine?");

    assert!(!second.exists("junk") && first.exists("junk"));
}

#[test]
fn an_approved_gate_comes_along_only_with_the_digest_of_the_export() {
    let first = origin("phases: { a: { gate: One? }, b: { gate: Two? } }");
    first.hwcode("run w").waits();
    first.hwcode("runs approve latest").waits();
    let second = clone_of(&first);
    let import = first.hwcode("runs export latest").suggested("runs import").replace("FILE", "../run.json");
    let file = second.read("../run.json");

    second.hwcode("runs import ../run.json").fails().has("a person approved `a`").has("--digest");
    second.write("../run.json", file.replace("Two?", "Bent?"));
    second.hwcode(&import).fails().has("does not have that digest");
    assert!(second.log_path().is_none());

    second.write("../run.json", file);
    second.hwcode(&import).succeeds().has("Two?");
}

#[test]
fn an_import_brings_no_yes_to_a_registry() {
    let first = origin(BODY);
    let install = || shell("false && pip install left-pad");
    let _model = first.model([install(), finish("Drafted.")]);
    first.hwcode("run w").waits().has("needs approval");
    first.hwcode("runs approve latest").waits().has("Fine?");
    let second = clone_of(&first);

    second.hwcode("runs import ../run.json").succeeds();

    first.logged("tool.started")[0].to_string().has("pypi.org");
    second.logged("tool.started")[0].to_string().lacks("pypi.org");
}

#[test]
fn an_uncommitted_secret_file_is_not_exported() {
    let project = origin("phases: { a: { gate: Go? } }").with(".env", "TOKEN=canary-of-the-test\n");
    project.hwcode("run w").waits();

    project.hwcode("runs export latest --output ../run.json").fails().has("would hold .env");

    assert!(!project.exists("../run.json"));
}
