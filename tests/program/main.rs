//! The program, run as a user runs it.

#[cfg(target_os = "linux")]
mod animations;
mod bench;
#[cfg(target_os = "linux")]
mod bubble_pictures;
mod compare;
#[cfg(target_os = "linux")]
mod display;
#[cfg(target_os = "linux")]
mod drivers;
mod files;
mod flags;
#[cfg(target_os = "linux")]
mod game;
mod gates;
#[cfg(unix)]
mod paired;
#[cfg(target_os = "linux")]
mod pictures;
#[cfg(target_os = "linux")]
mod pixels;
mod profile;
mod run;
mod saved;
mod stored;
mod support;
#[cfg(target_os = "linux")]
mod window;
