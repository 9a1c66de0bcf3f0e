//! What the player's hits do: a flash, and a target that is destroyed and comes back.
//!
//! The simulation harms nothing. So a destroyed target is moved far out of sight, with all that rides on
//! it, and is later moved back.

use wakeline::glam::{DVec3, Vec3};
use wakeline::hecs::Entity;
use wakeline::{EffectLibrary, Pose, Sim};

use crate::failure::Outcome;

/// The built-in effect of a target that is destroyed.
const EXPLOSION: &str = "depth_charge";
/// About how many bubbles that starts with.
pub const EXPLOSION_BUBBLES: usize = 10_000;
const SECONDS_AWAY: f64 = 8.0;
/// From where a target was hit to where it waits.
const AWAY: Vec3 = Vec3::new(0.0, 0.0, 1500.0);
/// Further hits destroy nothing until one of these has come back.
const MOST_DESTROYED: usize = 64;
const FLASH_SECONDS: f64 = 0.4;
/// In metres: the flash of a hit this far from the eye is half as bright.
const FLASH_RANGE: f32 = 30.0;

struct Destroyed {
    entity: Entity,
    /// Its pose when it was hit, and the simulation's origin then.
    pose: Pose,
    origin: DVec3,
    returns_at: f64,
}

#[derive(Default)]
pub struct Hits {
    /// The targets that the player has hit.
    pub count: u64,
    /// Whether the next step starts an explosion.
    pub is_exploding: bool,
    destroyed: Vec<Destroyed>,
    /// The time and the position of the last hit.
    pub last: Option<(f64, Vec3)>,
}

impl Hits {
    /// How bright the flash of the last hit is now, from 0 to 1, for an eye at `eye`.
    pub fn flash(&self, sim: &Sim, eye: Vec3) -> f32 {
        self.last.map_or(0.0, |(time, position)| {
            let left = (1.0 - (sim.time() - time) / FLASH_SECONDS).max(0.0) as f32;
            left * left * FLASH_RANGE / (FLASH_RANGE + position.distance(eye))
        })
    }

    /// Returns whether the target could be destroyed. One that rides on another cannot be moved.
    pub fn destroy(&mut self, sim: &mut Sim, entity: Entity) -> Outcome<bool> {
        let Some(pose) = sim.pose(entity) else { return Ok(false) };
        let is_away = self.destroyed.iter().any(|destroyed| destroyed.entity == entity);
        if is_away
            || self.destroyed.len() == MOST_DESTROYED
            || sim
                .teleport(entity, Pose::at(pose.position + AWAY).facing(pose.forward(), pose.up()))
                .is_err()
        {
            return Ok(false);
        }
        let returns_at = sim.time() + SECONDS_AWAY;
        self.destroyed.push(Destroyed { entity, pose, origin: sim.origin(), returns_at });
        if let (None, Some(effect)) =
            (sim.effects().get(EXPLOSION), EffectLibrary::built_in().get(EXPLOSION))
        {
            sim.add_effect(EXPLOSION, effect.clone())?;
        }
        sim.play(EXPLOSION, Pose::at(pose.position))?;
        self.is_exploding = true;
        Ok(true)
    }

    pub fn bring_back(&mut self, sim: &mut Sim) -> Outcome {
        let now = sim.time();
        for Destroyed { entity, mut pose, origin, .. } in
            self.destroyed.extract_if(.., |destroyed| destroyed.returns_at <= now)
        {
            pose.position += (origin - sim.origin()).as_vec3();
            if sim.contains(entity) {
                sim.teleport(entity, pose)?;
            }
        }
        Ok(())
    }
}
