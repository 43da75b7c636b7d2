//! Options that several commands share.

use std::path::{Path, PathBuf};

use crate::console::text::{Tone, note};
use crate::launch::{AgentOptions, catalog};
use crate::settings::{Overrides, Places};

/// For a command that reads the settings and starts no agent.
#[derive(clap::Args, Clone)]
pub struct SettingsOptions {
    /// A [profiles.NAME] table of your settings
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Change one setting, e.g. sandbox.mode=landlock
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl From<SettingsOptions> for Overrides {
    fn from(SettingsOptions { profile, set }: SettingsOptions) -> Self {
        Self { profile, set, ..Self::default() }
    }
}

impl From<SettingsOptions> for AgentOptions {
    fn from(SettingsOptions { profile, set }: SettingsOptions) -> Self {
        Self { profile, set, ..Self::default() }
    }
}

/// For a list of sessions or of runs.
#[derive(clap::Args)]
pub struct Listing {
    /// Those of every project
    #[arg(long)]
    pub all: bool,
    /// The most to list
    #[arg(long, short = 'n', value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl Listing {
    /// Newest first.
    pub fn logs(&self, places: &Places) -> Vec<PathBuf> {
        if self.all { catalog(places).everywhere() } else { catalog(places).list() }
    }

    /// As many as were asked for. It says so if there are more.
    pub fn first<T>(&self, mut found: impl Iterator<Item = T>) -> Vec<T> {
        let first = found.by_ref().take(self.limit as usize).collect();
        if found.next().is_some() {
            note(Tone::Faint, format_args!("These are the newest {}; --limit lists more.", self.limit));
        }
        first
    }

    /// `about`, after the project's name if there may be several.
    pub fn placed(&self, root: &Path, about: String) -> String {
        match root.file_name().filter(|_| self.all) {
            Some(name) => format!("{}: {about}", name.display()),
            None => about,
        }
    }

    pub fn when_empty(&self, what: &str) -> String {
        match self.all {
            true => format!("There are no {what}."),
            false => format!("This project has no {what}. --all looks in every project."),
        }
    }
}
