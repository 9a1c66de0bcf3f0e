//! The walk that writes state for a file: all the values of each field, end to end under its path.

use std::collections::HashMap;

use hecs::Entity;

use super::paths::Paths;
use super::reader::StoredField;
use super::{Branch, Part, State, Visitor};

#[derive(Default)]
pub(crate) struct Writer {
    paths: Paths<'static>,
    /// By the number of the path.
    fields: Vec<Written>,
}

#[derive(Default)]
struct Written {
    bytes: Vec<u8>,
    /// The number of each shared value that has been written here, by its address.
    shared: HashMap<usize, u32>,
}

impl Writer {
    fn here(&mut self) -> &mut Written {
        if self.fields.len() <= self.paths.at {
            self.fields.resize_with(self.paths.at + 1, Written::default);
        }
        &mut self.fields[self.paths.at]
    }

    pub fn fields(&self) -> Vec<StoredField<'_>> {
        let filled = self.fields.iter().enumerate().filter(|(_, field)| !field.bytes.is_empty());
        filled
            .map(|(at, field)| StoredField { path: self.paths.names(at), values: &field.bytes })
            .collect()
    }
}

impl Visitor for Writer {
    fn enter(&mut self, field: &'static str) {
        self.paths.enter(field);
    }

    fn leave(&mut self) {
        self.paths.leave();
    }

    fn words(&mut self, values: &[u32]) {
        self.here().bytes.extend(values.iter().flat_map(|word| word.to_le_bytes()));
    }

    fn floats(&mut self, values: &[f32]) {
        self.words(bytemuck::cast_slice(values));
    }

    fn entity(&mut self, entity: Entity) {
        entity.to_bits().get().walk(self);
    }

    fn item(&mut self, _: Option<Entity>, branch: Branch<'_>) {
        branch(self);
    }

    fn shared(&mut self, address: usize, branch: Branch<'_>) {
        let known = &mut self.here().shared;
        let next = known.len() as u32;
        let number = *known.entry(address).or_insert(next);
        self.words(&[number]);
        if number == next {
            branch(self);
        }
    }

    fn part(&mut self, _: Part, branch: Branch<'_>) {
        branch(self);
    }

    fn is_saving(&self) -> bool {
        true
    }
}
