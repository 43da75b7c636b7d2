//! What is wrong with a workflow file, shown with a caret under each fault.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use super::sources::{Source, locate};

/// More than this helps nobody, and a hostile file could have 100,000.
const MOST_SHOWN: usize = 50;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    /// Bytes of the file.
    pub span: Range<usize>,
    pub message: String,
    pub help: String,
}

impl Problem {
    pub fn new(span: Range<usize>, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { span, message: message.into(), help: help.into() }
    }
}

/// Every problem of one file, in the order of its lines.
#[derive(Debug, Clone)]
pub struct Invalid {
    pub file: String,
    pub problems: Vec<Problem>,
    sources: Vec<Source>,
}

impl Invalid {
    pub fn new(file: &str, text: &str, problems: Vec<Problem>) -> Self {
        Self::across(vec![Source { name: file.to_owned(), text: text.to_owned(), path: None }], problems)
    }

    /// For a workflow and those that it builds on.
    pub(super) fn across(sources: Vec<Source>, mut problems: Vec<Problem>) -> Self {
        problems.sort_by(|a, b| (a.span.start, &a.message).cmp(&(b.span.start, &b.message)));
        // A fault in an anchor is met again at each alias.
        problems.dedup();
        Self { file: sources[0].name.clone(), problems, sources }
    }

    /// The file of a problem, and its line there.
    pub fn place(&self, problem: &Problem) -> (&str, usize) {
        let (source, caret) = self.caret(problem);
        (&source.name, 1 + source.text[..caret.start].matches('\n').count())
    }

    /// The span cut to its first line, so that one caret line points at it.
    fn caret(&self, problem: &Problem) -> (&Source, Range<usize>) {
        let (source, offset) = locate(&self.sources, problem.span.start);
        let start = source.text.floor_char_boundary(problem.span.start - offset);
        let end = source.text.floor_char_boundary(problem.span.end.saturating_sub(offset)).max(start);
        (source, start..source.text[start..end].find(['\r', '\n']).map_or(end, |length| start + length))
    }
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, problem) in self.problems.iter().take(MOST_SHOWN).enumerate() {
            let (source, caret) = self.caret(problem);
            let caret = AnnotationKind::Primary.span(caret).label(&problem.help);
            let snippet = Snippet::source(&source.text).path(&source.name).annotation(caret);
            let report = [Level::ERROR.primary_title(&problem.message).element(snippet)];
            write!(f, "{}{}", if index == 0 { "" } else { "\n\n" }, Renderer::plain().render(&report))?;
        }
        match self.problems.len().saturating_sub(MOST_SHOWN) {
            0 => Ok(()),
            more => write!(f, "\n\nand {more} more"),
        }
    }
}

impl std::error::Error for Invalid {}
