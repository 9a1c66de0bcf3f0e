//! From the bytes that an editor saved to a TOML table, with plain words for common slips.

use std::borrow::Cow;

use toml::de::DeTable;

use super::error::{Fault, Reading, SceneError, excerpt};

pub(super) const DECIMAL_COMMA: &str = "a decimal comma is not allowed: write 2.5, not 2,5";

/// Decodes UTF-8 or UTF-16, with or without a byte-order mark.
pub(super) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, SceneError> {
    let unit_of: fn([u8; 2]) -> u16 = match bytes {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => u16::from_be_bytes,
        _ => {
            return str::from_utf8(bytes).map(Cow::Borrowed).map_err(|error| {
                let message = "this is not UTF-8 or UTF-16 text; save the file as UTF-8".to_owned();
                Fault { offset: error.valid_up_to(), message }.located(bytes)
            });
        }
    };
    let (pairs, odd_byte) = bytes.as_chunks();
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit_of)).collect();
    let text = text.ok().filter(|_| odd_byte.is_empty());
    text.map(Cow::Owned)
        .ok_or_else(|| SceneError::of_file("this is broken UTF-16 text; save it as UTF-8"))
}

pub(super) fn parse(text: &str) -> Reading<DeTable<'_>> {
    DeTable::parse(text).map(toml::Spanned::into_inner).map_err(|error| {
        let offset = text.floor_char_boundary(error.span().map_or(0, |span| span.start));
        let start = text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
        let line = text[start..].lines().next().unwrap_or_default();
        let cause =
            slip(line, offset - start).map_or_else(|| excerpt(error.message()), String::from);
        let is_too_deep = error.message().contains("recurs");
        let cause = if is_too_deep { "nested too deeply: the limit is 80 levels" } else { &cause };
        Fault { offset, message: format!("{cause}, in `{}`", excerpt(line.trim())) }
    })
}

/// What a word processor or a foreign keyboard has likely done to a line that fails at `column`.
fn slip(line: &str, column: usize) -> Option<&'static str> {
    let code = line.split(" #").next().unwrap_or(line);
    let near = &line.as_bytes()[column.saturating_sub(12).min(line.len())..];
    let is_in_list = line.as_bytes().iter().take(column).any(|&byte| byte == b'[');
    if code.contains(['“', '”', '‘', '’', '„']) {
        Some("a curly quote is not allowed: use the straight \" instead")
    } else if code.contains(['−', '–']) {
        Some("a long dash is not a minus sign: use - instead")
    } else if code.contains('\u{a0}') {
        Some("a non-breaking space is not allowed: use a plain space")
    } else if !is_in_list && has_decimal_comma(&near[..near.len().min(24)]) {
        Some(DECIMAL_COMMA)
    } else {
        None
    }
}

pub(super) fn has_decimal_comma(text: &[u8]) -> bool {
    text.windows(3).any(|three| matches!(three, [b'0'..=b'9', b',', b'0'..=b'9']))
}
