//! Taking a copy of the state, and going back to it.

use std::any::TypeId;
use std::fmt;

use hecs::{Archetype, Entity};

use super::Sim;
use super::registry::Kind;
use super::replay::EffectsClock;
use super::state::{Effects, Gameplay, WholeState};
use super::tables::{Scope, Tables};
use crate::bubble::Bubbles;
use crate::camera::Cameras;
use crate::component::Mounted;
use crate::error::{Error, Result};
use crate::state::{Checksums, Difference, State, first_difference, state};

/// A copy of a simulation's state: all of it, or gameplay alone.
///
/// Fill it with [`Sim::snapshot`] or [`Sim::snapshot_gameplay`]. Keep it and fill it again, and it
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
    pub(super) tables: Tables,
    pub(super) game: Gameplay,
    pub(super) effects: Option<EffectsCopy>,
    pub(super) is_filled: bool,
}

pub(super) struct EffectsCopy {
    pub effects: EffectsClock,
    pub bubbles: Bubbles,
    pub cameras: Cameras,
}

state!(EffectsCopy { effects, bubbles, cameras });

impl Clone for Snapshot {
    fn clone(&self) -> Self {
        let Self { tables, game, effects, is_filled } = self;
        let (tables, game, effects) = (tables.clone(), game.duplicate(), effects.duplicate());
        Self { tables, game, effects, is_filled: *is_filled }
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
        self.effects.is_some()
    }

    /// What [`Sim::checksums`] gave when it was taken. Of a snapshot of gameplay, those of the bubbles
    /// and the cameras are 0.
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

    fn state(&self, with_effects: bool) -> WholeState<'_> {
        let effects = self.effects.as_ref().filter(|_| with_effects);
        let effects = effects.map(|EffectsCopy { effects, bubbles, cameras }| Effects {
            clock: effects,
            bubbles,
            cameras,
        });
        WholeState { tables: &self.tables, game: &self.game, effects }
    }
}

impl Sim {
    /// Copies all state into `snapshot`.
    ///
    /// # Errors
    ///
    /// [`Error::Unregistered`] if an entity has a component of yours that is neither
    /// [registered](Self::register) nor [left out](Self::leave_out).
    pub fn snapshot(&self, snapshot: &mut Snapshot) -> Result<()> {
        self.copy_gameplay(snapshot, Scope::Everything)?;
        let copy = snapshot.effects.get_or_insert_with(EffectsCopy::blank);
        copy.effects.copy_from(&self.effects);
        copy.bubbles.copy_from(&self.bubbles);
        copy.cameras.copy_from(&self.cameras);
        Ok(())
    }

    /// Like [`snapshot`](Self::snapshot), without the bubbles and the cameras: what rollback needs.
    ///
    /// Restoring it takes every entity back but the cameras, and leaves the wakes in the water and the
    /// settings of the emitters that still exist. Bubbles and cameras then wait until gameplay has
    /// been stepped up to where it was: see [`is_replaying`](Self::is_replaying).
    pub fn snapshot_gameplay(&self, snapshot: &mut Snapshot) -> Result<()> {
        self.copy_gameplay(snapshot, Scope::WithoutCameras)?;
        snapshot.effects = None;
        Ok(())
    }

    fn copy_gameplay(&self, snapshot: &mut Snapshot, scope: Scope) -> Result<()> {
        self.check_registered(scope)?;
        snapshot.tables.capture(&self.world, &self.component_types, scope);
        snapshot.game.copy_from(&self.game);
        snapshot.is_filled = true;
        Ok(())
    }

    /// Goes back to a snapshot, of this simulation or of another. Its entities are valid again, in the
    /// order that queries had them in, and later ones are stale. The same calls then give the same
    /// bits, entities and events as they did the first time.
    ///
    /// # Errors
    ///
    /// If nothing was ever copied into the snapshot, and as for [`snapshot`](Self::snapshot).
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        let problem = "holds nothing: fill it with `snapshot` or `snapshot_gameplay`";
        crate::error::require(snapshot.is_filled, "snapshot", problem)?;
        let scope = if snapshot.is_whole() { Scope::Everything } else { Scope::WithoutCameras };
        self.check_registered(scope)?;
        self.restore_world(&snapshot.tables, scope)?;
        let (time, origin) = (self.game.time, self.game.origin);
        self.game.copy_from(&snapshot.game);
        match &snapshot.effects {
            Some(copy) => {
                self.effects.copy_from(&copy.effects);
                self.bubbles.copy_from(&copy.bubbles);
                self.cameras.copy_from(&copy.cameras);
            }
            None => {
                self.effects.rewind(time - self.game.time);
                self.shift_effects((origin - self.game.origin).as_vec3());
                self.match_emitters_to(&snapshot.tables);
                self.game.submarines.forget_wake_rates();
                self.cameras.find_lost_targets(|target| self.world.contains(target));
            }
        }
        self.rebuild_registry();
        Ok(())
    }

    /// Takes back the shifts of the origin that gameplay has been rolled back over.
    fn shift_effects(&mut self, by: glam::Vec3) {
        if by != glam::Vec3::ZERO {
            self.translate_effects(by);
            for slot in 0..self.cameras.store.len() {
                self.set_pose(self.cameras.store.owners()[slot], self.cameras.pose(slot));
            }
        }
    }

    /// Starts the emitters that a restore of gameplay has brought back, and stops those that it has
    /// taken away.
    fn match_emitters_to(&mut self, tables: &Tables) {
        let mut count = 0;
        for table in tables.iter() {
            for (&entity, mounted) in table.entities.iter().zip(table.column().unwrap_or_default())
            {
                let (emitters, Mounted { parent, .. }) = (&self.bubbles.emitters, mounted);
                count += 1;
                if emitters.slot(entity).is_none_or(|at| emitters.hot[at].parent.entity != *parent)
                {
                    self.free_slot(Kind::Emitter, entity.id());
                    self.restart_emitter(entity, mounted.duplicate());
                }
            }
        }
        for slot in (0..self.bubbles.emitters.len()).rev() {
            let emitter = self.bubbles.emitters.owners()[slot];
            if self.bubbles.emitters.len() <= count {
                break;
            } else if !self.world.satisfies::<&Mounted>(emitter) {
                self.bubbles.remove_emitter(slot);
            }
        }
    }

    pub(super) fn check_registered(&self, scope: Scope) -> Result<()> {
        let types = &self.component_types;
        let is_known = |component: TypeId| {
            types.known.iter().any(|column| column.component_type() == component)
                || types.left_out.contains(&component)
        };
        let has_stranger = |archetype: &&Archetype| {
            scope.takes(archetype) && !archetype.component_types().all(is_known)
        };
        let Some(archetype) = self.world.archetypes().find(has_stranger) else { return Ok(()) };
        let mut entities = self.world.iter().map(|entity| entity.entity());
        let entity = entities.find(|entity| entity.id() == archetype.ids()[0]);
        Err(Error::Unregistered { entity: entity.unwrap_or(Entity::DANGLING) })
    }
}
