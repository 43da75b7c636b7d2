//! Each kind of file gives the same result however it was saved, or a message with the cause. None is ignored.

use super::*;

struct Kind {
    path: &'static str,
    text: &'static str,
    /// Uses the file. What comes of it holds `Café` if the file was read.
    used: fn(&Project) -> String,
}

fn printed(project: &Project, line: &str) -> String {
    project.hwcode(line).as_ref().to_owned()
}

/// All that is printed, and all that the model is sent.
fn sent(project: &Project, line: &str) -> String {
    let model = project.connect(Model::answering(|_| say("Done.")));
    printed(project, line) + &model.requests().iter().map(|request| request.body.clone()).collect::<String>()
}

const GUARDS: [Kind; 5] = [
    Kind { path: ".hwcode/config.toml", text: "\nmodel.model = 'Café'\n", used: |it| printed(it, "config dump") },
    Kind {
        path: "../home/.hwcode/policy.yaml",
        text: "version: 1\nceilings:\n  guard.deny: [run Café]\n",
        used: |it| printed(it, "config dump"),
    },
    Kind { path: "../home/.hwcode/hooks.toml", text: HOOKS, used: |it| sent(it, "exec go") },
    Kind { path: ".hwcode/hooks.toml", text: HOOKS, used: trusting },
    Kind { path: ".hwcode/plugins/p/plugin.toml", text: HOOKS, used: trusting },
];

fn trusting(project: &Project) -> String {
    printed(project, "trust --json") + &printed(project, "skills")
}

const CONNECTIONS: [Kind; 2] = [
    Kind {
        path: "../home/.hwcode/mcp.json",
        text: "{\n\"mcpServers\": { \"a\": { \"command\": \"a\", \"write\": [\"Café\"] } }\n}\n",
        used: |it| printed(it, "mcp list --json"),
    },
    Kind {
        path: "../home/.hwcode/providers.toml",
        text: "\n[providers.'Café']\nneeds_key = true\n",
        used: |it| printed(it, "login nobody"),
    },
];

const TEXTS: [Kind; 7] = [
    Kind { path: WORKFLOW_FILE, text: WORKFLOW, used: |it| printed(it, "workflow explain w") },
    Kind { path: "evals/tasks/t/task.toml", text: TASK, used: |it| printed(it, "eval --validate --task other") },
    Kind { path: "AGENTS.md", text: "# Rules\nCafé\n", used: |it| sent(it, "exec go") },
    Kind { path: ".hwcode/skills/s/SKILL.md", text: SKILL, used: |it| sent(it, "exec go") },
    Kind { path: ".hwcode/agents/a.md", text: SKILL, used: |it| sent(it, "exec go") },
    Kind { path: ".hwcode/prompts/p.md", text: "Order at the\nCafé\n", used: |it| sent(it, "exec /p") },
    Kind {
        path: ".hwcode/workflows/t.test.yaml",
        text: TESTS,
        used: |it| {
            it.write(".hwcode/workflows/t.yaml", "version: 1\nname: t\nphases: { a: { run: 'true' } }");
            printed(it, "workflow test t --only other")
        },
    },
];

fn kinds() -> impl Iterator<Item = Kind> {
    GUARDS.into_iter().chain(CONNECTIONS).chain(TEXTS)
}

fn from_powershell(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn forms(text: &str) -> [Vec<u8>; 3] {
    let from_notepad = format!("\u{feff}\r\n{}", text.trim_end().replace('\n', " \r\n"));
    [from_notepad.into(), text.replace('\n', "\r").into(), from_powershell(text)]
}

/// With a task's name, too, since one that cannot be read is otherwise known only by its folder.
fn result(kind: &Kind, project: &Project) -> String {
    let result = (kind.used)(project);
    if kind.text == TASK && !result.contains("Café") { printed(project, "eval --validate") } else { result }
}

#[test]
fn every_kind_of_file_is_read_however_it_was_saved() {
    for kind in kinds() {
        for form in forms(kind.text) {
            result(&kind, &Project::new().with(kind.path, form)).has("Café").lacks("cannot read").lacks("left out:");
        }
    }
}

#[test]
fn another_encoding_is_refused_with_its_line() {
    for kind in kinds() {
        let line = 1 + kind.text.split("Café").next().unwrap().matches('\n').count();
        let latin: Vec<u8> = kind.text.chars().map(|letter| letter as u8).collect();

        let result = result(&kind, &Project::new().with(kind.path, latin));

        result.has(format!("line {line} is not UTF-8")).has("save it as UTF-8");
    }
}

#[test]
fn whatever_stands_in_a_files_place_is_named() {
    for kind in kinds() {
        let project = Project::new().with(kind.path, kind.text);
        for (change, cause) in [
            ("mv $F $F.txt", "rename it"),
            ("rm $F.txt; mkfifo $F", "it is a FIFO"),
            ("rm $F; ln -s gone $F", "a link to gone, which does not exist"),
        ] {
            project.sh(&format!("F={}; {change}", kind.path));
            result(&kind, &project).has(cause);
        }
    }
}

#[test]
fn a_name_in_another_letter_case_is_read_or_told_the_right_one() {
    let result_of = |kind: &Kind| {
        let (folder, name) = kind.path.rsplit_once('/').unwrap_or((".", kind.path));
        let (stem, ending) = name.split_once('.').unwrap();
        result(kind, &Project::new().with(&format!("{folder}/{stem}.{}", ending.to_uppercase()), kind.text))
    };
    for kind in TEXTS {
        result_of(&kind).has("Café");
    }
    // A file system that ignores the case finds them all.
    for kind in GUARDS.into_iter().chain(CONNECTIONS) {
        result_of(&kind).has(if cfg!(target_os = "linux") { "its name must be" } else { "Café" });
    }
}

#[test]
fn the_values_of_dotenv_are_kept_from_the_model_however_it_was_saved() {
    for form in forms("# Café\nPHRASE=“dummy-value-1234”\n") {
        let project = Project::new().with(".env", form).with("a.txt", "It is dummy-value-1234.");

        project.results_of("", [read("a.txt")])[0].has("It is ").lacks("dummy-value");
    }
}

#[test]
fn googles_key_is_read_from_powershell_and_from_a_path_in_quotes() {
    let project = Project::new().with("my key.json", from_powershell(KEY));
    let add = |input: Vec<u8>| with_password(&project, "vault add google").piping(input).run();

    add(from_powershell(KEY)).succeeds();
    add("key=“'my key.json'” # mine".into()).succeeds();
    project.sh("mkfifo pipe");
    add("key=pipe".into()).is_invalid().has("it is a FIFO");
}

#[test]
fn settings_from_powershell_can_be_changed() {
    let project = Project::new().with("../home/.hwcode/config.toml", from_powershell("# Café\npreset = 'ask'\n"));

    project.hwcode("config set preset read-only").succeeds();

    assert_eq!(project.read("../home/.hwcode/config.toml"), "# Café\r\npreset = \"read-only\"\r\n");
}

#[test]
fn curly_quotes_never_make_a_freeze_that_holds_nothing() {
    let with = |phase: &str| Project::new().with_workflow("w", &format!("phases: {{ a: {{ {phase} }} }}"));

    with("prompt: Go, freeze: [“tests/**”]").hwcode("workflow check w").is_invalid().has("w.yaml:4").has("curly");
    with("prompt: “Save” must save").hwcode("workflow check w").succeeds();
    Project::new().with_settings("preset = “ask”").hwcode("config dump").is_invalid().has("curly");
}

#[test]
fn what_would_do_nothing_says_so() {
    let project = Project::new()
        .with(WORKFLOW_FILE, WORKFLOW)
        .with(".hwcode/workflows/w.yml", WORKFLOW)
        .with(".hwcode/skills/flat.md", SKILL)
        .with(".hwcode/hooks.toml", HOOKS.replace("echo Café; exit 2", ""))
        .with_workflow("blank", "phases: { a: { template: p.md } }")
        .with(".hwcode/workflows/p.md", "\n")
        .with("../notes.md", "Mine.");
    project.sh("ln -s ../notes.md AGENTS.md; ln -s gone .env");

    let told = sent(&project, "exec go");

    told.has("w.yml: another file beside it").has("move it to flat/SKILL.md").has("`run` is empty");
    told.has("AGENTS.md is left out: it is a link out of the project").has(".env: it is a link to gone");
    project.hwcode("workflow check blank").is_invalid().has("`p.md` is empty");
}

#[test]
fn a_spec_that_a_gate_could_not_show_is_refused() {
    let project = Project::new().with_workflow("w", SPEC_CHECK).with("s/requirements.md", from_powershell(SPEC));

    project.hwcode("run w").fails().has("Save it as UTF-8");
}
