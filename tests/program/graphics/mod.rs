//! Pictures and windows, on Mesa's software drivers.

mod animations;
mod bubble_pictures;
mod display;
mod drivers;
mod game;
mod light;
mod pictures;
mod pixels;
mod window;
