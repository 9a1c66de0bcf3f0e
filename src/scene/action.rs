//! What a scene does at set times, and carrying that out.

use glam::Vec3;
use hecs::Entity;

use super::group::{EntityGroup, Members, Template};
use crate::definition::{Camera, Controls, Follow, View};
use crate::error::Result;
use crate::pose::Pose;
use crate::sim::Sim;

#[derive(Clone, Debug)]
pub(super) struct Action {
    pub at: f64,
    pub on: Option<Members>,
    /// The entities that the operation's [`other_key`](Operation::other_key) names.
    pub other: Option<Members>,
    pub operation: Operation,
    /// The effect that it plays.
    pub effect: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Operation {
    Fire,
    /// Pitch, roll, yaw and throttle, where they change.
    Steer([Option<f32>; 4]),
    Teleport {
        to: Pose,
        turns: bool,
        speed: Option<f32>,
    },
    Despawn,
    SetRate(f32),
    Burst(usize),
    /// Plays the action's effect on what it is `on`, or else at this pose.
    Play(Pose),
    /// Sets a field's strength.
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
    /// Yaw, pitch and range, where they change.
    SetOrbit([Option<f32>; 3]),
    Retarget,
    ShiftOrigin(Vec3),
}

/// What some action of the scene gives a group of cameras.
#[derive(Clone, Copy, Default)]
pub(super) struct Given {
    pub target: bool,
    pub orbit_view: bool,
}

pub(super) fn steered(held: Controls, [pitch, roll, yaw, throttle]: [Option<f32>; 4]) -> Controls {
    Controls {
        pitch: pitch.unwrap_or(held.pitch),
        roll: roll.unwrap_or(held.roll),
        yaw: yaw.unwrap_or(held.yaw),
        throttle: throttle.unwrap_or(held.throttle),
    }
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

    /// What `on` must be, if `group` is the wrong kind of thing.
    pub fn needs_other_than(&self, group: &EntityGroup, given: Given) -> Option<&'static str> {
        let is_free = group.link.is_none();
        match (self, &group.kind) {
            (Self::Fire, Template::Submarine(submarine, _)) if !submarine.hardpoints.is_empty() => {
                None
            }
            (Self::Fire, _) => Some("a submarine with hardpoints"),
            (Self::Steer(_), Template::Submarine(..)) => None,
            (Self::Steer(_), _) => Some("a submarine"),
            (Self::Teleport { speed: Some(_), .. }, Template::Body(_)) => {
                Some("a submarine, as it has a `speed`")
            }
            (Self::Teleport { .. }, Template::Body(_) | Template::Submarine(..)) if is_free => None,
            (Self::Teleport { .. }, _) => Some("a submarine, or a body that rides on nothing"),
            (Self::SetRate(_) | Self::Burst(_), Template::Emitter(_)) => None,
            (Self::SetRate(_) | Self::Burst(_), _) => Some("an emitter"),
            (Self::SetField(_), Template::Field(_)) => None,
            (Self::SetField(_), _) => Some("a field"),
            (Self::SetCamera { view: Some(view), .. }, Template::Camera(_))
                if is_free && !given.target && *view != View::Fixed =>
            {
                Some("a camera with a target")
            }
            (Self::Reset | Self::SetCamera { .. } | Self::Blend { .. }, Template::Camera(_)) => {
                None
            }
            (Self::Reset | Self::SetCamera { .. } | Self::Blend { .. }, _) => Some("a camera"),
            (Self::SetOrbit(_), Template::Camera(camera))
                if camera.view == View::Orbit || given.orbit_view =>
            {
                None
            }
            (Self::SetOrbit(_), _) => Some("a camera with the orbit view"),
            (Self::Retarget, Template::Torpedo(_)) => None,
            (Self::Retarget, _) => Some("a torpedo"),
            (Self::Despawn | Self::Play(_) | Self::ShiftOrigin(_), _) => None,
        }
    }

    /// Whether it changes only a setting of bubbles or cameras, which a restore of gameplay keeps.
    pub fn is_visual_setting(&self) -> bool {
        matches!(
            self,
            Self::SetRate(_)
                | Self::SetField(_)
                | Self::Reset
                | Self::SetCamera { .. }
                | Self::Blend { .. }
                | Self::SetOrbit(_)
        )
    }

    /// Applies the operation of `action` to each of `entities` that still exists. Each takes the next of
    /// `others` in turn.
    pub fn apply(
        action: &Action,
        sim: &mut Sim,
        entities: &[Entity],
        others: &[Entity],
    ) -> Result<()> {
        let effect = action.effect.as_deref().unwrap_or_default();
        match action.operation {
            Self::ShiftOrigin(by) => return sim.shift_origin(by),
            Self::Play(pose) if action.on.is_none() => return sim.play(effect, pose).map(drop),
            _ => {}
        }
        for (index, &entity) in entities.iter().enumerate() {
            let named = others.get(index % others.len().max(1)).copied();
            let other = named.filter(|&other| sim.pose(other).is_some_and(|pose| pose.is_usable()));
            let target = other.filter(|&other| other != entity);
            let Some(pose) = sim.pose(entity) else { continue };
            match action.operation {
                Self::Play(_) => drop(sim.play_on(effect, entity)?),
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
                Self::Teleport { to, turns, speed } => {
                    speed.map_or(Ok(()), |speed| sim.set_speed(entity, speed))?;
                    sim.teleport(
                        entity,
                        if turns { to } else { Pose { position: to.position, ..pose } },
                    )?;
                }
                Self::SetOrbit([yaw, pitch, range]) if sim.orbit(entity).is_some() => {
                    sim.set_orbit(entity, yaw, pitch, range)?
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
                    // Without a target `look_at` is a point in the world, which is meaningless as
                    // an offset from a new target.
                    let look_at =
                        if old.target.is_some() || target.is_none() { old.look_at } else { None };
                    let target = target.or(old.target);
                    let view = view.filter(|_| target.is_some()).unwrap_or(old.view);
                    let follow = follow.unwrap_or(old.follow);
                    let fov_degrees = fov_degrees.unwrap_or(old.fov_degrees);
                    sim.set_camera(
                        entity,
                        Camera { target, look_at, view, follow, fov_degrees, ..old },
                    )?;
                }
                Self::Retarget | Self::SetOrbit(_) | Self::ShiftOrigin(_) => {}
            }
        }
        Ok(())
    }
}
