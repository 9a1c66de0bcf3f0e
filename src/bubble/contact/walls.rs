//! The walls that a page can meet in an interval.

use glam::Vec3;
use hecs::Entity;
use smallvec::SmallVec;

use crate::bubble::water::influences::{FEW_SOLIDS, Influences, Interval, NearWalls};
use crate::collision::{PlacedSolid, Terrain};
use crate::lanes::{Column, Column3, Float, Group, Lanes, Mask, V3};

/// In metres: a bubble that slides over a crest or round a curve may cut it by this much.
pub(super) const DEEPEST_CUT: f32 = 0.01;
/// In metres. A stuck bubble that is at rest holds within this of its wall, so that a shift of the origin,
/// which changes the rounding, does not let it go.
pub(super) const GRIP_AT_REST: f32 = 3e-3;
/// In metres. Another wall can move a bubble by its own move plus a cut, so a solid within that is near.
pub(super) const NEAR: f32 = DEEPEST_CUT + GRIP_AT_REST;

/// A height above the seabed that rounding cannot take away, in metres.
#[inline(always)]
pub(super) fn seabed_skin(height: f32) -> f32 {
    2e-5 + 1e-6 * height.abs()
}

/// How near a wall a sticky bubble must be to be stuck to it.
#[inline(always)]
pub(super) fn grip<F: Float>(skin: F, is_at_rest: F::Mask) -> F {
    skin * 4.0 + skin.constant(GRIP_AT_REST).when(is_at_rest, skin.constant(0.0))
}

/// A solid over an interval.
pub(super) struct Obstacle {
    pub solid: PlacedSolid,
    /// A bubble that ends further than this from the centre, plus its own move, has not come near.
    pub reach: f32,
    pub deepest_cut: f32,
    /// Whether the page's bubbles come out of this solid.
    pub is_source: bool,
}

#[derive(Default)]
pub(crate) struct Walls {
    pub(super) obstacles: SmallVec<[Obstacle; FEW_SOLIDS]>,
    pub(super) are_scattered: bool,
    pub(super) has_seabed: bool,
    pub(super) has_terrain: bool,
    pub(super) interval: Interval,
    pub(super) source_solid: Option<Entity>,
    has_any: bool,
}

impl Walls {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        !self.has_any
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.has_any = false;
    }

    #[inline(always)]
    pub fn lists_solids(&self) -> bool {
        !self.obstacles.is_empty()
    }

    #[inline(always)]
    pub fn has_source(&self) -> bool {
        self.source_solid.is_some()
    }

    /// The terrain, if the page can reach it.
    #[inline(always)]
    pub(super) fn terrain<'a>(&self, influences: &'a Influences) -> Option<&'a Terrain> {
        influences.terrain.as_ref().filter(|_| self.has_terrain)
    }

    /// Places the walls for an interval, for bubbles that come out of `source_solid`.
    pub fn set(
        &mut self,
        influences: &Influences,
        near: &NearWalls<'_>,
        interval: Interval,
        source_solid: Option<Entity>,
    ) {
        self.obstacles.clear();
        self.obstacles.extend(near.solids.iter().map(|solid| {
            let solid = solid.during(interval.from, interval.to);
            let travel = solid.motion.shift.abs().element_sum()
                + solid.motion.longest_swing(solid.pose.position, 0.0);
            let rounding = 2.0 * NEAR + 1e-5 * solid.pose.position.abs().max_element();
            let margin = if solid.motion.turns() { 1.1 } else { 1.001 };
            Obstacle {
                reach: margin * (solid.bounding_radius() + travel) + rounding,
                // A cut must never reach the middle, from where the nearest face is the far one.
                deepest_cut: DEEPEST_CUT.min(0.25 * solid.inner_radius()),
                is_source: influences.is_source(&solid, source_solid),
                solid,
            }
        }));
        self.are_scattered = near.are_scattered;
        self.has_seabed = near.has_seabed;
        self.has_terrain = near.has_terrain;
        self.interval = interval;
        self.source_solid = source_solid;
        self.has_any = !near.is_empty();
    }
}

/// What each bubble of a block does at a wall, as bitmasks. The other lanes slide.
#[derive(Clone, Copy, Default)]
pub(crate) struct Responses {
    pub bounces: u32,
    pub pops: u32,
    pub passes: u32,
    pub sticks: u32,
}

/// A block of bubbles over an interval, and bitmasks of its lanes.
pub(crate) struct ContactBlock<'a> {
    /// Each bubble as the interval began, or at its birth.
    pub start_positions: &'a Column3,
    pub start_velocities: &'a Column3,
    /// Each bubble at the end: first as if there were no walls, and then as they leave it.
    pub positions: &'a mut Column3,
    pub velocities: &'a mut Column3,
    /// The seconds for which each has moved.
    pub elapsed: &'a Column,
    pub responses: Responses,
    /// The lanes that are alive and already born.
    pub present: u32,
    /// The sticky lanes that were born in the interval, and so cannot be stuck yet.
    pub newborn: u32,
    /// The lanes that have yet to leave the solid that they come out of.
    pub inside_source: u32,
}

/// Bitmasks of the lanes of a block.
#[derive(Clone, Copy, Default)]
pub(crate) struct Contacts {
    pub touched: u32,
    /// The lanes that must be followed one at a time. Their ends are undefined.
    pub unsettled: u32,
    /// The lanes of [`ContactBlock::inside_source`] that are still inside.
    pub inside_source: u32,
}

impl ContactBlock<'_> {
    /// Moves some lanes by `lift` times a normal, and takes `inward` times it from their velocities. The
    /// others get a change of zero, because a store under a mask is very slow on some CPUs.
    #[inline(always)]
    pub(super) fn correct<L: Lanes>(
        &mut self,
        at: Group<L>,
        lanes: u32,
        normal: V3<L::Float>,
        lift: L::Float,
        inward: L::Float,
    ) {
        let mask = at.mask(lanes);
        let normal = normal.when(mask, V3::splat(at.lanes, Vec3::ZERO));
        let [lift, inward] = [lift.when(mask, at.splat(0.0)), inward.when(mask, at.splat(0.0))];
        at.store3(self.positions, at.load3(self.positions) + normal * lift);
        at.store3(self.velocities, at.load3(self.velocities) - normal * inward);
    }

    /// A bitmask of the lanes that slide on a wall that they have sunk into, given how fast they moved
    /// away from it at the start and at the end. One that bounces does so too if it was lying on the wall.
    #[inline(always)]
    pub(super) fn sliding<F: Float>(
        &self,
        first: usize,
        was_on_wall: F::Mask,
        before: F,
        after: F,
    ) -> u32 {
        let Responses { bounces, pops, sticks, .. } = self.responses;
        if bounces == 0 {
            return !(pops | sticks);
        }
        let was_resting = was_on_wall & (before.abs() * 4.0).le(after.abs());
        !(bounces | pops | sticks) | bounces & was_resting.to_bitmask() << first
    }
}
