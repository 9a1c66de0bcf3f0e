//! The seabed round the eye: dunes and stones, all below the plane that the simulation uses.
//!
//! Both are functions of the place in the world, so they stay put as the patch moves on.

use glam::{DVec2, I64Vec2, Vec2, Vec3, dvec2, i64vec2, vec2, vec3};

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

/// The mesh of the patch around the world's origin. Only its vertices differ from those of any other.
pub fn mesh() -> Mesh {
    let mut patch = Patch::default();
    patch.move_to(DVec2::ZERO);
    Mesh::grid(CELLS, CELLS, |column, row| patch.vertices[(row * (CELLS + 1) + column) as usize])
}

/// The seabed round a centre, which all its positions are relative to.
#[derive(Default)]
pub struct Patch {
    centre: Option<DVec2>,
    pub vertices: Vec<Vertex>,
    pub stones: Vec<Stone>,
    /// The cells that were last used, at their coordinates modulo the size of the patch. A move then
    /// works out only those that are new.
    cells: Vec<Option<Cell>>,
}

#[derive(Clone, Copy)]
pub struct Stone {
    pub position: Vec3,
    pub heading: Vec2,
    pub size: Vec3,
}

/// What the seabed has at one corner of the grid. Positions are relative to that corner.
#[derive(Clone, Copy)]
struct Cell {
    coordinates: I64Vec2,
    ground: Vertex,
    stone: Option<Stone>,
}

impl Patch {
    /// Returns whether the patch has changed.
    pub fn move_to(&mut self, centre: DVec2) -> bool {
        const SIDE: i64 = CELLS as i64 + 1;
        const REACH: i64 = SIDE / 2;
        if self.centre.replace(centre) == Some(centre) {
            return false;
        }
        self.cells.resize((SIDE * SIDE) as usize, None);
        self.vertices.clear();
        self.stones.clear();
        let middle = (centre / CELL).as_i64vec2();
        for x in -REACH..=REACH {
            for z in -REACH..=REACH {
                let is_skirt = x.abs() == REACH || z.abs() == REACH;
                let offset = dvec2(x as f64, z as f64) * CELL * if is_skirt { SKIRT } else { 1.0 };
                let coordinates = middle + i64vec2(x, z);
                let slot = coordinates.x.rem_euclid(SIDE) * SIDE + coordinates.y.rem_euclid(SIDE);
                let cell = match &mut self.cells[slot as usize] {
                    Some(cell) if cell.coordinates == coordinates => cell,
                    slot => slot.insert(Cell::at(coordinates)),
                };
                let ground = if is_skirt { ground(centre + offset) } else { cell.ground };
                let flat = offset.as_vec2();
                let corner = vec3(flat.x, 0.0, flat.y);
                self.vertices.push(Vertex {
                    position: corner + ground.position,
                    uv: flat / SAND_TILE as f32,
                    ..ground
                });
                if let Some(stone) = cell.stone
                    && !is_skirt
                {
                    self.stones.push(Stone { position: corner + stone.position, ..stone });
                }
            }
        }
        true
    }
}

impl Cell {
    fn at(coordinates: I64Vec2) -> Self {
        let corner = coordinates.as_dvec2() * CELL;
        let draw = |channel: i64| hash(coordinates.x * 8 + channel, coordinates.y);
        let offset = vec2(draw(1), draw(2)) * CELL as f32;
        // Stones gather in the hollows.
        let depth = -relief(corner + offset.as_dvec2());
        let size = (0.35 + 2.6 * draw(3).powi(3)).min(depth);
        let stone = (draw(0) < 0.012 * depth * depth).then(|| Stone {
            position: vec3(offset.x, -depth, offset.y),
            heading: Vec2::from_angle(std::f32::consts::TAU * draw(4)),
            size: size * vec3(1.0 + 0.6 * draw(5), 0.55 + 0.4 * draw(6), 1.0),
        });
        Self { coordinates, ground: ground(corner), stone }
    }
}

/// The vertex at a place in the world, with only its height for a position.
fn ground(at: DVec2) -> Vertex {
    let height = relief(at);
    let slope = vec2(relief(at + DVec2::X), relief(at + DVec2::Y)) - height;
    Vertex {
        position: Vec3::Y * height,
        // The normal is steeper than the true one, so that the dunes show under light from overhead.
        normal: vec3(-2.2 * slope.x, 1.0, -2.2 * slope.y),
        uv: Vec2::ZERO,
        color: vec3(0.55, 0.68, 0.7).lerp(Vec3::ONE, (0.25 * height + 1.45).clamp(0.0, 1.0)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_that_has_moved_is_the_same_as_a_new_one() {
        let positions = |patch: &Patch| -> Vec<Vec3> {
            let stones = patch.stones.iter().map(|stone| stone.position);
            patch.vertices.iter().map(|vertex| vertex.position).chain(stones).collect()
        };
        let mut moved = Patch::default();
        for eye in [dvec2(0.0, 0.0), dvec2(8.0, -16.0), dvec2(-200.0, 40.0), dvec2(1e7, 0.0)] {
            let mut new = Patch::default();
            assert!(moved.move_to(centre(eye)) && new.move_to(centre(eye)));
            assert!(positions(&moved) == positions(&new) && new.stones.len() > 100);
        }
    }
}
