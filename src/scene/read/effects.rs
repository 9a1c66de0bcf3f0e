//! Reading emitters, fields and effects. Each key is a setter's name.

use std::sync::Arc;

use glam::Vec3;
use toml::de::DeValue;

use super::error::ReadResult;
use super::table::Table;
use super::value::{Value, must_be};
use crate::definition::{Contact, Effect, EffectLibrary, Emitter, Field, Shape, TimedField};
use crate::wording::excerpt;

/// Half extents: one for each axis, or one for all.
struct Size(Vec3);

impl Value for Size {
    fn read(value: &DeValue<'_>) -> Result<Self, String> {
        if value.is_array() { Vec3::read(value) } else { f32::read(value).map(Vec3::splat) }
            .map(Self)
    }
}

/// The keys of a curve.
impl<T: Value> Value for Arc<Vec<(f32, T)>> {
    fn read(value: &DeValue<'_>) -> Result<Self, String> {
        const KEYS: &str =
            "a list of keys, each a share of life and a value, such as [[0, …], [1, …]]";
        let key = |key: &toml::Spanned<DeValue<'_>>| match key
            .get_ref()
            .as_array()
            .map(|pair| &pair[..])
        {
            Some([share, value]) => Ok((f32::read(share.get_ref())?, T::read(value.get_ref())?)),
            _ => Err(must_be(KEYS, key.get_ref()).replace(", not ", ", but one key is ")),
        };
        let keys = value.as_array().ok_or_else(|| must_be(KEYS, value))?;
        keys.iter().map(key).collect::<Result<_, String>>().map(Self::new)
    }
}

pub(crate) fn emitter(table: &mut Table<'_>, mut emitter: Emitter) -> ReadResult<Emitter> {
    emitter.read_keys(table)?;
    if let Some(Size(size)) = table.get("size")? {
        emitter.size = size;
    }
    if let Some(Size(half_extents)) = table.get("wrap")? {
        emitter.wrap = Some(half_extents);
    }
    if emitter.burst > 0 && !table.has("rate") {
        emitter.rate = 0.0;
    }
    if !table.has("lifetime_spread") {
        emitter.lifetime_spread = emitter.lifetime_spread.min(emitter.lifetime / 4.0);
    }
    if let Some(mut young) = table.table("children")? {
        if young.has("children") {
            return Err(young.fault("children", "cannot have children of their own"));
        }
        let count = young.get("count")?.unwrap_or(1);
        let children = self::emitter(&mut young, Emitter::default())?;
        let problem = "does nothing in `children`, which all come as their parent dies; `count` says how many";
        TIMING_KEYS.into_iter().chain(["burst"]).for_each(|key| young.warn(key, problem));
        young.check(Emitter::default().children(count, children.clone()).validate())?;
        emitter = emitter.children(count, children);
    }
    table.finish()?;
    warn_of_idle_keys(table, &emitter);
    table.check(emitter.validate()).map(|()| emitter)
}

/// The keys that say when bubbles are born, which mean nothing where all come at once.
pub(crate) const TIMING_KEYS: [&str; 7] =
    ["rate", "per_metre", "phase", "start", "duration", "period", "prewarm"];

/// Warns of each key that needs another to have any effect.
fn warn_of_idle_keys(table: &Table<'_>, emitter: &Emitter) {
    let is_thrown = emitter.speed != 0.0 || emitter.speed_spread != 0.0;
    let has_shape = emitter.shape != Shape::Point;
    let needs = [
        ("cone_degrees", is_thrown, "a `speed`, which is along the cone"),
        ("direction", is_thrown, "a `speed`; for one fixed direction, use `velocity`"),
        ("size", has_shape, "a `shape`; a bubble's own size is its `radius`"),
        ("outward", has_shape, "a `shape`; to throw bubbles every way, use `spread`"),
        ("bounce", emitter.on_contact == Contact::Bounce, "`on_contact = \"bounce\"`"),
        (
            "radius_power",
            emitter.radius_spread > 0.0 || emitter.radius_power == 0.0,
            "a `radius_spread`",
        ),
    ];
    for (key, _, needed) in needs.into_iter().filter(|(_, is_met, _)| !is_met) {
        table.warn(key, &format!("does nothing without {needed}"));
    }
}

/// Reads an `[[effect]]` into the library.
pub(crate) fn effect(mut table: Table<'_>, library: &mut EffectLibrary) -> ReadResult<()> {
    let name: Option<String> = table.get("name")?;
    let emitters = table.each("emitters", |mut table| {
        if table.has("count") {
            return Err(table.fault(
                "count",
                "is not a key of an effect's emitters; for so many bubbles at once, use `burst`",
            ));
        }
        emitter(&mut table, Emitter::default())
    })?;
    let fields = table.each("fields", |mut table| {
        let start = table.get("start")?.unwrap_or(0.0);
        let duration = table.get("duration")?;
        let timed = TimedField { field: field(&mut table)?, start, duration };
        table.check(timed.validate()).map(|()| timed)
    })?;
    let jolt = table.get("jolt")?.unwrap_or(0.0);
    table.finish()?;
    let name = table.required("name", name)?;
    if library.get(&name).is_some() {
        let problem = format!("is \"{}\", a duplicate: names must be unique", excerpt(&name));
        return Err(table.fault("name", problem));
    }
    table.check(library.insert(&name, Effect { emitters, fields, jolt }))
}

pub(crate) fn field(table: &mut Table<'_>) -> ReadResult<Field> {
    let mut field = Field::defaults();
    field.read_keys(table)?;
    table.finish()?;
    table.required("kind", table.has("kind").then_some(()))?;
    table.check(field.validate()).map(|()| field)
}
