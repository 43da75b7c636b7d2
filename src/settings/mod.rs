//! Settings in layers: defaults, the user's file, a named profile, the project's file, the command line.

mod dotenv;
mod edit;
mod fields;
mod file;
mod layers;
mod logins;
mod places;
pub mod policy;
mod problem;
mod secrets;
#[cfg(test)]
mod tests;
mod value;

pub use edit::{Target, lock_folder_of, set};
pub use fields::FIELDS;
pub use file::read_text;
use hwcode_account::Allowance;
use hwcode_cloud::CloudSettings;
use hwcode_connect::WebSettings;
use hwcode_core::SessionSettings;
use hwcode_guard::{GuardSettings, Preset};
use hwcode_knowledge::KnowledgeSettings;
use hwcode_model::ModelSettings;
use hwcode_sandbox::SandboxSettings;
use hwcode_terraform::TerraformSettings;
use hwcode_tui::{ScreenSettings, Welcome};
use hwcode_web::ImageSettings;
pub use layers::{Loaded, Origin, Overrides, load};
pub use places::Places;
pub use secrets::Secrets;
use serde::{Deserialize, Serialize};

use crate::update::UpdateSettings;

/// Each crate owns its table. Every key also has a row in [`FIELDS`].
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub preset: Preset,
    pub model: ModelSettings,
    pub allowance: Allowance,
    pub sandbox: SandboxSettings,
    pub guard: GuardSettings,
    pub session: SessionSettings,
    pub knowledge: KnowledgeSettings,
    pub cloud: CloudSettings,
    pub terraform: TerraformSettings,
    pub web: WebSettings,
    pub update: UpdateSettings,
    pub images: ImageSettings,
    pub screen: ScreenSettings,
    pub welcome: Welcome,
}

impl Settings {
    /// The settings as nested objects, from which [`fields::Field::value_in`] picks.
    pub fn tree(&self) -> serde_json::Value {
        serde_json::to_value(self).unwrap_or_default()
    }
}
