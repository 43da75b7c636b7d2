//! Keeps a change from damaging a file that is not UTF-8. No encoding is guessed.

use super::files::looks_binary;

/// The first line that is not UTF-8, counted from 1.
pub fn first_invalid_line(bytes: &[u8]) -> Option<usize> {
    let valid = str::from_utf8(bytes).err()?.valid_up_to();
    Some(1 + memchr::memchr_iter(b'\n', &bytes[..valid]).count())
}

/// In a file of an unknown encoding only ASCII may change, which means the same in all the common ones.
pub fn check_undamaged(before: &[u8], after: &[u8]) -> Result<(), String> {
    if looks_binary(before) {
        return Err("it holds binary data or UTF-16, not UTF-8 text. Change it with a command that knows its \
                    format."
            .to_owned());
    }
    match first_invalid_line(before) {
        Some(line) if !non_ascii_runs(before).eq(non_ascii_runs(after)) => Err(format!(
            "it is not UTF-8 (see line {line}), and this change would damage its text. `edit` can change only its \
             ASCII parts. For more, use a command that knows the encoding, such as iconv, or ask the user."
        )),
        _ => Ok(()),
    }
}

/// In GBK, Big5 and Shift JIS the second byte of a character can look like ASCII, so it counts as part of the run.
fn non_ascii_runs(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let continues = |byte: &u8, next: &u8| !byte.is_ascii() && *next >= b'0';
    // GB 18030 has characters of four bytes, of which the second and the fourth are digits.
    let joins = move |byte: &u8, next: &u8| continues(byte, next) || (byte.is_ascii_digit() && !next.is_ascii());
    bytes.chunk_by(joins).filter(|run| !run.is_ascii())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_second_byte_of_a_character_is_not_taken_for_ascii() {
        // Shift JIS 表 ends in the byte of a backslash, and GB 18030 writes © with two digits.
        assert!(check_undamaged(b"\x95\x5c a\\b\n", b"\x95/ a/b\n").is_err());
        assert!(check_undamaged(b"\x95\x5c a\\b\n", b"\x95\x5c a/b\n").is_ok());
        assert!(check_undamaged(b"\x81\x30\x84\x38\n", b"\x81\x30x\x84\x38\n").is_err());
    }
}
