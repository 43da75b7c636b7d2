//! What the gate says of each new test: why it fails, and whether that looks like a mistake in the test itself.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use hwcode_core::excerpt;
use hwcode_runners::Outcome;
use regex::Regex;

use crate::trial::Trial;
use crate::{Claim, holds_name, pattern};

const REASON_LINES: usize = 4;
const REASON_BYTES: usize = 400;
const OUTPUT_LINES: usize = 20;

/// A name that the test's own file would have to define or import. No production code can supply it.
static UNDEFINED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) NameError:\ name\ '(\w+)'\ is\ not\ defined | ReferenceError:\ (\w+)\ is\ not\ defined
        | local\ variable\ '(\w+)' | fixture\ '(\w+)'\ not\ found",
    )
});
/// A name that is either still to come, or misspelt.
static MISSING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) (?:has\ no\ attribute|cannot\ import\ name|No\ module\ named|keyword\ argument|export\ named)\ '(?:\w+\.)*(\w+)'
        | (\w+)\)?\ is\ not\ a\ (?:function|constructor) | undefined:\ (?:\w+\.)?(\w+) | no\ field\ or\ method\ (\w+)
        | (?:cannot\ find\ [\w\ ,]+|no\ [\w\ ]+\ named|undeclared\ [\w\ ]+|unlinked\ crate)\ `(\w+)`
        | (?:undefined\ [\w\ ]*method|undefined\ reference\ to|declaration\ of\ function)\ [`'‘](\w+)
        | uninitialized\ constant\ (?:\w+::)*(\w+) | symbol:\s+\w+\ (\w+) | (\w+):\ (?:command\ )?not\ found"#,
    )
});

/// The texts in which a name that is spelt right would stand.
pub(super) struct Sources {
    /// The spec's documents.
    pub spec: String,
    /// The files that hold the new tests.
    pub tests: String,
}

/// What the runner said of a test that did not pass. Empty if it said nothing.
pub(super) fn message_of(claim: &Claim, trial: &Trial, name: &str) -> String {
    let report = &trial.report;
    let cases = claim.cases(report, name);
    if cases.is_empty() {
        let messages: Vec<&str> = report.load_errors.iter().map(|error| error.message.as_str()).collect();
        return messages.join("\n");
    }
    let mut failed = cases.iter().map(|id| &report.tests[*id]).filter(|result| result.outcome == Outcome::Failed);
    failed.find(|result| !result.message.is_empty()).map(|result| result.message.clone()).unwrap_or_default()
}

/// The first lines of a message, indented to stand under a test's name.
pub(super) fn brief(message: &str) -> String {
    let lines = message.lines().map(str::trim).filter(|line| !line.is_empty()).take(REASON_LINES);
    excerpt(&lines.map(|line| format!("\n    {line}")).collect::<String>(), REASON_BYTES)
}

pub(super) fn last_lines(output: &str) -> String {
    let lines: Vec<&str> = output.lines().filter(|line| !line.trim().is_empty()).collect();
    lines[lines.len().saturating_sub(OUTPUT_LINES)..].iter().map(|line| format!("\n    {line}")).collect()
}

fn names_in<'t>(pattern: &Regex, message: &'t str) -> Vec<&'t str> {
    let name = |found: regex::Captures<'t>| found.iter().skip(1).flatten().next().map(|name| name.as_str());
    pattern.captures_iter(message).filter_map(name).collect()
}

impl Sources {
    /// A clause that says why this failure looks like the test's own fault.
    pub fn mistake_in(&self, message: &str) -> Option<String> {
        let is_used = |name: &&str| holds_name(&self.tests, name);
        let may_come_by_star = |name: &str| self.tests.contains("import *") && holds_name(&self.spec, name);
        if let Some(name) = names_in(&UNDEFINED, message).into_iter().filter(is_used).find(|it| !may_come_by_star(it)) {
            return Some(format!("`{name}` is neither defined nor imported there, which no implementation can mend"));
        }
        let missing = names_in(&MISSING, message);
        let words = self.spec.split(is_no_name).chain(self.tests.split(is_no_name));
        let words: BTreeSet<&str> = words.filter(|word| !missing.contains(word)).collect();
        missing.iter().copied().filter(is_used).filter(|name| !holds_name(&self.spec, name)).find_map(|name| {
            let meant = words.iter().find(|word| is_slip(name, word))?;
            Some(format!("the spec has no `{name}`, so it may be a slip for `{meant}`"))
        })
    }
}

fn is_no_name(letter: char) -> bool {
    !letter.is_alphanumeric() && letter != '_'
}

/// One letter off, and not only in its case or in an ending such as a plural's.
fn is_slip(name: &str, word: &str) -> bool {
    let (name, word) = (name.to_lowercase(), word.to_lowercase());
    let is_other_form = name.starts_with(&word) || word.starts_with(&name);
    name.len() >= 4 && name.len().abs_diff(word.len()) <= 1 && !is_other_form && strsim::osa_distance(&name, &word) == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mistake(test: &str, message: &str) -> Option<String> {
        Sources { spec: "The cart gets a discount.".into(), tests: test.into() }.mistake_in(message)
    }

    #[test]
    fn a_slip_in_the_test_is_told_from_a_name_that_is_still_to_come() {
        for (test, message) in [
            ("crat.discount()", "NameError: name 'crat' is not defined"),
            ("crat.discount()", "ReferenceError: crat is not defined"),
            ("cart.discount()", "NameError: name 'cart' is not defined"),
            ("crat.Discount()", "./cart_test.go:9:2: undefined: crat"),
            ("crat::discount()", "error[E0433]: failed to resolve: use of unresolved module or unlinked crate `crat`"),
            ("cart.dicsount()", "AttributeError: module 'cart' has no attribute 'dicsount'"),
            ("cart.dicsount()", "TypeError: cart.dicsount is not a function"),
            ("$(dicsount 1)", "test.sh: 3: dicsount: not found"),
        ] {
            assert!(mistake(test, message).is_some(), "{message}");
        }
        for (test, message) in [
            ("cart.discount()", "AttributeError: module 'cart' has no attribute 'discount'"),
            ("cart.discounts()", "AttributeError: module 'cart' has no attribute 'discounts'"),
            ("cart.Discount()", "./cart_test.go:9:7: undefined: cart.Discount"),
            ("cart.rebate()", "TypeError: cart.rebate is not a function"),
            ("cart.total()", "NameError: name 'rate' is not defined"),
            ("from cart import *\ndiscount()", "NameError: name 'discount' is not defined"),
        ] {
            assert_eq!(mistake(test, message), None, "{message}");
        }
    }
}
