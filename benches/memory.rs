//! The bytes that the allocator has given out for each torpedo and each camera, with shared settings.

use std::alloc::System;

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use wakeline::glam::Vec3;
use wakeline::hecs::Entity;
use wakeline::{Camera, Pose, Sim, Torpedo};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const COUNT: usize = 100_000;

/// Adds one thing for each of 1,000 ships in turn, and prints what they take after a second.
fn measure(name: &str, add: impl Fn(&mut Sim, Entity) -> Entity) {
    let mut sim = Sim::new();
    let mut ship =
        |index: u16| sim.world_mut().spawn((Pose::at(Vec3::X * f32::from(index) - 900.0),));
    let ships: Vec<Entity> = (0..1000).map(&mut ship).collect();
    sim.step(0.01).unwrap();
    let region = Region::new(ALLOCATOR);
    ships.iter().cycle().take(COUNT).for_each(|&ship| _ = add(&mut sim, ship));
    (0..60).for_each(|_| sim.step(1.0 / 60.0).unwrap());
    let change = region.change();
    println!("{name:<32}{:>5} bytes", (change.bytes_allocated - change.bytes_deallocated) / COUNT);
}

fn main() {
    let torpedo = Torpedo::default().trail(None);
    measure("a torpedo", |sim, _| sim.launch(torpedo.clone()).unwrap());
    measure("a locked torpedo", |sim, ship| sim.launch(torpedo.clone().target(ship)).unwrap());
    measure("a camera", |sim, ship| sim.add_camera(Camera::chase(ship)).unwrap());
    measure("a camera with avoid and shake", |sim, ship| {
        sim.add_camera(Camera::chase(ship).avoid(0.4).look_ahead(0.3).shake(1.0)).unwrap()
    });
}
