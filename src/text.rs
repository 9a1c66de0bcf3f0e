//! Text as people save and type it. Scene files are read with this, and so are the program's
//! flags and reports.
//!
//! It is public only for the program's sake. It is no part of the API, and may change in any version.

use std::borrow::Cow;
use std::fmt;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

/// The result of [`decode`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decoded<'a> {
    text: Cow<'a, str>,
    is_damaged: bool,
}

impl Decoded<'_> {
    /// The text, without a byte-order mark. Bytes that made no sense are U+FFFD.
    pub fn text(&self) -> &str {
        // A tool that took the first mark for text writes a second.
        self.text.trim_start_matches('\u{feff}')
    }

    /// Whether some bytes made no sense.
    pub fn is_damaged(&self) -> bool {
        self.is_damaged
    }
}

/// Decodes a file that is UTF-8 or UTF-16. UTF-16 needs a byte-order mark, or an ASCII character
/// at its start.
pub fn decode(bytes: &[u8]) -> Decoded<'_> {
    let without_mark = match bytes {
        [1..=0x7f, 0, ..] => UTF_16LE,
        [0, 1..=0x7f, ..] => UTF_16BE,
        _ => UTF_8,
    };
    let (text, _, is_damaged) = without_mark.decode(bytes);
    Decoded { text, is_damaged }
}

/// What a word processor or a foreign keyboard does to text that is meant for a parser.
/// It displays as advice to whoever typed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Slip {
    /// `“this”` for `"this"`.
    CurlyQuote,
    /// `−1` or `–1` for `-1`.
    LongDash,
    /// U+00A0 for a space.
    NonBreakingSpace,
    /// `2,5` for `2.5`.
    DecimalComma,
}

impl Slip {
    /// Whether `text` shows this slip. Ask only of text that has failed to parse: in a string or a
    /// list, the same characters are no mistake.
    pub fn is_in(self, text: &str) -> bool {
        match self {
            Self::CurlyQuote => text.contains(['“', '”', '‘', '’', '„']),
            Self::LongDash => text.contains(['−', '–']),
            Self::NonBreakingSpace => text.contains('\u{a0}'),
            Self::DecimalComma => text
                .as_bytes()
                .windows(3)
                .any(|three| matches!(three, [b'0'..=b'9', b',', b'0'..=b'9'])),
        }
    }

    /// The slip that put a lookalike of an ASCII character in `text`, if one did.
    pub fn lookalike_in(text: &str) -> Option<Self> {
        let lookalikes = [Self::CurlyQuote, Self::LongDash, Self::NonBreakingSpace];
        lookalikes.into_iter().find(|slip| slip.is_in(text))
    }
}

impl fmt::Display for Slip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::CurlyQuote => "a curly quote is not allowed: use the straight \" instead",
            Self::LongDash => "a long dash is not a minus sign: use - instead",
            Self::NonBreakingSpace => "a non-breaking space is not allowed: use a plain space",
            Self::DecimalComma => "a decimal comma is not allowed: write 2.5, not 2,5",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_a_file_gives_the_same_text() {
        let clean = "name = 'é🐟'";
        for marks in ["", "\u{feff}", "\u{feff}\u{feff}"] {
            let text = format!("{marks}{clean}");
            let wide = |unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
            for bytes in [text.clone().into_bytes(), wide(u16::to_le_bytes), wide(u16::to_be_bytes)]
            {
                let decoded = decode(&bytes);
                assert_eq!((decoded.text(), decoded.is_damaged()), (clean, false), "{bytes:?}");
            }
        }
    }

    #[test]
    fn latin_1_half_a_unit_and_half_a_pair_are_damage() {
        for bytes in [&b"a\xe9"[..], b"a\0b", b"a\0\x3d\xd8"] {
            let decoded = decode(bytes);
            assert_eq!((decoded.text(), decoded.is_damaged()), ("a\u{fffd}", true), "{bytes:?}");
        }
    }
}
