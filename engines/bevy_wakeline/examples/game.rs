//! A small game: steer with the arrow keys or WASD, fire with Space, and sink the red drones.
//!
//! `cargo run --release --features examples --example game`

use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::prelude::*;
use bevy_wakeline::wakeline::{Emitter, Guidance, Solid, Submarine, Target, Torpedo, Water};
use bevy_wakeline::*;

const WATER: Color = Color::srgb(0.03, 0.25, 0.38);
const SEABED: f32 = -12.0;

/// It swims in a circle.
#[derive(Component)]
struct Drone;

fn main() -> AppExit {
    App::new()
        .add_plugins((DefaultPlugins, WakelinePlugin::default().with_effects("game.effects.toml")))
        .insert_resource(ClearColor(WATER))
        .add_systems(Startup, set_up)
        .add_systems(Update, (swim, steer, score))
        .add_observer(show_torpedo)
        .run()
}

/// A capsule along the forward axis.
fn hull(radius: f32, length: f32) -> Mesh {
    Mesh::from(Capsule3d::new(radius, length))
        .rotated_by(Quat::from_rotation_x(std::f32::consts::FRAC_PI_2))
}

fn set_up(
    mut commands: Commands,
    mut sim: ResMut<WakeSim>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) -> Result {
    sim.set_water(Water::default().turbulence(0.3).seabed(SEABED))?;
    let mut model =
        |mesh: Mesh, color: Color| (Mesh3d(meshes.add(mesh)), MeshMaterial3d(materials.add(color)));
    let torpedo =
        Torpedo::default().guidance(Guidance::Homing).thrust(12.0).turn_rate(1.5).steer_after(0.3);
    let submarine = Submarine::default()
        .radius(1.2)
        .yaw_authority(0.9)
        .torpedo(torpedo.explosion_effect("torpedo_hit"));
    let player = commands
        .spawn((WakeSubmarine(submarine), model(hull(0.9, 4.5), Color::srgb(0.9, 0.7, 0.1))))
        .id();
    commands.spawn((
        Camera3d::default(),
        Tonemapping::None,
        DistanceFog {
            color: WATER,
            falloff: FogFalloff::Exponential { density: 0.02 },
            ..default()
        },
        WakeView::with_fog(0.02),
        WakeCamera::chase(player).with(|camera| {
            camera.offset([2.5, 3.0, 12.0]).look_at([0.0, 0.0, -8.0]).avoid(0.4).shake(1.0)
        }),
    ));
    commands.spawn((
        DirectionalLight { illuminance: 3000.0, ..default() },
        Transform::default().looking_to(vec3(-0.3, -1.0, -0.3), Vec3::X),
    ));
    let sand = Plane3d::default().mesh().size(2000.0, 2000.0).into();
    commands
        .spawn((model(sand, Color::srgb(0.5, 0.6, 0.55)), Transform::from_xyz(0.0, SEABED, 0.0)));
    let drone = model(hull(1.0, 1.5), Color::srgb(0.9, 0.15, 0.1));
    let rock = model(Sphere::new(4.0).into(), Color::srgb(0.25, 0.3, 0.3));
    for number in 0..12 {
        let place = vec3((number % 4 * 22 - 33) as f32, 0.0, (number / 4 * -30 - 55) as f32);
        let wake =
            WakeEmitter(Emitter::new(400.0).offset([0.0, 0.0, 1.8]).spread(0.8).radius(0.05));
        commands.spawn((
            Drone,
            drone.clone(),
            wake,
            WakeTarget(Target::new(1.5)),
            Transform::from_translation(place),
        ));
        let vent = WakeEmitter(
            Emitter::new(500.0).offset([0.0, 3.0, 0.0]).spread(1.0).acceleration([0.0, 4.0, 0.0]),
        );
        let solid = WakeSolid(Solid::Sphere { radius: 4.0 });
        commands.spawn((
            rock.clone(),
            vent,
            solid,
            Transform::from_translation(place + vec3(9.0, SEABED + 1.0, 25.0)),
        ));
    }
    Ok(())
}

fn show_torpedo(
    launch: On<Add, WakeTorpedo>,
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    commands
        .entity(launch.entity)
        .insert((Mesh3d(meshes.add(hull(0.2, 1.8))), MeshMaterial3d(materials.add(Color::WHITE))));
}

fn swim(mut drones: Query<&mut Transform, With<Drone>>, time: Res<Time>) {
    for mut transform in &mut drones {
        transform.rotate_y(0.4 * time.delta_secs());
        let step = transform.forward() * 3.0 * time.delta_secs();
        transform.translation += step;
    }
}

fn steer(
    player: Single<(Entity, &mut WakeControls)>,
    keys: Res<ButtonInput<KeyCode>>,
    mut sim: ResMut<WakeSim>,
) -> Result {
    use KeyCode::*;
    let (player, mut controls) = player.into_inner();
    let axis = |less, more| f32::from(keys.any_pressed(more)) - f32::from(keys.any_pressed(less));
    controls.yaw = axis([ArrowRight, KeyD], [ArrowLeft, KeyA]);
    controls.pitch = axis([ArrowDown, KeyS], [ArrowUp, KeyW]);
    if let Some(submarine) = sim.sim_entity(player).filter(|_| keys.just_pressed(Space)) {
        sim.fire(submarine)?;
    }
    Ok(())
}

fn score(
    mut events: MessageReader<WakeEvent>,
    mut commands: Commands,
    mut sim: ResMut<WakeSim>,
    drones: Query<&Transform, With<Drone>>,
    mut window: Single<&mut Window>,
) -> Result {
    for event in events.read() {
        if let WakeEvent::Hit { target: Some(target), .. } = *event
            && let Ok(&transform) = drones.get(target)
        {
            sim.play("sunk", pose_of(transform))?;
            commands.entity(target).try_despawn();
            window.title = format!("{} drones left", drones.iter().len() - 1);
        }
    }
    Ok(())
}
