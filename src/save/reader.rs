//! Taking values from the columns of a file, and noticing those that are missing or left over.

use std::any::Any;

use super::file::Column;
use crate::error::{Error, Result};
use crate::paths::Paths;

pub(crate) struct Reader<'a> {
    pub format: u32,
    paths: Paths<'a>,
    /// By the number of the path.
    columns: Vec<Unread<'a>>,
    words_left: usize,
    pub words_in_file: usize,
    /// How many values that take no words have been read.
    markers_read: usize,
}

#[derive(Default)]
struct Unread<'a> {
    is_in_file: bool,
    words: &'a [[u8; 4]],
    shared: Vec<Box<dyn Any>>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(format: u32, columns: Vec<Column<'a, &'a [u8]>>) -> Result<Self> {
        let mut reader = Self {
            format,
            paths: Paths::default(),
            columns: vec![Unread::default()],
            words_left: 0,
            words_in_file: 0,
            markers_read: 0,
        };
        for Column { path, values } in columns {
            path.into_iter().for_each(|name| reader.enter(name));
            let (words, rest) = values.as_chunks();
            if reader.is_in_file() || words.is_empty() || !rest.is_empty() {
                return Err(reader.damage("is repeated, or is not a list of words"));
            }
            reader.columns[reader.paths.at] =
                Unread { is_in_file: true, words, shared: Vec::new() };
            reader.words_left += words.len();
            reader.paths.at = 0;
        }
        reader.words_in_file = reader.words_left;
        Ok(reader)
    }

    fn enter(&mut self, name: &'a str) {
        self.paths.enter(name);
        if self.columns.len() <= self.paths.at {
            self.columns.resize_with(self.paths.at + 1, Unread::default);
        }
    }

    fn is_in_file(&self) -> bool {
        self.columns[self.paths.at].is_in_file
    }

    /// The error for what is wrong with the field in progress.
    pub fn damage(&self, problem: impl std::fmt::Display) -> Error {
        let path = self.paths.names(self.paths.at).join(".");
        Error::BadSave { problem: format!("is damaged: `{}` {problem}", path.escape_debug()) }
    }

    /// Blames a refused value on the field in progress.
    pub fn check(&self, outcome: Result<()>) -> Result<()> {
        outcome.map_err(|error| self.damage(format_args!("is not valid: {error}")))
    }

    /// Runs `read` in a field.
    pub fn within<T>(
        &mut self,
        name: &'a str,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.enter(name);
        let value = read(self)?;
        self.paths.leave();
        Ok(value)
    }

    /// Like [`within`](Self::within), for a name that is itself from the file.
    pub fn within_named<T>(
        &mut self,
        name: &str,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        // A component with no fields has no column, and so no path.
        let known = self.paths.name_of_child(name).unwrap_or("(a component)");
        self.within(known, read)
    }

    /// Takes the next `count` words of the field in progress.
    pub fn words(&mut self, count: usize) -> Result<impl ExactSizeIterator<Item = u32> + use<'a>> {
        let Some(words) = self.columns[self.paths.at].words.split_off(..count) else {
            return Err(self.damage(if self.is_in_file() {
                "has too few values"
            } else {
                "is missing"
            }));
        };
        self.words_left -= count;
        Ok(words.iter().map(|word| u32::from_le_bytes(*word)))
    }

    pub fn word(&mut self) -> Result<u32> {
        Ok(self.words(1)?.next().unwrap_or_default())
    }

    /// How many words the field in progress has left.
    pub fn remaining(&self) -> usize {
        self.columns[self.paths.at].words.len()
    }

    /// Reads a length, and then that many items.
    pub fn list<T>(&mut self, read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let len = self.word()? as usize;
        self.repeat(len, read)
    }

    /// Reads `count` items. Each takes at least a word, or is one of the few markers of an entity that
    /// does, so a forged count cannot ask for much memory or time.
    pub fn repeat<T>(
        &mut self,
        count: usize,
        mut read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        const MARKERS_PER_WORD: usize = 8;
        let is_too_long = if size_of::<T>() == 0 {
            self.markers_read = self.markers_read.saturating_add(count);
            self.markers_read / MARKERS_PER_WORD > self.words_in_file
        } else {
            count > self.words_left
        };
        if is_too_long {
            return Err(self.damage("is longer than the file"));
        }
        let mut items = Vec::new();
        for _ in 0..count {
            items.try_reserve(1)?;
            items.push(read(self)?);
        }
        Ok(items)
    }

    /// Reads a value that the file holds once, where it is first used.
    pub fn shared<T: Clone + 'static>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let number = self.word()? as usize;
        let at = self.paths.at;
        if number == self.columns[at].shared.len() {
            let value = read(self)?;
            self.columns[at].shared.push(Box::new(value));
        }
        let known = self.columns[at].shared.get(number).and_then(|value| value.downcast_ref());
        known.cloned().ok_or_else(|| self.damage("refers to nothing"))
    }

    /// Passes over the field in progress and all within it, which the caller has a reason not to need.
    pub fn skip_all_within(&mut self) {
        let top = self.paths.names(self.paths.at);
        for (at, column) in self.columns.iter_mut().enumerate() {
            if self.paths.names(at).starts_with(&top) {
                self.words_left -= std::mem::take(&mut column.words).len();
            }
        }
    }

    /// Refuses the first column that has values left.
    pub(super) fn finish(mut self) -> Result<()> {
        let Some(at) = self.columns.iter().position(|column| !column.words.is_empty()) else {
            return Ok(());
        };
        self.paths.at = at;
        Err(self.damage(format_args!("has values that are no part of format {}", self.format)))
    }
}
