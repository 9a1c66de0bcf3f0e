//! Draws a scene's bubbles with wgpu, on an sRGB target and behind a post of its own.
//!
//! `cargo run --features examples --example wgpu -- OUT.png [--no-post]`

use std::error::Error;

use wakeline::{Load, Scene, SpriteOptions, Sprites, Stage, wgsl};
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

const SIZE: (u32, u32) = (1280, 720);
const COLOR: TextureFormat = TextureFormat::Rgba8UnormSrgb;
const DEPTH: TextureFormat = TextureFormat::Depth32Float;
/// The sRGB colour (8, 60, 96), in linear light.
const WATER: wgpu::Color = wgpu::Color { r: 0.00243, g: 0.04519, b: 0.11697, a: 1.0 };

/// It stands for your own scene. Its depth is that of 22 m, within the plume.
const POST: &str = "
    @vertex fn place(@builtin(vertex_index) index: u32) -> @builtin(position) vec4<f32> {
        return vec4(f32(index & 1u) * 0.1 - 0.25, f32(index >> 1u) * 2.0 - 1.0, 0.99555, 1.0);
    }
    @fragment fn draw() -> @location(0) vec4<f32> { return vec4(0.4, 0.1, 0.02, 1.0); }";

fn pipeline(
    device: &wgpu::Device,
    source: &str,
    buffers: &[wgpu::VertexBufferLayout<'_>],
    target: wgpu::ColorTargetState,
) -> wgpu::RenderPipeline {
    let source = wgpu::ShaderSource::Wgsl(source.into());
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: Some("place"),
            compilation_options: Default::default(),
            buffers,
        },
        primitive: wgpu::PrimitiveState {
            topology: wgpu::PrimitiveTopology::TriangleStrip,
            ..Default::default()
        },
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH,
            depth_write_enabled: Some(target.blend.is_none()),
            depth_compare: Some(wgpu::CompareFunction::LessEqual),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: Some("draw"),
            compilation_options: Default::default(),
            targets: &[Some(target)],
        }),
        multiview_mask: None,
        cache: None,
    })
}

fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    [color, depth]: [&wgpu::TextureView; 2],
    clears: bool,
) -> wgpu::RenderPass<'a> {
    let store = wgpu::StoreOp::Store;
    let ops = wgpu::Operations {
        load: if clears { wgpu::LoadOp::Clear(WATER) } else { wgpu::LoadOp::Load },
        store,
    };
    let load = if clears { wgpu::LoadOp::Clear(1.0) } else { wgpu::LoadOp::Load };
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: color,
            depth_slice: None,
            resolve_target: None,
            ops,
        })],
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: depth,
            depth_ops: Some(wgpu::Operations { load, store }),
            stencil_ops: None,
        }),
        ..Default::default()
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("give the name of a PNG file to write")?;
    let mut stage = Stage::new(&Scene::parse(include_str!("../../scene.toml"))?, Load::default())?;
    (0..180).try_for_each(|_| stage.step(1.0 / 60.0))?;
    let camera = stage.main_camera().ok_or("the scene has no camera")?;
    let view = stage.sim().viewpoint(camera, SIZE.0 as f32 / SIZE.1 as f32)?;
    let mut sprites = Sprites::new();
    stage.sim().pack_sprites(&SpriteOptions::new(view, SIZE).budget(100_000), &mut sprites)?;

    let adapter =
        pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let size = wgpu::Extent3d { width: SIZE.0, height: SIZE.1, depth_or_array_layers: 1 };
    let texture = |format: TextureFormat| {
        device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size,
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC,
            // A window's `SurfaceConfiguration` has the same field.
            view_formats: &[format.remove_srgb_suffix()],
        })
    };
    let picture = texture(COLOR);
    let depth = texture(DEPTH).create_view(&Default::default());
    let mut encoder = device.create_command_encoder(&Default::default());

    let mut pass =
        begin_pass(&mut encoder, [&picture.create_view(&Default::default()), &depth], true);
    if std::env::args().all(|argument| argument != "--no-post") {
        pass.set_pipeline(&pipeline(&device, POST, &[], COLOR.into()));
        pass.draw(0..4, 0..1);
    }
    drop(pass);

    // The sprites are blended as sRGB values, so they go through a view that does not convert.
    let format = COLOR.remove_srgb_suffix();
    let plain = picture
        .create_view(&wgpu::TextureViewDescriptor { format: Some(format), ..Default::default() });
    let layout = wgpu::VertexBufferLayout {
        array_stride: 32,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![0 => Float32x4, 1 => Uint32x4],
    };
    let blend = Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
    let bubbles = pipeline(
        &device,
        wgsl::SOURCE,
        &[layout],
        wgpu::ColorTargetState { blend, ..format.into() },
    );
    let buffer = |contents: &[u8], usage| {
        device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
    };
    let uniforms = buffer(wgsl::Uniforms::new(&view, SIZE).as_bytes(), BufferUsages::UNIFORM);
    let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &bubbles.get_bind_group_layout(0),
        entries: &[wgpu::BindGroupEntry { binding: 0, resource: uniforms.as_entire_binding() }],
    });
    let mut pass = begin_pass(&mut encoder, [&plain, &depth], false);
    pass.set_pipeline(&bubbles);
    pass.set_bind_group(0, &bindings, &[]);
    pass.set_vertex_buffer(0, buffer(sprites.as_bytes(), BufferUsages::VERTEX).slice(..));
    pass.draw(0..4, 0..sprites.len() as u32);
    drop(pass);

    let pixels = buffer(
        &vec![0; (4 * SIZE.0 * SIZE.1) as usize],
        BufferUsages::COPY_DST | BufferUsages::MAP_READ,
    );
    let layout =
        wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * SIZE.0), ..Default::default() };
    encoder.copy_texture_to_buffer(
        picture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer: &pixels, layout },
        size,
    );
    queue.submit([encoder.finish()]);
    pixels.map_async(wgpu::MapMode::Read, .., |mapped| mapped.expect("the picture cannot be read"));
    device.poll(wgpu::PollType::wait_indefinitely())?;
    let mut file = png::Encoder::new(std::fs::File::create(path)?, SIZE.0, SIZE.1);
    file.set_color(png::ColorType::Rgba);
    Ok(file.write_header()?.write_image_data(&pixels.get_mapped_range(..))?)
}
