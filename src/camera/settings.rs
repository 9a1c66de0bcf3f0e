//! Cameras' settings, which those of one kind share, and their copy in lanes for the kernels.

use std::sync::OnceLock;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use hecs::Entity;

use super::block::Link;
use crate::definition::{Camera, Follow, Integrator};
use crate::lanes::{BLOCK, Column, Column3};
use crate::state::{Shared, State, Visitor};

/// The value of a setting that is off.
const OFF: f32 = -1.0;

/// The settings without what tells one camera of a fleet from the next, which is its target.
pub(super) fn shareable(camera: &Camera) -> Camera {
    Camera { target: camera.target.map(|_| Entity::DANGLING), ..camera.clone() }
}

/// A camera's whole settings, made only when the user first asks for a reference to them.
#[derive(Default)]
pub(super) struct WholeSettings(pub OnceLock<Box<Camera>>);

impl State for WholeSettings {
    fn copy_from(&mut self, _: &Self) {
        self.0.take();
    }

    fn duplicate(&self) -> Self {
        Self::default()
    }

    fn walk(&self, _: &mut dyn Visitor) {}
}

/// A step of any exact law is `x += q d + s v + r m` and `v = vd d + vv v + vm m`, where `d` is the
/// vector to the old goal and `m` is the goal's move.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Gains {
    pub q: Column,
    pub s: Column,
    pub r: Column,
    pub vd: Column,
    pub vv: Column,
    pub vm: Column,
    /// How many Euler steps to take instead; 0 for the exact law.
    pub euler_steps: Column,
}

/// The bits of [`SettingColumns::law`].
pub(super) mod law_flag {
    pub const RIGID: u32 = 1 << 0;
    pub const LERP: u32 = 1 << 1;
    /// With Euler steps, the camera stops dead near its goal.
    pub const DAMPED: u32 = 1 << 2;
    pub const EULER: u32 = 1 << 3;
}

/// The settings of a block of cameras. Those with no comment are as in [`Camera`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SettingColumns {
    pub look_at: Column3,
    pub law: Column,
    /// For the duration of the step.
    pub gains: Gains,
    /// The spring's stiffness and damping over its mass. For the lerp law, the damping is the rate.
    pub stiffness: Column,
    pub damping: Column,
    pub orbit_rate: Column,
    pub range: Column,
    pub rise: Column,
    pub bounds: [Column3; 2],
    pub look_ahead: Column,
    pub turn_rate: Column,
    pub dead_zone: Column,
    pub soft_bounds: Column,
    pub avoid: Column,
    pub shake: Column,
}

impl SettingColumns {
    /// The columns for work on one camera, which is in this lane.
    pub fn single(lane: usize, camera: &Camera) -> Self {
        let mut columns = Self::zeroed();
        columns.set(lane, camera);
        columns
    }

    fn set(&mut self, lane: usize, camera: &Camera) {
        use law_flag::*;
        let (law, stiffness, damping) = match camera.follow {
            Follow::Rigid => (RIGID, 0.0, 0.0),
            Follow::Lerp => (LERP, 0.0, camera.rate),
            Follow::Damped => (DAMPED, camera.rate * camera.rate / 4.0, camera.rate),
            Follow::Spring => (0, camera.stiffness / camera.mass, camera.damping / camera.mass),
        };
        let is_euler = camera.integrator == Integrator::Euler && law != RIGID;
        let look_at = camera.look_at.filter(|_| camera.target.is_some());
        self.look_at.set(lane, look_at.unwrap_or_default());
        let (min, max) = camera.bounds.unwrap_or((Vec3::MIN, Vec3::MAX));
        self.bounds[0].set(lane, min);
        self.bounds[1].set(lane, max);
        self.law.0[lane] = f32::from_bits(if is_euler { law | EULER } else { law });
        self.stiffness.0[lane] = stiffness;
        self.damping.0[lane] = damping;
        self.orbit_rate.0[lane] = camera.orbit_rate;
        self.range.0[lane] = camera.range;
        self.rise.0[lane] = camera.rise;
        self.look_ahead.0[lane] = camera.look_ahead;
        self.turn_rate.0[lane] = camera.turn_rate.unwrap_or(OFF);
        self.dead_zone.0[lane] = camera.dead_zone;
        self.soft_bounds.0[lane] = camera.soft_bounds;
        self.avoid.0[lane] = camera.avoid.unwrap_or(OFF);
        self.shake.0[lane] = camera.shake;
    }
}

/// Columns, and what they were filled from.
pub(super) struct FilledColumns {
    pub columns: SettingColumns,
    /// Holding the settings keeps their addresses from being reused.
    sources: [Option<Shared<Camera>>; BLOCK],
    /// The step's duration and the range of the recent ones that the gains are for.
    pub gains_for: Option<[f32; 3]>,
}

impl Default for FilledColumns {
    fn default() -> Self {
        Self { columns: SettingColumns::zeroed(), sources: Default::default(), gains_for: None }
    }
}

/// The columns of a block whose cameras differ, which it keeps from step to step.
pub(super) type OwnColumns = Option<Box<FilledColumns>>;

impl FilledColumns {
    /// The columns for a block. Blocks of one kind of camera all use `self`, which a task keeps, so they
    /// read no settings from memory and compute no gains.
    #[inline(always)]
    pub fn for_block<'a>(&'a mut self, links: &[Link], own: &'a mut OwnColumns) -> &'a mut Self {
        let first = links[0].settings.address();
        if links.iter().fold(0, |differences, link| differences | (link.settings.address() ^ first))
            != 0
        {
            let own = own.get_or_insert_default();
            own.refill(links.iter().map(|link| &link.settings));
            return own;
        }
        if self.sources[0].as_ref().map(Shared::address) != Some(first) {
            self.fill_all(&links[0].settings);
        }
        self
    }

    #[inline(never)]
    fn refill<'a>(&mut self, settings: impl Iterator<Item = &'a Shared<Camera>>) {
        for (lane, (source, camera)) in self.sources.iter_mut().zip(settings).enumerate() {
            if source.as_ref().map(Shared::address) != Some(camera.address()) {
                *source = Some(camera.clone());
                self.columns.set(lane, camera);
                self.gains_for = None;
            }
        }
    }

    #[inline(never)]
    fn fill_all(&mut self, camera: &Shared<Camera>) {
        self.refill(std::iter::once(camera));
        let columns: &mut [Column] =
            bytemuck::cast_slice_mut(std::slice::from_mut(&mut self.columns));
        columns.iter_mut().for_each(|column| column.0 = [column.0[0]; BLOCK]);
    }
}
