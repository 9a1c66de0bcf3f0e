//! Gathering what torpedoes can hit, and how each of those moved in a substep.

use glam::Vec3;
use hecs::{Entity, Or, Satisfies, World};

use super::SimState;
use super::bridge::archetypes_with;
use super::registry::{Kind, Location};
use crate::attachment::Attachments;
use crate::collision::{BroadPhase, PlacedSolid, Solid, Sphere};
use crate::component::{IsAttached, IsCamera, IsSubmarine, IsTorpedo, Target, Trace, Velocity};
use crate::limits::MAX_DISTANCE;
use crate::pose::Pose;
use crate::substep::Substep;

/// A query for the pose and the motion of an entity that has a `T`.
type Row<'a, T> = (Entity, &'a Pose, &'a T, (Option<&'a Trace>, Option<&'a Velocity>, Kinds<'a>));
type Kinds<'a> = (Satisfies<&'a IsSubmarine>, Satisfies<MovesLate<'a>>);
type MovesLate<'a> = Or<Or<&'a IsAttached, &'a IsTorpedo>, &'a IsCamera>;

#[derive(Clone, Copy)]
struct Mover<'a> {
    trace: Option<&'a Trace>,
    velocity: Option<&'a Velocity>,
    is_submarine: bool,
    is_late: bool,
}

impl<'a> From<(Option<&'a Trace>, Option<&'a Velocity>, (bool, bool))> for Mover<'a> {
    fn from(row: (Option<&'a Trace>, Option<&'a Velocity>, (bool, bool))) -> Self {
        let (trace, velocity, (is_submarine, is_late)) = row;
        Self { trace, velocity, is_submarine, is_late }
    }
}

/// A point's straight path through a substep.
#[derive(Clone, Copy)]
pub(crate) struct PointPath {
    pub end: Vec3,
    pub motion: Vec3,
}

impl PointPath {
    /// The path of a point on a free entity. The point began the step at `start`, has been moved at
    /// `velocity` so far, and is now at `position`. Any other motion was written by the user before
    /// the step, and is spread over all the substeps.
    #[inline]
    fn of_free(start: Vec3, position: Vec3, velocity: Vec3, substep: Substep) -> Self {
        let written =
            position - start - velocity * (substep.number as f64 * substep.duration) as f32;
        let is_usable = written.abs().cmple(Vec3::splat(4.0 * MAX_DISTANCE)).all();
        let each = if is_usable { written / substep.count as f32 } else { Vec3::ZERO };
        let end = position - each * (substep.count - substep.number) as f32;
        Self { end, motion: velocity * substep.duration as f32 + each }
    }
}

impl SimState {
    /// The path of any entity, which is now at `pose`, through the substep that has just moved it.
    pub(crate) fn sweep(&self, entity: Entity, pose: &Pose, substep: Substep) -> PointPath {
        let root = self.last_root(entity);
        let trace = self.world.get::<&Trace>(root).ok();
        if let Some(trace) = trace.filter(|_| self.kind(root) == Some(Kind::Free))
            && let Some(root_pose) = self.written_pose(root)
        {
            let start = trace.movement.to.transform_point(root_pose.relative(pose).position);
            let velocity = self.world.get::<&Velocity>(root).ok().and_then(|own| own.usable());
            return PointPath::of_free(start, pose.position, velocity.unwrap_or_default(), substep);
        }
        let velocity = self.velocity(entity).unwrap_or_default();
        PointPath { end: pose.position, motion: velocity * substep.duration as f32 }
    }

    /// A number that orders entities by when they were added, whatever their ids.
    pub(crate) fn seniority(&self, entity: Entity) -> u64 {
        const AFTER_ALL_OTHERS: u64 = 1 << 62;
        match self.locate(entity) {
            Some(Location { kind: Kind::Torpedo, slot }) => {
                AFTER_ALL_OTHERS + self.game.torpedoes.store.cold[slot].serial
            }
            Some(Location { kind: Kind::Attached, slot }) => {
                self.game.attachments.store.hot[slot].serial
            }
            _ => self.world.get::<&Trace>(entity).map_or(u64::MAX, |trace| trace.serial),
        }
    }

    /// Fills `targets` with their paths through a substep, and tells whether any of them moves late
    /// in the substep.
    ///
    /// Torpedoes, cameras and attachments move late. Unless they `have_moved`, they are assumed to
    /// keep their velocity. `on_broken` is called for each component that has to be skipped.
    pub(crate) fn gather_targets(
        &self,
        substep: Substep,
        have_moved: bool,
        targets: &mut BroadPhase,
        on_broken: impl Fn(Entity, &'static str),
    ) -> bool {
        let spheres = targets.refill();
        let mut has_late = false;
        if archetypes_with::<Target>(&self.world).next().is_none() {
            return false;
        }
        for (entity, pose, target @ &Target { radius, team }, mover) in
            &mut self.world.query::<Row<'_, Target>>()
        {
            if !pose.is_usable() || !target.is_usable() {
                on_broken(entity, if pose.is_usable() { "Target" } else { "Pose" });
                continue;
            }
            let mover @ Mover { is_late, .. } = mover.into();
            let (mut swept, seniority) = self.sweep_row(entity, pose, mover, substep);
            if is_late && !have_moved {
                let motion = self.velocity(entity).unwrap_or_default() * substep.duration as f32;
                swept = PointPath { end: pose.position + motion, motion };
            }
            has_late |= is_late;
            let PointPath { end: centre, motion } = swept;
            spheres.push(Sphere {
                entity,
                seniority,
                centre,
                radius,
                motion,
                team,
                is_rider: is_late,
            });
        }
        has_late
    }

    /// Replaces the contents of `solids` with the solids as they now are.
    pub(crate) fn gather_solids(&self, substep: Substep, solids: &mut Vec<PlacedSolid>) {
        solids.clear();
        if archetypes_with::<Solid>(&self.world).next().is_none() {
            return;
        }
        for (entity, pose, solid, mover) in &mut self.world.query::<Row<'_, Solid>>() {
            if !pose.is_usable() || !solid.is_usable() {
                self.game.faults.note(entity, if pose.is_usable() { "Solid" } else { "Pose" });
                continue;
            }
            let (PointPath { end, motion }, seniority) =
                self.sweep_row(entity, pose, mover.into(), substep);
            let mut placed =
                PlacedSolid::new(entity, solid, Pose { position: end, ..*pose }, seniority);
            placed.motion = motion;
            placed.root = self.game.attachments.root(entity);
            solids.push(placed);
        }
    }

    /// [`sweep`](Self::sweep) and [`seniority`](Self::seniority), without a look-up in the registry
    /// for the two common kinds.
    #[inline]
    fn sweep_row(
        &self,
        entity: Entity,
        pose: &Pose,
        mover: Mover<'_>,
        substep: Substep,
    ) -> (PointPath, u64) {
        let Mover { trace, velocity, is_submarine, is_late } = mover;
        match trace.filter(|_| !is_late) {
            Some(trace) if is_submarine => {
                let submarines = &self.game.submarines;
                let velocity = submarines.store.slot(entity).map(|slot| submarines.velocity(slot));
                let motion = velocity.unwrap_or_default() * substep.duration as f32;
                (PointPath { end: pose.position, motion }, trace.serial)
            }
            Some(trace) => {
                let velocity = velocity.and_then(Velocity::usable).unwrap_or_default();
                (
                    PointPath::of_free(
                        trace.movement.to.position,
                        pose.position,
                        velocity,
                        substep,
                    ),
                    trace.serial,
                )
            }
            None => (self.sweep(entity, pose, substep), self.seniority(entity)),
        }
    }
}

/// The first solid among an entity and its ancestors.
pub(crate) fn nearest_solid(
    world: &World,
    attachments: &Attachments,
    entity: Entity,
) -> Option<Entity> {
    let parent =
        |rider: &Entity| Some(attachments.store.hot[attachments.store.slot(*rider)?].parent);
    std::iter::successors(Some(entity), parent).find(|&entity| world.satisfies::<&Solid>(entity))
}
