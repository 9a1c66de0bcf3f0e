//! The hecs world: entities and their components.

use hecs::Entity;

use crate::collision::Solid;
use crate::component::{
    Hardpoint, Hydroplane, IsAttached, IsCamera, IsEmitter, IsField, IsSubmarine, IsTorpedo,
    Mounted, MountedField, Spin, Static, Target, Trace, Velocity,
};
use crate::pose::Pose;
use crate::save::Record;
use crate::save::codec::{Bytes, records};

records! {
    struct WorldRecord {
        /// Every id in the run is less than this.
        id_limit: u32,
        /// The entities that hecs would make next, the last first.
        free: Vec<Entity>,
        /// The most entities that have been alive at once.
        peak: u32,
        tables: Vec<TableRecord>,
    }

    /// A component type of the user's, with each value in postcard.
    struct UserColumnRecord {
        name: String,
        values: Vec<Bytes>,
    }
}

/// A component of the simulation's own.
pub(crate) trait OwnComponent: Record {
    /// This type's values in a table.
    fn column(table: &mut TableRecord) -> &mut Option<Vec<Self>>;
}

macro_rules! table_record {
    ($($field:ident: $type:ty,)*) => {
        records! {
            /// Entities that have the same components, in the order that queries give them.
            /// Each component that they have has a value for each of them.
            #[derive(Default)]
            struct TableRecord {
                entities: Vec<Entity>,
                $($field: Option<Vec<$type>>,)*
                user: Vec<UserColumnRecord>,
            }
        }

        $(impl OwnComponent for $type {
            fn column(table: &mut TableRecord) -> &mut Option<Vec<Self>> {
                &mut table.$field
            }
        })*
    };
}

table_record! {
    pose: Pose,
    velocity: Velocity,
    spin: Spin,
    target: Target,
    solid: Solid,
    hardpoint: Hardpoint,
    hydroplane: Hydroplane,
    trace: Trace,
    emitter: Mounted,
    field: MountedField,
    is_static: Static,
    is_torpedo: IsTorpedo,
    is_submarine: IsSubmarine,
    is_camera: IsCamera,
    is_emitter: IsEmitter,
    is_field: IsField,
    is_attached: IsAttached,
}
