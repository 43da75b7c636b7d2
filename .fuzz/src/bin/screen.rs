//! What a terminal sends, and text laid out for it. No character that acts on a terminal reaches a row.

#![no_main]
#![allow(dead_code, unused_imports, reason = "the included files serve more than this target")]

#[path = "../../../tui/src/terminal/decode.rs"]
mod decode;
#[path = "../../../tui/src/look/theme.rs"]
mod look;
#[path = "../../../tui/src/text/mod.rs"]
mod text;

use decode::Decoder;
use hwcode_fuzz::{chunks, target};
use ratatui::text::Span;
use text::{Breaks, Row, clip, clip_start, command_output, diff, markdown, wrap, wrap_sentence};

target!(check);

fn check(input: &[u8]) {
    let mut decoder = Decoder::default();
    let piecemeal: Vec<_> = chunks(input).flat_map(|chunk| decoder.push(chunk)).collect();
    assert_eq!(piecemeal, Decoder::default().push(input));

    let (text, width) = (&*String::from_utf8_lossy(input), [80, 1, 20, 7][input.len() % 4]);
    assert!(text.is_char_boundary(markdown::settled_length(text)));
    assert_eq!(diff::by_file(text).iter().map(|(_, part)| *part).collect::<String>(), text);
    clip_start(text, width);
    let rows = [
        markdown::render(text, width),
        diff::render(text, width, true, 2_000).0,
        wrap(&[Span::raw(command_output(text))], width, Breaks::Anywhere),
        wrap_sentence(text, Default::default(), width),
        vec![clip(vec![Span::raw(text.to_owned())], width)],
    ];
    for span in rows.iter().flatten().flat_map(|row: &Row| &row.spans) {
        assert!(!span.content.contains(char::is_control), "{span:?}");
    }
}
