//! What a run has done to an account: the `cloud.*` lines of its log, and the fold over them.

mod made;
mod project;
mod removed;
mod resource;

use hwcode_core::{Entry, Fault, Kinds};
pub(crate) use made::{Evidence, creates, kind_of, made_by, recipe};
use project::Movement;
pub(crate) use project::other_runs;
pub(crate) use removed::{reported_gone, targets};
pub(crate) use resource::service_of;
pub use resource::{Origin, Resource};
use serde::{Deserialize, Serialize};

use crate::{Answer, Class, Planned, Provider, shown};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "kind", content = "data")]
pub enum Record {
    /// Credentials were validated, and the run uses them from here on.
    #[serde(rename = "cloud.connected")]
    Connected(Connection),
    /// The commands of a plan that a person approved. They take the place of any earlier plan's.
    #[serde(rename = "cloud.planned")]
    Planned { commands: Planned },
    /// `output` is kept only while some change has no known outcome, as evidence for settling it.
    #[serde(rename = "cloud.read")]
    Read { argv: Vec<String>, output: Option<String> },
    /// The command that gave the run its kubeconfig, which a cleanup must run again.
    #[serde(rename = "cloud.cluster_login")]
    ClusterLogin { argv: Vec<String> },
    /// `change` counts from 1. `before` is what the account said of the resource that it is to make.
    #[serde(rename = "cloud.change_started")]
    ChangeStarted {
        change: usize,
        provider: String,
        argv: Vec<String>,
        class: Class,
        #[serde(default)]
        before: Answer,
    },
    /// It comes a second time when an unknown outcome is settled.
    #[serde(rename = "cloud.change_finished")]
    ChangeFinished { change: usize, outcome: Outcome, created: Vec<Resource>, removed: Vec<Resource> },
    /// Resources that came or went by other means, such as a state file or the user's own hand.
    #[serde(rename = "cloud.tracked")]
    Tracked { created: Vec<Resource>, removed: Vec<Resource> },
    /// The names of new handles.
    #[serde(rename = "cloud.secrets")]
    Secrets { names: Vec<String> },
}

impl Kinds for Record {
    const FAMILIES: &'static [&'static str] = &["cloud"];
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Connection {
    pub provider: String,
    /// The profile's id in the vault.
    pub profile: String,
    pub region: String,
    pub account: String,
    pub identity: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Outcome {
    Done,
    /// `counts` is false where the approach is not to blame, as with throttling.
    Failed {
        cause: String,
        counts: bool,
    },
    /// It may have done all, part or none of its work.
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Change {
    pub number: usize,
    pub provider: String,
    pub argv: Vec<String>,
    pub class: Class,
    pub outcome: Outcome,
    pub created: Vec<Resource>,
    #[serde(skip)]
    pub(crate) before: Answer,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Ledger {
    #[serde(skip)]
    pub run: String,
    /// The latest last.
    pub connections: Vec<Connection>,
    /// What this run has left active, in the order in which it was made.
    pub resources: Vec<Resource>,
    /// The same of the project's other runs.
    #[serde(skip)]
    pub others: Vec<Resource>,
    /// What goes with another resource of the same run, and so needs no line and no deletion of its own.
    #[serde(skip)]
    parts: Vec<Resource>,
    pub changes: Vec<Change>,
    pub handles: Vec<String>,
    /// How the project's last run was connected.
    #[serde(skip)]
    pub(crate) earlier: Option<Connection>,
    #[serde(skip)]
    pub(crate) planned: Planned,
    #[serde(skip)]
    pub(crate) cluster_login: Option<Vec<String>>,
    /// Reads since the last change.
    #[serde(skip)]
    pub(crate) reads: usize,
    /// What was read since the oldest change with no known outcome.
    #[serde(skip)]
    pub(crate) evidence: Vec<String>,
    #[serde(skip)]
    movements: Vec<Movement>,
    #[serde(skip)]
    pub(crate) is_merged: bool,
    #[serde(skip)]
    pub(crate) seq: u64,
}

impl Ledger {
    pub(crate) fn new(run: &str) -> Self {
        Self { run: run.into(), ..Self::default() }
    }

    pub fn fold(run: &str, entries: &[Entry]) -> Result<Self, Fault> {
        let mut ledger = Self::new(run);
        entries.iter().try_for_each(|entry| ledger.apply(entry)).map(|()| ledger)
    }

    pub fn apply(&mut self, entry: &Entry) -> Result<(), Fault> {
        match entry.decode()? {
            Some(Record::Connected(connection)) => {
                self.connections.retain(|earlier| earlier.provider != connection.provider);
                self.connections.push(connection);
            }
            Some(Record::Planned { commands }) => self.planned = commands,
            Some(Record::Read { output, .. }) => {
                self.reads += 1;
                self.evidence.extend(output);
            }
            Some(Record::ClusterLogin { argv }) => self.cluster_login = Some(argv),
            Some(Record::ChangeStarted { change: number, provider, argv, class, before }) => {
                if self.unsettled().next().is_none() {
                    self.evidence.clear();
                }
                self.reads = 0;
                let outcome = Outcome::Unknown;
                self.changes.push(Change { number, provider, argv, class, outcome, created: Vec::new(), before });
            }
            Some(Record::ChangeFinished { change, outcome, mut created, removed }) => {
                let index = self.changes.iter().rposition(|known| known.number == change);
                self.complete(&mut created, index);
                if let Some(change) = index.map(|index| &mut self.changes[index]) {
                    if outcome == Outcome::Done {
                        self.planned.use_up(&change.argv);
                    }
                    change.outcome = outcome;
                    change.created.clone_from(&created);
                }
                self.add_movement(entry, created, removed);
            }
            Some(Record::Tracked { mut created, removed }) => {
                self.complete(&mut created, None);
                self.add_movement(entry, created, removed);
            }
            Some(Record::Secrets { names }) => self.handles.extend(names),
            None => {}
        }
        self.seq = entry.seq;
        Ok(())
    }

    /// Fills in what a log leaves unsaid. `change` is the index of the change that made them.
    fn complete(&self, resources: &mut [Resource], change: Option<usize>) {
        for resource in resources {
            if resource.run.is_empty() {
                resource.run.clone_from(&self.run);
            }
            if let Some(connection) = self.connection(&resource.provider).filter(|_| resource.account.is_empty()) {
                resource.account.clone_from(&connection.account);
            }
            if resource.origin == Origin::Unrecorded {
                let judged = change.map(|index| made::unrecorded_origin(resource, &self.changes[index]));
                resource.origin = judged.unwrap_or(Origin::Unknown);
            }
        }
    }

    fn add_movement(&mut self, entry: &Entry, created: Vec<Resource>, mut removed: Vec<Resource>) {
        if created.is_empty() && removed.is_empty() {
            return;
        }
        self.complete(&mut removed, None);
        // A clock that is set back must not reorder one run's lines.
        let time = self.movements.last().map_or(entry.time, |last| last.time.max(entry.time));
        let movement = Movement { time, created, removed };
        self.track(&movement);
        self.movements.push(movement);
    }

    /// When this run's creation of the resource ended.
    pub(crate) fn made_at(&self, resource: &Resource) -> Option<jiff::Timestamp> {
        let creation = self.movements.iter().rfind(|movement| movement.created.iter().any(|it| it.is_same(resource)));
        creation.map(|movement| movement.time)
    }

    /// The run has had nothing to do with the cloud.
    pub fn is_unused(&self) -> bool {
        self.connections.is_empty() && self.changes.is_empty() && self.handles.is_empty() && self.movements.is_empty()
    }

    /// All that the project's runs have left active.
    pub fn all(&self) -> impl Iterator<Item = &Resource> {
        self.resources.iter().chain(&self.others).chain(&self.parts)
    }

    /// What the project's runs are known to have made in this account.
    pub(crate) fn owned<'l>(&'l self, connection: &'l Connection) -> impl Iterator<Item = &'l Resource> {
        self.all().filter(|it| it.is_made() && it.provider == connection.provider && it.account == connection.account)
    }

    pub fn connection(&self, provider: &str) -> Option<&Connection> {
        self.connections.iter().find(|connection| connection.provider == provider)
    }

    /// Whatever a run made before a resource that a state manages could be where that state is kept. So could what
    /// another run's state names.
    pub fn may_hold_a_state(&self, resource: &Resource) -> bool {
        self.resources.iter().skip_while(|it| *it != resource).any(Resource::is_in_a_state)
            || self.others.iter().any(|it| it.state.split([' ', '/']).any(|name| name == resource.id))
    }

    pub fn next_change(&self) -> usize {
        self.changes.len() + 1
    }

    pub fn unsettled(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| change.outcome == Outcome::Unknown)
    }

    /// One line for each thing that may cost money.
    pub fn outstanding(&self) -> Vec<String> {
        let unsettled =
            self.unsettled().map(|it| format!("change {}, outcome unknown: {}", it.number, shown(&it.argv)));
        let line = |it: &Resource| if it.is_made() { it.to_string() } else { format!("{it}, of unknown origin") };
        self.resources.iter().map(line).chain(unsettled).collect()
    }

    /// What a person must know when the run is over. Empty if nothing is left.
    pub fn warnings(&self, run: &str) -> Vec<String> {
        let lines: String = self.outstanding().iter().map(|line| format!("\n  {line}")).collect();
        let warning = format!("Still active, and may cost money:{lines}\nTo delete: hwcode cloud cleanup {run}");
        if lines.is_empty() { Vec::new() } else { vec![warning] }
    }
}

impl Record {
    /// A line of progress, for the records that a person would want to see go by.
    pub fn headline(&self) -> Option<String> {
        let (created, removed) = match self {
            Self::ChangeFinished { created, removed, .. } | Self::Tracked { created, removed } => (created, removed),
            _ => return None,
        };
        let came = |it: &Resource| match it.origin {
            Origin::Unknown => format!("created or changed {it}"),
            _ => format!("created {it}"),
        };
        let lines = created.iter().map(came).chain(removed.iter().map(|it| format!("gone: {it}")));
        Some(lines.collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty())
    }
}

impl std::fmt::Display for Connection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let title = Provider::named(&self.provider).map_or(&*self.provider, |provider| provider.title);
        write!(f, "{title} account {} as {}, in {}", self.account, self.identity, self.region)
    }
}
