//! Where a moving ball first touches the terrain.
//!
//! The search goes down the pyramid into the tiles that the ball comes near, the nearest first, and
//! sweeps the ball against each triangle that it finds.

use glam::{Vec3, vec3};

use super::grid::level_for;
use super::shape::Terrain;
use crate::collision::index::Ray;
use crate::collision::touch::{Ball, Surface, Touch};
use crate::lanes::{Aabb, Scalar, V3};

/// Tells the triangles of a terrain apart.
pub(crate) type FacetId = u32;

/// A triangle, relative to the start of the ball. In a cell beyond an edge it is a line or a point, drawn
/// out without end: there only the part of a point that is within `limits` counts.
struct Triangle {
    /// Anticlockwise, as seen from above.
    corners: [V3<f32>; 3],
    normal: V3<f32>,
    limits: Aabb,
    has_area: bool,
}

impl Triangle {
    fn surface(&self, point: V3<f32>) -> Surface<f32> {
        let point = point.max(self.limits.min.into()).min(self.limits.max.into());
        let mut is_over_face = self.has_area;
        let mut shortest = point - self.corners[0];
        for index in 0..3 {
            let offset = point - self.corners[index];
            let edge = self.corners[(index + 1) % 3] - self.corners[index];
            is_over_face &= edge.cross(offset).dot(self.normal) >= 0.0;
            let along = (offset.dot(edge) / edge.length_squared().max(1e-30)).clamp(0.0, 1.0);
            let mut from_edge = offset - edge * along;
            if 0.0 < along && along < 1.0 {
                // Close to a long edge, rounding would tilt the normal along it.
                from_edge = from_edge - edge * (from_edge.dot(edge) / edge.length_squared());
            }
            if from_edge.length_squared() < shortest.length_squared() {
                shortest = from_edge;
            }
        }
        if is_over_face {
            let above = (point - self.corners[0]).dot(self.normal);
            return Surface {
                distance: above.abs(),
                normal: if above < 0.0 { -self.normal } else { self.normal },
            };
        }
        Surface { distance: shortest.length(), normal: shortest.normalize_or(1e-12, self.normal) }
    }
}

struct Search<'a> {
    terrain: &'a Terrain,
    /// The terrain's first sample at height 0, relative to the start of the ball.
    corner: Vec3,
    ball: Ball,
    ray: Ray,
    skipped: &'a [FacetId],
    best: Option<(Touch, FacetId)>,
}

impl Search<'_> {
    /// Where a sample is along X (axis 0) or Z (axis 1).
    fn place(&self, axis: usize, sample: usize) -> f32 {
        self.corner[2 * axis] + sample as f32 / self.terrain.per_metre[axis]
    }

    /// Where a tile starts and ends along an axis that has this many samples.
    fn span(&self, axis: usize, samples: usize, level: usize, tile: usize) -> [f32; 2] {
        let end = (tile + 1) << level;
        [
            if tile == 0 { f32::MIN } else { self.place(axis, (tile << level) - 1) },
            if end > samples { f32::MAX } else { self.place(axis, end - 1) },
        ]
    }

    fn visit(&mut self, level: usize, x: usize, z: usize) {
        let grid = &*self.terrain.grid;
        if x << level > grid.columns || z << level > grid.rows {
            return;
        }
        let [west, east] = self.span(0, grid.columns, level, x);
        let [north, south] = self.span(1, grid.rows, level, z);
        let top = self.corner.y + grid.highest_in(level, x, z);
        let bounds = Aabb { min: vec3(west, f32::MIN, north), max: vec3(east, top, south) };
        if !self.ray.meets(&bounds, self.ball.limit) {
            return;
        } else if level == 0 {
            return self.sweep_cell(x, z);
        }
        let first_x = usize::from(self.ball.path.x < 0.0);
        let first_z = usize::from(self.ball.path.z < 0.0);
        for child in 0..4 {
            self.visit(level - 1, 2 * x + (child & 1 ^ first_x), 2 * z + (child >> 1 ^ first_z));
        }
    }

    fn sweep_cell(&mut self, x: usize, z: usize) {
        let grid = &*self.terrain.grid;
        let [first, next_z, next_x, opposite] = grid.corners(x, z);
        let [west, east] =
            [x.saturating_sub(1), x.min(grid.columns - 1)].map(|at| self.place(0, at));
        let [north, south] =
            [z.saturating_sub(1), z.min(grid.rows - 1)].map(|at| self.place(1, at));
        let limits = Aabb {
            min: vec3(
                if x == 0 { west } else { f32::MIN },
                f32::MIN,
                if z == 0 { north } else { f32::MIN },
            ),
            max: vec3(
                if x == grid.columns { east } else { f32::MAX },
                f32::MAX,
                if z == grid.rows { south } else { f32::MAX },
            ),
        };
        let has_area = west < east && north < south;
        let base = self.corner.y;
        let diagonal = [V3::new(west, base + next_z, south), V3::new(east, base + next_x, north)];
        let halves = [
            (
                [V3::new(west, base + first, north), diagonal[0], diagonal[1]],
                next_x - first,
                next_z - first,
            ),
            (
                [V3::new(east, base + opposite, south), diagonal[1], diagonal[0]],
                opposite - next_z,
                opposite - next_x,
            ),
        ];
        let per_metre = self.terrain.per_metre;
        for (half, (corners, rise_x, rise_z)) in
            halves.into_iter().take(1 + usize::from(has_area)).enumerate()
        {
            let id = (2 * (z * (grid.columns + 1) + x) + half) as FacetId;
            let upward = V3::new(-rise_x * per_metre.x, 1.0, -rise_z * per_metre.y);
            let normal = upward.normalize_or(0.5, Vec3::Y.into());
            let Ball { path, limit, width, tolerance, .. } = self.ball;
            let least_above = -corners[0].dot(normal) + (path.dot(normal) * limit).min(0.0);
            if least_above > width + tolerance || self.skipped.contains(&id) {
                continue;
            }
            let triangle = Triangle { corners, normal, limits, has_area };
            // Of the triangles that a ball starts in, the deepest wins.
            let rank = |touch: &Touch| (touch.at, touch.surface.distance);
            if let Some(touch) = self.ball.first_touch(|point| triangle.surface(point))
                && self.best.is_none_or(|(best, _)| rank(&touch) < rank(&best))
            {
                self.best = Some((touch, id));
                self.ball.limit = touch.at;
            }
        }
    }
}

impl Terrain {
    /// The first touch of a ball, or with no `width` of a point, that moves from `start` by up to `limit`
    /// times `path`.
    #[inline]
    pub(crate) fn cast(
        &self,
        start: V3<f32>,
        path: V3<f32>,
        limit: f32,
        width: f32,
    ) -> Option<Touch> {
        match width > 0.0 {
            true => self.cast_ball(start, path, limit, width, &[]).map(|(touch, _)| touch),
            false => self.cast_ray(start, path, limit),
        }
    }

    /// The nearest part of the ground, if it is within `reach` of a point. From underneath, it is the plane
    /// of the triangle overhead.
    pub(crate) fn nearest(&self, point: V3<f32>, reach: f32) -> Option<Surface<f32>> {
        let wider = 1.001 * reach + 2.0 * self.tolerance(point);
        let (touch, _) = self.cast_ball(point, Vec3::ZERO.into(), 0.0, wider, &[])?;
        Some(touch.surface).filter(|surface| surface.distance <= reach)
    }

    /// A gap near a point that counts as a touch, in metres.
    fn tolerance(&self, point: V3<f32>) -> f32 {
        1e-5 + 3e-7 * (point.magnitude() + self.extent())
    }

    /// The first touch of a ball that moves from `start` by up to `limit` times `path`, on any triangle
    /// but those `skipped`. A ball whose centre starts under the ground touches it at 0.
    pub(crate) fn cast_ball(
        &self,
        start: V3<f32>,
        path: V3<f32>,
        limit: f32,
        width: f32,
        skipped: &[FacetId],
    ) -> Option<(Touch, FacetId)> {
        let end = start + path * limit;
        let bounds = Aabb { min: start.min(end).into(), max: start.max(end).into() }
            .grown(Vec3::splat(width));
        if !self.may_reach(&bounds) {
            return None;
        }
        let under = self.facet(Scalar, start.x, start.z);
        if start.y < under.height {
            let normal = under.upward().normalize_or(0.5, Vec3::Y.into());
            let surface = Surface { distance: (start.y - under.height) * normal.y, normal };
            return Some((Touch { at: 0.0, centre: start, surface }, FacetId::MAX));
        }
        let corner = self.corner();
        let tolerance = self.tolerance(start);
        let mut search = Search {
            terrain: self,
            corner: vec3(corner.x, self.position.y, corner.y) - Vec3::from(start),
            ball: Ball { start: Vec3::ZERO.into(), path, limit, width, tolerance },
            ray: Ray::new(Vec3::ZERO, path.into(), width + 4.0 * tolerance),
            skipped,
            best: None,
        };
        let [x, z] = self.cells_under(&bounds);
        let level = level_for([&x, &z], 1).min(self.grid.top_level());
        for z in z.start() >> level..=z.end() >> level {
            (x.start() >> level..=x.end() >> level).for_each(|x| search.visit(level, x, z));
        }
        search.best.map(|(touch, id)| (Touch { centre: start + touch.centre, ..touch }, id))
    }
}
