//! What torpedoes hit, and what hulls slide along.

use wakeline::glam::{Vec3, vec3};
use wakeline::hecs::Entity;
use wakeline::*;

use crate::support::*;

fn straight(position: impl Into<Vec3>, speed: f32) -> Torpedo {
    let torpedo = Torpedo::new(Pose::at(position)).velocity([0.0, 0.0, -speed]).max_speed(speed);
    torpedo.thrust(0.0).trail(None).burst(0)
}

fn hits(events: &[Event]) -> Vec<(Entity, Vec3)> {
    let hit = |event: &Event| match event.kind {
        EventKind::Hit { target, position, .. } => Some((target, position)),
        _ => None,
    };
    events.iter().filter_map(hit).collect()
}

fn obstacle(sim: &mut Sim, pose: Pose, solid: Solid) -> Entity {
    sim.add_body(Body::new(pose).solid(solid)).unwrap()
}

#[test]
fn every_target_is_swept_whoever_moves_it() {
    for (is_attached, is_users, step) in
        [(true, false, 0.05), (false, true, 0.05), (true, true, 0.05), (true, true, 0.25)]
    {
        let mut sim = Sim::new();
        let carrier =
            body(&mut sim, [0.0, 0.0, -20.7], Vec3::Z * if is_users { 0.0 } else { 40.0 });
        let pod = if is_attached { sim.world_mut().spawn(()) } else { carrier };
        if is_attached {
            sim.attach(pod, carrier, Pose::default()).unwrap();
        }
        sim.world_mut().insert_one(pod, Target::new(0.5)).unwrap();
        (0..100_u8).for_each(|index| {
            _ = sim.launch(straight(Vec3::Z * 0.02 * f32::from(index), 20.0)).unwrap()
        });
        let mut events = Vec::new();
        while sim.time() < 1.0 {
            if is_users {
                let z = -20.7 + 40.0 * (sim.time() + step) as f32;
                write_pose(&mut sim, carrier, Pose::at(Vec3::Z * z));
            }
            events.extend(run(&mut sim, step, 1.0 / step));
        }
        let times: Vec<f64> = events
            .iter()
            .filter(|event| event.kind.name() == "hit")
            .map(|event| event.time)
            .collect();
        assert_eq!(times.len(), 100);
        (0..).zip(times).for_each(|(index, time)| {
            assert_close(time, (20.2 + 0.02 * f64::from(index)) / 60.0, 1e-5)
        });
    }
}

#[test]
fn a_fuse_widens_all_but_its_own_team_and_nothing_is_hit_unarmed() {
    for (team, fuse, arm_after, expected) in [
        (2, 4.0, 0.0, Some(-16.0)),
        (0, 4.0, 0.0, Some(-16.0)),
        (1, 4.0, 0.0, None),
        (2, 1.9, 0.0, None),
        (2, 4.0, 1.03, Some(-20.6)),
        (2, 4.0, 1.21, None),
    ] {
        let mut sim = Sim::new();
        sim.add_body(Body::new(Pose::at([3.0, 0.0, -20.0])).radius(1.0).team(1)).unwrap();
        sim.launch(straight(Vec3::ZERO, 20.0).team(team).fuse(fuse).arm_after(arm_after)).unwrap();
        let hits = hits(&run(&mut sim, 2.0, 20.0));
        assert_eq!(hits.len(), usize::from(expected.is_some()));
        hits.iter().zip(expected).for_each(|(hit, z)| assert_near(hit.1, Vec3::Z * z, 1e-4));
    }
}

#[test]
fn a_torpedo_passes_through_all_that_rides_on_its_launcher() {
    let mut sim = Sim::new();
    let [ship, turret, barrel, mast] =
        [(); 4].map(|()| sim.world_mut().spawn((Pose::default(), Target::new(1.0))));
    for (child, parent, z) in [(turret, ship, 0.0), (barrel, turret, -5.0), (mast, ship, -10.0)] {
        sim.attach(child, parent, Pose::at(Vec3::Z * z)).unwrap();
    }
    sim.world_mut().insert_one(barrel, Solid::Sphere { radius: 2.0 }).unwrap();
    for launcher in [ship, turret] {
        sim.launch(straight(Vec3::NEG_Z * 2.0, 20.0).launcher(launcher)).unwrap();
    }
    assert_eq!(hits(&run(&mut sim, 1.0, 60.0)).iter().map(|hit| hit.0).collect::<Vec<_>>(), [mast]);
}

#[test]
fn solids_stop_torpedoes_on_their_surfaces() {
    let (at, diagonal) = (Pose::at([0.0, 0.0, -50.0]), vec3(1.0, 0.0, 1.0));
    let (capsule, slab) = (
        Solid::Capsule { radius: 1.0, length: 6.0 },
        Solid::Box { half_extents: vec3(2.0, 2.0, 0.01) },
    );
    for (solid, pose, x, expected) in [
        (Solid::Sphere { radius: 5.0 }, at, 3.0, Some(-46.0)),
        (capsule, at, 0.6, Some(-46.2)),
        (capsule, at.facing(Vec3::X, Vec3::Y), 2.9, Some(-49.0)),
        (capsule, at.facing(Vec3::X, Vec3::Y), 4.01, None),
        (slab, at, 1.99, Some(-49.99)),
        (slab, at, 2.01, None),
        (
            Solid::Box { half_extents: Vec3::ONE },
            at.facing(diagonal, Vec3::Y),
            0.5,
            Some(-50.5 + 2_f32.sqrt()),
        ),
    ] {
        for speed in [30.0, 3000.0] {
            let mut sim = Sim::new();
            let rock = obstacle(&mut sim, pose, solid);
            sim.launch(straight([x, 0.0, 0.0], speed).fuse(3.0)).unwrap();
            let hits = hits(&run(&mut sim, 2.0, 30.0));
            assert_eq!(hits.first().map(|hit| hit.0), expected.map(|_| rock), "{solid:?} at {x}");
            hits.iter().zip(expected).for_each(|(hit, z)| assert_near(hit.1, [x, 0.0, z], 1e-3));
        }
    }
}

#[test]
fn a_torpedo_that_leaves_the_water_falls_back() {
    let mut sim = sim_in(Water::default().surface(0.0));
    let rising = Torpedo::new(Pose::at([0.0, 0.01, 0.0]).facing(Vec3::Y, Vec3::Z))
        .velocity([0.0, 20.0, 0.0]);
    let torpedo = sim.launch(rising.sight(Pose::default()).steer_after(0.0).trail(None)).unwrap();
    run(&mut sim, 2.0, 200.0);
    assert_near(position(&sim, torpedo), [0.0, 0.01 + 40.0 - 9.81 * 2.0, 0.0], 0.06);
    assert_near(sim.pose(torpedo).unwrap().forward(), Vec3::Y, 1e-5);

    let mut stage = start(
        "water = { surface = 0 }
         submarine = [{ name = 's', position = [0, -10, 0], forward = [0, 1, -2] }]
         action = [{ at = 0, do = 'fire', on = 's' }]",
    );
    let height =
        |_| stage.step(FRAME).map(|()| stage.sim().torpedoes().next().unwrap().pose.position.y);
    let heights: Vec<f32> = (0..1200).map(height).map(Result::unwrap).collect();
    assert!(heights.iter().all(|&y| y < 21.0) && heights[600..].iter().any(|&y| y < 0.0));
}

#[test]
fn one_fast_torpedo_widens_no_target_and_still_hits() {
    let candidates = [false, true].map(|has_fast_one| {
        let (mut sim, mut random) = (Sim::new(), seeded(1));
        let mut point = move || vec3(random(), random(), random()) * 680.0;
        let far = sim.add_body(Body::new(Pose::at([0.0, 9000.0, -1000.0])).radius(0.1)).unwrap();
        if has_fast_one {
            sim.launch(straight([0.0, 9000.0, 0.0], 2000.0)).unwrap();
        }
        for _ in 0..5000 {
            sim.add_body(Body::new(Pose::at(point())).radius(1.0)).unwrap();
            sim.launch(straight(point(), 20.0)).unwrap();
        }
        let mut tested = 0;
        let step = |_| {
            sim.step(FRAME).map(|()| (tested += sim.stats().hit_candidates, hits(sim.events())))
        };
        let hits: Vec<_> = (0..60).map(step).flat_map(|outcome| outcome.unwrap().1).collect();
        assert_eq!(hits.iter().any(|hit| hit.0 == far), has_fast_one);
        tested
    });
    assert!(candidates[1] <= candidates[0] + 60, "{candidates:?}");
}

#[test]
fn a_pile_of_targets_costs_each_torpedo_a_few_tests_and_the_oldest_is_hit() {
    for (start, jitter) in [(0.0, 0.0), (1.2, 0.0), (0.0, 0.2)] {
        let (mut sim, mut random) = (Sim::new(), seeded(2));
        let mut add = |_| {
            sim.launch(straight(Vec3::Z * start, 20.0)).unwrap();
            let place = vec3(random(), random(), random()) * jitter;
            sim.add_body(Body::new(Pose::at(place)).radius(1.0)).unwrap()
        };
        let targets: Vec<Entity> = (0..10_000).map(&mut add).collect();
        let hits = hits(&run(&mut sim, FRAME, 60.0));
        assert!(hits.len() == 10_000 && hits.iter().all(|hit| hit.0 == targets[0]));
        assert!(sim.stats().hit_candidates <= 30_000, "{:?}", sim.stats());
    }
}

#[test]
fn the_first_touch_is_that_of_testing_every_pair_at_any_speed_and_fuse() {
    let (mut sim, mut random) = (Sim::new(), seeded(8));
    let mut point = move || vec3(random(), random(), random());
    let spheres: Vec<(Vec3, f32)> = (0..2000)
        .map(|at| (point() * if at < 500 { 20.0 } else { 200.0 }, 0.2 + point().x))
        .collect();
    spheres.iter().for_each(|&(at, radius)| {
        _ = sim.add_body(Body::new(Pose::at(at)).radius(radius)).unwrap()
    });
    let mut expected = std::collections::HashMap::new();
    for index in 0..3000 {
        let (start, speed) = (
            point() * if index < 600 { 30.0 } else { 200.0 },
            if index % 9 == 0 { 3000.0 } else { 40.0 },
        );
        let fuse = [0.0, 0.0, 0.5, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 7.0][index % 11];
        let entry = |&(centre, radius): &(Vec3, f32)| {
            let depth =
                ((radius + fuse).powi(2) - (start - centre).truncate().length_squared()).sqrt();
            (start.z >= centre.z - depth).then(|| (start.z - centre.z - depth).max(0.0))
        };
        let way = spheres
            .iter()
            .filter_map(entry)
            .min_by(f32::total_cmp)
            .filter(|&way| way <= speed * 0.05);
        let torpedo = sim.launch(straight(start, speed).fuse(fuse)).unwrap();
        expected.extend(way.map(|way| (torpedo, start - Vec3::Z * way)));
    }
    let events = run(&mut sim, 0.05, 20.0);
    assert_eq!(count(&events, "hit"), expected.len());
    assert!(expected.len() > 200, "{}", expected.len());
    for event in events {
        if let EventKind::Hit { torpedo, position, .. } = event.kind {
            assert_near(position, expected[&torpedo], 5e-3);
        }
    }
}

#[test]
fn a_hull_slides_along_a_wall_with_the_part_of_its_velocity_that_is_along_it() {
    for (hz, radius) in [(60.0, 1.5), (20.0, 0.0)] {
        let mut sim = Sim::new();
        obstacle(
            &mut sim,
            Pose::at([0.0, 0.0, -10.0]),
            Solid::Box { half_extents: vec3(500.0, 50.0, 0.05) },
        );
        let submarine = Submarine::new(Pose::default().facing([3.0, 0.0, -4.0], Vec3::Y));
        let submarine =
            submarine.speed(20.0).radius(radius).solid(Solid::Sphere { radius }).wake(None);
        let submarine = sim.add_submarine(submarine).unwrap();
        run(&mut sim, 5.0, hz);
        assert_near(position(&sim, submarine), [60.0, 0.0, -9.95 + radius], 5e-3);
        assert_near(sim.velocity(submarine).unwrap(), [12.0, 0.0, 0.0], 1e-2);
    }
}

#[test]
fn a_hull_stops_in_a_corner_and_is_pushed_by_what_moves() {
    let mut sim = sim_in(Water::default().seabed(-1.0));
    let wall = Solid::Box { half_extents: vec3(50.0, 50.0, 1.0) };
    for side in [-1.0, 1.0] {
        obstacle(&mut sim, Pose::at([0.0, 0.0, -20.0]).facing([side, 0.0, -1.0], Vec3::Y), wall);
    }
    let cornered =
        sim.add_submarine(Submarine::new(Pose::at([3.0, 0.0, 0.0])).radius(1.0)).unwrap();
    let adrift = sim.add_submarine(Submarine::new(Pose::at([0.0, 500.0, 0.0])).speed(0.0)).unwrap();
    sim.add_body(Body::new(Pose::at([0.0, 500.0, 9.0])).velocity([0.0, 0.0, -2.0]).solid(wall))
        .unwrap();
    run(&mut sim, 10.0, 60.0);
    assert_near(position(&sim, cornered), [0.0, 0.0, -20.0 + 2.0 * 2_f32.sqrt()], 5e-3);
    assert_near(position(&sim, adrift), [0.0, 500.0, -12.0], 5e-3);
}

#[test]
fn autopilots_never_enter_a_solid_and_do_not_stay_stuck_on_one() {
    let mut sim = sim_in(Water::default().surface(0.0).seabed(-40.0));
    let mut pillars = Vec::new();
    for index in 0..25_u8 {
        let centre = vec3(f32::from(index % 5) - 2.0, -0.5, f32::from(index / 5) - 2.0) * 40.0;
        obstacle(&mut sim, Pose::at(centre), Solid::Box { half_extents: vec3(12.0, 30.0, 12.0) });
        pillars.push(centre);
        let submarine = Submarine::new(Pose::at(centre + Vec3::Z * 20.0)).radius(1.5).wake(None);
        sim.add_submarine(submarine.autopilot(true).roam(100.0).fire_interval(0.0)).unwrap();
    }
    let places = |sim: &Sim| sim.submarines().map(|state| state.pose.position).collect::<Vec<_>>();
    for _ in 0..20 {
        let (mut last, mut travelled) = (places(&sim), [0.0; 25]);
        for _ in 0..30 {
            run(&mut sim, 1.0, 20.0);
            for (index, place) in places(&sim).into_iter().enumerate() {
                let gap = |centre: &Vec3| {
                    ((place - *centre).with_y(0.0).abs() - 12.0).max(Vec3::ZERO).length()
                };
                assert!(pillars.iter().all(|centre| gap(centre) >= 1.499), "{place}");
                travelled[index] += place.distance(std::mem::replace(&mut last[index], place));
            }
        }
        // Of the 150 m that each would sail in open water.
        assert!(travelled.iter().all(|&metres| metres > 75.0), "{travelled:?}");
    }
}
