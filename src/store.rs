//! A dense structure-of-arrays store, keyed by entity.
//!
//! Items lie in blocks of sixteen, with one cache line for each field, so a kernel streams through
//! one allocation. Spare lanes hold zeros, which must be harmless to every kernel.

use bytemuck::{Pod, Zeroable};
use hecs::Entity;

#[cfg(feature = "save")]
use crate::error::{Result, require};
use crate::lanes::{BLOCK, Column, Column3, Frame, Group, Lanes, MaskOf, V3, nine_to_rows};
use crate::pose::{Pose, is_usable};
use crate::state::{LaneState, State, Visitor, columns};
use crate::tasks::Split;

const VACANT: u32 = u32::MAX;

/// The poses of a block of items.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PoseColumns {
    pub position: Column3,
    pub forward: Column3,
    pub up: Column3,
}

columns!(PoseColumns { position, forward, up });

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
        // For AVX-512 the last loop here is compiled to scatters, which are far slower than shuffles.
        if L::WIDTH == BLOCK
            && let Some(poses) = poses.first_chunk_mut()
        {
            return self.copy_by_shuffles(lanes, poses);
        }
        let mut rows = [[0.0; 8]; BLOCK];
        for at in Group::all(lanes) {
            let p = at.load3(&self.position);
            let Frame { forward: f, up: u } = self.load_frame(at);
            at.store_rows(&mut rows, lanes.eight_to_rows([p.x, p.y, p.z, f.x, f.y, f.z, u.x, u.y]));
        }
        // Unrolled, this loop would be compiled to shuffles across poses, which take twice as long.
        let rows = std::hint::black_box(&rows[..]);
        for ((pose, &[a, b, c, d, e, f, g, h]), &i) in
            poses.iter_mut().zip(rows).zip(&self.up.0[2].0)
        {
            *pose = Pose::from_floats(&[a, b, c, d, e, f, g, h, i]);
        }
    }

    #[inline(always)]
    fn copy_by_shuffles<L: Lanes>(&self, lanes: L, poses: &mut [Pose; BLOCK]) {
        let mut rows = [[0.0; 9]; BLOCK];
        for at in Group::all(lanes) {
            let p = at.load3(&self.position);
            let Frame { forward: f, up: u } = self.load_frame(at);
            let fields = [p.x, p.y, p.z, f.x, f.y, f.z, u.x, u.y, u.z];
            at.store_rows(&mut rows, nine_to_rows::<L>(fields));
        }
        let mut whole = [Pose::default(); BLOCK];
        whole.iter_mut().zip(&rows).for_each(|(pose, row)| *pose = Pose::from_floats(row));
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
pub(crate) struct PoseRows {
    /// The first eight floats of each pose, and the ninth.
    rows: [[[f32; 4]; 2]; BLOCK],
    last: Column,
}

impl PoseRows {
    #[inline(always)]
    pub fn new() -> Self {
        Self { rows: [[[f32::NAN; 4]; 2]; BLOCK], last: Column([f32::NAN; BLOCK]) }
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, pose: Option<&Pose>) {
        let [a, b, c, d, e, f, g, h, i] = pose.unwrap_or(&Pose::LOST).floats();
        self.rows[lane] = [[a, b, c, d], [e, f, g, h]];
        self.last.0[lane] = i;
    }

    /// The positions and frames, and a mask of the lanes that have a usable pose. The other lanes
    /// are undefined.
    #[inline(always)]
    pub fn load<L: Lanes>(&self, at: Group<L>) -> (V3<L::Float>, Frame<L::Float>, MaskOf<L>) {
        let rows = &self.rows[at.first()..][..L::WIDTH];
        let [x, y, z, a] = at.lanes.transpose(
            #[inline(always)]
            |lane| rows[lane][0],
        );
        let [b, c, d, e] = at.lanes.transpose(
            #[inline(always)]
            |lane| rows[lane][1],
        );
        let f = at.load(&self.last);
        let position = V3::new(x, y, z);
        let frame = Frame { forward: V3::new(a, b, c), up: V3::new(d, e, f) };
        (position, frame, is_usable(position, frame.up))
    }
}

/// The world's poses for a store's slots, in strips of whole blocks. A strip is empty if its poses
/// are not consecutive in the world.
pub(crate) struct PoseStrips<'a, 'world> {
    strips: &'a mut [&'world mut [Pose]],
    /// The block that the first strip begins at.
    first: usize,
    blocks_per_strip: usize,
}

impl<'a, 'world> PoseStrips<'a, 'world> {
    pub fn new(strips: &'a mut [&'world mut [Pose]], strip_len: usize) -> Self {
        Self { strips, first: 0, blocks_per_strip: strip_len / BLOCK }
    }

    /// How many strips make a task of about this many items.
    pub fn grain(&self, items: usize) -> usize {
        items / BLOCK / self.blocks_per_strip
    }

    /// Each strip, with the number of its first block.
    #[inline(always)]
    pub fn into_runs(self) -> impl Iterator<Item = (usize, &'a mut [Pose])> {
        let firsts = (self.first..).step_by(self.blocks_per_strip);
        firsts.zip(self.strips.iter_mut().map(|strip| &mut **strip))
    }

    /// The world's poses for a block, which is counted from the start of the first strip.
    #[inline(always)]
    pub fn beside(&mut self, block: usize) -> &mut [Pose] {
        let strip = block >> self.blocks_per_strip.ilog2();
        let within = block & (self.blocks_per_strip - 1);
        let poses =
            self.strips.get_mut(strip).and_then(|strip| strip.chunks_mut(BLOCK).nth(within));
        poses.unwrap_or_default()
    }
}

impl Split for PoseStrips<'_, '_> {
    fn len(&self) -> usize {
        self.strips.len()
    }

    fn split_at(self, middle: usize) -> (Self, Self) {
        let Self { strips, first, blocks_per_strip } = self;
        let (left, right) = strips.split_at_mut(middle);
        let later = first + middle * blocks_per_strip;
        (
            Self { strips: left, first, blocks_per_strip },
            Self { strips: right, first: later, blocks_per_strip },
        )
    }
}

/// Blocks, with their poses in the world.
pub(crate) struct BlocksWithPoses<'a, 'world, Block> {
    pub blocks: &'a mut [Block],
    pub poses: PoseStrips<'a, 'world>,
}

impl<Block> BlocksWithPoses<'_, '_, Block> {
    /// The number of the first block in its store.
    pub fn first(&self) -> usize {
        self.poses.first
    }
}

impl<Block: Send> Split for BlocksWithPoses<'_, '_, Block> {
    fn len(&self) -> usize {
        self.poses.len()
    }

    fn split_at(self, middle: usize) -> (Self, Self) {
        let blocks = self.blocks.split_at_mut(middle * self.poses.blocks_per_strip);
        let poses = self.poses.split_at(middle);
        (Self { blocks: blocks.0, poses: poses.0 }, Self { blocks: blocks.1, poses: poses.1 })
    }
}

/// `Block` is made of [`Column`]s. `Hot` is the other data of an item that every step reads. `Cold`
/// is seldom read, and is kept apart so that it stays out of the cache.
pub(crate) struct Store<Block, Hot, Cold> {
    pub blocks: Vec<Block>,
    pub hot: Vec<Hot>,
    pub cold: Vec<Cold>,
    owners: Vec<Entity>,
    /// The ids of the owners, so that one `memcmp` can compare their order with hecs's.
    ids: Vec<u32>,
    /// The slot of each entity id. Keeping slots here, and not in a component, lets a removal move
    /// the last item without touching the world.
    slots: Vec<u32>,
}

/// Grows a large list by a sixteenth. Doubling it would leave up to half of a large store unused.
fn make_room_for_one<T>(list: &mut Vec<T>) {
    if bytes_to_grow(list) > 0 {
        list.reserve_exact(list.len() / 16);
    }
}

/// The new size of a large list that is full; 0 for any other.
fn bytes_to_grow<T>(list: &Vec<T>) -> usize {
    const LARGE_BYTES: usize = 1 << 18;
    let bytes = size_of_val(&list[..]);
    if list.len() == list.capacity() && bytes >= LARGE_BYTES { bytes + bytes / 16 } else { 0 }
}

/// The lists of a store, borrowed separately.
pub(crate) struct StoreParts<'a, Block, Hot, Cold> {
    pub blocks: &'a mut [Block],
    pub hot: &'a mut [Hot],
    pub cold: &'a mut [Cold],
    pub owners: &'a [Entity],
}

impl<Block, Hot, Cold> Default for Store<Block, Hot, Cold> {
    fn default() -> Self {
        let (blocks, hot, cold, owners, ids, slots) = Default::default();
        Self { blocks, hot, cold, owners, ids, slots }
    }
}

impl<Block: Pod, Hot, Cold> Store<Block, Hot, Cold> {
    pub fn len(&self) -> usize {
        self.owners.len()
    }

    pub fn is_empty(&self) -> bool {
        self.owners.is_empty()
    }

    /// The size of the store's lists, without what the items point to.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.blocks[..]) + self.len() * size_of::<(Hot, Cold, Entity, u32)>()
    }

    pub fn owners(&self) -> &[Entity] {
        &self.owners
    }

    pub fn parts_mut(&mut self) -> StoreParts<'_, Block, Hot, Cold> {
        let Self { blocks, hot, cold, owners, .. } = self;
        StoreParts { blocks, hot, cold, owners }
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

    /// Fails if the next [`push`](Self::push) would grow large lists, and there is no memory for that.
    pub fn check_room_for_one(&self) -> crate::Result<()> {
        let blocks = if self.len().is_multiple_of(BLOCK) { bytes_to_grow(&self.blocks) } else { 0 };
        let bytes = blocks
            + bytes_to_grow(&self.owners)
            + bytes_to_grow(&self.ids)
            + bytes_to_grow(&self.hot)
            + bytes_to_grow(&self.cold);
        if bytes > 0 { crate::memory::ensure(bytes) } else { Ok(()) }
    }

    /// Adds an item whose lane is all zeros, and returns its slot. The id must be vacant.
    pub fn push(&mut self, entity: Entity, hot: Hot, cold: Cold) -> usize {
        debug_assert!(self.slot_of_id(entity.id()).is_none());
        let slot = self.len();
        let id = entity.id() as usize;
        if slot.is_multiple_of(BLOCK) {
            make_room_for_one(&mut self.blocks);
            self.blocks.push(Block::zeroed());
        }
        if self.slots.len() <= id {
            self.slots.resize(id + 1, VACANT);
        }
        self.slots[id] = slot as u32;
        make_room_for_one(&mut self.owners);
        make_room_for_one(&mut self.ids);
        make_room_for_one(&mut self.hot);
        make_room_for_one(&mut self.cold);
        self.owners.push(entity);
        self.ids.push(entity.id());
        self.hot.push(hot);
        self.cold.push(cold);
        slot
    }

    /// A record of each item, from its slot and its entity.
    #[cfg(feature = "save")]
    pub fn export<R>(&self, record: impl Fn(usize, Entity) -> R) -> Result<Vec<R>> {
        let mut records = Vec::new();
        records.try_reserve_exact(self.len())?;
        records.extend(self.owners.iter().enumerate().map(|(slot, &entity)| record(slot, entity)));
        Ok(records)
    }

    /// [`push`](Self::push), for an entity from a file.
    #[cfg(feature = "save")]
    pub fn import(&mut self, entity: Entity, hot: Hot, cold: Cold) -> Result<usize> {
        require(self.slot_of_id(entity.id()).is_none(), "entity", "is listed twice")?;
        Ok(self.push(entity, hot, cold))
    }

    /// Removes an item, and moves the last item into its slot.
    pub fn remove(&mut self, slot: usize) -> Cold {
        let last = self.len() - 1;
        let width = size_of::<Block>() / size_of::<Column>();
        let columns: &mut [Column] = bytemuck::cast_slice_mut(&mut self.blocks);
        for field in 0..width {
            let from = last / BLOCK * width + field;
            let to = slot / BLOCK * width + field;
            columns[to].0[slot % BLOCK] = columns[from].0[last % BLOCK];
            columns[from].0[last % BLOCK] = 0.0;
        }
        self.blocks.truncate(last.div_ceil(BLOCK));
        self.slots[self.owners[last].id() as usize] = slot as u32;
        self.slots[self.owners.swap_remove(slot).id() as usize] = VACANT;
        self.ids.swap_remove(slot);
        self.hot.swap_remove(slot);
        self.cold.swap_remove(slot)
    }

    /// Swaps items until those with these ids are in the slots from `first` on, and tells whether the
    /// store has them all.
    pub fn arrange(&mut self, first: usize, ids: &[u32]) -> bool {
        if self.ids[first..][..ids.len()] == *ids {
            return true;
        }
        for (slot, &id) in (first..).zip(ids) {
            if self.ids[slot] != id {
                let Some(other) = self.slot_of_id(id) else { return false };
                self.swap(slot, other);
            }
        }
        true
    }

    fn swap(&mut self, a: usize, b: usize) {
        let width = size_of::<Block>() / size_of::<Column>();
        let values: &mut [f32] = bytemuck::cast_slice_mut(&mut self.blocks);
        let start = |slot: usize| slot / BLOCK * width * BLOCK + slot % BLOCK;
        (0..width)
            .for_each(|field| values.swap(start(a) + field * BLOCK, start(b) + field * BLOCK));
        self.slots.swap(self.ids[a] as usize, self.ids[b] as usize);
        self.ids.swap(a, b);
        self.owners.swap(a, b);
        self.hot.swap(a, b);
        self.cold.swap(a, b);
    }
}

impl<Block: Pod + LaneState, Hot: State, Cold: State> State for Store<Block, Hot, Cold> {
    fn duplicate(&self) -> Self {
        let mut copy = Self::default();
        copy.copy_from(self);
        copy
    }

    fn copy_from(&mut self, other: &Self) {
        let Self { blocks, hot, cold, owners, ids, slots } = other;
        self.blocks.clone_from(blocks);
        self.hot.copy_from(hot);
        self.cold.copy_from(cold);
        self.owners.clone_from(owners);
        if slots.len() > 16 * (self.ids.len() + ids.len()) {
            // Most ids belong to entities of other kinds, so their vacant slots are not copied.
            self.ids.iter().for_each(|&id| self.slots[id as usize] = VACANT);
            self.slots.resize(slots.len(), VACANT);
            ids.iter().for_each(|&id| self.slots[id as usize] = slots[id as usize]);
        } else {
            self.slots.clone_from(slots);
        }
        self.ids.clone_from(ids);
    }

    fn walk(&self, visitor: &mut dyn Visitor) {
        for (slot, &owner) in self.owners.iter().enumerate() {
            visitor.item(owner, &|visitor| {
                self.blocks[slot / BLOCK].walk_lane(slot % BLOCK, visitor);
                self.hot[slot].walk(visitor);
                self.cold[slot].walk(visitor);
            });
        }
    }
}
