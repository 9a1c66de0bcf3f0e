//! How each type of value is written as 32-bit words, and read back.

use std::sync::Arc;

use glam::{DVec3, Vec3, Vec3A, Vec4};
use hecs::Entity;

use super::reader::Reader;
use super::writer::Writer;
use crate::definition::{Choice, SettingSink, SettingSource};
use crate::error::{Error, Result};
use crate::ids;
use crate::random::combine;
use crate::state::Shared;

/// A value that a saved file can hold.
pub(crate) trait Record: Sized {
    /// A hash of the names of its fields, at any depth.
    const SCHEMA: u64 = 0;

    fn write<'a>(&'a self, writer: &mut Writer<'a>);
    fn read(reader: &mut Reader<'_>) -> Result<Self>;
}

impl<'a> Writer<'a> {
    pub fn field(&mut self, name: &'static str, value: &'a impl Record) {
        self.within(name, |writer| value.write(writer));
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.words(&[bytes.len() as u32]);
        for chunk in bytes.chunks(4) {
            self.words(&[chunk.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte))]);
        }
    }
}

impl Reader<'_> {
    pub fn field<T: Record>(&mut self, name: &'static str) -> Result<T> {
        self.within(name, T::read)
    }

    pub fn bytes(&mut self) -> Result<Vec<u8>> {
        let len = self.word()? as usize;
        Ok(self.words(len.div_ceil(4))?.flat_map(u32::to_le_bytes).take(len).collect())
    }

    pub fn option<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        bool::read(self)?.then(|| read(self)).transpose()
    }

    /// Reads the name of a variant, and finds it with `find`.
    pub fn variant<T: Clone + 'static>(
        &mut self,
        find: impl FnOnce(&str) -> Option<T>,
    ) -> Result<T> {
        self.shared(|reader| {
            let name: String = String::read(reader)?.chars().take(60).collect();
            find(&name).ok_or_else(|| reader.damage(format_args!("is of no known kind: {name:?}")))
        })
    }
}

/// Adds a field's name and schema to the schema of its record.
pub(super) const fn add_to_schema(mut schema: u64, name: &str, inner: u64) -> u64 {
    let mut index = 0;
    while index < name.len() {
        schema = combine(schema, name.as_bytes()[index] as u64);
        index += 1;
    }
    combine(schema, inner)
}

/// Declares structs that are [`Record`]s. The name of a field is its name in files.
macro_rules! records {
    ($($(#[$meta:meta])* struct $name:ident { $($(#[$doc:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$meta])*
        pub(crate) struct $name {
            $($(#[$doc])* pub $field: $type,)*
        }

        impl $crate::save::Record for $name {
            const SCHEMA: u64 = {
                let schema = 0;
                $(let schema = $crate::save::codec::add_to_schema(
                    schema, stringify!($field), <$type as $crate::save::Record>::SCHEMA,
                );)*
                schema
            };

            fn write<'a>(&'a self, writer: &mut $crate::save::writer::Writer<'a>) {
                $(writer.field(stringify!($field), &self.$field);)*
            }

            fn read(reader: &mut $crate::save::reader::Reader<'_>) -> $crate::Result<Self> {
                Ok(Self { $($field: reader.field(stringify!($field))?,)* })
            }
        }
    )*};
}
pub(super) use records;

/// Implements [`Record`] for types that are `$words` words long.
macro_rules! plain {
    ($($type:ty: $words:literal, $to_words:expr, $from_words:expr;)*) => {$(
        impl Record for $type {
            fn write<'a>(&'a self, writer: &mut Writer<'a>) {
                let to_words: fn($type) -> [u32; $words] = $to_words;
                writer.words(&to_words(*self));
            }

            fn read(reader: &mut Reader<'_>) -> Result<Self> {
                let from_words: fn([u32; $words]) -> Option<$type> = $from_words;
                let mut words = reader.words($words)?;
                let words = std::array::from_fn(|_| words.next().unwrap_or_default());
                from_words(words).ok_or_else(|| reader.damage("is out of range"))
            }
        }
    )*};
}

fn split(long: u64) -> [u32; 2] {
    [long as u32, (long >> 32) as u32]
}

fn join([low, high]: [u32; 2]) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

plain! {
    bool: 1, |value| [value.into()], |[word]| (word < 2).then_some(word == 1);
    u8: 1, |value| [value.into()], |[word]| word.try_into().ok();
    u16: 1, |value| [value.into()], |[word]| word.try_into().ok();
    u32: 1, |value| [value], |[word]| Some(word);
    u64: 2, split, |words| Some(join(words));
    usize: 2, |value| split(value as u64), |words| join(words).try_into().ok();
    f32: 1, |value| [value.to_bits()], |[word]| Some(f32::from_bits(word));
    f64: 2, |value| split(value.to_bits()), |words| Some(f64::from_bits(join(words)));
    Vec3: 3, |value| value.to_array().map(f32::to_bits), |words| Some(words.map(f32::from_bits).into());
    Vec3A: 3, |value| value.to_array().map(f32::to_bits), |words| Some(words.map(f32::from_bits).into());
    Vec4: 4, |value| value.to_array().map(f32::to_bits), |words| Some(words.map(f32::from_bits).into());
    DVec3: 6, |value| bytemuck::cast(value.to_array().map(f64::to_bits).map(split)),
        |words| Some(bytemuck::cast::<_, [_; 3]>(words).map(join).map(f64::from_bits).into());
    Entity: 2, |value| [value.id(), ids::generation(value)], |[id, generation]| ids::entity(id, generation);
}

impl Record for String {
    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.bytes(self.as_bytes());
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        Self::from_utf8(reader.bytes()?).map_err(|_| reader.damage("is not text"))
    }
}

/// A string of bytes that the save format does not interpret.
pub(crate) struct Bytes(pub Vec<u8>);

impl Record for Bytes {
    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.bytes(&self.0);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        reader.bytes().map(Self)
    }
}

/// A long list of words that is the whole of its column, so it cannot be within another list.
#[derive(Default)]
pub(crate) struct Words(pub Vec<u32>);

impl Record for Words {
    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.whole_column(&self.0);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let mut words = Vec::new();
        words.try_reserve_exact(reader.remaining())?;
        words.extend(reader.words(reader.remaining())?);
        Ok(Self(words))
    }
}

/// A choice is saved by its name, so its variants can be put in any order.
impl<T: Choice> Record for T {
    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.shared(self.index(), |writer| writer.bytes(self.name().as_bytes()));
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        reader.variant(|name| Some(T::NAMES.iter().find(|choice| choice.0 == name)?.1))
    }
}

impl<T: Record> Record for Option<T> {
    const SCHEMA: u64 = T::SCHEMA;

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.words(&[self.is_some().into()]);
        self.iter().for_each(|value| value.write(writer));
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        reader.option(T::read)
    }
}

impl<T: Record> Record for Vec<T> {
    const SCHEMA: u64 = T::SCHEMA;

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.words(&[self.len() as u32]);
        self.iter().for_each(|item| item.write(writer));
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        reader.list(T::read)
    }
}

impl<A: Record, B: Record> Record for (A, B) {
    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        self.0.write(writer);
        self.1.write(writer);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        Ok((A::read(reader)?, B::read(reader)?))
    }
}

impl<T: Record> Record for Arc<T> {
    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        T::write(self, writer);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        T::read(reader).map(Self::new)
    }
}

impl<T: Record + 'static> Record for Shared<T> {
    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.shared(self.address(), |writer| T::write(self, writer));
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        reader.shared(|reader| T::read(reader).map(Self::new))
    }
}

impl<T: Record> SettingSource<T, Error> for Reader<'_> {
    fn read_setting(&mut self, name: &'static str, value: &mut T) -> Result<()> {
        *value = self.field(name)?;
        Ok(())
    }
}

impl<'a, T: Record> SettingSink<'a, T> for Writer<'a> {
    fn write_setting(&mut self, name: &'static str, value: &'a T) {
        self.field(name, value);
    }
}
