//! Reading bodies, submarines, torpedoes and cameras. Each key is a setter's name.

use std::f32::consts::TAU;

use glam::Vec3;
use toml::de::DeValue;

use super::effects::{TIMING_KEYS, emitter};
use super::error::ReadResult;
use super::table::{Table, read_fields};
use super::value::{Value, one_of};
use crate::collision::Solid;
use crate::definition::{Body, Camera, Guidance, SettingSource, Submarine, Torpedo, Water};
use crate::error::{check_range, check_vector};
use crate::limits::MAX_DISTANCE;
use crate::pose::Pose;
use crate::scene::group::{Count, Pilot, Placement, Salvo, Template};

impl Value for Pilot {
    fn read(value: &DeValue<'_>) -> Result<Self, String> {
        one_of(value, &[("none", Self::None), ("auto", Self::Auto), ("player", Self::Player)])
    }
}

impl Value for Count {
    fn read(value: &DeValue<'_>) -> Result<Self, String> {
        one_of(value, &[("cameras", Self::Cameras)])
            .or_else(|_| usize::read(value).map(Self::Exactly))
    }
}

pub(crate) fn water(mut table: Table<'_>) -> ReadResult<Water> {
    let mut water = Water::default();
    water.read_keys(&mut table)?;
    table.finish()?;
    if water.solid_seabed && water.seabed.is_none() {
        return Err(table.fault("solid_seabed", "needs a `seabed`, which gives its height"));
    }
    table.check(water.validate()).map(|()| water)
}

pub(crate) fn placement(table: &mut Table<'_>) -> ReadResult<Placement> {
    let mut placement = Placement::default();
    read_fields!(table => placement: spacing, scatter, heading_spread);
    table.check(check_vector("spacing", placement.spacing, MAX_DISTANCE))?;
    table.check(check_vector("scatter", placement.scatter, MAX_DISTANCE))?;
    table.check(check_range("heading_spread", placement.heading_spread, 0.0, TAU))?;
    Ok(placement)
}

pub(crate) fn pose(table: &mut Table<'_>, position_key: &'static str) -> ReadResult<Pose> {
    let position: Vec3 = table.get(position_key)?.unwrap_or_default();
    let forward = table.get("forward")?.unwrap_or(Vec3::NEG_Z);
    let pose = Pose::at(position).facing(forward, table.get("up")?.unwrap_or(Vec3::Y));
    table.check(pose.validate(position_key)).map(|()| pose)
}

fn solid(owner: &mut Table<'_>) -> ReadResult<Option<Solid>> {
    let Some(mut table) = owner.table("solid")? else { return Ok(None) };
    let sphere = table.get("sphere")?.map(|radius| Solid::Sphere { radius });
    let capsule = match table.get::<Vec<f32>>("capsule")?.as_deref() {
        None => None,
        Some(&[radius, length]) => Some(Solid::Capsule { radius, length }),
        Some(_) => {
            return Err(table.fault("capsule", "must be a radius and a length, such as [1, 4]"));
        }
    };
    let cuboid = table.get("box")?.map(|half_extents| Solid::Box { half_extents });
    table.finish()?;
    let mut shapes = [sphere, capsule, cuboid].into_iter().flatten();
    match (shapes.next(), shapes.next()) {
        (Some(solid), None) => Ok(Some(solid)),
        _ => Err(owner.fault("solid", "must have just one of `sphere`, `capsule` and `box`")),
    }
}

pub(crate) fn body(table: &mut Table<'_>) -> ReadResult<Template> {
    let mut body = Body::new(pose(table, "position")?);
    body.read_keys(table)?;
    body.solid = solid(table)?;
    table.finish()?;
    if table.has("on") && body.velocity != Vec3::ZERO {
        return Err(table.fault("velocity", "cannot be given to a body that is `on` another"));
    }
    table.check(body.validate()).map(|()| Template::Body(body))
}

pub(crate) fn submarine(table: &mut Table<'_>) -> ReadResult<Template> {
    let mut submarine = Submarine::new(pose(table, "position")?);
    submarine.read_keys(table)?;
    submarine.solid = solid(table)?;
    if !table.has("speed") {
        submarine.speed = submarine.speed.min(submarine.max_speed).max(submarine.min_speed);
    }
    let pilot = table.get("pilot")?.unwrap_or(Pilot::None);
    let hardpoints = table.each("hardpoints", |mut hardpoint| {
        let pose = pose(&mut hardpoint, "offset")?;
        hardpoint.finish().map(|()| pose)
    })?;
    if table.has("hardpoints") {
        submarine.hardpoints = hardpoints;
    }
    if let Some(mut weapon) = table.table("torpedo")? {
        submarine.torpedo = torpedo(&mut weapon, Torpedo::default())?;
    }
    if let Some(mut wake) = table.table("wake")? {
        submarine.wake = Some(emitter(&mut wake, Submarine::default_wake())?);
    }
    table.finish()?;
    table.check(submarine.validate())?;
    Ok(Template::Submarine(Box::new(submarine.autopilot(pilot == Pilot::Auto)), pilot))
}

pub(crate) fn salvo(table: &mut Table<'_>) -> ReadResult<Template> {
    let mut start = Torpedo::new(pose(table, "position")?);
    read_fields!(table => start: velocity, age);
    let sight_offset = table.get("sight_offset")?.unwrap_or_default();
    if table.has("target") {
        start.guidance = Guidance::Homing;
    }
    let replace = table.get("replace")?.unwrap_or(false);
    table.check(check_vector("sight_offset", sight_offset, 1e6))?;
    let torpedo = torpedo(table, start)?;
    if table.has("target") && torpedo.guidance != Guidance::Homing {
        return Err(table.fault("guidance", "must be \"homing\" for a torpedo with a `target`"));
    }
    Ok(Template::Torpedo(Box::new(Salvo { torpedo, sight_offset, replace })))
}

fn torpedo(table: &mut Table<'_>, mut torpedo: Torpedo) -> ReadResult<Torpedo> {
    torpedo.read_keys(table)?;
    if table.has_text("explosion") {
        torpedo.explosion_effect = table.effect_name("explosion")?.as_deref().map(Into::into);
        table.warn(
            "burst",
            "does nothing beside an `explosion` that is an effect, which has its own bursts",
        );
    } else if let Some(mut explosion) = table.table("explosion")? {
        torpedo.explosion = Some(emitter(&mut explosion, Torpedo::default_explosion())?);
        let problem =
            "does nothing in this `explosion`, which is one `burst`; for more, name an effect";
        TIMING_KEYS.into_iter().for_each(|key| explosion.warn(key, problem));
    }
    if let Some(mut trail) = table.table("trail")? {
        torpedo.trail = Some(emitter(&mut trail, Torpedo::default_trail())?);
    }
    table.finish()?;
    table.check(torpedo.validate()).map(|()| torpedo)
}

pub(crate) fn camera(table: &mut Table<'_>) -> ReadResult<Template> {
    let mut camera = Camera::defaults();
    camera.orientation = pose(table, "position")?;
    camera.position = table.has("position").then_some(camera.orientation.position);
    camera.read_keys(table)?;
    table.finish()?;
    table.check(camera.validate()).map(|()| Template::Camera(Box::new(camera)))
}
