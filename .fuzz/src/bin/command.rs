//! A shell command at the door, and the same text as a rule and as a glob. No command is run.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use hwcode_fuzz::{scratch, target};
use hwcode_guard::{Call, Decision, Door, Effect, Preset, Rights, Rule, harm_in, leading_cd};
use hwcode_sandbox::{Globs, Sandbox};

static SANDBOX: LazyLock<Sandbox> = LazyLock::new(hwcode_fuzz::sandbox);

target!(check);

fn check(input: &[u8]) {
    let line = &*String::from_utf8_lossy(input);
    harm_in(line, Preset::Auto);
    assert!(leading_cd(line).is_none_or(|(_, rest)| line.ends_with(rest)));

    let mut rights = Rights::unscoped(scratch().to_owned());
    rights.locked = true;
    let (safeguards, taint) = &Default::default();
    let door = Door { preset: Preset::Auto, rights: &rights, standing: &[], sandbox: &SANDBOX, safeguards, taint };
    let effects = [Effect::Run { command: line.into(), network: false }];
    if let Decision::Allow(grant) =
        door.decide(&Call { tool: "shell", classes: &[], effects: &effects, cwd: scratch() })
    {
        assert_eq!(grant, Default::default(), "it got more than the default, and nobody was asked");
    }

    if let Ok(rule) = line.parse::<Rule>() {
        assert_eq!(rule.to_string().parse(), Ok(rule), "a saved rule means something else");
    }
    if let Ok(globs) = Globs::new([line]) {
        globs.matches(Path::new("src/a.rs"));
        globs.prefixes();
    }
}
