//! A steady frame allocates nothing, a long step little, and running out of memory is an error.
//! This is the only test in its program, as the allocator is global.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed};

use stats_alloc::{INSTRUMENTED_SYSTEM, Region};

use wakeline::*;

#[global_allocator]
static ALLOCATOR: Limited = Limited;

/// The bytes that [`Limited`] will still give out.
static ROOM: AtomicIsize = AtomicIsize::new(isize::MAX / 2);

static COUNTS_CHECKS: AtomicBool = AtomicBool::new(true);

/// The system's allocator, but it fails when [`ROOM`] is used up.
struct Limited;

// SAFETY: it passes every call on to the system, or returns null, which reports a failure.
unsafe impl GlobalAlloc for Limited {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let size = layout.size() as isize;
        match ROOM.fetch_update(Relaxed, Relaxed, |room| (room >= size).then(|| room - size)) {
            Ok(_) => unsafe { allocator_for(layout).alloc(layout) },
            Err(_) => std::ptr::null_mut(),
        }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        ROOM.fetch_add(layout.size() as isize, Relaxed);
        unsafe { allocator_for(layout).dealloc(pointer, layout) }
    }
}

/// The simulation checks for room with a large list of bytes, which it frees untouched. That uses no
/// memory, so it is counted only while [`COUNTS_CHECKS`] is set.
fn allocator_for(layout: Layout) -> &'static dyn GlobalAlloc {
    let is_check = layout.align() == 1 && layout.size() >= 4 << 20;
    if is_check && !COUNTS_CHECKS.load(Relaxed) { &System } else { &INSTRUMENTED_SYSTEM }
}

fn with_megabytes<R>(megabytes: isize, work: impl FnOnce() -> R) -> R {
    let before = ROOM.swap(megabytes << 20, Relaxed);
    let result = work();
    ROOM.store(before, Relaxed);
    result
}

#[test]
fn memory_is_taken_only_as_the_job_needs_it() {
    a_steady_frame_allocates_nothing();
    playing_a_thousand_effects_a_second_allocates_nothing_once_it_is_steady();
    COUNTS_CHECKS.store(false, Relaxed);
    a_long_step_does_not_queue_births_that_the_cap_will_refuse();
    copies_that_do_not_fit_are_refused();
    adding_until_memory_runs_out_ends_in_an_error();
}

fn a_long_step_does_not_queue_births_that_the_cap_will_refuse() {
    for when_full in ["drop", "replace_oldest"] {
        let scene = format!(
            "max_bubbles = 1000\nwhen_full = '{when_full}'
             torpedo = [{{ count = 4000, lifetime = 100, trail = {{ lifetime = 60 }} }}]"
        );
        let mut stage = Stage::new(&Scene::parse(scene).unwrap(), Load::default()).unwrap();
        let region = Region::new(&INSTRUMENTED_SYSTEM);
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
    let drawing = SpriteOptions::new(eye, (1500, 1000));
    let drawings = [drawing, drawing.budget(5000).between(0.5)];
    let mut instances = Vec::<RichBubbleInstance>::new();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    // A thread allocates as it starts and as it first looks for work.
    pool.broadcast(|_| rayon::yield_now());
    let mut counts = Vec::with_capacity(99);
    for (name, text) in Scene::built_in() {
        for load in [Load::default(), Load::default().bubbles(200_000)] {
            let scene = Scene::parse(text).unwrap();
            let mut stage = Stage::new(&scene, load).unwrap();
            let mut sprites = drawings.map(|_| Sprites::new());
            let mut run = |seconds: f64| {
                for frame in 0..(60.0 * seconds) as usize {
                    stage.step(1.0 / 60.0).unwrap();
                    if let Some(options) = packings.get(frame % 16) {
                        stage.sim().pack(options, &mut instances).unwrap();
                    }
                    if let Some((options, sprites)) =
                        drawings.iter().zip(&mut sprites).nth(frame % 16)
                    {
                        stage.sim().pack_sprites(options, sprites).unwrap();
                    }
                }
            };
            pool.install(|| {
                run(scene.estimate(load).unwrap().settling_time);
                let region = Region::new(&INSTRUMENTED_SYSTEM);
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

fn playing_a_thousand_effects_a_second_allocates_nothing_once_it_is_steady() {
    let mut sim = Sim::new();
    let spark = Emitter::new(0.0).burst(20).spread(4.0).lifetime(0.5).look(BubbleLook::Spark);
    let effect =
        Effect::new().emitter(spark).emitter(Emitter::new(100.0).duration(0.3).wobble(0.1));
    sim.add_effect("hit", effect.field(Field::new(FieldKind::Sink).range(2.0), 0.0, 0.1)).unwrap();
    let hull = sim.add_body(Body::default().velocity([0.01, 0.0, 0.0])).unwrap();
    let mut run = |seconds: usize| {
        for number in 0..1000 * seconds {
            let place =
                [number % 10, number / 10 % 10, number / 100 % 10].map(|cell| 9.0 * cell as f32);
            match number % 10 {
                0 => sim.play_on("hit", hull).map(|play| sim.stop(play)).unwrap(),
                _ => _ = sim.play("hit", Pose::at(place)).unwrap(),
            }
            if number % 20 == 19 {
                sim.step(0.02).unwrap();
            }
        }
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    pool.install(|| {
        run(20);
        let region = Region::new(&INSTRUMENTED_SYSTEM);
        run(10);
        assert_eq!(region.change().allocations + region.change().reallocations, 0);
    });
}

fn stage(scene: &str) -> Stage {
    Stage::new(&Scene::parse(scene).unwrap(), Load::default()).unwrap()
}

fn copies_that_do_not_fit_are_refused() {
    let bubbles = "body = [{ name = 'v' }]\nemitter = [{ on = 'v', rate = 1e6 }]";
    let cameras = "body = [{ name = 'v' }]\ncamera = [{ target = 'v', count = 30000 }]";
    for scene in [bubbles, cameras, "torpedo = [{ count = 70000, trail = { rate = 1 } }]"] {
        let mut stage = stage(scene);
        let (sim, mut snapshot) = (stage.sim_mut(), Snapshot::new());
        sim.step(0.5).unwrap();
        // From too little for anything to enough for everything. An allocation that fails would abort.
        let copies = [10, 20, 30, 45, 70, 400].map(|megabytes| {
            let taken = with_megabytes(megabytes, || sim.snapshot(&mut Snapshot::new()));
            sim.snapshot(&mut snapshot).unwrap();
            let restored = with_megabytes(megabytes, || Sim::new().restore(&snapshot));
            #[cfg(feature = "save")]
            {
                let contents = sim.save().unwrap();
                let saved = with_megabytes(megabytes, || sim.save().map(drop));
                let resumed = with_megabytes(megabytes, || Sim::new().resume(&contents));
                [taken, restored, saved, resumed]
            }
            #[cfg(not(feature = "save"))]
            [taken, restored]
        });
        assert!(
            copies[0].iter().all(|outcome| *outcome == Err(Error::OutOfMemory)),
            "{scene}: {copies:?}"
        );
        assert!(copies[5].iter().all(Result::is_ok), "{scene}: {copies:?}");
    }
}

fn adding_until_memory_runs_out_ends_in_an_error() {
    type Add = fn(&mut Sim) -> Result<()>;
    let autopilots =
        "submarine = [{ count = 300, pilot = 'auto', fire_interval = 0.01, reload = 0 }]";
    let parents = "body = [{ name = 'v' }]\nemitter = [{ on = 'v', rate = 4e5, lifetime = 0.9, children = { count = 9 } }]";
    let ways: [(&str, Add); 8] = [
        ("", |sim| sim.launch(Torpedo::default()).map(drop)),
        ("", |sim| sim.add_camera(Camera::fixed(Pose::default())).map(drop)),
        ("", |sim| sim.add_body(Body::default().radius(1.0)).map(drop)),
        ("", |sim| sim.add_submarine(Submarine::default()).map(drop)),
        ("", |sim| sim.burst_at(Pose::default(), &Emitter::default(), 1)),
        (autopilots, |sim| sim.step(0.05)),
        (parents, |sim| sim.step(1.0)),
        ("torpedo = [{ count = 3000, trail = { rate = 1000 } }]", |sim| sim.step(0.05)),
    ];
    for (scene, add) in ways {
        for megabytes in [24, 37] {
            let mut stage = stage(scene);
            let sim = stage.sim_mut();
            let error = with_megabytes(megabytes, || {
                std::iter::repeat_with(|| add(sim)).take(1 << 20).find_map(Result::err)
            });
            assert_eq!(error, Some(Error::OutOfMemory), "{scene}");
            sim.step(0.01).unwrap();
            let counts = sim.stats().bubbles;
            assert_eq!(counts.born, counts.alive as u64 + counts.expired);
        }
    }
}
