//! One test for each way in which a store changes.

use super::matrix::Change;

const ANY: Change = Change { sample: "", prepare: "", change: "", other: "", look: "", resume: None, kills: 8 };
/// A password takes long to try on purpose, and a session has hundreds of writes.
const SLOW: Change = Change { kills: 2, ..ANY };

const SESSION: Change = Change {
    sample: "log-1",
    prepare: "hwcode config set knowledge.enabled false",
    other: "hwcode exec --resume $(cd ~/.hwcode/sessions/*/ && basename $(ls | head -1) .jsonl) Again",
    kills: 4,
    ..ANY
};
const KNOWLEDGE: Change = Change {
    sample: "knowledge-1",
    other: "hwcode knowledge remember 'Indent with tabs'",
    look: "hwcode knowledge list | cut -c13- | sort; hwcode knowledge search heron",
    kills: 5,
    ..ANY
};
const PLUGIN: Change = Change {
    sample: "plugin-1",
    prepare: "echo Wave > ../kit/prompts/wave.md; mkdir ../more; sed s/kit/more/ ../kit/plugin.toml > ../more/plugin.toml",
    other: "digest=$($HWCODE plugin install ../more | sed -n 's/.*--digest //p') || true
            hwcode plugin install ../more --digest $digest",
    look: "hwcode plugin list; hwcode skills",
    kills: 5,
    ..ANY
};
const SCHEDULE: Change = Change {
    sample: "schedule-1",
    other: "hwcode schedule add monthly 'Another task'
            diff <(hwcode schedule list --json | jq -r '.[].id') <(sed -n 's/.*# hwcode //p' ~/table | sort)",
    look: "grep backup ~/table
           for id in $(hwcode schedule list --json | jq -r '.[].id'); do grep -q $id ~/table; done
           hwcode schedule list --json | jq '.[].prompt' | sort",
    kills: 5,
    ..ANY
};

macro_rules! table {
    ($($name:ident: $change:expr,)*) => {
        $(#[test] fn $name() { $change.meets_every_fault() })*
    };
}

table! {
    a_new_log: Change {
        change: "hwcode exec Hello",
        look: "hwcode cloud resources; hwcode sessions show $(cd ~/.hwcode/sessions/*/ && basename $(ls | head -1) .jsonl) | grep '^  '
               hwcode sessions list --json --search 'A new answer' | jq '.[].prompt'",
        ..SESSION
    },
    a_log_that_goes_on: Change {
        change: "hwcode exec --resume latest \"$(seq 1000)\"",
        look: "hwcode sessions show latest | grep -E 'apple|A new answer'",
        ..SESSION
    },
    usage: Change {
        sample: "usage-1",
        change: "hwcode exec Hello",
        other: "hwcode exec Again",
        look: "hwcode whoami --json | jq .requests",
        kills: 2,
        ..SESSION
    },
    a_run_with_its_lease_and_snapshots: Change {
        sample: "run-1",
        prepare: "git init -q; hwcode config set knowledge.enabled false",
        change: "hwcode runs approve latest",
        other: "hwcode exec Hello",
        look: "hwcode runs show latest --json | jq '.status, .phase'; cat *.md; hwcode sessions list --json | jq length",
        resume: Some("hwcode runs resume latest"),
        kills: 4,
    },
    an_imported_run: Change {
        sample: "run-export-1",
        prepare: "hwcode config set knowledge.enabled false",
        change: "hwcode runs import ../run.json",
        other: "hwcode exec Hello",
        look: "hwcode runs list --json | jq '.[].status'; hwcode sessions list --json | jq length",
        kills: 3,
        ..ANY
    },
    the_ledger: Change {
        sample: "ledger-1",
        prepare: "touch ../made; hwcode config set knowledge.enabled false",
        change: "hwcode runs approve latest",
        other: "hwcode cloud forget latest vpc-sample",
        // Whatever the cloud has made is on the ledger, if only as a change of unknown outcome.
        look: "ids=$(hwcode cloud resources --json | jq -r '.[].id')
               [ $(wc -l < ../made) -le $(grep -cE 'subnet-new|change-2' <<< $ids) ]
               grep -c vpc-sample <<< $ids || true
               hwcode runs show latest --json | jq '.status | sub(\"done|cancelled\"; \"ended\")'",
        resume: Some("hwcode runs cancel latest"),
        ..SLOW
    },
    settings: Change {
        sample: "settings-1",
        change: "hwcode config set model.temperature 0.5",
        other: "hwcode config set --profile careful model.model small",
        look: "hwcode config dump > /dev/null; grep -v base_url ~/.hwcode/config.toml",
        ..ANY
    },
    mcp_servers: Change {
        sample: "mcp-1",
        prepare: "sed -i 's/\"sample\"/\"one\": {\"command\": \"true\"}, \"two\": {\"command\": \"true\"}, &/' ~/.hwcode/mcp.json",
        change: "hwcode mcp remove one",
        other: "hwcode mcp remove two",
        look: "hwcode mcp list",
        ..ANY
    },
    sign_ins: Change {
        sample: "sign-ins-1",
        change: "hwcode logout openai",
        other: "hwcode logout anthropic; ! grep -r dummy-key-anthropic ~/.hwcode",
        look: "jq -c '.sign_ins[]' ~/.hwcode/sign-ins.json; hwcode whoami > /dev/null",
        ..ANY
    },
    trust: Change {
        sample: "trust-1",
        prepare: "echo '{\"mcpServers\": {\"a\": {\"command\": \"true\"}}}' > .mcp.json",
        change: "hwcode trust --digest $($HWCODE trust --json | jq -r .digest)",
        other: "printf 'version = 1\\n[[hooks]]\\non = \"before_tool\"\\nrun = \"true\"\\n' > .hwcode/hooks.toml
                hwcode trust --digest $(hwcode trust --json | jq -r .digest)",
        look: "hwcode trust --json | jq -c '.files[] | [.file, .trusted]'",
        ..ANY
    },
    the_vault: Change {
        sample: "vault-1",
        change: "hwcode vault add tencent <<< $'secret_id=dummy\\nsecret_key=dummy'",
        other: "hwcode vault remove aws 1",
        look: "hwcode vault list",
        ..SLOW
    },
    runners: Change {
        sample: "runners-1",
        change: "hwcode cloud runner remove prod",
        other: "hwcode cloud runner remove staging",
        look: "hwcode cloud runner list",
        ..ANY
    },
    a_template_that_is_removed: Change {
        sample: "template-2",
        prepare: "cd ~/.hwcode/cloud/templates/terraform/shop-network; cp -r 1 2; cp -r 1 3",
        change: "hwcode cloud templates remove shop-network --version 3",
        other: "hwcode cloud templates remove shop-network --version 2",
        look: "hwcode cloud templates show shop-network",
        ..ANY
    },
    knowledge_that_is_added: Change { change: "hwcode knowledge remember 'Write tests first'", ..KNOWLEDGE },
    knowledge_that_is_forgotten: Change { change: "hwcode knowledge forget 855331ce335e", ..KNOWLEDGE },
    a_plugin_that_is_updated: Change { change: "hwcode plugin update kit", ..PLUGIN },
    a_plugin_that_is_removed: Change { change: "hwcode plugin remove kit", ..PLUGIN },
    a_schedule_that_is_added: Change { change: "hwcode schedule add weekly 'A new task'", ..SCHEDULE },
    a_schedule_that_is_removed: Change {
        change: "hwcode schedule remove $(grep -l 'sample tests' ~/.hwcode/schedules/*.json | xargs basename -s .json)",
        ..SCHEDULE
    },
    an_export_over_an_earlier_one: Change {
        sample: "run-1",
        prepare: "echo earlier > ../report.md",
        change: "hwcode runs report latest -o $(dirname $PWD)/report.md",
        other: "hwcode runs report latest -o $(dirname $PWD)/report.html",
        look: "cd ..; for file in report.*; do head -c 7 $file; done",
        kills: 4,
        ..ANY
    },
}
