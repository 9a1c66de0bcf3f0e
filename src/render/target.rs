//! A picture that is drawn off the screen, with its depth buffer.

use miniquad::{
    FilterMode, PassAction, RenderPass, RenderingBackend, TextureFormat, TextureId, TextureParams,
};

use super::gl::{DepthBuffer, Driver};

pub struct Target {
    pub pass: RenderPass,
    /// Holds the picture once the pass has ended.
    pub picture: TextureId,
    depth: Option<DepthBuffer>,
}

impl Target {
    /// A new target; `None` if the driver cannot draw into one of this size and sample count.
    pub fn new(
        context: &mut dyn RenderingBackend,
        driver: Driver,
        size: (u32, u32),
        samples: i32,
    ) -> Option<Self> {
        if samples > 1 && samples > driver.most_samples()
            || size.0.max(size.1) > driver.largest_texture()
        {
            return None;
        }
        let mut texture = |format: TextureFormat, sample_count: i32| {
            context.new_render_texture(TextureParams {
                width: size.0,
                height: size.1,
                format,
                sample_count,
                min_filter: FilterMode::Nearest,
                mag_filter: FilterMode::Nearest,
                ..Default::default()
            })
        };
        let color = texture(TextureFormat::RGBA8, samples);
        let resolved = (samples > 1).then(|| [texture(TextureFormat::RGBA8, 1)]);
        let depth = (!driver.has_renderbuffers).then(|| texture(TextureFormat::Depth, 1));
        let pass =
            context.new_render_pass_mrt(&[color], resolved.as_ref().map(|one| &one[..]), depth);

        context.begin_pass(Some(pass), PassAction::Nothing);
        let depth = driver.has_renderbuffers.then(|| driver.attach_depth(size, samples));
        let is_complete = driver.is_pass_complete();
        let target = Self { pass, picture: resolved.map_or(color, |[one]| one), depth };
        context.end_render_pass();
        if is_complete {
            return Some(target);
        }
        target.delete(context, driver);
        None
    }

    pub fn delete(self, context: &mut dyn RenderingBackend, driver: Driver) {
        // Deleting the pass deletes its textures too. miniquad would still believe them bound, and
        // would not bind a new texture that reuses a name. Committing the frame clears that cache.
        context.commit_frame();
        context.delete_render_pass(self.pass);
        self.depth.into_iter().for_each(|depth| driver.delete_depth(depth));
    }
}
