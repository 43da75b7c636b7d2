//! Runs the steps of `steps.sh` on a Runner or in the sandbox. Each is one round trip, whatever the number of files.

mod listing;
mod local;
mod remote;
mod reply;

use std::path::PathBuf;
use std::time::Duration;

use hwcode_cloud::{Captured, Existence, Lookup, Provider, Room};
use hwcode_core::{Fault, Link, excerpt};
use hwcode_sandbox::Exit;
pub(crate) use listing::{Listing, tampered};
pub use local::sweep;
pub(crate) use remote::Connections;
use remote::Remote;
pub use remote::inspect;
pub(crate) use reply::Reply;

use crate::record::{Folder, Record};
use crate::runner::{LOCAL, Trouble};
use crate::{TOOL, Terraform};

const STEPS: &str = include_str!("steps.sh");
/// The only command line. All else comes on its input, so that no login shell reads it and no process list shows it.
const BOOT: &str = r#"IFS= read -r script; eval "$(printf %b "$script")""#;
/// The pauses before each new connection, in seconds.
const PAUSES: [u64; 8] = [0, 1, 2, 4, 8, 15, 15, 15];

#[derive(Default)]
pub(crate) struct Step<'s> {
    pub name: &'s str,
    pub values: &'s [(&'s str, &'s str)],
    pub input: &'s [u8],
}

impl<'s> Step<'s> {
    pub fn named(name: &'s str) -> Self {
        Self { name, ..Self::default() }
    }

    /// The script on one line, then the step's own input.
    fn request(&self, shared: &[(&str, &str)]) -> (Vec<u8>, Reply) {
        let mark = format!("hwcode-{:032x}", u128::from_le_bytes(hwcode_vault::random()));
        let unset = ["base", "room", "options", "workspace", "region_variables"].map(|name| (name, ""));
        let values = unset.iter().chain(shared).chain(self.values).copied().chain([("mark", &*mark)]);
        let assignments: String =
            values.map(|(name, value)| format!("{name}='{}'\n", value.replace('\'', r"'\''"))).collect();
        let line = format!("{assignments}{STEPS}{}", self.name).replace('\\', r"\\").replace('\n', r"\n");
        ([line.as_bytes(), b"\n", self.input].concat(), Reply::new(&mark))
    }
}

/// Which of the two programs to use, given what `probe` found at `place`.
fn choose_program(found: &str, wanted: &str, place: &str) -> Result<String, Fault> {
    let has = |name: &&str| found.lines().any(|line| line == *name);
    let lacks = |what: &str, why: &str| {
        Fault::new(format!("{place} lacks {what}"))
            .cause(why)
            .hint("install it there, on the PATH of a shell that is not interactive")
    };
    let program = match wanted {
        "terraform" | "tofu" => Some(wanted).filter(has).ok_or_else(|| {
            lacks(&format!("`{wanted}`"), "the setting `terraform.program` or a .tofu file asks for that program")
        }),
        _ => ["terraform", "tofu"]
            .into_iter()
            .find(has)
            .ok_or_else(|| lacks("Terraform or OpenTofu", "there is neither `terraform` nor `tofu`")),
    }?;
    let tools = [("tar", "it unpacks the upload"), ("sha256sum", "it verifies the upload")];
    tools
        .iter()
        .find(|(name, _)| !has(name))
        .map_or(Ok(program.into()), |(name, why)| Err(lacks(&format!("`{name}`"), why)))
}

/// One plan's private folder.
pub(crate) struct Job<'j> {
    terraform: &'j Terraform,
    link: &'j Link,
    pub folder: Folder,
    /// The keys of a local apply, which outlasts the step that starts it.
    room: Option<Room>,
    /// All that the steps have logged, unredacted.
    pub log: Vec<u8>,
}

impl<'j> Job<'j> {
    pub fn new(terraform: &'j Terraform, link: &'j Link, folder: Folder) -> Self {
        Self { terraform, link, folder, room: None, log: Vec::new() }
    }

    pub fn say(&self, line: &str) {
        self.link.show(TOOL, format!("{line}\n"));
    }

    pub async fn find_program(&mut self, wanted: &str) -> Result<(), Fault> {
        let found = self.run(Step::named("probe")).await?.text("found");
        self.folder.program = choose_program(&found, wanted, &self.folder.place())?;
        Ok(())
    }

    /// Runs the cloud's own CLI on the Runner.
    pub async fn ask(&mut self, argv: &[String]) -> Result<Reply, Fault> {
        Ok(self.run(Step { input: &one_per_line(argv), ..Step::named("ask") }).await?)
    }

    pub fn masked_complaint(&self, reply: &Reply) -> String {
        excerpt(&self.link.redactor.redact(reply.text("error").trim()), 500)
    }

    /// With the run's own credentials, or else with the Runner's.
    pub async fn look_up(&mut self, lookup: &Lookup) -> Result<Existence, Fault> {
        let cloud = &self.terraform.cloud;
        if cloud.ledger(self.link)?.connection(&self.folder.provider).is_some() {
            return cloud.look_up(self.link, lookup).await;
        }
        // Nothing has judged these names, which the CLI must not take for flags or files.
        let is_plain =
            |word: &String| !word.contains(['\n', '\r']) && !word.contains("file://") && !word.contains("fileb://");
        if !lookup.argv.iter().all(is_plain) || hwcode_cloud::classify(&lookup.argv).class != hwcode_cloud::Class::Read
        {
            return Ok(Existence::Unknown);
        }
        let reply = self.ask(&[&lookup.argv[..], &["--output=json".into()]].concat()).await?;
        let Ok(code) = reply.text("exit").trim().parse() else { return Ok(Existence::Unknown) };
        let ran =
            Captured { exit: Exit::Code(code), stdout: reply.text("out"), stderr: reply.text("error"), is_cut: false };
        Ok(lookup.existence_in(&ran))
    }

    /// Where an uploaded file is, if the steps run on this machine.
    pub fn local_file(&self, path: &str) -> PathBuf {
        let run = &self.link.header().id;
        local::base(self.terraform, run).join(run).join(self.folder.number.to_string()).join("files/src").join(path)
    }

    /// The log goes to the screen as it comes.
    pub async fn run(&mut self, step: Step<'_>) -> Result<Reply, Trouble> {
        let (Folder { runner, entry, program, number, provider, workspace, region }, link) = (&self.folder, self.link);
        let depth = entry.split('/').filter(|name| !name.is_empty()).count();
        let (number, to_job) = (number.to_string(), format!("{}..", "../".repeat(depth + 1)));
        let seen = self.log.iter().filter(|byte| **byte == b'\n').count().to_string();
        let run = &*link.header().id;
        // This machine's steps get the region with their keys.
        let has_region = runner != LOCAL && !region.is_empty();
        let region_variables =
            if has_region { Provider::named(provider)?.region_variables().join(" ") } else { String::new() };
        let shared = [
            ("workspace", &**workspace),
            ("region", region),
            ("region_variables", &region_variables),
            ("run", run),
            ("number", &number),
            ("entry", entry),
            ("tf", program),
            ("to_job", &to_job),
            ("seen", &seen),
        ];
        let (mut redacted, kept) = (link.redactor.stream(), &mut self.log);
        let mut log = |line: &[u8]| {
            kept.extend(line);
            link.show(TOOL, String::from_utf8_lossy(&redacted.push(line)).into_owned());
        };
        let reply = if runner == LOCAL {
            let (reply, room) = local::run(self.terraform, link, provider, &step, &shared, &mut log).await?;
            self.room = self.room.take().or((step.name == "start").then_some(room));
            reply
        } else {
            Remote::new(self.terraform, runner)?.run(&step, &shared, &link.cancel, &mut log).await?
        };
        match () {
            () if reply.has("end") => Ok(reply),
            () if link.cancel.is_cancelled() => Err(interrupted().into()),
            () if reply.is_too_large() => Err(Fault::new("Terraform printed more than 256 MiB").into()),
            () => Err(Trouble::Lost(Fault::new(format!("{} stopped answering", self.folder.place())))),
        }
    }

    /// For steps that can be sent twice: it connects again, for about a minute.
    pub async fn run_patiently(&mut self, name: &str, values: &[(&str, &str)]) -> Result<Reply, Fault> {
        let mut pauses = PAUSES.into_iter();
        loop {
            match self.run(Step { name, values, input: &[] }).await {
                Err(Trouble::Lost(fault)) => {
                    self.say(&format!("{fault}; connecting again"));
                    let pause = tokio::time::sleep(Duration::from_secs(pauses.next().ok_or(fault)?));
                    self.link.cancel.run_until_cancelled(pause).await.ok_or_else(interrupted)?;
                }
                other => return Ok(other?),
            }
        }
    }

    /// The folder holds the plan and its secrets. What cannot be removed now goes with the next upload, or at the end.
    pub async fn clear(&mut self) {
        if self.run(Step::named("clear")).await.is_ok() {
            let _ = self.link.record(&Record::Dropped {});
        }
    }
}

fn one_per_line(argv: &[String]) -> Vec<u8> {
    argv.iter().flat_map(|word| word.bytes().chain([b'\n'])).collect()
}

fn interrupted() -> Fault {
    Fault::new("it was interrupted")
}

impl Terraform {
    /// [`Job::clear`] where nothing can be awaited.
    pub(crate) fn clear_now(&self, run: &str, folder: &Folder) -> Result<(), Fault> {
        if folder.runner == LOCAL {
            let job = local::base(self, run).join(run).join(folder.number.to_string());
            let is_left = !job.exists() || job.join("keep").exists();
            return if is_left {
                Ok(())
            } else {
                std::fs::remove_dir_all(&job).map_err(|it| Fault::io("remove", &job, &it))
            };
        }
        let (request, _) = Step::named("clear").request(&[("run", run)]);
        Ok(Remote::new(self, &folder.runner)?.exchange(&request, remote::BRIEF, &mut |_| true)?)
    }
}

pub(crate) fn holds_a_local_plan(terraform: &Terraform, run: &str) -> bool {
    std::fs::read_dir(local::base(terraform, run).join(run)).is_ok_and(|mut plans| plans.next().is_some())
}
