//! Reading a scene file.
//!
//! `text` decodes and parses it, `file` walks its tables and resolves names, and `definitions`, `effects`
//! and `actions` read each kind of table through `table` and `value`.

pub(super) mod actions;
pub(super) mod definitions;
pub(super) mod effects;
pub(super) mod error;
pub(super) mod file;
pub(super) mod image;
pub(super) mod keys;
mod open;
pub(super) mod slip;
pub(super) mod table;
pub(super) mod terrain;
mod text;
pub(super) mod value;
