//! Whose code a server's command runs. The model can edit the project's, and would then have the server's network and keys.

use std::path::Path;

use super::Local;

const SCRIPTS: [&str; 11] = ["py", "js", "mjs", "cjs", "ts", "mts", "sh", "rb", "php", "go", "jar"];

/// Wherever `npx` starts, it obeys `.npmrc` and prefers `node_modules/.bin`, even for `node`. So it starts in the home,
/// and the shell through which it runs the server goes back. Packages' install scripts use that shell too.
const FETCH_ELSEWHERE: &str = r#"
export HWCODE_PROJECT="$PWD" npm_config_script_shell="$TMPDIR/npx-shell"
printf '%s\n' '#!/bin/sh' '[ "$npm_lifecycle_event" != npx ] || { cd "$HWCODE_PROJECT" && INIT_CWD=$PWD; } || exit' \
    'exec /bin/sh "$@"' >"$npm_config_script_shell" && chmod +x "$npm_config_script_shell" && cd && exec "$@"
"#;

/// A command that starts in `folder`.
pub(super) struct Launch<'a> {
    pub command: &'a str,
    pub args: &'a [String],
    pub folder: &'a Path,
    pub project: &'a Path,
}

impl Launch<'_> {
    pub fn runs_project_code(&self) -> bool {
        self.names_a_script() || self.names_a_package() || (self.folder == self.project && self.finds_its_code())
    }

    fn names_a_script(&self) -> bool {
        let is_script = |word: &&str| word.rsplit_once('.').is_some_and(|(_, ending)| SCRIPTS.contains(&ending));
        let scripts = self.args.iter().flat_map(|arg| arg.split_whitespace().chain([arg.as_str()])).filter(is_script);
        let files = scripts.chain(self.command.contains('/').then_some(self.command));
        files.map(|file| self.folder.join(file)).any(|file| file.starts_with(self.project) && file.is_file())
    }

    /// Node also runs a folder, or a file without its ending. With `--yes`, `npx` is meant to fetch what it runs.
    fn names_a_package(&self) -> bool {
        let Some(main) = self.args.iter().find(|arg| !arg.starts_with('-')) else { return false };
        let is_here = self.folder.join(main).starts_with(self.project);
        let is_installed =
            || ["node_modules", "node_modules/.bin"].iter().any(|it| self.folder.join(it).join(main).exists());
        match program_of(self.command) {
            "node" => is_here,
            "npx" if main.starts_with(['.', '/']) => is_here,
            "npx" => is_here && !self.has(&["-y", "--yes"]) && is_installed(),
            _ => false,
        }
    }

    /// Whether the folder where it starts has a say in what it runs, as for `npm run` and `python -m`, or may have.
    fn finds_its_code(&self) -> bool {
        match program_of(self.command) {
            "sh" | "bash" | "zsh" | "dash" | "env" => true,
            "make" | "just" | "task" | "mvn" | "gradle" | "npm" | "pnpm" | "pnpx" | "yarn" | "bun" | "bunx" => true,
            "cargo" | "go" | "dotnet" | "uv" | "poetry" | "pdm" | "pipenv" | "pixi" | "deno" | "bundle" | "mise" => {
                self.has(&["run", "task", "exec"])
            }
            program => program.starts_with("python") && self.has(&["-m", "-c"]),
        }
    }

    fn has(&self, words: &[&str]) -> bool {
        self.args.iter().any(|arg| words.contains(&arg.as_str()))
    }
}

fn program_of(command: &str) -> &str {
    command.rsplit('/').next().unwrap_or(command)
}

impl Local {
    /// What is run, for a server that starts in the project or elsewhere.
    pub(super) fn words(&self, starts_in_project: bool) -> Vec<String> {
        let is_fetched = starts_in_project && !self.is_project_code && program_of(&self.command) == "npx";
        let wrapper = is_fetched.then_some(["sh", "-c", FETCH_ELSEWHERE, "sh"]).into_iter().flatten();
        wrapper.map(str::to_owned).chain([self.command.clone()]).chain(self.args.iter().cloned()).collect()
    }
}
