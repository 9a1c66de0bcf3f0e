//! Finding, among many moving spheres, the first that a path touches or the loudest in a cone.
//!
//! A hashed grid tells most paths in a few operations that nothing is near. A path that is too long for
//! the grid, or falls in a crowded cell, goes to a tree instead, which is fitted only in a step that
//! needs it. Both end in the same exact test, and ties go by seniority, so no result depends on which
//! was used.

mod grid;
mod tree;

use std::sync::{Mutex, OnceLock, PoisonError};

use glam::Vec3;
use hecs::Entity;

use crate::lanes::{BLOCK, Column, Column3, Float, Group, Lanes, Mask, V3, iter_set_bits};
pub(crate) use grid::Cells;
use grid::Grid;
pub(crate) use tree::SearchStack;
use tree::{Node, Query, Tree};

/// The result for a path that touches nothing, and the distance to a sphere that a cone cannot see.
const NEVER: f32 = f32::INFINITY;
/// A sweep in a cell with more spheres than this uses the tree.
const MOST_IN_A_CELL: usize = 12;

/// A target, or the bounds of something else.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sphere {
    pub entity: Entity,
    /// Breaks ties: the lowest number wins.
    pub seniority: u64,
    /// The centre at the end of the substep.
    pub centre: Vec3,
    pub radius: f32,
    /// How far the sphere moved in the substep.
    pub motion: Vec3,
    /// How loud the sphere is to a seeker.
    pub signature: f32,
    /// The team, or 0 for none.
    pub team: u16,
    /// Whether the sphere's entity rides on another.
    pub is_rider: bool,
}

/// A ball that moves in a straight line while the spheres do.
#[derive(Clone, Copy)]
pub(crate) struct Sweep {
    pub end: Vec3,
    pub motion: Vec3,
    /// The final fraction of the substep in which the ball can touch anything.
    pub span: f32,
    /// The ball's radius, which is 0 toward the spheres of its `team`.
    pub width: f32,
    pub team: u16,
    /// A point, and a distance from it that the ball stays within.
    pub anchor: Vec3,
    pub reach: f32,
}

/// What a seeker sees as a substep begins.
#[derive(Clone, Copy)]
pub(crate) struct Cone {
    pub apex: Vec3,
    pub axis: Vec3,
    pub range: f32,
    /// The sine and the cosine of the half angle.
    pub sin: f32,
    pub cos: f32,
    /// The seeker does not see this team, unless it is 0.
    pub team: u16,
}

#[derive(Clone, Copy)]
pub(crate) struct QueryHit {
    /// The fraction of a sweep's span, or the distance from a cone's apex over the root of the signature.
    pub at: f32,
    pub seniority: u64,
    pub index: usize,
}

impl QueryHit {
    const NOTHING: Self = Self { at: NEVER, seniority: 0, index: 0 };

    #[inline(always)]
    fn is_beaten_by(&self, at: f32, seniority: u64) -> bool {
        at < self.at || at == self.at && seniority < self.seniority
    }

    #[inline(always)]
    fn if_any(self) -> Option<Self> {
        (self.at < NEVER).then_some(self)
    }
}

#[derive(Default)]
pub(crate) struct BroadPhase {
    spheres: Vec<Sphere>,
    grid: Grid,
    /// The tree over the present spheres, which the first task that needs it builds.
    tree: OnceLock<Tree>,
    unfitted_tree: Mutex<Tree>,
}

impl BroadPhase {
    pub fn spheres(&self) -> &[Sphere] {
        &self.spheres
    }

    /// Empties the list of spheres and returns it, to be filled for the next substep.
    pub fn refill(&mut self) -> &mut Vec<Sphere> {
        if let Some(tree) = self.tree.take() {
            self.unfitted_tree = Mutex::new(tree);
        }
        self.spheres.clear();
        &mut self.spheres
    }

    /// Sets every sphere's motion to zero. Call this before any query.
    pub fn stand_still(&mut self) {
        self.spheres.iter_mut().for_each(|sphere| sphere.motion = Vec3::ZERO);
    }

    /// Prepares the grid for sweeps whose reaches are like those of a sample. The few that reach
    /// much further would widen every sphere, so they use the tree.
    pub fn prepare(&mut self, count: usize, cells: Cells, reach_of: impl Fn(usize) -> f32) {
        const SAMPLES: usize = 32;
        let mut sample: [f32; SAMPLES] = std::array::from_fn(|at| reach_of(at * count / SAMPLES));
        sample.sort_unstable_by(f32::total_cmp);
        let limit = (4.0 * sample[SAMPLES * 3 / 4]).max(1.0);
        let reach = sample.into_iter().rfind(|&reach| reach <= limit).unwrap_or(1.0);
        self.grid.update(&self.spheres, reach, cells);
    }

    fn tree(&self) -> &Tree {
        self.tree.get_or_init(|| {
            let mut unfitted = self.unfitted_tree.lock().unwrap_or_else(PoisonError::into_inner);
            let mut tree = std::mem::take(&mut *unfitted);
            tree.fit(&self.spheres);
            tree
        })
    }

    /// A bitmask of the lanes whose sweeps may touch something, from their anchors and reaches.
    #[inline(always)]
    pub fn candidate_lanes<L: Lanes>(&self, lanes: L, anchors: &Column3, reaches: &Column) -> u32 {
        let mut near = 0;
        for at in Group::all(lanes) {
            near |= at.load(reaches).above(self.grid.reach()).to_bitmask() << at.first();
        }
        for level in self.grid.levels() {
            let mut keys = Column::default();
            for at in Group::all(lanes) {
                at.store(&mut keys, L::Float::from_bits(self.grid.key(at.load3(anchors), level)));
            }
            let mut candidates = 0;
            for lane in 0..BLOCK {
                candidates |= u32::from(self.grid.may_hold(keys.0[lane].to_bits())) << lane;
            }
            for lane in iter_set_bits(candidates & !near) {
                let members = self.grid.members(keys.0[lane].to_bits());
                let is_near = members.len() > MOST_IN_A_CELL
                    || self.grid.is_any_within(members, anchors.get(lane), reaches.0[lane]);
                near |= u32::from(is_near) << lane;
            }
        }
        near
    }

    /// The first sphere that a sweep touches. `confirm` is given each sphere that is touched, with
    /// the fraction of the sweep at the touch. It returns that fraction, a later one, or `None` to
    /// skip the sphere.
    #[inline(always)]
    pub fn first_touch<L: Lanes>(
        &self,
        lanes: L,
        sweep: &Sweep,
        stack: &mut SearchStack,
        confirm: impl Fn(usize, f32) -> Option<f32>,
    ) -> Option<QueryHit> {
        let query = Touching { sweep, spheres: &self.spheres, confirm };
        let mut best = QueryHit::NOTHING;
        let mut needs_tree = sweep.reach > self.grid.reach();
        for level in self.grid.levels() {
            let members = self.grid.members(self.grid.key(V3::from(sweep.anchor), level).0);
            needs_tree |= members.len() > MOST_IN_A_CELL;
            if needs_tree {
                break;
            }
            stack.tests += members.len();
            for index in members.iter().map(|&index| index as usize) {
                let at = query.exact(index);
                let seniority = self.spheres[index].seniority;
                if best.is_beaten_by(at, seniority) {
                    best = QueryHit { at, seniority, index };
                }
            }
        }
        if needs_tree { self.tree().search(lanes, &query, stack) } else { best }.if_any()
    }

    /// The sphere in a cone whose centre has the least distance² / signature, among those that are
    /// `wanted`. It needs no grid.
    #[inline(always)]
    pub fn loudest<L: Lanes>(
        &self,
        lanes: L,
        cone: &Cone,
        stack: &mut SearchStack,
        wanted: impl Fn(&Sphere) -> bool,
    ) -> Option<QueryHit> {
        self.tree().search(lanes, &Seeing { cone, spheres: &self.spheres, wanted }, stack).if_any()
    }

    /// Calls `visit` for every sphere that comes within `width` of a point, in no fixed order. It
    /// needs no grid.
    #[inline(always)]
    pub fn each_within<L: Lanes>(
        &self,
        lanes: L,
        point: Vec3,
        width: f32,
        stack: &mut SearchStack,
        visit: impl Fn(usize),
    ) {
        let motion = Vec3::ZERO;
        let span = 1.0;
        let team = 0;
        let sweep = &Sweep { end: point, motion, span, width, team, anchor: point, reach: 0.0 };
        let confirm = |index, _| {
            visit(index);
            None
        };
        self.tree().search(lanes, &Touching { sweep, spheres: &self.spheres, confirm }, stack);
    }
}

struct Touching<'a, Confirm> {
    sweep: &'a Sweep,
    spheres: &'a [Sphere],
    confirm: Confirm,
}

impl<Confirm: Fn(usize, f32) -> Option<f32>> Query for Touching<'_, Confirm> {
    #[inline(always)]
    fn bound<L: Lanes>(&self, at: Group<L>, node: &Node) -> L::Float {
        let Sweep { end, motion, span, width, team, .. } = *self.sweep;
        let width = at.splat(0.0).when(is_of_team(at.load(&node.team), team), at.splat(width));
        let path = (V3::splat(at.lanes, motion) - at.load3(&node.motion)) * at.splat(span);
        let radius = at.load(&node.radius) + width + at.load(&node.spread);
        touch(V3::splat(at.lanes, end) - at.load3(&node.centre), path, radius)
    }

    #[inline(always)]
    fn exact(&self, index: usize) -> f32 {
        let Sweep { width, team, .. } = *self.sweep;
        let sphere = &self.spheres[index];
        let width = if team != 0 && team == sphere.team { 0.0 } else { width };
        let fraction = self.sweep.first_touch(sphere, width);
        fraction.and_then(|fraction| (self.confirm)(index, fraction)).unwrap_or(NEVER)
    }
}

impl Sweep {
    /// The fraction of the span at which the ball, with this radius, first touches a sphere.
    #[inline(always)]
    pub fn first_touch(&self, sphere: &Sphere, width: f32) -> Option<f32> {
        let radius = sphere.radius + width;
        let path = V3::from((self.motion - sphere.motion) * self.span);
        let fraction = touch(V3::from(self.end - sphere.centre), path, radius);
        (fraction < NEVER && radius > 0.0).then_some(fraction)
    }
}

/// How far along `path`, which ends at `end` from a ball's centre, a point first touches the ball.
#[inline(always)]
fn touch<F: Float>(end: V3<F>, path: V3<F>, radius: F) -> F {
    let start = end - path;
    let radius_squared = radius * radius;
    let per_length_squared = path.length_squared().at_least(1e-30).recip();
    // This starts from the closest approach, because the textbook discriminant cancels for small,
    // far spheres.
    let closest = -start.dot(path) * per_length_squared;
    let depth_squared = radius_squared - (start + path * closest).length_squared();
    let fraction = closest - (depth_squared.at_least(0.0) * per_length_squared).sqrt();
    let enters = closest.above(0.0)
        & end.x.constant(0.0).le(depth_squared)
        & fraction.le(fraction.constant(1.0));
    let from_outside = fraction.at_least(0.0).when(enters, fraction.constant(NEVER));
    fraction.constant(0.0).when(start.length_squared().le(radius_squared), from_outside)
}

#[inline(always)]
fn is_of_team<F: Float>(teams: F, team: u16) -> F::Mask {
    (teams - f32::from(team)).abs().below(if team == 0 { 0.0 } else { 0.5 })
}

struct Seeing<'a, Wanted> {
    cone: &'a Cone,
    spheres: &'a [Sphere],
    wanted: Wanted,
}

impl<Wanted: Fn(&Sphere) -> bool> Query for Seeing<'_, Wanted> {
    #[inline(always)]
    fn bound<L: Lanes>(&self, at: Group<L>, node: &Node) -> L::Float {
        let Cone { apex, axis, range, sin, cos, team } = *self.cone;
        let spread = at.load(&node.spread);
        let offset = at.load3(&node.centre) - at.load3(&node.motion) - V3::splat(at.lanes, apex);
        let squared = offset.length_squared();
        let along = offset.dot(V3::splat(at.lanes, axis));
        let distance = squared.sqrt();
        let across = (squared - along * along).at_least(0.0).sqrt();
        // `across` is only good to about a thousandth of the distance.
        let is_in_cone = (across * cos - along * sin).le(spread + distance * 2e-3);
        let least = (distance - spread).at_least(0.0);
        let is_seen =
            is_in_cone & least.le(at.splat(range)) & !is_of_team(at.load(&node.team), team);
        let loudness = at.load(&node.loudness);
        (least / loudness.at_least(1e-30)).when(is_seen & loudness.above(0.0), at.splat(NEVER))
    }

    #[inline(always)]
    fn exact(&self, index: usize) -> f32 {
        let cone = self.cone;
        let sphere = &self.spheres[index];
        let offset = V3::from(sphere.centre - sphere.motion - cone.apex);
        let distance = offset.length_squared().sqrt();
        let is_in_cone = cone.cos <= -1.0 || offset.dot(cone.axis.into()) >= distance * cone.cos;
        if is_in_cone && (self.wanted)(sphere) { distance / sphere.signature.sqrt() } else { NEVER }
    }
}
