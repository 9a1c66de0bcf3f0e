//! Adding and changing cameras, and their part of a step.

use std::collections::HashSet;

use glam::Vec3;
use hecs::Entity;

use super::Sim;
use super::bridge::{with_poses, write_poses};
use super::registry::Kind;
use crate::attachment::Jump;
use crate::camera::{Lens, Occluders, Restart, StepLimits};
use crate::collision::Cells;
use crate::component::IsCamera;
use crate::definition::{Camera, View};
use crate::error::{Error, Result, check_count, check_range, check_vector, require};
use crate::event::EventKind;
use crate::limits::{MAX_CAMERAS, MAX_DISTANCE, MAX_DURATION, MAX_JOLTS};
use crate::pose::Pose;
use crate::random::combine;
use crate::substep::Substep;
use crate::torpedo::EndCause;
use crate::viewpoint::Viewpoint;

impl Sim {
    /// Adds a camera. Its entity has a [`Pose`], so it can carry things and be followed in turn.
    pub fn add_camera(&mut self, camera: Camera) -> Result<Entity> {
        self.check_camera(&camera, None)?;
        check_count("cameras", self.cameras.store.len() + 1, MAX_CAMERAS)?;
        camera.target.into_iter().for_each(|target| self.give_pose(target));
        let start = match (camera.position, camera.view) {
            (None, view) if view != View::Fixed => Restart::OnItsGoal,
            _ => Restart::Placed,
        };
        let entity = self.spawn_on_idle_id(self.cameras.added, (Pose::default(), IsCamera));
        self.cameras.add(entity, camera);
        self.restart_camera(entity, start);
        Ok(entity)
    }

    /// Changes a camera's target, view, law or lens. It moves on from where it is, at its velocity.
    /// Nothing but what is changed is affected, so a zoom can call this in every frame.
    pub fn set_camera(&mut self, entity: Entity, camera: Camera) -> Result<()> {
        let slot = self.camera_slot(entity)?;
        let (old, link) = (&self.cameras.store.cold[slot].camera, &self.cameras.store.hot[slot]);
        let lost =
            old.target.filter(|&target| link.target.is_none() || !self.world.contains(target));
        self.check_camera(&camera, lost)?;
        require(camera.target != Some(entity), "target", "must not be the camera itself")?;
        let is_redirected = (camera.target, camera.view) != (old.target, old.view);
        if camera.target != old.target {
            camera.target.into_iter().for_each(|target| self.give_pose(target));
        }
        let (slot, subject) =
            (self.camera_slot(entity)?, camera.target.and_then(|at| self.pose(at)));
        if is_redirected {
            self.cameras.configure(slot, camera);
            self.restart_camera(entity, Restart::Redirected);
        } else {
            self.cameras.adjust(slot, camera, subject.filter(Pose::is_usable));
            self.set_pose(entity, self.cameras.pose(slot));
        }
        Ok(())
    }

    /// Has `camera` show what `to` shows: position, facing and lens go from what it shows now to those
    /// of `to`, which keeps moving, and then stay with them. 0 seconds is a cut.
    ///
    /// Its own law runs on unseen. Blend it to itself to go back, as it does if `to` is despawned.
    pub fn blend_camera(&mut self, camera: Entity, to: Entity, seconds: f32) -> Result<()> {
        let slot = self.camera_slot(camera)?;
        self.camera_slot(to).or(Err(Error::WrongEntity { field: "to", expected: "a camera" }))?;
        check_range("seconds", seconds, 0.0, MAX_DURATION)?;
        let before = self.cameras.pose(slot);
        self.cameras.start_blend(slot, to, seconds);
        let after = self.cameras.pose(slot);
        self.set_pose(camera, after);
        if after != before {
            self.carry_along(Jump { entity: camera, before, after });
        }
        Ok(())
    }

    /// The other camera that a camera shows or is blending to, if there is one.
    pub fn blend_target(&self, camera: Entity) -> Option<Entity> {
        self.cameras.blend_target(self.camera_slot(camera).ok()?)
    }

    /// Shakes the cameras near `position` that have a [`shake`](Camera::shake). A hit has a strength of 1.
    /// Like a burst, it is ignored in a [replay](Self::is_replaying).
    pub fn jolt(&mut self, position: impl Into<Vec3>, strength: f32) -> Result<()> {
        let (position, is_replaying) = (position.into(), self.is_replaying());
        check_vector("position", position, MAX_DISTANCE)?;
        check_range("strength", strength, 0.0, 1000.0)?;
        let jolts = &mut self.cameras.jolts;
        if jolts.is_full() {
            return Err(Error::TooMany { what: "jolts", limit: MAX_JOLTS });
        } else if !is_replaying {
            jolts.asked += 1;
            jolts.add(
                self.effects.time,
                position,
                strength,
                combine(!self.game.seed, !jolts.asked),
            );
        }
        Ok(())
    }

    /// Jolts the cameras for each hit of a substep that falls in the last `seconds` of the step.
    pub(super) fn jolt_for_hits(&mut self, substep: Substep, seconds: f64) {
        let torpedoes = &mut self.game.torpedoes;
        for ending in torpedoes.endings.items().iter().filter(|_| self.cameras.has_had_shake) {
            let age = f64::from(1.0 - ending.share) * substep.duration + substep.remaining();
            if matches!(ending.cause, EndCause::Hit { .. }) && age <= seconds * (1.0 + 1e-9) {
                let (block, lane) = torpedoes.store.lane(ending.slot);
                let key = combine(!self.game.seed, torpedoes.store.cold[ending.slot].serial);
                let time = self.effects.time + seconds - age;
                self.cameras.jolts.add(time, block.pose.position.get(lane), 1.0, key);
            }
        }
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
        self.restart_camera(camera, Restart::OnItsGoal);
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

    /// What a camera sees in a output of this width over height.
    pub fn viewpoint(&self, camera: Entity, aspect: f32) -> Result<Viewpoint> {
        self.viewpoint_between(camera, aspect, 1.0)
    }

    /// What a camera saw at an instant in the last step, as for [`pose_between`](Self::pose_between).
    pub fn viewpoint_between(
        &self,
        camera: Entity,
        aspect: f32,
        fraction: f32,
    ) -> Result<Viewpoint> {
        Viewpoint::validate_aspect(aspect)?;
        check_range("fraction", fraction, 0.0, 1.0)?;
        let slot = self.camera_slot(camera)?;
        let [from, to] = self.cameras.lenses(slot);
        let Lens { fov_degrees, near, far } = from.toward(to, fraction);
        Ok(Viewpoint {
            pose: self.cameras.stride(slot).at(fraction),
            fov_degrees,
            aspect,
            near,
            far,
        })
    }

    /// Settles a camera now, so that it can be read, and again as the next step begins, in case
    /// its target is moved meanwhile.
    fn restart_camera(&mut self, camera: Entity, start: Restart) {
        if let Some(jump) = self.settle_camera(camera, start)
            && self.riders(camera).next().is_some()
        {
            self.carry_along(jump);
        }
        if let Some(slot) = self.cameras.store.slot(camera) {
            self.cameras.store.cold[slot].start = start;
        }
        self.cameras.fresh.push(camera);
    }

    fn settle_camera(&mut self, camera: Entity, start: Restart) -> Option<Jump> {
        let slot = self.camera_slot(camera).ok()?;
        let target = self.cameras.store.hot[slot].target;
        let subject = target.and_then(|target| self.pose(target)).filter(Pose::is_usable);
        if matches!(start, Restart::OnItsGoal | Restart::Placed) {
            let velocity = target.and_then(|target| self.velocity(target));
            self.cameras.set_target_velocity(slot, velocity.unwrap_or_default());
        }
        let (before, limits) = (self.cameras.pose(slot), StepLimits::new(0.0, &self.game.water));
        self.cameras.settle(slot, subject, self.effects.time, limits, start);
        let after = self.cameras.pose(slot);
        self.set_pose(camera, after);
        Some(Jump { entity: camera, before, after })
    }

    pub(super) fn start_fresh_cameras(&mut self) {
        let mut fresh = std::mem::take(&mut self.cameras.fresh);
        for camera in fresh.drain(..) {
            let Some(slot) = self.cameras.store.slot(camera) else { continue };
            self.settle_camera(camera, self.cameras.store.cold[slot].start);
        }
        self.cameras.fresh = fresh;
    }

    /// Carries along the cameras that follow any of `jumps`, and returns their own jumps.
    pub(super) fn jump_cameras(&mut self, jumps: &[Jump], done: &mut HashSet<Entity>) -> Vec<Jump> {
        let mut moved = Vec::new();
        for jump in jumps.iter().filter(|jump| jump.before.is_usable() && jump.after.is_usable()) {
            for camera in self.cameras.followers(jump.entity) {
                let Some(slot) = self.camera_slot(camera).ok().filter(|_| done.insert(camera))
                else {
                    continue;
                };
                let before = self.cameras.pose(slot);
                self.cameras.carry(slot, &jump.before, &jump.after);
                self.settle_camera(camera, Restart::Carried);
                moved.push(Jump { entity: camera, before, after: self.cameras.pose(slot) });
            }
        }
        moved
    }

    /// Moves the cameras for `seconds`, in the last substep of a step that ends at `time`.
    pub(super) fn follow_targets(&mut self, substep: Substep, time: f64, seconds: f64) {
        let end = self.effects.time + seconds;
        self.cameras.jolts.expire(end);
        if self.cameras.store.is_empty() {
            return;
        }
        self.gather_scenery(substep);
        let occluders = Occluders {
            obstacles: &self.obstacles_of_cameras,
            attachments: &self.game.attachments,
        };
        let (cameras, tasks) = (&mut self.cameras, &self.tasks);
        let limits = StepLimits::new(seconds as f32, &self.game.water);
        with_poses(&self.world, |poses| {
            cameras.follow(tasks, end, limits, &occluders, |target| poses.unchecked(target));
        });
        cameras.blend_and_shake(tasks, end, seconds);
        self.report_unseen_targets(time);
        let store = &mut self.cameras.store;
        write_poses::<IsCamera, _, _, _>(&self.world, &self.tasks, store, |block| &block.pose);
        if self.game.attachments.has_root_among(|root| store.slot(root).is_some()) {
            self.place_attachments();
        }
    }

    fn gather_scenery(&mut self, substep: Substep) {
        let mut obstacles = std::mem::take(&mut self.obstacles_of_cameras);
        obstacles.solids.clear();
        if self.cameras.has_had_avoid {
            self.gather_solids(substep, &mut obstacles.solids);
            obstacles.solids.iter_mut().for_each(|solid| solid.motion = Vec3::ZERO);
            obstacles.bound();
            let cameras = &self.cameras;
            obstacles
                .bounds
                .prepare(cameras.store.len(), Cells::Fine, |slot| cameras.typical_reach(slot));
        }
        self.obstacles_of_cameras = obstacles;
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
