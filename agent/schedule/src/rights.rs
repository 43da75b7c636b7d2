//! What a task was made with. It runs with no more, whatever the settings have become since.

use hwcode_guard::{GuardSettings, Preset, Rule};
use hwcode_sandbox::{Mode, SandboxSettings};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Rights {
    pub preset: Preset,
    pub sandbox: SandboxSettings,
    pub guard: GuardSettings,
    /// Names of tools, and of whole servers.
    pub tools: Vec<String>,
    /// The session that made it had read what a stranger wrote.
    pub is_tainted: bool,
    /// What its workflow asked for. Each completes "It …".
    pub asks: Vec<String>,
}

impl Rights {
    /// What both these and `now` allow.
    pub fn meet(&self, mut now: Self) -> Self {
        fn keep_shared<T: PartialEq>(now: &mut Vec<T>, then: &[T]) {
            now.retain(|item| then.contains(item));
        }
        now.preset = now.preset.min(self.preset);
        now.is_tainted |= self.is_tainted;
        now.guard.deny.extend(now.tools.extract_if(.., |tool| !self.tools.contains(tool)).map(Rule::Tool));
        if now.sandbox.mode == Mode::Off {
            now.sandbox.mode = self.sandbox.mode;
        }
        now.sandbox.network = now.sandbox.network.min(self.sandbox.network);
        keep_shared(&mut now.sandbox.env, &self.sandbox.env);
        keep_shared(&mut now.sandbox.read, &self.sandbox.read);
        keep_shared(&mut now.sandbox.sockets, &self.sandbox.sockets);
        keep_shared(&mut now.guard.allow, &self.guard.allow);
        now.guard.ask.extend_from_slice(&self.guard.ask);
        now.guard.deny.extend_from_slice(&self.guard.deny);
        now.guard.secret_files.extend_from_slice(&self.guard.secret_files);
        now.guard.runs_later.extend_from_slice(&self.guard.runs_later);
        now.guard.taint |= self.guard.taint;
        now
    }
}
