//! One tree for both syntaxes. A block's labels become levels, as JSON writes them.

use hcl_edit::Span;
use hcl_edit::expr::{Expression, FuncCall, Object, ObjectKey, TraversalOperator};
use hcl_edit::structure::{Body, Structure};
use hcl_edit::template::{Element, HeredocTemplate, Template};
use hcl_edit::visit::{self, Visit};
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

const LARGEST: usize = 4 << 20;
const DEEPEST: usize = 64;
/// Each is a level of the tree. Terraform itself refuses a block with more than two.
const MOST_LABELS: usize = 4;

/// A part of a text, as far as it is known before Terraform runs.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Piece {
    Literal(String),
    ModulePath,
    RootPath,
    /// With the first name of a reference, if it is one.
    Computed(String),
}

#[derive(Debug, Default)]
pub(super) struct Node {
    pub line: usize,
    /// Empty for a map or a list.
    pub text: Vec<Piece>,
    /// A key may repeat.
    pub entries: Vec<(String, Node)>,
    pub items: Vec<Node>,
    /// The objects inside a computed value, such as the argument of `jsonencode`.
    pub inner: Vec<Node>,
}

pub(super) struct Call {
    pub line: usize,
    pub name: String,
    pub first: Vec<Piece>,
}

pub(super) struct Document {
    pub top: Node,
    pub calls: Vec<Call>,
}

/// The line, and what is wrong there.
pub(super) type Unreadable = (usize, String);

impl Node {
    /// Of a map, or of each map in a list, which JSON allows wherever a block may repeat.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &Node)> {
        let listed = self.items.iter().flat_map(|item| &item.entries);
        self.entries.iter().chain(listed).map(|(key, node)| (key.as_str(), node)).filter(|(key, _)| *key != "//")
    }

    pub fn all<'n>(&'n self, key: &'n str) -> impl Iterator<Item = &'n Node> {
        self.fields().filter(move |(name, _)| *name == key).map(|(_, node)| node)
    }

    pub fn get<'n>(&'n self, key: &'n str) -> Option<&'n Node> {
        self.all(key).last()
    }

    /// The blocks of a kind, with their first label.
    pub fn labelled<'n>(&'n self, kind: &'n str) -> impl Iterator<Item = (&'n str, &'n Node)> {
        self.all(kind).flat_map(Node::fields)
    }

    pub fn literal(&self) -> Option<&str> {
        if let [Piece::Literal(text)] = &*self.text { Some(text) } else { None }
    }

    /// Every key at any depth.
    pub fn walk<'n>(&'n self, see: &mut impl FnMut(&'n str, &'n Node)) {
        for (key, node) in &self.entries {
            see(key, node);
            node.walk(see);
        }
        for node in self.items.iter().chain(&self.inner) {
            see("", node);
            node.walk(see);
        }
    }
}

pub(super) fn parse(name: &str, bytes: &[u8]) -> Result<Document, Unreadable> {
    let source = Source::new(bytes)?;
    let mut calls = Calls { source: &source, line: None, found: Vec::new(), doubt: None };
    let top = if name.ends_with(".json") {
        let raw = serde_json::from_str(source.text).map_err(|error| (error.line(), error.to_string()))?;
        calls.json(raw, 0)?
    } else {
        let body = hcl_edit::parser::parse_body(source.text).map_err(unreadable)?;
        calls.visit_body(&body);
        source.body(&body, 1)
    };
    Ok(Document { top, calls: calls.all()? })
}

/// The calls in a file that `templatefile` reads.
pub(super) fn calls_in_template(bytes: &[u8]) -> Result<Vec<Call>, Unreadable> {
    let source = Source::new(bytes)?;
    let mut calls = Calls { source: &source, line: None, found: Vec::new(), doubt: None };
    calls.visit_template(&hcl_edit::parser::parse_template(source.text).map_err(unreadable)?);
    calls.all()
}

fn unreadable(error: hcl_edit::parser::Error) -> Unreadable {
    (error.location().line(), error.message().to_owned())
}

struct Source<'t> {
    text: &'t str,
    line_ends: Vec<usize>,
}

impl<'t> Source<'t> {
    fn new(bytes: &'t [u8]) -> Result<Self, Unreadable> {
        if bytes.len() > LARGEST {
            return Err((1, "it is larger than 4 MiB; split it".into()));
        }
        let text = str::from_utf8(bytes).map_err(|_| (1, "it is not UTF-8 text; save it as UTF-8".to_owned()))?;
        let text = text.trim_start_matches('\u{feff}');
        Ok(Self { text, line_ends: text.match_indices('\n').map(|(at, _)| at).collect() })
    }

    fn line_at(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|end| *end < offset) + 1
    }

    fn line_of(&self, item: &impl Span) -> usize {
        self.line_at(item.span().map_or(0, |span| span.start))
    }

    /// Terraform ends a heredoc at the first line that is its delimiter amid any Unicode space. The parser can pass
    /// over such a line, or stop at another, and a block could hide in between.
    fn ends_plainly(&self, heredoc: &HeredocTemplate) -> bool {
        let is_end = |line: &str| line.trim() == heredoc.delimiter.as_str();
        let parts = heredoc.template.span().and_then(|span| self.text.get(span.clone()).zip(self.text.get(span.end..)));
        parts.is_some_and(|(inside, rest)| !inside.lines().any(is_end) && rest.lines().next().is_some_and(is_end))
    }

    fn body(&self, body: &Body, line: usize) -> Node {
        let entry = |structure: &Structure| match structure {
            Structure::Attribute(it) => (it.key.as_str().to_owned(), self.value(&it.value, self.line_of(it))),
            Structure::Block(block) => {
                let line = self.line_of(block);
                let node = block.labels.iter().take(MOST_LABELS).rfold(self.body(&block.body, line), |node, label| {
                    Node { line, entries: vec![(label.as_str().to_owned(), node)], ..Node::default() }
                });
                (block.ident.as_str().to_owned(), node)
            }
        };
        Node { line, entries: body.iter().map(entry).collect(), ..Node::default() }
    }

    fn value(&self, expression: &Expression, line: usize) -> Node {
        match expression {
            Expression::Parenthesis(inside) => self.value(inside.inner(), line),
            Expression::Object(object) => self.object(object, line),
            Expression::Array(array) => {
                let items = array.iter().map(|item| self.value(item, self.line_of(item))).collect();
                Node { line, items, ..Node::default() }
            }
            _ => {
                let mut objects = Objects { source: self, found: Vec::new() };
                objects.visit_expr(expression);
                Node { line, text: pieces(expression), inner: objects.found, ..Node::default() }
            }
        }
    }

    fn object(&self, object: &Object, line: usize) -> Node {
        let entries = object.iter().map(|(key, value)| {
            let name = match key {
                ObjectKey::Ident(name) => name.as_str().to_owned(),
                ObjectKey::Expression(key) => self.value(key, line).literal().unwrap_or_default().to_owned(),
            };
            (name, self.value(value.expr(), self.line_of(value.expr())))
        });
        Node { line, entries: entries.collect(), ..Node::default() }
    }
}

struct Objects<'s> {
    source: &'s Source<'s>,
    found: Vec<Node>,
}

impl Visit for Objects<'_> {
    fn visit_object(&mut self, object: &Object) {
        self.found.push(self.source.object(object, self.source.line_of(object)));
    }
}

struct Calls<'s> {
    source: &'s Source<'s>,
    /// Inside a JSON string, whose own offsets say nothing about the file.
    line: Option<usize>,
    found: Vec<Call>,
    /// The line of a heredoc that Terraform might end elsewhere.
    doubt: Option<usize>,
}

impl Visit for Calls<'_> {
    fn visit_func_call(&mut self, call: &FuncCall) {
        let line = self.line.unwrap_or_else(|| self.source.line_of(call));
        let first = call.args.get(0).map(pieces).unwrap_or_default();
        self.found.push(Call { line, name: call.name.name.as_str().to_owned(), first });
        visit::visit_func_call(self, call);
    }

    fn visit_heredoc_template(&mut self, heredoc: &HeredocTemplate) {
        if self.line.is_some() || !self.source.ends_plainly(heredoc) {
            self.doubt = self.doubt.or(self.line).or(Some(self.source.line_of(heredoc)));
        }
        visit::visit_heredoc_template(self, heredoc);
    }
}

impl Calls<'_> {
    fn all(self) -> Result<Vec<Call>, Unreadable> {
        let why = "this heredoc is empty, or its end is unclear; use a quoted text";
        self.doubt.map_or(Ok(self.found), |line| Err((line, why.into())))
    }

    fn json(&mut self, raw: &RawValue, depth: usize) -> Result<Node, Unreadable> {
        let text = raw.get();
        let line = self.source.line_at(text.as_ptr().addr() - self.source.text.as_ptr().addr());
        let wrong = |error: serde_json::Error| (line, error.to_string());
        let mut node = Node { line, ..Node::default() };
        match text.as_bytes().first() {
            _ if depth > DEEPEST => return Err((line, "it is nested too deeply".into())),
            Some(b'{') => {
                for (key, value) in serde_json::Deserializer::from_str(text).deserialize_map(Pairs).map_err(wrong)? {
                    self.json_text(&key, line)?;
                    node.entries.push((key, self.json(value, depth + 1)?));
                }
            }
            Some(b'[') => {
                for item in serde_json::from_str::<Vec<&RawValue>>(text).map_err(wrong)? {
                    node.items.push(self.json(item, depth + 1)?);
                }
            }
            Some(b'"') => node.text = self.json_text(&serde_json::from_str::<String>(text).map_err(wrong)?, line)?,
            _ => node.text = vec![Piece::Computed(String::new())],
        }
        Ok(node)
    }

    fn json_text(&mut self, text: &str, line: usize) -> Result<Vec<Piece>, Unreadable> {
        self.line = Some(line);
        match hcl_edit::parser::parse_template(text) {
            Ok(template) => {
                self.visit_template(&template);
                Ok(template_pieces(&template))
            }
            Err(error) if text.contains('(') => Err((line, error.message().to_owned())),
            // Descriptions are not templates, and without a bracket there is no call to miss.
            Err(_) => Ok(vec![Piece::Literal(text.to_owned())]),
        }
    }
}

/// Terraform reads each repeat of a key as a block of its own, where a map would keep only one.
struct Pairs;

impl<'de> Visitor<'de> for Pairs {
    type Value = Vec<(String, &'de RawValue)>;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

fn pieces(expression: &Expression) -> Vec<Piece> {
    let piece = match expression {
        Expression::String(text) => Piece::Literal(text.as_str().to_owned()),
        Expression::StringTemplate(template) => return template_pieces(template),
        Expression::HeredocTemplate(heredoc) => return template_pieces(&heredoc.template),
        Expression::Parenthesis(inside) => return pieces(inside.inner()),
        Expression::FuncCall(call) if matches!(call.name.name.as_str(), "abspath" | "pathexpand") => {
            return call.args.get(0).map(pieces).unwrap_or_default();
        }
        Expression::Variable(name) => Piece::Computed(name.as_str().to_owned()),
        Expression::Traversal(traversal) => {
            let name = traversal.expr.as_variable().map_or("", |name| name.as_str());
            match (name, traversal.operators.first().map(|operator| operator.value())) {
                ("path", Some(TraversalOperator::GetAttr(key))) if key.as_str() == "module" => Piece::ModulePath,
                ("path", Some(TraversalOperator::GetAttr(_))) => Piece::RootPath,
                _ => Piece::Computed(name.to_owned()),
            }
        }
        _ => Piece::Computed(String::new()),
    };
    vec![piece]
}

fn template_pieces(template: &Template) -> Vec<Piece> {
    let mut joined = Vec::new();
    let all = template.iter().flat_map(|element| match element {
        Element::Literal(text) => vec![Piece::Literal(text.as_str().to_owned())],
        Element::Interpolation(inside) if !inside.strip.strip_start() && !inside.strip.strip_end() => {
            pieces(&inside.expr)
        }
        _ => vec![Piece::Computed(String::new())],
    });
    for piece in all {
        match (joined.last_mut(), piece) {
            (Some(Piece::Literal(before)), Piece::Literal(text)) => before.push_str(&text),
            (_, piece) => joined.push(piece),
        }
    }
    joined
}
