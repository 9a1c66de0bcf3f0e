//! What a picture is of, and how it is to look.

use hecs::Entity;

use super::shader::VISIBILITY;
use crate::{SpriteOptions, Viewpoint};

/// How highlights are made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Specular {
    /// Sphere-mapped on torpedoes and targets, and per vertex on submarines.
    #[default]
    Mixed,
    /// Looked up in a picture of a mirror ball.
    SphereMapped,
    /// Worked out at each vertex.
    PerVertex,
    /// There are none.
    Off,
}

/// What is drawn, and how finely. The default is everything, with no budget and no antialiasing.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Look {
    /// Whether bubbles are drawn.
    pub bubbles: bool,
    /// Whether cameras are drawn, as small frusta.
    pub cameras: bool,
    /// Whether the sunlight ripples.
    pub caustics: bool,
    /// Whether the open water is drawn. Without it the background is black.
    pub dome: bool,
    /// Whether everything fades into the open water by 140 m.
    pub fog: bool,
    /// Whether hulls, rocks, the terrain and clouds of bubbles cast shadows.
    pub shadows: bool,
    /// Whether the surface shows from below. It is part of the dome.
    pub surface: bool,
    /// Whether shafts of light stand in the water. They are part of the dome.
    pub shafts: bool,
    /// Whether daylight loses its colour with the depth below the water's surface.
    pub absorption: bool,
    /// Whether a tone curve keeps bright light from clipping.
    pub tone: bool,
    /// How highlights are made.
    pub specular: Specular,
    /// The most bubbles to draw. Past it they are thinned, and mist stands for those left out.
    pub budget: Option<usize>,
    /// Whether edges are smoothed with four samples a pixel, where the driver can.
    pub antialiasing: bool,
}

impl Default for Look {
    fn default() -> Self {
        Self {
            bubbles: true,
            cameras: true,
            caustics: true,
            dome: true,
            fog: true,
            shadows: true,
            surface: true,
            shafts: true,
            absorption: true,
            tone: true,
            specular: Specular::default(),
            budget: None,
            antialiasing: false,
        }
    }
}

/// One picture for a [`SceneRenderer`](super::SceneRenderer) to draw.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shot {
    /// The eye and its lens.
    pub view: Viewpoint,
    /// Width and height, in pixels.
    pub size: (u32, u32),
    /// Where its bottom left corner goes in the pass, in pixels from the pass's own.
    pub corner: (u32, u32),
    /// The instant to show, from 0 at the start of the last step to 1 at its end.
    pub fraction: f32,
    /// What the eye rides in, which is not drawn.
    pub inside: Option<Entity>,
    /// What is drawn, and how finely.
    pub look: Look,
}

impl Shot {
    /// The end of the last step with the default look, filling a pass of this size.
    pub fn new(view: Viewpoint, size: (u32, u32)) -> Self {
        Self { view, size, corner: (0, 0), fraction: 1.0, inside: None, look: Look::default() }
    }

    /// The options that the bubbles of this picture are packed with. Fog brings the far plane in.
    pub fn sprite_options(&self) -> SpriteOptions {
        let mut view = self.view;
        if self.look.fog {
            view.far = view.far.min(VISIBILITY).max(2.0 * view.near);
        }
        let budget = self.look.budget.unwrap_or(usize::MAX);
        SpriteOptions::new(view, self.size).between(self.fraction).budget(budget)
    }
}
