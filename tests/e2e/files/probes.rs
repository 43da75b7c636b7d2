//! Each makes an input of a given size, and tells how the real program took it.

use super::*;
use crate::terraform::hosts::{ADD, with_hosts};

/// An error is all that was said.
pub type Taken = Result<(), String>;

pub fn ended(outcome: Outcome) -> Taken {
    if outcome.code == Some(0) { Ok(()) } else { Err(outcome.as_ref().to_owned()) }
}

/// For a command that may end as it likes, but for this.
pub fn unless(said: impl AsRef<str>, refusal: &str) -> Taken {
    if said.as_ref().contains(refusal) { Err(said.as_ref().to_owned()) } else { Ok(()) }
}

/// For a command that may end as it likes, if it says this.
pub fn holds(said: impl AsRef<str>, part: &str) -> Taken {
    if said.as_ref().contains(part) { Ok(()) } else { Err(said.as_ref().to_owned()) }
}

pub fn padded(text: &str, size: usize) -> String {
    format!("{text}{}", " ".repeat(size - text.len()))
}

/// Runs `line` beside a file of this size.
pub fn file(path: &str, text: &str, size: usize, line: &str) -> Taken {
    let project = Project::new().with(WORKFLOW_FILE, WORKFLOW).with(path, padded(text, size));
    let _model = line.starts_with("exec").then(|| project.model([say("Done.")]));
    let outcome = project.hwcode(line);
    unless(&outcome, "larger than").and_then(|()| ended(outcome))
}

/// With a file that takes no room on the disk.
pub fn hollow(project: Project, path: &str, size: usize) -> Project {
    project.write(path, "");
    std::fs::File::options().write(true).open(project.path(path)).unwrap().set_len(size as u64).unwrap();
    project
}

pub fn workflow(body: &str, line: &str) -> Outcome {
    Project::new().with_workflow("w", body).hwcode(line)
}

pub fn checked(body: &str) -> Taken {
    ended(workflow(body, "workflow check w"))
}

pub fn command(line: &str) -> Taken {
    ended(Project::new().hwcode(line))
}

pub fn templates(size: usize) -> Taken {
    let project = Project::new()
        .with_workflow("w", "phases: { a: { template: a.md }, b: { template: b.md } }")
        .with(".hwcode/workflows/a.md", padded("Go.", size - 10))
        .with(".hwcode/workflows/b.md", padded("Go.", 10));
    ended(project.hwcode("workflow check w"))
}

pub fn joined(count: usize) -> Taken {
    let mut project = Project::new().with_workflow("w1", "phases: { a: { run: 'true' } }");
    for number in 2..=count {
        project = project.with_workflow(&format!("w{number}"), &format!("extends: w{}", number - 1));
    }
    ended(project.hwcode(&format!("workflow check w{count}")))
}

/// No command line is long enough for one, but a test file is.
pub fn request(size: usize) -> Taken {
    let tests = format!("version: 1\ntests: {{ t: {{ request: {} }} }}", "x".repeat(size));
    let project = Project::new().with(WORKFLOW_FILE, WORKFLOW).with(".hwcode/workflows/w.test.yaml", tests);
    ended(project.hwcode("workflow test w"))
}

pub fn value(size: usize) -> Taken {
    let line = format!("run w --input note={}", "x".repeat(size - "\"\"".len()));
    ended(workflow("inputs: { note: text }\nphases: { a: { run: 'true' } }", &line))
}

pub fn outputs(size: usize) -> Taken {
    ended(workflow(&format!("phases:\n a:\n  run: printf %{size}s > $HWCODE_OUTPUT"), "run w"))
}

pub fn items(count: usize) -> Taken {
    let items: Vec<_> = (0..count).map(|number| format!("i{number}")).collect();
    unless(workflow(&format!("phases: {{ a: {{ run: 'false', each: {items:?} }} }}"), "run w"), "the most is")
}

pub fn spec(size: usize) -> Taken {
    let project = Project::new().with_workflow("w", SPEC_CHECK).with("s/requirements.md", padded(SPEC, size));
    ended(project.hwcode("run w"))
}

pub fn credentials(project: Project, input: String) -> Taken {
    ended(with_password(&project, "vault add google").piping(input).run())
}

pub fn piped(line: &str, size: usize) -> Outcome {
    let project = Project::new();
    let model = project.model([say("Done.")]);
    project.launch(&line.replace("URL", &model.url())).piping(padded("go", size)).run()
}

pub fn plugin() -> Project {
    Project::new().with("p/plugin.toml", HOOKS).with("p/main.tf", "")
}

pub fn crowded(count: usize, line: &str) -> Taken {
    let project = plugin();
    (2..count).for_each(|number| project.write(&format!("p/{number}"), ""));
    ended(project.hwcode(line))
}

pub fn aliases(size: usize) -> Taken {
    let body = format!("a: &a {}\nb: [{}]", "x".repeat(999), "*a,".repeat(size / 1000 - 1));
    unless(workflow(&body, "workflow check w"), "aliases expand")
}

pub fn glob(size: usize) -> Taken {
    checked(&format!("phases: {{ a: {{ prompt: go, allow: {{ write: [{}] }} }} }}", "a".repeat(size)))
}

pub fn prompt(template: &str) -> Taken {
    checked(&format!("phases: {{ a: {{ prompt: \"{template}\" }} }}"))
}

fn looped(times: usize, body: &str) -> String {
    format!("{{% for a in '{}' %}}{body}{{% endfor %}}", "a".repeat(times))
}

pub fn rendered(size: usize) -> Taken {
    prompt(&(looped(size / 1000, &"x".repeat(1000)) + &"x".repeat(size % 1000)))
}

/// Each round of the inner loop takes four.
pub fn steps(count: usize) -> Taken {
    prompt(&looped(80, &looped(count / 80 / 4, "x")))
}

/// The closing braces are one.
pub fn tokens(count: usize) -> Taken {
    prompt(&format!("{{{{ {}1 }}}}", "not ".repeat(count - 2)))
}

pub fn variable(size: usize) -> Taken {
    let phases = "phases:\n a:\n  allow: { write: [got] }\n  run: echo ${HWCODE_REQUEST-not set} > got";
    let (project, request) = (Project::new().with_workflow("w", phases), "x".repeat(size));
    project.hwcode(&format!("run w {request}")).succeeds();
    holds(project.read("got"), &request)
}

/// The diffs in the report of a run that writes this many bytes in all, with so many files in each phase.
pub fn diffs(phases: usize, files: usize, size: usize) -> String {
    let each = size / phases / files;
    let run = |name| format!("for n in $(seq {files}); do printf %{each}s > {name}-$n; done");
    let phase = |name| format!(" p{name}:\n  allow: {{ write: ['**'] }}\n  run: {}\n", run(name));
    let project =
        Project::new().with_workflow("w", &format!("phases:\n{}", (0..phases).map(phase).collect::<String>()));
    project.hwcode("run w").succeeds();
    let report = project.hwcode("runs report latest --json").succeeds().json();
    let diffs: String = report["path"].as_array().unwrap().iter().filter_map(|visit| visit["diff"].as_str()).collect();
    diffs.has("0-1").to_owned()
}

pub fn task_timeout(seconds: usize) -> Taken {
    let project = Project::new().with("evals/tasks/t/task.toml", format!("timeout_secs = {seconds}\n{TASK}"));
    unless(project.hwcode("eval --validate"), "timeout_secs")
}

pub fn task_check(size: usize) -> Taken {
    let task = TASK.replace("file_exists", "file_lacks");
    let task = format!("setup = ['dd if=/dev/null of=a bs=1 seek={size}']\n{task}text = 'x'\n");
    let project = Project::new().with("evals/tasks/t/task.toml", task);
    let _model = project.model([say("Done.")]);
    ended(project.hwcode("eval"))
}

pub fn buried_skill(folders: usize) -> Taken {
    let project = Project::new().with(&format!(".hwcode/skills/{}SKILL.md", "s/".repeat(folders)), SKILL);
    holds(project.hwcode("skills"), "Café")
}

/// A number within this many lists.
pub fn nested(depth: usize) -> String {
    format!("{}1{}", "[".repeat(depth), "]".repeat(depth))
}

pub fn terraform(name: &str, text: String) -> Taken {
    unless(Project::new().with(name, text).hwcode("cloud terraform check"), "cannot be read")
}

pub fn modules(count: usize) -> Taken {
    let calls: String = (0..count).map(|number| format!("module \"m{number}\" {{ source = \"./m\" }}\n")).collect();
    ended(Project::new().with("main.tf", calls).with("m/main.tf", "").hwcode("cloud terraform check"))
}

pub fn known_hosts(size: usize) -> Taken {
    ended(hollow(with_hosts(Project::new()), "../home/.ssh/known_hosts", size).hwcode(ADD))
}

/// It works if it gets as far as the first host's key.
pub fn hops(count: usize) -> Taken {
    let line = format!("{ADD} --jump {}", vec!["jump"; count - 1].join(","));
    holds(with_hosts(Project::new()).hwcode(&line), "--fingerprint SHA256")
}
