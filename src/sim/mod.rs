//! The simulation: the hecs world, the stores beside it, and the traffic between them.
//!
//! `registry` knows what every entity is, and `bridge` carries poses between the world and the
//! stores. `motion` has the one rule for velocity, and `state` the one walk over all state. `step`
//! runs the phases, and each other file holds the calls for one kind of thing.

mod bodies;
mod bridge;
mod builder;
mod cameras;
mod components;
mod emitters;
mod faults;
mod fields;
mod hierarchy;
mod homing;
mod motion;
mod output;
mod packing;
mod registration;
mod registry;
mod replay;
mod restore;
mod riders;
#[cfg(feature = "save")]
mod saved;
mod snapshot;
mod state;
mod step;
mod submarines;
mod surroundings;
mod tables;
mod targets;
mod teleport;
mod torpedoes;

use std::fmt;

use hecs::{Entity, World};

use crate::bubble::Bubbles;
use crate::camera::Cameras;
use crate::collision::{BroadPhase, Obstacles};
use crate::definition::{Emitter, Water};
use crate::error::{Error, Result};
use crate::event::{Event, EventKind};
use crate::lanes::{Backend, Simd};
use crate::state::Interner;
use crate::tasks::{Span, Tasks};
pub use builder::SimBuilder;
use components::ComponentTypes;
pub use emitters::EmitterState;
pub use output::Stats;
pub use registration::Registration;
use registry::Registry;
use replay::EffectsClock;
use restore::RestoreBuffers;
pub use snapshot::Snapshot;
use state::Gameplay;
pub use submarines::SubmarineState;
pub use torpedoes::TorpedoState;

/// A simulation. Add things to it, call [`step`](Self::step), and read what is there.
///
/// Steps run on the rayon pool that they are called from, or on the global one. The same seed and
/// calls give the same results on any CPU and with any number of threads.
pub struct Sim {
    // The state, which `state.rs` walks.
    world: World,
    game: Gameplay,
    effects: EffectsClock,
    bubbles: Bubbles,
    cameras: Cameras,

    // Nothing from here on can change a result.
    registry: Registry,
    component_types: ComponentTypes,
    emitter_settings: Interner<Emitter>,
    restore_buffers: RestoreBuffers,
    tasks: Tasks,
    phases: Vec<Span>,
    task_spans: Vec<Span>,
    /// Of the substep in progress.
    targets: BroadPhase,
    obstacles: Obstacles,
    /// The solids once more, with grids of their own: for hulls, and standing still for cameras.
    obstacles_of_hulls: Obstacles,
    obstacles_of_cameras: Obstacles,
    /// A list for any one function's use.
    entities: Vec<Entity>,
}

// The first release had these by inference, and so programs may rely on them. The boxed columns of
// registered components would now take them away.
impl std::panic::UnwindSafe for Sim {}
impl std::panic::RefUnwindSafe for Sim {}

impl fmt::Debug for Sim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Sim");
        fields.field("time", &self.time()).field("stats", &self.stats()).finish_non_exhaustive()
    }
}

impl Default for Sim {
    fn default() -> Self {
        Self::new()
    }
}

impl Sim {
    /// An empty simulation in still, boundless water.
    pub fn new() -> Self {
        SimBuilder::default().finish(Backend::widest())
    }

    /// Starts a simulation with settings of your own.
    pub fn builder() -> SimBuilder {
        SimBuilder::default()
    }

    /// The entities, with their [`Pose`](crate::Pose)s and your own components.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// Spawn and despawn entities, move your own, and add components to any.
    ///
    /// Each step overwrites the poses of submarines, torpedoes, cameras and attachments: move those
    /// with [`teleport`](Self::teleport). What rides on an entity that you despawn here goes at the
    /// next step, which then spends a few nanoseconds an entity finding it.
    pub fn world_mut(&mut self) -> &mut World {
        self.registry.lend();
        &mut self.world
    }

    /// The seconds that have been simulated.
    pub fn time(&self) -> f64 {
        self.game.time
    }

    /// The water.
    pub fn water(&self) -> Water {
        self.game.water
    }

    /// Changes the water from the next step on.
    pub fn set_water(&mut self, water: Water) -> Result<()> {
        water.validate()?;
        self.game.water = water;
        Ok(())
    }

    /// The back end in use. Never [`Simd::Auto`].
    pub fn simd(&self) -> Simd {
        self.tasks.backend.simd()
    }

    /// Changes the back end, which changes no result.
    pub fn set_simd(&mut self, simd: Simd) -> Result<()> {
        self.tasks.backend = Backend::detect(simd).ok_or(Error::Unsupported(simd))?;
        Ok(())
    }

    /// What happened in the last step and in the calls that led up to it, in a fixed order.
    pub fn events(&self) -> &[Event] {
        &self.game.events
    }

    fn report(&mut self, time: f64, kind: EventKind) {
        self.game.new_events.push(Event { time, kind });
    }
}

/// Passes over the outcome of a world call on an entity that is known to exist.
fn known_to_exist<T, E: fmt::Debug>(outcome: Result<T, E>) {
    debug_assert!(outcome.is_ok(), "{:?}", outcome.err());
}
