//! The components that the simulation reads from, or keeps in, the hecs world. [`Pose`]
//! has its own file.

use glam::{Vec3, Vec3A};
use hecs::Entity;

use crate::definition::{Emitter, Field};
use crate::lanes::V3;
use crate::limits::{MAX_DISTANCE, MAX_SIGNATURE, MAX_SPEED, MAX_TURN_RATE};
use crate::pose::{Movement, Pose};
use crate::state::{Shared, state};

/// Moves an entity's [`Pose`] at a constant velocity. It is ignored on submarines,
/// torpedoes, cameras and attachments, which move by their own rules.
#[derive(Clone, Copy, Debug, Default)]
pub struct Velocity {
    /// In m/s, in world axes.
    pub linear: Vec3,
    /// The rounding error of the last move. Adding it back keeps the path the same for any step
    /// length.
    pub(crate) residual: Vec3A,
}

impl PartialEq for Velocity {
    fn eq(&self, other: &Self) -> bool {
        self.linear == other.linear
    }
}

impl Velocity {
    /// A velocity in m/s.
    pub fn new(linear: impl Into<Vec3>) -> Self {
        Self { linear: linear.into(), residual: Vec3A::ZERO }
    }

    /// The velocity; `None` if it is not finite, or far out of range.
    #[inline(always)]
    pub(crate) fn usable(&self) -> Option<Vec3> {
        let is_usable = V3::from(self.linear).length_squared() <= 4.0 * MAX_SPEED * MAX_SPEED;
        is_usable.then_some(self.linear)
    }
}

/// Turns an entity's [`Pose`] at a constant rate. It is ignored on submarines, torpedoes and cameras.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Spin {
    /// In rad/s about world axes, or for an attached entity about its parent's. It is anticlockwise as
    /// seen from where each axis points.
    pub angular: Vec3,
}

state!(Spin { angular });

impl Spin {
    /// A spin in rad/s.
    pub fn new(angular: impl Into<Vec3>) -> Self {
        Self { angular: angular.into() }
    }

    /// The rate of turn in rad/s; `None` if it is not finite, or far out of range.
    pub(crate) fn usable_rate(&self) -> Option<f32> {
        let rate = V3::from(self.angular).length_squared().sqrt();
        (rate <= 2.0 * MAX_TURN_RATE).then_some(rate)
    }
}

/// Makes an entity with a [`Pose`] a sphere that torpedoes hunt and hit.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Target {
    /// In metres. Torpedoes pass through a target of radius 0.
    pub radius: f32,
    /// Seekers and fuses pass over their own team. 0 is no team.
    pub team: u16,
    /// How loud it is, from 0 to a million. A seeker picks the least distance² / signature, and never
    /// finds a signature of 0.
    pub signature: f32,
}

impl Target {
    /// A sphere with this radius in metres.
    pub fn new(radius: f32) -> Self {
        Self { radius, team: 0, signature: 1.0 }
    }

    /// Puts it on a team.
    #[must_use]
    pub fn team(self, team: u16) -> Self {
        Self { team, ..self }
    }

    /// Makes it louder or quieter than the usual 1.
    #[must_use]
    pub fn signature(self, signature: f32) -> Self {
        Self { signature, ..self }
    }

    /// Whether a body or a submarine with these settings needs the component.
    pub(crate) fn is_needed(&self) -> bool {
        self.radius > 0.0 || self.signature != 1.0
    }

    pub(crate) fn is_usable(&self) -> bool {
        (0.0..=MAX_DISTANCE).contains(&self.radius)
            && (0.0..=MAX_SIGNATURE).contains(&self.signature)
    }
}

/// Promises that you will not write this entity's [`Pose`] or [`Solid`](crate::Solid).
///
/// After you have borrowed the world, a step compares each solid that stands still with what it was. It
/// passes over those with this component, so they cost nothing. To move one, call
/// [`teleport`](crate::Sim::teleport). You may still despawn it, and add and remove its components. A
/// write that breaks the promise may go unnoticed for any length of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Static;

state!(Static {});

/// On each of a submarine's hardpoints, for renderers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hardpoint {
    pub(crate) is_loaded: bool,
}

impl Hardpoint {
    /// Whether a torpedo rides here now.
    pub fn is_loaded(&self) -> bool {
        self.is_loaded
    }
}

/// On each of a submarine's fins, for renderers. The fin is centred on its pose and spans its
/// right axis, about which the stick turns it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hydroplane {
    /// From tip to tip, in metres.
    pub span: f32,
    /// From leading to trailing edge, in metres.
    pub chord: f32,
}

state!(Velocity { linear, residual });
state!(Target { radius, team, signature });
state!(Hardpoint { is_loaded });
state!(Hydroplane { span, chord });

// Declares the marker components. Users cannot make a marker, so an entity that has a slot in a
// store but no marker has been despawned, or its value has been reused after `World::clear`.
macro_rules! markers {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        ///
        /// It is there for your queries. Removing it takes the entity out of the simulation's hands.
        #[derive(Debug)]
        #[non_exhaustive]
        pub struct $name;

        state!($name {});
    )*};
}

markers! {
    /// On every torpedo in flight.
    ///
    /// ```
    /// # use wakeline::{IsTorpedo, Pose, Sim, Torpedo};
    /// struct Squadron(u8);
    ///
    /// let mut sim = Sim::new();
    /// let torpedo = sim.launch(Torpedo::default())?;
    /// sim.world_mut().insert_one(torpedo, Squadron(2))?;
    /// let mut ours = sim.world().query::<(&Pose, &Squadron)>().with::<&IsTorpedo>();
    /// assert_eq!(ours.iter().count(), 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    IsTorpedo,
    /// On every submarine.
    IsSubmarine,
    /// On every camera.
    IsCamera,
    /// On every emitter, wakes and trails included.
    IsEmitter,
    /// On every field.
    IsField,
    /// On whatever rides on another entity and has a pose of its own.
    IsAttached,
}

/// How a submarine, a body or an entity of the user's moved in the last step.
pub(crate) struct Trace {
    pub movement: Movement,
    /// Rises with each entity that is added, and so orders entities whatever their ids.
    pub serial: u64,
    /// Checksums know the entity by its place in this order, which is nearly always that of `serial`.
    /// `sort_new_entities` gives the exception.
    pub checksum_order: u64,
}

state!(Trace { movement } unhashed { serial, checksum_order });

impl Trace {
    pub fn new(serial: u64, pose: Pose) -> Self {
        Self { movement: Movement::still(pose), serial, checksum_order: serial }
    }

    /// Makes it as if the entity had stood at `pose` for the whole step.
    pub fn restart(&mut self, pose: Pose) {
        self.movement = Movement::still(pose);
    }
}

/// The settings of an emitter. They are in the world, and not with the bubbles, so that a restore
/// of gameplay can restart an emitter whose parent comes back.
pub(crate) struct Mounted {
    pub parent: Entity,
    /// All settings but the rate and the phase.
    pub settings: Shared<Emitter>,
    pub rate: f32,
    pub phase: f32,
}

state!(Mounted { parent, settings, rate, phase });

impl Mounted {
    pub fn emitter(&self) -> Emitter {
        Emitter::clone(&self.settings).rate(self.rate).phase(self.phase)
    }
}

/// A field's settings. Like [`Mounted`], they are in the world so that a restore of gameplay has them.
#[derive(Clone)]
pub(crate) struct MountedField {
    pub parent: Entity,
    pub field: Field,
}

state!(MountedField { parent, field });
