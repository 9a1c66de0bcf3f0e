//! Changing the camera in use, and turning an orbit camera by hand.

use wakeline::glam::Vec2;
use wakeline::hecs::Entity;
use wakeline::{Camera, Orbit};

use super::ride::Ride;
use crate::demo::flight::Flight;
use crate::failure::{Failure, Outcome};

const BLEND_SECONDS: f32 = 1.2;
const RADIANS_PER_POINT: f32 = 0.007;
/// In radians and metres: how far the user can take an orbit.
const STEEPEST: f32 = 1.45;
const RANGES: [f32; 2] = [2.0, 500.0];

impl Flight {
    /// What the picture follows. A camera that has blended to another shows that one's target.
    pub fn subject(&self) -> Option<Entity> {
        let sim = self.stage.sim();
        let camera = self.camera?;
        sim.camera(sim.blend_target(camera).unwrap_or(camera))?.get_target()
    }

    /// Whether there is a player, and the picture follows something else.
    pub fn is_watching(&self) -> bool {
        let subject = self.subject();
        let carrier = subject.and_then(|subject| self.stage.sim().parent(subject));
        self.player().is_some_and(|player| ![subject, carrier].contains(&Some(player)))
    }

    /// The orbit of the camera in use, if that is what the picture shows.
    pub fn orbit(&self) -> Option<Orbit> {
        self.stage.sim().orbit(self.camera.filter(|_| self.ride.is_none())?)
    }

    /// Turns the orbit by a drag in points, and multiplies its range by `zoom`.
    pub fn turn_orbit(&mut self, drag: Vec2, zoom: f32) -> Outcome {
        let (Some(camera), Some(orbit)) = (self.camera, self.orbit()) else { return Ok(()) };
        if drag == Vec2::ZERO && zoom == 1.0 {
            return Ok(());
        }
        let turn = RADIANS_PER_POINT * drag;
        let pitch = (orbit.pitch + turn.y).clamp(-STEEPEST, STEEPEST);
        let range = (zoom != 1.0).then(|| (orbit.range * zoom).clamp(RANGES[0], RANGES[1]));
        self.stage.sim_mut().set_orbit(camera, orbit.yaw - turn.x, pitch, range)?;
        self.settle_if_paused(camera)
    }

    /// Switches to `next`, which starts from the present picture and blends to its own.
    pub fn blend_to(&mut self, next: Entity) -> Outcome {
        let camera = self.eye()?;
        let sim = self.stage.sim_mut();
        // A blend goes by simulated time, so a paused scene gets a cut.
        if next != camera && !self.is_paused {
            sim.blend_camera(next, camera, 0.0)?;
            sim.blend_camera(next, next, BLEND_SECONDS)?;
        }
        self.camera = Some(next);
        self.ride = None;
        Ok(())
    }

    /// Boards the player's newest torpedo, or else the one nearest the eye.
    pub fn board_torpedo(&mut self) -> Outcome {
        let camera = self.eye()?;
        let player = self.player();
        let sim = self.stage.sim();
        let eye = sim.pose(camera).unwrap_or_default().position;
        let own = sim.torpedoes().filter(|torpedo| player.is_some() && torpedo.launcher == player);
        let torpedo = own
            .min_by(|a, b| a.age.total_cmp(&b.age))
            .or_else(|| sim.torpedoes().min_by_key(|its| its.pose.position.distance(eye) as u64))
            .ok_or_else(|| Failure::running("no torpedo is in flight"))?;
        self.ride = Some(Ride::Aboard { torpedo: torpedo.entity, course: torpedo.pose.forward() });
        if player.is_some() && torpedo.launcher != player {
            self.announce("riding another boat's torpedo");
        }
        Ok(())
    }

    pub fn change_camera(&mut self, change: impl Fn(Camera) -> Camera) -> Outcome {
        let camera = self.eye()?;
        let sim = self.stage.sim_mut();
        self.ride = None;
        if let Some(settings) = sim.camera(camera).cloned() {
            sim.set_camera(camera, change(settings))?;
        }
        self.settle_if_paused(camera)
    }

    /// A camera moves only in a step, so while the scene is paused it is put on its goal.
    fn settle_if_paused(&mut self, camera: Entity) -> Outcome {
        if self.is_paused {
            self.stage.sim_mut().reset_camera(camera)?;
        }
        Ok(())
    }
}
