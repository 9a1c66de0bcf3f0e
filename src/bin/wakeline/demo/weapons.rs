//! The player's torpedoes, and the lock that makes them home.

use wakeline::hecs::Entity;
use wakeline::{Pose, Target};

use super::flight::Flight;
use crate::failure::{Failure, Outcome};
use crate::screen::Lock;

/// In metres: as far as the fog lets the player see.
const LOCK_RANGE: f32 = 140.0;
/// In degrees off the bow.
const LOCK_CONE: f32 = 40.0;

impl Flight {
    pub fn fire(&mut self, player: Entity) -> Outcome {
        self.stage.sim_mut().fire(player)?.ok_or_else(|| Failure::running("reloading"))?;
        Ok(())
    }

    /// Takes the targets ahead in turn, from the one nearest the bow, and after the last lets go.
    pub fn lock_next_target(&mut self, player: Entity) -> Outcome {
        let sim = self.stage.sim();
        let bow = sim.pose(player).unwrap_or_default();
        let mut ahead: Vec<(f32, Entity)> = Vec::new();
        for (entity, pose, target) in &mut sim.world().query::<(Entity, &Pose, &Target)>() {
            let ray = pose.position - bow.position;
            let degrees = ray.angle_between(bow.forward()).to_degrees();
            let is_own = entity == player || sim.parent(entity) == Some(player);
            if !is_own && target.radius > 0.0 && ray.length() < LOCK_RANGE && degrees < LOCK_CONE {
                ahead.push((degrees, entity));
            }
        }
        ahead.sort_by(|a, b| a.0.total_cmp(&b.0));
        let current = ahead.iter().position(|&(_, target)| Some(target) == self.lock);
        let next = ahead.get(current.map_or(0, |index| index + 1)).map(|&(_, target)| target);
        let had_lock = std::mem::replace(&mut self.lock, next).is_some();
        match (next, had_lock) {
            (Some(_), _) => self.announce("locked: torpedoes will home"),
            (None, true) => self.announce("lock released"),
            (None, false) => return Err(Failure::running("no target ahead")),
        }
        Ok(())
    }

    /// `None` once the target is gone.
    pub fn locked_target(&self, fraction: f32) -> Option<Lock> {
        let (sim, target) = (self.stage.sim(), self.lock?);
        let radius = sim.world().get::<&Target>(target).ok()?.radius;
        Some(Lock { position: sim.pose_between(target, fraction).ok()?.position, radius })
    }
}
