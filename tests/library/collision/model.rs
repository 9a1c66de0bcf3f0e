//! Solids and terrains in `f64`, by brute force, and seeded ones to test with.

use wakeline::glam::{DVec3, Vec3, dvec3, vec3};
use wakeline::*;

/// Seeded values.
pub struct Dice(Box<dyn FnMut() -> f32>);

impl Dice {
    pub fn new(seed: u64) -> Self {
        let mut next = crate::support::seeded(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        next();
        Self(Box::new(next))
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * (self.0)()
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.between(0.0, choices.len() as f32) as usize]
    }

    pub fn within(&mut self, half: f32) -> Vec3 {
        Vec3::from_array([(); 3].map(|()| self.between(-half, half)))
    }

    pub fn pose(&mut self, half: f32) -> Pose {
        Pose::at(self.within(half)).facing(self.within(1.0), self.within(1.0))
    }

    pub fn solid(&mut self) -> Solid {
        let size = self.within(3.0).abs() + 0.01;
        let capsule = Solid::Capsule { radius: 0.3 * size.x, length: 12.0 * size.y };
        self.pick(&[Solid::Sphere { radius: size.x }, capsule, Solid::Box { half_extents: size }])
    }

    /// Jagged, with cells that are not square.
    pub fn ground(&mut self, tallest: f32) -> Ground {
        let [columns, rows] = [(); 2].map(|()| self.between(2.0, 14.0) as usize);
        let heights = (0..columns * rows).map(|_| self.between(0.0, tallest)).collect();
        let size = [(); 2].map(|()| self.between(10.0, 40.0));
        Ground { heights, columns, size, position: self.within(3.0) - Vec3::Y * tallest }
    }
}

pub fn local(pose: &Pose, point: DVec3) -> DVec3 {
    let offset = point - pose.position.as_dvec3();
    DVec3::from([pose.right(), pose.up(), -pose.forward()].map(|axis| offset.dot(axis.as_dvec3())))
}

/// Negative inside.
pub fn distance_to(solid: Solid, pose: &Pose, point: DVec3) -> f64 {
    let local = local(pose, point);
    match solid {
        Solid::Sphere { radius } => local.length() - f64::from(radius),
        Solid::Capsule { radius, length } => {
            let half = f64::from(length) / 2.0;
            local.distance(DVec3::Z * local.z.clamp(-half, half)) - f64::from(radius)
        }
        Solid::Box { half_extents } => {
            let beyond = local.abs() - half_extents.as_dvec3();
            beyond.max(DVec3::ZERO).length() + beyond.max_element().min(0.0)
        }
        _ => unreachable!(),
    }
}

/// Six plates of this half thickness, as local poses, that close in a cube of this half side.
pub fn room(half: f32, thickness: f32) -> [(Pose, Solid); 6] {
    [0, 1, 2, 3, 4, 5].map(|side| {
        let axis = Vec3::AXES[side / 2];
        let half_extents = Vec3::splat(half + thickness) - axis * half;
        let centre = axis * (half + thickness) * if side % 2 == 0 { 1.0 } else { -1.0 };
        (Pose::at(centre), Solid::Box { half_extents })
    })
}

pub struct Ground {
    pub heights: Vec<f32>,
    pub columns: usize,
    pub size: [f32; 2],
    pub position: Vec3,
}

impl Ground {
    pub fn terrain(&self) -> Terrain {
        Terrain::new(self.size, &self.heights, self.columns).unwrap().position(self.position)
    }

    /// Every triangle, with a ring of wide ones for the ground beyond the edges.
    pub fn triangles(&self) -> Vec<[DVec3; 3]> {
        let rows = self.heights.len() / self.columns;
        let corner = |x: usize, z: usize| {
            let along = |index: usize, count: usize, size: f32| match index {
                0 => (0, -1e4),
                _ if index > count => (count - 1, 1e4),
                _ => (index - 1, f64::from(size) * ((index - 1) as f64 / (count - 1) as f64 - 0.5)),
            };
            let (column, x) = along(x, self.columns, self.size[0]);
            let (row, z) = along(z, rows, self.size[1]);
            self.position.as_dvec3() + dvec3(x, self.heights[row * self.columns + column].into(), z)
        };
        let cells = (0..=rows).flat_map(|z| (0..=self.columns).map(move |x| (x, z)));
        let halves = |(x, z)| {
            let [a, b] = [corner(x, z + 1), corner(x + 1, z)];
            [[corner(x, z), a, b], [corner(x + 1, z + 1), b, a]]
        };
        cells.flat_map(halves).collect()
    }
}

/// Where a ray meets the nearest triangle, by Cramer's rule.
pub fn ray_to(triangles: &[[DVec3; 3]], origin: DVec3, direction: DVec3) -> Option<f64> {
    let meet = |&[a, b, c]: &[DVec3; 3]| {
        let volume = |p: DVec3, q: DVec3, r: DVec3| p.dot(q.cross(r));
        let whole = volume(b - a, c - a, -direction);
        let u = volume(origin - a, c - a, -direction) / whole;
        let v = volume(b - a, origin - a, -direction) / whole;
        let t = volume(b - a, c - a, origin - a) / whole;
        (u >= -1e-12 && v >= -1e-12 && u + v <= 1.0 + 1e-12 && t >= 0.0).then_some(t)
    };
    triangles.iter().filter_map(meet).min_by(f64::total_cmp)
}

pub fn height_of(triangles: &[[DVec3; 3]], point: Vec3) -> f64 {
    1e3 - ray_to(triangles, vec3(point.x, 1e3, point.z).as_dvec3(), DVec3::NEG_Y).unwrap()
}

/// The distance from a point to the nearest triangle.
pub fn gap_to(triangles: &[[DVec3; 3]], point: DVec3) -> f64 {
    let gap = |triangle @ &[a, b, c]: &[DVec3; 3]| {
        let normal = (b - a).cross(c - a).normalize();
        let to_face = [normal, -normal].map(|way| ray_to(&[*triangle], point, way));
        let to_edges = [(a, b), (b, c), (c, a)].map(|(from, to)| {
            let along = (point - from).dot(to - from) / from.distance_squared(to);
            point.distance(from.lerp(to, along.clamp(0.0, 1.0)))
        });
        to_face.into_iter().flatten().chain(to_edges).fold(f64::MAX, f64::min)
    };
    triangles.iter().map(gap).fold(f64::MAX, f64::min)
}
