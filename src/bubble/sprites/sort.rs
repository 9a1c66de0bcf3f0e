//! A counting sort from far to near.
//!
//! The first pass counts each part's bubbles in buckets of distance, and the second writes each sprite
//! to its place. Within a bucket the order is that of the pages, however the parts are cut.
//!
//! Sprites that fit a cache are shaded in the first pass and staged there, so that their bubbles are read
//! once. Of any more, the first pass works out only positions, and the second reads the bubbles again
//! and shades them. That moves half the memory. Both ways give the same bits.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use super::buckets::{BUCKETS, BucketCounts, Buckets};
use super::shade::{ShadeBuffers, Shaded, Shader};
use super::source::{Detail, Job, Source, append_marked, cost_of, jobs_of_part, part_count};
use super::sprite::Sprite;
use crate::bubble::store::page::{STRIP, WHOLE_BLOCK};
use crate::error::{Error, Result};
use crate::lanes::{BLOCK, Lanes, dispatch, iter_set_bits};
use crate::tasks::Tasks;

/// 16 MiB of sprites.
const MOST_STAGED: usize = 1 << 19;
const MOST_WIDE_RANGES: usize = 16;

/// What both passes work from.
#[derive(Clone, Copy)]
pub(super) struct SortInput<'a> {
    pub source: &'a dyn Source,
    pub jobs: &'a [Job],
    pub shader: &'a Shader<'a>,
}

/// What one part of the jobs has in each bucket.
#[derive(Clone)]
struct Part {
    /// After the first pass: the bubbles of this part and of all before it.
    counts: BucketCounts,
    /// Whether each bucket has a sprite too wide for a point.
    is_wide: [bool; BUCKETS],
    /// The staged sprites, and the bucket of each.
    sprites: Vec<Sprite>,
    buckets: Vec<u32>,
}

/// For each bucket, the places that are yet to be written.
type Runs<'a> = [&'a mut [Sprite]; BUCKETS];

#[derive(Default)]
pub(super) struct Sorter {
    parts: Vec<Part>,
    parts_used: usize,
    buckets_used: usize,
    is_staged: bool,
}

impl Sorter {
    /// The first pass. Returns how many sprites there are. `most` is about the most that there can be.
    pub fn count(&mut self, tasks: &mut Tasks, input: SortInput<'_>, most: usize) -> Result<usize> {
        let used = part_count(input.jobs);
        let buckets = input.shader.buckets.len();
        let is_staged = most.min(cost_of(input.jobs)) <= MOST_STAGED;
        if self.parts.len() < used {
            let empty = Part {
                counts: [0; BUCKETS],
                is_wide: [false; BUCKETS],
                sprites: Vec::new(),
                buckets: Vec::new(),
            };
            self.parts.resize(used.next_power_of_two(), empty);
        }
        self.parts_used = used;
        self.buckets_used = buckets;
        self.is_staged = is_staged;
        let has_failed = AtomicBool::new(false);
        tasks.phase(if is_staged { "shade" } else { "sort" }, |tasks| {
            tasks.for_each(&mut self.parts[..used], 1, |first, parts| {
                for (number, part) in (first..).zip(parts) {
                    part.counts[..buckets].fill(0);
                    part.is_wide[..buckets].fill(false);
                    let input = SortInput { jobs: jobs_of_part(input.jobs, number, used), ..input };
                    if !is_staged {
                        part.count_positions(tasks, input);
                    } else if part.stage(tasks, input, most).is_err() {
                        has_failed.store(true, Ordering::Relaxed);
                    }
                }
            });
        });
        for number in 1..used {
            let (before, rest) = self.parts.split_at_mut(number);
            let earlier = &before[number - 1].counts[..buckets];
            rest[0].counts.iter_mut().zip(earlier).for_each(|(count, earlier)| *count += earlier);
        }
        if has_failed.into_inner() {
            return Err(Error::OutOfMemory);
        }
        Ok(self.totals().iter().map(|&count| count as usize).sum())
    }

    fn totals(&self) -> &[u32] {
        &self.parts[self.parts_used - 1].counts[..self.buckets_used]
    }

    /// The second pass. `out` has the length that the first returned.
    pub fn write(&mut self, tasks: &mut Tasks, input: SortInput<'_>, mut out: &mut [Sprite]) {
        tasks.phase(if self.is_staged { "sort" } else { "shade" }, |tasks| {
            let mut runs = empty_runs();
            for (run, &count) in runs.iter_mut().zip(self.totals()) {
                (*run, out) = std::mem::take(&mut out).split_at_mut(count as usize);
            }
            let pass =
                WritePass { tasks, input, parts: self.parts_used, is_staged: self.is_staged };
            pass.run(0, &mut self.parts[..self.parts_used], &mut runs);
        });
    }

    /// Lists the ranges of the sprites whose buckets hold a wide one.
    pub fn list_wide(&self, ranges: &mut Vec<Range<usize>>) {
        ranges.clear();
        ranges.reserve(BUCKETS / 2);
        let mut start = 0;
        for (bucket, &count) in self.totals().iter().enumerate() {
            let end = start + count as usize;
            if self.parts[..self.parts_used].iter().any(|part| part.is_wide[bucket]) {
                match ranges.last_mut() {
                    Some(last) if last.end == start => last.end = end,
                    _ => ranges.push(start..end),
                }
            }
            start = end;
        }
        // Each range costs a renderer two draw calls, so the closest are joined.
        let mut shortest_gap = 16;
        while ranges.len() > MOST_WIDE_RANGES {
            ranges.dedup_by(|later, sooner| {
                let is_close = later.start - sooner.end < shortest_gap;
                if is_close {
                    sooner.end = later.end;
                }
                is_close
            });
            shortest_gap += shortest_gap / 2;
        }
    }
}

impl Part {
    fn count_positions(&mut self, tasks: &Tasks, input: SortInput<'_>) {
        let buckets: Buckets = input.shader.buckets;
        input.source.read(input.jobs, Detail::Positions, &mut |strip| {
            dispatch!(tasks.backend, lanes => buckets.count(lanes, strip, &mut self.counts))
        });
    }

    fn stage(&mut self, tasks: &Tasks, input: SortInput<'_>, most: usize) -> Result<()> {
        let Self { counts, is_wide, sprites, buckets } = self;
        sprites.clear();
        buckets.clear();
        // Spare room spares a fluctuating count another allocation. It costs no memory until it is used.
        let expected = cost_of(input.jobs).min(most) + STRIP * BLOCK;
        if sprites.capacity() < expected {
            sprites.try_reserve_exact(2 * expected)?;
            buckets.try_reserve_exact(2 * expected)?;
        }
        let mut buffers = ShadeBuffers::default();
        let mut outcome = Ok(());
        input.source.read(input.jobs, Detail::Everything, &mut |strip| {
            if sprites.try_reserve(STRIP * BLOCK).and(buckets.try_reserve(STRIP * BLOCK)).is_err() {
                outcome = Err(Error::OutOfMemory);
                return 0;
            }
            let shaded = input.shader.shade(tasks.backend, strip, &mut buffers, is_wide);
            let first = buckets.len();
            dispatch!(tasks.backend, lanes => for (index, marks) in strip.marked_blocks() {
                let upcoming = sprites.spare_capacity_mut().get(4 * BLOCK..);
                lanes.prefetch(upcoming.and_then(<[_]>::first_chunk::<BLOCK>));
                append_marked(sprites, &shaded.sprites[index], marks);
                append_marked(buckets, shaded.buckets(index), marks);
            });
            buckets[first..].iter().for_each(|&bucket| counts[bucket as usize % BUCKETS] += 1);
            (buckets.len() - first) as u32
        });
        outcome
    }
}

fn empty_runs<'a>() -> Runs<'a> {
    std::array::from_fn(|_| Default::default())
}

struct WritePass<'a> {
    tasks: &'a Tasks,
    input: SortInput<'a>,
    parts: usize,
    is_staged: bool,
}

impl WritePass<'_> {
    /// Writes the parts from number `first` on. `runs` has their places in each bucket, end to end.
    fn run(&self, first: usize, parts: &mut [Part], runs: &mut Runs<'_>) {
        if let [part] = parts {
            return self.tasks.run(|| self.write_part(first, part, runs));
        }
        let middle = parts.len() / 2;
        let (sooner, later) = parts.split_at_mut(middle);
        let mut later_runs = empty_runs();
        for bucket in 0..self.input.shader.buckets.len() {
            let in_later =
                later[later.len() - 1].counts[bucket] - sooner[middle - 1].counts[bucket];
            let run = std::mem::take(&mut runs[bucket]);
            (runs[bucket], later_runs[bucket]) = run.split_at_mut(run.len() - in_later as usize);
        }
        rayon::join(
            || self.run(first, sooner, runs),
            || self.run(first + middle, later, &mut later_runs),
        );
    }

    fn write_part(&self, number: usize, part: &mut Part, runs: &mut Runs<'_>) {
        let backend = self.tasks.backend;
        if self.is_staged {
            return dispatch!(backend, lanes => put_all(lanes, runs, &part.buckets, &part.sprites));
        }
        let SortInput { source, jobs, shader } = self.input;
        let mut buffers = ShadeBuffers::default();
        source.read(jobs_of_part(jobs, number, self.parts), Detail::Everything, &mut |strip| {
            let shaded = shader.shade(backend, strip, &mut buffers, &mut part.is_wide);
            dispatch!(backend, lanes => for (index, marks) in strip.marked_blocks() {
                put_block(lanes, runs, shaded, index, marks);
            });
            0
        });
    }
}

#[inline(always)]
fn put_block<L: Lanes>(lanes: L, runs: &mut Runs<'_>, shaded: &Shaded, index: usize, marks: u32) {
    let buckets = shaded.buckets(index);
    let sprites = &shaded.sprites[index];
    if marks == WHOLE_BLOCK {
        put_all(lanes, runs, buckets, sprites);
    } else {
        for lane in iter_set_bits(marks) {
            put(lanes, runs, buckets[lane % BLOCK], &sprites[lane % BLOCK]);
        }
    }
}

#[inline(always)]
fn put_all<L: Lanes>(lanes: L, runs: &mut Runs<'_>, buckets: &[u32], sprites: &[Sprite]) {
    for (&bucket, sprite) in buckets.iter().zip(sprites) {
        put(lanes, runs, bucket, sprite);
    }
}

#[inline(always)]
fn put<L: Lanes>(lanes: L, runs: &mut Runs<'_>, bucket: u32, sprite: &Sprite) {
    // The first pass counted this sprite, so there is always a slot.
    if let Some(slot) = runs[bucket as usize % BUCKETS].split_off_first_mut() {
        *slot = *sprite;
        // There are too many runs for the hardware's prefetcher.
        lanes.prefetch_after(slot, 192);
    }
}
