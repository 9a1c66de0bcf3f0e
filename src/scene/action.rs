//! What a scene does at set times: reading each action, and carrying it out.

use glam::Vec3;
use hecs::Entity;
use toml::de::DeValue;

use super::definitions::pose;
use super::error::Reading;
use super::group::{EntityGroup, Members, Template};
use super::table::Table;
use super::value::{Value, one_of};
use crate::definition::{Camera, Controls, Field, FieldKind, Follow, View};
use crate::error::{Result, check_range, check_vector};
use crate::limits::{MAX_BUBBLES, MAX_DISTANCE, MAX_DURATION, MAX_RATE};
use crate::pose::Pose;
use crate::sim::Sim;

#[derive(Clone, Debug)]
pub(super) struct Action {
    pub at: f64,
    pub on: Option<Members>,
    /// What its [`other_key`](Operation::other_key) names.
    pub other: Option<Members>,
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
    /// To this strength.
    SetField(f32),
    Reset,
    SetCamera {
        view: Option<View>,
        follow: Option<Follow>,
        fov_degrees: Option<f32>,
    },
    Blend {
        over: f32,
    },
    Retarget,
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
            ("set_field", Self(set_field)),
            ("reset", Self(|_| Ok(Operation::Reset))),
            ("set_camera", Self(set_camera)),
            ("blend", Self(blend)),
            ("retarget", Self(|_| Ok(Operation::Retarget))),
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

fn set_field(table: &mut Table<'_>) -> Reading<Operation> {
    let strength = argument(table, "strength")?;
    table
        .check(Field::new(FieldKind::Jet).strength(strength).validate())
        .map(|()| Operation::SetField(strength))
}

fn set_camera(table: &mut Table<'_>) -> Reading<Operation> {
    let (view, follow, fov_degrees) =
        (table.get("view")?, table.get("follow")?, table.get("fov_degrees")?);
    table
        .check(fov_degrees.map_or(Ok(()), |fov| Camera::defaults().fov_degrees(fov).validate()))?;
    Ok(Operation::SetCamera { view, follow, fov_degrees })
}

fn blend(table: &mut Table<'_>) -> Reading<Operation> {
    let over = table.get("over")?.unwrap_or(2.0);
    table.check(check_range("over", over, 0.0, MAX_DURATION)).map(|()| Operation::Blend { over })
}

fn shift_origin(table: &mut Table<'_>) -> Reading<Operation> {
    let by = argument(table, "by")?;
    table.check(check_vector("by", by, MAX_DISTANCE)).map(|()| Operation::ShiftOrigin(by))
}

impl Operation {
    /// The key that can name a second thing.
    pub fn other_key(&self) -> Option<&'static str> {
        match self {
            Self::Fire | Self::SetCamera { .. } | Self::Retarget => Some("target"),
            Self::Blend { .. } => Some("to"),
            _ => None,
        }
    }

    /// What `on` must be, if `group` is not that. `is_given_target` if some action gives it one.
    pub fn needs_other_than(
        &self,
        group: &EntityGroup,
        is_given_target: bool,
    ) -> Option<&'static str> {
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
            (Self::SetField(_), Template::Field(_)) => None,
            (Self::SetField(_), _) => Some("a field"),
            (Self::SetCamera { view: Some(view), .. }, Template::Camera(_))
                if is_free && !is_given_target && *view != View::Fixed =>
            {
                Some("a camera with a target")
            }
            (Self::Reset | Self::SetCamera { .. } | Self::Blend { .. }, Template::Camera(_)) => {
                None
            }
            (Self::Reset | Self::SetCamera { .. } | Self::Blend { .. }, _) => Some("a camera"),
            (Self::Retarget, Template::Torpedo(_)) => None,
            (Self::Retarget, _) => Some("a torpedo"),
            (Self::Despawn | Self::ShiftOrigin(_), _) => None,
        }
    }

    /// Whether it changes only bubbles or cameras.
    pub fn is_for_effects(&self) -> bool {
        matches!(
            self,
            Self::SetRate(_)
                | Self::Burst(_)
                | Self::SetField(_)
                | Self::Reset
                | Self::SetCamera { .. }
                | Self::Blend { .. }
        )
    }

    /// Does it to each of `entities` that still exists. They take `others` in turn.
    pub fn carry_out(self, sim: &mut Sim, entities: &[Entity], others: &[Entity]) -> Result<()> {
        if let Self::ShiftOrigin(by) = self {
            return sim.shift_origin(by);
        }
        for (index, &entity) in entities.iter().enumerate() {
            let named = others.get(index % others.len().max(1)).copied();
            let other = named.filter(|&other| sim.pose(other).is_some_and(|pose| pose.is_usable()));
            let target = other.filter(|&other| other != entity);
            let Some(pose) = sim.pose(entity) else { continue };
            match self {
                Self::Fire => match target {
                    Some(target) => drop(sim.fire_at(entity, target)?),
                    None => drop(sim.fire(entity)?),
                },
                Self::Retarget if target == named => sim.retarget(entity, target)?,
                Self::Blend { over } => {
                    other.map_or(Ok(()), |to| sim.blend_camera(entity, to, over))?
                }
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
                Self::SetField(strength) => {
                    let Some(old) = sim.field(entity) else { continue };
                    sim.set_field(entity, old.strength(strength))?;
                }
                Self::Reset => sim.reset_camera(entity)?,
                Self::SetCamera { view, follow, fov_degrees } => {
                    let Some(old) = sim.camera(entity).cloned() else { continue };
                    // A point in the world is no offset from a target.
                    let look_at = old.look_at.filter(|_| old.target.is_some() || target.is_none());
                    let target = target.or(old.target);
                    let view = view.filter(|_| target.is_some()).unwrap_or(old.view);
                    let (follow, fov_degrees) =
                        (follow.unwrap_or(old.follow), fov_degrees.unwrap_or(old.fov_degrees));
                    sim.set_camera(
                        entity,
                        Camera { target, look_at, view, follow, fov_degrees, ..old },
                    )?;
                }
                Self::Retarget | Self::ShiftOrigin(_) => {}
            }
        }
        Ok(())
    }
}
