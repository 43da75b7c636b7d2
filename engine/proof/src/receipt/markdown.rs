//! `verification.md`: the receipt, for people.

use std::fmt::Write as _;

use hwcode_core::{counted, moment, short_line};

use super::{Approval, Flip, Met, Receipt};

impl Receipt {
    pub(crate) fn to_markdown(&self, slug: &str) -> String {
        let Self { proof, claim, start, .. } = self;
        let cell = markdown_cell;
        let mut page = format!("# Verification\n\n{}\n\n**{}**\n\n", cell(&self.request), cell(&proof.headline()));
        page += "| Requirement | Test | Before | After |\n|---|---|---|---|\n";
        for Met { id, title, keeps, tests } in &self.requirements {
            let kind = if *keeps { " (keeps behaviour)" } else { "" };
            for Flip { name, before, after } in tests {
                let _ = writeln!(page, "| {id}: {}{kind} | {} | {before} | {after} |", cell(title), cell(name));
            }
        }
        page += "\n| Run | Command | Before | After |\n|---|---|---|---|\n";
        let own = ("With the new tests", &claim.command, &proof.before.summary, &proof.after.summary);
        let whole = self.suite.iter().map(|suite| ("The whole suite", &suite.command, &suite.baseline, &suite.after));
        for (what, command, before, after) in [own].into_iter().chain(whole) {
            let _ = writeln!(page, "| {what} | {} | {before} | {after} |", cell(command));
        }
        page += "\n| Gate | Approved by | When | Digest |\n|---|---|---|---|\n";
        for Approval { phase, by, time, digest, .. } in &self.approvals {
            let _ = writeln!(page, "| {phase} | {} | {} | `{digest:.12}` |", cell(by), moment(*time));
        }
        let commit = start.commit.as_ref().map_or("no commit".into(), |commit| format!("commit `{commit:.12}`"));
        let uncommitted = counted(start.uncommitted.len(), "uncommitted file");
        let mut facts = vec![format!("Started from {commit}, with {uncommitted}.")];
        facts.extend(self.caveats().iter().chain(&self.lint.sentences()).map(|sentence| cell(sentence)));
        facts.push(format!("Sandbox: {}.", self.sandbox));
        let cost = &self.cost;
        let tokens: u64 = ["input", "output"].iter().filter_map(|kind| cost["usage"][kind].as_u64()).sum();
        facts.push(format!("Cost: {} steps, {tokens} tokens, {} s.", cost["steps"], cost["seconds"]));
        facts.push(format!("To check this again: `hwcode verify {slug}`"));
        facts.iter().fold(page + "\n", |page, fact| page + "- " + fact + "\n")
    }
}

/// Text that stays text in a Markdown table.
pub fn markdown_cell(text: &str) -> String {
    let mut escaped = String::new();
    for letter in short_line(text, 5_000).chars() {
        escaped.extend("\\`*[]<>|#&~".contains(letter).then_some('\\'));
        escaped.push(letter);
    }
    escaped.replace("__", "\\_\\_")
}
