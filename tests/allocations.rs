//! A steady frame allocates nothing, and a long step little. This is the only test in its program, as the count is global.

use std::alloc::System;

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use wakeline::{Load, PackOptions, Pose, RichBubbleInstance, Scene, Stage, Viewpoint};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[test]
fn memory_is_taken_only_as_the_job_needs_it() {
    a_steady_frame_allocates_nothing();
    a_long_step_does_not_queue_births_that_the_cap_will_refuse();
}

fn a_long_step_does_not_queue_births_that_the_cap_will_refuse() {
    for when_full in ["drop", "replace_oldest"] {
        let scene = format!(
            "max_bubbles = 1000\nwhen_full = '{when_full}'
             torpedo = [{{ count = 4000, lifetime = 100, trail = {{ lifetime = 60 }} }}]"
        );
        let mut stage = Stage::new(&Scene::parse(scene).unwrap(), Load::default()).unwrap();
        let region = Region::new(ALLOCATOR);
        stage.step(30.0).unwrap();
        // Queueing the births of all its 600 slices would take over 400 MB.
        assert!(region.change().bytes_allocated < 30 << 20, "{:?}", region.change());
        let counts = stage.sim().stats().bubbles;
        assert_eq!((counts.alive, counts.born + counts.dropped), (1000, 4000 * 200 * 30));
    }
}

fn a_steady_frame_allocates_nothing() {
    let eye = Viewpoint::new(Pose::at([0.0, -25.0, 30.0]), 45.0, 1.5, 0.1, 1000.0).unwrap();
    let packings = [PackOptions::all(), PackOptions::view(eye).budget(5000).between(0.5)];
    let mut instances = Vec::<RichBubbleInstance>::new();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    // A thread allocates as it starts and as it first looks for work.
    pool.broadcast(|_| rayon::yield_now());
    let mut counts = Vec::with_capacity(99);
    for (name, text) in Scene::built_in() {
        for load in [Load::default(), Load::default().bubbles(200_000)] {
            let scene = Scene::parse(text).unwrap();
            let mut stage = Stage::new(&scene, load).unwrap();
            let mut run = |seconds: f64| {
                for frame in 0..(60.0 * seconds) as usize {
                    stage.step(1.0 / 60.0).unwrap();
                    if let Some(options) = packings.get(frame % 16) {
                        stage.sim().pack(options, &mut instances).unwrap();
                    }
                }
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
