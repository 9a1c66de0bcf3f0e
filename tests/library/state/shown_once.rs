//! Under rollback, every effect, window, burst and explosion shows exactly once.

use proptest::prelude::*;
use wakeline::glam::Vec3;
use wakeline::hecs::Entity;
use wakeline::*;

use crate::strategies::config;
use crate::support::*;

const EFFECTS: &str = "
effect = [
    { name = 'boom', emitters = [{ burst = 50 }, { burst = 7, start = 0.07 }, { rate = 333, duration = 0.11, lifetime = 0.2, lifetime_spread = 0.1, children = { count = 2 } }] },
    { name = 'leak', emitters = [{ rate = 600, lifetime = 99, velocity = [1, 0, 0], acceleration = [0, 0, 0], damping = 0 }] },
    { name = 'fizz', emitters = [{ burst = 3, period = 0.04, prewarm = true, lifetime = 0.3 }, { rate = 0, per_metre = 9 }] },
]";

fn with_effects() -> Sim {
    let mut sim = Sim::new();
    sim.add_effects(&EffectLibrary::parse(EFFECTS).unwrap()).unwrap();
    sim
}

fn born(sim: &Sim) -> u64 {
    sim.stats().bubbles.born
}

fn snapshot_of(sim: &Sim) -> Snapshot {
    let mut snapshot = Snapshot::new();
    sim.snapshot_gameplay(&mut snapshot).unwrap();
    snapshot
}

/// Plays eight frames with the calls of `first`, rolls them back, and plays 30 with those of `second`.
fn replayed(sim: &mut Sim, first: impl Fn(&mut Sim, usize), second: impl Fn(&mut Sim, usize)) {
    let snapshot = snapshot_of(sim);
    for frame in 0..8 {
        first(sim, frame);
        sim.step(FRAME).unwrap();
    }
    sim.restore(&snapshot).unwrap();
    for frame in 0..30 {
        second(sim, frame);
        sim.step(FRAME).unwrap();
    }
}

fn play_at(name: &'static str, when: usize, x: f32) -> impl Fn(&mut Sim, usize) {
    move |sim, frame| {
        if frame == when {
            sim.play(name, Pose::at([x, 0.0, 0.0])).unwrap();
        }
    }
}

#[test]
fn a_timed_trail_shows_once_however_often_its_launch_is_replayed() {
    for rolls_back_always in [false, true] {
        let mut sim = Sim::new();
        let frame = |sim: &mut Sim, frame: usize| {
            if frame == 10 {
                sim.launch(Torpedo::default().trail(Emitter::new(60_000.0).duration(0.03)))
                    .unwrap();
            }
            sim.step(FRAME).unwrap();
        };
        let mut history = Vec::new();
        for now in 0..30_usize {
            history.push(snapshot_of(&sim));
            frame(&mut sim, now);
            if rolls_back_always || now == 14 {
                sim.restore(&history[now.saturating_sub(7)]).unwrap();
                (now.saturating_sub(7)..=now).for_each(|past| frame(&mut sim, past));
            }
        }
        assert_eq!(born(&sim), 1800);
    }
}

#[test]
fn a_hit_that_only_a_replay_finds_explodes_once_and_already_aged() {
    let mut sim = Sim::new();
    sim.launch(Torpedo::default().trail(None).thrust(0.0).velocity([0.0, 0.0, -20.0])).unwrap();
    let add_mine = |sim: &mut Sim, frame| {
        if frame == 0 {
            sim.add_body(Body::new(Pose::at([0.0, 0.0, -2.0])).radius(1.0)).unwrap();
        }
    };
    replayed(&mut sim, |_, _| (), add_mine);
    assert_eq!(born(&sim), 300);
    sim.bubbles().for_each(|bubble| assert_close(bubble.age, 0.5 - 0.05, 1e-4));
}

#[test]
fn what_only_a_replay_finds_is_as_if_it_had_been_shown_on_time() {
    type Calls<'a> = &'a dyn Fn(&mut Sim, usize);
    let calls: [Calls<'_>; 3] = [
        &play_at("leak", 2, 0.0),
        &|sim, frame| {
            if frame == 2 {
                sim.launch(
                    Torpedo::default()
                        .trail(inert(500.0))
                        .velocity([0.0, 0.0, -9.0])
                        .lifetime(0.06),
                )
                .unwrap();
            }
        },
        &|sim, frame| {
            if frame == 2 {
                sim.burst_at(Pose::default(), &Emitter::default().velocity(Vec3::X), 9).unwrap();
            }
        },
    ];
    for call in calls {
        let [late, on_time] = [true, false].map(|is_late| {
            let mut sim = with_effects();
            replayed(
                &mut sim,
                |sim, frame| {
                    if !is_late {
                        call(sim, frame)
                    }
                },
                call,
            );
            youngest_first(&sim)
        });
        assert!(late.len() == on_time.len() && !late.is_empty());
        for (late, on_time) in late.iter().zip(&on_time) {
            assert_close(late.age, on_time.age.into(), 2e-3);
            assert_near(late.position, on_time.position, 0.03);
        }
    }
}

#[test]
fn a_call_is_the_same_within_a_tenth_of_a_second_and_two_metres() {
    let leaks = |second: &dyn Fn(&mut Sim, usize)| {
        let mut sim = with_effects();
        replayed(&mut sim, play_at("leak", 5, 0.0), second);
        born(&sim)
    };
    // It gives ten bubbles a frame, and has given 30 before the rollback.
    assert_eq!(leaks(&play_at("leak", 5, 0.0)), 250);
    assert_eq!(leaks(&play_at("leak", 0, 1.9)), 250);
    assert_eq!(leaks(&play_at("leak", 11, 0.0)), 250);
    assert_eq!(leaks(&play_at("leak", 12, 0.0)), 30 + 180);
    assert_eq!(leaks(&play_at("leak", 5, 2.1)), 30 + 250);
    assert_eq!(leaks(&|_, _| ()), 30);
    assert_eq!(
        leaks(&|sim, frame| (0..2).for_each(|_| play_at("leak", 5, 0.0)(sim, frame))),
        2 * 250
    );
}

#[test]
fn a_call_on_an_entity_is_the_same_wherever_that_entity_now_is() {
    let mut sim = with_effects();
    let [one, other] = [(); 2].map(|()| body(&mut sim, Vec3::ZERO, Vec3::ZERO));
    let first = |sim: &mut Sim, frame| {
        if frame == 5 {
            sim.play_on("leak", one).unwrap();
        }
    };
    replayed(&mut sim, first, |sim, frame| {
        if frame == 5 {
            sim.teleport(one, Pose::at([0.0, 99.0, 0.0])).unwrap();
            sim.play_on("leak", other).and(sim.play_on("leak", one)).unwrap();
        }
    });
    let at = |y: f32| sim.bubbles().filter(|bubble| bubble.position.y == y).count();
    assert_eq!([at(0.0), at(99.0)], [30 + 250, 220]);
}

#[test]
fn a_stop_or_a_despawn_that_a_replay_does_not_repeat_is_undone() {
    let mut sim = with_effects();
    let diver = body(&mut sim, Vec3::ZERO, Vec3::ZERO);
    let play = sim.play("leak", Pose::default()).unwrap();
    sim.play_on("leak", diver).unwrap();
    sim.add_emitter(diver, inert(600.0).duration(0.2)).unwrap();
    let end_all = |sim: &mut Sim, frame| {
        if frame == 3 {
            sim.stop(play);
            sim.despawn(diver).unwrap();
        }
    };
    replayed(&mut sim, end_all, |_, _| ());
    assert_eq!(born(&sim), 300 + 300 + 120);
}

#[test]
fn after_a_return_to_a_checkpoint_the_same_call_shows_again() {
    let mut sim = with_effects();
    let checkpoint = snapshot_of(&sim);
    for _ in 0..3 {
        sim.burst_at(Pose::default(), &Emitter::default(), 10).unwrap();
        sim.play("leak", Pose::default()).unwrap();
        run(&mut sim, 0.5, 60.0);
        sim.restore(&checkpoint).unwrap();
        sim.end_replay();
    }
    run(&mut sim, 0.5, 60.0);
    assert_eq!(born(&sim), 3 * 310);
}

#[test]
fn a_replay_from_further_back_than_is_remembered_shows_nothing_twice() {
    let mut sim = with_effects();
    let start = snapshot_of(&sim);
    for seconds in [8.0, 9.0] {
        sim.restore(&start).unwrap();
        sim.burst_at(Pose::default(), &Emitter::default(), 10).unwrap();
        sim.play("leak", Pose::default()).unwrap();
        vent(&mut sim, inert(100.0).burst(5).duration(1.0));
        run(&mut sim, seconds, 20.0);
    }
    assert_eq!(born(&sim), 10 + 9 * 600 + 105);
}

type Input = (u8, usize, [f32; 3]);

/// What a game keeps beside its simulation, and rolls back with it.
#[derive(Clone)]
struct Known {
    entities: Vec<Entity>,
    emitters: Vec<Entity>,
    plays: Vec<PlayId>,
}

/// Refused calls are part of the game, so their errors are dropped.
fn frame(sim: &mut Sim, known: &mut Known, &(kind, index, place): &Input) {
    let Known { entities, emitters, plays } = known;
    let one = entities[index % entities.len()];
    let emitter = emitters[index % emitters.len()];
    let (pose, velocity) = (Pose::at(place), Vec3::new(place[2], place[0], place[1]));
    let name = ["boom", "leak", "fizz"][index % 3];
    let timed = Emitter::new(777.0)
        .start(0.03)
        .duration(0.05)
        .burst(4)
        .period((index % 2 == 0).then_some(0.09));
    let torpedo = Torpedo::new(pose).velocity(-5.0 * pose.position).max_speed(99.0).lifetime(0.4);
    match kind {
        0 => entities.extend(sim.add_body(Body::new(pose).velocity(velocity).spin(velocity))),
        1 => entities.extend(
            sim.add_submarine(Submarine::new(pose).radius(1.0).autopilot(true).fire_interval(0.2)),
        ),
        2 => entities.extend(sim.launch(torpedo.trail(timed))),
        3 => entities.extend(sim.launch(torpedo.explosion_effect("boom"))),
        4 => plays.extend(sim.play(name, pose)),
        5 | 6 => plays.extend(sim.play_on(name, one)),
        7 => plays.get(index % plays.len().max(1)).into_iter().for_each(|&play| sim.stop(play)),
        8 => emitters.extend(sim.add_emitter(one, timed.prewarm(index % 3 == 0).lifetime(0.2))),
        9 => emitters.extend(sim.add_emitter(one, Emitter::new(91.0).per_metre(7.0))),
        10 => drop(sim.burst(emitter, index)),
        11 => drop(sim.burst_at(pose, &timed, index)),
        12 => drop(sim.set_rate(emitter, index as f32)),
        13 => drop(sim.despawn(one)),
        14 => drop(sim.world_mut().despawn(emitter)),
        15 => drop(sim.teleport(one, pose)),
        16 => drop(sim.shift_origin(place.map(f32::round))),
        17 => drop(sim.add_field(one, Field::new(FieldKind::Vortex))),
        _ => {}
    }
    sim.step([FRAME, 0.03, 0.11][index % 7 % 3]).unwrap();
}

fn new_game() -> (Sim, Known) {
    let mut sim = with_effects();
    let mine = sim.add_body(Body::default().radius(2.0)).unwrap();
    let emitter = sim.add_emitter(mine, Emitter::new(10.0)).unwrap();
    (sim, Known { entities: vec![mine], emitters: vec![emitter], plays: Vec::new() })
}

fn inputs() -> impl Strategy<Value = Vec<Input>> {
    proptest::collection::vec(
        (0_u8..21, 0_usize..99, proptest::array::uniform3(-9.0_f32..9.0)),
        1..40,
    )
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn random_rollbacks_of_the_same_inputs_change_no_count_of_births(
        inputs in inputs(), depths in proptest::collection::vec(0_usize..16, 40),
    ) {
        let ((mut plain, mut plain_known), (mut sim, mut known)) = (new_game(), new_game());
        let mut history = Vec::new();
        for (now, input) in inputs.iter().enumerate() {
            history.push((snapshot_of(&sim), known.clone()));
            frame(&mut plain, &mut plain_known, input);
            frame(&mut sim, &mut known, input);
            if let depth @ ..8 = depths[now] {
                let first = now.saturating_sub(depth);
                sim.restore(&history[first].0).unwrap();
                known.clone_from(&history[first].1);
                for past in first..=now {
                    history[past] = (snapshot_of(&sim), known.clone());
                    frame(&mut sim, &mut known, &inputs[past]);
                }
            }
            prop_assert_eq!(sim.stats().bubbles, plain.stats().bubbles, "frame {}", now);
        }
        prop_assert_eq!(known.plays, plain_known.plays);
    }

    #[cfg(feature = "save")]
    #[test]
    fn a_save_in_a_replay_of_other_inputs_goes_on_as_the_original_does(
        guesses in inputs(), inputs in inputs(), saved_at in 0_usize..12,
    ) {
        let (mut sim, mut known) = new_game();
        let start = (snapshot_of(&sim), known.clone());
        guesses.iter().take(12).for_each(|input| frame(&mut sim, &mut known, input));
        sim.restore(&start.0).unwrap();
        known = start.1;
        let (before, after) = inputs.split_at(saved_at.min(inputs.len()));
        before.iter().for_each(|input| frame(&mut sim, &mut known, input));
        let mut resumed = Sim::new();
        resumed.resume(&sim.save().unwrap()).unwrap();
        let mut also_known = known.clone();
        for input in after {
            frame(&mut sim, &mut known, input);
            frame(&mut resumed, &mut also_known, input);
            prop_assert_eq!(resumed.checksums(), sim.checksums());
        }
        assert_sound(&sim);
    }
}
