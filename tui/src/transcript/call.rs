//! A tool call or a command in the transcript: what it was, how it ended, and a glimpse of what it gave.

use hwcode_core::{Fact, ToolResult, ToolStatus};
use hwcode_guard::FINISH;
use hwcode_sandbox::Exit;
use ratatui::text::Span;

use super::block::Format;
use crate::look::{Ink, fill};
use crate::text::{Breaks, Row, diff, hang, highlight, markdown, wrap, wrap_sentence, wrap_text};

const OUTPUT_ROWS: usize = 5;
const OWN_OUTPUT_ROWS: usize = 30;
const DIFF_LINES: usize = 20;
const NEW_FILE_LINES: usize = 6;
const COMMAND_ROWS: usize = 4;
const LIVE_BYTES: usize = 64 * 1024;

#[derive(Default)]
pub(crate) struct Call {
    pub name: String,
    pub subject: String,
    pub output: String,
    pub diff: String,
    /// `None` until it ends.
    pub status: Option<ToolStatus>,
    /// Writes that the sandbox stopped, which no fold may hide.
    pub refusals: Vec<String>,
    pub was_stopped: bool,
    pub remark: &'static str,
}

impl Call {
    /// The name of a command that the person typed.
    pub const OWN: &'static str = hwcode_core::Agent::OWN;

    pub fn new(name: &str, subject: String) -> Self {
        Self { name: name.to_owned(), subject, ..Self::default() }
    }

    pub fn add_output(&mut self, text: &str) {
        self.output.push_str(text);
        self.output.drain(..self.output.ceil_char_boundary(self.output.len().saturating_sub(LIVE_BYTES)));
    }

    pub fn finish(&mut self, result: ToolResult) {
        (self.output, self.status) = (result.text, Some(result.status));
        for fact in result.facts {
            match fact {
                Fact::Changed { diff, .. } => self.diff.push_str(&diff),
                Fact::Ran { exit: Exit::Cancelled, .. } => self.was_stopped = true,
                Fact::Ran { exit, .. } if exit != Exit::Code(0) => self.status = Some(ToolStatus::Failed),
                Fact::Stopped(reason) => self.refusals.push(reason),
                _ => {}
            }
        }
    }

    pub fn only_looks(&self) -> bool {
        matches!(self.name.as_str(), "read" | "grep" | "glob")
    }

    fn is_command(&self) -> bool {
        matches!(self.name.as_str(), "shell" | Self::OWN)
    }

    pub fn rows(&self, format: Format) -> Vec<Row> {
        let ink = match self.status {
            None => Ink::Muted,
            Some(ToolStatus::Done) if self.refusals.is_empty() && !self.was_stopped => Ink::Success,
            Some(ToolStatus::Failed) => Ink::Error,
            Some(_) => Ink::Warning,
        };
        let mut rows = self.head(format);
        rows.extend(hang(Ink::Border.span("└ "), self.body(ink, format)));
        hang(ink.span(if self.status.is_none() { "○ " } else { "● " }), rows)
    }

    fn head(&self, format: Format) -> Vec<Row> {
        let words = format.words;
        let verb = match self.name.as_str() {
            "read" => words.tool_read,
            "write" => words.tool_write,
            "edit" => words.tool_edit,
            "grep" => words.tool_grep,
            "glob" => words.tool_glob,
            "ask_user" => words.tool_ask,
            FINISH => words.tool_finish,
            "shell" => "$",
            other => other,
        };
        if self.is_command() {
            let mut lines = highlight(self.subject.trim(), "sh");
            lines.last_mut().into_iter().for_each(|line| line.push(Ink::Muted.span(self.remark)));
            let limit = format.inner().saturating_sub(2);
            let mut rows: Vec<_> = lines.iter().flat_map(|line| wrap(line, limit, Breaks::Words)).collect();
            if !format.is_unfolded && rows.len() > COMMAND_ROWS + 1 {
                let hidden = rows.split_off(COMMAND_ROWS).len();
                rows.push(format.more(hidden));
            }
            return hang(Ink::Text.bold(format!("{verb} ")), rows);
        }
        let mut spans = vec![Ink::Text.bold(verb)];
        if self.name != FINISH {
            spans.push(Span::raw(format!(" {}", self.subject)));
        }
        spans.extend(diff::totals_spans(diff::totals(&self.diff)));
        if self.only_looks() && self.status == Some(ToolStatus::Done) && self.output.lines().nth(1).is_some() {
            spans.push(Ink::Muted.span(format!(" · {}", fill(words.lines, &[&self.output.lines().count()]))));
        }
        wrap(&spans, format.inner(), Breaks::Words)
    }

    fn body(&self, ink: Ink, format: Format) -> Vec<Row> {
        let limit = format.inner().saturating_sub(2);
        match self.status {
            _ if !self.diff.is_empty() => {
                let folded = if self.diff.contains("\n@@ -0,0 ") { NEW_FILE_LINES } else { DIFF_LINES };
                let most = if format.is_unfolded { usize::MAX } else { folded };
                let (mut rows, hidden) = diff::render(&self.diff, limit, false, most);
                rows.extend((hidden > 0).then(|| format.more(hidden)));
                rows
            }
            Some(ToolStatus::Done) if self.name == FINISH => markdown::render(&self.subject, limit),
            Some(ToolStatus::Done) if self.only_looks() && !format.is_unfolded => Vec::new(),
            Some(ToolStatus::Refused | ToolStatus::Interrupted | ToolStatus::Skipped) => {
                wrap_sentence(&self.output, ink.style(), limit)
            }
            Some(ToolStatus::Failed) if !self.is_command() => {
                let mut rows = wrap_text(self.output.trim_end(), ink.style(), limit);
                rows.truncate(if format.is_unfolded { usize::MAX } else { OUTPUT_ROWS });
                rows
            }
            _ => {
                let is_refusal = |line: &&str| self.refusals.iter().any(|reason| line.contains(reason.as_str()));
                let output: String = self.output.split_inclusive('\n').filter(|line| !is_refusal(line)).collect();
                let (ink, most) =
                    if self.name == Self::OWN { (Ink::Text, OWN_OUTPUT_ROWS) } else { (Ink::Muted, OUTPUT_ROWS) };
                let refusal =
                    |reason| wrap_sentence(&fill(format.words.stopped_write, &[reason]), Ink::Warning.style(), limit);
                let mut rows = format.output(&output, ink, most, limit);
                rows.extend(self.refusals.iter().flat_map(|reason| refusal(reason)));
                rows
            }
        }
    }
}
