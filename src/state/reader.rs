//! Reading state from the fields of a saved file.

use std::any::Any;

use hecs::Entity;

use super::State;
use super::paths::Paths;
use crate::error::{Error, Result};

pub(crate) type Loaded<T = ()> = Result<T>;

/// All the values of one field, as 32-bit little-endian words in the order of the walk.
pub(crate) struct StoredField<'a> {
    pub path: Vec<&'a str>,
    pub values: &'a [u8],
}

pub(crate) struct Reader<'a> {
    paths: Paths<'a>,
    /// By the number of the path.
    fields: Vec<Unread<'a>>,
    words_left: usize,
    words_in_file: usize,
}

#[derive(Default)]
struct Unread<'a> {
    words: &'a [[u8; 4]],
    shared: Vec<Box<dyn Any>>,
}

impl<'a> Reader<'a> {
    pub fn new(stored: Vec<StoredField<'a>>) -> Self {
        let (mut paths, mut fields) = (Paths::default(), Vec::new());
        fields.push(Unread::default());
        for StoredField { path, values } in stored {
            path.into_iter().for_each(|name| paths.enter(name));
            fields.resize_with(fields.len().max(paths.at + 1), Unread::default);
            fields[std::mem::take(&mut paths.at)].words = values.as_chunks().0;
        }
        let words = fields.iter().map(|field| field.words.len()).sum();
        Self { paths, fields, words_left: words, words_in_file: words }
    }

    /// The error for what is wrong with the field in progress.
    pub fn damage(&self, problem: impl std::fmt::Display) -> Error {
        let field = self.paths.names(self.paths.at).join(".");
        Error::BadSave { problem: format!("is damaged: `{field}` {problem}") }
    }

    pub fn check(&self, outcome: Result<()>) -> Loaded {
        outcome.map_err(|error| self.damage(format_args!("is not valid: {error}")))
    }

    /// Runs `read` in a field, unless the file is older than that field.
    pub fn within(&mut self, name: &str, read: impl FnOnce(&mut Self) -> Loaded) -> Loaded {
        if self.paths.try_enter(name) {
            read(self)?;
            self.paths.leave();
        }
        Ok(())
    }

    /// Runs `read` in a field, even if the file has no values for it, as for a marker.
    pub fn always_within(
        &mut self,
        name: &'a str,
        read: impl FnOnce(&mut Self) -> Loaded,
    ) -> Loaded {
        self.paths.enter(name);
        self.fields.resize_with(self.fields.len().max(self.paths.at + 1), Unread::default);
        read(self).map(|()| self.paths.leave())
    }

    pub fn field(&mut self, name: &str, value: &mut impl State) -> Loaded {
        self.within(name, |reader| value.load(reader))
    }

    pub fn new_field<T: State>(&mut self, name: &str) -> Loaded<T> {
        let mut value = T::blank();
        self.field(name, &mut value).map(|()| value)
    }

    pub fn value<T: State>(&mut self) -> Loaded<T> {
        let mut value = T::blank();
        value.load(self).map(|()| value)
    }

    pub fn word(&mut self) -> Loaded<u32> {
        let word = self.fields[self.paths.at].words.split_off_first();
        let word = word.copied().ok_or_else(|| self.damage("has too few values"))?;
        self.words_left -= 1;
        Ok(u32::from_le_bytes(word))
    }

    pub fn long(&mut self) -> Loaded<u64> {
        Ok(u64::from(self.word()?) | u64::from(self.word()?) << 32)
    }

    pub fn floats<const N: usize>(&mut self) -> Loaded<[f32; N]> {
        let mut values = [0.0; N];
        for value in &mut values {
            *value = f32::from_bits(self.word()?);
        }
        Ok(values)
    }

    pub fn entity(&mut self) -> Loaded<Entity> {
        Entity::from_bits(self.long()?).ok_or_else(|| self.damage("is no entity"))
    }

    /// A file has a word for every id that it uses, so one that is beyond its length would only make
    /// the tables that ids index huge.
    pub fn could_list(&self, entity: Entity) -> bool {
        (entity.id() as usize) < self.words_in_file
    }

    /// An entity whose id indexes a table.
    pub fn listed_entity(&mut self) -> Loaded<Entity> {
        let entity = Some(self.entity()?).filter(|&entity| self.could_list(entity));
        entity.ok_or_else(|| self.damage("is no entity of this run"))
    }

    /// Reads a length, and then runs `read_item` that many times. No length can ask for more
    /// items than the file has words.
    pub fn list(&mut self, mut read_item: impl FnMut(&mut Self) -> Loaded) -> Loaded {
        let len = self.word()? as usize;
        if len > self.words_left {
            return Err(self.damage("is longer than the file"));
        }
        (0..len).try_for_each(|_| {
            let words_before = self.words_left;
            read_item(self)?;
            (self.words_left < words_before).then_some(()).ok_or_else(|| self.damage("is empty"))
        })
    }

    /// A value that the file holds once, where it is first used.
    pub fn shared<T: Clone + 'static>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Loaded<T>,
    ) -> Loaded<T> {
        let (number, at) = (self.word()? as usize, self.paths.at);
        if number == self.fields[at].shared.len() {
            let value = read(self)?;
            self.fields[at].shared.push(Box::new(value));
        }
        let known = self.fields[at].shared.get(number).and_then(|value| value.downcast_ref());
        known.cloned().ok_or_else(|| self.damage("refers to nothing"))
    }
}
