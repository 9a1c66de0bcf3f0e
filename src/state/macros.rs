//! The lists of fields from which [`State`](super::State) is implemented. A field's name is its
//! name in saved files, so a released one must keep it.

/// Implements `State` for a struct. Every field stands in one of these lists, in this order:
///
/// | List | In a snapshot | In a saved file | In a checksum |
/// |---|---|---|---|
/// | The first | Yes | Yes | Yes |
/// | `bubbles` | Yes | Yes | In that of the bubbles, whichever part the struct is in |
/// | `unhashed` | Yes | Yes | No: it is output, or bookkeeping that changes no result |
/// | `cached` | Yes, by `Clone` | No: it is `Default` until `after_load` or its first use | No |
/// | `scratch` | No: a restore leaves it alone | No | No |
///
/// `blank(..)` gives the defaults for fields that an older file lacks, which are otherwise zero or
/// empty. `after_load(..)` is a function of `&mut Self` that checks what was read, and rebuilds caches.
macro_rules! state {
    ($type:ty { $($field:ident),* $(,)? }
        $(bubbles { $($bubbles:ident),* $(,)? })?
        $(unhashed { $($unhashed:ident),* $(,)? })?
        $(cached { $($cached:ident),* $(,)? })?
        $(scratch { $($scratch:ident),* $(,)? })?
        $(blank($blank:expr))?
        $(after_load($after_load:expr))?
    ) => {
        #[allow(unused_variables, reason = "a struct may have no fields to walk")]
        impl $crate::state::State for $type {
            fn blank() -> Self {
                let blank = || Self {
                    $($field: $crate::state::State::blank(),)*
                    $($($bubbles: $crate::state::State::blank(),)*)?
                    $($($unhashed: $crate::state::State::blank(),)*)?
                    $($($cached: Default::default(),)*)?
                    $($($scratch: Default::default(),)*)?
                };
                None$(.or(Some($blank)))?.unwrap_or_else(blank)
            }

            #[inline]
            fn copy_from(&mut self, other: &Self) {
                $($crate::state::State::copy_from(&mut self.$field, &other.$field);)*
                $($($crate::state::State::copy_from(&mut self.$bubbles, &other.$bubbles);)*)?
                $($($crate::state::State::copy_from(&mut self.$unhashed, &other.$unhashed);)*)?
                $($(self.$cached.clone_from(&other.$cached);)*)?
            }

            fn duplicate(&self) -> Self {
                Self {
                    $($field: $crate::state::State::duplicate(&self.$field),)*
                    $($($bubbles: $crate::state::State::duplicate(&self.$bubbles),)*)?
                    $($($unhashed: $crate::state::State::duplicate(&self.$unhashed),)*)?
                    $($($cached: Clone::clone(&self.$cached),)*)?
                    $($($scratch: Default::default(),)*)?
                }
            }

            fn walk(&self, visitor: &mut dyn $crate::state::Visitor) {
                $(visitor.field(stringify!($field), &self.$field);)*
                $(visitor.part($crate::state::Part::Bubbles, &|visitor| {
                    $(visitor.field(stringify!($bubbles), &self.$bubbles);)*
                });)?
                $(if visitor.is_saving() {
                    $(visitor.field(stringify!($unhashed), &self.$unhashed);)*
                })?
            }

            fn load(&mut self, reader: &mut $crate::state::Reader<'_>) -> $crate::state::Loaded {
                $(reader.field(stringify!($field), &mut self.$field)?;)*
                $($(reader.field(stringify!($bubbles), &mut self.$bubbles)?;)*)?
                $($(reader.field(stringify!($unhashed), &mut self.$unhashed)?;)*)?
                $(reader.check(($after_load)(self))?;)?
                Ok(())
            }
        }
    };
}
pub(crate) use state;

/// Implements `State` for an enum that is `Clone`. Each variant is given the number that stands for
/// it in saved files, and names its fields: `Point = 0, Ring { radius } = 1, Line(length) = 2`.
macro_rules! state_enum {
    ($type:ty { $(
        $variant:ident $({ $($field:ident),* })? $(( $($item:ident),* ))? = $tag:literal
    ),* $(,)? }) => {
        impl $crate::state::State for $type {
            fn blank() -> Self {
                let [first, ..] = [$(
                    Self::$variant
                        $({ $($field: $crate::state::State::blank()),* })?
                        $(( $({ let $item = $crate::state::State::blank(); $item }),* ))?
                ),*];
                first
            }

            #[inline]
            fn copy_from(&mut self, other: &Self) {
                self.clone_from(other);
            }

            fn walk(&self, visitor: &mut dyn $crate::state::Visitor) {
                match self {$(
                    Self::$variant $({ $($field),* })? $(( $($item),* ))? => {
                        visitor.words(&[$tag]);
                        $($(visitor.field(stringify!($field), $field);)*)?
                        $($(visitor.field(stringify!($item), $item);)*)?
                    }
                )*}
            }

            fn load(&mut self, reader: &mut $crate::state::Reader<'_>) -> $crate::state::Loaded {
                *self = match reader.word()? {
                    $($tag => Self::$variant
                        $({ $($field: reader.new_field(stringify!($field))?),* })?
                        $(( $(reader.new_field(stringify!($item))?),* ))?,
                    )*
                    _ => return Err(reader.damage("is of no known kind")),
                };
                Ok(())
            }
        }
    };
}
pub(crate) use state_enum;

/// Implements `LaneState` for a block of columns. The lists mean what they do in [`state!`], and a
/// column that an older file lacks holds zeros.
macro_rules! columns {
    ($type:ty { $($field:ident),* $(,)? }
        $(unhashed { $($unhashed:ident),* $(,)? })?
        $(cached { $($cached:ident),* $(,)? })?
    ) => {
        impl $crate::state::LaneState for $type {
            fn walk_lane(&self, lane: usize, visitor: &mut dyn $crate::state::Visitor) {
                let Self { $($field,)* $($($unhashed,)*)? $($($cached: _,)*)? } = self;
                $(visitor.enter(stringify!($field));
                $field.walk_lane(lane, visitor);
                visitor.leave();)*
                $(if visitor.is_saving() {
                    $(visitor.enter(stringify!($unhashed));
                    $unhashed.walk_lane(lane, visitor);
                    visitor.leave();)*
                })?
            }

            fn load_lane(
                &mut self,
                lane: usize,
                reader: &mut $crate::state::Reader<'_>,
            ) -> $crate::state::Loaded {
                $(reader.within(stringify!($field), |reader| self.$field.load_lane(lane, reader))?;)*
                $($(reader.within(stringify!($unhashed), |reader| {
                    self.$unhashed.load_lane(lane, reader)
                })?;)*)?
                Ok(())
            }
        }
    };
}
pub(crate) use columns;
