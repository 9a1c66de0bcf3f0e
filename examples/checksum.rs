//! `checksum SCENE|SAVED.run SECONDS [OUT.run]`
//!
//! Runs a built-in scene or a saved run to that time at 20 Hz, prints its checksum, and can save it.
//! It needs only the core, so it builds for any target: `scripts/architectures.sh` runs it on ARM.

use std::error::Error;
use std::{env, fs};

use wakeline::{Load, Scene, Sim, Stage};

const HZ: f64 = 20.0;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [source, seconds, out @ ..] = &arguments[..] else {
        return Err("usage: checksum SCENE|SAVED.run SECONDS [OUT.run]".into());
    };
    let mut stage = match Scene::built_in().find(|(name, _)| name == source) {
        Some((_, text)) => Stage::new(&Scene::parse(text)?, Load::default())?,
        None => Stage::resume(Sim::new(), &fs::read(source)?)?,
    };
    let steps = ((seconds.parse::<f64>()? - stage.sim().time()) * HZ).round() as u64;
    for _ in 0..steps {
        stage.step(1.0 / HZ)?;
    }
    println!("{:016x}", stage.sim().checksum());
    if let Some(path) = out.first() {
        fs::write(path, stage.save()?)?;
    }
    Ok(())
}
