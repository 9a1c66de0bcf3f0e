//! A coarse map of how far each place is from some boxes. With one read it tells most short paths that
//! nothing is near.

use glam::{UVec3, Vec3};

use super::tree::BoxTree;
use crate::lanes::{Aabb, Column, Column3, Float, Group, Lanes, Mask, V3};

const CELLS_PER_BOX: usize = 256;
const MOST_CELLS: usize = 1 << 21;
/// In metres: a cell counts as empty only if it is this far from every box, which is further than most
/// torpedoes and bubbles go in a step.
const MARGIN: f32 = 0.5;
/// The map tells distances of up to this many cells.
const FURTHEST: u8 = 4;

#[derive(Default)]
pub(super) struct Clearance {
    bounds: Aabb,
    side: f32,
    size: UVec3,
    /// For each cell, X running fastest: the most cells along any axis to the nearest that is not empty.
    distances: Vec<u8>,
}

impl Clearance {
    pub fn of(tree: &BoxTree) -> Self {
        let count = tree.boxes().count();
        if count == 0 {
            return Self::default();
        }
        let bounds = tree.extent().grown(Vec3::splat(MARGIN));
        let extent = bounds.max - bounds.min;
        let most_cells = (count * CELLS_PER_BOX).min(MOST_CELLS) as f32;
        let mut side = MARGIN.max(1e-4 * bounds.magnitude().max_element());
        while (extent / side + 1.0).element_product() > most_cells {
            side *= 1.1;
        }
        let size = (extent / side + 1.0).as_uvec3();
        let distances = vec![FURTHEST; size.element_product() as usize];
        let mut map = Self { bounds, side, size, distances };
        map.mark(tree);
        (1..FURTHEST).for_each(|_| map.spread());
        map
    }

    fn mark(&mut self, tree: &BoxTree) {
        // Many large boxes would take long to mark, and leave few cells empty.
        let mut cells_left = 64 * self.distances.len();
        for bounds in tree.boxes() {
            let Aabb { min, max } = bounds.grown(Vec3::splat(MARGIN + 0.01 * self.side));
            let [low, high] = [min, max].map(|corner| {
                ((corner - self.bounds.min) / self.side).as_uvec3().min(self.size - 1)
            });
            let Some(left) = cells_left.checked_sub((high - low + 1).element_product() as usize)
            else {
                return self.distances.fill(0);
            };
            cells_left = left;
            for z in low.z..=high.z {
                for y in low.y..=high.y {
                    let row = ((z * self.size.y + y) * self.size.x) as usize;
                    self.distances[row + low.x as usize..=row + high.x as usize].fill(0);
                }
            }
        }
    }

    /// Limits each distance to one more than the least among the cell's neighbours. A cell at the edge
    /// also takes one from the opposite edge, which only makes the map more cautious.
    fn spread(&mut self) {
        let mut least = self.distances.clone();
        for stride in [1, self.size.x, self.size.x * self.size.y].map(|stride| stride as usize) {
            let before = least.clone();
            let lower = |(own, other): (&mut u8, &u8)| *own = (*own).min(*other);
            least.iter_mut().zip(&before[stride..]).for_each(lower);
            least[stride..].iter_mut().zip(&before).for_each(lower);
        }
        self.distances.iter_mut().zip(least).for_each(|(own, least)| *own = (*own).min(least + 1));
    }

    /// A bitmask of the lanes whose anchors may be within their reaches of a box, along every axis.
    #[inline(always)]
    pub fn candidate_lanes<L: Lanes>(&self, lanes: L, anchors: &Column3, reaches: &Column) -> u32 {
        if self.distances.is_empty() {
            return 0;
        }
        let per_metre = lanes.splat(self.side.recip());
        let mut cells = Column::default();
        let mut within = 0;
        for at in Group::all(lanes) {
            let anchor = at.load3(anchors);
            let low = V3::splat(lanes, self.bounds.min);
            // The nearest point of the map is no further from any box than the anchor is.
            let nearest = anchor.max(low).min(V3::splat(lanes, self.bounds.max));
            within |=
                (anchor - nearest).magnitude().le(at.load(reaches)).to_bitmask() << at.first();
            let cell =
                ((nearest - low) * per_metre).min(V3::splat(lanes, (self.size - 1).as_vec3()));
            let [x, y, z] = [cell.x.to_int(), cell.y.to_int(), cell.z.to_int()];
            let [columns, rows] = [self.size.x, self.size.y];
            let index =
                (z * at.splat(rows as f32).to_int() + y) * at.splat(columns as f32).to_int() + x;
            at.store(&mut cells, L::Float::from_bits(index));
        }
        if within == 0 {
            return 0;
        }
        for cell in &mut cells.0 {
            *cell = self.distances.get(cell.to_bits() as usize).map_or(0.0, |&cells| cells.into());
        }
        let mut near = 0;
        for at in Group::all(lanes) {
            let distance = at.load(&cells);
            let room = (distance - 1.0) * (0.99 * self.side) + MARGIN;
            near |= (distance.below(0.5) | room.le(at.load(reaches))).to_bitmask() << at.first();
        }
        near & within
    }
}
