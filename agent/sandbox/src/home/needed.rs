//! What toolchains need of the home. A tool that is missing here fails with a note that names `sandbox.read`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use hwcode_secrets::looks_secret;

use crate::guarded::is_within;
use crate::locate::{expand_home, resolve};
use crate::{environment, folder};

/// Of one folder, so that a huge one does not hold up the first command.
pub(super) const MOST_ENTRIES: usize = 1000;

/// As in `~/.NAME`, `~/.NAMErc`, `~/.config/NAME`, `~/.local/share/NAME` and `NAME_HOME`.
const TOOLS: &[&str] = &[
    "git gitconfig gitignore gitignore_global gitattributes git-lfs lfs editorconfig pre-commit husky",
    "asdf mise rtx proto pkgx volta tool-versions nix nix-profile nix-defexpr linuxbrew homebrew spack",
    "cargo rustup rust rustfmt sccache",
    "python python-version pyenv pip pipx uv pypoetry poetry pdm hatch rye pipenv virtual virtualenv virtualenvs venv",
    "conda mamba micromamba miniconda miniconda3 pixi pydistutils ruff mypy pylint flake8 matplotlib nltk_data",
    "huggingface hf torch keras",
    "node nvm fnm nodenv n npm npm-global npm-packages node-gyp node_modules corepack pnpm yarn bun bunfig deno",
    "cypress playwright ms-playwright puppeteer electron prisma prettier eslint",
    "go goenv gvm golangci-lint",
    "java jdks jenv jabba sdkman m2 maven gradle ivy2 sbt coursier lein clojure gitlibs konan kotlin android",
    "ruby ruby-version rbenv rvm rubies gem bundle bundler composer phpenv perl perlbrew cpanm luarocks",
    "dotnet nuget mono swift swiftpm swiftly cocoapods dart dart-tool pub pub-cache flutter fvm",
    "ghcup cabal stack opam mix hex elan julia juliaup zig nimble r",
    "cmake ccache conan conan2 vcpkg bazel bazelisk platformio espressif emsdk foundry svm",
    "terraform terraform.d tf tofu tfenv ca ssl pki fonts fontconfig terminfo mime locale",
];
/// The parts of a prefix such as `~/.local`, or of a tool that installs itself beside its login.
const INSTALLED: [&str; 11] =
    ["bin", "sbin", "shims", "lib", "lib64", "libexec", "include", "share", "versions", "installs", "plugins"];
/// Settings that mostly hold passwords, and that their tools can do without.
const WITH_PASSWORDS: [&str; 3] = ["settings.xml", "settings-security.xml", "gradle.properties"];

pub(super) fn is_tool(name: &str) -> bool {
    let name = name.trim_start_matches('.').to_ascii_lowercase();
    let stem = match name.rsplit_once('.') {
        Some((stem, "toml" | "yml" | "yaml" | "json" | "cfg")) => stem,
        _ => &name,
    };
    let is_listed = |word: &str| TOOLS.iter().flat_map(|line| line.split(' ')).any(|tool| tool == word);
    is_listed(stem) || stem.strip_suffix("rc").is_some_and(is_listed)
}

/// For an entry of a tool's own folder, such as `~/.cargo/credentials.toml`.
pub(super) fn is_login(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let says_so = || (looks_secret(&name) || name.contains("history") || name.ends_with("key")) && !path.is_dir();
    WITH_PASSWORDS.contains(&&*name) || says_so()
}

/// The installations of the programs on `PATH`, whatever they are called.
pub(super) fn by_programs(home: &Path, env: &[(OsString, OsString)], containers: &[PathBuf]) -> Vec<PathBuf> {
    let on_path = std::env::split_paths(environment::value(env, "PATH").unwrap_or_default());
    let mut folders: Vec<_> = on_path.filter(|path| path.is_absolute()).map(|path| resolve(&path)).collect();
    folders.push(resolve(&home.join(".local/bin")));
    let in_home = folders.iter().filter(|folder| is_within(folder, home));
    let entries = in_home.flat_map(|folder| folder::entries(folder).take(MOST_ENTRIES));
    let links = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
    let programs: Vec<_> = links.map(|link| resolve(&link.path())).collect();
    folders.extend(programs.iter().filter_map(|program| program.parent()).map(PathBuf::from));
    folders.sort();
    folders.dedup();

    let is_container = |path: &Path| containers.iter().any(|container| container == path);
    let mut needed = programs;
    for folder in folders {
        let is_bin = INSTALLED[..3].iter().any(|name| folder.ends_with(name));
        match folder.parent().filter(|_| is_bin) {
            Some(prefix) if is_container(prefix) || prefix.parent().is_some_and(is_container) => {
                needed.extend(INSTALLED.map(|name| resolve(&prefix.join(name))));
            }
            Some(prefix) if is_within(prefix, home) => needed.push(prefix.into()),
            _ => needed.push(folder),
        }
    }
    needed.retain(|path| !is_within(home, path));
    needed
}

/// The files that the user's settings for Git name. Git gives up if it cannot read one that they include.
pub(super) fn by_git(home: &Path, env: &[(OsString, OsString)]) -> Vec<PathBuf> {
    const KEYS: [&str; 6] = ["path", "excludesfile", "attributesfile", "hookspath", "template", "templatedir"];
    let config_home = environment::value(env, "XDG_CONFIG_HOME").map_or_else(|| home.join(".config"), PathBuf::from);
    let mut files = vec![home.join(".gitconfig"), config_home.join("git/config")];
    let mut next = 0;
    while let Some(file) = files.get(next).filter(|_| next < MOST_ENTRIES).cloned() {
        next += 1;
        let text = file.is_file().then(|| std::fs::read_to_string(&file).ok()).flatten().unwrap_or_default();
        let settings = text.lines().filter_map(|line| line.split_once('='));
        for (_, value) in settings.filter(|(key, _)| KEYS.contains(&&*key.trim().to_ascii_lowercase())) {
            let named = file.with_file_name("").join(expand_home(Path::new(value.trim().trim_matches('"')), home));
            if !files.contains(&named) {
                files.push(named);
            }
        }
    }
    files.iter().map(|file| resolve(file)).filter(|path| path.exists() && !is_within(home, path)).collect()
}
