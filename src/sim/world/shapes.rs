//! Gathering the targets and the solids, and how each moved in a substep.

use glam::Vec3;
use hecs::{Entity, Or, Satisfies, World};

use super::SimState;
use super::bridge::{archetypes_with, count_rows};
use super::registry::{Kind, Location};
use super::still::Still;
use crate::attachment::Attachments;
use crate::collision::{BroadPhase, Obstacles, PlacedSolid, RigidMotion, Solid, Sphere};
use crate::component::{
    IsAttached, IsCamera, IsSubmarine, IsTorpedo, Spin, Target, Trace, Velocity,
};
use crate::lanes::V3;
use crate::limits::MAX_DISTANCE;
use crate::pose::{Movement, Pose};
use crate::substep::Substep;

/// A query for the pose and the motion of an entity that has a `T`.
type Row<'a, T> = (Entity, &'a Pose, &'a T, (Drivers<'a>, Kinds<'a>));
type Drivers<'a> = (Option<&'a Trace>, Option<&'a Velocity>, Option<&'a Spin>);
type Kinds<'a> = (Satisfies<&'a IsSubmarine>, Satisfies<MovesLate<'a>>);
type MovesLate<'a> = Or<Or<&'a IsAttached, &'a IsTorpedo>, &'a IsCamera>;
/// What the last part of a [`Row`] gives.
type MoverRow<'a> = (Drivers<'a>, (bool, bool));

#[derive(Clone, Copy)]
struct Mover<'a> {
    trace: Option<&'a Trace>,
    velocity: Option<&'a Velocity>,
    spin: Option<&'a Spin>,
    is_submarine: bool,
    is_late: bool,
}

impl<'a> From<MoverRow<'a>> for Mover<'a> {
    fn from(((trace, velocity, spin), (is_submarine, is_late)): MoverRow<'a>) -> Self {
        Self { trace, velocity, spin, is_submarine, is_late }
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
            let mut path =
                PointPath::of_free(start, pose.position, velocity.unwrap_or_default(), substep);
            if let Some(swing) = self.swing(entity) {
                path.motion += swing.velocity_at(pose.position) * substep.duration as f32;
            }
            return path;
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
        for (entity, pose, target @ &Target { radius, team, signature }, mover) in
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
                signature,
                team,
                is_rider: is_late,
            });
        }
        has_late
    }

    /// Fills `obstacles` with the solids as they now are.
    pub(crate) fn gather_obstacles(&self, substep: Substep, obstacles: &mut Obstacles) {
        obstacles.still.clone_from(&self.still.indexed);
        self.gather_moving_solids(substep, &mut obstacles.moving);
    }

    /// Replaces the contents of `solids` with those that are not in the index of still ones, and their
    /// motions through a substep.
    pub(crate) fn gather_moving_solids(&self, substep: Substep, solids: &mut Vec<PlacedSolid>) {
        solids.clear();
        if count_rows::<Solid>(&self.world) == self.still.indexed.len() {
            return;
        }
        let mut add = |(entity, pose, solid, mover): (Entity, &Pose, &Solid, MoverRow<'_>)| {
            if pose.is_usable() && solid.is_usable() {
                solids.push(self.place_solid(entity, solid, pose, mover.into(), substep));
            } else {
                self.game.faults.note(entity, if pose.is_usable() { "Solid" } else { "Pose" });
            }
        };
        self.world.query::<Row<'_, Solid>>().without::<Still<'_>>().iter().for_each(&mut add);
        for entity in self.still.loose() {
            self.world.query_one::<Row<'_, Solid>>(entity).get().into_iter().for_each(&mut add);
        }
    }

    fn place_solid(
        &self,
        entity: Entity,
        solid: &Solid,
        pose: &Pose,
        mover: Mover<'_>,
        substep: Substep,
    ) -> PlacedSolid {
        if let Some(trace) = mover.trace.filter(|_| !mover.is_late) {
            let (pose, motion) = self.move_with(entity, pose, mover, pose, substep);
            return PlacedSolid { motion, ..PlacedSolid::new(entity, solid, pose, trace.serial) };
        }
        let root = self.last_root(entity);
        let mut query = self.world.query_one::<(&Pose, (Drivers<'_>, Kinds<'_>))>(root);
        let carrier = query.get().ok().map(|(pose, row)| (pose, Mover::from(row)));
        let duration = substep.duration as f32;
        let swing = self.swing(entity);
        let (pose, mut motion) =
            match carrier.filter(|(_, mover)| mover.trace.is_some() && !mover.is_late) {
                Some((root_pose, mover)) => self.move_with(root, root_pose, mover, pose, substep),
                None => {
                    let velocity = self.velocity(entity).unwrap_or_default();
                    let spun = swing.map_or(Vec3::ZERO, |swing| swing.velocity_at(pose.position));
                    (*pose, RigidMotion::straight((velocity - spun) * duration))
                }
            };
        if let Some(swing) = swing {
            let shift =
                Vec3::from(motion.rate_at(V3::from(swing.pivot))) + swing.velocity * duration;
            let turn = motion.axis * motion.angle + swing.angular * duration;
            motion =
                RigidMotion::straight(shift).turning(turn, V3::from(turn).length(), swing.pivot);
        }
        let root = self.game.attachments.root(entity);
        PlacedSolid {
            root,
            motion,
            ..PlacedSolid::new(entity, solid, pose, self.seniority(entity))
        }
    }

    /// For something at `pose` that is fixed to a submarine or a free entity, its pose at the end of a
    /// substep and its motion through that. A move or a turn that the user has written is spread over all
    /// the substeps.
    fn move_with(
        &self,
        root: Entity,
        root_pose: &Pose,
        mover: Mover<'_>,
        pose: &Pose,
        substep: Substep,
    ) -> (Pose, RigidMotion) {
        let duration = substep.duration as f32;
        let from = mover
            .trace
            .map(|trace| trace.movement.to)
            .filter(|from| from.is_usable() && root_pose.is_usable());
        let from = from.unwrap_or(*root_pose);
        if mover.is_submarine {
            let so_far = RigidMotion::of(&Movement { from, to: *root_pose });
            if substep.count == 1 {
                return (*pose, so_far);
            }
            let shift = self.velocity(root).unwrap_or_default() * duration;
            return (
                *pose,
                RigidMotion { shift, angle: so_far.angle / substep.number as f32, ..so_far },
            );
        }
        let velocity = mover.velocity.and_then(Velocity::usable).unwrap_or_default();
        let path = PointPath::of_free(from.position, root_pose.position, velocity, substep);
        let spin = mover.spin.and_then(|spin| {
            Some((spin.angular, spin.usable_rate().filter(|&rate| rate > 1e-15)?))
        });
        let (axis, angle, angle_ahead) = match spin {
            Some((axis, rate)) => (axis, rate * duration, 0.0),
            None => {
                let written = RigidMotion::of(&Movement { from, to: *root_pose });
                let each = written.angle / substep.count as f32;
                (written.axis, each, each * (substep.count - substep.number) as f32)
            }
        };
        let ahead = RigidMotion::straight(root_pose.position - path.end).turning(
            axis,
            angle_ahead,
            root_pose.position,
        );
        (ahead.rewind(pose, 1.0), RigidMotion::straight(path.motion).turning(axis, angle, path.end))
    }

    /// [`sweep`](Self::sweep) and [`seniority`](Self::seniority), without a look-up in the registry
    /// for the two common kinds.
    #[inline(always)]
    fn sweep_row(
        &self,
        entity: Entity,
        pose: &Pose,
        mover: Mover<'_>,
        substep: Substep,
    ) -> (PointPath, u64) {
        let Mover { trace, velocity, is_submarine, is_late, .. } = mover;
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
