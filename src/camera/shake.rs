//! The last part of the output stage: shaking cameras as the sound of a jolt reaches them.

use std::cell::RefCell;
use std::f32::consts::TAU;

use glam::Vec3;
use hecs::Entity;
use smallvec::SmallVec;

use super::block::CameraBlock;
use crate::collision::{BroadPhase, SearchStack, Sphere};
use crate::lanes::{BLOCK, Float, Group, Lanes, Mask, V3, dispatch, sin_cos};
use crate::limits::MAX_JOLTS;
use crate::pose::Pose;
use crate::random::unit;
use crate::state::state;
use crate::tasks::Tasks;

const BLOCKS_PER_TASK: usize = 64;
/// In m/s.
const SPEED_OF_SOUND: f32 = 1500.0;
/// In metres: the amplitude at the source, and the distance at which it has fallen to nothing.
const AMPLITUDE: f32 = 0.3;
const RANGE: f32 = 100.0;
/// In seconds. With the sound's travel time over the range, a jolt is over within one second.
const DURATION: f32 = 0.9;
/// In Hz: how fast a camera swings, and how fast the direction of the swing turns.
const SWING_RATE: f32 = 9.0;
const TURN_RATE: f32 = 1.7;
/// The most that jolts together move a camera, in metres for a gain of 1.
const GREATEST_SHAKE: f32 = 3.0;
/// With more jolts than this, each camera looks up those in its range.
const MOST_JOLTS_TRIED_BY_ALL: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Jolt {
    pub time: f64,
    pub position: Vec3,
    pub strength: f32,
    /// Two unit vectors at right angles, in whose plane cameras shake.
    pub axes: [Vec3; 2],
}

state!(Jolt { time, position, strength, axes });

#[derive(Default)]
pub(crate) struct Jolts {
    /// The jolts that can still be felt, oldest first.
    pub(super) live: Vec<Jolt>,
    /// How many jolts the user has asked for.
    pub asked: u64,
    ranges: BroadPhase,
}

state!(Jolts { live, asked } scratch { ranges });

impl Jolts {
    pub fn is_full(&self) -> bool {
        self.live.len() >= MAX_JOLTS
    }

    /// Adds a jolt. `key` is its random seed.
    pub fn add(&mut self, time: f64, position: Vec3, strength: f32, key: u64) {
        let random = |first: u64| Vec3::from([0, 1, 2].map(|axis| unit(key, first + axis) - 0.5));
        let axes = Pose::default().facing(random(0), random(3));
        let axes = if axes.is_usable() { [axes.forward, axes.up] } else { [Vec3::X, Vec3::Y] };
        if !self.is_full() {
            // Room for an ordinary fight, so that a steady one does not allocate.
            self.live.reserve(MOST_JOLTS_TRIED_BY_ALL.saturating_sub(self.live.len()));
            self.live.push(Jolt { time, position, strength, axes });
        }
    }

    pub(super) fn translate(&mut self, by: Vec3) {
        self.live.iter_mut().for_each(|jolt| jolt.position += by);
    }

    /// Drops the jolts that no camera can feel from `time` on.
    pub fn expire(&mut self, time: f64) {
        self.live.retain(|jolt| time - jolt.time < f64::from(DURATION + RANGE / SPEED_OF_SOUND));
    }

    /// Moves what the cameras show by what they feel at `time`.
    pub(super) fn shake(&mut self, tasks: &Tasks, blocks: &mut [CameraBlock], time: f64) {
        if self.live.is_empty() {
            return;
        }
        let are_many = self.live.len() > MOST_JOLTS_TRIED_BY_ALL;
        let ranges = (0..).zip(self.live.iter().filter(|_| are_many)).map(|(seniority, jolt)| {
            let entity = Entity::DANGLING;
            let centre = jolt.position;
            let motion = Vec3::ZERO;
            Sphere {
                entity,
                seniority,
                centre,
                radius: 1.01 * RANGE,
                motion,
                team: 0,
                is_rider: false,
            }
        });
        self.ranges.refill().extend(ranges);
        let this = &*self;
        tasks.for_each(blocks, BLOCKS_PER_TASK, |_, blocks| {
            let mut stack = SearchStack::default();
            dispatch!(tasks.backend, lanes => for block in blocks {
                if are_many {
                    this.shake_each(lanes, block, time, &mut stack);
                } else {
                    for at in Group::all(lanes) {
                        shake(at, block, &mut this.live.iter(), time);
                    }
                }
            });
        });
    }

    #[inline(always)]
    fn shake_each<L: Lanes>(
        &self,
        lanes: L,
        block: &mut CameraBlock,
        time: f64,
        stack: &mut SearchStack,
    ) {
        for lane in 0..BLOCK {
            if block.direction.shake_gain.0[lane] > 0.0 {
                let near = RefCell::new(SmallVec::<[usize; 64]>::new());
                let position = block.pose.position.get(lane);
                self.ranges.each_within(lanes, position, 0.0, stack, |index| {
                    near.borrow_mut().push(index)
                });
                // Jolts out of range would each add exactly zero, so the sum is the same as over
                // all jolts.
                let mut near = near.into_inner();
                near.sort_unstable();
                shake(
                    Group::single(lane),
                    block,
                    &mut near.iter().map(|&index| &self.live[index]),
                    time,
                );
            }
        }
    }
}

#[inline(always)]
fn shake<'a, L: Lanes>(
    at: Group<L>,
    block: &mut CameraBlock,
    jolts: &mut impl Iterator<Item = &'a Jolt>,
    time: f64,
) {
    let gain = at.load(&block.direction.shake_gain);
    let position = at.load3(&block.pose.position);
    if !gain.above(0.0).any() {
        return;
    }
    let mut sum = V3::splat(at.lanes, Vec3::ZERO);
    for jolt in jolts {
        let squared = (position - V3::splat(at.lanes, jolt.position)).length_squared();
        if !squared.below(RANGE * RANGE).any() {
            continue;
        }
        let distance = squared.sqrt().at_most(RANGE);
        let age = (at.splat((time - jolt.time) as f32) - distance * SPEED_OF_SOUND.recip())
            .within(0.0, DURATION);
        let near = (-distance + RANGE) * RANGE.recip();
        let left = (-age + DURATION) * DURATION.recip();
        let falloff = near * near * (near * -2.0 + 3.0);
        let swing = sin_cos(age * (TAU * SWING_RATE)).0
            * left
            * left
            * falloff
            * (AMPLITUDE * jolt.strength);
        let (sin, cos) = sin_cos(age * (TAU * TURN_RATE));
        let way = V3::splat(at.lanes, jolt.axes[0]) * cos + V3::splat(at.lanes, jolt.axes[1]) * sin;
        sum = sum + way * swing;
    }
    let cut = sum.length_squared().sqrt().at_least(GREATEST_SHAKE).recip() * GREATEST_SHAKE;
    at.store3(&mut block.pose.position, position + sum * (gain * cut));
}
