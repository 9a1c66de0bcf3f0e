//! The calls that show something, and so must be told from their repeats in a replay.

use glam::Vec3;
use hecs::Entity;

use super::SimState;
use crate::bubble::{Call, Moment};
use crate::error::Result;
use crate::pose::Pose;
use crate::random::combine;

impl SimState {
    /// The moment just after the last call.
    pub(crate) fn moment(&self) -> Moment {
        Moment { time: self.game.time, order: self.game.calls }
    }

    /// A new call, between steps, that is on `source` or else at `position`.
    pub(crate) fn call(&mut self, source: Option<Entity>, position: Vec3) -> Call {
        self.game.calls += 1;
        Call {
            moment: self.moment(),
            age: self.visuals.ahead,
            is_replayed: self.visuals.is_replaying(),
            seniority: source.map(|source| self.seniority(source)),
            position,
        }
    }

    /// Plays an effect at a pose, or on the `parent` that has that pose, and returns the play's id.
    pub(crate) fn play(&mut self, name: &str, parent: Option<Entity>, pose: Pose) -> Result<u64> {
        let effect = self.bubbles.plays.library.find("effect", name)?.clone();
        let call = self.call(parent, pose.position);
        let (id, is_new) = self.bubbles.play(name, &effect, parent, pose, &call)?;
        if is_new && effect.jolt > 0.0 && self.cameras.has_had_shake {
            self.add_jolt(effect.jolt, &call);
        }
        Ok(id)
    }

    pub(crate) fn add_jolt(&mut self, strength: f32, call: &Call) {
        let jolts = &mut self.cameras.jolts;
        jolts.asked += 1;
        let key = combine(!self.game.seed, !jolts.asked);
        jolts.add(self.visuals.time - call.age, call.position, strength, key);
    }
}
