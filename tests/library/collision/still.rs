//! Indexing the solids that stand still, and sharing them between snapshots, changes no result.

use wakeline::glam::Vec3;
use wakeline::hecs::Entity;
use wakeline::*;

use super::model::*;
use crate::support::*;

#[derive(Clone, Hash)]
struct Health(u32);
struct Sprite;

fn empty() -> Sim {
    let mut sim = Sim::new();
    sim.register::<Health>().hashed();
    sim.leave_out::<Sprite>();
    sim
}

/// Any of the things that a game can do to a rock.
fn disturb(sim: &mut Sim, rocks: &mut Vec<Entity>, dice: &mut Dice) {
    let [rock, other] = [(); 2].map(|()| dice.pick(rocks));
    let (pose, solid) = (dice.pose(12.0), dice.solid());
    let may_write =
        |sim: &Sim| sim.world().satisfies::<&Pose>(rock) && !sim.world().satisfies::<&Static>(rock);
    match dice.between(0.0, 40.0) as u32 {
        0 => _ = sim.teleport(rock, pose),
        1 if may_write(sim) => write_pose(sim, rock, pose),
        2 if may_write(sim) => *sim.world().get::<&mut Pose>(rock).unwrap() = pose,
        3 if may_write(sim) => sim.world_mut().insert_one(rock, solid).unwrap(),
        4 => _ = sim.despawn(rock),
        5 => _ = sim.world_mut().despawn(rock),
        6 => rocks.push(sim.add_body(Body::new(pose).solid(solid)).unwrap()),
        7 => rocks.push(sim.world_mut().spawn((pose, solid, Static))),
        8 => _ = sim.world_mut().insert_one(rock, Static),
        9 => _ = sim.world_mut().remove_one::<Static>(rock),
        10 => _ = sim.world_mut().insert_one(rock, Velocity::new(Vec3::X)),
        11 => _ = sim.world_mut().remove_one::<Velocity>(rock),
        12 => _ = sim.world_mut().insert_one(rock, Health(7)),
        13 => _ = sim.world_mut().insert_one(rock, Sprite),
        14 => _ = sim.world_mut().remove_one::<Solid>(rock),
        15 => _ = sim.attach(rock, other, pose),
        16 => _ = sim.detach(rock),
        17 => sim.shift_origin(dice.within(2.0)).unwrap(),
        18 => sim.world().query::<&mut Health>().iter().for_each(|health| health.0 += 1),
        19..25 => _ = sim.world_mut(),
        _ => {}
    }
}

#[test]
fn a_simulation_goes_on_as_one_that_has_just_been_restored_does() {
    for seed in 0..12 {
        let mut dice = Dice::new(seed);
        let mut sim = empty();
        let spawn = |index: usize| {
            let rock = sim.world_mut().spawn((dice.pose(12.0), dice.solid()));
            (index % 2 < seed as usize % 3)
                .then(|| sim.world_mut().insert_one(rock, Static).unwrap());
            rock
        };
        let mut rocks: Vec<Entity> = (0..50).map(spawn).collect();
        for _ in 0..4 {
            let submarine = Submarine::new(dice.pose(9.0))
                .radius(1.0)
                .autopilot(true)
                .roam(9.0)
                .fire_interval(0.3);
            let submarine = sim.add_submarine(submarine).unwrap();
            sim.add_camera(Camera::chase(submarine).avoid(0.3)).unwrap();
        }
        let (mut snapshot, mut earlier) = (Snapshot::new(), Snapshot::new());
        let mut touches = 0;
        for step in 0..150 {
            disturb(&mut sim, &mut rocks, &mut dice);
            match step % 50 {
                30 => sim.snapshot(&mut earlier).unwrap(),
                32 | 45 => sim.restore(&earlier).unwrap(),
                _ => {}
            }
            sim.snapshot(&mut snapshot).unwrap();
            let mut fresh = empty();
            fresh.restore(&snapshot).unwrap();
            for &rock in &rocks {
                assert_eq!(fresh.pose(rock), sim.pose(rock), "seed {seed}, step {step}");
            }
            assert_eq!(
                [fresh.checksums(), snapshot.checksums()],
                [sim.checksums(); 2],
                "seed {seed}, step {step}"
            );
            let seconds = dice.pick(&[FRAME, FRAME, 0.07, 0.0]);
            sim.step(seconds).and(fresh.step(seconds)).unwrap();
            assert_eq!(fresh.checksums(), sim.checksums(), "seed {seed}, after step {step}");
            touches += count(sim.events(), "hit") + count(sim.events(), "bump");
        }
        assert!(touches > 0);
    }
}

#[test]
fn a_still_solid_acts_as_one_with_no_speed_does() {
    let [still, idle] = [false, true].map(|is_idle| {
        let mut dice = Dice::new(5);
        let mut sim = Sim::new();
        for _ in 0..300 {
            let rock = sim.add_body(Body::new(dice.pose(30.0)).solid(dice.solid())).unwrap();
            is_idle.then(|| sim.world_mut().insert_one(rock, Velocity::new(Vec3::ZERO)).unwrap());
        }
        for _ in 0..20 {
            sim.add_submarine(
                Submarine::new(dice.pose(25.0))
                    .radius(1.0)
                    .autopilot(true)
                    .roam(20.0)
                    .fire_interval(0.5),
            )
            .unwrap();
        }
        let events = run(&mut sim, 4.0, 60.0);
        assert!(count(&events, "hit") > 20 && count(&events, "bump") > 5);
        (events, sim.submarines().collect::<Vec<_>>(), youngest_first(&sim))
    });
    assert!(still == idle);
}

#[test]
fn the_checksum_and_the_difference_tell_of_one_still_solid_among_many() {
    let text =
        "body = [{ name = 'rock', count = 900, scatter = [99, 9, 99], solid = { sphere = 1 } }]";
    let [ours, theirs] = [0.0, 1.0].map(|radius| {
        let mut stage = start(text);
        run_stage(&mut stage, 0.1, 60.0);
        let mut snapshot = Snapshot::new();
        stage.sim().snapshot(&mut snapshot).unwrap();
        let rock = stage.entity("rock#500").unwrap();
        *stage.sim().world().get::<&mut Solid>(rock).unwrap() = Solid::Sphere { radius };
        run_stage(&mut stage, 0.1, 60.0);
        stage.sim().snapshot(&mut snapshot).unwrap();
        (rock, snapshot)
    });
    assert_ne!(ours.1.checksums().gameplay, theirs.1.checksums().gameplay);
    let difference = ours.1.difference(&theirs.1).unwrap();
    assert!(
        difference.entity == Some(ours.0) && difference.field.contains("Solid"),
        "{difference:?}"
    );
}
