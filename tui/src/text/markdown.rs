//! Markdown as rows.

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use ratatui::style::{Modifier, Style};
use ratatui::text::Span;

use super::table::Table;
use super::{Breaks, Row, Spans, highlight, row_width, width, wrap};
use crate::look::Ink;

fn parser(text: &str) -> Parser<'_> {
    Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS)
}

/// How many bytes at the start no further text can change, so that a streamed reply lays them out only once.
pub(crate) fn settled_length(text: &str) -> usize {
    // The last line may yet turn out to continue the block before it, as `2` does when it becomes `2. `.
    let whole_lines = &text[..text.rfind('\n').map_or(0, |at| at + 1)];
    let (mut depth, mut last_start) = (0, 0);
    for (event, range) in parser(whole_lines).into_offset_iter() {
        if depth == 0 {
            last_start = range.start;
        }
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    text[..last_start].rfind('\n').map_or(0, |at| at + 1)
}

pub(crate) fn render(text: &str, limit: usize) -> Vec<Row> {
    let mut page = Page { limit, ..Page::default() };
    parser(text.trim_start_matches('\u{feff}')).for_each(|event| page.take(event));
    page.end_paragraph();
    page.rows
}

/// What stands to the left of the rows of a list item or a quote.
struct Margin {
    first: Option<Span<'static>>,
    rest: Span<'static>,
}

#[derive(Default)]
struct Page {
    limit: usize,
    rows: Vec<Row>,
    spans: Spans,
    /// Each includes those around it.
    styles: Vec<Style>,
    margins: Vec<Margin>,
    /// The next number of each open list.
    lists: Vec<Option<u64>>,
    links: Vec<(String, usize)>,
    /// The language and text of an open code block.
    code: Option<(String, String)>,
    table: Option<Table>,
    wants_gap: bool,
}

impl Page {
    fn take(&mut self, event: Event<'_>) {
        match event {
            Event::Start(tag) => self.open(tag),
            Event::End(tag) => self.close(tag),
            Event::Text(text) => match &mut self.code {
                Some((_, code)) => code.push_str(&text),
                None => self.add(&text, Style::new()),
            },
            Event::Code(code) => self.add(&code, Ink::Info.style()),
            Event::Html(html) | Event::InlineHtml(html) => self.add(&html.replace("\r\n", "\n"), Style::new()),
            // Models and people alike mean a new line when they start one.
            Event::SoftBreak | Event::HardBreak => self.add("\n", Style::new()),
            Event::Rule => {
                self.end_paragraph();
                self.emit(vec![Ink::Border.span("─".repeat(self.room())).into()]);
                self.wants_gap = true;
            }
            Event::TaskListMarker(true) => self.add("[✓] ", Ink::Success.style()),
            Event::TaskListMarker(false) => self.add("[ ] ", Ink::Muted.style()),
            _ => {}
        }
    }

    fn open(&mut self, tag: Tag<'_>) {
        let modified = |modifier| Style::new().add_modifier(modifier);
        match tag {
            Tag::Emphasis => self.push_style(modified(Modifier::ITALIC)),
            Tag::Strong => self.push_style(modified(Modifier::BOLD)),
            Tag::Strikethrough => self.push_style(modified(Modifier::CROSSED_OUT)),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.links.push((dest_url.into_string(), self.spans.len()));
                self.push_style(modified(Modifier::UNDERLINED));
            }
            Tag::TableHead | Tag::TableRow => self.table.iter_mut().for_each(Table::start_row),
            Tag::TableCell => {}
            block => {
                self.end_paragraph();
                self.open_block(block);
            }
        }
    }

    fn open_block(&mut self, tag: Tag<'_>) {
        match tag {
            Tag::Heading { level, .. } => {
                let ink = if level <= HeadingLevel::H2 { Ink::Accent } else { Ink::Text };
                self.push_style(ink.style().add_modifier(Modifier::BOLD));
            }
            Tag::BlockQuote(_) => {
                self.gap();
                self.margins.push(Margin { first: None, rest: Ink::Border.span("│ ") });
            }
            Tag::CodeBlock(CodeBlockKind::Fenced(info)) => {
                let language = info.split([' ', ',', ':']).next().unwrap_or_default();
                self.code = Some((language.to_lowercase(), String::new()));
            }
            Tag::CodeBlock(CodeBlockKind::Indented) => self.code = Some(Default::default()),
            Tag::List(first) => self.lists.push(first),
            Tag::Item => {
                let mark = match self.lists.last_mut() {
                    Some(Some(number)) => format!("{}. ", std::mem::replace(number, *number + 1)),
                    _ => "• ".to_owned(),
                };
                let rest = Span::raw(" ".repeat(width(&mark)));
                self.margins.push(Margin { first: Some(Ink::Muted.span(mark)), rest });
            }
            Tag::Table(alignments) => self.table = Some(Table::new(alignments)),
            _ => {}
        }
    }

    fn close(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough => drop(self.styles.pop()),
            TagEnd::Link | TagEnd::Image => {
                self.styles.pop();
                let (address, start) = self.links.pop().unwrap_or_default();
                let label = self.spans.iter().skip(start).flat_map(|span| span.content.bytes());
                if label.ne(address.bytes()) {
                    self.add(&format!(" ({address})"), Ink::Muted.style());
                }
            }
            TagEnd::TableCell => {
                let cell = std::mem::take(&mut self.spans);
                self.table.iter_mut().for_each(|table| table.add_cell(cell.clone()));
            }
            TagEnd::TableHead | TagEnd::TableRow => {}
            block => {
                self.end_paragraph();
                self.close_block(block);
            }
        }
    }

    fn close_block(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Item => {
                if self.margins.last().is_some_and(|margin| margin.first.is_some()) {
                    self.emit(vec![Row::default()]);
                }
                self.margins.pop();
                return;
            }
            TagEnd::List(_) => {
                self.lists.pop();
                self.wants_gap |= self.lists.is_empty();
                return;
            }
            TagEnd::Heading(_) => drop(self.styles.pop()),
            TagEnd::BlockQuote(_) => drop(self.margins.pop()),
            TagEnd::CodeBlock => {
                let (language, code) = self.code.take().unwrap_or_default();
                self.margins.push(Margin { first: None, rest: Span::raw("  ") });
                let (lines, room) = (highlight(&code, &language), self.room());
                self.emit(lines.iter().flat_map(|line| wrap(line, room, Breaks::Anywhere)).collect());
                self.margins.pop();
            }
            TagEnd::Table => {
                let rows = self.table.take().map(|table| table.rows(self.room()));
                self.emit(rows.unwrap_or_default());
            }
            _ => {}
        }
        self.wants_gap = true;
    }

    fn within_open_styles(&self, style: Style) -> Style {
        self.styles.last().map_or(style, |outer| outer.patch(style))
    }

    fn push_style(&mut self, style: Style) {
        self.styles.push(self.within_open_styles(style));
    }

    fn add(&mut self, text: &str, style: Style) {
        self.spans.push(Span::styled(text.to_owned(), self.within_open_styles(style)));
    }

    /// Margins stop growing where they would leave the text no room.
    fn margin(&mut self, is_gap: bool) -> Spans {
        let hidden = self.margins.len().saturating_sub(self.limit / 6);
        (self.margins[hidden..].iter_mut())
            .map(|margin| margin.first.take_if(|_| !is_gap).unwrap_or_else(|| margin.rest.clone()))
            .collect()
    }

    fn room(&self) -> usize {
        let shown = self.margins.iter().rev().take(self.limit / 6);
        self.limit.saturating_sub(shown.map(|margin| row_width(std::slice::from_ref(&margin.rest))).sum())
    }

    fn end_paragraph(&mut self) {
        if !self.spans.is_empty() {
            let mut rows = wrap(&std::mem::take(&mut self.spans), self.room(), Breaks::Words);
            rows.pop_if(|row| row.spans.is_empty());
            self.emit(rows);
        }
    }

    fn gap(&mut self) {
        if std::mem::take(&mut self.wants_gap) && !self.rows.is_empty() {
            let margin = self.margin(true);
            self.rows.push(margin.into());
        }
    }

    fn emit(&mut self, rows: Vec<Row>) {
        self.gap();
        for row in rows {
            let mut spans = self.margin(false);
            spans.extend(row.spans);
            self.rows.push(spans.into());
        }
    }
}
