//! The program, run as a user runs it.

mod bench;
mod compare;
mod files;
mod flags;
mod gates;
#[cfg(target_os = "linux")]
mod graphics;
#[cfg(unix)]
mod paired;
mod pinned;
mod profile;
mod run;
mod saved;
mod stored;
mod support;
