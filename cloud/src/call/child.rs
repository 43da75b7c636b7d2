//! Starts a CLI in a room, as the account.

use std::path::Path;
use std::time::Duration;

use hwcode_core::{Fault, Link, excerpt};
use hwcode_sandbox::{Exit, Program, Stream};
use serde_json::Value;

use super::search;
use crate::account::Environment;
use crate::catalog::{Cli, Login};
use crate::{Account, Cloud, Connection, Room};

const LARGEST_OUTPUT: usize = 32 << 20;
pub(crate) const LONGEST_CHECK: Duration = Duration::from_secs(120);

/// What a CLI printed. It is not masked yet.
pub struct Captured {
    pub exit: Exit,
    pub stdout: String,
    pub stderr: String,
    /// The end of the output was dropped.
    pub is_cut: bool,
}

/// A CLI that is ready to run: found, and logged in.
pub(crate) struct Child<'a> {
    pub room: Room,
    cli: &'static Cli,
    path: std::path::PathBuf,
    env: Environment,
    link: &'a Link,
    account: &'a Account,
}

impl Captured {
    pub(crate) fn succeeded(&self, cli: &Cli) -> bool {
        let mut marks = cli.output.errors.0.iter();
        let is_marked = marks.any(|mark| self.stdout.trim_start().starts_with(mark) || self.stderr.contains(mark));
        let is_error = |json: Value| ["error_code", "error"].iter().any(|key| !json[key].is_null());
        let is_error = !cli.output.errors.0.is_empty() && self.json().is_some_and(is_error);
        self.exit == Exit::Code(0) && !is_marked && !is_error
    }

    /// Some CLIs add a line of advice after the JSON.
    pub(crate) fn json(&self) -> Option<Value> {
        let text = self.stdout.trim_start();
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
        let first = values.next()?.ok().filter(|_| text.starts_with(['{', '[']))?;
        let rest = text[values.byte_offset()..].trim();
        (rest.is_empty() || first.get("error_code").is_some()).then_some(first)
    }

    pub(crate) fn complaint(&self) -> &str {
        [&self.stderr, &self.stdout].into_iter().map(|text| text.trim()).find(|text| !text.is_empty()).unwrap_or("")
    }
}

impl<'a> Child<'a> {
    /// The inner error is a login that the provider refused.
    pub async fn new(
        cloud: &Cloud,
        link: &'a Link,
        account: &'a Account,
        cli: &'static Cli,
    ) -> Result<Result<Self, Captured>, Fault> {
        let path = cloud.find_program(link, &cli.program, &cli.install)?;
        let room = Room::new(&cloud.host.state)?;
        let env = cloud.base_env(link, &room, &cli.passes.0);
        let mut child = Self { room, cli, path, env, link, account };
        if !cli.without_keys {
            child.env.extend(account.furnish(&child.room)?);
            if let Some(login) = &account.provider.access().login
                && let Some(refusal) = child.log_in(cloud, login).await?
            {
                return Ok(Err(refusal));
            }
        }
        Ok(Ok(child))
    }

    async fn log_in(&self, cloud: &Cloud, login: &Login) -> Result<Option<Captured>, Fault> {
        let (account, home) = (self.account, &self.room.home);
        if let Some(files) = cloud.logins().get(&account.profile.id) {
            return files.iter().try_for_each(|(name, bytes)| self.room.put(name, bytes).map(drop)).map(|()| None);
        }
        let own = account.provider.cli();
        let path = cloud.find_program(self.link, &own.program, &own.install)?;
        for argv in &login.commands {
            let args: Vec<String> = argv.iter().map(|word| account.fill(word, home)).collect();
            // The profile lacks a field for this one, as when it stands for the user's own login.
            if args.iter().any(String::is_empty) {
                continue;
            }
            let ran = self.start(&path, args, Path::new(""), Vec::new(), LONGEST_CHECK).await?;
            if !ran.succeeded(own) {
                return Ok(Some(ran));
            }
        }
        let read = |name: &String| Some((name.clone(), std::fs::read(home.join(name)).ok()?.into()));
        cloud.logins().insert(account.profile.id.clone(), login.leaves.iter().filter_map(read).collect());
        Ok(None)
    }

    /// `inside` is where it starts, from the top of its empty folder.
    pub async fn run(
        &self,
        mut args: Vec<String>,
        inside: &Path,
        stdin: Vec<u8>,
        timeout: Duration,
    ) -> Result<Captured, Fault> {
        if self.cli.provider.is_some() {
            let flag = |word: &str| word.split('=').next().unwrap_or_default().to_owned();
            let missing: Vec<_> =
                self.account.args().filter(|own| args.iter().all(|it| flag(it) != flag(own))).collect();
            // Before the model's flags, the last of which could take one of these for its value.
            let at = args.iter().position(|word| word.starts_with('-')).unwrap_or(args.len());
            args.splice(at..at, missing);
        }
        self.start(&self.path, args, inside, stdin, timeout).await
    }

    /// A program that is built on the provider's SDK, in place of the CLI.
    pub async fn run_other(
        &mut self,
        path: &Path,
        args: Vec<String>,
        inside: &Path,
        timeout: Duration,
    ) -> Result<Captured, Fault> {
        self.env.extend(self.account.sdk_env(&self.room));
        self.start(path, args, inside, Vec::new(), timeout).await
    }

    async fn start(
        &self,
        path: &Path,
        args: Vec<String>,
        inside: &Path,
        stdin: Vec<u8>,
        timeout: Duration,
    ) -> Result<Captured, Fault> {
        let (Self { room, link, .. }, cwd) = (self, self.room.work.join(inside));
        std::fs::create_dir_all(&cwd).map_err(|error| Fault::io("create", &cwd, &error))?;
        let args = args.into_iter().map(Into::into).collect();
        let program = Program {
            path: path.into(),
            args,
            env: self.env.clone(),
            cwd,
            stdin,
            folder: room.folder.clone(),
            timeout,
        };
        let (mut stdout, mut stderr, mut is_cut) = (Vec::new(), Vec::new(), false);
        let mut take = |stream, bytes: &[u8]| match if stream == Stream::Out { &mut stdout } else { &mut stderr } {
            kept if kept.len() < LARGEST_OUTPUT => kept.extend(bytes),
            _ => is_cut = true,
        };
        let exit = link.sandbox.run_program(link.root(), program, &mut take, &link.cancel).await;
        let exit = exit.map_err(|error| {
            Fault::new(format!("cannot run `{}`", path.display())).cause(&error).maybe_hint(error.hint())
        })?;
        Ok(Captured { exit, stdout: room.unnamed(&stdout), stderr: room.unnamed(&stderr), is_cut })
    }
}

impl Cloud {
    /// Asks the provider whose credentials these are. The inner error is its refusal, redacted.
    pub async fn validate(&self, link: &Link, account: &Account) -> Result<Result<Connection, String>, Fault> {
        let (cli, access) = (account.provider.cli(), account.provider.access());
        let refusal = |ran: &Captured| match ran.exit {
            Exit::TimedOut => "there was no answer in two minutes".to_owned(),
            _ => excerpt(&link.redactor.redact(ran.complaint()), 1_000),
        };
        let child = match Child::new(self, link, account, cli).await? {
            Ok(child) => child,
            Err(ran) => return Ok(Err(refusal(&ran))),
        };
        if let Some(known) = &access.recognise {
            let ran = child.start(&child.path, known.argv.clone(), Path::new(""), Vec::new(), LONGEST_CHECK).await?;
            if !ran.stdout.contains(&known.prints) {
                return Err(Fault::new(format!("{} is not {}'s CLI", child.path.display(), account.provider.title))
                    .cause(format!(
                        "it does not call itself {}, so it is another program of the same name",
                        known.prints
                    ))
                    .hint(format!("install it ({}) and put it first on PATH", cli.install)));
            }
        }
        let fill = |text: &String| account.fill(text, &child.room.home);
        let args = access.validate.argv.iter().map(fill).collect();
        let ran = child.run(args, Path::new(""), Vec::new(), LONGEST_CHECK).await?;
        let json = ran.json().filter(|_| ran.succeeded(cli));
        let found =
            |query| Some(link.redactor.redact(search(&fill(query), json.as_ref()?).ok()?.as_str()?).into_owned());
        let connection = |(id, identity)| Connection {
            provider: account.provider.name.into(),
            profile: account.profile.id.clone(),
            region: account.profile.region.clone(),
            account: id,
            identity,
        };
        Ok(found(&access.validate.account)
            .zip(found(&access.validate.identity))
            .map(connection)
            .ok_or_else(|| refusal(&ran)))
    }
}
