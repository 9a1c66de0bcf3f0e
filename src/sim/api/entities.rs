//! Calls for any entity: its pose and velocity, attaching it, and despawning it.

use glam::Vec3;
use hecs::Entity;

use crate::attachment::Jump;
use crate::component::{IsAttached, Trace};
use crate::error::{Error, Result, check_range};
use crate::pose::Pose;
use crate::sim::Sim;
use crate::sim::world::bridge::set_pose;
use crate::sim::world::known_to_exist;
use crate::sim::world::registry::Kind;

impl Sim {
    /// An entity's pose. For an emitter, that of its nozzle.
    pub fn pose(&self, entity: Entity) -> Option<Pose> {
        self.state.pose(entity)
    }

    /// What an attachment or an emitter rides on.
    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        self.state.parent(entity)
    }

    /// An entity's velocity in m/s; `None` if it is gone.
    ///
    /// A submarine, a torpedo and a camera have their own. Any other entity has its
    /// [`Velocity`](crate::Velocity), or else the change of its pose over the last step, which is zero
    /// across a teleport. What rides on an entity has that one's velocity, plus what it gains from
    /// that one's turning.
    pub fn velocity(&self, entity: Entity) -> Option<Vec3> {
        self.state.velocity(entity)
    }

    /// An entity's pose at an instant in the last step: 0 is its start, and 1 its end. Draw this to
    /// move smoothly at any frame rate on a fixed tick. It changes nothing.
    ///
    /// An entity that has been added or teleported since is at its new pose throughout. A pose that
    /// you have written since counts from the next step on.
    pub fn pose_between(&self, entity: Entity, fraction: f32) -> Result<Pose> {
        check_range("fraction", fraction, 0.0, 1.0)?;
        let root = self.state.root(entity);
        let pose = self.state.movement(root).and_then(|movement| match root == entity {
            true => Some(movement.at(fraction)),
            false if fraction == 1.0 => self.pose(entity),
            false => Some(
                movement
                    .at(fraction)
                    .transform_pose(&self.state.pose_on_between(root, entity, fraction)?),
            ),
        });
        let expected = "an entity with a finite `Pose`";
        let pose = pose.or_else(|| self.pose(entity)).filter(Pose::is_usable);
        pose.ok_or_else(|| self.state.wrong_entity(entity, "entity", expected))
    }

    /// Makes `child` ride on `parent`, at the pose `local` in the parent's frame, in place of any
    /// earlier attachment. It is despawned with its parent. Chains may be of any depth.
    ///
    /// If more than 32 attachments ride on `child`, their [`Pose`] components follow at the next
    /// step. [`pose`](Self::pose) gives their new poses at once.
    pub fn attach(&mut self, child: Entity, parent: Entity, local: Pose) -> Result<()> {
        local.validate("local")?;
        if !matches!(self.state.kind(child), Some(Kind::Free | Kind::Attached)) {
            let expected = "an entity that exists, and is no submarine, torpedo, camera or emitter";
            return Err(self.state.wrong_entity(child, "child", expected));
        }
        let after = self.state.usable_pose(parent, "parent")?.transform_pose(&local);
        // If `parent` rides on `child`, the way up to `child` is no longer than `child`'s list of
        // attachments, plus a nozzle and itself. Walking both lists together takes only as long as
        // the shorter.
        let budget = self.state.attachments_under(child).chain([child; 2]);
        if self.state.ancestry(parent).zip(budget).any(|(ancestor, _)| ancestor == child) {
            return Err(Error::Cycle);
        }
        self.state.give_pose(parent);
        let before = self.state.written_pose(child).unwrap_or(after);
        self.state.join(child, parent, &local, after);
        self.state.move_riders(Jump { entity: child, before, after }, true);
        Ok(())
    }

    /// Frees an attached entity, which stays where it is.
    pub fn detach(&mut self, child: Entity) -> Result<()> {
        if self.state.kind(child) != Some(Kind::Attached) {
            return Err(self.state.wrong_entity(child, "child", "attached"));
        }
        let waits = !self.state.game.attachments.unsettled.is_empty();
        let poses = self.state.written_pose(child).zip(self.pose(child));
        let (before, after) = poses.unwrap_or((Pose::LOST, Pose::LOST));
        self.state.free_slots(child.id());
        known_to_exist(self.state.world.remove_one::<IsAttached>(child));
        match self.state.world.query_one_mut::<&mut Trace>(child) {
            Ok(trace) => trace.restart(after),
            Err(_) => {
                let trace = self.state.new_trace(after);
                known_to_exist(self.state.world.insert_one(child, trace));
            }
        }
        set_pose(&mut self.state.world, child, after);
        self.state.note_change_of_kind(child);
        self.state.move_riders(Jump { entity: child, before, after }, waits);
        Ok(())
    }

    /// Removes an entity and all that rides on it. Its bubbles live on.
    pub fn despawn(&mut self, entity: Entity) -> Result<()> {
        if !self.state.world.contains(entity) {
            return Err(self.state.wrong_entity(entity, "entity", "an entity that exists"));
        }
        self.buffers.entities.push(entity);
        self.state.despawn_all(&mut self.buffers.entities);
        Ok(())
    }
}
