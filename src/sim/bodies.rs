//! Adding bodies, and moving whatever has a [`Velocity`].

use glam::{Vec3, Vec3A};
use hecs::{Archetype, Entity, EntityBuilder};

use super::Sim;
use super::bridge::archetypes_with;
use super::registry::Kind;
use crate::collision::Solid;
use crate::component::{Spin, Target, Velocity};
use crate::definition::Body;
use crate::error::Result;
use crate::lanes::{Frame, V3, sin_cos};
use crate::limits::{MAX_SPEED, MAX_TURN_RATE};
use crate::pose::Pose;

pub(super) const POSES_PER_TASK: usize = 8192;
/// In metres: more than rounding takes from any move within range.
const LARGEST_RESIDUAL: f32 = 100.0;

/// Whether a step can move the entities of an archetype that have a trace.
pub(super) fn is_moved_by_steps(archetype: &Archetype) -> bool {
    archetype.has::<Velocity>() || archetype.has::<Spin>() || Kind::of(archetype) == Kind::Submarine
}

/// Gives a body or a submarine what torpedoes can hit of it.
pub(super) fn add_shapes(parts: &mut EntityBuilder, target: Target, solid: Option<Solid>) {
    if target.radius > 0.0 {
        parts.add(target);
    }
    if let Some(solid) = solid {
        parts.add(solid);
    }
}

impl Sim {
    /// Adds something that moves at constant velocity.
    pub fn add_body(&mut self, body: Body) -> Result<Entity> {
        body.validate()?;
        self.check_room(1)?;
        let mut parts = EntityBuilder::new();
        parts.add(body.pose).add(self.new_trace(body.pose));
        if body.velocity != Vec3::ZERO {
            parts.add(Velocity::new(body.velocity));
        }
        if body.spin != Vec3::ZERO {
            parts.add(Spin::new(body.spin));
        }
        add_shapes(&mut parts, Target::new(body.radius).team(body.team), body.solid);
        Ok(self.spawn(parts.build()))
    }

    pub(super) fn has_spinners(&self) -> bool {
        archetypes_with::<Spin>(&self.world).any(|archetype| Kind::of(archetype) == Kind::Free)
    }

    /// Turns every free entity that has a [`Spin`], and notes those whose spin is broken.
    pub(super) fn spin(&mut self, duration: f32) {
        if !self.has_spinners() {
            return;
        }
        for (entity, pose, &Spin { angular }) in
            &mut self.world.query::<(Entity, &mut Pose, &Spin)>()
        {
            let rate = V3::from(angular).length_squared().sqrt();
            if rate.is_nan() || rate > 2.0 * MAX_TURN_RATE {
                self.game.faults.note(entity, "Spin");
            } else if rate > 1e-15 && self.kind(entity) == Some(Kind::Free) {
                let (axis, (sin, cos)) = (V3::from(angular / rate), sin_cos(rate * duration));
                let turn =
                    |v: V3<f32>| v * cos + axis.cross(v) * sin + axis * (axis.dot(v) * (1.0 - cos));
                let Frame { forward, up } = pose.frame();
                let frame = Frame { forward: turn(forward).flushed(), up: turn(up).flushed() };
                *pose = Pose::from_frame(pose.position, frame.repaired());
            }
        }
    }

    /// Moves every free entity that has a [`Velocity`], and notes those whose velocity is broken.
    pub(super) fn coast(&self, duration: f32) {
        let broken = &self.game.faults.velocities;
        let is_free = |archetype: &&Archetype| Kind::of(archetype) == Kind::Free;
        for archetype in archetypes_with::<Velocity>(&self.world).filter(is_free) {
            let (Some(mut poses), Some(mut velocities)) =
                (archetype.get::<&mut Pose>(), archetype.get::<&mut Velocity>())
            else {
                continue;
            };
            let (ids, items) = (archetype.ids(), (&mut poses[..], &mut velocities[..]));
            self.tasks.for_each(items, POSES_PER_TASK, |first, (poses, velocities)| {
                let longest = Vec3A::splat(MAX_SPEED * duration + LARGEST_RESIDUAL);
                for (row, (pose, velocity)) in (first..).zip(poses.iter_mut().zip(velocities)) {
                    let mut step = Vec3A::from(velocity.linear) * duration + velocity.residual;
                    if !step.abs().cmple(longest).all() {
                        if velocity.usable().is_none() {
                            broken.push(ids[row]);
                            continue;
                        }
                        // A pose that was broken has left a broken residual behind.
                        step = Vec3A::from(velocity.linear) * duration;
                    }
                    let before = Vec3A::from(pose.position);
                    let after = before + step;
                    (pose.position, velocity.residual) = (after.into(), step - (after - before));
                }
            });
        }
    }
}
