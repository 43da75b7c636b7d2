//! Every figure in docs/limits.md is read from the page, and tried on the program or tied to the test that tries it.

use std::path::Path;

use Figure::{Constant, Snapshot};
use Proof::{Edge, Elsewhere, Near, Past, Untried};
use hwcode_snapshot::Limits;

use super::probes::*;
use super::served::*;
use super::*;

enum Proof {
    /// An input of the figure works, and one more is refused or cut in these words.
    Edge(&'static str, fn(usize) -> Taken),
    /// The same, where an input of the figure would take long.
    Past(&'static str, fn(usize) -> Taken),
    /// The same, one in a hundred to either side, where the program counts some framing of its own too.
    Near(&'static str, fn(usize) -> Taken),
    /// This test meets the refusal, if need be with a lowered limit.
    Elsewhere(Test, Figure),
    /// It would take an hour.
    Untried(Figure),
}

/// Where the program keeps it.
enum Figure {
    Constant(&'static str, &'static str),
    Snapshot(fn(Limits) -> u64),
}

/// A file, and a test in it.
type Test = (&'static str, &'static str);

const LOOP: Test = ("engine/src/machine/tests.rs", "a_loop_that_spends_nothing_still_ends");
const CAPTURING: &str = "agent/snapshot/src/tests/capturing.rs";
const LARGE_ROOT: Test = (CAPTURING, "a_root_past_a_limit_is_refused_before_anything_is_copied");
const LARGE_FILE: Test = (CAPTURING, "a_very_large_file_is_not_kept_but_a_change_to_it_is_noticed");
const MESSAGE: Test = ("tests/e2e/web/chat.rs", "a_message_that_cannot_be_sent_says_why_and_leaves_no_conversation");
const UPDATE: Test = ("tests/e2e/update.rs", "every_failed_update_keeps_the_old_program");
const KNOWLEDGE: Test = ("knowledge/src/tests.rs", "the_prompt_stays_within_its_bound_and_holds_every_rule");

/// The read that crosses a limit is kept whole.
const LAST_READ: usize = 1 << 20;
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
    ("known_hosts", Past("larger than 64 MiB", known_hosts)),

    ("template files", Edge("pass 1 MB", templates)),
    ("aliases", Near("aliases expand", aliases)),
    ("Nesting in YAML", Edge("over 32 levels", |n| {
        unless(workflow(&format!("phases: {}a{}", "[".repeat(n - 1), "]".repeat(n - 1)), "workflow check w"), "nested")
    })),
    ("Files joined", Edge("over 32 files", joined)),
    ("name of a workflow", Edge("name", |n| checked(&format!("phases: {{ {}: {{ run: 'true' }} }}", "a".repeat(n))))),
    ("A `timeout`", Edge("up to a week", |n| checked(&format!("phases: {{ a: {{ run: 'true', timeout: {n} }} }}")))),
    ("`timeout_secs`", Edge("between 1 and", task_timeout)),
    ("run's request", Edge("longer than 500 kB", request)),
    ("One input", Edge("longer than 100000 bytes", value)),
    ("HWCODE_OUTPUT", Edge(MB, outputs)),
    ("A glob", Edge("longer than", glob)),
    ("Items of", Edge("the most is 1000", items)),
    ("Entries into", Elsewhere(LOOP, Constant("engine/src/machine/moves.rs", "MOST_ROUNDS"))),
    ("rendered template", Edge("grows past", rendered)),
    ("Steps of rendering", Near("too many steps", steps)),
    ("Tokens in one tag", Edge("too long", tokens)),
    ("A quoted text", Edge("too long", |n| prompt(&format!("{{{{ '{}' }}}}", "x".repeat(n))))),
    ("`elif`", Edge("over 100", |n| prompt(&format!("{{% if 1 %}}{}{{% endif %}}", "{% elif 1 %}".repeat(n))))),
    ("Nesting in JSON", Edge("invalid JSON", nested_reply)),
    ("Cells in", Edge("million cells", cells)),
    ("Brackets or loops", Edge("too deeply nested", |n| {
        checked(&format!("phases: {{ a: {{ prompt: '{{{{ {}request{} }}}}' }} }}", "(".repeat(n), ")".repeat(n)))
    })),
    ("in a run's root", Elsewhere(LARGE_ROOT, Snapshot(|limits| limits.files))),
    ("Files that one snapshot", Elsewhere(LARGE_ROOT, Snapshot(|limits| limits.new_files))),
    ("Bytes that one snapshot", Elsewhere(LARGE_ROOT, Snapshot(|limits| limits.new_bytes))),

    ("piped to `exec`", Edge("larger than 8 MiB", |n| ended(piped("exec", n)))),
    ("whole number", Edge("to 1000000000", |n| command(&format!("config set model.retries {n}")))),
    ("remembered rule", Edge("at most 300", |n| command(&format!("knowledge remember '{:.n$}'", "Use-tabs.".repeat(n))))),
    ("server's name", Edge("name is up to", |n| unless(Project::new().hwcode(&format!("mcp add {:a<n$} -- true", "")), "up to"))),
    ("message from an MCP", Past("16777216", mcp_answer)),
    ("--runs", Edge("1..=1000", |n| unless(Project::new().hwcode(&format!("eval --runs {n}")), "invalid value"))),
    ("--jobs", Edge("1..=256", |n| unless(Project::new().hwcode(&format!("eval --jobs {n}")), "invalid value"))),
    ("exported run", Past(MIB_512, |n| ended(hollow(Project::new(), "f", n).hwcode("runs import f")))),
    ("a cassette", Past(MIB_512, |n| ended(hollow(Project::new(), "f", n).hwcode("replay --cassette f")))),
    ("eval's report", Past(MIB_512, |n| ended(hollow(Project::new(), "f", n).hwcode("eval --merge f")))),
    ("task's check reads", Past("larger than 64 MiB", task_check)),
    ("Files in a plugin", Past("10,000 files", |n| crowded(n, "plugin install ./p"))),
    ("or a Terraform upload", Past("10,000 files", |n| crowded(n, "cloud terraform check p"))),
    ("Bytes in a plugin", Past("64 MiB", |n| ended(hollow(plugin(), "p/f", n).hwcode("plugin install ./p")))),
    ("Bytes in a Terraform", Past("100 MiB", |n| ended(hollow(plugin(), "p/f", n).hwcode("cloud terraform check p")))),
    ("Module calls", Edge("over 2,000 module calls", modules)),
    ("Nesting in a `.tf` file", Edge("nesting depth", |n| terraform("main.tf", format!("a = {}", nested(n))))),
    ("Nesting in a `.tf.json`", Edge("too deeply", |n| terraform("main.tf.json", format!("{{\"a\": {}}}", nested(n - 1))))),
    ("way to a Runner", Edge("more than 5 hosts", hops)),
    ("Arguments of a cloud", Edge("too many", |n| {
        unless(Project::new().hwcode(&format!("cloud classify -- aws s3 ls{}", " a".repeat(n - 3))), "too many")
    })),
    ("model edits", Past("the limit is 16777216", |n| tool(hollow(Project::new(), "f", n), edit("f", "a", "b")))),
    ("An image", Past("over 5 MiB", |n| {
        tool(Project::new().with("a.png", [b"\x89PNG\r\n\x1a\n".as_slice(), &vec![0; n - 8]].concat()), read("a.png"))
    })),
    ("model's reply", Past("larger than 16 MiB", |n| answered(say(&"x".repeat(n))))),
    ("Levels of sub-agents", Edge("no tool `agent`", levels)),
    ("web address", Past("longer than 8000 bytes", |n| {
        let server = Model::replying([]);
        tool(Project::new(), call("web_fetch", json!({ "url": format!("{:a<n$}", server.url()) })))
    })),
    ("Redirects", Edge("redirects more than", redirects)),
    ("Nesting in a web page", Near("nested more than", |n| unless(fetched("text/html", "<div>".repeat(n), 0), "nested"))),
    ("search query", Edge("Give a query", |n| searched(n, 100))),
    ("search service's answer", Edge("over 2 MiB", |n| searched(1, n))),
    ("in the web chat", Elsewhere(MESSAGE, Constant("web/src/chats.rs", "LONGEST_TEXT"))),
    ("Images in such", Elsewhere(MESSAGE, Constant("web/src/chats.rs", "MOST_IMAGES"))),
    ("release's archive", Elsewhere(UPDATE, Constant("src/update/source.rs", "LARGEST_ARCHIVE"))),
    ("list of checksums", Elsewhere(UPDATE, Constant("src/update/source.rs", "LARGEST_LIST"))),

    ("One `read`", Edge("go on with offset", |n| whole_file("a\n".repeat(n)))),
    ("Bytes of one `read`", Edge("go on with offset", |n| whole_file(lines(n)))),
    ("line of a `read`", Edge("line cut short", |n| whole_file("x".repeat(n) + "\n"))),
    ("Names in a folder", Edge("[1 more]", |n| unless(told(many_files(n), read("f")), "more]"))),
    ("`grep`", Edge("only the first", |n| search("grep", "a", n))),
    ("`glob`", Edge("only the first", |n| search("glob", "f/*", n))),
    ("command's time limit", Untried(Constant("agent/core/src/tools/shell.rs", "MAX_TIMEOUT_SECONDS"))),
    ("A command's output", Edge("1 bytes left out", |n| unless(printed(n), "left out"))),
    ("The file with", Edge("the first 16 MiB", |n| unless(printed(n), "the first"))),
    ("cloud command's answer", Edge("all of it is in", |n| unless(cloud_answer(n), "cut off"))),
    ("What a cloud command prints", Past("cut off at 32 MiB", |n| Err(cloud_answer(n + LAST_READ)))),
    ("the door reads", Edge("cannot be read", long_command)),
    ("A download", Edge("Only the first", |n| unless(fetched("text/plain", lines(n), n - 100), "Only the first"))),
    ("One piece", Edge("offset", |n| unless(fetched("text/plain", lines(n), 0), "offset"))),
    ("tool's answer", Edge("all of it is in", mcp_answer)),
    ("sub-agent's report", Edge("[…]", report)),
    ("phase's summary", Edge("x…", summary)),
    ("Sub-agents at once", Edge("waited", side_by_side)),
    ("list of skills", Edge("x…", skills)),
    ("Folders around", Edge("no skills", buried_skill)),
    ("Knowledge in", Elsewhere(KNOWLEDGE, Constant("knowledge/src/prompt.rs", "LARGEST_SECTION"))),
    ("variable", Edge("not set", variable)),
    ("One file in a snapshot", Elsewhere(LARGE_FILE, Snapshot(|limits| limits.file_bytes))),
    ("A diff", Near("files not shown", |n| unless(diffs(1, 8, n), "not shown"))),
    ("diff of one file", Near("rest of this file", |n| unless(diffs(1, 1, n), "not shown"))),
    ("that is compared", Edge("not compared", |n| unless(diffs(1, 1, n), "not compared"))),
    ("in a run's report", Near("…", |n| unless(diffs(2, 4, n), "…"))),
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

fn source(file: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(file)).unwrap()
}

/// One that is written as a product, a shift or a number.
fn constant(file: &str, name: &str) -> usize {
    let source = source(file);
    let (_, rest) = source.split_once(&format!("const {name}:")).unwrap_or_else(|| panic!("no {name} in {file}"));
    let written = rest.split(['=', ';']).nth(1).unwrap().replace(['_', ' '], "");
    let (product, shift) = written.split_once("<<").unwrap_or((&written, "0"));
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
            Elsewhere(_, kept) | Untried(kept) => match kept {
                Constant(file, name) => assert_eq!(figure(words), constant(file, name), "{words}"),
                Snapshot(of) => assert_eq!(figure(words) as u64, of(Limits::default()), "{words}"),
            },
            Edge(..) | Past(..) | Near(..) => {}
        }
        if let Elsewhere((file, test), _) = proof {
            assert!(source(file).contains(&format!("#[test]\nfn {test}()")), "{words}: {file} has no test {test}");
        }
    }
}

#[test]
fn one_past_each_limit_is_refused() {
    let mut wrong = String::new();
    for (words, proof) in PROOFS {
        let (refusal, taken) = match proof {
            Edge(refusal, probe) | Past(refusal, probe) => (refusal, probe(figure(words) + 1)),
            Near(refusal, probe) => (refusal, probe(figure(words) * 101 / 100)),
            Elsewhere(..) | Untried(..) => continue,
        };
        match taken {
            Err(said) if said.contains(refusal) => {}
            other => wrong += &format!("{words}: expected {refusal:?}, but got {:.600}\n", format!("{other:?}")),
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn an_input_at_each_limit_works() {
    let refused = PROOFS.iter().filter_map(|(words, proof)| {
        let taken = match proof {
            Edge(_, probe) => probe(figure(words)),
            Near(_, probe) => probe(figure(words) * 99 / 100),
            Past(..) | Elsewhere(..) | Untried(..) => return None,
        };
        taken.err().map(|said| format!("{words}: {said:.600}\n"))
    });
    assert_eq!(refused.collect::<String>(), "");
}
