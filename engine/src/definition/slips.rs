//! How to mend the slips that people make, where the parser's own words would not tell them.

/// For a syntax error that the parser describes as `fault`, on `line`. `above` is the last line before it with text.
pub(super) fn in_yaml(fault: &str, line: &str, above: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let is_value = |line: &str| line.split_once(": ").is_some_and(|(_, value)| !value.trim().is_empty());
    let help = if line.trim_start_matches(' ').starts_with('\t') {
        "indent with spaces, not tabs"
    } else if line.starts_with("```") {
        "remove the lines of backticks"
    } else if [line, above].iter().any(|line| line.contains('\u{a0}')) {
        "retype the spaces here and on the line above: one is a no-break space"
    } else if fault.contains("unclosed quote") {
        "add the closing quote"
    } else if fault.contains("escape") {
        "use single quotes, in which `\\` is a plain character"
    } else if line.contains(": {{") || line.contains("- {{") || line.contains("[{{") {
        "put text that starts with `{{` in quotes"
    } else if line.contains(" *") || line.contains("[*") {
        "put a glob that starts with `*` in quotes"
    } else if fault.contains("bracket") {
        "close each `[` with `]` and each `{` with `}`, and put text that holds one in quotes"
    } else if above.trim_end().trim_end_matches(['-', '+']).ends_with(['|', '>']) && indent(line) <= indent(above) {
        "indent the text further than the key above it"
    } else if fault.contains("mapping values") && line.matches(": ").count() > 1 {
        "put text that holds `: ` in quotes"
    } else if indent(line) != indent(above) && is_value(above) {
        return format!(
            "line it up with its neighbours: it has {} spaces, the line above {}",
            indent(line),
            indent(above)
        );
    } else {
        "check the indentation, and put text that holds `: ` or ` #` in quotes"
    };
    help.to_owned()
}

/// Whether they were meant as YAML's own. In a list, a comma may have cut the closing one off.
pub(super) fn is_in_curly_quotes(text: &str) -> bool {
    let mut curly = hwcode_core::typed::QUOTES.into_iter().filter(|(open, _)| !open.is_ascii());
    curly.any(|(open, close)| text.starts_with(open) && text.split_once(close).is_none_or(|(_, rest)| rest.is_empty()))
}

/// A glob that is valid, but would match nothing that its author meant.
pub(super) fn in_glob(pattern: &str) -> Option<&'static str> {
    let mut depth = 0;
    let is_joint = |c: char| {
        depth += i32::from("{[".contains(c)) - i32::from("}]".contains(c));
        c == ',' && depth == 0
    };
    if pattern.starts_with('!') {
        Some("a glob cannot be negated: list what is allowed, or `freeze` the rest in an earlier phase")
    } else if pattern.replace("\\,", "").chars().any(is_joint) || pattern.contains("** ") {
        Some("several globs are a list, as in [\"src/**\", \"tests/**\"]; in one name, write `[,]` for a comma")
    } else {
        None
    }
}

/// For a condition that is written as in another language.
pub(super) fn in_expression(expression: &str) -> Option<&'static str> {
    let code: String = expression.split(['"', '\'']).step_by(2).collect();
    let code = ["==", "!=", "<=", ">="].iter().fold(code, |code, comparison| code.replace(comparison, " "));
    [
        ("${{", "write the condition bare, with no `${{ }}`"),
        ("&&", "write `and` for `&&`"),
        ("||", "write `or` for `||`"),
        ("!", "write `not` for `!`"),
        ("=", "compare with `==`"),
    ]
    .into_iter()
    .find_map(|(mark, help)| code.contains(mark).then_some(help))
}
