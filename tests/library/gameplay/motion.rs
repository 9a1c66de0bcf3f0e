//! One velocity for everything, and poses between ticks.

use std::f32::consts::FRAC_PI_2;

use wakeline::glam::{Quat, Vec3, vec3};
use wakeline::hecs::Entity;
use wakeline::*;

use crate::support::*;

const TICK: f64 = 1.0 / 30.0;

#[test]
fn what_the_user_moves_has_a_velocity_which_its_bursts_inherit() {
    let mut sim = Sim::new();
    let [ship, mast] = [(); 2].map(|()| sim.world_mut().spawn((Pose::default(),)));
    sim.attach(mast, ship, Pose::at(Vec3::Y)).unwrap();
    let jets = [ship, mast].map(|on| sim.add_emitter(on, inert(0.0).inherit(1.0)).unwrap());
    for tick in 0..4_u8 {
        write_pose(&mut sim, ship, Pose::at(Vec3::X * f32::from(tick)));
        sim.step(0.1).unwrap();
    }
    for entity in [ship, mast, jets[0], jets[1]] {
        assert_near(sim.velocity(entity).unwrap(), [10.0, 0.0, 0.0], 1e-4);
    }
    jets.into_iter().for_each(|jet| sim.burst(jet, 1).unwrap());
    sim.step(0.1).unwrap();
    assert_eq!(sim.bubbles().count(), 2);
    sim.bubbles().for_each(|bubble| assert_near(bubble.velocity, [10.0, 0.0, 0.0], 1e-4));
    assert_eq!(sim.velocity(ship), Some(Vec3::ZERO));

    sim.teleport(ship, Pose::at(Vec3::Z * 500.0)).unwrap();
    sim.step(0.1).unwrap();
    assert_eq!([sim.velocity(ship), sim.velocity(mast)], [Some(Vec3::ZERO); 2]);
}

#[test]
fn a_rider_gains_velocity_from_its_roots_turning() {
    let mut sim = Sim::new();
    let submarine = sim.add_submarine(Submarine::default().wake(None)).unwrap();
    let boom = sim.world_mut().spawn(());
    sim.attach(boom, submarine, Pose::at([10.0, 0.0, 0.0])).unwrap();
    sim.steer(submarine, Controls { yaw: 1.0, ..Controls::default() }).unwrap();
    run(&mut sim, 0.1, 1000.0);
    // 5 m/s of the hull's, and 10 m to starboard at 0.5 rad/s to the left.
    assert_near(sim.velocity(boom).unwrap(), sim.pose(submarine).unwrap().forward() * 10.0, 5e-3);
}

fn fleet() -> (Sim, Entity) {
    let mut sim = Sim::new();
    let submarine = sim.add_submarine(Submarine::default()).unwrap();
    sim.steer(submarine, Controls { pitch: 0.3, roll: 1.0, yaw: 0.5, throttle: 1.0 }).unwrap();
    let torpedo = sim.launch(Torpedo::default().turn_rate(2.0).sight(Pose::at(Vec3::X * 90.0)));
    let drifter = body(&mut sim, Vec3::ONE, [1.0, 2.0, 3.0]);
    for parent in [submarine, torpedo.unwrap(), drifter] {
        let camera = sim.add_camera(Camera::chase(parent)).unwrap();
        for on in [parent, camera] {
            let rider = sim.world_mut().spawn(());
            sim.attach(rider, on, Pose::at([1.0, 2.0, 0.0])).unwrap();
            sim.add_emitter(rider, Emitter::new(1.0).offset(Vec3::Z)).unwrap();
        }
    }
    run(&mut sim, 1.2, 30.0);
    (sim, submarine)
}

#[test]
fn every_entity_goes_from_its_last_pose_to_its_present_one() {
    for step in [TICK, 0.12] {
        let (mut sim, _) = fleet();
        let entities: Vec<Entity> = sim.world().iter().map(|entity| entity.entity()).collect();
        let before: Vec<Pose> = entities.iter().map(|&entity| sim.pose(entity).unwrap()).collect();
        sim.step(step).unwrap();
        let checksum = sim.checksum();
        for (entity, before) in entities.into_iter().zip(before) {
            let [start, middle, end] =
                [0.0, 0.5, 1.0].map(|at| sim.pose_between(entity, at).unwrap());
            assert_eq!(Some(end), sim.pose(entity));
            assert_near(start.position, before.position, 2e-3);
            assert_near(start.forward(), before.forward(), 1e-3);
            assert_near(start.up(), before.up(), 1e-3);
            assert_near(middle.position, before.position.midpoint(end.position), 0.5 * step as f32);
            assert!(middle.position != end.position && middle.position != start.position);
        }
        assert_eq!(sim.checksum(), checksum);
    }
}

#[test]
fn an_entity_of_the_users_is_drawn_along_the_move_that_they_wrote() {
    let mut sim = Sim::new();
    let ship = sim.world_mut().spawn((Pose::default(),));
    let camera = sim.add_camera(Camera::chase(ship).view(View::FirstPerson).follow(Follow::Rigid));
    sim.step(TICK).unwrap();
    write_pose(
        &mut sim,
        ship,
        Pose::at([4.0, 0.0, 0.0]).with_rotation(Quat::from_rotation_y(FRAC_PI_2)),
    );
    sim.step(TICK).unwrap();
    let eye = sim.viewpoint_between(camera.unwrap(), 1.0, 0.5).unwrap();
    for pose in [sim.pose_between(ship, 0.5).unwrap(), eye.pose] {
        assert_near(pose.position, [2.0, 0.0, 0.0], 1e-6);
        assert_near(pose.forward(), vec3(-1.0, 0.0, -1.0).normalize(), 1e-6);
    }
    for fraction in [-0.1, 1.1, f32::NAN] {
        assert!(
            sim.pose_between(ship, fraction).unwrap_err().to_string().starts_with("`fraction`")
        );
    }
    sim.despawn(ship).unwrap();
    assert!(sim.pose_between(ship, 0.5).unwrap_err().to_string().starts_with("`entity`"));
}

#[test]
fn teleports_shifts_and_launches_do_not_smear() {
    let (mut sim, submarine) = fleet();
    let far = vec3(0.0, 5000.0, 0.0);
    let free: Vec<Entity> = sim.world().iter().map(|entity| entity.entity()).collect();
    for entity in free {
        let _refused_for_riders = sim.teleport(entity, Pose::at(far));
    }
    sim.fire(submarine).unwrap();
    for (shift, centre) in [(Vec3::ZERO, far), (Vec3::ZERO, far), (far, Vec3::ZERO)] {
        sim.shift_origin(shift).unwrap();
        for entity in sim.world().iter().map(|entity| entity.entity()) {
            for fraction in [0.0, 0.5] {
                assert_near(sim.pose_between(entity, fraction).unwrap().position, centre, 20.0);
            }
        }
        sim.step(TICK).unwrap();
    }
}
