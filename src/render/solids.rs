//! Everything opaque, in one instanced draw for each shape and level of detail.

use std::ops::Range;

use glam::{Vec2, Vec4};
use miniquad::{
    BufferId, BufferLayout, Comparison, CullFace, Pipeline, PipelineParams, RenderingBackend,
    TextureId, UniformsSource, VertexAttribute, VertexFormat, VertexStep,
};

use super::gather::{Gathered, Shape};
use super::generated::mesh::Mesh;
use super::generated::models::{self, Detail};
use super::generated::{ground, textures};
use super::gl::CAN_MASK_DEPTH;
use super::region::Region;
use super::shader::{DriverError, Program, Uniforms};
use super::shot::{Shot, Specular};
use super::stream::{Stream, index_buffer, vertex_buffer};
use crate::Sim;

#[derive(Clone, Copy)]
struct Model {
    shape: Shape,
    skin: TextureId,
    vertices: BufferId,
    indices: BufferId,
    index_count: i32,
}

/// The meshes, textures and shaders of all solids.
#[derive(Clone)]
pub struct Models {
    matte: Pipeline,
    terrain: Pipeline,
    per_vertex: Pipeline,
    sphere_mapped: Pipeline,
    distance: Pipeline,
    shadow: Pipeline,
    sphere_map: TextureId,
    rock: TextureId,
    /// In the order of [`Gathered::batches`].
    models: Vec<Model>,
}

/// How a shape is made.
struct Recipe {
    mesh: fn(Detail) -> Mesh,
    skin: fn(Vec2) -> Vec4,
    skin_size: usize,
}

fn recipe(shape: Shape) -> Recipe {
    let recipe = |mesh, skin, skin_size| Recipe { mesh, skin, skin_size };
    match shape {
        Shape::Hull => recipe(models::hull, textures::hull, 512),
        Shape::Hydroplane => recipe(models::hydroplane, textures::enamel, 32),
        Shape::Propeller => recipe(models::propeller, textures::enamel, 32),
        Shape::Torpedo => recipe(models::torpedo, textures::torpedo, 128),
        Shape::Mine => recipe(models::mine, textures::mine, 128),
        Shape::Drone => recipe(models::drone, textures::drone, 128),
        Shape::Camera => recipe(models::camera, textures::enamel, 32),
        Shape::Boulder => recipe(models::boulder, textures::crag, 256),
        Shape::Column => recipe(models::column, textures::crag, 256),
        Shape::Block => recipe(models::block, textures::crag, 256),
        Shape::Seabed | Shape::Terrain => recipe(|_| ground::mesh(), textures::sand, 512),
    }
}

impl Models {
    pub fn new(context: &mut dyn RenderingBackend) -> Result<Self, DriverError> {
        let mut models: Vec<Model> = Vec::new();
        for shape in Shape::ALL {
            if shape == Shape::Terrain {
                let seabed = models[2 * Shape::Seabed as usize];
                models.extend([Model { shape, ..seabed }; 2]);
                continue;
            }
            let recipe = recipe(shape);
            let skin = textures::paint(context, recipe.skin_size, recipe.skin);
            models.extend([Detail::Fine, Detail::Coarse].map(recipe.mesh).map(|mesh| Model {
                shape,
                skin,
                vertices: vertex_buffer(context, &mesh.vertices),
                indices: index_buffer(context, &mesh.indices),
                index_count: mesh.indices.len() as i32,
            }));
        }
        Ok(Self {
            matte: pipeline(context, "MATTE")?,
            terrain: pipeline(context, "TERRAIN")?,
            per_vertex: pipeline(context, "PER_VERTEX")?,
            sphere_mapped: pipeline(context, "SPHERE_MAPPED")?,
            distance: pipeline(context, "DISTANCE")?,
            shadow: pipeline(context, "SHADOW")?,
            sphere_map: textures::paint(context, 128, textures::sphere_map),
            rock: models[2 * Shape::Block as usize].skin,
            models,
        })
    }

    fn pipeline_for(&self, shape: Shape, specular: Specular) -> Pipeline {
        match (shape, specular) {
            (Shape::Seabed | Shape::Terrain, _) => self.matte,
            (Shape::Torpedo | Shape::Mine | Shape::Drone, Specular::Mixed | Specular::Off)
            | (_, Specular::SphereMapped) => self.sphere_mapped,
            _ => self.per_vertex,
        }
    }
}

/// The textures that light the solids of one frame.
#[derive(Clone, Copy)]
pub struct LightMaps {
    pub caustics: TextureId,
    pub shafts: TextureId,
    pub shadows: TextureId,
}

/// The instances of one model, as uploaded.
#[derive(Clone, Copy)]
struct Batch {
    buffer: BufferId,
    count: i32,
}

/// The solids of one view.
#[derive(Default)]
pub struct Solids {
    gathered: Gathered,
    instance_streams: [Stream; 2 * Shape::ALL.len()],
    patch_streams: [Stream; 2],
}

impl Solids {
    pub fn gather(&mut self, sim: &Sim, shot: &Shot, region: Region) {
        self.gathered.refill(sim, shot, region);
    }

    pub fn upload(&mut self, context: &mut dyn RenderingBackend) {
        for (stream, patch) in self.patch_streams.iter_mut().zip(&mut self.gathered.patches) {
            if std::mem::take(&mut patch.is_new) && !patch.vertices.is_empty() {
                stream.fill(context, &patch.vertices);
            }
        }
        for (stream, instances) in self.instance_streams.iter_mut().zip(&self.gathered.batches) {
            if !instances.is_empty() {
                stream.fill(context, instances);
            }
        }
    }

    pub fn draw(
        &self,
        context: &mut dyn RenderingBackend,
        models: &Models,
        uniforms: &Uniforms,
        LightMaps { caustics, shafts, shadows }: LightMaps,
        specular: Specular,
    ) {
        for (model, batch) in models.models.iter().zip(self.batches()) {
            let Some(batch) = batch else { continue };
            let mut indices = self.indices_of(model);
            let mut images = [caustics, model.skin, models.rock, shafts, shadows];
            if model.shape == Shape::Terrain {
                let rocky = 0..self.gathered.patches[1].rocky_index_count() as i32;
                indices.start = rocky.end;
                context.apply_pipeline(&models.terrain);
                self.draw_batch(context, model, batch, rocky, uniforms, &images);
            }
            images[2] = models.sphere_map;
            context.apply_pipeline(&models.pipeline_for(model.shape, specular));
            self.draw_batch(context, model, batch, indices, uniforms, &images);
        }
    }

    /// Draws the heights of what casts shadows, and leaves the pass's alpha as it is.
    pub fn draw_shadows(
        &self,
        context: &mut dyn RenderingBackend,
        models: &Models,
        uniforms: &Uniforms,
    ) {
        context.apply_pipeline(&models.shadow);
        for (model, batch) in models.models.iter().zip(self.batches()) {
            let Some(batch) = batch else { continue };
            self.draw_batch(
                context,
                model,
                batch,
                self.indices_of(model),
                uniforms,
                &[models.sphere_map; 5],
            );
        }
    }

    /// Draws the distance map.
    pub fn draw_distances(
        &self,
        context: &mut dyn RenderingBackend,
        models: &Models,
        uniforms: &Uniforms,
    ) {
        context.apply_pipeline(&models.distance);
        for (index, batch) in self.batches().enumerate() {
            let own = &models.models[index];
            let coarse = &models.models[index | 1];
            // A fade needs only the rough shape of a hull, and is invisible against small objects.
            let model = match own.shape {
                _ if !CAN_MASK_DEPTH => own,
                Shape::Hull | Shape::Torpedo | Shape::Drone => coarse,
                Shape::Camera | Shape::Propeller | Shape::Hydroplane => continue,
                _ => own,
            };
            if let Some(batch) = batch {
                self.draw_batch(
                    context,
                    model,
                    batch,
                    self.indices_of(model),
                    uniforms,
                    &[models.sphere_map; 5],
                );
            }
        }
    }

    /// One for each model: `None` where there is nothing to draw.
    fn batches(&self) -> impl Iterator<Item = Option<Batch>> {
        self.gathered.batches.iter().zip(&self.instance_streams).map(|(instances, stream)| {
            let buffer = stream.latest().filter(|_| !instances.is_empty())?;
            Some(Batch { buffer, count: instances.len() as i32 })
        })
    }

    fn indices_of(&self, model: &Model) -> Range<i32> {
        let of_patch = |patch: usize| self.gathered.patches[patch].index_count() as i32;
        0..patch_of(model.shape).map_or(model.index_count, of_patch)
    }

    fn draw_batch(
        &self,
        context: &mut dyn RenderingBackend,
        model: &Model,
        batch: Batch,
        indices: Range<i32>,
        uniforms: &Uniforms,
        images: &[TextureId],
    ) {
        if indices.is_empty() {
            return;
        }
        let vertices = patch_of(model.shape).and_then(|patch| self.patch_streams[patch].latest());
        let buffers = [vertices.unwrap_or(model.vertices), batch.buffer];
        context.apply_bindings_from_slice(&buffers, model.indices, images);
        context.apply_uniforms(UniformsSource::table(uniforms));
        context.draw(indices.start, indices.len() as i32, batch.count);
    }
}

/// The index of a ground's shape among [`Gathered::patches`].
fn patch_of(shape: Shape) -> Option<usize> {
    [Shape::Seabed, Shape::Terrain].iter().position(|&ground| ground == shape)
}

fn pipeline(context: &mut dyn RenderingBackend, variant: &str) -> Result<Pipeline, DriverError> {
    use VertexFormat::{Byte4, Float2, Float3};
    let of_vertex = [("position", Float3), ("normal", Float3), ("uv", Float2), ("color", Float3)];
    let of_instance = ["origin", "forward", "up", "scale"]
        .map(|name| VertexAttribute::with_buffer(name, Float3, 1));
    Program {
        source: include_str!("../../shaders/solid.glsl"),
        preamble: &format!("#define {variant}"),
        vectors: &[],
        images: &["caustic_map", "skin_map", "detail_map", "shaft_map", "shadow_map"],
        buffers: &[
            BufferLayout::default(),
            BufferLayout { step_func: VertexStep::PerInstance, ..Default::default() },
        ],
        attributes: &[
            &of_vertex.map(|(name, format)| VertexAttribute::new(name, format))[..],
            &of_instance,
            &[VertexAttribute::with_buffer("team_color", Byte4, 1)],
        ]
        .concat(),
        params: PipelineParams {
            cull_face: CullFace::Back,
            depth_test: Comparison::Less,
            depth_write: true,
            color_write: (true, true, true, variant != "SHADOW"),
            ..Default::default()
        },
    }
    .build(context)
}
