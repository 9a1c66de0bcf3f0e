//! All the bubbles of one style, and the table of styles.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::advance::{Conditions, advance, reap};
use super::birth::{Queue, fill};
use super::page::{Page, prefetch_start};
use super::pool::Pool;
use super::style::{Style, StyleKey};
use crate::lanes::{Backend, Lanes, dispatch};
use crate::tasks::{Sweep, Tasks, fork_in};

/// Bubbles worth a task of their own, to move and to give birth to.
pub(super) const MOVES_PER_TASK: usize = 16_384;
pub(super) const BIRTHS_PER_TASK: usize = 4096;

/// The bubbles of one style, oldest page first.
pub(super) struct Stream {
    pub style: Style,
    pub pages: Vec<Page>,
    pub alive: usize,
    /// Emitters with this style. With none, the stream lasts until its last bubble dies.
    users: usize,
    is_orphan: bool,
}

/// What became of the births that a stream was given.
#[derive(Clone, Copy, Default)]
pub(super) struct Outcome {
    pub died: usize,
    pub without_memory: usize,
}

impl Stream {
    pub fn is_large(&self) -> bool {
        self.alive >= 2 * MOVES_PER_TASK
    }

    /// Moves a small stream on this thread, and returns how many bubbles died.
    #[inline(always)]
    pub fn advance<L: Lanes>(&mut self, lanes: L, pool: &Pool, conditions: &Conditions) -> usize {
        let died = advance(lanes, &mut self.pages, &self.style, conditions);
        self.bury(died, pool);
        died
    }

    pub fn advance_in_tasks(
        &mut self,
        (tasks, sweep): (&Tasks, Sweep),
        pool: &Pool,
        conditions: &Conditions,
    ) -> usize {
        let (died, style) = (AtomicUsize::new(0), &self.style);
        let grain = MOVES_PER_TASK * self.pages.len() / self.alive;
        fork_in(sweep, &mut self.pages[..], grain, &|_, pages| {
            let count = tasks.run(
                || dispatch!(tasks.backend, lanes => advance(lanes, pages, style, conditions)),
            );
            died.fetch_add(count, Relaxed);
        });
        let died = died.into_inner();
        self.bury(died, pool);
        died
    }

    /// Accounts for deaths: merges thin neighbours, and returns empty pages to the pool.
    #[inline]
    pub fn bury(&mut self, died: usize, pool: &Pool) {
        if died == 0 {
            return;
        }
        self.alive -= died;
        self.pages.dedup_by(|next, page| {
            // The margin keeps a dying page from merging at every step.
            let is_thin = page.alive > 0 && 4 * (page.alive + next.alive) <= 3 * page.capacity();
            if is_thin && next.alive > 0 {
                page.absorb(next);
            }
            let is_empty = next.alive == 0;
            if is_empty {
                pool.give_back(next);
            }
            is_empty
        });
        if self.pages.first().is_some_and(|page| page.alive == 0) {
            pool.give_back(&mut self.pages.remove(0));
        }
    }

    /// Adds the queue's births, which are numbered `first..`. `tasks` spreads them over threads.
    pub fn give_birth(
        &mut self,
        (queue, first): (Queue<'_>, usize),
        (backend, tasks): (Backend, Option<&Tasks>),
        pool: &Pool,
        conditions: &Conditions,
    ) -> Outcome {
        let wanted = queue.tickets.last().map_or(first, |ticket| ticket.end as usize) - first;
        if let Some(last) = self.pages.last_mut()
            && last.len + wanted > last.capacity()
            && 8 * (last.alive + wanted) <= 7 * last.capacity()
        {
            // This keeps a small style in one page.
            last.compact();
        }
        let spare = self.pages.last().map_or(0, |page| page.capacity() - page.len);
        let open = self.pages.len() - usize::from(spare > 0);
        let count = self.make_room(wanted, spare, pool);
        self.alive += count;

        let (pages, style) = (&mut self.pages[open..], &self.style);
        // Every page after the first is new, and of one size.
        let leading = pages.first().map_or(0, |page| page.capacity() - page.len);
        let died = AtomicUsize::new(0);
        let work = |index: usize, pages: &mut [Page]| {
            for (index, page) in (index..).zip(pages) {
                let before =
                    index.checked_sub(1).map_or(0, |full| leading + full * page.capacity());
                let births = (first + before, (count - before).min(page.capacity() - page.len));
                let stillborn = dispatch!(backend, lanes => {
                    let first_lane = page.len;
                    fill(lanes, page, births, queue, style, conditions);
                    reap(lanes, (page, first_lane), style, conditions)
                });
                if stillborn > 0 {
                    died.fetch_add(stillborn, Relaxed);
                }
            }
        };
        match tasks {
            _ if count == 0 => {}
            Some(tasks) => tasks.for_each(pages, 1, work),
            None => work(0, pages),
        }
        let died = died.into_inner();
        self.bury(died, pool);
        Outcome { died, without_memory: wanted - count }
    }

    /// Adds pages for `wanted` more bubbles, and returns how many there is room for.
    fn make_room(&mut self, wanted: usize, mut room: usize, pool: &Pool) -> usize {
        while room < wanted && self.pages.try_reserve(2).is_ok() {
            let Some(page) = pool.take(self.alive + wanted) else { break };
            room += page.capacity();
            self.pages.push(page);
        }
        room.min(wanted)
    }
}

/// Asks for the streams that come after the first. Each small one is a chain of cache misses.
#[inline(always)]
pub(super) fn prefetch_streams<L: Lanes>(lanes: L, streams: &[Stream]) {
    let first_page = |index: usize| streams.get(index)?.pages.first();
    lanes.prefetch(first_page(4));
    if let Some((positions, velocities, lives)) = first_page(2).map(Page::blocks) {
        prefetch_start(lanes, positions);
        prefetch_start(lanes, velocities);
        prefetch_start(lanes, lives);
    }
}

/// One stream for each style in use.
#[derive(Default)]
pub(super) struct Streams {
    pub list: Vec<Stream>,
    by_style: HashMap<StyleKey, u32>,
    /// Streams that have been left without an emitter.
    orphans: Vec<u32>,
    vacant: Vec<u32>,
}

impl Streams {
    pub fn styles(&self) -> usize {
        self.by_style.len()
    }

    /// The stream for a style, which is kept until a matching [`leave`](Self::leave).
    pub fn join(&mut self, style: Style) -> u32 {
        let index = *self.by_style.entry(style.key()).or_insert_with(|| {
            let index = self.vacant.pop().unwrap_or(self.list.len() as u32);
            match self.list.get_mut(index as usize) {
                Some(stream) => stream.style = style,
                None => {
                    let pages = Vec::new();
                    self.list.push(Stream { style, pages, alive: 0, users: 0, is_orphan: false });
                }
            }
            index
        });
        self.list[index as usize].users += 1;
        index
    }

    pub fn leave(&mut self, index: u32) {
        let stream = &mut self.list[index as usize];
        stream.users -= 1;
        if stream.users == 0 && !std::mem::replace(&mut stream.is_orphan, true) {
            self.orphans.push(index);
        }
    }

    /// Frees the streams that have neither emitters nor bubbles. No release may be waiting.
    pub fn retire_unused(&mut self) {
        self.orphans.retain(|&index| {
            let stream = &mut self.list[index as usize];
            if stream.users == 0 && stream.alive == 0 {
                self.by_style.remove(&stream.style.key());
                self.vacant.push(index);
            }
            stream.is_orphan = stream.users == 0 && stream.alive > 0;
            stream.is_orphan
        });
    }
}
