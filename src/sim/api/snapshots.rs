//! Snapshots, rollback and checksums.

use crate::error::Result;
use crate::random::combine;
use crate::sim::Sim;
use crate::sim::snapshot::checksums::{Visuals, WholeState};
use crate::sim::snapshot::restore::restore_world;
use crate::sim::snapshot::tables::{Scope, Tables, check_registered};
use crate::sim::snapshot::{Snapshot, VisualsCopy};
use crate::sim::world::SimState;
use crate::sim::world::memory::Footprint;
use crate::state::{Checksums, State};

impl Sim {
    /// Copies all state into `snapshot`.
    ///
    /// # Errors
    ///
    /// [`Error::Unregistered`](crate::Error::Unregistered) if an entity has a component of yours
    /// that is neither [registered](Self::register) nor [left out](Self::leave_out), and
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn snapshot(&self, snapshot: &mut Snapshot) -> Result<()> {
        self.copy_gameplay(snapshot, Scope::Everything)?;
        let copy = snapshot.visuals.get_or_insert_with(VisualsCopy::default);
        copy.visuals.copy_from(&self.state.visuals);
        copy.bubbles.copy_from(&self.state.bubbles);
        copy.cameras.copy_from(&self.state.cameras);
        Ok(())
    }

    /// Like [`snapshot`](Self::snapshot), without the bubbles and the cameras: what rollback needs.
    ///
    /// Restoring it takes every entity back but the cameras, and leaves the wakes in the water and the
    /// settings of the emitters that still exist. Bubbles and cameras then wait until gameplay has
    /// been stepped up to where it was: see [`is_replaying`](Self::is_replaying).
    pub fn snapshot_gameplay(&self, snapshot: &mut Snapshot) -> Result<()> {
        self.copy_gameplay(snapshot, Scope::WithoutCameras)?;
        snapshot.visuals = None;
        snapshot.room.bubbles = 0;
        Ok(())
    }

    pub(crate) fn footprint(&self, scope: Scope) -> Footprint {
        self.state
            .footprint(self.component_types.bytes_in(&self.state.world), scope == Scope::Everything)
    }

    fn capture(&self, tables: &mut Tables, scope: Scope) {
        let still = self.still_copy.get(&self.state, &self.component_types);
        tables.capture(&self.state.world, &self.state.ids, &self.component_types, scope, still);
    }

    fn copy_gameplay(&self, snapshot: &mut Snapshot, scope: Scope) -> Result<()> {
        check_registered(&self.state.world, &self.component_types, scope)?;
        let size = self.footprint(scope);
        size.ensure_beyond(snapshot.room)?;
        snapshot.size = size;
        snapshot.room = snapshot.room.with_room_for(size);
        self.capture(&mut snapshot.tables, scope);
        snapshot.game.copy_from(&self.state.game);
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
        check_registered(&self.state.world, &self.component_types, scope)?;
        snapshot.size.ensure_beyond(self.footprint(scope).with_slack())?;
        if !self.still_copy.matches(&self.state, &snapshot.tables) {
            self.state.still.mark_stale();
        }
        self.state.ids.give_back(&mut self.state.world);
        restore_world(
            &mut self.state.world,
            &mut self.component_types,
            &mut self.restore_buffers,
            &snapshot.tables,
            scope,
        )?;
        let peak_to_keep = if snapshot.is_whole() { 0 } else { self.state.ids.peak };
        self.state.ids.peak = snapshot.tables.peak.max(peak_to_keep);
        let time = self.state.game.time;
        let origin = self.state.game.origin;
        self.state.game.copy_from(&snapshot.game);
        match &snapshot.visuals {
            Some(copy) => {
                self.state.visuals.copy_from(&copy.visuals);
                self.state.bubbles.copy_from(&copy.bubbles);
                self.state.cameras.copy_from(&copy.cameras);
            }
            None => {
                self.state.visuals.rewind(time - self.state.game.time);
                self.state.shift_visuals((origin - self.state.game.origin).as_vec3());
                self.state.match_mounts_to(&snapshot.tables);
                self.state.bubbles.roll_back(self.state.moment());
                self.state.visuals.fresh_emitters.sort_unstable();
                self.state.visuals.fresh_emitters.dedup();
                self.state.game.submarines.forget_wake_rates();
                self.state.cameras.find_lost_targets(|target| self.state.world.contains(target));
            }
        }
        self.state.rebuild_registry();
        Ok(())
    }

    /// A hash of the state, whatever its order in memory: the three of [`checksums`](Self::checksums)
    /// in one. It is the same on every CPU and for any number of threads, but may differ between
    /// versions of this crate.
    pub fn checksum(&self) -> u64 {
        let Checksums { gameplay, bubbles, cameras } = self.checksums();
        [gameplay, bubbles, cameras].into_iter().fold(0, combine)
    }

    /// A hash of each part of the state. Entities count for what they are, and not for their ids.
    pub fn checksums(&self) -> Checksums {
        let SimState { game, visuals, bubbles, cameras, .. } = &self.state;
        let mut tables = Tables::default();
        self.capture(&mut tables, Scope::Hashed);
        let visuals = Some(Visuals { clock: visuals, bubbles, cameras });
        WholeState { tables: &tables, game, visuals }.checksums()
    }

    /// Whether gameplay has been restored by itself, and has not yet been stepped back up to where it
    /// was. Until it has, bubbles and cameras stand still.
    ///
    /// Make the same calls in a replay as you did at first. An effect, an emitter, a burst, a jolt or a hit
    /// that has been shown is not shown again, and one that is new shows late, already aged. A call counts
    /// as shown if it comes within 0.1 s of one with the same effect, on the same entity or within 2 m.
    /// Hold back your own sounds, though.
    pub fn is_replaying(&self) -> bool {
        self.state.visuals.is_replaying()
    }

    /// Lets bubbles and cameras move on from the next step, after a restore of gameplay that is not
    /// to be replayed, such as a return to a checkpoint.
    pub fn end_replay(&mut self) {
        self.state.visuals.ahead = 0.0;
        self.state.bubbles.end_replay();
        self.state.visuals.fresh_emitters.extend(
            self.state.bubbles.emitters.owners().iter().chain(self.state.bubbles.fields.owners()),
        );
    }
}
