use wakeline::glam::{Vec3, vec3, vec4};
use wakeline::{Controls, Emitter, Pose, Sim, Submarine, Torpedo, Water, WhenFull};

use crate::support::*;

#[test]
fn a_fast_emitter_leaves_no_clumps() {
    for hz in [30.0, 240.0] {
        let mut sim = Sim::new();
        let mount = body(&mut sim, Vec3::ZERO, [200.0, 0.0, 0.0]);
        sim.add_emitter(mount, inert(2000.0)).unwrap();
        run(&mut sim, 1.0, hz);
        let bubbles = youngest_first(&sim);
        assert_eq!(bubbles.len(), 2000);
        for pair in bubbles.windows(2) {
            assert_close(pair[0].position.x - pair[1].position.x, 0.1, 1e-3);
            assert_close(pair[1].age - pair[0].age, 5e-4, 1e-6);
        }
    }
}

#[test]
fn no_births_at_a_stale_position() {
    let far = vec3(1000.0, 0.0, 0.0);
    let changes: [fn(&mut Sim, _, _); 3] = [
        |sim, mount, _| write_pose(sim, mount, Pose::at([1000.0, 0.0, 0.0])),
        |sim, mount, emitter| {
            sim.set_rate(emitter, 0.0).unwrap();
            sim.step(FRAME).unwrap();
            write_pose(sim, mount, Pose::at([1000.0, 0.0, 0.0]));
            sim.set_rate(emitter, 6000.0).unwrap();
        },
        |sim, mount, _| {
            run(sim, 0.1, 60.0);
            sim.teleport(mount, Pose::at([1000.0, 0.0, 0.0])).unwrap();
        },
    ];
    for change in changes {
        let mut sim = Sim::new();
        let mount = sim.world_mut().spawn((Pose::default(),));
        let emitter = sim.add_emitter(mount, inert(6000.0)).unwrap();
        change(&mut sim, mount, emitter);
        sim.step(FRAME).unwrap();
        youngest_first(&sim)[..100].iter().for_each(|bubble| assert_eq!(bubble.position, far));
    }
}

#[test]
fn low_rates_do_not_round_away() {
    for (rate, hz) in
        [0.5, 66.0].into_iter().flat_map(|rate| [30.0, 144.0, 1000.0].map(|hz| (rate, hz)))
    {
        let mut sim = Sim::new();
        vent(&mut sim, Emitter::new(rate));
        run(&mut sim, 10.0, hz);
        assert_eq!(sim.stats().bubbles.born, (10.0 * rate) as u64);
    }
}

#[test]
fn a_pause_ends_in_no_flood() {
    let mut sim = Sim::new();
    vent(&mut sim, Emitter::new(1000.0).lifetime(2.0));
    sim.step(10.0).unwrap();
    let bubbles = youngest_first(&sim);
    assert_close(bubbles.len() as f64, 2000.0, 1.0);
    bubbles
        .iter()
        .enumerate()
        .for_each(|(index, bubble)| assert_close(bubble.age, index as f64 / 1000.0, 1e-5));
    assert_eq!(sim.stats().bubbles.born, 10_000);
    assert_sound(&sim);
}

#[test]
fn damping_is_the_same_at_any_rate() {
    for hz in [10.0, 60.0, 240.0] {
        let mut sim = Sim::new();
        let emitter = vent(&mut sim, inert(0.0).damping(2.0).velocity([10.0, 0.0, 0.0]));
        sim.burst(emitter, 1).unwrap();
        run(&mut sim, 1.0, hz);
        let bubble = sim.bubbles().next().unwrap();
        assert_close(bubble.velocity.x, 1.3534, 1e-4);
        assert_close(bubble.position.x, 4.3233, 1e-4);
    }
}

#[test]
fn overflow_is_counted() {
    for (when_full, born, dropped) in
        [(WhenFull::Drop, 1000, 500), (WhenFull::ReplaceOldest, 1500, 0)]
    {
        let mut sim = Sim::builder().max_bubbles(1000).when_full(when_full).build().unwrap();
        let emitter = vent(&mut sim, Emitter::new(0.0));
        sim.burst(emitter, 1500).unwrap();
        sim.step(FRAME).unwrap();
        let counts = sim.stats().bubbles;
        assert_eq!((counts.alive, counts.born, counts.dropped), (1000, born, dropped));
        assert_sound(&sim);
    }
}

#[test]
fn a_full_pool_replaces_the_oldest_of_any_style() {
    let mut sim =
        Sim::builder().max_bubbles(3000).when_full(WhenFull::ReplaceOldest).build().unwrap();
    vent(&mut sim, Emitter::new(5000.0).lifetime(9.0));
    vent(&mut sim, Emitter::new(1000.0).lifetime(70.0));
    run(&mut sim, 3.0, 60.0);
    assert_eq!(sim.stats().bubbles.alive, 3000);
    assert_close(youngest_first(&sim)[2999].age, 0.5, 1e-3);
    assert_sound(&sim);
}

#[test]
fn a_wake_outlives_its_source() {
    let mut sim = Sim::new();
    let torpedo = sim.launch(Torpedo::default().trail(Emitter::new(500.0).lifetime(3.0))).unwrap();
    run(&mut sim, 1.0, 60.0);
    sim.despawn(torpedo).unwrap();
    run(&mut sim, 1.95, 60.0);
    assert_eq!((sim.stats().bubbles.alive, sim.stats().emitters), (500, 0));
    run(&mut sim, 1.1, 60.0);
    assert_eq!((sim.stats().bubbles.expired, sim.stats().bubble_pages), (500, 0));
}

#[test]
fn emitters_work_after_many_despawns() {
    let (mut sim, mut early_bytes) = (Sim::new(), 0);
    for round in 0..10_000 {
        let emitter = vent(&mut sim, Emitter::new(600.0).lifetime(0.1).radius(round as f32));
        let born = sim.stats().bubbles.born;
        sim.step(FRAME).unwrap();
        assert_eq!(sim.stats().bubbles.born - born, 10);
        sim.despawn(sim.parent(emitter).unwrap()).unwrap();
        early_bytes = if round == 100 { sim.stats().bubble_bytes } else { early_bytes };
    }
    let stats = sim.stats();
    assert_eq!((stats.bubble_bytes, stats.emitters, sim.world().len()), (early_bytes, 0, 0));
    assert!(stats.bubble_styles <= 8, "{stats:?}");
}

#[test]
fn idle_capacity_takes_no_memory() {
    let bytes = [1000, 10_000_000].map(|capacity| {
        let mut sim = Sim::builder().max_bubbles(capacity).build().unwrap();
        vent(&mut sim, Emitter::new(25.0));
        run(&mut sim, 5.0, 60.0);
        sim.stats().bubble_bytes
    });
    assert_eq!(bytes[0], bytes[1]);
}

#[test]
fn velocities_never_turn_subnormal() {
    let mut sim = Sim::new();
    let emitter = vent(&mut sim, inert(0.0).damping(5.0).lifetime(60.0).spread(3.0));
    sim.burst(emitter, 40).unwrap();
    for _ in 0..59 * 60 {
        sim.step(FRAME).unwrap();
        assert!(
            sim.bubbles()
                .flat_map(|bubble| bubble.velocity.to_array())
                .all(|part| !part.is_subnormal())
        );
    }
    assert!(sim.bubbles().all(|bubble| bubble.velocity == Vec3::ZERO));
}

#[test]
fn a_wake_follows_the_closed_form_at_any_step() {
    let (k, lift, current) = (0.7, vec3(0.1, 2.0, 0.0), vec3(1.0, 0.0, -0.5));
    for steps in [&[3.0][..], &[0.007, 0.033, 0.0, 0.26].repeat(10), &[0.002; 1500]] {
        let mut sim = sim_in(Water::default().current(current));
        let mount = sim
            .add_body(
                wakeline::Body::new(Pose::default().facing(Vec3::X, Vec3::Y))
                    .velocity([8.0, 0.0, 0.0]),
            )
            .unwrap();
        let emitter = Emitter::new(90.0)
            .offset([1.0, 0.0, 2.0])
            .velocity([0.0, 0.0, 3.0])
            .inherit(0.5)
            .damping(k)
            .acceleration(lift);
        sim.add_emitter(mount, emitter).unwrap();
        steps.iter().for_each(|&step| sim.step(step).unwrap());
        assert_eq!(sim.stats().bubbles.alive, 270);
        for bubble in sim.bubbles() {
            let (start, thrown, terminal) = (
                vec3(8.0 * (3.0 - bubble.age) - 2.0, 0.0, 1.0),
                vec3(1.0, 0.0, 0.0),
                lift / k + current,
            );
            let expected = start
                + terminal * bubble.age
                + (thrown - terminal) * (1.0 - (-k * bubble.age).exp()) / k;
            assert_near(bubble.position, expected, 5e-4);
        }
    }
}

#[test]
fn births_follow_a_nozzle_round_a_turn_within_one_step() {
    let mut sim = Sim::new();
    let submarine = sim
        .add_submarine(Submarine::default().speed(0.0).min_flow(1.0).yaw_authority(1.0).wake(None))
        .unwrap();
    sim.steer(submarine, Controls { yaw: 1.0, ..Controls::default() }).unwrap();
    sim.add_emitter(submarine, inert(100.0).offset([0.0, 0.0, 10.0])).unwrap();
    sim.step(3.0).unwrap();
    assert_eq!(sim.stats().bubbles.alive, 300);
    for bubble in sim.bubbles() {
        let (sin, cos) = (3.0 - bubble.age).sin_cos();
        assert_near(bubble.position, vec3(sin, 0.0, cos) * 10.0, 1e-3);
    }
}

#[test]
fn spread_fills_a_ball_and_lifetimes_fill_their_range() {
    let mut sim = Sim::new();
    let emitter = vent(&mut sim, inert(0.0).spread(2.0).lifetime(2.0).lifetime_spread(1.0));
    sim.burst(emitter, 40_000).unwrap();
    sim.step(0.5).unwrap();
    assert!(sim.bubbles().all(|bubble| bubble.velocity.length() <= 2.0001));
    assert_near(
        sim.bubbles().map(|bubble| bubble.velocity).sum::<Vec3>() / 40_000.0,
        Vec3::ZERO,
        0.02,
    );
    assert_close(
        sim.bubbles().filter(|bubble| bubble.velocity.length() < 1.0).count() as f64,
        5000.0,
        250.0,
    );
    for expected in [40_000.0, 30_000.0, 20_000.0, 10_000.0, 0.0] {
        run(&mut sim, 0.5, 60.0);
        // Those that die in a step keep their lanes until the next.
        sim.step(1e-6).unwrap();
        assert_close(sim.stats().bubbles.alive as f64, expected, 400.0);
        assert!(sim.stats().bubble_capacity <= 4096 + 3 * sim.stats().bubbles.alive);
        assert_sound(&sim);
    }
}

#[test]
fn radius_colour_and_fade_follow_age() {
    let mut sim = Sim::new();
    let looks = Emitter::new(10.0)
        .radius(0.1)
        .end_radius(0.5)
        .color([1.0, 0.0, 0.0, 0.8])
        .end_color([0.0, 0.0, 1.0, 0.4]);
    vent(&mut sim, looks.fade(2.0));
    sim.step(3.95).unwrap();
    assert_eq!(sim.stats().bubbles.alive, 39);
    for bubble in sim.bubbles() {
        let (lived, faded) = (bubble.age / 4.0, ((4.0 - bubble.age) / 2.0).min(1.0));
        assert_close(bubble.radius, f64::from(0.1 + 0.4 * lived), 1e-6);
        assert!(
            bubble
                .color
                .abs_diff_eq(vec4(1.0 - lived, 0.0, lived, (0.8 - 0.4 * lived) * faded), 1e-6)
        );
    }
}

#[test]
fn bubbles_pop_at_the_surface() {
    for hz in [0.2, 60.0] {
        let mut sim = sim_in(Water::default().surface(3.0));
        vent(&mut sim, inert(1000.0).velocity([0.0, 2.0, 0.0]));
        run(&mut sim, 5.0, hz);
        assert_close(sim.stats().bubbles.alive as f64, 1500.0, 1.0);
        assert!(sim.bubbles().all(|bubble| bubble.position.y < 3.0));
        assert_sound(&sim);
    }
}

#[test]
fn turbulence_stirs_bubbles_at_about_its_speed() {
    let mut sim = sim_in(Water::default().turbulence(2.0));
    let emitter = vent(&mut sim, inert(0.0).damping(50.0).spread(2000.0));
    sim.burst(emitter, 5000).unwrap();
    run(&mut sim, 0.5, 240.0);
    assert_close(
        (sim.bubbles().map(|bubble| bubble.velocity.length_squared()).sum::<f32>() / 5000.0).sqrt(),
        2.0,
        0.1,
    );
}

#[test]
fn a_change_of_rate_keeps_the_fractional_birth() {
    let mut sim = Sim::new();
    let emitter = vent(&mut sim, Emitter::new(0.75));
    sim.step(1.0).unwrap();
    sim.set_rate(emitter, 0.5).unwrap();
    sim.step(1.0).unwrap();
    assert_close(youngest_first(&sim)[0].age, 0.5, 1e-6);
}

#[test]
fn a_change_of_current_acts_from_that_step_on() {
    let mut sim = Sim::new();
    let emitter = vent(&mut sim, inert(0.0).damping(2.0));
    sim.burst(emitter, 1).unwrap();
    run(&mut sim, 1.0, 60.0);
    sim.set_water(Water::default().current([3.0, 0.0, 0.0])).unwrap();
    assert_eq!(youngest_first(&sim)[0].position, Vec3::ZERO);
    run(&mut sim, 1.0, 60.0);
    assert_close(youngest_first(&sim)[0].position.x, 3.0 - 1.5 * (1.0 - (-2.0_f64).exp()), 1e-5);
}

#[test]
fn a_changed_emitter_leaves_its_old_bubbles_as_they_were() {
    let mut sim = Sim::new();
    let emitter = vent(&mut sim, inert(1000.0).radius(1.0).lifetime(2.0));
    for frame in 1..=300_u16 {
        let settings = sim.emitter(emitter).unwrap();
        assert_eq!((settings.get_rate(), settings.get_radius()), (1000.0, f32::from(frame)));
        sim.step(0.01).unwrap();
        let next = f32::from(frame + 1);
        sim.set_emitter(emitter, settings.radius(next).offset([next, 0.0, 0.0])).unwrap();
    }
    assert_eq!(sim.stats().bubbles.alive, 2000);
    for (index, bubble) in youngest_first(&sim).iter().enumerate() {
        let frame = (300 - index / 10) as f32;
        assert_eq!((bubble.radius, bubble.position.x), (frame, frame));
    }
    assert!(sim.stats().bubble_capacity < 6000, "{:?}", sim.stats());
    assert!(sim.set_emitter(emitter, Emitter::new(-1.0)).is_err());
    assert_eq!(sim.emitter(emitter).unwrap().get_rate(), 1000.0);
}

#[test]
fn a_burst_at_a_place_needs_no_entity() {
    let mut sim = Sim::new();
    let pose = Pose::at([1.0, 2.0, 3.0]).facing(Vec3::X, Vec3::Y);
    sim.burst_at(pose, &inert(0.0).velocity([0.0, 0.0, -4.0]).lifetime(1.0), 70).unwrap();
    sim.step(0.5).unwrap();
    assert_eq!((sim.stats().bubbles.alive, sim.world().len()), (70, 0));
    sim.bubbles().for_each(|bubble| assert_near(bubble.position, [3.0, 2.0, 3.0], 1e-6));
    run(&mut sim, 0.6, 10.0);
    assert_eq!((sim.stats().bubble_styles, sim.stats().bubble_pages), (0, 0));
}

#[test]
fn a_full_pool_has_room_for_what_the_same_step_pops() {
    let water = Water::default().surface(3.0);
    let mut sim = Sim::builder().water(water).max_bubbles(100).build().unwrap();
    let emitter = vent(&mut sim, inert(0.0).velocity([0.0, 2.0, 0.0]));
    for _ in 0..5 {
        sim.burst(emitter, 100).and(sim.step(1.0)).unwrap();
    }
    assert_eq!((sim.stats().bubbles.born, sim.stats().bubbles.dropped), (500, 0));
}

#[test]
fn ages_stay_exact_after_a_long_time_and_for_long_lives() {
    for lifetime in [3.0, 5000.0] {
        let mut sim = Sim::new();
        vent(&mut sim, inert(100.0 / lifetime).lifetime(lifetime).phase(0.5));
        (0..500).for_each(|_| sim.step(60.0).unwrap());
        let bubbles = youngest_first(&sim);
        assert_eq!(bubbles.len(), 100);
        for pair in bubbles.windows(2) {
            assert_close((pair[1].age - pair[0].age) / lifetime, 0.01, 1e-5);
        }
    }
}
