//! Building triangle meshes from surfaces.

use std::f32::consts::TAU;

use glam::{Affine3A, Vec2, Vec3, vec2, vec3};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    pub uv: Vec2,
    pub color: Vec3,
}

#[derive(Clone, Default)]
pub struct Mesh {
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u16>,
}

impl Mesh {
    /// A sheet of `columns` by `rows` quads. Its front is the side where columns cross rows anticlockwise.
    pub fn grid(columns: u32, rows: u32, vertex: impl Fn(u32, u32) -> Vertex) -> Self {
        let places = |columns: u32, rows: u32| {
            (0..rows).flat_map(move |row| (0..columns).map(move |column| (column, row)))
        };
        let quad = |(column, row): (u32, u32)| {
            let near = row * (columns + 1) + column;
            let far = (row + 1) * (columns + 1) + column;
            [near, near + 1, far, far, near + 1, far + 1].map(|index| index as u16)
        };
        let vertices =
            places(columns + 1, rows + 1).map(|(column, row)| vertex(column, row)).collect();
        Self { vertices, indices: places(columns, rows).flat_map(quad).collect() }
    }

    /// A smooth surface over `u` and `v` from 0 to 1. Rows crowd toward the ends, which curve most.
    pub fn surface((columns, rows): (u32, u32), point: impl Fn(Vec2) -> Vec3) -> Self {
        const STEP: f32 = 1e-3;
        Self::grid(columns, rows, |column, row| {
            let uv = vec2(
                column as f32 / columns as f32,
                0.5 - 0.5 * (0.5 * TAU * row as f32 / rows as f32).cos(),
            );
            let inner = vec2(uv.x, uv.y.clamp(2.0 * STEP, 1.0 - 2.0 * STEP));
            let slope = |along: Vec2| point(inner + along * STEP) - point(inner - along * STEP);
            let normal = (slope(Vec2::X) * 1e3).cross(slope(Vec2::Y) * 1e3).normalize_or(Vec3::Y);
            Vertex { position: point(uv), normal, uv, color: Vec3::ONE }
        })
    }

    /// A body round the Z axis, with `radius` along it from 0 to 1. `u` starts at the top.
    pub fn lathe(detail: (u32, u32), length: f32, radius: impl Fn(f32) -> f32) -> Self {
        Self::surface(detail, |uv| {
            let (sin, cos) = (TAU * uv.x).sin_cos();
            vec3(-sin * radius(uv.y), cos * radius(uv.y), (uv.y - 0.5) * length)
        })
    }

    #[must_use]
    pub fn transformed(mut self, transform: Affine3A) -> Self {
        let for_normals = transform.matrix3.inverse().transpose();
        for vertex in &mut self.vertices {
            vertex.position = transform.transform_point3(vertex.position);
            vertex.normal = (for_normals * vertex.normal).normalize();
        }
        self
    }

    #[must_use]
    pub fn moved(self, by: Vec3) -> Self {
        self.transformed(Affine3A::from_translation(by))
    }

    /// Takes the whole colour from one place in the texture.
    #[must_use]
    pub fn painted(mut self, uv: Vec2, color: Vec3) -> Self {
        self.vertices.iter_mut().for_each(|vertex| (vertex.uv, vertex.color) = (uv, color));
        self
    }

    #[must_use]
    pub fn with(mut self, parts: impl IntoIterator<Item = Mesh>) -> Self {
        for part in parts {
            let first = self.vertices.len() as u16;
            self.indices.extend(part.indices.iter().map(|index| first + index));
            self.vertices.extend(part.vertices);
        }
        self
    }
}
