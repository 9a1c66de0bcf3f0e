//! The hierarchy of parents. An attachment, an emitter or a field *rides on* its parent.

mod jumps;
pub(crate) mod mounts;
pub(crate) mod riders;
pub(crate) mod spins;

use hecs::Entity;

use super::registry::Kind;
use super::{SimState, known_to_exist};
use crate::attachment::Joint;
use crate::bubble::{Bubbles, Mount};
use crate::component::{IsAttached, MountedField};
use crate::error::Result;
use crate::pose::Pose;
use crate::submarine::Submarines;

impl SimState {
    /// The attachments and emitters on an entity, in no fixed order.
    pub(crate) fn riders(&self, parent: Entity) -> impl Iterator<Item = Entity> {
        let owner = |kind: Kind, id: u32| {
            let slots = self.slots(kind)?;
            Some(slots.owners()[slots.slot_of_id(id)?])
        };
        let ids = self.registry.riders.of(parent.id());
        ids.filter_map(move |id| {
            [Kind::Emitter, Kind::Field, Kind::Attached]
                .into_iter()
                .find_map(|kind| owner(kind, id))
        })
        .filter(move |&rider| self.parent(rider) == Some(parent))
    }

    /// Adds an entity's riders to a list, in order of id.
    pub(crate) fn push_riders(&self, parent: Entity, list: &mut Vec<Entity>) {
        let first = list.len();
        list.extend(self.riders(parent));
        list[first..].sort_unstable();
    }

    /// Every attachment and emitter, with its parent.
    pub(crate) fn parent_links(&self) -> impl Iterator<Item = (Entity, Entity)> {
        let Bubbles { emitters, fields, .. } = &self.bubbles;
        let attached = &self.game.attachments.store;
        let mounts = emitters.hot.iter().chain(&fields.hot).map(|mount| mount.parent.entity);
        let joints = attached.hot.iter().map(|joint| joint.parent);
        let children =
            emitters.owners().iter().chain(fields.owners()).chain(attached.owners()).copied();
        children.zip(mounts.chain(joints))
    }

    /// An entity's pose. For an emitter, that of its nozzle.
    pub fn pose(&self, entity: Entity) -> Option<Pose> {
        if self.game.attachments.unsettled.is_empty() {
            return self.last_pose(entity);
        }
        let chain: Vec<Entity> = self.ancestry(entity).collect();
        let (root, riders) = chain.split_last()?;
        let composed = riders.iter().rev().try_fold(self.written_pose(*root), |parent, &rider| {
            Some(Some(parent?.transform_pose(&self.local_pose(rider)?)))
        });
        composed.flatten().or_else(|| self.last_pose(entity))
    }

    /// Like [`pose`](Self::pose), but stale for riders that have yet to follow a jump.
    fn last_pose(&self, entity: Entity) -> Option<Pose> {
        self.written_pose(entity).or_else(|| {
            let parent = self.written_pose(self.parent(entity)?)?;
            Some(parent.transform_pose(&self.local_pose(entity)?))
        })
    }

    pub(crate) fn written_pose(&self, entity: Entity) -> Option<Pose> {
        self.world.get::<&Pose>(entity).ok().map(|pose| *pose)
    }

    pub(crate) fn usable_pose(&self, entity: Entity, field: &'static str) -> Result<Pose> {
        let pose = self.last_pose(entity).filter(Pose::is_usable);
        pose.ok_or_else(|| self.wrong_entity(entity, field, "an entity with a finite `Pose`"))
    }

    /// What an attachment or an emitter rides on.
    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        self.joint(entity)
            .map(|joint| joint.parent)
            .or_else(|| Some(self.mount_of(entity)?.parent.entity))
    }

    /// What an emitter or a field is mounted on.
    pub(crate) fn mount_of(&self, entity: Entity) -> Option<&Mount> {
        let of_emitter =
            self.slot(Kind::Emitter, entity).map(|slot| &self.bubbles.emitters.hot[slot]);
        of_emitter.or_else(|| Some(&self.bubbles.fields.hot[self.slot(Kind::Field, entity)?]))
    }

    pub(crate) fn joint(&self, entity: Entity) -> Option<&Joint> {
        self.slot(Kind::Attached, entity).map(|slot| &self.game.attachments.store.hot[slot])
    }

    /// The pose of an attachment or a nozzle in its parent's frame.
    pub(crate) fn local_pose(&self, entity: Entity) -> Option<Pose> {
        let nozzle = || Some(Pose::at(self.mounted(entity)?.settings.offset));
        let centre = || Some(Pose::at(self.world.get::<&MountedField>(entity).ok()?.field.offset));
        let slot = self.slot(Kind::Attached, entity);
        slot.map(|slot| self.game.attachments.local(slot)).or_else(nozzle).or_else(centre)
    }

    /// An entity, its parent, and so on.
    pub(crate) fn ancestry(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        std::iter::successors(Some(entity), |&entity| self.parent(entity))
    }

    /// The top of an entity's chain of parents, which is the entity itself if it rides on nothing.
    pub(crate) fn root(&self, entity: Entity) -> Entity {
        if self.game.attachments.unsettled.is_empty() {
            return self.last_root(entity);
        }
        self.ancestry(entity).last().unwrap_or(entity)
    }

    /// Like [`root`](Self::root), but stale for riders that have yet to follow a jump.
    pub(crate) fn last_root(&self, entity: Entity) -> Entity {
        let root_of = |entity| self.joint(entity).map(|joint| joint.root);
        let through_nozzle = || self.parent(entity).map(|parent| root_of(parent).unwrap_or(parent));
        root_of(entity).or_else(through_nozzle).unwrap_or(entity)
    }

    /// The attachments under `top`, at any depth.
    pub(crate) fn attachments_under(&self, top: Entity) -> impl Iterator<Item = Entity> {
        let mut open = vec![self.riders(top)];
        std::iter::from_fn(move || {
            loop {
                match open.last_mut()?.find(|&rider| self.joint(rider).is_some()) {
                    Some(rider) => {
                        open.push(self.riders(rider));
                        return Some(rider);
                    }
                    None => drop(open.pop()),
                }
            }
        })
    }

    pub(crate) fn join(&mut self, child: Entity, parent: Entity, local: &Pose, pose: Pose) {
        match self.kind(child) {
            Some(Kind::Free) => self.drop_last_holder(child),
            _ => drop(self.free_slot(Kind::Attached, child.id())),
        }
        self.note_change_of_kind(child);
        known_to_exist(self.world.insert(child, (pose, IsAttached)));
        self.registry.have_parents_moved = true;
        self.link_rider(parent, child);
        let root = self.last_root(parent);
        let serial = self.game.next_serial();
        self.game.attachments.add(child, Joint { parent, root, hinge: None, serial }, local, &pose);
    }

    /// Gives an emitter a pose in the world, which it has only once something depends on it.
    pub(crate) fn give_pose(&mut self, entity: Entity) {
        if self.joint(entity).is_none()
            && let Some(parent) = self.parent(entity)
            && let Some((local, pose)) = self.local_pose(entity).zip(self.last_pose(entity))
        {
            self.join(entity, parent, &local, pose);
        }
    }
}

/// The radians by which the stick turns a hydroplane; 0 for any other joint.
#[inline(always)]
pub(crate) fn deflection(submarines: &Submarines, joint: &Joint) -> f32 {
    let deflection = joint.hinge.and_then(|[pitch, roll, yaw]| {
        let stick = submarines.controls(submarines.store.slot(joint.parent)?);
        Some(stick.pitch * pitch + stick.roll * roll + stick.yaw * yaw)
    });
    deflection.unwrap_or(0.0)
}
