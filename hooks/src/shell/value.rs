//! The marks that stand in a word for what only running the command would tell.
//!
//! They are characters that no file name uses, so that `"$dir/$f.bak"` is built by plain
//! concatenation whatever is known of its pieces.

/// Any text.
pub const UNKNOWN: &str = "\u{10FFFF}";

/// Marks from here up to [`UNKNOWN`] each stand for the files of one set.
const FIRST_SET: u32 = 0x10_0000;

fn is_mark(letter: char) -> bool {
    u32::from(letter) >= FIRST_SET
}

/// Whether `text` holds no mark.
pub fn is_known(text: &str) -> bool {
    // In UTF-8, all marks and nothing else start with this byte.
    !text.as_bytes().contains(&0xF4)
}

/// `text`, if it holds no mark.
pub fn known(text: &str) -> Option<&str> {
    is_known(text).then_some(text)
}

/// The mark of the set with this number.
pub fn set_mark(number: usize) -> String {
    char::from_u32(FIRST_SET + number as u32).map_or(UNKNOWN.into(), String::from)
}

/// The text before the one mark in `text`, the mark's number, and the text after it.
pub fn around_mark(text: &str) -> Option<(&str, usize, &str)> {
    let (at, mark) = text.char_indices().find(|(_, letter)| is_mark(*letter))?;
    let after = known(&text[at + mark.len_utf8()..])?;
    Some((&text[..at], (u32::from(mark) - FIRST_SET) as usize, after))
}

/// What follows the last `/`, as `basename` prints it.
pub fn base_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}
