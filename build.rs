//! Records how the program was built, for its reports, and sets `cfg(optimised)`.

use std::env;
use std::process::Command;

fn main() {
    let rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into())).arg("-V").output();
    let version = rustc.map(|output| String::from_utf8_lossy(&output.stdout).into_owned());
    println!("cargo::rustc-env=WAKELINE_RUSTC={}", version.as_deref().unwrap_or("unknown").trim());
    println!("cargo::rustc-env=WAKELINE_PROFILE={}", env::var("PROFILE").unwrap_or_default());
    println!("cargo::rustc-check-cfg=cfg(optimised)");
    if env::var("OPT_LEVEL").is_ok_and(|level| level != "0") {
        println!("cargo::rustc-cfg=optimised");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
