//! Types of the library that records hold as they are, with the names that their fields have in files.

use glam::Vec3;

use crate::collision::{RigidMotion, Solid};
use crate::component::{
    Hardpoint, Hydroplane, IsAttached, IsCamera, IsEmitter, IsField, IsSubmarine, IsTorpedo,
    Mounted, MountedField, Spin, Static, Target, Trace, Velocity,
};
use crate::definition::{
    Camera, Children, Controls, Effect, EffectName, Emitter, Field, TimedField, Torpedo, Water,
};
use crate::error::Result;
use crate::event::{Event, EventKind};
use crate::lanes::Aabb;
use crate::pose::{Movement, Pose};
use crate::save::Record;
use crate::save::reader::Reader;
use crate::save::writer::Writer;

/// Implements [`Record`] for structs. A field is `field = "name in files"`, so it can be renamed freely.
macro_rules! structs {
    ($($type:ty { $($field:ident = $name:literal),* })*) => {$(
        #[allow(unused_variables, reason = "a marker has no fields")]
        impl Record for $type {
            fn write<'a>(&'a self, writer: &mut Writer<'a>) {
                $(writer.field($name, &self.$field);)*
            }

            fn read(reader: &mut Reader<'_>) -> Result<Self> {
                Ok(Self { $($field: reader.field($name)?),* })
            }
        }
    )*};
}

structs! {
    Pose { position = "position", forward = "forward", up = "up" }
    Movement { from = "from", to = "to" }
    RigidMotion { shift = "shift", angle = "angle", axis = "axis", pivot = "pivot" }
    Aabb { min = "min", max = "max" }
    Velocity { linear = "linear", residual = "rounding" }
    Spin { angular = "angular" }
    Target { radius = "radius", team = "team", signature = "signature" }
    Hardpoint { is_loaded = "is_loaded" }
    Hydroplane { span = "span", chord = "chord" }
    Trace { movement = "last_step", serial = "serial", checksum_order = "checksum_order" }
    Mounted { parent = "parent", settings = "settings", rate = "rate", phase = "phase" }
    MountedField { parent = "parent", field = "field" }
    Effect { emitters = "emitters", fields = "fields", jolt = "jolt" }
    TimedField { field = "field", start = "start", duration = "duration" }
    Static {}
    IsTorpedo {}
    IsSubmarine {}
    IsCamera {}
    IsEmitter {}
    IsField {}
    IsAttached {}
    Controls { pitch = "pitch", roll = "roll", yaw = "yaw", throttle = "throttle" }
    Event { time = "time", kind = "kind" }
}

/// Implements [`Record`] for enums whose variants and fields are public, and so keep their names.
macro_rules! enums {
    ($($type:ty { $($variant:ident { $($field:ident),* })* })*) => {$(
        impl Record for $type {
            fn write<'a>(&'a self, writer: &mut Writer<'a>) {
                enum Variant { $($variant),* }
                match self {$(
                    Self::$variant { $($field),* } => {
                        let name = stringify!($variant).as_bytes();
                        writer.shared(Variant::$variant as usize, |writer| writer.bytes(name));
                        $(writer.field(stringify!($field), $field);)*
                    }
                )*}
            }

            fn read(reader: &mut Reader<'_>) -> Result<Self> {
                type ReadFields = fn(&mut Reader<'_>) -> Result<$type>;
                let read_fields = reader.variant::<ReadFields>(|name| match name {
                    $(stringify!($variant) => Some(|reader| {
                        Ok(Self::$variant { $($field: reader.field(stringify!($field))?),* })
                    }),)*
                    _ => None,
                })?;
                read_fields(reader)
            }
        }
    )*};
}

enums! {
    Solid {
        Sphere { radius }
        Capsule { radius, length }
        Box { half_extents }
    }
    EventKind {
        Launch { torpedo, launcher }
        Hit { torpedo, target, position, normal, launcher, team, tag }
        Dud { torpedo, target, position }
        Grounded { torpedo, position }
        Expired { torpedo, position }
        Bump { hull, target, position, normal, speed }
        Lock { torpedo, target }
        LockLost { torpedo, target }
        TargetLost { camera, target }
        BadComponent { entity, component }
    }
}

/// What [`EventKind::BadComponent`] can name.
const COMPONENT_NAMES: &[&str] = &["Pose", "Velocity", "Target", "Solid", "Spin"];

/// The name of a component.
impl Record for &'static str {
    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.bytes(self.as_bytes());
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let name = String::read(reader)?;
        let known = COMPONENT_NAMES.iter().find(|known| **known == name);
        known.copied().ok_or_else(|| reader.damage("names no component"))
    }
}

impl Record for EffectName {
    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.bytes(self.as_bytes());
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        String::read(reader).map(|name| name.as_str().into())
    }
}

/// Implements [`Record`] for definitions, from their tables of settings.
macro_rules! definitions {
    ($($type:ty),*) => {$(
        impl Record for $type {
            fn write<'a>(&'a self, writer: &mut Writer<'a>) {
                self.write_all(writer);
            }

            fn read(reader: &mut Reader<'_>) -> Result<Self> {
                let settings = Self::read_all(reader, reader.format)?;
                reader.check(settings.validate_saved())?;
                Ok(settings)
            }
        }
    )*};
}

definitions!(Camera, Emitter, Field, Torpedo, Water);

impl Record for Children {
    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.field("count", &self.count);
        writer.field("emitter", &self.emitter);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        Ok(Self { count: reader.field("count")?, emitter: reader.field("emitter")? })
    }
}

/// The check of a definition that has been read. It leaves out the positions, which a running
/// simulation can take beyond the range that a new definition must keep to.
pub(in crate::save) trait ValidateSaved {
    fn validate_saved(&self) -> Result<()>;
}

impl ValidateSaved for Camera {
    fn validate_saved(&self) -> Result<()> {
        Self { position: None, look_at: None, bounds: None, ..self.clone() }.validate()
    }
}

impl ValidateSaved for Emitter {
    fn validate_saved(&self) -> Result<()> {
        self.clone().offset(Vec3::ZERO).validate()
    }
}

impl ValidateSaved for Field {
    fn validate_saved(&self) -> Result<()> {
        self.validate()
    }
}

impl ValidateSaved for Torpedo {
    fn validate_saved(&self) -> Result<()> {
        self.validate()
    }
}

impl ValidateSaved for Water {
    fn validate_saved(&self) -> Result<()> {
        self.validate()
    }
}
