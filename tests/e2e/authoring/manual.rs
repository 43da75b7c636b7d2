//! Follows each page as a reader would. A block that starts with a file's name is saved there, any other YAML must be a
//! valid workflow, a diff is applied, and a console block must print what the page shows.

use hwcode_engine::definition::vocabulary::{ALLOW, BUDGET, CHECK, FIELD, GATE, PHASE, POWER, WORKFLOW};

use crate::harness::*;

/// Each fenced block's language and text.
pub fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("\n```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

fn follow(page: &str) {
    let project = Project::new().in_git();
    for (language, text) in blocks(page) {
        match (language, text.strip_prefix("# ").and_then(|text| text.split_once('\n'))) {
            ("yaml", Some((path, _))) => project.write(&path.replace("~/", "../home/"), format!("{text}\n")),
            ("yaml", None) => {
                let head = if text.starts_with("version:") { "" } else { "version: 1\nname: snippet\n" };
                project.write("../snippet.yaml", format!("{head}{text}\n"));
                project.hwcode("workflow check ../snippet.yaml").succeeds();
            }
            ("diff", _) => apply(&project, text),
            ("console", _) => format!("\n{text}").split("\n$ ").skip(1).for_each(|step| replay(&project, step)),
            // These need a model or a run, so only their words and options are tried.
            ("sh", _) => {
                let commands = text.lines().filter_map(|line| line[7..].split(" #").next());
                commands.for_each(|command| drop(project.hwcode(&format!("{command} --help")).succeeds()))
            }
            _ => panic!("nothing checks this block:\n{text}"),
        }
    }
}

fn apply(project: &Project, diff: &str) {
    let mut hunks = diff.split("\n@@\n");
    let path = hunks.next().unwrap().strip_prefix("--- ").unwrap();
    for hunk in hunks {
        let side = |other| {
            hunk.lines()
                .filter(|line| !line.starts_with(other))
                .map(|line| format!("{}\n", &line[1..]))
                .collect::<String>()
        };
        project.write(path, project.read(path).has(side('+')).replacen(&side('+'), &side('-'), 1));
    }
}

fn replay(project: &Project, step: &str) {
    let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
    let outcome = project.script(&format!("hwcode() {{ \"$HWCODE\" \"$@\" 2>&1; }}; {command}")).run();
    assert_eq!(outcome.stdout.replace(&project.path("../home"), "~").trim_end(), shown, "{command}");
    outcome.exits(if shown.starts_with("error: ") { 2 } else { 0 });
}

#[test]
fn the_tutorial_leads_to_a_proved_and_tested_workflow() {
    follow(include_str!("../../../docs/writing-workflows.md"));
}

#[test]
fn the_reference_is_true() {
    follow(include_str!("../../../docs/workflows.md"));
}

#[test]
fn the_reference_has_every_key_of_a_workflow_and_a_phase() {
    for key in [WORKFLOW, PHASE, ALLOW, GATE, BUDGET, FIELD, CHECK, POWER].into_iter().flatten() {
        include_str!("../../../docs/workflows.md").has(format!("`{}", key.name));
    }
}

#[test]
fn the_page_on_policies_is_true() {
    follow(include_str!("../../../docs/policy.md"));
}

#[test]
fn the_page_on_ci_names_real_commands() {
    follow(include_str!("../../../docs/ci.md"));
}
