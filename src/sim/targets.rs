//! Gathering what torpedoes can hit, and how each of those moved in a slice.

use glam::Vec3;
use hecs::Entity;

use super::Sim;
use super::bridge::archetypes_with;
use super::registry::{Kind, Location};
use crate::bubble::Slice;
use crate::component::{IsAttached, IsCamera, IsSubmarine, IsTorpedo, Target, Trace, Velocity};
use crate::limits::MAX_DISTANCE;
use crate::pose::Pose;
use crate::torpedo::Sphere;

/// A point's straight path through a slice.
#[derive(Clone, Copy)]
pub(super) struct SweptPoint {
    pub end: Vec3,
    pub motion: Vec3,
}

impl SweptPoint {
    /// For a point of a free entity, which began the step at `start`, has been moved at `velocity`
    /// so far, and is now at `position`. The rest of the way is the user's doing: it was written
    /// before the step, and is spread over all its slices.
    #[inline]
    fn of_free(start: Vec3, position: Vec3, velocity: Vec3, slice: Slice) -> Self {
        let written = position - start - velocity * (slice.number as f64 * slice.duration) as f32;
        let is_usable = written.abs().cmple(Vec3::splat(4.0 * MAX_DISTANCE)).all();
        let each = if is_usable { written / slice.count as f32 } else { Vec3::ZERO };
        let end = position - each * (slice.count - slice.number) as f32;
        Self { end, motion: velocity * slice.duration as f32 + each }
    }
}

impl Sim {
    /// The path of any entity, which is now at `pose`, through the slice that has just moved it.
    pub(super) fn sweep(&self, entity: Entity, pose: &Pose, slice: Slice) -> SweptPoint {
        let root = self.last_root(entity);
        let trace = self.world.get::<&Trace>(root).ok();
        if let Some(trace) = trace.filter(|_| self.kind(root) == Some(Kind::Free))
            && let Some(root_pose) = self.written_pose(root)
        {
            let start = trace.stride.to.transform_point(root_pose.relative(pose).position);
            let velocity = self.world.get::<&Velocity>(root).ok().and_then(|own| own.usable());
            return SweptPoint::of_free(start, pose.position, velocity.unwrap_or_default(), slice);
        }
        let velocity = self.velocity(entity).unwrap_or_default();
        SweptPoint { end: pose.position, motion: velocity * slice.duration as f32 }
    }

    /// A number that orders entities by when they came, whatever their ids.
    pub(super) fn seniority(&self, entity: Entity) -> u64 {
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

    /// Lists the targets in `self.spheres`.
    pub(super) fn gather_targets(&mut self, slice: Slice) {
        let mut spheres = std::mem::take(&mut self.spheres);
        spheres.clear();
        if archetypes_with::<Target>(&self.world).next().is_some() {
            type Moved<'a> = hecs::Or<hecs::Or<&'a IsAttached, &'a IsTorpedo>, &'a IsCamera>;
            type Row<'a> = (Entity, &'a Pose, &'a Target, Option<&'a Trace>, Option<&'a Velocity>);
            type Kinds<'a> = (hecs::Satisfies<&'a IsSubmarine>, hecs::Satisfies<Moved<'a>>);
            let mut targets = self.world.query::<(Row<'_>, Kinds<'_>)>();
            for ((entity, pose, target, trace, velocity), (is_submarine, is_other)) in &mut targets
            {
                if !pose.is_usable() || !(0.0..=MAX_DISTANCE).contains(&target.radius) {
                    let broken = if pose.is_usable() { "Target" } else { "Pose" };
                    self.game.faults.note(entity, broken);
                    continue;
                }
                // The two common kinds need no visit to the registry.
                let (SweptPoint { end, motion }, seniority) = match trace.filter(|_| !is_other) {
                    Some(trace) if is_submarine => {
                        let submarines = &self.game.submarines;
                        let slot = submarines.store.slot(entity);
                        let velocity = slot.map_or(Vec3::ZERO, |slot| submarines.velocity(slot));
                        let motion = velocity * slice.duration as f32;
                        (SweptPoint { end: pose.position, motion }, trace.serial)
                    }
                    Some(trace) => {
                        let velocity = velocity.and_then(Velocity::usable).unwrap_or_default();
                        let start = trace.stride.to.position;
                        (SweptPoint::of_free(start, pose.position, velocity, slice), trace.serial)
                    }
                    None => (self.sweep(entity, pose, slice), self.seniority(entity)),
                };
                if target.radius > 0.0 {
                    let radius = target.radius;
                    spheres.push(Sphere { entity, seniority, centre: end, radius, motion });
                }
            }
        }
        self.spheres = spheres;
    }
}
