//! Taking a copy of the state, and going back to it.

pub(super) mod checksums;
pub(super) mod components;
pub(super) mod restore;
pub(super) mod still;

#[cfg(feature = "save")]
pub(super) mod records;
#[cfg(feature = "save")]
pub(super) mod saved_components;
pub(super) mod tables;

use std::fmt;

use hecs::Entity;

use super::world::SimState;
use super::world::bridge::{count_rows, set_pose};
use super::world::gameplay::Gameplay;
use super::world::memory::Footprint;
use super::world::registry::Kind;
use super::world::replay::VisualClock;
use crate::bubble::{Bubbles, Mount};
use crate::camera::Cameras;
use crate::component::{Mounted, MountedField};
use crate::state::{Checksums, Difference, State, first_difference, state};
use checksums::{Visuals, WholeState};
use tables::Tables;

/// A copy of a simulation's state: all of it, or gameplay alone.
///
/// Fill it with [`Sim::snapshot`](crate::Sim::snapshot) or
/// [`Sim::snapshot_gameplay`](crate::Sim::snapshot_gameplay). Keep it and fill it again, and it
/// reuses its memory.
///
/// ```
/// use wakeline::{Sim, Snapshot, Submarine};
///
/// let (mut sim, mut snapshot) = (Sim::new(), Snapshot::new());
/// let submarine = sim.add_submarine(Submarine::default())?;
/// sim.snapshot(&mut snapshot)?;
/// let play = |sim: &mut Sim| sim.fire(submarine).and(sim.step(2.0)).map(|()| sim.checksum());
///
/// let first = play(&mut sim)?;
/// sim.restore(&snapshot)?;
/// assert_eq!(play(&mut sim)?, first);
/// # Ok::<(), wakeline::Error>(())
/// ```
#[derive(Default)]
pub struct Snapshot {
    pub(crate) tables: Tables,
    pub(crate) game: Gameplay,
    pub(crate) visuals: Option<VisualsCopy>,
    pub(crate) is_filled: bool,
    /// The size of the contents, and the size that memory has been checked for.
    pub(crate) size: Footprint,
    pub(crate) room: Footprint,
}

#[derive(Default)]
pub(crate) struct VisualsCopy {
    pub visuals: VisualClock,
    pub bubbles: Bubbles,
    pub cameras: Cameras,
}

state!(VisualsCopy { visuals, bubbles, cameras });

impl Clone for Snapshot {
    fn clone(&self) -> Self {
        Self {
            tables: self.tables.clone(),
            game: self.game.duplicate(),
            visuals: self.visuals.duplicate(),
            room: self.size,
            ..*self
        }
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Snapshot");
        fields.field("time", &self.time()).field("is_whole", &self.is_whole());
        fields.finish_non_exhaustive()
    }
}

impl Snapshot {
    /// One that holds nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// The simulation's time when it was taken.
    pub fn time(&self) -> f64 {
        self.game.time
    }

    /// Whether it holds bubbles and cameras too.
    pub fn is_whole(&self) -> bool {
        self.visuals.is_some()
    }

    /// What [`Sim::checksums`](crate::Sim::checksums) gave when it was taken. Of a snapshot of
    /// gameplay, those of the bubbles and the cameras are 0.
    pub fn checksums(&self) -> Checksums {
        let all = self.state(true).checksums();
        if self.is_whole() { all } else { Checksums { bubbles: 0, cameras: 0, ..all } }
    }

    /// Which entity and field first differ from `other`'s: in gameplay if any do, or else in the bubbles,
    /// or else in the cameras. Unless both are whole, only gameplay is compared.
    pub fn difference(&self, other: &Self) -> Option<Difference> {
        let are_whole = self.is_whole() && other.is_whole();
        let [ours, theirs] = [self, other].map(|snapshot| snapshot.state(are_whole));
        let difference = first_difference([
            (&ours.identities(), &|visitor| ours.walk(visitor)),
            (&theirs.identities(), &|visitor| theirs.walk(visitor)),
        ]);
        difference.filter(|found| are_whole || found.part == crate::Part::Gameplay)
    }

    fn state(&self, with_visuals: bool) -> WholeState<'_> {
        let visuals = if with_visuals { self.visuals.as_ref() } else { None };
        let visuals = visuals.map(|VisualsCopy { visuals, bubbles, cameras }| Visuals {
            clock: visuals,
            bubbles,
            cameras,
        });
        WholeState { tables: &self.tables, game: &self.game, visuals }
    }
}

impl SimState {
    /// Applies to bubbles and cameras the shift of the origin that a restore of gameplay has
    /// undone.
    pub(crate) fn shift_visuals(&mut self, by: glam::Vec3) {
        if by != glam::Vec3::ZERO {
            self.translate_visuals(by);
            for slot in 0..self.cameras.store.len() {
                set_pose(
                    &mut self.world,
                    self.cameras.store.owners()[slot],
                    self.cameras.pose(slot),
                );
            }
        }
    }

    /// Starts the emitters and fields that a restore of gameplay has brought back, and stops those that
    /// it has taken away.
    pub(crate) fn match_mounts_to(&mut self, tables: &Tables) {
        let is_on = |mount: &Mount, parent: Entity| mount.parent.entity == parent;
        for (entity, mounted) in tables.rows::<Mounted>() {
            let emitters = &self.bubbles.emitters;
            if !emitters.slot(entity).is_some_and(|slot| is_on(&emitters.hot[slot], mounted.parent))
            {
                self.free_slot(Kind::Emitter, entity.id());
                self.restart_emitter(entity, mounted.duplicate());
            }
        }
        for (entity, mounted) in tables.rows::<MountedField>() {
            let fields = &self.bubbles.fields;
            if !fields.slot(entity).is_some_and(|slot| is_on(&fields.hot[slot], mounted.parent)) {
                self.free_slot(Kind::Field, entity.id());
                self.start_field(entity, mounted.clone(), true);
            }
        }
        self.free_unmarked(Kind::Emitter, count_rows::<Mounted>(&self.world));
        self.free_unmarked(Kind::Field, count_rows::<MountedField>(&self.world));
    }

    /// Frees the slots of entities that have lost a kind's marker, newest first. `count` entities
    /// still have it.
    fn free_unmarked(&mut self, kind: Kind, count: usize) {
        for slot in (0..self.owners(kind).len()).rev() {
            if self.owners(kind).len() <= count {
                return;
            }
            let entity = self.owners(kind)[slot];
            if !kind.is_marked(&self.world, entity) {
                self.free_slot(kind, entity.id());
            }
        }
    }
}
