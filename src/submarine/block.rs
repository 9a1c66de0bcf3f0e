//! The layout of submarines in lanes.

use bytemuck::{Pod, Zeroable};

use crate::definition::Water;
use crate::lanes::{Column, Column3, Float};
use crate::state::columns;
use crate::store::PoseColumns;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Route {
    /// 1 where the autopilot has the helm, else 0.
    pub engaged: Column,
    pub home: Column3,
    pub roam: Column,
    /// How far round its figure the wandering point is, and that figure's shape, in radians.
    pub angle: Column,
    pub skew: Column,
    /// The course that takes the hull clear of a solid, and the seconds for which the autopilot
    /// still holds it.
    pub escape: Column3,
    pub escape_for: Column,
}

/// One value for each way of turning.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Axes {
    pub pitch: Column,
    pub roll: Column,
    pub yaw: Column,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SubmarineBlock {
    pub pose: PoseColumns,
    /// Where the last substep began.
    pub start: Column3,
    /// The rounding error of the last move.
    pub residual: Column3,
    pub speed: Column,
    pub stick: Axes,
    pub throttle: Column,
    pub authority: Axes,
    pub acceleration: Column,
    pub min_speed: Column,
    pub max_speed: Column,
    pub cruise_speed: Column,
    pub min_flow: Column,
    pub radius: Column,
    /// The radius of the ball that solids stop.
    pub collision_radius: Column,
    /// What solids added to the velocity in the last substep.
    pub slide: Column3,
    /// 1 where the hull is not yet clear of something that it has bumped, else 0.
    pub is_touching: Column,
    pub route: Route,
}

/// The heights of the seabed and the surface.
#[derive(Clone, Copy)]
pub(crate) struct Depths {
    pub floor: f32,
    pub ceiling: f32,
}

impl Depths {
    pub fn of(water: &Water) -> Self {
        Self { floor: water.floor(), ceiling: water.ceiling() }
    }

    /// The least and the greatest height at which a hull is in the water.
    pub(super) fn range(self, radius: f32) -> [f32; 2] {
        [f32::MIN, f32::MAX].map(|height| self.confine(height, radius))
    }

    /// The nearest height at which a hull is in the water. A hull that is too large for the water
    /// sits midway.
    #[inline(always)]
    pub(super) fn confine<F: Float>(self, height: F, radius: F) -> F {
        let radius = radius.at_most(self.ceiling / 2.0 - self.floor / 2.0);
        height.max(radius + self.floor).min(-radius + self.ceiling)
    }
}

columns!(Route { engaged, home, roam, angle, skew, escape, escape_for });
columns!(Axes { pitch, roll, yaw });
columns!(SubmarineBlock {
    pose,
    residual,
    speed,
    stick,
    throttle,
    authority,
    acceleration,
    min_speed,
    max_speed,
    cruise_speed,
    min_flow,
    radius,
    collision_radius,
    slide,
    route
} unhashed { start, is_touching });
