//! What acts on a bubble after its birth: the current, turbulence, fields and solids.

pub(super) mod field;
pub(super) mod field_set;
pub(super) mod flow;
pub(super) mod influences;
pub(super) mod turbulence;
