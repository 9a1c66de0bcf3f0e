//! The player's torpedoes, the lock that makes them home, and their hits.

use wakeline::hecs::Entity;
use wakeline::{EventKind, Target, Viewpoint};

use super::sight;
use crate::demo::flight::Flight;
use crate::failure::{Failure, Outcome};
use crate::screen::Lock;

impl Flight {
    /// Fires from the player's submarine. With a lock, the torpedo homes on it.
    pub fn fire(&mut self, player: Entity) -> Outcome {
        let launched = match self.live_lock() {
            Some(target) => self.stage.sim_mut().fire_at(player, target)?,
            None => self.stage.sim_mut().fire(player)?,
        };
        launched.map(drop).ok_or_else(|| Failure::running("reloading"))
    }

    /// Locks the target nearest the sight, or releases the lock.
    pub fn toggle_lock(&mut self, player: Entity) -> Outcome {
        if self.live_lock().is_some() {
            self.lock = None;
            self.announce("lock released");
        } else {
            let view = self.sight(player)?;
            self.lock = Some(sight::choose(self.stage.sim(), player, &view)?);
            self.announce("locked: torpedoes will home");
        }
        Ok(())
    }

    /// The picture, if that looks ahead of the player. Otherwise a view from the hull itself.
    fn sight(&mut self, player: Entity) -> Outcome<Viewpoint> {
        let camera = self.eye()?;
        let sim = self.stage.sim();
        let hull = sim.pose(player).unwrap_or_default();
        let picture = sim.viewpoint(camera, self.aspect)?;
        if !self.is_watching() && picture.pose.forward().dot(hull.forward()) > 0.5 {
            return Ok(picture);
        }
        Ok(Viewpoint::new(hull, 60.0, 1.5, 0.1, 1000.0)?)
    }

    /// Acts on the player's hits of the last step.
    pub fn react_to_hits(&mut self, player: Entity) -> Outcome {
        // A held count is a stress test, whose targets have to stay.
        if self.stage.load().torpedoes.is_some() {
            return self.hits.bring_back(self.stage.sim_mut());
        }
        let hits = self.stage.sim().events().iter().filter_map(|event| match event.kind {
            EventKind::Hit { target, position, launcher, .. } if launcher == Some(player) => {
                Some((target, position))
            }
            _ => None,
        });
        for (target, position) in hits.collect::<Vec<_>>() {
            let sim = self.stage.sim_mut();
            self.hits.last = Some((sim.time(), position));
            if !sim.world().get::<&Target>(target).is_ok_and(|target| target.radius > 0.0) {
                continue;
            }
            self.hits.count += 1;
            // The picture would jump away with what it follows.
            let is_destroyed = self.subject() != Some(target)
                && self.hits.destroy(self.stage.sim_mut(), target)?;
            let fate = if is_destroyed { "destroyed" } else { "hit" };
            self.announce(format!("target {fate}: {} so far", self.hits.count));
            self.lock = self.lock.filter(|&locked| locked != target);
        }
        self.hits.bring_back(self.stage.sim_mut())
    }

    fn live_lock(&self) -> Option<Entity> {
        self.lock.filter(|&target| self.stage.sim().contains(target))
    }

    /// The locked target's place for the HUD; `None` once the target is gone.
    pub fn locked_target(&self, fraction: f32) -> Option<Lock> {
        let sim = self.stage.sim();
        let target = self.lock?;
        let radius = sim.world().get::<&Target>(target).ok()?.radius;
        Some(Lock { position: sim.pose_between(target, fraction).ok()?.position, radius })
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::cli::DemoArgs;
    use crate::demo::controls::keys::Command;
    use crate::demo::play::ride::Ride;
    use crate::setup::{FRAME, NamedScene};

    fn flight(flags: &str) -> Flight {
        let args = DemoArgs::parse_from(format!("demo {flags} --bubbles 0").split(' '));
        let mut flight = Flight::new(NamedScene::open(&args.scene.scene).unwrap(), args).unwrap();
        flight.begin().unwrap();
        flight
    }

    /// Steps until a torpedo ends, and gives what it hit.
    fn follow(flight: &mut Flight, torpedo: Entity) -> Option<Entity> {
        while flight.stage.sim().contains(torpedo) {
            flight.step(FRAME).unwrap();
        }
        flight.stage.sim().events().iter().find_map(|event| match event.kind {
            EventKind::Hit { torpedo: its, target, .. } if its == torpedo => Some(target),
            _ => None,
        })
    }

    fn fire_and_ride(flight: &mut Flight) -> Entity {
        flight.run_command(Command::Fire).unwrap();
        flight.run_command(Command::RideTorpedo).unwrap();
        let Some(Ride::Aboard { torpedo, .. }) = flight.ride else { panic!("no ride") };
        torpedo
    }

    #[test]
    fn in_aqua_the_lock_is_in_the_picture_and_nine_shots_in_ten_hit_it() {
        let (mut shots, mut hits) = (0, 0);
        for from in 0..60 {
            let mut flight = flight(&format!("aqua --from {}", 8.0 + 1.5 * f64::from(from)));
            let view = flight.framing((900, 560)).unwrap().shot.view;
            if flight.run_command(Command::Lock).is_err() {
                continue;
            }
            let target = flight.lock.unwrap();
            let position = flight.stage.sim().pose(target).unwrap().position;
            let place = (view.projection() * view.view()).project_point3(position);
            assert!(place.abs().max_element() < 1.0, "{place}");
            let torpedo = fire_and_ride(&mut flight);
            shots += 1;
            hits += usize::from(follow(&mut flight, torpedo) == Some(target));
        }
        assert!(shots >= 54 && 10 * hits >= 9 * shots, "{hits} of {shots}");
    }

    #[test]
    fn a_ride_shows_its_hit_and_returns_and_the_target_comes_back() {
        let mut flight = flight("aqua --from 8");
        flight.run_command(Command::Lock).unwrap();
        let torpedo = fire_and_ride(&mut flight);
        let target = follow(&mut flight, torpedo).unwrap();
        let impact = flight.stage.sim().events().iter().find_map(|event| match event.kind {
            EventKind::Hit { position, .. } => Some(position),
            _ => None,
        });
        assert!(flight.framing((900, 560)).unwrap().flash > 0.5 && flight.lock.is_none());
        let mut after = |seconds: f64| {
            (0..(seconds / FRAME) as usize).for_each(|_| flight.step(FRAME).unwrap());
            let framing = flight.framing((900, 560)).unwrap();
            let gap = flight.stage.sim().pose(target).unwrap().position.distance(impact.unwrap());
            (framing.shot.view.pose, gap, flight.ride.is_some())
        };
        let (eye, gap, is_riding) = after(1.0);
        let to_impact = impact.unwrap() - eye.position;
        assert!(is_riding && gap > 500.0);
        assert!(to_impact.length() < 25.0 && to_impact.normalize().dot(eye.forward()) > 0.95);
        assert!(!after(2.0).2);
        assert!(after(5.5).1 < 10.0);
    }

    #[test]
    fn hunt_opens_on_the_player_and_says_when_it_shows_another() {
        let mut flight = flight("hunt");
        assert!(!flight.is_watching() && flight.framing((900, 560)).unwrap().readings.is_some());
        flight.camera = flight.stage.entity("enemy");
        assert!(flight.is_watching() && flight.framing((900, 560)).unwrap().readings.is_none());
    }
}
