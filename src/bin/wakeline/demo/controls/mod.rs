//! The keyboard, mouse, touch screen and gamepad, and the commands that they give.

#[cfg(feature = "gamepad")]
pub mod gamepad;
pub mod input;
pub mod keys;
pub mod pointer;
pub mod touch;
