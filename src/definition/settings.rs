//! The macro that declares a definition's settings, each of them once.

use glam::{Vec3, Vec4};

use crate::error::{Result, check_positive, check_range};

/// Declares a struct of settings. An entry looks like this, and all after the default is optional:
///
/// ```text
/// /// The documentation of the setter.
/// glow: f32 = 0.0, set(f32), get(get_glow), check(between(0.0, 1.0)), part(Bubbles), since(3, 0.0);
/// ```
///
/// | Clause | Gives |
/// |---|---|
/// | `set(Argument)` | A chainable setter. `set_some` is the same for an `Option` that the setter fills |
/// | `unset(name)` | A chainable call that puts an `Option` back to `None` |
/// | `get(name)` | A getter that returns a copy |
/// | `check(rule)` | A rule for `check_each`. It can read the other settings, as references, by name |
/// | `part(Part)` | The checksum that the setting belongs to, if that is not its owner's |
/// | `since(format, value)` | The first saved format that holds it, and the value that keeps the behaviour of older files |
///
/// Every setting is in snapshots, checksums and saved files. Those under `keys` are also scene keys
/// of the same name. The scene reader handles those under `other` by hand, or not at all.
macro_rules! settings {
    ($(#[$meta:meta])* pub struct $name:ident { keys { $($keys:tt)* } other { $($other:tt)* } }) => {
        settings!(@all $(#[$meta])* $name { $($keys)* $($other)* });
        settings!(@keys $name { $($keys)* });
    };

    (@keys $name:ident {
        $($(#[doc = $doc:literal])* $field:ident: $type:ty = $default:expr $(, $clause:ident $arguments:tt)*;)*
    }) => {
        #[cfg(feature = "scene")]
        impl $name {
            /// The name of each scene key, and its documentation.
            pub(crate) const KEYS: &[(&str, &str)] = &[$((stringify!($field), concat!($($doc),*))),*];

            /// Gives `source` each setting that is a scene key, to overwrite.
            pub(crate) fn read_keys<S, E>(&mut self, source: &mut S) -> Result<(), E>
            where
                $(S: $crate::definition::SettingSource<$type, E>,)*
            {
                $(source.read_setting(stringify!($field), &mut self.$field)?;)*
                Ok(())
            }
        }
    };

    (@all $(#[$meta:meta])* $name:ident {$(
        $(#[doc = $doc:literal])*
        $field:ident: $type:ty = $default:expr
        $(, set($argument:ty))?
        $(, set_some($inner:ty))?
        $(, unset($unsetter:ident))?
        $(, get($getter:ident))?
        $(, check($rule:expr))?
        $(, part($part:ident))?
        $(, since($format:literal, $before:expr))?;
    )*}) => {
        $(#[$meta])*
        pub struct $name {
            $($(#[doc = $doc])* pub(crate) $field: $type,)*
        }

        impl $name {
            $(settings!(@setter [$($doc)*] $field $(set $argument)? $(set_some $inner)?);)*

            $($(
                #[doc = concat!("Unsets its [`", stringify!($field), "`](Self::", stringify!($field), ").")]
                #[must_use]
                pub fn $unsetter(mut self) -> Self {
                    self.$field = None;
                    self
                }
            )?)*

            $($(
                #[doc = concat!("Its [`", stringify!($field), "`](Self::", stringify!($field), ").")]
                pub fn $getter(&self) -> $type {
                    self.$field
                }
            )?)*

            pub(crate) fn defaults() -> Self {
                Self { $($field: $default,)* }
            }

            /// Applies each setting's own rule, in the order of declaration.
            #[allow(unused_variables, reason = "a setting may have no rule")]
            fn check_each(&self) -> Result<()> {
                let Self { $($field,)* } = self;
                $($(($rule)(stringify!($field), $field)?;)?)*
                Ok(())
            }
        }

        #[cfg(feature = "save")]
        #[allow(dead_code, reason = "bodies and submarines are saved by their parts")]
        impl $name {
            /// Each setting's name, and the first saved format that holds it.
            pub(crate) const FORMATS: &[(&str, u32)] = &[$((stringify!($field), 1 $(- 1 + $format)?)),*];

            /// The defaults, except that settings newer than `format` keep the behaviour of that time.
            #[allow(unused_mut, unused_variables, reason = "there may be no newer setting")]
            pub(crate) fn as_of_format(format: u32) -> Self {
                let mut settings = Self::defaults();
                $($(if format < $format { settings.$field = $before; })?)*
                settings
            }

            /// Reads every setting that a saved file of `format` holds.
            pub(crate) fn read_all<S, E>(source: &mut S, format: u32) -> Result<Self, E>
            where
                $(S: $crate::definition::SettingSource<$type, E>,)*
            {
                let mut settings = Self::as_of_format(format);
                $(if true $(&& format >= $format)? {
                    source.read_setting(stringify!($field), &mut settings.$field)?;
                })*
                Ok(settings)
            }

            pub(crate) fn write_all<'a, S>(&'a self, sink: &mut S)
            where
                $(S: $crate::definition::SettingSink<'a, $type>,)*
            {
                $(sink.write_setting(stringify!($field), &self.$field);)*
            }
        }

        impl $crate::state::State for $name {

            $crate::state::copied_by_clone!();

            fn walk(&self, visitor: &mut dyn $crate::state::Visitor) {
                $(settings!(@walk visitor, stringify!($field), &self.$field $(, $part)?);)*
            }

        }
    };

    (@setter [$($doc:literal)*] $field:ident) => {};
    (@setter [$($doc:literal)*] $field:ident set $argument:ty) => {
        $crate::definition::setters!($(#[doc = $doc])* $field: $argument,);
    };
    (@setter [$($doc:literal)*] $field:ident set_some $argument:ty) => {
        $(#[doc = $doc])*
        #[must_use]
        pub fn $field(mut self, $field: $argument) -> Self {
            self.$field = Some($field.into());
            self
        }
    };

    (@walk $visitor:ident, $name:expr, $value:expr) => {
        $visitor.field($name, $value)
    };
    (@walk $visitor:ident, $name:expr, $value:expr, $part:ident) => {
        $visitor.part($crate::state::Part::$part, &|visitor| visitor.field($name, $value))
    };
}
pub(super) use settings;

/// Declares a chainable setter for each field named.
macro_rules! setters {
    ($($(#[$doc:meta])* $field:ident: $argument:ty,)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $field(mut self, $field: $argument) -> Self {
            self.$field = $field.into();
            self
        }
    )*};
}
pub(crate) use setters;

/// A file that settings of type `T` can be read from.
#[cfg(any(feature = "scene", feature = "save"))]
pub(crate) trait SettingSource<T, E> {
    fn read_setting(&mut self, name: &'static str, value: &mut T) -> Result<(), E>;
}

/// A file that settings of type `T` can be written to.
#[cfg(feature = "save")]
pub(crate) trait SettingSink<'a, T> {
    fn write_setting(&mut self, name: &'static str, value: &'a T);
}

/// A number, or a vector or `Option` of numbers.
pub(super) trait Numbers {
    type Number: Copy + PartialOrd + std::fmt::Debug;

    fn numbers(&self) -> impl Iterator<Item = Self::Number>;
}

macro_rules! numbers {
    ($($type:ty: $number:ty = $as_array:expr;)*) => {$(
        impl Numbers for $type {
            type Number = $number;

            fn numbers(&self) -> impl Iterator<Item = $number> {
                $as_array(*self).into_iter()
            }
        }
    )*};
}

numbers! {
    f32: f32 = Some;
    f64: f64 = Some;
    usize: usize = Some;
    Vec3: f32 = <[f32; 3]>::from;
    Vec4: f32 = <[f32; 4]>::from;
}

impl<T: Numbers> Numbers for Option<T> {
    type Number = T::Number;

    fn numbers(&self) -> impl Iterator<Item = T::Number> {
        self.iter().flat_map(T::numbers)
    }
}

/// The rule that every number in a setting is from `low` to `high`.
pub(super) fn between<T: Numbers>(
    low: T::Number,
    high: T::Number,
) -> impl Fn(&'static str, &T) -> Result<()> {
    move |name, value| value.numbers().try_for_each(|number| check_range(name, number, low, high))
}

/// The rule that every number in a setting is from `-limit` to `limit`.
pub(super) fn within<T: Numbers<Number = f32>>(
    limit: f32,
) -> impl Fn(&'static str, &T) -> Result<()> {
    between(-limit, limit)
}

/// The rule that a setting is above 0 and at most `high`.
pub(super) fn positive(high: f32) -> impl Fn(&'static str, &f32) -> Result<()> {
    move |name, value| check_positive(name, *value, high)
}
