//! Draws the scene of `scripts/engines.sh` with the library's own renderer, which the others must match.
//!
//! `cargo run --features examples --example miniquad -- OUT.png`

use std::error::Error;

use macroquad::miniquad::PassAction;
use macroquad::prelude as mq;
use wakeline::render::BubbleRenderer;
use wakeline::{Load, Scene, SpriteOptions, Sprites, Stage};

const SIZE: (u32, u32) = (1280, 720);

fn window() -> mq::Conf {
    mq::Conf { window_width: SIZE.0 as i32, window_height: SIZE.1 as i32, ..Default::default() }
}

#[macroquad::main(window)]
async fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("give the name of a PNG file to write")?;
    let mut stage = Stage::new(&Scene::parse(include_str!("../../scene.toml"))?, Load::default())?;
    (0..180).try_for_each(|_| stage.step(1.0 / 60.0))?;
    let camera = stage.main_camera().ok_or("the scene has no camera")?;
    let view = stage.sim().viewpoint(camera, SIZE.0 as f32 / SIZE.1 as f32)?;
    let mut sprites = Sprites::new();
    stage.sim().pack_sprites(&SpriteOptions::new(view, SIZE).budget(100_000), &mut sprites)?;

    // SAFETY: macroquad is not called while its context is borrowed.
    let context = unsafe { mq::get_internal_gl() }.quad_context;
    let mut renderer = BubbleRenderer::new(context)?;
    context.begin_default_pass(PassAction::clear_color(
        8.0 / 255.0,
        60.0 / 255.0,
        96.0 / 255.0,
        1.0,
    ));
    renderer.draw_sprites(context, &view, SIZE, &sprites);
    context.end_render_pass();
    mq::get_screen_data().export_png(&path);
    Ok(())
}
