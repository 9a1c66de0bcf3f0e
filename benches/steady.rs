//! A scene at steady state, for the benchmarks.

use wakeline::{Load, Scene, Stage};

pub const FRAME: f64 = 1.0 / 60.0;

/// `scene` is the name of a built-in scene, or the text of a file.
pub fn steady(scene: &str, load: Load) -> Stage {
    let text = Scene::built_in().find(|(name, _)| *name == scene).map_or(scene, |(_, text)| text);
    let scene = Scene::parse(text).unwrap();
    let mut stage = Stage::new(&scene, load).unwrap();
    let settling_time = scene.estimate(load).unwrap().settling_time;
    (0..(settling_time / 0.05) as usize).for_each(|_| stage.step(0.05).unwrap());
    stage
}

pub fn stepper(scene: &str, load: Load) -> impl FnMut() + Send + use<> {
    let mut stage = steady(scene, load);
    move || stage.step(FRAME).unwrap()
}
