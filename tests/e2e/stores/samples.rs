//! `tests/fixtures/NAME-VERSION/` holds files as a release wrote them. Every later release must open them, so a sample
//! is never edited: a new version gets a new folder.
//!
//! A folder is laid out as a test's machine is. In it `/machine` stands for that machine's path, `PROJECT` for the
//! project's name in the user's folder, `MONTH` for this month, and a file `history` for the project's Git history.

use std::fs;
use std::path::Path;

use super::{Stage, shell_line};
use crate::harness::*;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

struct Sample {
    name: &'static str,
    open: &'static str,
    shows: &'static [&'static str],
    /// Each version in it: the file, the text just before the number, and a command that needs that file.
    versions: &'static [(&'static str, &'static str, &'static str)],
}

const JSON: &str = "\"version\":";
const LOG: &str = "~/.hwcode/sessions/*/*.jsonl";

#[rustfmt::skip]
const SAMPLES: &[Sample] = &[
    Sample {
        name: "log-1",
        open: "hwcode exec --resume latest More; hwcode sessions show latest",
        shows: &["What is in a.txt?", "| apple", "It says apple.", "A new answer."],
        versions: &[(LOG, JSON, "hwcode exec --resume latest More")],
    },
    Sample {
        name: "journal-1",
        open: "hwcode undo; cat notes.txt",
        shows: &["Restored notes.txt", "The only copy."],
        versions: &[("~/.hwcode/journals/*/*/log", JSON, "hwcode undo")],
    },
    Sample {
        name: "run-1",
        open: "git init -q; hwcode run notes More || true; hwcode runs approve latest; hwcode runs report latest",
        shows: &["of `notes` holds", "+A first draft.", "+The final text."],
        versions: &[
            (LOG, JSON, "hwcode runs approve latest"),
            (LOG, "\"format\":", "hwcode runs approve latest"),
            ("~/.hwcode/leases/*.json", JSON, "hwcode run notes More"),
            ("~/.hwcode/snapshots/*/format", "", "hwcode runs approve latest"),
        ],
    },
    Sample {
        name: "ledger-1",
        open: "hwcode cloud resources --json; hwcode cloud secret latest db | wc -c",
        shows: &["vpc-sample", "123456789012", "\n25\n"],
        versions: &[("~/.hwcode/cloud/runs/*/secrets.enc", "hwcode-sealed ", "hwcode cloud secret latest db")],
    },
    Sample {
        name: "settings-1",
        open: "hwcode config dump; hwcode config dump --profile careful",
        shows: &["\"ask\"", "\"read-only\""],
        versions: &[("~/.hwcode/config.toml", "version =", "hwcode config set preset auto")],
    },
    Sample {
        name: "mcp-1",
        open: "hwcode mcp list",
        shows: &["sample"],
        versions: &[("~/.hwcode/mcp.json", JSON, "hwcode mcp remove sample")],
    },
    Sample {
        name: "sign-ins-1",
        open: "hwcode logout",
        shows: &["openai", "anthropic", "deepseek"],
        versions: &[("~/.hwcode/sign-ins.json", JSON, "hwcode logout")],
    },
    Sample {
        name: "usage-1",
        open: "hwcode whoami",
        shows: &["220 tokens"],
        versions: &[("~/.hwcode/usage/*.json", JSON, "hwcode exec --set allowance.monthly_tokens=9999 Hello")],
    },
    Sample {
        name: "trust-1",
        open: "hwcode config dump",
        shows: &["\"full-auto\""],
        versions: &[("~/.hwcode/projects/*.json", JSON, "hwcode trust --revoke")],
    },
    Sample {
        name: "vault-1",
        open: "hwcode vault list",
        shows: &["aws", "us-east-1", "sample"],
        versions: &[("~/.hwcode/cloud/credentials.enc", "hwcode-vault ", "hwcode vault remove aws 1")],
    },
    Sample {
        name: "logins-1",
        open: "hwcode vault list",
        shows: &["aws", "profile staging", "sample"],
        versions: &[("~/.hwcode/cloud/logins.json", JSON, "hwcode vault remove aws sample")],
    },
    Sample {
        name: "runners-1",
        open: "hwcode cloud runner list",
        shows: &["prod", "staging", "SHA256:"],
        versions: &[("~/.hwcode/cloud/runners.json", JSON, "hwcode cloud runner remove prod")],
    },
    Sample {
        name: "template-2",
        open: "hwcode cloud templates show shop-network",
        shows: &["Shop network", "terraform/main.tf", "it is state"],
        versions: &[("~/.hwcode/cloud/templates/*/*/1/bundle.json", JSON, "hwcode cloud templates show shop-network")],
    },
    Sample {
        name: "knowledge-1",
        open: "hwcode knowledge list; hwcode knowledge search heron | grep 855331ce335e; hwcode knowledge show 855331ce335e; hwcode knowledge history",
        shows: &["Install packages with pnpm", "listens on port 5544", "reviewed"],
        versions: &[
            ("~/.hwcode/knowledge/current/manifest.json", JSON, "hwcode knowledge remember 'Use tabs'"),
            ("~/.hwcode/knowledge/reviews.json", JSON, "hwcode knowledge review"),
        ],
    },
    Sample {
        name: "schedule-1",
        open: "hwcode schedule run $(basename ~/.hwcode/schedules/*.json .json); hwcode schedule list",
        shows: &["A new answer.", "Run the sample tests"],
        versions: &[("~/.hwcode/schedules/*.json", JSON, "hwcode schedule remove $(basename ~/.hwcode/schedules/*.json .json)")],
    },
    Sample {
        name: "plugin-1",
        open: "hwcode plugin list; hwcode skills",
        shows: &["installed", "/hello"],
        versions: &[
            ("~/.hwcode/plugins/kit/.grant.json", JSON, "hwcode plugin update kit"),
            ("../kit/plugin.toml", "version =", "hwcode plugin update kit"),
        ],
    },
    Sample {
        name: "run-export-1",
        open: "hwcode runs import ../run.json; cat draft.md",
        shows: &["Is the draft fine?", "A first draft."],
        versions: &[("../run.json", "\"hwcode_run\":", "hwcode runs import ../run.json")],
    },
    Sample {
        // It exits 1 once a prompt has changed.
        name: "cassette-1",
        open: "hwcode replay --cassette ../cassette.json --json || [ $? = 1 ]",
        shows: &["\"requests\""],
        versions: &[("../cassette.json", JSON, "hwcode replay --cassette ../cassette.json")],
    },
    Sample {
        name: "eval-1",
        open: "hwcode eval --merge ../report.json; hwcode eval || [ $? = 1 ]",
        shows: &["1/1 passed", "recorded run: 200 in", "0/1 passed"],
        versions: &[
            ("../report.json", JSON, "hwcode eval --merge ../report.json"),
            ("evals/tasks/sample/task.toml", "version =", "hwcode eval"),
        ],
    },
    Sample {
        name: "receipt-1",
        open: "hwcode verify add-discounts",
        shows: &["1 of 1 verified"],
        versions: &[(".hwcode/specs/*/receipt.json", JSON, "hwcode verify add-discounts")],
    },
    Sample {
        name: "receipt-2",
        open: "hwcode verify add-discounts",
        shows: &["1 of 1 verified"],
        versions: &[(".hwcode/specs/*/receipt.json", JSON, "hwcode verify add-discounts")],
    },
    // `sdd/upgrade.rs` takes these two to their end.
    Sample {
        name: "sdd-at-tests-1",
        open: "hwcode runs show latest",
        shows: &["waiting in phase tests"],
        versions: &[],
    },
    Sample {
        name: "sdd-at-verify-1",
        open: "hwcode runs show latest",
        shows: &["waiting in phase verify"],
        versions: &[],
    },
];

fn stand_ins(project: &Project) -> [(&'static str, String); 3] {
    let (name, month) = (hwcode_core::folder_name(&project.root()), hwcode_account::Ledger::month());
    [("/machine/", project.path("../")), ("PROJECT", name), ("MONTH.json", format!("{month}.json"))]
}

pub fn localised(project: &Project, text: &str) -> String {
    stand_ins(project).iter().fold(text.to_owned(), |text, (word, own)| text.replace(word, own))
}

pub fn generalised(project: &Project, text: &str) -> String {
    stand_ins(project).iter().fold(text.to_owned(), |text, (word, own)| text.replace(own, word))
}

pub fn lay_out(project: &Project, sample: &str) {
    copy(&Path::new(FOLDER).join(sample), Path::new(&project.path("../")), &|text| localised(project, text));
    if project.exists("../history") {
        project.sh("git init -qb main && git fast-import --quiet < ../history && git reset -q --hard");
    }
}

fn copy(from: &Path, to: &Path, fill: &dyn Fn(&str) -> String) {
    if let Ok(target) = fs::read_link(from) {
        std::os::unix::fs::symlink(target, to).unwrap();
    } else if let Ok(entries) = fs::read_dir(from) {
        fs::create_dir_all(to).unwrap();
        for name in entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()) {
            copy(&from.join(&name), &to.join(fill(&name)), fill);
        }
    } else {
        let text = String::from_utf8(fs::read(from).unwrap());
        fs::write(to, text.map_or_else(|binary| binary.into_bytes(), |text| fill(&text).into_bytes())).unwrap();
    }
}

fn stem(sample: &Sample) -> &str {
    sample.name.rsplit_once('-').unwrap().0
}

#[test]
fn every_sample_opens() {
    let mut folders = Vec::from_iter(fs::read_dir(FOLDER).unwrap().map(|entry| entry.unwrap().file_name()));
    for sample in SAMPLES {
        let Stage { project, _model } = &Stage::with(sample.name);
        let opened = shell_line(project, sample.open).run().succeeds();
        sample.shows.iter().for_each(|part| _ = opened.has(part));
        folders.retain(|folder| folder != sample.name);
    }
    assert!(folders.is_empty(), "no test opens {folders:?}");
}

/// So a format cannot get a new version without a sample of it: that version would no longer be refused.
#[test]
fn the_version_after_the_newest_sample_is_refused_and_left_alone() {
    let is_newest = |at: usize| SAMPLES[at + 1..].iter().all(|later| stem(later) != stem(&SAMPLES[at]));
    for sample in (0..SAMPLES.len()).filter(|at| is_newest(*at)).map(|at| &SAMPLES[at]) {
        for (file, mark, command) in sample.versions {
            let Stage { project, _model } = &Stage::with(sample.name);
            let path = project.sh(&format!("realpath {file}"));
            let mut bytes = fs::read(path.trim()).unwrap();
            let marked = (0..bytes.len()).find(|at| bytes[*at..].starts_with(mark.as_bytes())).unwrap();
            *bytes[marked..].iter_mut().find(|byte| byte.is_ascii_digit()).unwrap() += 1;
            fs::write(path.trim(), &bytes).unwrap();

            let refused = shell_line(project, command).run();

            let said = refused.as_ref();
            let is_refused = matches!(refused.code, Some(1 | 2)) && said.to_lowercase().contains("update hwcode");
            assert!(is_refused, "{file} of {}: if its format has a new version, add a sample\n{said}", sample.name);
            assert_eq!(fs::read(path.trim()).unwrap(), bytes, "{file}");
        }
    }
}

#[test]
fn latest_never_means_an_older_session_because_the_newest_is_of_a_newer_version() {
    let Stage { project, _model } = &Stage::with("run-1");
    project.hwcode("exec Hello").succeeds();
    let newer = project.log_text().replacen("\"version\":1", "\"version\":2", 1);
    fs::write(project.log_path().unwrap().with_file_name("99999999.jsonl"), newer).unwrap();

    project.hwcode("exec --resume latest More").fails().has("update hwcode");
    project.hwcode("runs approve latest").fails().has("update hwcode");
    project.hwcode("runs list").succeeds().has("format 2").has("waiting");
}
