//! The plugin in an app with no renderer.

use std::time::{Duration, Instant};

use bevy::camera::RenderTargetInfo;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_wakeline::wakeline::{
    self, Emitter, Field, FieldKind, Follow, Solid, Submarine, Target, Torpedo,
};
use bevy_wakeline::*;

const TICK: Duration = Duration::from_millis(20);

#[derive(Resource, Default)]
struct Heard(Vec<WakeEvent>);

fn app_with(plugins: impl FnOnce(&mut App)) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin))
        .insert_resource(Time::<Fixed>::from_duration(TICK))
        .insert_resource(TimeUpdateStrategy::ManualDuration(TICK))
        .init_resource::<Heard>();
    plugins(&mut app);
    app.add_systems(Update, |mut events: MessageReader<WakeEvent>, mut heard: ResMut<Heard>| {
        heard.0.extend(events.read());
    });
    // Bevy's clock starts with its first frame.
    app.update();
    app
}

fn app() -> App {
    app_with(|app| _ = app.add_plugins(WakelinePlugin::default()))
}

fn run(app: &mut App, frames: usize) {
    (0..frames).for_each(|_| app.update());
}

fn sim(app: &App) -> &WakeSim {
    app.world().resource()
}

fn spawn(app: &mut App, bundle: impl Bundle) -> Entity {
    app.world_mut().spawn(bundle).id()
}

fn place(app: &App, entity: Entity) -> Vec3 {
    app.world().get::<Transform>(entity).unwrap().translation
}

fn inert(rate: f32) -> WakeEmitter {
    WakeEmitter(Emitter::new(rate).acceleration([0.0; 3]).damping(0.0).lifetime(99.0))
}

fn quiet_submarine() -> Submarine {
    Submarine::default().wake(None).torpedo(Torpedo::default().trail(None))
}

#[track_caller]
fn assert_near(found: impl Into<[f32; 3]>, expected: [f32; 3], tolerance: f32) {
    let found = Vec3::from(found.into());
    assert!(found.distance(expected.into()) <= tolerance, "{found} is not {expected:?}");
}

#[test]
fn an_emitter_leaves_a_wake_along_its_global_path() {
    let mut app = app();
    let parent = spawn(
        &mut app,
        Transform::from_rotation(Quat::from_rotation_y(std::f32::consts::FRAC_PI_2))
            .with_scale(Vec3::splat(2.0)),
    );
    spawn(&mut app, (inert(500.0), Transform::from_xyz(1.0, 0.0, 0.0), ChildOf(parent)));
    app.update();
    app.add_systems(FixedUpdate, move |mut transforms: Query<&mut Transform>| {
        transforms.get_mut(parent).unwrap().translation.y += 0.1;
    });
    run(&mut app, 49);
    assert_eq!(sim(&app).stats().bubbles.alive, 500);
    for bubble in sim(&app).bubbles() {
        assert_near(bubble.position, [0.0, (4.9 - 5.0 * bubble.age).max(0.0), -2.0], 1e-3);
    }
}

#[test]
fn changes_and_removals_reach_the_simulation_and_a_despawn_leaves_nothing() {
    let mut app = app();
    let parts = (
        inert(100.0),
        WakeField(Field::new(FieldKind::Jet)),
        WakeTarget(Target::new(1.0)),
        WakeSolid(Solid::Sphere { radius: 1.0 }),
    );
    let [one, other] = [(); 2].map(|()| spawn(&mut app, parts.clone()));
    let counts = |app: &App| {
        let stats = sim(app).stats();
        [
            stats.emitters,
            stats.fields,
            stats.solids,
            sim(app).world().query::<&Target>().iter().count(),
        ]
    };
    run(&mut app, 50);
    assert_eq!((counts(&app), sim(&app).stats().bubbles.born), ([2; 4], 200));
    app.world_mut().entity_mut(one).remove::<(WakeEmitter, WakeField, WakeTarget, WakeSolid)>();
    *app.world_mut().get_mut(other).unwrap() = inert(1000.0);
    run(&mut app, 50);
    assert_eq!((counts(&app), sim(&app).stats().bubbles.born), ([1; 4], 1200));
    let submarine = spawn(&mut app, (WakeSubmarine::default(), children![inert(1.0)]));
    let others =
        [spawn(&mut app, WakeCamera::chase(submarine)), spawn(&mut app, WakeTorpedo::default())];
    app.update();
    [one, other, submarine]
        .into_iter()
        .chain(others)
        .for_each(|entity| _ = app.world_mut().despawn(entity));
    assert_eq!((sim(&app).world().len(), sim(&app).sim_entity(one)), (0, None));
}

#[test]
fn a_submarine_and_its_camera_move_smoothly_between_ticks() {
    let mut app = app();
    let boat =
        spawn(&mut app, (WakeSubmarine(quiet_submarine()), Transform::from_xyz(3.0, 0.0, 0.0)));
    let rigid =
        WakeCamera::chase(boat).with(|camera| camera.follow(Follow::Rigid).fov_degrees(90.0));
    let camera = spawn(&mut app, (rigid, Projection::default()));
    run(&mut app, 2);
    app.insert_resource(TimeUpdateStrategy::ManualDuration(TICK / 4));
    for frame in 1..20 {
        app.update();
        // The picture is one tick behind the clock.
        let z = -5.0 * (0.02 + 0.005 * frame as f32);
        assert_near(place(&app, boat), [3.0, 0.0, z], 1e-4);
        assert_near(place(&app, camera), [3.0, 2.0, z + 8.0], 1e-4);
    }
    let Some(Projection::Perspective(lens)) = app.world().get(camera) else {
        panic!("it has no lens")
    };
    assert_eq!(lens.fov, std::f32::consts::FRAC_PI_2);
}

#[test]
fn a_submarine_is_steered_refitted_and_teleported_by_its_components() {
    let mut app = app();
    let boat = spawn(&mut app, WakeSubmarine(quiet_submarine()));
    app.update();
    app.world_mut().get_mut::<WakeControls>(boat).unwrap().throttle = 1.0;
    run(&mut app, 50);
    app.world_mut().get_mut::<WakeControls>(boat).unwrap().throttle = 0.0;
    app.world_mut().get_mut::<WakeSubmarine>(boat).unwrap().0 = quiet_submarine().radius(2.0);
    app.world_mut().get_mut::<Transform>(boat).unwrap().translation = vec3(50.0, 0.0, 0.0);
    run(&mut app, 51);
    assert_near(place(&app, boat), [50.0, 0.0, -7.0], 1e-3);
    let body = sim(&app).sim_entity(boat).unwrap();
    assert_eq!(sim(&app).submarine_settings(body).unwrap().get_radius(), 2.0);
}

#[test]
fn a_child_of_a_submarine_is_not_a_tick_behind_it() {
    let mut app = app();
    spawn(
        &mut app,
        (
            WakeSubmarine(quiet_submarine()),
            children![(inert(500.0), Transform::from_xyz(0.0, 1.0, 3.0))],
        ),
    );
    run(&mut app, 50);
    assert_eq!(sim(&app).stats().bubbles.alive, 500);
    for bubble in sim(&app).bubbles() {
        assert_near(bubble.position, [0.0, 1.0, 3.0 - 5.0 * (1.0 - bubble.age)], 1e-3);
    }
}

#[test]
fn messages_name_bevys_entities_and_an_ended_torpedo_goes_after_they_are_read() {
    let mut app = app();
    let boat = spawn(&mut app, WakeSubmarine(quiet_submarine()));
    let mine =
        spawn(&mut app, (WakeTarget(Target::new(3.0)), Transform::from_xyz(0.0, 0.0, -40.0)));
    let buoy =
        spawn(&mut app, (WakeTarget(Target::new(1.0)), Transform::from_xyz(30.0, 0.0, -90.0)));
    let own = spawn(
        &mut app,
        (WakeTorpedo { target: Some(buoy), ..default() }, Transform::from_xyz(20.0, 0.0, 0.0)),
    );
    app.update();
    let body = sim(&app).sim_entity(boat).unwrap();
    app.world_mut().resource_mut::<WakeSim>().fire(body).unwrap();
    let mut hits = Vec::new();
    for _ in 0..500 {
        app.update();
        for event in std::mem::take(&mut app.world_mut().resource_mut::<Heard>().0) {
            if let WakeEvent::Hit { torpedo, target, launcher, position, .. } = event {
                assert!(app.world().get::<WakeTorpedo>(torpedo).is_some());
                assert_near(place(&app, torpedo), position.into(), 0.5);
                hits.push((torpedo == own, target, launcher));
            }
        }
    }
    assert_eq!(hits, [(false, Some(mine), Some(boat)), (true, Some(buoy), None)]);
    assert_eq!(app.world_mut().query::<&WakeTorpedo>().iter(app.world()).count(), 0);
}

#[test]
fn a_bad_setting_is_refused_until_it_is_mended_and_a_camera_outlives_its_target() {
    let mut app = app();
    let boat = spawn(&mut app, (WakeSubmarine(quiet_submarine().radius(-1.0)), inert(-1.0)));
    let camera = spawn(&mut app, WakeCamera::chase(boat));
    run(&mut app, 3);
    assert_eq!(sim(&app).sim_entity(boat), None);
    app.world_mut().entity_mut(boat).insert((WakeSubmarine(quiet_submarine()), inert(50.0)));
    run(&mut app, 300);
    assert_eq!(sim(&app).stats().bubbles.born, 300);
    assert!(place(&app, camera).distance(place(&app, boat)) < 12.0);
    app.world_mut().despawn(boat);
    run(&mut app, 3);
    assert!(
        matches!(app.world().resource::<Heard>().0[..], [WakeEvent::TargetLost { camera: lost, .. }] if lost == camera)
    );
}

#[test]
fn each_3d_camera_gets_the_sprites_that_it_sees() {
    let mut app = app();
    spawn(&mut app, (inert(500.0), Transform::from_xyz(0.0, 0.0, -5.0)));
    let cameras = [(0.0, true), (3.0, true), (0.0, false)].map(|(turn, is_active)| {
        let mut camera = Camera { is_active, ..default() };
        camera.computed.target_info =
            Some(RenderTargetInfo { physical_size: uvec2(99, 99), scale_factor: 1.0 });
        spawn(
            &mut app,
            (Camera3d::default(), camera, Transform::from_rotation(Quat::from_rotation_y(turn))),
        )
    });
    run(&mut app, 10);
    app.insert_resource(TimeUpdateStrategy::ManualDuration(TICK / 4)).update();
    let counts = cameras.map(|camera| {
        app.world().get::<WakeView>(camera).unwrap().packed().map(|(sprites, _)| sprites.len())
    });
    assert_eq!(counts, [Some(92), Some(0), None]);
}

#[cfg(feature = "file_watcher")]
#[test]
fn a_file_of_effects_reloads_on_save_and_a_bad_one_keeps_the_last() {
    use bevy::asset::AssetLoadFailedEvent;

    let folder = tempfile::tempdir().unwrap();
    let save = |keys: &str| {
        std::fs::write(
            folder.path().join("mine.toml"),
            format!("[[effect]]\nname = 'boom'\n{keys}"),
        )
        .unwrap()
    };
    save("jolt = 1");
    let mut app = app_with(|app| {
        let assets = AssetPlugin { file_path: folder.path().display().to_string(), ..default() };
        app.add_plugins((assets, WakelinePlugin::default().with_effects("mine.toml")));
    });
    let early = spawn(
        &mut app,
        WakeSubmarine(Submarine::default().torpedo(Torpedo::default().explosion_effect("boom"))),
    );
    let jolt = |app: &App| sim(app).effects().get("boom").map(wakeline::Effect::get_jolt);
    let wait_until = |app: &mut App, holds: &dyn Fn(&App) -> bool| {
        let deadline = Instant::now() + Duration::from_secs(120);
        while !holds(app) {
            assert!(Instant::now() < deadline);
            std::thread::sleep(Duration::from_millis(5));
            app.update();
        }
    };
    wait_until(&mut app, &|app| jolt(app) == Some(1.0) && sim(app).sim_entity(early).is_some());
    save("jolt = 2");
    wait_until(&mut app, &|app| jolt(app) == Some(2.0));
    save("jlot = 3");
    wait_until(&mut app, &|app| {
        let failures = app.world().resource::<Messages<AssetLoadFailedEvent<EffectsFile>>>();
        failures
            .iter_current_update_messages()
            .any(|failure| failure.error.to_string().contains("line 3: `jlot`"))
    });
    run(&mut app, 3);
    assert_eq!(jolt(&app), Some(2.0));
    save("jolt = 4");
    wait_until(&mut app, &|app| jolt(app) == Some(4.0));
}
