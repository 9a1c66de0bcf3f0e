//! The settings that change only how a bubble is shown, and never its state.

use glam::Vec3;
use hecs::Entity;

use crate::definition::{BubbleLook, Emitter};
use crate::lanes::Aabb;
use crate::state::state;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Presentation {
    pub look: BubbleLook,
    pub tile: Option<u8>,
    pub wobble: f32,
    /// The half extents of the box.
    pub wrap: Option<Vec3>,
}

impl Presentation {
    pub fn of(emitter: &Emitter) -> Self {
        let &Emitter { look, tile, wobble, wrap, .. } = emitter;
        Self { look, tile, wobble, wrap }
    }
}

/// The centre of the box that a style's bubbles wrap in, over the last step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WrapCentre {
    /// What it follows, for as long as that exists.
    pub parent: Option<Entity>,
    pub from: Vec3,
    pub to: Vec3,
}

state!(WrapCentre { parent, from, to });

impl WrapCentre {
    pub fn new(parent: Option<Entity>, position: Vec3) -> Self {
        Self { parent, from: position, to: position }
    }

    /// Ends a new step at `position`. A move of more than the box's half extents is taken as a jump.
    pub fn move_to(&mut self, position: Vec3, half_extents: Vec3) {
        let is_jump = (position - self.to).abs().cmpgt(half_extents).any();
        self.from = if is_jump { position } else { self.to };
        self.to = position;
    }

    pub fn at(&self, fraction: f32) -> Vec3 {
        self.to - (self.to - self.from) * (1.0 - fraction)
    }

    /// A box that holds the bubbles throughout the step.
    pub fn bounds(&self, half_extents: Vec3) -> Aabb {
        Aabb::point(self.from).union(Aabb::point(self.to)).grown(half_extents)
    }
}
