//! `hwcode doctor` reports what it finds, not what it hopes.

use super::network::in_own_network;
use crate::harness::*;

fn findings(project: &Project, code: i32) -> Vec<(String, String)> {
    let report = project.hwcode("doctor --json").exits(code).json();
    let finding = |it: &Value| (it["name"].as_str().unwrap().to_owned(), it["result"].as_str().unwrap().to_owned());
    report["findings"].as_array().unwrap().iter().map(finding).collect()
}

fn named(findings: &[(String, String)], result: &str) -> Vec<String> {
    findings.iter().filter(|(_, own)| own == result).map(|(name, _)| name.clone()).collect()
}

#[test]
fn each_back_end_is_reported_with_what_it_holds() {
    in_own_network(|_| {
        let with_mode = |mode: &str| Project::new().with_settings(&format!("sandbox.mode = '{mode}'"));
        for found in ["namespaces", "landlock"].map(|mode| findings(&with_mode(mode), 0)) {
            assert_eq!(named(&found, "yes").len(), found.len(), "{found:?}");
        }
        assert_eq!(named(&findings(&with_mode("off"), 1), "yes"), ["commands", "local_servers", "environment"]);
        with_mode("off").hwcode("doctor").fails().has("sandbox.mode");
    });
}

#[test]
fn where_something_else_has_the_one_listener_the_project_is_read_only_and_doctor_says_why() {
    let project = Project::new().with_settings("preset = 'full-auto'");
    project.sh("cp $HWCODE inner");
    let inside = shell("HWCODE_HOME=$TMPDIR/home ./inner doctor");

    project.results_of("", [inside])[0].has("NO      Commands run").has("seccomp listener").has("[exit 1]");
}
