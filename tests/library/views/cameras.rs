use std::f32::consts::TAU;

use wakeline::glam::{Vec3, vec3};
use wakeline::{
    Body, Camera, Controls, Emitter, Follow, Integrator, OffsetSpace, Pose, Sim, Submarine,
    Torpedo, View, Water,
};

use crate::support::*;

#[test]
fn a_camera_at_rest_on_the_origin_has_no_subnormals() {
    for &follow in Follow::ALL {
        let mut sim = Sim::new();
        let target = body(&mut sim, Vec3::ZERO, Vec3::ZERO);
        let camera = sim
            .add_camera(
                Camera::chase(target)
                    .offset(Vec3::ZERO)
                    .position([1.0, 2.0, 3.0])
                    .follow(follow)
                    .rate(8.0),
            )
            .unwrap();
        for _ in 0..60 * 60 {
            sim.step(FRAME).unwrap();
            let pose = sim.pose(camera).unwrap();
            let state = [pose.position, pose.forward(), pose.up(), sim.velocity(camera).unwrap()];
            assert!(
                state
                    .iter()
                    .flat_map(Vec3::to_array)
                    .all(|part| part.is_finite() && !part.is_subnormal()),
                "{state:?}"
            );
        }
    }
}

#[test]
fn far_travel_with_shifts_looks_like_near() {
    let travel = |kilometres: usize| {
        let mut sim = Sim::new();
        let ship = body(&mut sim, Vec3::ZERO, [0.0, 0.0, -100.0]);
        sim.add_emitter(ship, Emitter::new(50.0).velocity([0.3, 0.0, 0.0]).lifetime(3.99)).unwrap();
        let cameras = [View::Chase, View::Trail]
            .map(|view| sim.add_camera(Camera::chase(ship).view(view)).unwrap());
        for _ in 0..kilometres {
            run(&mut sim, 10.0, 30.0);
            sim.shift_origin([0.0, 0.0, -1000.0]).unwrap();
        }
        run(&mut sim, 1.0, 30.0);
        let places = youngest_first(&sim)
            .into_iter()
            .map(|bubble| bubble.position)
            .chain(cameras.map(|camera| position(&sim, camera)));
        places.map(|place| place - position(&sim, ship)).collect::<Vec<_>>()
    };
    let (near, far) = (travel(1), travel(100));
    assert_eq!((near.len(), far.len()), (202, 202));
    near.into_iter().zip(far).for_each(|(near, far)| assert_near(far, near, 2e-3));
}

#[test]
fn lag_is_constant_on_uneven_frames() {
    // Speed over rate for the lerp, and speed times C over K for the springs.
    for (follow, lag) in [(Follow::Lerp, 2.5), (Follow::Damped, 10.0), (Follow::Spring, 20.0 / 3.0)]
    {
        let mut sim = Sim::new();
        let target = body(&mut sim, Vec3::ZERO, [20.0, 0.0, 0.0]);
        let camera = sim.add_camera(Camera::chase(target).follow(follow).rate(8.0)).unwrap();
        for (index, step) in [0.007, 0.033].repeat(150).into_iter().enumerate() {
            sim.step(step).unwrap();
            if index > 200 {
                assert_close(position(&sim, target).x - position(&sim, camera).x, lag, 1e-3);
            }
        }
    }
}

#[test]
fn a_long_frame_does_not_overshoot() {
    for steps in [1.0, 60.0] {
        let mut sim = Sim::new();
        let target = body(&mut sim, [10.0, 0.0, 0.0], Vec3::ZERO);
        let camera = Camera::chase(target)
            .offset(Vec3::ZERO)
            .position(Vec3::ZERO)
            .follow(Follow::Damped)
            .rate(20.0);
        let camera = sim.add_camera(camera).unwrap();
        run(&mut sim, 0.25, 4.0 * steps);
        assert_close(position(&sim, camera).x, 7.127, 1e-3);
    }
}

#[test]
fn no_view_flips_in_a_loop_or_overhead() {
    for &view in View::ALL {
        for offset in [vec3(0.0, 2.0, 8.0), vec3(0.0, 9.0, 0.0), Vec3::ZERO] {
            let mut sim = Sim::new();
            let submarine = sim.add_submarine(Submarine::default().wake(None)).unwrap();
            sim.steer(submarine, Controls { pitch: 1.0, ..Controls::default() }).unwrap();
            let camera = Camera::chase(submarine)
                .view(view)
                .offset(offset)
                .follow(Follow::Rigid)
                .with_heading(true);
            let camera = sim.add_camera(camera.position([0.0, 10.0, 0.0])).unwrap();
            sim.step(FRAME).unwrap();
            for _ in 0..800 {
                let before = sim.pose(camera).unwrap();
                sim.step(FRAME).unwrap();
                let eye = sim.viewpoint(camera, 1.5).unwrap();
                assert!(
                    eye.view().is_finite() && eye.pose.up().dot(before.up()) > 0.99,
                    "{view} {offset}: {before:?} to {eye:?}"
                );
            }
        }
    }
}

#[test]
fn a_lost_target_is_reported_once_and_its_slot_ignored() {
    let mut sim = Sim::new();
    sim.add_body(Body::new(Pose::at([0.0, 0.0, -10.0])).radius(1.0)).unwrap();
    let torpedo = sim.launch(Torpedo::default().velocity([0.0, 0.0, -20.0]).trail(None)).unwrap();
    let camera = sim.add_camera(Camera::chase(torpedo).offset([0.0, 0.0, 8.0])).unwrap();
    let mut events = run(&mut sim, 1.0, 60.0);
    let newcomer = sim.launch(Torpedo::new(Pose::at([500.0, 0.0, 0.0]))).unwrap();
    assert_eq!(newcomer.id(), torpedo.id());
    events.extend(run(&mut sim, 4.0, 60.0));
    assert_eq!((count(&events, "hit"), count(&events, "target_lost")), (1, 1));
    assert_near(position(&sim, camera), [0.0, 0.0, -1.0], 1e-3);
}

#[test]
fn each_view_has_its_goal_and_direction() {
    let mut sim = Sim::new();
    let ship = sim
        .add_body(Body::new(Pose::default().facing(Vec3::X, Vec3::Z)).velocity([5.0, 0.0, 0.0]))
        .unwrap();
    let rigid = Camera::chase(ship).follow(Follow::Rigid);
    let (sin, cos) = 0.6_f32.sin_cos();
    let orbit = vec3(15.0 * sin, 3.0 * sin, 15.0 * cos);
    let views = [
        (rigid.clone().offset([1.0, 0.0, 8.0]), vec3(2.0, -1.0, 0.0), vec3(8.0, 1.0, 0.0)),
        (
            rigid.clone().offset([0.0, 3.0, 0.0]).offset_space(OffsetSpace::World),
            vec3(10.0, 3.0, 0.0),
            Vec3::NEG_Y,
        ),
        (
            rigid.clone().offset([0.0, 0.0, 4.0]).look_at([0.0, 4.0, 0.0]),
            vec3(6.0, 0.0, 0.0),
            vec3(1.0, 0.0, 1.0),
        ),
        (
            rigid.clone().view(View::Fixed).position([0.0, 0.0, 10.0]),
            vec3(0.0, 0.0, 10.0),
            vec3(1.0, 0.0, -1.0),
        ),
        (Camera::fixed(Pose::at(Vec3::ONE).facing(Vec3::Z, Vec3::Y)), Vec3::ONE, Vec3::Z),
        (rigid.clone().view(View::FirstPerson), vec3(10.0, 0.0, 0.0), Vec3::X),
        (
            rigid.clone().view(View::Trail).delay(0.73).offset([0.0, 1.0, 0.0]),
            vec3(6.35, 0.0, 1.0),
            Vec3::X,
        ),
        (rigid.clone().view(View::Plan), vec3(10.0, 30.0, 0.0), Vec3::NEG_Y),
        (rigid.clone().view(View::Orbit), vec3(10.0, 0.0, 0.0) + orbit, -orbit),
    ];
    let cameras = views.clone().map(|view| sim.add_camera(view.0).unwrap());
    let turned = sim.add_camera(rigid.view(View::Plan).with_heading(true)).unwrap();
    run(&mut sim, 2.0, 25.0);
    for (camera, (_, place, forward)) in cameras.into_iter().zip(views) {
        assert_near(position(&sim, camera), place, 1e-4);
        assert_near(sim.pose(camera).unwrap().forward(), forward.normalize(), 1e-5);
    }
    assert_near(sim.pose(cameras[0]).unwrap().up(), Vec3::Z, 1e-6);
    assert_near(sim.pose(cameras[7]).unwrap().up(), Vec3::NEG_Z, 1e-6);
    assert_near(sim.pose(turned).unwrap().up(), Vec3::X, 1e-6);
}

#[test]
fn a_teleport_carries_the_camera_and_its_history() {
    for view in [View::Chase, View::Trail] {
        let [stays, jumps] = [0.0, 500.0].map(|jump| {
            let mut sim = Sim::new();
            let ship = body(&mut sim, Vec3::ZERO, [0.0, 0.0, -10.0]);
            let camera = sim.add_camera(Camera::chase(ship).view(view)).unwrap();
            run(&mut sim, 1.5, 60.0);
            sim.teleport(ship, Pose::at(position(&sim, ship) + Vec3::X * jump)).unwrap();
            run(&mut sim, 0.2, 60.0);
            (position(&sim, camera) - Vec3::X * jump, sim.velocity(camera).unwrap())
        });
        assert_near(jumps.0, stays.0, 1e-4);
        assert_near(jumps.1, stays.1, 1e-4);
    }
}

#[test]
fn reset_and_changes_while_running_add_no_kick() {
    let mut sim = Sim::new();
    let ship = body(&mut sim, Vec3::ZERO, [0.0, 0.0, -10.0]);
    let camera = sim.add_camera(Camera::chase(ship)).unwrap();
    run(&mut sim, 3.0, 60.0);
    sim.reset_camera(camera).unwrap();
    assert_near(position(&sim, camera), [0.0, 2.0, -22.0], 1e-4);
    assert_eq!(sim.velocity(camera), Some(Vec3::ZERO));

    sim.set_camera(camera, Camera::chase(ship).view(View::Plan).follow(Follow::Lerp)).unwrap();
    sim.step(0.5).unwrap();
    assert_close(position(&sim, camera).y, 30.0 - 28.0 * (-1.0_f64).exp(), 1e-4);
}

#[test]
fn a_camera_stops_at_its_box_the_seabed_and_the_surface() {
    for (climb, stop) in [(10.0, 4.0), (-10.0, -6.0)] {
        let mut sim = sim_in(Water::default().surface(4.0).seabed(-6.0));
        let ship = body(&mut sim, Vec3::ZERO, [10.0, climb, 0.0]);
        let camera = sim
            .add_camera(Camera::chase(ship).bounds(Vec3::splat(-9.0), Vec3::splat(9.0)))
            .unwrap();
        run(&mut sim, 3.0, 60.0);
        assert_near(position(&sim, camera), [9.0, stop, 8.0], 1e-5);
        assert_near(sim.velocity(camera).unwrap(), Vec3::ZERO, 1e-5);
    }
}

#[test]
fn euler_steps_that_would_diverge_are_sliced() {
    for follow in [Follow::Spring, Follow::Lerp, Follow::Damped] {
        let mut sim = Sim::new();
        let target = body(&mut sim, Vec3::ZERO, Vec3::ZERO);
        let camera = Camera::chase(target)
            .integrator(Integrator::Euler)
            .follow(follow)
            .rate(9.0)
            .position([50.0, 0.0, 0.0]);
        let camera = sim.add_camera(camera).unwrap();
        [0.14, 0.23, 0.5, 60.0].repeat(5).into_iter().for_each(|step| sim.step(step).unwrap());
        assert_near(position(&sim, camera), [0.0, 2.0, 8.0], 1e-3);
    }
}

#[test]
fn matrices_map_the_edges_of_the_view_to_the_edges_of_the_picture() {
    let mut sim = Sim::new();
    let camera = sim
        .add_camera(
            Camera::fixed(Pose::at([1.0, 2.0, 3.0]).facing(Vec3::X, Vec3::Y)).near(2.0).far(50.0),
        )
        .unwrap();
    let eye = sim.viewpoint(camera, 2.0).unwrap();
    let rise = (TAU / 16.0).tan();
    let corner = |distance: f32| vec3(1.0, 2.0, 3.0) + vec3(1.0, rise, 2.0 * rise) * distance;
    assert_near(
        (eye.projection() * eye.view()).project_point3(corner(2.0)),
        [1.0, 1.0, -1.0],
        1e-5,
    );
    assert_near(
        (eye.projection() * eye.view()).project_point3(corner(50.0)),
        [1.0, 1.0, 1.0],
        1e-5,
    );
    assert_near(
        (eye.projection_zero_to_one() * eye.view()).project_point3(corner(2.0)),
        [1.0, 1.0, 0.0],
        1e-5,
    );
}
