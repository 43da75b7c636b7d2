//! What the environment says about the terminal and the person at it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use hwcode_sandbox::expand_home;

use crate::look::{Depth, Theme, Words};
use crate::settings::{Language, ScreenSettings, ThemeChoice};

#[derive(Debug, Clone, Default)]
pub struct Environment {
    pub variables: Vec<(OsString, OsString)>,
}

impl Environment {
    /// An empty variable counts as unset.
    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        let (_, value) = self.variables.iter().find(|(known, _)| known == name)?;
        value.to_str().filter(|value| !value.is_empty())
    }

    /// Whether the terminal says that it cannot move its cursor.
    pub fn is_dumb(&self) -> bool {
        self.get("TERM") == Some("dumb")
    }

    /// `reported_light` is what the terminal itself has said, if it has.
    pub(crate) fn theme(&self, settings: &ScreenSettings, reported_light: Option<bool>) -> Theme {
        let hinted_light = || matches!(self.get("COLORFGBG").and_then(|it| it.rsplit(';').next()), Some("7" | "15"));
        let is_light = match settings.theme {
            ThemeChoice::Auto => reported_light.unwrap_or_else(hinted_light),
            choice => choice == ThemeChoice::Light,
        };
        let depth = match (self.get("NO_COLOR"), self.get("COLORTERM")) {
            (Some(_), _) => Depth::None,
            (None, Some("truecolor" | "24bit")) => Depth::True,
            (None, _) => Depth::Indexed,
        };
        Theme { is_light, depth }
    }

    pub(crate) fn words(&self, settings: &ScreenSettings) -> &'static Words {
        let locale = ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().find_map(|name| self.get(name));
        match settings.language {
            Language::Auto if locale.is_some_and(|locale| locale.starts_with("zh")) => &Words::CHINESE,
            Language::Zh => &Words::CHINESE,
            Language::Auto | Language::En => &Words::ENGLISH,
        }
    }

    /// A path as a person would write it, with `~` for the home folder.
    pub(crate) fn abbreviate(&self, path: &Path) -> String {
        match self.get("HOME").and_then(|home| path.strip_prefix(home).ok()) {
            Some(rest) if rest == Path::new("") => "~".to_owned(),
            Some(rest) => format!("~/{}", rest.display()),
            None => path.display().to_string(),
        }
    }

    pub(crate) fn expand(&self, cwd: &Path, typed: &str) -> PathBuf {
        cwd.join(self.get("HOME").map_or_else(|| typed.into(), |home| expand_home(Path::new(typed), Path::new(home))))
    }
}
