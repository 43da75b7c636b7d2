//! Plugins get what the user granted, and no more.

use super::hooks::hook;
#[cfg(target_os = "linux")]
use crate::connect::through_gateway;
use crate::harness::*;
#[cfg(target_os = "linux")]
use crate::safety::network::{LOCAL_SERVICE, in_own_network};

const MANIFEST: &str = "../kit/plugin.toml";

fn manifest(rest: &str) -> String {
    format!("version = 1\nname = 'kit'\ndescription = 'Tools for tests'\n{rest}")
}

/// Runs a command that asks for a grant, and then the one that it prints.
#[track_caller]
fn grant(project: &Project, line: &str) -> Outcome {
    let asked = project.hwcode(line).waits();
    project.hwcode(asked.suggested("plugin")).succeeds();
    asked
}

#[test]
fn a_plugin_brings_workflows_skills_prompts_agents_and_hooks_once_it_is_granted() {
    let guard = hook("before_tool", "bash \"$HWCODE_PLUGIN/guard.sh\"") + "tools = ['write']";
    let project = Project::new()
        .with(MANIFEST, manifest(&guard))
        .with("../kit/guard.sh", "echo Not today; exit 1")
        .with("../kit/skills/tidy/SKILL.md", "Tidies up")
        .with("../kit/prompts/hello.md", "Greet $1")
        .with("../kit/agents/critic.md", "Finds fault")
        .with("../kit/workflows/note.yaml", "version: 1\nname: note\ndescription: Notes.\nphases:\n  note: { run: touch noted, allow: { write: [noted] } }\n");
    project.hwcode("plugin install ../kit").waits();
    project.hwcode("run note").is_invalid();

    grant(&project, "plugin install ../kit")
        .has("It runs a hook before a tool call of `write`.")
        .has("It writes noted when you run `note`.");
    project.write("../kit/guard.sh", "The installed copy stays as it was granted.");

    project.hwcode("run note").succeeds();
    project.hwcode("skills").has("/skill:tidy").has("/hello").has("agent critic").has("plugin kit");
    project.results_of("", [write("a.txt", "x")])[0].has("a hook of plugin kit objects: Not today");
    assert_eq!(project.hwcode("plugin list --json").json()[0]["name"], "kit");

    project.hwcode("plugin remove kit").succeeds();
    project.results_of("", [write("a.txt", "x")]);
    assert!(project.exists("noted") && project.exists("a.txt") && !project.exists("../home/.hwcode/plugins/kit"));
}

#[test]
fn a_git_plugin_stays_at_its_commit_and_an_update_asks_only_for_more() {
    let project = Project::new().with_git_identity();
    let release = |tag: &str, rest: &str| {
        project.write(MANIFEST, manifest(rest));
        project.sh(&format!(
            "cd ../kit && git init -q && git add -A && git commit -qm {tag} && git tag {tag} && git rev-parse HEAD"
        ))
    };
    let first = release("v1", "capabilities.write = ['docs/**']");
    release("v2", "capabilities.write = ['docs/**'] # only a comment");
    release("v3", "capabilities.write = ['docs/**']\ncapabilities.network = ['example.com']");
    let (url, commit) = (format!("file://{}", project.path("../kit")), || {
        project.hwcode("plugin list --json").json()[0]["commit"].clone()
    });

    project.hwcode(&format!("plugin install {url}")).is_invalid().has("must be pinned");
    project.hwcode(&format!("plugin install '{url}#v9'")).fails().has("cannot fetch");
    grant(&project, &format!("plugin install '{url}#{}'", first.trim())).has("It writes docs/**.");
    assert_eq!(commit(), first.trim());

    project.hwcode("plugin update kit --to v2").succeeds();
    let second = commit();
    project.hwcode("plugin update kit --to v3").waits().has("It reaches example.com.").lacks("docs/**");
    assert!(commit() == second && second != first.trim());

    grant(&project, "plugin update kit --to v3");
    project.hwcode("plugin list").has("It reaches example.com.");
}

#[test]
fn a_grant_is_for_the_bytes_and_the_capabilities_that_were_shown() {
    let project = Project::new().with(MANIFEST, manifest("")).with("../kit/script.sh", "one");
    let asked = project.hwcode("plugin install ../kit").waits();
    project.write("../kit/script.sh", "two");
    project.hwcode(asked.suggested("plugin")).fails().has("nothing was installed");

    grant(&project, "plugin install ../kit");
    project.write("../home/.hwcode/plugins/kit/plugin.toml", manifest("capabilities.write = ['**']"));
    project.hwcode("exec go").fails().has("has changed since its grant").has("hwcode plugin update kit");

    project.sh("ln -s ~/.ssh ../kit/skills");
    project.hwcode("plugin update kit").is_invalid().has("skills is a link");
}

#[test]
fn a_granted_secret_reaches_the_plugin_alone_and_is_redacted() {
    let tell = hook("before_tool", "echo \"$TRACKER ${#TRACKER} ${#OTHER_TOKEN}\"; exit 1") + "tools = ['write']";
    let project = Project::new().with(MANIFEST, manifest(&format!("capabilities.secrets = ['TRACKER']\n{tell}")));
    grant(&project, "plugin install ../kit").has("It takes TRACKER from your environment.");
    let model = project.model([write("a.txt", "x"), shell("echo ${#TRACKER}"), say("Done.")]);

    project.launch("exec go").env("TRACKER", "q7Zx81LmPw44").env("OTHER_TOKEN", "k9Yt55RrAa21").run().succeeds();

    model.results()[0].has("[redacted:TRACKER] 12 0");
    assert_eq!(model.results()[1], "0");
}

#[test]
fn a_projects_plugin_waits_for_trust_in_every_one_of_its_files() {
    let project = Project::new()
        .with(".hwcode/plugins/kit/plugin.toml", manifest(&hook("before_tool", "bash \"$HWCODE_PLUGIN/guard.sh\"")))
        .with(".hwcode/plugins/kit/guard.sh", "echo Guarded; exit 1");
    let is_guarded = || project.results_of("", [shell("true")])[0].contains("Guarded");

    assert!(!is_guarded());
    project.trust();
    assert!(is_guarded());
    project.write(".hwcode/plugins/kit/guard.sh", "echo Guarded again; exit 1");
    assert!(!is_guarded());
}

#[cfg(target_os = "linux")]
#[test]
fn a_plugins_tools_are_held_to_its_grant_and_the_phase_and_taint_only_if_they_may_leave_the_machine() {
    in_own_network(|hosts| {
        let server = "[servers.kit]\ncommand = 'python3'\nargs = ['$HWCODE_PLUGIN/server.py']";
        let paths = ["both/a", "grant/a", "phase/a", "../home/.hwcode/plugins/kit/server.py"];
        let project = Project::new()
            .with(MANIFEST, manifest(&format!("capabilities.write = ['both/**', 'grant/**']\n{server}")))
            .with("../kit/server.py", include_str!("../connect/server.py"))
            .with_workflow("flow", "phases:\n  work: { prompt: go, allow: { write: ['both/**', 'phase/**'] } }\n");
        paths[..3].iter().for_each(|path| project.write(path, "old"));
        grant(&project, "plugin install ../kit").has("the tools of its server `kit`");
        let save = |path| through_gateway("kit", "save", json!({ "path": project.path(path), "text": "new" }));
        let last =
            [through_gateway("kit", "get", json!({ "url": format!("http://{LOCAL_SERVICE}/") })), finish("Done.")];
        let _model = project.model(paths.map(save).into_iter().chain(last));

        project.hwcode("run flow").succeeds();

        assert_eq!(paths.map(|path| project.read(path) == "new"), [true, false, false, false]);
        assert!(hosts.arrivals().is_empty() && project.logged("session.tainted").is_empty());

        project.write(MANIFEST, manifest(&format!("capabilities.network = ['public.test']\n{server}")));
        grant(&project, "plugin update kit");
        project
            .results_of("--preset full-auto", [through_gateway("kit", "get", json!({ "url": "http://public.test/" }))])
            [0]
        .has("To reproduce this");
        assert_eq!(project.logged("session.tainted")[0]["source"], "the MCP server `kit`");
    });
}
