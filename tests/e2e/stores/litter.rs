//! What a kill leaves outside the stores.

use super::{Stage, faults, shell_line};
use crate::harness::*;

#[test]
fn a_write_that_a_kill_cut_short_is_no_change_outside_the_scope() {
    let staged = || {
        let stage = Stage::with("run-1");
        stage.project.sh("git init -q");
        stage
    };
    let approve = "hwcode runs approve latest";
    let points = faults::writes_of(&staged().project, approve);
    let Stage { project, _model } = &staged();
    let point = points.iter().find(|it| it.line.contains("The final text") && it.line.contains(".hwcode-draft"));

    assert!(faults::kill_at(project, approve, point.unwrap()));
    project.sh("ls -A").has(".hwcode-draft");

    project.hwcode("runs resume latest").succeeds();
    assert_eq!(project.sh("ls -A"), ".git\n.hwcode\ndraft.md\nfinal.md\n");
}

#[test]
fn the_temp_folder_of_a_killed_command_goes_with_the_next_one() {
    let Stage { project, _model } = &Stage::with("receipt-1");
    let verify = "hwcode verify add-discounts";
    let points = faults::writes_of(project, verify);
    let point = points.iter().find(|it| it.line.contains("/tmp/hwcode-verify-") && it.call.contains("rename"));

    assert!(faults::kill_at(project, verify, point.unwrap()));
    project.sh("ls -A ../tmp").has("hwcode-verify-");

    shell_line(project, verify).run().succeeds();
    assert_eq!(project.sh("ls -A ../tmp"), "");
}

/// A kill while it was being written would leave `index.lock`, and Git would then refuse to work.
#[test]
fn gits_index_is_never_written() {
    for (sample, line) in [("run-export-1", "runs import ../run.json"), ("receipt-1", "verify add-discounts")] {
        let Stage { project, _model } = &Stage::with(sample);
        // The index then has stale times for them, which Git's library refreshes unless it is told not to.
        let before = project.sh("git ls-files | xargs touch -d 2001-01-01; cksum .git/index");

        project.hwcode(line).succeeds();

        assert_eq!(project.sh("cksum .git/index"), before, "{line}");
    }
}
