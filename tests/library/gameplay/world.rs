use wakeline::glam::{Vec3, vec3};
use wakeline::{
    Body, Camera, Controls, Emitter, Error, EventKind, Pose, Sim, Submarine, Target, Torpedo,
    Velocity, View, Water,
};

use crate::support::*;

#[test]
fn a_simulation_can_cross_threads() {
    let mut sim = Sim::new();
    std::thread::scope(|scope| scope.spawn(|| sim.step(1.0)).join()).unwrap().unwrap();
    assert_eq!(std::thread::scope(|scope| scope.spawn(|| sim.time()).join()).unwrap(), 1.0);
}

#[test]
fn a_deep_chain_moves_at_once_refuses_a_cycle_and_despawns_whole() {
    let mut sim = Sim::new();
    let root = body(&mut sim, Vec3::ZERO, [4.0, 0.0, 0.0]);
    let links: Vec<_> = (0..20_000).map(|_| sim.world_mut().spawn(())).collect();
    let tip = links.iter().rev().fold(root, |parent, &link| {
        sim.attach(link, parent, Pose::at(Vec3::Y)).map(|()| link).unwrap()
    });
    sim.add_emitter(tip, inert(4.0)).unwrap();
    sim.step(0.25).unwrap();
    assert_eq!(position(&sim, tip), vec3(1.0, 20_000.0, 0.0));
    assert_eq!(youngest_first(&sim)[0].position, vec3(1.0, 20_000.0, 0.0));
    assert_eq!(sim.attach(root, tip, Pose::default()), Err(Error::Cycle));
    assert_eq!(sim.attach(root, root, Pose::default()), Err(Error::Cycle));
    sim.despawn(root).unwrap();
    assert_eq!((sim.world().len(), sim.stats().emitters), (0, 0));
}

#[test]
fn an_attachment_turns_with_its_parent_and_stays_when_detached() {
    let mut sim = Sim::new();
    let [parent, child] = [(); 2].map(|()| sim.world_mut().spawn((Pose::default(),)));
    sim.attach(child, parent, Pose::at([0.0, 0.0, -2.0]).facing(Vec3::X, Vec3::Y)).unwrap();
    write_pose(&mut sim, parent, Pose::at(Vec3::Y).facing(Vec3::X, Vec3::Y));
    sim.step(FRAME).unwrap();
    sim.detach(child).unwrap();
    sim.despawn(parent).unwrap();
    sim.step(FRAME).unwrap();
    assert_near(position(&sim, child), [2.0, 1.0, 0.0], 1e-6);
    assert_near(sim.pose(child).unwrap().forward(), Vec3::Z, 1e-6);
}

fn busy() -> Sim {
    let mut sim = sim_in(Water::default().surface(12.0).seabed(-40.0).turbulence(0.5));
    let submarine =
        sim.add_submarine(Submarine::default().autopilot(true).fire_interval(0.0)).unwrap();
    sim.fire(submarine).unwrap();
    View::ALL
        .iter()
        .for_each(|&view| _ = sim.add_camera(Camera::chase(submarine).view(view)).unwrap());
    run(&mut sim, 1.0, 60.0);
    sim
}

fn places(sim: &Sim) -> Vec<Vec3> {
    let poses = sim.world().query::<&Pose>().iter().map(|pose| pose.position).collect::<Vec<_>>();
    poses.into_iter().chain(sim.bubbles().map(|bubble| bubble.position)).collect()
}

#[test]
fn a_shift_of_origin_changes_nothing_but_coordinates() {
    let (mut still, mut shifted, by) = (busy(), busy(), vec3(64.0, -32.0, 100.0));
    shifted.shift_origin(by).unwrap();
    for sim in [&mut still, &mut shifted] {
        run(sim, 1.5, 60.0);
    }
    assert_eq!(shifted.water().get_surface(), Some(44.0));
    assert_eq!(places(&still).len(), places(&shifted).len());
    places(&still)
        .into_iter()
        .zip(places(&shifted))
        .for_each(|(still, shifted)| assert_near(shifted + by, still, 5e-3));
}

#[test]
fn a_refused_call_names_its_field_and_changes_nothing() {
    let (mut sim, mut untouched) = (busy(), busy());
    let [stale, _] = [&mut sim, &mut untouched].map(|sim| {
        let entity = body(sim, Vec3::ZERO, Vec3::ZERO);
        sim.despawn(entity).map(|()| entity).unwrap()
    });
    let (submarine, camera) =
        (sim.submarines().next().unwrap().entity, sim.cameras().next().unwrap());
    let emitter = sim.emitters().next().unwrap().entity;
    let refusals = [
        ("seconds", sim.step(f64::NAN)),
        ("seconds", sim.step(-1.0)),
        ("seconds", sim.step(61.0)),
        ("rate", sim.add_emitter(submarine, Emitter::new(1e30)).map(drop)),
        ("lifetime", sim.add_emitter(submarine, Emitter::new(1.0).lifetime(0.0)).map(drop)),
        ("parent", sim.add_emitter(stale, Emitter::new(1.0)).map(drop)),
        ("rate", sim.set_rate(emitter, -1.0)),
        ("emitter", sim.burst(submarine, 1)),
        ("count", sim.burst(emitter, usize::MAX)),
        ("mass", sim.add_camera(Camera::chase(submarine).mass(0.0)).map(drop)),
        ("target", sim.set_camera(camera, Camera::chase(stale))),
        ("aspect", sim.viewpoint(camera, 0.0).map(drop)),
        ("camera", sim.reset_camera(stale)),
        ("forward", sim.add_body(Body::new(Pose::default().facing(Vec3::ZERO, Vec3::Y))).map(drop)),
        ("up", sim.teleport(submarine, Pose::default().facing(Vec3::Y, Vec3::NEG_Y))),
        ("thrust", sim.launch(Torpedo::default().thrust(f32::INFINITY)).map(drop)),
        (
            "thrust",
            sim.add_submarine(Submarine::default().torpedo(Torpedo::default().thrust(-1.0)))
                .map(drop),
        ),
        ("yaw", sim.steer(submarine, Controls { yaw: 2.0, ..Controls::default() })),
        ("submarine", sim.fire(camera).map(drop)),
        ("entity", sim.despawn(stale)),
        ("by", sim.shift_origin(Vec3::NAN)),
        ("seabed", sim.set_water(Water::default().surface(0.0).seabed(1.0))),
    ];
    for (field, refusal) in refusals {
        assert!(
            refusal.clone().unwrap_err().to_string().starts_with(&format!("`{field}` ")),
            "{field}: {refusal:?}"
        );
    }
    assert_eq!([run(&mut sim, 0.5, 60.0), run(&mut untouched, 0.5, 60.0)], [[], []]);
    assert_eq!(sim.checksum(), untouched.checksum());
}

#[test]
fn a_broken_component_is_reported_once_and_harms_nothing_else() {
    let (mut sim, mut healthy) = (busy(), busy());
    let victim = sim.world_mut().spawn((
        Pose::at([300.0, 0.0, 0.0]),
        Target::new(1.0),
        Velocity::new(Vec3::X),
    ));
    sim.add_emitter(victim, Emitter::new(100.0)).unwrap();
    sim.add_camera(Camera::chase(victim)).unwrap();
    let rider = sim.world_mut().spawn(());
    sim.attach(rider, victim, Pose::default()).unwrap();
    write_pose(&mut sim, victim, Pose::at(Vec3::NAN));
    let events = run(&mut sim, 1.0, 60.0);
    run(&mut healthy, 1.0, 60.0);
    assert!(
        matches!(events[..], [event] if matches!(event.kind, EventKind::BadComponent { entity, component: "Pose", .. } if entity == victim))
    );
    assert!(
        sim.bubbles().eq(healthy.bubbles())
            && sim.torpedoes().eq(healthy.torpedoes())
            && position(&sim, rider).is_finite()
    );

    write_pose(&mut sim, victim, Pose::at([-300.0, 0.0, 0.0]));
    run(&mut sim, 1.0, 60.0);
    assert_close(
        sim.bubbles().filter(|bubble| bubble.position.x < -298.0).count() as f64,
        100.0,
        1.0,
    );
    assert_sound(&sim);
}

#[test]
fn clearing_the_world_leaves_the_bubbles_and_ignores_reused_entities() {
    let mut sim = busy();
    let born = sim.stats().bubbles.born;
    sim.world_mut().clear();
    let mine: Vec<_> = (0..40).map(|_| sim.world_mut().spawn((Pose::at(Vec3::ONE),))).collect();
    run(&mut sim, 0.5, 60.0);
    let stats = sim.stats();
    assert_eq!(
        (stats.torpedoes, stats.cameras, stats.submarines, stats.emitters, stats.bubbles.born),
        (0, 0, 0, 0, born)
    );
    assert!(
        stats.bubbles.alive > 0 && mine.iter().all(|&entity| position(&sim, entity) == Vec3::ONE)
    );
}

#[test]
fn a_users_components_ride_on_the_simulations_entities() {
    #[derive(Debug, PartialEq)]
    struct Team(usize);
    let mut sim = Sim::new();
    let torpedoes: Vec<_> = (0..40_u8)
        .map(|x| sim.launch(Torpedo::new(Pose::at([x.into(), 0.0, 0.0]))).unwrap())
        .collect();
    let cameras: Vec<_> =
        torpedoes.iter().map(|&torpedo| sim.add_camera(Camera::chase(torpedo)).unwrap()).collect();
    for (team, &entity) in torpedoes.iter().chain(&cameras).enumerate().step_by(3) {
        sim.world_mut().insert_one(entity, Team(team)).unwrap();
    }
    sim.world_mut().despawn(torpedoes[1]).unwrap();
    run(&mut sim, 1.0, 60.0);
    assert_eq!((sim.stats().torpedoes, sim.stats().emitters), (39, 39));
    assert!(sim.torpedoes().all(|state| Some(state.pose) == sim.pose(state.entity) && state.pose.position.z < -2.9));
    assert!(
        cameras
            .iter()
            .all(|&camera| Some(sim.viewpoint(camera, 1.0).unwrap().pose) == sim.pose(camera))
    );
    assert_eq!(*sim.world().get::<&Team>(torpedoes[6]).unwrap(), Team(6));
}

#[test]
fn profiling_names_the_phases_and_changes_no_result() {
    let (mut plain, mut profiled) = (busy(), busy());
    profiled.set_profiling(true);
    for sim in [&mut plain, &mut profiled] {
        run(sim, 0.5, 60.0);
    }
    assert_eq!(plain.checksum(), profiled.checksum());
    assert!(plain.phases().is_empty() && plain.tasks().is_empty());
    for name in ["bubbles", "torpedoes", "cameras"] {
        assert!(
            [profiled.phases(), profiled.tasks()]
                .iter()
                .all(|spans| spans.iter().any(|span| span.name == name))
        );
    }
}

#[test]
fn velocity_comes_from_the_top_of_a_chain_as_it_is_cut_and_joined() {
    let mut sim = Sim::new();
    let [first, second, arm, hand] = [Vec3::X, Vec3::Y, Vec3::ZERO, Vec3::ZERO]
        .map(|velocity| body(&mut sim, Vec3::ZERO, velocity));
    sim.attach(hand, arm, Pose::default()).unwrap();
    let jet = sim.add_emitter(hand, Emitter::new(1.0)).unwrap();
    for (top, velocity) in [(first, Vec3::X), (second, Vec3::Y)] {
        sim.attach(arm, top, Pose::default()).unwrap();
        assert_eq!([sim.velocity(hand), sim.velocity(jet)], [Some(velocity); 2]);
    }
    sim.detach(arm).unwrap();
    assert_eq!(sim.velocity(jet), Some(Vec3::ZERO));
}

#[test]
fn a_teleport_moves_just_the_cameras_that_follow_it_now() {
    let mut sim = Sim::new();
    let [ship, other] = [(); 2].map(|()| body(&mut sim, Vec3::ZERO, Vec3::ZERO));
    let [loyal, fickle] = [(); 2].map(|()| sim.add_camera(Camera::chase(ship)).unwrap());
    sim.teleport(ship, Pose::at(Vec3::X)).unwrap();
    sim.set_camera(fickle, Camera::chase(other)).unwrap();
    let late = sim.add_camera(Camera::chase(ship)).unwrap();
    sim.teleport(ship, Pose::at(5.0 * Vec3::X)).unwrap();
    assert_eq!([loyal, fickle, late].map(|camera| position(&sim, camera).x), [5.0, 1.0, 5.0]);
}

#[test]
fn a_chain_built_tail_first_is_in_place_at_once_and_refuses_a_cycle() {
    let mut sim = Sim::new();
    let links: Vec<_> = (0..20_000).map(|_| body(&mut sim, Vec3::ZERO, Vec3::ZERO)).collect();
    links.iter().for_each(|&link| _ = sim.add_emitter(link, inert(0.0)).unwrap());
    let (tip, root) = (links[0], body(&mut sim, Vec3::ZERO, [4.0, 0.0, 0.0]));
    let jet = sim.add_emitter(tip, inert(4.0)).unwrap();
    let camera = sim.add_camera(Camera::chase(tip)).unwrap();
    for (&child, &parent) in links.iter().zip(links[1..].iter().chain([&root])) {
        sim.attach(child, parent, Pose::at(Vec3::Y)).unwrap();
    }
    assert_eq!(position(&sim, jet), vec3(0.0, 20_000.0, 0.0));
    assert_eq!(sim.velocity(tip), Some(vec3(4.0, 0.0, 0.0)));
    assert_eq!(sim.attach(root, jet, Pose::default()), Err(Error::Cycle));
    sim.step(0.25).unwrap();
    assert_eq!(youngest_first(&sim)[0].position, vec3(1.0, 20_000.0, 0.0));
    assert_close(position(&sim, camera).y, 20_002.0, 0.01);

    links.iter().rev().for_each(|&link| sim.detach(link).unwrap());
    sim.step(0.25).unwrap();
    assert_eq!(
        (position(&sim, tip), sim.velocity(tip)),
        (vec3(1.0, 20_000.0, 0.0), Some(Vec3::ZERO))
    );
}

#[test]
fn thousands_with_components_of_the_users_keep_their_poses_and_their_results() {
    struct Squadron;
    let [tidy, mixed] = [false, true].map(|is_mixed| {
        let mut sim = Sim::new();
        for frame in 0..40_u16 {
            for index in 0..150_u16 {
                let start = Pose::at([index.into(), frame.into(), 0.0]);
                let lifetime = 0.1 + f32::from(index * 7 % 50) / 100.0;
                let torpedo =
                    sim.launch(Torpedo::new(start).lifetime(lifetime).trail(None)).unwrap();
                let camera =
                    (index % 9 == 0).then(|| sim.add_camera(Camera::chase(torpedo)).unwrap());
                for entity in camera.into_iter().chain([torpedo]).filter(|_| is_mixed) {
                    match (index + frame) % 5 {
                        0 | 1 => sim.world_mut().insert_one(entity, Squadron).unwrap(),
                        2 => sim.world_mut().insert_one(entity, index).unwrap(),
                        _ => {}
                    }
                }
            }
            sim.step(FRAME).unwrap();
            assert!(sim.torpedoes().all(|state| sim.pose(state.entity) == Some(state.pose)));
            assert!(
                sim.cameras().all(|at| sim.pose(at) == Some(sim.viewpoint(at, 1.0).unwrap().pose))
            );
        }
        let marked = sim.world().query::<&Squadron>().with::<&wakeline::IsTorpedo>().iter().count();
        assert_eq!(marked > 500, is_mixed);
        (sim.checksums(), sim.events().to_vec())
    });
    assert_eq!(tidy, mixed);
}

#[test]
fn what_rode_on_an_entity_that_the_user_despawned_goes_though_its_id_is_used_again() {
    for steps_first in [0.0, 1.0] {
        let mut sim = Sim::new();
        let (own, torpedo) =
            (sim.world_mut().spawn((Pose::default(),)), sim.launch(Torpedo::default()));
        sim.add_emitter(own, Emitter::new(1.0)).unwrap();
        run(&mut sim, steps_first, 1.0);
        for (gone, emitters_left) in [(torpedo.unwrap(), 1), (own, 0)] {
            sim.world_mut().despawn(gone).unwrap();
            assert_eq!(sim.launch(Torpedo::default().trail(None)).unwrap().id(), gone.id());
            sim.step(0.0).unwrap();
            assert_eq!(sim.stats().emitters, emitters_left);
        }
    }
}

#[test]
fn riders_end_with_a_parent_that_lost_its_pose_before_its_first_step() {
    let mut sim = Sim::new();
    let parent = sim.world_mut().spawn((Pose::default(),));
    let (emitter, rider) =
        (sim.add_emitter(parent, inert(9.0)).unwrap(), body(&mut sim, Vec3::X, Vec3::ZERO));
    sim.attach(rider, parent, Pose::default()).unwrap();
    sim.world_mut().remove_one::<Pose>(parent).unwrap();
    run(&mut sim, 0.1, 60.0);
    assert!(sim.world().contains(emitter) && sim.world().contains(rider));
    sim.world_mut().despawn(parent).unwrap();
    sim.step(FRAME).unwrap();
    assert!(!sim.world().contains(emitter) && !sim.world().contains(rider));
}

#[test]
fn a_trail_ends_with_its_torpedo_though_the_id_is_used_and_freed_again_before_the_step() {
    let mut sim = Sim::new();
    let torpedo = sim.launch(Torpedo::default()).unwrap();
    sim.world_mut().despawn(torpedo).unwrap();
    let successor = sim.world_mut().spawn((Pose::default(),));
    assert_eq!(successor.id(), torpedo.id());
    sim.despawn(successor).unwrap();
    sim.step(FRAME).unwrap();
    assert_eq!((sim.stats().emitters, sim.world().len()), (0, 0));
}
