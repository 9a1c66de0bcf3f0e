//! Snapshots, checksums and differences. Equal state must stay equal, so these step on after a restore.

use wakeline::glam::{Vec3, vec3};
use wakeline::hecs::Entity;
use wakeline::*;

use crate::support::*;

#[derive(Clone, Debug, PartialEq, Hash)]
struct Health(u32);

struct Mesh(u32);

fn whole(sim: &Sim) -> Snapshot {
    let mut snapshot = Snapshot::new();
    sim.snapshot(&mut snapshot).map(|()| snapshot).unwrap()
}

fn gameplay(sim: &Sim) -> Snapshot {
    let mut snapshot = Snapshot::new();
    sim.snapshot_gameplay(&mut snapshot).map(|()| snapshot).unwrap()
}

/// Autopilots that fire short-lived torpedoes at a wall of buoys, with or without effects.
fn battle(has_effects: bool) -> Sim {
    let mut sim = sim_in(Water::default().turbulence(f32::from(has_effects)));
    for index in 0..6_u8 {
        let x = 9.0 * f32::from(index);
        let trail = has_effects.then(Torpedo::default_trail);
        let torpedo =
            Torpedo::default().lifetime(1.5).trail(trail).burst(50 * has_effects as usize);
        let submarine = Submarine::new(Pose::at([x, 0.0, 0.0])).autopilot(true).fire_interval(0.3);
        let submarine = submarine.reload(0.2).wake(has_effects.then(Submarine::default_wake));
        let submarine = sim.add_submarine(submarine.torpedo(torpedo)).unwrap();
        let buoy = sim.world_mut().spawn((Pose::at([x, 0.0, -22.0]), Target::new(4.0)));
        if has_effects && index % 2 == 0 {
            let camera = sim.add_camera(Camera::chase(submarine).view(View::Trail)).unwrap();
            let cockpit = body(&mut sim, Vec3::ZERO, Vec3::ZERO);
            sim.attach(cockpit, camera, Pose::default()).unwrap();
            sim.add_emitter(buoy, Emitter::new(40.0)).unwrap();
        }
    }
    sim
}

fn rows(sim: &Sim) -> Vec<Entity> {
    sim.world().iter().map(|entity| entity.entity()).collect()
}

#[test]
fn a_restore_repeats_bits_events_entities_and_the_order_of_queries() {
    let (mut sim, mut other) = (battle(true), Sim::new());
    run(&mut sim, 2.0, 60.0);
    let (snapshot, before) = (whole(&sim), sim.checksums());
    let play = |sim: &mut Sim| {
        let events = run(sim, 3.0, 60.0);
        let newest = sim.torpedoes().next().unwrap().entity;
        let camera = sim.add_camera(Camera::chase(newest)).unwrap();
        let torpedoes: Vec<_> = sim.world().query::<Entity>().with::<&IsTorpedo>().iter().collect();
        (events, camera, torpedoes, sim.checksum(), sim.bubbles().collect::<Vec<_>>())
    };
    let (rows_before, first) = (rows(&sim), play(&mut sim));
    assert!(count(&first.0, "hit") > 10 && first.4.len() > 1000);
    sim.restore(&snapshot).unwrap();
    assert_eq!((sim.checksums(), snapshot.checksums(), rows(&sim)), (before, before, rows_before));
    assert!(first.2.iter().all(|&later| !sim.world().contains(later)));
    assert!(play(&mut sim) == first);

    other.set_simd(Simd::Scalar).unwrap();
    other.restore(&snapshot.clone()).unwrap();
    assert!(on_threads(3, || play(&mut other)) == first);
}

#[test]
fn peers_with_different_cameras_and_effects_agree_on_gameplay() {
    let (mut rich, mut bare) = (battle(true), battle(false));
    let mut hits = 0;
    for _ in 0..60 {
        let [ours, theirs] = [&mut rich, &mut bare].map(|sim| run(sim, 0.1, 60.0));
        let summary = |events: &[Event]| -> Vec<_> {
            events.iter().map(|event| (event.time, event.kind.name())).collect()
        };
        assert_eq!(summary(&ours), summary(&theirs));
        assert_eq!(gameplay(&rich).difference(&whole(&bare)), None);
        assert_eq!(rich.checksums().gameplay, bare.checksums().gameplay);
        assert_eq!(gameplay(&rich).checksums().gameplay, bare.checksums().gameplay);
        hits += count(&ours, "hit");
    }
    assert!(hits > 10);
    assert_ne!(rich.checksums().bubbles, bare.checksums().bubbles);
    assert_ne!(rich.checksums().cameras, bare.checksums().cameras);
}

#[test]
fn a_rollback_of_gameplay_leaves_wakes_and_cameras_and_releases_nothing_twice() {
    let (mut rolled, mut straight) = (battle(true), battle(true));
    let vent = rolled.emitters().last().unwrap().entity;
    let tick = |sim: &mut Sim, frame: usize| {
        if frame == 100 {
            sim.burst(vent, 1000).unwrap();
            sim.shift_origin([64.0, 0.0, 0.0]).unwrap();
            let submarine = sim.submarines().next().unwrap();
            let to = Pose::at(submarine.pose.position + Vec3::Y * 50.0);
            sim.teleport(submarine.entity, to).unwrap();
        }
        sim.step(FRAME).unwrap();
    };
    let mut history = Vec::new();
    for frame in 0..200 {
        history.push(gameplay(&rolled));
        tick(&mut rolled, frame);
        tick(&mut straight, frame);
        let (counts, first) = (rolled.stats().bubbles, frame.saturating_sub(6));
        rolled.restore(&history[first]).unwrap();
        for frame in first..=frame {
            assert!(rolled.is_replaying());
            tick(&mut rolled, frame);
        }
        assert!(!rolled.is_replaying());
        assert_eq!(rolled.stats().bubbles, counts);
        assert_eq!(rolled.checksums().gameplay, straight.checksums().gameplay);
        assert_eq!(rolled.stats().emitters, straight.stats().emitters);
    }
    assert_eq!(rolled.stats().bubbles, straight.stats().bubbles);
    for (ours, theirs) in rolled.cameras().zip(straight.cameras()) {
        assert_near(position(&rolled, ours), position(&straight, theirs), 1e-3);
    }
}

#[test]
fn what_a_rollback_brings_back_has_its_emitters_and_cameras_again() {
    let mut sim = Sim::new();
    let ship = body(&mut sim, Vec3::ZERO, Vec3::X);
    let engine = sim.add_emitter(ship, inert(60.0).lifetime(9.0)).unwrap();
    let chase = sim.add_camera(Camera::chase(ship).follow(Follow::Rigid)).unwrap();
    sim.set_rate(engine, 600.0).unwrap();
    let snapshot = gameplay(&sim);
    sim.despawn(ship).unwrap();
    let late = sim.add_camera(Camera::fixed(Pose::at(Vec3::ONE))).unwrap();
    sim.step(0.25).unwrap();

    sim.restore(&snapshot).unwrap();
    // The first quarter of this step is a replay, in which the ship was not there before.
    sim.step(1.0).unwrap();
    assert_close(sim.stats().bubbles.born as f64, 600.0, 1.0);
    assert_eq!((sim.parent(engine), position(&sim, late)), (Some(ship), Vec3::ONE));
    assert_near(position(&sim, chase), [1.0, 2.0, 8.0], 1e-6);

    sim.restore(&snapshot).unwrap();
    sim.end_replay();
    sim.step(0.5).unwrap();
    assert_close(sim.stats().bubbles.born as f64, 900.0, 1.0);
}

#[test]
fn a_component_is_taken_or_left_out_by_choice_and_never_lost_silently() {
    let (mut sim, mut snapshot) = (Sim::new(), Snapshot::new());
    let hero = sim.world_mut().spawn((Pose::default(), Health(100), Mesh(1)));
    let [ghost, spared] = [5, 6].map(|health| sim.world_mut().spawn((Health(health),)));
    assert!(matches!(sim.restore(&snapshot), Err(Error::Invalid { field: "snapshot", .. })));
    sim.register::<Health>().hashed();
    let refusal = sim.snapshot(&mut snapshot);
    assert!(matches!(refusal, Err(Error::Unregistered { entity, .. }) if entity == hero));
    sim.leave_out::<Mesh>();
    sim.snapshot(&mut snapshot).unwrap();

    sim.world_mut().insert(hero, (Health(40), Mesh(2), Target::new(1.0))).unwrap();
    sim.world_mut().despawn(ghost).unwrap();
    sim.world_mut().remove_one::<Health>(spared).unwrap();
    let stranger = sim.world_mut().spawn(("unregistered",));
    assert!(matches!(sim.restore(&snapshot), Err(Error::Unregistered { .. })));
    sim.world_mut().despawn(stranger).unwrap();
    sim.restore(&snapshot).unwrap();
    let health = |entity| sim.world().get::<&Health>(entity).unwrap().0;
    assert_eq!([hero, ghost, spared].map(health), [100, 5, 6]);
    assert_eq!(sim.world().get::<&Mesh>(hero).unwrap().0, 2);
    assert!(!sim.world().satisfies::<&Target>(hero));

    sim.world().get::<&mut Health>(hero).unwrap().0 = 99;
    let difference = snapshot.difference(&whole(&sim)).unwrap();
    assert_eq!((difference.entity, difference.field.as_str()), (Some(hero), "Health"));
}

/// One of everything, with one thing changed.
fn variant(change: &str) -> Sim {
    let pick = |name: &str, usual: f32, changed: f32| if name == change { changed } else { usual };
    let builder = Sim::builder().seed(pick("seed", 0.0, 1.0) as u64);
    let mut sim = builder.max_bubbles(pick("cap", 900.0, 901.0) as usize).build().unwrap();
    sim.hold_bubbles((change == "hold").then_some(5)).unwrap();
    sim.set_auto_fire(change != "auto_fire");
    let side = pick("bodies", 1.0, -1.0);
    let [left, right] = [-side, side].map(|x| body(&mut sim, Vec3::Y * x, Vec3::ZERO));
    let side = pick("own entities", 1.0, -1.0);
    [-side, side].into_iter().for_each(|x| _ = sim.world_mut().spawn((Pose::at(Vec3::Z * x),)));
    let [twin, other_twin] = [(); 2].map(|()| body(&mut sim, Vec3::ZERO, Vec3::ZERO));
    let either = |name: &str| if name == change { other_twin } else { twin };
    sim.add_emitter(twin, Emitter::new(0.0).radius(pick("style", 0.1, 0.2))).unwrap();
    let torpedo = Torpedo::default().launcher(either("launcher")).thrust(pick("thrust", 1.0, 2.0));
    sim.launch(torpedo.burst(pick("burst", 1.0, 2.0) as usize)).unwrap();
    let weapon = Torpedo::default().spin(pick("weapon", 1.0, 2.0));
    let weapon = weapon.trail(Emitter::new(pick("weapon's trail", 1.0, 2.0)));
    sim.add_submarine(Submarine::default().torpedo(weapon).reload(pick("reload", 1.0, 2.0)))
        .unwrap();
    let camera = Camera::chase(either("target")).fov_degrees(pick("lens", 40.0, 41.0));
    sim.add_camera(camera).unwrap();
    assert_ne!(left, right);
    sim
}

#[test]
fn each_setting_shows_in_the_checksum_of_its_own_part() {
    let usual = variant("");
    let changes = [
        (Part::Gameplay, "seed, auto_fire, bodies, own entities, launcher, thrust, weapon, reload"),
        (Part::Bubbles, "cap, hold, style, burst, weapon's trail"),
        (Part::Cameras, "target, lens"),
    ];
    for (part, change) in
        changes.iter().flat_map(|(part, all)| all.split(", ").map(|at| (*part, at)))
    {
        let changed = variant(change);
        let (ours, theirs) = (usual.checksums(), changed.checksums());
        assert_eq!(ours.gameplay != theirs.gameplay, part == Part::Gameplay, "{change}");
        assert_eq!(ours.cameras != theirs.cameras, part == Part::Cameras, "{change}");
        assert!(ours.bubbles != theirs.bubbles || part != Part::Bubbles, "{change}");
        assert_ne!(usual.checksum(), changed.checksum(), "{change}");
        let difference = whole(&usual).difference(&whole(&changed));
        assert_eq!(difference.map(|difference| difference.part), Some(part), "{change}");
    }
    assert_eq!(whole(&usual).difference(&whole(&variant(""))), None);
}

#[test]
fn a_difference_names_the_entity_and_the_field() {
    let (ours, mut theirs) = (battle(true), battle(true));
    let submarine = theirs.submarines().nth(3).unwrap().entity;
    theirs.set_autopilot(submarine, false).unwrap();
    let difference = whole(&ours).difference(&whole(&theirs)).unwrap();
    let field = "submarines.store.route.engaged";
    assert_eq!(difference.to_string(), format!("`{field}` of entity {submarine:?}"));

    let mut theirs = battle(true);
    let extra = theirs.world_mut().spawn((Pose::at(vec3(1.0, 2.0, 3.0)),));
    assert_eq!(whole(&ours).difference(&whole(&theirs)).unwrap().entity, Some(extra));
}

#[test]
fn a_step_of_no_length_changes_nothing() {
    let mut sim = battle(true);
    let submarine = sim.submarines().next().unwrap().entity;
    for (&view, &follow) in View::ALL.iter().zip(Follow::ALL.iter().cycle()) {
        sim.add_camera(Camera::chase(submarine).view(view).follow(follow)).unwrap();
    }
    for _ in 0..30 {
        run(&mut sim, 0.1, 60.0);
        let before = whole(&sim);
        sim.step(0.0).unwrap();
        assert_eq!(before.difference(&whole(&sim)), None);
        assert_eq!(before.checksums(), sim.checksums());
    }
}

#[test]
fn a_stage_goes_back_with_its_actions_and_held_counts() {
    let load = Load::default().bubbles(3000).cameras(5);
    for (scene, load) in [("aqua", load), ("aqua", load.torpedoes(40))] {
        let (mut stage, mut snapshot) = (play(&built_in(scene), load, 3.0), StageSnapshot::new());
        let go_on = |stage: &mut Stage| {
            (0..100).for_each(|_| stage.step(0.05).unwrap());
            (stage.sim().checksums(), stage.steps(), stage.names().collect::<Vec<_>>())
        };
        stage.snapshot(&mut snapshot).unwrap();
        let first = go_on(&mut stage);
        let mut other = play(&built_in("fountain"), Load::default().bubbles(10), 0.1);
        for stage in [&mut stage, &mut other] {
            stage.restore(&snapshot).unwrap();
            assert_eq!(go_on(stage), first);
        }

        stage.restore(&snapshot).unwrap();
        stage.snapshot_gameplay(&mut snapshot).unwrap();
        go_on(&mut stage);
        stage.restore(&snapshot).unwrap();
        let again = go_on(&mut stage);
        assert_eq!((again.0.gameplay, again.0.cameras), (first.0.gameplay, first.0.cameras));
        let mut stranger = play(&built_in("fountain"), Load::default().bubbles(10), 0.1);
        assert!(stranger.restore(&snapshot).unwrap_err().to_string().contains("another scene"));
    }
}
