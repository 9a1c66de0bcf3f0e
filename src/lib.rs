//! Bubbles, guided torpedoes, submarines and follow cameras, from thousands to millions, updated in
//! parallel SIMD batches with the same results on every CPU.
//!
//! Start at [`Sim`]. Describe things with [`Emitter`], [`Torpedo`], [`Submarine`], [`Camera`] and
//! [`Body`]; each becomes an entity in a [`hecs`] world that you can put your own entities and
//! components in. Anything with a [`Pose`] can carry emitters and be followed by cameras.
//!
//! ```
//! use wakeline::{Camera, Emitter, EventKind, Pose, Sim, Target, Torpedo};
//!
//! let mut sim = Sim::new();
//! let ship = sim.world_mut().spawn((Pose::at([0.0, -20.0, 0.0]),));
//! let buoy = sim.world_mut().spawn((Pose::at([0.0, -20.0, -40.0]), Target::new(2.0)));
//! sim.add_emitter(ship, Emitter::new(500.0).spread(0.5))?;
//! let camera = sim.add_camera(Camera::chase(ship))?;
//! sim.launch(Torpedo::new(Pose::at([0.0, -20.0, -3.0])))?;
//!
//! let (mut bubbles, mut hits) = (Vec::new(), 0);
//! for _ in 0..300 {
//!     sim.world_mut().query_one_mut::<&mut Pose>(ship)?.position.z -= 0.05;
//!     sim.step(1.0 / 60.0)?;
//!     for event in sim.events() {
//!         if let EventKind::Hit { target, .. } = event.kind {
//!             assert_eq!(target, buoy);
//!             hits += 1;
//!         }
//!     }
//!     sim.pack_bubbles(&sim.viewpoint(camera, 16.0 / 9.0)?, &mut bubbles)?;
//! }
//! assert_eq!(hits, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Units are metres, seconds and radians. Axes are right-handed, with Y up and −Z forward.
//!
//! # Features
//!
//! With `default-features = false` you get the core alone. Each item says if it needs a feature.
//!
//! | Feature | Adds |
//! |---|---|
//! | `scene` | Scene files: `Scene` and `Stage` |
//! | `save` | Saved runs: `Sim::save` and `Sim::resume` |
//! | `render` | Drawing with miniquad: the module `render` |
//! | `mint` | Conversions to and from other maths crates |
//! | `profiling` | Scopes for each step, phase, task and packing, through the crate of that name. Turn on one of its back ends, and they show in your own Tracy or puffin |
//! | `program`, the default | The `wakeline` program, with `scene`, `save` and `render` |
//! | `gamepad` | A gamepad for its demo |

// The renderer's raw GL calls are the one exception, in one file.
#![cfg_attr(not(feature = "render"), forbid(unsafe_code))]
#![deny(unsafe_code)]
#![warn(missing_docs)]
#![cfg_attr(docsrs, feature(doc_cfg))]

mod attachment;
mod bubble;
mod camera;

mod collision;
mod component;
mod definition;
mod error;
mod event;
mod ids;
mod lanes;
pub mod limits;
mod memory;
mod paths;
mod pose;
mod query;
mod random;
#[cfg(feature = "render")]
pub mod render;
#[cfg(feature = "save")]
mod save;
#[cfg(feature = "scene")]
mod scene;
mod scopes;
mod sim;
mod spin;
mod state;
mod store;
mod submarine;
mod substep;
mod tasks;

mod torpedo;
mod viewpoint;
pub mod wgsl;
mod wording;

pub use bubble::{
    Bubble, BubbleCounts, BubbleInstance, Instance, PackOptions, PackStats, PlayId,
    RichBubbleInstance, Sprite, SpriteOptions, Sprites,
};
pub use collision::{Noise, Solid, Terrain};
pub use component::{
    Hardpoint, Hydroplane, IsAttached, IsCamera, IsEmitter, IsField, IsSubmarine, IsTorpedo, Spin,
    Static, Target, Velocity,
};
pub use definition::{
    Body, BubbleLook, Camera, Contact, Controls, Effect, EffectLibrary, Emitter, Field, FieldKind,
    Follow, Guidance, Integrator, OffsetSpace, Rise, Shape, Submarine, Torpedo, View, Water,
    WhenFull,
};
pub use error::{Error, Result};
pub use event::{Event, EventKind};
pub use lanes::Simd;
pub use pose::{Angles, Pose};
pub use query::{Cast, Filter, Hit, HitKind, Overlap};
#[cfg(feature = "save")]
pub use save::check_saved_header;
#[cfg(feature = "scene")]
pub use scene::{Estimate, Load, Scene, SceneError, SceneKey, Stage, StageSnapshot};
pub use sim::{
    EmitterState, Orbit, Registration, Sim, SimBuilder, Snapshot, Stats, SubmarineState,
    TorpedoState,
};
pub use state::{Checksums, Difference, Part};
pub use tasks::Span;
pub use viewpoint::Viewpoint;
pub use {glam, hecs};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/games.md")]
struct InAGame;

#[cfg(all(doctest, feature = "scene"))]
#[doc = include_str!("../docs/effects.md")]
struct Effects;

#[cfg(all(doctest, feature = "scene"))]
#[doc = include_str!("../docs/tutorial.md")]
struct Tutorial;
