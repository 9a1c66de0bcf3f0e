//! The CPU's work for a drawn frame of `scene.toml`: through the library, and as Bevy's whole update.

#[path = "../../../benches/turns.rs"]
mod turns;

use std::time::Duration;

use bevy::camera::RenderTargetInfo;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_wakeline::wakeline::{Load, Scene, SpriteOptions, Sprites, Stage};
use bevy_wakeline::{WakeEmitter, WakeView, WakelinePlugin, transform_of};
use turns::{Contest, entrant};

const FRAME: f64 = 1.0 / 60.0;
const WARM_UP: usize = 300;

fn stage() -> Stage {
    Stage::new(&Scene::parse(include_str!("scene.toml")).unwrap(), Load::default()).unwrap()
}

fn in_the_library() -> impl FnMut() + Send {
    let mut stage = stage();
    let view = stage.sim().viewpoint(stage.main_camera().unwrap(), 16.0 / 9.0).unwrap();
    let mut sprites = Sprites::new();
    (0..WARM_UP).for_each(|_| stage.step(FRAME).unwrap());
    move || {
        stage.step(FRAME).unwrap();
        stage.sim().pack_sprites(&SpriteOptions::new(view, (1920, 1080)), &mut sprites).unwrap();
    }
}

fn swim(mut fish: Query<&mut Transform, With<WakeEmitter>>, time: Res<Time>) {
    for mut transform in &mut fish {
        let step = transform.forward() * 0.2 * time.delta_secs();
        transform.translation += step;
    }
}

/// Without the plugin, this is what Bevy itself takes to move the same entities.
fn in_bevy(has_plugin: bool) -> impl FnMut() + Send {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin))
        .insert_resource(Time::<Fixed>::from_seconds(FRAME))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs_f64(FRAME)))
        .add_systems(FixedUpdate, swim);
    if has_plugin {
        app.add_plugins(WakelinePlugin::default());
    }
    let stage = stage();
    let sim = stage.sim();
    for state in sim.emitters() {
        let transform = transform_of(&sim.pose(state.parent).unwrap());
        app.world_mut().spawn((WakeEmitter(sim.emitter(state.entity).unwrap()), transform));
    }
    let mut camera = Camera::default();
    camera.computed.target_info =
        Some(RenderTargetInfo { physical_size: uvec2(1920, 1080), scale_factor: 1.0 });
    let lens = Projection::from(PerspectiveProjection { aspect_ratio: 16.0 / 9.0, ..default() });
    let camera = app
        .world_mut()
        .spawn((Camera3d::default(), camera, lens, Transform::from_xyz(0.0, 0.0, 90.0)))
        .id();
    (0..WARM_UP).for_each(|_| app.update());
    if let Some((sprites, _)) = app.world().get::<WakeView>(camera).and_then(WakeView::packed) {
        eprintln!("  {} sprites", sprites.len());
    }
    let mut main = std::mem::take(app.main_mut());
    move || main.update()
}

fn main() {
    let entrants = vec![
        entrant("the library's drawn frame", in_the_library),
        entrant("Bevy with the plugin", || in_bevy(true)),
        entrant("Bevy without it", || in_bevy(false)),
    ];
    turns::run(vec![Contest { name: "100k from 1,000 entities".to_owned(), threads: 2, entrants }]);
}
