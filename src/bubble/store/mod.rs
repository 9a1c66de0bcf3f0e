//! Where bubbles are kept: pages, the list and the memory pool of pages, and expiry.

pub(super) mod bounds;
pub(super) mod cohorts;
pub(super) mod expire;
pub(super) mod page;
pub(super) mod pages;
pub(super) mod pool;
pub(super) mod presence;
pub(super) mod state;
