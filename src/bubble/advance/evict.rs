//! Making room for new bubbles by killing the oldest.

use std::cmp::Reverse;

use crate::bubble::evaluate::{Environment, Evaluator, StripBuffers};
use crate::bubble::store::page::{LARGEST_PAGE, Page};
use crate::bubble::store::pages::Pages;
use crate::lanes::{BLOCK, Backend, Column, Float, Group, Lanes, Mask, dispatch, iter_set_bits};

/// In seconds: the first range of birth times that is searched. The range doubles until it holds
/// enough bubbles.
const FIRST_WINDOW: f64 = 1.0 / 32.0;

/// Scratch space, kept so that a steady step allocates nothing.
#[derive(Default)]
pub(crate) struct Evictor {
    candidates: Vec<Candidate>,
}

/// Candidates sort by age, oldest first, and then by their place in storage.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// The bits of the age. Floats that are not negative have the same order as their bits.
    age: Reverse<u32>,
    page: u32,
    lane: u32,
}

impl Evictor {
    /// Kills exactly the `count` oldest bubbles, reading only the pages that can hold them.
    pub fn evict(
        &mut self,
        backend: Backend,
        pages: &mut Pages,
        environment: Environment<'_>,
        mut count: usize,
        time: f64,
    ) {
        self.candidates.clear();
        self.candidates.reserve(LARGEST_PAGE);
        while count > 0 {
            count -= self.evict_some(backend, pages, environment, count, time);
        }
    }

    /// Returns how many bubbles were killed. If there is no memory to list enough candidates, those
    /// listed so far are killed: they are old, but may not be the very oldest.
    fn evict_some(
        &mut self,
        backend: Backend,
        pages: &mut Pages,
        environment: Environment<'_>,
        count: usize,
        time: f64,
    ) -> usize {
        let births =
            pages.list.iter().filter(|page| page.alive > 0).map(|page| page.earliest_birth);
        let earliest = births.fold(f64::MAX, f64::min);
        let mut window = FIRST_WINDOW;
        let mut buffers = StripBuffers::default();
        self.candidates.clear();
        let mut has_room = true;
        while self.candidates.len() < count && has_room {
            self.candidates.clear();
            let search = Search { environment, time, cutoff: earliest + window };
            dispatch!(backend, lanes => for (index, page) in (0..).zip(&mut pages.list) {
                if page.alive > 0 && page.earliest_birth <= search.cutoff {
                    has_room = self.candidates.try_reserve(page.alive as usize).is_ok();
                    if !has_room {
                        break;
                    }
                    search.list(lanes, index, page, &mut buffers, &mut self.candidates);
                }
            });
            window *= 2.0;
        }
        let count = count.min(self.candidates.len());
        self.candidates.select_nth_unstable(count - 1);
        let victims = &mut self.candidates[..count];
        victims.sort_unstable_by_key(|victim| victim.page);
        for victims in victims.chunk_by(|a, b| a.page == b.page) {
            let index = victims[0].page as usize;
            for &Candidate { lane, .. } in victims {
                pages.list[index].kill(lane as usize / BLOCK, 1 << (lane as usize % BLOCK), time);
            }
            pages.reclaim(index, time);
        }
        count
    }
}

struct Search<'a> {
    environment: Environment<'a>,
    time: f64,
    /// The latest birth time that makes a bubble a candidate.
    cutoff: f64,
}

impl Search<'_> {
    /// Lists a page's bubbles that were born by the cutoff, and tightens the page's
    /// `earliest_birth`.
    #[inline(always)]
    fn list<L: Lanes>(
        &self,
        lanes: L,
        index: u32,
        page: &mut Page,
        buffers: &mut StripBuffers,
        list: &mut Vec<Candidate>,
    ) {
        let mut evaluator = Evaluator::new(lanes, page, self.environment, self.time, buffers);
        let youngest = (self.time - self.cutoff) as f32;
        let mut oldest = lanes.splat(0.0);
        let columns = page.columns();
        for blocks in page.strips() {
            evaluator.read_lives(lanes, columns.strip(blocks.clone()));
            for (place, block) in blocks.enumerate() {
                let mut ages = Column::default();
                let mut chosen = 0;
                for at in Group::all(lanes) {
                    let age = evaluator.life(at, place).age;
                    let is_alive = at.mask(columns.alive(block));
                    chosen |= (is_alive & !age.below(youngest)).to_bitmask() << at.first();
                    oldest = oldest.max(age.when(is_alive, oldest));
                    at.store(&mut ages, age);
                }
                list.extend(iter_set_bits(chosen).map(|lane| Candidate {
                    age: Reverse(ages.0[lane].to_bits()),
                    page: index,
                    lane: (block * BLOCK + lane) as u32,
                }));
            }
        }
        let oldest = f64::from(oldest.greatest_lane() * (1.0 + 1e-6) + 2.0 * page.clock.tick);
        page.earliest_birth = page.earliest_birth.max(self.time - oldest);
    }
}
