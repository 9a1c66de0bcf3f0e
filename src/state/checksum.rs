//! The walk that hashes state.

use std::collections::HashMap;
use std::sync::Arc;

use hecs::Entity;

use super::{Branch, Part, Visitor};
use crate::random::combine;

/// A hash of each [`Part`] of a simulation's state. They are the same on every CPU and for any number
/// of threads, but may differ between versions of this crate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Checksums {
    /// All that can change where a hull or a torpedo goes. Peers with different cameras and effects
    /// agree on it.
    pub gameplay: u64,
    /// Bubbles, emitters, and the settings of wakes, trails and explosions.
    pub bubbles: u64,
    /// Cameras, and what rides on them.
    pub cameras: u64,
}

/// What an entity is, in terms that do not depend on which ids were free when it was made.
#[derive(Clone, Copy)]
pub(crate) struct Identity {
    pub entity: Entity,
    pub part: Part,
    pub key: u64,
}

const IDS_PER_PAGE: usize = 256;
type IdentityPage = [Option<Identity>; IDS_PER_PAGE];

/// The identities of the entities that exist, by id. A clone shares the pages that it does not change.
#[derive(Clone, Default)]
pub(crate) struct Identities(Vec<Option<Arc<IdentityPage>>>);

impl Identities {
    pub fn insert(&mut self, identity: Identity) {
        let id = identity.entity.id() as usize;
        if self.0.len() <= id / IDS_PER_PAGE {
            self.0.resize(id / IDS_PER_PAGE + 1, None);
        }
        let page = self.0[id / IDS_PER_PAGE].get_or_insert_with(|| Arc::new([None; IDS_PER_PAGE]));
        Arc::make_mut(page)[id % IDS_PER_PAGE] = Some(identity);
    }

    pub fn get(&self, entity: Entity) -> Option<Identity> {
        let id = entity.id() as usize;
        self.0.get(id / IDS_PER_PAGE)?.as_ref()?[id % IDS_PER_PAGE]
            .filter(|known| known.entity == entity)
    }

    /// The hash of a reference to an entity, from a part. All entities that are gone hash alike.
    /// From gameplay, so do the entities of other parts.
    pub(super) fn key(&self, entity: Entity, seen_from: Part) -> u64 {
        let is_told_apart =
            |it: &Identity| seen_from != Part::Gameplay || it.part == Part::Gameplay;
        self.get(entity).filter(is_told_apart).map_or(0, |identity| identity.key)
    }
}

/// Adds values to a running hash. Each round is invertible, so one changed value always shows.
pub(super) fn absorb<T: Copy>(hash: u64, values: &[T], bits: impl Fn(T) -> u32) -> u64 {
    let round = |hash: u64, word: u64| {
        (hash ^ word).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
    };
    let (pairs, rest) = values.as_chunks::<2>();
    let both = |&[low, high]: &[T; 2]| u64::from(bits(low)) | u64::from(bits(high)) << 32;
    let words = pairs.iter().map(both).chain(rest.iter().map(|&last| bits(last).into()));
    words.fold(hash, round)
}

pub(super) fn canonical_bits(value: f32) -> u32 {
    if value.is_nan() { u32::MAX } else { (value + 0.0).to_bits() }
}

/// A hash for each part, in the order of [`Part`]. A part with no values has 0.
pub(super) type Hashes = [u64; 3];

pub(crate) struct Hasher<'a> {
    identities: &'a Identities,
    part: Part,
    /// The hash of the values so far, which depends on their order.
    running: Hashes,
    /// The sum of the hashes of the items so far, which does not depend on their order.
    items: Hashes,
    shared: HashMap<(usize, Part), Hashes>,
    /// For differences: what each entity's items have added to `items`, in the order of the walk.
    log: Option<Vec<(Identity, Hashes)>>,
}

impl<'a> Hasher<'a> {
    pub fn new(identities: &'a Identities) -> Self {
        let (running, items, shared) = Default::default();
        Self { identities, part: Part::Gameplay, running, items, shared, log: None }
    }

    /// The hashes of all that belongs to no entity, and of each item that belongs to one.
    pub(super) fn itemise(
        identities: &'a Identities,
        walk: Branch<'_>,
    ) -> (Hashes, Vec<(Identity, Hashes)>) {
        let mut hasher = Self { log: Some(Vec::new()), ..Self::new(identities) };
        walk(&mut hasher);
        (hasher.running, hasher.log.unwrap_or_default())
    }

    /// The sum of the hashes of a part's items so far.
    pub fn items_of(&mut self, part: Part) -> &mut u64 {
        &mut self.items[part as usize]
    }

    pub fn finish(self) -> Checksums {
        let [gameplay, bubbles, cameras] =
            [0, 1, 2].map(|part| combine(self.running[part], self.items[part]));
        Checksums { gameplay, bubbles, cameras }
    }

    /// The hashes of a branch by itself.
    fn apart(&mut self, part: Part, branch: Branch<'_>) -> Hashes {
        let running = std::mem::take(&mut self.running);
        let items = std::mem::take(&mut self.items);
        self.part(part, branch);
        let hashes = [0, 1, 2].map(|part| self.running[part].wrapping_add(self.items[part]));
        self.running = running;
        self.items = items;
        hashes
    }
}

impl Visitor for Hasher<'_> {
    fn enter(&mut self, _: &'static str) {}

    fn leave(&mut self) {}

    fn words(&mut self, values: &[u32]) {
        let hash = &mut self.running[self.part as usize];
        *hash = absorb(*hash, values, |word| word);
    }

    fn floats(&mut self, values: &[f32]) {
        let hash = &mut self.running[self.part as usize];
        *hash = absorb(*hash, values, canonical_bits);
    }

    fn entity(&mut self, entity: Entity) {
        let hash = &mut self.running[self.part as usize];
        *hash = combine(*hash, self.identities.key(entity, self.part));
    }

    fn item(&mut self, owner: Entity, branch: Branch<'_>) {
        // An owner with no identity has been despawned by the user, and the next step drops its slots.
        let Some(identity) = self.identities.get(owner) else { return };
        let Identity { part, key, .. } = identity;
        let hashes = self.apart(part, branch);
        if let Some(log) = &mut self.log {
            log.push((identity, hashes));
        }
        for (sum, hash) in self.items.iter_mut().zip(hashes).filter(|&(_, hash)| hash != 0) {
            *sum = sum.wrapping_add(combine(hash, key));
        }
    }

    fn shared(&mut self, address: usize, branch: Branch<'_>) {
        let key = (address, self.part);
        let hashes = self.shared.get(&key).copied().unwrap_or_else(|| {
            let hashes = self.apart(self.part, branch);
            self.shared.insert(key, hashes);
            hashes
        });
        for (running, hash) in self.running.iter_mut().zip(hashes).filter(|&(_, hash)| hash != 0) {
            *running = combine(*running, hash);
        }
    }

    fn part(&mut self, part: Part, branch: Branch<'_>) {
        let outer = std::mem::replace(&mut self.part, part);
        branch(self);
        self.part = outer;
    }
}
