//! A steady step allocates nothing. This is the only test in its program, as the count is global.

use std::alloc::System;

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use wakeline::{Load, Scene, Stage};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[test]
fn a_steady_step_allocates_nothing() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    // A thread allocates as it starts and as it first looks for work.
    pool.broadcast(|_| rayon::yield_now());
    let mut counts = Vec::with_capacity(99);
    for (name, text) in Scene::built_in() {
        for load in [Load::default(), Load::default().bubbles(200_000)] {
            let scene = Scene::parse(text).unwrap();
            let mut stage = Stage::new(&scene, load).unwrap();
            let mut run = |seconds: f64| {
                (0..(60.0 * seconds) as u32).for_each(|_| stage.step(1.0 / 60.0).unwrap())
            };
            pool.install(|| {
                run(scene.estimate(load).unwrap().settling_time);
                let region = Region::new(ALLOCATOR);
                run(4.0);
                counts.push((
                    name,
                    load.bubbles,
                    region.change().allocations + region.change().reallocations,
                ));
            });
        }
    }
    assert!(counts.iter().all(|count| count.2 == 0), "{counts:?}");
}
