//! The public descriptions of things: plain data, with setters, defaults and range checks.

mod body;
mod camera;
mod choice;
mod effect;
mod emitter;
mod emitter_parts;
mod field;
mod library;
mod settings;
mod submarine;
mod torpedo;
mod water;

pub use body::Body;
pub use camera::{Camera, Follow, Integrator, OffsetSpace, View};
pub(crate) use choice::Choice;
#[cfg(feature = "scene")]
pub(crate) use choice::choose;
pub use effect::Effect;
pub(crate) use effect::TimedField;
#[cfg(feature = "save")]
pub(crate) use emitter::Children;
pub use emitter::Emitter;
pub use emitter_parts::{BubbleLook, Contact, Rise, Shape};
pub use field::{Field, FieldKind};
pub use library::EffectLibrary;
pub(crate) use library::EffectName;
#[cfg(feature = "scene")]
pub(crate) use library::unknown_effect;
#[cfg(feature = "save")]
pub(crate) use settings::SettingSink;
#[cfg(any(feature = "scene", feature = "save"))]
pub(crate) use settings::SettingSource;
pub(crate) use settings::setters;
pub use submarine::{Controls, Submarine};
pub use torpedo::{Guidance, Torpedo};
pub use water::{Water, WhenFull};
