//! The choices and lists that describe an [`Emitter`]'s bubbles.

use std::sync::Arc;

use super::Emitter;
use crate::error::{Result, check_range, require};
use crate::limits::MAX_CURVE_KEYS;
use crate::state::{Loaded, Reader, State, Visitor, state, state_enum};

/// Where an emitter's bubbles are born: evenly over a length, an area or a volume about its offset.
/// Its `size` gives the half extents, along its parent's axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Shape {
    /// All at the offset.
    #[default]
    Point,
    /// Along X.
    Line,
    /// Throughout a box.
    Box,
    /// On a circle or an ellipse in the XZ plane.
    Ring,
    /// Within one.
    Disc,
    /// On the skin of a sphere or an ellipsoid.
    Sphere,
    /// Within one.
    Ball,
}

/// What lifts a bubble.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rise {
    /// The emitter's `acceleration`.
    #[default]
    Given,
    /// Whatever brings it, through its damping, to the speed at which a real bubble of its radius at
    /// birth rises: 5.5 cm/s at 0.25 mm, about 24 from 1.2 to 5 mm, and 70 at 50 mm.
    Physical,
}

/// What a bubble does where it meets a [`Solid`](crate::Solid).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Contact {
    /// It loses the part of its velocity that leads inward.
    #[default]
    Slide,
    /// That part is reversed, times the emitter's `bounce`.
    Bounce,
    /// It ends.
    Pop,
    /// It goes through.
    Pass,
}

state_enum!(Shape { Point = 0, Line = 1, Box = 2, Ring = 3, Disc = 4, Sphere = 5, Ball = 6 });
state_enum!(Rise { Given = 0, Physical = 1 });
state_enum!(Contact { Slide = 0, Bounce = 1, Pop = 2, Pass = 3 });

/// A value at a share of a bubble's life.
pub(crate) type Key<T> = (f32, T);

pub(super) fn check_curve<T>(
    field: &'static str,
    keys: &[Key<T>],
    check_value: impl Fn(&T) -> Result<()>,
) -> Result<()> {
    let problem = format_args!("must have from 1 to {MAX_CURVE_KEYS} keys, not {}", keys.len());
    if !(1..=MAX_CURVE_KEYS).contains(&keys.len()) {
        return require(false, field, &problem.to_string());
    }
    for (share, value) in keys {
        check_range(field, *share, 0.0, 1.0).and(check_value(value))?;
    }
    let is_in_order = keys.is_sorted_by_key(|(share, _)| share);
    require(is_in_order, field, "must have its keys in order, from birth at 0 to death at 1")
}

/// What a bubble turns into.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Children {
    pub count: usize,
    pub emitter: Emitter,
}

state!(Children { count, emitter });

/// For the rare, large parts of an emitter, so that copying one for each torpedo stays cheap.
impl<T: State> State for Arc<T> {
    fn blank() -> Self {
        Self::new(T::blank())
    }

    fn copy_from(&mut self, other: &Self) {
        self.clone_from(other);
    }

    fn duplicate(&self) -> Self {
        self.clone()
    }

    fn walk(&self, visitor: &mut dyn Visitor) {
        T::walk(self, visitor);
    }

    fn load(&mut self, reader: &mut Reader<'_>) -> Loaded {
        reader.value().map(|value| *self = Self::new(value))
    }
}
