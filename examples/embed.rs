//! Wakeline inside a game: your own entity gets a wake and a chase camera, fires at a target, reads
//! the hit, and hands bubbles to your renderer as plain data.
//!
//! Run it with `cargo run --example embed --no-default-features`.

use wakeline::glam::Vec3;
use wakeline::{Camera, Emitter, EventKind, Pose, Sim, Target, Torpedo};

/// A component of your own.
struct Health(u32);

const FRAME: f32 = 1.0 / 60.0;
const SHIP_VELOCITY: Vec3 = Vec3::new(0.0, 0.0, -4.0);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut sim = Sim::builder().seed(7).build()?;

    // Any entity with a `Pose` can carry emitters and be followed. A `Target` makes it solid.
    let start = Pose::at([0.0, -20.0, 0.0]);
    let ship = sim.world_mut().spawn((start, Target::new(2.0), Health(100)));
    let enemy =
        sim.world_mut().spawn((Pose::at([0.0, -20.0, -60.0]), Target::new(3.0), Health(100)));
    sim.add_emitter(ship, Emitter::new(2000.0).offset([0.0, 0.0, 2.0]).spread(0.8))?;
    let camera = sim.add_camera(Camera::chase(ship).offset([0.0, 3.0, 12.0]))?;

    // It starts with the ship's momentum, and passes through its launcher.
    sim.launch(Torpedo::new(start).velocity(SHIP_VELOCITY).launcher(ship))?;

    let mut bubbles = Vec::new();
    for _ in 0..300 {
        // Move your entities first: the step spreads the wake along the way that they went.
        sim.world_mut().query_one_mut::<&mut Pose>(ship)?.position += SHIP_VELOCITY * FRAME;
        sim.step(FRAME)?;

        for event in sim.events() {
            if let EventKind::Hit { target, position, .. } = event.kind {
                sim.world().get::<&mut Health>(target)?.0 -= 40;
                println!("hit at {position:.1} after {:.2} s", event.time);
            }
        }

        // Each bubble is 20 bytes, ready for a vertex buffer: position, radius and colour.
        let eye = sim.viewpoint(camera, 16.0 / 9.0)?;
        sim.pack_bubbles(&eye, &mut bubbles)?;
        let _world_to_clip = eye.projection() * eye.view();
    }

    println!("the enemy's health is {}", sim.world().get::<&Health>(enemy)?.0);
    println!("{} bubbles are in view; the first is {:?}", bubbles.len(), bubbles.first());
    Ok(())
}
