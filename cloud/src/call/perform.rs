//! Carries out a call that has been decided: the intent into the log, the child, the masking, the outcome.

use std::time::Duration;

use hwcode_core::{FailedTry, Fault, Link, excerpt};
use hwcode_sandbox::{Exit, Scope};
use serde_json::Value;

use super::child::{Child, LONGEST_CHECK};
use super::outcome::{Failure, failure};
use super::{Call, Captured, files, search};
use crate::catalog::Grammar;
use crate::command::{Command, Secrecy};
use crate::ledger::{Evidence, made_by, reported_gone, targets};
use crate::secrets::KUBECONFIG;
use crate::{
    Account, Answer, Class, Cloud, Connection, Ledger, Origin, Outcome, PROVIDERS, Provider, Record, Room, Secrets,
    shown,
};

const MOST_EVIDENCE: usize = 256 * 1024;
const MOST_NOTES: usize = 20;
pub(crate) const ITEMS_FILE: &str = "hwcode-items.json";

/// All of it is masked.
pub(crate) struct Performed {
    pub exit: Exit,
    pub succeeded: bool,
    pub output: String,
    /// What the CLI wrote to stderr, then our own remarks.
    pub notes: Vec<String>,
    pub failed_try: Option<FailedTry>,
}

impl Call {
    /// The connection that it runs under. kubectl and its kin take the latest.
    pub fn connection<'l>(&self, ledger: &'l Ledger) -> Result<&'l Connection, Fault> {
        let own = PROVIDERS.iter().find(|provider| provider.program == self.command.cli.program);
        own.map_or(ledger.connections.last(), |provider| ledger.connection(provider.name)).ok_or_else(|| {
            let connected = ledger.connections.last().map_or("no account".to_owned(), Connection::to_string);
            Fault::new(format!(
                "`{}` has no credentials: this run is connected to {connected}",
                self.command.cli.program
            ))
            .hint("a workflow connects with the check `cloud_account`")
        })
    }

    async fn child<'a>(
        &self,
        cloud: &Cloud,
        link: &'a Link,
        account: &'a Account,
        secrets: &Secrets,
    ) -> Result<Child<'a>, Fault> {
        let child = Child::new(cloud, link, account, self.command.cli).await?.map_err(|ran| {
            Fault::new(format!("{} refused the login", account.provider.title))
                .cause(excerpt(&link.redactor.redact(ran.complaint()), 1_000))
                .hint("renew the credentials with `hwcode vault add`, and go back to the phase that chooses them")
        })?;
        secrets.restore_logins(&child.room).map(|()| child)
    }

    async fn account(&self, cloud: &Cloud, link: &Link) -> Result<Account, Fault> {
        let provider = Provider::named(&self.connection(&*cloud.ledger(link)?)?.provider)?;
        cloud.account(link, provider).await
    }

    /// For hwcode's own use: the output goes to neither the model nor the log. `items` goes into a private file,
    /// whose path takes the place of [`ITEMS_FILE`].
    pub async fn run_unmasked(&self, cloud: &Cloud, link: &Link, items: Option<&Value>) -> Result<Captured, Fault> {
        let account = self.account(cloud, link).await?;
        let secrets = cloud.secrets(link).await?;
        let child = self.child(cloud, link, &account, &secrets).await?;
        let (mut args, stdin) = self.arguments(&child.room, &secrets)?;
        if let Some(items) = items {
            let path = child.room.put("items.json", items.to_string().as_bytes())?;
            args.iter_mut().for_each(|word| *word = word.replace(ITEMS_FILE, &path.to_string_lossy()));
        }
        child.run(args, &self.inside, stdin.as_bytes().to_vec(), LONGEST_CHECK).await
    }

    /// `before` is what the account said of the resource that it is to make.
    pub async fn perform(&self, cloud: &Cloud, link: &Link, scope: &Scope, before: Answer) -> Result<Performed, Fault> {
        let (command, class) = (&self.command, self.classification.class);
        let account = self.account(cloud, link).await?;
        let mut secrets = cloud.secrets(link).await?;
        let child = self.child(cloud, link, &account, &secrets).await?;
        let (args, stdin) = self.arguments(&child.room, &secrets)?;

        let change = cloud.ledger(link)?.next_change();
        if class.changes() {
            let (provider, argv) = (account.provider.name.into(), command.argv.clone());
            link.record_durably(&Record::ChangeStarted { change, provider, argv, class, before })?;
        }
        let timeout = Duration::from_secs(cloud.settings.timeout_seconds);
        let ran = child.run(args, &self.inside, stdin.as_bytes().to_vec(), timeout).await.inspect_err(|fault| {
            let outcome = Outcome::Failed { cause: fault.to_string(), counts: false };
            let never_began = Record::ChangeFinished { change, outcome, created: Vec::new(), removed: Vec::new() };
            // Should this fail too, the change is inspected for nothing.
            let _ = class.changes().then(|| link.record_durably(&never_began));
        })?;

        let failure = (!ran.succeeded(command.cli)).then(|| failure(command, &ran));
        let mut notes = Vec::new();
        let has_kubeconfig = failure.is_none() && self.take_kubeconfig(&ran, &child.room)?;
        if secrets.keep_logins(&child.room)? && command.cli.provider.is_some() && command.name != "acr login" {
            link.record(&Record::ClusterLogin { argv: command.argv.clone() })?;
        }
        let secrecy = if failure.is_some() { Secrecy::Named } else { command.secrecy(class) };
        let text = match has_kubeconfig {
            true => "kubectl and helm are logged in to this cluster for the rest of the run.".to_owned(),
            false => self.mask(&ran, secrecy, &mut secrets, link),
        };
        notes.push(secrets.mask_text(ran.stderr.trim(), &link.redactor));
        let mut written = files::deliver(&child.room, link, scope, &mut secrets, command.secrecy(class));
        if written.len() > MOST_NOTES {
            written.sort_by_key(|line| line.starts_with("Wrote"));
            written[MOST_NOTES - 1] = format!("And {} more files.", written.len() - MOST_NOTES + 1);
            written.truncate(MOST_NOTES);
        }
        drop(child);
        secrets.save(link)?;
        // A secret that was found late may also stand earlier, under an innocent name.
        let text = secrets.with_handles(&text, &link.redactor);
        let json = serde_json::from_str::<Value>(&text).ok();
        notes[0] = secrets.with_handles(&notes[0], &link.redactor);

        let complaint = if notes[0].is_empty() { text.clone() } else { notes[0].clone() };
        let mut performed =
            Performed { exit: ran.exit, succeeded: failure.is_none(), output: text, notes, failed_try: None };
        performed.notes.extend(written);
        performed.notes.extend(ran.is_cut.then(|| "The output was cut off at 32 MiB; ask for less.".to_owned()));
        performed.notes.extend(failure.and_then(Failure::advice).map(str::to_owned));
        let evidence =
            Evidence { json: json.as_ref().unwrap_or(&Value::Null), text: &performed.output.clone(), found: None };
        let ledger = cloud.ledger(link)?;
        if class.changes() {
            self.record_change(link, &ledger, &evidence, failure.map(|it| (it, complaint)), &mut performed)?;
        } else if matches!(failure, None | Some(Failure::Missing)) {
            let output = ledger.unsettled().next().map(|_| excerpt(evidence.text, MOST_EVIDENCE));
            link.record(&Record::Read { argv: command.argv.clone(), output })?;
        }
        if let Some((query, json)) = self.query.as_ref().zip(json.filter(|_| performed.succeeded)) {
            performed.output = search(query, &json).map_or_else(|why| format!("[{why}]"), |found| found.to_string());
        }
        Ok(performed)
    }

    /// Where a provider answers with a kubeconfig instead of writing one.
    fn take_kubeconfig(&self, ran: &Captured, room: &Room) -> Result<bool, Fault> {
        let known = self.command.cli.kubeconfig.as_ref().filter(|known| self.command.matches(&known.commands));
        let text = match known.and_then(|known| search(&known.query, &ran.json()?).ok()) {
            Some(Value::String(text)) => text,
            Some(config @ Value::Object(_)) => config.to_string(),
            _ => return Ok(false),
        };
        room.put(KUBECONFIG, text.as_bytes()).map(|_| true)
    }

    fn mask(&self, ran: &Captured, secrecy: Secrecy, secrets: &mut Secrets, link: &Link) -> String {
        let (text, redactor) = (ran.stdout.trim_end_matches(['\n', '\r']), &*link.redactor);
        let is_secret = self.classification.class == Class::SecretRead && secrecy > Secrecy::Named;
        let is_payload = is_secret && self.command.matches(&self.command.cli.output.plain);
        match ran.json().filter(|_| !is_payload) {
            Some(mut json) => {
                secrets.mask_json("", &mut json, secrecy, redactor);
                json.to_string()
            }
            None if is_secret => secrets.mask_whole(&self.command.verb_and_object().1.join("-"), text, true, redactor),
            None => secrets.mask_text(text, redactor),
        }
    }

    /// kubectl does not print where a manifest put its objects, and a deletion elsewhere could hit a namesake.
    fn may_choose_a_namespace(&self) -> bool {
        let is_given = ["--namespace", "-n"].iter().any(|flag| self.command.value_of(flag).is_some());
        let is_unread = self.locals.iter().any(|local| local.text().is_none());
        self.command.cli.program == "kubectl"
            && !is_given
            && (is_unread || self.texts().any(|it| it.contains("namespace")))
    }

    fn record_change(
        &self,
        link: &Link,
        ledger: &Ledger,
        evidence: &Evidence,
        failure: Option<(Failure, String)>,
        performed: &mut Performed,
    ) -> Result<(), Fault> {
        let (command, connection, change) = (&self.command, self.connection(ledger)?, ledger.changes.len());
        // kubectl may apply half of a manifest and then fail.
        let is_itemised = command.cli.grammar == Grammar::Verb;
        let mut created = Vec::new();
        if (failure.is_none() || is_itemised) && self.classification.class != Class::Delete {
            created = made_by(command, evidence, &ledger.changes[change - 1].before, connection, ledger);
        }
        if is_itemised && self.may_choose_a_namespace() {
            created.iter_mut().for_each(|resource| resource.origin = Origin::Unknown);
        }
        let mut removed = if is_itemised {
            reported_gone(command, evidence.text, ledger)
        } else {
            targets(command, connection, ledger)
        };
        let outcome = match failure {
            None => Outcome::Done,
            Some((failure, complaint)) => {
                // "Not found" may be about the key or the operation, so it must name the resource.
                let is_named = |id: &str| complaint.contains(id) || complaint.contains("NoSuchBucket");
                removed.retain(|resource| is_itemised || (failure == Failure::Missing && is_named(&resource.id)));
                let counts = matches!(failure, Failure::Refused | Failure::Missing)
                    && self.classification.class != Class::Delete;
                match failure {
                    Failure::NoAnswer => Outcome::Unknown,
                    _ => Outcome::Failed { cause: excerpt(&complaint, 1_000), counts },
                }
            }
        };
        match &outcome {
            Outcome::Failed { cause, counts: true } => {
                let reason = format!("`{}` failed: {cause}", excerpt(&shown(&command.argv), 300));
                performed.failed_try =
                    Some(FailedTry { approach: command.approach(), reason, recovered: recovered(ledger) });
            }
            Outcome::Unknown => performed.notes.push(crate::tool::how_to_settle(&self.command.argv[0], change)),
            _ => {}
        }
        let record = Record::ChangeFinished { change, outcome, created, removed };
        performed.notes.extend(record.headline().map(|lines| format!("Ledger: {}", lines.replace('\n', "; "))));
        link.record_durably(&record).map(drop)
    }
}

/// The approaches that failed at some time, and whose latest try before this one worked.
fn recovered(ledger: &Ledger) -> Vec<String> {
    let mut latest = std::collections::BTreeMap::new();
    for change in &ledger.changes {
        let Ok(approach) = Command::parse(&change.argv).map(|command| command.approach()) else { continue };
        match change.outcome {
            Outcome::Failed { counts: true, .. } => drop(latest.insert(approach, false)),
            Outcome::Done => drop(latest.entry(approach).and_modify(|worked| *worked = true)),
            _ => {}
        }
    }
    latest.into_iter().filter_map(|(approach, worked)| worked.then_some(approach)).collect()
}
