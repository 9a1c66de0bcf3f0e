//! Typing slips that deserve a better message than a parser's.
//!
//! The program compiles this file too, for its flags and reports, so it must import nothing of the library.

use std::fmt;

/// What a word processor or a foreign keyboard does to text that is meant for a parser.
/// It displays as advice to whoever typed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
