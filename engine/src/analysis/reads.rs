//! The outputs that a phase reads whatever happens. One behind an `if` or with a default is the author's to judge.

use minijinja::machinery::{Token, tokenize};
use minijinja::syntax::SyntaxConfig;
use serde_json::Value;

use crate::definition::{Check, Each, Phase, Test, Work, command_variables, has_default};

pub(super) struct Read {
    /// `phases.plan.files` in a template, `HWCODE_PLAN_FILES` in a command.
    pub name: String,
    /// Whether the phase's own work is done by then.
    pub follows_work: bool,
}

pub(super) fn certain_reads(phase: &Phase) -> Vec<Read> {
    let templates =
        |sources: &[String]| sources.iter().flat_map(|source| in_template(source, false)).collect::<Vec<_>>();
    let mut before = templates(&phase.allow.write);
    if let Some(Each::Expression(list)) = &phase.each {
        before.extend(in_template(list, true));
    }
    before.extend(match &phase.work {
        Work::Agent { prompt, .. } => in_template(prompt, false),
        Work::Command { script, .. } => in_command(script),
        Work::Form => phase.outputs.values().flat_map(|field| in_template(&field.description, false)).collect(),
        Work::None => Vec::new(),
    });
    let mut after = [templates(&phase.freeze), templates(&phase.freeze_except)].concat();
    after.extend(phase.checks.iter().chain(&phase.after).flat_map(in_check));
    if let Some(gate) = &phase.gate {
        after.extend(in_template(&gate.ask, false));
        after.extend([templates(&gate.show), templates(&gate.may_change), templates(&gate.changes)].concat());
    }
    let first_condition = phase.next.first().and_then(|route| route.condition.as_ref());
    after.extend(first_condition.into_iter().flat_map(|condition| in_template(condition, true)));
    let read = |follows_work| move |name| Read { name, follows_work };
    before.into_iter().map(read(false)).chain(after.into_iter().map(read(true))).collect()
}

fn in_check(check: &Check) -> Vec<String> {
    if let Some(condition) = &check.condition {
        return in_template(condition, true);
    }
    let mut reads = match &check.test {
        Test::MustPass(command) | Test::MustFail(command) => in_command(command),
        Test::Exists(globs) => globs.iter().flat_map(|glob| in_template(glob, false)).collect(),
        Test::Named { arguments, .. } => in_arguments(arguments),
    };
    reads.extend(check.cwd.iter().flat_map(|folder| in_template(folder, false)));
    reads
}

fn in_arguments(arguments: &Value) -> Vec<String> {
    match arguments {
        Value::String(source) => in_template(source, false),
        Value::Array(items) => items.iter().flat_map(in_arguments).collect(),
        Value::Object(map) => map.values().flat_map(in_arguments).collect(),
        _ => Vec::new(),
    }
}

fn in_command(command: &str) -> Vec<String> {
    command_variables(command).filter(|name| !has_default(command, name)).map(String::from).collect()
}

fn in_template(source: &str, is_expression: bool) -> Vec<String> {
    let (mut reads, mut tag, mut depth) = (Vec::new(), Vec::new(), 0usize);
    for (token, _) in tokenize(source, is_expression, SyntaxConfig::default()).map_while(Result::ok) {
        match token {
            Token::TemplateData(_) | Token::VariableStart => {}
            Token::VariableEnd | Token::BlockEnd => {
                let (head, rest) = match &tag[..] {
                    [Token::BlockStart, Token::Ident(head), rest @ ..] => (*head, rest),
                    rest => ("", rest),
                };
                reads.extend(in_tag(rest).into_iter().filter(|_| depth == 0));
                match head {
                    "if" | "for" => depth += 1,
                    "endif" | "endfor" => depth = depth.saturating_sub(1),
                    _ => {}
                }
                tag.clear();
            }
            token => tag.push(token),
        }
    }
    reads.extend(in_tag(&tag));
    reads
}

fn in_tag(tokens: &[Token<'_>]) -> Vec<String> {
    let is_guard = |token: &Token<'_>| matches!(token, Token::Ident("if" | "default" | "defined" | "undefined"));
    if tokens.iter().any(is_guard) {
        return Vec::new();
    }
    let end = tokens.iter().position(|token| matches!(token, Token::Ident("and" | "or"))).unwrap_or(tokens.len());
    let read = |start: usize| match &tokens[start..end] {
        [Token::Ident("phases"), Token::Dot, Token::Ident(phase), Token::Dot, Token::Ident(key), ..]
        | [Token::Ident("phases"), Token::BracketOpen, Token::Str(phase), _, Token::Dot, Token::Ident(key), ..] => {
            Some(format!("phases.{phase}.{key}"))
        }
        _ => None,
    };
    (0..end).filter_map(read).collect()
}
