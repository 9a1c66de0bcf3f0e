//! The start and end of a step: catching up with the user's changes, and reporting what is broken.

use hecs::{Component, Entity, With, World};

use super::Sim;
use crate::component::{IsAttached, IsCamera, IsEmitter, IsSubmarine, IsTorpedo, Velocity};
use crate::event::EventKind;
use crate::store::Store;
use crate::tasks::Inbox;

/// Broken components. Each is reported in the first step that it is seen.
#[derive(Default)]
pub(super) struct Faults {
    pub now: Vec<(Entity, &'static str)>,
    before: Vec<(Entity, &'static str)>,

    /// Entity ids.
    pub velocities: Inbox<u32>,
}

impl Sim {
    pub(super) fn begin_step(&mut self) {
        if std::mem::take(&mut self.world_was_lent) {
            self.world.flush();
            self.drop_despawned();
        }
        self.torpedoes.candidates = 0;
        self.fire_on_autopilot();
        self.start_fresh_paths();
    }

    pub(super) fn end_step(&mut self) {
        self.finish_reloading();
        self.report_faults();
        std::mem::swap(&mut self.events, &mut self.new_events);
        self.new_events.clear();
    }

    /// Frees the slots of entities that the user has despawned, and despawns what rode on them.
    fn drop_despawned(&mut self) {
        let (world, gone) = (&mut self.world, &mut self.doomed);
        list_missing::<IsTorpedo, _, _, _>(world, &self.torpedoes.store, gone);
        list_missing::<IsSubmarine, _, _, _>(world, &self.submarines.store, gone);
        list_missing::<IsCamera, _, _, _>(world, &self.cameras.store, gone);
        list_missing::<IsEmitter, _, _, _>(world, &self.bubbles.emitters, gone);
        list_missing::<IsAttached, _, _, _>(world, &self.attachments.store, gone);
        while let Some(entity) = self.doomed.pop() {
            self.free_slots(entity.id());
        }
        let emitters = &self.bubbles.emitters;
        let mounts =
            emitters.owners().iter().zip(emitters.hot.iter().map(|mount| mount.parent.entity));
        let attached = &self.attachments.store;
        let joints = attached.owners().iter().zip(attached.hot.iter().map(|joint| joint.parent));
        let orphans = mounts.chain(joints).filter(|&(_, parent)| !self.world.contains(parent));
        self.doomed.extend(orphans.map(|(&child, _)| child));
        self.despawn_doomed();
    }

    /// Removes an id from every store. A spawn calls this too, as the id's last holder may have
    /// been despawned by the user since the last step.
    pub(super) fn free_slots(&mut self, id: u32) {
        if let Some(slot) = self.torpedoes.store.slot_of_id(id) {
            self.torpedoes.store.remove(slot);
        }
        if let Some(slot) = self.submarines.store.slot_of_id(id) {
            self.submarines.store.remove(slot);
        }
        if let Some(slot) = self.cameras.store.slot_of_id(id) {
            self.cameras.store.remove(slot);
        }
        if let Some(slot) = self.bubbles.emitters.slot_of_id(id) {
            self.bubbles.remove_emitter(slot);
        }
        if let Some(slot) = self.attachments.store.slot_of_id(id) {
            self.attachments.remove(slot);
        }
    }

    pub(super) fn spawn(&mut self, components: impl hecs::DynamicBundle) -> Entity {
        let entity = self.world.spawn(components);
        if self.world_was_lent {
            self.free_slots(entity.id());
        }
        entity
    }

    fn report_faults(&mut self) {
        let ids = self.faults.velocities.items();
        if !ids.is_empty() {
            ids.sort_unstable();
            let moving = self.world.query_mut::<With<Entity, &Velocity>>().into_iter();
            let broken = moving.filter(|entity| ids.binary_search(&entity.id()).is_ok());
            self.faults.now.extend(broken.map(|entity| (entity, "Velocity")));
            ids.clear();
        }
        let mut now = std::mem::take(&mut self.faults.now);
        now.sort_unstable();
        now.dedup();
        for &(entity, component) in &now {
            if self.faults.before.binary_search(&(entity, component)).is_err() {
                self.report(self.time, EventKind::BadComponent { entity, component });
            }
        }
        self.faults.now = std::mem::replace(&mut self.faults.before, now);
        self.faults.now.clear();
    }
}

/// Adds the owners that no longer exist, or are other entities now, to `missing`.
fn list_missing<Marker: Component, Block: bytemuck::Pod, Hot, Cold>(
    world: &mut World,
    store: &Store<Block, Hot, Cold>,
    missing: &mut Vec<Entity>,
) {
    if store.is_empty() {
        return;
    }
    let marked = world.query_mut::<With<Entity, &Marker>>().into_iter();
    if marked.filter(|&entity| store.slot(entity).is_some()).count() < store.len() {
        missing.extend(store.owners().iter().filter(|&&owner| !world.satisfies::<&Marker>(owner)));
    }
}

/// An entity's slot, unless the user has despawned it since the last step.
pub(super) fn live_slot<Marker: Component, Block: bytemuck::Pod, Hot, Cold>(
    sim: &Sim,
    store: &Store<Block, Hot, Cold>,
    entity: Entity,
) -> Option<usize> {
    store.slot(entity).filter(|_| !sim.world_was_lent || sim.world.satisfies::<&Marker>(entity))
}
