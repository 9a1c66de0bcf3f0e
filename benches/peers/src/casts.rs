//! Ray casts over a terrain and solids in parry3d: a tree of the solids, and then the terrain up to the
//! solid that was hit.

use parry3d::math::{Pose, Vector};
use parry3d::partitioning::{Bvh, BvhBuildStrategy};
use parry3d::query::{Ray, RayCast, RayIntersection};
use parry3d::shape::{HeightField, SharedShape, TriMesh};
use parry3d::utils::Array2;
use rayon::prelude::*;

/// In metres.
pub const RANGE: f32 = 100.0;

pub enum Shape {
    Sphere(f32),
    /// A radius, and a length along Z.
    Capsule(f32, f32),
    Box([f32; 3]),
}

/// A square terrain round the origin, and what stands and looks over it.
pub struct Level {
    pub side: f32,
    pub samples: usize,
    pub heights: Vec<f32>,
    /// Each with its position, and its turn as a quaternion.
    pub solids: Vec<(Shape, [f32; 3], [f32; 4])>,
    /// Each origin, and its unit direction.
    pub rays: Vec<[[f32; 3]; 2]>,
}

fn height_field(level: &Level) -> HeightField {
    let Level { side, samples, ref heights, .. } = *level;
    let heights = Array2::from_fn(samples, samples, |z, x| heights[z * samples + x]);
    HeightField::new(heights, Vector::new(side, 1.0, side))
}

/// The function gives the number of hits.
pub fn on_a_height_field(level: &Level) -> impl FnMut() -> usize + Send + use<> {
    casts(level, height_field(level))
}

/// The same triangles in a tree of their own.
pub fn on_a_mesh(level: &Level) -> impl FnMut() -> usize + Send + use<> {
    casts(level, TriMesh::from(height_field(level)))
}

fn casts<G: RayCast + Send + Sync>(
    level: &Level,
    ground: G,
) -> impl FnMut() -> usize + Send + use<G> {
    let place = |(shape, position, turn): &(Shape, [f32; 3], [f32; 4])| {
        let shape = match *shape {
            Shape::Sphere(radius) => SharedShape::ball(radius),
            Shape::Capsule(radius, length) => SharedShape::capsule_z(length / 2.0, radius),
            Shape::Box([x, y, z]) => SharedShape::cuboid(x, y, z),
        };
        (shape, Pose::from_parts((*position).into(), parry3d::math::Rotation::from_array(*turn)))
    };
    let solids: Vec<_> = level.solids.iter().map(place).collect();
    let boxes: Vec<_> = solids.iter().map(|(shape, pose)| shape.compute_aabb(pose)).collect();
    let tree = Bvh::from_leaves(BvhBuildStrategy::Binned, &boxes);
    let rays: Vec<Ray> =
        level.rays.iter().map(|&[origin, way]| Ray::new(origin.into(), way.into())).collect();
    let mut hits: Vec<Option<RayIntersection>> = vec![None; rays.len()];
    move || {
        rays.par_iter().zip(&mut hits).with_min_len(128).for_each(|(ray, hit)| {
            let on_solid = tree.find_best(
                RANGE,
                |node, limit| node.cast_ray(ray, limit),
                |index, limit| {
                    let (shape, pose) = &solids[index as usize];
                    shape.cast_ray_and_get_normal(pose, ray, limit, true)
                },
            );
            let on_solid = on_solid.map(|(_, hit)| hit);
            let limit = on_solid.map_or(RANGE, |hit| hit.time_of_impact);
            *hit = ground.cast_local_ray_and_get_normal(ray, limit, true).or(on_solid);
        });
        hits.iter().flatten().count()
    }
}
