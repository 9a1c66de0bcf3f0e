//! Checking that memory is available, before allocations that would abort if it were not.
//!
//! hecs and most of the standard library cannot report a failed allocation. So before a large one,
//! the simulation allocates the same amount in a way that can fail, and frees it again untouched.

use crate::error::Result;

/// Left over for the small allocations that nothing checks.
const MARGIN: usize = 4 << 20;
/// Linux refuses one request for more than all memory, even if it would grant the same in parts.
const LARGEST_REQUEST: usize = 1 << 30;

/// Fails unless `bytes`, and a margin, can be allocated now.
pub(crate) fn ensure(bytes: usize) -> Result<()> {
    reserve(bytes.saturating_add(MARGIN))
}

fn reserve(bytes: usize) -> Result<()> {
    let mut held = Vec::<u8>::new();
    held.try_reserve_exact(bytes.min(LARGEST_REQUEST))?;
    let rest = if bytes > LARGEST_REQUEST { reserve(bytes - LARGEST_REQUEST) } else { Ok(()) };
    // Without this, the compiler could leave the allocation out.
    std::hint::black_box(held);
    rest
}
