//! The demo: a scene on screen, with live timings. `window` puts it on a desktop, and the module
//! `browser` on a page.
//!
//! `flight` is its state, which `controls` and `commands` change and `frame_loop` steps and draws.
//! `play` is what makes it a game, and `tuning` fits its load to the machine.

mod clock;
mod commands;
mod controls;
mod events;
mod flight;
mod frame_loop;
mod frames;
mod panels;
mod play;
#[cfg(not(target_arch = "wasm32"))]
mod report;
mod restart;
mod tuning;
mod upcoming;
mod watch;
#[cfg(not(target_arch = "wasm32"))]
mod window;

#[cfg(not(target_arch = "wasm32"))]
pub use window::run;
#[cfg(target_arch = "wasm32")]
pub use {
    controls::keys::Command, events::Events, events::Surface, flight::Flight, frame_loop::FrameLoop,
};
