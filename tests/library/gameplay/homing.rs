//! Homing torpedoes and their seekers.

use std::f32::consts::TAU;

use wakeline::glam::{DVec3, Quat, Vec3, dvec3, vec3};
use wakeline::hecs::Entity;
use wakeline::*;

use crate::support::*;

fn homing(pose: Pose) -> Torpedo {
    Torpedo::new(pose).guidance(Guidance::Homing).trail(None).burst(0)
}

fn buoy(sim: &mut Sim, position: impl Into<Vec3>, team: u16) -> Entity {
    sim.add_body(Body::new(Pose::at(position)).radius(1.0).team(team)).unwrap()
}

fn locks(events: &[Event]) -> Vec<(&'static str, Entity)> {
    let lock = |event: &Event| match event.kind {
        EventKind::Lock { target, .. } | EventKind::LockLost { target, .. } => {
            Some((event.kind.name(), target))
        }
        _ => None,
    };
    events.iter().filter_map(lock).collect()
}

#[test]
fn the_default_torpedo_hits_97_percent_of_turning_spheres() {
    for hz in [20.0, 60.0, 144.0] {
        let (mut sim, mut random) = (Sim::new(), seeded(13));
        let mut spheres = Vec::new();
        for index in 0..300_u16 {
            // Each pair has its own stretch of water.
            let start = vec3(f32::from(index % 18), 0.0, f32::from(index / 18)) * 1500.0;
            let bearing = Quat::from_rotation_z(TAU * random())
                * Quat::from_rotation_x(40_f32.to_radians() * random());
            let position = start + bearing * Vec3::NEG_Z * (100.0 + 200.0 * random());
            let heading =
                Quat::from_rotation_y(TAU * random()) * Quat::from_rotation_x(random() - 0.5);
            let sphere = sim.world_mut().spawn((Pose::at(position), Target::new(1.5)));
            spheres.push((sphere, heading * Vec3::NEG_Z * 10.0 * random(), 0.2 * random() - 0.1));
            sim.launch(homing(Pose::at(start)).target(sphere)).unwrap();
        }
        let mut hits = 0;
        for _ in 0..30 * hz as usize {
            for (sphere, velocity, turn_rate) in &mut spheres {
                *velocity = Quat::from_rotation_y(*turn_rate / hz as f32) * *velocity;
                sim.world_mut().query_one_mut::<&mut Pose>(*sphere).unwrap().position +=
                    *velocity / hz as f32;
            }
            hits += count(&run(&mut sim, 1.0 / hz, hz), "hit");
        }
        assert!(hits >= 291, "{hits} of 300 at {hz} Hz");
    }
}

#[test]
fn homing_matches_a_model_in_f64() {
    for (hz, thrust, target_velocity) in
        [(60.0, 6.0, dvec3(7.0, 1.0, 0.0)), (20.0, 11.0, dvec3(-30.0, 0.0, 3.0))]
    {
        let (mut sim, mut prey) = (Sim::new(), dvec3(40.0, 20.0, -200.0));
        let target = body(&mut sim, prey.as_vec3(), target_velocity.as_vec3());
        let torpedo =
            sim.launch(homing(Pose::default()).thrust(thrust as f32).target(target)).unwrap();
        let (mut x, mut v, mut f, h) = (DVec3::ZERO, DVec3::ZERO, DVec3::NEG_Z, 1.0 / hz);
        let mut t = 0.0_f64;
        for step in 0..(8.0 * hz) as u32 {
            let top = (400.0 - v.reject_from(f).length_squared()).max(0.0).sqrt();
            let free = ((top - v.dot(f)) / thrust).clamp(0.0, t);
            let z = thrust * top / 400.0 * (t - free);
            let [decay, first, second] =
                [1.0 - z / 3.0, (t - free) * (1.0 + z / 6.0), (t - free).powi(2) * (0.5 + z / 6.0)]
                    .map(|numerator| numerator / (1.0 + 2.0 * z / 3.0 + z * z / 6.0));
            let gap = prey - x + target_velocity * t - v * (free + first);
            let (reach, rate) =
                (thrust * (free * free / 2.0 + free * first + second), target_velocity - v * decay);
            let closing = thrust * (free * decay + first) - rate.dot(gap.normalize());
            let change = ((gap.length() - reach) / closing.max(5.001)).max(-t / 2.0);
            t = ((t + change).min(30.0 - f64::from(step) * h) - h).max(0.0);
            if f64::from(step) >= hz {
                let aim = gap + rate * change;
                f = f.rotate_axis(f.cross(aim).normalize(), f.angle_between(aim).min(0.5 * h));
            }
            v = (v + f * thrust * h).clamp_length_max(20.0);
            (x, prey) = (x + v * h, prey + target_velocity * h);
            sim.step(h).unwrap();
        }
        assert_near(position(&sim, torpedo), x.as_vec3(), 0.01);
        assert_near(sim.velocity(torpedo).unwrap(), v.as_vec3(), 0.01);
    }
}

#[test]
fn seekers_lock_what_testing_every_pair_would() {
    let (mut sim, mut random) = (Sim::new(), seeded(3));
    let mut point = move || vec3(random(), random(), random()) * 400.0 - 200.0;
    let targets: Vec<_> = (0..1500).map(|index| (point(), index % 4)).collect();
    let entities: Vec<_> = targets.iter().map(|&(at, team)| buoy(&mut sim, at, team)).collect();
    let mut expected = Vec::new();
    for index in 0..600_u16 {
        let (pose, team) = (Pose::at(point()).facing(point(), point()), index % 3);
        let (range, degrees) =
            ([30.0, 90.0, 900.0][index as usize / 3 % 3], f32::from(index % 37 * 5));
        let seen = targets.iter().zip(&entities).filter(|&(&(at, its_team), _)| {
            let is_in_cone =
                (at - pose.position).angle_between(pose.forward()) <= degrees.to_radians();
            is_in_cone && at.distance(pose.position) <= range && (team == 0 || team != its_team)
        });
        let nearest = seen.min_by_key(|((at, _), _)| at.distance(pose.position).to_bits());
        let torpedo = homing(pose).seeker_range(range).seeker_degrees(degrees).team(team);
        let torpedo = sim.launch(torpedo.steer_after(0.0).arm_after(9.0)).unwrap();
        expected.push((torpedo, nearest.map(|(_, &entity)| entity)));
    }
    let events = run(&mut sim, FRAME, 60.0);
    assert!(
        expected.iter().all(|&(torpedo, target)| sim.torpedo(torpedo).unwrap().target == target)
    );
    assert_eq!(count(&events, "lock"), expected.iter().filter(|pair| pair.1.is_some()).count());
    assert!((300..590).contains(&count(&events, "lock")));
}

#[test]
fn a_seeker_passes_over_its_launcher_and_team_and_looks_again_when_its_target_goes() {
    let mut sim = Sim::new();
    let weapon = homing(Pose::default()).seeker_degrees(180.0);
    let submarine = Submarine::default().radius(2.0).team(1).torpedo(weapon).wake(None);
    let submarine = sim.add_submarine(submarine).unwrap();
    let decoy = buoy(&mut sim, Vec3::ZERO, 0);
    sim.attach(decoy, submarine, Pose::at([0.0, 0.0, -12.0])).unwrap();
    let [_friend, first, twin] =
        [(-50.0, 1), (-200.0, 2), (-200.0, 0)].map(|(z, team)| buoy(&mut sim, [9.0, 0.0, z], team));
    assert_eq!(sim.seek(submarine), Some(first));

    let torpedo = sim.fire(submarine).unwrap().unwrap();
    assert_eq!(locks(&run(&mut sim, 1.0, 60.0)), []);
    assert_eq!(locks(&run(&mut sim, FRAME, 60.0)), [("lock", first)]);
    buoy(&mut sim, [30.0, 0.0, -150.0], 2);
    assert_eq!(locks(&run(&mut sim, 1.0, 60.0)), []);
    sim.retarget(torpedo, twin).unwrap();
    sim.world_mut().despawn(twin).unwrap();
    let nearer = buoy(&mut sim, [0.0, 3.0, -130.0], 0);
    assert_eq!(nearer.id(), twin.id());
    let events = run(&mut sim, 7.0, 60.0);
    assert_eq!(locks(&events), [("lock", twin), ("lock_lost", twin), ("lock", nearer)]);
    assert!(
        matches!(events.last().unwrap().kind, EventKind::Hit { target, .. } if target == nearer)
    );
}

#[test]
fn a_seeker_sees_within_a_tenth_of_a_second_and_runs_on_when_it_has_nothing() {
    let mut sim = Sim::new();
    let lure = buoy(&mut sim, [100.0, 0.0, -100.0], 0);
    let torpedo = sim.launch(homing(Pose::default()).target(lure)).unwrap();
    run(&mut sim, 4.0, 60.0);
    sim.despawn(lure).unwrap();
    let line = sim.pose(torpedo).unwrap();
    run(&mut sim, 20.0, 60.0);
    let sight = sim.torpedo(torpedo).unwrap().sight;
    assert_eq!((sight.position, sight.forward()), (line.position, line.forward()));
    let ahead = sim.pose(torpedo).unwrap().transform_point([0.0, 0.0, -90.0]);
    let next = buoy(&mut sim, ahead, 0);
    assert_eq!(locks(&run(&mut sim, 0.1 + FRAME, 60.0)), [("lock", next)]);
}

#[test]
fn no_speed_no_thrust_and_a_target_on_top_all_stay_finite() {
    let mut sim = Sim::new();
    for velocity in [Vec3::ZERO, Vec3::X * 1e6] {
        let target = body(&mut sim, Vec3::ZERO, velocity);
        for thrust in [0.0, 1e-30, 6.0] {
            sim.launch(homing(Pose::default()).steer_after(0.0).thrust(thrust).target(target))
                .unwrap();
        }
    }
    run(&mut sim, 2.0, 60.0);
    assert_eq!(sim.stats().torpedoes, 6);
    assert_sound(&sim);
    let stale = sim.torpedoes().next().unwrap();
    sim.despawn(stale.target.unwrap()).unwrap();
    for refusal in [
        sim.launch(Torpedo::default().target(stale.target.unwrap())).map(drop),
        sim.retarget(stale.entity, stale.entity),
    ] {
        assert!(refusal.unwrap_err().to_string().starts_with("`target`"));
    }
}

#[test]
fn a_scene_aims_fires_at_and_retargets_by_name() {
    let mut stage = start(
        "body = [{ name = 'prey', count = 2, position = [-30, 0, -150], spacing = [60, 0, 0], radius = 2 },
                 { name = 'crab', position = [0, -40, -160], velocity = [3, 0, 0], radius = 2 }]
         submarine = [{ name = 'sub', position = [0, 9, 0] }]
         torpedo = [{ name = 't', count = 3, target = 'prey' }]
         action = [{ at = 2, do = 'retarget', on = 't#3', target = 'crab' },
                   { at = 6, do = 'fire', on = 'sub', target = 'prey#2' }]",
    );
    let events = run_stage(&mut stage, 20.0, 60.0);
    let hit = events.iter().filter_map(|event| match event.kind {
        EventKind::Hit { target, .. } => Some(target),
        _ => None,
    });
    let expected = ["prey#1", "prey#2", "crab", "prey#2"].map(|name| stage.entity(name).unwrap());
    assert_eq!((hit.collect::<Vec<_>>(), count(&events, "lock")), (expected.to_vec(), 5));
}

#[test]
fn the_fleets_of_hunt_keep_fighting_and_never_lock_their_own() {
    let mut stage = Stage::new(&built_in("hunt"), Load::default().bubbles(0)).unwrap();
    for minute in 0..5 {
        let events = run_stage(&mut stage, 60.0, 30.0);
        let team =
            |entity| stage.sim().world().get::<&Target>(entity).map_or(0, |target| target.team);
        let (mut launchers, mut hits_on) = (std::collections::HashMap::new(), [0; 3]);
        for event in events {
            match event.kind {
                EventKind::Launch { torpedo, launcher, .. } => {
                    _ = launchers.insert(torpedo, team(launcher.unwrap()))
                }
                EventKind::Lock { torpedo, target, .. } => {
                    assert_ne!(launchers.get(&torpedo), Some(&team(target)))
                }
                EventKind::Hit { target, .. } => hits_on[team(target) as usize] += 1,
                _ => {}
            }
        }
        assert!(hits_on[1] >= 8 && hits_on[2] >= 8, "{hits_on:?} in minute {minute}");
    }
}

#[test]
fn a_bad_value_gets_its_line_and_key() {
    let prelude = "body = [{ name = 'b' }]\ncamera = [{ name = 'c', view = 'fixed' }]\n";
    for (text, words) in [
        ("[[torpedo]]\nguidance = 'hunting'", "`guidance` must be one of line, homing"),
        ("[[torpedo]]\nseeker_degrees = 181", "`seeker_degrees` must be from 0.0 to 180.0"),
        ("[[torpedo]]\nfuse = -1", "`fuse` must be"),
        ("[[torpedo]]\nteam = 1.5", "`team` must be a whole number"),
        ("[[torpedo]]\ntarget = 'nobody'", "`target` is \"nobody\""),
        ("[[torpedo]]\nguidance = 'line'\ntarget = 'b'", "`guidance` must be \"homing\""),
        ("[[submarine]]\ntorpedo = { target = 'b' }", "`target` is not a key"),
        ("[[submarine]]\nsolid = { sphere = -1 }", "`solid` must be from"),
        ("[[submarine]]\nsolid = { capsule = [1] }", "`capsule` must be a radius and a length"),
        ("[[submarine]]\nsolid = { sphere = 1, box = [1, 1, 1] }", "`solid` must have just one"),
        ("[[action]]\nto = 'b'\nat = 0\ndo = 'blend'\non = 'c'", "this action needs a camera"),
        ("[[action]]\nover = -1\nat = 0\ndo = 'blend'\non = 'c'\nto = 'c'", "`over` must be"),
        (
            "[[action]]\nfov_degrees = 0\nat = 0\ndo = 'set_camera'\non = 'c'",
            "`fov_degrees` must be",
        ),
        ("[[action]]\non = 'b'\nat = 0\ndo = 'retarget'", "this action needs a torpedo"),
    ] {
        let error = Scene::parse(format!("{prelude}{text}")).unwrap_err();
        assert!(error.line() == Some(4) && error.to_string().contains(words), "{error}");
    }
    for key in ["look_ahead", "turn_rate", "dead_zone", "soft_bounds", "avoid", "shake"] {
        let error = Scene::parse(format!("[[camera]]\nview = 'fixed'\n{key} = -1")).unwrap_err();
        assert!(
            error.line() == Some(3) && error.to_string().contains(&format!("`{key}` must")),
            "{error}"
        );
    }
}
