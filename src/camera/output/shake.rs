//! Jolts, and how far they move a camera as their sound reaches it.

use std::cell::RefCell;
use std::f32::consts::TAU;

use glam::Vec3;
use hecs::Entity;
use smallvec::SmallVec;

use crate::collision::{BroadPhase, SearchStack, Sphere};
use crate::lanes::{
    BLOCK, Column, Column3, Float, Group, Lanes, Mask, Portable, ROUNDER, V3, apart, sin_cos,
};
use crate::limits::MAX_JOLTS;
use crate::pose::Pose;
use crate::random::unit;
use crate::state::state;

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
/// With more jolts than this, each camera looks them up in a tree. Below it, a byte can name one.
const MOST_JOLTS_IN_SLABS: usize = 256;

/// With more jolts than this, each camera finds those that are near by its slabs.
const MOST_JOLTS_WITHOUT_SLABS: usize = 8;
/// The width of a slab in metres, and the number after which they repeat.
const SLAB_WIDTH: f32 = 32.0;
const SLABS: usize = 64;

/// The number of the slab that holds a coordinate, in the low bits.
#[inline(always)]
fn slab<F: Float>(coordinate: F) -> F {
    (coordinate * SLAB_WIDTH.recip()).within(-4e6, 4e6) + ROUNDER
}

#[derive(Clone, Copy)]
pub(in crate::camera) struct Jolt {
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
    pub(in crate::camera) live: Vec<Jolt>,
    /// How many jolts the user has asked for.
    pub asked: u64,
    ranges: BroadPhase,
    /// A row for each live jolt: its position and age; its first axis and amplitude; and its second axis.
    rows: [Vec<[f32; 4]>; 3],
    /// For each 64 jolts, and each slab across X and then across Z, a bit for each that reaches the slab.
    slabs: Vec<[[u64; SLABS]; 2]>,
}

state!(Jolts { live, asked } scratch { ranges, rows, slabs });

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
            self.live.reserve(MOST_JOLTS_IN_SLABS.saturating_sub(self.live.len()));
            self.live.push(Jolt { time, position, strength, axes });
        }
    }

    pub(in crate::camera) fn translate(&mut self, by: Vec3) {
        self.live.iter_mut().for_each(|jolt| jolt.position += by);
    }

    /// Drops the jolts that no camera can feel from `time` on.
    pub fn expire(&mut self, time: f64) {
        self.live.retain(|jolt| time - jolt.time < f64::from(DURATION + RANGE / SPEED_OF_SOUND));
    }

    /// Prepares for [`shake`](Self::shake) at `time`.
    pub(in crate::camera) fn prepare(&mut self, time: f64) {
        for rows in &mut self.rows {
            rows.clear();
            rows.reserve(self.live.capacity());
        }
        for jolt in &self.live {
            self.rows[0].push(jolt.position.extend((time - jolt.time) as f32).into());
            self.rows[1].push(jolt.axes[0].extend(AMPLITUDE * jolt.strength).into());
            self.rows[2].push(jolt.axes[1].extend(0.0).into());
        }
        let are_many = self.live.len() > MOST_JOLTS_IN_SLABS;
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
                signature: 1.0,
                team: 0,
                is_rider: false,
            }
        });
        self.ranges.refill().extend(ranges);
        self.slabs.clear();
        self.slabs.reserve(self.live.capacity().min(MOST_JOLTS_IN_SLABS) / 64);
        for jolts in self
            .live
            .chunks(64)
            .take_while(|_| !are_many && self.live.len() > MOST_JOLTS_WITHOUT_SLABS)
        {
            let mut slabs = [[0; SLABS]; 2];
            for (bit, jolt) in jolts.iter().enumerate() {
                for (slabs, centre) in slabs.iter_mut().zip([jolt.position.x, jolt.position.z]) {
                    let [first, last] = [centre - 1.01 * RANGE, centre + 1.01 * RANGE]
                        .map(|end| f32::to_bits(slab(end)));
                    (first..=last).for_each(|slab| slabs[slab as usize % SLABS] |= 1 << bit);
                }
            }
            self.slabs.push(slabs);
        }
    }

    /// How far the jolts move cameras with these positions and gains. Each camera sums those in its range
    /// from the oldest on, so its neighbours cannot change its result.
    #[inline(always)]
    pub(in crate::camera) fn shake<L: Lanes>(
        &self,
        lanes: L,
        positions: &Column3,
        gains: &Column,
    ) -> Column3 {
        let mut moves = Column3::default();
        if self.live.len() > MOST_JOLTS_IN_SLABS {
            for lane in (0..BLOCK).filter(|&lane| gains.0[lane] > 0.0) {
                moves.set(
                    lane,
                    limited(self.sum_of_near(positions.get(lane)), gains.0[lane]).into(),
                );
            }
            return moves;
        }
        let lanes = lanes.whole();
        apart!(lanes, {
            self.sum_all(lanes, positions, gains, &mut moves);
            for at in Group::all(lanes) {
                let sum = at.load3(&moves);
                at.store3(&mut moves, limited(sum, at.load(gains)));
            }
        });
        moves
    }

    /// Few jolts are in range of any one camera. So the pairs of a camera and a jolt in its range are listed
    /// first, and then worked out in full vectors.
    #[inline(always)]
    fn sum_all<L: Lanes>(&self, lanes: L, positions: &Column3, gains: &Column, sums: &mut Column3) {
        if self.slabs.is_empty() {
            let mut pairs = [(0, 0); BLOCK * MOST_JOLTS_WITHOUT_SLABS];
            let mut count = 0;
            for (jolt, source) in (0..).zip(&self.rows[0]) {
                let mut near = 0;
                for at in Group::all(lanes) {
                    let offset = at.load3(positions) - V3::splat(lanes, Vec3::from_slice(source));
                    near |= (offset.length_squared().below(RANGE * RANGE)
                        & at.load(gains).above(0.0))
                    .to_bitmask()
                        << at.first();
                }
                // Writing every lane, and keeping only some, spares a branch that cannot be predicted.
                for lane in 0..BLOCK {
                    pairs[count % pairs.len()] = (lane as u8, jolt);
                    count += (near >> lane & 1) as usize;
                }
            }
            return self.add_swings(lanes, &pairs[..count], positions, sums);
        }
        let mut places = [Column::default(); 2];
        for at in Group::all(lanes) {
            at.store(&mut places[0], slab(at.load(&positions.0[0])));
            at.store(&mut places[1], slab(at.load(&positions.0[2])));
        }
        let mut pairs = [(0_u8, 0_u8); BLOCK * 64 + 1];
        for (first, [across_x, across_z]) in (0..).step_by(64).zip(&self.slabs) {
            let mut count = 0;
            for lane in (0..BLOCK).filter(|&lane| gains.0[lane] > 0.0) {
                let [x, z] =
                    places.each_ref().map(|place| place.0[lane].to_bits() as usize % SLABS);
                let mut near = across_x[x] & across_z[z];
                while near != 0 {
                    let jolt = first + near.trailing_zeros() as usize;
                    near &= near - 1;
                    pairs[count] = (lane as u8, jolt as u8);
                    let offset =
                        V3::from(positions.get(lane) - Vec3::from_slice(&self.rows[0][jolt]));
                    count += usize::from(offset.length_squared() < RANGE * RANGE);
                }
            }
            self.add_swings(lanes, &pairs[..count], positions, sums);
        }
    }

    /// Each pair is a lane and a jolt.
    #[inline(always)]
    fn add_swings<L: Lanes>(
        &self,
        lanes: L,
        pairs: &[(u8, u8)],
        positions: &Column3,
        sums: &mut Column3,
    ) {
        for pairs in pairs.chunks(BLOCK) {
            let mut places = Column3::default();
            let mut jolts = Column::default();
            for (index, &(lane, jolt)) in (0..BLOCK).zip(pairs) {
                places.set(index, positions.get(usize::from(lane) % BLOCK));
                jolts.0[index] = f32::from_bits(jolt.into());
            }
            for at in Group::all(lanes) {
                let [sources, first_axes, second_axes] = &self.rows;
                let rows = [
                    at.gather(sources, &jolts),
                    at.gather(first_axes, &jolts),
                    at.gather(second_axes, &jolts),
                ];
                let swing = swing(at.load3(&places), rows);
                at.store3(&mut places, swing);
            }
            for (index, &(lane, _)) in (0..BLOCK).zip(pairs) {
                sums.translate(usize::from(lane) % BLOCK, places.get(index));
            }
        }
    }

    #[inline(never)]
    fn sum_of_near(&self, position: Vec3) -> V3<f32> {
        let near = RefCell::new(SmallVec::<[usize; 64]>::new());
        self.ranges.each_within(Portable, position, 0.0, &mut SearchStack::default(), |index| {
            near.borrow_mut().push(index)
        });
        let mut near = near.into_inner();
        near.sort_unstable();
        let rows_of = |index: usize| self.rows.each_ref().map(|rows| rows[index]);
        near.into_iter()
            .fold(Vec3::ZERO.into(), |sum, index| sum + swing(position.into(), rows_of(index)))
    }
}

/// How far one jolt moves a camera. It is exactly zero out of range.
#[inline(always)]
fn swing<F: Float>(position: V3<F>, [[x, y, z, age], first, second]: [[F; 4]; 3]) -> V3<F> {
    let distance = (position - V3::new(x, y, z)).length().at_most(RANGE);
    let age = (age - distance * SPEED_OF_SOUND.recip()).within(0.0, DURATION);
    let near = (-distance + RANGE) * RANGE.recip();
    let left = (-age + DURATION) * DURATION.recip();
    let falloff = near * near * (near * -2.0 + 3.0);
    let swing = sin_cos(age * (TAU * SWING_RATE)).0 * left * left * falloff * first[3];
    let (sin, cos) = sin_cos(age * (TAU * TURN_RATE));
    (V3::new(first[0], first[1], first[2]) * cos + V3::new(second[0], second[1], second[2]) * sin)
        * swing
}

#[inline(always)]
fn limited<F: Float>(sum: V3<F>, gain: F) -> V3<F> {
    sum * (gain * (sum.length().at_least(GREATEST_SHAKE).recip() * GREATEST_SHAKE))
}
