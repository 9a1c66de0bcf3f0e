//! The walk that finds where two states differ.

use std::collections::HashMap;
use std::fmt;

use hecs::Entity;

use super::checksum::{absorb, canonical_bits};
use super::{Branch, Identities, Part, Visitor};
use crate::paths::Paths;
use crate::random::combine;

/// Where two snapshots first differ. See [`Snapshot::difference`](crate::Snapshot::difference).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The part whose checksums differ.
    pub part: Part,
    /// The entity that the field belongs to, as the first snapshot knows it; as the second does, if
    /// only that has it. `None` for what belongs to the whole simulation.
    pub entity: Option<Entity>,
    /// A path such as `torpedoes.store.velocity`, for people to read: it may change between versions.
    pub field: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.field)?;
        self.entity.map_or(Ok(()), |entity| write!(f, " of entity {entity:?}"))
    }
}

/// One field of one thing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct FieldKey {
    part: Part,
    /// The key of the owner's identity; 0 for none.
    owner: u64,
    path: usize,
}

struct Entry {
    place: FieldKey,
    entity: Option<Entity>,
    /// The sum over the items that have this place, and the hash of the item in progress.
    sum: u64,
    running: u64,
    item: u64,
}

impl Entry {
    fn hash(&self) -> u64 {
        self.sum.wrapping_add(self.running)
    }
}

/// A hash of every place, in the order of the walk.
#[derive(Default)]
struct Listing {
    entries: Vec<Entry>,
    index: HashMap<FieldKey, usize>,
}

struct Lister<'a> {
    identities: &'a Identities,
    paths: &'a mut Paths<'static>,
    listing: Listing,
    part: Part,
    owner: Option<Entity>,
    /// The number of the item in progress, and how many have been begun.
    item: u64,
    items: u64,
}

/// The first difference in gameplay, or else in the bubbles, or else in the cameras.
pub(crate) fn first_difference(states: [(&Identities, Branch<'_>); 2]) -> Option<Difference> {
    let mut paths = Paths::default();
    let [first, second] = states.map(|(identities, walk)| {
        let (paths, listing, part) = (&mut paths, Listing::default(), Part::Gameplay);
        let mut lister =
            Lister { identities, paths, listing, part, owner: None, item: 0, items: 0 };
        walk(&mut lister);
        lister.listing
    });
    let unmatched = |entry: &Entry, other: &Listing| {
        other.index.get(&entry.place).map(|&at| other.entries[at].hash()) != Some(entry.hash())
    };
    let of_first = first.entries.iter().filter(|entry| unmatched(entry, &second));
    let of_second = second.entries.iter().filter(|entry| unmatched(entry, &first));
    let Entry { place, entity, .. } = of_first.chain(of_second).min_by_key(|at| at.place.part)?;
    Some(Difference { part: place.part, entity: *entity, field: paths.names(place.path).join(".") })
}

impl Lister<'_> {
    fn add(&mut self, absorb: impl FnOnce(u64) -> u64) {
        let owner = self.owner.map_or(0, |owner| self.identities.key(owner, self.part));
        let place = FieldKey { part: self.part, owner, path: self.paths.at };
        let Listing { entries, index } = &mut self.listing;
        let at = *index.entry(place).or_insert_with(|| {
            entries.push(Entry { place, entity: self.owner, sum: 0, running: 0, item: self.item });
            entries.len() - 1
        });
        let entry = &mut entries[at];
        if std::mem::replace(&mut entry.item, self.item) != self.item {
            (entry.sum, entry.running) = (entry.hash(), 0);
        }
        entry.running = absorb(entry.running);
    }
}

impl Visitor for Lister<'_> {
    fn enter(&mut self, field: &'static str) {
        self.paths.enter(field);
    }

    fn leave(&mut self) {
        self.paths.leave();
    }

    fn words(&mut self, values: &[u32]) {
        self.add(|hash| absorb(hash, values, |word| word));
    }

    fn floats(&mut self, values: &[f32]) {
        self.add(|hash| absorb(hash, values, canonical_bits));
    }

    fn entity(&mut self, entity: Entity) {
        let key = self.identities.key(entity, self.part);
        self.add(|hash| combine(hash, key));
    }

    fn item(&mut self, owner: Option<Entity>, branch: Branch<'_>) {
        let part = match owner.map(|owner| self.identities.get(owner)) {
            None => self.part,
            Some(Some(identity)) => identity.part,
            Some(None) => return,
        };
        let (outer_owner, outer_item) = (self.owner, self.item);
        self.items += 1;
        (self.owner, self.item) = (owner.or(outer_owner), self.items);
        self.part(part, branch);
        (self.owner, self.item) = (outer_owner, outer_item);
    }

    fn shared(&mut self, _: usize, branch: Branch<'_>) {
        branch(self);
    }

    fn part(&mut self, part: Part, branch: Branch<'_>) {
        let outer = std::mem::replace(&mut self.part, part);
        branch(self);
        self.part = outer;
    }
}
