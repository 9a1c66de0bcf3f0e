//! Effects by name.

use std::ops::Deref;
use std::sync::Arc;

use super::Effect;
use crate::error::{Error, Result, check_count, require};
use crate::limits::{MAX_EFFECTS, MAX_NAME_BYTES};
use crate::random::combine;
use crate::state::{Shared, State, Visitor, copied_by_clone, state};
use crate::wording::{excerpt, suggestion};

/// Effects by name, as a file of effects holds them. Give it to
/// [`Sim::add_effects`](crate::Sim::add_effects).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EffectLibrary {
    /// In order of name.
    pub(crate) list: Vec<(EffectName, Shared<Effect>)>,
}

state!(EffectLibrary { list });

impl EffectLibrary {
    /// A library with no effects.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an effect, in place of any with that name. A name has from 1 to
    /// [`MAX_NAME_BYTES`] bytes.
    pub fn insert(&mut self, name: &str, effect: Effect) -> Result<()> {
        let problem = "must be from 1 to 256 bytes long";
        require((1..=MAX_NAME_BYTES).contains(&name.len()), "name", problem)?;
        effect.validate()?;
        check_count(
            "effects",
            self.list.len() + usize::from(self.get(name).is_none()),
            MAX_EFFECTS,
        )?;
        self.put(name.into(), Shared::new(effect));
        Ok(())
    }

    /// Takes an effect out, and tells whether there was one with that name.
    pub fn remove(&mut self, name: &str) -> bool {
        self.position(name).map(|index| self.list.remove(index)).is_ok()
    }

    /// The effect with this name.
    pub fn get(&self, name: &str) -> Option<&Effect> {
        self.shared(name).map(Deref::deref)
    }

    /// Every effect with its name, in order of name.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Effect)> + Clone {
        self.list.iter().map(|(name, effect)| (&**name, &**effect))
    }

    /// Adds the effects of `other`, in place of any with their names.
    pub(crate) fn merge(&mut self, other: &Self) -> Result<()> {
        let new = other.iter().filter(|(name, _)| self.get(name).is_none()).count();
        check_count("effects", self.list.len() + new, MAX_EFFECTS)?;
        other.list.iter().for_each(|(name, effect)| self.put(name.clone(), effect.clone()));
        Ok(())
    }

    pub(crate) fn shared(&self, name: &str) -> Option<&Shared<Effect>> {
        self.position(name).ok().map(|index| &self.list[index].1)
    }

    /// Like [`shared`](Self::shared), with an error about the argument `field` that gives the nearest
    /// name.
    pub(crate) fn find(&self, field: &'static str, name: &str) -> Result<&Shared<Effect>> {
        self.shared(name)
            .ok_or_else(|| unknown_effect(field, name, self.iter().map(|(name, _)| name)))
    }

    fn position(&self, name: &str) -> Result<usize, usize> {
        self.list.binary_search_by(|(known, _)| (**known).cmp(name))
    }

    fn put(&mut self, name: EffectName, effect: Shared<Effect>) {
        match self.position(&name) {
            Ok(index) => self.list[index].1 = effect,
            Err(index) => self.list.insert(index, (name, effect)),
        }
    }
}

pub(crate) fn unknown_effect<'a>(
    field: &'static str,
    name: &str,
    known: impl Iterator<Item = &'a str>,
) -> Error {
    let help = suggestion(name, known).unwrap_or_default();
    let problem = format!("is \"{}\", which is the name of no effect{help}", excerpt(name));
    Error::Invalid { field, problem }
}

/// The name of an effect, which is cheap to copy.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct EffectName(Arc<str>);

impl From<&str> for EffectName {
    fn from(name: &str) -> Self {
        Self(name.into())
    }
}

impl Deref for EffectName {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl EffectName {
    pub fn hash_of(name: &str) -> u64 {
        name.bytes().map(u64::from).fold(0, combine)
    }
}

impl State for EffectName {
    copied_by_clone!();

    fn walk(&self, visitor: &mut dyn Visitor) {
        Self::hash_of(self).walk(visitor);
    }
}
