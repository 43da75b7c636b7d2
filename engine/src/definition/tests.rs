use std::fs;

use serde_json::json;

use super::*;
use crate::{Registry, Values};

pub(crate) fn registry() -> Registry {
    Registry::new(&hwcode_core::builtin_tools())
}

fn read(text: &str) -> Result<Workflow, Invalid> {
    Workflow::parse("test.yaml", text, &registry(), &|_| Err("no such file".into()))
}

/// A workflow from all that follows its name.
pub(crate) fn workflow(rest: &str) -> Workflow {
    read(&format!("version: 1\nname: test\n{rest}")).unwrap_or_else(|invalid| panic!("{invalid}"))
}

fn errors(rest: &str) -> String {
    read(&format!("version: 1\nname: test\n{rest}")).expect_err(rest).to_string()
}

#[test]
fn a_workflow_is_the_same_after_it_has_been_stored() {
    for (_, text) in hwcode_workflows::EXAMPLES {
        let workflow = read(text).unwrap();
        assert_eq!(serde_json::from_value::<Workflow>(json!(workflow)).unwrap(), workflow);
    }
}

#[test]
fn an_error_has_its_line_a_caret_and_a_suggestion() {
    let expected = "\
error: phase `reveiw` does not exist
 --> test.yaml:5:11
  |
5 |     next: reveiw
  |           ^^^^^^ did you mean `review`?";
    assert_eq!(errors("phases:\n  work:\n    next: reveiw\n  review: {}\n"), expected);
}

#[test]
fn all_errors_come_at_once() {
    let faults = [
        ("proprties: []\n", "did you mean `properties`?"),
        ("lock: gitroot\n", "did you mean `git-root`?"),
        ("budget: { attempts: many }\n", "expected a whole number"),
        ("inputs: { size: { type: number, default: big } }\n", "it must be a number"),
        ("phases:\n  a:\n    promt: x\n", "did you mean `prompt`?"),
        ("    allow: { write: [../x], tools: [shel], git: maybe }\n", "leaves the project"),
        ("", "did you mean `shell`?"),
        ("", "expected `true` or `false`"),
        ("    freeze: ['a/[']\n", "is not a glob"),
        ("    checks:\n      - must_pas: x\n", "did you mean `must_pass`?"),
        ("      - cargo test\n", "write `must_pass: cargo test`"),
        ("      - must_pass: 'echo {{ inputs.size }}'\n", "use \"$HWCODE_INPUT_SIZE\""),
        ("      - must_pass: echo $HWCODE_INPUT_SISE\n", "did you mean `HWCODE_INPUT_SIZE`?"),
        ("      - { exists: x, if: 'inputs.size >', timeout: soon }\n", "this expression cannot be used"),
        ("", "this is not a time limit"),
        ("  b:\n    prompt: '{{ reqest }} {{ item }} {{ phases.a.out }}'\n", "did you mean `request`?"),
        ("", "only a phase with `each`"),
        ("", "it is no output of `a`"),
        ("    run: x\n", "both `prompt` and `run`"),
        ("    next: [{ if: interactive, to: a }]\n", "the last route must have no `if`"),
        ("  c:\n    prompt: {{ request }}\n", "put the text in quotes"),
        ("    prompt: again\n", "`prompt` is given twice"),
        ("  d: { template: gone.md, gate: '{% if request %}' }\n", "cannot read the template `gone.md`"),
        ("", "this template cannot be used"),
        ("  e: { ask: { region: { source: regions } } }\n", "there is no source of choices"),
        ("  done: {}\n", "is how a run ends"),
    ];
    let report = errors(&faults.map(|(text, _)| text).concat());
    for (_, expected) in faults {
        assert!(report.contains(expected), "{expected}\n{report}");
    }
}

#[test]
fn broken_yaml_says_how_to_mend_it() {
    assert!(errors("phases:\n\ta: {}\n").contains("indent with spaces"));
    assert!(errors("phases:\n  a:\n    prompt: {{ request }} now\n").contains("in quotes"));
    assert!(errors("phases:\n  a:\n    freeze: [**/x]\n").contains("put a glob that starts with `*` in quotes"));
    assert!(errors("phases:\n  - a\n").contains("with no `- `"));
    assert!(read("").unwrap_err().to_string().contains("the file is empty"));
    assert!(read("version: 2\nname: x\nphases: { a: {} }").unwrap_err().to_string().contains("version 1"));
}

#[test]
fn no_damage_to_a_file_makes_the_reader_panic() {
    let text: Vec<char> = Source::shipped("vibe").unwrap().text.replace("work", "工作").chars().collect();
    let marks: Vec<char> = "{}[]:,-*&!|>'\"#%\n\t 界".chars().collect();
    let mut random = fastrand::Rng::with_seed(7);
    let mut refused = 0;
    for _ in 0..300 {
        let mut damaged = text.clone();
        for _ in 0..3 {
            damaged[random.usize(..text.len())] = marks[random.usize(..marks.len())];
        }
        if let Err(invalid) = read(&String::from_iter(damaged)) {
            assert!(invalid.to_string().starts_with("error: "));
            refused += 1;
        }
    }
    assert!(refused > 100);
}

#[test]
fn a_scope_or_check_from_the_model_needs_a_gate_on_every_path() {
    let plan = "phases:\n  plan: { prompt: x, outputs: { files: globs, test: text }";
    let scope = "  do: { prompt: x, allow: { write: '{{ phases.plan.files }}' } }\n";
    let indexed = "  do: { prompt: x, allow: { write: \"{{ phases['plan'].files }}\" } }\n";
    let check = "  do: { checks: [must_pass: 'sh -c \"$HWCODE_PLAN_TEST\"'] }\n";
    let item = "  do: { each: phases.plan.files, allow: { write: '{{ item }}' } }\n";
    for user in [scope, check, item] {
        assert!(errors(&format!("{plan} }}\n{user}")).contains("no gate shows it first"));
        workflow(&format!("{plan}, gate: Fine? }}\n{user}"));
        workflow(&format!("{plan} }}\n  look: {{ gate: Fine? }}\n{user}"));
        let detour = "next: [{ if: interactive, to: look }, { to: do }]";
        assert!(errors(&format!("{plan}, {detour} }}\n  look: {{ gate: Fine? }}\n{user}")).contains("no gate"));
    }
    // What the file cannot show, the machine withholds.
    workflow(&format!("{plan} }}\n{indexed}"));
}

#[test]
fn a_file_as_people_save_it_reads_as_a_clean_one() {
    let clean = &Source::shipped("vibe").unwrap().text;
    assert_eq!(read(&format!("\u{feff}{}\r\n\r\n", clean.replace('\n', "\r\n"))).unwrap(), read(clean).unwrap());
    let anchored = workflow("phases:\n  a: &same { prompt: x, freeze: [a] }\n  b: { <<: *same, prompt: y }\n");
    assert_eq!(anchored, workflow("phases:\n  a: { prompt: x, freeze: a }\n  b: { prompt: y, freeze: a }\n"));
}

#[test]
fn a_command_may_hold_another_programs_braces() {
    workflow("phases:\n  a: { run: \"docker ps --format '{{.Names}} {{json .}}'\" }\n");
    assert!(errors("phases:\n  a: { run: 'echo {{request}}' }\n").contains("$HWCODE_REQUEST"));
}

#[test]
fn bombs_are_refused() {
    let levels = (1..12).map(|level| format!("l{level}: &l{level} [{}]\n", format!("*l{},", level - 1).repeat(9)));
    assert!(errors(&format!("l0: &l0 lol\n{}", levels.collect::<String>())).contains("aliases expand"));
    assert!(errors(&format!("phases: {}{}", "[".repeat(100), "]".repeat(100))).contains("nested over"));
    let word = "x".repeat(900);
    let templates = [
        "{{ 'x' * 10**9 }}".to_owned(),
        "{% for i in range(99999) %}x{% endfor %}".into(),
        "{% set a = 'x' %}{% set a = a ~ a %}".into(),
        "{% macro m() %}{{ m() }}{% endmacro %}".into(),
        "{{ '%999999999s' | format('x') }}".into(),
        "{% for a in ['x'] %}{% for a in [a ~ a] %}{% endfor %}{% endfor %}".into(),
        format!("{{{{ '{word}' | join('{word}') | join('{word}') }}}}"),
        format!("{{{{ '{word}' | replace('x', '{word}') | replace('x', '{word}') }}}}"),
        format!("{}{}", format!("{{% for a in '{word}' %}}").repeat(3), "{% endfor %}".repeat(3)),
        format!("{{% for a in '{word}' %}}{}{{% endfor %}}", word.repeat(9)),
    ];
    for template in templates {
        assert!(errors(&format!("phases:\n  a: {{ prompt: \"{template}\" }}\n")).contains("template cannot be used"));
    }
}

#[test]
fn a_name_is_the_projects_then_the_users_then_built_in() {
    let (project, home) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (near, far) = (project.path().join(".hwcode/workflows"), home.path().join("workflows"));
    let library = Library::new(project.path(), home.path());
    let load = |name| library.load(name, project.path(), &registry()).map_err(|error| error.to_string());
    let file =
        |name: &str, template: &str| format!("version: 1\nname: {name}\nphases: {{ a: {{ template: {template} }} }}");
    assert_eq!(load("vibe").unwrap().name, "vibe");
    for (folder, ending, name) in [(&far, "yaml", "users"), (&near, "yml", "projects")] {
        fs::create_dir_all(folder).unwrap();
        fs::write(folder.join("a.md"), format!("\u{feff}{name}\r\n")).unwrap();
        fs::write(folder.join(format!("vibe.{ending}")), file(name, "a.md")).unwrap();
        let work = Work::Agent { prompt: format!("{name}\n"), model: None, fresh: false };
        assert_eq!(load("vibe").unwrap().phases["a"].work, work);
    }
    assert_eq!(load(".hwcode/workflows/vibe.yml").unwrap().name, "projects");
    assert!(load("vide").unwrap_err().contains("there is no workflow `vide`"));

    for template in ["workflows/a.md", ".hwcode/workflows/a.md"] {
        fs::write(near.join("own.yaml"), file("own", template)).unwrap();
        fs::write(far.join("mine.yaml"), file("mine", template)).unwrap();
        assert_eq!(load("own").unwrap().phases["a"].work, load("vibe").unwrap().phases["a"].work);
        assert!(load("mine").unwrap_err().contains("there is no such file"));
    }

    fs::write(project.path().join("notes.txt"), "private").unwrap();
    fs::write(near.join("nosy.yaml"), file("nosy", "../../notes.txt")).unwrap();
    assert!(load("nosy").unwrap_err().contains("keep it beside the workflow file"));
    fs::write(near.join("big.yaml"), "#".repeat(1_000_001)).unwrap();
    assert!(load("big").unwrap_err().contains("larger than 1 MB"));
}

#[test]
fn in_a_glob_text_is_literal_and_nothing_leaves_the_root() {
    let workflow = workflow("inputs: { name: text, names: list, patterns: globs }\nphases: { a: {} }");
    let globs = |name: &str, template: &str| {
        let inputs = json!({ "name": name, "names": [name], "patterns": [name] });
        let values = Values { inputs: inputs.as_object().unwrap().clone(), ..Values::default() };
        values.globs(&workflow, &[template.to_owned()])
    };
    for template in ["{{ inputs.name }}", "{{ inputs.names }}", "{{ inputs.name }}/**"] {
        assert!(!globs("**", template).unwrap().matches("src/a".as_ref()));
        assert!(globs("**", template).unwrap().matches("**/a".as_ref()));
        assert!(globs("../up", template).is_err() && globs("/etc", template).is_err());
    }
    assert!(globs("**", "{{ inputs.patterns }}").unwrap().matches("src/a".as_ref()));
    assert!(globs("", "docs/{{ inputs.name }}").is_err());
}

#[test]
fn a_long_chain_of_elif_is_refused_before_it_exhausts_the_stack() {
    let chain =
        |length| format!("phases: {{ a: {{ prompt: '{{% if 1 %}}{}{{% endif %}}' }} }}", "{% elif 1 %}".repeat(length));
    workflow(&chain(100));
    assert!(errors(&chain(20_000)).contains("over 100 `elif`"));
}

#[test]
fn a_glob_longer_than_any_path_is_refused_before_it_is_compiled() {
    let phases = format!("phases: {{ a: {{ allow: {{ write: [{}] }} }} }}", "a".repeat(70_000));
    assert!(errors(&phases).contains("longer than 4096 bytes"));
}
