//! [`State`] for numbers, vectors, entities, columns and the containers of the standard library.

use std::collections::VecDeque;

use glam::{DVec3, Vec3, Vec3A, Vec4};
use hecs::Entity;

use super::{LaneState, State, Visitor, copied_by_clone};
use crate::lanes::{Column, Column3};

/// Implements `State` for `Copy` types, from how one value is shown and, optionally, a whole slice.
macro_rules! plain {
    ($($type:ty: |$value:ident, $visitor:ident| $walk:expr $(, |$items:ident| $walk_all:expr)?;)*) => {$(
        impl State for $type {
            copied_by_clone!();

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
        }
    )*};
}

plain! {
    (): |_nothing, _visitor| {};
    bool: |value, visitor| visitor.words(&[value.into()]);
    u8: |value, visitor| visitor.words(&[value.into()]);
    u16: |value, visitor| visitor.words(&[value.into()]);
    u32: |value, visitor| visitor.words(&[value]), |items| visitor.words(items);
    u64: |value, visitor| visitor.words(&[value as u32, (value >> 32) as u32]);
    usize: |value, visitor| (value as u64).walk(visitor);
    f32: |value, visitor| visitor.floats(&[value]), |items| visitor.floats(items);
    f64: |value, visitor| value.to_bits().walk(visitor);
    Vec3: |value, visitor| visitor.floats(&value.to_array());
    Vec3A: |value, visitor| visitor.floats(&value.to_array());
    Vec4: |value, visitor| visitor.floats(&value.to_array());
    DVec3: |value, visitor| value.to_array().walk(visitor);
    Entity: |value, visitor| visitor.entity(value);
    Column: |value, visitor| visitor.floats(&value.0);
}

impl<T: State> State for Option<T> {
    fn duplicate(&self) -> Self {
        self.as_ref().map(T::duplicate)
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
}

impl<T: State> State for Box<T> {
    fn duplicate(&self) -> Self {
        Box::new(T::duplicate(self))
    }

    fn copy_from(&mut self, other: &Self) {
        T::copy_from(self, other);
    }

    fn walk(&self, visitor: &mut dyn Visitor) {
        T::walk(self, visitor);
    }
}

impl<T: State, const N: usize> State for [T; N] {
    fn duplicate(&self) -> Self {
        self.each_ref().map(T::duplicate)
    }

    #[inline]
    fn copy_from(&mut self, other: &Self) {
        T::copy_slice(self, other);
    }

    fn walk(&self, visitor: &mut dyn Visitor) {
        T::walk_slice(self, visitor);
    }
}

impl<A: State, B: State> State for (A, B) {
    fn duplicate(&self) -> Self {
        (self.0.duplicate(), self.1.duplicate())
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
}

impl<T: State> State for Vec<T> {
    fn duplicate(&self) -> Self {
        self.iter().map(T::duplicate).collect()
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
}

impl<T: State> State for VecDeque<T> {
    fn duplicate(&self) -> Self {
        self.iter().map(T::duplicate).collect()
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
}

impl LaneState for Column {
    fn walk_lane(&self, lane: usize, visitor: &mut dyn Visitor) {
        self.0[lane].walk(visitor);
    }
}

impl LaneState for Column3 {
    fn walk_lane(&self, lane: usize, visitor: &mut dyn Visitor) {
        self.get(lane).walk(visitor);
    }
}

impl<T: LaneState, const N: usize> LaneState for [T; N] {
    fn walk_lane(&self, lane: usize, visitor: &mut dyn Visitor) {
        self.iter().for_each(|column| column.walk_lane(lane, visitor));
    }
}
