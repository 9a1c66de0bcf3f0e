//! The entities and components that make up a submarine: fitting them, and changing them.

use glam::Vec3;
use hecs::{Component, Entity};

use super::hierarchy::mounts::match_wake_to_speed;
use super::{SimState, known_to_exist};
use crate::attachment::Joint;
use crate::collision::Solid;
use crate::component::{Hardpoint, Hydroplane, IsAttached, Target};
use crate::definition::{Emitter, Submarine};
use crate::pose::Pose;
use crate::submarine::Rack;

struct Fin {
    position: [f32; 3],
    up: Vec3,
    size: Hydroplane,
    /// The radians that its leading edge lifts at full pitch, roll and yaw.
    hinge: [f32; 3],
}

const fn fin(position: [f32; 3], up: Vec3, [span, chord]: [f32; 2], hinge: [f32; 3]) -> Fin {
    Fin { position, up, size: Hydroplane { span, chord }, hinge }
}

/// A fin at the stern deflects the other way, because it pushes the tail.
const FINS: [Fin; 4] = [
    fin([0.0, 1.15, -0.9], Vec3::Y, [2.0, 0.5], [0.45, 0.0, 0.0]),
    fin([0.75, 0.0, 2.9], Vec3::Y, [1.1, 0.7], [-0.4, -0.3, 0.0]),
    fin([-0.75, 0.0, 2.9], Vec3::Y, [1.1, 0.7], [-0.4, 0.3, 0.0]),
    fin([0.0, 0.0, 2.9], Vec3::X, [2.3, 0.7], [0.0, 0.0, 0.45]),
];

pub(crate) fn target_of(submarine: &Submarine) -> Target {
    Target::new(submarine.radius).team(submarine.team).signature(submarine.signature)
}

impl SimState {
    /// Spawning can free stale slots and so move a hull's, which is why these functions take its entity.
    fn hull_slot(&self, hull: Entity) -> usize {
        self.game.submarines.store.slot(hull).expect("the caller has checked the submarine")
    }

    fn add_part(
        &mut self,
        parent: Entity,
        local: Pose,
        hinge: Option<[f32; 3]>,
        part: impl Component,
    ) -> Entity {
        let pose = self.written_pose(parent).unwrap_or_default().transform_pose(&local);
        let entity = self.spawn((pose, IsAttached, part));
        self.link_rider(parent, entity);
        let joint = Joint { parent, root: parent, hinge, serial: self.game.next_serial() };
        self.game.attachments.add(entity, joint, &local, &pose);
        entity
    }

    pub(crate) fn add_fins(&mut self, hull: Entity) {
        for Fin { position, up, size, hinge } in FINS {
            self.add_part(hull, Pose::at(position).facing(Vec3::NEG_Z, up), Some(hinge), size);
        }
    }

    /// Gives a hull new, loaded hardpoints in place of any that it has.
    pub(crate) fn fit_hardpoints(&mut self, hull: Entity, places: &[Pose]) {
        let old = &self.game.submarines.store.cold[self.hull_slot(hull)].racks;
        self.remove_parts(hull, old.iter().map(|rack| rack.hardpoint).collect());
        let hardpoints =
            places.iter().map(|&at| self.add_part(hull, at, None, Hardpoint { is_loaded: true }));
        let racks = hardpoints.map(Rack::new).collect();
        let slot = self.hull_slot(hull);
        self.game.submarines.set_racks(slot, racks);
        self.show_loads(slot);
    }

    /// Gives a hull new nozzles in place of any that it has.
    pub(crate) fn fit_wake(&mut self, hull: Entity, submarine: &Submarine) {
        self.remove_parts(
            hull,
            self.game.submarines.store.cold[self.hull_slot(hull)].nozzles.clone(),
        );
        let pose = self.written_pose(hull).unwrap_or_default();
        let nozzles =
            nozzle_emitters(submarine).map(|wake| self.mount_staggered(hull, pose, wake)).collect();
        let slot = self.hull_slot(hull);
        self.game.submarines.store.cold[slot].nozzles = nozzles;
        match_wake_to_speed(&mut self.game.submarines, slot, &mut self.bubbles);
    }

    /// Despawns those of `parts` that still ride on the hull.
    fn remove_parts(&mut self, hull: Entity, mut parts: Vec<Entity>) {
        parts.retain(|&part| self.parent(part) == Some(hull));
        if !parts.is_empty() {
            self.despawn_all(&mut parts);
        }
    }

    pub(crate) fn submarine_settings(&self, slot: usize) -> Submarine {
        let hull = self.game.submarines.store.owners()[slot];
        let equipment = &self.game.submarines.store.cold[slot];
        let mut submarine = self.game.submarines.settings(slot);
        let target = self.world.get::<&Target>(hull).ok().map(|target| *target);
        submarine.team = target.map_or(submarine.torpedo.team, |target| target.team);
        submarine.signature = target.map_or(1.0, |target| target.signature);
        // The torpedo was given the hull's team, and must follow a change of it.
        if submarine.torpedo.team == submarine.team {
            submarine.torpedo.team = 0;
        }
        submarine.solid = self.world.get::<&Solid>(hull).ok().map(|solid| *solid);
        let is_own = |part: &Entity| self.parent(*part) == Some(hull);
        let hardpoints = equipment.racks.iter().map(|rack| rack.hardpoint).filter(is_own);
        submarine.hardpoints =
            hardpoints.filter_map(|hardpoint| self.local_pose(hardpoint)).collect();
        let nozzles = equipment.nozzles.iter().copied().filter(is_own);
        let emitters: Vec<Emitter> =
            nozzles.filter_map(|nozzle| Some(self.mounted(nozzle)?.emitter())).collect();
        submarine.wake = emitters.first().map(|first| {
            let count = emitters.len() as f32;
            let whole =
                first.clone().rate(equipment.wake_rate * count).per_metre(first.per_metre * count);
            whole.offset(Vec3::ZERO).phase(0.0)
        });
        if !emitters.is_empty() {
            submarine.nozzles = emitters.iter().map(|emitter| emitter.offset).collect();
        }
        submarine
    }

    /// Changes a submarine from the settings that it has to new ones.
    pub(crate) fn refit(&mut self, hull: Entity, old: &Submarine, new: &Submarine) {
        let slot = self.hull_slot(hull);
        self.game.submarines.configure(slot, new, self.game.time);
        self.show_loads(slot);
        if target_of(old) != target_of(new) {
            self.set_component(hull, Some(target_of(new)).filter(Target::is_needed));
        }
        if old.solid != new.solid {
            self.set_component(hull, new.solid);
        }
        if old.hardpoints != new.hardpoints {
            self.fit_hardpoints(hull, &new.hardpoints);
        }
        // The rate follows the speed anyway, and the nozzles have phases of their own.
        let alike = |emitter: Emitter| emitter.rate(0.0).phase(0.0);
        if !nozzle_emitters(old).map(alike).eq(nozzle_emitters(new).map(alike)) {
            self.fit_wake(hull, new);
        }
        let slot = self.hull_slot(hull);
        match_wake_to_speed(&mut self.game.submarines, slot, &mut self.bubbles);
    }

    fn set_component<T: Component>(&mut self, entity: Entity, component: Option<T>) {
        self.queries.clear();
        match component {
            Some(component) => known_to_exist(self.world.insert_one(entity, component)),
            None => _ = self.world.remove_one::<T>(entity),
        }
    }
}

/// The emitter of each nozzle, but for its rate.
fn nozzle_emitters(submarine: &Submarine) -> impl Iterator<Item = Emitter> {
    submarine.wake.iter().filter(|wake| wake.emits()).flat_map(|wake| {
        let per_metre = wake.per_metre / submarine.nozzles.len() as f32;
        let count = submarine.nozzles.len();
        submarine.nozzles.iter().enumerate().map(move |(index, &nozzle)| {
            let burst = (wake.burst + index) / count;
            wake.clone().offset(nozzle + wake.offset).per_metre(per_metre).burst(burst)
        })
    })
}
