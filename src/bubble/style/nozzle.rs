//! The part of an emitter that its bubbles need only at birth.

use glam::Vec3;

use crate::definition::Emitter;
use crate::state::state;

/// How an emitter throws its bubbles, in its parent's frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Nozzle {
    pub offset: Vec3,
    pub velocity: Vec3,
    pub spread: f32,
    pub inherit: f32,
}

state!(Nozzle { offset, velocity, spread, inherit });

impl Nozzle {
    pub fn of(emitter: &Emitter) -> Self {
        let &Emitter { offset, velocity, spread, inherit, .. } = emitter;
        Self { offset, velocity, spread, inherit }
    }
}

/// The children that each bubble of a style gives.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ChildSpawn {
    pub count: u32,
    pub style: u32,
    pub nozzle: Nozzle,
}
