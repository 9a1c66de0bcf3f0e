//! Showing a visitor what a user's `Hash` writes, alike for 32-bit and 64-bit targets.

use std::hash::Hasher;

use super::{State, Visitor};

pub(crate) struct PortableHasher<'a> {
    visitor: &'a mut dyn Visitor,
    /// The `usize` that was written last, if nothing has been since. A slice writes its length first.
    length: Option<usize>,
}

impl<'a> PortableHasher<'a> {
    pub fn new(visitor: &'a mut dyn Visitor) -> Self {
        Self { visitor, length: None }
    }

    /// Leaves out a high word that only extends the low one, with zeros or with its sign. A `usize` or
    /// an `isize` that fits 32 bits then gives the same on every target, and so does `usize::MAX`.
    fn number(&mut self, value: u64) {
        let low = value as u32;
        let fits = value == u64::from(low) || value as i64 == i64::from(low as i32);
        if fits {
            low.walk(self.visitor)
        } else {
            value.walk(self.visitor)
        }
        self.length = None;
    }
}

macro_rules! numbers {
    ($($method:ident: $type:ty),*) => {$(
        fn $method(&mut self, value: $type) {
            self.number(value as u64);
        }
    )*};
}

impl Hasher for PortableHasher<'_> {
    fn finish(&self) -> u64 {
        0
    }

    /// A slice of integers comes as its bytes in memory, and only its length tells how wide they are.
    fn write(&mut self, bytes: &[u8]) {
        match self
            .length
            .take()
            .map(|length| [4, 8].map(|width| length.checked_mul(width) == Some(bytes.len())))
        {
            Some([true, _]) => bytes
                .as_chunks()
                .0
                .iter()
                .for_each(|&item| self.write_u32(u32::from_ne_bytes(item))),
            Some([_, true]) => bytes
                .as_chunks()
                .0
                .iter()
                .for_each(|&item| self.write_u64(u64::from_ne_bytes(item))),
            _ => u8::walk_slice(bytes, self.visitor),
        }
    }

    fn write_usize(&mut self, value: usize) {
        self.number(value as u64);
        self.length = Some(value);
    }

    fn write_u64(&mut self, value: u64) {
        self.number(value);
    }

    numbers!(write_u16: u16, write_u32: u32, write_isize: isize);
}
