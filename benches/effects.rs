//! What effects cost: drawn frames with `wobble` and `wrap`, and an hour of playing.
//!
//! `cargo bench --bench effects -- WORD` runs the contests with that word in their names. The hour runs
//! only if the word is `hour`.

mod turns;

use std::alloc::System;

use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use turns::{Contest, entrant};
use wakeline::{Effect, Emitter, Load, Pose, Scene, Sim, SpriteOptions, Sprites, Stage};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const FRAME: f64 = 1.0 / 60.0;

/// Drawn frames of a million bubbles in a box, all of which are in view.
fn drawn(keys: &str) -> impl FnMut() + Send + use<> {
    let scene = format!(
        "body = [{{ name = 'bed' }}]\ncamera = [{{ view = 'fixed', position = [0, 0, 50] }}]\n\
         [[emitter]]\non = 'bed'\nshape = 'box'\nsize = 9\nspread = 1\n{keys}"
    );
    let load = Load::default().bubbles(1_000_000);
    let mut stage = Stage::new(&Scene::parse(scene).unwrap(), load).unwrap();
    (0..360).for_each(|_| stage.step(FRAME).unwrap());
    let view = stage.sim().viewpoint(stage.main_camera().unwrap(), 16.0 / 9.0).unwrap();
    let mut sprites = Sprites::new();
    move || {
        stage.step(FRAME).unwrap();
        stage.sim().pack_sprites(&SpriteOptions::new(view, (1920, 1080)), &mut sprites).unwrap();
    }
}

/// Steps in which 1,000 effects a second are played, or else as many plain bursts of the same bubbles.
fn playing(are_effects: bool) -> impl FnMut() + Send {
    let spray = Emitter::new(0.0).spread(4.0).lifetime(1.0);
    let effect = Effect::new()
        .emitter(spray.clone().burst(50))
        .emitter(spray.clone().rate(100.0).duration(0.5));
    let mut sim = Sim::new();
    sim.add_effect("hit", effect).unwrap();
    let mut played = 0_u64;
    let mut frame = move || {
        while (played as f64) < 1000.0 * sim.time() {
            let pose = Pose::at([7, 11, 13].map(|period| 9.0 * (played % period) as f32));
            if are_effects {
                sim.play("hit", pose).unwrap();
            } else {
                sim.burst_at(pose, &spray, 100).unwrap();
            }
            played += 1;
        }
        sim.step(FRAME).unwrap();
    };
    (0..600).for_each(|_| frame());
    frame
}

fn an_hour() {
    let mut frame = playing(true);
    for minute in 1..=60 {
        let before = ALLOCATOR.stats();
        (0..3600).for_each(|_| frame());
        let after = ALLOCATOR.stats();
        if [1, 2, 10, 30, 60].contains(&minute) {
            let held = after.bytes_allocated - after.bytes_deallocated;
            let calls =
                after.allocations + after.reallocations - before.allocations - before.reallocations;
            println!("minute {minute:>2}: {held} bytes held, {calls} allocations");
        }
    }
}

fn main() {
    if std::env::args().any(|word| word == "hour") {
        return rayon::scope(|_| an_hour());
    }
    let shown = vec![
        entrant("plain", || drawn("")),
        entrant("wobble", || drawn("wobble = 0.1")),
        entrant("wrap", || drawn("wrap = 9")),
        entrant("both", || drawn("wobble = 0.1\nwrap = 9")),
    ];
    let played = vec![entrant("bursts", || playing(false)), entrant("effects", || playing(true))];
    turns::run(vec![
        Contest { name: "a drawn frame of 1M".to_owned(), threads: 2, entrants: shown },
        Contest { name: "a step at 1,000 a second".to_owned(), threads: 2, entrants: played },
    ]);
}
