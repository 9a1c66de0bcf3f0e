//! Orbits that the player holds, and upright cameras.

use wakeline::glam::{Vec3, vec3};
use wakeline::*;

use crate::support::*;

fn arm(yaw: f32, pitch: f32, range: f32) -> Vec3 {
    vec3(pitch.cos() * yaw.sin(), pitch.sin(), pitch.cos() * yaw.cos()) * range
}

#[test]
fn the_law_smooths_the_angles_and_the_range_so_a_turn_goes_round() {
    for hz in [20.0, 60.0, 144.0] {
        let mut stage = start(
            "body = [{ name = 't', position = [5, 0, 0] }]
             camera = [{ name = 'c', target = 't', view = 'orbit', orbit_rate = 0, follow = 'damped', rate = 12 }]
             action = [{ at = 1, do = 'set_orbit', on = 'c', yaw = 3, pitch = 0.8, range = 9 }]",
        );
        run_stage(&mut stage, 1.0, hz);
        for quarters in 1..=8_u8 {
            run_stage(&mut stage, 0.25, hz);
            let z = 6.0 * 0.25 * f32::from(quarters);
            let done = 1.0 - (1.0 + z) * (-z).exp();
            let offset = arm(3.0 * done, 0.8 * done, 15.0 - 6.0 * done);
            let pose = stage.sim().pose(stage.entity("c").unwrap()).unwrap();
            assert_near(pose.position, Vec3::X * 5.0 + offset, 2e-3);
            assert_near(pose.forward(), -offset.normalize(), 1e-3);
            assert_close(pose.right().y, 0.0, 1e-4);
        }
    }
}

#[test]
fn the_orbit_rate_adds_to_the_yaw_which_takes_the_shorter_way() {
    let mut sim = Sim::new();
    let ship = body(&mut sim, Vec3::ZERO, [3.0, 0.0, 0.0]);
    let camera =
        sim.add_camera(Camera::chase(ship).view(View::Orbit).follow(Follow::Rigid)).unwrap();
    sim.set_orbit(camera, 3.0, 0.5, None).unwrap();
    run(&mut sim, 2.0, 60.0);
    assert_near(position(&sim, camera) - position(&sim, ship), arm(3.6, 0.5, 15.0), 1e-3);
    assert_close(sim.orbit(camera).unwrap().yaw, 3.6 - std::f64::consts::TAU, 1e-4);

    let slow = sim.camera(camera).unwrap().clone().follow(Follow::Lerp).orbit_rate(0.0).range(10.0);
    sim.despawn(ship).unwrap();
    let centre = Vec3::X * 6.0;
    sim.set_camera(camera, slow).unwrap();
    sim.set_orbit(camera, 3.0, None, None).unwrap();
    run(&mut sim, 0.5, 60.0);
    let left = (-1.0_f32).exp();
    assert_near(
        position(&sim, camera) - centre,
        arm(3.0 + 0.6 * left, 0.5, 10.0 + 5.0 * left),
        2e-3,
    );
}

#[test]
fn a_paused_game_turns_the_camera_at_once_and_the_ground_leaves_no_trace() {
    let mut sim = sim_in(Water::default().seabed(-2.0));
    let ship = body(&mut sim, Vec3::ZERO, Vec3::ZERO);
    let camera = sim.add_camera(Camera::chase(ship).view(View::Orbit)).unwrap();
    run(&mut sim, 1.0, 60.0);
    for (yaw, pitch) in [(2.0, 0.7), (-1.0, -1.0), (0.3, 1.2)] {
        sim.set_orbit(camera, yaw, pitch, 10.0).unwrap();
        sim.step(0.0).unwrap();
        let (pose, goal) = (sim.pose(camera).unwrap(), arm(yaw, pitch, 10.0));
        assert_near(pose.position, goal.with_y(goal.y.max(-2.0)), 1e-3);
        assert_near(pose.forward(), -pose.position.normalize(), 1e-4);
        assert_close(pose.right().y, 0.0, 1e-4);
    }
    sim.release_orbit(camera).unwrap();
    sim.reset_camera(camera).unwrap();
    assert_near(position(&sim, camera), arm(0.3, 0.0, 15.0) + Vec3::Y * 3.0 * 0.3_f32.sin(), 1e-3);
}

#[test]
fn set_orbit_names_what_is_wrong() {
    for (keys, problem) in [
        ("on = 'chase'", "the orbit view"),
        ("on = 'c', pitch = 45", "`pitch` must be"),
        ("on = 'c', range = -1", "`range` must be"),
    ] {
        let scene = format!(
            "body = [{{ name = 't' }}]
             camera = [{{ name = 'c', target = 't', view = 'orbit' }}, {{ name = 'chase', target = 't' }}]
             action = [{{ at = 0, do = 'set_orbit', {keys} }}]"
        );
        let message = Scene::parse(scene).unwrap_err().to_string();
        assert!(message.contains(problem), "{message}");
    }
}

#[test]
fn an_upright_camera_stays_level_while_its_target_rolls() {
    for view in [View::Chase, View::FirstPerson, View::Trail] {
        for turn_rate in [None, Some(3.0)] {
            let mut sim = Sim::new();
            let pose = Pose::default().facing([0.3, 0.2, -1.0], Vec3::X);
            let torpedo = sim.launch(Torpedo::new(pose).trail(None)).unwrap();
            let camera = Camera::chase(torpedo).view(view).upright(true).turn_rate(turn_rate);
            let camera = sim.add_camera(camera).unwrap();
            for _ in 0..120 {
                sim.step(FRAME).unwrap();
                let shown = sim.pose(camera).unwrap();
                assert!(shown.right().y.abs() < 1e-4 && shown.up().y > 0.0, "{view}: {shown:?}");
                assert!(shown.forward().dot(pose.forward()) > 0.9);
            }
        }
    }
}
