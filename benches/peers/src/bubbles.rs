//! A frame of the fountain: 1/240 of the bubbles die and are born, and all are moved and packed.

use std::sync::Mutex;

use bevy_ecs::prelude::{Component, World};
use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};
use fastrand::Rng;
use glam::Vec3;
use rayon::prelude::*;

use crate::FRAME;

const LIFE_IN_STEPS: usize = 240;
const BATCH: usize = 16_384;

#[derive(Component)]
struct Position(Vec3);
#[derive(Component)]
struct Velocity(Vec3);
/// The steps that it has left.
#[derive(Component)]
struct Life(u32);
/// Its column is the vertex buffer, so packing needs no pass of its own.
#[derive(Component, Default)]
struct Instance {
    position: Vec3,
    radius: f32,
    color: [u8; 4],
}

type Parts<'a> = (&'a mut Position, &'a mut Velocity, &'a mut Life, &'a mut Instance);

/// The same exact solution that Wakeline uses, with its coefficients worked out once.
#[derive(Clone, Copy)]
struct Drift {
    decay: f32,
    first: f32,
    second: f32,
}

impl Drift {
    fn new() -> Self {
        let z = 1.5 * f64::from(FRAME);
        let phi1 = -(-z).exp_m1() / z;
        Self {
            decay: (-z).exp() as f32,
            first: FRAME * phi1 as f32,
            second: FRAME * FRAME * ((1.0 - phi1) / z) as f32,
        }
    }

    /// Returns whether the bubble has died.
    #[inline]
    fn apply(self, (position, velocity, life, instance): Parts<'_>) -> bool {
        position.0 += velocity.0 * self.first + Vec3::Y * self.second;
        velocity.0 = velocity.0 * self.decay + Vec3::Y * self.first;
        life.0 -= 1;
        let alpha = (life.0.min(60) * 17 / 4) as u8;
        (instance.position, instance.radius) = (position.0, 0.03);
        instance.color = [207, 234, 255, alpha];
        life.0 == 0
    }
}

fn newborn(rng: &mut Rng, life: usize) -> (Position, Velocity, Life, Instance) {
    let spread = Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 14.0 - 7.0;
    (
        Position(Vec3::ZERO),
        Velocity(Vec3::Y * 14.0 + spread),
        Life(life as u32),
        Instance::default(),
    )
}

/// One hecs entity a bubble, in parallel batches on the current rayon pool.
pub fn with_hecs(count: usize) -> impl FnMut() + Send {
    let (mut world, mut rng, drift) = (hecs::World::new(), Rng::with_seed(1), Drift::new());
    world.spawn_batch((0..count).map(|index| newborn(&mut rng, 1 + index * LIFE_IN_STEPS / count)));
    let mut dead = Mutex::new(Vec::new());
    move || {
        let mut query = world.query::<(hecs::Entity, Parts<'_>)>();
        query.iter_batched(BATCH as u32).collect::<Vec<_>>().into_par_iter().for_each(|batch| {
            let mut died = Vec::new();
            for (entity, parts) in batch {
                if drift.apply(parts) {
                    died.push(entity);
                }
            }
            dead.lock().unwrap().append(&mut died);
        });
        drop(query);
        let dead = dead.get_mut().unwrap();
        let births = dead.len();
        dead.drain(..).for_each(|entity| world.despawn(entity).unwrap());
        world.spawn_batch((0..births).map(|_| newborn(&mut rng, LIFE_IN_STEPS)));
    }
}

/// One bevy_ecs entity a bubble, with `par_iter_mut`, and change detection bypassed.
pub fn with_bevy(count: usize, threads: usize) -> impl FnMut() + Send {
    use bevy_ecs::change_detection::DetectChangesMut;
    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(threads).build());
    let (mut world, mut rng, drift) = (World::new(), Rng::with_seed(1), Drift::new());
    world.spawn_batch((0..count).map(|index| newborn(&mut rng, 1 + index * LIFE_IN_STEPS / count)));
    let mut query = world.query::<(bevy_ecs::entity::Entity, Parts<'_>)>();
    let mut dead = Mutex::new(Vec::new());
    move || {
        /// Hands a task's deaths over when the task ends.
        struct Died<'a>(Vec<bevy_ecs::entity::Entity>, &'a Mutex<Vec<bevy_ecs::entity::Entity>>);
        impl Drop for Died<'_> {
            fn drop(&mut self) {
                self.1.lock().unwrap().append(&mut self.0);
            }
        }
        query.par_iter_mut(&mut world).for_each_init(
            || Died(Vec::new(), &dead),
            |died, (entity, (mut position, mut velocity, mut life, mut instance))| {
                if drift.apply((
                    position.bypass_change_detection(),
                    velocity.bypass_change_detection(),
                    life.bypass_change_detection(),
                    instance.bypass_change_detection(),
                )) {
                    died.0.push(entity);
                }
            },
        );
        let dead = dead.get_mut().unwrap();
        let births = dead.len();
        dead.drain(..).for_each(|entity| assert!(world.despawn(entity)));
        world.spawn_batch((0..births).map(|_| newborn(&mut rng, LIFE_IN_STEPS)));
        world.clear_trackers();
    }
}
