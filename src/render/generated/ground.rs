//! The mesh of the seabed or the terrain round the eye.
//!
//! It is square tiles of one count of quads, which double in size with distance. Near the eye their
//! triangles are those that the simulation uses. A skirt hangs from each, to hide the gaps between sizes.

use glam::{DVec2, DVec3, I64Vec2, Vec2, Vec3, Vec3Swizzles, dvec2, i64vec2, vec2, vec3};

use super::mesh::{Mesh, Vertex};
use crate::{SpriteOptions, Terrain};

/// The quads along a side of a tile, and the vertices with the skirt's.
const QUADS: usize = 16;
const SIDE: usize = QUADS + 3;
const INDICES_PER_TILE: usize = 6 * (SIDE - 1) * (SIDE - 1);
/// As many as 16-bit indices can reach.
const MOST_TILES: usize = 180;
/// In metres. Light and caustics are worked out at vertices, so larger cells are cut into quads of this size.
const LARGEST_QUAD: f64 = 4.0;
/// In metres: how often the sand repeats, and a distance after which every texture does.
const SAND_TILE: f32 = 8.0;
const TEXTURE_PERIOD: f64 = 256.0;
/// The square of the slope from which `solid.glsl` shows rock.
const ROCKY_SLOPE_SQUARED: f32 = 0.85;

/// The indices of the most tiles. The vertices come from a [`Patch`].
pub fn mesh() -> Mesh {
    let blank =
        Vertex { position: Vec3::ZERO, normal: Vec3::Y, uv: vec2(0.0, 0.0), color: Vec3::ONE };
    let tile = Mesh::grid(SIDE as u32 - 1, SIDE as u32 - 1, |_, _| blank);
    let firsts = (0..MOST_TILES).map(|index| (index * SIDE * SIDE) as u16);
    let indices = firsts.flat_map(|first| tile.indices.iter().map(move |index| first + index));
    Mesh { vertices: vec![blank], indices: indices.collect() }
}

#[derive(Clone, PartialEq)]
pub enum Ground {
    Seabed { height: f32 },
    Terrain(Terrain),
}

/// What a patch is to cover.
pub struct Coverage<'a> {
    /// The simulation's [origin](crate::Sim::origin), and the eye from there.
    pub origin: DVec3,
    pub eye: Vec3,
    /// In metres.
    pub range: f32,
    /// Whether any of a sphere can be seen.
    pub can_see: &'a dyn Fn(Vec3, f32) -> bool,
    /// Whether only what casts a shadow is wanted: the tiles with a slope that is turned from the sun.
    pub is_for_shadows: bool,
}

/// A square of the ground's grid, with `2^level` cells to each quad.
#[derive(Clone, Copy, PartialEq)]
struct Tile {
    level: i32,
    place: I64Vec2,
}

/// Where a ground's cells lie, in the simulation's present coordinates.
struct Layout {
    corner: DVec2,
    cell: DVec2,
    heights: [f32; 2],
    finest: i32,
}

impl Layout {
    fn of(ground: &Ground, origin: DVec3) -> Self {
        match ground {
            &Ground::Seabed { height } => Self {
                corner: -origin.xz(),
                cell: DVec2::splat(LARGEST_QUAD),
                heights: [height; 2],
                finest: 0,
            },
            Ground::Terrain(terrain) => {
                let size = terrain.get_size().as_dvec2();
                let cell =
                    size / DVec2::from(terrain.get_samples().map(|samples| (samples - 1) as f64));
                Self {
                    corner: terrain.get_position().xz().as_dvec2() - size / 2.0,
                    cell,
                    heights: terrain.height_range().into_inner().into(),
                    finest: ((LARGEST_QUAD / cell.max_element()).log2().floor() as i32).min(0),
                }
            }
        }
    }

    fn quad(&self, level: i32) -> DVec2 {
        self.cell * 2.0_f64.powi(level)
    }

    /// Lists the tiles within `tile` that can be seen. One is split if it is nearer than `detail` times its side.
    fn select(&self, tile: Tile, coverage: &Coverage<'_>, detail: f32, tiles: &mut Vec<Tile>) {
        let side = self.quad(tile.level) * QUADS as f64;
        let middle = (self.corner + (tile.place.as_dvec2() + 0.5) * side).as_vec2();
        let [lowest, highest] = self.heights;
        let centre = vec3(middle.x, 0.5 * (lowest + highest), middle.y);
        let half = 0.5 * vec3(side.x as f32, highest - lowest, side.y as f32);
        let distance = ((coverage.eye - centre).abs() - half).max(Vec3::ZERO).length();
        if distance > coverage.range
            || !(coverage.can_see)(centre, half.length())
            || tiles.len() > MOST_TILES
        {
            return;
        } else if tile.level <= self.finest || distance >= detail * side.max_element() as f32 {
            return tiles.push(tile);
        }
        for child in 0..4 {
            let place = 2 * tile.place + i64vec2(child % 2, child / 2);
            self.select(Tile { level: tile.level - 1, place }, coverage, detail, tiles);
        }
    }
}

/// The tiles of one ground that one view needs.
#[derive(Default)]
pub struct Patch {
    /// The point that the vertices are relative to.
    pub anchor: Vec3,
    pub vertices: Vec<Vertex>,
    /// Whether the vertices have changed since they were last uploaded.
    pub is_new: bool,
    /// The tiles at the start of the vertices that show rock. The rest can be drawn as plain sand.
    rocky_tiles: usize,
    ground: Option<Ground>,
    tiles: Vec<Tile>,
    wanted: Vec<Tile>,
}

impl Patch {
    pub fn index_count(&self) -> usize {
        self.vertices.len() / (SIDE * SIDE) * INDICES_PER_TILE
    }

    /// How many of the indices, from the first, are of tiles that show rock.
    pub fn rocky_index_count(&self) -> usize {
        self.rocky_tiles * INDICES_PER_TILE
    }

    pub fn cover(&mut self, ground: Ground, coverage: &Coverage<'_>) {
        let layout = Layout::of(&ground, coverage.origin);
        let (mut detail, base) = match &ground {
            &Ground::Seabed { height } => (0.5, height),
            Ground::Terrain(terrain) => (1.6, terrain.get_position().y),
        };
        let tiles_across = f64::from(coverage.range) / (layout.cell.min_element() * QUADS as f64);
        let level = (tiles_across.log2().ceil() as i32).max(layout.finest);
        let eye = coverage.eye.xz().as_dvec2();
        let middle = ((eye - layout.corner) / (layout.quad(level) * QUADS as f64))
            .floor()
            .clamp(dvec2(-1e9, -1e9), dvec2(1e9, 1e9));
        loop {
            self.wanted.clear();
            for around in 0..9 {
                let place = middle.as_i64vec2() + i64vec2(around % 3, around / 3) - 1;
                layout.select(Tile { level, place }, coverage, detail, &mut self.wanted);
            }
            if self.wanted.len() <= MOST_TILES {
                break;
            }
            detail = if detail > 1e-3 { 0.7 * detail } else { 0.0 };
        }
        let origin = coverage.origin.xz();
        let flat = (((origin + eye) / TEXTURE_PERIOD).round() * TEXTURE_PERIOD - origin).as_vec2();
        let anchor = vec3(flat.x, base, flat.y);
        if self.wanted == self.tiles
            && anchor == self.anchor
            && self.ground.as_ref() == Some(&ground)
        {
            return;
        }
        self.anchor = anchor;
        self.tiles.clone_from(&self.wanted);
        self.vertices.clear();
        self.rocky_tiles = 0;
        for index in 0..self.tiles.len() {
            let start = self.vertices.len();
            self.add_vertices(self.tiles[index], &ground, &layout, coverage);
            let (earlier, added) = self.vertices.split_at_mut(start);
            if added.iter().any(|vertex| vertex.normal.xz().length_squared() > ROCKY_SLOPE_SQUARED)
            {
                if let Some(sandy) = earlier.chunks_mut(SIDE * SIDE).nth(self.rocky_tiles) {
                    sandy.swap_with_slice(added);
                }
                self.rocky_tiles += 1;
            }
        }
        self.ground = Some(ground);
        self.is_new = true;
    }

    fn add_vertices(
        &mut self,
        Tile { level, place }: Tile,
        ground: &Ground,
        layout: &Layout,
        coverage: &Coverage<'_>,
    ) {
        let origin = coverage.origin.xz();
        let quad = layout.quad(level);
        let first = layout.corner + (place * QUADS as i64 - 1).as_dvec2() * quad;
        let place_of = |x: usize, z: usize| first + dvec2(x as f64, z as f64) * quad;
        // The outer ring of these lies beyond the tile, and gives the normals at its edges.
        let heights: [[f32; SIDE]; SIDE] = std::array::from_fn(|x| {
            std::array::from_fn(|z| match ground {
                Ground::Seabed { height } => *height,
                Ground::Terrain(terrain) => {
                    terrain.height_at(place_of(x, z).x as f32, place_of(x, z).y as f32)
                }
            })
        });
        if coverage.is_for_shadows && !casts_shadow(&heights, quad.as_vec2()) {
            return;
        }
        let lowest = heights.as_flattened().iter().copied().fold(f32::MAX, f32::min);
        // Patches of darker sand hide that its texture repeats.
        let waves = |axis: usize| -> [f32; SIDE] {
            std::array::from_fn(|index| {
                let along = (origin + place_of(index, index))[axis];
                (along * 0.083 + 1.7 * (along * 0.031).sin()).sin() as f32
            })
        };
        let [waves_x, waves_z] = [0, 1].map(waves);
        for index in 0..SIDE * SIDE {
            let [x, z] = [index / SIDE, index % SIDE].map(|along| along.clamp(1, SIDE - 2));
            let is_skirt = x * SIDE + z != index && !coverage.is_for_shadows;
            let height = if is_skirt { lowest - 0.05 } else { heights[x][z] };
            let flat = (place_of(x, z) - self.anchor.xz().as_dvec2()).as_vec2();
            let rises =
                vec2(heights[x + 1][z] - heights[x - 1][z], heights[x][z + 1] - heights[x][z - 1]);
            // The normal is twice as steep as the true one, so that dunes show under light from overhead.
            let slope = rises / quad.as_vec2();
            self.vertices.push(Vertex {
                position: vec3(flat.x, height - self.anchor.y, flat.y),
                normal: vec3(-slope.x, 1.0, -slope.y),
                uv: flat / SAND_TILE,
                color: vec3(0.62, 0.72, 0.74).lerp(Vec3::ONE, 0.6 + 0.4 * waves_x[x] * waves_z[z]),
            });
        }
    }
}

/// Whether the ground rises toward the sun more steeply than the sunlight does, in any quad.
fn casts_shadow(heights: &[[f32; SIDE]; SIDE], quad: Vec2) -> bool {
    let sun = SpriteOptions::SUN;
    let toward_sun = sun.xz() / quad;
    heights.windows(2).any(|rows| {
        (1..SIDE).any(|z| {
            let along_x = [z - 1, z].map(|z| (rows[1][z] - rows[0][z]) * toward_sun.x);
            let along_z = [0, 1].map(|x| (rows[x][z] - rows[x][z - 1]) * toward_sun.y);
            along_x[0].max(along_x[1]) + along_z[0].max(along_z[1]) > sun.y
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Noise;

    #[test]
    fn the_triangles_near_the_eye_are_those_of_the_terrain_and_the_far_ones_are_larger() {
        let coarse = Terrain::new([400.0, 300.0], &[0.0, 9.0, 4.0, 30.0, 2.0, 0.0], 3).unwrap();
        let fine = Terrain::from_noise([200.0, 200.0], Noise::new(9.0, 12.0).samples(257)).unwrap();
        for terrain in [coarse, fine].map(|terrain| terrain.position([7.0, -30.0, 0.0])) {
            let eye = vec3(96.0, -15.0, 10.0);
            let coverage = Coverage {
                origin: DVec3::X * 1e7,
                eye,
                range: 3000.0,
                can_see: &|at, radius| at.z - radius < eye.z,
                is_for_shadows: false,
            };
            let mut patch = Patch::default();
            patch.cover(Ground::Terrain(terrain.clone()), &coverage);
            let (mut near, mut largest) = (0, 0.0_f32);
            for indices in mesh().indices[..patch.index_count()].chunks(3) {
                let [a, b, c] = [0, 1, 2]
                    .map(|at| patch.anchor + patch.vertices[usize::from(indices[at])].position);
                let area = (b - a).cross(c - a).y / 2.0;
                let middle = (a + b + c) / 3.0;
                assert!(area >= 0.0);
                largest = largest.max(area);
                if area > 0.0 && middle.xz().distance(eye.xz()) < 12.0 {
                    assert!(
                        (middle.y - terrain.height_at(middle.x, middle.z)).abs() < 1e-3,
                        "{middle}"
                    );
                    near += 1;
                }
            }
            assert!(near > 20 && largest > 1000.0, "{near} {largest}");
        }
    }
}
