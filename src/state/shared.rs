//! Settings that thousands of things have in common, kept once.

use std::ops::Deref;
use std::sync::Arc;

use super::{State, Visitor};

/// A value that never changes, so that copies of state can point to it and files hold it once.
#[derive(Debug, PartialEq)]
pub(crate) struct Shared<T>(Arc<T>);

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(value))
    }

    /// The value's address, which identifies it for as long as it lives.
    #[inline(always)]
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// The address that all of `values` have; 0 if they differ.
    #[inline(always)]
    pub fn common_address<const N: usize>(values: &[Self; N]) -> usize {
        let first = values[0].address();
        let differences = values.iter().fold(0, |bits, value| bits | (value.address() ^ first));
        if differences == 0 { first } else { 0 }
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: State + 'static> State for Shared<T> {
    #[inline]
    fn copy_from(&mut self, other: &Self) {
        // A reused snapshot usually holds the same value already, and counting references is slow.
        if !Arc::ptr_eq(&self.0, &other.0) {
            *self = other.clone();
        }
    }

    fn duplicate(&self) -> Self {
        self.clone()
    }

    fn walk(&self, visitor: &mut dyn Visitor) {
        visitor.shared(self.address(), &|visitor| self.0.walk(visitor));
    }
}

/// Finds the [`Shared`] for a value among the last few that were asked for. A value that is no
/// longer among them is merely stored twice.
pub(crate) struct Interner<T> {
    /// The most recently used first.
    recent: Vec<Shared<T>>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { recent: Vec::new() }
    }
}

impl<T: Clone + PartialEq> Interner<T> {
    const REMEMBERED: usize = 32;

    pub fn share(&mut self, value: &T) -> Shared<T> {
        match self.recent.iter().position(|known| **known == *value) {
            Some(index) => self.recent[..=index].rotate_right(1),
            None => {
                // A value that changes in every frame reuses the memory of one that nothing holds any more.
                let mut oldest =
                    self.recent.drain(self.recent.len().min(Self::REMEMBERED - 1)..).next();
                match oldest.as_mut().and_then(|oldest| Arc::get_mut(&mut oldest.0)) {
                    Some(unused) => unused.clone_from(value),
                    None => oldest = Some(Shared::new(value.clone())),
                }
                self.recent.splice(..0, oldest);
            }
        }
        self.recent[0].clone()
    }
}

/// For the rare, large parts of an emitter, so that copying one for each torpedo stays cheap.
impl<T: State> State for Arc<T> {
    fn copy_from(&mut self, other: &Self) {
        self.clone_from(other);
    }

    fn duplicate(&self) -> Self {
        self.clone()
    }

    fn walk(&self, visitor: &mut dyn Visitor) {
        T::walk(self, visitor);
    }
}
