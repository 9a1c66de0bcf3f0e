//! What is finally shown: live blends, and the limits that hold after blends and shake.

use wakeline::glam::{Vec3, vec3};
use wakeline::hecs::Entity;
use wakeline::*;

use crate::collision::model::{Dice, distance_to, height_of, ray_to};
use crate::support::*;

fn pose_of(stage: &Stage, name: &str) -> Pose {
    stage.sim().pose(stage.entity(name).unwrap()).unwrap()
}

#[test]
fn avoidance_guards_the_target_and_a_pulled_camera_still_faces_its_look_at_point() {
    for (rock, expected) in [(-10.0, vec3(0.0, 0.0, 8.0)), (8.0, vec3(0.0, 0.0, 4.7))] {
        let mut stage = start(&format!(
            "body = [{{ name = 't' }}, {{ position = [0, 0, {rock}], solid = {{ sphere = 3 }} }}]
             camera = [{{ name = 'c', target = 't', offset = [0, 0, 8], look_at = [0, 2, -20], avoid = 0.3 }}]"
        ));
        run_stage(&mut stage, 1.0, 60.0);
        assert_near(place(&stage, "c"), expected, 1e-3);
        assert_near(
            pose_of(&stage, "c").forward(),
            (vec3(0.0, 2.0, -20.0) - expected).normalize(),
            1e-4,
        );
    }
}

const CHASERS: &str = "
    body = [{ name = 't', velocity = [0, 0, -20] }]
    camera = [{ name = 'c', target = 't', follow = 'rigid' },
              { name = 'd', target = 't', follow = 'rigid', offset = [6, 2, 8] },
              { name = 'e', target = 't', follow = 'rigid', offset = [0, 6, 8] }]";

#[test]
fn blends_keep_up_with_their_target_through_interruptions_and_teleports() {
    let mut stage = start(CHASERS);
    let [t, c, d, e] = ["t", "c", "d", "e"].map(|name| stage.entity(name).unwrap());
    let sim = stage.sim_mut();
    // From its own, interrupted half way, and then from the camera that it has come to show.
    let legs = [
        (d, 60, [0.0, 2.0], [6.0, 2.0]),
        (e, 150, [3.0, 2.0], [0.0, 6.0]),
        (d, 120, [0.0, 6.0], [6.0, 2.0]),
    ];
    for (to, frames, from_offset, to_offset) in legs {
        sim.blend_camera(c, to, 2.0).unwrap();
        for frame in 1..=frames {
            sim.step(FRAME).unwrap();
            if frame == 40 {
                sim.teleport(t, Pose::at(position(sim, t) + vec3(50.0, 9.0, 70.0))).unwrap();
                assert_eq!(sim.viewpoint_between(c, 1.0, 0.0), sim.viewpoint(c, 1.0));
            }
            let time = (frame as f32 / 120.0).min(1.0);
            let [from, to] = [from_offset, to_offset].map(|[x, y]| vec3(x, y, 8.0));
            let offset = from.lerp(to, time * time * (3.0 - 2.0 * time));
            let pose = sim.pose(c).unwrap();
            assert_near(pose.position - position(sim, t), offset, 1e-3);
            assert_near(pose.forward(), -offset.normalize(), 1e-3);
            assert_close(pose.right().y, 0.0, 1e-4);
        }
    }
}

#[test]
fn a_teleport_of_one_cameras_target_moves_a_blend_by_its_share() {
    let mut sim = Sim::new();
    let ships = [0.0, 10.0].map(|x| body(&mut sim, Vec3::X * x, Vec3::ZERO));
    let [c, d] = ships.map(|ship| sim.add_camera(Camera::chase(ship)).unwrap());
    sim.blend_camera(c, d, 2.0).unwrap();
    run(&mut sim, 1.0, 60.0);
    sim.teleport(ships[1], Pose::at([50.0, 0.0, 0.0])).unwrap();
    assert_near(position(&sim, c), [25.0, 2.0, 8.0], 1e-3);
}

#[test]
fn a_blend_keeps_a_shared_subject_in_the_middle_and_rolls_smoothly_over_it() {
    let mut stage = start(
        "body = [{ name = 't' }]
         camera = [{ name = 'c', target = 't' }, { name = 'd', target = 't', offset = [0, 2, -8] }]
         action = [{ at = 0, do = 'blend', on = 'c', to = 'd' }]",
    );
    for _ in 0..130 {
        let before = pose_of(&stage, "c");
        stage.step(FRAME).unwrap();
        let pose = pose_of(&stage, "c");
        assert_near(pose.forward(), -pose.position.normalize(), 1e-4);
        assert_near(pose.up(), before.up(), 0.3);
    }
}

#[test]
fn a_blend_goes_round_a_rock_only_with_avoid() {
    for (avoid, expected) in [("avoid = 0.5", 5.5), ("shake = 0", 10.0)] {
        let mut stage = start(&format!(
            "body = [{{ name = 't' }}, {{ position = [0, 0, 10], solid = {{ sphere = 4 }} }}]
             camera = [{{ name = 'c', target = 't', offset = [-12, 0, 10], {avoid} }},
                       {{ name = 'd', target = 't', offset = [12, 0, 10], {avoid} }}]
             action = [{{ at = 0, do = 'blend', on = 'c', to = 'd' }}]"
        ));
        run_stage(&mut stage, 1.0, 60.0);
        let shown = place(&stage, "c");
        assert!(
            shown.x.abs() < 1e-3 && shown.z <= expected + 1e-4 && shown.z > expected - 0.5,
            "{shown}"
        );
    }
}

struct Flown {
    camera: Entity,
    ship: Entity,
    bounds: (Vec3, Vec3),
    avoids: bool,
}

#[test]
fn what_is_shown_keeps_to_the_water_and_its_bounds_and_with_avoid_sees_its_target() {
    let (mut sightings, mut pulled) = (0, 0);
    for seed in 0..40 {
        let mut dice = Dice::new(seed);
        let mut sim = sim_in(Water::default().surface(25.0).seabed(-6.0));
        let ground = dice.ground(6.0);
        let triangles = ground.triangles();
        sim.set_terrain(ground.terrain()).unwrap();
        let rocks: Vec<(Entity, Solid)> = (0..25)
            .map(|_| {
                let solid = dice.solid();
                let rock = Body::new(dice.pose(15.0)).solid(solid);
                let rock = if dice.pick(&[true, false, false]) {
                    rock.velocity(dice.within(2.0)).spin(dice.within(1.0))
                } else {
                    rock
                };
                (sim.add_body(rock).unwrap(), solid)
            })
            .collect();
        let mut flown = Vec::new();
        for _ in 0..6 {
            let ship = Body::new(dice.pose(12.0)).velocity(dice.within(4.0)).spin(dice.within(1.0));
            let ship = sim.add_body(ship).unwrap();
            for _ in 0..4 {
                let half = Vec3::splat(dice.pick(&[9.0, 14.0, 999.0, 999.0]));
                let (bounds, avoids) = ((-half, half), dice.pick(&[true, true, true, false]));
                let camera =
                    Camera::chase(ship).view(dice.pick(View::ALL)).follow(dice.pick(Follow::ALL));
                let camera = camera
                    .offset(dice.within(12.0))
                    .look_at(dice.within(5.0))
                    .position(dice.within(20.0));
                let camera = camera
                    .look_ahead(dice.pick(&[0.0, 0.5]))
                    .shake(dice.pick(&[0.0, 1.0, 4.0]))
                    .upright(dice.pick(&[true, false]));
                let camera =
                    camera.bounds(bounds.0, bounds.1).avoid(avoids.then(|| dice.between(0.0, 0.8)));
                flown.push(Flown { camera: sim.add_camera(camera).unwrap(), ship, bounds, avoids });
            }
        }
        for step in 0..90 {
            // Cameras blend among those of one ship, so that the mixed target is that ship.
            let first = 4 * dice.pick(&[0, 1, 2, 3, 4, 5]);
            let [from, to] = [(); 2].map(|()| flown[first + dice.pick(&[0, 1, 2, 3])].camera);
            match step % 6 {
                0 | 3 => sim.blend_camera(from, to, dice.pick(&[0.0, 0.5, 2.0])).unwrap(),
                1 => sim.jolt(dice.within(20.0), 3.0).unwrap(),
                2 => {
                    _ = sim.set_orbit(from, dice.between(-3.0, 3.0), dice.between(-1.5, 1.5), None)
                }
                _ => {}
            }
            sim.step(dice.pick(&[0.007, 0.017, 0.05])).unwrap();
            assert_sound(&sim);
            let gap = |point: Vec3| {
                let gaps = rocks.iter().map(|&(rock, solid)| {
                    distance_to(solid, &sim.pose(rock).unwrap(), point.as_dvec3())
                });
                gaps.fold(f64::MAX, f64::min)
            };
            for &Flown { camera, ship, bounds, avoids } in &flown {
                let (eye, target) = (position(&sim, camera), position(&sim, ship));
                let case = format!("seed {seed}, step {step}: {eye} for {target}");
                let floor = |point| height_of(&triangles, point).max(-6.0) as f32;
                assert!(eye.y >= floor(eye) - 1e-4 && eye.y <= 25.0, "{case}");
                let is_on_ground = eye.y <= floor(eye) + 0.251;
                let bounded = eye.clamp(bounds.0, bounds.1);
                assert!(bounded == eye || is_on_ground && bounded.with_y(eye.y) == eye, "{case}");
                if !avoids {
                    continue;
                }
                assert!(gap(eye) > -1e-3, "{case}");
                let is_target_free =
                    gap(target) > 0.01 && target.y > floor(target) + 0.3 && target.y < 25.0;
                if is_target_free && target.clamp(bounds.0, bounds.1) == target && eye != target {
                    assert!(
                        (0..40).all(|at| gap(target.lerp(eye, at as f32 / 40.0)) > -1e-3),
                        "{case}"
                    );
                    let line = (eye - target).as_dvec3();
                    let to_ground = ray_to(&triangles, target.as_dvec3(), line.normalize());
                    assert!(
                        to_ground.is_none_or(|distance| distance > line.length() - 1e-3),
                        "{case}"
                    );
                    sightings += 1;
                    pulled += usize::from(gap(eye) < 0.8);
                }
            }
        }
    }
    assert!(sightings > 10_000 && pulled > 1000, "{sightings} and {pulled}");
}
