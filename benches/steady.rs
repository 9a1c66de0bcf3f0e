//! What the benchmarks share: a scene at steady state, and timing on a pool.

use std::time::Instant;

use criterion::BenchmarkGroup;
use criterion::measurement::WallTime;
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

/// Times the step that `prepare` returns. It is prepared only if the benchmark is selected.
pub fn time<Step: FnMut() + Send>(
    group: &mut BenchmarkGroup<'_, WallTime>,
    name: &str,
    threads: usize,
    prepare: impl Fn() -> Step + Sync,
) {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let mut prepared = None;
    group.bench_function(name, |bencher| {
        let step = prepared.get_or_insert_with(|| pool.install(&prepare));
        bencher.iter_custom(|steps| {
            pool.install(|| {
                let start = Instant::now();
                (0..steps).for_each(|_| step());
                start.elapsed()
            })
        });
    });
}
