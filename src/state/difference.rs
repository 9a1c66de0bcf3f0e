//! The walk that finds where two states differ.

use std::collections::HashMap;
use std::fmt;

use hecs::Entity;

use super::checksum::{Hasher, Hashes, absorb, canonical_bits};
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

/// A state: the identities of its entities, and its walk.
type Walk<'a> = (&'a Identities, Branch<'a>);

/// The first difference in gameplay, or else in the bubbles, or else in the cameras.
///
/// One walk over each state, at the speed of a checksum, finds the part and the entity that differ.
/// A second lists the fields of that entity alone.
pub(crate) fn first_difference(states: [Walk<'_>; 2]) -> Option<Difference> {
    let [(our_rest, ours), (their_rest, theirs)] =
        states.map(|(identities, walk)| Hasher::itemise(identities, walk));
    let mut balances = HashMap::<u64, Hashes>::new();
    for (items, sign) in [(&ours, 1_u64), (&theirs, u64::MAX)] {
        for (owner, hashes) in items {
            for (balance, hash) in balances.entry(owner.key).or_default().iter_mut().zip(hashes) {
                *balance = balance.wrapping_add(hash.wrapping_mul(sign));
            }
        }
    }
    [Part::Gameplay, Part::Bubbles, Part::Cameras].into_iter().find_map(|part| {
        let mut owners = ours.iter().chain(&theirs).map(|(owner, _)| owner.key);
        let owner = owners.find(|key| balances[key][part as usize] != 0);
        let with_rest = our_rest[part as usize] != their_rest[part as usize];
        (with_rest || owner.is_some())
            .then(|| first_field(states, Wanted { part, owner, with_rest }))?
    })
}

/// The fields that a [`Lister`] takes.
#[derive(Clone, Copy)]
struct Wanted {
    part: Part,
    /// The key of one entity.
    owner: Option<u64>,
    /// Whether to take what belongs to no entity too.
    with_rest: bool,
}

fn first_field(states: [Walk<'_>; 2], wanted: Wanted) -> Option<Difference> {
    let mut paths = Paths::default();
    let [ours, theirs] = states.map(|(identities, walk)| {
        let mut lister = Lister {
            identities,
            wanted,
            paths: &mut paths,
            fields: Vec::new(),
            indices: Vec::new(),
            part: Part::Gameplay,
            owner: None,
        };
        walk(&mut lister);
        lister.fields
    });
    let is_unmatched =
        |field: &Field, others: &[Field]| !others.iter().any(|other| other.key() == field.key());
    let of_ours = ours.iter().find(|field| is_unmatched(field, &theirs));
    let field = of_ours.or_else(|| theirs.iter().find(|field| is_unmatched(field, &ours)))?;
    Some(Difference {
        part: wanted.part,
        entity: field.owner,
        field: paths.names(field.path).join("."),
    })
}

/// All the values at one path.
struct Field {
    path: usize,
    owner: Option<Entity>,
    hash: u64,
}

impl Field {
    fn key(&self) -> (usize, bool, u64) {
        (self.path, self.owner.is_some(), self.hash)
    }
}

struct Lister<'a> {
    identities: &'a Identities,
    wanted: Wanted,
    paths: &'a mut Paths<'static>,
    /// The fields in the order of the walk, and the index in that list of each path.
    fields: Vec<Field>,
    indices: Vec<Option<usize>>,
    part: Part,
    owner: Option<Entity>,
}

impl Lister<'_> {
    fn add(&mut self, absorb: impl FnOnce(u64) -> u64) {
        if self.part != self.wanted.part || self.owner.is_none() && !self.wanted.with_rest {
            return;
        }
        let path = self.paths.at;
        self.indices.resize(self.indices.len().max(path + 1), None);
        let index = *self.indices[path].get_or_insert_with(|| {
            self.fields.push(Field { path, owner: self.owner, hash: 0 });
            self.fields.len() - 1
        });
        self.fields[index].hash = absorb(self.fields[index].hash);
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

    fn item(&mut self, owner: Entity, branch: Branch<'_>) {
        if let Some(identity) = self.identities.get(owner)
            && Some(identity.key) == self.wanted.owner
        {
            self.owner = Some(owner);
            self.part(identity.part, branch);
            self.owner = None;
        }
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
