//! The memory that pages are made of. It is taken as bubbles need it, so idle capacity is free.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::page::{COLUMNS_PER_BLOCK, LARGEST_PAGE, Page, SMALLEST_PAGE};
use crate::lanes::{BLOCK, Column};

const SIZES: usize = (LARGEST_PAGE / SMALLEST_PAGE).ilog2() as usize + 1;
/// Few enough that giving memory back never stalls a step.
const MOST_FREED_IN_A_STEP: usize = 32;

/// The pages of one size.
#[derive(Default)]
struct Shelf {
    spare: Vec<Box<[Column]>>,
    in_use: usize,
}

#[derive(Default)]
pub(super) struct Pool([Mutex<Shelf>; SIZES]);

impl Pool {
    fn shelf(&self, capacity: usize) -> MutexGuard<'_, Shelf> {
        let size = (capacity / SMALLEST_PAGE).ilog2() as usize;
        self.0[size].lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// An empty page for a style with `population` bubbles, or `None` if memory has run out.
    pub fn take(&self, population: usize) -> Option<Page> {
        // A page's fixed cost is that of some fifty bubbles, so a small style is not cut up.
        let wanted = (population / 4).max((population + population / 4).min(256));
        let capacity = wanted.next_power_of_two().clamp(SMALLEST_PAGE, LARGEST_PAGE);
        let mut shelf = self.shelf(capacity);
        if shelf.spare.is_empty() {
            // A few spare pages cover the ebb and flow of a steady population.
            let batch = 2 + (shelf.in_use / 32).min(14);
            let room_for_all = shelf.in_use + batch;
            shelf.spare.try_reserve(room_for_all).ok()?;
            let columns = capacity / BLOCK * COLUMNS_PER_BLOCK;
            shelf
                .spare
                .extend((0..batch).map_while(|_| bytemuck::try_zeroed_slice_box(columns).ok()));
        }
        let memory = shelf.spare.pop()?;
        shelf.in_use += 1;
        Some(Page::new(memory))
    }

    pub fn give_back(&self, page: &mut Page) {
        let mut shelf = self.shelf(page.capacity());
        shelf.in_use -= 1;
        shelf.spare.push(page.take_memory());
    }

    /// Frees some of what a fallen population has left behind.
    pub fn trim(&mut self) {
        for shelf in &mut self.0 {
            let shelf = shelf.get_mut().unwrap_or_else(PoisonError::into_inner);
            let wanted = 32 + shelf.in_use / 4;
            shelf
                .spare
                .truncate(wanted.max(shelf.spare.len().saturating_sub(MOST_FREED_IN_A_STEP)));
        }
    }

    pub fn usage(&self) -> Usage {
        let mut usage = Usage::default();
        for capacity in (0..SIZES).map(|size| SMALLEST_PAGE << size) {
            let shelf = self.shelf(capacity);
            usage.pages += shelf.in_use;
            usage.lanes += shelf.in_use * capacity;
            let held = shelf.in_use + shelf.spare.len();
            usage.bytes += held * capacity * COLUMNS_PER_BLOCK * size_of::<f32>();
        }
        usage
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Usage {
    pub pages: usize,
    /// The capacity of the pages in use.
    pub lanes: usize,
    /// Spare pages included.
    pub bytes: usize,
}
