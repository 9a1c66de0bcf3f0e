//! How every entity moved in the last step: the one rule for velocity, and poses between steps.

use glam::Vec3;
use hecs::Entity;

use super::Sim;
use super::bodies::{POSES_PER_TASK, is_moved_by_steps};
use super::bridge::archetypes_with;
use super::registry::{Kind, Location};
use crate::component::{Trace, Velocity};
use crate::error::{Error, Result, check_range};
use crate::pose::{Movement, Pose};

impl Sim {
    /// An entity's velocity in m/s; `None` if it is gone.
    ///
    /// A submarine, a torpedo and a camera have their own. Any other entity has its [`Velocity`], or
    /// else the change of its pose over the last step, which is zero across a teleport. What rides on
    /// an entity has that one's velocity, plus what it gains from that one's turning.
    pub fn velocity(&self, entity: Entity) -> Option<Vec3> {
        let Location { kind, slot } = self.locate(entity)?;
        Some(match kind {
            Kind::Torpedo => self.game.torpedoes.velocity(slot),
            Kind::Submarine => self.game.submarines.velocity(slot),
            Kind::Camera => self.cameras.velocity(slot),
            Kind::Free => match self.world.get::<&Velocity>(entity) {
                Ok(velocity) => velocity.usable().unwrap_or_default(),
                Err(_) => self.stride(entity).map_or(Vec3::ZERO, |stride| {
                    self.per_second(stride.to.position - stride.from.position)
                }),
            },
            Kind::Emitter | Kind::Attached => {
                let root = self.root(entity);
                let swing =
                    self.stride(root).zip(self.pose_on(root, entity)).map(|(root, local)| {
                        root.to.transform_vector(local.position)
                            - root.from.transform_vector(local.position)
                    });
                // A root that the user has despawned may have left its value to one of its riders.
                let carried = self.parent(root).is_none().then(|| self.velocity(root)).flatten();
                carried.unwrap_or_default() + self.per_second(swing.unwrap_or_default())
            }
        })
    }

    /// The velocity of a move that took the last step. A move out of all range counts as none.
    fn per_second(&self, motion: Vec3) -> Vec3 {
        Velocity::new(motion / self.game.last_step as f32).usable().unwrap_or_default()
    }

    /// A rider's pose in the frame of its root.
    pub(super) fn pose_on(&self, root: Entity, rider: Entity) -> Option<Pose> {
        let is_hinged = |slot: usize| self.game.attachments.store.hot[slot].hinge.is_some();
        if self.parent(rider) == Some(root)
            && !self.slot(Kind::Attached, rider).is_some_and(is_hinged)
        {
            return self.local_pose(rider);
        }
        // Riders were last placed behind the pose that their root then had.
        Some(self.stride(root)?.to.relative(&self.pose(rider)?))
    }

    /// Where an entity that rides on nothing began and ended the last step. One that has been added
    /// or teleported since has stood still.
    pub(super) fn stride(&self, entity: Entity) -> Option<Movement> {
        let Location { kind, slot } = self.locate(entity)?;
        let stride = match kind {
            Kind::Torpedo => self.game.torpedoes.stride(slot, self.game.last_step as f32),
            Kind::Camera => self.cameras.stride(slot),
            Kind::Submarine | Kind::Free => {
                let pose = self.written_pose(entity)?;
                let traced = self.world.get::<&Trace>(entity).ok().map(|trace| trace.stride);
                traced.filter(|stride| stride.to.is_usable()).unwrap_or(Movement::still(pose))
            }
            Kind::Emitter | Kind::Attached => return None,
        };
        Some(if stride.from.is_usable() { stride } else { Movement::still(stride.to) })
    }

    /// An entity's pose at an instant in the last step: 0 is its start, and 1 its end. Draw this to
    /// move smoothly at any frame rate on a fixed tick. It changes nothing.
    ///
    /// An entity that has been added or teleported since is at its new pose throughout. A pose that
    /// you have written since counts from the next step on.
    pub fn pose_between(&self, entity: Entity, fraction: f32) -> Result<Pose> {
        check_range("fraction", fraction, 0.0, 1.0)?;
        let root = self.root(entity);
        let pose = self.stride(root).and_then(|stride| match root == entity {
            true => Some(stride.at(fraction)),
            false if fraction == 1.0 => self.pose(entity),
            false => Some(stride.at(fraction).transform_pose(&self.pose_on(root, entity)?)),
        });
        let expected = "an entity with a finite `Pose`";
        let pose = pose.or_else(|| self.pose(entity)).filter(Pose::is_usable);
        pose.ok_or(Error::WrongEntity { field: "entity", expected })
    }

    /// Ends a step in every trace.
    pub(super) fn extend_traces(&mut self) {
        // After two steps in which an entity did not move, both ends of its trace are its pose.
        let all_may_differ = self.registry.undisturbed_steps < 2;
        self.registry.undisturbed_steps += u8::from(all_may_differ);
        for archetype in archetypes_with::<Trace>(&self.world) {
            let has_changed = all_may_differ || is_moved_by_steps(archetype);
            if !has_changed || Kind::of(archetype) == Kind::Attached {
                continue;
            }
            let (Some(poses), Some(mut traces)) =
                (archetype.get::<&Pose>(), archetype.get::<&mut Trace>())
            else {
                continue;
            };
            let items = (&poses[..], &mut traces[..]);
            self.tasks.for_each(items, POSES_PER_TASK, |_, (poses, traces)| {
                for (&pose, Trace { stride, .. }) in poses.iter().zip(traces) {
                    *stride = Movement { from: stride.to, to: pose };
                }
            });
        }
    }
}
