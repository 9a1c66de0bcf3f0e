//! From the bytes that an editor saved to a TOML table, with plain words for common slips.

use toml::de::DeTable;

use super::error::{Fault, Reading, SceneError, excerpt};
use crate::text::{self, Decoded, Slip};

/// The text of a file, or the line at which it stops being text.
pub(super) fn decode(bytes: &[u8]) -> Result<Decoded<'_>, SceneError> {
    let decoded = text::decode(bytes);
    if !decoded.is_damaged() {
        return Ok(decoded);
    }
    let offset = decoded.text().find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
    let message = "this is not UTF-8 or UTF-16 text; save the file as UTF-8".to_owned();
    Err(Fault { offset, message }.located(decoded.text().as_bytes()))
}

pub(super) fn parse(text: &str) -> Reading<DeTable<'_>> {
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
