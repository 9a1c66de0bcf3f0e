//! Reading the keys of one table, and noticing those that nothing read.

use std::cell::RefCell;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::error::{Fault, ReadResult};
use super::value::{Value, must_be};
use crate::definition::SettingSource;
use crate::error::Error;
use crate::wording::suggestion;

/// The most warnings that one file gives.
const MOST_WARNINGS: usize = 20;

/// What the tables of a file have noticed, for when all have been read.
#[derive(Default)]
pub(crate) struct Notes {
    pub warnings: Vec<Fault>,
    /// The names of effects that are used, each with its key and where that is.
    pub effect_names: Vec<(String, &'static str, usize)>,
}

pub(crate) struct Table<'a> {
    entries: &'a DeTable<'a>,
    notes: &'a RefCell<Notes>,
    /// The table's name in messages, and where it starts.
    title: &'static str,
    offset: usize,
    known: Vec<&'static str>,
}

/// A key that the table lacks leaves the setting as it is.
impl<T: Value> SettingSource<T, Fault> for Table<'_> {
    fn read_setting(&mut self, key: &'static str, setting: &mut T) -> ReadResult<()> {
        if let Some(value) = self.get(key)? {
            *setting = value;
        }
        Ok(())
    }
}

/// Reads some fields of a struct from the keys of the same names.
macro_rules! read_fields {
    ($table:ident => $owner:ident: $($field:ident),*) => {$(
        $table.read_setting(stringify!($field), &mut $owner.$field)?;
    )*};
}
pub(crate) use read_fields;

impl<'a> Table<'a> {
    pub fn new(
        entries: &'a DeTable<'a>,
        notes: &'a RefCell<Notes>,
        title: &'static str,
        offset: usize,
    ) -> Self {
        Self { entries, notes, title, offset, known: Vec::with_capacity(32) }
    }

    fn nested(
        &self,
        key: &'static str,
        value: &'a Spanned<DeValue<'a>>,
        expected: &str,
    ) -> ReadResult<Self> {
        let offset = value.span().start;
        let value = value.get_ref();
        let table = value.as_table().map(|entries| Self::new(entries, self.notes, key, offset));
        table.ok_or_else(|| Fault::new(offset, key, must_be(expected, value)))
    }

    fn entry(&mut self, key: &'static str) -> Option<&'a Spanned<DeValue<'a>>> {
        self.known.push(key);
        self.entries.get(key)
    }

    pub fn has(&self, key: &str) -> bool {
        self.entries.contains_key(key)
    }

    pub fn has_text(&self, key: &str) -> bool {
        self.entries.get(key).is_some_and(|value| value.get_ref().is_str())
    }

    /// Reads the name of an effect, which is looked up once the whole file has been read.
    pub fn effect_name(&mut self, key: &'static str) -> ReadResult<Option<String>> {
        let name: Option<String> = self.get(key)?;
        let used = name.clone().map(|name| (name, key, self.offset_of(key)));
        self.notes.borrow_mut().effect_names.extend(used);
        Ok(name)
    }

    /// Warns that a key, if the table has it, does not do what it seems to.
    pub fn warn(&self, key: &str, problem: &str) {
        let warnings = &mut self.notes.borrow_mut().warnings;
        if self.has(key) && warnings.len() < MOST_WARNINGS {
            warnings.push(self.fault(key, problem));
        }
    }

    pub fn get<T: Value>(&mut self, key: &'static str) -> ReadResult<Option<T>> {
        let value = self.entry(key).map(|value| T::read(value.get_ref()));
        value.transpose().map_err(|problem| self.fault(key, problem))
    }

    pub fn table(&mut self, key: &'static str) -> ReadResult<Option<Self>> {
        let expected = "a table with one pair of brackets, or braces";
        self.entry(key).map(|value| self.nested(key, value, expected)).transpose()
    }

    /// Reads each of a list of tables. A single table counts as a list of one.
    pub fn each<T>(
        &mut self,
        key: &'static str,
        mut read: impl FnMut(Self) -> ReadResult<T>,
    ) -> ReadResult<Vec<T>> {
        let items = self.entry(key).map_or(&[][..], |value| {
            value.get_ref().as_array().map_or(std::slice::from_ref(value), |items| &items[..])
        });
        items.iter().map(|item| read(self.nested(key, item, "a list of tables")?)).collect()
    }

    /// Where a key is, or where the table starts if it lacks the key.
    pub fn offset_of(&self, key: &str) -> usize {
        self.entries.get_key_value(key).map_or(self.offset, |(key, _)| key.span().start)
    }

    pub fn fault(&self, key: &str, problem: impl std::fmt::Display) -> Fault {
        Fault::new(self.offset_of(key), key, problem)
    }

    pub fn required<T>(&self, key: &str, value: Option<T>) -> ReadResult<T> {
        value.ok_or_else(|| self.fault(key, format!("is missing from this {}", self.title)))
    }

    pub fn check(&self, outcome: Result<(), Error>) -> ReadResult<()> {
        outcome.map_err(|error| self.refusal(error))
    }

    /// Puts the library's refusal of a value on the line of its key.
    pub fn refusal(&self, error: Error) -> Fault {
        match error {
            Error::Invalid { field: "up", .. } if !self.has("up") => {
                self.fault("forward", "is parallel to `up`, which is [0, 1, 0] unless it is given")
            }
            Error::Invalid { field, problem } => self.fault(field, problem),
            other => Fault { offset: self.offset, message: other.to_string() },
        }
    }

    /// Refuses the first key that has not been asked for.
    pub fn finish(&self) -> ReadResult<()> {
        let unknown = self.entries.keys().filter(|key| !self.known.contains(&&**key.get_ref()));
        let Some(key) = unknown.min_by_key(|key| key.span().start) else { return Ok(()) };
        let help = suggestion(key.get_ref(), self.known.iter().copied())
            .unwrap_or_else(|| format!("; the keys are {}", self.known.join(", ")));
        let problem = format!("is not a key of this {}{help}", self.title);
        Err(Fault::new(key.span().start, key.get_ref(), problem))
    }
}
