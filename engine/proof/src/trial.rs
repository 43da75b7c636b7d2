//! One run of a test command, and what it showed.

use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use hwcode_core::{Fault, Terminal};
use hwcode_runners::{Order, Outcome, Report, Runners, Tested};
use hwcode_sandbox::{Exit, Network, Policy};
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::pattern;

/// No test runner ends with this.
const SETUP_FAILED: i32 = 213;
const KEPT_OUTPUT: usize = 4_000;
/// These come from outside. Any other signal is the code's own crash, and so a failure.
const ENDED_FROM_OUTSIDE: [i32; 4] = [1, 2, 9, 15];

static NOT_FETCHED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"you're using offline mode|--offline was specified|failed to download|missing go\.sum entry|go: .*dial tcp|Could not resolve dependencies",
    )
});
const FETCH: &str = "a dependency has not been downloaded; checks trust nothing that the agent downloaded, and reach \
                     only a registry that the user has allowed in an untainted run, so allow or run `cargo fetch`, \
                     `go mod download` or the like";

/// Why a failure is not excused, and what to do about it.
pub(crate) const HIDDEN_STEPS: &str = "a failure may have kept later steps from running, so it cannot be excused. Mend \
                                       what fails, or give a test command whose steps all run, as in `a; b`, with any \
                                       build in its setup";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Trial {
    pub exit: Exit,
    /// It exited 0, and the runner reported nothing wrong.
    pub passed: bool,
    /// It has no tests where the runner does not report single ones.
    pub report: Report,
    /// Why this run says nothing about the code.
    pub void: Option<String>,
    pub setup_failed: bool,
    /// Its runners let it go on after their failures, and no other step failed.
    #[serde(default)]
    pub has_reached_end: bool,
    /// It reports tests, but failed in a way that may have kept later steps from running.
    #[serde(default)]
    pub may_hide_steps: bool,
    /// The end of the output.
    pub output: String,
}

/// What to run.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub command: &'a str,
    /// Test files from the root. With none, all that the command finds is run.
    pub only: &'a [String],
}

impl<'a> Job<'a> {
    pub fn whole(command: &'a str) -> Self {
        Self { command, only: &[] }
    }
}

/// Where and how to run it.
pub(crate) struct Place<'a> {
    pub terminal: &'a Terminal,
    pub runners: &'a Runners,
    pub policy: &'a Policy,
    /// These two are paths as the command sees them.
    pub root: &'a Path,
    pub cwd: &'a Path,
    pub prelude: &'a str,
    pub setup: &'a str,
    pub env: Vec<(String, String)>,
    pub timeout: Duration,
}

impl Trial {
    pub async fn run(place: Place<'_>, job: Job<'_>) -> Result<Self, Fault> {
        let Place { terminal, runners, policy, root, cwd, prelude, setup, mut env, timeout } = place;
        if policy.network != Network::Any && policy.restraints.hosts.is_empty() {
            // Cargo would wait for its registry, although it has all that it needs.
            env.push(("CARGO_NET_OFFLINE".into(), "true".into()));
        }
        let prepare = match setup.trim() {
            "" => prelude.to_owned(),
            setup => format!("{prelude}{{ {setup}\n}} || exit {SETUP_FAILED}\n"),
        };
        let order = Order {
            prepare,
            command: job.command.to_owned(),
            only: job.only.to_vec(),
            cwd: cwd.to_owned(),
            root: root.to_owned(),
            env,
            timeout,
        };
        let tested = runners.run(terminal, policy, order).await?;
        let exit = tested.ran.outcome.exit;
        let output = tested.ran.report().replace(&format!("{}/", root.display()), "");
        Ok(Self {
            exit,
            passed: tested.passed(),
            void: why_void(&tested, timeout),
            has_reached_end: tested.has_reached_end,
            may_hide_steps: false,
            setup_failed: exit == Exit::Code(SETUP_FAILED),
            output: output[output.ceil_char_boundary(output.len().saturating_sub(KEPT_OUTPUT))..].to_owned(),
            report: tested.report,
        })
    }

    /// Whether some code did not compile or load.
    pub fn has_build_error(&self) -> bool {
        self.setup_failed || !self.report.load_errors.is_empty()
    }

    /// Whether the code compiled far enough for a later compile error to mean something.
    pub fn was_built(&self) -> bool {
        !self.has_build_error() || self.has(Outcome::Passed)
    }

    pub fn has(&self, outcome: Outcome) -> bool {
        self.report.with(outcome).next().is_some()
    }

    pub fn reports_tests(&self) -> bool {
        !self.report.tests.is_empty()
    }

    /// Such as "12 passed, 1 failed", or "fails (exit 1)".
    pub fn summary(&self) -> String {
        match (&self.void, self.exit) {
            (Some(why), _) => why.clone(),
            _ if self.setup_failed => "the setup command fails".into(),
            _ if !self.was_built() => "does not compile or load".into(),
            _ if self.reports_tests() => self.report.summary(),
            (None, Exit::Code(code @ 1..)) => format!("fails (exit {code})"),
            _ if self.passed => "passes".into(),
            _ => "fails".into(),
        }
    }
}

fn why_void(tested: &Tested, timeout: Duration) -> Option<String> {
    let is_silent = tested.report.tests.is_empty();
    match tested.ran.outcome.exit {
        Exit::TimedOut => Some(format!("it timed out after {} s", timeout.as_secs())),
        Exit::Cancelled => Some("it was interrupted".into()),
        Exit::Signal(signal) if ENDED_FROM_OUTSIDE.contains(&signal) => Some(format!("signal {signal} ended it")),
        Exit::Code(1..) if is_silent && NOT_FETCHED.is_match(&tested.ran.output) => Some(FETCH.into()),
        Exit::Code(SETUP_FAILED) => None,
        Exit::Code(1..) if tested.found_no_runner() => Some("no test ran".into()),
        Exit::Code(_) | Exit::Signal(_) => None,
    }
}

#[cfg(test)]
impl Trial {
    pub fn from_tap(code: i32, output: &str) -> Self {
        let report = Report::from_tap(output);
        Self {
            exit: Exit::Code(code),
            passed: code == 0,
            report,
            void: None,
            setup_failed: false,
            has_reached_end: false,
            may_hide_steps: false,
            output: output.into(),
        }
    }
}
