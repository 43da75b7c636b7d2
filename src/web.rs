//! Wires the web chat to the settings. It gets the model and the web tools, and nothing of the project.

use std::sync::Arc;

use hwcode_account::Ledger;
use hwcode_core::{Fault, Header, Setup, Tool};
use hwcode_guard::{Redactor, Safeguards};
use hwcode_model::{Model, Models};
use hwcode_sandbox::Sandbox;
use hwcode_web::{About, GenerateImage, Host, Server};

use crate::launch::{AgentOptions, Launcher, is_named};

struct Wiring {
    launcher: Launcher,
    tools: Vec<Arc<dyn Tool>>,
}

/// What cannot be offered is added to the launcher's notices.
pub async fn server(launcher: &mut Launcher, port: Option<u16>, only: Option<Vec<String>>) -> Result<Server, Fault> {
    let Launcher { places, settings, connections, notices, .. } = &mut *launcher;
    let ledger = Arc::new(Ledger::new(&places.state, settings.allowance));
    let images = GenerateImage::new(&settings.images, connections.image_key.clone(), ledger);
    let images = images.map_err(|why| notices.push(format!("generate_image is not offered: {why}."))).ok().flatten();
    let images = images.map(|tool| Arc::new(tool) as Arc<dyn Tool>);
    let tools = narrowed(connections.web_tools().into_iter().chain(images).collect(), only)?;

    let wiring = Wiring { launcher: launcher.clone(), tools };
    let model = launcher.model.as_ref().ok();
    let about = About {
        model: model.map(Model::name).unwrap_or_default().to_owned(),
        sees_images: model.is_some_and(|model| model.sees_images(None)),
        tools: wiring.tools.iter().map(|tool| tool.spec().name).collect(),
        project: launcher.places.project.clone(),
    };
    Server::bind(port, launcher.places.state.clone(), about, Arc::new(wiring)).await
}

fn narrowed(mut tools: Vec<Arc<dyn Tool>>, only: Option<Vec<String>>) -> Result<Vec<Arc<dyn Tool>>, Fault> {
    let Some(only) = only else { return Ok(tools) };
    let known: Vec<_> = tools.iter().map(|tool| tool.spec().name).collect();
    let mut names = only.iter().map(|name| name.trim());
    if let Some(unknown) = names.find(|name| !name.is_empty() && known.iter().all(|known| known != name)) {
        return Err(Fault::usage(format!("the chat has no tool `{unknown}`"))
            .hint(format!("its tools are {}", known.join(", "))));
    }
    tools.retain(|tool| is_named(tool, &only));
    Ok(tools)
}

impl Host for Wiring {
    fn setup(&self, id: &str) -> Result<(Setup, Safeguards), Fault> {
        let launcher = &self.launcher;
        let setup = Setup {
            // Without a model the Runs page still works, and a message is refused before it is logged.
            model: Ok(launcher.model.clone()?),
            tools: self.tools.clone(),
            sandbox: Arc::new(Sandbox::new(launcher.settings.sandbox.clone(), launcher.host()?, id)),
            redactor: Arc::new(launcher.redactor()),
            preset: launcher.settings.preset,
            settings: launcher.settings.session.clone(),
            state_folder: launcher.places.state.clone(),
            attended: true,
        };
        Ok((setup, launcher.safeguards().forgetting()))
    }

    fn is_untrusted(&self) -> bool {
        self.launcher.options().untrusted
    }

    fn reporting(&self, run: &Header) -> Result<(Models, Redactor), Fault> {
        let launcher = Launcher::resuming(&self.launcher.places, run, AgentOptions::default())?;
        Ok((launcher.model.as_ref().map(Model::known).unwrap_or_default(), launcher.redactor()))
    }
}
