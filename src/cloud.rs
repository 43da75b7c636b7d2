//! Wires the cloud in: one unlocked vault for the process, and the user's settings and environment.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use hwcode_cloud::{Cloud, CloudSettings, Host, Keeper, Ledger, PASSWORD_FILE_VARIABLE};
use hwcode_engine::Registry;
use hwcode_terraform::Terraform;
use hwcode_tui::Language;

use crate::settings::{Places, Settings};

fn variable(name: &str) -> Option<OsString> {
    std::env::vars_os().find(|(known, value)| known == name && !value.is_empty()).map(|(_, value)| value)
}

pub fn keeper(places: &Places) -> Arc<Keeper> {
    static KEEPER: OnceLock<Arc<Keeper>> = OnceLock::new();
    let file = || variable(PASSWORD_FILE_VARIABLE).map(|path| places.cwd.join(path));
    KEEPER.get_or_init(|| Arc::new(Keeper::new(&places.state, file()))).clone()
}

pub fn connect(places: &Places, settings: &Settings) -> Arc<Cloud> {
    let locale = ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().find_map(variable).unwrap_or_default();
    let speaks_chinese = match settings.screen.language {
        Language::Auto => locale.as_encoded_bytes().starts_with(b"zh"),
        language => language == Language::Zh,
    };
    let (home, state) = (places.home.clone(), places.state.clone());
    let host = Host { home, state, env: std::env::vars_os().collect(), speaks_chinese };
    Arc::new(Cloud::new(settings.cloud.clone(), host, keeper(places)))
}

/// With the cloud that it acts in.
pub fn terraform(places: &Places, settings: &Settings) -> Arc<Terraform> {
    Arc::new(Terraform::new(connect(places, settings), settings.terraform.clone()))
}

/// For reading a workflow, which needs the cloud's names and runs none of it.
pub fn unconnected() -> Arc<Terraform> {
    let keeper = Arc::new(Keeper::new("".as_ref(), None));
    let cloud = Cloud::new(CloudSettings::default(), Host::default(), keeper);
    Arc::new(Terraform::new(cloud.into(), Default::default()))
}

/// A run whose ledger would be wrong without this log, unless it is among the logs that go with it.
pub fn depends_on(log: &Path, going: &[PathBuf]) -> Option<String> {
    let ledger = Ledger::read_alone(log).ok()?;
    let stays = |other: PathBuf| other.exists() && !going.contains(&other);
    ledger.runs_it_cleaned().find(|run| stays(log.with_file_name(format!("{run}.jsonl")))).map(str::to_owned)
}

pub fn register(registry: &mut Registry, terraform: &Arc<Terraform>) {
    hwcode_cloud::register(registry, &terraform.cloud);
    hwcode_terraform::register(registry, terraform);
}
