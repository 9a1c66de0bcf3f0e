//! The water's velocity in a field. A new kind of field is one arm in each match here.

use glam::Vec3;

use crate::definition::{Field, FieldKind};
use crate::lanes::{Column3, Float, Group, Lanes, V3};

/// The greatest of `x (1 − x²)²`.
const PEAK_OF_THE_FALLOFF: f32 = 0.287;

/// A field at one instant.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LocalFlow {
    kind: FieldKind,
    strength: f32,
    pub range: f32,
    pub centre: Vec3,
    pub up: Vec3,
}

impl LocalFlow {
    pub fn new(&Field { kind, strength, range, .. }: &Field, centre: Vec3, up: Vec3) -> Self {
        Self { kind, strength, range, centre, up }
    }

    /// The greatest speed that the field gives the water.
    pub fn top_speed(&self) -> f32 {
        match self.kind {
            FieldKind::Jet => self.strength.abs(),
            FieldKind::Vortex | FieldKind::Sink => {
                self.strength.abs() * self.range * PEAK_OF_THE_FALLOFF
            }
        }
    }

    /// About how fast the flow can change around a bubble that it carries, in 1/s.
    pub fn change_rate(&self) -> f32 {
        match self.kind {
            FieldKind::Jet => 2.0 * self.strength.abs() / self.range,
            FieldKind::Vortex | FieldKind::Sink => self.strength.abs(),
        }
    }

    #[inline(always)]
    pub fn velocity_at<F: Float>(&self, place: V3<F>) -> V3<F> {
        let r = place - V3::like(place.x, self.centre);
        let up = V3::like(place.x, self.up);
        let per_range_squared = (self.range * self.range).recip();
        let falloff =
            (place.x.constant(1.0) - r.length_squared() * per_range_squared).at_least(0.0);
        let pattern = match self.kind {
            FieldKind::Jet => up,
            FieldKind::Vortex => up.cross(r),
            FieldKind::Sink => -r,
        };
        pattern * (falloff * falloff * self.strength)
    }

    /// Adds the field's flow at each of `places` to `velocities`.
    #[inline(always)]
    pub fn add_to<L: Lanes>(self, lanes: L, places: &[Column3], velocities: &mut [Column3]) {
        for (place, velocity) in places.iter().zip(velocities) {
            for at in Group::all(lanes) {
                at.store3(velocity, at.load3(velocity) + self.velocity_at(at.load3(place)));
            }
        }
    }
}
