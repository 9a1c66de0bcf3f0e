//! The calls that mount and drive emitters, and their part of a step.

use hecs::{Entity, Ref};

use super::bridge::with_poses;
use super::registry::Kind;
use super::surroundings::nearest_solid;
use super::{Sim, known_to_exist};
use crate::component::{IsEmitter, IsField, Mounted, Spin};
use crate::definition::Emitter;
use crate::error::{Error, Result, check_range};
use crate::limits::{MAX_BUBBLES, MAX_RATE};
use crate::pose::Pose;
use crate::substep::Substep;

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
        self.effects.fresh_emitters.push(entity);
        Ok(entity)
    }

    pub(super) fn mount(&mut self, parent: Entity, pose: Pose, emitter: &Emitter) -> Entity {
        let mounted = self.share_settings(parent, emitter);
        let entity = self.spawn((IsEmitter, mounted));
        self.adopt(parent, entity);
        self.bubbles.add_emitter(entity, parent, pose, emitter);
        entity
    }

    /// Rate and phase are what most often differ among emitters that are otherwise alike.
    fn share_settings(&mut self, parent: Entity, emitter: &Emitter) -> Mounted {
        let settings = self.emitter_settings.share(&emitter.clone().rate(0.0).phase(0.0));
        Mounted { parent, settings, rate: emitter.rate, phase: emitter.phase, field: None }
    }

    /// Starts an emitter again whose entity a restore of gameplay has brought back.
    pub(super) fn restart_emitter(&mut self, entity: Entity, mounted: Mounted) {
        let pose = self.written_pose(mounted.parent).filter(Pose::is_usable).unwrap_or_default();
        self.bubbles.add_emitter(entity, mounted.parent, pose, &mounted.emitter());
        self.effects.fresh_emitters.push(entity);
        known_to_exist(self.world.insert_one(entity, mounted));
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
        let slot = self
            .slot(Kind::Emitter, emitter)
            .filter(|_| !self.world.satisfies::<&IsField>(emitter));
        slot.ok_or(Error::WrongEntity { field: "emitter", expected: "an emitter" })
    }

    pub(super) fn mounted(&self, emitter: Entity) -> Option<Ref<'_, Mounted>> {
        self.world.get::<&Mounted>(emitter).ok()
    }

    /// Sets an emitter's births a second. 0 switches it off, but for any births `per_metre`.
    pub fn set_rate(&mut self, emitter: Entity, rate: f32) -> Result<()> {
        check_range("rate", rate, 0.0, MAX_RATE)?;
        let slot = self.emitter_slot(emitter)?;
        if self.bubbles.rate(slot) == 0.0 && rate > 0.0 {
            self.effects.fresh_emitters.push(emitter);
        }
        self.bubbles.set_rate(slot, rate);
        if let Ok(mounted) = self.world.query_one_mut::<&mut Mounted>(emitter) {
            mounted.rate = rate;
        }
        Ok(())
    }

    /// An emitter's settings, with the rate that it has now. Change the copy and hand it to
    /// [`set_emitter`](Self::set_emitter).
    pub fn emitter(&self, emitter: Entity) -> Option<Emitter> {
        let rate = self.bubbles.rate(self.emitter_slot(emitter).ok()?);
        Some(self.mounted(emitter)?.emitter().rate(rate))
    }

    /// Changes a running emitter for the bubbles to come. Those in the water stay as they are, and
    /// it keeps the share of its next birth that is already due, so `phase` has no effect. It may
    /// be called in every frame. A submarine sets its wake's rate again when its speed changes.
    pub fn set_emitter(&mut self, entity: Entity, emitter: Emitter) -> Result<()> {
        emitter.validate()?;
        self.set_rate(entity, emitter.rate)?;
        let slot = self.emitter_slot(entity)?;
        self.change_mounted(entity, slot, &emitter);
        Ok(())
    }

    pub(super) fn change_mounted(&mut self, entity: Entity, slot: usize, emitter: &Emitter) {
        self.bubbles.change_emitter(slot, emitter);
        let mounted = self.share_settings(self.bubbles.emitters.hot[slot].parent.entity, emitter);
        known_to_exist(self.world.insert_one(entity, mounted));
        if let Some(slot) = self.slot(Kind::Attached, entity) {
            let (block, lane) = self.game.attachments.store.lane_mut(slot);
            block.local.position.set(lane, emitter.offset);
        }
    }

    /// Releases `count` bubbles as `emitter` would if it were mounted on something at rest at
    /// `pose`, with no entity to make or clean up. They appear in the next step, aged by all of it.
    pub fn burst_at(&mut self, pose: Pose, emitter: &Emitter, count: usize) -> Result<()> {
        pose.validate("pose")?;
        emitter.validate()?;
        check_range("count", count, 0, MAX_BUBBLES)?;
        if !self.is_replaying() {
            self.bubbles.burst_at(emitter, count, pose);
        }
        Ok(())
    }

    /// Releases `count` bubbles from where an emitter is now. They appear in the next step, aged
    /// by all of it.
    pub fn burst(&mut self, emitter: Entity, count: usize) -> Result<()> {
        check_range("count", count, 0, MAX_BUBBLES)?;
        let slot = self.emitter_slot(emitter)?;
        let parent = self.bubbles.emitters.hot[slot].parent.entity;
        let pose = self.usable_pose(parent, "parent")?;
        if !self.is_replaying() {
            let shelter = nearest_solid(&self.world, &self.game.attachments, parent);
            self.bubbles.burst(
                slot,
                count,
                pose,
                self.velocity(emitter).unwrap_or_default(),
                shelter,
            );
        }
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
        if self.effects.fresh_emitters.is_empty() && self.cameras.fresh.is_empty() {
            return;
        }
        self.place_attachments();
        self.start_fresh_cameras();
        let (fresh, emitters) = (&mut self.effects.fresh_emitters, &mut self.bubbles.emitters);
        with_poses(&self.world, |poses| {
            for emitter in fresh.drain(..) {
                let Some(slot) = emitters.slot(emitter) else { continue };
                let mount = &mut emitters.hot[slot];
                mount.last = *poses.get(mount.parent.entity).unwrap_or(&Pose::LOST);
            }
        });
    }

    /// Only submarines, torpedoes and what spins can curve within a step. Whatever else an emitter rides on
    /// goes straight from its old pose to its new one.
    pub(super) fn mark_sliced_emitters(&mut self) {
        for slot in 0..self.bubbles.emitters.len() {
            let root = self.root(self.bubbles.emitters.hot[slot].parent.entity);
            let is_vehicle = matches!(self.kind(root), Some(Kind::Torpedo | Kind::Submarine));
            self.bubbles.emitters.hot[slot].is_sliced =
                is_vehicle || self.world.satisfies::<&Spin>(root);
        }
    }

    pub(super) fn release_bubbles(&mut self, substep: Substep) {
        if self.bubbles.emitters.is_empty() {
            return;
        }
        let shelter_of = |parent| nearest_solid(&self.world, &self.game.attachments, parent);
        let shelter_of =
            (self.solid_count() > 0).then_some(&shelter_of as &(dyn Fn(_) -> _ + Sync));
        let (bubbles, torpedoes) = (&mut self.bubbles, &self.game.torpedoes.store);
        with_poses(&self.world, |poses| {
            bubbles.release(
                &self.tasks,
                substep,
                |parent| poses.of_parent(parent, |entity| torpedoes.slot(entity)),
                shelter_of,
            );
        });
        bubbles.take_broken_parents().for_each(|parent| self.game.faults.note(parent, "Pose"));
    }
}
