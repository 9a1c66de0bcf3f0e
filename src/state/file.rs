//! The frame of a saved file.
//!
//! | Bytes | |
//! |---|---|
//! | 12 | `\x89WAKELINE\r\n\x1a`, which a transfer as text would not leave as it is |
//! | 4 | The format number |
//! | 8 | The length of the body |
//! | 4 | The CRC-32 of the body |
//! | The rest | The body: in postcard, a list of each field's path and values |
//!
//! Numbers are little-endian.

use super::reader::StoredField;
use super::{Loaded, Reader, Visitor, Writer};
use crate::error::{Error, Result};

const MARK: &[u8; 12] = b"\x89WAKELINE\r\n\x1a";
/// Raise it when a field is added, so that older versions refuse a file that they would open in part.
const FORMAT: u32 = 1;
const HEADER_BYTES: usize = 28;
/// Far more than any state has. They bound the memory that reading the list of fields can take.
const MOST_FIELDS: usize = 4096;
const LONGEST_PATH: usize = 1024;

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

pub(crate) fn encode(writer: &Writer) -> Vec<u8> {
    let fields = writer.fields();
    let size: usize = fields.iter().map(|field| field.values.len() + 128).sum();
    let mut file = Vec::with_capacity(HEADER_BYTES + size);
    file.resize(HEADER_BYTES, 0);
    for StoredField { path, values } in fields {
        let path: String = path.iter().flat_map(|name| [name, "\0"]).collect();
        let written = postcard::to_io(&Stored { path: &path, values }, &mut file);
        debug_assert!(written.is_ok(), "writing to memory cannot fail");
    }
    let (header, body) = file.split_at_mut(HEADER_BYTES);
    let (length, crc) = ((body.len() as u64).to_le_bytes(), crc32fast::hash(body).to_le_bytes());
    header.copy_from_slice(&[&MARK[..], &FORMAT.to_le_bytes(), &length, &crc].concat());
    file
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
    let format = u32::from_le_bytes(bytemuck::pod_read_unaligned(&header[12..16]));
    let length = u64::from_le_bytes(bytemuck::pod_read_unaligned(&header[16..24]));
    let expected = length.saturating_add(HEADER_BYTES as u64);
    if format > FORMAT {
        refuse(format!(
            "has format {format}, which needs a newer Wakeline; this one reads {FORMAT}"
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

pub(crate) fn decode(contents: &[u8]) -> Result<Reader<'_>> {
    check_saved_header(contents, contents.len() as u64)?;
    let (header, mut body) = contents.split_at(HEADER_BYTES);
    if crc32fast::hash(body).to_le_bytes() != header[24..] {
        return refuse("has been altered: its contents do not match their checksum");
    }
    let mut fields = Vec::new();
    while !body.is_empty() {
        match postcard::take_from_bytes::<Stored<'_>>(body) {
            Ok((Stored { path, values }, rest))
                if fields.len() < MOST_FIELDS && path.len() <= LONGEST_PATH =>
            {
                fields.push(StoredField { path: path.split_terminator('\0').collect(), values });
                body = rest;
            }
            _ => return refuse("is damaged: its list of fields cannot be read"),
        }
    }
    if fields.is_empty() { refuse("is damaged: it holds nothing") } else { Ok(Reader::new(fields)) }
}

pub(crate) fn write_bytes(bytes: &[u8], visitor: &mut dyn Visitor) {
    let word = |chunk: &[u8]| chunk.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
    visitor.words(&[bytes.len() as u32]);
    bytes.chunks(4).for_each(|chunk| visitor.words(&[word(chunk)]));
}

pub(crate) fn read_bytes(reader: &mut Reader<'_>) -> Loaded<Vec<u8>> {
    let (len, mut bytes) = (reader.word()? as usize, Vec::new());
    while bytes.len() < len {
        bytes.extend(reader.word()?.to_le_bytes());
    }
    bytes.truncate(len);
    Ok(bytes)
}
