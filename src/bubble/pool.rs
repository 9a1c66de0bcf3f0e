//! The memory that pages are made of. It is taken as bubbles need it, so idle capacity is free.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::page::{LARGEST_PAGE, SMALLEST_PAGE, Size};
use crate::lanes::Column;

/// A shelf for each length of page, shared or not, from the least memory to the most.
const SHELVES: usize = 2 * ((LARGEST_PAGE / SMALLEST_PAGE).ilog2() as usize + 1);
/// Few enough that giving memory back never stalls a step.
const MOST_FREED_IN_A_STEP: usize = 32;
/// What is set aside on one shelf, in bubbles: for a small population, and at most.
const SMALL_RESERVE: usize = 4096;
const LARGEST_RESERVE: usize = 65_536;

#[derive(Default)]
struct Shelf {
    spare: Vec<Box<[Column]>>,
    in_use: usize,
}

#[derive(Default)]
pub(super) struct Pool {
    shelves: Mutex<[Shelf; SHELVES]>,
    /// The population that the spare pages were last made up for.
    stocked_for: usize,
}

impl Shelf {
    /// Makes up its spare pages to `count`, as far as there is memory.
    fn stock(&mut self, size: Size, count: usize) {
        if self.spare.try_reserve(self.in_use + count).is_ok() {
            let missing = self.spare.len()..count;
            self.spare
                .extend(missing.map_while(|_| bytemuck::try_zeroed_slice_box(size.columns()).ok()));
        }
    }
}

fn size_on(shelf: usize) -> Size {
    Size { lanes: SMALLEST_PAGE << (shelf / 2), is_shared: shelf % 2 == 1 }
}

fn shelf_for(columns: usize) -> usize {
    (0..SHELVES).find(|&shelf| size_on(shelf).columns() >= columns).unwrap_or(SHELVES - 1)
}

impl Pool {
    fn shelves(&self) -> MutexGuard<'_, [Shelf; SHELVES]> {
        self.shelves.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Memory for a page, which holds anything; `None` if memory has run out.
    pub fn take(&self, size: Size) -> Option<Box<[Column]>> {
        self.take_under(size, usize::MAX)
    }

    /// Likewise, of fewer than `columns`.
    pub fn take_under(&self, size: Size, columns: usize) -> Option<Box<[Column]>> {
        let (mut shelves, first) = (self.shelves(), shelf_for(size.columns()));
        // A page that is too large does no harm for one life, and saves an allocation.
        let mut larger = (first..SHELVES).take_while(|&at| size_on(at).columns() < columns);
        let stocked = larger.find(|&at| !shelves[at].spare.is_empty());
        let shelf = &mut shelves[stocked.unwrap_or(first)];
        if stocked.is_none() {
            shelf.stock(size, 3 + (shelf.in_use / 16).min(LARGEST_RESERVE / 4 / size.lanes));
        }
        let memory = shelf.spare.pop()?;
        shelf.in_use += 1;
        Some(memory)
    }

    pub fn give_back(&self, memory: Box<[Column]>) {
        let shelf = &mut self.shelves()[shelf_for(memory.len())];
        shelf.in_use -= 1;
        shelf.spare.push(memory);
    }

    /// Sets spare pages aside while the population grows. They then cover the ebb and flow of a
    /// steady one, which so never allocates.
    pub fn restock(&mut self, population: usize) {
        self.stocked_for = self.stocked_for.min(2 * population);
        if population <= self.stocked_for + self.stocked_for / 32 {
            return;
        }
        self.stocked_for = population;
        for (index, shelf) in
            self.shelves().iter_mut().enumerate().filter(|(_, shelf)| shelf.in_use > 0)
        {
            let size = size_on(index);
            // A small population wavers by a larger share.
            let reserve = (shelf.in_use / 10).max(shelf.in_use.min(SMALL_RESERVE / size.lanes));
            shelf.stock(size, 2 + reserve.min(LARGEST_RESERVE / size.lanes));
        }
    }

    /// Frees some of what a fallen population has left behind.
    pub fn trim(&mut self) {
        for (index, shelf) in self.shelves().iter_mut().enumerate() {
            let wanted = 32 + shelf.in_use / 4 + SMALL_RESERVE / size_on(index).lanes;
            shelf
                .spare
                .truncate(wanted.max(shelf.spare.len().saturating_sub(MOST_FREED_IN_A_STEP)));
        }
    }

    pub fn usage(&self) -> Usage {
        let mut usage = Usage::default();
        for (index, shelf) in self.shelves().iter().enumerate() {
            let size = size_on(index);
            usage.pages += shelf.in_use;
            usage.lanes += shelf.in_use * size.lanes;
            usage.bytes +=
                (shelf.in_use + shelf.spare.len()) * size.columns() * size_of::<Column>();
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
