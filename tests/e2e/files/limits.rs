//! Every figure in docs/limits.md is read from the page, and tried on the program or compared with its constant.

use std::path::Path;

use Proof::{Constant, Edge, Past};
use hwcode_snapshot::Limits;

use super::probes::*;
use super::*;

enum Proof {
    /// An input of the figure works, and one more is refused in these words.
    Edge(&'static str, fn(usize) -> Taken),
    /// The same, where an input of the figure would take long.
    Past(&'static str, fn(usize) -> Taken),
    /// It takes a server or a very large input, so the figure is compared with this file's constant.
    Constant(&'static str, &'static str),
    Value(fn(Limits) -> u64),
}

const KIB_256: &str = "larger than 256 KiB";
const MB: &str = "larger than 1 MB";
const KIB_64: &str = "larger than 64 KiB";
const MIB_512: &str = "larger than 512 MiB";

/// Each with some words of its row.
#[rustfmt::skip]
const PROOFS: &[(&str, Proof)] = &[
    ("`config.toml`", Edge(KIB_256, |n| file(".hwcode/config.toml", "", n, "config dump"))),
    ("`providers.toml`", Edge(KIB_256, |n| file("../home/.hwcode/providers.toml", "", n, "exec go"))),
    ("`mcp.json`", Edge(KIB_256, |n| file("../home/.hwcode/mcp.json", "{}", n, "mcp list"))),
    ("`.env`", Edge(KIB_256, |n| file(".env", "A=1", n, "exec go"))),
    ("`AGENTS.md`", Edge(KIB_256, |n| file("AGENTS.md", "Go.", n, "exec go"))),
    ("a skill,", Edge(KIB_256, |n| file(".hwcode/skills/s/SKILL.md", SKILL, n, "exec /skill:s"))),
    ("a prompt template", Edge(KIB_256, |n| file(".hwcode/prompts/p.md", SKILL, n, "exec /p"))),
    ("a named agent", Edge(KIB_256, |n| file(".hwcode/agents/a.md", SKILL, n, "skills"))),
    ("`hooks.toml`", Edge(KIB_256, |n| file("../home/.hwcode/hooks.toml", HOOKS, n, "skills"))),
    ("`plugin.toml`", Edge(KIB_256, |n| file(".hwcode/plugins/p/plugin.toml", HOOKS, n, "skills"))),
    ("A workflow,", Edge(MB, |n| file(WORKFLOW_FILE, WORKFLOW, n, "workflow check w"))),
    ("its tests", Past(MB, |n| file(".hwcode/workflows/w.test.yaml", TESTS, n, "workflow test w"))),
    ("a policy", Edge(MB, |n| file("../home/.hwcode/policy.yaml", "version: 1\n", n, "config dump"))),
    ("of a spec", Edge(MB, spec)),
    ("`task.toml`", Past("larger than 8 MiB", |n| file("evals/tasks/t/task.toml", TASK, n, "eval --validate"))),
    ("Credentials", Edge(KIB_64, |n| credentials(Project::new(), padded(KEY, n)))),
    ("key file", Edge(KIB_64, |n| credentials(Project::new().with("k", padded(KEY, n)), "key=k".into()))),
    ("password file", Past(KIB_64, |n| credentials(Project::new().with("../password", "x".repeat(n)), KEY.into()))),
    ("piped token", Past(KIB_64, |n| ended(piped("login custom --base-url URL --token", n)))),
    ("One Terraform file", Past("larger than 4 MiB", |n| file("main.tf", "", n, "cloud terraform check"))),
    ("known_hosts", Constant("cloud/terraform/src/runner/known.rs", "LARGEST")),

    ("template files", Edge("pass 1 MB", templates)),
    ("aliases", Constant("engine/src/definition/yaml.rs", "HEAVIEST")),
    ("Nesting in YAML", Edge("over 32 levels", |n| {
        unless(workflow(&format!("phases: {}a{}", "[".repeat(n - 1), "]".repeat(n - 1)), "workflow check w"), "nested")
    })),
    ("Files joined", Edge("over 32 files", joined)),
    ("name of a workflow", Edge("name", |n| checked(&format!("phases: {{ {}: {{ run: 'true' }} }}", "a".repeat(n))))),
    ("A `timeout`", Edge("up to a week", |n| checked(&format!("phases: {{ a: {{ run: 'true', timeout: {n} }} }}")))),
    ("`timeout_secs`", Constant("evals/src/task/format.rs", "WEEK")),
    ("run's request", Edge("longer than 500 kB", request)),
    ("One input", Edge("longer than 100000 bytes", value)),
    ("HWCODE_OUTPUT", Edge(MB, outputs)),
    ("A glob", Constant("agent/sandbox/src/globs.rs", "LONGEST")),
    ("Items of", Edge("the most is 1000", items)),
    ("Entries into", Constant("engine/src/machine/moves.rs", "MOST_ROUNDS")),
    ("rendered template", Constant("engine/src/template.rs", "LARGEST_OUTPUT")),
    ("Steps of rendering", Constant("engine/src/template.rs", "FUEL")),
    ("Tokens in one tag", Constant("engine/src/template.rs", "MOST_TOKENS_IN_A_TAG")),
    ("`elif`", Constant("engine/src/template.rs", "MOST_ELIFS")),
    ("Nesting in JSON", Constant("agent/model/src/json.rs", "DEEPEST")),
    ("Cells in", Constant("agent/connect/src/web/markdown.rs", "MOST_CELLS")),
    ("Brackets or loops", Edge("too deeply nested", |n| {
        checked(&format!("phases: {{ a: {{ prompt: '{{{{ {}request{} }}}}' }} }}", "(".repeat(n), ")".repeat(n)))
    })),
    ("in a run's root", Proof::Value(|limits| limits.files)),
    ("Files that one snapshot", Proof::Value(|limits| limits.new_files)),
    ("Bytes that one snapshot", Proof::Value(|limits| limits.new_bytes)),

    ("piped to `exec`", Edge("larger than 8 MiB", |n| ended(piped("exec", n)))),
    ("whole number", Edge("to 1000000000", |n| command(&format!("config set model.retries {n}")))),
    ("remembered rule", Edge("at most 300", |n| command(&format!("knowledge remember '{:.n$}'", "Use-tabs.".repeat(n))))),
    ("server's name", Constant("agent/connect/src/mcp/config.rs", "LONGEST_NAME")),
    ("--runs", Edge("1..=1000", |n| unless(Project::new().hwcode(&format!("eval --runs {n}")), "invalid value"))),
    ("--jobs", Edge("1..=256", |n| unless(Project::new().hwcode(&format!("eval --jobs {n}")), "invalid value"))),
    ("exported run", Past(MIB_512, |n| ended(hollow(Project::new(), "f", n).hwcode("runs import f")))),
    ("a cassette", Past(MIB_512, |n| ended(hollow(Project::new(), "f", n).hwcode("replay --cassette f")))),
    ("eval's report", Past(MIB_512, |n| ended(hollow(Project::new(), "f", n).hwcode("eval --merge f")))),
    ("task's check reads", Constant("evals/src/attempt/judge.rs", "LARGEST_CHECKED")),
    ("Files in a plugin", Past("10,000 files", |n| crowded(n, "plugin install ./p"))),
    ("or a Terraform upload", Past("10,000 files", |n| crowded(n, "cloud terraform check p"))),
    ("Bytes in a plugin", Past("64 MiB", |n| ended(hollow(plugin(), "p/f", n).hwcode("plugin install ./p")))),
    ("Bytes in a Terraform", Past("100 MiB", |n| ended(hollow(plugin(), "p/f", n).hwcode("cloud terraform check p")))),
    ("Module calls", Constant("cloud/terraform/src/policy/mod.rs", "MOST_MODULE_CALLS")),
    ("way to a Runner", Constant("cloud/terraform/src/runner/aliases.rs", "MOST_HOPS")),
    ("Arguments of a cloud", Edge("too many", |n| {
        unless(Project::new().hwcode(&format!("cloud classify -- aws s3 ls{}", " a".repeat(n - 3))), "too many")
    })),
    ("model edits", Past("the limit is 16777216", |n| tool(hollow(Project::new(), "f", n), edit("f", "a", "b")))),
    ("An image", Past("over 5 MiB", |n| {
        tool(Project::new().with("a.png", [b"\x89PNG\r\n\x1a\n".as_slice(), &vec![0; n - 8]].concat()), read("a.png"))
    })),
    ("model's reply", Constant("agent/model/src/protocol.rs", "REPLY_LIMIT")),
    ("Levels of sub-agents", Constant("agent/core/src/brief.rs", "MOST_DEPTH")),
    ("web address", Past("longer than 8000 bytes", |n| {
        let server = Model::replying([]);
        tool(Project::new(), call("web_fetch", json!({ "url": format!("{:a<n$}", server.url()) })))
    })),
    ("Redirects", Constant("agent/connect/src/web/fetch.rs", "MOST_REDIRECTS")),
    ("Nesting in a web page", Constant("agent/connect/src/web/rehearsal.rs", "DEEPEST")),
    ("search query", Constant("agent/connect/src/web/search.rs", "LONGEST_QUERY")),
    ("in the web chat", Constant("web/src/chats.rs", "LONGEST_TEXT")),
    ("Images in such", Constant("web/src/chats.rs", "MOST_IMAGES")),
    ("release's archive", Constant("src/update/source.rs", "LARGEST_ARCHIVE")),

    ("One `read`", Constant("agent/core/src/tools/read.rs", "PAGE_LINES")),
    ("Bytes of one `read`", Constant("agent/core/src/tools/read.rs", "PAGE_BYTES")),
    ("`grep`", Constant("agent/core/src/tools/search.rs", "MAX_LINES")),
    ("command's time limit", Constant("agent/core/src/tools/shell.rs", "MAX_TIMEOUT_SECONDS")),
    ("the door reads", Constant("agent/guard/src/command/parse.rs", "MAX_BYTES")),
    ("A download", Constant("agent/connect/src/web/fetch.rs", "LARGEST_MIB")),
    ("One piece", Constant("agent/connect/src/piece.rs", "PIECE_BYTES")),
    ("tool's answer", Constant("agent/connect/src/mcp/call.rs", "LONGEST_RESULT")),
    ("sub-agent's report", Constant("agent/core/src/agent/delegate.rs", "LONGEST_REPORT")),
    ("Sub-agents at once", Constant("agent/core/src/agent/delegate.rs", "SIDE_BY_SIDE")),
    ("list of skills", Constant("agent/skills/src/skills.rs", "ROOM")),
    ("Folders around", Constant("agent/skills/src/shelf.rs", "DEPTH")),
    ("Knowledge in", Constant("knowledge/src/prompt.rs", "LARGEST_SECTION")),
    ("variable", Constant("engine/src/values.rs", "LARGEST_VARIABLE")),
    ("One file in a snapshot", Proof::Value(|limits| limits.file_bytes)),
    ("A diff", Constant("agent/snapshot/src/diff.rs", "DIFF_LIMIT")),
    ("diff of one file", Constant("agent/snapshot/src/diff.rs", "FILE_DIFF_LIMIT")),
    ("in a run's report", Constant("engine/authoring/src/report.rs", "DIFF_BYTES")),
];

/// Each row's subject and figure.
fn rows() -> Vec<(&'static str, usize)> {
    let tables = include_str!("../../../docs/limits.md").split_once("\n## Refused").unwrap().1;
    let rows = tables.lines().filter(|line| line.starts_with("| ") && !line.starts_with("| What |"));
    let row = |line: &'static str| {
        let cells: Vec<_> = line.split('|').map(str::trim).collect();
        let (number, unit) = cells[2].split_once(' ').unwrap_or((cells[2], ""));
        let units = [("kB", 1000), ("MB", 1_000_000), ("KiB", 1 << 10), ("MiB", 1 << 20), ("GiB", 1 << 30)];
        let factor = units.into_iter().find(|(name, _)| *name == unit).map_or(1, |(_, factor)| factor);
        (cells[1], number.replace(',', "").parse::<usize>().unwrap() * factor)
    };
    rows.map(row).collect()
}

fn figure(words: &str) -> usize {
    let found: Vec<_> = rows().into_iter().filter(|(what, _)| what.contains(words)).collect();
    assert_eq!(found.len(), 1, "the rows with {words:?}: {found:?}");
    found[0].1
}

/// One that is written as a product, a shift or a number.
fn constant(file: &str, name: &str) -> usize {
    let source = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(file)).unwrap();
    let (_, rest) = source.split_once(&format!("const {name}:")).unwrap_or_else(|| panic!("no {name} in {file}"));
    let written = rest.split(['=', ';', ',']).nth(1).unwrap().replace("Most(", "").replace(['_', ' '], "");
    let (product, shift) =
        written.split_once("<<").unwrap_or((&written, if name.ends_with("MIB") { "20" } else { "0" }));
    let number = |text: &str| text.trim_end_matches(".0").parse::<usize>().unwrap();
    product.split('*').map(number).product::<usize>() << number(shift)
}

#[test]
fn every_stated_figure_is_the_programs_own() {
    for (what, _) in rows() {
        assert!(PROOFS.iter().any(|(words, _)| what.contains(words)), "nothing proves {what:?}");
    }
    for (words, proof) in PROOFS {
        match proof {
            Constant(file, name) => assert_eq!(figure(words), constant(file, name), "{words}"),
            Proof::Value(of) => assert_eq!(figure(words) as u64, of(Limits::default()), "{words}"),
            Edge(..) | Past(..) => {}
        }
    }
}

#[test]
fn one_past_each_limit_is_refused() {
    let mut wrong = String::new();
    for (words, proof) in PROOFS {
        let (Edge(refusal, probe) | Past(refusal, probe)) = proof else { continue };
        match probe(figure(words) + 1) {
            Err(said) if said.contains(refusal) => {}
            other => wrong += &format!("{words}: expected {refusal:?}, but got {:.600}\n", format!("{other:?}")),
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn an_input_at_each_limit_works() {
    let refused = PROOFS.iter().filter_map(|(words, proof)| match proof {
        Edge(_, probe) => probe(figure(words)).err().map(|said| format!("{words}: {said:.600}\n")),
        _ => None,
    });
    assert_eq!(refused.collect::<String>(), "");
}
