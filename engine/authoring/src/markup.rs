//! One document as Markdown, as a page of HTML or as plain text. Whatever a block holds stays text.

use hwcode_core::one_line;

pub enum Block {
    Heading(usize, String),
    Text(String),
    List(Vec<String>),
    /// The first row is the heading.
    Table(Vec<Vec<String>>),
    Output(String),
    Diff(String),
}

const STYLE: &str = "\
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse }
th, td { border-bottom: 1px solid #8885; padding: .3rem 1.2rem .3rem 0; text-align: left; vertical-align: top }
p { white-space: pre-wrap }
pre { background: #8881; padding: .8rem; overflow-x: auto; font-size: 13px }
ins { background: #2a43; text-decoration: none }
del { background: #e333; text-decoration: none }";

/// For HTML and XML, in text and in attributes. XML has no way to write most control characters.
pub fn escaped(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    text.replace(|c: char| c.is_control() && !"\n\t".contains(c) || matches!(c, '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}

fn inline(text: &str) -> String {
    let mut safe = String::new();
    for (index, c) in one_line(text).chars().enumerate() {
        if "\\`*_[]<>|~&@$".contains(c) || index == 0 && "#-+=".contains(c) {
            safe.push('\\');
        }
        safe.push(c);
    }
    safe
}

pub fn markdown(blocks: &[Block]) -> String {
    let fenced = |language: &str, text: &str| {
        let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
        format!("{fence}{language}\n{}\n{fence}", text.trim_end())
    };
    let row =
        |cells: &Vec<String>| format!("| {} |", cells.iter().map(|cell| inline(cell)).collect::<Vec<_>>().join(" | "));
    let block = |block: &Block| match block {
        Block::Heading(level, text) => format!("{} {}", "#".repeat(*level), inline(text)),
        Block::Text(text) => inline(text),
        Block::List(items) => items.iter().map(|item| format!("- {}", inline(item))).collect::<Vec<_>>().join("\n"),
        Block::Table(rows) => {
            let mut lines: Vec<String> = rows.iter().map(row).collect();
            lines.insert(1, format!("|{}", "---|".repeat(rows[0].len())));
            lines.join("\n")
        }
        Block::Output(text) => fenced("text", text),
        Block::Diff(text) => fenced("diff", text),
    };
    blocks.iter().map(block).collect::<Vec<_>>().join("\n\n")
}

/// One page that loads nothing and runs nothing.
pub fn html(title: &str, blocks: &[Block]) -> String {
    let tag = |name: &str, text: &str| format!("<{name}>{}</{name}>", escaped(text));
    let row = |(index, cells): (usize, &Vec<String>)| {
        format!(
            "<tr>{}</tr>\n",
            cells.iter().map(|cell| tag(if index == 0 { "th" } else { "td" }, cell)).collect::<String>()
        )
    };
    let diff_line = |line: &str| match line.chars().next() {
        Some('+') => tag("ins", line),
        Some('-') => tag("del", line),
        _ => escaped(line),
    };
    let block = |block: &Block| match block {
        Block::Heading(level, text) => tag(&format!("h{level}"), text),
        Block::Text(text) => tag("p", text),
        Block::List(items) => format!("<ul>{}</ul>", items.iter().map(|item| tag("li", item)).collect::<String>()),
        Block::Table(rows) => format!("<table>\n{}</table>", rows.iter().enumerate().map(row).collect::<String>()),
        Block::Output(text) => tag("pre", text),
        Block::Diff(text) => format!("<pre>{}</pre>", text.lines().map(diff_line).collect::<Vec<_>>().join("\n")),
    };
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         {}\n<style>\n{STYLE}\n</style>\n{}\n</html>",
        tag("title", title),
        blocks.iter().map(block).collect::<Vec<_>>().join("\n")
    )
}

/// In a table, each line of a cell takes a line of its own.
pub fn plain(blocks: &[Block]) -> String {
    /// A longer cell sticks out. `format!` panics at a width past 65,535.
    const WIDEST: usize = 200;
    let table = |rows: &[Vec<String>]| {
        let width =
            |column: usize| rows.iter().flat_map(|row| row[column].lines()).map(|line| line.chars().count()).max();
        let widths: Vec<usize> = (0..rows[0].len()).map(|column| width(column).unwrap_or(0).min(WIDEST)).collect();
        let mut lines = Vec::new();
        for row in rows {
            for index in 0..row.iter().map(|cell| cell.lines().count()).max().unwrap_or(0) {
                let cell =
                    |(cell, width): (&String, &usize)| format!("{:width$}  ", cell.lines().nth(index).unwrap_or(""));
                lines.push(row.iter().zip(&widths).map(cell).collect::<String>().trim_end().to_owned());
            }
        }
        lines.join("\n")
    };
    let block = |block: &Block| match block {
        Block::Heading(_, text) | Block::Text(text) | Block::Output(text) | Block::Diff(text) => text.clone(),
        Block::List(items) => items.iter().map(|item| format!("  - {item}")).collect::<Vec<_>>().join("\n"),
        Block::Table(rows) => table(rows),
    };
    blocks.iter().map(block).collect::<Vec<_>>().join("\n\n").replace("\n\n  - ", "\n  - ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_cell_sticks_out_of_its_column() {
        let huge = "a".repeat(70_000);
        let rows = vec![vec!["b".into(), "c".into()], vec![huge.clone(), "d".into()]];
        assert_eq!(plain(&[Block::Table(rows)]), format!("{:202}c\n{huge}  d", "b"));
    }
}
