//! Templates and conditions. A workflow file may come from a stranger, so the language is a subset of Jinja in which
//! neither time nor memory can run away.

use std::io;
use std::sync::LazyLock;

use hwcode_core::{did_you_mean, excerpt};
use minijinja::machinery::{Token, tokenize};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Serde, ValueKind};
use minijinja::{AutoEscape, Environment, Error, ErrorKind, UndefinedBehavior, Value, filters, tests};
use serde::Serialize;

pub(crate) const FUEL: u64 = 200_000;
/// What one trial costs besides its steps, so that a file has at most 200.
const TRIAL_FUEL: u64 = 1_000;
const LARGEST_OUTPUT: usize = 1_000_000;
const MOST_TOKENS_IN_A_TAG: usize = 128;
const LONGEST_LITERAL: usize = 1_000;
const DEEPEST: usize = 4;
/// Each one is a level of recursion that the parser does not count.
const MOST_ELIFS: usize = 100;
const TAGS: [&str; 6] = ["if", "elif", "else", "endif", "for", "endfor"];
const FILTERS: [&str; 14] = [
    "default", "length", "join", "replace", "lower", "upper", "title", "trim", "lines", "first", "last", "sort",
    "items", "int",
];

static TEXT: LazyLock<Environment<'static>> = LazyLock::new(environment);

/// In a glob every value is literal.
static GLOB: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = environment();
    environment.set_formatter(|out, _, value| {
        let text = value.to_string();
        if text.is_empty() || !matches!(value.kind(), ValueKind::String | ValueKind::Number | ValueKind::Bool) {
            return Err(invalid("a value inside a glob must be text that is not empty"));
        }
        Ok(out.write_str(&hwcode_sandbox::Globs::escape(&text))?)
    });
    environment
});

fn environment() -> Environment<'static> {
    let mut environment = Environment::empty();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_fuel(Some(FUEL));
    environment.set_debug(true);
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build().unwrap_or_default());
    environment.add_filter("default", filters::default);
    environment.add_filter("length", filters::length);
    environment.add_filter("join", join);
    environment.add_filter("replace", replace);
    environment.add_filter("lower", filters::lower);
    environment.add_filter("upper", filters::upper);
    environment.add_filter("title", filters::title);
    environment.add_filter("trim", filters::trim);
    environment.add_filter("lines", filters::lines);
    environment.add_filter("first", filters::first);
    environment.add_filter("last", filters::last);
    environment.add_filter("sort", filters::sort);
    environment.add_filter("items", filters::items);
    environment.add_filter("int", filters::int);
    environment.add_test("defined", tests::is_defined);
    environment.add_test("undefined", tests::is_undefined);
    environment.add_test("none", tests::is_none);
    environment.add_test("startingwith", tests::is_startingwith);
    environment.add_test("endingwith", tests::is_endingwith);
    environment
}

const TOO_LARGE: &str = "it grows past 1 MB";

fn invalid(why: &'static str) -> Error {
    Error::new(ErrorKind::InvalidOperation, why)
}

fn join(items: &Value, separator: Option<&str>) -> Result<String, Error> {
    let mut joined = String::new();
    for (index, item) in items.try_iter()?.enumerate() {
        joined += if index == 0 { "" } else { separator.unwrap_or_default() };
        joined += &item.to_string();
        if joined.len() > LARGEST_OUTPUT {
            return Err(invalid(TOO_LARGE));
        }
    }
    Ok(joined)
}

fn replace(text: &str, from: &str, to: &str) -> Result<String, Error> {
    if text.len() + text.matches(from).count() * to.len() > LARGEST_OUTPUT {
        return Err(invalid(TOO_LARGE));
    }
    Ok(text.replace(from, to))
}

#[derive(Default)]
struct Bounded(Vec<u8>);

impl io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > LARGEST_OUTPUT {
            return Err(io::Error::other(TOO_LARGE));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn explain(error: &Error, source: &str) -> String {
    let place = error.range().and_then(|range| source.get(range)).unwrap_or(source);
    match (error.kind(), error.detail()) {
        (ErrorKind::OutOfFuel, _) => "it takes too many steps: use fewer nested loops".into(),
        (ErrorKind::WriteFailure, _) => TOO_LARGE.into(),
        (ErrorKind::UndefinedError, _) => format!("`{}` has no value yet", excerpt(place, 80)),
        (kind, detail) => detail.map_or_else(|| kind.to_string(), str::to_owned),
    }
}

fn render_in(environment: &Environment<'_>, source: &str, values: Value) -> Result<String, Error> {
    let mut output = Bounded::default();
    environment.template_from_str(source)?.render_captured_to(values, &mut output)?;
    Ok(String::from_utf8_lossy(&output.0).into_owned())
}

pub(crate) fn is_plain(source: &str) -> bool {
    !source.contains('{')
}

/// Converting the values takes longer with each phase of a run, and most texts read none.
fn context(source: &str, values: &impl Serialize) -> Value {
    if is_plain(source) { Value::UNDEFINED } else { Serde(values).into() }
}

pub(crate) fn render(source: &str, values: &impl Serialize) -> Result<String, String> {
    render_in(&TEXT, source, context(source, values)).map_err(|error| explain(&error, source))
}

pub(crate) fn render_glob(source: &str, values: &impl Serialize) -> Result<String, String> {
    render_in(&GLOB, source, context(source, values)).map_err(|error| explain(&error, source))
}

/// One of the engine's own texts, from `templates/files`.
pub(crate) fn wording(name: &str, values: &impl Serialize) -> Result<String, String> {
    let source = hwcode_templates::get(name).ok_or_else(|| format!("there is no built-in template `{name}`"))?;
    Ok(render(source, values)?.trim().to_owned())
}

fn value_of(expression: &str, values: &impl Serialize) -> Result<Value, String> {
    let value = TEXT.compile_expression(expression).and_then(|compiled| compiled.eval(Serde(values)));
    match value {
        Ok(value) if value.is_undefined() => Err(format!("`{expression}` has no value yet")),
        value => value.map_err(|error| explain(&error, expression)),
    }
}

pub(crate) fn evaluate(expression: &str, values: &impl Serialize) -> Result<serde_json::Value, String> {
    serde_json::to_value(value_of(expression, values)?).map_err(|error| error.to_string())
}

pub(crate) fn holds(condition: &str, values: &impl Serialize) -> Result<bool, String> {
    Ok(value_of(condition, values)?.is_true())
}

/// The inside of a template that is one `{{ … }}` and nothing else.
pub(crate) fn sole_expression(source: &str) -> Option<&str> {
    let inside = source.trim().strip_prefix("{{")?.strip_suffix("}}")?;
    (!inside.contains("}}")).then(|| inside.trim())
}

/// The template with a plain word for each value. `None` if it is broken or has tags, and so no one outline.
pub(crate) fn outline(source: &str) -> Option<String> {
    let mut outline = String::new();
    for token in tokenize(source, false, SyntaxConfig::default()) {
        match token.ok()?.0 {
            Token::TemplateData(text) => outline += text,
            Token::VariableStart => outline += "value",
            Token::BlockStart => return None,
            _ => {}
        }
    }
    Some(outline)
}

/// The variables that a template reads, as dotted paths, or why it cannot be used. It is tried out on `fuel`.
pub(crate) fn inspect(source: &str, fuel: &mut u64) -> Result<Vec<String>, String> {
    if is_plain(source) {
        return Ok(Vec::new());
    }
    // Before compiling, which already computes constants such as `"x" * 10**9`.
    let can_grow = restrict(source, false)?;
    let template = TEXT.template_from_str(source).map_err(|error| explain(&error, source))?;
    if can_grow && *fuel > 0 {
        try_out(source, fuel)?;
    }
    Ok(sorted(template.undeclared_variables(true)))
}

pub(crate) fn inspect_expression(expression: &str) -> Result<Vec<String>, String> {
    restrict(expression, true)?;
    let compiled = TEXT.compile_expression(expression).map_err(|error| explain(&error, expression))?;
    Ok(sorted(compiled.undeclared_variables(true)))
}

/// Each plain `PATH == LITERAL` of an expression, or the same with another comparison.
pub(crate) fn comparisons(expression: &str) -> Vec<(String, serde_json::Value)> {
    let tokens: Vec<_> =
        tokenize(expression, true, SyntaxConfig::default()).map_while(|token| Some(token.ok()?.0)).collect();
    let comparison = |term: &[Token<'_>]| {
        let [path @ .., Token::Eq | Token::Ne | Token::Gt | Token::Gte | Token::Lt | Token::Lte, literal] = term else {
            return None;
        };
        let literal = match literal {
            Token::Str(text) => (*text).into(),
            Token::Int(number) => (*number).into(),
            Token::Float(number) => (*number).into(),
            Token::Ident(word @ ("true" | "false")) => (*word == "true").into(),
            _ => return None,
        };
        let parts = path.iter().map(|token| match token {
            Token::Ident(name) => Some(*name),
            Token::Dot => Some("."),
            _ => None,
        });
        Some((parts.collect::<Option<String>>()?, literal))
    };
    tokens.split(|token| matches!(token, Token::Ident("and" | "or" | "not"))).filter_map(comparison).collect()
}

fn sorted(paths: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut paths: Vec<String> = paths.into_iter().collect();
    paths.sort();
    paths
}

/// Renders without values, to find a template that explodes by itself. Other errors wait for the real values.
fn try_out(source: &str, fuel: &mut u64) -> Result<(), String> {
    let mut environment = TEXT.clone();
    environment.set_undefined_behavior(UndefinedBehavior::Chainable);
    let template = environment.template_from_str(source).map_err(|error| explain(&error, source))?;
    match template.render_captured_to((), Bounded::default()) {
        Ok(rendered) => {
            *fuel = fuel.saturating_sub(rendered.state().fuel_levels().map_or(0, |(used, _)| used) + TRIAL_FUEL);
        }
        Err(error) if error.kind() == ErrorKind::OutOfFuel || explain(&error, source) == TOO_LARGE => {
            *fuel = 0;
            return Err(explain(&error, source));
        }
        Err(_) => *fuel = fuel.saturating_sub(FUEL / 20),
    }
    Ok(())
}

/// Refuses whatever lets a short text make a huge value: repetition, assignment, macros, and loops over values built on
/// the spot. Says whether what is left can still grow.
fn restrict(source: &str, is_expression: bool) -> Result<bool, String> {
    let (mut tokens, mut brackets, mut loops, mut elifs) = (0, 0usize, 0usize, 0);
    let (mut can_grow, mut in_loop_head) = (false, false);
    let mut previous = Token::VariableStart;
    for token in tokenize(source, is_expression, SyntaxConfig::default()) {
        let (token, _) = token.map_err(|error| explain(&error, source))?;
        tokens += 1;
        match (&previous, &token) {
            (_, Token::VariableStart | Token::BlockStart) => (tokens, brackets, in_loop_head) = (0, 0, false),
            (_, Token::Mul | Token::Pow) => return Err("templates do not multiply or repeat: remove `*`".into()),
            (Token::BlockStart, Token::Ident("for")) => (loops, can_grow, in_loop_head) = (loops + 1, true, true),
            (Token::BlockStart, Token::Ident("endfor")) => loops = loops.saturating_sub(1),
            (Token::BlockStart, Token::Ident("elif")) if elifs == MOST_ELIFS => {
                return Err(format!("it has over {MOST_ELIFS} `elif`: split it"));
            }
            (Token::BlockStart, Token::Ident("elif")) => elifs += 1,
            (Token::BlockStart, Token::Ident(tag)) if !TAGS.contains(tag) => {
                return Err(format!("there is no tag `{tag}`: {}", did_you_mean(tag, TAGS)));
            }
            (Token::Pipe, Token::Ident("join" | "replace")) => can_grow = true,
            (Token::Pipe, Token::Ident(filter)) if !FILTERS.contains(filter) => {
                return Err(format!("there is no filter `{filter}`: {}", did_you_mean(filter, FILTERS)));
            }
            (_, Token::Tilde | Token::Plus | Token::Ident("recursive")) if in_loop_head => {
                return Err("a loop goes over one list: write two loops in place of `+` or `~`".into());
            }
            (Token::Ident(name), Token::ParenOpen) if ["range", "lipsum", "namespace"].contains(name) => {
                return Err(format!("there is no function `{name}`: loop over a list"));
            }
            (_, Token::BracketOpen | Token::BraceOpen | Token::ParenOpen) => brackets += 1,
            (_, Token::BracketClose | Token::BraceClose | Token::ParenClose) => brackets = brackets.saturating_sub(1),
            _ => {}
        }
        let literal = match &token {
            Token::Str(text) => text.len(),
            Token::String(text) => text.len(),
            _ => 0,
        };
        // Lists of a loop's own variable would multiply at each level.
        let builds = in_loop_head && loops > 1 && brackets > 0 && matches!(token, Token::Ident(_));
        if tokens > MOST_TOKENS_IN_A_TAG || brackets.max(loops) > DEEPEST || literal > LONGEST_LITERAL || builds {
            return Err("it is too long or too deeply nested: split it".into());
        }
        previous = token;
    }
    Ok(can_grow)
}
