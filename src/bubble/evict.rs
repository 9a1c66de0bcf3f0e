//! Making room by ending the oldest bubbles.

use super::pool::Pool;
use super::stream::Stream;

/// Scratch space, kept so that a steady step allocates nothing.
#[derive(Default)]
pub(super) struct Evictor {
    /// Each page's latest birth and population.
    pages: Vec<(f64, usize)>,
    candidates: Vec<Candidate>,
}

/// In order of age, eldest first, and then of storage.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    age: std::cmp::Reverse<u32>,
    stream: u32,
    page: u32,
    lane: u32,
}

impl Evictor {
    /// Ends exactly the `count` oldest, reading only the pages that can hold them.
    pub fn evict(&mut self, streams: &mut [Stream], count: usize, time: f64, pool: &Pool) {
        let cutoff = self.cutoff(streams, count);
        self.candidates.clear();
        for (stream, Stream { style, pages, .. }) in (0..).zip(&*streams) {
            let now = style.ticks(time);
            for (index, page) in (0..).zip(pages).filter(|(_, page)| page.born.0 <= cutoff) {
                self.candidates.extend(page.live_lanes().map(|lane| Candidate {
                    // Floats that are not negative order as their bits do.
                    age: std::cmp::Reverse(style.age(now, page.get(lane).birth).to_bits()),
                    stream,
                    page: index,
                    lane: lane as u32,
                }));
            }
        }
        self.candidates.select_nth_unstable(count - 1);
        for victim in &self.candidates[..count] {
            streams[victim.stream as usize].pages[victim.page as usize].kill(victim.lane as usize);
        }
        for stream in streams {
            let left: usize = stream.pages.iter().map(|page| page.alive).sum();
            stream.bury(stream.alive - left, pool);
        }
    }

    /// A time by which at least `count` of the living had been born.
    fn cutoff(&mut self, streams: &[Stream], count: usize) -> f64 {
        self.pages.clear();
        let pages = streams.iter().flat_map(|stream| &stream.pages);
        self.pages.extend(pages.map(|page| (page.born.1, page.alive)));
        self.pages.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut covered = 0;
        let last = self.pages.iter().find(|page| {
            covered += page.1;
            covered >= count
        });
        last.map_or(f64::MAX, |page| page.0)
    }
}
