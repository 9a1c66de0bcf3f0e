//! Drawing each camera's sprites, after Bevy's own main passes.
//!
//! Sprites are blended as sRGB values, and Bevy blends in linear light. So they are drawn into a layer of
//! their own, against Bevy's depth, and a second pass lays that over the picture.

use bevy::asset::uuid_handle;
use bevy::camera::{CompositingSpace, MainPassResolutionOverride, Viewport};
use bevy::core_pipeline::core_3d::{CORE_3D_DEPTH_FORMAT, main_transparent_pass_3d};
use bevy::core_pipeline::{Core3d, Core3dSystems};
use bevy::mesh::VertexBufferLayout;
use bevy::prelude::*;
use bevy::render::camera::ExtractedCamera;
use bevy::render::render_resource::binding_types::{texture_2d, uniform_buffer_sized};
use bevy::render::render_resource::*;
use bevy::render::renderer::{RenderContext, RenderDevice, RenderQueue, ViewQuery};
use bevy::render::sync_world::RenderEntity;
use bevy::render::texture::TextureCache;
use bevy::render::view::{ViewDepthTexture, ViewTarget};
use bevy::render::{Extract, Render, RenderApp, RenderSystems};
use wakeline::{Sprite, wgsl};

use crate::views::WakeView;

const SHADER: Handle<Shader> = uuid_handle!("5d1f6c0e-8a43-4b7e-9c52-1b0a7e3f94d6");
const LAYER_FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;

pub(crate) fn set_up(app: &mut App) {
    let Some(render_app) = app.get_sub_app_mut(RenderApp) else { return };
    render_app
        .init_resource::<Layouts>()
        .init_resource::<SpecializedRenderPipelines<Layouts>>()
        .add_systems(ExtractSchedule, upload)
        .add_systems(Render, prepare.in_set(RenderSystems::PrepareBindGroups))
        .add_systems(Core3d, draw.after(main_transparent_pass_3d).in_set(Core3dSystems::MainPass));
    let shader = Shader::from_wgsl(wgsl::SOURCE, "wakeline/sprites.wgsl");
    _ = app.world_mut().resource_mut::<Assets<Shader>>().insert(&SHADER, shader);
}

/// A camera's sprites on the GPU.
#[derive(Component)]
struct Uploaded {
    sprites: Buffer,
    uniforms: Buffer,
    count: u32,
}

/// What a camera's two passes draw with in this frame.
#[derive(Component)]
struct Prepared {
    pipelines: [CachedRenderPipelineId; 2],
    layer: TextureView,
    /// The layer's samples, if the camera has more than one.
    multisampled: Option<TextureView>,
}

#[derive(Resource)]
struct Layouts {
    sprites: BindGroupLayoutDescriptor,
    lay_over: BindGroupLayoutDescriptor,
}

impl Default for Layouts {
    fn default() -> Self {
        let texture = || texture_2d(TextureSampleType::Float { filterable: false });
        let uniforms =
            BindGroupLayoutEntries::single(ShaderStages::VERTEX, uniform_buffer_sized(false, None));
        let textures = BindGroupLayoutEntries::with_indices(
            ShaderStages::FRAGMENT,
            ((1, texture()), (2, texture())),
        );
        Self {
            sprites: BindGroupLayoutDescriptor::new("wakeline sprites", &uniforms),
            lay_over: BindGroupLayoutDescriptor::new("wakeline layer", &textures),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Pass {
    Sprites { samples: u32 },
    LayOver { format: TextureFormat, is_encoded: bool },
}

impl SpecializedRenderPipeline for Layouts {
    type Key = Pass;

    fn specialize(&self, pass: Pass) -> RenderPipelineDescriptor {
        let vertex = |entry: &'static str, buffers| VertexState {
            shader: SHADER,
            entry_point: Some(entry.into()),
            buffers,
            ..default()
        };
        let fragment = |entry: &'static str, target| {
            Some(FragmentState {
                shader: SHADER,
                entry_point: Some(entry.into()),
                targets: vec![Some(target)],
                ..default()
            })
        };
        match pass {
            Pass::Sprites { samples } => {
                let formats = [VertexFormat::Float32x4, VertexFormat::Uint32x4];
                let blend = Some(BlendState::PREMULTIPLIED_ALPHA_BLENDING);
                RenderPipelineDescriptor {
                    label: Some("wakeline sprites".into()),
                    layout: vec![self.sprites.clone()],
                    vertex: vertex(
                        "place",
                        vec![VertexBufferLayout::from_vertex_formats(
                            VertexStepMode::Instance,
                            formats,
                        )],
                    ),
                    primitive: PrimitiveState {
                        topology: PrimitiveTopology::TriangleStrip,
                        ..default()
                    },
                    depth_stencil: Some(DepthStencilState {
                        format: CORE_3D_DEPTH_FORMAT,
                        depth_write_enabled: Some(false),
                        depth_compare: Some(CompareFunction::GreaterEqual),
                        stencil: default(),
                        bias: default(),
                    }),
                    multisample: MultisampleState { count: samples, ..default() },
                    fragment: fragment("draw", ColorTargetState { blend, ..LAYER_FORMAT.into() }),
                    ..default()
                }
            }
            Pass::LayOver { format, is_encoded } => RenderPipelineDescriptor {
                label: Some("wakeline layer".into()),
                layout: vec![self.lay_over.clone()],
                vertex: vertex("cover", Vec::new()),
                fragment: fragment(
                    if is_encoded { "lay_over_encoded" } else { "lay_over_linear" },
                    format.into(),
                ),
                ..default()
            },
        }
    }
}

/// Copies the sprites from the main world straight to the GPU's queue, which spares them a second copy.
fn upload(
    mut commands: Commands,
    cameras: Extract<Query<(RenderEntity, &WakeView)>>,
    mut uploads: Query<&mut Uploaded>,
    device: Res<RenderDevice>,
    queue: Res<RenderQueue>,
) {
    uploads.iter_mut().for_each(|mut uploaded| uploaded.count = 0);
    let buffer = |size: usize, usage| {
        let usage = usage | BufferUsages::COPY_DST;
        device.create_buffer(&BufferDescriptor {
            label: Some("wakeline"),
            size: size as u64,
            usage,
            mapped_at_creation: false,
        })
    };
    let largest = device.limits().max_buffer_size.min(u32::MAX.into()) as usize
        / size_of::<Sprite>()
        * size_of::<Sprite>();
    for (entity, view) in &cameras {
        let Some((sprites, uniforms)) = view.packed().filter(|(sprites, _)| !sprites.is_empty())
        else {
            continue;
        };
        // If they do not all fit in a buffer, the furthest are left out.
        let bytes = &sprites.as_bytes()[sprites.as_bytes().len().saturating_sub(largest)..];
        let fill = |uploaded: &mut Uploaded| {
            queue.write_buffer(&uploaded.sprites, 0, bytes);
            queue.write_buffer(&uploaded.uniforms, 0, uniforms.as_bytes());
            uploaded.count = (bytes.len() / size_of::<Sprite>()) as u32;
        };
        match uploads
            .get_mut(entity)
            .ok()
            .filter(|uploaded| uploaded.sprites.size() >= bytes.len() as u64)
        {
            Some(mut uploaded) => fill(&mut uploaded),
            None => {
                let mut uploaded = Uploaded {
                    sprites: buffer(
                        bytes.len().saturating_mul(2).min(largest),
                        BufferUsages::VERTEX,
                    ),
                    uniforms: buffer(size_of::<wgsl::Uniforms>(), BufferUsages::UNIFORM),
                    count: 0,
                };
                fill(&mut uploaded);
                commands.entity(entity).insert(uploaded);
            }
        }
    }
}

fn prepare(
    mut commands: Commands,
    views: Query<(Entity, &ViewTarget, &ViewDepthTexture, &Uploaded)>,
    (layouts, cache, device): (Res<Layouts>, Res<PipelineCache>, Res<RenderDevice>),
    mut pipelines: ResMut<SpecializedRenderPipelines<Layouts>>,
    mut textures: ResMut<TextureCache>,
) {
    for (entity, target, depth, _) in views.iter().filter(|(.., uploaded)| uploaded.count > 0) {
        let samples = depth.texture.sample_count();
        let mut layer = |sample_count, usage| {
            let descriptor = TextureDescriptor {
                label: Some("wakeline layer"),
                size: depth.texture.size(),
                mip_level_count: 1,
                sample_count,
                dimension: TextureDimension::D2,
                format: LAYER_FORMAT,
                usage: TextureUsages::RENDER_ATTACHMENT | usage,
                view_formats: &[],
            };
            textures.get(&device, descriptor).default_view
        };
        let is_encoded = target.compositing_space == Some(CompositingSpace::Srgb);
        let passes = [
            Pass::Sprites { samples },
            Pass::LayOver { format: target.main_texture_format(), is_encoded },
        ];
        commands.entity(entity).insert(Prepared {
            pipelines: passes.map(|pass| pipelines.specialize(&cache, &layouts, pass)),
            layer: layer(1, TextureUsages::TEXTURE_BINDING),
            multisampled: (samples > 1).then(|| layer(samples, TextureUsages::empty())),
        });
    }
}

type DrawnView = (
    &'static ExtractedCamera,
    &'static ViewTarget,
    &'static ViewDepthTexture,
    Option<&'static MainPassResolutionOverride>,
    &'static Uploaded,
    &'static Prepared,
);

fn draw(
    view: ViewQuery<DrawnView>,
    layouts: Res<Layouts>,
    cache: Res<PipelineCache>,
    mut context: RenderContext,
) {
    let (camera, target, depth, resolution, uploaded, prepared) = view.into_inner();
    let ([Some(sprites), Some(lay_over)], 1..) =
        (prepared.pipelines.map(|id| cache.get_render_pipeline(id)), uploaded.count)
    else {
        return;
    };
    let device = context.render_device().clone();
    let layout = cache.get_bind_group_layout(&layouts.sprites);
    let uniforms = device.create_bind_group(
        None,
        &layout,
        &BindGroupEntries::single(uploaded.uniforms.as_entire_binding()),
    );
    let mut pass = context.begin_tracked_render_pass(RenderPassDescriptor {
        label: Some("wakeline sprites"),
        color_attachments: &[Some(RenderPassColorAttachment {
            view: prepared.multisampled.as_ref().unwrap_or(&prepared.layer),
            depth_slice: None,
            resolve_target: prepared.multisampled.as_ref().map(|_| &*prepared.layer),
            ops: default(),
        })],
        depth_stencil_attachment: Some(depth.get_attachment(StoreOp::Store)),
        ..default()
    });
    if let Some(viewport) =
        Viewport::from_viewport_and_override(camera.viewport.as_ref(), resolution)
    {
        pass.set_camera_viewport(&viewport);
    }
    pass.set_render_pipeline(sprites);
    pass.set_bind_group(0, &uniforms, &[]);
    pass.set_vertex_buffer(0, uploaded.sprites.slice(..));
    pass.draw(0..4, 0..uploaded.count);
    drop(pass);

    let pictures = target.post_process_write();
    let layout = cache.get_bind_group_layout(&layouts.lay_over);
    let entries = BindGroupEntries::with_indices(((1, &prepared.layer), (2, pictures.source)));
    let textures = device.create_bind_group(None, &layout, &entries);
    let attachment = RenderPassColorAttachment {
        view: pictures.destination,
        depth_slice: None,
        resolve_target: None,
        ops: default(),
    };
    let mut pass = context.begin_tracked_render_pass(RenderPassDescriptor {
        label: Some("wakeline layer"),
        color_attachments: &[Some(attachment)],
        ..default()
    });
    pass.set_render_pipeline(lay_over);
    pass.set_bind_group(0, &textures, &[]);
    pass.draw(0..3, 0..1);
}
