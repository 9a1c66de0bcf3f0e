use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use wakeline::glam::{DVec3, Vec3, dvec3};
use wakeline::{Body, EventKind, Pose, Sim, Submarine, Torpedo, Water};

use crate::support::*;

fn target(sim: &mut Sim, position: impl Into<Vec3>, radius: f32) -> wakeline::hecs::Entity {
    sim.add_body(Body::new(Pose::at(position)).radius(radius)).unwrap()
}

fn straight(position: impl Into<Vec3>, speed: f32) -> Torpedo {
    Torpedo::new(Pose::at(position)).velocity([0.0, 0.0, -speed]).max_speed(speed).trail(None)
}

#[test]
fn flight_matches_a_model_in_f64_that_turns_by_angles() {
    for (hz, turn_rate, spin) in [(60.0, 0.5, 3.0), (24.0, 1.1, -2.0), (200.0, 0.2, 0.0)] {
        let mut sim = Sim::new();
        let weapon = Torpedo::default().turn_rate(turn_rate).spin(spin).trail(None);
        let submarine = sim.add_submarine(Submarine::default().torpedo(weapon)).unwrap();
        let torpedo = sim.fire(submarine).unwrap().unwrap();
        let (mut x, mut v, mut f, mut u, h) =
            (dvec3(1.0, -0.5, 0.0), dvec3(0.0, -1.5, -5.0), DVec3::NEG_Z, DVec3::Y, 1.0 / hz);
        for step in 0..(6.0 * hz) as u32 {
            u = u.rotate_axis(f, f64::from(spin) * h);
            if f64::from(step) >= hz {
                let aim = dvec3(-x.x, -x.y, -10.0);
                f = f.rotate_axis(
                    f.cross(aim).normalize(),
                    f.angle_between(aim).min(f64::from(turn_rate) * h),
                );
                u = u.reject_from(f).normalize();
            }
            v = (v + f * 6.0 * h).clamp_length_max(20.0);
            x += v * h;
            sim.step(h).unwrap();
        }
        let state = sim.torpedo(torpedo).unwrap();
        assert_near(state.pose.position, x.as_vec3(), 2e-3);
        assert_near(state.velocity, v.as_vec3(), 1e-3);
        assert_near(state.pose.up(), u.as_vec3(), 1e-3);
        assert_close(state.age, 6.0, 1e-6);
    }
}

#[test]
fn it_sways_about_its_line_and_settles() {
    let mut sim = Sim::new();
    let submarine = sim.add_submarine(Submarine::default().wake(None)).unwrap();
    let torpedo = sim.fire(submarine).unwrap().unwrap();
    let off_line =
        |_| sim.step(FRAME).map(|()| position(&sim, torpedo).truncate().length()).unwrap();
    let distances: Vec<f32> = (0..1799).map(off_line).collect();
    assert_close(distances[..300].iter().copied().fold(0.0, f32::max), 3.17, 0.01);
    assert_close(distances[1200..].iter().copied().fold(0.0, f32::max), 0.16, 0.01);
    assert_eq!(count(&run(&mut sim, FRAME, 60.0), "expired"), 1);
}

#[test]
fn it_turns_round_when_it_faces_away_from_its_line() {
    let mut sim = Sim::new();
    let away = Torpedo::new(Pose::default().facing(Vec3::Z, Vec3::Y))
        .sight(Pose::default())
        .steer_after(0.0)
        .thrust(0.0)
        .spin(0.0);
    let torpedo = sim.launch(away).unwrap();
    sim.step(2.0).unwrap();
    assert_near(sim.pose(torpedo).unwrap().forward(), [0.0, 1.0_f32.sin(), 1.0_f32.cos()], 1e-5);
}

#[test]
fn fast_torpedoes_hit_small_targets_once_each() {
    let mut sim = Sim::new();
    let buoy = target(&mut sim, [0.0, 0.0, -50.0], 0.5);
    for offset in 0..100 {
        sim.launch(straight([0.0, 0.3, offset as f32 / 30.0], 100.0).burst(7)).unwrap();
        sim.launch(straight([0.0, 0.51, offset as f32 / 30.0], 100.0)).unwrap();
    }
    let hits: Vec<_> =
        run(&mut sim, 1.0, 30.0).into_iter().filter(|event| event.kind.name() == "hit").collect();
    assert_eq!((hits.len(), sim.stats().torpedoes, sim.stats().bubbles.born), (100, 100, 700));
    for (offset, event) in hits.iter().enumerate() {
        let EventKind::Hit { target, position, .. } = event.kind else { unreachable!() };
        assert_eq!(target, buoy);
        assert_near(position, [0.0, 0.3, -49.6], 1e-3);
        assert_close(event.time, (49.6 + offset as f64 / 30.0) / 100.0, 1e-5);
    }
}

#[test]
fn it_hits_the_first_thing_on_its_path_but_never_its_launcher() {
    let mut sim = Sim::new();
    let submarine = sim.add_submarine(Submarine::default().radius(4.0)).unwrap();
    sim.fire(submarine).unwrap();
    assert_eq!(count(&run(&mut sim, 2.0, 60.0), "hit"), 0);

    let [_, near, _] = [(-30.0, 1.0), (-20.0, 1.0), (-10.0, 0.0)]
        .map(|(z, radius)| target(&mut sim, [100.0, 0.0, z], radius));
    sim.launch(straight([100.0, 0.0, 0.0], 2000.0)).unwrap();
    sim.step(0.05).unwrap();
    assert!(matches!(sim.events()[1].kind, EventKind::Hit { target, .. } if target == near));
    assert_eq!(sim.events().len(), 2);
}

#[test]
fn it_ends_on_the_seabed_at_the_instant_it_touches() {
    let mut sim = sim_in(Water::default().seabed(-7.0));
    sim.launch(Torpedo::default().velocity([3.0, -4.0, 0.0]).thrust(0.0)).unwrap();
    sim.step(5.0).unwrap();
    let EventKind::Grounded { position, .. } = sim.events()[1].kind else {
        panic!("{:?}", sim.events())
    };
    assert_near(position, [5.25, -7.0, 0.0], 1e-4);
    assert_close(sim.events()[1].time, 1.75, 1e-5);
    assert_eq!(sim.world().len(), 0);
}

#[test]
fn the_broad_phase_finds_what_testing_every_pair_finds_at_a_fraction_of_the_cost() {
    let hash = |key: (u32, u32, u8)| BuildHasherDefault::<DefaultHasher>::default().hash_one(key);
    let scatter = |index: u32, salt: u32| {
        Vec3::from([0, 1, 2].map(|axis| (hash((index, salt, axis)) % 20_000) as f32 / 100.0))
    };
    let spheres: Vec<(Vec3, f32)> = (0..1000)
        .map(|index| {
            (
                scatter(index, 0),
                [0.5, 2.0, 3.0, 0.1, 14.0][index as usize % if index < 20 { 5 } else { 4 }],
            )
        })
        .collect();
    let starts: Vec<Vec3> = (0..3000).map(|index| scatter(index, 1)).collect();
    let mut sim = Sim::new();
    spheres.iter().for_each(|&(centre, radius)| _ = target(&mut sim, centre, radius));
    starts.iter().for_each(|&start| _ = sim.launch(straight(start, 30.0).burst(0)).unwrap());
    let hits = count(&run(&mut sim, 1.0, 60.0), "hit");
    let touches = |start: &Vec3, (centre, radius): &(Vec3, f32)| {
        start.with_z(centre.z.clamp(start.z - 30.0, start.z)).distance(*centre) <= *radius
    };
    assert_eq!(
        hits,
        starts.iter().filter(|start| spheres.iter().any(|sphere| touches(start, sphere))).count()
    );
    assert!(hits > 100 && sim.stats().hit_candidates < 5 * 3000, "{hits} {:?}", sim.stats());
}

#[test]
fn a_new_sighting_line_steers_a_torpedo_in_flight() {
    let mut sim = Sim::new();
    let torpedo = sim.launch(Torpedo::default().trail(None)).unwrap();
    sim.step(2.0).unwrap();
    let line = Pose::at([5.0, 3.0, 0.0]);
    sim.set_sight(torpedo, line).unwrap();
    assert_eq!(sim.torpedo(torpedo).unwrap().sight, line);
    sim.step(27.0).unwrap();
    assert_near(position(&sim, torpedo).with_z(0.0), line.position, 0.5);
    sim.step(2.0).unwrap();
    assert!(sim.set_sight(torpedo, line).unwrap_err().to_string().starts_with("`torpedo`"));
}
