//! Settings that are one of a few named choices.

use std::fmt::Display;
use std::str::FromStr;

use crate::error::{Error, Result};
use crate::lanes::Simd;

/// An enum whose variants have names in scene files and saved files.
pub(crate) trait Choice: Copy + PartialEq + 'static {
    const NAMES: &[(&str, Self)];

    fn index(self) -> usize;

    fn name(self) -> &'static str {
        Self::NAMES[self.index()].0
    }
}

/// Declares a public enum that is a [`Choice`], with each variant as `Variant = "name"`.
macro_rules! choices {
    ($($(#[$meta:meta])* pub enum $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $text:literal,)*
    })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $(#[$meta])*
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_meta])* $variant,)*
        }

        impl $crate::definition::Choice for $name {
            const NAMES: &[(&str, Self)] = &[$(($text, Self::$variant)),*];

            fn index(self) -> usize {
                self as usize
            }
        }

        impl $crate::state::State for $name {

            $crate::state::copied_by_clone!();

            fn walk(&self, visitor: &mut dyn $crate::state::Visitor) {
                visitor.words(&[*self as u32]);
            }

        }
    )*};
}
pub(super) use choices;

/// Finds a choice by name. Case, hyphens, spaces and underscores make no difference.
pub(crate) fn choose<Name: Display, T>(
    field: &'static str,
    text: &str,
    choices: impl Iterator<Item = (Name, T)> + Clone,
) -> Result<T> {
    let letters = |text: &str| text.replace(['-', '_', ' '], "").to_lowercase();
    let wanted = letters(text);
    let found = choices.clone().find(|(name, _)| letters(&name.to_string()) == wanted);
    found.map(|(_, value)| value).ok_or_else(|| {
        let names: Vec<String> = choices.map(|(name, _)| name.to_string()).collect();
        let shown: String = text.chars().take(60).collect();
        Error::Invalid {
            field,
            problem: format!("must be one of {}, not {shown:?}", names.join(", ")),
        }
    })
}

impl FromStr for Simd {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let all = [Self::Auto, Self::Scalar, Self::Wide, Self::Avx2, Self::Avx512];
        choose("simd", text, all.into_iter().map(|simd| (simd, simd)))
    }
}
