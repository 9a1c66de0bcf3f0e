//! Where a ray first meets the terrain.
//!
//! The ray steps from tile to tile. It goes down a level in a tile that it dips into, and up one when it
//! leaves a tile's parent. Within a cell its height over each triangle is linear. Neighbouring triangles
//! share the instants at which it passes between them, so it cannot slip through a crack.

use glam::Vec3;

use super::grid::Grid;
use super::shape::Terrain;
use crate::collision::touch::{Surface, Touch};
use crate::lanes::V3;

/// The ray along X or Z, in cells.
struct Axis {
    /// Cell `c` spans from `c` to `c + 1`.
    start: f32,
    rate: f32,
    per_cell: f32,
    last_cell: usize,
    /// The cell that the ray is in. It never goes back, whatever the rounding.
    cell: usize,
}

impl Axis {
    #[inline]
    fn new(from_first_sample: f32, rate: f32, last_cell: usize) -> Self {
        let start = from_first_sample + 1.0;
        Self {
            start,
            rate,
            per_cell: rate.recip(),
            last_cell,
            cell: (start as usize).min(last_cell),
        }
    }

    /// The last cell of the present tile that the ray can come to.
    #[inline]
    fn far_cell(&self, level: usize) -> usize {
        let within = (1 << level) - 1;
        if self.rate > 0.0 { (self.cell | within).min(self.last_cell) } else { self.cell & !within }
    }

    /// When the ray leaves the present tile.
    #[inline]
    fn exit(&self, level: usize) -> f32 {
        let far = self.far_cell(level);
        if self.rate > 1e-30 && far < self.last_cell {
            ((far + 1) as u32 as f32 - self.start) * self.per_cell
        } else if self.rate < -1e-30 && far > 0 {
            (far as u32 as f32 - self.start) * self.per_cell
        } else {
            f32::INFINITY
        }
    }

    /// Moves on within the present tile.
    #[inline]
    fn move_to(&mut self, at: f32, level: usize) {
        let far = self.far_cell(level);
        let cell = (self.start + self.rate * at) as u32 as usize;
        self.cell = cell.max(self.cell.min(far)).min(self.cell.max(far));
    }

    /// Moves into the next tile, and tells whether that has another parent.
    #[inline]
    fn leave(&mut self, level: usize) -> bool {
        let far = self.far_cell(level);
        self.cell = if self.rate > 0.0 { far + 1 } else { far - 1 };
        (self.cell ^ far) >> (level + 1) != 0
    }

    /// How far across the present cell the ray is.
    #[inline]
    fn fraction(&self, at: f32) -> f32 {
        (self.start - self.cell as u32 as f32) + self.rate * at
    }
}

struct Walk<'a> {
    grid: &'a Grid,
    x: Axis,
    z: Axis,
    height: f32,
    climb: f32,
    /// A ray that starts less than this far under the ground may still leave it.
    tolerance: f32,
}

/// Where a ray meets a triangle, how far above that it then is, and the triangle's rise for a cell
/// along X and along Z.
struct Crossing {
    at: f32,
    above: f32,
    rises: [f32; 2],
}

impl Walk<'_> {
    #[inline]
    fn run(&mut self, limit: f32, margin: f32) -> Option<Crossing> {
        let top_level = self.grid.top_level();
        let cells = self.x.rate.abs().max(self.z.rate.abs()) * limit;
        let mut level = ((cells as u32 | 1).ilog2() as usize).min(top_level).min(6);
        let per_climb = self.climb.recip();
        let mut at = 0.0;
        loop {
            let exits = [self.x.exit(level), self.z.exit(level)];
            let exit = exits[0].min(exits[1]).min(limit).max(at);
            if level == 0 {
                if let Some(crossing) = self.cross_cell(at, exit, margin) {
                    return Some(crossing);
                }
            } else {
                let top = self.grid.highest_in(level, self.x.cell >> level, self.z.cell >> level)
                    + margin;
                let entry_height = self.height + self.climb * at;
                if entry_height.min(self.height + self.climb * exit) <= top {
                    if entry_height > top {
                        at = ((top - self.height) * per_climb).max(at).min(exit);
                        self.x.move_to(at, level);
                        self.z.move_to(at, level);
                    }
                    level -= 1;
                    continue;
                }
            }
            if exit >= limit {
                return None;
            }
            at = exit;
            let (crossed, other) = if exits[0] <= exits[1] {
                (&mut self.x, &mut self.z)
            } else {
                (&mut self.z, &mut self.x)
            };
            other.move_to(at, level);
            level += usize::from(crossed.leave(level) && level < top_level);
        }
    }

    #[inline]
    fn cross_cell(&self, entry: f32, exit: f32, margin: f32) -> Option<Crossing> {
        let [first, next_z, next_x, opposite] = self.grid.corners(self.x.cell, self.z.cell);
        let lowest = (self.height + self.climb * entry).min(self.height + self.climb * exit);
        if lowest > first.max(next_z).max(next_x.max(opposite)) + margin {
            return None;
        }
        let past_diagonal = |at: f32| self.x.fraction(at) + self.z.fraction(at) - 1.0;
        let [before, after] = [past_diagonal(entry), past_diagonal(exit)];
        let is_split = (before > 0.0) != (after > 0.0);
        let middle =
            if is_split { entry + (exit - entry) * (before / (before - after)) } else { exit };
        let cross_triangle = |is_far: bool, from: f32, to: f32| {
            let (base, start, rises) = match is_far {
                true => (opposite, 1.0, [opposite - next_z, opposite - next_x]),
                false => (first, 0.0, [next_x - first, next_z - first]),
            };
            let ground = base
                + (rises[0] * (self.x.fraction(from) - start)
                    + rises[1] * (self.z.fraction(from) - start));
            let above = self.height + self.climb * from - ground;
            let descent = rises[0] * self.x.rate + rises[1] * self.z.rate - self.climb;
            if above < -self.tolerance || above <= 0.0 && descent > 0.0 {
                Some(Crossing { at: from, above, rises })
            } else if descent > 0.0 && above <= descent * (to - from) {
                Some(Crossing { at: (from + above / descent).min(to), above: 0.0, rises })
            } else {
                None
            }
        };
        cross_triangle(before > 0.0, entry, middle)
            .or_else(|| is_split.then(|| cross_triangle(after > 0.0, middle, exit)).flatten())
    }
}

impl Terrain {
    /// Where a point that moves from `start` by up to `limit` times `path` first meets the ground. One
    /// that starts under it does so at 0.
    pub(crate) fn cast_ray(&self, start: V3<f32>, path: V3<f32>, mut limit: f32) -> Option<Touch> {
        let grid = &*self.grid;
        let margin = self.margin();
        let height = start.y - self.position.y;
        if height.min(height + path.y * limit) > grid.highest + margin {
            return None;
        } else if path.y != 0.0 {
            // Above the highest point the ray can meet nothing, and by the lowest it has met the ground.
            let bound = if path.y > 0.0 { grid.highest + margin } else { grid.lowest - margin };
            limit = limit.min(((bound - height) / path.y * 1.001).max(0.0));
        }
        let corner = self.corner();
        let per_metre = self.per_metre;
        let rounding = V3::new(5e-7, 0.0, 5e-7) * self.extent();
        let mut walk = Walk {
            grid,
            x: Axis::new((start.x - corner.x) * per_metre.x, path.x * per_metre.x, grid.columns),
            z: Axis::new((start.z - corner.y) * per_metre.y, path.z * per_metre.y, grid.rows),
            height,
            climb: path.y,
            tolerance: margin + self.greatest_rise(rounding),
        };
        let Crossing { at, above, rises } = walk.run(limit, margin)?;
        let upward = V3::new(-rises[0] * per_metre.x, 1.0, -rises[1] * per_metre.y);
        let normal = upward.normalize_or(0.5, Vec3::Y.into());
        let surface = Surface { distance: above * normal.y, normal };
        Some(Touch { at, centre: start + path * at, surface })
    }

    /// Whether the ground leaves the line from `eye` to a sphere clear.
    pub(crate) fn can_see(&self, eye: Vec3, centre: Vec3, radius: f32) -> bool {
        let path = V3::from(centre - eye);
        let distance = path.length();
        // The last centimetre is left out, so that what lies on the ground is not hidden by it.
        let clear = distance - radius - 0.01;
        clear <= 0.0 || self.cast_ray(eye.into(), path, clear / distance).is_none()
    }
}
