//! Building, steering and firing submarines.

use hecs::Entity;

use super::bodies::add_shapes;
use crate::component::IsSubmarine;
use crate::definition::{Controls, Submarine};
use crate::error::{Result, check_range, require};
use crate::limits::MAX_SPEED;
use crate::pose::Pose;
use crate::sim::Sim;
use crate::sim::world::hierarchy::mounts::match_wake_to_speed;
use crate::sim::world::hull_parts::target_of;
use crate::sim::world::registry::Kind;

/// A submarine as it is now.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SubmarineState {
    /// The submarine.
    pub entity: Entity,
    /// Where it is.
    pub pose: Pose,
    /// Along its forward, in m/s.
    pub speed: f32,
    /// Its stick and throttle, whoever works them.
    pub controls: Controls,
    /// Whether the autopilot has the helm.
    pub autopilot: bool,
    /// The torpedoes that it has left; `None` if there is no limit.
    pub ammunition: Option<usize>,
    /// The team of its torpedoes, which is its own unless they name another.
    pub team: u16,
}

impl Sim {
    /// Adds a submarine, with its hardpoints, hydroplanes and nozzles attached.
    pub fn add_submarine(&mut self, submarine: Submarine) -> Result<Entity> {
        submarine.validate()?;
        self.check_explosion(&submarine.torpedo)?;
        self.state.check_room(submarine.entities())?;
        let pose = submarine.pose;
        let mut parts = hecs::EntityBuilder::new();
        parts.add(pose).add(IsSubmarine).add(self.state.new_trace(pose));
        add_shapes(&mut parts, target_of(&submarine), submarine.solid);
        let entity = self.state.spawn(parts.build());
        let home = -self.state.game.origin.as_vec3();
        let game = &mut self.state.game;
        game.submarines.add(entity, &submarine, game.seed, game.time, home);
        self.state.add_fins(entity);
        self.state.fit_hardpoints(entity, &submarine.hardpoints);
        self.state.fit_wake(entity, &submarine);
        Ok(entity)
    }

    /// A submarine's settings, with the pose, speed and ammunition that it has now. Change the copy and
    /// hand it to [`set_submarine`](Self::set_submarine).
    pub fn submarine_settings(&self, submarine: Entity) -> Option<Submarine> {
        Some(self.state.submarine_settings(self.submarine_slot(submarine).ok()?))
    }

    /// Changes a running submarine, as for damage or a respawn. It takes every setting but the pose, which
    /// [`teleport`](Self::teleport) changes. A `speed` that is out of the new range is cut to fit.
    /// Hardpoints and nozzles that have changed are replaced, with all that rides on them.
    ///
    /// ```
    /// # use wakeline::{Sim, Submarine};
    /// let mut sim = Sim::new();
    /// let boat = sim.add_submarine(Submarine::default().speed(12.0))?;
    /// let damaged = sim.submarine_settings(boat).unwrap().max_speed(4.0).yaw_authority(0.1);
    /// sim.set_submarine(boat, damaged)?;
    /// assert_eq!(sim.submarine(boat).unwrap().speed, 4.0);
    /// # Ok::<(), wakeline::Error>(())
    /// ```
    pub fn set_submarine(&mut self, entity: Entity, submarine: Submarine) -> Result<()> {
        let slot = self.submarine_slot(entity)?;
        check_range("speed", submarine.speed, -MAX_SPEED, MAX_SPEED)?;
        let speed = submarine.speed.min(submarine.max_speed).max(submarine.min_speed);
        let submarine = submarine.speed(speed).pose(Pose::default());
        submarine.validate()?;
        self.check_explosion(&submarine.torpedo)?;
        let old = self.state.submarine_settings(slot);
        self.state.check_room(submarine.entities().saturating_sub(old.entities()))?;
        self.state.refit(entity, &old, &submarine);
        Ok(())
    }

    /// Sets a submarine's speed along its forward at once, to the nearest that it is capable of.
    pub fn set_speed(&mut self, submarine: Entity, speed: f32) -> Result<()> {
        check_range("speed", speed, -MAX_SPEED, MAX_SPEED)?;
        let slot = self.submarine_slot(submarine)?;
        self.state.game.submarines.set_speed(slot, speed);
        match_wake_to_speed(&mut self.state.game.submarines, slot, &mut self.state.bubbles);
        Ok(())
    }

    pub(crate) fn submarine_slot(&self, submarine: Entity) -> Result<usize> {
        let slot = self.state.slot(Kind::Submarine, submarine);
        slot.ok_or_else(|| self.state.wrong_entity(submarine, "submarine", "a submarine"))
    }

    /// Every submarine, in no particular order.
    pub fn submarines(&self) -> impl Iterator<Item = SubmarineState> + '_ {
        self.state
            .game
            .submarines
            .store
            .owners()
            .iter()
            .filter_map(|&entity| self.submarine(entity))
    }

    /// One submarine, if it exists.
    pub fn submarine(&self, entity: Entity) -> Option<SubmarineState> {
        let slot = self.submarine_slot(entity).ok()?;
        let submarines = &self.state.game.submarines;
        let (block, lane) = submarines.store.lane(slot);
        Some(SubmarineState {
            entity,
            pose: block.pose.get(lane),
            speed: submarines.speed(slot),
            controls: submarines.controls(slot),
            autopilot: submarines.has_autopilot(slot),
            ammunition: submarines.store.cold[slot].ammunition,
            team: submarines.store.cold[slot].torpedo.team,
        })
    }

    /// Takes the helm from the autopilot, and holds these controls until they are changed.
    pub fn steer(&mut self, submarine: Entity, controls: Controls) -> Result<()> {
        controls.validate()?;
        let slot = self.submarine_slot(submarine)?;
        self.state.game.submarines.set_autopilot(slot, false);
        self.state.game.submarines.set_controls(slot, controls);
        Ok(())
    }

    /// Gives the helm to the autopilot, or takes it back with the controls centred.
    pub fn set_autopilot(&mut self, submarine: Entity, engaged: bool) -> Result<()> {
        let slot = self.submarine_slot(submarine)?;
        self.state.game.submarines.set_controls(slot, Controls::default());
        self.state.game.submarines.set_autopilot(slot, engaged);
        Ok(())
    }

    /// Whether autopilots fire. They do at first.
    pub fn set_auto_fire(&mut self, on: bool) {
        self.state.game.auto_fire = on;
    }

    /// Fires from the next loaded hardpoint, and returns the torpedo; `None` if none is loaded, as when
    /// the [`ammunition`](Submarine::ammunition) has run out.
    pub fn fire(&mut self, submarine: Entity) -> Result<Option<Entity>> {
        let slot = self.submarine_slot(submarine)?;
        self.state.check_room_for_torpedo()?;
        Ok(self.state.fire_slot(slot, self.state.game.time, None))
    }

    /// Like [`fire`](Self::fire), with the torpedo homing and locked on `target`.
    pub fn fire_at(&mut self, submarine: Entity, target: Entity) -> Result<Option<Entity>> {
        let slot = self.submarine_slot(submarine)?;
        self.state.usable_pose(target, "target")?;
        require(target != submarine, "target", "must not be the submarine itself")?;
        self.state.check_room_for_torpedo()?;
        Ok(self.state.fire_slot(slot, self.state.game.time, Some(target)))
    }

    /// What a submarine would fire from `local`, were there a loaded hardpoint there.
    #[cfg(feature = "scene")]
    pub(crate) fn spare_torpedo(&self, submarine: Entity, local: &Pose) -> Option<crate::Torpedo> {
        Some(self.state.torpedo_from(self.submarine_slot(submarine).ok()?, local))
    }
}
