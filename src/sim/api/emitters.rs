//! The calls that mount and drive emitters.

use hecs::Entity;

use crate::bubble::PathStart;
use crate::component::Mounted;
use crate::definition::Emitter;
use crate::error::{Result, check_range};
use crate::limits::{MAX_BUBBLES, MAX_RATE};
use crate::pose::Pose;
use crate::sim::Sim;
use crate::sim::world::registry::Kind;
use crate::sim::world::shapes::nearest_solid;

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
        let pose = self.state.usable_pose(parent, "parent")?;
        self.state.check_room(1)?;
        self.state.give_pose(parent);
        let (entity, start) = self.state.mount(parent, pose, &emitter);
        if start == PathStart::Given {
            self.state.visuals.fresh_emitters.push(entity);
        }
        Ok(entity)
    }

    pub(crate) fn emitter_slot(&self, emitter: Entity) -> Result<usize> {
        let slot = self.state.slot(Kind::Emitter, emitter);
        slot.ok_or_else(|| self.state.wrong_entity(emitter, "emitter", "an emitter"))
    }

    /// Sets an emitter's births a second. 0 switches it off, but for any births `per_metre`.
    pub fn set_rate(&mut self, emitter: Entity, rate: f32) -> Result<()> {
        check_range("rate", rate, 0.0, MAX_RATE)?;
        let slot = self.emitter_slot(emitter)?;
        if self.state.bubbles.rate(slot) == 0.0 && rate > 0.0 && !self.is_replaying() {
            self.state.visuals.fresh_emitters.push(emitter);
        }
        self.state.bubbles.set_rate(slot, rate);
        if let Ok(mounted) = self.state.world.query_one_mut::<&mut Mounted>(emitter) {
            mounted.rate = rate;
        }
        Ok(())
    }

    /// An emitter's settings, with the rate that it has now. Change the copy and hand it to
    /// [`set_emitter`](Self::set_emitter).
    pub fn emitter(&self, emitter: Entity) -> Option<Emitter> {
        let rate = self.state.bubbles.rate(self.emitter_slot(emitter).ok()?);
        Some(self.state.mounted(emitter)?.emitter().rate(rate))
    }

    /// Changes a running emitter for the bubbles to come. Those in the water stay as they are, and
    /// it keeps the fraction of its next birth that is already due, so `phase` has no effect. It
    /// may be called in every frame. A submarine sets its wake's rate again when its speed changes.
    pub fn set_emitter(&mut self, entity: Entity, emitter: Emitter) -> Result<()> {
        emitter.validate()?;
        self.set_rate(entity, emitter.rate)?;
        let slot = self.emitter_slot(entity)?;
        self.state.change_mounted(entity, slot, &emitter);
        Ok(())
    }

    /// Releases `count` bubbles as `emitter` would if it were mounted on something at rest at
    /// `pose`, with no entity to make or clean up. They appear in the next step, aged by all of it.
    pub fn burst_at(&mut self, pose: Pose, emitter: &Emitter, count: usize) -> Result<()> {
        pose.validate("pose")?;
        emitter.validate()?;
        check_range("count", count, 0, MAX_BUBBLES)?;
        self.state.bubbles.reserve_burst()?;
        let call = self.state.call(None, pose.position);
        self.state.bubbles.burst_at(emitter, count, pose, &call);
        Ok(())
    }

    /// Releases `count` bubbles from where an emitter is now. They appear in the next step, aged
    /// by all of it.
    pub fn burst(&mut self, emitter: Entity, count: usize) -> Result<()> {
        check_range("count", count, 0, MAX_BUBBLES)?;
        let slot = self.emitter_slot(emitter)?;
        let parent = self.state.bubbles.emitters.hot[slot].parent.entity;
        let pose = self.state.usable_pose(parent, "parent")?;
        self.state.bubbles.reserve_burst()?;
        let source_solid = nearest_solid(&self.state.world, &self.state.game.attachments, parent);
        let velocity = self.velocity(emitter).unwrap_or_default();
        let call = self.state.call(Some(parent), pose.position);
        self.state.bubbles.burst(slot, count, (pose, velocity), source_solid, &call);
        Ok(())
    }

    /// Scales all emitters' rates by one factor, step by step, so that `population` bubbles stay
    /// alive. The single bursts of hits, emitters and effects are cut to fit, and effects are scaled up
    /// only where no emitter is on. `None` gives the emitters their own rates back.
    pub fn hold_bubbles(&mut self, population: Option<usize>) -> Result<()> {
        check_range("population", population.unwrap_or(0), 0, MAX_BUBBLES)?;
        self.state.bubbles.hold(population);
        Ok(())
    }

    /// Every emitter, wakes and trails included.
    pub fn emitters(&self) -> impl Iterator<Item = EmitterState> + '_ {
        let emitters = &self.state.bubbles.emitters;
        emitters.owners().iter().filter_map(|&entity| {
            let slot = self.emitter_slot(entity).ok()?;
            let parent = emitters.hot[slot].parent.entity;
            let released = emitters.cold[slot].released;
            Some(EmitterState { entity, parent, rate: self.state.bubbles.rate(slot), released })
        })
    }
}
