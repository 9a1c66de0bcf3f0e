//! What can go wrong, and the checks that find it.

use std::collections::TryReserveError;
use std::fmt::Debug;

use glam::Vec3;

use crate::lanes::Simd;

/// Why a call was refused. Unless its description says otherwise, the call changed nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A value is out of range.
    #[error("`{field}` {problem}")]
    #[non_exhaustive]
    Invalid {
        /// The setter or argument.
        field: &'static str,
        /// What it must be, and what it was.
        problem: String,
    },
    /// An entity is gone, or is not what the call needs.
    #[error("`{field}` must be {expected}{}", if *is_despawned { ", but it has been despawned" } else { "" })]
    #[non_exhaustive]
    WrongEntity {
        /// The setter or argument.
        field: &'static str,
        /// What it must be.
        expected: &'static str,
        /// True if the entity is gone, and false if it exists but is of the wrong kind.
        is_despawned: bool,
    },
    /// An entity would be attached to itself, directly or through others.
    #[error("`parent` is the child or is attached to it: attachments cannot form a cycle")]
    Cycle,
    /// One of the [`limits`](crate::limits) would be passed.
    #[error("too many {what}: the limit is {limit}")]
    #[non_exhaustive]
    TooMany {
        /// What there would be too many of.
        what: &'static str,
        /// The most allowed.
        limit: usize,
    },
    /// Memory ran out. If this comes from a step, that was completed, and the births and shots that
    /// did not fit were dropped.
    #[error("out of memory")]
    OutOfMemory,
    /// An entity has a component of yours that a snapshot or a saved file would lose.
    #[error(
        "entity {entity:?} has a component that would be lost: `register` its type, or `leave_out`"
    )]
    #[non_exhaustive]
    Unregistered {
        /// The first such entity.
        entity: hecs::Entity,
    },
    /// A saved file is cut short, altered, of another program or from a newer version.
    #[error("the file {problem}")]
    #[non_exhaustive]
    BadSave {
        /// What is wrong with it.
        problem: String,
    },
    /// A slice is too short for the bubbles that were to be packed into it.
    #[error("`out` must have room for {needed} bubbles, not {length}")]
    #[non_exhaustive]
    BufferTooShort {
        /// The length that would do.
        needed: usize,
        /// The length that it has.
        length: usize,
    },
    /// This CPU lacks the back end.
    #[error("this CPU has no `{0}` back end; it has {have}", have = available_names())]
    Unsupported(Simd),
}

impl From<TryReserveError> for Error {
    fn from(_: TryReserveError) -> Self {
        Self::OutOfMemory
    }
}

fn available_names() -> String {
    Simd::available().map(|simd| simd.to_string()).collect::<Vec<_>>().join(", ")
}

/// A `Result` with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

pub(crate) fn require(holds: bool, field: &'static str, problem: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Invalid { field, problem: problem.to_owned() }) }
}

pub(crate) fn check_range<T: PartialOrd + Debug>(
    field: &'static str,
    value: T,
    low: T,
    high: T,
) -> Result<()> {
    if low <= value && value <= high {
        return Ok(());
    }
    let problem = format!("must be from {low:?} to {high:?}, not {value:?}");
    Err(Error::Invalid { field, problem })
}

pub(crate) fn check_positive(field: &'static str, value: f32, high: f32) -> Result<()> {
    if value > 0.0 && value <= high {
        return Ok(());
    }
    let problem = format!("must be above 0 and at most {high:?}, not {value:?}");
    Err(Error::Invalid { field, problem })
}

pub(crate) fn check_vector(field: &'static str, value: Vec3, limit: f32) -> Result<()> {
    value.to_array().into_iter().try_for_each(|part| check_range(field, part, -limit, limit))
}

pub(crate) fn check_count(what: &'static str, count: usize, limit: usize) -> Result<()> {
    if count <= limit { Ok(()) } else { Err(Error::TooMany { what, limit }) }
}
