//! Reading emitters and fields. Each key is a setter's name.

use std::sync::Arc;

use glam::Vec3;
use toml::de::DeValue;

use super::error::ReadResult;
use super::table::Table;
use super::value::{Value, must_be};
use crate::definition::{Emitter, Field};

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
    if !table.has("lifetime_spread") {
        emitter.lifetime_spread = emitter.lifetime_spread.min(emitter.lifetime / 4.0);
    }
    if let Some(mut young) = table.table("children")? {
        if young.has("children") {
            return Err(young.fault("children", "cannot have children of their own"));
        }
        let count = young.get("count")?.unwrap_or(1);
        let children = self::emitter(&mut young, Emitter::default())?;
        young.check(Emitter::default().children(count, children.clone()).validate())?;
        emitter = emitter.children(count, children);
    }
    table.finish()?;
    table.check(emitter.validate()).map(|()| emitter)
}

pub(crate) fn field(table: &mut Table<'_>) -> ReadResult<Field> {
    let mut field = Field::defaults();
    field.read_keys(table)?;
    table.finish()?;
    table.required("kind", table.has("kind").then_some(()))?;
    table.check(field.validate()).map(|()| field)
}
