//! The calls that mount and drive emitters, and their part of a step.

use hecs::{Archetype, Entity};

use super::Sim;
use super::poses::{archetypes_with, with_poses};
use super::upkeep::live_slot;
use crate::bubble::{Parent, Slice};
use crate::component::{IsEmitter, IsTorpedo};
use crate::definition::Emitter;
use crate::error::{Error, Result, check_range};
use crate::limits::{MAX_BUBBLES, MAX_RATE};
use crate::pose::Pose;

/// An emitter as it is now.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct EmitterState {
    /// The emitter.
    pub entity: Entity,
    /// What it is mounted on.
    pub parent: Entity,
    /// Births a second, before any scaling by [`Sim::hold_bubbles`].
    pub rate: f32,
    /// The bubbles that it has released, dropped ones included.
    pub released: u64,
}

impl Sim {
    /// Mounts an emitter on any entity with a [`Pose`], and returns the emitter's own entity.
    /// A parent may carry any number.
    pub fn add_emitter(&mut self, parent: Entity, emitter: Emitter) -> Result<Entity> {
        emitter.validate()?;
        let pose = self.usable_pose(parent, "parent")?;
        self.check_room(1)?;
        self.give_pose(parent);
        let entity = self.mount(parent, pose, &emitter);
        self.fresh_emitters.push(entity);
        Ok(entity)
    }

    pub(super) fn mount(&mut self, parent: Entity, pose: Pose, emitter: &Emitter) -> Entity {
        let entity = self.spawn((IsEmitter,));
        self.adopt(parent, entity);
        let depth = self.water.ceiling() - pose.transform_point(emitter.offset).y;
        self.bubbles.add_emitter(entity, (parent, pose), emitter, depth);
        entity
    }

    /// Mounts one of many alike, so that it does not release in step with the others.
    pub(super) fn mount_staggered(
        &mut self,
        parent: Entity,
        pose: Pose,
        emitter: Emitter,
    ) -> Entity {
        let phase = (emitter.phase + self.bubbles.next_phase()).fract();
        self.mount(parent, pose, &emitter.phase(phase))
    }

    pub(super) fn emitter_slot(&self, emitter: Entity) -> Result<usize> {
        let slot = live_slot::<IsEmitter, _, _, _>(self, &self.bubbles.emitters, emitter);
        slot.ok_or(Error::WrongEntity { field: "emitter", expected: "an emitter" })
    }

    /// An emitter's parent, and its pose in that parent's frame.
    pub(super) fn nozzle(&self, emitter: Entity) -> Option<(Entity, Pose)> {
        let (slot, emitters) = (self.emitter_slot(emitter).ok()?, &self.bubbles.emitters);
        Some((emitters.hot[slot].parent.entity, Pose::at(emitters.cold[slot].offset())))
    }

    /// Sets an emitter's births a second; 0 switches it off.
    pub fn set_rate(&mut self, emitter: Entity, rate: f32) -> Result<()> {
        check_range("rate", rate, 0.0, MAX_RATE)?;
        let slot = self.emitter_slot(emitter)?;
        if self.bubbles.rate(slot) == 0.0 && rate > 0.0 {
            self.fresh_emitters.push(emitter);
        }
        self.bubbles.set_rate(slot, rate);
        Ok(())
    }

    /// Releases `count` bubbles from where an emitter is now. They appear in the next step, aged
    /// by all of it.
    pub fn burst(&mut self, emitter: Entity, count: usize) -> Result<()> {
        check_range("count", count, 0, MAX_BUBBLES)?;
        let slot = self.emitter_slot(emitter)?;
        let parent = self.bubbles.emitters.hot[slot].parent.entity;
        let pose = self.usable_pose(parent, "parent")?;
        self.bubbles.burst(slot, count, pose, self.velocity(parent).unwrap_or_default());
        Ok(())
    }

    /// Scales all emitters' rates by one factor, step by step, so that `population` bubbles stay
    /// alive. The bursts of hits are cut to fit. `None` gives the emitters their own rates back.
    pub fn hold_bubbles(&mut self, population: Option<usize>) -> Result<()> {
        check_range("population", population.unwrap_or(0), 0, MAX_BUBBLES)?;
        self.bubbles.hold(population);
        Ok(())
    }

    /// Every emitter, wakes and trails included.
    pub fn emitters(&self) -> impl Iterator<Item = EmitterState> + '_ {
        let emitters = &self.bubbles.emitters;
        emitters.owners().iter().filter_map(|&entity| {
            let slot = self.emitter_slot(entity).ok()?;
            let (parent, released) =
                (emitters.hot[slot].parent.entity, emitters.cold[slot].released);
            Some(EmitterState { entity, parent, rate: self.bubbles.rate(slot), released })
        })
    }

    pub(super) fn start_fresh_paths(&mut self) {
        if self.fresh_emitters.is_empty() && self.fresh_cameras.is_empty() {
            return;
        }
        self.place_attachments();
        self.start_fresh_cameras();
        let (fresh, emitters) = (&mut self.fresh_emitters, &mut self.bubbles.emitters);
        with_poses(&self.world, |poses| {
            for emitter in fresh.drain(..) {
                let Some(slot) = emitters.slot(emitter) else { continue };
                let mount = &mut emitters.hot[slot];
                mount.last = *poses.get(mount.parent.entity).unwrap_or(&Pose::LOST);
            }
        });
    }

    /// Only submarines and torpedoes can curve within a step. Whatever else an emitter rides on
    /// goes straight from its old pose to its new one.
    pub(super) fn mark_sliced_emitters(&mut self) {
        for slot in 0..self.bubbles.emitters.len() {
            let root = self.root(self.bubbles.emitters.hot[slot].parent.entity);
            let is_vehicle = self.torpedo_slot(root).is_some() || self.submarine_slot(root).is_ok();
            self.bubbles.emitters.hot[slot].is_sliced = is_vehicle;
        }
    }

    pub(super) fn release_bubbles(&mut self, slice: Slice) {
        if self.bubbles.emitters.is_empty() {
            return;
        }
        let (bubbles, tasks, torpedoes) = (&mut self.bubbles, &self.tasks, &self.torpedoes.store);
        let archetype = archetypes_with::<IsTorpedo>(&self.world).next();
        let column = archetype.and_then(|archetype| archetype.get::<&Pose>());
        let (ids, rows) = archetype.map(Archetype::ids).zip(column.as_deref()).unwrap_or_default();
        with_poses(&self.world, |poses| {
            // As torpedoes come and go their ids scatter, and looking each up misses the cache.
            // Their rows stay in step with their trails, so a trail remembers its torpedo's row.
            bubbles.release(tasks, slice, |Parent { entity, hint }| {
                if ids.get(*hint as usize) == Some(&entity.id()) {
                    return rows.get(*hint as usize);
                }
                if *hint != u32::MAX {
                    *hint = torpedoes.slot(*entity).map_or(u32::MAX, |slot| slot as u32);
                }
                poses.unchecked(*entity)
            });
        });
        self.faults.now.extend(bubbles.take_stranded().map(|parent| (parent, "Pose")));
    }
}
