//! The calls that add, change and read cameras.

use std::f32::consts::FRAC_PI_2;

use glam::Vec3;
use hecs::Entity;

use crate::camera::{Lens, Restart};
use crate::definition::{Camera, View};
use crate::error::{Error, Result, check_count, check_range, check_vector, require};
use crate::limits::{MAX_CAMERAS, MAX_DISTANCE, MAX_DURATION, MAX_JOLT_STRENGTH, MAX_JOLTS};
use crate::pose::Pose;
use crate::sim::Sim;
use crate::sim::world::bridge::set_pose;
use crate::sim::world::registry::Kind;
use crate::viewpoint::Viewpoint;

/// Where an orbit camera is going, from its target. See [`Sim::set_orbit`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Orbit {
    /// In radians from +Z toward +X, from −π to π.
    pub yaw: f32,
    /// In radians above the level, from −π/2 to π/2.
    pub pitch: f32,
    /// In metres.
    pub range: f32,
}

impl Orbit {
    pub(crate) fn validate([yaw, pitch, range]: [Option<f32>; 3]) -> Result<()> {
        /// π/2 as people round it.
        const STEEPEST: f32 = FRAC_PI_2 + 1e-3;
        check_range("yaw", yaw.unwrap_or(0.0), -1e5, 1e5)?;
        check_range("pitch", pitch.unwrap_or(0.0), -STEEPEST, STEEPEST)?;
        check_range("range", range.unwrap_or(0.0), 0.0, MAX_DISTANCE)
    }
}

impl Sim {
    /// Adds a camera. Its entity has a [`Pose`], so it can carry things and be followed in turn.
    pub fn add_camera(&mut self, camera: Camera) -> Result<Entity> {
        self.check_camera(&camera, None)?;
        check_count("cameras", self.state.cameras.store.len() + 1, MAX_CAMERAS)?;
        self.state.cameras.store.check_room_for_one()?;
        self.state.memory.cameras.ensure(self.state.cameras.store.len() + 1)?;
        camera.target.into_iter().for_each(|target| self.state.give_pose(target));
        let start = match (camera.position, camera.view) {
            (None, view) if view != View::Fixed => Restart::OnItsGoal,
            _ => Restart::Placed,
        };
        let entity = self.state.spawn_camera();
        self.state.cameras.add(entity, camera);
        self.state.restart_camera(entity, start);
        Ok(entity)
    }

    /// Changes a camera's target, view, law or lens. It moves on from where it is, at its velocity.
    /// Nothing but what is changed is affected, so a zoom can call this in every frame.
    pub fn set_camera(&mut self, entity: Entity, camera: Camera) -> Result<()> {
        let slot = self.camera_slot(entity)?;
        let old = self.state.cameras.settings(slot);
        let link = &self.state.cameras.store.hot[slot];
        let lost = old
            .target
            .filter(|&target| link.target.is_none() || !self.state.world.contains(target));
        self.check_camera(&camera, lost)?;
        require(camera.target != Some(entity), "target", "must not be the camera itself")?;
        let is_redirected = (camera.target, camera.view) != (old.target, old.view);
        if camera.target != old.target {
            camera.target.into_iter().for_each(|target| self.state.give_pose(target));
        }
        let slot = self.camera_slot(entity)?;
        let subject = camera.target.and_then(|at| self.pose(at));
        if is_redirected {
            self.state.cameras.configure(slot, camera);
            self.state.restart_camera(entity, Restart::Redirected);
        } else {
            self.state.cameras.adjust(slot, camera, subject.filter(Pose::is_usable));
            set_pose(&mut self.state.world, entity, self.state.cameras.pose(slot));
            self.state.queries.clear();
        }
        Ok(())
    }

    /// Has `camera` show what `to` shows: position, look-at point and lens go from those of the camera
    /// that it shows now to those of `to`, while both keep moving, and then stay with them. 0 seconds is a
    /// cut. Its own bounds and avoidance hold throughout.
    ///
    /// Its own law runs on unseen. Blend it to itself to go back, as it does if `to` is despawned.
    pub fn blend_camera(&mut self, camera: Entity, to: Entity, seconds: f32) -> Result<()> {
        let slot = self.camera_slot(camera)?;
        let other =
            self.camera_slot(to).map_err(|_| self.state.wrong_entity(to, "to", "a camera"))?;
        check_range("seconds", seconds, 0.0, MAX_DURATION)?;
        for slot in [slot, other] {
            self.state.cameras.prepare_to_be_shown(slot, self.state.camera_target_pose(slot));
        }
        self.state.cameras.start_blend(slot, to, seconds);
        if seconds == 0.0 && self.state.cameras.is_blending(slot) {
            let jump = self.state.refresh_blend(slot);
            if jump.after != jump.before {
                self.state.follow_jump(jump);
            }
        }
        Ok(())
    }

    /// Puts a camera with the [orbit](View::Orbit) view in the player's hands. Its goal is then target +
    /// range (cos pitch sin yaw, sin pitch, cos pitch cos yaw), and its `orbit_rate` adds to the yaw. Angles
    /// are in radians, and a value of `None` stays as it is.
    ///
    /// The camera's law smooths all three, so it goes round its target. While your game is paused, call
    /// `step(0.0)`, which takes it to a new goal at once.
    ///
    /// ```
    /// # use wakeline::{Camera, Sim, Submarine, View};
    /// # let mut sim = Sim::new();
    /// # let boat = sim.add_submarine(Submarine::default())?;
    /// let camera = sim.add_camera(Camera::chase(boat).view(View::Orbit).orbit_rate(0.0))?;
    /// let drag = 0.2;
    /// sim.set_orbit(camera, sim.orbit(camera).unwrap().yaw + drag, 0.4, None)?;
    /// # Ok::<(), wakeline::Error>(())
    /// ```
    pub fn set_orbit(
        &mut self,
        camera: Entity,
        yaw: impl Into<Option<f32>>,
        pitch: impl Into<Option<f32>>,
        range: impl Into<Option<f32>>,
    ) -> Result<()> {
        let (yaw, pitch, range) = (yaw.into(), pitch.into(), range.into());
        Orbit::validate([yaw, pitch, range])?;
        let slot = self.orbit_slot(camera)?;
        let old = self.state.cameras.orbit(slot);
        let goal = Vec3::new(
            yaw.unwrap_or(old.x),
            pitch.unwrap_or(old.y).clamp(-FRAC_PI_2, FRAC_PI_2),
            range.unwrap_or(old.z),
        );
        self.state.cameras.set_orbit(slot, goal);
        self.state.cameras.find_focus(slot, self.state.camera_target_pose(slot));
        Ok(())
    }

    /// Takes an orbit camera out of the player's hands, as a change of view does too.
    pub fn release_orbit(&mut self, camera: Entity) -> Result<()> {
        let slot = self.orbit_slot(camera)?;
        if self.state.cameras.release_orbit(slot) {
            self.state.restart_camera(camera, Restart::Redirected);
        }
        Ok(())
    }

    /// The goal of a camera with the orbit view.
    pub fn orbit(&self, camera: Entity) -> Option<Orbit> {
        let [yaw, pitch, range] = self.state.cameras.orbit(self.orbit_slot(camera).ok()?).into();
        Some(Orbit { yaw, pitch, range })
    }

    fn orbit_slot(&self, camera: Entity) -> Result<usize> {
        let orbits =
            |&slot: &usize| self.state.cameras.store.hot[slot].settings.view == View::Orbit;
        let slot = self.state.slot(Kind::Camera, camera).filter(orbits);
        slot.ok_or_else(|| {
            self.state.wrong_entity(camera, "camera", "a camera with the orbit view")
        })
    }

    /// The other camera that a camera shows or is blending to, if there is one.
    pub fn blend_target(&self, camera: Entity) -> Option<Entity> {
        self.state.cameras.blend_target(self.camera_slot(camera).ok()?)
    }

    /// Shakes the cameras near `position` that have a [`shake`](Camera::shake). A hit has a strength of 1.
    /// A [replay](Self::is_replaying) that makes the same call shakes nothing more.
    pub fn jolt(&mut self, position: impl Into<Vec3>, strength: f32) -> Result<()> {
        let position = position.into();
        check_vector("position", position, MAX_DISTANCE)?;
        check_range("strength", strength, 0.0, MAX_JOLT_STRENGTH)?;
        if self.state.cameras.jolts.is_full() {
            return Err(Error::TooMany { what: "jolts", limit: MAX_JOLTS });
        }
        let call = self.state.call(None, position);
        if self.state.bubbles.admits_jolt(&call) {
            self.state.add_jolt(strength, &call);
        }
        Ok(())
    }

    /// A camera may keep the target that it has `lost`, but cannot be given another that is gone.
    fn check_camera(&self, camera: &Camera, lost: Option<Entity>) -> Result<()> {
        camera.validate()?;
        match camera.target {
            Some(target) if Some(target) != lost => {
                self.state.usable_pose(target, "target").map(drop)
            }
            Some(_) => Ok(()),
            None => {
                require(camera.view == View::Fixed, "target", "is needed unless the view is fixed")
            }
        }
    }

    /// Puts a camera on its goal, at rest.
    pub fn reset_camera(&mut self, camera: Entity) -> Result<()> {
        let slot = self.camera_slot(camera)?;
        self.state.cameras.stop(slot);
        self.state.restart_camera(camera, Restart::OnItsGoal);
        Ok(())
    }

    pub(crate) fn camera_slot(&self, camera: Entity) -> Result<usize> {
        let slot = self.state.slot(Kind::Camera, camera);
        slot.ok_or_else(|| self.state.wrong_entity(camera, "camera", "a camera"))
    }

    /// A camera's settings. Change a copy and hand it to [`set_camera`](Self::set_camera).
    pub fn camera(&self, entity: Entity) -> Option<&Camera> {
        self.camera_slot(entity).ok().map(|slot| self.state.cameras.whole_settings(slot))
    }

    /// Every camera, in no particular order.
    pub fn cameras(&self) -> impl Iterator<Item = Entity> + '_ {
        self.state
            .cameras
            .store
            .owners()
            .iter()
            .copied()
            .filter(|&entity| self.camera_slot(entity).is_ok())
    }

    /// What a camera sees in a picture of this width over height.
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
        let [from, to] = self.state.cameras.lenses(slot);
        let Lens { fov_degrees, near, far } = from.toward(to, fraction);
        Ok(Viewpoint {
            pose: self.state.cameras.movement(slot).at(fraction),
            fov_degrees,
            aspect,
            near,
            far,
        })
    }
}
