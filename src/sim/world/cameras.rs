//! Restarting cameras, and carrying them along when their targets jump.

use std::collections::HashSet;

use hecs::Entity;

use super::SimState;
use super::bridge::set_pose;
use super::registry::Kind;
use crate::attachment::Jump;
use crate::camera::{Occluders, Restart, StepLimits};
use crate::collision::Obstacles;
use crate::pose::Pose;

impl SimState {
    /// Puts a camera in its starting state now, so that it can be read, and again as the next step
    /// begins, in case its target is moved meanwhile.
    pub(crate) fn restart_camera(&mut self, camera: Entity, start: Restart) {
        if let Some(jump) = self.settle_camera(camera, start)
            && self.riders(camera).next().is_some()
        {
            self.follow_jump(jump);
        }
        if let Some(slot) = self.cameras.store.slot(camera) {
            self.cameras.store.cold[slot].restart = start;
        }
        self.cameras.fresh.push(camera);
    }

    pub(crate) fn settle_camera(&mut self, camera: Entity, start: Restart) -> Option<Jump> {
        let slot = self.slot(Kind::Camera, camera)?;
        let target = self.cameras.store.hot[slot].target;
        let subject = self.camera_target_pose(slot);
        if matches!(start, Restart::OnItsGoal | Restart::Placed) {
            let velocity = target.and_then(|target| self.velocity(target));
            self.cameras.set_target_velocity(slot, velocity.unwrap_or_default());
        }
        let before = self.cameras.pose(slot);
        let limits = StepLimits::new(0.0, &self.game.water, self.game.terrain.as_ref());
        self.cameras.settle(slot, subject, self.visuals.time, limits, start);
        let after = self.cameras.pose(slot);
        set_pose(&mut self.world, camera, after);
        self.queries.clear();
        Some(Jump { entity: camera, before, after })
    }

    /// Puts the cameras that have been restarted since the last step in their starting state again.
    pub(crate) fn start_fresh_cameras(&mut self) {
        for index in 0..self.cameras.fresh.len() {
            let camera = self.cameras.fresh[index];
            if let Some(slot) = self.cameras.store.slot(camera) {
                self.settle_camera(camera, self.cameras.store.cold[slot].restart);
            }
        }
        self.cameras.fresh.clear();
        self.cameras.fresh.shrink_to(1024);
    }

    pub(crate) fn camera_target_pose(&self, slot: usize) -> Option<Pose> {
        self.pose(self.cameras.store.hot[slot].target?).filter(Pose::is_usable)
    }

    /// Shows at once a cut, or a jump of what a camera's blend mixes. Solids are avoided from the next step on.
    pub(crate) fn refresh_blend(&mut self, slot: usize) -> Jump {
        let entity = self.cameras.store.owners()[slot];
        let before = self.cameras.pose(slot);
        let limits = StepLimits::new(0.0, &self.game.water, self.game.terrain.as_ref());
        let occluders = Occluders {
            obstacles: &Obstacles::default(),
            attachments: &self.game.attachments,
            limits,
        };
        let position_of = |entity| {
            Some(self.world.get::<&Pose>(entity).ok().filter(|pose| pose.is_usable())?.position)
        };
        self.cameras.refresh_blend(slot, &occluders, &position_of);
        let after = self.cameras.pose(slot);
        set_pose(&mut self.world, entity, after);
        self.queries.clear();
        Jump { entity, before, after }
    }

    /// Moves the cameras that follow any of `jumps`, and returns the cameras' own jumps. The sets hold those
    /// whose laws have been moved, and those whose blends have, so that a ring comes to an end.
    pub(crate) fn move_cameras_with(
        &mut self,
        jumps: &[Jump],
        done: &mut HashSet<Entity>,
        refreshed: &mut HashSet<Entity>,
    ) -> Vec<Jump> {
        let mut moved = Vec::new();
        let mut blending = Vec::new();
        for jump in jumps.iter().filter(|jump| jump.before.is_usable() && jump.after.is_usable()) {
            for camera in self.cameras.followers(jump.entity) {
                let Some(slot) = self.slot(Kind::Camera, camera) else { continue };
                let is_blending = self.cameras.is_blending(slot);
                if is_blending {
                    blending.push(slot);
                }
                if self.cameras.store.hot[slot].target != Some(jump.entity) || !done.insert(camera)
                {
                    continue;
                }
                let before = self.cameras.pose(slot);
                self.cameras.carry(slot, &jump.before, &jump.after);
                self.settle_camera(camera, Restart::Carried);
                if !is_blending {
                    moved.push(Jump { entity: camera, before, after: self.cameras.pose(slot) });
                }
            }
        }
        // Blends come last, so that both of the cameras that one mixes have been moved.
        self.cameras.sort_slots(&mut blending);
        blending.dedup();
        for slot in blending {
            let jump = self.refresh_blend(slot);
            if jump.before != jump.after && refreshed.insert(jump.entity) {
                moved.push(jump);
            }
        }
        moved
    }
}
