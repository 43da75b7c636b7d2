//! The bash parser, made once for each thread.

use std::cell::RefCell;
use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

pub const MAX_BYTES: usize = 256 * 1024;
/// The parser reports progress every hundred steps or so. Recovering from errors can take quadratic time, so it
/// is stopped after this many reports: far more than any line that a person or a model writes needs.
const MAX_REPORTS: usize = 3_000;
/// At an error after a pipeline, one step takes the square of the pipeline's length in time and memory. With this
/// many bars, only a text that needs few steps is read, such as a table in a here-document.
const MANY_BARS: usize = 1_000;
const MAX_REPORTS_WITH_MANY_BARS: usize = 150;
/// In a here-document the grammar reads a line again for each `$` in it. Feeding it small pieces lets us count
/// what it reads, and stop it.
const PIECE: usize = 256;
const MAX_BYTES_READ: usize = 8 * MAX_BYTES;

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new({
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_bash::LANGUAGE.into()).expect("the lock file pins a matching grammar");
        parser
    });
}

/// `None` if the text is too long or too tangled.
pub fn parse(text: &str) -> Option<Tree> {
    if text.len() > MAX_BYTES {
        return None;
    }
    let has_many_bars = text.matches('|').count() > MANY_BARS;
    let (mut reports, most) = (0, if has_many_bars { MAX_REPORTS_WITH_MANY_BARS } else { MAX_REPORTS });
    let mut progress = |_: &ParseState| {
        reports += 1;
        if reports > most { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let mut bytes_read = 0;
    let mut input = |offset: usize, _| {
        // Given half a character, the parser asks again, and crashes if it then gets nothing.
        let end = text.floor_char_boundary(offset.saturating_add(PIECE));
        let piece = text.as_bytes().get(offset..end).filter(|_| bytes_read <= MAX_BYTES_READ).unwrap_or_default();
        bytes_read += piece.len();
        piece
    };
    let tree = PARSER.with_borrow_mut(|parser| {
        // A parse that was stopped would otherwise be resumed.
        parser.reset();
        parser.parse_with_options(&mut input, None, Some(ParseOptions::new().progress_callback(&mut progress)))
    });
    tree.filter(|_| bytes_read <= MAX_BYTES_READ)
}

/// A node together with the text that it was parsed from.
#[derive(Clone, Copy)]
pub struct Syntax<'t> {
    pub node: Node<'t>,
    pub source: &'t str,
}

impl<'t> Syntax<'t> {
    pub fn root(tree: &'t Tree, source: &'t str) -> Syntax<'t> {
        Syntax { node: tree.root_node(), source }
    }

    pub fn kind(self) -> &'t str {
        self.node.kind()
    }

    pub fn text(self) -> &'t str {
        self.source.get(self.node.byte_range()).unwrap_or_default()
    }

    pub fn field(self, name: &str) -> Option<Syntax<'t>> {
        self.node.child_by_field_name(name).map(|node| Syntax { node, ..self })
    }

    pub fn fields(self, name: &str) -> Vec<Syntax<'t>> {
        self.node.children_by_field_name(name, &mut self.node.walk()).map(|node| Syntax { node, ..self }).collect()
    }

    /// The named children, less comments.
    pub fn parts(self) -> Vec<Syntax<'t>> {
        let mut cursor = self.node.walk();
        let parts = self.node.named_children(&mut cursor).map(|node| Syntax { node, ..self });
        parts.filter(|part| part.kind() != "comment").collect()
    }

    /// The first keyword or operator among the children.
    pub fn operator(self) -> &'t str {
        self.node.children(&mut self.node.walk()).find(|child| !child.is_named()).map_or("", |child| child.kind())
    }
}
