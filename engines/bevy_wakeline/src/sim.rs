//! The simulation as a resource.

use std::ops::{Deref, DerefMut};

use bevy::ecs::entity::EntityHashMap;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use wakeline::limits::MAX_STEP;
use wakeline::{EffectLibrary, Sim, hecs};

/// The simulation, for whatever the components do not cover. It dereferences to a [`Sim`].
///
/// The default one has Wakeline's built-in effects. Insert your own before you add the plugin.
#[derive(Resource)]
pub struct WakeSim {
    sim: Sim,
    to_sim: EntityHashMap<hecs::Entity>,
    to_bevy: HashMap<hecs::Entity, Entity>,
    /// The steps that the plugin has taken.
    pub(crate) ticks: u64,
    /// How many times effects have been loaded. What was refused is tried again after each.
    pub(crate) effect_loads: u64,
}

impl Default for WakeSim {
    fn default() -> Self {
        let mut sim = Sim::new();
        report(sim.add_effects(EffectLibrary::built_in()), "the built-in effects");
        Self::new(sim)
    }
}

impl WakeSim {
    /// A resource that holds this simulation.
    pub fn new(sim: Sim) -> Self {
        Self { sim, to_sim: default(), to_bevy: default(), ticks: 0, effect_loads: 0 }
    }

    /// The simulation's entity that a Bevy entity is tied to, from the first tick after it was given a
    /// [`WakeBody`](crate::WakeBody).
    pub fn sim_entity(&self, entity: Entity) -> Option<hecs::Entity> {
        self.to_sim.get(&entity).copied()
    }

    /// The Bevy entity that is tied to one of the simulation's, such as what a cast has hit.
    pub fn bevy_entity(&self, entity: hecs::Entity) -> Option<Entity> {
        self.to_bevy.get(&entity).copied()
    }

    pub(crate) fn tie(&mut self, entity: Entity, body: hecs::Entity) {
        self.to_sim.insert(entity, body);
        self.to_bevy.insert(body, entity);
    }

    /// Ends a tie, and despawns its body with all that rides on it.
    pub(crate) fn untie(&mut self, entity: Entity) {
        if let Some(body) = self.to_sim.remove(&entity) {
            self.to_bevy.remove(&body);
            self.despawn_if_there(body);
        }
    }

    pub(crate) fn despawn_if_there(&mut self, entity: hecs::Entity) {
        if self.contains(entity) {
            report(self.despawn(entity), "despawning");
        }
    }
}

impl Deref for WakeSim {
    type Target = Sim;

    fn deref(&self) -> &Sim {
        &self.sim
    }
}

impl DerefMut for WakeSim {
    fn deref_mut(&mut self) -> &mut Sim {
        &mut self.sim
    }
}

/// Logs a refusal, with what it is about.
pub(crate) fn report<T>(outcome: wakeline::Result<T>, about: impl std::fmt::Display) -> Option<T> {
    outcome.inspect_err(|error| error!("{about}: {error}")).ok()
}

pub(crate) fn step(mut sim: ResMut<WakeSim>, time: Res<Time>) {
    report(sim.step(time.delta_secs_f64().min(MAX_STEP)), "the step");
    sim.ticks += 1;
}

/// How far the frame is through the last tick.
pub(crate) fn fraction(time: &Time<Fixed>) -> f32 {
    time.overstep_fraction().clamp(0.0, 1.0)
}
