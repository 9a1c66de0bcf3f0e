//! The memory pool for pages. Memory is taken as bubbles need it, so unused capacity costs nothing.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::page::{LARGEST_PAGE, PageSize, SMALLEST_PAGE};
use crate::lanes::Column;
use crate::memory;

/// A class for each length of page, shared or not, from the least memory to the most.
const CLASSES: usize = 2 * ((LARGEST_PAGE / SMALLEST_PAGE).ilog2() as usize + 1);
/// The most pages of a class that one step frees, so that freeing memory never stalls a step.
const MOST_FREED_IN_A_STEP: usize = 32;
/// The spare capacity of one class, in bubbles: for a small population, and at most.
const SMALL_RESERVE: usize = 4096;
const LARGEST_RESERVE: usize = 65_536;
/// The spare capacity that one class may have for a change in the mix of sizes, in bubbles.
const DRIFT_RESERVE: usize = 49_152;

/// In bubbles: a class that holds fewer grows with no check of the memory left.
const CHECKED_FROM: usize = 65_536;

#[derive(Default)]
struct SizeClass {
    spare: Vec<Box<[Column]>>,
    in_use: usize,
}

#[derive(Default)]
pub(crate) struct Pool {
    classes: Mutex<[SizeClass; CLASSES]>,
    /// The population for which spare pages were last reserved.
    reserved_for: usize,
    /// Whether effects have been played. They make the population jump, and change the mix of sizes.
    pub expects_bursts: bool,
}

impl SizeClass {
    /// Allocates spare pages until there are `count`, as far as there is memory.
    fn reserve_spares(&mut self, size: PageSize, count: usize) {
        let bytes = count.saturating_sub(self.spare.len()) * size.columns() * size_of::<Column>();
        // Pages must not take the last of the memory, which the rest of a step has no way to do without.
        let has_room =
            bytes > 0 && (self.in_use * size.lanes < CHECKED_FROM || memory::ensure(bytes).is_ok());
        if self.spare.try_reserve(self.in_use + count).is_ok() && has_room {
            let missing = self.spare.len()..count;
            self.spare
                .extend(missing.map_while(|_| bytemuck::try_zeroed_slice_box(size.columns()).ok()));
        }
    }
}

fn size_of_class(class: usize) -> PageSize {
    PageSize { lanes: SMALLEST_PAGE << (class / 2), is_shared: class % 2 == 1 }
}

fn class_for(columns: usize) -> usize {
    (0..CLASSES).find(|&class| size_of_class(class).columns() >= columns).unwrap_or(CLASSES - 1)
}

impl Pool {
    /// The spare pages that a class keeps for a change in the mix of sizes. That comes with bursts, and in
    /// shared pages as their emitters move.
    fn spares_for_drift(&self, class: &SizeClass, size: PageSize) -> usize {
        let drifts = self.expects_bursts || size.is_shared;
        if drifts { (32 + 2 * class.in_use).min(DRIFT_RESERVE / size.lanes) } else { 0 }
    }

    fn classes(&self) -> MutexGuard<'_, [SizeClass; CLASSES]> {
        self.classes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Memory for a page, with undefined contents; `None` if memory has run out.
    pub fn take(&self, size: PageSize) -> Option<Box<[Column]>> {
        self.take_under(size, usize::MAX)
    }

    /// [`take`](Self::take), but the memory has fewer than `columns` columns.
    pub fn take_under(&self, size: PageSize, columns: usize) -> Option<Box<[Column]>> {
        let mut classes = self.classes();
        let first = class_for(size.columns());
        // Memory that is too large is wasted for only one lifetime, and saves an allocation.
        let mut larger = (first..CLASSES).take_while(|&at| size_of_class(at).columns() < columns);
        let with_spare = larger.find(|&at| !classes[at].spare.is_empty());
        let class = &mut classes[with_spare.unwrap_or(first)];
        if with_spare.is_none() {
            let growth = (class.in_use / 16).min(LARGEST_RESERVE / 4 / size.lanes);
            class.reserve_spares(size, 3 + growth.max(self.spares_for_drift(class, size)));
        }
        let memory = class.spare.pop()?;
        class.in_use += 1;
        Some(memory)
    }

    pub fn give_back(&self, memory: Box<[Column]>) {
        let class = &mut self.classes()[class_for(memory.len())];
        class.in_use -= 1;
        class.spare.push(memory);
    }

    /// Reserves spare pages while the population grows. They cover the fluctuations of a steady
    /// population, which therefore never allocates.
    pub fn reserve_for(&mut self, population: usize) {
        self.reserved_for = self.reserved_for.min(2 * population);
        if population <= self.reserved_for + self.reserved_for / 32 {
            return;
        }
        self.reserved_for = population;
        for (index, class) in
            self.classes().iter_mut().enumerate().filter(|(_, class)| class.in_use > 0)
        {
            let size = size_of_class(index);
            // A small population fluctuates by a larger fraction.
            let reserve = (class.in_use / 10).max(class.in_use.min(SMALL_RESERVE / size.lanes));
            let reserve = 2 + reserve.min(LARGEST_RESERVE / size.lanes);
            let for_drift = self.spares_for_drift(class, size);
            // Each burst would pass for growth, so then the pages for drift wait until they run out.
            if !self.expects_bursts || reserve > for_drift {
                class.reserve_spares(size, reserve.max(for_drift));
            }
        }
    }

    /// Frees some of the spare pages that are left after the population has fallen.
    pub fn trim(&mut self) {
        for (index, class) in self.classes().iter_mut().enumerate() {
            let drifts = self.expects_bursts || size_of_class(index).is_shared;
            let reserve = if drifts { DRIFT_RESERVE } else { SMALL_RESERVE };
            let wanted = 32 + class.in_use / 4 + reserve / size_of_class(index).lanes;
            class
                .spare
                .truncate(wanted.max(class.spare.len().saturating_sub(MOST_FREED_IN_A_STEP)));
        }
    }

    pub fn usage(&self) -> Usage {
        let mut usage = Usage::default();
        for (index, class) in self.classes().iter().enumerate() {
            let size = size_of_class(index);
            usage.bytes_in_use += class.in_use * size.columns() * size_of::<Column>();
            usage.pages += class.in_use;
            usage.lanes += class.in_use * size.lanes;
            usage.bytes +=
                (class.in_use + class.spare.len()) * size.columns() * size_of::<Column>();
        }
        usage
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Usage {
    pub pages: usize,
    /// The capacity of the pages in use.
    pub lanes: usize,
    pub bytes_in_use: usize,
    /// The bytes of all pages, spare ones included.
    pub bytes: usize,
}
