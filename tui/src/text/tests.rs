use ratatui::text::Span;

use super::*;

fn lines(rows: &[Row]) -> Vec<String> {
    rows.iter().map(|row| row.to_string().trim_end().to_owned()).collect()
}

fn wrapped(text: &str, limit: usize) -> Vec<String> {
    lines(&wrap(&[Span::raw(text)], limit, Breaks::Words))
}

#[test]
fn prose_breaks_at_spaces_and_a_long_word_at_the_edge() {
    assert_eq!(wrapped("one two three abcdefghij", 7), ["one two", "three", "abcdefg", "hij"]);
}

#[test]
fn chinese_breaks_anywhere_but_before_a_closing_mark() {
    assert_eq!(wrapped("你好世界，再见", 8), ["你好世", "界，再见"]);
}

#[test]
fn no_row_is_wider_than_its_limit_and_no_letter_is_lost() {
    let pieces = [
        "a",
        "word ",
        " ",
        "中",
        "，",
        "👩‍👩‍👧",
        "e\u{301}",
        "\t",
        "\n",
        "> ",
        "- ",
        "`x`",
        "|a|b|\n|-|-|\n",
        "```\n",
        "1. ",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..300 {
        let text: String = (0..random.usize(..40)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let limit = random.usize(12..40);
        let rows = wrap(&[Span::raw(&text)], limit, Breaks::Words);
        let letters = |text: &str| text.split_whitespace().collect::<String>();
        assert_eq!(letters(&lines(&rows).concat()), letters(&text));
        for row in rows.iter().chain(&markdown::render(&text, limit)) {
            assert!(row_width(&row.spans) <= limit, "{row} is over {limit} in {text:?}");
        }
    }
}

#[test]
fn characters_that_act_or_hide_are_spelled_out() {
    assert_eq!(wrapped("a\x1b]0;x\x07\r\u{9b}\u{202e}b", 40), ["a␛]0;x␇␍<U+009B><U+202E>b"]);
    assert_eq!(lines(&markdown::render("&#27;[2J", 40)), ["␛[2J"]);
}

#[test]
fn a_commands_colours_and_progress_bars_are_read_as_meant() {
    assert_eq!(command_output("10%\r100% \x1b[1;32mok\x1b[0m\r"), "100% ok");
}

#[test]
fn markdown_keeps_its_shape() {
    let text = "\u{feff}# Title\r\n\r\nSee [docs](http://d).\r\n\r\n1. one\r\n   - inner item that wraps\r\n2. two\r\n\r\n> quoted\r\n\r\n\
                | Name | N |\r\n|---|--:|\r\n| a | 10 |\r\n\r\n```rust\r\nlet x = 1;\r\n```\r\n";
    let expected = "Title\n\nSee docs (http://d).\n\n1. one\n   • inner item that\n     wraps\n2. two\n\n│ quoted\n\n\
                    Name   N\n────  ──\na     10\n\n  let x = 1;";
    assert_eq!(lines(&markdown::render(text, 22)).join("\n"), expected);
}

#[test]
fn a_table_too_wide_for_columns_becomes_records() {
    let table = "| First | Second | Third |\n|-|-|-|\n| long value | long value | long value |";
    assert_eq!(lines(&markdown::render(table, 20)), ["First: long value", "Second: long value", "Third: long value"]);
}

#[test]
fn code_is_coloured_the_same_whether_it_streams_in_or_not() {
    let code = "/* a\nb */ fn main() { \"s\" }\n";
    let whole = highlight(code, "rust");
    assert_eq!((whole[1][0].content.as_ref(), whole[1][0].style), ("b ", crate::look::Ink::Muted.style()));
    highlight("other", "py");
    let streamed = (1..=code.len()).map(|end| highlight(&code[..end], "rust")).fold(Vec::new(), |_, last| last);
    assert_eq!(streamed, whole);
}

#[test]
fn a_removed_line_that_looks_like_a_header_is_still_a_line() {
    let diff = "--- a/q.sql\n+++ b/q.sql\n@@ -9,2 +9,2 @@\n--- old note\n+++ new note\n select 1\n";
    let expected = ["q.sql +1 -1", " 9 - -- old note", " 9 + ++ new note", "10   select 1"];
    assert_eq!(lines(&diff::render(diff, 40, true, usize::MAX).0), expected);
}

#[test]
fn deep_or_repeated_markup_costs_no_more_than_its_length() {
    let count = 4_000;
    let nested =
        |open: &str, close: &str| markdown::render(&[&open.repeat(count), "a", &close.repeat(count)].concat(), 60);
    assert!(nested("*a ", " a*").len() < count);
    assert!(nested("![", "](b)").len() < count);
    assert_eq!(nested(">", "\na").len(), count + 1);

    let table = format!("|{}|b|c|\n|-|-|-|\n{}", "a ".repeat(count), "|1|2|3|\n".repeat(100));
    assert!(markdown::render(&table, 12).len() < 2_000);
}

#[test]
fn text_that_only_a_model_would_read_is_spelled_out() {
    assert_eq!(visible("ls\u{e0041}\u{feff}"), "ls<U+E0041><U+FEFF>");
}
