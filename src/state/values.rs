//! [`State`] for numbers, vectors, entities, columns and the containers of the standard library.

use std::collections::VecDeque;

use glam::{DVec3, Vec3, Vec3A, Vec4};
use hecs::Entity;
use smallvec::SmallVec;

use super::{LaneState, Loaded, Reader, State, Visitor};
use crate::lanes::{Column, Column3};

/// For a `Copy` type: its blank, how it is shown, and how it is read.
macro_rules! plain {
    ($($type:ty = $blank:expr, |$value:ident, $visitor:ident| $walk:expr, |$reader:ident| $load:expr
        $(, all |$items:ident| $walk_all:expr)?;)*) => {$(
        impl State for $type {
            fn blank() -> Self {
                $blank
            }

            #[inline]
            fn copy_from(&mut self, other: &Self) {
                *self = *other;
            }

            fn copy_slice(to: &mut [Self], from: &[Self]) {
                to.copy_from_slice(from);
            }

            fn walk(&self, $visitor: &mut dyn Visitor) {
                let $value = *self;
                $walk
            }

            $(fn walk_slice($items: &[Self], $visitor: &mut dyn Visitor) {
                $walk_all
            })?

            fn load(&mut self, $reader: &mut Reader<'_>) -> Loaded {
                *self = $load;
                Ok(())
            }
        }
    )*};
}

plain! {
    () = (), |_nothing, _visitor| {}, |_reader| ();
    bool = false, |value, visitor| visitor.words(&[value.into()]), |reader| reader.word()? != 0;
    u8 = 0, |value, visitor| visitor.words(&[value.into()]), |reader| reader.word()? as u8;
    u16 = 0, |value, visitor| visitor.words(&[value.into()]), |reader| reader.word()? as u16;
    u32 = 0, |value, visitor| visitor.words(&[value]), |reader| reader.word()?,
        all |items| visitor.words(items);
    i32 = 0, |value, visitor| visitor.words(&[value as u32]), |reader| reader.word()? as i32;
    u64 = 0, |value, visitor| visitor.words(&[value as u32, (value >> 32) as u32]),
        |reader| reader.long()?;
    i64 = 0, |value, visitor| (value as u64).walk(visitor), |reader| reader.long()? as i64;
    usize = 0, |value, visitor| (value as u64).walk(visitor),
        |reader| reader.long()?.try_into().unwrap_or(usize::MAX);
    f32 = 0.0, |value, visitor| visitor.floats(&[value]), |reader| f32::from_bits(reader.word()?),
        all |items| visitor.floats(items);
    f64 = 0.0, |value, visitor| value.to_bits().walk(visitor),
        |reader| f64::from_bits(reader.long()?);
    Vec3 = Vec3::ZERO, |value, visitor| visitor.floats(&value.to_array()),
        |reader| reader.floats::<3>()?.into();
    Vec3A = Vec3A::ZERO, |value, visitor| visitor.floats(&value.to_array()),
        |reader| reader.floats::<3>()?.into();
    Vec4 = Vec4::ZERO, |value, visitor| visitor.floats(&value.to_array()),
        |reader| reader.floats::<4>()?.into();
    DVec3 = DVec3::ZERO, |value, visitor| value.to_array().walk(visitor),
        |reader| reader.value::<[f64; 3]>()?.into();
    Entity = Entity::DANGLING, |value, visitor| visitor.entity(value), |reader| reader.entity()?;
    Column = Column::default(), |value, visitor| visitor.floats(&value.0),
        |reader| Column(reader.floats()?), all |items| visitor.floats(bytemuck::cast_slice(items));
    Column3 = Column3::default(), |value, visitor| value.0.walk(visitor),
        |reader| Column3(reader.value()?), all |items| visitor.floats(bytemuck::cast_slice(items));
}

impl<T: State> State for Option<T> {
    fn blank() -> Self {
        None
    }

    #[inline]
    fn copy_from(&mut self, other: &Self) {
        match (self, other) {
            (Some(value), Some(other)) => value.copy_from(other),
            (this, other) => *this = other.as_ref().map(T::duplicate),
        }
    }

    fn walk(&self, visitor: &mut dyn Visitor) {
        self.is_some().walk(visitor);
        self.iter().for_each(|value| value.walk(visitor));
    }

    fn load(&mut self, reader: &mut Reader<'_>) -> Loaded {
        *self = if reader.value()? { Some(reader.value()?) } else { None };
        Ok(())
    }
}

impl<T: State> State for Box<T> {
    fn blank() -> Self {
        Box::new(T::blank())
    }

    fn copy_from(&mut self, other: &Self) {
        T::copy_from(self, other);
    }

    fn walk(&self, visitor: &mut dyn Visitor) {
        T::walk(self, visitor);
    }

    fn load(&mut self, reader: &mut Reader<'_>) -> Loaded {
        T::load(self, reader)
    }
}

impl<T: State, const N: usize> State for [T; N] {
    fn blank() -> Self {
        std::array::from_fn(|_| T::blank())
    }

    #[inline]
    fn copy_from(&mut self, other: &Self) {
        T::copy_slice(self, other);
    }

    fn walk(&self, visitor: &mut dyn Visitor) {
        T::walk_slice(self, visitor);
    }

    fn load(&mut self, reader: &mut Reader<'_>) -> Loaded {
        self.iter_mut().try_for_each(|item| item.load(reader))
    }
}

impl<A: State, B: State> State for (A, B) {
    fn blank() -> Self {
        (A::blank(), B::blank())
    }

    #[inline]
    fn copy_from(&mut self, other: &Self) {
        self.0.copy_from(&other.0);
        self.1.copy_from(&other.1);
    }

    fn walk(&self, visitor: &mut dyn Visitor) {
        self.0.walk(visitor);
        self.1.walk(visitor);
    }

    fn load(&mut self, reader: &mut Reader<'_>) -> Loaded {
        self.0.load(reader)?;
        self.1.load(reader)
    }
}

/// For a list that derefs to a slice.
macro_rules! list {
    ($([$($parameters:tt)*] $type:ty;)*) => {$(
        impl<$($parameters)*> State for $type {
            fn blank() -> Self {
                Self::new()
            }

            fn copy_from(&mut self, other: &Self) {
                self.truncate(other.len());
                let (kept, added) = other.split_at(self.len());
                T::copy_slice(self, kept);
                self.extend(added.iter().map(T::duplicate));
            }

            fn walk(&self, visitor: &mut dyn Visitor) {
                visitor.words(&[self.len() as u32]);
                T::walk_slice(self, visitor);
            }

            fn load(&mut self, reader: &mut Reader<'_>) -> Loaded {
                self.clear();
                reader.list(|reader| reader.value().map(|item| self.push(item)))
            }
        }
    )*};
}

list! {
    [T: State] Vec<T>;
    [T: State, A: smallvec::Array<Item = T>] SmallVec<A>;
}

impl<T: State> State for VecDeque<T> {
    fn blank() -> Self {
        Self::new()
    }

    fn copy_from(&mut self, other: &Self) {
        self.truncate(other.len());
        self.iter_mut().zip(other).for_each(|(to, from)| to.copy_from(from));
        self.extend(other.iter().skip(self.len()).map(T::duplicate));
    }

    fn walk(&self, visitor: &mut dyn Visitor) {
        visitor.words(&[self.len() as u32]);
        self.iter().for_each(|item| item.walk(visitor));
    }

    fn load(&mut self, reader: &mut Reader<'_>) -> Loaded {
        self.clear();
        reader.list(|reader| reader.value().map(|item| self.push_back(item)))
    }
}

impl LaneState for Column {
    fn walk_lane(&self, lane: usize, visitor: &mut dyn Visitor) {
        self.0[lane].walk(visitor);
    }

    fn load_lane(&mut self, lane: usize, reader: &mut Reader<'_>) -> Loaded {
        self.0[lane].load(reader)
    }
}

impl LaneState for Column3 {
    fn walk_lane(&self, lane: usize, visitor: &mut dyn Visitor) {
        self.get(lane).walk(visitor);
    }

    fn load_lane(&mut self, lane: usize, reader: &mut Reader<'_>) -> Loaded {
        self.0.load_lane(lane, reader)
    }
}

impl<T: LaneState, const N: usize> LaneState for [T; N] {
    fn walk_lane(&self, lane: usize, visitor: &mut dyn Visitor) {
        self.iter().for_each(|column| column.walk_lane(lane, visitor));
    }

    fn load_lane(&mut self, lane: usize, reader: &mut Reader<'_>) -> Loaded {
        self.iter_mut().try_for_each(|column| column.load_lane(lane, reader))
    }
}
