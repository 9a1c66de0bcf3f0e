//! The settings that a simulation starts with.

use hecs::World;

use super::Sim;
use super::step::StepBuffers;
use super::world::SimState;
use super::world::gameplay::Gameplay;
use super::world::replay::VisualClock;
use crate::bubble::Bubbles;
use crate::definition::{Water, WhenFull, setters};
use crate::error::{Error, Result, check_range};
use crate::lanes::{Backend, Simd};
use crate::limits::MAX_BUBBLES;
use crate::tasks::Tasks;

/// Settings for a new [`Sim`].
#[derive(Clone, Debug, PartialEq)]
pub struct SimBuilder {
    pub(crate) seed: u64,
    pub(crate) water: Water,
    pub(crate) max_bubbles: usize,
    pub(crate) when_full: WhenFull,
    simd: Simd,
}

impl Default for SimBuilder {
    fn default() -> Self {
        let (water, when_full, simd) = Default::default();
        Self { seed: 0, water, max_bubbles: MAX_BUBBLES, when_full, simd }
    }
}

impl SimBuilder {
    setters! {
        /// The source of all randomness. Default 0.
        seed: u64,
        /// Default: still, with no surface and no seabed.
        water: Water,
        /// The most bubbles alive at once. Unused room costs neither time nor memory.
        /// Default: [`MAX_BUBBLES`].
        max_bubbles: usize,
        /// What happens to births beyond that. Default: they are dropped.
        when_full: WhenFull,
        /// Default: the widest that the CPU has.
        simd: Simd,
    }

    /// The simulation, empty and at time 0.
    pub fn build(self) -> Result<Sim> {
        self.validate()?;
        let backend = Backend::detect(self.simd).ok_or(Error::Unsupported(self.simd))?;
        Ok(self.finish(backend))
    }

    pub(crate) fn validate(&self) -> Result<()> {
        check_range("max_bubbles", self.max_bubbles, 0, MAX_BUBBLES)?;
        self.water.validate()
    }

    pub(crate) fn finish(self, backend: Backend) -> Sim {
        // Enough room for an ordinary step, so that none of these lists grows in a steady run.
        const ROOM: usize = 256;
        let mut game =
            Gameplay { seed: self.seed, water: self.water, auto_fire: true, ..Gameplay::default() };
        game.events.reserve(ROOM);
        game.new_events.reserve(ROOM);
        let mut visuals = VisualClock::default();
        visuals.fresh_emitters.reserve(ROOM);
        let state = SimState {
            world: World::new(),
            game,
            visuals,
            bubbles: Bubbles::new(self.seed, self.max_bubbles, self.when_full),
            cameras: Default::default(),
            ids: Default::default(),
            registry: Default::default(),
            still: Default::default(),
            queries: Default::default(),
            memory: Default::default(),
            emitter_settings: Default::default(),
        };
        let mut buffers = StepBuffers::default();
        buffers.entities.reserve(ROOM);
        Sim {
            state,
            component_types: Default::default(),
            buffers,
            restore_buffers: Default::default(),
            still_copy: Default::default(),
            tasks: Tasks::new(backend),
            task_spans: Vec::with_capacity(ROOM),
        }
    }
}
