//! Collecting the values of records into a column for each field.

use std::borrow::Cow;
use std::collections::HashMap;

use super::file::Column;
use crate::error::{Error, Result};
use crate::paths::Paths;

#[derive(Default)]
pub(crate) struct Writer<'a> {
    paths: Paths<'static>,
    /// By the number of the path.
    columns: Vec<Written<'a>>,
    is_out_of_memory: bool,
}

#[derive(Default)]
struct Written<'a> {
    words: Cow<'a, [u32]>,
    /// The number of each shared value that has been written here, by its address or index.
    shared: HashMap<usize, u32>,
}

impl<'a> Writer<'a> {
    fn here(&mut self) -> &mut Written<'a> {
        if self.columns.len() <= self.paths.at {
            self.columns.resize_with(self.paths.at + 1, Written::default);
        }
        &mut self.columns[self.paths.at]
    }

    /// Runs `write` in a field.
    pub fn within(&mut self, name: &'static str, write: impl FnOnce(&mut Self)) {
        self.paths.enter(name);
        write(self);
        self.paths.leave();
    }

    pub fn words(&mut self, values: &[u32]) {
        let words = self.here().words.to_mut();
        match words.try_reserve(values.len()) {
            Ok(()) => words.extend_from_slice(values),
            Err(_) => self.is_out_of_memory = true,
        }
    }

    /// Makes `values` the whole of this field's column, without a copy.
    pub fn whole_column(&mut self, values: &'a [u32]) {
        self.here().words = Cow::Borrowed(values);
    }

    /// Writes a number for `key`. Only the first time does `write` follow, with the value itself.
    pub fn shared(&mut self, key: usize, write: impl FnOnce(&mut Self)) {
        let known = &mut self.here().shared;
        let next = known.len() as u32;
        let number = *known.entry(key).or_insert(next);
        self.words(&[number]);
        if number == next {
            write(self);
        }
    }

    pub(super) fn columns(&self) -> Result<Vec<Column<'_, &[u32]>>> {
        if self.is_out_of_memory {
            return Err(Error::OutOfMemory);
        }
        let filled = self.columns.iter().enumerate().filter(|(_, column)| !column.words.is_empty());
        Ok(filled
            .map(|(at, column)| Column { path: self.paths.names(at), values: &*column.words })
            .collect())
    }
}
