//! Packing the sprites that each camera sees.

use bevy::prelude::*;
use wakeline::{SpriteOptions, Sprites, Viewpoint, wgsl};

use crate::poses::pose_of;
use crate::sim::{WakeSim, fraction};

/// How a camera draws the bubbles. Every `Camera3d` is given one; remove it to draw none there.
/// The camera's projection must be a perspective.
#[derive(Component, Debug)]
pub struct WakeView {
    /// The most sprites. Default 250,000.
    pub budget: usize,
    /// The direction toward the sun. Default: high, and a little to the right and ahead.
    pub sun: Vec3,
    /// How finely clouds shade themselves, from 0 to 2. Default 1.
    pub light_quality: f32,
    /// Bubbles fade by a factor of e in each `1 / fog` metres. Default 0.
    pub fog: f32,
    sprites: Sprites,
    uniforms: Option<wgsl::Uniforms>,
}

impl Default for WakeView {
    fn default() -> Self {
        let sun = SpriteOptions::SUN.to_array().into();
        Self {
            budget: 250_000,
            sun,
            light_quality: 1.0,
            fog: 0.0,
            sprites: Sprites::new(),
            uniforms: None,
        }
    }
}

impl WakeView {
    /// The default view, with another budget.
    pub fn with_budget(budget: usize) -> Self {
        Self { budget, ..default() }
    }

    /// The default view, with fog.
    pub fn with_fog(fog: f32) -> Self {
        Self { fog, ..default() }
    }

    /// This frame's sprites, with the uniforms to draw them by; `None` if the camera has no picture.
    pub fn packed(&self) -> Option<(&Sprites, &wgsl::Uniforms)> {
        Some((&self.sprites, self.uniforms.as_ref()?))
    }

    fn pack(
        &mut self,
        sim: &WakeSim,
        view: Viewpoint,
        size: UVec2,
        fraction: f32,
    ) -> wakeline::Result<wgsl::Uniforms> {
        let options = SpriteOptions::new(view, size.into()).between(fraction).budget(self.budget);
        sim.pack_sprites(
            &options.sun(self.sun.to_array()).light_quality(self.light_quality),
            &mut self.sprites,
        )?;
        Ok(wgsl::Uniforms::new(&view, size.into()).fog(self.fog))
    }
}

pub(crate) fn give_view(addition: On<Add, Camera3d>, mut commands: Commands) {
    commands.entity(addition.entity).try_insert_if_new(WakeView::default());
}

pub(crate) fn pack(
    sim: Res<WakeSim>,
    time: Res<Time<Fixed>>,
    mut cameras: Query<(&Camera, &GlobalTransform, &Projection, &mut WakeView)>,
) {
    for (camera, transform, projection, mut view) in &mut cameras {
        view.uniforms = None;
        let size = camera
            .physical_viewport_size()
            .filter(|size| camera.is_active && size.min_element() > 0);
        let (Some(size), Projection::Perspective(lens)) = (size, projection) else { continue };
        let eye = Viewpoint::new(
            pose_of(*transform),
            lens.fov.to_degrees(),
            lens.aspect_ratio,
            lens.near,
            lens.far,
        );
        match eye.and_then(|eye| view.pack(&sim, eye, size, fraction(&time))) {
            Ok(uniforms) => {
                view.uniforms = Some(uniforms.projection(camera.clip_from_view().to_cols_array()))
            }
            Err(error) => error_once!("a camera draws no bubbles: {error}"),
        }
    }
}
