//! Copying and hashing state, for snapshots, checksums and differences.
//!
//! A type lists its fields with [`state!`] or [`columns!`], and a field that is not
//! listed does not compile. From that list come a copy into reused memory, and a walk that shows each
//! named value to a [`Visitor`]. Saved files do not use the list: see `save`.

mod checksum;
mod difference;
mod macros;
mod portable;
mod shared;
mod values;

use hecs::Entity;

pub use checksum::Checksums;
pub(crate) use checksum::{Hasher, Identities, Identity};
pub use difference::Difference;
pub(crate) use difference::first_difference;
pub(crate) use macros::{columns, copied_by_clone, state};
pub(crate) use portable::PortableHasher;
pub(crate) use shared::{Interner, Shared};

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
    /// Makes `self` equal to `other`, reusing its memory where it can.
    fn copy_from(&mut self, other: &Self);
    fn walk(&self, visitor: &mut dyn Visitor);

    fn duplicate(&self) -> Self;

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
    fn item(&mut self, owner: Entity, branch: Branch<'_>);
    /// A value at `address` that many items may point to.
    fn shared(&mut self, address: usize, branch: Branch<'_>);
    /// Values that belong to `part`, wherever they are kept.
    fn part(&mut self, part: Part, branch: Branch<'_>);
}

impl dyn Visitor + '_ {
    pub fn field(&mut self, name: &'static str, value: &impl State) {
        self.enter(name);
        value.walk(self);
        self.leave();
    }
}
