//! Reading the keys of each kind of action.

use glam::Vec3;
use toml::de::DeValue;

use super::definitions::pose;
use super::error::ReadResult;
use super::table::Table;
use super::value::{Value, one_of};
use crate::definition::{Camera, Controls, Field, FieldKind};
use crate::error::{check_range, check_vector};
use crate::limits::{MAX_BUBBLES, MAX_DISTANCE, MAX_DURATION, MAX_RATE, MAX_SPEED};
use crate::scene::action::{Operation, steered};
use crate::sim::Orbit;

/// The value of `do`: a reader of that action's other keys.
#[derive(Clone, Copy)]
pub(super) struct Verb(pub fn(&mut Table<'_>) -> ReadResult<Operation>);

impl Value for Verb {
    fn read(value: &DeValue<'_>) -> Result<Self, String> {
        let verbs = [
            ("fire", Self(|_| Ok(Operation::Fire))),
            ("steer", Self(steer)),
            ("teleport", Self(teleport)),
            ("despawn", Self(|_| Ok(Operation::Despawn))),
            ("set_rate", Self(set_rate)),
            ("burst", Self(burst)),
            ("play", Self(play)),
            ("set_field", Self(set_field)),
            ("reset", Self(|_| Ok(Operation::Reset))),
            ("set_camera", Self(set_camera)),
            ("blend", Self(blend)),
            ("set_orbit", Self(set_orbit)),
            ("retarget", Self(|_| Ok(Operation::Retarget))),
            ("shift_origin", Self(shift_origin)),
        ];
        one_of(value, &verbs)
    }
}

/// An action's only other key. A misspelling is reported as that, and not as a missing key.
fn argument<T: Value>(table: &mut Table<'_>, key: &'static str) -> ReadResult<T> {
    let value = table.get(key)?;
    table.finish()?;
    table.required(key, value)
}

fn steer(table: &mut Table<'_>) -> ReadResult<Operation> {
    let axes = [table.get("pitch")?, table.get("roll")?, table.get("yaw")?, table.get("throttle")?];
    table.check(steered(Controls::default(), axes).validate()).map(|()| Operation::Steer(axes))
}

fn teleport(table: &mut Table<'_>) -> ReadResult<Operation> {
    let to = pose(table, "position")?;
    let speed = table.get("speed")?;
    argument::<Vec3>(table, "position")?;
    table.check(check_range("speed", speed.unwrap_or(0.0), -MAX_SPEED, MAX_SPEED))?;
    Ok(Operation::Teleport { to, turns: table.has("forward") || table.has("up"), speed })
}

fn set_rate(table: &mut Table<'_>) -> ReadResult<Operation> {
    let rate = argument(table, "rate")?;
    table.check(check_range("rate", rate, 0.0, MAX_RATE)).map(|()| Operation::SetRate(rate))
}

fn burst(table: &mut Table<'_>) -> ReadResult<Operation> {
    let count = argument(table, "count")?;
    table.check(check_range("count", count, 0, MAX_BUBBLES)).map(|()| Operation::Burst(count))
}

fn play(table: &mut Table<'_>) -> ReadResult<Operation> {
    if let Some(key) =
        ["position", "forward", "up"].into_iter().find(|key| table.has(key) && table.has("on"))
    {
        return Err(table.fault(key, "cannot be given beside `on`, which says where the effect is"));
    }
    pose(table, "position").map(Operation::Play)
}

fn set_field(table: &mut Table<'_>) -> ReadResult<Operation> {
    let strength = argument(table, "strength")?;
    table
        .check(Field::new(FieldKind::Jet).strength(strength).validate())
        .map(|()| Operation::SetField(strength))
}

fn set_camera(table: &mut Table<'_>) -> ReadResult<Operation> {
    let view = table.get("view")?;
    let follow = table.get("follow")?;
    let fov_degrees = table.get("fov_degrees")?;
    table
        .check(fov_degrees.map_or(Ok(()), |fov| Camera::defaults().fov_degrees(fov).validate()))?;
    Ok(Operation::SetCamera { view, follow, fov_degrees })
}

fn blend(table: &mut Table<'_>) -> ReadResult<Operation> {
    let over = table.get("over")?.unwrap_or(2.0);
    table.check(check_range("over", over, 0.0, MAX_DURATION)).map(|()| Operation::Blend { over })
}

fn set_orbit(table: &mut Table<'_>) -> ReadResult<Operation> {
    let values = [table.get("yaw")?, table.get("pitch")?, table.get("range")?];
    table.check(Orbit::validate(values)).map(|()| Operation::SetOrbit(values))
}

fn shift_origin(table: &mut Table<'_>) -> ReadResult<Operation> {
    let by = argument(table, "by")?;
    table.check(check_vector("by", by, MAX_DISTANCE)).map(|()| Operation::ShiftOrigin(by))
}
