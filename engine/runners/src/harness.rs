//! The folder that makes runners report: our reporters, a shim for each program, and a place for the results.
//!
//! A command is never rewritten. It gets variables that load a reporter, and a PATH on which `go`, `cargo` and the like
//! are shims that add their flags. Both reach through `npm test`, `make` or any other script.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::adapter::{Adapter, Pattern, Wrap};
use crate::{Order, Runners, quoted};

macro_rules! reporters {
    ($($path:literal),*) => { [$(($path, include_str!(concat!("../reporters/", $path)))),*] };
}

const REPORTERS: [(&str, &str); 15] = reporters![
    "shim.sh",
    "events.cjs",
    "preload.cjs",
    "jest.cjs",
    "mocha.cjs",
    "node.mjs",
    "vitest.mjs",
    "go.awk",
    "init.gradle",
    "rspec.rb",
    "python/sitecustomize.py",
    "python/hwcode_start.py",
    "python/hwcode_events.py",
    "python/hwcode_pytest.py",
    "python/hwcode_unittest.py"
];

pub(crate) struct Harness<'a> {
    pub runners: &'a Runners,
    pub folder: &'a Path,
    /// A runner that fails notes its exit code and exits with 0, so that the command's later steps run.
    pub goes_on: bool,
}

impl Harness<'_> {
    /// Each run of a runner makes a folder here, named `RUNNER.ANYTHING`.
    pub fn results(&self) -> PathBuf {
        self.folder.join("results")
    }

    /// Where a command with no adapter may write JUnit XML.
    pub fn junit(&self) -> PathBuf {
        self.folder.join("report.xml")
    }

    /// Whether no step failed, other than runners that let the command go on.
    pub fn has_reached_end(&self) -> bool {
        self.folder.join("ended").exists()
    }

    fn word(&self, name: &str) -> String {
        quoted(&self.folder.join(name).to_string_lossy())
    }

    fn programs(&self) -> BTreeSet<&str> {
        let wrapped = self.runners.adapters().flat_map(|adapter| &adapter.wrap).flat_map(|wrap| &wrap.programs);
        let launchers = self.runners.adapters().flat_map(|adapter| &adapter.launchers);
        wrapped.chain(launchers).map(|program| program.0.as_str()).collect()
    }

    pub fn write(&self, order: &Order) -> io::Result<()> {
        for name in ["reporters/python", "shims", "bin", "results"] {
            fs::create_dir_all(self.folder.join(name))?;
        }
        for (name, text) in REPORTERS {
            fs::write(self.folder.join("reporters").join(name), text)?;
        }
        fs::write(self.folder.join("prepare.sh"), self.variables(order))?;
        for program in self.programs() {
            let path = self.folder.join("shims").join(program);
            fs::write(&path, self.shim(program))?;
            fs::set_permissions(path, fs::Permissions::from_mode(0o755))?;
        }
        fs::write(self.folder.join("started"), "")
    }

    /// Each shim sets these again, since a script on the way may have replaced or dropped them.
    fn variables(&self, order: &Order) -> String {
        let only: Vec<_> = order.only.iter().map(|file| order.root.join(file).display().to_string()).collect();
        let mut lines = vec![
            format!("export HWCODE_REPORTERS={}", self.word("reporters")),
            format!("export HWCODE_RESULTS={}", self.word("results")),
            format!("export HWCODE_SHIMS={}", self.word("bin")),
            format!("export HWCODE_ONLY={}", quoted(&only.join("\n"))),
            format!("export HWCODE_FAILED={}", if self.goes_on { self.word("failed") } else { String::new() }),
            r#". "$HWCODE_REPORTERS/shim.sh""#.to_owned(),
        ];
        lines.extend(self.runners.adapters().map(|adapter| adapter.prepare.clone()));
        lines.join("\n")
    }

    fn shim(&self, program: &str) -> String {
        let mut text = format!("#!/usr/bin/env bash\n. {}\nfind_program {program} \"$@\"\n", self.word("prepare.sh"));
        for adapter in self.runners.adapters() {
            let wraps = adapter.wrap.iter().filter(|wrap| wrap.programs.iter().any(|name| name.0 == program));
            text.extend(wraps.map(|wrap| branch(adapter, wrap)));
        }
        text + "exec \"$program\" \"$@\"\n"
    }

    /// What the sandbox runs.
    pub fn script(&self, order: &Order) -> String {
        let programs = self.programs();
        let mut lines = vec![
            order.prepare.clone(),
            format!(". {}", self.word("prepare.sh")),
            // With CI set, runners neither watch for changes nor write snapshots.
            format!("export CI=${{CI:-1}} HWCODE_REPORT={}", self.word("report.xml")),
            // A script that asks whether a program is installed must get the true answer.
            format!(
                "shims=(); for shim in {}/*; do type -P \"${{shim##*/}}\" >/dev/null && shims+=(\"$shim\"); done",
                self.word("shims")
            ),
            r#"[ ${#shims[@]} = 0 ] || ln -s "${shims[@]}" "$HWCODE_SHIMS"; PATH=$HWCODE_SHIMS:$PATH"#.to_owned(),
        ];
        // A program that is named by its path, such as ./gradlew, is not looked up on PATH. A function can have its name.
        let words = order.command.split(|letter: char| !letter.is_ascii_alphanumeric() && !"./_-".contains(letter));
        for word in words.collect::<BTreeSet<_>>() {
            if let Some((_, name)) = word.rsplit_once('/').filter(|(_, name)| programs.contains(name)) {
                let shim = self.word(&format!("shims/{name}"));
                lines.push(format!("function {word} {{ HWCODE_PROGRAM={word} bash {shim} \"$@\"; }}"));
            }
        }
        lines.push(format!("(\n{}\n)\nstatus=$?", order.command));
        lines.push(format!("[ $status != 0 ] || : >{}", self.word("ended")));
        lines
            .push(r#"[ ! -s "$HWCODE_FAILED" ] || [ $status -gt 128 ] || read -r status <"$HWCODE_FAILED""#.to_owned());
        let collecting = self
            .runners
            .adapters()
            .flat_map(|adapter| adapter.collect.iter().map(|pattern| format!("{} {}", adapter.name, quoted(pattern))));
        lines.push(format!("collect_reports {}", collecting.collect::<Vec<_>>().join(" ")));
        lines.push("exit_as $status".to_owned());
        lines.join("\n")
    }
}

/// The part of a shim that runs one wrap, if the arguments call for it.
fn branch(adapter: &Adapter, wrap: &Wrap) -> String {
    // Bash's patterns have `\S` only on some systems.
    let source = |pattern: &Pattern| quoted(&pattern.0.as_str().replace(r"\S", "[^ ]"));
    let when = wrap.when.as_ref().map_or("'^'".to_owned(), source);
    let unless = wrap.unless.as_ref().map_or("'$.'".to_owned(), source);
    let reports = wrap.run.contains("$report") || !adapter.collect.is_empty();
    let begin = if reports { format!("begin_report {}", adapter.name) } else { String::new() };
    let end = if reports { "go_on_after $?" } else { "exit" };
    format!(
        "when={when} unless={unless}\nif [[ $* =~ $when && ! $* =~ $unless ]]; then\n\
         args=(\"$@\")\n{begin}\nenter_runner\n(\n{}\n)\n{end}\nfi\n",
        wrap.run
    )
}
