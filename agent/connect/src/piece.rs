//! Long text in pieces that a context can take.

const PIECE_BYTES: usize = 24_000;

/// The piece of `text` that starts at `offset`, and how to get the next.
pub fn piece(text: &str, offset: usize) -> Result<String, String> {
    if offset > 0 && offset >= text.len() {
        return Err(format!("The text ends at offset {}.", text.len()));
    }
    let start = text.floor_char_boundary(offset);
    let shown = start_of(&text[start..], PIECE_BYTES);
    Ok(match start + shown.len() {
        end if end == text.len() => shown.to_owned(),
        end => format!("{shown}\n[{start} to {end} of {} bytes. For more, call again with offset {end}.]", text.len()),
    })
}

/// At most `bytes` of it, ending with a line where that loses little.
pub fn start_of(text: &str, bytes: usize) -> &str {
    if text.len() <= bytes {
        return text;
    }
    let start = &text[..text.floor_char_boundary(bytes)];
    start.rfind('\n').filter(|end| *end > bytes / 2).map_or(start, |end| &start[..=end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pieces_of_a_text_add_up_to_it() {
        for text in ["漢".repeat(30_000), "a line\n".repeat(10_000), String::new()] {
            let mut whole = String::new();
            loop {
                let next = piece(&text, whole.len()).unwrap();
                let Some((shown, note)) = next.rsplit_once("\n[") else { break whole.push_str(&next) };
                whole.push_str(shown);
                assert!(shown.len() <= PIECE_BYTES && note.ends_with(&format!("offset {}.]", whole.len())));
            }
            assert_eq!(whole, text);
        }
        assert!(piece("short", 5).is_err());
    }
}
