//! JUnit XML, and the TRX of `dotnet test`.

use std::collections::HashMap;

use hwcode_core::pattern;
use roxmltree::{Document, Node};

use super::Run;
use crate::adapter::Adapter;
use crate::{LoadError, Outcome, TestId};

const USUAL_CASE: &str = r"\[.*\]$";

fn read(xml: &str, fill: impl FnOnce(Node, &mut Run)) -> Run {
    let mut run = Run::default();
    match Document::parse(xml) {
        Ok(document) => fill(document.root(), &mut run),
        Err(error) => run.doubts.push(format!("wrote a report that is not XML ({error})")),
    }
    run
}

fn named<'a, 'input>(node: Node<'a, 'input>, tag: &'static str) -> impl Iterator<Item = Node<'a, 'input>> {
    node.descendants().filter(move |inner| inner.tag_name().name() == tag)
}

fn text_of<'a>(node: Node<'a, '_>, tag: &'static str) -> Option<&'a str> {
    named(node, tag).find_map(|inner| inner.text()).filter(|text| !text.trim().is_empty())
}

/// Takes a reported name apart, as the adapter says.
struct Namer<'a> {
    case: regex::Regex,
    separator: Option<&'a str>,
}

impl<'a> Namer<'a> {
    fn of(adapter: &'a Adapter) -> Self {
        let case = adapter.case.as_ref().map_or_else(|| pattern(USUAL_CASE), |case| case.0.clone());
        Self { case, separator: adapter.separator.as_deref().filter(|separator| !separator.is_empty()) }
    }

    fn id(&self, file: &str, class: &str, reported: &str) -> TestId {
        let end = self.case.find(reported).map(|case| case.start()).filter(|start| *start > 0);
        let (path, case) = reported.split_at(end.unwrap_or(reported.len()));
        let case = case.trim_start_matches("()").trim();
        let case = case.strip_prefix('[').and_then(|case| case.strip_suffix(']')).unwrap_or(case);
        let mut suites: Vec<String> = Vec::new();
        // Some runners have no classes, and repeat the name.
        suites.extend(Some(class).filter(|class| ![reported, file, ""].contains(class)).map(String::from));
        match self.separator {
            Some(separator) => suites.extend(path.split(separator).map(String::from)),
            None => suites.push(path.to_owned()),
        }
        let name = suites.pop().unwrap_or_default();
        TestId { file: file.to_owned(), suites, name, case: case.to_owned(), nth: 0 }
    }
}

pub(super) fn junit(adapter: &Adapter, xml: &str) -> Run {
    let namer = Namer::of(adapter);
    read(xml, |root, run| {
        for case in named(root, "testcase") {
            let child = |tag: &str| case.children().find(|child| child.has_tag_name(tag));
            let attribute = |name: &str| case.attribute(name).unwrap_or_default();
            let failure = child("failure").or_else(|| child("error"));
            let message = failure.map(|failure| message_of(case, failure)).unwrap_or_default();
            let outcome = match failure {
                Some(_) => Outcome::Failed,
                None if child("skipped").is_some() || attribute("status") == "disabled" => Outcome::Skipped,
                None => Outcome::Passed,
            };
            if attribute("name").is_empty() && failure.is_some() {
                // Surefire's way to say that a class could not be set up.
                run.load_errors.push(LoadError { file: None, message });
            } else {
                run.add(namer.id(attribute("file"), attribute("classname"), attribute("name")), outcome, message);
            }
        }
        let is_outermost = |suite: &Node| !suite.ancestors().skip(1).any(|outer| outer.has_tag_name("testsuite"));
        let counts = named(root, "testsuite").filter(is_outermost).filter_map(|suite| suite.attribute("tests"));
        let own = counts.filter_map(|count| count.parse::<usize>().ok()).fold(0, usize::saturating_add);
        let reported = named(root, "testcase").count();
        // Surefire leaves nested classes out of its count, so only a test that is missing from the list is a doubt.
        run.compare_counts(own.max(reported), reported);
    })
}

fn message_of(case: Node, failure: Node) -> String {
    let details = failure.text().filter(|text| !text.trim().is_empty());
    let parts = [failure.attribute("message"), details.or_else(|| text_of(case, "system-out"))];
    match parts {
        [Some(summary), Some(details)] if details.contains(summary) => details.to_owned(),
        _ => parts.into_iter().flatten().collect::<Vec<_>>().join("\n"),
    }
}

pub(super) fn trx(adapter: &Adapter, xml: &str) -> Run {
    let namer = Namer::of(adapter);
    read(xml, |root, run| {
        let class_of = |test| named(test, "TestMethod").next()?.attribute("className");
        let classes: HashMap<_, _> =
            named(root, "UnitTest").map(|test| (test.attribute("id"), class_of(test))).collect();
        for result in named(root, "UnitTestResult") {
            let class = classes.get(&result.attribute("testId")).copied().flatten().unwrap_or_default();
            let name = result.attribute("testName").unwrap_or_default();
            // xUnit puts the class before the name.
            let name = name.strip_prefix(class).and_then(|rest| rest.strip_prefix('.')).unwrap_or(name);
            let outcome = match result.attribute("outcome") {
                Some("Passed") => Outcome::Passed,
                Some("Failed" | "Error" | "Timeout") => Outcome::Failed,
                Some("NotExecuted" | "Inconclusive") => Outcome::Skipped,
                _ => Outcome::Unknown,
            };
            run.add(namer.id("", class, name), outcome, text_of(result, "Message").unwrap_or_default());
        }
        let own = named(root, "Counters").find_map(|counters| counters.attribute("total")?.parse().ok());
        run.compare_counts(own.unwrap_or_default(), run.tests.len());
    })
}

#[cfg(test)]
mod tests {
    use super::super::lines;
    use super::*;

    #[test]
    fn junit_gives_each_test_its_class_its_case_and_its_message() {
        let xml = "<testsuite tests='3'><testcase classname='t.A' name='adds[1]'/>\
                   <testcase name='splits'><error message='no'/></testcase>\
                   <testcase classname='rounds' name='rounds'><skipped/></testcase></testsuite>";
        assert_eq!(
            lines(junit(&Adapter::default(), xml)),
            ["rounds Skipped", "splits Failed no", "t.A::adds[1] Passed"]
        );
    }

    #[test]
    fn a_report_that_lacks_a_test_or_its_end_is_a_doubt() {
        let short = "<testsuite tests='2'><testcase name='a'/></testsuite>";
        assert_eq!(lines(junit(&Adapter::default(), short))[1], "it counted 2 tests and reported 1");
        assert!(lines(junit(&Adapter::default(), &short[..30]))[0].contains("not XML"));
    }

    #[test]
    fn trx_names_a_test_alike_with_or_without_its_class() {
        let xml = "<TestRun xmlns='urn:x'><Results>\
                   <UnitTestResult testId='1' testName='Shop.Cart.Adds' outcome='Passed'/>\
                   <UnitTestResult testId='1' testName='Splits' outcome='Failed'><Message>no</Message></UnitTestResult>\
                   </Results><UnitTest id='1'><TestMethod className='Shop.Cart'/></UnitTest><Counters total='2'/></TestRun>";
        assert_eq!(lines(trx(&Adapter::default(), xml)), ["Shop.Cart::Adds Passed", "Shop.Cart::Splits Failed no"]);
    }
}
