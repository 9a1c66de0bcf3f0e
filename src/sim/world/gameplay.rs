//! The part of the state that rollback restores, apart from the hecs world.

use glam::{DVec3, Vec3};

use super::faults::Faults;
use super::new_entities::Census;
use crate::attachment::Attachments;
use crate::collision::Terrain;
use crate::definition::Water;
use crate::event::{Event, EventKind};
use crate::ids::SpawnOrder;
use crate::state::state;
use crate::submarine::Submarines;
use crate::torpedo::Torpedoes;

/// All that a snapshot of gameplay takes, beside the world.
#[derive(Default)]
pub(crate) struct Gameplay {
    pub time: f64,
    /// The duration of the last step that had one.
    pub last_step: f64,
    pub seed: u64,
    pub water: Water,
    pub terrain: Option<Terrain>,
    /// The sum of all shifts of the origin.
    pub origin: DVec3,
    pub auto_fire: bool,
    pub torpedoes: Torpedoes,
    pub submarines: Submarines,
    pub attachments: Attachments,
    /// The last serial number given to a trace or a joint. Only the order of these numbers matters,
    /// because riders of cameras use some up.
    pub serials: u64,
    /// The number of calls and hits that could show something. It tells a restore which it undoes.
    pub calls: u64,
    /// The events of the last step, and those of calls since.
    pub events: Vec<Event>,
    pub new_events: Vec<Event>,
    pub faults: Faults,
    pub spawn_order: SpawnOrder,
    pub census: Census,
}

state!(Gameplay { time, last_step, seed, water, terrain, origin, auto_fire, torpedoes, submarines,
        attachments }
    unhashed { serials, calls, events, new_events, faults, spawn_order, census });

impl Gameplay {
    /// Adds an event to those of the step in progress, or of the next.
    pub fn report(&mut self, time: f64, kind: EventKind) {
        self.new_events.push(Event { time, kind });
    }

    /// The height of the higher of the seabed and the terrain.
    pub fn ground_at(&self, place: Vec3) -> f32 {
        let on_terrain =
            self.terrain.as_ref().map_or(f32::MIN, |terrain| terrain.height_at(place.x, place.z));
        self.water.floor().max(on_terrain)
    }

    pub fn next_serial(&mut self) -> u64 {
        self.serials += 1;
        self.serials
    }
}
