//! The lists of fields from which [`State`](super::State) is implemented.

/// Implements `State` for a struct. Every field stands in one of these lists, in this order:
///
/// | List | In a snapshot | In a checksum |
/// |---|---|---|
/// | The first | Yes | Yes |
/// | `bubbles` | Yes | In that of the bubbles, whichever part the struct is in |
/// | `unhashed` | Yes, by `Clone` | No: it is output, a cache, or bookkeeping that changes no result |
/// | `scratch` | No: a restore leaves it alone | No |
macro_rules! state {
    ($type:ty { $($field:ident),* $(,)? }
        $(bubbles { $($bubbles:ident),* $(,)? })?
        $(unhashed { $($unhashed:ident),* $(,)? })?
        $(scratch { $($scratch:ident),* $(,)? })?
    ) => {
        #[allow(unused_variables, reason = "a struct may have no fields to walk")]
        impl $crate::state::State for $type {
            #[inline]
            fn copy_from(&mut self, other: &Self) {
                $($crate::state::State::copy_from(&mut self.$field, &other.$field);)*
                $($($crate::state::State::copy_from(&mut self.$bubbles, &other.$bubbles);)*)?
                $($(self.$unhashed.clone_from(&other.$unhashed);)*)?
            }

            fn duplicate(&self) -> Self {
                Self {
                    $($field: $crate::state::State::duplicate(&self.$field),)*
                    $($($bubbles: $crate::state::State::duplicate(&self.$bubbles),)*)?
                    $($($unhashed: Clone::clone(&self.$unhashed),)*)?
                    $($($scratch: Default::default(),)*)?
                }
            }

            fn walk(&self, visitor: &mut dyn $crate::state::Visitor) {
                $(visitor.field(stringify!($field), &self.$field);)*
                $(visitor.part($crate::state::Part::Bubbles, &|visitor| {
                    $(visitor.field(stringify!($bubbles), &self.$bubbles);)*
                });)?
            }
        }
    };
}
pub(crate) use state;

/// The two methods of `State` that copy, for a type that `Clone` copies well.
macro_rules! copied_by_clone {
    () => {
        #[inline]
        fn copy_from(&mut self, other: &Self) {
            self.clone_from(other);
        }

        #[inline]
        fn duplicate(&self) -> Self {
            Clone::clone(self)
        }
    };
}
pub(crate) use copied_by_clone;

/// Implements `LaneState` for a block of columns. The lists mean what they do in [`state!`].
macro_rules! columns {
    ($type:ty { $($field:ident),* $(,)? } $(unhashed { $($unhashed:ident),* $(,)? })?) => {
        impl $crate::state::LaneState for $type {
            fn walk_lane(&self, lane: usize, visitor: &mut dyn $crate::state::Visitor) {
                let Self { $($field,)* $($($unhashed: _,)*)? } = self;
                $(visitor.enter(stringify!($field));
                $field.walk_lane(lane, visitor);
                visitor.leave();)*
            }
        }
    };
}
pub(crate) use columns;
