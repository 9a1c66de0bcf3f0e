//! Writing a submarine's settings to its store, and reading them back.

use super::Submarines;
use crate::definition::{Controls, Submarine, Torpedo};

impl Submarines {
    /// Takes all the settings but the pose, and those that are entities or components. It is now `time`.
    pub fn configure(&mut self, slot: usize, submarine: &Submarine, time: f64) {
        if self.has_autopilot(slot) != submarine.autopilot {
            self.set_controls(slot, Controls::default());
        }
        let equipment = &mut self.store.cold[slot];
        let timers = &mut self.store.hot[slot];
        if equipment.fire_interval != submarine.fire_interval {
            timers.next_shot = timers.next_shot.min(time + f64::from(submarine.fire_interval));
        }
        let nozzles = submarine.nozzles.len().max(1) as f32;
        equipment.wake_rate = submarine.wake.as_ref().map_or(0.0, |wake| wake.rate / nozzles);
        timers.wake_speed = f32::NAN;
        equipment.torpedo = self.weapons.share(&submarine.weapon());
        equipment.reload = submarine.reload;
        equipment.fire_interval = submarine.fire_interval;
        equipment.ammunition = submarine.ammunition;
        let inner_radius = submarine.solid.map_or(0.0, |solid| solid.inner_radius());
        let (block, lane) = self.store.lane_mut(slot);
        for (column, value) in [
            (&mut block.speed, submarine.speed.clamp(submarine.min_speed, submarine.max_speed)),
            (&mut block.authority.pitch, submarine.pitch_authority),
            (&mut block.authority.roll, submarine.roll_authority),
            (&mut block.authority.yaw, submarine.yaw_authority),
            (&mut block.acceleration, submarine.acceleration),
            (&mut block.min_speed, submarine.min_speed),
            (&mut block.max_speed, submarine.max_speed),
            (&mut block.cruise_speed, submarine.cruise_speed),
            (&mut block.min_flow, submarine.min_flow),
            (&mut block.radius, submarine.radius),
            (&mut block.collision_radius, submarine.radius.max(inner_radius)),
            (&mut block.route.engaged, f32::from(submarine.autopilot)),
            (&mut block.route.roam, submarine.roam),
        ] {
            column.0[lane] = value;
        }
    }

    /// The settings that the store holds. The others are left at their defaults.
    pub fn settings(&self, slot: usize) -> Submarine {
        let (block, lane) = self.store.lane(slot);
        let equipment = &self.store.cold[slot];
        Submarine {
            pose: block.pose.get(lane),
            speed: block.speed.0[lane],
            pitch_authority: block.authority.pitch.0[lane],
            roll_authority: block.authority.roll.0[lane],
            yaw_authority: block.authority.yaw.0[lane],
            acceleration: block.acceleration.0[lane],
            min_speed: block.min_speed.0[lane],
            max_speed: block.max_speed.0[lane],
            cruise_speed: block.cruise_speed.0[lane],
            min_flow: block.min_flow.0[lane],
            radius: block.radius.0[lane],
            autopilot: self.has_autopilot(slot),
            roam: block.route.roam.0[lane],
            torpedo: Torpedo::clone(&equipment.torpedo),
            reload: equipment.reload,
            fire_interval: equipment.fire_interval,
            ammunition: equipment.ammunition,
            ..Submarine::default()
        }
    }

    /// Sets the speed to the nearest that the submarine is capable of.
    pub fn set_speed(&mut self, slot: usize, speed: f32) {
        let (block, lane) = self.store.lane_mut(slot);
        block.speed.0[lane] = speed.max(block.min_speed.0[lane]).min(block.max_speed.0[lane]);
    }
}
