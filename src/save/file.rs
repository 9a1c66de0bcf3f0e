//! The container of a saved file, which all formats share.
//!
//! | Bytes | |
//! |---|---|
//! | 12 | `\x89WAKELINE\r\n\x1a`, which a transfer as text would not leave as it is |
//! | 4 | The format number |
//! | 8 | The length of the body |
//! | 4 | The CRC-32 of the body |
//! | The rest | The body: in postcard, a list of each column's path and values |
//!
//! Numbers are little-endian.

use std::borrow::Cow;

use crate::error::{Error, Result};

const MARK: &[u8; 12] = b"\x89WAKELINE\r\n\x1a";
/// Raise it once in a release that changes any record, so that older versions refuse the file by name.
pub(super) const FORMAT: u32 = 2;
const HEADER_BYTES: usize = 28;
/// Limits that are far above what any state needs. They bound the memory that reading the list of
/// columns can take.
const MOST_COLUMNS: usize = 4096;
const LONGEST_PATH: usize = 1024;

/// All the values of one field of a record.
pub(super) struct Column<'a, Values> {
    /// The names that lead to the field, outermost first.
    pub path: Vec<&'a str>,
    pub values: Values,
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Stored<'a> {
    /// The names, with a zero byte after each.
    path: &'a str,
    #[serde(serialize_with = "as_bytes")]
    values: &'a [u8],
}

fn as_bytes<S: serde::Serializer>(values: &&[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(values)
}

pub(super) fn encode(columns: &[Column<'_, &[u32]>]) -> Result<Vec<u8>> {
    let size: usize =
        columns.iter().map(|column| size_of_val(column.values) + LONGEST_PATH / 4).sum();
    let mut file = Vec::new();
    file.try_reserve_exact(HEADER_BYTES + size)?;
    file.resize(HEADER_BYTES, 0);
    for Column { path, values } in columns {
        let path: String = path.iter().flat_map(|name| [name, "\0"]).collect();
        let values: Cow<'_, [u8]> = match cfg!(target_endian = "little") {
            true => bytemuck::cast_slice(values).into(),
            false => values.iter().flat_map(|word| word.to_le_bytes()).collect(),
        };
        let written = postcard::to_io(&Stored { path: &path, values: &values }, &mut file);
        debug_assert!(written.is_ok(), "writing to memory cannot fail");
    }
    let (header, body) = file.split_at_mut(HEADER_BYTES);
    let length = (body.len() as u64).to_le_bytes();
    let crc = crc32fast::hash(body).to_le_bytes();
    header.copy_from_slice(&[&MARK[..], &FORMAT.to_le_bytes(), &length, &crc].concat());
    Ok(file)
}

fn format_in(header: &[u8]) -> u32 {
    u32::from_le_bytes(bytemuck::pod_read_unaligned(&header[12..16]))
}

fn refuse<T>(problem: impl Into<String>) -> Result<T> {
    Err(Error::BadSave { problem: problem.into() })
}

/// Checks the start of a saved file, of which the first 28 bytes are enough, against the length of the
/// whole. A program can so refuse a wrong file before it reads the rest.
///
/// Needs the feature `save`.
///
/// # Errors
///
/// [`Error::BadSave`] if it is of another program, from a newer version, or not of that length.
pub fn check_saved_header(start: &[u8], file_length: u64) -> Result<()> {
    if start.is_empty() {
        return refuse("is empty");
    } else if !start.starts_with(MARK) && !MARK.starts_with(start) {
        return match start.windows(8).take(8).any(|name| *name == MARK[1..9]) {
            true => refuse("has been altered, as by a transfer or an editor that took it for text"),
            false => refuse("is not a run that Wakeline saved"),
        };
    }
    let Some(header) = start.first_chunk::<HEADER_BYTES>() else { return refuse("is cut short") };
    let format = format_in(header);
    let length = u64::from_le_bytes(bytemuck::pod_read_unaligned(&header[16..24]));
    let expected = length.saturating_add(HEADER_BYTES as u64);
    if format > FORMAT {
        refuse(format!(
            "has format {format}, which needs a newer Wakeline; this one reads up to {FORMAT}"
        ))
    } else if format == 0 {
        refuse("has been altered: there is no format 0")
    } else if file_length < expected {
        refuse(format!("is cut short: it has {file_length} of {expected} bytes"))
    } else if file_length > expected {
        refuse(format!(
            "has been altered: it has {file_length} bytes, and was saved with {expected}"
        ))
    } else {
        Ok(())
    }
}

/// Returns the format and the columns of a file that is whole.
pub(super) fn decode(contents: &[u8]) -> Result<(u32, Vec<Column<'_, &[u8]>>)> {
    check_saved_header(contents, contents.len() as u64)?;
    let (header, mut body) = contents.split_at(HEADER_BYTES);
    if crc32fast::hash(body).to_le_bytes() != header[24..] {
        return refuse("has been altered: its contents do not match their checksum");
    }
    let mut columns = Vec::new();
    while !body.is_empty() {
        match postcard::take_from_bytes::<Stored<'_>>(body) {
            Ok((Stored { path, values }, rest))
                if columns.len() < MOST_COLUMNS && path.len() <= LONGEST_PATH =>
            {
                columns.push(Column { path: path.split_terminator('\0').collect(), values });
                body = rest;
            }
            _ => return refuse("is damaged: its list of columns cannot be read"),
        }
    }
    Ok((format_in(header), columns))
}
