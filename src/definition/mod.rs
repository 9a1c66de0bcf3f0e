//! The public descriptions of things: plain data, with setters, defaults and range checks.

/// Chainable setters, one for each field named.
macro_rules! setters {
    ($($(#[$doc:meta])* $field:ident: $argument:ty,)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $field(mut self, $field: $argument) -> Self {
            self.$field = $field.into();
            self
        }
    )*};
}
pub(crate) use setters;

/// A getter for each field named, which returns a copy of it.
macro_rules! getters {
    ($($getter:ident: $field:ident -> $type:ty,)*) => {$(
        #[doc = concat!("Its [`", stringify!($field), "`](Self::", stringify!($field), ").")]
        pub fn $getter(&self) -> $type {
            self.$field
        }
    )*};
}

mod body;
mod camera;
mod effect;
mod emitter;
mod field;
mod submarine;
mod torpedo;
mod water;

pub use body::Body;
pub use camera::{Camera, Follow, Integrator, OffsetSpace, View};
pub use effect::{Contact, Rise, Shape};
pub use emitter::Emitter;
pub use field::{Field, FieldKind};
pub use submarine::{Controls, Submarine};
pub use torpedo::{Guidance, Torpedo};
pub use water::{Water, WhenFull};
