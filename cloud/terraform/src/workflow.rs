//! What Terraform adds to the workflow language.

use std::sync::Arc;

use hwcode_core::{BoxFuture, Fault, Link, Tool};
use hwcode_engine::{About, ChoiceSource, Extension, NamedCheck, Registry, RunView, Site, Status, Values, Verdict};
use serde_json::Value;

use crate::record::{History, Record};
use crate::tool::TerraformTool;
use crate::{TOOL, Terraform};

pub(crate) const NO_TEMPLATE: &str = "none";

/// Adds the tool `terraform`, the source of choices `terraform_templates` and the check `terraform_template`.
pub fn register(registry: &mut Registry, terraform: &Arc<Terraform>) {
    let feature = Arc::new(Feature(terraform.clone()));
    registry.add_extension(feature.clone());
    registry.add_source(feature.clone());
    registry.add_check(feature);
}

struct Feature(Arc<Terraform>);

impl Extension for Feature {
    fn tools(&self) -> Vec<Arc<dyn Tool>> {
        vec![Arc::new(TerraformTool(self.0.clone()))]
    }

    /// Whatever the run does next, even if it is cancelled, the ledger first learns how the last apply ended.
    fn wake<'a>(&'a self, link: &'a Link) -> BoxFuture<'a, Result<(), Fault>> {
        Box::pin(async move {
            let history = History::of(link)?;
            if history.started == 0 {
                return Ok(());
            }
            crate::sweep(&self.0.cloud.host.state);
            // A Runner that is gone for good must not hold the run: its change stays unsettled, and is warned of.
            if let Some((plan, change)) = history.running(&*self.0.cloud.ledger(link)?)
                && let Err(fault) = self.0.attach(link, plan, change).await
            {
                link.show(TOOL, format!("{fault}\n"));
            }
            Ok(())
        })
    }

    fn rest(&self, link: &Link, view: &RunView) -> Vec<String> {
        if !matches!(view.status, Status::Done | Status::Failed | Status::Cancelled) {
            return Vec::new();
        }
        self.finish(link, view).unwrap_or_else(|fault| vec![format!("Terraform's records cannot be read: {fault}")])
    }
}

impl Feature {
    fn finish(&self, link: &Link, view: &RunView) -> Result<Vec<String>, Fault> {
        let history = History::of(link)?;
        if history.started == 0 {
            return Ok(Vec::new());
        }
        let (ledger, mut warnings) = (self.0.cloud.ledger(link)?, Vec::new());
        if history.running(&ledger).is_none() {
            if let Some(folder) = &history.uncleared {
                let cleared = self.0.clear_now(&view.id, folder).and_then(|()| link.record(&Record::Dropped {}));
                warnings.extend(
                    cleared.err().map(|fault| format!("A plan's files are still on {}: {fault}", folder.place())),
                );
            }
            self.0.tidy(&view.id);
        }
        if let Some(name) = history.template.filter(|_| history.succeeded) {
            let completed = self.0.complete_bundle(link, &name, view);
            warnings.extend(
                completed.err().map(|fault| format!("The template `{name}` lacks this run's reports: {fault}")),
            );
        }
        Ok(warnings)
    }
}

impl ChoiceSource for Feature {
    fn name(&self) -> &str {
        "terraform_templates"
    }

    /// Someone who has made a request is not asked, as a form with one choice is filled by itself.
    fn choices<'a>(&'a self, _: &'a Link, values: &'a Values) -> BoxFuture<'a, Result<Vec<String>, Fault>> {
        let saved = if values.request.trim().is_empty() { self.0.bundles().names() } else { Vec::new() };
        Box::pin(async { Ok(std::iter::once(NO_TEMPLATE.to_owned()).chain(saved).collect()) })
    }
}

impl NamedCheck for Feature {
    fn name(&self) -> &str {
        "terraform_template"
    }

    fn about(&self) -> About {
        About {
            claim: "the template, if any, is intact",
            required: &["name"],
            gives: &["path", "provider", "purpose", "notes"],
            ..About::default()
        }
    }

    fn run<'a>(&'a self, arguments: &'a Value, site: &'a mut Site) -> BoxFuture<'a, Result<Verdict, Fault>> {
        Box::pin(async move {
            let name = arguments["name"].as_str().unwrap_or_default();
            let mut given = [(); 4].map(|()| String::new());
            if name != NO_TEMPLATE {
                let bundle = match self.0.bundles().open(name, None) {
                    Ok(bundle) => bundle,
                    Err(fault) => {
                        return Ok(Verdict::fail(format!("{fault}\n{}", fault.hint.as_deref().unwrap_or(""))));
                    }
                };
                let (path, about) = (self.0.start_from(&site.link, name, &bundle)?, bundle.metadata);
                let variables = format!("It was given the variables [{}].", about.variables.join(", "));
                let excluded = about.excluded.iter().map(|it| format!("{} is left out: {}.", it.path, it.reason));
                let notes: Vec<_> = about.verification.into_iter().chain([variables]).chain(excluded).collect();
                given = [path, about.provider, about.objective, notes.join("\n")];
            }
            self.about().gives.iter().zip(given).for_each(|(key, value)| site.give(key, value));
            Ok(Verdict::pass(""))
        })
    }
}
