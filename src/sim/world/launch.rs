//! Starting torpedoes, for the user and for submarines.

use hecs::{Entity, World};

use super::SimState;
use crate::component::{Hardpoint, IsTorpedo};
use crate::definition::{Emitter, Torpedo};
use crate::event::EventKind;
use crate::pose::Pose;
use crate::torpedo::Release;

impl SimState {
    pub(crate) fn launch_valid(&mut self, torpedo: Torpedo) -> Entity {
        let entity = self.spawn((torpedo.pose, IsTorpedo));
        self.game.torpedoes.add(entity, &torpedo, self.game.time);
        if let Some(trail) = torpedo.trail.filter(Emitter::emits) {
            self.mount_staggered(entity, torpedo.pose, trail);
        }
        self.game.report(
            self.game.time,
            EventKind::Launch { torpedo: entity, launcher: torpedo.launcher },
        );
        if let Some(target) = torpedo.target {
            self.game.report(self.game.time, EventKind::Lock { torpedo: entity, target });
        }
        entity
    }

    /// Fires from the submarine in a slot. Reloading counts from `due`, which is up to a step ago
    /// for an autopilot's shot.
    pub(crate) fn fire_slot(
        &mut self,
        slot: usize,
        due: f64,
        target: Option<Entity>,
    ) -> Option<Entity> {
        let submarines = &self.game.submarines.store;
        let submarine = submarines.owners()[slot];
        let equipment = &submarines.cold[slot];
        let count = equipment.racks.len();
        let first = equipment.next_rack;
        let index = (first..count).chain(0..first).find(|&index| {
            let hardpoint = equipment.racks[index].hardpoint;
            self.world.get::<&Hardpoint>(hardpoint).is_ok_and(|state| state.is_loaded)
                && equipment.racks[index].was_ready_by(due)
                && self.parent(hardpoint) == Some(submarine)
        })?;
        let hardpoint = equipment.racks[index].hardpoint;
        let torpedo = self.torpedo_from(slot, &self.local_pose(hardpoint)?);
        let torpedo = target.into_iter().fold(torpedo, Torpedo::target);
        self.game.submarines.empty_rack(slot, index, due, self.game.time);
        self.show_loads(slot);
        Some(self.launch_valid(torpedo))
    }

    /// Marks which of a submarine's hardpoints hold a torpedo.
    pub(crate) fn show_loads(&mut self, slot: usize) {
        for (hardpoint, is_loaded) in self.game.submarines.store.cold[slot].loads() {
            set_loaded(&mut self.world, hardpoint, is_loaded);
        }
    }

    /// The torpedo that a submarine would release from a hardpoint at `local`.
    pub(crate) fn torpedo_from(&self, slot: usize, local: &Pose) -> Torpedo {
        let (block, lane) = self.game.submarines.store.lane(slot);
        let pose = block.pose.get(lane);
        let torpedo = Torpedo::clone(&self.game.submarines.store.cold[slot].torpedo);
        let release = Release {
            torpedo: &torpedo,
            hull: pose,
            hardpoint: local,
            speed: self.game.submarines.speed(slot),
        };
        let separation = release.separation(|place| self.game.ground_at(place));
        let velocity = self.game.submarines.velocity(slot) - pose.up * separation;
        let torpedo = torpedo.pose(pose.transform_pose(local)).velocity(velocity);
        // If the torpedo's preset target is gone, its seeker finds another.
        let target = torpedo.target.filter(|&target| self.world.contains(target));
        Torpedo { target, ..torpedo }
            .sight(pose)
            .launcher(self.game.submarines.store.owners()[slot])
    }
}

pub(crate) fn set_loaded(world: &mut World, hardpoint: Entity, is_loaded: bool) {
    if let Ok(hardpoint) = world.query_one_mut::<&mut Hardpoint>(hardpoint) {
        hardpoint.is_loaded = is_loaded;
    }
}
