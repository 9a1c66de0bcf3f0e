//! The one walk over all of a simulation's state, and the checksums that come from it.

use super::tables::{StillSummary, Tables};
use crate::bubble::Bubbles;
use crate::camera::Cameras;
use crate::component::{
    IsAttached, IsCamera, IsSubmarine, IsTorpedo, Mounted, MountedField, Trace,
};
use crate::pose::Pose;
use crate::random::combine;
use crate::sim::world::gameplay::Gameplay;
use crate::sim::world::new_entities::{NewEntities, NewEntity, sort_new_entities};
use crate::sim::world::registry::Kind;
use crate::sim::world::replay::VisualClock;
use crate::state::{Checksums, Hasher, Identities, Identity, Part, State, Visitor};

/// The state of a simulation or of a snapshot.
pub(crate) struct WholeState<'a> {
    pub tables: &'a Tables,
    pub game: &'a Gameplay,
    pub visuals: Option<Visuals<'a>>,
}

/// What a snapshot of gameplay leaves out.
#[derive(Clone, Copy)]
pub(crate) struct Visuals<'a> {
    pub clock: &'a VisualClock,
    pub bubbles: &'a Bubbles,
    pub cameras: &'a Cameras,
}

impl WholeState<'_> {
    pub fn walk(&self, visitor: &mut dyn Visitor) {
        self.walk_where(visitor, |_| true);
    }

    /// `is_wanted` is that of [`Tables::walk`].
    fn walk_where(&self, visitor: &mut dyn Visitor, is_wanted: fn(bool) -> bool) {
        self.game.walk(visitor);
        self.tables.walk(visitor, is_wanted);
        if let Some(Visuals { clock, bubbles, cameras }) = self.visuals {
            visitor.part(Part::Bubbles, &|visitor| {
                visitor.field("visuals", clock);
                visitor.field("bubbles", bubbles);
            });
            visitor.part(Part::Cameras, &|visitor| visitor.field("cameras", cameras));
        }
    }

    pub fn checksums(&self) -> Checksums {
        self.with_still_summary(|still| {
            let identities = self.identities_beside(still);
            let mut hasher = Hasher::new(&identities);
            *hasher.items_of(Part::Gameplay) = still.hash;
            self.walk_where(&mut hasher, |is_summed_up| !is_summed_up);
            hasher.finish()
        })
    }

    fn with_still_summary<R>(&self, work: impl FnOnce(&StillSummary) -> R) -> R {
        match &self.tables.still {
            Some(shared) => work(shared.summary.get_or_init(|| self.sum_up_still_solids())),
            None => work(&self.sum_up_still_solids()),
        }
    }

    /// Still solids are ranked among themselves, so that no other entity can change their hashes.
    fn sum_up_still_solids(&self) -> StillSummary {
        let tables = self.tables.iter().filter(|table| table.holds_still_solids());
        let rows = tables.flat_map(|table| {
            table.entities.iter().zip(table.column::<Trace>().unwrap_or_default())
        });
        let mut ranked: Vec<_> =
            rows.map(|(&entity, trace)| (trace.checksum_order, entity)).collect();
        ranked.sort_by_key(|&(order, _)| order);
        let mut identities = Identities::default();
        for (rank, (_, entity)) in (0..).zip(ranked) {
            identities.insert(Identity { entity, part: Part::Gameplay, key: combine(8, rank) });
        }
        let mut hasher = Hasher::new(&identities);
        self.tables.walk(&mut hasher, |is_summed_up| is_summed_up);
        let hash = *hasher.items_of(Part::Gameplay);
        StillSummary { identities, hash }
    }

    /// Gives each entity an identity from its kind, and its place among the entities of that kind
    /// in its part.
    pub fn identities(&self) -> Identities {
        self.with_still_summary(|still| self.identities_beside(still))
    }

    fn identities_beside(&self, still: &StillSummary) -> Identities {
        let mut identities = still.identities.clone();
        let tables = || self.tables.iter().filter(|table| !table.holds_still_solids());
        let mut ranked = Vec::new();
        let game = self.game;
        let attachments = &game.attachments.store;
        let cameras = self.visuals.map(|all| all.cameras);
        let mut name = |entity, part, kind: u64, number: u64| {
            identities.insert(Identity { entity, part, key: combine(kind, number) });
        };
        let camera_serial =
            |entity| cameras.and_then(|all| Some(all.store.cold[all.store.slot(entity)?].serial));
        // A snapshot of gameplay has no cameras, so a root that is not in the tables is taken to be
        // a camera.
        let mut is_gameplay = vec![false; self.tables.ids_ever_used as usize];
        for table in tables().filter(|table| !table.has::<IsCamera>()) {
            if !attachments.is_empty() {
                for entity in table.entities.iter() {
                    is_gameplay.resize(is_gameplay.len().max(entity.id() as usize + 1), false);
                    is_gameplay[entity.id() as usize] = true;
                }
            }
        }
        let mut new = NewEntities::new();
        for table in tables() {
            let entities = table.entities.iter().copied();
            let traces = if !table.has::<IsAttached>() { table.column::<Trace>() } else { None };
            if table.has::<IsTorpedo>() {
                let torpedoes = &game.torpedoes.store;
                let serial =
                    |entity| torpedoes.slot(entity).map_or(0, |at| torpedoes.cold[at].serial);
                entities.for_each(|entity| name(entity, Part::Gameplay, 1, serial(entity)));
            } else if table.has::<IsCamera>() {
                let serial = |entity| camera_serial(entity).unwrap_or(0);
                entities.for_each(|entity| name(entity, Part::Cameras, 2, serial(entity)));
            } else if table.has::<Mounted>() {
                let slot = |entity| self.visuals.and_then(|all| all.bubbles.emitters.slot(entity));
                entities.for_each(|at| name(at, Part::Bubbles, 3, slot(at).unwrap_or(0) as u64));
            } else if table.has::<MountedField>() {
                let fields = self.visuals.map(|all| &all.bubbles.fields);
                let serial =
                    |entity| fields.and_then(|fields| Some(fields.cold[fields.slot(entity)?]));
                entities.for_each(|at| name(at, Part::Bubbles, 0, serial(at).unwrap_or(0)));
            } else if table.has::<IsAttached>() {
                for entity in entities {
                    let joint = attachments.slot(entity).map(|slot| &attachments.hot[slot]);
                    let is_on_camera = joint.is_some_and(|joint| {
                        is_gameplay.get(joint.root.id() as usize) != Some(&true)
                            && still.identities.get(joint.root).is_none()
                    });
                    let part = if is_on_camera { Part::Cameras } else { Part::Gameplay };
                    ranked.push(Ranked { part, order: joint.map_or(0, |at| at.serial), entity });
                }
            } else if let Some(traces) = traces {
                let rank = |(entity, trace): (_, &Trace)| Ranked {
                    part: Part::Gameplay,
                    order: trace.checksum_order,
                    entity,
                };
                ranked.extend(entities.zip(traces).map(rank));
            } else if !table.has::<IsSubmarine>()
                && let Some(poses) = table.column::<Pose>()
            {
                for (entity, pose) in entities.zip(poses) {
                    new.push((entity, 0, NewEntity::new(pose, table.group, new.len())));
                }
            } else {
                entities.for_each(|entity| name(entity, Part::Gameplay, 4, 0));
            }
        }
        // The next step will number the new entities after all others. The stable sort below keeps
        // their order.
        sort_new_entities(&mut new, &game.spawn_order, || {
            let free = self
                .tables
                .iter()
                .filter(|table| Kind::STORED.iter().all(|kind| !table.has_type(kind.marker())));
            game.census
                .has_losses(free.flat_map(|table| table.column::<Trace>().unwrap_or_default()))
        });
        ranked.extend(new.into_iter().map(|(entity, ..)| Ranked {
            part: Part::Gameplay,
            order: u64::MAX,
            entity,
        }));
        ranked.sort_by_key(|entry| (entry.part, entry.order));
        for entries in ranked.chunk_by(|a, b| a.part == b.part) {
            for (rank, &Ranked { part, entity, .. }) in (0..).zip(entries) {
                name(entity, part, 5 + part as u64, rank);
            }
        }
        identities
    }
}

/// An entity that is known by its rank in `order`.
struct Ranked {
    part: Part,
    order: u64,
    entity: hecs::Entity,
}
