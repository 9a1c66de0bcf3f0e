//! Moving the pages that need it in a step.
//!
//! `pass` finds the pages that are due, and `stepper` takes each through the step. `rebase` rewrites its
//! bubbles, `surface` pops them, and `children` collects what they turn into.

pub(super) mod children;
pub(super) mod evict;
pub(super) mod pass;
pub(super) mod rebase;
pub(super) mod stepper;
pub(super) mod surface;
