//! The fields of a step, and which of them act on a page or on one bubble.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::OnceLock;

use glam::Vec3;
use smallvec::SmallVec;

use super::field::LocalFlow;
use crate::collision::BoxTree;
use crate::definition::Field;
use crate::lanes::{Aabb, BLOCK, Column3, Lanes, Portable, V3};
use crate::pose::Movement;

/// A page that reaches no more fields than this applies each to all its bubbles.
const FEW: usize = 24;
/// The strengths of this many fields are simply added up, whether or not the fields overlap.
const VERY_FEW: usize = 4;

/// A field over a step, through which it moves in a straight line.
#[derive(Clone, Copy)]
pub(crate) struct MovingField {
    /// The field at the end of the step.
    flow: LocalFlow,
    motion: Vec3,
    first_up: Vec3,
    /// The radius of a sphere, midway along the path, that holds the field throughout the step.
    reach: f32,
    /// Fields are summed in this order.
    order: u64,
}

impl MovingField {
    /// `parent` is the movement of the entity that the field rides on.
    pub fn new(field: &Field, parent: &Movement, order: u64) -> Self {
        let [from, to] = [&parent.from, &parent.to].map(|pose| pose.transform_point(field.offset));
        let flow = LocalFlow::new(field, to, parent.to.up);
        let rounding = 1e-3 + 4e-6 * to.abs().max_element();
        let reach = 1.001 * flow.range + V3::from(to - from).length() / 2.0 + rounding;
        Self { flow, motion: to - from, first_up: parent.from.up, reach, order }
    }

    fn at(&self, fraction: f32) -> LocalFlow {
        let up = V3::from(self.first_up).lerp(self.flow.up.into(), fraction);
        let mut flow = self.flow;
        flow.centre -= self.motion * (1.0 - fraction);
        flow.up = up.normalize_or(1e-6, flow.up.into()).into();
        flow
    }

    #[inline(always)]
    fn middle(&self) -> Vec3 {
        self.flow.centre - self.motion * 0.5
    }

    fn bounds(&self) -> Aabb {
        Aabb::around(self.middle(), Vec3::splat(self.reach))
    }

    #[inline(always)]
    fn touches(&self, bounds: &Aabb) -> bool {
        let nearest = self.middle().max(bounds.min).min(bounds.max);
        V3::from(nearest - self.middle()).length_squared() <= self.reach * self.reach
    }
}

/// Bounds on the sums of [`LocalFlow::change_rate`] and of [`LocalFlow::top_speed`] at one place.
#[derive(Clone, Copy, Default)]
pub(crate) struct Strength {
    pub change_rate: f32,
    pub top_speed: f32,
}

/// The most that fields pile up anywhere.
#[derive(Clone, Copy)]
struct Crowding {
    count: usize,
    strength: Strength,
}

/// The fields that a page can reach.
#[derive(Default)]
pub(crate) struct NearFields {
    /// Their indices, in order. Empty if they are scattered.
    found: SmallVec<[u32; 128]>,
    /// Whether there are many more of them than act on any one bubble, so that each looks up its own.
    pub are_scattered: bool,
}

impl NearFields {
    pub fn is_empty(&self) -> bool {
        self.found.is_empty() && !self.are_scattered
    }
}

#[derive(Default)]
pub(crate) struct FieldSet {
    list: Vec<MovingField>,
    boxes: BoxTree,
    /// Worked out only in a step in which a page reaches several fields.
    crowding: OnceLock<Crowding>,
}

impl FieldSet {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// Takes the fields of a new step, and leaves that list empty.
    pub fn replace(&mut self, fields: &mut Vec<MovingField>) {
        if self.list.is_empty() && fields.is_empty() {
            return;
        }
        self.list.clear();
        self.list.append(fields);
        self.list.sort_unstable_by_key(|field| field.order);
        self.boxes.fill(self.list.iter().map(MovingField::bounds).zip(0..));
        self.crowding.take();
    }

    #[inline(always)]
    fn each_in<L: Lanes>(
        &self,
        lanes: L,
        bounds: &Aabb,
        mut visit: impl FnMut(usize) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.boxes.each_in(
            lanes,
            bounds,
            #[inline(always)]
            |index| {
                if self.list[index].touches(bounds) { visit(index) } else { Continue(()) }
            },
        )
    }

    pub fn any_reaches(&self, bounds: &Aabb) -> bool {
        self.each_in(Portable, bounds, |_| Break(())).is_break()
    }

    /// Finds the fields that a box reaches.
    pub fn find(&self, bounds: &Aabb, near: &mut NearFields) {
        let mut list_up_to = |most: usize| {
            near.found.clear();
            self.each_in(Portable, bounds, |index| {
                near.found.push(index as u32);
                if near.found.len() > most { Break(()) } else { Continue(()) }
            })
        };
        near.are_scattered = list_up_to(FEW).is_break() && {
            let worth_listing = 4 * self.crowding().count;
            worth_listing <= FEW || list_up_to(worth_listing).is_break()
        };
        if near.are_scattered {
            near.found.clear();
        }
        near.found.sort_unstable();
    }

    pub fn strength(&self, near: &NearFields) -> Strength {
        if near.are_scattered {
            return self.crowding().strength;
        }
        let mut sum = Strength::default();
        for flow in near.found.iter().map(|&index| &self.list[index as usize].flow) {
            sum.change_rate += flow.change_rate();
            sum.top_speed += flow.top_speed();
        }
        if near.found.len() > VERY_FEW {
            let most = self.crowding().strength;
            sum.change_rate = sum.change_rate.min(most.change_rate);
            sum.top_speed = sum.top_speed.min(most.top_speed);
        }
        sum
    }

    /// Every field at a place overlaps the smallest one there. So it is enough to add up, for each field,
    /// those that overlap it and are no smaller.
    fn crowding(&self) -> &Crowding {
        // Whole numbers add up to the same in any order.
        const UNITS: f32 = 1024.0;
        let units = |value: f32| (value * UNITS) as u128 + 1;
        self.crowding.get_or_init(|| {
            let mut most = [0; 3];
            let mut visits_left = 256 * self.list.len();
            for field in &self.list {
                let mut sums = [0; 3];
                let search = self.each_in(Portable, &field.bounds(), |index| {
                    let MovingField { flow, reach, .. } = &self.list[index];
                    if *reach >= field.reach {
                        let terms = [1, units(flow.change_rate()), units(flow.top_speed())];
                        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
                    }
                    visits_left -= 1;
                    if visits_left == 0 { Break(()) } else { Continue(()) }
                });
                if search.is_break() {
                    let strength = Strength { change_rate: f32::MAX, top_speed: f32::MAX };
                    return Crowding { count: self.list.len(), strength };
                }
                most.iter_mut().zip(sums).for_each(|(most, sum)| *most = sum.max(*most));
            }
            let [count, change_rate, top_speed] = most;
            let [change_rate, top_speed] = [change_rate, top_speed].map(|sum| sum as f32 / UNITS);
            Crowding { count: count as usize, strength: Strength { change_rate, top_speed } }
        })
    }

    /// The listed fields, as they are at a fraction of the step.
    pub fn flows<'a>(
        &'a self,
        near: &'a NearFields,
        fraction: f32,
    ) -> impl Iterator<Item = LocalFlow> {
        near.found.iter().map(move |&index| self.list[index as usize].at(fraction))
    }

    /// Adds to `velocities` the flow of whatever fields are at each of `places`, at a fraction of the step.
    #[inline(always)]
    pub fn add_scattered<L: Lanes>(
        &self,
        lanes: L,
        fraction: f32,
        places: &[Column3],
        velocities: &mut [Column3],
    ) {
        let mut found = SmallVec::<[u32; 128]>::new();
        for (places, velocities) in places.iter().zip(velocities) {
            for lane in 0..BLOCK {
                let place = places.get(lane);
                found.clear();
                let _ = self.each_in(
                    lanes,
                    &Aabb::point(place),
                    #[inline(always)]
                    |index| {
                        found.push(index as u32);
                        Continue(())
                    },
                );
                found.sort_unstable();
                for &index in &found {
                    let flow = self.list[index as usize].at(fraction);
                    velocities.translate(lane, flow.velocity_at(V3::from(place)).into());
                }
            }
        }
    }
}
