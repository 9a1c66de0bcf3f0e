//! A small macroquad game on Wakeline: entities of its own, a fixed tick, homing torpedoes, an
//! effect with a picture of its own, and the bubbles drawn into macroquad's picture.
//!
//! Run it with `cargo run --release --example macroquad_game --no-default-features --features render`.
//! Left and Right steer, and Space fires. Given the name of a PNG file, it plays a few seconds by
//! itself, saves the picture there, and ends.

use std::error::Error;

use macroquad::prelude as mq;
use wakeline::glam::{Quat, Vec3};
use wakeline::hecs::Entity;
use wakeline::render::{Atlas, BubbleRenderer};
use wakeline::{
    Camera, Effect, Emitter, EventKind, Guidance, Pose, Sim, SpriteOptions, Sprites, Target,
    Torpedo, Viewpoint,
};

const TICK: f32 = 1.0 / 30.0;
/// A tile of the atlas.
const ARROW: u8 = 1;

/// The game's own component, on everything that swims.
struct Swimmer {
    speed: f32,
    /// In rad/s, to the left.
    turn: f32,
    color: mq::Color,
}

struct Game {
    sim: Sim,
    player: Entity,
    camera: Entity,
    score: u32,
}

impl Game {
    fn new() -> Result<Self, Box<dyn Error>> {
        let mut sim = Sim::new();
        let boat = Swimmer { speed: 5.0, turn: 0.0, color: mq::GOLD };
        let player = sim.world_mut().spawn((Pose::default(), boat));
        let wake = Emitter::new(6000.0).offset([0.0, 0.0, 1.2]).spread(1.0).radius(0.025);
        sim.add_emitter(player, wake)?;
        let camera = sim.add_camera(Camera::chase(player).offset([2.5, 2.5, 9.0]))?;
        for index in 0..8 {
            let place = [10.0 * index as f32 - 32.0, (index % 3) as f32 * 3.0, -45.0];
            let prey = Swimmer { speed: 3.0, turn: 0.4, color: mq::RED };
            let prey = sim.world_mut().spawn((Pose::at(place), Target::new(1.5), prey));
            sim.add_emitter(prey, Emitter::new(600.0).spread(0.8).radius(0.05))?;
        }
        let arrow =
            Emitter::new(0.0).burst(1).tile(ARROW).radius(0.8).lifetime(20.0).color([1.0; 4]);
        sim.add_effect("waypoint", Effect::new().emitter(arrow.acceleration(Vec3::ZERO)))?;
        sim.play("waypoint", Pose::at([-3.0, 3.0, -28.0]))?;
        Ok(Self { sim, player, camera, score: 0 })
    }

    fn tick(&mut self, turn: f32, fires: bool) -> Result<(), Box<dyn Error>> {
        let Self { sim, player, .. } = self;
        sim.world().get::<&mut Swimmer>(*player)?.turn = turn;
        for (pose, swimmer) in sim.world_mut().query_mut::<(&mut Pose, &Swimmer)>() {
            *pose =
                pose.facing(Quat::from_rotation_y(swimmer.turn * TICK) * pose.forward(), Vec3::Y);
            pose.position += pose.forward() * swimmer.speed * TICK;
        }
        if let Some(bow) = sim.pose(*player).filter(|_| fires) {
            // With no target given, its seeker finds the nearest ahead.
            let torpedo = Torpedo::new(bow).velocity(8.0 * bow.forward()).launcher(*player);
            sim.launch(torpedo.guidance(Guidance::Homing))?;
        }
        sim.step(TICK)?;

        for event in sim.events().to_vec() {
            if let EventKind::Hit { target, .. } = event.kind
                && sim.despawn(target).is_ok()
            {
                self.score += 1;
            }
        }
        Ok(())
    }

    /// The game's own things, `fraction` of the way through the last tick.
    fn draw_solids(&self, view: &Viewpoint, fraction: f32) {
        // macroquad has another version of glam.
        let theirs = |vector: Vec3| mq::Vec3::from(vector.to_array());
        mq::clear_background(mq::Color::new(0.02, 0.2, 0.33, 1.0));
        mq::set_camera(&mq::Camera3D {
            position: theirs(view.pose.position),
            target: theirs(view.pose.position + view.pose.forward()),
            up: theirs(view.pose.up()),
            fovy: view.fov_degrees.to_radians(),
            z_near: view.near,
            z_far: view.far,
            ..Default::default()
        });
        let draw = |entity: Entity, radius: f32, color: mq::Color| {
            if let Ok(pose) = self.sim.pose_between(entity, fraction) {
                mq::draw_sphere(theirs(pose.position), radius, None, color);
            }
        };
        for (entity, swimmer) in &mut self.sim.world().query::<(Entity, &Swimmer)>() {
            draw(entity, 1.2, swimmer.color);
        }
        self.sim.torpedoes().for_each(|torpedo| draw(torpedo.entity, 0.25, mq::ORANGE));
        // Changing the camera makes macroquad draw what it has batched, so its depth is there.
        mq::set_default_camera();
    }
}

/// An atlas of 2 × 2 tiles, of which only one is painted. A real game would load a picture.
fn paint_atlas() -> Vec<[u8; 4]> {
    let texel = |index: i32| {
        let (x, y) = (index % 64, index / 64);
        let is_arrow = y < 32 && 2 * (x - 48).abs() < 32 - y;
        [255, 0, 255, if is_arrow { 255 } else { 0 }]
    };
    (0..64 * 64).map(texel).collect()
}

#[macroquad::main("Wakeline in macroquad")]
async fn main() -> Result<(), Box<dyn Error>> {
    let picture = std::env::args().nth(1);
    let mut game = Game::new()?;
    if picture.is_some() {
        (0..150).try_for_each(|tick| game.tick(0.0, tick % 45 == 0))?;
    }
    // SAFETY: macroquad is not called while its context is borrowed.
    let context = || unsafe { mq::get_internal_gl() }.quad_context;
    let (mut renderer, mut sprites) = (BubbleRenderer::new(context())?, Sprites::new());
    let texture = context().new_texture_from_rgba8(64, 64, paint_atlas().as_flattened());
    renderer.set_atlas(context(), Atlas::new(texture, 2, 2)?)?;
    let (mut owed, mut fires) = (0.0, false);
    loop {
        let is_down = |key| f32::from(mq::is_key_down(key));
        fires |= mq::is_key_pressed(mq::KeyCode::Space);
        owed += mq::get_frame_time().min(0.1);
        while owed >= TICK {
            let turn = is_down(mq::KeyCode::Left) - is_down(mq::KeyCode::Right);
            game.tick(turn, std::mem::take(&mut fires))?;
            owed -= TICK;
        }

        // All that Wakeline needs to draw: an eye, a packing, and a pass to draw it in.
        let (fraction, (width, height)) = (owed / TICK, macroquad::miniquad::window::screen_size());
        let view = game.sim.viewpoint_between(game.camera, width / height, fraction)?;
        game.draw_solids(&view, fraction);
        let size = (width.max(1.0) as u32, height.max(1.0) as u32);
        let options = SpriteOptions::new(view, size).between(fraction).budget(100_000);
        game.sim.pack_sprites(&options, &mut sprites)?;
        context().begin_default_pass(macroquad::miniquad::PassAction::Nothing);
        renderer.draw_sprites(context(), &view, size, &sprites);
        context().end_render_pass();

        mq::draw_text(format!("score {}", game.score), 12.0, 30.0, 30.0, mq::GREEN);
        if let Some(path) = &picture {
            mq::get_screen_data().export_png(path);
            println!("score {}", game.score);
            return Ok(());
        }
        mq::next_frame().await;
    }
}
