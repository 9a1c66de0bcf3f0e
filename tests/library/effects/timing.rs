//! When bubbles are born and can be seen: bursts, prewarming, spinning paths, and between ticks.

use wakeline::glam::Vec3;
use wakeline::*;

use crate::support::*;

fn born(sim: &Sim) -> u64 {
    sim.stats().bubbles.born
}

#[test]
fn a_burst_comes_once_as_each_window_opens_at_any_step() {
    for hz in [1.0, 7.0, 60.0, 1000.0] {
        let mut stage = start(
            "body = [{ name = 'v' }]
             emitter = [{ on = 'v', burst = 50, start = 0.25, period = 0.5, lifetime = 9, lifetime_spread = 0 }]",
        );
        run_stage(&mut stage, 3.0, hz);
        let bubbles = youngest_first(stage.sim());
        assert_eq!(bubbles.len(), 300, "{hz}");
        for (number, burst) in bubbles.chunks(50).enumerate() {
            burst
                .iter()
                .for_each(|bubble| assert_close(bubble.age, 0.25 + 0.5 * number as f64, 1e-5));
        }
    }
}

#[test]
fn a_burst_at_the_end_of_a_step_belongs_to_the_next() {
    for step in [FRAME, f64::from(1.0_f32 / 60.0)] {
        let mut sim = Sim::new();
        vent(&mut sim, inert(0.0).burst(10).period(1.0));
        (0..180).for_each(|_| sim.step(step).unwrap());
        assert_eq!(born(&sim), 30);
        sim.step(step).unwrap();
        assert_eq!(born(&sim), 40);
    }
}

#[test]
fn a_burst_adds_to_a_rate_that_is_given_and_a_trail_can_be_one() {
    let mut stage = start(
        "body = [{ name = 'v' }]
         emitter = [{ on = 'v', burst = 7, rate = 100, duration = 0.5 }]
         torpedo = [{ trail = { burst = 30 } }]",
    );
    run_stage(&mut stage, 1.0, 60.0);
    assert_eq!(born(stage.sim()), 7 + 50 + 30);
}

#[test]
fn a_prewarmed_emitter_starts_as_one_that_has_long_been_on() {
    let mut sim = Sim::new();
    vent(&mut sim, inert(100.0).velocity([2.0, 0.0, 0.0]).lifetime(5.0).prewarm(true));
    sim.step(FRAME).unwrap();
    let bubbles = youngest_first(&sim);
    assert!(bubbles.len().abs_diff(500) <= 1, "{}", bubbles.len());
    for pair in bubbles.windows(2) {
        assert_close(pair[1].age - pair[0].age, 0.01, 1e-4);
        assert_near(pair[1].position, [2.0 * pair[1].age, 0.0, 0.0], 1e-3);
    }
    run(&mut sim, 7.0, 60.0);
    assert!(sim.stats().bubbles.alive.abs_diff(500) <= 1);
    assert_sound(&sim);
}

#[test]
fn prewarming_covers_pulses_children_and_lives_of_hours() {
    let alive = |emitter: Emitter| {
        let mut sim = sim_in(Water::default().turbulence(0.3));
        vent(&mut sim, emitter.prewarm(true));
        sim.step(0.1).unwrap();
        assert_sound(&sim);
        #[cfg(feature = "save")]
        Sim::new().resume(&sim.save().unwrap()).unwrap();
        sim.stats().bubbles.alive as f64
    };
    assert_close(alive(inert(0.0).burst(10).period(1.0).lifetime(3.5)), 40.0, 0.0);
    assert_close(alive(inert(1000.0).duration(0.1).period(1.0).lifetime(3.5)), 400.0, 1.0);
    assert_close(
        alive(inert(100.0).lifetime(2.0).children(3, inert(0.0).lifetime(1.0))),
        500.0,
        4.0,
    );
    assert_close(alive(inert(0.1).lifetime(10_000.0)), 1000.0, 1.0);
    assert_close(alive(inert(1000.0).lifetime(2.0).lifetime_spread(2.0)), 2000.0, 80.0);
}

#[test]
fn prewarmed_bubbles_have_met_the_solids_and_the_surface() {
    let mut stage = start(
        "water = { surface = 4 }
         body = [{ name = 'under' }, { name = 'open', position = [99, 0, 0] }, { position = [0, 3, 0], solid = { box = [9, 0.05, 9] } }]
         emitter = [
             { on = 'under', rate = 100, lifetime = 9, velocity = [0, 2, 0], acceleration = [0, 0, 0], damping = 0, prewarm = true },
             { on = 'open', rate = 100, lifetime = 9, velocity = [0, 2, 0], acceleration = [0, 0, 0], damping = 0, prewarm = true },
         ]",
    );
    stage.step(FRAME).unwrap();
    let (under, open): (Vec<_>, Vec<_>) =
        stage.sim().bubbles().partition(|bubble| bubble.position.x < 50.0);
    assert!(under.len().abs_diff(900) <= 1 && under.iter().all(|bubble| bubble.position.y < 2.96));
    assert!(open.len().abs_diff(200) <= 1, "{}", open.len());
}

#[test]
fn per_metre_measures_the_arc_for_any_spin_and_step() {
    let on_root = "body = [{ name = 'v', spin = [0, 0, SPIN] }]";
    let on_rider = "body = [{ name = 'hull' }, { name = 'v', on = 'hull', spin = [0, 0, SPIN] }]";
    let on_blade = "body = [{ name = 'hub', spin = [0, 0, SPIN] }, { name = 'v', on = 'hub', position = [-2, 0, 0] }]";
    for bodies in [on_root, on_rider, on_blade] {
        for (spin, hz) in [(60.0, 30.0), (60.0, 1.0), (3.0, 60.0), (377.0, 60.0), (1000.0, 20.0)] {
            let emitter = "emitter = [{ on = 'v', offset = [1, 0, 0], rate = 0, per_metre = 10, acceleration = [0, 0, 0] }]";
            let mut stage =
                start(&format!("{}\n{emitter}", bodies.replace("SPIN", &spin.to_string())));
            run_stage(&mut stage, 1.0, hz);
            assert_close(born(stage.sim()) as f64, 10.0 * spin, 1.0);
            let side = if bodies == on_blade { -1.0 } else { 1.0 };
            for bubble in stage.sim().bubbles() {
                let (sin, cos) = (spin as f32 * (1.0 - bubble.age)).sin_cos();
                assert_near(bubble.position, [side * cos, side * sin, 0.0], 0.02);
            }
        }
    }
}

#[test]
fn a_propeller_on_a_moving_hull_leaves_a_helix() {
    let mut stage = start(
        "body = [{ name = 'hull', forward = [1, 0, 0], velocity = [5, 0, 0] }, { name = 'screw', on = 'hull', position = [0, 0, 2], spin = [0, 0, 40] }]
         emitter = [{ on = 'screw', offset = [0, 0.5, 0], rate = 500, acceleration = [0, 0, 0] }]",
    );
    run_stage(&mut stage, 1.0, 30.0);
    // The hull's Z is the world's −X, and its X the world's Z.
    let tip = |time: f32| {
        Vec3::new(5.0 * time - 2.0, 0.5 * (40.0 * time).cos(), -0.5 * (40.0 * time).sin())
    };
    assert_eq!(stage.sim().bubbles().count(), 500);
    stage
        .sim()
        .bubbles()
        .for_each(|bubble| assert_near(bubble.position, tip(1.0 - bubble.age), 5e-3));

    let nozzle = stage.sim().emitters().next().unwrap().entity;
    assert_near(
        stage.sim().pose_between(nozzle, 0.25).unwrap().position,
        tip(1.0 - 0.75 / 30.0),
        1e-3,
    );
    assert_near(stage.sim().velocity(nozzle).unwrap(), (tip(1.0005) - tip(0.9995)) * 1000.0, 0.05);
}

#[test]
fn a_solid_that_spins_on_a_rider_sweeps_what_is_in_its_way() {
    for hz in [60.0, 30.0] {
        let mut stage = start(
            "body = [{ name = 'hull' }, { on = 'hull', spin = [0, 3, 0], solid = { box = [10, 2, 0.1] } }]
             torpedo = [{ count = 200, position = [0, 0, 8], scatter = [1, 1, 1], thrust = 0, trail = { rate = 0 }, burst = 0, lifetime = 1 }]",
        );
        assert_eq!(count(&run_stage(&mut stage, 3.1, hz), "hit"), 200, "{hz}");
    }
}

#[test]
fn a_held_count_of_pulses_fills_within_a_lifetime() {
    for keys in ["duration = 0.1", "burst = 100"] {
        let text = format!(
            "body = [{{ name = 'v' }}]\nemitter = [{{ on = 'v', period = 2, lifetime = 4, {keys} }}]"
        );
        for seconds in [3.0, 11.0] {
            let stage =
                play(&Scene::parse(&text).unwrap(), Load::default().bubbles(68_000), seconds);
            assert_close(stage.sim().stats().bubbles.alive as f64, 68_000.0, 1400.0);
        }
    }
}

#[test]
fn a_short_life_starts_at_full_alpha() {
    let mut sim = Sim::new();
    vent(&mut sim, inert(1000.0).lifetime(0.1));
    run(&mut sim, 0.5, 60.0);
    sim.bubbles()
        .for_each(|bubble| assert_close(bubble.color.w, 1.0 - 10.0 * f64::from(bubble.age), 1e-4));
    assert_eq!([0.1, 4.0].map(|lifetime| inert(1.0).lifetime(lifetime).get_fade()), [0.1, 1.0]);
}

#[test]
fn packing_between_ticks_has_all_that_were_alive_then() {
    let view = Viewpoint::new(Pose::at([0.0, 0.0, 9.0]), 60.0, 1.0, 0.1, 99.0).unwrap();
    // The slow emitter ranks each bubble, and the busy one has cohorts and pages that empty in each step.
    for rate in [3000.0_f32, 300_000.0] {
        let mut sim = Sim::new();
        let emitter = vent(&mut sim, inert(rate).lifetime(0.1).velocity(Vec3::X).fade(0.0));
        run(&mut sim, 1.0, 30.0);
        let mut packed = Vec::<BubbleInstance>::new();
        let mut sprites = Sprites::new();
        for fraction in [0.0, 0.3, 0.9] {
            for options in [PackOptions::all(), PackOptions::view(view)] {
                sim.pack(&options.between(fraction), &mut packed).unwrap();
                assert_close(packed.len() as f64, 0.1 * f64::from(rate), 1.0);
                assert!(packed.iter().all(|bubble| (-1e-5..0.10001).contains(&bubble.position[0])));
            }
            let options = SpriteOptions::new(view, (400, 400)).between(fraction);
            sim.pack_sprites(&options, &mut sprites).unwrap();
            assert_eq!(sprites.len(), packed.len());
            sim.pack_sprites(&options.budget(packed.len() / 2), &mut sprites).unwrap();
            assert!(sprites.iter().any(|sprite| sprite.position[0] > 0.09));
        }
        sim.despawn(emitter).unwrap();
        run(&mut sim, 0.1, 30.0);
        sim.pack(&PackOptions::all().between(0.5), &mut packed).unwrap();
        assert_eq!(sim.stats().bubbles.alive, 0);
        assert_close(packed.len() as f64, f64::from(rate) / 60.0, 1.0);
    }
}

#[test]
fn a_bubble_that_has_popped_is_not_packed_when_its_lifetime_ends() {
    let mut sim = sim_in(Water::default().surface(1.0));
    vent(&mut sim, inert(3000.0).velocity([0.0, 4.0, 0.0]).spread(3.0).lifetime(0.5).fade(0.0));
    let mut packed = Vec::<BubbleInstance>::new();
    for _ in 0..40 {
        sim.step(1.0 / 30.0).unwrap();
        sim.pack(&PackOptions::all().between(0.1), &mut packed).unwrap();
        assert!(packed.iter().all(|bubble| bubble.position[1] < 1.0));
    }
}
