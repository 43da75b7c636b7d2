//! A small project with a home folder of its own, and ways to run a test as someone or somewhere else.

use std::ffi::OsString;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use hwcode_journal::{Purpose, Recorder, Undone, undo};
use hwcode_sandbox::*;
use tokio_util::sync::CancellationToken;

pub const CONFINING: [Mode; 2] = [Mode::Namespaces, Mode::Landlock];
pub const EVERY_MODE: [Mode; 3] = [Mode::Namespaces, Mode::Landlock, Mode::Off];
const RERUN: &str = "SANDBOX_TEST_RERUN";

pub struct Project {
    pub sandbox: Sandbox,
    pub runtime: tokio::runtime::Runtime,
    pub root: PathBuf,
    pub home: PathBuf,
    pub base: tempfile::TempDir,
}

#[derive(Debug)]
pub struct Ran {
    pub text: String,
    pub outcome: Outcome,
}

impl Ran {
    #[track_caller]
    pub fn succeeds(self) -> Ran {
        assert_eq!((self.outcome.exit, &self.outcome.refused), (Exit::Code(0), &vec![]), "{}", self.text);
        self
    }

    #[track_caller]
    pub fn refuses(self, words: &str) -> Ran {
        assert!(self.outcome.refused.iter().any(|refusal| refusal.to_string().contains(words)), "{words}: {self:#?}");
        self
    }
}

pub fn globs(patterns: &[&str]) -> Globs {
    Globs::new(patterns.iter().copied()).unwrap()
}

pub fn phase(write: &[&str]) -> Scope {
    Scope { write: globs(write), ..Scope::nothing("phase `tests`") }
}

pub fn put(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

impl Project {
    pub fn new(mode: Mode) -> Project {
        Project::with(mode, |_, _| {})
    }

    pub fn with(mode: Mode, adjust: impl FnOnce(&mut SandboxSettings, &mut Host)) -> Project {
        let base = tempfile::tempdir_in("/tmp").unwrap();
        let (root, home) = (base.path().join("project"), base.path().join("home"));
        put(&root.join("src/cart.py"), "total = 1\n");
        put(&root.join("tests/test_cart.py"), "assert True\n");
        put(&home.join(".gitconfig"), "[user]\nname = T\nemail = t@example.com\n[init]\ndefaultBranch = main\n");
        let env = vec![("PATH".into(), "/usr/local/bin:/usr/bin:/bin".into()), ("HOME".into(), home.clone().into())];
        let (state, program) = (home.join(".hwcode"), std::env::current_exe().unwrap());
        let mut host = Host { env, hidden_env: vec![], home: home.clone(), state, program };
        let mut settings = SandboxSettings { mode, ..SandboxSettings::default() };
        adjust(&mut settings, &mut host);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let sandbox = Sandbox::new(settings, host, "test");
        sandbox.use_journal(home.join(".hwcode/journal"));
        Project { sandbox, runtime, root, home, base }
    }

    /// Takes back the journal of this name, and records that in another.
    pub fn undo(&self, journal: &str, into: &str) -> Undone {
        let (state, purpose) = (self.home.join(".hwcode"), Purpose::Undo { limit: u64::MAX });
        undo(&[state.join(journal)], purpose, &mut Recorder::open(&state.join(into), purpose).unwrap()).unwrap()
    }

    /// Ends the session, which takes back the build output that is on loan.
    pub fn close(&self) {
        self.runtime.block_on(self.sandbox.close());
    }

    pub fn in_git(mode: Mode) -> Project {
        let project = Project::new(mode);
        project.as_user("git init -q && git add . && git commit -qm first");
        project
    }

    /// Runs a script outside the sandbox.
    pub fn as_user(&self, script: &str) -> String {
        let env = [("PATH".into(), "/usr/local/bin:/usr/bin:/bin".into()), ("HOME".into(), self.home.clone().into())];
        succeed(spawn::command("/bin/bash", &env).args(["-c", script]).current_dir(&self.root))
    }

    pub fn write(&self, path: &str, text: &str) {
        put(&self.root.join(path), text);
    }

    pub fn read(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.root.join(path)).ok()
    }

    pub fn has(&self, path: &str) -> bool {
        self.root.join(path).symlink_metadata().is_ok()
    }

    pub fn policy(&self, scope: &Scope) -> Policy {
        Policy::new(&self.root, scope.clone())
    }

    pub fn request(&self, script: &str) -> Request {
        Request { script: script.into(), cwd: self.root.clone(), env: vec![], timeout: Duration::from_secs(120) }
    }

    pub fn sh(&self, script: &str) -> Ran {
        self.run(&Scope::everything(), script)
    }

    pub fn run(&self, scope: &Scope, script: &str) -> Ran {
        self.under(&self.policy(scope), script)
    }

    pub fn under(&self, policy: &Policy, script: &str) -> Ran {
        self.send(policy, self.request(script))
    }

    pub fn send(&self, policy: &Policy, request: Request) -> Ran {
        let (mut bytes, cancel) = (Vec::<u8>::new(), CancellationToken::new());
        let outcome = self.runtime.block_on(self.sandbox.run(policy, request, &mut |more| bytes.extend(more), &cancel));
        Ran { text: String::from_utf8_lossy(&bytes).into(), outcome: outcome.unwrap() }
    }

    /// A command that sleeps, and that `sleepers` can tell from all others on the machine.
    pub fn sleeper(&self) -> String {
        format!("bash -c 'exec -a \"$0\" sleep 600' {}", self.marker())
    }

    fn marker(&self) -> String {
        format!("sleeper{}", self.base.path().file_name().unwrap().display())
    }

    pub fn sleepers(&self) -> usize {
        let lines =
            fs::read_dir("/proc").unwrap().filter_map(|entry| fs::read(entry.ok()?.path().join("cmdline")).ok());
        lines.filter(|line| line.starts_with(self.marker().as_bytes())).count()
    }
}

#[track_caller]
pub fn eventually(what: &str, condition: impl Fn() -> bool) {
    let holds = (0..3000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        condition()
    });
    assert!(holds, "never happened: {what}");
}

fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{text}");
    text
}

/// What the test that started this one passed to `rerun`.
pub fn rerun_note() -> Option<OsString> {
    std::env::vars_os().find(|(name, _)| name == RERUN).map(|(_, note)| note)
}

/// Makes `command`, which ends in this program, run the current test again.
pub fn rerun<'a>(command: &'a mut Command, note: &Path) -> &'a mut Command {
    command.args(["--exact", std::thread::current().name().unwrap(), "--nocapture"]).env(RERUN, note).current_dir("/")
}

fn passes_again(command: &mut Command) {
    let text = succeed(rerun(command, Path::new("again")));
    assert!(text.contains("1 passed"), "{text}");
}

/// Runs the story for each mode, and for root once more as an ordinary user.
pub fn for_each(modes: &[Mode], story: impl Fn(Mode)) {
    for mode in modes {
        println!("mode: {mode:?}");
        story(*mode);
    }
    if rustix::process::geteuid().is_root() && rerun_note().is_none() {
        passes_again(spawn::command("/proc/self/exe", &[]).uid(65534).gid(65534));
    }
}

/// Runs the story with a loopback of its own and no other network, after `prepare` has run as root there.
pub fn on_a_machine_apart(prepare: &str, story: impl FnOnce()) {
    if rerun_note().is_some() {
        return story();
    }
    let mut command = spawn::command("unshare", &[("PATH".into(), "/usr/sbin:/usr/bin:/sbin:/bin".into())]);
    command.args(["-rnm", "sh", "-ec", &format!("ip link set lo up; {prepare}\nexec \"$@\""), "sh"]);
    passes_again(command.arg(std::env::current_exe().unwrap()));
}
