//! How every entity moved in the last step: the one rule for velocity, and poses between steps.

use glam::Vec3;
use hecs::Entity;

use super::SimState;
use super::registry::{Kind, Location};
use crate::component::{Trace, Velocity};
use crate::pose::{Movement, Pose};
use crate::substep::Substep;

impl SimState {
    /// See [`Sim::velocity`](crate::Sim::velocity).
    pub fn velocity(&self, entity: Entity) -> Option<Vec3> {
        let Location { kind, slot } = self.locate(entity)?;
        Some(match kind {
            Kind::Torpedo => self.game.torpedoes.velocity(slot),
            Kind::Submarine => self.game.submarines.velocity(slot),
            Kind::Camera => self.cameras.velocity(slot),
            Kind::Free => match self.world.get::<&Velocity>(entity) {
                Ok(velocity) => velocity.usable().unwrap_or_default(),
                Err(_) => self.movement(entity).map_or(Vec3::ZERO, |movement| {
                    self.per_second(movement.to.position - movement.from.position)
                }),
            },
            Kind::Emitter | Kind::Field | Kind::Attached => {
                let root = self.root(entity);
                let swing =
                    self.movement(root).zip(self.pose_on(root, entity)).map(|(root, local)| {
                        root.to.transform_vector(local.position)
                            - root.from.transform_vector(local.position)
                    });
                // If the user has despawned the root, one of its riders may now have the same
                // `Entity` value.
                let carried = self.parent(root).is_none().then(|| self.velocity(root)).flatten();
                let spun = self
                    .swing(entity)
                    .and_then(|swing| Some(swing.velocity_at(self.pose(entity)?.position)));
                let velocity =
                    carried.unwrap_or_default() + self.per_second(swing.unwrap_or_default());
                spun.map_or(velocity, |spun| velocity + spun)
            }
        })
    }

    /// The movement over the whole step of an entity that is now at `to`. `substep` is the step's
    /// last.
    pub(crate) fn movement_so_far(&self, entity: Entity, to: Pose, substep: Substep) -> Movement {
        let root = self.last_root(entity);
        let is_traced = matches!(self.kind(root), Some(Kind::Free | Kind::Submarine));
        let trace = if is_traced { self.world.get::<&Trace>(root).ok() } else { None };
        let from = match trace.zip(self.written_pose(root)) {
            Some((trace, root)) => trace.movement.to.transform_pose(&root.relative(&to)),
            None => {
                let seconds = (substep.duration * substep.count as f64) as f32;
                Pose {
                    position: to.position - self.velocity(entity).unwrap_or_default() * seconds,
                    ..to
                }
            }
        };
        Movement { from: if from.is_usable() { from } else { to }, to }
    }

    /// The velocity of a move that lasted the last step. A move that is far out of range gives
    /// zero.
    fn per_second(&self, motion: Vec3) -> Vec3 {
        Velocity::new(motion / self.game.last_step as f32).usable().unwrap_or_default()
    }

    /// A rider's pose in the frame of its root.
    pub(crate) fn pose_on(&self, root: Entity, rider: Entity) -> Option<Pose> {
        let is_hinged = |slot: usize| self.game.attachments.store.hot[slot].hinge.is_some();
        if self.parent(rider) == Some(root)
            && !self.slot(Kind::Attached, rider).is_some_and(is_hinged)
        {
            return self.local_pose(rider);
        }
        // Riders were last placed from the pose that their root had at the end of the last step.
        Some(self.movement(root)?.to.relative(&self.pose(rider)?))
    }

    /// A rider's pose in the frame of its root, at a fraction of the last step.
    pub(crate) fn pose_on_between(
        &self,
        root: Entity,
        rider: Entity,
        fraction: f32,
    ) -> Option<Pose> {
        let Some(chain) = self.rider_spins(rider) else { return self.pose_on(root, rider) };
        let [now, then] = [0.0, (1.0 - fraction) * self.game.last_step as f32]
            .map(|ago| chain.top.pose.transform_pose(&chain.on_top(ago)));
        let pose = then.transform_pose(&now.relative(&self.pose(rider)?));
        Some(self.written_pose(root)?.relative(&pose))
    }

    /// Where an entity that rides on nothing began and ended the last step. One that has been added
    /// or teleported since has stood still.
    pub(crate) fn movement(&self, entity: Entity) -> Option<Movement> {
        let Location { kind, slot } = self.locate(entity)?;
        let movement = match kind {
            Kind::Torpedo => self.game.torpedoes.movement(slot, self.game.last_step as f32),
            Kind::Camera => self.cameras.movement(slot),
            Kind::Submarine | Kind::Free => {
                let pose = self.written_pose(entity)?;
                let traced = self.world.get::<&Trace>(entity).ok().map(|trace| trace.movement);
                traced.filter(|movement| movement.to.is_usable()).unwrap_or(Movement::still(pose))
            }
            Kind::Emitter | Kind::Field | Kind::Attached => return None,
        };
        Some(if movement.from.is_usable() { movement } else { Movement::still(movement.to) })
    }
}
