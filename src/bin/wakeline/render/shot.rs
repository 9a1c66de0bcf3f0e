//! What a picture is of, and how it is to look.

use clap::ValueEnum;
use wakeline::hecs::Entity;
use wakeline::{Pose, Viewpoint};

/// A part of the picture that can be hidden.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Layer {
    Bubbles,
    Caustics,
    Dome,
    Fog,
    Specular,
    Hud,
    Stats,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Specular {
    /// Sphere-mapped on torpedoes and targets, and per vertex on submarines.
    #[default]
    Mixed,
    SphereMapped,
    PerVertex,
}

impl Specular {
    pub fn next(self) -> Self {
        [Self::SphereMapped, Self::PerVertex, Self::Mixed][self as usize]
    }

    pub fn name(self) -> &'static str {
        ["mixed", "sphere-mapped", "per vertex"][self as usize]
    }
}

#[derive(Clone)]
pub struct Look {
    pub hidden: Vec<Layer>,
    pub specular: Specular,
    pub draw_budget: Option<usize>,
    pub is_antialiased: bool,
}

#[derive(Clone)]
pub struct Shot {
    pub size: (u32, u32),
    pub view: Viewpoint,
    /// What the eye rides in, which is not drawn.
    pub inside: Option<Entity>,
    /// What the HUD reads: a pose, and a speed in m/s.
    pub subject: (Pose, f32),
    pub look: Look,
}

impl Shot {
    /// How far the top of the picture is above its middle, one metre from the eye.
    pub fn rise(&self) -> f32 {
        (self.view.fov_degrees.to_radians() / 2.0).tan()
    }

    pub fn shows(&self, layer: Layer) -> bool {
        !self.look.hidden.contains(&layer)
    }
}
