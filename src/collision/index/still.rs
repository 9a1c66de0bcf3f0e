//! The solids that stand still, indexed once and shared by all who look for them.

use std::ops::ControlFlow;
use std::sync::{Arc, Weak};

use hecs::Entity;

use super::SolidTree;
use super::clearance::Clearance;
use super::tree::Ray;
use crate::collision::solid::PlacedSolid;
use crate::lanes::{Aabb, Column, Column3, Lanes, Portable};

#[derive(Default)]
struct Indexed {
    tree: SolidTree,
    clearance: Clearance,
    /// For each entity id, the index of its solid, if it has one here.
    slots: Vec<u32>,
}

/// A clone is cheap, and keeps what the original held.
#[derive(Clone, Default)]
pub(crate) struct StillSolids {
    indexed: Arc<Indexed>,
    /// Whether each indexed solid still counts. One that moves or goes is left in the tree.
    is_present: Arc<Vec<bool>>,
    len: usize,
}

/// Tells one index from another, without keeping it alive.
#[derive(Clone, Default)]
pub(crate) struct IndexIdentity(Weak<Indexed>);

impl StillSolids {
    pub fn new(solids: Vec<PlacedSolid>) -> Self {
        let len = solids.len();
        let ids = solids.iter().map(|solid| solid.entity.id() as usize + 1).max();
        let mut slots = vec![u32::MAX; ids.unwrap_or(0)];
        (0..).zip(&solids).for_each(|(slot, solid)| slots[solid.entity.id() as usize] = slot);
        let mut tree = SolidTree { solids, ..SolidTree::default() };
        tree.index();
        let indexed = Indexed { clearance: Clearance::of(&tree.boxes), tree, slots };
        Self { indexed: Arc::new(indexed), is_present: Arc::new(vec![true; len]), len }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The solids that were indexed, present or not.
    pub fn indexed_len(&self) -> usize {
        self.is_present.len()
    }

    /// An entity's slot, and its solid as it was indexed, present or not.
    #[inline]
    pub fn find(&self, entity: Entity) -> Option<(usize, &PlacedSolid)> {
        let slot = *self.indexed.slots.get(entity.id() as usize)? as usize;
        Some((slot, self.indexed.tree.solids.get(slot).filter(|solid| solid.entity == entity)?))
    }

    #[inline(always)]
    pub fn is_present(&self, slot: usize) -> bool {
        self.is_present[slot]
    }

    /// Makes `identity` that of this index, and tells whether it was another's. Slots mean the same for as
    /// long as it is not.
    pub fn identify(&self, identity: &mut IndexIdentity) -> bool {
        let is_new = identity.0.as_ptr() != Arc::as_ptr(&self.indexed);
        if is_new {
            identity.0 = Arc::downgrade(&self.indexed);
        }
        is_new
    }

    /// The solid in a slot, if it is present.
    #[inline]
    pub fn get(&self, slot: usize) -> Option<&PlacedSolid> {
        self.indexed.tree.solids.get(slot).filter(|_| self.is_present[slot])
    }

    /// The solid in a slot, present or not.
    pub fn indexed_at(&self, slot: usize) -> &PlacedSolid {
        &self.indexed.tree.solids[slot]
    }

    /// The slots, present or not, whose boxes overlap `bounds`; `None` if there are more than two.
    pub fn two_slots_in(&self, bounds: &Aabb) -> Option<[Option<usize>; 2]> {
        let mut slots = [None; 2];
        let search = self.indexed.tree.boxes.each_in(Portable, bounds, |slot| {
            let place = slots.iter_mut().find(|place| place.is_none_or(|other| other == slot));
            place.map_or(ControlFlow::Break(()), |place| {
                *place = Some(slot);
                ControlFlow::Continue(())
            })
        });
        search.is_continue().then_some(slots)
    }

    pub fn remove(&mut self, slot: usize) {
        self.len -= usize::from(std::mem::take(&mut Arc::make_mut(&mut self.is_present)[slot]));
    }

    /// Sets whether each slot is present.
    pub fn set_present(&mut self, is_present: Vec<bool>) {
        self.len = is_present.iter().filter(|&&is_present| is_present).count();
        self.is_present = Arc::new(is_present);
    }

    pub fn iter(&self) -> impl Iterator<Item = &PlacedSolid> {
        let pairs = self.indexed.tree.solids.iter().zip(&*self.is_present);
        pairs.filter_map(|(solid, is_present)| is_present.then_some(solid))
    }

    /// A bitmask of the lanes whose anchors may be within their reaches of a solid's box.
    #[inline(always)]
    pub fn candidate_lanes<L: Lanes>(&self, lanes: L, anchors: &Column3, reaches: &Column) -> u32 {
        self.indexed.clearance.candidate_lanes(lanes, anchors, reaches)
    }

    /// See [`SolidTree::each_in`].
    #[inline(always)]
    pub fn each_in<'a, L: Lanes>(
        &'a self,
        lanes: L,
        bounds: &Aabb,
        mut visit: impl FnMut(&'a PlacedSolid) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let SolidTree { solids, boxes } = &self.indexed.tree;
        boxes.each_in(
            lanes,
            bounds,
            #[inline(always)]
            |slot| match self.is_present[slot] {
                true => visit(&solids[slot]),
                false => ControlFlow::Continue(()),
            },
        )
    }

    /// See [`BoxTree::each_along`](super::BoxTree::each_along).
    #[inline(always)]
    pub fn each_along<'a, L: Lanes>(
        &'a self,
        lanes: L,
        ray: &Ray,
        mut limit: f32,
        mut visit: impl FnMut(&'a PlacedSolid) -> f32,
    ) {
        let SolidTree { solids, boxes } = &self.indexed.tree;
        boxes.each_along(
            lanes,
            ray,
            limit,
            #[inline(always)]
            |slot| {
                if self.is_present[slot] {
                    limit = visit(&solids[slot]);
                }
                limit
            },
        );
    }
}
