//! Submarines: their motion, their autopilot, and what they carry.

mod autopilot;
mod block;
mod bumps;
mod collision;
mod lookout;
mod motion;
#[cfg(feature = "save")]
mod records;
mod settings;

use std::f32::consts::TAU;

use glam::Vec3;
use hecs::Entity;

use crate::collision::{SearchStack, Terrain};
use crate::definition::{Controls, Submarine, Torpedo};
use crate::error::Result;
use crate::lanes::{BLOCK, dispatch, iter_set_bits};
use crate::limits::{MAX_STEP, MAX_TORPEDOES};
use crate::pose::Pose;
use crate::random::{combine, unit};
use crate::state::{Interner, Shared, state};
use crate::store::{Store, StoreParts};
use crate::tasks::{Chunked, Inbox, Tasks};
pub(crate) use block::Depths;
use block::SubmarineBlock;
pub(crate) use bumps::Bump;
use bumps::{Bumper, slide_one};
pub(crate) use collision::HullWalls;
use collision::{CLEAR, MOST_CONTACTS};
use motion::advance;

const BLOCKS_PER_TASK: usize = 64;
/// With the widest roam, this keeps an autopilot within 1 km of the origin.
const DEEPEST_HOME: f32 = 300.0;

/// Steps that should add up to an exact time can fall short of it by rounding.
const TIME_TOLERANCE: f64 = 1e-6;
/// In seconds. This bounds the number of shots that an autopilot catches up on after a long step.
const SHORTEST_FIRE_INTERVAL: f64 = 0.01;

/// The times that every step checks for a submarine.
pub(crate) struct Timers {
    /// When the autopilot next fires.
    next_shot: f64,
    /// When the first of the empty racks is loaded again.
    next_reload: f64,
    /// The speed that the wake's rate was last set for.
    wake_speed: f32,
}

state!(Timers { next_shot, next_reload } unhashed { wake_speed });

pub(crate) struct Rack {
    pub hardpoint: Entity,
    /// When the rack was last loaded, or will be again.
    ready_at: f64,
    is_empty: bool,
}

state!(Rack { hardpoint, ready_at, is_empty });

impl Rack {
    pub fn new(hardpoint: Entity) -> Self {
        Self { hardpoint, ready_at: 0.0, is_empty: false }
    }

    /// A shot that came due in a long step must not take a torpedo that was loaded only after that.
    pub fn was_ready_by(&self, time: f64) -> bool {
        self.ready_at <= time + TIME_TOLERANCE
    }
}

pub(crate) struct Equipment {
    /// Rises with each submarine that is added.
    serial: u64,
    pub racks: Vec<Rack>,
    /// The rack that is tried first at the next shot.
    pub next_rack: usize,
    pub nozzles: Vec<Entity>,
    /// The rate of each nozzle at cruise speed.
    pub wake_rate: f32,
    pub torpedo: Shared<Torpedo>,
    reload: f32,
    fire_interval: f32,
    /// The torpedoes left, those on the racks included; `None` for no limit.
    pub ammunition: Option<usize>,
    /// The solids that the hull has bumped and is not yet clear of. `None` is the ground.
    touching: Vec<Option<Entity>>,
}

state!(Equipment { serial, racks, next_rack, torpedo, reload, fire_interval, ammunition, touching }
    bubbles { nozzles, wake_rate });

impl Equipment {
    /// Each hardpoint, and whether it holds a torpedo. The last torpedoes go to the racks that fire next.
    pub fn loads(&self) -> impl Iterator<Item = (Entity, bool)> {
        let (later, sooner) = self.racks.split_at(self.next_rack);
        let mut left = self.ammunition.unwrap_or(usize::MAX);
        sooner.iter().chain(later).map(move |rack| {
            let is_loaded = !rack.is_empty && left > 0;
            left -= usize::from(is_loaded);
            (rack.hardpoint, is_loaded)
        })
    }

    /// When the first of the empty racks is loaded again.
    fn next_reload(&self) -> f64 {
        self.racks
            .iter()
            .filter(|rack| rack.is_empty)
            .map(|rack| rack.ready_at)
            .fold(f64::MAX, f64::min)
    }
}

/// A shot of an autopilot's that has come due.
pub(crate) struct DueShot {
    pub submarine: Entity,
    pub due: f64,
    serial: u64,
}

#[derive(Default)]
pub(crate) struct Submarines {
    pub store: Store<SubmarineBlock, Timers, Equipment>,
    added: u64,
    /// Those of the substep in progress.
    pub bumps: Inbox<Bump>,
    weapons: Interner<Torpedo>,
}

state!(Submarines { added, store } scratch { bumps, weapons });

impl Submarines {
    /// Adds a submarine with no parts yet.
    pub fn add(
        &mut self,
        entity: Entity,
        submarine: &Submarine,
        seed: u64,
        time: f64,
        origin: Vec3,
    ) {
        self.added += 1;
        let key = combine(!seed, self.added);
        let first_shot = submarine.fire_interval * (0.25 + unit(key, 0));
        let next_shot = time + f64::from(first_shot);
        let timers = Timers { next_shot, next_reload: f64::MAX, wake_speed: f32::NAN };
        let equipment = Equipment {
            serial: self.added,
            racks: Vec::new(),
            next_rack: 0,
            nozzles: Vec::new(),
            wake_rate: 0.0,
            torpedo: self.weapons.share(&submarine.weapon()),
            reload: 0.0,
            fire_interval: submarine.fire_interval,
            ammunition: None,
            touching: Vec::with_capacity(MOST_CONTACTS / 2),
        };
        let slot = self.store.push(entity, timers, equipment);
        let (block, lane) = self.store.lane_mut(slot);
        block.pose.set(lane, &submarine.pose);
        let depth = (submarine.pose.position.y - origin.y).clamp(-DEEPEST_HOME, DEEPEST_HOME);
        block.route.home.set(lane, origin + Vec3::Y * depth);
        block.route.angle.0[lane] = unit(key, 1) * TAU;
        block.route.skew.0[lane] = unit(key, 2) * TAU;
        self.configure(slot, submarine, time);
    }

    pub fn speed(&self, slot: usize) -> f32 {
        let (block, lane) = self.store.lane(slot);
        block.speed.0[lane]
    }

    pub fn velocity(&self, slot: usize) -> Vec3 {
        let (block, lane) = self.store.lane(slot);
        block.pose.forward.get(lane) * block.speed.0[lane] + block.slide.get(lane)
    }

    /// The rate of each nozzle, if the speed has changed since the last call.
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

    /// Lists the shots that are due by `time`, in the order in which their submarines were added. Each
    /// timer keeps its remainder, so the rate of fire does not depend on the steps.
    pub fn take_shots(&mut self, time: f64, shots: &mut Vec<DueShot>) -> Result<()> {
        let mut outcome = Ok(());
        shots.reserve(self.store.len());
        for slot in 0..self.store.len() {
            while self.store.hot[slot].next_shot <= time {
                let Equipment { fire_interval, serial, .. } = self.store.cold[slot];
                outcome = outcome.and_then(|()| Ok(shots.try_reserve(1)?));
                let has_room = shots.len() < MAX_TORPEDOES && outcome.is_ok();
                let earliest = if has_room { time - 2.0 * MAX_STEP } else { time };
                let due = self.store.hot[slot].next_shot.max(earliest);
                let interval = f64::from(fire_interval).max(SHORTEST_FIRE_INTERVAL);
                let fires = fire_interval > 0.0;
                self.store.hot[slot].next_shot = if fires { due + interval } else { f64::MAX };
                if fires && has_room && self.has_autopilot(slot) {
                    shots.push(DueShot { submarine: self.store.owners()[slot], due, serial });
                }
            }
        }
        shots.sort_unstable_by_key(|shot| (shot.serial, shot.due.to_bits()));
        outcome
    }

    pub fn set_racks(&mut self, slot: usize, racks: Vec<Rack>) {
        self.store.cold[slot].racks = racks;
        self.store.cold[slot].next_rack = 0;
        self.store.hot[slot].next_reload = f64::MAX;
    }

    /// Records a shot from a rack, fired at `due`. It is now `time`.
    pub fn empty_rack(&mut self, slot: usize, rack: usize, due: f64, time: f64) {
        let timers = &mut self.store.hot[slot];
        let equipment = &mut self.store.cold[slot];
        equipment.next_rack = (rack + 1) % equipment.racks.len();
        equipment.ammunition = equipment.ammunition.map(|left| left.saturating_sub(1));
        let ready_at = due + f64::from(equipment.reload);
        equipment.racks[rack].ready_at = ready_at;
        equipment.racks[rack].is_empty = ready_at > time;
        if ready_at > time {
            timers.next_reload = timers.next_reload.min(ready_at);
        }
    }

    /// Reloads the racks that are ready by `time`. `show` gets the [loads](Equipment::loads) of each
    /// submarine that has one.
    pub fn reload(&mut self, time: f64, mut show: impl FnMut(Entity, bool)) {
        let all = self.store.hot.iter_mut().zip(&mut self.store.cold);
        let time = time + TIME_TOLERANCE;
        for (timers, equipment) in all.filter(|(timers, _)| timers.next_reload <= time) {
            equipment.racks.iter_mut().for_each(|rack| rack.is_empty &= rack.ready_at > time);
            equipment.loads().for_each(|(hardpoint, is_loaded)| show(hardpoint, is_loaded));
            timers.next_reload = equipment.next_reload();
        }
    }

    /// Makes the next step set every wake's rate again.
    pub fn forget_wake_rates(&mut self) {
        self.store.hot.iter_mut().for_each(|timers| timers.wake_speed = f32::NAN);
    }

    pub fn place(&mut self, slot: usize, pose: &Pose) {
        let (block, lane) = self.store.lane_mut(slot);
        block.pose.set(lane, pose);
        block.residual.set(lane, Vec3::ZERO);
    }

    pub fn advance(
        &mut self,
        tasks: &Tasks,
        duration: f32,
        depths: Depths,
        terrain: Option<&Terrain>,
    ) {
        tasks.for_each(&mut self.store.blocks[..], BLOCKS_PER_TASK, |_, blocks| {
            dispatch!(tasks.backend, lanes => for block in blocks {
                advance(lanes, block, duration, depths, terrain);
            });
        });
    }

    /// About how far from its position at the end of a substep a hull can have touched something.
    pub fn typical_reach(&self, slot: usize, duration: f32) -> f32 {
        let (block, lane) = self.store.lane(slot);
        1.01 * self.speed(slot).abs() * duration + block.collision_radius.0[lane] + 1.01 * CLEAR
    }

    /// Moves the hulls that have just entered solids or the terrain back onto their surfaces, and notes
    /// their bumps.
    pub fn slide(&mut self, tasks: &Tasks, walls: &HullWalls<'_>) {
        let StoreParts { blocks, cold, owners, .. } = self.store.parts_mut();
        let bumps = &self.bumps;
        tasks.for_each((blocks, Chunked::<_, BLOCK>(cold)), BLOCKS_PER_TASK, |first, (blocks, Chunked(cold))| {
            let items = blocks.iter_mut().zip(cold.chunks_mut(BLOCK)).zip(owners[first * BLOCK..].chunks(BLOCK));
            let mut stack = SearchStack::default();
            dispatch!(tasks.backend, lanes => for ((block, cold), hulls) in items {
                for lane in iter_set_bits(walls.candidate_lanes(lanes, block) & ((1 << cold.len()) - 1)) {
                    let Equipment { serial, touching, .. } = &mut cold[lane];
                    let bumper = Bumper { entity: hulls[lane], serial: *serial, touching };
                    slide_one(block, lane, bumper, walls, bumps, &mut stack);
                }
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
}
