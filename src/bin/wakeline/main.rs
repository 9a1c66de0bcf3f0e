//! The `wakeline` program. It uses only the library's public API.
//!
//! For WebAssembly it is the demo alone, which a page drives through `browser`.

#![deny(unsafe_code)]
// The modules that both builds share also serve commands that a browser does not have.
#![cfg_attr(target_arch = "wasm32", allow(dead_code, unused_imports, unused_macros))]

mod cli;
mod console;
mod demo;
mod eye;
mod failure;
mod host;
mod onlooker;
mod screen;
mod setup;
#[path = "../../scene/read/slip.rs"]
mod slip;
mod timing;

#[cfg(not(target_arch = "wasm32"))]
mod bench;
#[cfg(not(target_arch = "wasm32"))]
mod commands;
#[cfg(not(target_arch = "wasm32"))]
mod compare;
#[cfg(not(target_arch = "wasm32"))]
mod drawn;
#[cfg(not(target_arch = "wasm32"))]
mod interrupt;
#[cfg(not(target_arch = "wasm32"))]
mod machine;
#[cfg(not(target_arch = "wasm32"))]
mod output;
#[cfg(not(target_arch = "wasm32"))]
mod picture;
#[cfg(not(target_arch = "wasm32"))]
mod profile;
#[cfg(not(target_arch = "wasm32"))]
mod run;
#[cfg(not(target_arch = "wasm32"))]
mod scenes;

#[cfg(target_arch = "wasm32")]
mod browser;

#[cfg(not(target_arch = "wasm32"))]
fn main() -> std::process::ExitCode {
    commands::main()
}

#[cfg(target_arch = "wasm32")]
fn main() {}
