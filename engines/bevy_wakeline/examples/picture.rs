//! Draws the scene of `scripts/engines.sh` in Bevy, with no window.
//!
//! `cargo run --features examples --example picture -- OUT.png`

use bevy::app::ScheduleRunnerPlugin;
use bevy::camera::RenderTarget;
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::render_resource::TextureFormat;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured, save_to_disk};
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;
use bevy_wakeline::wakeline::{Load, Scene, Stage};
use bevy_wakeline::{WakeSim, WakeView, WakelinePlugin, transform_of};

/// Bevy takes a few frames to load its shaders.
const FRAMES_BEFORE_PICTURE: u32 = 6;

fn main() -> Result {
    let path = std::env::args().nth(1).ok_or("give the name of a PNG file to write")?;
    let mut stage = Stage::new(&Scene::parse(include_str!("../../scene.toml"))?, Load::default())?;
    // With Bevy's clock stopped, the start of the last step is drawn.
    (0..181).try_for_each(|_| stage.step(1.0 / 60.0))?;
    let view = stage.sim().viewpoint(stage.main_camera().ok_or("the scene has no camera")?, 1.0)?;

    let mut app = App::new();
    let plugins = DefaultPlugins
        .set(WindowPlugin {
            primary_window: None,
            exit_condition: ExitCondition::DontExit,
            ..default()
        })
        .set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() })
        .disable::<WinitPlugin>();
    app.insert_resource(WakeSim::new(std::mem::take(stage.sim_mut())))
        .insert_resource(ClearColor(Color::srgb_u8(8, 60, 96)))
        .add_plugins((plugins, ScheduleRunnerPlugin::default(), WakelinePlugin::default()));
    let world = app.world_mut();
    world.resource_mut::<Time<Virtual>>().pause();
    let image = world.resource_mut::<Assets<Image>>().add(Image::new_target_texture(
        1280,
        720,
        TextureFormat::Rgba8UnormSrgb,
        None,
    ));
    world.spawn((
        Camera3d::default(),
        RenderTarget::from(image.clone()),
        Tonemapping::None,
        Projection::from(PerspectiveProjection { fov: view.fov_degrees.to_radians(), ..default() }),
        transform_of(&view.pose),
        WakeView::with_budget(100_000),
    ));
    app.add_systems(Update, move |mut commands: Commands, mut frames: Local<u32>| {
        *frames += 1;
        if *frames == FRAMES_BEFORE_PICTURE {
            let end = |_: On<ScreenshotCaptured>, mut exit: MessageWriter<AppExit>| {
                _ = exit.write(AppExit::Success)
            };
            commands
                .spawn(Screenshot::image(image.clone()))
                .observe(save_to_disk(path.clone()))
                .observe(end);
        }
    });
    app.run();
    Ok(())
}
