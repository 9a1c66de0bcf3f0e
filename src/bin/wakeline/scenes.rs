//! `wakeline scenes`.

use wakeline::{EffectLibrary, Scene};

use crate::cli::ScenesArgs;
use crate::console::say;
use crate::failure::{Failure, Outcome};
use crate::setup::{built_in, built_in_names};

pub fn run(args: &ScenesArgs) -> Outcome {
    let Some(name) = &args.name else {
        for (name, text) in Scene::built_in() {
            say!("{name:<9} {}", text.lines().next().unwrap_or_default().trim_start_matches("# "));
        }
        return Ok(());
    };
    if name.eq_ignore_ascii_case("effects") {
        say!("{}", EffectLibrary::BUILT_IN_FILE.trim_end());
        return Ok(());
    }
    let unknown = || {
        Failure::input(format!(
            "there is no built-in scene `{name}`; they are {}",
            built_in_names()
        ))
    };
    say!("{}", built_in(name).ok_or_else(unknown)?.1.trim_end());
    Ok(())
}
