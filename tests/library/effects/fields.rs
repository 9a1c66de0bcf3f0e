//! Fields and spin, against a fine integration of their equations.

use wakeline::glam::{DVec3, Quat, Vec3, vec3};
use wakeline::*;

use crate::support::*;

const LIFT: Vec3 = vec3(0.0, 1.5, 0.0);
const CURRENT: Vec3 = vec3(0.2, 0.0, -0.1);

fn flow(field: &Field, up: DVec3, from_centre: DVec3) -> DVec3 {
    let share =
        (1.0 - from_centre.length_squared() / f64::from(field.get_range()).powi(2)).max(0.0);
    let way = match field.get_kind() {
        FieldKind::Jet => up,
        FieldKind::Vortex => up.cross(from_centre),
        _ => -from_centre,
    };
    way * f64::from(field.get_strength()) * share * share
}

/// By the classical Runge–Kutta method, from rest.
fn integrate(start: Vec3, damping: f32, seconds: f64, water: impl Fn(f64, DVec3) -> DVec3) -> Vec3 {
    const STEP: f64 = 1e-3;
    let slope = |time: f64, [x, v]: [DVec3; 2]| {
        [v, LIFT.as_dvec3() + (CURRENT.as_dvec3() + water(time, x) - v) * f64::from(damping)]
    };
    let on = |[x, v]: [DVec3; 2], [dx, dv]: [DVec3; 2], by: f64| [x + dx * by, v + dv * by];
    let mut state = [start.as_dvec3(), DVec3::ZERO];
    for time in (0..(seconds / STEP).round() as u32).map(|index| f64::from(index) * STEP) {
        let first = slope(time, state);
        let second = slope(time + STEP / 2.0, on(state, first, STEP / 2.0));
        let third = slope(time + STEP / 2.0, on(state, second, STEP / 2.0));
        let fourth = slope(time + STEP, on(state, third, STEP));
        for (slope, weight) in [(first, 1.0), (second, 2.0), (third, 2.0), (fourth, 1.0)] {
            state = on(state, slope, STEP * weight / 6.0);
        }
    }
    state[0].as_vec3()
}

#[test]
fn each_field_and_their_sum_carry_bubbles_as_the_equations_say() {
    let jet = Field::new(FieldKind::Jet).strength(6.0).range(5.0);
    let vortex = Field::new(FieldKind::Vortex).strength(3.0).range(8.0).offset([1.0, 0.0, 0.5]);
    let sink = Field::new(FieldKind::Sink).strength(1.5).range(7.0);
    let source = sink.clone().strength(-2.0);
    let sets = [vec![&jet], vec![&vortex], vec![&sink], vec![&source], vec![&jet, &vortex, &sink]];
    let starts = [vec3(2.0, -1.0, 0.5), vec3(-3.0, -6.0, 1.0), vec3(0.3, 1.0, -4.0)];
    let pose = Pose::default().facing([0.0, 0.6, -0.8], Vec3::Y);
    for (fields, drift) in
        sets.iter().flat_map(|set| [(set, Vec3::ZERO), (set, vec3(1.5, 0.0, 0.0))])
    {
        for (damping, hz) in [(0.5, 60.0), (3.0, 60.0), (3.0, 2.0), (3.0, 240.0), (40.0, 30.0)] {
            let mut sim = sim_in(Water::default().current(CURRENT));
            let mount = sim.add_body(Body::new(pose).velocity(drift)).unwrap();
            for &field in fields {
                sim.add_field(mount, field.clone()).unwrap();
            }
            for (radius, start) in [1.0, 2.0, 3.0].into_iter().zip(starts) {
                let emitter = Emitter::new(0.0).acceleration(LIFT).damping(damping).offset(start);
                let emitter = vent(&mut sim, emitter.radius(radius));
                sim.burst(emitter, 1).unwrap();
            }
            run(&mut sim, 3.0, hz);
            assert_eq!((sim.stats().fields, sim.stats().bubbles.alive), (fields.len(), 3));
            let water = |time: f64, at: DVec3| {
                let of = |field: &&Field| {
                    let offset = field.get_offset();
                    let centre = pose.right() * offset.x - pose.forward() * offset.z;
                    flow(
                        field,
                        pose.up().as_dvec3(),
                        at - centre.as_dvec3() - drift.as_dvec3() * time,
                    )
                };
                fields.iter().map(of).sum()
            };
            for bubble in sim.bubbles() {
                let expected = integrate(starts[bubble.radius as usize - 1], damping, 3.0, water);
                let error = bubble.position.distance(expected);
                assert!(error < 0.02, "{error} m at {hz} Hz, damping {damping}, in {fields:?}");
            }
        }
    }
}

#[test]
fn a_field_out_of_reach_changes_and_costs_nothing() {
    let paths = [None, Some(40.0)].map(|distance| {
        let mut sim = Sim::new();
        vent(&mut sim, Emitter::new(500.0).spread(1.0));
        if let Some(distance) = distance {
            let drain = sim
                .world_mut()
                .spawn((Pose::at([distance, 0.0, 0.0]), Solid::Sphere { radius: 5.0 }));
            sim.add_field(drain, Field::new(FieldKind::Sink)).unwrap();
        }
        run(&mut sim, 2.0, 60.0);
        assert_eq!(sim.stats().bubbles_disturbed, 0);
        sim.bubbles().collect::<Vec<_>>()
    });
    assert!(paths[0] == paths[1] && paths[0].len() == 1000);
}

#[test]
fn a_field_can_be_changed_and_ends_with_its_parent() {
    let mut sim = Sim::new();
    let emitter = vent(&mut sim, inert(0.0).damping(50.0).lifetime(99.0));
    let fan = sim.world_mut().spawn((Pose::default(),));
    let jet = sim.add_field(fan, Field::new(FieldKind::Jet).range(1e4)).unwrap();
    sim.burst(emitter, 1).unwrap();
    let speed = |sim: &mut Sim| {
        run(sim, 1.0, 60.0);
        sim.bubbles().next().unwrap().velocity
    };
    assert_near(speed(&mut sim), Vec3::Y, 1e-3);
    sim.set_field(jet, sim.field(jet).unwrap().strength(-3.0)).unwrap();
    assert_near(speed(&mut sim), -3.0 * Vec3::Y, 1e-3);
    assert_eq!((sim.stats().fields, sim.stats().emitters), (1, 1));
    assert!(sim.set_field(emitter, Field::new(FieldKind::Jet)).is_err());
    assert!(sim.set_rate(jet, 5.0).is_err() && sim.burst(jet, 5).is_err());
    sim.world_mut().despawn(fan).unwrap();
    assert_near(speed(&mut sim), Vec3::ZERO, 1e-3);
    assert!(!sim.world().contains(jet) && sim.stats().fields == 0);
}

#[test]
fn a_body_spins_about_world_axes_at_any_rate() {
    let (spin, start) = (vec3(0.4, 2.0, -1.0), Pose::default().facing(Vec3::X, Vec3::Z));
    let turn = Quat::from_scaled_axis(spin * 4.0);
    for hz in [0.5, 60.0, 500.0] {
        let mut sim = Sim::new();
        let ours = sim.add_body(Body::new(start).spin(spin)).unwrap();
        let theirs = sim.world_mut().spawn((start, Spin::new(spin)));
        run(&mut sim, 4.0, hz);
        for pose in [ours, theirs].map(|entity| sim.pose(entity).unwrap()) {
            assert_near(pose.forward(), turn * Vec3::X, 1e-3);
            assert_near(pose.up(), turn * Vec3::Z, 1e-3);
        }
    }
}
