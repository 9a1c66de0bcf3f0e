//! How lanes lie in memory: one cache line of one field for sixteen items.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::{Float, Lanes, MaskOf, Scalar, V3};

/// Items in a block: the widest vector, and one cache line of `f32`.
pub(crate) const BLOCK: usize = 16;

/// One field of a block of items. Integer fields are kept as their bits.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Column(pub [f32; BLOCK]);

/// One vector field of a block of items.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Column3(pub [Column; 3]);

impl Column3 {
    #[cfg_attr(optimised, inline(always))]
    pub fn get(&self, lane: usize) -> Vec3 {
        let [x, y, z] = &self.0;
        Vec3::new(x.0[lane], y.0[lane], z.0[lane])
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn set(&mut self, lane: usize, value: Vec3) {
        let [x, y, z] = &mut self.0;
        (x.0[lane], y.0[lane], z.0[lane]) = value.into();
    }

    pub fn translate(&mut self, lane: usize, by: Vec3) {
        self.set(lane, self.get(lane) + by);
    }
}

const LANE_NUMBERS: Column =
    Column([0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0, 12.0, 13.0, 14.0, 15.0]);

const LANE_BITS: Column = {
    let mut bits = [0.0; BLOCK];
    let mut lane = 0;
    while lane < BLOCK {
        bits[lane] = f32::from_bits(1 << lane);
        lane += 1;
    }
    Column(bits)
};

/// The lanes of a block that one vector covers.
#[derive(Clone, Copy)]
pub(crate) struct Group<L> {
    pub lanes: L,
    first: usize,
}

impl Group<Scalar> {
    /// Runs a kernel on a single item.
    pub fn single(lane: usize) -> Self {
        Self { lanes: Scalar, first: lane }
    }
}

impl<L: Lanes> Group<L> {
    /// The groups that together cover a block.
    #[cfg_attr(optimised, inline(always))]
    pub fn all(lanes: L) -> Groups<L> {
        Groups(Self { lanes, first: 0 })
    }

    /// The group's first lane. The mask changes nothing, but spares every access a bounds check.
    #[cfg_attr(optimised, inline(always))]
    pub fn first(self) -> usize {
        self.first & (BLOCK - L::WIDTH)
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn splat(self, value: f32) -> L::Float {
        self.lanes.splat(value)
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn splat_row(self, [a, b, c, d]: [f32; 4]) -> [L::Float; 4] {
        [self.splat(a), self.splat(b), self.splat(c), self.splat(d)]
    }

    /// Writes this group's part of a block of rows, from vectors that are already interleaved into
    /// rows.
    #[cfg_attr(optimised, inline(always))]
    pub fn store_rows<const FIELDS: usize>(
        self,
        rows: &mut [[f32; FIELDS]; BLOCK],
        woven: [L::Float; FIELDS],
    ) {
        let floats = rows[self.first()..][..L::WIDTH].as_flattened_mut();
        for (index, vector) in woven.into_iter().enumerate() {
            vector.store(&mut floats[index * L::WIDTH..][..L::WIDTH]);
        }
    }

    /// Each lane's place in the block.
    #[cfg_attr(optimised, inline(always))]
    pub fn numbers(self) -> L::Float {
        self.load(&LANE_NUMBERS)
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn load(self, column: &Column) -> L::Float {
        self.lanes.load(&column.0[self.first()..][..L::WIDTH])
    }

    /// The fields of the rows of `table` that this group's lanes of `indices` name.
    #[cfg_attr(optimised, inline(always))]
    pub fn gather(self, table: &[[f32; 4]], indices: &Column) -> [L::Float; 4] {
        self.lanes.gather(table, &indices.0[self.first()..][..L::WIDTH])
    }

    /// Whether any of this group's lanes is set in a bitmask of the block's.
    #[cfg_attr(optimised, inline(always))]
    pub fn has_any_of(self, bitmask: u32) -> bool {
        bitmask >> self.first() & ((1 << L::WIDTH) - 1) != 0
    }

    /// This group's part of a bitmask of the block's lanes.
    #[cfg_attr(optimised, inline(always))]
    pub fn mask(self, bitmask: u32) -> MaskOf<L> {
        self.load(&LANE_BITS).has_flag(bitmask)
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn store(self, column: &mut Column, value: L::Float) {
        value.store(&mut column.0[self.first()..][..L::WIDTH]);
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn load3(self, Column3([x, y, z]): &Column3) -> V3<L::Float> {
        V3::new(self.load(x), self.load(y), self.load(z))
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn store3(self, Column3([x, y, z]): &mut Column3, value: V3<L::Float>) {
        self.store(x, value.x);
        self.store(y, value.y);
        self.store(z, value.z);
    }

    /// Leaves the lanes where `mask` is clear as they are.
    #[cfg_attr(optimised, inline(always))]
    pub fn store_where(self, mask: MaskOf<L>, column: &mut Column, value: L::Float) {
        self.store(column, value.when(mask, self.load(column)));
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn store3_where(self, mask: MaskOf<L>, column: &mut Column3, value: V3<L::Float>) {
        self.store3(column, value.when(mask, self.load3(column)));
    }
}

pub(crate) struct Groups<L>(Group<L>);

impl<L: Lanes> Iterator for Groups<L> {
    type Item = Group<L>;

    #[cfg_attr(optimised, inline(always))]
    fn next(&mut self) -> Option<Group<L>> {
        let group = self.0;
        self.0.first += L::WIDTH;
        if group.first < BLOCK { Some(group) } else { None }
    }
}

/// The lanes that are set in a bitmask, lowest first.
#[cfg_attr(optimised, inline(always))]
pub(crate) fn iter_set_bits(mut bitmask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bitmask != 0).then(|| bitmask.trailing_zeros() as usize % BLOCK);
        bitmask &= bitmask.wrapping_sub(1);
        lane
    })
}
