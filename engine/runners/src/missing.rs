//! Tells a command that could not start its tests from one whose tests failed.

use hwcode_core::Ran;
use hwcode_sandbox::Exit;

/// What a runner prints when no test could run at all, though its exit code is that of a failed test.
const NO_RUNNER: [&str; 15] = [
    "No module named pytest",
    "No module named 'pytest'",
    "No module named nose",
    "no tests ran",
    "NO TESTS RAN",
    "Missing script:",
    "Could not read package.json",
    "could not determine executable to run",
    "No tests found",
    "No test files found",
    "could not find `Cargo.toml`",
    "error: no such command",
    "error: no test target named",
    "go.mod file not found",
    "No rule to make target",
];

/// Whether a command failed because there was no test runner, or no test for it.
pub fn missing_runner(ran: &Ran) -> bool {
    // Only at the end: further up it may be the very bug that a test shows.
    let mut last_lines = ran.output.lines().rev().filter(|line| !line.trim().is_empty()).take(2);
    matches!(ran.outcome.exit, Exit::Code(126 | 127))
        || NO_RUNNER.iter().any(|words| ran.output.contains(words))
        || last_lines.any(says_not_found)
        || ran.output.contains("requireStack: []")
}

/// Whether a shell, `make` or an interpreter says that what it was to start is not there. A script or a Makefile
/// around the runner hides the exit code that would tell.
fn says_not_found(line: &str) -> bool {
    let Some((speaker, said)) = line.trim_end().split_once(": ") else { return false };
    match speaker.rsplit('/').next().unwrap_or_default() {
        name if name.contains(' ') => false,
        name if name.starts_with("make") => said.ends_with("] Error 127"),
        name if name.starts_with("python") => {
            said.starts_with("No module named") || said.starts_with("can't open file")
        }
        name if name.ends_with("sh") => said.ends_with("not found") || said.starts_with("0: cannot open"),
        _ => false,
    }
}
