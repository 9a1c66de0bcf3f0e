//! The fields and solids of a step, and which of them a page can reach.

use glam::Vec3;
use hecs::Entity;
use smallvec::SmallVec;

use super::contact::{Obstacle, Wall};
use super::field::LocalFlow;
use crate::collision::{BroadPhase, PlacedSolid, SearchStack, Sphere};
use crate::definition::{Field, Water};
use crate::lanes::{Aabb, Lanes, V3};
use crate::pose::Movement;

/// With no more fields and solids than this, testing each is faster than a tree.
const FEW: usize = 16;

/// A field over a step, through which it moves in a straight line.
#[derive(Clone, Copy)]
pub(crate) struct MovingField {
    /// The field at the end of the step.
    flow: LocalFlow,
    motion: Vec3,
    first_up: Vec3,
    /// Fields are summed in this order.
    order: u64,
}

impl MovingField {
    /// `parent` is the movement of the entity that the field rides on.
    pub fn new(field: &Field, parent: &Movement, order: u64) -> Self {
        let [from, to] = [&parent.from, &parent.to].map(|pose| pose.transform_point(field.offset));
        let flow = LocalFlow::new(field, to, parent.to.up);
        Self { flow, motion: to - from, first_up: parent.from.up, order }
    }

    fn at(&self, fraction: f32) -> LocalFlow {
        let up = V3::from(self.first_up).lerp(self.flow.up.into(), fraction);
        let mut flow = self.flow;
        flow.centre -= self.motion * (1.0 - fraction);
        flow.up = up.normalize_or(1e-6, flow.up.into()).into();
        flow
    }
}

/// A solid over a step.
#[derive(Clone, Copy)]
pub(crate) struct MovingSolid {
    pub solid: PlacedSolid,
    pub movement: Movement,
    /// The nearest solid that this one rides on.
    pub carrier: Option<Entity>,
}

#[derive(Default)]
pub(crate) struct Influences {
    fields: Vec<MovingField>,
    pub(in crate::bubble) solids: Vec<MovingSolid>,
    /// The height of the seabed, if it is solid.
    pub(in crate::bubble) seabed: Option<f32>,
    /// A sphere round the whole path of each field, and then of each solid.
    bounds: BroadPhase,
    /// A box around all those spheres.
    extent: Aabb,
    /// Each solid that rides on another, with that other, in order.
    carriers: Vec<(Entity, Entity)>,
}

/// The fields and solids that one page can reach, in the order that they are applied.
#[derive(Default)]
pub(crate) struct Neighbours {
    /// Indices into [`Influences::bounds`].
    found: SmallVec<[u32; 128]>,
    has_seabed: bool,
    stack: SearchStack,
}

impl Neighbours {
    pub fn is_empty(&self) -> bool {
        self.found.is_empty() && !self.has_seabed
    }
}

/// The part of a step that a page is being moved through.
#[derive(Clone, Copy)]
pub(crate) struct Interval {
    /// The start and the end, as fractions of the step.
    pub from: f32,
    pub to: f32,
    /// In seconds.
    pub duration: f32,
}

impl Clone for Influences {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, other: &Self) {
        self.fields.clone_from(&other.fields);
        self.solids.clone_from(&other.solids);
        self.seabed = other.seabed;
        self.index();
    }
}

impl Influences {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.bounds.spheres().is_empty() && self.seabed.is_none()
    }

    /// Takes the fields and solids of a new step, and leaves those lists empty.
    pub fn replace(
        &mut self,
        fields: &mut Vec<MovingField>,
        solids: &mut Vec<MovingSolid>,
        water: &Water,
    ) {
        self.fields.clear();
        self.fields.append(fields);
        self.solids.clear();
        self.solids.append(solids);
        self.seabed = if water.solid_seabed { water.seabed } else { None };
        self.index();
    }

    /// Sorts and indexes the fields and solids, after the lists have changed.
    pub(in crate::bubble) fn index(&mut self) {
        self.fields.sort_unstable_by_key(|field| field.order);
        self.solids.sort_unstable_by_key(|moving| moving.solid.seniority);
        self.carriers.clear();
        self.carriers.extend(
            self.solids.iter().filter_map(|rider| Some((rider.solid.entity, rider.carrier?))),
        );
        self.carriers.sort_unstable();
        let fields = self
            .fields
            .iter()
            .map(|field| swept(field.flow.centre, field.motion, field.flow.range));
        let solids = self.solids.iter().map(
            |MovingSolid { solid, movement: Movement { from, to }, .. }| {
                swept(to.position, to.position - from.position, solid.bounding_radius())
            },
        );
        let spheres = self.bounds.refill();
        spheres.extend(fields.chain(solids));
        let boxes =
            spheres.iter().map(|sphere| Aabb::around(sphere.centre, Vec3::splat(sphere.radius)));
        self.extent = boxes.fold(Aabb::EMPTY, Aabb::union);
    }

    /// Moves the solids. Only packing reads the influences before the next step, and it reads no
    /// fields.
    pub fn translate(&mut self, by: Vec3) {
        for MovingSolid { movement: Movement { from, to }, .. } in &mut self.solids {
            from.position += by;
            to.position += by;
        }
        self.seabed = self.seabed.map(|height| height + by.y);
        self.index();
    }

    /// A quick test that is true for every box that reaches a field or a solid, and for some
    /// others.
    #[inline(always)]
    pub(crate) fn may_reach(&self, bounds: &Aabb) -> bool {
        let spheres = self.bounds.spheres();
        self.seabed.is_some_and(|height| bounds.min.y <= height)
            || self.extent.overlaps(bounds)
                && (spheres.len() > FEW || spheres.iter().any(|sphere| touches(sphere, bounds)))
    }

    /// Lists what a box reaches; with `with_solids` false, fields alone.
    #[inline(always)]
    pub(crate) fn find<L: Lanes>(
        &self,
        lanes: L,
        bounds: &Aabb,
        with_solids: bool,
        near: &mut Neighbours,
    ) {
        let spheres = self.bounds.spheres();
        let wanted = if with_solids { spheres.len() } else { self.fields.len() };
        near.has_seabed = with_solids && self.seabed.is_some_and(|height| bounds.min.y <= height);
        near.found.clear();
        let found = std::cell::RefCell::new(&mut near.found);
        let visit = |index: usize| {
            if index < wanted && touches(&spheres[index], bounds) {
                found.borrow_mut().push(index as u32);
            }
        };
        if spheres.len() <= FEW {
            (0..wanted).for_each(visit);
        } else if self.extent.overlaps(bounds) {
            let Aabb { min, max } = bounds.intersection(&self.extent);
            let radius = 0.501 * V3::from(max - min).length_squared().sqrt() + rounding(max);
            self.bounds.each_within(lanes, (min + max) * 0.5, radius, &mut near.stack, visit);
            near.found.sort_unstable();
        }
    }

    fn near_fields<'a>(&'a self, near: &'a Neighbours) -> impl Iterator<Item = &'a MovingField> {
        near.found.iter().map_while(|&index| self.fields.get(index as usize))
    }

    /// The sums of [`LocalFlow::top_speed`], and of [`LocalFlow::change_rate`], over the fields nearby.
    pub(crate) fn top_speed(&self, near: &Neighbours) -> f32 {
        self.near_fields(near).map(|field| field.flow.top_speed()).fold(0.0, |sum, one| sum + one)
    }

    pub(crate) fn change_rate(&self, near: &Neighbours) -> f32 {
        self.near_fields(near).map(|field| field.flow.change_rate()).fold(0.0, |sum, one| sum + one)
    }

    /// The fields nearby, as they are midway through an interval.
    pub(crate) fn flows<'a>(
        &'a self,
        near: &'a Neighbours,
        interval: Interval,
    ) -> impl Iterator<Item = LocalFlow> {
        self.near_fields(near).map(move |field| field.at((interval.from + interval.to) / 2.0))
    }

    /// The solids nearby, as they are at the end of an interval, for bubbles that come out of
    /// `source_solid`.
    pub(crate) fn obstacles<'a>(
        &'a self,
        near: &'a Neighbours,
        interval: Interval,
        source_solid: Option<Entity>,
    ) -> impl Iterator<Item = Obstacle> {
        let carrier = |rider: &Entity| {
            let index = self.carriers.binary_search_by_key(rider, |(rider, _)| *rider).ok()?;
            Some(self.carriers[index].1)
        };
        let solids =
            near.found.iter().filter_map(|&index| (index as usize).checked_sub(self.fields.len()));
        let solids = solids.map(move |index| {
            let MovingSolid { solid, movement, .. } = &self.solids[index];
            let is_source =
                std::iter::successors(source_solid, carrier).any(|entity| entity == solid.entity);
            let path = Movement { from: movement.at(interval.from), to: movement.at(interval.to) };
            Obstacle::moving(solid, &path, interval.duration, is_source)
        });
        let seabed = if near.has_seabed { self.seabed } else { None };
        solids.chain(seabed.map(|height| Obstacle::still(Wall::Seabed { height })))
    }
}

/// A sphere around the whole path of a ball that has moved by `motion` to `end`.
fn swept(end: Vec3, motion: Vec3, radius: f32) -> Sphere {
    let radius = 1.001 * radius + V3::from(motion).length_squared().sqrt() / 2.0 + rounding(end);
    Sphere::still(end - motion * 0.5, radius)
}

fn rounding(position: Vec3) -> f32 {
    1e-3 + 4e-6 * position.abs().max_element()
}

#[inline(always)]
fn touches(sphere: &Sphere, bounds: &Aabb) -> bool {
    let nearest = sphere.centre.max(bounds.min).min(bounds.max);
    V3::from(nearest - sphere.centre).length_squared() <= sphere.radius * sphere.radius
}
