//! Finds a test by the name that a person or a model gives it. Each part of a name is compared whole.

use std::collections::BTreeSet;
use std::path::Path;

use hwcode_core::pattern;
use regex::Regex;

use crate::{Report, TestId};

/// What people and runners write between a test's file, its suites and its name.
const SEPARATORS: [&str; 8] = ["::", " > ", " › ", ".", "#", "/", ":", " "];
/// Where Jest, Vitest, JavaScript or Ruby puts a parameter into a title.
const PLACEHOLDER: &str = r"%[psdifjo#$]|[$#]\{[^}]*\}|\$[\w.]+";

#[derive(Debug, PartialEq, Eq)]
pub enum Found<'a> {
    Missing,
    /// One test, with all of its cases.
    Test(Vec<&'a TestId>),
    /// Different tests that the name fits. It needs a suite or a file.
    Ambiguous(Vec<&'a TestId>),
}

/// The last part of a name, as its source file spells it.
pub fn own_name(given: &str) -> &str {
    let mut name = unquoted(given);
    if let Some((rest, _)) = name.rsplit_once(" #").filter(|(_, nth)| nth.parse::<u32>().is_ok()) {
        name = rest;
    }
    if let Some((rest, _)) = name.split_once('[').filter(|(rest, _)| name.ends_with(']') && !rest.is_empty()) {
        name = rest;
    }
    for separator in &SEPARATORS[..3] {
        name = name.rsplit(separator).next().unwrap_or(name);
    }
    // A title may have these in it, and a function's name may not.
    if !name.contains(' ') {
        name = name.split('/').next().unwrap_or(name);
        name = name.rsplit(['.', '#']).next().unwrap_or(name);
    }
    name.trim().trim_end_matches("()")
}

fn unquoted(given: &str) -> &str {
    let given = given.trim();
    let inside = |quote| given.strip_prefix(quote)?.strip_suffix(quote);
    inside('`').or_else(|| inside('"')).unwrap_or(given)
}

/// Leaves out each test that has a case or a subtest among `ids`, since it only sums those up.
pub fn innermost<'a>(ids: impl IntoIterator<Item = &'a TestId>) -> Vec<&'a TestId> {
    let ids: Vec<&TestId> = ids.into_iter().collect();
    let mut outer = BTreeSet::new();
    for id in &ids {
        for (depth, name) in id.suites.iter().enumerate() {
            outer.insert((&id.file, &id.suites[..depth], name, ""));
        }
        let ends = id.case.match_indices(['/', ' ']).map(|(at, _)| at).chain((!id.case.is_empty()).then_some(0));
        outer.extend(ends.map(|end| (&id.file, &id.suites[..], &id.name, &id.case[..end])));
    }
    ids.iter().copied().filter(|id| !outer.contains(&(&id.file, &id.suites[..], &id.name, &*id.case))).collect()
}

impl Report {
    /// Namesakes in other files give way to a test in `preferred_files`.
    pub fn find(&self, given: &str, preferred_files: &[String]) -> Found<'_> {
        let is_preferred = |id: &&TestId| preferred_files.iter().any(|file| is_in(id, file));
        let found = find_among(given, self.tests.keys().filter(is_preferred).collect());
        // The test that is meant may be in a file that did not load.
        let is_hidden = self
            .load_errors
            .iter()
            .any(|error| preferred_files.iter().any(|file| error.file.as_ref().is_none_or(|place| is_at(place, file))));
        match found {
            Found::Missing if !is_hidden => find_among(given, self.tests.keys().collect()),
            found => found,
        }
    }
}

fn find_among<'a>(given: &str, ids: Vec<&'a TestId>) -> Found<'a> {
    let bare = unquoted(given);
    let fitting = |fits: &dyn Fn(&TestId) -> bool| {
        Some(ids.iter().copied().filter(|id| fits(id)).collect::<Vec<_>>()).filter(|found| !found.is_empty())
    };
    let named = fitting(&|id| id.name == given.trim() || id.name == bare)
        .or_else(|| fitting(&|id| is_named(id, bare)))
        .or_else(|| fitting(&|id| is_named(id, bare.trim_end_matches("()"))));
    if let Some(found) = named {
        return grouped(found, |id| id.without_case());
    }
    let Some((qualifiers, title)) = with_placeholders(bare) else { return Found::Missing };
    let found = fitting(&|id| title.is_match(&id.name) && qualifies(qualifiers, id, &id.suites));
    found.map_or(Found::Missing, |found| grouped(found, |id| (&id.file, &id.suites)))
}

fn grouped<'a, Test: Ord>(ids: Vec<&'a TestId>, test_of: impl Fn(&'a TestId) -> Test) -> Found<'a> {
    let mut tests = BTreeSet::new();
    let firsts: Vec<&TestId> = ids.iter().copied().filter(|id| tests.insert(test_of(id))).collect();
    if firsts.len() == 1 { Found::Test(ids) } else { Found::Ambiguous(firsts) }
}

/// Whether a runner's word for a place, which is a file or a package's folder, stands for this file.
fn is_at(place: &str, file: &str) -> bool {
    let folder = file.rsplit_once('/').map_or(".", |(folder, _)| folder);
    place == file || place == folder
}

fn is_in(id: &TestId, file: &str) -> bool {
    if !id.file.is_empty() {
        return is_at(&id.file, file);
    }
    // A class is named after its file.
    let class = id.suites.first().and_then(|class| class.split(['$', '+']).next()?.rsplit('.').next());
    class.is_some_and(|class| Path::new(file).file_stem().is_some_and(|stem| stem == class))
}

fn is_named(id: &TestId, given: &str) -> bool {
    if !given.contains(&id.name) {
        return false;
    }
    let cases = [String::new(), format!("[{}]", id.case), format!("/{}", id.case)];
    let cases = &cases[..if id.case.is_empty() { 1 } else { 3 }];
    let texts = [Some(given), given.strip_suffix(&format!(" #{}", id.nth + 1))];
    let mut heads = texts.into_iter().flatten().flat_map(|text| cases.iter().flat_map(|case| text.strip_suffix(case)));
    heads.any(|head| head.strip_suffix(&id.name).is_some_and(|rest| qualifies(rest, id, &id.suites)))
}

/// Whether `text`, which stands before a name, is made of this test's file and of some of its `suites`, in order.
fn qualifies(text: &str, id: &TestId, suites: &[String]) -> bool {
    text.is_empty()
        || SEPARATORS.iter().filter_map(|separator| text.strip_suffix(separator)).any(|text| {
            let module = Path::new(&id.file).with_extension("").to_string_lossy().replace('/', ".");
            let ends_suite = |(depth, suite): (usize, &String)| {
                let rest = text.strip_suffix(suite);
                is_tail(text, suite, '.') || rest.is_some_and(|rest| qualifies(rest, id, &suites[..depth]))
            };
            is_tail(text, &id.file, '/') || is_tail(text, &module, '.') || suites.iter().enumerate().any(ends_suite)
        })
}

/// Whether `text` is the last parts of `path`.
fn is_tail(text: &str, path: &str, separator: char) -> bool {
    !text.is_empty() && path.strip_suffix(text).is_some_and(|head| head.is_empty() || head.ends_with(separator))
}

/// For a title such as `adds %i`: what stands before it, and a pattern for the names that it gives.
fn with_placeholders(given: &str) -> Option<(&str, Regex)> {
    let starts = SEPARATORS[..3].iter().filter_map(|separator| Some(given.rfind(separator)? + separator.len()));
    let (qualifiers, title) = given.split_at(starts.max().unwrap_or(0));
    let literals: Vec<String> = pattern(PLACEHOLDER).split(title).map(regex::escape).collect();
    let title = Regex::new(&format!("(?s)^{}$", literals.join(".*"))).ok()?;
    (literals.len() > 1).then_some((qualifiers, title))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{LoadError, Outcome, TestResult};

    fn id(file: &str, suites: &[&str], name: &str, case: &str, nth: u32) -> TestId {
        let suites = suites.iter().map(|suite| (*suite).to_owned()).collect();
        TestId { file: file.into(), suites, name: name.into(), case: case.into(), nth }
    }

    fn report() -> Report {
        let ids = [
            id("cart.test.js", &["Cart"], "adds prices", "", 0),
            id("cart.test.js", &["Cart"], "adds prices of two", "", 0),
            id("cart.test.js", &["Cart"], "rounds 1.5", "", 0),
            id("cart.test.js", &["Cart"], "rounds 2.5", "", 0),
            id("cart.test.js", &[], "twin", "", 0),
            id("cart.test.js", &[], "twin", "", 1),
            id("tests/test_a.py", &["A"], "test_sum", "1", 0),
            id("tests/test_a.py", &["A"], "test_sum", "2", 0),
            id("tests/test_b.py", &["B"], "test_sum", "", 0),
            id("", &["shop.CartTest"], "splits", "", 0),
            id("cart", &[], "TestTotal", "", 0),
            id("cart", &[], "TestTotal", "of/two", 0),
        ];
        let passed = TestResult { outcome: Outcome::Passed, message: String::new(), is_subtest: false };
        Report { tests: ids.into_iter().map(|id| (id, passed.clone())).collect(), ..Report::default() }
    }

    fn find(report: &Report, given: &str, files: &[&str]) -> String {
        let shown = |ids: Vec<&TestId>| ids.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        match report.find(given, &files.iter().map(|file| (*file).to_owned()).collect::<Vec<_>>()) {
            Found::Missing => "missing".into(),
            Found::Test(ids) => shown(ids),
            Found::Ambiguous(_) => "ambiguous".into(),
        }
    }

    #[test]
    fn a_name_finds_its_own_test_and_no_other() {
        let both_cases = "tests/test_a.py::A::test_sum[1], tests/test_a.py::A::test_sum[2]";
        let names = [
            ("adds prices", "cart.test.js::Cart::adds prices"),
            ("`Cart > adds prices`", "cart.test.js::Cart::adds prices"),
            ("Cart adds prices", "cart.test.js::Cart::adds prices"),
            ("adds", "missing"),
            ("prices", "missing"),
            ("art::adds prices", "missing"),
            ("rounds %f", "cart.test.js::Cart::rounds 1.5, cart.test.js::Cart::rounds 2.5"),
            ("twin", "ambiguous"),
            ("twin #1", "cart.test.js::twin"),
            ("twin #2", "cart.test.js::twin #2"),
            ("test_sum", "ambiguous"),
            ("A.test_sum", both_cases),
            ("tests.test_a.A.test_sum", both_cases),
            ("test_a.py::test_sum", both_cases),
            ("tests/test_a.py::A::test_sum[2]", "tests/test_a.py::A::test_sum[2]"),
            ("CartTest#splits()", "shop.CartTest::splits"),
            ("TestTotal/of/two", "cart::TestTotal[of/two]"),
        ];
        for (given, expected) in names {
            assert_eq!(find(&report(), given, &[]), expected, "{given}");
        }
    }

    #[test]
    fn a_namesake_in_another_file_never_stands_in() {
        let mut report = report();
        assert_eq!(find(&report, "test_sum", &["tests/test_b.py"]), "tests/test_b.py::B::test_sum");

        report.load_errors.push(LoadError { file: Some("new.test.js".into()), message: String::new() });
        assert_eq!(find(&report, "adds prices", &["new.test.js"]), "missing");
    }

    #[test]
    fn a_flipped_subtest_is_named_without_its_parent() {
        let ids = [id("a", &[], "T", "", 0), id("a", &[], "T", "x", 0), id("a", &[], "T", "x/y", 0)];
        assert_eq!(innermost(&ids), [&ids[2]]);
        let ids = [id("a", &[], "T", "", 0), id("a", &["T"], "x", "", 0), id("b", &[], "T", "", 0)];
        assert_eq!(innermost(&ids), [&ids[1], &ids[2]]);
    }

    #[test]
    fn the_source_spells_only_the_last_part() {
        let names = ["t/a.py::A::adds[1]", "A.adds", "`Cart > adds`", "adds #2", "CartTest#adds()", "adds/sub_test"];
        assert_eq!(names.map(own_name), ["adds"; 6]);
        assert_eq!(own_name("rounds 1.5 to a/b"), "rounds 1.5 to a/b");
    }

    #[test]
    fn a_report_survives_the_log() {
        assert_eq!(serde_json::from_value::<Report>(serde_json::json!(report())).unwrap(), report());
    }
}
