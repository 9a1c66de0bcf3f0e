//! Everything opaque, in one instanced draw for each shape and level of detail.

use miniquad::{
    BufferId, BufferLayout, Comparison, CullFace, GlContext, Pipeline, PipelineParams,
    RenderingBackend, TextureId, UniformsSource, VertexAttribute, VertexFormat, VertexStep,
};
use wakeline::glam::{DVec2, Vec2, Vec3, Vec3Swizzles, Vec4, vec3};
use wakeline::{Hardpoint, Hydroplane, Pose, Sim, Target, hecs::Entity};

use super::mesh::Mesh;
use super::models::{self, Detail};
use super::seabed::{self, Rock};
use super::shader::{Program, Stream, Uniforms, VISIBILITY, index_buffer};
use super::shot::{Layer, Shot, Specular};
use super::textures;
use crate::failure::Outcome;

/// A thing is drawn coarsely when its size is under this share of its distance.
const COARSE_BELOW: f32 = 0.035;

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Hull,
    Hydroplane,
    Propeller,
    Torpedo,
    Mine,
    Rock,
    Seabed,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Instance {
    /// Relative to the eye.
    origin: Vec3,
    forward: Vec3,
    up: Vec3,
    scale: Vec3,
}

struct Batch {
    shape: Shape,
    skin: TextureId,
    vertex_stream: Stream,
    instance_stream: Stream,
    buffers: [BufferId; 2],
    indices: (BufferId, i32),
    instances: Vec<Instance>,
}

impl Batch {
    fn new(context: &mut GlContext, shape: Shape, mesh: &Mesh, skin: TextureId) -> Self {
        let (mut vertex_stream, instance_stream) = (Stream::default(), Stream::default());
        let buffers = [vertex_stream.fill(context, &mesh.vertices); 2];
        let indices = (index_buffer(context, &mesh.indices), mesh.indices.len() as i32);
        Self {
            shape,
            skin,
            vertex_stream,
            instance_stream,
            buffers,
            indices,
            instances: Vec::new(),
        }
    }
}

pub struct Solids {
    /// Matte, per vertex and sphere-mapped.
    pipelines: [Pipeline; 3],
    sphere_map: TextureId,
    /// Fine and then coarse for each shape, and one for the seabed.
    batches: Vec<Batch>,
    patch_centre: DVec2,
    new_patch: Option<Mesh>,
    rocks: Vec<Rock>,
}

impl Solids {
    pub fn new(context: &mut GlContext) -> Outcome<Self> {
        type Model = (Shape, fn(Detail) -> Mesh, usize, fn(Vec2) -> Vec4);
        let models: [Model; 6] = [
            (Shape::Hull, models::hull, 512, textures::hull),
            (Shape::Hydroplane, models::hydroplane, 32, textures::enamel),
            (Shape::Propeller, models::propeller, 32, textures::enamel),
            (Shape::Torpedo, models::torpedo, 128, textures::torpedo),
            (Shape::Mine, models::mine, 128, textures::mine),
            (Shape::Rock, models::rock, 128, textures::rock),
        ];
        let mut batches = Vec::new();
        for (shape, model, size, skin) in models {
            let skin = textures::paint(context, size, skin);
            batches.extend(
                [Detail::Fine, Detail::Coarse]
                    .map(|detail| Batch::new(context, shape, &model(detail), skin)),
            );
        }
        let (sand, patch_centre) = (textures::paint(context, 512, textures::sand), DVec2::ZERO);
        batches.push(Batch::new(context, Shape::Seabed, &seabed::patch(patch_centre), sand));
        Ok(Self {
            pipelines: [
                pipeline(context, "MATTE")?,
                pipeline(context, "PER_VERTEX")?,
                pipeline(context, "SPHERE_MAPPED")?,
            ],
            sphere_map: textures::paint(context, 128, textures::sphere_map),
            batches,
            patch_centre,
            new_patch: None,
            rocks: seabed::rocks(patch_centre).collect(),
        })
    }

    /// Copies what is in view out of the simulation.
    pub fn gather(&mut self, sim: &Sim, shot: &Shot) {
        self.batches.iter_mut().for_each(|batch| batch.instances.clear());
        let mut gatherer = Gatherer::new(&mut self.batches, shot);
        let is_shown = |part: Entity| {
            shot.inside.is_none() || Some(part) != shot.inside && sim.parent(part) != shot.inside
        };
        for submarine in sim.submarines().filter(|submarine| is_shown(submarine.entity)) {
            if gatherer.add(Shape::Hull, &submarine.pose, Vec3::ONE, 4.0) == Some(Detail::Fine) {
                let spin = f64::from(submarine.speed.clamp(-1.0, 1.0).round());
                let turned = (sim.time() * 9.0 * spin).sin_cos();
                let screw = Pose::at([0.0, 0.0, 3.55])
                    .facing(Vec3::NEG_Z, [turned.0 as f32, turned.1 as f32, 0.0]);
                gatherer.add(
                    Shape::Propeller,
                    &submarine.pose.transform_pose(&screw),
                    Vec3::ONE,
                    0.5,
                );
            }
        }
        for (entity, pose, fin) in &mut sim.world().query::<(Entity, &Pose, &Hydroplane)>() {
            if is_shown(entity) {
                gatherer.add(Shape::Hydroplane, pose, vec3(fin.span, 1.0, fin.chord), fin.span);
            }
        }
        for (entity, pose, hardpoint) in &mut sim.world().query::<(Entity, &Pose, &Hardpoint)>() {
            if hardpoint.is_loaded() && is_shown(entity) {
                gatherer.add(Shape::Torpedo, pose, Vec3::ONE, 1.2);
            }
        }
        for torpedo in sim.torpedoes().filter(|torpedo| Some(torpedo.entity) != shot.inside) {
            gatherer.add(Shape::Torpedo, &torpedo.pose, Vec3::ONE, 1.2);
        }
        for (entity, pose, target) in &mut sim.world().query::<(Entity, &Pose, &Target)>() {
            if sim.submarine(entity).is_none() && Some(entity) != shot.inside {
                gatherer.add(Shape::Mine, pose, Vec3::splat(target.radius), 1.3 * target.radius);
            }
        }
        if let Some(height) = sim.water().get_seabed() {
            self.gather_seabed(sim, shot, height);
        }
    }

    fn gather_seabed(&mut self, sim: &Sim, shot: &Shot, height: f32) {
        let eye = shot.view.pose.position;
        let centre = seabed::centre(sim.origin().xz() + eye.xz().as_dvec2());
        if centre != self.patch_centre {
            (self.patch_centre, self.new_patch) = (centre, Some(seabed::patch(centre)));
            self.rocks = seabed::rocks(centre).collect();
        }
        let flat = (centre - sim.origin().xz()).as_vec2();
        let middle = vec3(flat.x, height, flat.y);
        let mut gatherer = Gatherer::new(&mut self.batches, shot);
        for rock in &self.rocks {
            let pose = Pose::at(middle + rock.position)
                .facing([rock.heading.x, 0.0, rock.heading.y], Vec3::Y);
            gatherer.add(Shape::Rock, &pose, rock.size, rock.size.x);
        }
        let patch =
            Instance { origin: middle - eye, forward: Vec3::NEG_Z, up: Vec3::Y, scale: Vec3::ONE };
        self.batches[2 * Shape::Seabed as usize].instances.push(patch);
    }

    pub fn upload(&mut self, context: &mut GlContext) {
        if let Some(patch) = self.new_patch.take() {
            self.batches[2 * Shape::Seabed as usize].vertex_stream.fill(context, &patch.vertices);
        }
        for batch in self.batches.iter_mut().filter(|batch| !batch.instances.is_empty()) {
            batch.buffers[1] = batch.instance_stream.fill(context, &batch.instances);
        }
    }

    pub fn draw(
        &self,
        context: &mut GlContext,
        uniforms: &Uniforms,
        caustics: TextureId,
        specular: Specular,
    ) {
        for batch in self.batches.iter().filter(|batch| !batch.instances.is_empty()) {
            let variant = match (batch.shape, specular) {
                (Shape::Rock | Shape::Seabed, _) => 0,
                (Shape::Torpedo | Shape::Mine, Specular::Mixed) | (_, Specular::SphereMapped) => 2,
                _ => 1,
            };
            context.apply_pipeline(&self.pipelines[variant]);
            context.apply_bindings_from_slice(
                &batch.buffers,
                batch.indices.0,
                &[caustics, batch.skin, self.sphere_map],
            );
            context.apply_uniforms(UniformsSource::table(uniforms));
            context.draw(0, batch.indices.1, batch.instances.len() as i32);
        }
    }
}

/// Sorts things into batches, leaving out those that cannot be seen.
struct Gatherer<'a> {
    batches: &'a mut [Batch],
    eye: Pose,
    reach: f32,
    /// Of the angle from the middle of the picture to a corner.
    sin_cos: (f32, f32),
    zoom: f32,
}

impl<'a> Gatherer<'a> {
    fn new(batches: &'a mut [Batch], shot: &Shot) -> Self {
        let (view, rise) = (&shot.view, shot.rise());
        let reach = if shot.shows(Layer::Fog) { VISIBILITY } else { f32::MAX };
        Self {
            batches,
            eye: view.pose,
            reach,
            sin_cos: (rise * view.aspect.hypot(1.0)).atan().sin_cos(),
            zoom: 0.45 / rise,
        }
    }

    fn add(&mut self, shape: Shape, pose: &Pose, scale: Vec3, radius: f32) -> Option<Detail> {
        let origin = pose.position - self.eye.position;
        let (distance, ahead) = (origin.length(), origin.dot(self.eye.forward()));
        let aside = (distance * distance - ahead * ahead).max(0.0).sqrt();
        let is_visible = distance - radius < self.reach
            && aside * self.sin_cos.1 - ahead * self.sin_cos.0 < radius;
        let detail = if radius * self.zoom < COARSE_BELOW * distance {
            Detail::Coarse
        } else {
            Detail::Fine
        };
        is_visible.then(|| {
            let instance = Instance { origin, forward: pose.forward(), up: pose.up(), scale };
            self.batches[2 * shape as usize + detail as usize].instances.push(instance);
            detail
        })
    }
}

fn pipeline(context: &mut GlContext, variant: &str) -> Outcome<Pipeline> {
    use VertexFormat::{Float2, Float3};
    let of_vertex = [("position", Float3), ("normal", Float3), ("uv", Float2), ("color", Float3)];
    let of_instance = ["origin", "forward", "up", "scale"]
        .map(|name| VertexAttribute::with_buffer(name, Float3, 1));
    Program {
        source: &format!("#define {variant}\n{}", include_str!("../../../../shaders/solid.glsl")),
        images: &["caustic_map", "skin_map", "sphere_map"],
        buffers: &[
            BufferLayout::default(),
            BufferLayout { step_func: VertexStep::PerInstance, ..Default::default() },
        ],
        attributes: &[
            of_vertex.map(|(name, format)| VertexAttribute::new(name, format)),
            of_instance,
        ]
        .concat(),
        params: PipelineParams {
            cull_face: CullFace::Back,
            depth_test: Comparison::Less,
            depth_write: true,
            ..Default::default()
        },
    }
    .in_water(context)
}
