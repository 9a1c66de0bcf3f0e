//! Look-ahead, lagging turns, dead zones and soft bounds; then avoidance, blends and shake.

use std::f32::consts::FRAC_PI_2;

use wakeline::glam::{Quat, Vec3, vec3};
use wakeline::hecs::Entity;
use wakeline::*;

use crate::support::*;

const RATES: [f64; 4] = [4.0, 20.0, 60.0, 144.0];

fn rigid(target: Entity) -> Camera {
    Camera::chase(target).follow(Follow::Rigid)
}

fn heading(sim: &Sim, camera: Entity) -> f32 {
    sim.pose(camera).unwrap().angles().heading
}

#[test]
fn look_ahead_leads_by_the_targets_velocity_and_a_stop_does_not_snap() {
    for hz in RATES {
        let mut sim = Sim::new();
        let ship = body(&mut sim, Vec3::ZERO, [10.0, 0.0, 0.0]);
        let camera = sim.add_camera(rigid(ship).look_ahead(0.5)).unwrap();
        run(&mut sim, 2.0, hz);
        assert_near(position(&sim, camera), [25.0, 2.0, 8.0], 1e-3);
        assert_close(heading(&sim, camera), 0.0, 1e-5);
        sim.world_mut().remove_one::<Velocity>(ship).unwrap();
        run(&mut sim, 0.25, hz);
        assert_close(position(&sim, camera).x, 20.0 + 5.0 * (-1.0_f64).exp(), 1e-3);
    }
}

#[test]
fn the_angle_left_to_turn_decays_at_the_turn_rate() {
    for (hz, angle) in RATES.into_iter().zip([FRAC_PI_2, 0.2, 3.0, -2.5]) {
        let mut sim = Sim::new();
        let buoy = body(&mut sim, [0.0, 0.0, -10.0], Vec3::ZERO);
        let camera =
            sim.add_camera(Camera::fixed(Pose::default()).target(buoy).turn_rate(3.0)).unwrap();
        sim.step(FRAME).unwrap();
        sim.teleport(buoy, Pose::at(Quat::from_rotation_y(angle) * Vec3::NEG_Z * 10.0)).unwrap();
        assert_close(heading(&sim, camera), 0.0, 1e-5);
        run(&mut sim, 0.5, hz);
        assert_close(heading(&sim, camera), f64::from(angle) * (1.0 - (-1.5_f64).exp()), 1e-4);
        assert_near(sim.pose(camera).unwrap().up(), Vec3::Y, 1e-5);
    }
}

#[test]
fn a_steady_turn_is_followed_at_its_rate_over_the_turn_rate() {
    for hz in RATES {
        let mut sim = Sim::new();
        let submarine = sim.add_submarine(Submarine::default().wake(None)).unwrap();
        sim.steer(submarine, Controls { yaw: 1.0, ..Controls::default() }).unwrap();
        let camera =
            sim.add_camera(rigid(submarine).view(View::FirstPerson).turn_rate(4.0)).unwrap();
        run(&mut sim, 4.0, hz);
        assert_close(heading(&sim, submarine) - heading(&sim, camera), 0.5 / 4.0, 1e-4);
    }
}

#[test]
fn the_goal_stays_in_its_dead_zone_and_is_dragged_beyond_it() {
    for hz in RATES {
        let mut sim = Sim::new();
        let ship = body(&mut sim, Vec3::ZERO, [2.0, 0.0, 0.0]);
        let camera = sim.add_camera(rigid(ship).dead_zone(3.0)).unwrap();
        for (seconds, speed, x) in
            [(1.0, 2.0, 0.0), (4.0, 2.0, 7.0), (2.5, -2.0, 7.0), (1.0, -2.0, 6.0)]
        {
            sim.world_mut().insert_one(ship, Velocity::new(Vec3::X * speed)).unwrap();
            run(&mut sim, seconds, hz);
            assert_near(position(&sim, camera), [x, 2.0, 8.0], 1e-3);
        }
    }
}

#[test]
fn soft_bounds_ease_a_camera_to_a_stop() {
    for hz in RATES {
        let mut sim = Sim::new();
        let ship = body(&mut sim, Vec3::ZERO, [4.0, 0.0, 0.0]);
        let camera = rigid(ship).bounds(Vec3::splat(-20.0), Vec3::splat(20.0)).soft_bounds(4.0);
        let camera = sim.add_camera(camera).unwrap();
        for (seconds, x) in [(4.0, 16.0), (1.0, 19.0), (0.5, 19.75), (0.5, 20.0), (3.0, 20.0)] {
            run(&mut sim, seconds, hz);
            assert_near(position(&sim, camera), [x, 2.0, 8.0], 1e-3);
        }
    }
}

#[test]
fn a_teleport_that_turns_carries_the_camera_round() {
    let turn = Pose::at([100.0, 0.0, 0.0]).facing(Vec3::Z, Vec3::Y);
    for view in [View::Chase, View::FirstPerson, View::Trail] {
        let [stays, jumps] = [Pose::default(), turn].map(|frame| {
            let mut sim = Sim::new();
            let submarine = sim.add_submarine(Submarine::default().wake(None)).unwrap();
            sim.steer(submarine, Controls { yaw: 0.5, ..Controls::default() }).unwrap();
            let camera =
                Camera::chase(submarine).view(view).look_ahead(0.3).turn_rate(2.0).dead_zone(0.5);
            let camera = sim.add_camera(camera).unwrap();
            run(&mut sim, 1.5, 60.0);
            sim.teleport(submarine, frame.transform_pose(&sim.pose(submarine).unwrap())).unwrap();
            run(&mut sim, 0.35, 60.0);
            sim.pose(camera).unwrap()
        });
        let expected = turn.transform_pose(&stays);
        assert_near(jumps.position, expected.position, 1e-3);
        assert_near(jumps.forward(), expected.forward(), 1e-3);
        assert_near(jumps.up(), expected.up(), 1e-3);
    }
    let mut stage = start(
        "body = [{ name = 'hero' }]
         camera = [{ name = 'cam', target = 'hero' }]
         action = [{ at = 1, do = 'teleport', on = 'hero', position = [100, 0, 0], forward = [0, 0, 1] }]",
    );
    run_stage(&mut stage, 1.35, 60.0);
    assert_near(place(&stage, "cam"), [100.0, 2.0, -8.0], 1e-4);
    assert!(stage.sim().pose(stage.entity("cam").unwrap()).unwrap().up().y > 0.97);
}

#[test]
fn euler_steps_that_are_each_stable_do_not_diverge_in_turn() {
    let patterns: [&[f64]; 3] =
        [&[0.007, 0.033], &[0.033, 0.033, 0.004], &[0.02, 0.001, 0.02, 0.015]];
    for (steps, damping) in
        patterns.into_iter().flat_map(|steps| [100.0, 1000.0, 2200.0].map(|it| (steps, it)))
    {
        let mut sim = Sim::new();
        let ship = body(&mut sim, Vec3::ZERO, [5.0, 0.0, 0.0]);
        let camera =
            Camera::chase(ship).integrator(Integrator::Euler).stiffness(100_000.0).damping(damping);
        let camera = sim.add_camera(camera).unwrap();
        steps.repeat(250).into_iter().for_each(|step| sim.step(step).unwrap());
        assert_close(position(&sim, camera).x, 5.0 * sim.time(), 0.3);
    }
}

#[test]
fn the_up_keeps_its_length_when_a_target_passes_underneath_in_long_steps() {
    for step in [0.1, 0.2, 0.3, 0.5, 0.7] {
        let mut sim = Sim::new();
        let ship = body(&mut sim, [-0.6, 0.0, -0.8], [0.6, 0.0, 0.8]);
        let camera =
            sim.add_camera(Camera::fixed(Pose::at([0.0, 30.0, 0.0])).target(ship)).unwrap();
        for _ in 0..20 {
            sim.step(step).unwrap();
            let pose = sim.pose(camera).unwrap();
            assert_near([pose.up().length(), pose.up().dot(pose.forward()), 0.0], Vec3::X, 1e-5);
        }
    }
}

#[test]
fn setting_a_camera_in_every_frame_changes_only_what_is_set() {
    for (&view, &follow) in
        View::ALL.iter().flat_map(|view| Follow::ALL.iter().map(move |law| (view, law)))
    {
        let [left_alone, set_again, zoomed] = [None, Some(0.0), Some(0.1)].map(|zoom| {
            let mut sim = Sim::new();
            let ship = sim.world_mut().spawn((Pose::default(),));
            let camera = Camera::chase(ship).view(view).follow(follow).velocity(Vec3::Y * 9.0);
            let camera =
                if follow == Follow::Lerp { camera.look_ahead(0.2).turn_rate(3.0) } else { camera };
            let entity = sim.add_camera(camera.clone()).unwrap();
            for frame in 0..90_u8 {
                let rotation = Quat::from_rotation_x(f32::from(frame) / 20.0);
                write_pose(
                    &mut sim,
                    ship,
                    Pose::at(Vec3::X * (f32::from(frame) / 6.0 - 5.0)).with_rotation(rotation),
                );
                if let Some(zoom) = zoom {
                    sim.set_camera(
                        entity,
                        camera.clone().fov_degrees(45.0 + zoom * f32::from(frame)),
                    )
                    .unwrap();
                }
                sim.step(FRAME).unwrap();
            }
            ((sim.pose(entity), sim.velocity(entity)), sim.checksum())
        });
        assert_eq!(set_again, left_alone, "{view} {follow}");
        assert_eq!(zoomed.0, left_alone.0, "{view} {follow}");
    }
}

#[test]
fn a_fixed_camera_with_no_target_looks_at_a_point_in_the_world() {
    let mut stage = start(
        "camera = [{ name = 'watching', view = 'fixed', position = [0, 0, 10], look_at = [10, 0, 10] },
                   { name = 'origin', view = 'fixed', position = [0, 0, -5], look_at = [0, 0, 0] },
                   { name = 'plain', view = 'fixed', position = [0, 0, 10], forward = [0, 0, 1] }]
         action = [{ at = 0.5, do = 'shift_origin', by = [7, 8, 9] }]",
    );
    for seconds in [0.0, 1.0] {
        run_stage(&mut stage, seconds, 60.0);
        for (name, forward) in [("watching", Vec3::X), ("origin", Vec3::Z), ("plain", Vec3::Z)] {
            assert_near(
                stage.sim().pose(stage.entity(name).unwrap()).unwrap().forward(),
                forward,
                1e-6,
            );
        }
    }
}

#[test]
fn a_camera_is_pulled_in_front_of_a_solid_at_once_and_eases_back() {
    for hz in RATES {
        let mut sim = Sim::new();
        let ship =
            sim.add_body(Body::new(Pose::default()).solid(Solid::Sphere { radius: 1.0 })).unwrap();
        let mast = sim.world_mut().spawn((Solid::Sphere { radius: 0.5 },));
        sim.attach(mast, ship, Pose::at(Vec3::Z * 2.0)).unwrap();
        let behind = Camera::chase(ship).offset(Vec3::Z * 10.0);
        let [careful, careless] =
            [Some(0.4), None].map(|avoid| sim.add_camera(behind.clone().avoid(avoid)).unwrap());
        let wall = Solid::Box { half_extents: vec3(5.0, 5.0, 3.0) };
        let wall = sim.add_body(Body::new(Pose::at(Vec3::Z * 9.0)).solid(wall)).unwrap();
        run(&mut sim, 1.0 / hz, hz);
        assert_near(sim.viewpoint(careful, 1.0).unwrap().pose.position, Vec3::Z * 5.6, 1e-4);
        assert_eq!(
            (position(&sim, careless), sim.velocity(careful)),
            (Vec3::Z * 10.0, Some(Vec3::ZERO))
        );
        sim.despawn(wall).unwrap();
        run(&mut sim, 0.5, hz);
        assert_close(position(&sim, careful).z, 10.0 - 4.4 * (-3.0_f64).exp(), 1e-4);
    }
}

#[test]
fn no_line_of_sight_crosses_any_of_many_solids() {
    let (mut sim, mut random) = (Sim::new(), seeded(4));
    let mut point = move || vec3(random(), random(), random()) * 80.0;
    let rocks: Vec<Vec3> = (0..300).map(|_| point()).collect();
    rocks
        .iter()
        .for_each(|&at| _ = sim.world_mut().spawn((Pose::at(at), Solid::Sphere { radius: 2.0 })));
    let mut pairs = Vec::new();
    for index in 0..500 {
        let (ship, reach) =
            (body(&mut sim, point(), point() / 20.0), if index % 50 == 0 { 60.0 } else { 8.0 });
        pairs.push((
            ship,
            sim.add_camera(Camera::chase(ship).offset(Vec3::Z * reach).avoid(0.5)).unwrap(),
        ));
    }
    let mut touching = 0;
    for _ in 0..30 {
        run(&mut sim, 0.1, 20.0);
        assert_sound(&sim);
        for &(ship, camera) in &pairs {
            let (focus, line) =
                (position(&sim, ship), position(&sim, camera) - position(&sim, ship));
            for &rock in rocks.iter().filter(|rock| rock.distance(focus) > 2.51) {
                let share =
                    ((rock - focus).dot(line) / line.length_squared().max(1e-9)).clamp(0.0, 1.0);
                let gap = rock.distance(focus + line * share) - 2.5;
                assert!(gap > -1e-3, "{gap}");
                touching += usize::from(gap < 1e-3);
            }
        }
    }
    assert!(touching > 300, "{touching}");
}

/// A camera at the origin that faces −Z, and one that faces −X and sets off from 10 m up at 4 m/s.
fn two_shots() -> (Sim, Entity, Entity) {
    let mut sim = Sim::new();
    let dolly =
        Body::new(Pose::at(Vec3::Y * 10.0).facing(Vec3::NEG_X, Vec3::Y)).velocity(Vec3::X * 4.0);
    let dolly = sim.add_body(dolly).unwrap();
    let near = sim.add_camera(Camera::fixed(Pose::default()).fov_degrees(40.0)).unwrap();
    let far = sim.add_camera(rigid(dolly).view(View::FirstPerson).fov_degrees(80.0)).unwrap();
    (sim, near, far)
}

#[test]
fn a_blend_goes_by_the_smoothstep_to_a_moving_camera_and_stays_with_it() {
    for hz in RATES {
        let (mut sim, director, other) = two_shots();
        sim.blend_camera(director, other, 2.0).unwrap();
        for time in [0.5, 1.0, 1.5, 2.0, 2.5] {
            run(&mut sim, 0.5, hz);
            let t = f32::min(time / 2.0, 1.0);
            let (share, eye) =
                (3.0 * t * t - 2.0 * t * t * t, sim.viewpoint(director, 1.0).unwrap());
            assert_near(eye.pose.position, vec3(4.0 * time, 10.0, 0.0) * share, 1e-4);
            assert_close(heading(&sim, director), f64::from(share.atan2(1.0 - share)), 1e-5);
            assert_close(eye.fov_degrees, f64::from(40.0 + 40.0 * share), 1e-4);
        }
        assert_eq!(
            (sim.pose(director), sim.blend_target(director)),
            (sim.pose(other), Some(other))
        );
        sim.blend_camera(director, director, 1.0).unwrap();
        run(&mut sim, 1.0, hz);
        assert_eq!((sim.pose(director), sim.blend_target(director)), (Some(Pose::default()), None));
    }
}

#[test]
fn interruptions_rings_and_despawns_cause_no_jump() {
    let (mut sim, a, b) = two_shots();
    let c =
        sim.add_camera(Camera::fixed(Pose::at(Vec3::Z * 10.0).facing(Vec3::Z, Vec3::Y))).unwrap();
    let mut last_turn = 0.0;
    for frame in 0..600 {
        let before = sim.viewpoint(a, 1.0).unwrap();
        match frame {
            0 => sim.blend_camera(a, b, 2.0),
            50 => sim.blend_camera(a, c, 2.0),
            100 => sim.blend_camera(c, b, 2.0).and(sim.blend_camera(b, a, 2.0)),
            200 => sim.shift_origin(Vec3::ZERO).and(sim.reset_camera(a)),
            400 => sim.world_mut().despawn(c).or(Err(Error::Cycle)),
            _ => Ok(()),
        }
        .unwrap();
        sim.step(FRAME).unwrap();
        let after = sim.viewpoint(a, 1.0).unwrap();
        assert_near(after.pose.position, before.pose.position, 0.4);
        // Look-at points that are far apart make for a fast turn, so a jump shows as a change of its rate.
        let turn = after.pose.forward().angle_between(before.pose.forward());
        assert_close(turn, std::mem::replace(&mut last_turn, turn).into(), 0.03);
        assert_close(after.fov_degrees, before.fov_degrees.into(), 1.0);
        assert_sound(&sim);
    }
    assert_eq!([sim.pose(a), sim.pose(b)], [Some(Pose::default()); 2]);
}

#[test]
fn a_cut_shows_at_once_and_a_scene_blends_and_zooms_by_name() {
    let (mut sim, director, other) = two_shots();
    sim.step(FRAME).unwrap();
    sim.blend_camera(director, other, 0.0).unwrap();
    assert_eq!(sim.viewpoint_between(director, 1.0, 0.5), sim.viewpoint(other, 1.0));

    let mut stage = start(
        "body = [{ name = 'ship', position = [50, 0, 0] }]
         camera = [{ name = 'a', view = 'fixed' }, { name = 'b', view = 'fixed', follow = 'rigid' }]
         action = [{ at = 0, do = 'set_camera', on = 'b', target = 'ship', view = 'plan', fov_degrees = 65 },
                   { at = 1, do = 'blend', on = 'a', to = 'b' }]",
    );
    run_stage(&mut stage, 2.0, 60.0);
    assert_near(place(&stage, "a"), [25.0, 15.0, 0.0], 1e-4);
    assert_close(
        stage.sim().viewpoint(stage.entity("a").unwrap(), 1.0).unwrap().fov_degrees,
        55.0,
        1e-4,
    );
}

/// How far cameras at these distances from a jolt are moved, at each millisecond after it.
fn tremors(distances: [f32; 4], gain: f32) -> [Vec<f32>; 4] {
    let mut sim = Sim::new();
    let cameras = distances
        .map(|x| sim.add_camera(Camera::fixed(Pose::at(Vec3::X * x)).shake(gain)).unwrap());
    sim.jolt(Vec3::ZERO, 1.0).unwrap();
    let mut moves = [const { Vec::new() }; 4];
    for _ in 0..1100 {
        sim.step(0.001).unwrap();
        (0..4).for_each(|at| {
            moves[at].push(position(&sim, cameras[at]).distance(Vec3::X * distances[at]))
        });
    }
    moves
}

#[test]
fn a_shake_arrives_at_the_speed_of_sound_fades_with_distance_and_is_over_in_a_second() {
    let moves = tremors([0.0, 50.0, 90.0, 100.0], 2.0);
    let peaks = moves.each_ref().map(|moves| moves.iter().copied().fold(0.0, f32::max));
    assert!((0.55..=0.6).contains(&peaks[0]), "{peaks:?}");
    assert_near([peaks[1] / peaks[0], peaks[2] / peaks[0], peaks[3]], [0.5, 0.028, 0.0], 1e-3);
    assert_eq!(moves[1].iter().position(|&metres| metres > 0.0), Some(33));
    assert!(moves.iter().all(|moves| moves[999..].iter().all(|&metres| metres == 0.0)));
}

#[test]
fn the_shake_of_hits_depends_on_time_and_seed_and_not_on_steps_or_far_jolts() {
    let shaken = |seed: u64, hz: f64, far_jolts: u16| {
        let mut sim = Sim::builder().seed(seed).build().unwrap();
        let camera = sim.add_camera(Camera::fixed(Pose::default()).shake(1.0)).unwrap();
        sim.add_body(Body::new(Pose::at([0.0, 0.0, -10.0])).radius(1.0)).unwrap();
        for z in [0.0, 0.7] {
            sim.launch(Torpedo::new(Pose::at(Vec3::Z * z)).velocity([0.0, 0.0, -20.0])).unwrap();
        }
        (0..far_jolts).for_each(|index| sim.jolt(Vec3::X * f32::from(200 + index), 1.0).unwrap());
        run(&mut sim, 0.5, hz);
        position(&sim, camera)
    };
    let expected = shaken(1, 60.0, 0);
    assert!(expected.length() > 0.02 && expected.distance(shaken(2, 60.0, 0)) > 0.01);
    [2.0, 20.0, 144.0].into_iter().for_each(|hz| assert_near(shaken(1, hz, 0), expected, 1e-3));
    assert_eq!(shaken(1, 60.0, 500), expected);
}

#[test]
fn a_shift_of_origin_moves_all_that_a_director_remembers() {
    let [still, shifted] = [Vec3::ZERO, vec3(64.0, -32.0, 128.0)].map(|by| {
        let mut stage = play(&built_in("hunt"), Load::default().bubbles(0), 11.0);
        let director = stage.main_camera().unwrap();
        let near = position(stage.sim(), director);
        stage.sim_mut().jolt(near, 1.0).and(stage.sim_mut().shift_origin(by)).unwrap();
        run_stage(&mut stage, 0.3, 60.0);
        stage.sim().cameras().map(|camera| position(stage.sim(), camera) + by).collect::<Vec<_>>()
    });
    still.into_iter().zip(shifted).for_each(|(still, shifted)| assert_near(shifted, still, 5e-3));
}
