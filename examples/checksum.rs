//! `checksum SCENE|SAVED.run SECONDS [OUT.run]`
//!
//! Runs a built-in scene or a saved run to that time at 20 Hz, prints its checksum, and can save it.
//! It needs only the core, so it builds for any target: `scripts/architectures.sh` runs it on ARM.

use std::error::Error;
use std::{env, fs};

use wakeline::{Load, Scene, Sim, Stage};

const STEP: f64 = 1.0 / 20.0;
/// Summed steps miss their end by less than this.
const SLACK: f64 = 1e-9;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [source, seconds, out @ ..] = &arguments[..] else {
        return Err("usage: checksum SCENE|SAVED.run SECONDS [OUT.run]".into());
    };
    let mut stage = match Scene::built_in().find(|(name, _)| name == source) {
        Some((_, text)) => Stage::new(&Scene::parse(text)?, Load::default())?,
        None => Stage::resume(Sim::new(), &fs::read(source)?)?,
    };
    let end: f64 = seconds.parse()?;
    while end - stage.sim().time() > SLACK {
        // As in `wakeline run`, the last step is cut to end on time.
        let left = end - stage.sim().time();
        stage.step(if STEP <= left + SLACK { STEP } else { left })?;
    }
    println!("{:016x}", stage.sim().checksum());
    if let Some(path) = out.first() {
        fs::write(path, stage.save()?)?;
    }
    Ok(())
}
