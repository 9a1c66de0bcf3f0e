//! The simulation: a hecs world, with stores beside it.
//!
//! `api` has the public calls. They check their arguments, and then use `world` to change the state,
//! `step` to advance it, or `snapshot` to copy it.

mod api;
mod builder;
mod snapshot;
mod step;
mod world;

use std::fmt;

use hecs::{Entity, World};

use crate::collision::Terrain;
use crate::definition::Water;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::lanes::{Backend, Simd};
use crate::tasks::{Span, Tasks};
pub use api::cameras::Orbit;
pub use api::emitters::EmitterState;
pub use api::registration::Registration;
pub use api::stats::Stats;
pub use api::submarines::SubmarineState;
pub use api::torpedoes::TorpedoState;
pub use builder::SimBuilder;
pub use snapshot::Snapshot;
use snapshot::components::ComponentTypes;
use snapshot::restore::RestoreBuffers;
use snapshot::still::StillCopyCache;
use step::StepBuffers;
use world::SimState;

/// A simulation. Add things to it, call [`step`](Self::step), and read what is there.
///
/// Steps run on the rayon pool that they are called from, or on the global one. The same seed and
/// calls give the same results on any CPU and with any number of threads.
pub struct Sim {
    state: SimState,
    // The fields from here on are not state: snapshots do not take them.
    component_types: ComponentTypes,
    buffers: StepBuffers,
    restore_buffers: RestoreBuffers,
    still_copy: StillCopyCache,
    tasks: Tasks,
    task_spans: Vec<Span>,
}

// Programs may rely on `Sim` being unwind-safe, which the boxed columns of registered components would
// otherwise prevent.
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
        self.state.registry.mark_shared();
        &self.state.world
    }

    /// Whether an entity exists.
    pub fn contains(&self, entity: Entity) -> bool {
        self.state.world.contains(entity)
    }

    /// Spawn and despawn entities, move your own, and add components to any.
    ///
    /// Each step overwrites the poses of submarines, torpedoes, cameras and attachments: move those
    /// with [`teleport`](Self::teleport). What rides on an entity that you despawn here goes at the
    /// next step, which then spends a few nanoseconds an entity finding it.
    pub fn world_mut(&mut self) -> &mut World {
        self.state.borrow_world()
    }

    /// The seconds that have been simulated.
    pub fn time(&self) -> f64 {
        self.state.game.time
    }

    /// The water.
    pub fn water(&self) -> Water {
        self.state.game.water
    }

    /// Changes the water from the next step on.
    pub fn set_water(&mut self, water: Water) -> Result<()> {
        water.validate()?;
        self.state.game.water = water;
        Ok(())
    }

    /// The terrain, if there is one.
    pub fn terrain(&self) -> Option<&Terrain> {
        self.state.game.terrain.as_ref()
    }

    /// Replaces the terrain, or with `None` takes it away. Hulls, cameras and bubbles that are under the
    /// new one come up to it in the next step.
    pub fn set_terrain(&mut self, terrain: impl Into<Option<Terrain>>) -> Result<()> {
        let terrain = terrain.into();
        terrain.as_ref().map_or(Ok(()), Terrain::validate)?;
        self.state.bubbles.influences.terrain.clone_from(&terrain);
        self.state.game.terrain = terrain;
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
        &self.state.game.events
    }
}
