//! Restarting cameras, and carrying them along when their targets jump.

use std::collections::HashSet;

use hecs::Entity;

use super::SimState;
use super::bridge::set_pose;
use super::registry::Kind;
use crate::attachment::Jump;
use crate::camera::{Restart, StepLimits};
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
        let subject = target.and_then(|target| self.pose(target)).filter(Pose::is_usable);
        if matches!(start, Restart::OnItsGoal | Restart::Placed) {
            let velocity = target.and_then(|target| self.velocity(target));
            self.cameras.set_target_velocity(slot, velocity.unwrap_or_default());
        }
        let before = self.cameras.pose(slot);
        let limits = StepLimits::new(0.0, &self.game.water, self.game.terrain.as_ref());
        self.cameras.settle(slot, subject, self.effects.time, limits, start);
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
    }

    /// Moves the cameras that follow any of `jumps`, and returns the cameras' own jumps.
    pub(crate) fn move_cameras_with(
        &mut self,
        jumps: &[Jump],
        done: &mut HashSet<Entity>,
    ) -> Vec<Jump> {
        let mut moved = Vec::new();
        for jump in jumps.iter().filter(|jump| jump.before.is_usable() && jump.after.is_usable()) {
            for camera in self.cameras.followers(jump.entity) {
                let Some(slot) = self.slot(Kind::Camera, camera) else { continue };
                if !done.insert(camera) {
                    continue;
                }
                let before = self.cameras.pose(slot);
                self.cameras.carry(slot, &jump.before, &jump.after);
                self.settle_camera(camera, Restart::Carried);
                moved.push(Jump { entity: camera, before, after: self.cameras.pose(slot) });
            }
        }
        moved
    }
}
