//! Where entities are: attaching, teleporting, despawning, and shifting the origin.

use glam::Vec3;
use hecs::Entity;

use super::poses::{is_usable, with_poses, write_poses};
use super::upkeep::live_slot;
use super::{Sim, known_to_exist};
use crate::attachment::Joint;
use crate::component::{Children, IsAttached, Velocity};
use crate::error::{Error, Result, check_vector, require};
use crate::limits::MAX_DISTANCE;
use crate::pose::Pose;
use crate::submarine::Submarines;

impl Sim {
    /// An entity's pose. For an emitter, that of its nozzle.
    pub fn pose(&self, entity: Entity) -> Option<Pose> {
        let written = |entity| self.world.get::<&Pose>(entity).ok().map(|pose| *pose);
        written(entity).or_else(|| {
            let (parent, local) = self.nozzle(entity)?;
            Some(written(parent)?.transform_pose(&local))
        })
    }

    /// The velocity of a body, submarine, torpedo or camera, or of the one that an entity rides on.
    /// It is zero for other entities, and `None` for one that is gone.
    pub fn velocity(&self, entity: Entity) -> Option<Vec3> {
        let root = self.root(entity);
        let velocity = if let Some(slot) = self.torpedo_slot(root) {
            self.torpedoes.velocity(slot)
        } else if let Ok(slot) = self.submarine_slot(root) {
            self.submarines.velocity(slot)
        } else if let Ok(slot) = self.camera_slot(root) {
            self.cameras.velocity(slot)
        } else {
            let velocity = self.world.get::<&Velocity>(root).ok();
            velocity
                .filter(|velocity| is_usable(velocity))
                .map_or(Vec3::ZERO, |velocity| velocity.linear)
        };
        self.world.contains(entity).then_some(velocity)
    }

    /// What an attachment or an emitter rides on.
    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        match self.attachment_slot(entity) {
            Some(slot) => Some(self.attachments.store.hot[slot].parent),
            None => self.nozzle(entity).map(|(parent, _)| parent),
        }
    }

    pub(super) fn root(&self, entity: Entity) -> Entity {
        let root_of =
            |entity| self.attachment_slot(entity).map(|slot| self.attachments.store.hot[slot].root);
        let through_nozzle =
            || self.nozzle(entity).map(|(parent, _)| root_of(parent).unwrap_or(parent));
        root_of(entity).or_else(through_nozzle).unwrap_or(entity)
    }

    /// Tells all that rides on `top` of its root.
    fn pass_root_down(&mut self, top: Entity) {
        let (root, mut below) = (self.root(top), Vec::new());
        self.push_children(top, &mut below);
        while let Some(entity) = below.pop() {
            if let Some(slot) = self.attachment_slot(entity) {
                self.attachments.store.hot[slot].root = root;
                self.push_children(entity, &mut below);
            }
        }
    }

    fn attachment_slot(&self, entity: Entity) -> Option<usize> {
        live_slot::<IsAttached, _, _, _>(self, &self.attachments.store, entity)
    }

    /// Makes `child` ride on `parent`, at the pose `local` in the parent's frame, in place of any
    /// earlier attachment. It is despawned with its parent. Chains may be of any depth.
    pub fn attach(&mut self, child: Entity, parent: Entity, local: Pose) -> Result<()> {
        local.validate("local")?;
        let moves_itself = self.torpedo_slot(child).is_some()
            || self.submarine_slot(child).is_ok()
            || self.camera_slot(child).is_ok()
            || self.emitter_slot(child).is_ok();
        if moves_itself || !self.world.contains(child) {
            let expected = "an entity that exists, and is no submarine, torpedo, camera or emitter";
            return Err(Error::WrongEntity { field: "child", expected });
        }
        let pose = self.usable_pose(parent, "parent")?.transform_pose(&local);
        // Only a child with children can close a longer cycle, so building a chain stays linear.
        let has_children = self.world.get::<&Children>(child).is_ok_and(|all| !all.0.is_empty());
        let mut ancestors = std::iter::successors(Some(parent), |&entity| self.parent(entity));
        if child == parent || has_children && ancestors.any(|ancestor| ancestor == child) {
            return Err(Error::Cycle);
        }
        self.give_pose(parent);
        let before = self.pose(child);
        self.join(child, parent, &local, pose);
        self.pass_root_down(child);
        self.carry_along(child, before.unwrap_or(pose), pose);
        Ok(())
    }

    /// Frees an attached entity, which stays where it is.
    pub fn detach(&mut self, child: Entity) -> Result<()> {
        let slot = self.attachment_slot(child).filter(|_| self.emitter_slot(child).is_err());
        let slot = slot.ok_or(Error::WrongEntity { field: "child", expected: "attached" })?;
        self.attachments.remove(slot);
        known_to_exist(self.world.remove_one::<IsAttached>(child));
        self.pass_root_down(child);
        Ok(())
    }

    fn join(&mut self, child: Entity, parent: Entity, local: &Pose, pose: Pose) {
        let joint = Joint { parent, root: self.root(parent), hinge: None };
        let is_listed = self.parent(child) == Some(joint.parent);
        if let Some(slot) = self.attachments.store.slot_of_id(child.id()) {
            self.attachments.remove(slot);
        }
        if self.world_was_lent && self.emitter_slot(child).is_err() {
            self.free_slots(child.id());
        }
        known_to_exist(self.world.insert(child, (pose, IsAttached)));
        if !is_listed {
            self.adopt(joint.parent, child);
        }
        self.attachments.add(child, joint, local, &pose);
    }

    pub(super) fn adopt(&mut self, parent: Entity, child: Entity) {
        let Ok(children) = self.world.query_one_mut::<&mut Children>(parent) else {
            return known_to_exist(
                self.world.insert_one(parent, Children([child].into_iter().collect())),
            );
        };
        if children.0.len() < children.0.capacity() {
            return children.0.push(child);
        }
        // Those that have left are dropped only when the list is full, which keeps leaving cheap.
        let mut list = std::mem::take(&mut children.0);
        list.retain(|&mut listed| self.parent(listed) == Some(parent));
        list.sort_unstable();
        list.dedup();
        list.reserve(list.len());
        list.push(child);
        known_to_exist(self.world.insert_one(parent, Children(list)));
    }

    pub(super) fn usable_pose(&self, entity: Entity, field: &'static str) -> Result<Pose> {
        let pose = self.pose(entity).filter(Pose::is_usable);
        pose.ok_or(Error::WrongEntity { field, expected: "an entity with a finite `Pose`" })
    }

    /// Gives an emitter a pose in the world, which it has only once something depends on it.
    pub(super) fn give_pose(&mut self, entity: Entity) {
        if let Some((parent, local)) = self.nozzle(entity)
            && self.attachment_slot(entity).is_none()
            && let Some(pose) = self.pose(entity)
        {
            self.join(entity, parent, &local, pose);
        }
    }

    fn push_children(&self, parent: Entity, list: &mut Vec<Entity>) {
        if let Ok(children) = self.world.get::<&Children>(parent) {
            list.extend(children.0.iter().filter(|&&child| self.parent(child) == Some(parent)));
        }
    }

    /// Removes an entity and all that rides on it. Its bubbles live on.
    pub fn despawn(&mut self, entity: Entity) -> Result<()> {
        if !self.world.contains(entity) {
            return Err(Error::WrongEntity { field: "entity", expected: "an entity that exists" });
        }
        self.doomed.push(entity);
        self.despawn_doomed();
        Ok(())
    }

    pub(super) fn despawn_doomed(&mut self) {
        let mut doomed = std::mem::take(&mut self.doomed);
        while let Some(entity) = doomed.pop() {
            self.push_children(entity, &mut doomed);
            if self.world.despawn(entity).is_ok() {
                self.free_slots(entity.id());
            }
        }
        self.doomed = doomed;
    }

    /// Moves an entity at once. What rides on it or follows it jumps too, and no bubbles are left
    /// along the way. Use it, in place of writing the [`Pose`], when an entity of your own jumps.
    pub fn teleport(&mut self, entity: Entity, pose: Pose) -> Result<()> {
        pose.validate("pose")?;
        let is_free = self.parent(entity).is_none() && self.camera_slot(entity).is_err();
        let before = self.pose(entity).filter(|_| is_free).ok_or(Error::WrongEntity {
            field: "entity",
            expected: "an entity with a `Pose` that is not attached, an emitter or a camera",
        })?;
        if let Some(slot) = self.torpedo_slot(entity) {
            self.torpedoes.place(slot, &pose);
        } else if let Ok(slot) = self.submarine_slot(entity) {
            let (block, lane) = self.submarines.store.lane_mut(slot);
            block.pose.set(lane, &pose);
        }
        self.set_pose(entity, pose);
        self.carry_along(entity, before, pose);
        Ok(())
    }

    pub(super) fn set_pose(&mut self, entity: Entity, pose: Pose) {
        if let Ok(written) = self.world.query_one_mut::<&mut Pose>(entity) {
            *written = pose;
        }
    }

    /// Brings along all that rides on or follows an entity that has jumped.
    pub(super) fn carry_along(&mut self, entity: Entity, before: Pose, after: Pose) {
        let (mut moved, mut children) = (vec![(entity, before, after)], Vec::new());
        let mut has_carried = std::collections::HashSet::new();
        while !moved.is_empty() {
            let mut next = 0;
            while let Some(&(parent, _, pose)) = moved.get(next) {
                next += 1;
                self.push_children(parent, &mut children);
                for child in children.drain(..).filter(|&child| has_carried.insert(child)) {
                    if self.emitter_slot(child).is_ok() {
                        self.fresh_emitters.push(child);
                    }
                    if let Some(slot) = self.attachment_slot(child) {
                        let joint = &self.attachments.store.hot[slot];
                        let deflection = deflection(&self.submarines, joint);
                        let (before, after) =
                            (self.pose(child), self.attachments.place_one(slot, &pose, deflection));
                        self.set_pose(child, after);
                        moved.push((child, before.unwrap_or(after), after));
                    }
                }
            }
            moved = self.jump_cameras(&moved, &mut has_carried);
        }
    }

    pub(super) fn place_attachments(&mut self) {
        if self.attachments.store.is_empty() {
            return;
        }
        let Self { attachments, submarines, tasks, .. } = self;
        with_poses(&self.world, |poses| {
            attachments.update(tasks, |joint| {
                (poses.unchecked(joint.parent), deflection(submarines, joint))
            });
        });
        write_poses::<IsAttached, _, _, _>(&self.world, tasks, &attachments.store, |block| {
            &block.pose
        });
        let parents =
            attachments.unseen.items().drain(..).map(|slot| attachments.store.hot[slot].parent);
        let parents = parents.filter(|&parent| attachments.store.slot(parent).is_none());
        self.faults.now.extend(parents.map(|parent| (parent, "Pose")));
    }

    /// Subtracts `by` from every position: of entities (yours too), bubbles, sighting lines, camera
    /// goals and history, the surface and the seabed. Call it to keep the action near the origin,
    /// where `f32` is precise.
    pub fn shift_origin(&mut self, by: impl Into<Vec3>) -> Result<()> {
        let by = by.into();
        check_vector("by", by, MAX_DISTANCE)?;
        let mut water = self.water;
        water.surface = water.surface.map(|height| height - by.y);
        water.seabed = water.seabed.map(|height| height - by.y);
        require(
            water.validate().is_ok(),
            "by",
            "would put the surface or the seabed out of range",
        )?;
        self.water = water;
        self.origin += by.as_dvec3();
        self.world.query_mut::<&mut Pose>().into_iter().for_each(|pose| pose.position -= by);
        self.bubbles.translate(-by);
        self.torpedoes.translate(-by);
        self.submarines.translate(-by);
        self.cameras.translate(-by);
        for slot in 0..self.attachments.store.len() {
            let (block, lane) = self.attachments.store.lane_mut(slot);
            block.pose.position.translate(lane, -by);
        }
        Ok(())
    }

    /// Where the origin now is in the coordinates that the simulation began with.
    pub fn origin(&self) -> glam::DVec3 {
        self.origin
    }
}

#[inline(always)]
fn deflection(submarines: &Submarines, joint: &Joint) -> f32 {
    let deflection = joint.hinge.and_then(|[pitch, roll, yaw]| {
        let stick = submarines.controls(submarines.store.slot(joint.parent)?);
        Some(stick.pitch * pitch + stick.roll * roll + stick.yaw * yaw)
    });
    deflection.unwrap_or(0.0)
}
