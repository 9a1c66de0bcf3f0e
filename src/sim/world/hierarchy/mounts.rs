//! Mounting emitters and fields on entities, and changing them.

use glam::Vec3;
use hecs::{Entity, Ref};

use crate::bubble::{Bubbles, PathStart};
use crate::component::{IsEmitter, Mounted, MountedField};
use crate::definition::Emitter;
use crate::limits::MAX_RATE;
use crate::pose::Pose;
use crate::sim::world::registry::Kind;
use crate::sim::world::{SimState, known_to_exist};
use crate::submarine::Submarines;

impl SimState {
    pub(crate) fn mount(
        &mut self,
        parent: Entity,
        pose: Pose,
        emitter: &Emitter,
    ) -> (Entity, PathStart) {
        let mounted = self.share_settings(parent, emitter);
        let entity = self.spawn((IsEmitter, mounted));
        self.link_rider(parent, entity);
        let call = self.call(Some(parent), pose.position);
        let start = self.bubbles.add_emitter(entity, parent, pose, emitter, &call);
        if start == PathStart::Unknown {
            self.visuals.fresh_emitters.push(entity);
        }
        (entity, start)
    }

    /// Shares an emitter's settings with others that are equal. The rate and the phase are kept
    /// apart, because they often differ among emitters that are otherwise equal.
    fn share_settings(&mut self, parent: Entity, emitter: &Emitter) -> Mounted {
        let settings = self.emitter_settings.share(&emitter.clone().rate(0.0).phase(0.0));
        Mounted { parent, settings, rate: emitter.rate, phase: emitter.phase }
    }

    /// Restarts an emitter whose entity a restore of gameplay has brought back.
    pub(crate) fn restart_emitter(&mut self, entity: Entity, mounted: Mounted) {
        let pose = self.written_pose(mounted.parent).filter(Pose::is_usable).unwrap_or_default();
        if self.bubbles.restart_emitter(entity, mounted.parent, pose, &mounted.emitter())
            == PathStart::Unknown
        {
            self.visuals.fresh_emitters.push(entity);
        }
        known_to_exist(self.world.insert_one(entity, mounted));
    }

    /// Mounts an emitter with a staggered phase, so that many equal ones do not all emit in the
    /// same step.
    pub(crate) fn mount_staggered(
        &mut self,
        parent: Entity,
        pose: Pose,
        emitter: Emitter,
    ) -> Entity {
        let phase = (emitter.phase + self.bubbles.next_phase()).fract();
        self.mount(parent, pose, &emitter.phase(phase)).0
    }

    pub(crate) fn mounted(&self, emitter: Entity) -> Option<Ref<'_, Mounted>> {
        self.world.get::<&Mounted>(emitter).ok()
    }

    pub(crate) fn change_mounted(&mut self, entity: Entity, slot: usize, emitter: &Emitter) {
        self.bubbles.change_emitter(slot, emitter, self.visuals.is_replaying());
        let mounted = self.share_settings(self.bubbles.emitters.hot[slot].parent.entity, emitter);
        known_to_exist(self.world.insert_one(entity, mounted));
        self.move_nozzle(entity, emitter.offset);
    }

    /// Changes the offset of an emitter's or a field's attachment. It has one only if something
    /// depends on its pose.
    pub(crate) fn move_nozzle(&mut self, entity: Entity, offset: Vec3) {
        if let Some(slot) = self.slot(Kind::Attached, entity) {
            let (block, lane) = self.game.attachments.store.lane_mut(slot);
            block.local.position.set(lane, offset);
        }
    }

    /// Starts a field whose entity is new, or has been brought back by a restore of gameplay.
    pub(crate) fn start_field(&mut self, entity: Entity, mounted: MountedField, is_replayed: bool) {
        let pose = self.written_pose(mounted.parent).filter(Pose::is_usable).unwrap_or_default();
        self.bubbles.add_field(entity, mounted.parent, pose, is_replayed);
        self.visuals.fresh_emitters.push(entity);
        known_to_exist(self.world.insert_one(entity, mounted));
    }
}

/// Scales the rates of a submarine's nozzles to its speed, if that has changed.
pub(crate) fn match_wake_to_speed(submarines: &mut Submarines, slot: usize, bubbles: &mut Bubbles) {
    let Some(rate) = submarines.new_wake_rate(slot) else { return };
    for &nozzle in &submarines.store.cold[slot].nozzles {
        if let Some(emitter) = bubbles.emitters.slot(nozzle) {
            bubbles.set_rate(emitter, rate.min(MAX_RATE));
        }
    }
}
