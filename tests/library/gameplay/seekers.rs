//! What seekers and fuses see, when locks end, duds, and what a hit tells.

use wakeline::glam::{Vec3, vec3};
use wakeline::hecs::Entity;
use wakeline::*;

use crate::support::*;

/// A torpedo that stays at the origin and looks all round.
fn watcher() -> Torpedo {
    Torpedo::default()
        .guidance(Guidance::Homing)
        .thrust(0.0)
        .steer_after(0.0)
        .seeker_degrees(180.0)
        .trail(None)
}

fn buoy(sim: &mut Sim, position: [f32; 3], signature: f32) -> Entity {
    sim.add_body(Body::new(Pose::at(position)).radius(1.0).signature(signature)).unwrap()
}

fn wall(z: f32) -> Body {
    Body::new(Pose::at(Vec3::Z * z)).solid(Solid::Box { half_extents: vec3(5.0, 5.0, 0.1) })
}

fn lock_after_a_look(sim: &mut Sim, torpedo: Entity) -> Option<Entity> {
    run(sim, 0.15, 60.0);
    sim.torpedo(torpedo).unwrap().target
}

#[test]
fn a_seeker_picks_the_least_distance_squared_over_signature_among_many() {
    let (mut sim, mut random) = (Sim::new(), seeded(8));
    let mut targets = Vec::new();
    for index in 0..800 {
        let (at, signature) =
            (vec3(random(), random(), random()) * 300.0, [0.0, 0.2, 1.0, 1.0, 9.0][index % 5]);
        targets.push((buoy(&mut sim, at.into(), signature), at, signature));
    }
    let mut expected = Vec::new();
    for _ in 0..300 {
        let eye = vec3(random(), random(), random()) * 300.0;
        let heard = targets
            .iter()
            .filter(|(_, at, signature)| *signature > 0.0 && at.distance(eye) <= 50.0);
        let best =
            heard.min_by_key(|(_, at, signature)| (at.distance_squared(eye) / signature).to_bits());
        let torpedo =
            sim.launch(watcher().pose(Pose::at(eye)).seeker_range(50.0).arm_after(9.0)).unwrap();
        expected.push((torpedo, best.map(|best| best.0)));
    }
    sim.step(FRAME).unwrap();
    expected
        .into_iter()
        .for_each(|(torpedo, target)| assert_eq!(sim.torpedo(torpedo).unwrap().target, target));
}

#[test]
fn a_solid_hides_a_target_but_its_own_hull_and_the_launchers_do_not() {
    for speed in [0.0, 0.01] {
        let mut sim = Sim::new();
        let hull = Solid::Sphere { radius: 3.0 };
        let boat = sim
            .add_submarine(Submarine::default().speed(0.0).solid(hull).torpedo(watcher()))
            .unwrap();
        let near = buoy(&mut sim, [0.0, 0.0, -20.0], 1.0);
        let far =
            sim.add_body(Body::new(Pose::at(Vec3::X * 50.0)).radius(1.0).solid(hull)).unwrap();
        let wall = sim.add_body(wall(-10.0).velocity(Vec3::X * speed)).unwrap();
        for (expected, is_last) in [(far, false), (near, true)] {
            assert_eq!(sim.seek(boat), Some(expected));
            let torpedo = sim.launch(watcher().launcher(boat)).unwrap();
            assert_eq!(lock_after_a_look(&mut sim, torpedo), Some(expected));
            if !is_last {
                sim.despawn(wall).unwrap();
            }
        }
    }
}

#[test]
fn a_decoy_draws_a_reacquiring_seeker_at_half_the_score() {
    for (reacquire, signature, is_drawn) in
        [(true, 8.1, true), (true, 7.9, false), (false, 99.0, false)]
    {
        for is_given in [false, true] {
            let mut sim = Sim::new();
            let prey = buoy(&mut sim, [0.0, 0.0, -20.0], 1.0);
            let torpedo = if is_given { watcher().target(prey) } else { watcher() };
            let torpedo = sim.launch(torpedo.reacquire(reacquire)).unwrap();
            assert_eq!(lock_after_a_look(&mut sim, torpedo), Some(prey));
            let decoy = buoy(&mut sim, [40.0, 0.0, 0.0], signature);
            assert_eq!(count(&run(&mut sim, 1.0, 60.0), "lock"), usize::from(is_drawn));
            assert_eq!(
                sim.torpedo(torpedo).unwrap().target,
                Some(if is_drawn { decoy } else { prey })
            );
        }
    }
}

#[test]
fn only_a_lock_that_was_found_ends_with_the_target_component() {
    let mut sim = Sim::new();
    let prey = buoy(&mut sim, [0.0, 0.0, -20.0], 1.0);
    let torpedoes = [watcher(), watcher().target(prey)].map(|torpedo| sim.launch(torpedo).unwrap());
    run(&mut sim, 0.2, 60.0);
    sim.world_mut().remove_one::<Target>(prey).unwrap();
    assert_eq!(count(&run(&mut sim, 0.5, 60.0), "lock_lost"), 1);
    assert_eq!(torpedoes.map(|torpedo| sim.torpedo(torpedo).unwrap().target), [None, Some(prey)]);
}

#[test]
fn a_teleport_out_of_range_ends_the_locks_that_were_made_before_it() {
    let mut sim = Sim::new();
    let ship = body(&mut sim, [0.0, 0.0, -500.0], Vec3::ZERO);
    let mast = buoy(&mut sim, [0.0; 3], 1.0);
    sim.attach(mast, ship, Pose::default()).unwrap();
    let mut torpedoes = [
        watcher().target(ship),
        watcher().target(mast),
        watcher().target(ship).seeker_range(700.0),
    ]
    .map(|torpedo| sim.launch(torpedo).unwrap())
    .to_vec();
    assert_eq!(count(&run(&mut sim, 0.2, 60.0), "lock_lost"), 0);
    sim.teleport(ship, Pose::at([0.0, 0.0, -600.0])).unwrap();
    torpedoes.push(sim.launch(watcher().target(ship)).unwrap());
    let mut resumed = Sim::new();
    resumed.resume(&sim.save().unwrap()).unwrap();
    for sim in [&mut sim, &mut resumed] {
        assert_eq!(count(&run(sim, 0.5, 60.0), "lock_lost"), 2);
        let targets: Vec<_> =
            torpedoes.iter().map(|&torpedo| sim.torpedo(torpedo).unwrap().target).collect();
        assert_eq!(targets, [None, None, Some(ship), Some(ship)]);
    }
}

#[test]
fn a_fuse_does_not_reach_through_a_solid() {
    for (has_wall, hits) in [(false, 1), (true, 0)] {
        let mut sim = Sim::new();
        buoy(&mut sim, [0.0, 0.0, -4.0], 1.0);
        if has_wall {
            sim.add_body(wall(-2.0)).unwrap();
        }
        let pose = Pose::at(Vec3::X * -20.0).facing(Vec3::X, Vec3::Y);
        sim.launch(Torpedo::new(pose).fuse(5.0)).unwrap();
        assert_eq!(count(&run(&mut sim, 5.0, 60.0), "hit"), hits);
    }
}

#[test]
fn an_unarmed_torpedo_is_a_dud_on_a_solid_and_is_replaced() {
    for hz in [5.0, 60.0] {
        let mut stage = start(
            "body = [{ name = 'w', position = [0, 0, -10], solid = { box = [50, 50, 2] } },
                     { position = [0, 0, -60], radius = 2 }]
             torpedo = [{ arm_after = 30, replace = true, trail = { rate = 0 } }]",
        );
        let events = run_stage(&mut stage, 10.0, hz);
        let dud = events.iter().find(|event| event.kind.name() == "dud").unwrap();
        let EventKind::Dud { target, position, .. } = dud.kind else { unreachable!() };
        assert_near(position, [0.0, 0.0, -8.0], 1e-3);
        assert_eq!((Some(target), stage.sim().stats().torpedoes), (stage.entity("w"), 1));
        assert_eq!((count(&events, "hit"), stage.sim().stats().bubbles.born), (0, 0));
    }
}

#[test]
fn a_level_shot_clears_the_ground_and_keeps_its_push_where_there_is_room() {
    let flat = Terrain::new([9.0; 2], &[0.0; 4], 2).unwrap();
    for (hz, guidance) in
        [(20.0, Guidance::Line), (144.0, Guidance::Line), (60.0, Guidance::Homing)]
    {
        for index in 0..24_u8 {
            let (depth, speed, is_terrain) =
                (0.8 + 0.5 * f32::from(index), f32::from(index % 3) * 7.0, index % 2 == 0);
            let mut sim = sim_in(Water::default().seabed(if is_terrain { -99.0 } else { -depth }));
            sim.set_terrain(is_terrain.then(|| flat.clone().position([0.0, -depth, 0.0]))).unwrap();
            let boat = Submarine::default()
                .speed(speed)
                .torpedo(Torpedo::default().guidance(guidance).trail(None));
            let boat = sim.add_submarine(boat.wake(None)).unwrap();
            let torpedo = sim.fire(boat).unwrap().unwrap();
            let push = -sim.velocity(torpedo).unwrap().y;
            assert!(
                push > 0.0
                    && (push == 1.5 || depth < if guidance == Guidance::Line { 5.0 } else { 11.0 }),
                "{push} at {depth}"
            );
            let events = run(&mut sim, 31.0, hz);
            assert_eq!(count(&events, "expired"), 1, "{depth} m at {hz} Hz: {events:?}");
        }
    }
}

#[test]
fn a_hit_tells_its_launcher_team_tag_and_normal() {
    let round = Body::new(Pose::at([1.0, -3.5, -30.0])).radius(5.0);
    let slanted = wall(-30.0).pose(Pose::at([0.0, 0.0, -30.0]).facing([0.6, 0.0, -0.8], Vec3::Y));
    for (thing, expected) in [(round, [0.0, 0.6, 0.8]), (slanted, [-0.6, 0.0, 0.8])] {
        let mut sim = Sim::new();
        sim.add_body(thing).unwrap();
        let weapon = Torpedo::default().separation(0.0).turn_rate(0.0);
        let boat =
            sim.add_submarine(Submarine::default().team(3).speed(0.0).torpedo(weapon)).unwrap();
        let torpedo = sim.fire(boat).unwrap().unwrap();
        sim.set_tag(torpedo, u64::MAX - 1).unwrap();
        sim.despawn(boat).unwrap();
        let EventKind::Hit { launcher, team, tag, normal, .. } =
            run(&mut sim, 5.0, 60.0).last().unwrap().kind
        else {
            panic!("no hit")
        };
        assert_eq!((launcher, team, tag), (Some(boat), 3, u64::MAX - 1));
        assert_near(normal, expected, 1e-3);
    }
}

#[test]
fn a_torpedo_that_ends_within_a_step_has_a_pose_until_its_end() {
    for step in [0.04, 0.4] {
        let mut sim = Sim::new();
        sim.add_body(wall(-0.1 - 15.0 * step)).unwrap();
        let torpedo = sim.launch(Torpedo::default().velocity([0.0, 0.0, -20.0])).unwrap();
        sim.step(step).unwrap();
        let mut resumed = Sim::new();
        resumed.resume(&sim.save().unwrap()).unwrap();
        for (sim, fraction) in [(&sim, 0.0), (&sim, 0.3), (&resumed, 0.74)] {
            let [(entity, pose)] = sim.ending_torpedoes(fraction).collect::<Vec<_>>()[..] else {
                panic!("{fraction}")
            };
            assert_eq!(entity, torpedo);
            assert_near(pose.position, Vec3::NEG_Z * 20.0 * step * fraction, 1e-3);
        }
        assert_eq!(sim.ending_torpedoes(0.76).count(), 0);
        sim.step(step).unwrap();
        assert_eq!(sim.ending_torpedoes(0.0).count(), 0);
    }
}
