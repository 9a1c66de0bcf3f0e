//! Saved runs.
//!
//! A file holds a [`Run`]: plain `records` in the user's terms, which each store exports and imports.
//! `codec` turns records into named columns of words, through `writer` and `reader`, and `file` puts
//! those behind a header. An older format has a reader of its own that gives the same records.
//!
//! Reading is strict. A column that is missing, or that nothing has read, is refused by name.

mod codec;
mod file;
mod format1;
mod reader;
pub(crate) mod records;
mod writer;

pub(crate) use codec::Record;
pub use file::check_saved_header;
use reader::Reader;
use records::Run;
use writer::Writer;

use crate::error::Result;

/// The contents of a file in the newest format.
pub(crate) fn encode(run: &Run) -> Result<Vec<u8>> {
    let mut writer = Writer::default();
    run.write(&mut writer);
    file::encode(&writer.columns()?)
}

/// The records in a file of any format.
pub(crate) fn decode(contents: &[u8]) -> Result<Run> {
    let (format, columns) = file::decode(contents)?;
    let mut reader = Reader::new(format, columns)?;
    let run = if format == 1 { format1::read(&mut reader)? } else { Run::read(&mut reader)? };
    reader.finish()?;
    Ok(run)
}
