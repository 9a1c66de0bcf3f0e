//! The simulation: the hecs world, the stores beside it, and the traffic between them.

mod builder;
mod cameras;
mod emitters;
mod hierarchy;
mod output;
mod poses;
mod step;
mod submarines;
mod torpedoes;
mod upkeep;

use std::fmt;

use glam::{DVec3, Vec3};
use hecs::{Entity, World};

pub use builder::SimBuilder;
pub use emitters::EmitterState;
pub use output::Stats;
pub use submarines::SubmarineState;
pub use torpedoes::TorpedoState;
use upkeep::Faults;

use crate::attachment::Attachments;
use crate::bubble::Bubbles;
use crate::camera::Cameras;
use crate::component::{Children, Target, Velocity};
use crate::definition::{Body, Water};
use crate::error::{Error, Result, check_count};
use crate::event::{Event, EventKind};
use crate::lanes::{Backend, Simd};
use crate::limits::MAX_OTHER_ENTITIES;
use crate::submarine::Submarines;
use crate::tasks::{Span, Tasks};
use crate::torpedo::{Sphere, Torpedoes};

/// A simulation. Add things to it, call [`step`](Self::step), and read what is there.
///
/// Steps run on the rayon pool that they are called from, or on the global one. The same seed and
/// calls give the same results on any CPU and with any number of threads.
pub struct Sim {
    world: World,
    /// Whether the user has had the world since the stores were last checked against it.
    world_was_lent: bool,
    water: Water,
    time: f64,
    seed: u64,
    /// The sum of all shifts of the origin.
    origin: DVec3,
    bubbles: Bubbles,
    torpedoes: Torpedoes,
    submarines: Submarines,
    cameras: Cameras,
    attachments: Attachments,
    /// Emitters and cameras whose paths start at the poses held as the next step begins.
    fresh_emitters: Vec<Entity>,
    fresh_cameras: Vec<Entity>,
    /// Empty hardpoints, and when each is loaded again.
    reloading: Vec<(f64, Entity)>,
    auto_fire: bool,
    /// The events of the last step, and those of calls since.
    events: Vec<Event>,
    new_events: Vec<Event>,
    faults: Faults,
    tasks: Tasks,
    phases: Vec<Span>,
    task_spans: Vec<Span>,
    spheres: Vec<Sphere>,
    doomed: Vec<Entity>,
}

impl fmt::Debug for Sim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Sim");
        fields.field("time", &self.time).field("stats", &self.stats()).finish_non_exhaustive()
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
    /// next step, which also spends a few nanoseconds an entity looking for such changes.
    pub fn world_mut(&mut self) -> &mut World {
        self.world_was_lent = true;
        &mut self.world
    }

    /// The seconds that have been simulated.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// The water.
    pub fn water(&self) -> Water {
        self.water
    }

    /// Changes the water from the next step on.
    pub fn set_water(&mut self, water: Water) -> Result<()> {
        water.validate()?;
        self.water = water;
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
        &self.events
    }

    /// Adds something that moves at constant velocity.
    pub fn add_body(&mut self, body: Body) -> Result<Entity> {
        body.validate()?;
        self.check_room(1)?;
        let (pose, children) = (body.pose, Children::default());
        let (velocity, target) = (Velocity::new(body.velocity), Target::new(body.radius));
        Ok(match (body.velocity != Vec3::ZERO, body.radius > 0.0) {
            (false, false) => self.spawn((pose, children)),
            (true, false) => self.spawn((pose, children, velocity)),
            (false, true) => self.spawn((pose, children, target)),
            (true, true) => self.spawn((pose, children, velocity, target)),
        })
    }

    fn check_room(&self, more: usize) -> Result<()> {
        let exempt = self.cameras.store.len() + 2 * self.torpedoes.store.len();
        let others = (self.world.len() as usize).saturating_sub(exempt);
        check_count("entities", others + more, MAX_OTHER_ENTITIES)
    }

    fn report(&mut self, time: f64, kind: EventKind) {
        self.new_events.push(Event { time, kind });
    }
}

/// Passes over the outcome of a world call on an entity that is known to exist.
fn known_to_exist<T, E: fmt::Debug>(outcome: Result<T, E>) {
    debug_assert!(outcome.is_ok(), "{:?}", outcome.err());
}
