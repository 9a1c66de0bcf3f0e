//! A local flow of the water.

use glam::Vec3;

use super::choice::choices;
use super::settings::{between, settings, within};
use crate::error::Result;
use crate::limits::{MAX_DISTANCE, MAX_SPEED};

choices! {
    /// How a [`Field`] moves the water, with **u** its parent's up and **r** the way from its centre.
    pub enum FieldKind {
        /// Along **u**. Its strength is in m/s.
        Jet = "jet",
        /// Round **u**, as **u** × **r**. Its strength is in rad/s.
        Vortex = "vortex",
        /// Toward its centre, as −**r**. Its strength is in 1/s, and a negative one makes it a source.
        Sink = "sink",
    }
}

settings! {
    /// A local flow that adds to the water's velocity, and so carries bubbles through their damping. It is
    /// strongest at its centre, and fades as (1 − r² / range²)² to nothing at its range.
    /// Mount it with [`Sim::add_field`](crate::Sim::add_field).
    #[derive(Clone, Debug, PartialEq)]
    pub struct Field {
        keys {
            /// How it moves the water.
            kind: FieldKind = FieldKind::Jet, set(FieldKind), get(get_kind);
            /// In the unit of its kind. Default 1.
            strength: f32 = 1.0, set(f32), get(get_strength), check(within(MAX_SPEED));
            /// In metres, from 1 mm. Default 10.
            range: f32 = 10.0, set(f32), get(get_range), check(between(1e-3, MAX_DISTANCE));
            /// Where its centre is, in its parent's frame. Default 0.
            offset: Vec3 = Vec3::ZERO,
                set(impl Into<Vec3>), get(get_offset), check(within(MAX_DISTANCE));
        }
        other {}
    }
}

impl Field {
    /// A field of strength 1 and range 10 m.
    pub fn new(kind: FieldKind) -> Self {
        Self { kind, ..Self::defaults() }
    }

    /// Checks every setting, as a simulation does when it is given these.
    pub fn validate(&self) -> Result<()> {
        self.check_each()
    }
}
