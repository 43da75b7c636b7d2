//! From a request to a plan file: policy, upload, fetch, policy again, init, plan.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use hwcode_cloud::{Connection, Ledger, handle, handles_in, write_artifact};
use hwcode_core::{Fault, Link};
use hwcode_vault::Zeroizing;
use serde_json::Value;

use crate::identity::connection_of;
use crate::job::{Job, Listing, Reply, Step, tampered};
use crate::local_state::LocalState;
use crate::manifest::{File, join};
use crate::ownership::{self, Account, Ownership};
use crate::policy::{self, LOCK_FILE, MODULES_FOLDER};
use crate::record::{Folder, History, Plan, Record};
use crate::request::{DEFAULT_WORKSPACE, Request};
use crate::runner::LOCAL;
use crate::summary::list;
use crate::{Fetched, Inputs, Manifest, Policy, Report, Rule, Summary, Terraform, state, versions};

/// The local copies of what the latest plan was made from, and of what its folder held afterwards.
pub(crate) const MANIFEST_COPY: &str = "manifest.tar";
pub(crate) const LISTING_COPY: &str = "listing";

/// A request that has passed the policy. Making one changes nothing and connects to nothing.
pub(crate) struct Checked {
    request: Request,
    pub root: PathBuf,
    pub manifest: Manifest,
    inputs: Inputs,
    report: Report,
    folder: Folder,
    pub actor: String,
    /// The state's name in the ledger.
    pub backend: String,
    /// With its bytes, if it exists.
    local_state: Option<(LocalState, Option<Vec<u8>>)>,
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
        let settings = &terraform.settings;
        let layout = request.resolve(terraform, link, cwd)?;
        let entry = layout.inside(&request.path).ok_or_else(|| Fault::new("`path` is not inside `root`"))?;
        let mut manifest = layout.read(link.root(), settings.relaxes(Rule::Symlinks))?;
        let inputs = request.inputs(link.root(), &layout, &mut manifest)?;
        let policy = Policy { settings, redactor: &link.redactor };
        let report = policy.check_with(&manifest, &entry, &Fetched::default(), &inputs);
        report.verdict()?;
        let (runner, provider, actor) = terraform.choose_runner(request.runner.as_deref(), &ledger)?;
        let workspace = request.workspace().to_owned();
        let (backend, local_state) = match &report.backend {
            Some(backend) if workspace == DEFAULT_WORKSPACE => (backend.clone(), None),
            Some(backend) => (format!("{backend} (workspace {workspace})"), None),
            None if runner == LOCAL => {
                let found = LocalState::find(link, &layout, &request.path, &report, &workspace)?;
                (format!("local {}", found.0.path), Some(found))
            }
            None => {
                return Err(Fault::new(format!(
                    "the configuration names no backend that is remote, which the Runner `{runner}` needs; add one \
                     such as `s3`, or give `runner: local` to keep the state on this machine"
                )));
            }
        };
        let mut cautions = terraform.judge_variables(link, &request, &ledger)?;
        cautions.extend(report.cautions.iter().map(ToString::to_string));
        cautions
            .extend(history.cautioned.filter(|(of, _)| *of == manifest.digest()).into_iter().flat_map(|(_, it)| it));
        request.runner = Some(runner.clone());
        let region = ledger.connection(&provider).map(|connection| connection.region.clone()).unwrap_or_default();
        let folder =
            Folder { number: history.started + 1, runner, provider, entry, program: String::new(), workspace, region };
        let root = link.root().join(&layout.root);
        Ok(Self { request, root, manifest, inputs, report, folder, actor, backend, local_state, cautions })
    }

    pub fn describe(&self) -> String {
        let (digest, files) = (self.manifest.digest(), self.manifest.files.len());
        format!("manifest  sha256 {digest} ({files} files of {:?})\n{}", self.request.path, self.cautions.join("\n"))
    }

    /// `None` if nothing would change.
    pub async fn plan(mut self, terraform: &Terraform, link: &Link) -> Result<Option<Plan>, Fault> {
        let mut job = Job::new(terraform, link, self.folder.clone());
        job.find_program(if self.report.needs_tofu { "tofu" } else { &terraform.settings.program }).await?;
        let (connection, doubt) = self.identify(terraform, link, &mut job).await?;
        if let Some(earlier) = History::of(link)?.unapplied().filter(|it| it.folder.runner != self.folder.runner) {
            Job::new(terraform, link, earlier.folder.clone()).clear().await;
        }
        link.record(&Record::Started(job.folder.clone()))?;
        let mut steps = Steps { terraform, link, job: &mut job, listing: Listing::default() };
        let planned = self.steps(&mut steps, &connection, doubt).await;
        if !matches!(planned, Ok(Some(_))) {
            job.clear().await;
        }
        planned
    }

    /// The account that the plan acts in, and any reason to ask about who it acts as.
    async fn identify(
        &mut self,
        terraform: &Terraform,
        link: &Link,
        job: &mut Job<'_>,
    ) -> Result<(Connection, Option<String>), Fault> {
        let connection = terraform.cloud.ledger(link)?.connection(&self.folder.provider).cloned();
        if let Some(connection) = connection.as_ref().filter(|_| self.folder.runner == LOCAL) {
            return Ok((connection.clone(), None));
        }
        let runner = terraform.runners().get(&self.folder.runner)?;
        let Some(identity) = job.verify_identity(&runner, connection.as_ref().map(|it| it.account.as_str())).await?
        else {
            self.actor += ", which the provider could not be asked to confirm";
            return Ok((Connection { provider: runner.provider, ..Connection::default() }, None));
        };
        self.actor = format!("the Runner `{}` ({}), as {identity}", runner.name, runner.route());
        let doubt = format!("the Runner is {}, but was declared as {}", identity.name, runner.identity);
        let connection = connection.unwrap_or_else(|| connection_of(&runner, &identity));
        Ok((connection, Some(doubt).filter(|_| !identity.is_as_declared(&runner))))
    }

    /// Gives the manifest's own archive, which holds no state.
    async fn upload(&self, steps: &mut Steps<'_, '_>) -> Result<Vec<u8>, Fault> {
        let began = Instant::now();
        let pack =
            |manifest: &Manifest| manifest.to_tar().map_err(|error| Fault::new("cannot pack the files").cause(error));
        let tar = pack(&self.manifest)?;
        if let Some((state, Some(bytes))) = &self.local_state {
            let mut with_state = self.manifest.clone();
            with_state.files.insert(state.uploaded_as.clone(), File::new(bytes.clone(), false));
            steps.listing = Listing::expected_of(&with_state);
            steps.run("upload", &[], &pack(&with_state)?, |_, _| false).await?;
        } else {
            steps.listing = Listing::expected_of(&self.manifest);
            steps.run("upload", &[], &tar, |_, _| false).await?;
        }
        let files = self.manifest.files.len();
        let milliseconds = began.elapsed().as_millis();
        steps.link.record(&Record::Uploaded { manifest: self.manifest.digest(), files, milliseconds })?;
        steps.job.say(&format!("Uploaded {files} files to {}, and verified each", self.folder.place()));
        Ok(tar)
    }

    /// Installs the modules and the providers, and gives the exact version of each.
    async fn install(&self, steps: &mut Steps<'_, '_>) -> Result<Vec<String>, Fault> {
        let within = |name| join(&self.folder.entry, name).unwrap_or_default();
        let (own, modules, lock) = (within(".terraform"), within(MODULES_FOLDER), within(LOCK_FILE));
        let index = within(policy::MODULES_INDEX);
        let mut of_modules = Vec::new();
        if self.report.has_calls {
            let reply =
                steps.run("fetch", &[], &[], |path, is_new| is_new && Path::new(path).starts_with(&modules)).await?;
            let fetched = fetched(&reply, &steps.listing, &modules)?;
            self.check_fetched(steps.terraform, steps.link, &fetched)?;
            of_modules = versions::of_modules(fetched.files.get(&index).map_or(&[], |it| it), &reply.text("commits"))?;
        }
        let is_terraforms =
            |path: &str, is_new| path == lock || path == index || (is_new && Path::new(path).starts_with(&own));
        let lock = steps.run("init", &self.request.init_options(), &[], is_terraforms).await?.text("lock");
        if let Some(source) = policy::unlisted_in_lock(lock.as_bytes(), &steps.terraform.settings).first() {
            return Err(Fault::new(format!("provider `{source}`, which the state or a module needs, is not listed"))
                .hint("add it to `terraform.providers` in your own settings"));
        }
        let all = policy::locked_versions(lock.as_bytes()).into_iter().chain(of_modules);
        Ok(all.map(|line| steps.link.redactor.redact(&line).replace(char::is_control, " ")).collect())
    }

    async fn steps(
        self,
        steps: &mut Steps<'_, '_>,
        connection: &Connection,
        doubt: Option<String>,
    ) -> Result<Option<Plan>, Fault> {
        let (terraform, link) = (steps.terraform, steps.link);
        let tar = self.upload(steps).await?;
        let versions = self.install(steps).await?;

        steps.job.say("Planning");
        let values = Zeroizing::new(Value::Object(self.request.variables.clone()).to_string());
        let values = match handles_in(&values).next() {
            Some(_) => terraform.cloud.secrets(link).await?.fill(&values)?,
            None => values.clone(),
        };
        // A plan may build archives, but nothing that Terraform would read as configuration.
        let is_output = |path: &str, is_new| is_new && !policy::is_configuration(path) && !policy::is_variables(path);
        let json = steps.run("plan", &self.request.plan_options(), values.as_bytes(), is_output).await?.json()?;
        // Terraform's own reading backs the policy's, for the one thing that runs only at the apply.
        if has_provisioners(&json["configuration"]["root_module"]) && !terraform.settings.relaxes(Rule::Provisioners) {
            return Err(Fault::new("the plan holds a provisioner").hint("use a resource, or user data"));
        }
        let ledger = terraform.cloud.ledger(link)?;
        let account = Account { ledger: &ledger, state: &self.backend, connection };
        let is_cleanup = !self.request.targets.is_empty();
        if is_cleanup {
            account.require_only(&self.request.targets, &json)?;
        }
        let mut ownership = Ownership::of(&json, &account, steps.job).await?;
        ownership.concerns.extend(doubt);
        let mut regions = ownership::regions(&json);
        if regions.is_empty() && !connection.region.is_empty() {
            regions.insert(connection.region.clone());
        }
        let mut summary = Summary::of(&json);
        summary.text = terraform.masked(link, &summary.text).await?;
        let plan = Plan {
            folder: steps.job.folder.clone(),
            backend: self.backend,
            program_version: json["terraform_version"].as_str().unwrap_or_default().into(),
            digest: steps.listing.plan().ok_or_else(|| Fault::new("Terraform wrote no plan file"))?.into(),
            seal: steps.listing.seal(),
            request: self.request,
            actor: self.actor,
            region: if connection.region.is_empty() { "any region".into() } else { connection.region.clone() },
            files: self.manifest.files.len(),
            manifest: self.manifest.digest(),
            left_out: self.manifest.left_out,
            summary,
            ownership: Some(ownership),
            account: connection.account.clone(),
            regions: regions.into_iter().collect(),
            versions,
            local_state: self.local_state.map(|(state, _)| state),
        };
        if plan.summary.counts.is_empty() || (is_cleanup && !plan.summary.deletes) {
            let (created, removed) = state::differences(&json["prior_state"], &plan, false, &ledger, link);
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
        let report = policy.check_with(&self.manifest, &self.folder.entry, fetched, &self.inputs);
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
        options: &[String],
        input: &[u8],
        may_differ: impl Fn(&str, bool) -> bool,
    ) -> Result<Reply, Fault> {
        let seal = self.listing.seal();
        let reply =
            self.job.run(Step { name, values: &[("seal", &seal), ("options", &options.join("\n"))], input }).await?;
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
