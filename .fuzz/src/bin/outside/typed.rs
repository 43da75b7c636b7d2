//! A file that a person typed, and a prompt template with its argument.

use hwcode_core::typed::{Most, decode, drain, unquoted};

use crate::placeholders::fill;

pub fn check(input: &[u8]) {
    let text = &*String::from_utf8_lossy(input);
    let decoded = decode(&"file", input).ok();
    assert!(decoded.as_ref().is_none_or(|text| !text.contains(['\r', '\0']) && !text.starts_with('\u{feff}')));
    if text.as_bytes() == input {
        let wide: Vec<u8> = [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
        assert_eq!(decode(&"file", &wide).ok(), decoded);
    }
    assert_eq!(drain(&"file", input, Most(100, "shorten it")).is_ok(), input.len() <= 100);
    assert!(text.contains(unquoted(text)));

    // One of the two is short, since a long argument in many places rightly makes a huge prompt.
    for has_numbers in [true, false] {
        let filled = fill(text, "'a b' $2", has_numbers);
        assert!(filled.map_or(has_numbers, |filled| filled.contains("a b") || filled.contains("$2")));
    }
    assert!(fill("$1 $ARGUMENTS", text, true).map_or(text.trim().is_empty(), |filled| filled.ends_with(text)));
}
