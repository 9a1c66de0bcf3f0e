//! The fields, solids and ground of a step, and which of them a page can reach.

use std::ops::ControlFlow::{self, Break, Continue};

use glam::Vec3;
use hecs::Entity;
use smallvec::SmallVec;

use super::field_set::{FieldSet, MovingField, NearFields};
use crate::collision::{PlacedSolid, SolidTree, StillSolids, Terrain};
use crate::lanes::{Aabb, Lanes, Portable};

/// A page that reaches no more solids than this tests all its bubbles against each.
pub(crate) const FEW_SOLIDS: usize = 24;

/// What gameplay gives the bubbles for a step. No result depends on whether a solid that stands still is
/// listed among the moving ones.
#[derive(Default)]
pub(crate) struct StepInfluences {
    pub fields: Vec<MovingField>,
    /// With their motions over the whole step.
    pub moving: Vec<PlacedSolid>,
    /// Each solid that rides on another, with the nearest such other.
    pub carriers: Vec<(Entity, Entity)>,
}

#[derive(Default)]
pub(crate) struct Influences {
    pub(in crate::bubble) fields: FieldSet,
    pub(in crate::bubble) moving: SolidTree,
    pub(in crate::bubble) still: StillSolids,
    /// In order.
    pub(in crate::bubble) carriers: Vec<(Entity, Entity)>,
    /// The height of the seabed, if it is solid.
    pub(in crate::bubble) seabed: Option<f32>,
    pub terrain: Option<Terrain>,
    /// The most radians that any solid turns in the step.
    largest_turn: f32,
}

/// The solids and the ground that a page can reach.
#[derive(Default)]
pub(crate) struct NearWalls<'a> {
    /// In order of seniority. Empty if they are scattered.
    pub solids: SmallVec<[&'a PlacedSolid; FEW_SOLIDS]>,
    /// Whether there are so many solids that each bubble looks up its own.
    pub are_scattered: bool,
    pub has_seabed: bool,
    pub has_terrain: bool,
    /// The most radians that any of the solids turns in the step.
    pub largest_turn: f32,
}

impl NearWalls<'_> {
    pub fn is_empty(&self) -> bool {
        self.solids.is_empty() && !(self.are_scattered || self.has_seabed || self.has_terrain)
    }
}

/// All that a page can reach.
#[derive(Default)]
pub(crate) struct Neighbours<'a> {
    pub fields: NearFields,
    pub walls: NearWalls<'a>,
}

/// The part of a step that a page is being moved through.
#[derive(Clone, Copy, Default)]
pub(crate) struct Interval {
    /// The start and the end, as fractions of the step. Drawing goes back in time.
    pub from: f32,
    pub to: f32,
    /// In seconds, and never negative.
    pub duration: f32,
}

impl Interval {
    /// The share of the interval that a second is; 0 if the interval takes no time.
    #[inline(always)]
    pub fn per_second(&self) -> f32 {
        if self.duration > 1e-9 { self.duration.recip() } else { 0.0 }
    }
}

/// A copy serves for packing, which reads no fields. The next step brings its own.
impl Clone for Influences {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, other: &Self) {
        self.moving.solids.clone_from(&other.moving.solids);
        self.moving.index();
        self.still.clone_from(&other.still);
        self.carriers.clone_from(&other.carriers);
        self.seabed = other.seabed;
        self.terrain.clone_from(&other.terrain);
    }
}

impl Influences {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        let has_solids = !self.moving.solids.is_empty() || !self.still.is_empty();
        self.fields.is_empty() && !has_solids && self.seabed.is_none() && self.terrain.is_none()
    }

    /// Takes what a new step brings, and leaves its lists empty.
    pub fn replace(
        &mut self,
        step: &mut StepInfluences,
        still: Option<&StillSolids>,
        seabed: Option<f32>,
    ) {
        self.fields.replace(&mut step.fields);
        if !self.moving.solids.is_empty() || !step.moving.is_empty() {
            self.moving.solids.clear();
            self.moving.solids.append(&mut step.moving);
            self.moving.index();
            self.largest_turn =
                self.moving.solids.iter().map(|solid| solid.motion.angle).fold(0.0, f32::max);
        }
        self.carriers.clear();
        self.carriers.append(&mut step.carriers);
        self.carriers.sort_unstable();
        match still {
            Some(still) => self.still.clone_from(still),
            None if !self.still.is_empty() => self.still = StillSolids::default(),
            None => {}
        }
        self.seabed = seabed;
    }

    /// Moves the solids and the ground. Only packing reads the influences before the next step.
    pub fn translate(&mut self, by: Vec3) {
        self.moving.solids.extend(std::mem::take(&mut self.still).iter());
        for solid in &mut self.moving.solids {
            solid.pose.position += by;
            solid.motion.pivot += by;
        }
        self.moving.index();
        self.seabed = self.seabed.map(|height| height + by.y);
        self.terrain.iter_mut().for_each(|terrain| terrain.translate(by));
    }

    /// Visits the solids whose boxes overlap `bounds`, in no fixed order, and some more than once.
    #[inline(always)]
    pub(in crate::bubble) fn each_solid<'a, L: Lanes>(
        &'a self,
        lanes: L,
        bounds: &Aabb,
        mut visit: impl FnMut(&'a PlacedSolid) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.moving.each_in(lanes, bounds, &mut visit)?;
        self.still.each_in(lanes, bounds, visit)
    }

    /// Whether a box may reach a field, a solid or the ground.
    #[inline(always)]
    pub(crate) fn may_reach(&self, bounds: &Aabb) -> bool {
        !self.is_empty() && self.any_reaches(bounds)
    }

    fn any_reaches(&self, bounds: &Aabb) -> bool {
        self.reaches_seabed(bounds)
            || self.reaches_terrain(bounds)
            || self.fields.any_reaches(bounds)
            || self.each_solid(Portable, bounds, |_| Break(())).is_break()
    }

    fn reaches_seabed(&self, bounds: &Aabb) -> bool {
        self.seabed.is_some_and(|height| bounds.min.y <= height + 4e-3 + 1e-5 * height.abs())
    }

    fn reaches_terrain(&self, bounds: &Aabb) -> bool {
        self.terrain.as_ref().is_some_and(|terrain| terrain.may_reach(bounds))
    }

    /// The solids and the ground that a box reaches.
    pub(crate) fn find_walls(&self, bounds: &Aabb) -> NearWalls<'_> {
        let mut solids = SmallVec::<[&PlacedSolid; FEW_SOLIDS]>::new();
        let search = self.each_solid(Portable, bounds, |solid| {
            if solids.iter().any(|known| known.entity == solid.entity) {
                return Continue(());
            } else if solids.len() == FEW_SOLIDS {
                solids.clear();
                return Break(());
            }
            solids.push(solid);
            Continue(())
        });
        solids.sort_unstable_by_key(|solid| solid.seniority);
        let turns = solids.iter().map(|solid| solid.motion.angle);
        NearWalls {
            largest_turn: if search.is_break() {
                self.largest_turn
            } else {
                turns.fold(0.0, f32::max)
            },
            solids,
            are_scattered: search.is_break(),
            has_seabed: self.reaches_seabed(bounds),
            has_terrain: self.reaches_terrain(bounds),
        }
    }

    /// Whether a solid is `source`, or one that it rides on.
    pub(in crate::bubble) fn is_source(&self, solid: &PlacedSolid, source: Option<Entity>) -> bool {
        let carrier = |rider: &Entity| {
            let index = self.carriers.binary_search_by_key(rider, |(rider, _)| *rider).ok()?;
            Some(self.carriers[index].1)
        };
        let chain = std::iter::successors(source, carrier);
        chain.take(self.carriers.len() + 1).any(|entity| entity == solid.entity)
    }
}
