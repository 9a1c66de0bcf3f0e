//! What a scene does at set times: reading each action, and carrying it out.

use glam::Vec3;
use hecs::Entity;
use toml::de::DeValue;

use super::definitions::pose;
use super::error::Reading;
use super::group::{EntityGroup, Members, Template};
use super::table::Table;
use super::value::{Value, one_of};
use crate::definition::{Controls, Follow, View};
use crate::error::{Result, check_range, check_vector};
use crate::limits::{MAX_BUBBLES, MAX_DISTANCE, MAX_RATE};
use crate::pose::Pose;
use crate::sim::Sim;

#[derive(Clone, Debug)]
pub(super) struct Action {
    pub at: f64,
    pub on: Option<Members>,
    pub operation: Operation,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Operation {
    Fire,
    /// Pitch, roll, yaw and throttle, where they change.
    Steer([Option<f32>; 4]),
    Teleport {
        to: Pose,
        turns: bool,
    },
    Despawn,
    SetRate(f32),
    Burst(usize),
    Reset,
    SetCamera(Option<View>, Option<Follow>),
    ShiftOrigin(Vec3),
}

/// The value of `do`: a reader of that action's other keys.
#[derive(Clone, Copy)]
pub(super) struct Verb(pub fn(&mut Table<'_>) -> Reading<Operation>);

impl Value for Verb {
    fn read(value: &DeValue<'_>) -> Result<Self, String> {
        let verbs = [
            ("fire", Self(|_| Ok(Operation::Fire))),
            ("steer", Self(steer)),
            ("teleport", Self(teleport)),
            ("despawn", Self(|_| Ok(Operation::Despawn))),
            ("set_rate", Self(set_rate)),
            ("burst", Self(burst)),
            ("reset", Self(|_| Ok(Operation::Reset))),
            (
                "set_camera",
                Self(|table| Ok(Operation::SetCamera(table.get("view")?, table.get("follow")?))),
            ),
            ("shift_origin", Self(shift_origin)),
        ];
        one_of(value, &verbs)
    }
}

/// An action's only other key. A misspelling is reported as that, and not as a missing key.
fn argument<T: Value>(table: &mut Table<'_>, key: &'static str) -> Reading<T> {
    let value = table.get(key)?;
    table.finish()?;
    table.required(key, value)
}

fn steer(table: &mut Table<'_>) -> Reading<Operation> {
    let axes = [table.get("pitch")?, table.get("roll")?, table.get("yaw")?, table.get("throttle")?];
    table.check(steered(Controls::default(), axes).validate()).map(|()| Operation::Steer(axes))
}

fn steered(held: Controls, [pitch, roll, yaw, throttle]: [Option<f32>; 4]) -> Controls {
    Controls {
        pitch: pitch.unwrap_or(held.pitch),
        roll: roll.unwrap_or(held.roll),
        yaw: yaw.unwrap_or(held.yaw),
        throttle: throttle.unwrap_or(held.throttle),
    }
}

fn teleport(table: &mut Table<'_>) -> Reading<Operation> {
    let to = pose(table, "position")?;
    argument::<Vec3>(table, "position")?;
    Ok(Operation::Teleport { to, turns: table.has("forward") || table.has("up") })
}

fn set_rate(table: &mut Table<'_>) -> Reading<Operation> {
    let rate = argument(table, "rate")?;
    table.check(check_range("rate", rate, 0.0, MAX_RATE)).map(|()| Operation::SetRate(rate))
}

fn burst(table: &mut Table<'_>) -> Reading<Operation> {
    let count = argument(table, "count")?;
    table.check(check_range("count", count, 0, MAX_BUBBLES)).map(|()| Operation::Burst(count))
}

fn shift_origin(table: &mut Table<'_>) -> Reading<Operation> {
    let by = argument(table, "by")?;
    table.check(check_vector("by", by, MAX_DISTANCE)).map(|()| Operation::ShiftOrigin(by))
}

impl Operation {
    /// What `on` must be, if `group` is not that.
    pub fn needs_other_than(&self, group: &EntityGroup) -> Option<&'static str> {
        let is_free = group.link.is_none();
        match (self, &group.kind) {
            (Self::Fire, Template::Submarine(submarine, _)) if !submarine.hardpoints.is_empty() => {
                None
            }
            (Self::Fire, _) => Some("a submarine with hardpoints"),
            (Self::Steer(_), Template::Submarine(..)) => None,
            (Self::Steer(_), _) => Some("a submarine"),
            (Self::Teleport { .. }, Template::Body(_) | Template::Submarine(..)) if is_free => None,
            (Self::Teleport { .. }, _) => Some("a submarine, or a body that rides on nothing"),
            (Self::SetRate(_) | Self::Burst(_), Template::Emitter(_)) => None,
            (Self::SetRate(_) | Self::Burst(_), _) => Some("an emitter"),
            (Self::SetCamera(Some(view), _), Template::Camera(_))
                if is_free && *view != View::Fixed =>
            {
                Some("a camera with a target")
            }
            (Self::Reset | Self::SetCamera(..), Template::Camera(_)) => None,
            (Self::Reset | Self::SetCamera(..), _) => Some("a camera"),
            (Self::Despawn | Self::ShiftOrigin(_), _) => None,
        }
    }

    /// Whether it changes only bubbles or cameras.
    pub fn is_for_effects(&self) -> bool {
        matches!(self, Self::SetRate(_) | Self::Burst(_) | Self::Reset | Self::SetCamera(..))
    }

    /// Does it to each of `entities` that still exists.
    pub fn carry_out(self, sim: &mut Sim, entities: &[Entity]) -> Result<()> {
        if let Self::ShiftOrigin(by) = self {
            return sim.shift_origin(by);
        }
        for &entity in entities {
            let Some(pose) = sim.pose(entity) else { continue };
            match self {
                Self::Fire => drop(sim.fire(entity)?),
                Self::Steer(axes) => {
                    let manned = sim.submarine(entity).filter(|state| !state.autopilot);
                    let held = manned.map(|state| state.controls).unwrap_or_default();
                    sim.steer(entity, steered(held, axes))?;
                }
                Self::Teleport { to, turns: true } => sim.teleport(entity, to)?,
                Self::Teleport { to, .. } => {
                    sim.teleport(entity, Pose { position: to.position, ..pose })?
                }
                Self::Despawn => sim.despawn(entity)?,
                Self::SetRate(rate) => sim.set_rate(entity, rate)?,
                Self::Burst(count) => sim.burst(entity, count)?,
                Self::Reset => sim.reset_camera(entity)?,
                Self::SetCamera(view, follow) => {
                    let Some(old) = sim.camera(entity).cloned() else { continue };
                    let view = view.filter(|_| old.target.is_some()).unwrap_or(old.view);
                    let follow = follow.unwrap_or(old.follow);
                    sim.set_camera(entity, old.view(view).follow(follow))?;
                }
                Self::ShiftOrigin(_) => {}
            }
        }
        Ok(())
    }
}
