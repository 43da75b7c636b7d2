//! Markdown as a flat list of lines, without emphasis, comments or struck-out text.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// These stand around code in a line's text. Backticks would not do, as code may hold some.
pub(crate) const CODE_START: char = '\u{2}';
pub(crate) const CODE_END: char = '\u{3}';
/// Every row of a table repeats its headers.
const LONGEST_HEADER: usize = 100;

/// In the order of how surely a line of that kind, if it starts with an id, defines it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Heading(usize),
    /// The first line of a list item, with its depth.
    Item(usize),
    Row,
    Text,
    Fenced,
}

#[derive(Debug, Clone)]
pub(crate) struct Line {
    pub number: usize,
    pub kind: Kind,
    pub text: String,
    pub is_ticked: bool,
}

/// Text with its code marks taken out.
pub(crate) fn plain(text: &str) -> String {
    text.replace([CODE_START, CODE_END], "").trim().to_owned()
}

/// A table's row becomes its first cell, and then a line `Header: cell` for each other.
pub(crate) fn lines(source: &str) -> Vec<Line> {
    let source = source.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let source = source.replace(['\u{a0}', '\u{202f}', '\u{3000}'], " ");
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH;
    let mut flat = Flat { number: 1, ..Flat::default() };
    let mut counted = 0;
    for (event, range) in Parser::new_ext(&source, options).into_offset_iter() {
        if range.start > counted {
            flat.number += source[counted..range.start].matches('\n').count();
            counted = range.start;
        }
        flat.take(event);
    }
    flat.lines.retain(|line| !plain(&line.text).is_empty());
    flat.lines
}

#[derive(Default)]
struct Flat {
    lines: Vec<Line>,
    number: usize,
    /// Whether text goes on the last line.
    is_open: bool,
    depth: usize,
    is_struck: bool,
    is_fenced: bool,
    headers: Vec<String>,
    column: usize,
    is_header: bool,
}

impl Flat {
    fn take(&mut self, event: Event<'_>) {
        match event {
            Event::Start(Tag::Heading { level, .. }) => self.open(Kind::Heading(level as usize)),
            Event::Start(Tag::List(_)) => self.depth += 1,
            Event::End(TagEnd::List(_)) => self.depth -= 1,
            Event::Start(Tag::Item) => self.open(Kind::Item(self.depth)),
            Event::TaskListMarker(is_ticked) => self.line().is_ticked = is_ticked,
            Event::Start(Tag::Strikethrough) => self.is_struck = true,
            Event::End(TagEnd::Strikethrough) => self.is_struck = false,
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                self.open(Kind::Fenced);
                self.line().text.push(CODE_START);
                self.is_fenced = true;
            }
            Event::End(TagEnd::CodeBlock) if self.is_fenced => {
                self.line().text.push(CODE_END);
                (self.is_fenced, self.is_open) = (false, false);
            }
            Event::Start(Tag::TableHead) => (self.headers, self.is_header) = (Vec::new(), true),
            Event::Start(Tag::TableRow) => (self.column, self.is_header) = (0, false),
            Event::Start(Tag::TableCell) => self.open_cell(),
            Event::End(TagEnd::TableCell) => self.close_cell(),
            Event::Text(text) if self.is_fenced => self.line().text += &text,
            Event::Text(_) | Event::Code(_) if self.is_struck => {}
            Event::Text(text) => self.add_text(&text),
            Event::Code(code) => self.line().text += &format!("{CODE_START}{code}{CODE_END}"),
            Event::InlineHtml(tag) if tag.starts_with("<br") => self.is_open = false,
            Event::SoftBreak | Event::HardBreak => self.is_open = false,
            Event::End(TagEnd::Heading(_) | TagEnd::Paragraph | TagEnd::Item) => self.is_open = false,
            _ => {}
        }
    }

    /// Only a block that someone indented by hand has line ends in its text.
    fn add_text(&mut self, text: &str) {
        for piece in text.split_inclusive('\n') {
            self.line().text.extend(piece.trim_end_matches('\n').chars().filter_map(narrow));
            self.is_open &= !piece.ends_with('\n');
        }
    }

    fn open_cell(&mut self) {
        self.open(if self.column == 0 { Kind::Row } else { Kind::Text });
    }

    fn close_cell(&mut self) {
        let cell = std::mem::take(&mut self.line().text);
        match self.headers.get(self.column) {
            _ if self.is_header => self.headers.push(plain(&cell).chars().take(LONGEST_HEADER).collect()),
            Some(header) if self.column > 0 && !cell.is_empty() => self.line().text = format!("{header}: {cell}"),
            _ => self.line().text = cell,
        }
        (self.column, self.is_open) = (self.column + 1, false);
    }

    fn open(&mut self, kind: Kind) {
        self.lines.push(Line { number: self.number, kind, text: String::new(), is_ticked: false });
        self.is_open = true;
    }

    fn line(&mut self) -> &mut Line {
        if !self.is_open {
            self.open(Kind::Text);
        }
        let last = self.lines.len() - 1;
        &mut self.lines[last]
    }
}

/// What an input method types in full width, as ASCII; and nothing for what cannot be seen.
fn narrow(character: char) -> Option<char> {
    match character {
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(character as u32 - 0xfee0),
        '\u{200b}' | '\u{feff}' | CODE_START | CODE_END => None,
        _ => Some(character),
    }
}

/// The lines under each heading that `wanted` accepts, down to the next of the same level.
pub(crate) fn sections(lines: &[Line], wanted: impl Fn(&str) -> bool) -> Vec<&[Line]> {
    let mut found = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        if matches!(line.kind, Kind::Heading(_)) && wanted(&line.text) {
            let below = &lines[index + 1..];
            found.push(&below[..below.iter().position(|next| next.kind <= line.kind).unwrap_or(below.len())]);
        }
    }
    found
}
