//! A Markdown table that fits the width: in columns if it can, and otherwise as one record after another.

use pulldown_cmark::Alignment;
use ratatui::style::Modifier;
use ratatui::text::Span;

use super::{Breaks, Row, Spans, clip, row_width, wrap};
use crate::look::Ink;

const GAP: &str = "  ";
const NARROWEST_COLUMN: usize = 8;
/// Of a column's name, where every record repeats it.
const WIDEST_NAME: usize = 100;

pub(super) struct Table {
    alignments: Vec<Alignment>,
    /// The head comes first.
    cells: Vec<Vec<Spans>>,
}

impl Table {
    pub fn new(alignments: Vec<Alignment>) -> Self {
        Self { alignments, cells: Vec::new() }
    }

    pub fn start_row(&mut self) {
        self.cells.push(Vec::new());
    }

    pub fn add_cell(&mut self, mut cell: Spans) {
        if self.cells.len() == 1 {
            cell.iter_mut().for_each(|span| span.style = span.style.add_modifier(Modifier::BOLD));
        }
        if let Some(row) = self.cells.last_mut() {
            row.push(cell);
        }
    }

    pub fn rows(&self, limit: usize) -> Vec<Row> {
        let Some(widths) = self.widths(limit) else { return self.records(limit) };
        let mut rows = Vec::new();
        for (index, cells) in self.cells.iter().enumerate() {
            let wrapped: Vec<_> = cells.iter().zip(&widths).map(|(cell, to)| wrap(cell, *to, Breaks::Words)).collect();
            let height = wrapped.iter().map(Vec::len).max().unwrap_or(0);
            rows.extend((0..height).map(|line| self.line(&wrapped, &widths, line)));
            if index == 0 {
                let rules: Vec<_> = widths.iter().map(|width| "─".repeat(*width)).collect();
                rows.push(Ink::Border.span(rules.join(GAP)).into());
            }
        }
        rows
    }

    fn line(&self, cells: &[Vec<Row>], widths: &[usize], line: usize) -> Row {
        let mut spans = Spans::new();
        for ((cell, width), alignment) in cells.iter().zip(widths).zip(&self.alignments) {
            let text = cell.get(line).map(|row| row.spans.clone()).unwrap_or_default();
            let spare = width.saturating_sub(row_width(&text));
            let before = match alignment {
                Alignment::Right => spare,
                Alignment::Center => spare / 2,
                Alignment::Left | Alignment::None => 0,
            };
            spans.push(Span::raw(" ".repeat(before)));
            spans.extend(text);
            spans.push(Span::raw(" ".repeat(spare - before) + GAP));
        }
        spans.pop();
        spans.into()
    }

    /// The widest columns give way first.
    fn widths(&self, limit: usize) -> Option<Vec<usize>> {
        let natural =
            |column| self.cells.iter().filter_map(move |row| row.get(column)).map(|cell: &Spans| row_width(cell));
        let natural: Vec<_> = (0..self.alignments.len()).map(|column| natural(column).fold(2, usize::max)).collect();
        let room = limit.checked_sub(GAP.len() * natural.len().saturating_sub(1))?;
        let capped = |cap: usize| natural.iter().map(move |width| cap.min(*width));
        let cap = (NARROWEST_COLUMN..=room).rev().find(|cap| capped(*cap).sum::<usize>() <= room)?;
        Some(capped(cap).collect())
    }

    fn records(&self, limit: usize) -> Vec<Row> {
        let Some((head, body)) = self.cells.split_first() else { return Vec::new() };
        let head: Vec<Spans> = head.iter().map(|name| clip(name.clone(), WIDEST_NAME).spans).collect();
        let record = |cells: &Vec<Spans>| {
            let field = |(name, cell): (&Spans, &Spans)| [name.as_slice(), &[Span::raw(": ")], cell].concat();
            head.iter().zip(cells).map(field).flat_map(|line| wrap(&line, limit, Breaks::Words)).collect::<Vec<_>>()
        };
        body.iter().map(record).collect::<Vec<_>>().join(&Row::default())
    }
}
