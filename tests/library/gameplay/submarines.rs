use wakeline::glam::Vec3;
use wakeline::{Controls, Emitter, Hardpoint, Hydroplane, Pose, Sim, Submarine, Water};

use crate::support::*;

#[test]
fn throttle_changes_speed_within_limits_and_zero_holds_it() {
    let mut sim = Sim::new();
    let submarine = sim.add_submarine(Submarine::default().wake(None)).unwrap();
    for (throttle, seconds, speed) in
        [(0.5, 2.0, 7.0), (0.0, 5.0, 7.0), (1.0, 20.0, 20.0), (-1.0, 20.0, -2.0)]
    {
        sim.steer(submarine, Controls { throttle, ..Controls::default() }).unwrap();
        sim.step(seconds).unwrap();
        assert_close(sim.submarine(submarine).unwrap().speed, speed, 1e-4);
    }
}

#[test]
fn turns_scale_with_the_flow() {
    for (speed, min_flow, flow) in
        [(10.0, 0.25, 1.0), (2.5, 0.25, 0.5), (-2.0, 0.25, 0.4), (0.0, 0.25, 0.25), (0.0, 0.0, 0.0)]
    {
        let mut sim = Sim::new();
        let submarine =
            sim.add_submarine(Submarine::default().speed(speed).min_flow(min_flow)).unwrap();
        sim.steer(submarine, Controls { yaw: -0.8, ..Controls::default() }).unwrap();
        run(&mut sim, 2.0, 60.0);
        assert_close(sim.pose(submarine).unwrap().angles().heading, -0.8 * 0.5 * flow * 2.0, 1e-5);
    }
}

#[test]
fn hydroplanes_deflect_with_the_stick() {
    let mut sim = Sim::new();
    let submarine = sim.add_submarine(Submarine::default().speed(0.0).min_flow(0.0)).unwrap();
    for (pitch, roll, yaw, deflected) in
        [(0.0, 0.0, 0.0, 0), (1.0, 0.0, 0.0, 3), (0.0, 1.0, 0.0, 2), (0.0, 0.0, 1.0, 1)]
    {
        sim.steer(submarine, Controls { pitch, roll, yaw, throttle: 0.0 }).unwrap();
        sim.step(FRAME).unwrap();
        let mut fins = sim.world().query::<(&Pose, &Hydroplane)>();
        assert_eq!(
            fins.iter().filter(|(pose, _)| pose.forward().angle_between(Vec3::NEG_Z) > 0.2).count(),
            deflected
        );
    }
}

#[test]
fn hardpoints_carry_release_and_reload() {
    let mut sim = Sim::new();
    let submarine = sim.add_submarine(Submarine::default().reload(2.0)).unwrap();
    let loaded = |sim: &Sim| -> Vec<Vec3> {
        sim.world()
            .query::<(&Pose, &Hardpoint)>()
            .iter()
            .filter(|part| part.1.is_loaded())
            .map(|part| part.0.position)
            .collect()
    };
    sim.fire(submarine).unwrap().unwrap();
    run(&mut sim, 1.0, 60.0);
    assert_near(loaded(&sim)[0], [-1.0, -0.5, -5.0], 1e-4);
    sim.fire(submarine).unwrap().unwrap();
    assert_eq!((sim.fire(submarine), loaded(&sim).len()), (Ok(None), 0));
    run(&mut sim, 1.0, 60.0);
    assert_eq!(loaded(&sim).len(), 1);
    assert!(sim.fire(submarine).unwrap().is_some());
}

#[test]
fn the_wake_leaves_the_stern_faster_with_speed() {
    for (speed, born) in [(0.0, 0.0), (5.0, 300.0), (15.0, 900.0)] {
        let mut sim = Sim::new();
        let submarine =
            sim.add_submarine(Submarine::default().speed(speed).wake(Emitter::new(300.0))).unwrap();
        run(&mut sim, 1.0, 60.0);
        assert_close(sim.stats().bubbles.born as f64, born, 3.0);
        assert!(sim.bubbles().all(|bubble| bubble.position.z > position(&sim, submarine).z + 3.5));
    }
}

#[test]
fn none_passes_through_the_seabed_or_the_surface() {
    for (forward, stop) in [(Vec3::Y, -1.0), (Vec3::NEG_Y, -19.0)] {
        let mut sim = sim_in(Water::default().surface(0.0).seabed(-20.0));
        let submarine = sim
            .add_submarine(
                Submarine::new(Pose::at([0.0, -10.0, 0.0]).facing(forward, Vec3::Z)).radius(1.0),
            )
            .unwrap();
        sim.step(10.0).unwrap();
        assert_eq!(position(&sim, submarine).y, stop);
    }
}

#[test]
fn the_autopilot_cruises_in_open_water_near_the_origin_and_fires() {
    let mut sim = sim_in(Water::default().surface(0.0).seabed(-60.0));
    for index in 0..40_u8 {
        let (sin, cos) = f32::from(index).sin_cos();
        let pose = Pose::at([600.0 * sin, -30.0 + 10.0 * cos, 0.0])
            .facing([sin, 0.2 * cos, cos], [0.0, cos, 0.3]);
        let submarine = Submarine::new(pose)
            .autopilot(true)
            .roam(900.0 / f32::from(1 + index % 9))
            .cruise_speed(f32::from(3 + index % 14));
        sim.add_submarine(submarine.wake(None).torpedo(wakeline::Torpedo::default().trail(None)))
            .unwrap();
    }
    let mut launches = 0;
    for second in 0..1800 {
        launches += count(&run(&mut sim, 1.0, 20.0), "launch");
        for submarine in sim.submarines().filter(|_| second > 30) {
            let place = submarine.pose.position;
            assert!(
                place.length() < 1000.0
                    && (-58.0..-2.0).contains(&place.y)
                    && submarine.speed > 2.9,
                "{submarine:?}"
            );
        }
    }
    assert_close(launches as f64, 40.0 * 1800.0 / 8.0, 120.0);
}

#[test]
fn the_rate_of_fire_does_not_depend_on_the_steps() {
    for (hz, reload) in
        [(20.0, 0.0), (30.0, 0.0), (60.0, 0.0), (144.0, 0.0), (4.0, 0.0), (37.0, 0.19)]
    {
        let mut sim = Sim::new();
        let weapon = wakeline::Torpedo::default().trail(None).lifetime(1.0);
        let submarine = Submarine::default().autopilot(true).fire_interval(0.1).reload(reload);
        sim.add_submarine(submarine.wake(None).torpedo(weapon)).unwrap();
        // What comes due within the last step is fired as the next begins.
        let launches = count(&run(&mut sim, 60.0 + 1.0 / hz, hz), "launch");
        assert_close(launches as f64, 600.0, 1.0);
    }
}

#[test]
fn a_cleared_world_leaves_no_reload_to_a_new_submarine() {
    let mut sim = Sim::new();
    for reload in [1.0, 5.0] {
        sim.world_mut().clear();
        let submarine = sim.add_submarine(Submarine::default().reload(reload)).unwrap();
        sim.fire(submarine).unwrap().unwrap();
    }
    for (seconds, loaded) in [(4.9, 1), (0.1, 2)] {
        run(&mut sim, seconds, 10.0);
        let mut hardpoints = sim.world().query::<&Hardpoint>();
        assert_eq!(hardpoints.iter().filter(|hardpoint| hardpoint.is_loaded()).count(), loaded);
    }
}

#[test]
fn definitions_read_back_what_was_set() {
    let weapon = wakeline::Torpedo::default().thrust(9.0).trail(None);
    let submarine = Submarine::default().roam(50.0).nozzles([Vec3::Z]).torpedo(weapon);
    assert_eq!((submarine.get_roam(), submarine.get_nozzles()), (50.0, &[Vec3::Z][..]));
    assert_eq!(
        (submarine.get_torpedo().get_thrust(), submarine.get_torpedo().get_trail()),
        (9.0, None)
    );
    assert_eq!(submarine.get_wake(), Some(&Submarine::default_wake()));
}

#[test]
fn a_long_step_fires_no_faster_than_the_racks_reload() {
    let launches = [0.1, 60.0].map(|hz| {
        let mut sim = Sim::new();
        let submarine = Submarine::default().autopilot(true).fire_interval(0.125).reload(1.0);
        sim.add_submarine(submarine.wake(None)).unwrap();
        let events = [run(&mut sim, 20.0, hz), run(&mut sim, 0.001, 1000.0)];
        count(&events.concat(), "launch")
    });
    assert_eq!(launches, [40, 40]);
}

#[test]
fn a_slow_hull_and_a_slow_torpedo_go_their_whole_way_far_from_the_origin() {
    let mut stage = start(
        "submarine = [{ name = 's', position = [0, 0, 10000], speed = 0.2 }]
        torpedo = [{ name = 't', position = [9, 0, 10000], velocity = [0, 0, -0.2], thrust = 0 }]",
    );
    run_stage(&mut stage, 10.0, 60.0);
    // An `f32` there has steps of 1 mm.
    assert_near(place(&stage, "s"), [0.0, 0.0, 9998.0], 1e-3);
    assert_near(place(&stage, "t"), [9.0, 0.0, 9998.0], 1e-3);
}
