//! The seabed round the eye: dunes and stones, all below the plane that the simulation uses.
//!
//! Both are functions of the place in the world, so they stay put as the patch moves on.

use glam::{DVec2, Vec2, Vec3, dvec2, vec2, vec3};

use super::mesh::{Mesh, Vertex};
use super::textures::hash;

/// In metres.
const CELL: f64 = 4.0;
const SAND_TILE: f64 = 8.0;
const CELLS: u32 = 76;
/// The outermost vertices lie this many times further out, so that even without fog no edge shows.
const SKIRT: f64 = 200.0;

/// The centre of the patch that serves an eye here.
pub fn centre(eye: DVec2) -> DVec2 {
    (eye / SAND_TILE).round() * SAND_TILE
}

/// The height of the dunes, from −6.5 to −0.3 m.
fn relief(at: DVec2) -> f32 {
    let wave = |x: f64, z: f64| at.dot(dvec2(x, z)).sin();
    let dunes = 1.6 * (at.dot(dvec2(0.071, 0.043)) + 1.3 * wave(-0.021, 0.047)).sin();
    (dunes + 1.0 * wave(-0.052, 0.118) * wave(0.083, 0.029) + 0.5 * wave(0.19, -0.23) - 3.4) as f32
}

/// The mesh of the patch around `centre`, relative to that point.
pub fn patch(centre: DVec2) -> Mesh {
    Mesh::grid(CELLS, CELLS, |column, row| {
        let cells = dvec2(row.into(), column.into()) - f64::from(CELLS / 2);
        let is_skirt = column % CELLS == 0 || row % CELLS == 0;
        let offset = cells * CELL * if is_skirt { SKIRT } else { 1.0 };
        let at = centre + offset;
        let flat = offset.as_vec2();
        let height = relief(at);
        let slope = vec2(relief(at + DVec2::X), relief(at + DVec2::Y)) - height;
        Vertex {
            position: vec3(flat.x, height, flat.y),
            // The normal is steeper than the true one, so that the dunes show under light from
            // overhead.
            normal: vec3(-2.2 * slope.x, 1.0, -2.2 * slope.y),
            uv: flat / SAND_TILE as f32,
            color: vec3(0.55, 0.68, 0.7).lerp(Vec3::ONE, (0.25 * height + 1.45).clamp(0.0, 1.0)),
        }
    })
}

pub struct Stone {
    /// Relative to the patch's centre.
    pub position: Vec3,
    pub heading: Vec2,
    pub size: Vec3,
}

pub fn stones(centre: DVec2) -> impl Iterator<Item = Stone> {
    let reach = i64::from(CELLS / 2);
    let middle = (centre / CELL).as_i64vec2();
    let cells = (-reach..reach)
        .flat_map(move |x| (-reach..reach).map(move |z| (middle.x + x, middle.y + z)));
    cells.filter_map(move |(x, z)| {
        let draw = |channel: i64| hash(x * 8 + channel, z);
        let at = (dvec2(x as f64, z as f64) + dvec2(draw(1).into(), draw(2).into())) * CELL;
        // Stones gather in the hollows.
        let depth = -relief(at);
        let offset = (at - centre).as_vec2();
        let size = (0.35 + 2.6 * draw(3).powi(3)).min(depth);
        (draw(0) < 0.012 * depth * depth).then(|| Stone {
            position: vec3(offset.x, -depth, offset.y),
            heading: Vec2::from_angle(std::f32::consts::TAU * draw(4)),
            size: size * vec3(1.0 + 0.6 * draw(5), 0.55 + 0.4 * draw(6), 1.0),
        })
    })
}
