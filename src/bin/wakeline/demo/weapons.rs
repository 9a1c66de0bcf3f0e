//! The player's torpedoes, and the lock that makes them home.

use wakeline::Target;
use wakeline::hecs::Entity;

use super::flight::Flight;
use crate::failure::{Failure, Outcome};
use crate::screen::Lock;

impl Flight {
    /// Fires from the player's submarine. With a lock, the torpedo homes on it.
    pub fn fire(&mut self, player: Entity) -> Outcome {
        let launched = match self.live_lock() {
            Some(target) => self.stage.sim_mut().fire_at(player, target)?,
            None => self.stage.sim_mut().fire(player)?,
        };
        launched.map(drop).ok_or_else(|| Failure::running("reloading"))
    }

    /// Locks the target that a torpedo's seeker would find, or releases the lock.
    pub fn toggle_lock(&mut self, player: Entity) -> Outcome {
        if self.live_lock().is_some() {
            self.lock = None;
            self.announce("lock released");
        } else {
            let found = self.stage.sim().seek(player);
            self.lock = Some(found.ok_or_else(|| Failure::running("no target ahead"))?);
            self.announce("locked: torpedoes will home");
        }
        Ok(())
    }

    fn live_lock(&self) -> Option<Entity> {
        self.lock.filter(|&target| self.stage.sim().contains(target))
    }

    /// The locked target's place for the HUD; `None` once the target is gone.
    pub fn locked_target(&self, fraction: f32) -> Option<Lock> {
        let sim = self.stage.sim();
        let target = self.lock?;
        let radius = sim.world().get::<&Target>(target).ok()?.radius;
        Some(Lock { position: sim.pose_between(target, fraction).ok()?.position, radius })
    }
}
