//! Where a camera may be: within its bounds, above the ground and below the surface.

use glam::Vec3;

use super::settings::SettingColumns;
use super::view::Roll;
use crate::collision::Terrain;
use crate::definition::{Camera, Water};
use crate::lanes::{Float, Group, Lanes, Scalar, V3, sin_cos};

/// The fastest that a camera rolls toward its up, in rad/s.
const ROLL_RATE: f32 = 4.0;
/// A roll limit that never binds, as its cosine is below that of any angle.
pub(super) const ANY_ROLL: Roll = Roll { sin: 0.0, cos: -2.0 };
/// In metres: the least height above the terrain that keeps it from filling the picture.
const CLEARANCE: f32 = 0.25;

/// The duration of a step, and the heights that cameras must stay between.
#[derive(Clone, Copy)]
pub(crate) struct StepLimits<'a> {
    pub duration: f32,
    pub(super) roll: Roll,
    floor: f32,
    ceiling: f32,
    pub(super) terrain: Option<&'a Terrain>,
}

impl<'a> StepLimits<'a> {
    pub fn new(duration: f32, water: &Water, terrain: Option<&'a Terrain>) -> Self {
        let (sin, cos) = sin_cos(ROLL_RATE * duration);
        let roll = if ROLL_RATE * duration < 3.0 { Roll { sin, cos } } else { ANY_ROLL };
        Self { duration, roll, floor: water.floor(), ceiling: water.ceiling(), terrain }
    }

    /// The nearest places that are allowed. The water comes before the bounds.
    #[inline(always)]
    pub(super) fn confine<L: Lanes>(
        &self,
        at: Group<L>,
        settings: &SettingColumns,
        position: V3<L::Float>,
    ) -> V3<L::Float> {
        self.in_water(
            at.lanes,
            position.max(at.load3(&settings.bounds[0])).min(at.load3(&settings.bounds[1])),
        )
    }

    /// [`confine`](Self::confine) for one camera.
    pub(super) fn confine_one(&self, camera: &Camera, position: Vec3) -> Vec3 {
        let bounded = camera.bounds.map_or(position, |(min, max)| position.max(min).min(max));
        self.in_water(Scalar, bounded.into()).into()
    }

    #[inline(always)]
    pub(super) fn in_water<L: Lanes>(&self, lanes: L, mut position: V3<L::Float>) -> V3<L::Float> {
        position.y = position.y.within(self.floor, self.ceiling);
        if let Some(terrain) = self.terrain {
            position.y =
                position.y.max(terrain.facet(lanes, position.x, position.z).height + CLEARANCE);
        }
        position
    }
}
