//! From a request to a plan file: policy, upload, fetch, policy again, init, plan.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use hwcode_cloud::{Ledger, handle, handles_in, write_artifact};
use hwcode_core::{Fault, Link};
use hwcode_sandbox::Place;
use hwcode_vault::Zeroizing;
use serde_json::Value;

use crate::job::{Job, Listing, Reply, Step, tampered};
use crate::manifest::join;
use crate::policy::{self, LOCK_FILE, MODULES_FOLDER};
use crate::record::{Folder, History, Plan, Record, Request};
use crate::runner::LOCAL;
use crate::summary::list;
use crate::{Fetched, Manifest, Policy, Report, Rule, Summary, Terraform, state};

/// The local copies of what the latest plan was made from, and of what its folder held afterwards.
pub(crate) const MANIFEST_COPY: &str = "manifest.tar";
pub(crate) const LISTING_COPY: &str = "listing";

/// A request that has passed the policy. Making one changes nothing and connects to nothing.
pub(crate) struct Checked {
    request: Request,
    pub root: PathBuf,
    pub manifest: Manifest,
    report: Report,
    folder: Folder,
    pub actor: String,
    region: String,
    /// Why a person must agree before it is planned.
    pub cautions: Vec<String>,
}

impl Checked {
    /// The request's paths are from `cwd`, and are kept from the project's root.
    pub fn new(terraform: &Terraform, link: &Link, cwd: &Path, mut request: Request) -> Result<Self, Fault> {
        let (ledger, history) = (terraform.cloud.ledger(link)?, History::of(link)?);
        if let Some(change) = ledger.unsettled().next() {
            let how =
                if history.running(&ledger).is_some() { "call `apply` to attach to it" } else { "settle it first" };
            return Err(Fault::new(format!("change {} has no known outcome yet; {how}", change.number)));
        }
        let inside = |named: &str| match link.sandbox.locate(link.root(), cwd, Path::new(named)) {
            found if !found.real.is_dir() => Err(Fault::new(format!("{named} is not a folder"))),
            hwcode_sandbox::Located { place: Place::Project(relative), .. } => Ok(relative),
            _ => Err(Fault::new(format!("{named} is outside the project"))),
        };
        let module = inside(&request.path)?;
        let root = request.root.as_deref().map_or_else(|| Ok(module.clone()), inside)?;
        let entry = module.strip_prefix(&root).map_err(|_| Fault::new("`path` is not inside `root`"))?;
        let (entry, text) = (entry.to_string_lossy().into_owned(), |path: &Path| path.to_string_lossy().into_owned());
        (request.path, request.root) = (text(&module), Some(text(&root)));

        let (settings, root) = (&terraform.settings, link.root().join(root));
        let manifest = Manifest::read(&root, settings.relaxes(Rule::Symlinks))?;
        let report = Policy { settings, redactor: &link.redactor }.check(&manifest, &entry, &Fetched::default());
        report.verdict()?;
        let (runner, provider, actor) = terraform.choose_runner(request.runner.as_deref(), &ledger)?;
        let mut cautions = terraform.judge_variables(link, &request, &ledger)?;
        cautions.extend(report.cautions.iter().map(ToString::to_string));
        cautions
            .extend(history.cautioned.filter(|(of, _)| *of == manifest.digest()).into_iter().flat_map(|(_, it)| it));
        request.runner = Some(runner.clone());
        let region = ledger.connection(&provider).map_or("any region", |connection| &connection.region).to_owned();
        let folder = Folder { number: history.started + 1, runner, provider, entry, program: String::new() };
        Ok(Self { request, root, manifest, report, folder, actor, region, cautions })
    }

    pub fn backend(&self) -> &str {
        self.report.backend.as_deref().unwrap_or_default()
    }

    pub fn describe(&self) -> String {
        let (digest, files) = (self.manifest.digest(), self.manifest.files.len());
        format!("manifest  sha256 {digest} ({files} files of {:?})\n{}", self.request.path, self.cautions.join("\n"))
    }

    /// `None` if nothing would change.
    pub async fn plan(self, terraform: &Terraform, link: &Link) -> Result<Option<Plan>, Fault> {
        let mut job = Job::new(terraform, link, self.folder.clone());
        job.find_program(if self.report.needs_tofu { "tofu" } else { &terraform.settings.program }).await?;
        if let Some(earlier) = History::of(link)?.unapplied().filter(|it| it.folder.runner != self.folder.runner) {
            Job::new(terraform, link, earlier.folder.clone()).clear().await;
        }
        link.record(&Record::Started(job.folder.clone()))?;
        let planned = self.steps(terraform, link, &mut job).await;
        if !matches!(planned, Ok(Some(_))) {
            job.clear().await;
        }
        planned
    }

    async fn steps(self, terraform: &Terraform, link: &Link, job: &mut Job<'_>) -> Result<Option<Plan>, Fault> {
        let (began, files, manifest) = (Instant::now(), self.manifest.files.len(), self.manifest.digest());
        let tar = self.manifest.to_tar().map_err(|error| Fault::new("cannot pack the files").cause(error))?;
        let mut steps = Steps { terraform, link, job, listing: Listing::expected_of(&self.manifest) };
        steps.run("upload", "", &tar, |_, _| false).await?;
        link.record(&Record::Uploaded {
            manifest: manifest.clone(),
            files,
            milliseconds: began.elapsed().as_millis(),
        })?;
        steps.job.say(&format!("Uploaded {files} files to {}, and verified each", self.folder.place()));

        let within = |name| join(&self.folder.entry, name).unwrap_or_default();
        let (own, modules, lock) = (within(".terraform"), within(MODULES_FOLDER), within(LOCK_FILE));
        if !self.report.unfetched.is_empty() {
            let reply =
                steps.run("fetch", "", &[], |path, is_new| is_new && Path::new(path).starts_with(&modules)).await?;
            self.check_fetched(terraform, link, &fetched(&reply, &steps.listing, &modules)?)?;
        }
        let index = within(policy::MODULES_INDEX);
        let is_terraforms =
            |path: &str, is_new| path == lock || path == index || (is_new && Path::new(path).starts_with(&own));
        let reply = steps.run("init", "", &[], is_terraforms).await?;
        if let Some(source) = policy::unlisted_in_lock(reply.text("lock").as_bytes(), &terraform.settings).first() {
            return Err(Fault::new(format!("provider `{source}`, which the state or a module needs, is not listed"))
                .hint("add it to `terraform.providers` in your own settings"));
        }

        steps.job.say("Planning");
        let values = Zeroizing::new(Value::Object(self.request.variables.clone()).to_string());
        let values = match handles_in(&values).next() {
            Some(_) => terraform.cloud.secrets(link).await?.fill(&values)?,
            None => values.clone(),
        };
        let mode = if self.request.destroy { "-destroy" } else { "" };
        // A plan may build archives, but nothing that Terraform would read as configuration.
        let is_output = |path: &str, is_new| is_new && !policy::is_configuration(path) && !policy::is_variables(path);
        let json = steps.run("plan", mode, values.as_bytes(), is_output).await?.json()?;
        // Terraform's own reading backs the policy's, for the one thing that runs only at the apply.
        if has_provisioners(&json["configuration"]["root_module"]) && !terraform.settings.relaxes(Rule::Provisioners) {
            return Err(Fault::new("the plan holds a provisioner").hint("use a resource, or user data"));
        }
        let mut summary = Summary::of(&json);
        summary.text = terraform.masked(link, &summary.text).await?;
        let plan = Plan {
            folder: steps.job.folder.clone(),
            backend: self.backend().into(),
            program_version: json["terraform_version"].as_str().unwrap_or_default().into(),
            digest: steps.listing.plan().ok_or_else(|| Fault::new("Terraform wrote no plan file"))?.into(),
            seal: steps.listing.seal(),
            request: self.request,
            left_out: self.manifest.left_out,
            actor: self.actor,
            region: self.region,
            files,
            manifest,
            summary,
        };
        if plan.summary.counts.is_empty() {
            let (created, removed) =
                state::differences(&json["prior_state"], &plan, &[], &*terraform.cloud.ledger(link)?, link);
            return link.record(&hwcode_cloud::Record::Tracked { created, removed }).map(|_| None);
        }
        for (name, bytes) in [(MANIFEST_COPY, &*tar), (LISTING_COPY, steps.listing.text.as_bytes())] {
            let path = terraform.folder_of(&link.header().id).join(name);
            hwcode_disk::save_private(&path, bytes).map_err(|error| Fault::io("write", &path, &error))?;
        }
        write_artifact(link, &format!("reports/terraform-plan-{}.txt", plan.folder.number), &(plan.describe() + "\n"))?;
        link.record(&Record::Planned(plan.clone().into())).map(|_| Some(plan))
    }

    fn check_fetched(&self, terraform: &Terraform, link: &Link, fetched: &Fetched) -> Result<(), Fault> {
        let policy = Policy { settings: &terraform.settings, redactor: &link.redactor };
        let report = policy.check(&self.manifest, &self.folder.entry, fetched);
        report.verdict()?;
        if let Some(source) = report.unfetched.first() {
            return Err(Fault::new(format!("the module {source} was not fetched, so it cannot be checked")));
        }
        let cautions: Vec<_> = report.cautions.difference(&self.report.cautions).map(ToString::to_string).collect();
        if cautions.iter().all(|caution| self.cautions.contains(caution)) {
            return Ok(());
        }
        link.record(&Record::Cautioned { manifest: self.manifest.digest(), cautions })?;
        Err(Fault::new("the fetched modules hold something that the user must see first; plan again, which will ask"))
    }
}

/// Each step starts from the files that the one before left, and may change only what it is meant to.
struct Steps<'s, 'j> {
    terraform: &'s Terraform,
    link: &'s Link,
    job: &'s mut Job<'j>,
    listing: Listing,
}

impl Steps<'_, '_> {
    async fn run(
        &mut self,
        name: &str,
        mode: &str,
        input: &[u8],
        may_differ: impl Fn(&str, bool) -> bool,
    ) -> Result<Reply, Fault> {
        let seal = self.listing.seal();
        let reply = self.job.run(Step { name, values: &[("seal", &seal), ("mode", mode)], input }).await?;
        if reply.has("failed") {
            let said = self.terraform.masked(self.link, &crate::last_lines(&reply.text("log"))).await?;
            return Err(Fault::new(format!("the step `{name}` failed on {}", self.job.folder.place())).cause(said));
        }
        refusal_in(&reply, &self.listing)?;
        let listing = Listing::parse(reply.text("listing"));
        listing.require(&self.listing, may_differ)?;
        self.listing = listing;
        Ok(reply)
    }
}

fn has_provisioners(module: &Value) -> bool {
    let mut calls = module["module_calls"].as_object().into_iter().flatten();
    list(&module["resources"]).any(|it| list(&it["provisioners"]).next().is_some())
        || calls.any(|(_, call)| has_provisioners(&call["module"]))
}

/// Why a step did nothing, if it found other files than `sealed`.
pub(crate) fn refusal_in(reply: &Reply, sealed: &Listing) -> Result<(), Fault> {
    match () {
        () if reply.has("gone") => Err(tampered().cause("their folder is gone")),
        () if reply.has("changed") => {
            Listing::parse(reply.text("listing")).require(sealed, |_, _| false).and(Err(tampered()))
        }
        () => Ok(()),
    }
}

/// The policy must judge the very bytes that the listing seals.
fn fetched(reply: &Reply, listing: &Listing, modules: &str) -> Result<Fetched, Fault> {
    let (sent, mut fetched) = (BTreeMap::from_iter(reply.files()), Fetched::default());
    for (path, digest) in listing.sources().filter(|(path, _)| Path::new(path).starts_with(modules)) {
        match (digest, sent.get(path)) {
            (None, _) => fetched.links.push(path.into()),
            (Some(digest), Some(bytes)) if hwcode_snapshot::digest(bytes) == digest => {
                fetched.files.insert(path.into(), bytes.to_vec());
            }
            (_, None) if !policy::is_configuration(path) => {}
            _ => return Err(tampered().cause(format!("{path} was altered"))),
        }
    }
    Ok(fetched)
}

impl Terraform {
    /// Its name, its provider, and a line on where it runs and as whom.
    fn choose_runner(&self, wanted: Option<&str>, ledger: &Ledger) -> Result<(String, String, String), Fault> {
        let connection = ledger.connections.last();
        let mut runners = match wanted {
            Some(LOCAL) => Vec::new(),
            Some(name) => vec![self.runners().get(name)?],
            None => self.runners().all()?,
        };
        runners.retain(|runner| wanted.is_some() || connection.is_none_or(|it| it.provider == runner.provider));
        match (&runners[..], connection) {
            ([runner], _) => {
                runner.require_identity()?;
                let actor = format!("the Runner `{}` ({}), as {}", runner.name, runner.route(), runner.identity);
                Ok((runner.name.clone(), runner.provider.clone(), actor))
            }
            ([], Some(it)) => Ok((LOCAL.into(), it.provider.clone(), format!("this machine, in {it}"))),
            ([], None) => Err(Fault::new("Terraform needs a Runner, or an account for this machine to act in")
                .hint("use `hwcode cloud runner add`, or connect the workflow with the check `cloud_account`")),
            (several, _) => {
                let lines: Vec<_> = several.iter().map(|it| format!("`{}` ({})", it.name, it.identity)).collect();
                Err(Fault::new(format!("give `runner`, which is one of {}", lines.join(", "))))
            }
        }
    }

    /// A line for each secret that the variables would send.
    fn judge_variables(&self, link: &Link, request: &Request, ledger: &Ledger) -> Result<Vec<String>, Fault> {
        let mut cautions = Vec::new();
        for (name, value) in &request.variables {
            let text = value.to_string();
            for secret in handles_in(&text) {
                if !ledger.handles.iter().any(|known| known == secret) {
                    return Err(Fault::new(format!("this run has no secret {}", handle(secret))));
                }
                cautions.push(format!("the variable {name:?} gets the secret `{secret}`"));
            }
            let is_named_so =
                policy::names_a_credential(name) && value.is_string() && handles_in(&text).next().is_none();
            let is_literal =
                (is_named_so && value != "") || policy::first_known_secret(text.as_bytes(), &link.redactor).is_some();
            if is_literal && !self.settings.relaxes(Rule::Credentials) {
                return Err(Fault::new(format!(
                    "the variable {name:?} is a literal credential; give it a secret handle"
                )));
            }
        }
        Ok(cautions)
    }
}
