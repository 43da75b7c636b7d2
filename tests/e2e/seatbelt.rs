//! What the Seatbelt profile must allow and refuse. Only a Mac can run these.

#![cfg(target_os = "macos")]

use crate::harness::*;

/// The result of a script, which the door cannot read, so that only the kernel judges it.
fn result_of(project: &Project, script: &str) -> String {
    project.write("try.sh", script);
    let model = project.model([shell("bash -e try.sh"), say("Done.")]);
    project.hwcode("exec --preset full-auto Go").succeeds();
    assert_eq!(project.logged("session.sandbox")[0]["backend"], "seatbelt");
    model.results().remove(0)
}

#[test]
fn a_command_writes_the_project_and_not_the_home() {
    let project = Project::new();
    result_of(&project, "echo new > inside.txt; echo new > ~/outside.txt");
    assert_eq!(project.read("inside.txt"), "new\n");
    assert!(!project.home().join("outside.txt").exists());
}

#[test]
fn mktemp_and_the_cache_folders_can_be_written() {
    let script = r#"
        echo text > "$(mktemp)"
        touch "$(mktemp -d -t build)/file" "$(getconf DARWIN_USER_CACHE_DIR)/file"
        mkdir -p "$GOCACHE"
        echo all written"#;
    assert!(result_of(&Project::new(), script).contains("all written"));
}

#[test]
fn a_command_opens_a_pseudo_terminal() {
    let script = r#"python3 -c 'import os; print("terminal:", os.isatty(os.openpty()[1]))'"#;
    assert!(result_of(&Project::new(), script).contains("terminal: True"));
}

#[test]
fn a_command_cannot_read_the_environment_of_hwcode() {
    let script = r#"python3 - <<'END'
import ctypes, os
CTL_KERN, KERN_PROCARGS2 = 1, 49
def environment(pid):
    text, size = ctypes.create_string_buffer(1 << 18), ctypes.c_size_t(1 << 18)
    ctypes.CDLL(None).sysctl((ctypes.c_int * 3)(CTL_KERN, KERN_PROCARGS2, pid), 3, text, ctypes.byref(size), None, 0)
    return text.raw
print("its own:", b"PATH=" in environment(os.getpid()))
print("hwcode's:", b"canary-in" in environment(int(open("pid").read())))
END"#;
    let project = Project::new().with("try.sh", script);
    let model = project.model([shell("bash -e try.sh"), say("Done.")]);
    let start = project.script("echo $$ > pid; exec $HWCODE exec --preset full-auto Go");
    start.env("DEPLOY_TOKEN", "canary-in-the-environment").run().succeeds();
    model.results()[0].has("its own: True").has("hwcode's: False");
}
