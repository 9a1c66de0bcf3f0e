//! The kernel that keeps bubbles out of solids.

use glam::Vec3;

use crate::bubble::motion::Kinematics;
use crate::collision::{PlacedSolid, Surface};
use crate::lanes::{Column3, Float, Group, Lanes, Mask, V3};
use crate::pose::Movement;

/// Leaving one solid can lead into another. Each round then pushes further out than the last, and a
/// bubble that is still inside after all rounds pops.
const ROUNDS: usize = 7;
/// How far outside the surface a bubble is put in the first round, in metres.
const SKIN: f32 = 2e-5;

#[derive(Clone, Copy)]
pub(crate) enum Wall {
    Solid { solid: PlacedSolid, bound_squared: f32 },
    Seabed { height: f32 },
}

/// A solid at one instant.
#[derive(Clone, Copy)]
pub(crate) struct Obstacle {
    wall: Wall,
    centre: Vec3,
    velocity: Vec3,
    /// In rad/s.
    spin: Vec3,
    /// Whether the page's bubbles come out of this solid.
    pub is_source: bool,
}

impl Obstacle {
    pub fn still(wall: Wall) -> Self {
        Self { wall, centre: Vec3::ZERO, velocity: Vec3::ZERO, spin: Vec3::ZERO, is_source: false }
    }

    /// A solid at the end of a movement that took `duration`.
    pub fn moving(
        solid: &PlacedSolid,
        Movement { from, to }: &Movement,
        duration: f32,
        is_source: bool,
    ) -> Self {
        let (mut solid, bound) = (*solid, 1.001 * solid.bounding_radius());
        solid.pose = *to;
        // For a small turn, the cross products of the three axes before and after add up to twice
        // the turn.
        let before = from.frame();
        let after = to.frame();
        let turn = before.forward.cross(after.forward)
            + before.up.cross(after.up)
            + before.right().cross(after.right());
        let per_second = if duration > 1e-6 { duration.recip() } else { 0.0 };
        Self {
            wall: Wall::Solid { solid, bound_squared: bound * bound },
            centre: to.position,
            velocity: (to.position - from.position) * per_second,
            spin: Vec3::from(turn) * (0.5 * per_second),
            is_source,
        }
    }

    /// A bitmask of the lanes of a block that may be inside.
    #[inline(always)]
    fn candidate_lanes<L: Lanes>(&self, lanes: L, positions: &Column3) -> u32 {
        let mut near = 0;
        for at in Group::all(lanes) {
            let position = at.load3(positions);
            let is_near = match self.wall {
                Wall::Solid { bound_squared, .. } => {
                    (position - V3::splat(lanes, self.centre)).length_squared().below(bound_squared)
                }
                Wall::Seabed { height } => position.y.below(height),
            };
            near |= is_near.to_bitmask() << at.first();
        }
        near
    }

    #[inline(always)]
    fn surface<F: Float>(&self, position: V3<F>) -> Surface<F> {
        match &self.wall {
            Wall::Solid { solid, .. } => solid.surface(position),
            Wall::Seabed { height } => {
                Surface { distance: position.y - *height, normal: V3::like(position.y, Vec3::Y) }
            }
        }
    }

    /// Puts a bubble that is inside on the surface, and removes `rebound` times its inward speed.
    #[inline(always)]
    fn repel<F: Float>(
        &self,
        state: Kinematics<F>,
        surface: Surface<F>,
        rebound: F,
        skin: f32,
    ) -> Kinematics<F> {
        let Kinematics { position, velocity } = state;
        let Surface { distance, normal } = surface;
        let rounding = position.x.abs().max(position.y.abs()).max(position.z.abs()) * 4e-7;
        let position = position + normal * (rounding - distance + skin);
        let lever = position - V3::like(distance, self.centre);
        let wall_velocity =
            V3::like(distance, self.velocity) + V3::like(distance, self.spin).cross(lever);
        let inward = (velocity - wall_velocity).dot(normal).at_most(0.0);
        Kinematics { position, velocity: velocity - normal * (inward * rebound) }
    }
}

/// A block of bubbles, and bitmasks of its lanes.
pub(crate) struct ContactBlock<'a> {
    pub positions: &'a mut Column3,
    pub velocities: &'a mut Column3,
    /// The lanes that are alive and already born.
    pub present: u32,
    /// The lanes that are still inside the solid that they come out of.
    pub inside_source: u32,
}

/// Bitmasks of the lanes of a block.
#[derive(Clone, Copy, Default)]
pub(crate) struct ContactResult {
    pub touched: u32,
    pub popped: u32,
    /// The lanes of [`ContactBlock::inside_source`] that are still inside.
    pub inside_source: u32,
}

/// Puts the bubbles that are inside obstacles on their surfaces. `row` gives the lanes' contact
/// rows.
#[inline(always)]
pub(crate) fn collide<L: Lanes>(
    lanes: L,
    obstacles: &[Obstacle],
    contact_block: ContactBlock<'_>,
    row: impl Fn(Group<L>) -> [L::Float; 4],
) -> ContactResult {
    let ContactBlock { positions, velocities, present, inside_source } = contact_block;
    let mut outcome =
        ContactResult { inside_source: inside_source & !present, ..ContactResult::default() };
    let mut unsure = present;
    let mut skin = SKIN;
    for _ in 0..ROUNDS {
        let mut moved = 0;
        for obstacle in obstacles {
            let near = obstacle.candidate_lanes(lanes, positions) & unsure & !outcome.popped;
            for at in Group::all(lanes) {
                if !at.has_any_of(near) {
                    continue;
                }
                let state =
                    Kinematics { position: at.load3(positions), velocity: at.load3(velocities) };
                let surface = obstacle.surface(state.position);
                let [rebound, pops, passes, _] = row(at);
                let is_inside = surface.distance.below(0.0) & passes.below(0.5);
                let mut inside = is_inside.to_bitmask() << at.first() & near;
                if obstacle.is_source {
                    outcome.inside_source |= inside & inside_source;
                    inside &= !inside_source;
                }
                if inside != 0 {
                    let Kinematics { position, velocity } =
                        obstacle.repel(state, surface, rebound, skin);
                    at.store3_where(at.mask(inside), positions, position);
                    at.store3_where(at.mask(inside), velocities, velocity.flushed());
                    outcome.popped |= pops.above(0.5).to_bitmask() << at.first() & inside;
                    moved |= inside;
                }
            }
        }
        outcome.touched |= moved;
        unsure = if obstacles.len() > 1 { moved & !outcome.popped } else { 0 };
        skin *= 5.0;
        if unsure == 0 {
            break;
        }
    }
    outcome.popped |= unsure;
    outcome
}
