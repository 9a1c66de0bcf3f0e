//! The list of all pages in order of creation, which is the order that bubbles are packed in.

use std::sync::{Mutex, PoisonError};

use glam::Vec3;

use super::expire::expire;
use super::page::{Page, PageSize};
use super::pool::{Pool, Usage};
use crate::bubble::conditions::Conditions;
use crate::bubble::counts::StepWork;
use crate::bubble::style::table::Styles;
use crate::lanes::{Lanes, dispatch};
use crate::tasks::{Inbox, Tasks, fork, make_room};

/// The number of bubbles that are worth a task, if each is moved or packed.
pub(crate) const BUBBLES_PER_TASK: usize = 8192;
/// What a page costs apart from its bubbles, in bubbles.
pub(crate) const COST_OF_A_PAGE: usize = 64;
/// In still water a step reads about one bubble in this many.
pub(crate) const BUBBLES_PER_READ: usize = 16;
/// Pages are scanned in groups of this many before any is worked on, so that their memory can be
/// prefetched.
const PAGES_PER_GROUP: usize = 64;

#[derive(Default)]
pub(crate) struct Pages {
    /// An empty page keeps its place in the list until there are enough empty pages for a sweep.
    pub list: Vec<Page>,
    pub pool: Pool,
    pub vacant: usize,
    /// The serial number of the next page.
    pub next_serial: u32,
    /// The pages that have emptied in this step.
    pub emptied: Inbox<u32>,

    /// For each page index from before the last sweep, the index after it.
    new_indices: Vec<u32>,
}

impl Pages {
    /// Adds an empty page, and returns its index; `None` if memory has run out.
    pub fn open(
        &mut self,
        size: PageSize,
        style: u32,
        styles: &mut Styles,
        epoch: f64,
    ) -> Option<u32> {
        self.list.try_reserve(1).ok()?;
        let memory = self.pool.take(size)?;
        styles.retain(style);
        let mut page = Page::new(memory, size, style, styles.get(style).clock, epoch);
        page.has_children = styles.get(style).has_children;
        page.serial = self.next_serial;
        self.next_serial = self.next_serial.wrapping_add(1);
        self.list.push(page);
        Some(self.list.len() as u32 - 1)
    }

    /// How many pages make a task, if all pages together cost as much as `bubbles` bubbles.
    pub fn grain(&self, bubbles: usize) -> usize {
        BUBBLES_PER_TASK * self.list.len() / (bubbles + 4 * self.list.len()).max(1)
    }

    /// Reclaims the lanes of earlier deaths, and then kills and counts the bubbles that reach their
    /// lifetime in a step. Bubbles with children are skipped, because they must first be moved to where
    /// they die.
    pub fn expire(&mut self, tasks: &Tasks, step: &Conditions, alive: usize) -> usize {
        let time = step.time;
        let grain = self.grain(alive / BUBBLES_PER_READ);
        let deaths = DeathLog::new(&self.pool, &self.emptied, time, step.keeps_dead());
        tasks.for_each(&mut self.list[..], grain, |first, pages| {
            let mut total = StepWork::default();
            dispatch!(tasks.backend, lanes => for (first, pages) in page_groups(first, pages) {
                // Each page is a chain of cache misses, so the pages of a group take each link
                // together.
                let due = select_pages(pages, #[inline(always)] |page| page.next_death <= time);
                for index in iter_selected(due) {
                    lanes.prefetch(Some(&pages[index]));
                }
                for index in iter_selected(due) {
                    pages[index].prefetch_masks(lanes);
                }
                for index in iter_selected(due) {
                    pages[index].prefetch_deaths(lanes, time);
                }
                for index in iter_selected(due) {
                    let page = &mut pages[index];
                    if page.just_died > 0 {
                        deaths.reclaim(first + index, page);
                    }
                    if page.is_in_use() && !page.has_children {
                        let died = StepWork { aged: expire(lanes, page, time), ..StepWork::default() };
                        deaths.count(first + index, page, died, &mut total);
                    }
                }
            });
            deaths.add(total);
        });
        deaths.total().aged
    }

    pub fn translate(&mut self, by: Vec3, alive: usize) {
        let grain = self.grain(alive);
        fork(&mut self.list[..], grain, &|_, pages| {
            pages.iter_mut().filter(|page| page.is_in_use()).for_each(|page| page.translate(by));
        });
    }

    /// Compacts or frees a page whose bubbles were killed outside a pass.
    pub fn reclaim(&mut self, index: usize, time: f64) {
        DeathLog::new(&self.pool, &self.emptied, time, false).reclaim(index, &mut self.list[index]);
    }

    /// Removes the empty pages at the end of a step, if there are many. It then returns the new
    /// index for each old one, which is `u32::MAX` for a page that is gone.
    pub fn sweep(&mut self, styles: &mut Styles) -> Option<&[u32]> {
        let emptied = self.emptied.items();
        emptied.sort_unstable();
        self.vacant += emptied.len();
        emptied.drain(..).for_each(|index| styles.release(self.list[index as usize].style));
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
            self.new_indices.push(if page.is_in_use() { kept } else { u32::MAX });
            kept += u32::from(page.is_in_use());
            page.is_in_use()
        });
        self.vacant = 0;
        Some(&self.new_indices)
    }

    pub fn usage(&self) -> Usage {
        self.pool.usage()
    }
}

/// The pages of a task in groups, each with the index of its first page.
#[inline(always)]
pub(crate) fn page_groups(
    first: usize,
    pages: &mut [Page],
) -> impl Iterator<Item = (usize, &mut [Page])> {
    (first..).step_by(PAGES_PER_GROUP).zip(pages.chunks_mut(PAGES_PER_GROUP))
}

/// A bitmask of the pages of a group that pass a test.
#[inline(always)]
pub(crate) fn select_pages(pages: &[Page], passes: impl Fn(&Page) -> bool) -> u64 {
    let mut bitmask = 0;
    for (index, page) in pages.iter().enumerate() {
        bitmask |= u64::from(passes(page)) << index;
    }
    bitmask
}

#[inline(always)]
pub(crate) fn iter_selected(mut bitmask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (bitmask != 0).then(|| bitmask.trailing_zeros() as usize);
        bitmask &= bitmask.wrapping_sub(1);
        index
    })
}

/// Collects the deaths from the tasks of a pass, and frees the pages that they empty.
pub(crate) struct DeathLog<'a> {
    pool: &'a Pool,
    emptied: &'a Inbox<u32>,
    time: f64,
    /// Whether the lanes of the dead wait for the next step.
    keeps_dead: bool,
    total: Mutex<StepWork>,
}

impl<'a> DeathLog<'a> {
    pub fn new(pool: &'a Pool, emptied: &'a Inbox<u32>, time: f64, keeps_dead: bool) -> Self {
        Self { pool, emptied, time, keeps_dead, total: Mutex::default() }
    }

    pub fn total(self) -> StepWork {
        self.total.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// Accounts for the deaths in the page with this index, in the total of one task.
    #[inline(always)]
    pub fn count(&self, index: usize, page: &mut Page, died: StepWork, total: &mut StepWork) {
        page.just_died += (died.aged + died.popped) as u32;
        if page.just_died > 0 && self.keeps_dead {
            page.next_death = page.next_death.min(self.time.next_up());
        } else if page.just_died > 0 {
            self.reclaim(index, page);
        }
        *total += died;
    }

    pub fn add(&self, total: StepWork) {
        *self.total.lock().unwrap_or_else(PoisonError::into_inner) += total;
    }

    fn reclaim(&self, index: usize, page: &mut Page) {
        page.just_died = 0;
        if page.alive > 0 {
            return page.compact_if_sparse(self.time, self.pool);
        }
        self.pool.give_back(page.vacate());
        self.emptied.push(index as u32);
    }
}
