//! The 36 cases of `reference_values.json`, which were computed in f64, on every back end.

use std::f64::consts::{PI, TAU};

use serde_json::Value;
use wakeline::glam::{Quat, Vec3};
use wakeline::{
    Camera, Controls, Emitter, Follow, Integrator, OffsetSpace, Pose, Sim, Simd, Submarine, Torpedo,
};

use crate::support::*;

fn each_case(group: &str, cases: usize, check: impl Fn(Sim, &Value, &Value)) {
    let file: Value = serde_json::from_str(include_str!("reference_values.json")).unwrap();
    let all = file[group]["cases"].as_array().unwrap();
    assert_eq!(all.len(), cases);
    for (case, simd) in all.iter().flat_map(|case| Simd::available().map(move |simd| (case, simd)))
    {
        println!("{simd}: {}", case["in"]);
        check(Sim::builder().simd(simd).build().unwrap(), &case["in"], &case["out"]);
    }
}

fn number(value: &Value) -> f32 {
    value.as_f64().unwrap() as f32
}

fn vector(value: &Value) -> Vec3 {
    Vec3::from_array([0, 1, 2].map(|axis| value[axis].as_f64().unwrap_or(0.0) as f32))
}

fn add_follower(
    sim: &mut Sim,
    given: &Value,
    follow: Follow,
    integrator: Integrator,
) -> wakeline::hecs::Entity {
    let goal = body(sim, vector(&given["goal"]), vector(&given["goal_velocity"]));
    let camera = Camera::chase(goal).offset(Vec3::ZERO).follow(follow).integrator(integrator);
    let camera = camera.position(vector(&given["position"])).velocity(vector(&given["velocity"]));
    let camera = match follow {
        Follow::Spring => camera
            .stiffness(number(&given["stiffness"]))
            .damping(number(&given["damping"]))
            .mass(number(&given["mass"])),
        _ => camera.rate(number(&given["rate"])),
    };
    sim.add_camera(camera).unwrap()
}

/// Checks each sample, and returns the first step that left the camera at rest.
fn follow_samples(mut sim: Sim, given: &Value, samples: &Value, follow: Follow) -> Option<u64> {
    let camera = add_follower(&mut sim, given, follow, Integrator::Euler);
    let (mut steps, mut first_stop) = (0, None);
    for sample in samples.as_array().unwrap() {
        while steps < sample["step"].as_u64().unwrap() {
            sim.step(given["dt"].as_f64().unwrap()).unwrap();
            steps += 1;
            first_stop = first_stop.or((sim.velocity(camera) == Some(Vec3::ZERO)).then_some(steps));
        }
        assert_near(position(&sim, camera), vector(&sample["position"]), 5e-5);
        if sample["velocity"].is_array() {
            assert_near(sim.velocity(camera).unwrap(), vector(&sample["velocity"]), 5e-5);
        }
    }
    first_stop
}

#[test]
fn published_spring() {
    each_case("xna_spring_published", 3, |sim, given, out| {
        assert_eq!(follow_samples(sim, given, out, Follow::Spring), None)
    });
}

#[test]
fn published_lerp() {
    each_case("follow_lerp_published", 4, |sim, given, out| {
        assert_eq!(follow_samples(sim, given, out, Follow::Lerp), None)
    });
}

#[test]
fn published_damper() {
    each_case("follow_spring_damper_published", 3, |sim, given, out| {
        assert_eq!(
            follow_samples(sim, given, &out["samples"], Follow::Damped),
            out["first_snap_step"].as_u64()
        );
    });
}

#[test]
fn exact_spring() {
    each_case("spring_exact", 8, |mut sim, given, out| {
        let camera = add_follower(&mut sim, given, Follow::Spring, Integrator::Exact);
        sim.step(given["t"].as_f64().unwrap()).unwrap();
        assert_near(position(&sim, camera), vector(&out["position"]), 1e-5);
        assert_near(sim.velocity(camera).unwrap(), vector(&out["velocity"]), 5e-5);
    });
}

#[test]
fn rigid_follow() {
    each_case("follow_rigid", 2, |mut sim, given, out| {
        let target = sim.world_mut().spawn((Pose::default(),));
        let camera = Camera::chase(target).follow(Follow::Rigid).offset_space(OffsetSpace::World);
        let camera = sim.add_camera(camera.offset(vector(&given["offset"]))).unwrap();
        sim.step(FRAME).unwrap();
        write_pose(&mut sim, target, Pose::at(vector(&given["target"])).facing(Vec3::X, Vec3::Z));
        sim.step(FRAME).unwrap();
        assert_eq!(position(&sim, camera), vector(&out["position"]));
    });
}

#[test]
fn submarine_motion() {
    each_case("motion_model", 7, |mut sim, given, out| {
        let pose = Pose::at(vector(&given["position"]))
            .facing(vector(&given["forward"]), vector(&given["up"]));
        let submarine = Submarine::new(pose)
            .speed(number(&given["speed"]))
            .pitch_authority(1.0)
            .roll_authority(1.0)
            .yaw_authority(1.0);
        let submarine = sim.add_submarine(submarine).unwrap();
        let [pitch, roll, yaw] =
            ["pitch_rate", "roll_rate", "yaw_rate"].map(|key| number(&given[key]));
        sim.steer(submarine, Controls { pitch, roll, yaw, throttle: 0.0 }).unwrap();
        (0..given["steps"].as_u64().unwrap())
            .for_each(|_| sim.step(given["dt"].as_f64().unwrap()).unwrap());
        let pose = sim.pose(submarine).unwrap();
        assert_near(pose.position, vector(&out["position"]), 1e-4);
        assert_near(pose.forward(), vector(&out["forward"]), 1e-5);
        assert_near(pose.up(), vector(&out["up"]), 1e-5);
        let angles = pose.angles();
        for (got, expected) in [angles.heading, angles.pitch, angles.roll]
            .into_iter()
            .zip(vector(&out["hpr"]).to_array())
        {
            assert_close((f64::from(got - expected) + PI).rem_euclid(TAU), PI, 1e-5);
        }
    });
}

#[test]
fn hardpoint_release() {
    each_case("hardpoint_release", 3, |mut sim, given, out| {
        let [heading, pitch, roll] = vector(&given["hardpoint_hpr"]).to_array();
        let turn = Quat::from_rotation_y(heading)
            * Quat::from_rotation_x(pitch)
            * Quat::from_rotation_z(-roll);
        let ship = Pose::at(vector(&given["ship_position"]))
            .facing(vector(&given["ship_forward"]), vector(&given["ship_up"]));
        // With no thrust and no limit on its turn, the first step points it at its sighting line.
        let weapon = Torpedo::default()
            .separation(number(&given["separation"]))
            .steer_after(0.0)
            .turn_rate(1000.0)
            .thrust(0.0);
        let submarine = Submarine::new(ship).speed(number(&given["ship_speed"])).torpedo(weapon);
        let submarine = sim
            .add_submarine(
                submarine
                    .hardpoints([Pose::at(vector(&given["hardpoint_offset"])).with_rotation(turn)]),
            )
            .unwrap();
        let torpedo = sim.fire(submarine).unwrap().unwrap();
        let state = sim.torpedo(torpedo).unwrap();
        assert_near(state.pose.position, vector(&out["position"]), 3e-5);
        assert_near(state.pose.forward(), vector(&out["forward"]), 1e-6);
        assert_near(state.pose.up(), vector(&out["up"]), 1e-6);
        assert_near(state.velocity, vector(&out["velocity"]), 2e-6);

        sim.step(FRAME).unwrap();
        let (from_origin, line) = (
            vector(&out["position"]) - vector(&out["sight_origin"]),
            vector(&out["sight_direction"]),
        );
        assert_near(
            sim.pose(torpedo).unwrap().forward(),
            (10.0 * line - from_origin.reject_from(line)).normalize(),
            1e-5,
        );
    });
}

#[test]
fn bubble_closed_form() {
    each_case("bubble_closed_form", 6, |mut sim, given, out| {
        let mount = body(&mut sim, vector(&given["position"]), Vec3::ZERO);
        let (time, life) = (given["t"].as_f64().unwrap(), number(&given["life"]));
        let emitter = Emitter::new(0.0)
            .velocity(vector(&given["velocity"]))
            .acceleration(vector(&given["acceleration"]));
        // The last case is at the instant of death, so its bubble is given a moment more.
        let emitter = emitter
            .damping(number(&given["damping"]))
            .lifetime(life + 2e-6)
            .fade(number(&given["fade"]));
        let emitter = sim.add_emitter(mount, emitter).unwrap();
        sim.burst(emitter, 1).unwrap();
        (0..7).for_each(|_| sim.step(time / 7.0).unwrap());
        let bubble = sim.bubbles().next().unwrap();
        assert_near(bubble.position, vector(&out["position"]), 5e-6);
        assert_near(bubble.velocity, vector(&out["velocity"]), 2e-6);
        assert_close(bubble.color.w, out["alpha"].as_f64().unwrap(), 5e-6);
    });
}
