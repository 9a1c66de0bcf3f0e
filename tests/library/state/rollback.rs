//! What peers must agree on, and restores that must not be refused.

use std::hash::{Hash, Hasher};

use proptest::prelude::*;
use wakeline::glam::Vec3;
use wakeline::hecs::Entity;
use wakeline::*;

use crate::strategies::config;
use crate::support::*;

struct Mesh;

/// Five targets that a torpedo touches at the same instant. A client has effects that have used up
/// ids, and gives the second target a component that snapshots leave out.
fn peer(is_client: bool, places: [[f32; 3]; 5]) -> (Sim, [Entity; 5]) {
    let mut sim = Sim::new();
    sim.leave_out::<Mesh>();
    let ship = body(&mut sim, Vec3::ZERO, Vec3::ZERO);
    let emitters = (0..if is_client { 3 } else { 0 }).map(|_| sim.add_emitter(ship, inert(1.0)));
    let emitters: Vec<Entity> = emitters.map(Result::unwrap).collect();
    emitters.into_iter().for_each(|emitter| sim.despawn(emitter).unwrap());
    let world = sim.world_mut();
    let targets = places.map(|place| world.spawn((Pose::at(place), Target::new(2.0))));
    if is_client {
        world.insert_one(targets[1], Mesh).unwrap();
    }
    (sim, targets)
}

/// Which of the targets each of five torpedoes hits, if each target goes when it is hit.
fn order_of_hits(sim: &mut Sim, targets: [Entity; 5]) -> [usize; 5] {
    targets.map(|_| {
        sim.launch(Torpedo::default().trail(None).spin(0.0).velocity([0.0, 0.0, -20.0])).unwrap();
        let events = run(sim, 1.0, 20.0);
        let hit = events.iter().find_map(|event| match event.kind {
            EventKind::Hit { target, .. } => Some(target),
            _ => None,
        });
        sim.despawn(hit.unwrap()).unwrap();
        targets.iter().position(|&target| Some(target) == hit).unwrap()
    })
}

#[test]
fn a_component_that_is_left_out_changes_no_checksum_and_no_tie() {
    let around = [
        [1.0, 0.0, -9.0],
        [0.0, 1.0, -9.0],
        [-1.0, 0.0, -9.0],
        [0.0, -1.0, -9.0],
        [1.0, 0.0, -9.0],
    ];
    for places in [around, [[0.0, 0.0, -9.0]; 5]] {
        let mut peers = vec![peer(false, places), peer(true, places)];
        #[cfg(feature = "save")]
        {
            let mut resumed = Sim::new();
            resumed.resume(&peers[1].0.save().unwrap()).unwrap();
            peers.push((resumed, peers[1].1));
        }
        let checksums = peers.iter_mut().map(|(sim, targets)| {
            let before = sim.checksums().gameplay;
            sim.step(FRAME).unwrap();
            let after = sim.checksums().gameplay;
            assert_eq!(order_of_hits(sim, *targets), [0, 1, 2, 3, 4]);
            [before, after, sim.checksums().gameplay]
        });
        assert_eq!(checksums.collect::<std::collections::HashSet<_>>().len(), 1);
    }
}

#[test]
fn peers_agree_on_checksums_when_new_entities_take_ids_that_were_freed_in_the_same_frame() {
    let checksums = [false, true].map(|is_client| {
        let (mut sim, old) = peer(false, [[0.0; 3]; 5]);
        sim.step(FRAME).unwrap();
        let world = sim.world_mut();
        old.into_iter().for_each(|target| world.despawn(target).unwrap());
        let new =
            [1.0, 2.0, 3.0, 4.0].map(|x| world.spawn((Pose::at([x, 0.0, 0.0]), Target::new(x))));
        if is_client {
            world.insert_one(new[1], Mesh).unwrap();
        }
        sim.step(FRAME).unwrap();
        sim.checksums().gameplay
    });
    assert_eq!(checksums[0], checksums[1]);
}

#[test]
fn peers_agree_when_only_one_frees_an_id_that_a_new_entity_takes() {
    let checksums = [false, true].map(|is_client| {
        let mut sim = Sim::new();
        let label = is_client.then(|| sim.world_mut().spawn((Mesh,)));
        sim.step(FRAME).unwrap();
        let world = sim.world_mut();
        for x in 0..6 {
            let target = (Pose::at([(x * 5 % 6) as f32, 0.0, 0.0]), Target::new(1.0));
            let entity = world.spawn(target);
            if x % 2 == 0 {
                world.insert_one(entity, "enemy").unwrap();
            }
            if let (2, Some(label)) = (x, label) {
                world.despawn(label).unwrap();
            }
        }
        let before = sim.checksums().gameplay;
        sim.step(FRAME).unwrap();
        (before, sim.checksums().gameplay)
    });
    assert_eq!(checksums[0], checksums[1]);
}

fn gameplay_with<T: hecs::Component + Clone + Hash>(component: T) -> u64 {
    let mut sim = Sim::new();
    sim.register::<T>().hashed();
    sim.world_mut().spawn((component,));
    sim.checksums().gameplay
}

#[cfg(feature = "save")]
#[test]
fn saving_a_component_changes_no_checksum() {
    let mut sim = Sim::new();
    sim.register::<(u32,)>().hashed().saved("hp");
    sim.world_mut().spawn(((7_u32,),));
    assert_eq!(sim.checksums().gameplay, gameplay_with((7_u32,)));
}

/// Hashes as a `Vec<usize>` and a `Vec<isize>` do on a target with words of 32 or of 64 bits.
#[derive(Clone)]
struct Indices {
    is_narrow: bool,
    values: Vec<i64>,
}

impl Hash for Indices {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.is_narrow {
            true => self.values.iter().map(|&value| value as i32).collect::<Vec<_>>().hash(state),
            false => self.values.hash(state),
        }
    }
}

#[test]
fn a_list_of_usize_hashes_alike_for_any_width_of_word() {
    let checksum =
        |is_narrow, values: &[i64]| gameplay_with(Indices { is_narrow, values: values.to_vec() });
    let lists: [&[i64]; 6] = [&[], &[0], &[1, 0], &[0, 1], &[5, -1, 3_000_000_000], &[0, 0]];
    let wide = lists.map(|values| checksum(false, values));
    assert_eq!(lists.map(|values| checksum(true, values)), wide);
    let all = wide.into_iter().chain([checksum(false, &[1 << 32])]);
    assert_eq!(all.collect::<std::collections::HashSet<_>>().len(), 7);
}

#[test]
fn a_camera_takes_no_id_that_a_snapshot_needs() {
    for count in [2048, 20_000] {
        let (mut sim, mut snapshot) = (Sim::new(), Snapshot::new());
        (0..count).for_each(|_| _ = sim.launch(Torpedo::default().lifetime(0.04)).unwrap());
        sim.snapshot_gameplay(&mut snapshot).unwrap();
        sim.step(0.05).unwrap();
        let cameras = [(); 2000].map(|()| sim.add_camera(Camera::fixed(Pose::default())).unwrap());
        sim.restore(&snapshot).unwrap();
        assert_eq!(sim.torpedoes().count(), count);
        assert!(cameras.iter().all(|&camera| sim.camera(camera).is_some()));
    }
}

#[test]
fn cameras_that_come_and_go_do_not_use_ever_more_ids() {
    let mut sim = Sim::new();
    let highest = (0..50_000).map(|_| {
        let camera = sim.add_camera(Camera::fixed(Pose::default())).unwrap();
        sim.despawn(camera).map(|()| camera.id()).unwrap()
    });
    assert!(highest.max().unwrap() < 16_400);
}

#[test]
fn cameras_that_are_added_again_after_a_restore_are_the_same_entities() {
    for freed in [0, 50] {
        let (mut sim, mut snapshot) = (Sim::new(), Snapshot::new());
        let gone: Vec<Entity> = (0..freed).map(|_| sim.world_mut().spawn(())).collect();
        gone.into_iter().for_each(|entity| sim.despawn(entity).unwrap());
        sim.snapshot(&mut snapshot).unwrap();
        let add = |sim: &mut Sim| -> Vec<Entity> {
            let one = |index: usize| match index % 10 {
                3 => body(sim, Vec3::ZERO, Vec3::ZERO),
                7 => sim.world_mut().spawn(()),
                _ => sim.add_camera(Camera::fixed(Pose::default())).unwrap(),
            };
            (0..3000).map(one).collect()
        };
        let first = add(&mut sim);
        sim.restore(&snapshot).unwrap();
        assert_eq!(add(&mut sim), first);
    }
}

/// A game in which everything is named by the order of its making, as peers' ids differ.
struct Game {
    sim: Sim,
    /// What gameplay has made.
    known: Vec<Entity>,
    is_client: bool,
}

type Input = (u8, usize, [f32; 3]);

impl Game {
    fn new(is_client: bool) -> Self {
        let mut sim = sim_in(Water::default().seabed(-30.0));
        sim.leave_out::<Mesh>();
        sim.register::<(usize,)>().hashed();
        let submarine = Submarine::default().radius(1.0).autopilot(true).fire_interval(0.3);
        let known = vec![sim.add_submarine(submarine).unwrap()];
        Self { sim, known, is_client }
    }

    /// Refused calls are part of the game, so their errors are dropped.
    fn frame(&mut self, &(kind, index, place): &Input) {
        let Self { sim, known, is_client } = self;
        let one = known[index % known.len()];
        let (pose, velocity) = (Pose::at(place), Vec3::new(place[2], place[0], place[1]));
        let rock = Solid::Sphere { radius: 2.0 };
        match kind {
            0 => known.extend(sim.add_body(Body::new(pose).velocity(velocity).solid(rock))),
            1 => known.extend(sim.add_submarine(Submarine::new(pose).radius(2.0).solid(rock))),
            2 => known.extend(sim.launch(Torpedo::new(pose).lifetime(0.4).velocity(velocity))),
            3 => known.extend(sim.launch(Torpedo::new(pose).target(one).steer_after(0.0))),
            4 => known.extend(sim.fire(one).ok().flatten()),
            5 => {
                let world = sim.world_mut();
                let new = [1.0, 2.0, 3.0].map(|radius| {
                    world.spawn((
                        Pose::at(place.map(|x| x * radius)),
                        Target::new(radius),
                        (index,),
                    ))
                });
                if *is_client {
                    world.insert_one(new[index % 3], Mesh).unwrap();
                }
                known.extend(new);
            }
            6 => drop(sim.despawn(one)),
            7 => drop(sim.world_mut().despawn(one)),
            8 => drop(sim.teleport(one, pose)),
            9 => drop(sim.attach(one, known[0], pose)),
            10 => drop(sim.shift_origin(place)),
            11 if *is_client => drop(sim.add_camera(Camera::chase(one).avoid(0.3).shake(1.0))),
            12 if *is_client => drop(sim.add_emitter(one, Emitter::new(200.0).spread(3.0))),
            13 if *is_client => drop(sim.add_field(one, Field::new(FieldKind::Vortex))),
            _ => {}
        }
        sim.step(0.05).unwrap();
    }
}

fn inputs() -> impl Strategy<Value = Vec<Input>> {
    proptest::collection::vec(
        (0_u8..18, 0_usize..99, proptest::array::uniform3(-9.0_f32..9.0)),
        1..40,
    )
}

proptest! {
    #![proptest_config(config())]

    /// The client guesses wrong inputs, rolls back and replays. The server has no effects, and never does.
    #[test]
    fn a_peer_that_rolls_back_at_random_keeps_the_gameplay_checksum_of_one_that_does_not(
        inputs in inputs(), guesses in inputs(), depths in proptest::collection::vec(0_usize..8, 40),
    ) {
        let (mut server, mut client) = (Game::new(false), Game::new(true));
        let mut history = Vec::new();
        for (frame, input) in inputs.iter().enumerate() {
            let mut snapshot = Snapshot::new();
            client.sim.snapshot_gameplay(&mut snapshot).unwrap();
            history.push((snapshot, client.known.clone()));
            client.frame(&guesses[frame % guesses.len()]);

            let first = frame.saturating_sub(depths[frame]);
            client.sim.restore(&history[first].0).unwrap();
            client.known.clone_from(&history[first].1);
            for (replayed, input) in inputs.iter().enumerate().take(frame + 1).skip(first) {
                client.sim.snapshot_gameplay(&mut history[replayed].0).unwrap();
                history[replayed].1.clone_from(&client.known);
                client.frame(input);
            }
            server.frame(input);
            prop_assert_eq!(client.sim.checksums().gameplay, server.sim.checksums().gameplay, "frame {}", frame);
        }
    }
}
