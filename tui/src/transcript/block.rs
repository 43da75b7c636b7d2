//! The pieces that a transcript is made of, and how each looks.

use hwcode_core::{Fault, Todo, TodoStatus};
use hwcode_engine::CheckResult;
use hwcode_guard::FINISH;
use ratatui::style::{Modifier, Style};

use super::Call;
use crate::look::{Ink, Words, fill};
use crate::text::{
    Breaks, Row, clip, command_output, diff, hang, highlight, markdown, one_line, pad, row_width, width, wrap,
    wrap_sentence, wrap_text,
};

const PROMPT_ROWS: usize = 12;
const DETAIL_ROWS: usize = 6;

pub(crate) enum Block {
    /// What the person sent.
    Prompt(String),
    Reply(String),
    /// Text that most people skip, such as thinking: one line until it is unfolded.
    Aside {
        title: String,
        text: String,
        is_live: bool,
    },
    Call(Box<Call>),
    Todos(Vec<Todo>),
    /// A rule across the page, with a title and a remark.
    Rule(String, String),
    Checks(Vec<CheckResult>),
    Notice(Ink, String),
    Fault(Fault),
    Text(Ink, String),
    /// An explanation of ours.
    Sentence(String),
    Markdown(String),
    Code {
        language: String,
        text: String,
    },
    Diff(String),
    /// Names and what they stand for, in two columns.
    Pairs(Vec<(String, String)>),
}

/// All that a block's rows depend on, besides the block.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Format {
    pub limit: usize,
    pub is_unfolded: bool,
    pub words: &'static Words,
}

impl Format {
    pub fn inner(self) -> usize {
        self.limit.saturating_sub(2)
    }

    pub fn more(self, lines: usize) -> Row {
        clip(vec![Ink::Muted.span(fill(self.words.more_lines, &[&lines]))], self.inner().saturating_sub(2))
    }

    /// A command's output. Folded, only its last `most` lines, where the verdict usually is.
    pub fn output(self, text: &str, ink: Ink, most: usize, limit: usize) -> Vec<Row> {
        let lines = text.trim_end().lines();
        let spans = |line| vec![ink.span(command_output(line))];
        if self.is_unfolded {
            return lines.flat_map(|line| wrap(&spans(line), limit, Breaks::Anywhere)).collect();
        }
        let hidden = Some(lines.clone().count().saturating_sub(most)).filter(|hidden| *hidden > 1);
        let shown = lines.skip(hidden.unwrap_or(0)).map(|line| clip(spans(line), limit));
        hidden.map(|hidden| self.more(hidden)).into_iter().chain(shown).collect()
    }
}

impl Block {
    pub fn rows(&self, format: Format) -> Vec<Row> {
        let (limit, inner) = (format.limit, format.inner());
        match self {
            Self::Prompt(text) => prompt(text, format),
            Self::Reply(text) => reply(text, true, format),
            Self::Aside { title, text, is_live } => aside(title, text, *is_live, format),
            Self::Call(call) => call.rows(format),
            Self::Todos(todos) => {
                let list = todos.iter().flat_map(|todo| todo_rows(todo, inner));
                hang(
                    Ink::Accent.span("● "),
                    [Ink::Text.bold(format.words.plan).into()].into_iter().chain(list).collect(),
                )
            }
            Self::Rule(title, remark) => rule(title, remark, limit),
            Self::Checks(results) => results.iter().flat_map(|result| check(result, format)).collect(),
            Self::Notice(ink, text) => {
                let mark = match ink {
                    Ink::Success => "✓ ",
                    Ink::Warning => "! ",
                    Ink::Error => "✗ ",
                    _ => "· ",
                };
                hang(ink.span(mark), wrap_sentence(text.trim_end(), ink.style(), inner))
            }
            Self::Fault(fault) => {
                let mut rows =
                    wrap_sentence(fault.what.trim_end().trim_start_matches("error: "), Ink::Error.style(), inner);
                rows.extend(fault.cause.iter().flat_map(|cause| wrap_text(cause.trim_end(), Style::new(), inner)));
                let hint = |hint: &String| {
                    hang(Ink::Muted.span("→ "), wrap_sentence(hint, Ink::Muted.style(), inner.saturating_sub(2)))
                };
                rows.extend(fault.hint.iter().flat_map(hint));
                hang(Ink::Error.span("✗ "), rows)
            }
            Self::Text(ink, text) => wrap_text(text.trim_end(), ink.style(), limit),
            Self::Sentence(text) => wrap_sentence(text, Ink::Muted.style(), limit),
            Self::Markdown(text) => markdown::render(text, limit),
            Self::Code { language, text } => {
                // A carriage return changes what a command does, so it must show even at the end of a line.
                let lines = highlight(&text.replace('\r', "␍"), language);
                lines.iter().flat_map(|line| wrap(line, limit, Breaks::Anywhere)).collect()
            }
            Self::Diff(text) => diff::render(text, limit, true, usize::MAX).0,
            Self::Pairs(pairs) => columns(pairs, limit),
        }
    }

    /// Whether the text may hold `needle`, which is in lower case. It spares a search most of its layout.
    pub fn may_hold(&self, needle: &str) -> bool {
        let word = needle.split(|it: char| !it.is_alphanumeric()).max_by_key(|word| word.len()).unwrap_or_default();
        let holds = |text: &str| text.to_lowercase().contains(word);
        match self {
            Self::Prompt(text) | Self::Reply(text) | Self::Aside { text, .. } => holds(text),
            Self::Call(call) => [&call.name, &call.subject, &call.output, &call.diff].iter().any(|text| holds(text)),
            _ => true,
        }
    }

    /// Whether a dialog for the open question says the same: the call that waits, or what led to a gate.
    pub fn leads_to_question(&self) -> bool {
        // A form that is asked again does not say why.
        matches!(self, Self::Checks(results) if results.iter().all(|result| result.passed))
            || matches!(self, Self::Call(call) if call.status.is_none() || call.name == FINISH)
    }

    /// Whether it stands directly under `above`, with no empty row between.
    pub fn clings_to(&self, above: &Self) -> bool {
        match (above, self) {
            (Self::Call(above), Self::Call(call)) => above.only_looks() && call.only_looks(),
            (Self::Notice(..) | Self::Checks(_), Self::Notice(..) | Self::Checks(_)) => true,
            (Self::Rule(..), Self::Aside { .. } | Self::Pairs(_)) => true,
            _ => false,
        }
    }
}

fn prompt(text: &str, format: Format) -> Vec<Row> {
    let mut rows = wrap_text(text.trim_end(), Style::new(), format.inner());
    if !format.is_unfolded && rows.len() > PROMPT_ROWS + 1 {
        let hidden = rows.split_off(PROMPT_ROWS).len();
        rows.push(format.more(hidden));
    }
    let ground = Style::new().bg(Ink::Surface.color());
    hang(Ink::Accent.bold("❯ "), rows).into_iter().map(|row| pad(row, format.limit, ground)).collect()
}

/// A reply, or with `is_start` false a later part of one.
pub(super) fn reply(text: &str, is_start: bool, format: Format) -> Vec<Row> {
    hang(Ink::Text.span(if is_start { "● " } else { "  " }), markdown::render(text, format.inner()))
}

fn aside(title: &str, text: &str, is_live: bool, format: Format) -> Vec<Row> {
    let style = Ink::Muted.style().add_modifier(Modifier::ITALIC);
    let (text, inner) = (text.trim(), format.inner());
    let mut rows = vec![clip(vec![Ink::Muted.span(title)], inner)];
    if format.is_unfolded {
        rows.extend(wrap_text(text, style, inner));
    } else if is_live {
        let paragraph = text.rsplit('\n').next().unwrap_or_default();
        rows.extend(wrap_text(paragraph, style, inner).pop());
    } else {
        // A heading says nothing that the title does not.
        let gist = one_line(text.lines().find(|line| !line.is_empty() && !line.starts_with('#')).unwrap_or_default());
        rows[0] = clip(vec![Ink::Muted.span(format!("{title} · ")), Ink::Muted.span(gist).style(style)], inner);
    }
    hang(Ink::Muted.span(if format.is_unfolded { "▾ " } else { "▸ " }), rows)
}

pub(crate) fn todo_rows(todo: &Todo, limit: usize) -> Vec<Row> {
    let (mark, style) = match todo.status {
        TodoStatus::Done => (Ink::Success.span("✓ "), Ink::Muted.style()),
        TodoStatus::Doing => (Ink::Accent.span("▶ "), Style::new().add_modifier(Modifier::BOLD)),
        TodoStatus::Todo => (Ink::Muted.span("○ "), Style::new()),
    };
    hang(mark, wrap_text(&todo.text, style, limit.saturating_sub(2)))
}

fn rule(title: &str, remark: &str, limit: usize) -> Vec<Row> {
    let remark = if remark.is_empty() { " ".to_owned() } else { format!(" · {remark} ") };
    let mut row = clip(vec![Ink::Border.span("── "), Ink::Accent.bold(title), Ink::Muted.span(remark)], limit);
    row.push_span(Ink::Border.span("─".repeat(limit.saturating_sub(row_width(&row.spans)))));
    vec![row]
}

fn check(result: &CheckResult, format: Format) -> Vec<Row> {
    let mut rows = wrap_sentence(&result.check, Style::new(), format.inner());
    if !result.passed || format.is_unfolded {
        rows.extend(format.output(&result.detail, Ink::Muted, DETAIL_ROWS, format.inner()));
    }
    hang(if result.passed { Ink::Success.span("✓ ") } else { Ink::Error.span("✗ ") }, rows)
}

fn columns(pairs: &[(String, String)], limit: usize) -> Vec<Row> {
    let column = pairs.iter().map(|(name, _)| width(name) + 2).filter(|it| *it <= limit / 2).max().unwrap_or(2);
    let pair = |(name, value): &(String, String)| {
        let (name, value) = (one_line(name), wrap_text(value, Style::new(), limit.saturating_sub(column)));
        match column.checked_sub(width(&name) + 1) {
            Some(spare) => hang(Ink::Info.span(name + &" ".repeat(spare + 1)), value),
            None => [wrap_text(&name, Ink::Info.style(), limit), hang(" ".repeat(column).into(), value)].concat(),
        }
    };
    pairs.iter().flat_map(pair).collect()
}
