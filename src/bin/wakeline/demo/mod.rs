//! The demo: a scene on screen, with live timings. `window` puts it on a desktop, and the module
//! `browser` on a page.

mod auto_budget;
mod clock;
mod commands;
mod controls;
mod events;
mod flight;
mod frame_loop;
mod frames;

#[cfg(not(target_arch = "wasm32"))]
mod report;
mod restart;

mod insets;
mod upcoming;
mod watch;
mod weapons;
#[cfg(not(target_arch = "wasm32"))]
mod window;

#[cfg(not(target_arch = "wasm32"))]
pub use window::run;
#[cfg(target_arch = "wasm32")]
pub use {
    controls::keys::Command, events::Events, events::Surface, flight::Flight, frame_loop::FrameLoop,
};
