//! The named checks. Each keeps in the run's log what the later ones need.

mod baseline;
mod covers;
mod frozen;
mod lint;
mod proof;
mod reasons;
mod receipt;
mod red;
mod regressions;
mod related;
mod task;

use std::sync::Arc;

use hwcode_core::{BoxFuture, Fault};
use hwcode_engine::{About, NamedCheck, Registry, Run, Site, Verdict, read_arguments};
use hwcode_sandbox::Globs;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::baseline::Baseline;
use self::red::Red;
use crate::{Bench, Claim, Secrets, Start, State, TestFiles};

pub fn register(registry: &mut Registry) {
    registry.add_check(Arc::new(Named::<baseline::Measure>::NEW));
    registry.add_check(Arc::new(Named::<related::Related>::NEW));
    registry.add_check(Arc::new(Named::<red::TestsFail>::NEW));
    registry.add_check(Arc::new(Named::<frozen::TestsIntact>::NEW));
    registry.add_check(Arc::new(Named::<task::TaskDone>::NEW));
    registry.add_check(Arc::new(Named::<proof::Prove>::NEW));
    registry.add_check(Arc::new(Named::<regressions::NoRegressions>::NEW));
    registry.add_check(Arc::new(Named::<lint::ProjectLint>::NEW));
    registry.add_check(Arc::new(Named::<receipt::WriteReceipt>::NEW));
}

/// What a run that has shown its tests to fail set out to prove.
pub struct RunsClaim {
    pub claim: Claim,
    pub files: TestFiles,
    pub setup: String,
    pub start: Start,
}

pub fn claim_of_run(run: &Run) -> Option<RunsClaim> {
    let mut red = Red::deserialize(run.state().kept(Red::KEY)?).ok()?;
    let baseline = run.state().kept(Baseline::KEY).and_then(|kept| Baseline::deserialize(kept).ok());
    let proved = run.state().kept(proof::Proved::KEY).and_then(|kept| proof::Proved::deserialize(kept).ok());
    red.files.add(&proved.map(|proved| proved.snapshots).unwrap_or_default());
    let start = baseline.as_ref().and_then(Baseline::known_trial).map(Start::shown_by).unwrap_or_default();
    Some(RunsClaim { claim: red.claim, files: red.files, setup: red.setup, start })
}

/// A check as the type of its arguments.
trait Check: DeserializeOwned + Send + 'static {
    const NAME: &'static str;

    fn about() -> About;

    /// The text of a pass is the check's detail.
    fn judge(self, site: &mut Site) -> impl Future<Output = Result<String, Short>> + Send;
}

/// Why a check did not pass.
enum Short {
    /// What the model must change.
    Fails(String),
    /// It had nothing to judge, so the run goes on and it shows no tick.
    Skips(String),
    Fault(Fault),
}

impl From<Fault> for Short {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl From<String> for Short {
    fn from(why: String) -> Self {
        Self::Fails(why)
    }
}

struct Named<C>(std::marker::PhantomData<fn() -> C>);

impl<C> Named<C> {
    const NEW: Self = Self(std::marker::PhantomData);
}

impl<C: Check> NamedCheck for Named<C> {
    fn name(&self) -> &str {
        C::NAME
    }

    fn about(&self) -> About {
        C::about()
    }

    fn run<'a>(&'a self, arguments: &'a Value, site: &'a mut Site) -> BoxFuture<'a, Result<Verdict, Fault>> {
        Box::pin(async move {
            let check: C = read_arguments(arguments)?;
            match check.judge(site).await {
                Ok(detail) => Ok(Verdict::pass(detail)),
                Err(Short::Fails(why)) => Ok(Verdict::fail(why)),
                Err(Short::Skips(why)) => Ok(site.skip(&why)),
                Err(Short::Fault(fault)) => Err(fault),
            }
        })
    }
}

/// Its trials see what the run's own commands do, less what the agent built.
fn bench(site: &Site, setup: &str) -> Result<Bench, Fault> {
    let mut bench = Bench::new(site.terminal.clone(), site.store.clone(), site.root().to_owned(), site.tree.clone())?;
    bench.network = site.policy.network;
    bench.restraints = site.policy.restraints.clone();
    bench.secrets = Secrets::All;
    bench.agent_times = site.run.working_times().to_vec();
    bench.journals = Some(site.journals.clone());
    bench.env = site.values.environment();
    bench.timeout = site.timeout;
    bench.setup = setup.to_owned();
    bench.start_from(&start_of(site))?;
    Ok(bench)
}

fn start_of(site: &Site) -> State {
    State::of(site.run.start_tree().unwrap_or(&site.tree)).at(site.start_commit.clone())
}

fn globs(patterns: &[String]) -> Result<Globs, String> {
    Globs::new(patterns).map_err(|error| error.to_string())
}

/// What the check `earlier` kept, which a workflow must run before this one.
fn needed<T: DeserializeOwned>(site: &Site, key: &str, earlier: &str) -> Result<T, Fault> {
    let fault =
        Fault::usage(format!("a check of phase `{}` needs what `{earlier}` finds", site.run.state().visit.phase));
    site.kept(key).ok_or(fault.hint(format!("add `{earlier}` to the workflow before it, and start again")))
}
