//! Attachment: what rides on what.

use std::collections::{HashMap, HashSet};

use hecs::Entity;

use super::bridge::{with_poses, write_poses};
use super::registry::Kind;
use super::{Sim, known_to_exist};
use crate::attachment::{Joint, Jump};
use crate::component::{IsAttached, Trace};
use crate::error::{Error, Result};
use crate::pose::Pose;
use crate::submarine::Submarines;

/// An `attach` or a `detach` brings this many riders along at once. More wait for the next step,
/// which keeps the building of a long chain linear in any order.
const MOST_RIDERS_MOVED_AT_ONCE: usize = 32;

impl Sim {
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

    /// Like [`pose`](Self::pose), but out of date for riders that wait to be brought along.
    fn last_pose(&self, entity: Entity) -> Option<Pose> {
        self.written_pose(entity).or_else(|| {
            let parent = self.written_pose(self.parent(entity)?)?;
            Some(parent.transform_pose(&self.local_pose(entity)?))
        })
    }

    pub(super) fn written_pose(&self, entity: Entity) -> Option<Pose> {
        self.world.get::<&Pose>(entity).ok().map(|pose| *pose)
    }

    pub(super) fn usable_pose(&self, entity: Entity, field: &'static str) -> Result<Pose> {
        let pose = self.last_pose(entity).filter(Pose::is_usable);
        pose.ok_or(Error::WrongEntity { field, expected: "an entity with a finite `Pose`" })
    }

    pub(super) fn set_pose(&mut self, entity: Entity, pose: Pose) {
        if let Ok(written) = self.world.query_one_mut::<&mut Pose>(entity) {
            *written = pose;
        }
    }

    /// What an attachment or an emitter rides on.
    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        let mounted =
            || self.slot(Kind::Emitter, entity).map(|slot| &self.bubbles.emitters.hot[slot]);
        self.joint(entity).map(|joint| joint.parent).or_else(|| Some(mounted()?.parent.entity))
    }

    fn joint(&self, entity: Entity) -> Option<&Joint> {
        self.slot(Kind::Attached, entity).map(|slot| &self.game.attachments.store.hot[slot])
    }

    /// The pose of an attachment or a nozzle in its parent's frame.
    pub(super) fn local_pose(&self, entity: Entity) -> Option<Pose> {
        let nozzle = || Some(Pose::at(self.mounted(entity)?.settings.offset));
        let slot = self.slot(Kind::Attached, entity);
        slot.map(|slot| self.game.attachments.local(slot)).or_else(nozzle)
    }

    /// An entity, its parent, and so on.
    fn ancestry(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        std::iter::successors(Some(entity), |&entity| self.parent(entity))
    }

    /// The top of an entity's chain: itself, if it rides on nothing.
    pub(super) fn root(&self, entity: Entity) -> Entity {
        if self.game.attachments.unsettled.is_empty() {
            return self.last_root(entity);
        }
        self.ancestry(entity).last().unwrap_or(entity)
    }

    /// Like [`root`](Self::root), but out of date for riders that wait to be brought along.
    pub(super) fn last_root(&self, entity: Entity) -> Entity {
        let root_of = |entity| self.joint(entity).map(|joint| joint.root);
        let through_nozzle = || self.parent(entity).map(|parent| root_of(parent).unwrap_or(parent));
        root_of(entity).or_else(through_nozzle).unwrap_or(entity)
    }

    /// The attachments under `top`, at any depth.
    fn attachments_under(&self, top: Entity) -> impl Iterator<Item = Entity> {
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

    /// Makes `child` ride on `parent`, at the pose `local` in the parent's frame, in place of any
    /// earlier attachment. It is despawned with its parent. Chains may be of any depth.
    ///
    /// If more than 32 attachments ride on `child`, their [`Pose`] components follow at the next
    /// step. [`pose`](Self::pose) gives their new poses at once.
    pub fn attach(&mut self, child: Entity, parent: Entity, local: Pose) -> Result<()> {
        local.validate("local")?;
        if !matches!(self.kind(child), Some(Kind::Free | Kind::Attached)) {
            let expected = "an entity that exists, and is no submarine, torpedo, camera or emitter";
            return Err(Error::WrongEntity { field: "child", expected });
        }
        let after = self.usable_pose(parent, "parent")?.transform_pose(&local);
        // The way up to `child` cannot be longer than its list of attachments, plus a nozzle and
        // itself. Going down both lists together takes only as long as the shorter.
        let budget = self.attachments_under(child).chain([child; 2]);
        if self.ancestry(parent).zip(budget).any(|(ancestor, _)| ancestor == child) {
            return Err(Error::Cycle);
        }
        self.give_pose(parent);
        let before = self.written_pose(child).unwrap_or(after);
        self.join(child, parent, &local, after);
        self.bring_riders(Jump { entity: child, before, after }, true);
        Ok(())
    }

    /// Frees an attached entity, which stays where it is.
    pub fn detach(&mut self, child: Entity) -> Result<()> {
        if self.kind(child) != Some(Kind::Attached) {
            return Err(Error::WrongEntity { field: "child", expected: "attached" });
        }
        let waits = !self.game.attachments.unsettled.is_empty();
        let poses = self.written_pose(child).zip(self.pose(child));
        let (before, after) = poses.unwrap_or((Pose::LOST, Pose::LOST));
        self.free_slots(child.id());
        known_to_exist(self.world.remove_one::<IsAttached>(child));
        match self.world.query_one_mut::<&mut Trace>(child) {
            Ok(trace) => trace.restart(after),
            Err(_) => {
                let trace = self.new_trace(after);
                known_to_exist(self.world.insert_one(child, trace));
            }
        }
        self.set_pose(child, after);
        self.bring_riders(Jump { entity: child, before, after }, waits);
        Ok(())
    }

    fn join(&mut self, child: Entity, parent: Entity, local: &Pose, pose: Pose) {
        match self.kind(child) {
            Some(Kind::Free) => self.drop_last_holder(child),
            _ => drop(self.free_slot(Kind::Attached, child.id())),
        }
        known_to_exist(self.world.insert(child, (pose, IsAttached)));
        self.adopt(parent, child);
        let (root, serial) = (self.last_root(parent), self.game.next_serial());
        self.game.attachments.add(child, Joint { parent, root, hinge: None, serial }, local, &pose);
    }

    /// Gives an emitter a pose in the world, which it has only once something depends on it.
    pub(super) fn give_pose(&mut self, entity: Entity) {
        if self.joint(entity).is_none()
            && let Some(parent) = self.parent(entity)
            && let Some((local, pose)) = self.local_pose(entity).zip(self.last_pose(entity))
        {
            self.join(entity, parent, &local, pose);
        }
    }

    /// Tells what rides on an entity of its new root and, if it `has_moved`, of its new pose.
    fn bring_riders(&mut self, jump: Jump, has_moved: bool) {
        if self.attachments_under(jump.entity).nth(MOST_RIDERS_MOVED_AT_ONCE).is_some() {
            return self.game.attachments.unsettled.push(jump);
        }
        self.pass_root_down(jump.entity);
        if has_moved {
            self.carry_along(jump);
        }
    }

    fn pass_root_down(&mut self, top: Entity) {
        let root = self.last_root(top);
        for rider in self.attachments_under(top).collect::<Vec<_>>() {
            if let Some(slot) = self.slot(Kind::Attached, rider) {
                self.game.attachments.store.hot[slot].root = root;
            }
        }
    }

    /// Brings along the riders that were left waiting, each of them once.
    pub(super) fn settle_riders(&mut self) {
        if self.game.attachments.unsettled.is_empty() {
            return;
        }
        let waiting = std::mem::take(&mut self.game.attachments.unsettled);
        let mut tops: HashSet<Entity> = waiting.iter().map(|jump| jump.entity).collect();
        // Whether an entity waits or is under one that does, for each that has been passed.
        let mut is_covered: HashMap<Entity, bool> = tops.iter().map(|&top| (top, true)).collect();
        for Jump { entity, before, .. } in waiting {
            let is_known = |ancestor: &Entity| is_covered.contains_key(ancestor);
            let way_up: Vec<Entity> =
                self.ancestry(entity).skip(1).take_while(|at| !is_known(at)).collect();
            let next = self.parent(*way_up.last().unwrap_or(&entity));
            let is_under_another = next.is_some_and(|next| is_covered[&next]);
            is_covered.extend(way_up.into_iter().map(|ancestor| (ancestor, is_under_another)));
            if !is_under_another && tops.remove(&entity) {
                self.pass_root_down(entity);
                let after = self.written_pose(entity).unwrap_or(before);
                self.carry_along(Jump { entity, before, after });
            }
        }
    }

    pub(super) fn place_attachments(&mut self) {
        let (attachments, submarines) = (&mut self.game.attachments, &self.game.submarines);
        if attachments.store.is_empty() {
            return;
        }
        with_poses(&self.world, |poses| {
            attachments.update(&self.tasks, |joint| {
                (poses.unchecked(joint.parent), deflection(submarines, joint))
            });
        });
        for slot in attachments.unseen.items().drain(..) {
            let parent = attachments.store.hot[slot].parent;
            if attachments.store.slot(parent).is_none() {
                self.game.faults.note(parent, "Pose");
            }
        }
        let store = &mut attachments.store;
        write_poses::<IsAttached, _, _, _>(&self.world, &self.tasks, store, |block| &block.pose);
    }
}

/// The radians by which the stick turns a hydroplane; 0 for any other joint.
#[inline(always)]
pub(super) fn deflection(submarines: &Submarines, joint: &Joint) -> f32 {
    let deflection = joint.hinge.and_then(|[pitch, roll, yaw]| {
        let stick = submarines.controls(submarines.store.slot(joint.parent)?);
        Some(stick.pitch * pitch + stick.roll * roll + stick.yaw * yaw)
    });
    deflection.unwrap_or(0.0)
}
