//! All the pages, in order of their making, which is the order that bubbles are drawn in.

use std::sync::{Mutex, PoisonError};

use glam::Vec3;

use super::advance::{Conditions, Mover, Tally, next_epoch};
use super::page::{Page, Size};
use super::pool::{Pool, Usage};
use super::reader::Medium;
use super::reap::reap;
use super::release::Release;
use super::styles::Styles;
use crate::lanes::{Lanes, dispatch};
use crate::tasks::{Inbox, Tasks, fork, make_room};

/// The bubbles that are worth a task, where each is moved or packed.
pub(super) const BUBBLES_PER_TASK: usize = 8192;
/// What a page costs apart from its bubbles, in bubbles.
pub(super) const COST_OF_A_PAGE: usize = 64;
/// In still water a step reads about one bubble in this many.
const SELDOM: usize = 16;
/// Pages that are looked over together, before any is worked on, so that memory can be on its way.
const BATCH: usize = 64;

#[derive(Default)]
pub(super) struct Pages {
    /// A page that has emptied keeps its place until there are enough such to sweep out.
    pub list: Vec<Page>,
    pub pool: Pool,
    pub vacant: usize,
    /// The pages that have emptied in this step.
    emptied: Inbox<u32>,
    /// The releases of the children of the bubbles that have ended in it.
    pub children: Inbox<Release>,
    /// For each index from before the last sweep, the index after it.
    new_indices: Vec<u32>,
}

/// Which pages a pass of [`Pages::advance`] takes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pass {
    All,
    /// Leaves out those that are about to take births and would then be past them.
    BeforeBirths,
    /// Those whose bubbles have children, which can then be born before the rest move on.
    Parents,
}

impl Pages {
    /// Adds an empty page, and returns its index; `None` if memory has run out.
    pub fn open(&mut self, size: Size, style: u32, styles: &mut Styles, epoch: f64) -> Option<u32> {
        self.list.try_reserve(1).ok()?;
        let memory = self.pool.take(size)?;
        styles.share(style);
        let mut page = Page::new(memory, size, style, styles.get(style).clock, epoch);
        page.has_children = styles.get(style).has_children;
        self.list.push(page);
        Some(self.list.len() as u32 - 1)
    }

    /// The pages that make a task, if all of them together cost as much as `bubbles` bubbles.
    fn grain(&self, bubbles: usize) -> usize {
        BUBBLES_PER_TASK * self.list.len() / (bubbles + 4 * self.list.len()).max(1)
    }

    /// Counts the bubbles that reach their lifetime by `time`, but for those with children, which
    /// must first be moved to where they end.
    pub fn reap(&mut self, tasks: &Tasks, time: f64, alive: usize) -> usize {
        let grain = self.grain(alive / SELDOM);
        let graveyard = Graveyard::new(&self.pool, &self.emptied, time);
        tasks.for_each(&mut self.list[..], grain, |first, pages| {
            let mut total = Tally::default();
            dispatch!(tasks.backend, lanes => for (first, pages) in batches(first, pages) {
                // Each page is a chain of cache misses, so a batch takes each link together.
                let due = which(pages, #[inline(always)] |page| page.next_death <= time && !page.has_children);
                for index in each(due) {
                    lanes.prefetch(Some(&pages[index]));
                }
                for index in each(due) {
                    pages[index].prefetch_rolls(lanes);
                }
                for index in each(due) {
                    pages[index].prefetch_deaths(lanes, time);
                }
                for index in each(due) {
                    let died = Tally { aged: reap(lanes, &mut pages[index], time), ..Tally::default() };
                    graveyard.count(first + index, &mut pages[index], died, &mut total);
                }
            });
            graveyard.add(total);
        });
        graveyard.total().aged
    }

    /// Brings the pages that are due to the end of a step.
    pub fn advance(
        &mut self,
        tasks: &Tasks,
        medium: Medium<'_>,
        step: &Conditions,
        pass: Pass,
        alive: usize,
    ) -> Tally {
        let (surroundings, surface) = (medium.surroundings, step.water.ceiling());
        let is_busy =
            medium.flow.is_turbulent() || step.water.surface.is_some() || !surroundings.is_empty();
        let grain = self.grain(if is_busy { alive / 2 } else { alive / SELDOM });
        let graveyard = Graveyard::new(&self.pool, &self.emptied, step.time);
        let is_taken = |page: &Page| match pass {
            Pass::All => true,
            Pass::Parents => page.has_children,
            Pass::BeforeBirths => {
                page.room(step.start) == 0
                    || next_epoch(page, medium, step).is_none()
                        && !surroundings.may_reach(&page.reach)
            }
        };
        tasks.for_each(&mut self.list[..], grain, |first, pages| {
            let (mut total, mut mover) =
                (Tally::default(), Mover::new(medium, step, &self.children));
            dispatch!(tasks.backend, lanes => for (first, pages) in batches(first, pages) {
                let due = which(pages, #[inline(always)] |page| {
                    let is_due = page.due <= step.time
                        || page.reach.max.y >= surface
                        || page.has_children && page.next_death <= step.time
                        || page.alive > 0 && surroundings.may_reach(&page.reach);
                    is_due && is_taken(page)
                });
                for index in each(due) {
                    lanes.prefetch(Some(&pages[index]));
                }
                let mut later = each(due).skip(1);
                for index in each(due) {
                    if let Some(next) = later.next() {
                        prefetch_if_read(lanes, &pages[next], medium, step);
                    }
                    let died = mover.advance(lanes, first + index, &mut pages[index]);
                    graveyard.count(first + index, &mut pages[index], died, &mut total);
                }
            });
            graveyard.add(total);
        });
        graveyard.total()
    }

    /// Stores every bubble as it is at the start of a step, so that the water can change there.
    pub fn rebase(&mut self, tasks: &Tasks, medium: Medium<'_>, step: &Conditions, alive: usize) {
        let grain = self.grain(alive);
        tasks.for_each(&mut self.list[..], grain, |_, pages| {
            let mut mover = Mover::new(medium, step, &self.children);
            dispatch!(tasks.backend, lanes => for page in pages.iter_mut().filter(|page| page.alive > 0) {
                mover.rebase(lanes, page, step.start);
                page.due = f64::MIN;
            });
        });
    }

    pub fn translate(&mut self, by: Vec3, alive: usize) {
        let grain = self.grain(alive);
        fork(&mut self.list[..], grain, &|_, pages| {
            pages.iter_mut().filter(|page| page.alive > 0).for_each(|page| page.translate(by));
        });
    }

    /// Accounts for deaths that were dealt to one page from outside a pass.
    pub fn bury(&mut self, index: usize, time: f64) {
        Graveyard::new(&self.pool, &self.emptied, time).bury(index, &mut self.list[index]);
    }

    /// Ends a step. If pages have moved, it returns the new index for each old one, which is
    /// `u32::MAX` for one that is gone.
    pub fn sweep(&mut self, styles: &mut Styles) -> Option<&[u32]> {
        let emptied = self.emptied.items();
        emptied.sort_unstable();
        self.vacant += emptied.len();
        emptied.drain(..).for_each(|index| styles.leave(self.list[index as usize].style));
        self.pool.trim();
        let pages = self.list.len();
        make_room(&mut self.list, pages);
        if 8 * self.vacant <= self.list.len() {
            return None;
        }
        self.new_indices.clear();
        self.new_indices.reserve(self.list.capacity());
        let mut kept = 0;
        self.list.retain(|page| {
            self.new_indices.push(if page.alive > 0 { kept } else { u32::MAX });
            kept += u32::from(page.alive > 0);
            page.alive > 0
        });
        self.vacant = 0;
        Some(&self.new_indices)
    }

    pub fn usage(&self) -> Usage {
        self.pool.usage()
    }
}

/// The pages of a task, a batch at a time, each with the index of its first.
#[inline(always)]
fn batches(first: usize, pages: &mut [Page]) -> impl Iterator<Item = (usize, &mut [Page])> {
    (first..).step_by(BATCH).zip(pages.chunks_mut(BATCH))
}

/// A bitmask of the pages of a batch that pass a test.
#[inline(always)]
fn which(pages: &[Page], passes: impl Fn(&Page) -> bool) -> u64 {
    let mut bitmask = 0;
    for (index, page) in pages.iter().enumerate() {
        bitmask |= u64::from(passes(page)) << index;
    }
    bitmask
}

#[inline(always)]
fn each(mut bitmask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (bitmask != 0).then(|| bitmask.trailing_zeros() as usize);
        bitmask &= bitmask.wrapping_sub(1);
        index
    })
}

#[inline(always)]
fn prefetch_if_read<L: Lanes>(lanes: L, page: &Page, medium: Medium<'_>, step: &Conditions) {
    let was_moved = page.epoch == step.start;
    if was_moved
        || next_epoch(page, medium, step).is_some()
        || page.reach.max.y >= step.water.ceiling()
    {
        page.prefetch_start(lanes);
    }
}

/// Where the tasks of a pass leave what has died.
struct Graveyard<'a> {
    pool: &'a Pool,
    emptied: &'a Inbox<u32>,
    time: f64,
    total: Mutex<Tally>,
}

impl<'a> Graveyard<'a> {
    fn new(pool: &'a Pool, emptied: &'a Inbox<u32>, time: f64) -> Self {
        Self { pool, emptied, time, total: Mutex::default() }
    }

    fn total(self) -> Tally {
        self.total.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// Accounts for the deaths in the page with this index, in the total of one task.
    #[inline(always)]
    fn count(&self, index: usize, page: &mut Page, died: Tally, total: &mut Tally) {
        if died.aged + died.popped > 0 {
            self.bury(index, page);
        }
        *total += died;
    }

    fn add(&self, total: Tally) {
        *self.total.lock().unwrap_or_else(PoisonError::into_inner) += total;
    }

    fn bury(&self, index: usize, page: &mut Page) {
        if page.alive > 0 {
            return page.tidy(self.time, self.pool);
        }
        self.pool.give_back(page.vacate());
        self.emptied.push(index as u32);
    }
}
