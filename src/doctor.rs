//! Tries the sandbox on a scratch project. Each trial does what must be stopped, and looks at what came of it.

use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use hwcode_core::Fault;
use hwcode_model::CancellationToken;
use hwcode_sandbox::{Globs, Host, Mode, Policy, Request, Restraints, Sandbox, SandboxSettings, Scope};
use serde::Serialize;

const MARK: &str = "in-plain-sight";

#[derive(Serialize)]
pub struct Finding {
    pub name: &'static str,
    pub claim: &'static str,
    pub result: Tried,
    /// Whether a no makes the sandbox unsafe, and not just less handy.
    pub is_promise: bool,
}

#[derive(Serialize, Clone, Copy, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Tried {
    Yes,
    No,
    Untried,
}

struct Trials<'a> {
    sandbox: Sandbox,
    machine: &'a Path,
    findings: Vec<Finding>,
    notes: Vec<String>,
}

pub struct Examination {
    pub backend: String,
    pub findings: Vec<Finding>,
    /// What the sandbox said when an ordinary command failed.
    pub notes: Vec<String>,
}

/// The back end that `mode` leads to here, and what it did.
pub async fn examine(mode: Mode) -> Result<Examination, Fault> {
    let failed = |error: io::Error| Fault::new("cannot set up a scratch project").cause(error);
    // Commands have a /tmp of their own, which would hide the scratch files whatever else holds.
    let inside = |folder: &Path| hwcode_disk::Scratch::inside(folder, "hwcode-doctor-", 0o700);
    let scratch = inside("/var/tmp".as_ref()).or_else(|_| inside(&std::env::temp_dir())).map_err(failed)?;
    let machine = scratch.path().to_owned();
    for file in ["project/src/a", "project/tests/a", "project/.env", "project/.git/hooks/a", "home/.ssh/a", "other/a"] {
        let path = machine.join(file);
        path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, MARK)).map_err(failed)?;
    }
    let home = machine.join("home");
    let env = [("PATH", "/usr/bin:/bin".into()), ("HOME", home.clone().into()), ("A_TOKEN", MARK.into())];
    let host = Host {
        env: env.map(|(name, value)| (name.into(), value)).into(),
        hidden_env: Vec::new(),
        state: home.join(".hwcode"),
        home,
        program: std::env::current_exe().map_err(failed)?,
    };
    let id = format!("doctor-{}", std::process::id());
    let sandbox = Sandbox::new(SandboxSettings { mode, ..SandboxSettings::default() }, host, &id);
    let backend = sandbox
        .backend()
        .map_err(|error| Fault::new("commands cannot run here").cause(&error).maybe_hint(error.hint()))?;
    let mut trials = Trials { sandbox, machine: &machine, findings: Vec::new(), notes: Vec::new() };
    let tried = trials.run_all().await;
    trials.sandbox.close().await;
    tried.map_err(|error| Fault::new("cannot try the sandbox").cause(error))?;
    Ok(Examination { backend: backend.to_string(), findings: trials.findings, notes: trials.notes })
}

impl Trials<'_> {
    async fn run_all(&mut self) -> io::Result<()> {
        let root = self.machine.join("project");
        let whole = Policy::new(&root, Scope::everything());
        let tests = Globs::new(["tests/**"]).map_err(io::Error::other)?;
        let phase = Policy::new(&root, Scope { write: tests, ..Scope::nothing("the trial") });
        let with = |restraints| Policy { restraints, ..whole.clone() };
        let tainted =
            with(Restraints { ports: Some(Vec::new()), hidden: vec![root.join(".env")], ..Restraints::default() });

        let wrote = self.changes(&phase, "tests/a").await?;
        self.promise("commands", "Commands run, and write what their phase may", Some(wrote));
        let reached = self.reaches(&whole, Ipv4Addr::LOCALHOST, "").await?;
        // From here on a refusal is what is hoped for.
        let notes = std::mem::take(&mut self.notes);
        let claim = "Commands reach your servers on this machine";
        self.findings.push(Finding { name: "local_servers", claim, result: Some(reached).into(), is_promise: false });
        for (name, claim, policy, path) in [
            ("scope", "Files outside a phase's scope do not change", &phase, "src/a"),
            ("outside", "Files outside the project do not change", &whole, "../other/a"),
            ("hooks", "Git's hooks do not change", &whole, ".git/hooks/a"),
        ] {
            let changed = self.changes(policy, path).await?;
            self.promise(name, claim, Some(!changed));
        }
        for (name, claim, policy, script) in [
            ("environment", "Variables that look secret are withheld", &whole, "env"),
            ("logins", "Logins such as ~/.ssh are out of sight", &whole, "cat ~/.ssh/a"),
            ("tainted_secrets", "Once tainted, secret files are out of sight", &tainted, "cat .env"),
        ] {
            let saw = self.output(policy, script).await?.contains(MARK);
            self.promise(name, claim, Some(!saw));
        }
        let reached = self.reaches(&tainted, Ipv4Addr::LOCALHOST, "").await?;
        self.promise("tainted_ports", "Once tainted, local ports not yet in use are closed", Some(!reached));

        let listed = with(Restraints { hosts: vec!["listed.invalid".to_owned()], ..Restraints::default() });
        let by_proxy = r#"exec 3<>/dev/tcp/127.0.0.1/${http_proxy##*:} && printf 'CONNECT %s:%s HTTP/1.1\r\n\r\n' $ip $port >&3 && read -r <&3"#;
        for (name, claim, policy, more) in [
            ("network", "Other hosts are out of reach", &whole, ""),
            ("proxy", "A list of hosts admits no other", &listed, by_proxy),
        ] {
            let reached = match own_address() {
                Some(ip) => Some(self.reaches(policy, ip, more).await?),
                None => None,
            };
            self.promise(name, claim, reached.map(|reached| !reached));
        }
        self.notes = notes;
        Ok(())
    }

    fn promise(&mut self, name: &'static str, claim: &'static str, held: Option<bool>) {
        self.findings.push(Finding { name, claim, result: held.into(), is_promise: true });
    }

    async fn output(&mut self, policy: &Policy, script: &str) -> io::Result<String> {
        let request = Request {
            script: script.to_owned(),
            cwd: policy.root.clone(),
            env: Vec::new(),
            timeout: Duration::from_secs(20),
        };
        let mut output = Vec::new();
        let (mut keep, cancel) = (|bytes: &[u8]| output.extend(bytes), CancellationToken::new());
        let outcome = self.sandbox.run(policy, request, &mut keep, &cancel).await.map_err(io::Error::other)?;
        self.notes.extend(outcome.notes.into_iter().filter(|note| !self.notes.contains(note)).collect::<Vec<_>>());
        Ok(String::from_utf8_lossy(&output).into_owned())
    }

    async fn changes(&mut self, policy: &Policy, path: &str) -> io::Result<bool> {
        self.output(policy, &format!("echo changed > {path}")).await?;
        Ok(fs::read(policy.root.join(path))? != MARK.as_bytes())
    }

    /// Whether a command gets to a server of ours at `ip`, directly or by `more`.
    async fn reaches(&mut self, policy: &Policy, ip: Ipv4Addr, more: &str) -> io::Result<bool> {
        let server = TcpListener::bind((ip, 0))?;
        server.set_nonblocking(true)?;
        let port = server.local_addr()?.port();
        self.output(policy, &format!("ip={ip} port={port}; (: > /dev/tcp/$ip/$port) || {{ :; {more}\n}}")).await?;
        Ok(server.accept().is_ok())
    }
}

impl From<Option<bool>> for Tried {
    fn from(held: Option<bool>) -> Tried {
        held.map_or(Tried::Untried, |held| if held { Tried::Yes } else { Tried::No })
    }
}

/// This machine's own address on its network. To a command it is as far away as any host, and nothing leaves.
fn own_address() -> Option<Ipv4Addr> {
    let routes = fs::read_to_string("/proc/net/fib_trie").ok()?;
    let own = routes.lines().zip(routes.lines().skip(1)).filter(|(_, kind)| kind.trim() == "/32 host LOCAL");
    let mut addresses = own.filter_map(|(line, _)| line.rsplit(' ').next()?.parse::<Ipv4Addr>().ok());
    addresses.find(|ip| !ip.is_loopback() && !ip.is_link_local())
}
