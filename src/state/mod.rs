//! One walk over state, which snapshots, checksums, differences and saved files share.
//!
//! A type says once which fields it has, with [`state!`], [`state_enum!`] or [`columns!`]. The
//! macros take the type apart without `..`, so a field that is not listed does not compile. From
//! that list come a copy into reused memory, a walk that shows each named value to a [`Visitor`],
//! and the reading of a saved file, in which a field that the file lacks keeps its default.

mod checksum;
mod difference;
#[cfg(feature = "save")]
pub(crate) mod file;
mod macros;
mod paths;
#[cfg_attr(not(feature = "save"), expect(dead_code))]
mod reader;
mod shared;
mod values;
#[cfg(feature = "save")]
mod writer;

use hecs::Entity;

pub use checksum::Checksums;
pub(crate) use checksum::{Hasher, Identities, Identity};
pub use difference::Difference;
pub(crate) use difference::first_difference;
pub(crate) use macros::{columns, state, state_enum};
pub(crate) use reader::{Loaded, Reader};
pub(crate) use shared::{Interner, Shared};
#[cfg(feature = "save")]
pub(crate) use writer::Writer;

/// One of the three parts of a simulation's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Part {
    /// All that can change where a hull or a torpedo goes.
    Gameplay,
    /// Bubbles, emitters, and the settings of wakes, trails and explosions.
    Bubbles,
    /// Cameras, and what rides on them.
    Cameras,
}

/// A value that is part of a simulation's state.
pub(crate) trait State: Sized {
    /// What loading starts from, and so what a field holds if a saved file is older than it.
    fn blank() -> Self;
    /// Becomes equal to `other`, in the memory that it already has where it can.
    fn copy_from(&mut self, other: &Self);
    fn walk(&self, visitor: &mut dyn Visitor);
    /// Reads what [`walk`](Self::walk) showed, in the same order.
    fn load(&mut self, reader: &mut Reader<'_>) -> Loaded;

    fn duplicate(&self) -> Self {
        let mut copy = Self::blank();
        copy.copy_from(self);
        copy
    }

    /// The slices are equally long. Plain data overrides this with one `memcpy`.
    fn copy_slice(to: &mut [Self], from: &[Self]) {
        to.iter_mut().zip(from).for_each(|(to, from)| to.copy_from(from));
    }

    /// Plain data overrides this to show all its values in one call.
    fn walk_slice(items: &[Self], visitor: &mut dyn Visitor) {
        items.iter().for_each(|item| item.walk(visitor));
    }
}

/// A block of columns, whose state is that of each lane.
pub(crate) trait LaneState {
    fn walk_lane(&self, lane: usize, visitor: &mut dyn Visitor);
    fn load_lane(&mut self, lane: usize, reader: &mut Reader<'_>) -> Loaded;
}

/// Part of a walk, which a visitor may run or leave out.
pub(crate) type Branch<'a> = &'a dyn Fn(&mut dyn Visitor);

/// What a walk shows its values to.
pub(crate) trait Visitor {
    /// The values up to the matching [`leave`](Self::leave) belong to this field.
    fn enter(&mut self, field: &'static str);
    fn leave(&mut self);
    fn words(&mut self, values: &[u32]);
    /// Checksums take all zeros as equal, and all NaNs, as CPUs disagree on their bits.
    fn floats(&mut self, values: &[f32]);
    /// Checksums take an entity for what it is, and not for its id.
    fn entity(&mut self, entity: Entity);
    /// One of several items whose order in memory means nothing, with the entity that it belongs to.
    fn item(&mut self, owner: Option<Entity>, branch: Branch<'_>);
    /// A value at `address` that many items may point to.
    fn shared(&mut self, address: usize, branch: Branch<'_>);
    /// Values that belong to `part`, wherever they are kept.
    fn part(&mut self, part: Part, branch: Branch<'_>);
    /// Whether this walk writes a file. Only then is it shown what no checksum covers.
    fn is_saving(&self) -> bool {
        false
    }
}

impl dyn Visitor + '_ {
    pub fn field(&mut self, name: &'static str, value: &impl State) {
        self.enter(name);
        value.walk(self);
        self.leave();
    }
}
