//! Reading the name of a choice as people type it.

use std::fmt::Display;
use std::str::FromStr;

use crate::definition::{Follow, View};
use crate::error::{Error, Result};
use crate::lanes::Simd;

/// Case, hyphens, spaces and underscores make no difference.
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

impl FromStr for View {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        choose("view", text, Self::ALL.iter().map(|&view| (view, view)))
    }
}

impl FromStr for Follow {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        choose("follow", text, Self::ALL.iter().map(|&law| (law, law)))
    }
}

impl FromStr for Simd {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let all = [Self::Auto, Self::Scalar, Self::Wide, Self::Avx2, Self::Avx512];
        choose("simd", text, all.into_iter().map(|simd| (simd, simd)))
    }
}
