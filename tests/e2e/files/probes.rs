//! Each makes an input of a given size, and tells how the real program took it.

use super::*;

/// An error is all that was said.
pub type Taken = Result<(), String>;

pub fn ended(outcome: Outcome) -> Taken {
    if outcome.code == Some(0) { Ok(()) } else { Err(outcome.as_ref().to_owned()) }
}

/// For a command that may end as it likes, but for this.
pub fn unless(said: impl AsRef<str>, refusal: &str) -> Taken {
    if said.as_ref().contains(refusal) { Err(said.as_ref().to_owned()) } else { Ok(()) }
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

/// What the model is told counts as the refusal.
pub fn tool(project: Project, call: Reply) -> Taken {
    Err(project.results_of("--set model.vision=true", [call]).remove(0))
}
