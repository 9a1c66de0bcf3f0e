//! The components that tie a Bevy entity to the simulation. Change one, and the next tick takes it up.

use bevy::prelude::*;
use wakeline::{Controls, Emitter, Field, Pose, Solid, Submarine, Target, Torpedo, hecs};

/// Gives an entity one in the simulation, which [`WakeSim::sim_entity`](crate::WakeSim::sim_entity) finds.
/// All the other components add it, so use it alone only to play an effect on something.
#[derive(Component, Default)]
#[require(Transform)]
pub struct WakeBody {
    pub(crate) tie: Option<Tie>,
    /// If the simulation has refused it, the count of loads of effects then.
    pub(crate) refused_at: Option<u64>,
}

/// What moves a tied entity.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Driver {
    Transform,
    Submarine,
    Torpedo,
    Camera,
}

pub(crate) struct Tie {
    pub body: hecs::Entity,
    pub driver: Driver,
    pub emitter: Option<hecs::Entity>,
    pub field: Option<hecs::Entity>,
    /// The tick that made it, in which it takes up all its components.
    pub made_at: u64,
    /// The tick after which its body was first found gone.
    pub ended_at: Option<u64>,
    /// What it is attached to, and where on that.
    pub attached: Option<(hecs::Entity, Pose)>,
    /// The transform that the plugin last saw or wrote. Any other was written by the game.
    pub transform: Transform,
    /// The speed and the ammunition that a submarine was last given.
    pub given: (f32, Option<usize>),
}

impl Tie {
    pub fn new(body: hecs::Entity, driver: Driver, transform: Transform, tick: u64) -> Self {
        let (emitter, field, ended_at, attached, given) = default();
        Self { body, driver, emitter, field, made_at: tick, ended_at, attached, transform, given }
    }
}

/// Releases bubbles along the entity's path. For more than one, give it children.
#[derive(Component, Clone, Debug, Default, Deref, DerefMut)]
#[require(WakeBody)]
pub struct WakeEmitter(pub Emitter);

/// Moves the water round the entity.
#[derive(Component, Clone, Debug, Deref, DerefMut)]
#[require(WakeBody)]
pub struct WakeField(pub Field);

/// Makes the entity a sphere that torpedoes hunt and hit. It is not scaled by the `Transform`.
#[derive(Component, Clone, Copy, Debug, Deref, DerefMut)]
#[require(WakeBody)]
pub struct WakeTarget(pub Target);

/// Makes the entity an obstacle for bubbles, hulls, torpedoes and cameras. It is not scaled by the
/// `Transform`.
#[derive(Component, Clone, Copy, Debug, Deref, DerefMut)]
#[require(WakeBody)]
pub struct WakeSolid(pub Solid);

/// Makes the entity a submarine that starts at its `Transform`. Write that to teleport it.
#[derive(Component, Clone, Debug, Default, Deref, DerefMut)]
#[require(WakeBody, WakeControls)]
pub struct WakeSubmarine(pub Submarine);

/// A submarine's stick and throttle. Changing them takes over from its autopilot.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Deref, DerefMut)]
pub struct WakeControls(pub Controls);

/// Launches the entity as a torpedo, from its `Transform`. It is despawned a tick after its flight ends.
///
/// A torpedo that the simulation launches, as from a submarine, is given an entity with this component,
/// whose `settings` are not filled in.
#[derive(Component, Clone, Debug, Default)]
#[require(WakeBody)]
pub struct WakeTorpedo {
    /// What it is launched with. Its pose, target and launcher are not used.
    pub settings: Torpedo,
    /// What it homes on. Change it to retarget.
    pub target: Option<Entity>,
    /// What it never hits.
    pub launcher: Option<Entity>,
}

/// Makes the entity follow another as a Wakeline camera does. Its field of view goes to the entity's
/// `Projection`, if it has one.
#[derive(Component, Clone, Debug)]
#[require(WakeBody)]
pub struct WakeCamera {
    /// How it follows. Its own target is not used.
    pub settings: wakeline::Camera,
    /// What it follows.
    pub target: Entity,
}

impl WakeCamera {
    /// A chase camera with the default settings.
    pub fn chase(target: Entity) -> Self {
        Self { settings: wakeline::Camera::chase(hecs::Entity::DANGLING), target }
    }

    /// Changes its settings.
    #[must_use]
    pub fn with(self, change: impl FnOnce(wakeline::Camera) -> wakeline::Camera) -> Self {
        Self { settings: change(self.settings), ..self }
    }
}
