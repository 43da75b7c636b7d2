//! docs/limits.md: the forms in which people save files, and how large each input may be.

mod forms;
mod limits;
mod probes;
mod served;

use crate::harness::*;

const WORKFLOW_FILE: &str = ".hwcode/workflows/w.yaml";
const WORKFLOW: &str = "version: 1\nname: w\ndescription: Café\nphases:\n  a:\n    run: 'true'\n";
const TESTS: &str = "version: 1\ntests:\n  Café:\n    expect: { status: done }\n";
const HOOKS: &str = "version = 1\nname = 'p'\n[[hooks]]\non = 'before_turn'\nrun = 'echo Café; exit 2'\n";
const TASK: &str = "name = 'Café'\nprompt = 'Go'\n[[expect]]\nkind = 'file_exists'\npath = 'a'\n";
const SKILL: &str = "---\ndescription: Café\n---\nGo.\n";
const SPEC: &str = "### R1: Café\nAcceptance: `1k` gives 1000\n";
const SPEC_CHECK: &str = "phases: { a: { run: 'true', checks: [spec_requirements: { spec: s }] } }";
const KEY: &str = "{\n\"type\": \"service_account\", \"project_id\": \"p\",\n\
    \"private_key\": \"dummy\", \"client_email\": \"Café\"\n}\n";

/// Has a vault's password at hand.
fn with_password(project: &Project, line: &str) -> Launch {
    if !project.exists("../password") {
        project.write("../password", "a dummy password\n");
    }
    project.launch(line).env("HWCODE_VAULT_PASSWORD_FILE", &project.path("../password"))
}
