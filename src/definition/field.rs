//! A local flow of the water.

use glam::Vec3;

use crate::error::{Result, check_range, check_vector};
use crate::limits::{MAX_DISTANCE, MAX_SPEED};
use crate::state::{state, state_enum};

/// How a [`Field`] moves the water, with **u** its parent's up and **r** the way from its centre.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FieldKind {
    /// Along **u**. Its strength is in m/s.
    Jet,
    /// Round **u**, as **u** × **r**. Its strength is in rad/s.
    Vortex,
    /// Toward its centre, as −**r**. Its strength is in 1/s, and a negative one makes it a source.
    Sink,
}

/// A local flow that adds to the water's velocity, and so carries bubbles through their damping. It is
/// strongest at its centre, and fades as (1 − r² / range²)² to nothing at its range.
/// Mount it with [`Sim::add_field`](crate::Sim::add_field).
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub(crate) kind: FieldKind,
    pub(crate) strength: f32,
    pub(crate) range: f32,
    pub(crate) offset: Vec3,
}

impl Field {
    /// A field of strength 1 and range 10 m.
    pub fn new(kind: FieldKind) -> Self {
        Self { kind, strength: 1.0, range: 10.0, offset: Vec3::ZERO }
    }

    setters! {
        /// How it moves the water.
        kind: FieldKind,
        /// In the unit of its kind. Default 1.
        strength: f32,
        /// In metres, from 1 mm. Default 10.
        range: f32,
        /// Where its centre is, in its parent's frame. Default 0.
        offset: impl Into<Vec3>,
    }

    getters! {
        get_kind: kind -> FieldKind,
        get_strength: strength -> f32,
        get_range: range -> f32,
        get_offset: offset -> Vec3,
    }

    pub(crate) fn validate(&self) -> Result<()> {
        check_range("strength", self.strength, -MAX_SPEED, MAX_SPEED)?;
        check_range("range", self.range, 1e-3, MAX_DISTANCE)?;
        check_vector("offset", self.offset, MAX_DISTANCE)
    }
}

state_enum!(FieldKind { Jet = 0, Vortex = 1, Sink = 2 });
state!(Field { kind, strength, range, offset } blank(Field::new(FieldKind::Jet))
    after_load(Field::validate));
