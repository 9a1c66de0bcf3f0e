//! Moving what rides on or follows an entity that has jumped: moved instantly, as by a teleport.

use std::collections::{HashMap, HashSet};

use glam::Vec3;
use hecs::Entity;

use super::deflection;
use crate::attachment::Jump;
use crate::pose::Pose;
use crate::sim::world::SimState;
use crate::sim::world::bridge::set_pose;
use crate::sim::world::registry::Kind;

/// An `attach` or a `detach` moves up to this many riders at once. More wait for the next step, so
/// that building a long chain takes linear time in any order.
const MOST_RIDERS_MOVED_AT_ONCE: usize = 32;

impl SimState {
    /// Updates the roots of an entity's riders and, if the entity `has_moved`, their poses.
    pub(crate) fn move_riders(&mut self, jump: Jump, has_moved: bool) {
        if self.attachments_under(jump.entity).nth(MOST_RIDERS_MOVED_AT_ONCE).is_some() {
            return self.game.attachments.unsettled.push(jump);
        }
        self.pass_root_down(jump.entity);
        if has_moved {
            self.follow_jump(jump);
        }
    }

    fn pass_root_down(&mut self, top: Entity) {
        let root = self.last_root(top);
        for rider in self.attachments_under(top).collect::<Vec<_>>() {
            if let Some(slot) = self.slot(Kind::Attached, rider) {
                self.game.attachments.store.hot[slot].root = root;
            }
        }
    }

    /// Moves the riders that were left waiting, each of them once.
    pub(crate) fn settle_riders(&mut self) {
        if self.game.attachments.unsettled.is_empty() {
            return;
        }
        let waiting = std::mem::take(&mut self.game.attachments.unsettled);
        let mut tops: HashSet<Entity> = waiting.iter().map(|jump| jump.entity).collect();
        // For each entity that has been visited, whether it or one of its ancestors is waiting.
        let mut is_covered: HashMap<Entity, bool> = tops.iter().map(|&top| (top, true)).collect();
        for Jump { entity, before, .. } in waiting {
            let is_known = |ancestor: &Entity| is_covered.contains_key(ancestor);
            let way_up: Vec<Entity> =
                self.ancestry(entity).skip(1).take_while(|at| !is_known(at)).collect();
            let next = self.parent(*way_up.last().unwrap_or(&entity));
            let is_under_another = next.is_some_and(|next| is_covered[&next]);
            is_covered.extend(way_up.into_iter().map(|ancestor| (ancestor, is_under_another)));
            if !is_under_another && tops.remove(&entity) {
                self.pass_root_down(entity);
                let after = self.written_pose(entity).unwrap_or(before);
                self.follow_jump(Jump { entity, before, after });
            }
        }
    }

    /// Moves everything that rides on or follows an entity that has jumped.
    pub(crate) fn follow_jump(&mut self, jump: Jump) {
        self.registry.have_parents_moved = true;
        self.queries.clear();
        // Visuals have already seen the jumps that a replay repeats.
        let moves_visuals = !self.visuals.is_replaying();
        let mut jumps = vec![jump];
        let mut riders = Vec::new();
        let mut carried = HashSet::new();
        let mut refreshed = HashSet::new();
        while !jumps.is_empty() {
            let mut next = 0;
            while let Some(&Jump { entity: parent, after: pose, .. }) = jumps.get(next) {
                next += 1;
                if moves_visuals {
                    self.bubbles.plays.note_jump(parent);
                }
                self.push_riders(parent, &mut riders);
                for rider in riders.drain(..).filter(|&rider| carried.insert(rider)) {
                    if moves_visuals && self.mount_of(rider).is_some() {
                        self.visuals.fresh_emitters.push(rider);
                    }
                    jumps.extend(self.place_rider(rider, &pose));
                }
            }
            jumps = if moves_visuals {
                self.move_cameras_with(&jumps, &mut carried, &mut refreshed)
            } else {
                Vec::new()
            };
        }
    }

    fn place_rider(&mut self, entity: Entity, parent: &Pose) -> Option<Jump> {
        let slot = self.slot(Kind::Attached, entity)?;
        let before = self.written_pose(entity);
        let attachments = &mut self.game.attachments;
        let deflection = deflection(&self.game.submarines, &attachments.store.hot[slot]);
        let after = attachments.place_one(slot, parent, deflection);
        set_pose(&mut self.world, entity, after);
        Some(Jump { entity, before: before.unwrap_or(after), after })
    }

    pub(crate) fn translate_visuals(&mut self, by: Vec3) {
        self.bubbles.translate(by);
        self.cameras.translate(by);
    }
}
