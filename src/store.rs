//! A dense structure-of-arrays store, keyed by entity.
//!
//! Items lie in blocks of sixteen, a cache line a field, so a kernel streams through one
//! allocation. Spare lanes hold zeros, which every kernel must find harmless.

use bytemuck::{Pod, Zeroable};
use hecs::Entity;

use crate::lanes::{
    BLOCK, Column, Column3, Frame, Group, Lanes, MaskOf, V3, nine_from_rows, nine_to_rows,
};
use crate::pose::{Pose, is_usable};
use crate::random::hash_floats;

const VACANT: u32 = u32::MAX;

/// The poses of a block of items.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PoseColumns {
    pub position: Column3,
    pub forward: Column3,
    pub up: Column3,
}

impl PoseColumns {
    #[inline(always)]
    pub fn get(&self, lane: usize) -> Pose {
        Pose {
            position: self.position.get(lane),
            forward: self.forward.get(lane),
            up: self.up.get(lane),
        }
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, pose: &Pose) {
        self.position.set(lane, pose.position);
        self.forward.set(lane, pose.forward);
        self.up.set(lane, pose.up);
    }

    /// Writes the first lanes to `poses`, which is at most a block long.
    #[inline(always)]
    pub fn copy_to<L: Lanes>(&self, lanes: L, poses: &mut [Pose]) {
        let Ok(poses) = <&mut [Pose; BLOCK]>::try_from(&mut *poses) else {
            return poses.iter_mut().zip(0..BLOCK).for_each(|(pose, lane)| *pose = self.get(lane));
        };
        let mut rows = PoseRows::new();
        for at in Group::all(lanes) {
            let (p, Frame { forward: f, up: u }) = (at.load3(&self.position), self.load_frame(at));
            at.store_rows(
                &mut rows.0,
                nine_to_rows::<L>([p.x, p.y, p.z, f.x, f.y, f.z, u.x, u.y, u.z]),
            );
        }
        let mut whole = [Pose::default(); BLOCK];
        for (pose, row) in whole.iter_mut().zip(&rows.0) {
            *pose = Pose::from_floats(row);
        }
        *poses = whole;
    }

    #[inline(always)]
    pub fn load_frame<L: Lanes>(&self, at: Group<L>) -> Frame<L::Float> {
        Frame { forward: at.load3(&self.forward), up: at.load3(&self.up) }
    }

    #[inline(always)]
    pub fn store_frame<L: Lanes>(&mut self, at: Group<L>, frame: Frame<L::Float>) {
        at.store3(&mut self.forward, frame.forward);
        at.store3(&mut self.up, frame.up);
    }
}

/// The poses of a block of items, as the world holds them.
#[repr(align(64))]
pub(crate) struct PoseRows([[f32; 9]; BLOCK]);

impl PoseRows {
    #[inline(always)]
    pub fn new() -> Self {
        Self([Pose::LOST.floats(); BLOCK])
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, pose: Option<&Pose>) {
        self.0[lane] = pose.unwrap_or(&Pose::LOST).floats();
    }

    /// The positions and frames, and where there is a usable pose. The other lanes hold anything.
    #[inline(always)]
    pub fn load<L: Lanes>(&self, at: Group<L>) -> (V3<L::Float>, Frame<L::Float>, MaskOf<L>) {
        let [x, y, z, a, b, c, d, e, f] = nine_from_rows::<L>(at.load_rows(&self.0));
        let (position, frame) =
            (V3::new(x, y, z), Frame { forward: V3::new(a, b, c), up: V3::new(d, e, f) });
        (position, frame, is_usable(position, frame.up))
    }
}

/// Whether rows of the world, with these ids, are these entities in order. hecs and the stores
/// both append, and fill a hole from the end, so they are until a user gives some a component.
#[inline(always)]
pub(crate) fn are_aligned(ids: &[u32], owners: &[Entity]) -> bool {
    let differences = ids.iter().zip(owners).fold(0, |all, (id, owner)| all | (id ^ owner.id()));
    ids.len() == owners.len() && differences == 0
}

/// `Block` is made of [`Column`]s. `Hot` is what a step reads for each item and is no lane value;
/// `Cold` is what it seldom reads, kept apart so that it stays out of the cache.
pub(crate) struct Store<Block, Hot, Cold> {
    pub blocks: Vec<Block>,
    pub hot: Vec<Hot>,
    pub cold: Vec<Cold>,
    owners: Vec<Entity>,
    /// Indexed by entity id. Holding the slot here, and not in a component, lets a removal move
    /// the last item without a visit to the world.
    slots: Vec<u32>,
}

impl<Block, Hot, Cold> Default for Store<Block, Hot, Cold> {
    fn default() -> Self {
        let (blocks, hot, cold, owners, slots) = Default::default();
        Self { blocks, hot, cold, owners, slots }
    }
}

impl<Block: Pod, Hot, Cold> Store<Block, Hot, Cold> {
    pub fn len(&self) -> usize {
        self.owners.len()
    }

    pub fn is_empty(&self) -> bool {
        self.owners.is_empty()
    }

    pub fn owners(&self) -> &[Entity] {
        &self.owners
    }

    /// The blocks to change, beside their owners.
    pub fn blocks_and_owners(&mut self) -> (&mut [Block], &[Entity]) {
        (&mut self.blocks, &self.owners)
    }

    #[inline]
    pub fn slot_of_id(&self, id: u32) -> Option<usize> {
        self.slots.get(id as usize).filter(|&&slot| slot != VACANT).map(|&slot| slot as usize)
    }

    #[inline]
    pub fn slot(&self, entity: Entity) -> Option<usize> {
        self.slot_of_id(entity.id()).filter(|&slot| self.owners[slot] == entity)
    }

    #[inline]
    pub fn lane(&self, slot: usize) -> (&Block, usize) {
        (&self.blocks[slot / BLOCK], slot % BLOCK)
    }

    #[inline]
    pub fn lane_mut(&mut self, slot: usize) -> (&mut Block, usize) {
        (&mut self.blocks[slot / BLOCK], slot % BLOCK)
    }

    /// Adds an item whose lane is all zeros, and returns its slot. The id must be vacant.
    pub fn push(&mut self, entity: Entity, hot: Hot, cold: Cold) -> usize {
        debug_assert!(self.slot_of_id(entity.id()).is_none());
        let (slot, id) = (self.len(), entity.id() as usize);
        if slot.is_multiple_of(BLOCK) {
            self.blocks.push(Block::zeroed());
        }
        if self.slots.len() <= id {
            self.slots.resize(id + 1, VACANT);
        }
        self.slots[id] = slot as u32;
        self.owners.push(entity);
        self.hot.push(hot);
        self.cold.push(cold);
        slot
    }

    /// Moves the last item into the hole.
    pub fn remove(&mut self, slot: usize) -> Cold {
        let last = self.len() - 1;
        let width = size_of::<Block>() / size_of::<Column>();
        let columns: &mut [Column] = bytemuck::cast_slice_mut(&mut self.blocks);
        for field in 0..width {
            let (from, to) = (last / BLOCK * width + field, slot / BLOCK * width + field);
            columns[to].0[slot % BLOCK] = columns[from].0[last % BLOCK];
            columns[from].0[last % BLOCK] = 0.0;
        }
        self.blocks.truncate(last.div_ceil(BLOCK));
        self.slots[self.owners[last].id() as usize] = slot as u32;
        self.slots[self.owners.swap_remove(slot).id() as usize] = VACANT;
        self.hot.swap_remove(slot);
        self.cold.swap_remove(slot)
    }

    /// The sum of the items' hashes. `rest` hashes the state that is not in lanes.
    pub fn checksum(&self, rest: impl Fn(&Hot, &Cold) -> u64) -> u64 {
        (0..self.len()).fold(0, |sum: u64, slot| {
            let (block, lane) = self.lane(slot);
            let columns: &[Column] = bytemuck::cast_slice(std::slice::from_ref(block));
            let values = columns.iter().map(|column| column.0[lane]);
            sum.wrapping_add(hash_floats(rest(&self.hot[slot], &self.cold[slot]), values))
        })
    }
}
