//! Real commands under the real kernel. This program is also its own sandbox helper.

#![cfg(target_os = "linux")]
#![expect(clippy::unwrap_used, reason = "a test's set-up fails by panicking")]
#![expect(clippy::print_stdout, reason = "a failed test shows which back end it was on")]

mod commands;
mod git;
mod layers;
mod network;
mod paths;
mod programs;
mod project;
mod protected;
mod scope;
mod undo;

// The test harness owns `main`, so the helper gets its turn before that.
#[used]
#[expect(unsafe_code, reason = "a function in this section runs before `main`")]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn helper() {
        hwcode_sandbox::run_helper_if_asked();
    }
    helper
};
