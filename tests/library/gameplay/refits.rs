//! Changing a running submarine, and checking and unsetting definitions.

use wakeline::glam::Vec3;
use wakeline::*;

use crate::support::*;

fn loaded(sim: &Sim) -> usize {
    sim.world().query::<&Hardpoint>().iter().filter(|hardpoint| hardpoint.is_loaded()).count()
}

#[test]
fn setting_a_submarine_to_its_own_settings_changes_nothing() {
    let [left_alone, set_again] = [false, true].map(|sets| {
        let mut sim = Sim::new();
        let wake = Submarine::default_wake().per_metre(7.0).offset([0.1, 0.0, 0.3]);
        let boat = Submarine::default()
            .autopilot(true)
            .fire_interval(0.4)
            .team(2)
            .radius(1.0)
            .ammunition(9);
        let boat = sim.add_submarine(boat.wake(wake)).unwrap();
        for _ in 0..120 {
            if sets {
                sim.set_submarine(boat, sim.submarine_settings(boat).unwrap()).unwrap();
            }
            sim.step(FRAME).unwrap();
        }
        sim.checksums()
    });
    assert_eq!(left_alone, set_again);
}

#[test]
fn a_submarine_takes_each_new_setting_while_it_runs() {
    let mut sim = Sim::new();
    let boat = sim.add_submarine(Submarine::default().team(1).speed(10.0)).unwrap();
    run(&mut sim, 1.0, 60.0);
    let damaged =
        sim.submarine_settings(boat).unwrap().max_speed(4.0).team(2).radius(2.0).signature(5.0);
    let damaged = damaged
        .solid(Solid::Sphere { radius: 1.0 })
        .hardpoints([Pose::default()])
        .nozzles([Vec3::Z]);
    sim.set_submarine(boat, damaged.clone()).unwrap();
    assert_eq!(sim.submarine_settings(boat), Some(damaged.speed(4.0)));
    run(&mut sim, 1.0, 60.0);
    assert_near(position(&sim, boat), [0.0, 0.0, -14.0], 1e-3);
    assert_eq!(*sim.world().get::<&Target>(boat).unwrap(), Target::new(2.0).team(2).signature(5.0));
    assert_eq!(sim.emitters().map(|emitter| emitter.rate).collect::<Vec<_>>(), [300.0 * 0.8]);
    assert_eq!((loaded(&sim), sim.stats().solids), (1, 1));
    let torpedo = sim.fire(boat).unwrap().unwrap();
    assert_eq!(sim.torpedo(torpedo).unwrap().team, 2);

    let before = sim.checksum();
    assert!(sim.set_submarine(boat, Submarine::default().min_speed(f32::NAN)).is_err());
    assert_eq!(sim.checksum(), before);
    sim.set_submarine(boat, Submarine::default()).unwrap();
    assert_eq!((loaded(&sim), sim.stats().solids, sim.submarine(boat).unwrap().speed), (2, 0, 5.0));
    assert!(!sim.world().satisfies::<&Target>(boat));
    sim.set_speed(boat, 99.0).unwrap();
    assert_eq!(sim.velocity(boat), Some(Vec3::NEG_Z * 20.0));
}

#[test]
fn an_autopilot_runs_out_of_torpedoes_and_can_be_restocked() {
    let mut stage = start(
        "submarine = [{ name = 's', pilot = 'auto', fire_interval = 1.5, ammunition = 3 }]
         action = [{ at = 12, do = 'teleport', on = 's', position = [0, 0, 0], speed = 11 }]",
    );
    let boat = stage.entity("s").unwrap();
    assert_eq!(count(&run_stage(&mut stage, 12.0, 30.0), "launch"), 3);
    stage.step(0.0).unwrap();
    let sim = stage.sim_mut();
    assert_eq!(
        (loaded(sim), sim.fire(boat), sim.submarine(boat).unwrap().ammunition),
        (0, Ok(None), Some(0))
    );
    assert_eq!(sim.submarine(boat).unwrap().speed, 11.0);
    sim.set_submarine(boat, sim.submarine_settings(boat).unwrap().ammunition(1)).unwrap();
    assert_eq!(loaded(sim), 1);
    assert_eq!(count(&run(sim, 6.0, 30.0), "launch"), 1);
}

#[test]
fn what_can_be_set_can_be_unset_and_checked() {
    let entity = body(&mut Sim::new(), Vec3::ZERO, Vec3::ZERO);
    let camera = Camera::chase(entity)
        .offset(Vec3::X)
        .look_at(Vec3::X)
        .position(Vec3::X)
        .bounds(Vec3::X, Vec3::ONE);
    let bare = camera.without_offset().without_look_at().without_position().without_bounds();
    assert_eq!((&bare, bare.clone().without_target().get_target()), (&Camera::chase(entity), None));
    let torpedo = Torpedo::default().sight(Pose::default()).launcher(entity).target(entity);
    assert_eq!(
        torpedo.without_sight().without_launcher().without_target(),
        Torpedo::default().guidance(Guidance::Homing)
    );
    assert_eq!(
        Water::default().surface(1.0).seabed(0.0).without_surface().without_seabed(),
        Water::default()
    );
    let emitter =
        Emitter::new(1.0).end_radius(1.0).end_color([1.0; 4]).children(1, Emitter::new(0.0));
    let emitter = emitter.radius_curve([(0.5, 1.0)]).color_curve([(0.5, [1.0; 4])]);
    let bare = emitter.without_end_radius().without_end_color().without_children();
    assert_eq!(bare.without_radius_curve().without_color_curve(), Emitter::new(1.0));

    let refusals = [
        (Body::default().signature(-1.0).validate(), "signature"),
        (Camera::chase(entity).mass(0.0).validate(), "mass"),
        (Emitter::new(-1.0).validate(), "rate"),
        (Field::new(FieldKind::Jet).range(f32::NAN).validate(), "range"),
        (Submarine::default().roam(0.0).validate(), "roam"),
        (Torpedo::default().fuse(-1.0).validate(), "fuse"),
        (Water::default().turbulence(-1.0).validate(), "turbulence"),
    ];
    for (result, name) in refusals {
        assert!(matches!(result, Err(Error::Invalid { field, .. }) if field == name), "{result:?}");
    }
}

#[test]
fn an_error_tells_a_despawned_entity_from_one_of_the_wrong_kind() {
    let mut sim = Sim::new();
    let entity = sim.world_mut().spawn((7_u8,));
    for is_gone in [false, true] {
        let results = [
            sim.reset_camera(entity),
            sim.set_orbit(entity, 0.0, None, None),
            sim.set_speed(entity, 1.0),
            sim.retarget(entity, None),
            sim.set_rate(entity, 1.0),
            sim.set_field(entity, Field::new(FieldKind::Jet)),
            sim.teleport(entity, Pose::default()),
            sim.detach(entity),
            sim.add_camera(Camera::chase(entity)).map(drop),
        ];
        for error in results.map(Result::unwrap_err) {
            assert!(
                matches!(error, Error::WrongEntity { is_despawned, .. } if is_despawned == is_gone)
            );
            assert_eq!(error.to_string().ends_with("it has been despawned"), is_gone, "{error}");
        }
        _ = sim.despawn(entity);
    }
}
