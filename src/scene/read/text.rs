//! From the bytes that an editor saved to a TOML table, with plain words for common slips.

use std::borrow::Cow;

use toml::de::DeTable;

use super::error::{Fault, ReadResult, SceneError};
use super::slip::Slip;
use crate::wording::excerpt;

/// The text of a file, or the line at which it stops being text. A byte-order mark selects UTF-16.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, SceneError> {
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
    let is_not_text =
        |letter| letter == '\0' || has_errors && letter == char::REPLACEMENT_CHARACTER;
    let Some(offset) = text.find(is_not_text) else { return Ok(text) };
    let message =
        "this is not UTF-8 text, nor UTF-16 with a byte-order mark; save the file as UTF-8";
    Err(Fault { offset, message: message.to_owned() }.located(text.as_bytes()))
}

pub(crate) fn parse(text: &str) -> ReadResult<DeTable<'_>> {
    DeTable::parse(text).map(toml::Spanned::into_inner).map_err(|error| {
        let offset = text.floor_char_boundary(error.span().map_or(0, |span| span.start));
        let start = text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
        let line = text[start..].lines().next().unwrap_or_default();
        let cause = slip(line, offset - start)
            .map_or_else(|| excerpt(error.message()), |slip| slip.to_string());
        let is_too_deep = error.message().contains("recurs");
        let cause = if is_too_deep { "nested too deeply: the limit is 80 levels" } else { &cause };
        Fault { offset, message: format!("{cause}, in `{}`", excerpt(line.trim())) }
    })
}

/// What a word processor or a foreign keyboard has likely done to a line that fails at `column`.
fn slip(line: &str, column: usize) -> Option<Slip> {
    let code = line.split(" #").next().unwrap_or(line);
    let [start, end] = [column.saturating_sub(12), column.max(12) + 12];
    let near = &line[line.floor_char_boundary(start)..line.floor_char_boundary(end)];
    let is_in_list = line.as_bytes().iter().take(column).any(|&byte| byte == b'[');
    let has_decimal_comma = !is_in_list && Slip::DecimalComma.is_in(near);
    Slip::lookalike_in(code).or(has_decimal_comma.then_some(Slip::DecimalComma))
}
