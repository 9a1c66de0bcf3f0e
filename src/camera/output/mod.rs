//! The output stage, which turns the law's pose into the one that is shown: `avoid` keeps the `sightline`
//! clear, `blend` makes a `mix` with another camera, and `shake` comes last.

pub(super) mod avoid;
pub(super) mod blend;
pub(super) mod mix;
pub(super) mod shake;
pub(super) mod sightline;
