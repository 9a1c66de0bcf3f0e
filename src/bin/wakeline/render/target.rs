//! A picture that is drawn off the screen.

use miniquad::{GlContext, RenderPass, RenderingBackend, TextureFormat, TextureId, TextureParams};

pub struct Target {
    pub size: (u32, u32),
    pub pass: RenderPass,
    /// Holds the picture once the pass has ended.
    pub picture: TextureId,
    is_resolved: bool,
}

impl Target {
    pub fn new(context: &mut GlContext, size: (u32, u32), samples: i32) -> Self {
        let mut texture = |format: TextureFormat, sample_count: i32| {
            context.new_render_texture(TextureParams {
                width: size.0,
                height: size.1,
                format,
                sample_count,
                ..Default::default()
            })
        };
        let (color, depth) =
            (texture(TextureFormat::RGBA8, samples), texture(TextureFormat::Depth32, samples));
        let resolved = (samples > 1).then(|| [texture(TextureFormat::RGBA8, 1)]);
        let pass = context.new_render_pass_mrt(
            &[color],
            resolved.as_ref().map(|resolved| &resolved[..]),
            Some(depth),
        );
        Self {
            size,
            pass,
            picture: resolved.map_or(color, |[resolved]| resolved),
            is_resolved: resolved.is_some(),
        }
    }

    pub fn delete(self, context: &mut GlContext) {
        context.delete_render_pass(self.pass);
        if self.is_resolved {
            context.delete_texture(self.picture);
        }
    }
}
