//! Submarines: their motion, their autopilot, and what they carry.

mod autopilot;
mod block;
mod motion;

use std::f32::consts::TAU;

use glam::Vec3;
use hecs::Entity;

pub(crate) use block::Depths;
use block::SubmarineBlock;
use motion::sail;

use crate::definition::{Controls, Submarine, Torpedo};
use crate::lanes::dispatch;
use crate::random::{combine, unit};
use crate::store::Store;
use crate::tasks::Tasks;

const BLOCKS_PER_TASK: usize = 64;
/// With the widest roam, this keeps an autopilot within 1 km of the origin.
const DEEPEST_HOME: f32 = 300.0;

/// What every step looks at.
pub(crate) struct Watch {
    /// When the autopilot next fires.
    pub next_shot: f64,
    /// The speed that the wake's rate was last set for.
    pub wake_speed: f32,
}

pub(crate) struct Equipment {
    pub hardpoints: Vec<Entity>,
    /// The hardpoint that is tried first at the next shot.
    pub next_hardpoint: usize,
    pub nozzles: Vec<Entity>,
    /// Of each nozzle, at cruise speed.
    pub wake_rate: f32,
    pub torpedo: Torpedo,
    pub reload: f32,
    pub fire_interval: f32,
}

#[derive(Default)]
pub(crate) struct Submarines {
    pub store: Store<SubmarineBlock, Watch, Equipment>,
    added: u64,
}

impl Submarines {
    /// Adds a submarine with no parts yet, and returns its slot.
    pub fn add(
        &mut self,
        entity: Entity,
        submarine: &Submarine,
        (seed, time): (u64, f64),
        origin: Vec3,
    ) -> usize {
        self.added += 1;
        let key = combine(!seed, self.added);
        let first_shot = submarine.fire_interval * (0.25 + unit(key, 0));
        let watch = Watch { next_shot: time + f64::from(first_shot), wake_speed: f32::NAN };
        let nozzles = submarine.nozzles.len().max(1) as f32;
        let equipment = Equipment {
            hardpoints: Vec::new(),
            next_hardpoint: 0,
            nozzles: Vec::new(),
            wake_rate: submarine.wake.as_ref().map_or(0.0, |wake| wake.rate / nozzles),
            torpedo: submarine.torpedo.clone(),
            reload: submarine.reload,
            fire_interval: submarine.fire_interval,
        };
        let slot = self.store.push(entity, watch, equipment);
        let (block, lane) = self.store.lane_mut(slot);
        block.pose.set(lane, &submarine.pose);
        let depth = (submarine.pose.position.y - origin.y).clamp(-DEEPEST_HOME, DEEPEST_HOME);
        block.route.home.set(lane, origin + Vec3::Y * depth);
        for (column, value) in [
            (&mut block.speed, submarine.speed),
            (&mut block.authority.pitch, submarine.pitch_authority),
            (&mut block.authority.roll, submarine.roll_authority),
            (&mut block.authority.yaw, submarine.yaw_authority),
            (&mut block.acceleration, submarine.acceleration),
            (&mut block.min_speed, submarine.min_speed),
            (&mut block.max_speed, submarine.max_speed),
            (&mut block.cruise_speed, submarine.cruise_speed),
            (&mut block.min_flow, submarine.min_flow),
            (&mut block.radius, submarine.radius),
            (&mut block.route.engaged, f32::from(submarine.autopilot)),
            (&mut block.route.roam, submarine.roam),
            (&mut block.route.angle, unit(key, 1) * TAU),
            (&mut block.route.skew, unit(key, 2) * TAU),
        ] {
            column.0[lane] = value;
        }
        slot
    }

    pub fn speed(&self, slot: usize) -> f32 {
        let (block, lane) = self.store.lane(slot);
        block.speed.0[lane]
    }

    pub fn velocity(&self, slot: usize) -> Vec3 {
        let (block, lane) = self.store.lane(slot);
        block.pose.forward.get(lane) * block.speed.0[lane]
    }

    /// The rate of each nozzle, if the speed has changed since this last gave one.
    pub fn new_wake_rate(&mut self, slot: usize) -> Option<f32> {
        let speed = self.speed(slot).abs();
        if std::mem::replace(&mut self.store.hot[slot].wake_speed, speed) == speed {
            return None;
        }
        let (block, lane) = self.store.lane(slot);
        Some(self.store.cold[slot].wake_rate * (speed / block.cruise_speed.0[lane]))
    }

    #[inline]
    pub fn controls(&self, slot: usize) -> Controls {
        let (SubmarineBlock { stick, throttle, .. }, lane) = self.store.lane(slot);
        let [pitch, roll, yaw] = [&stick.pitch, &stick.roll, &stick.yaw].map(|axis| axis.0[lane]);
        Controls { pitch, roll, yaw, throttle: throttle.0[lane] }
    }

    pub fn set_controls(&mut self, slot: usize, controls: Controls) {
        let (SubmarineBlock { stick, throttle, .. }, lane) = self.store.lane_mut(slot);
        stick.pitch.0[lane] = controls.pitch;
        stick.roll.0[lane] = controls.roll;
        stick.yaw.0[lane] = controls.yaw;
        throttle.0[lane] = controls.throttle;
    }

    pub fn has_autopilot(&self, slot: usize) -> bool {
        let (block, lane) = self.store.lane(slot);
        block.route.engaged.0[lane] > 0.0
    }

    pub fn set_autopilot(&mut self, slot: usize, engaged: bool) {
        let (block, lane) = self.store.lane_mut(slot);
        block.route.engaged.0[lane] = f32::from(engaged);
    }

    /// Whether the autopilot fires now. If so, its next shot is scheduled.
    pub fn takes_shot(&mut self, slot: usize, time: f64) -> bool {
        if self.store.hot[slot].next_shot > time {
            return false;
        }
        let interval = self.store.cold[slot].fire_interval;
        self.store.hot[slot].next_shot =
            if interval > 0.0 { time + f64::from(interval) } else { f64::MAX };
        interval > 0.0 && self.has_autopilot(slot)
    }

    pub fn sail(&mut self, tasks: &Tasks, duration: f32, depths: Depths) {
        tasks.for_each(&mut self.store.blocks[..], BLOCKS_PER_TASK, |_, blocks| {
            dispatch!(tasks.backend, lanes => for block in blocks {
                sail(lanes, block, duration, depths);
            });
        });
    }

    pub fn translate(&mut self, by: Vec3) {
        for slot in 0..self.store.len() {
            let (block, lane) = self.store.lane_mut(slot);
            block.pose.position.translate(lane, by);
            block.route.home.translate(lane, by);
        }
    }

    pub fn checksum(&self) -> u64 {
        self.store.checksum(|watch, parts| {
            combine(watch.next_shot.to_bits(), parts.next_hardpoint as u64)
        })
    }
}
