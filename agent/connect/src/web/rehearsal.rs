//! Parses a page once without keeping it, to learn whether keeping it is affordable.
//!
//! Counting tags would not do: the parser leaves `<div/>` open, and opens a forgotten `<b>` again in each paragraph.

use std::borrow::Cow;
use std::cell::Cell;
use std::rc::Rc;

use html5ever::tendril::{StrTendril, TendrilSink};
use html5ever::tree_builder::{ElementFlags, NodeOrText, QuirksMode, Tracer, TreeBuilderOpts, TreeSink};
use html5ever::{Attribute, ParseOpts, QualName, local_name, ns, parse_document};

/// The parser's time grows with the square of the depth.
const DEEPEST: usize = 2000;
/// How many times its own size a page's elements may weigh, and what any page may.
const MOST_GROWTH: usize = 4;
const FREE_WEIGHT: usize = 500_000;
const ELEMENT_WEIGHT: usize = 8;
const PIECE: usize = 1024;

/// The error says what is wrong with the page.
pub fn affordable(html: &str) -> Result<(), String> {
    let tree_builder = TreeBuilderOpts { scripting_enabled: false, ..Default::default() };
    let mut parser = parse_document(Tally::default(), ParseOpts { tree_builder, ..Default::default() });
    let mut read = 0;
    while read < html.len() {
        let end = html.floor_char_boundary(read + PIECE);
        parser.process(html[read..end].into());
        read = end;
        let (builder, open) = (&parser.tokenizer.sink, Tally::default());
        builder.trace_handles(&open);
        if open.0.get() > DEEPEST {
            return Err(format!("its elements are nested more than {DEEPEST} deep"));
        } else if builder.sink.0.get() > FREE_WEIGHT + MOST_GROWTH * read {
            return Err("it leaves too many elements open".into());
        }
    }
    Ok(())
}

/// As a tracer it counts the open elements. As a tree it keeps nothing, and adds up what it would have weighed.
#[derive(Default)]
struct Tally(Cell<usize>);

type Node = Rc<QualName>;

fn nameless() -> Node {
    Rc::new(QualName::new(None, ns!(), local_name!("")))
}

impl Tracer for Tally {
    type Handle = Node;

    fn trace_handle(&self, _: &Node) {
        self.0.update(|count| count + 1);
    }
}

impl TreeSink for Tally {
    type Handle = Node;
    type Output = ();
    type ElemName<'a> = &'a QualName;

    fn create_element(&self, name: QualName, attributes: Vec<Attribute>, _: ElementFlags) -> Node {
        let attributes: usize = attributes.iter().map(|attribute| 1 + attribute.value.len()).sum();
        self.0.update(|weight| weight + ELEMENT_WEIGHT + attributes);
        Rc::new(name)
    }

    fn elem_name<'a>(&'a self, node: &'a Node) -> &'a QualName {
        node
    }

    fn same_node(&self, one: &Node, other: &Node) -> bool {
        Rc::ptr_eq(one, other)
    }

    fn get_document(&self) -> Node {
        nameless()
    }

    fn get_template_contents(&self, _: &Node) -> Node {
        nameless()
    }

    fn create_comment(&self, _: StrTendril) -> Node {
        nameless()
    }

    fn create_pi(&self, _: StrTendril, _: StrTendril) -> Node {
        nameless()
    }

    fn finish(self) {}
    fn parse_error(&self, _: Cow<'static, str>) {}
    fn set_quirks_mode(&self, _: QuirksMode) {}
    fn append(&self, _: &Node, _: NodeOrText<Node>) {}
    fn append_before_sibling(&self, _: &Node, _: NodeOrText<Node>) {}
    fn append_based_on_parent_node(&self, _: &Node, _: &Node, _: NodeOrText<Node>) {}
    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}
    fn add_attrs_if_missing(&self, _: &Node, _: Vec<Attribute>) {}
    fn remove_from_parent(&self, _: &Node) {}
    fn reparent_children(&self, _: &Node, _: &Node) {}
}
