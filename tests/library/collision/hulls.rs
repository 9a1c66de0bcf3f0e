//! Hulls and torpedoes among solids and on the terrain.

use wakeline::glam::{Vec3, vec3};
use wakeline::hecs::Entity;
use wakeline::*;

use super::model::*;
use crate::support::*;

fn hull(pose: Pose, radius: f32, speed: f32) -> Submarine {
    Submarine::new(pose).radius(radius).max_speed(100.0).speed(speed).wake(None)
}

/// Each bump's time, target, position, normal and speed.
fn bumps(events: &[Event]) -> Vec<(f64, Option<Entity>, Vec3, Vec3, f32)> {
    let bump = |event: &Event| match event.kind {
        EventKind::Bump { target, position, normal, speed, .. } => {
            Some((event.time, target, position, normal, speed))
        }
        _ => None,
    };
    events.iter().filter_map(bump).collect()
}

#[test]
fn a_hull_bumps_once_until_it_has_been_clear() {
    let diving = Pose::default().facing([0.0, -0.6, -0.8], Vec3::Y);
    for (floor, hz) in (0..3).flat_map(|floor| [(floor, 60.0), (floor, 2.0)]) {
        let mut sim = if floor == 0 { sim_in(Water::default().seabed(-7.0)) } else { Sim::new() };
        let slab = Body::new(Pose::at([0.0, -7.0, 0.0]))
            .solid(Solid::Box { half_extents: vec3(99.0, 0.0, 99.0) });
        let solid = (floor == 1).then(|| sim.add_body(slab).unwrap());
        sim.set_terrain(
            (floor == 2).then(|| Terrain::new([30.0, 30.0], &[-7.0; 1600], 40).unwrap()),
        )
        .unwrap();
        let submarine = sim.add_submarine(hull(diving, 1.0, 5.0)).unwrap();
        for round in [0.0, 1.0] {
            let [(time, target, point, normal, speed)] = bumps(&run(&mut sim, 6.0, hz))[..] else {
                panic!("not one bump on floor {floor} at {hz} Hz");
            };
            assert_eq!(target, solid);
            assert_close(time, 6.0 * round + 2.0, 1e-3);
            assert_near(point, [0.0, -7.0, -8.0], 0.01);
            assert_near(normal, Vec3::Y, 1e-4);
            assert_close(speed, 3.0, 1e-3);
            assert_near(position(&sim, submarine), [0.0, -6.0, -24.0], 0.01);
            sim.teleport(submarine, diving).unwrap();
        }
    }
}

#[test]
fn a_turning_blade_bumps_a_hull_at_the_speed_of_that_point() {
    let mut sim = Sim::new();
    let blade = Body::default()
        .spin([0.0, 3.0, 0.0])
        .solid(Solid::Box { half_extents: vec3(10.0, 2.0, 0.0) });
    sim.add_body(blade).unwrap();
    sim.add_submarine(hull(Pose::at([0.0, 0.0, -8.0]), 0.1, 0.0)).unwrap();
    let (time, _, point, normal, speed) = bumps(&run(&mut sim, 0.6, 30.0))[0];
    assert_close(time, (0.1_f64 / 8.0).acos() / 3.0, 1e-3);
    assert_near(point, [0.1, 0.0, -8.0], 0.02);
    assert_near(normal, Vec3::NEG_X, 0.02);
    assert_close(speed, 24.0, 0.1);
}

#[test]
fn no_hull_leaves_a_closed_room_or_enters_the_terrain() {
    for seed in 0..100 {
        let mut dice = Dice::new(seed);
        let mut sim = Sim::new();
        let frame = dice.pose(1.0);
        let thickness = dice.pick(&[0.0, 0.5]);
        for (local, solid) in room(20.0, thickness) {
            sim.add_body(Body::new(frame.transform_pose(&local)).solid(solid)).unwrap();
        }
        let ground = dice.ground(12.0);
        let triangles = ground.triangles();
        sim.set_terrain(ground.terrain()).unwrap();
        let radius = dice.pick(&[0.0, 0.3, 2.0]);
        let start = Pose::at([0.0, 8.0, 0.0]).facing(dice.within(1.0), dice.within(1.0));
        let submarine =
            sim.add_submarine(hull(start, radius, dice.pick(&[3.0, 20.0, 100.0]))).unwrap();
        for step in 0..200 {
            if step % 25 == 0 {
                let [pitch, roll, yaw] = dice.within(1.0).to_array();
                sim.steer(submarine, Controls { pitch, roll, yaw, throttle: 0.0 }).unwrap();
            }
            sim.step(dice.pick(&[FRAME, 0.05, 0.3])).unwrap();
            let place = position(&sim, submarine);
            let room = 20.0 - local(&frame, place.as_dvec3()).abs().max_element();
            let gap = room.min(gap_to(&triangles, place.as_dvec3()));
            let is_above = f64::from(place.y) >= height_of(&triangles, place);
            assert!(is_above && gap > f64::from(radius) - 1e-3, "seed {seed}: {gap} m at {place}");
        }
    }
}

#[test]
fn a_hull_slides_over_a_floor_of_boxes_and_comes_out_of_one_that_it_starts_in() {
    for height in [1.2, -0.7] {
        let mut sim = Sim::new();
        for index in 0..9 * 2 * 40 {
            let place = vec3(
                (index % 9) as f32 - 4.0,
                -0.5 - (index / 9 % 2) as f32,
                3.0 - (index / 18) as f32,
            );
            sim.add_body(
                Body::new(Pose::at(place)).solid(Solid::Box { half_extents: Vec3::splat(0.5) }),
            )
            .unwrap();
        }
        let diving = Pose::at([0.4, height, 0.0]).facing([0.0, -0.6, -0.8], Vec3::Y);
        let submarine = sim.add_submarine(hull(diving, 1.0, 5.0)).unwrap();
        run(&mut sim, 5.0, 60.0);
        assert_near(position(&sim, submarine), [0.4, 1.0, -20.0], 0.1);
    }
}

#[test]
fn a_turning_solid_hits_every_torpedo_that_it_sweeps_at_any_step() {
    for hz in [60.0, 30.0, 1.0] {
        let mut stage = start(
            "body = [{ spin = [0, 3, 0], solid = { box = [10, 2, 0.1] } }]
             torpedo = [{ count = 200, position = [0, 0, 8], scatter = [1, 1, 1], thrust = 0, trail = { rate = 0 }, burst = 0, lifetime = 1 }]",
        );
        let events = run_stage(&mut stage, 3.0, hz);
        assert_eq!(count(&events, "hit"), 200);
        for event in events {
            if let EventKind::Hit { position, .. } = event.kind {
                let angle =
                    position.z.atan2(-position.x) - (0.1 / position.x.hypot(position.z)).asin();
                assert_close(event.time, f64::from(angle) / 3.0, 1e-3);
            }
        }
    }
}

#[test]
fn a_turn_that_a_game_writes_is_swept_too() {
    let mut sim = Sim::new();
    let hub = sim.world_mut().spawn((Pose::default(),));
    let paddle = sim.add_body(Body::default().solid(Solid::Sphere { radius: 0.2 })).unwrap();
    sim.attach(paddle, hub, Pose::at([0.0, 0.0, -5.0])).unwrap();
    sim.launch(Torpedo::new(Pose::at([-3.0, 0.0, -4.0])).thrust(0.0)).unwrap();
    sim.step(FRAME).unwrap();
    write_pose(&mut sim, hub, Pose::default().facing(Vec3::NEG_X, Vec3::Y));
    sim.step(0.2).unwrap();
    let share = (0.6_f64.asin() - 0.04) / std::f64::consts::FRAC_PI_2;
    assert_eq!(count(sim.events(), "hit"), 1);
    assert_close(sim.events()[0].time, FRAME + 0.2 * share, 1e-3);
}

#[test]
fn the_canyons_fleets_hunt_for_ten_minutes_with_no_hull_stuck() {
    for seed in [3, 4] {
        let mut stage =
            Stage::new(&built_in("canyon"), Load::default().bubbles(0).seed(seed)).unwrap();
        let hulls: Vec<Entity> = stage
            .sim()
            .submarines()
            .map(|it| it.entity)
            .filter(|&it| Some(it) != stage.player())
            .collect();
        let mut events = Vec::new();
        for _ in 0..20 {
            let mut spans: Vec<[Vec3; 2]> =
                hulls.iter().map(|&it| [position(stage.sim(), it); 2]).collect();
            for _ in 0..30 {
                events.extend(run_stage(&mut stage, 1.0, 30.0));
                for (&entity, span) in hulls.iter().zip(&mut spans) {
                    let place = position(stage.sim(), entity);
                    *span = [span[0].min(place), span[1].max(place)];
                    assert!(
                        place.y > stage.sim().terrain().unwrap().height_at(place.x, place.z) + 1.49
                    );
                }
            }
            assert!(spans.iter().all(|[min, max]| min.distance(*max) > 20.0), "{spans:?}");
        }
        let on_ground = |event: &&Event| matches!(event.kind, EventKind::Bump { hull, target: None, .. } if hulls.contains(&hull));
        let on_ground = events.iter().filter(on_ground).count();
        assert!(
            count(&events, "hit") > 100 && on_ground < 10,
            "{} hits, {on_ground} bumps",
            count(&events, "hit")
        );
    }
}
