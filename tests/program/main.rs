//! The program, run as a user runs it.

mod bench;
mod compare;
mod files;
mod flags;
mod gates;
#[cfg(unix)]
mod paired;
#[cfg(target_os = "linux")]
mod pictures;
mod profile;
mod run;
mod stored;
mod support;
#[cfg(target_os = "linux")]
mod window;
