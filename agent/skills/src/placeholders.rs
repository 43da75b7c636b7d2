//! `$1`, `$@` and `$ARGUMENTS` in a prompt template.

/// In one pass, so that what was typed is never taken for a placeholder. An error is the number that has no word.
pub(crate) fn fill(template: &str, argument: &str, has_numbers: bool) -> Result<String, usize> {
    let words = words_of(argument);
    let (mut text, mut rest, mut is_used) = (String::new(), template, false);
    while let Some((before, after)) = rest.split_once('$') {
        text.push_str(before);
        let digits = after.bytes().take_while(u8::is_ascii_digit).count();
        let number = after[..digits].parse::<usize>().ok().filter(|number| digits == 1 && *number > 0 && has_numbers);
        let (value, length) = match number {
            Some(number) => (*words.get(number - 1).ok_or(number)?, 1),
            None if after.starts_with("ARGUMENTS") => (argument, "ARGUMENTS".len()),
            None if has_numbers && after.starts_with('@') => (argument, 1),
            None if has_numbers && after.starts_with('$') => ("$", 1),
            None => ("$", 0),
        };
        is_used |= length > 0 && !after.starts_with('$');
        text.push_str(value);
        rest = &after[length..];
    }
    text.push_str(rest);
    Ok(if is_used || argument.is_empty() { text } else { format!("{text}\n\n{argument}") })
}

/// Unlike in a shell, a quote counts only at the start of a word, so prose and paths stay as they are.
fn words_of(mut rest: &str) -> Vec<&str> {
    let mut words = Vec::new();
    while let Some(first) = rest.trim_start().chars().next() {
        rest = rest.trim_start();
        let quoted = rest.strip_prefix(['"', '\'']).and_then(|inside| inside.split_once(first));
        let (word, after) = quoted.or_else(|| rest.split_once(char::is_whitespace)).unwrap_or((rest, ""));
        words.push(word);
        rest = after;
    }
    words
}

#[cfg(test)]
mod tests {
    use super::fill;

    #[test]
    fn arguments_are_filled_in_once_and_none_is_lost() {
        assert_eq!(fill("$2, $1; $@", "'a b' $1", true).unwrap(), "$1, a b; 'a b' $1");
        assert_eq!(fill("$1 and $2", "#12 it's", true).unwrap(), "#12 and it's");
        assert_eq!(fill("$10, $$1, $HOME", "more", true).unwrap(), "$10, $1, $HOME\n\nmore");
        assert_eq!(fill("echo $1 $ARGUMENTS", "x", false).unwrap(), "echo $1 x");
        assert_eq!(fill("$1 $2", "one", true), Err(2));
    }
}
