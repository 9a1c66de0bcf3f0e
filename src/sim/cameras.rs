//! Adding and changing cameras, and their part of a step.

use std::collections::HashSet;

use hecs::Entity;

use super::Sim;
use super::bridge::{with_poses, write_poses};
use super::registry::Kind;
use crate::attachment::Jump;
use crate::camera::StepLimits;
use crate::component::IsCamera;
use crate::definition::{Camera, View};
use crate::error::{Error, Result, check_count, require};
use crate::event::EventKind;
use crate::limits::MAX_CAMERAS;
use crate::pose::Pose;
use crate::viewpoint::Viewpoint;

/// Where a camera goes when its goal is started afresh.
#[derive(Clone, Copy, PartialEq)]
enum Start {
    OnItsGoal,
    WhereItIs,
}

impl Sim {
    /// Adds a camera. Its entity has a [`Pose`], so it can carry things and be followed in turn.
    pub fn add_camera(&mut self, camera: Camera) -> Result<Entity> {
        self.check_camera(&camera, None)?;
        check_count("cameras", self.cameras.store.len() + 1, MAX_CAMERAS)?;
        camera.target.into_iter().for_each(|target| self.give_pose(target));
        let start = match (camera.position, camera.view) {
            (None, view) if view != View::Fixed => Start::OnItsGoal,
            _ => Start::WhereItIs,
        };
        let entity = self.spawn_on_idle_id(self.cameras.added, (Pose::default(), IsCamera));
        self.cameras.add(entity, camera);
        self.restart_camera(entity, start);
        Ok(entity)
    }

    /// Changes a camera's target, view, law or lens. It moves on from where it is, at its velocity.
    pub fn set_camera(&mut self, entity: Entity, camera: Camera) -> Result<()> {
        let slot = self.camera_slot(entity)?;
        let (old, link) = (&self.cameras.store.cold[slot].camera, &self.cameras.store.hot[slot]);
        let lost =
            old.target.filter(|&target| link.target.is_none() || !self.world.contains(target));
        self.check_camera(&camera, lost)?;
        require(camera.target != Some(entity), "target", "must not be the camera itself")?;
        let stays_lost = link.target.is_none() && camera.target == lost;
        camera.target.into_iter().for_each(|target| self.give_pose(target));
        let slot = self.camera_slot(entity)?;
        self.cameras.configure(slot, camera);
        if stays_lost {
            self.cameras.store.hot[slot].target = None;
        }
        self.restart_camera(entity, Start::WhereItIs);
        Ok(())
    }

    /// A camera may keep a target that it has `lost`, but cannot be given one that is gone.
    fn check_camera(&self, camera: &Camera, lost: Option<Entity>) -> Result<()> {
        camera.validate()?;
        match camera.target {
            Some(target) if Some(target) != lost => self.usable_pose(target, "target").map(drop),
            Some(_) => Ok(()),
            None => {
                require(camera.view == View::Fixed, "target", "is needed unless the view is fixed")
            }
        }
    }

    /// Puts a camera on its goal, at rest.
    pub fn reset_camera(&mut self, camera: Entity) -> Result<()> {
        let slot = self.camera_slot(camera)?;
        self.cameras.stop(slot);
        self.restart_camera(camera, Start::OnItsGoal);
        Ok(())
    }

    pub(super) fn camera_slot(&self, camera: Entity) -> Result<usize> {
        let slot = self.slot(Kind::Camera, camera);
        slot.ok_or(Error::WrongEntity { field: "camera", expected: "a camera" })
    }

    /// A camera's settings. Change a copy and hand it to [`set_camera`](Self::set_camera).
    pub fn camera(&self, entity: Entity) -> Option<&Camera> {
        self.camera_slot(entity).ok().map(|slot| &self.cameras.store.cold[slot].camera)
    }

    /// Every camera, in no particular order.
    pub fn cameras(&self) -> impl Iterator<Item = Entity> + '_ {
        self.cameras
            .store
            .owners()
            .iter()
            .copied()
            .filter(|&entity| self.camera_slot(entity).is_ok())
    }

    /// What a camera sees in a picture of this width over height.
    pub fn viewpoint(&self, camera: Entity, aspect: f32) -> Result<Viewpoint> {
        Viewpoint::validate_aspect(aspect)?;
        let slot = self.camera_slot(camera)?;
        let &Camera { fov_degrees, near, far, .. } = &self.cameras.store.cold[slot].camera;
        Ok(Viewpoint { pose: self.cameras.pose(slot), fov_degrees, aspect, near, far })
    }

    /// What a camera saw at an instant in the last step, as for [`pose_between`](Self::pose_between).
    pub fn viewpoint_between(
        &self,
        camera: Entity,
        aspect: f32,
        fraction: f32,
    ) -> Result<Viewpoint> {
        let at_the_end = self.viewpoint(camera, aspect)?;
        Ok(Viewpoint { pose: self.pose_between(camera, fraction)?, ..at_the_end })
    }

    fn step_limits(&self, duration: f32) -> StepLimits {
        StepLimits::new(duration, self.game.water.floor(), self.game.water.ceiling())
    }

    /// Settles a camera now, so that it can be read, and again as the next step begins, in case
    /// its target is moved meanwhile.
    fn restart_camera(&mut self, camera: Entity, start: Start) {
        if let Some(jump) = self.settle_camera(camera, start)
            && self.riders(camera).next().is_some()
        {
            self.carry_along(jump);
        }
        if let Some(slot) = self.cameras.store.slot(camera) {
            self.cameras.store.cold[slot].starts_on_goal = start == Start::OnItsGoal;
        }
        self.cameras.fresh.push(camera);
    }

    fn settle_camera(&mut self, camera: Entity, start: Start) -> Option<Jump> {
        let slot = self.camera_slot(camera).ok()?;
        let target = self.cameras.store.hot[slot].target;
        let subject = target.and_then(|target| self.pose(target)).filter(Pose::is_usable);
        let before = self.cameras.pose(slot);
        let (time, limits) = (self.effects.time, self.step_limits(0.0));
        self.cameras.settle(slot, subject, time, limits, start == Start::OnItsGoal);
        let after = self.cameras.pose(slot);
        self.set_pose(camera, after);
        Some(Jump { entity: camera, before, after })
    }

    pub(super) fn start_fresh_cameras(&mut self) {
        let mut fresh = std::mem::take(&mut self.cameras.fresh);
        for camera in fresh.drain(..) {
            let Some(slot) = self.cameras.store.slot(camera) else { continue };
            let is_on_goal = self.cameras.store.cold[slot].starts_on_goal;
            self.settle_camera(
                camera,
                if is_on_goal { Start::OnItsGoal } else { Start::WhereItIs },
            );
        }
        self.cameras.fresh = fresh;
    }

    /// Moves the cameras that follow any of `jumps` by the same amount, and returns their own jumps.
    pub(super) fn jump_cameras(&mut self, jumps: &[Jump], done: &mut HashSet<Entity>) -> Vec<Jump> {
        let mut moved = Vec::new();
        for jump in jumps.iter().filter(|jump| jump.before.is_usable()) {
            for camera in self.cameras.followers(jump.entity) {
                let Some(slot) = self.camera_slot(camera).ok().filter(|_| done.insert(camera))
                else {
                    continue;
                };
                let before = self.cameras.pose(slot);
                if self.cameras.store.cold[slot].camera.view != View::Fixed {
                    self.cameras.jump(slot, jump.after.position - jump.before.position);
                }
                self.settle_camera(camera, Start::WhereItIs);
                moved.push(Jump { entity: camera, before, after: self.cameras.pose(slot) });
            }
        }
        moved
    }

    /// Moves the cameras for `seconds`, at the end of a step that ends at `time`.
    pub(super) fn follow_targets(&mut self, time: f64, seconds: f64) {
        if self.cameras.store.is_empty() {
            return;
        }
        let (end, limits) = (self.effects.time + seconds, self.step_limits(seconds as f32));
        let (cameras, tasks) = (&mut self.cameras, &self.tasks);
        with_poses(&self.world, |poses| {
            cameras.follow(tasks, end, limits, |target| poses.unchecked(target));
        });
        self.report_unseen_targets(time);
        let store = &mut self.cameras.store;
        write_poses::<IsCamera, _, _, _>(&self.world, &self.tasks, store, |block| &block.pose);
        if self.game.attachments.has_root_among(|root| store.slot(root).is_some()) {
            self.place_attachments();
        }
    }

    fn report_unseen_targets(&mut self, time: f64) {
        let mut unseen = std::mem::take(self.cameras.unseen.items());
        unseen.sort_unstable_by_key(|&slot| self.cameras.store.cold[slot].serial);
        for slot in unseen.drain(..) {
            let (camera, link) =
                (self.cameras.store.owners()[slot], &mut self.cameras.store.hot[slot]);
            if let Some(target) = link.target.take_if(|target| !self.world.contains(*target)) {
                self.report(time, EventKind::TargetLost { camera, target });
            } else if let Some(target) = link.target {
                self.game.faults.note(target, "Pose");
            }
        }
        *self.cameras.unseen.items() = unseen;
    }
}
