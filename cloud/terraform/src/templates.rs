//! A run's dealings with bundles: starting from one, and saving one.

use std::path::Path;

use hwcode_cloud::{artifacts_folder, write_artifact};
use hwcode_core::{Fault, Link, some_of};
use hwcode_engine::{Run, RunView};
use serde_json::Value;

use crate::plan::MANIFEST_COPY;
use crate::record::{History, Plan, Record};
use crate::{Bundle, Manifest, Metadata, Terraform, state};

const VERIFIED: &str = "The run's verification: ";

impl Terraform {
    /// Copies its files to the run's artifacts, where they are the model's to adapt and the policy's to judge. Returns
    /// its root module's folder there.
    pub(crate) fn start_from(&self, link: &Link, name: &str, bundle: &Bundle) -> Result<String, Fault> {
        for (path, text) in &bundle.files {
            write_artifact(link, &format!("template/{path}"), text)?;
        }
        link.record(&Record::Template { name: name.into() })?;
        let folder = format!("{}/template/terraform/{}", artifacts_folder(&link.header().id), bundle.metadata.entry);
        Ok(folder.trim_end_matches('/').to_owned())
    }

    /// Of the files that the plan was made from, whatever has become of them since.
    pub(crate) fn save_bundle(&self, link: &Link, plan: &Plan, state: &Value) -> Result<String, Fault> {
        let (run, source) = (&link.header().id, History::of(link)?.template);
        let path = self.folder_of(run).join(MANIFEST_COPY);
        let read = std::fs::read(&path).and_then(|tar| Manifest::from_tar(&tar));
        let mut manifest = read.map_err(|error| Fault::io("read", &path, &error))?;
        if manifest.digest() != plan.manifest {
            return Err(Fault::new(format!("{} is not what was applied", path.display())));
        }
        manifest.left_out.clone_from(&plan.left_out);
        let addresses: Vec<_> =
            state::resources_in(state).iter().filter_map(|it| it["address"].as_str().map(String::from)).collect();
        let verification = [
            format!(
                "{} {} applied it without error: {}.",
                plan.folder.program, plan.program_version, plan.summary.counts
            ),
            format!("It passed the policy, and each file's digest was verified on {}.", plan.folder.place()),
            format!("Manifest sha256 {}, plan sha256 {}.", plan.manifest, plan.digest),
            format!("The state ({}) then held {}.", plan.backend, some_of(&addresses)),
        ];
        let earlier = source.as_deref().and_then(|name| self.bundles().open(name, None).ok());
        let objective =
            objective_of(link).or(earlier.map(|it| it.metadata.objective)).unwrap_or(plan.request.path.clone());
        let metadata = Metadata {
            objective: link.redactor.redact(&objective).into_owned(),
            provider: plan.folder.provider.clone(),
            run: run.clone(),
            saved: format!("{:.0}", jiff::Timestamp::now()),
            entry: plan.folder.entry.clone(),
            variables: plan.request.variables.keys().cloned().collect(),
            verification: verification.iter().map(|note| link.redactor.redact(note).into_owned()).collect(),
            excluded: Vec::new(),
        };
        let mut bundle = Bundle { metadata, ..Bundle::default() };
        bundle.add_configuration(&manifest, &link.redactor);
        bundle.set_artifacts(&artifacts(link)?, &link.redactor);
        let name = self.bundles().save(&bundle, source.as_deref())?;
        link.record(&Record::Template { name: name.clone() }).map(|_| name)
    }

    /// Reports are written after the apply, so this run's version is brought up to date when it ends.
    pub(crate) fn complete_bundle(&self, link: &Link, name: &str, view: &RunView) -> Result<(), Fault> {
        let newest = self.bundles().open(name, None).ok();
        let Some(saved) = newest.filter(|bundle| bundle.metadata.run == view.id) else { return Ok(()) };
        let mut bundle = saved.clone();
        bundle.set_artifacts(&artifacts(link)?, &link.redactor);
        let verified = view.outputs.get("verify").and_then(|outputs| outputs.get("summary")?.as_str());
        let notes = &mut bundle.metadata.verification;
        notes.retain(|note| !note.starts_with(VERIFIED));
        notes.extend(verified.map(|text| format!("{VERIFIED}{}", link.redactor.redact(text))));
        if bundle == saved { Ok(()) } else { self.bundles().save(&bundle, Some(name)).map(drop) }
    }
}

/// A form's `objective`, or else the request.
fn objective_of(link: &Link) -> Option<String> {
    let (_, entries) = hwcode_core::Log::read(link.log_path()).ok()?;
    let view = Run::fold(&entries).ok()?.view(true);
    let given = view.outputs.values().filter_map(|outputs| outputs.get("objective")?.as_str());
    given.chain([&*view.request]).find(|text| !text.trim().is_empty()).map(str::to_owned)
}

/// The model can write there, so no link may lead out of it.
fn artifacts(link: &Link) -> Result<Manifest, Fault> {
    let relative = artifacts_folder(&link.header().id);
    let found = link.sandbox.locate(link.root(), link.root(), Path::new(&relative));
    let is_there = found.place == hwcode_sandbox::Place::Project(relative.into()) && found.real.is_dir();
    if is_there { Manifest::read(&found.real, false) } else { Ok(Manifest::default()) }
}
