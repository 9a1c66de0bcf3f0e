//! Putting packed instances in order from far to near.
//!
//! It is a radix sort in two rounds, each of which works within the L2 cache. The first sorts each
//! chunk of the input by the high bits of a key. In the second, each bucket collects its runs from all
//! the chunks, and sorts them by the low bits. Both keep ties in the order that they came.

use glam::Vec3;

use crate::tasks::{JobsWithOutput, OutputRanges, fork};

const CHUNK: usize = 8192;
const HIGH_BITS: u32 = 9;
const LOW_BITS: u32 = 11;
const BUCKETS: usize = 1 << HIGH_BITS;
/// A bucket with no more instances than this is quicker to sort by comparison.
const FEW: usize = 96;

/// Turns an instance into a key that falls with its distance.
///
/// The bits of a float that is not negative rise as it does, and evenly in its logarithm. So the
/// key tells distances apart to a fixed fraction of their size: 1 in 30,000 for a view from 0.1 m
/// to 1 km.
#[derive(Clone, Copy)]
pub(super) struct SortKeys {
    eye: Vec3,
    /// The bits of the least and the greatest squared distance.
    nearest: u32,
    furthest: u32,
    shift: u32,
}

impl SortKeys {
    pub fn new(eye: Vec3, nearest: f32, furthest: f32) -> Self {
        let [nearest, furthest] = [nearest, furthest.max(nearest)].map(|far| (far * far).to_bits());
        let bits = u32::BITS - (furthest - nearest).leading_zeros();
        Self { eye, nearest, furthest, shift: bits.saturating_sub(HIGH_BITS + LOW_BITS) }
    }

    #[inline(always)]
    fn of<const WORDS: usize>(&self, instance: &[f32; WORDS]) -> u32 {
        let [x, y, z] =
            [instance[0] - self.eye.x, instance[1] - self.eye.y, instance[2] - self.eye.z];
        let squared = (x * x + y * y + z * z).to_bits();
        (self.furthest - squared.max(self.nearest).min(self.furthest)) >> self.shift
    }
}

/// Where each bucket's run starts in a chunk, and then where the last ends.
type Starts = [u16; BUCKETS + 1];

#[derive(Clone, Copy)]
struct Bucket {
    number: u32,
    first: u32,
    len: u32,
}

impl OutputRanges for &[Bucket] {
    fn start(&self) -> usize {
        self[0].first as usize
    }
}

#[derive(Default)]
pub(super) struct Sorter {
    /// The words of the instances as they were packed, and after the first round.
    pub packed: Vec<f32>,
    pub chunked: Vec<f32>,
    starts: Vec<Starts>,
}

impl Sorter {
    /// Sorts the start of `packed` into `out`. `chunked` must be as long.
    pub fn sort<const WORDS: usize>(&mut self, keys: SortKeys, out: &mut [[f32; WORDS]]) {
        let packed = &self.packed.as_chunks::<WORDS>().0[..out.len()];
        let chunked = &mut self.chunked.as_chunks_mut::<WORDS>().0[..out.len()];
        self.starts.resize(out.len().div_ceil(CHUNK), [0; BUCKETS + 1]);
        let chunks = crate::tasks::Chunked::<_, CHUNK>(&mut *chunked);
        fork((&mut self.starts[..], chunks), 1, &|first, (starts, chunks)| {
            let inputs = packed[first * CHUNK..].chunks(CHUNK);
            for ((input, output), starts) in inputs.zip(chunks.0.chunks_mut(CHUNK)).zip(starts) {
                sort_chunk(keys, input, output, starts);
            }
        });

        let mut buckets = [Bucket { number: 0, first: 0, len: 0 }; BUCKETS];
        let mut used = 0;
        let mut first = 0;
        for number in 0..BUCKETS {
            let len = self
                .starts
                .iter()
                .map(|starts| u32::from(starts[number + 1] - starts[number]))
                .sum();
            buckets[used] = Bucket { number: number as u32, first, len };
            used += usize::from(len > 0);
            first += len;
        }
        let grain = CHUNK * used / out.len().max(1);
        let chunked = &*chunked;
        fork(JobsWithOutput { jobs: &buckets[..used], items: out, first: 0 }, grain, &|_, task| {
            for bucket in task.jobs {
                let number = bucket.number as usize;
                let runs = chunked.chunks(CHUNK).zip(&self.starts);
                let runs = runs.map(|(chunk, starts)| {
                    &chunk[starts[number].into()..starts[number + 1].into()]
                });
                let out =
                    &mut task.items[bucket.first as usize - task.first..][..bucket.len as usize];
                sort_bucket(keys, runs, out);
            }
        });
    }
}

fn sort_chunk<const WORDS: usize>(
    keys: SortKeys,
    input: &[[f32; WORDS]],
    output: &mut [[f32; WORDS]],
    starts: &mut Starts,
) {
    let mut buckets = [0_u16; CHUNK];
    for (bucket, instance) in buckets.iter_mut().zip(input) {
        *bucket = (keys.of(instance) >> LOW_BITS) as u16;
    }
    let mut next = [0_u16; BUCKETS];
    buckets[..input.len()].iter().for_each(|&bucket| next[usize::from(bucket) % BUCKETS] += 1);
    starts[0] = 0;
    for bucket in 0..BUCKETS {
        starts[bucket + 1] = starts[bucket] + std::mem::replace(&mut next[bucket], starts[bucket]);
    }
    // Scattered writes to memory that is not in the cache stall, so only indices are scattered.
    let mut order = [0_u16; CHUNK];
    for (index, &bucket) in (0..).zip(&buckets[..input.len()]) {
        let place = &mut next[usize::from(bucket) % BUCKETS];
        order[usize::from(*place) % CHUNK] = index;
        *place += 1;
    }
    for (output, &index) in output.iter_mut().zip(&order) {
        *output = input[usize::from(index)];
    }
}

fn sort_bucket<'a, const WORDS: usize>(
    keys: SortKeys,
    runs: impl Iterator<Item = &'a [[f32; WORDS]]> + Clone,
    out: &mut [[f32; WORDS]],
) {
    let low_key = |instance: &[f32; WORDS]| keys.of(instance) as usize % (1 << LOW_BITS);
    if out.len() <= FEW {
        let mut order = [0; FEW];
        let mut instances = [&[0.0; WORDS]; FEW];
        for (index, instance) in runs.flatten().enumerate() {
            order[index] = low_key(instance) * FEW + index;
            instances[index] = instance;
        }
        order[..out.len()].sort_unstable();
        return out.iter_mut().zip(order).for_each(|(out, ranked)| *out = *instances[ranked % FEW]);
    }
    // Plain copies fetch the scattered runs faster than a loop that waits on each instance, and they
    // bring the output into the cache.
    let mut filled = 0;
    for run in runs.clone() {
        out[filled..][..run.len()].copy_from_slice(run);
        filled += run.len();
    }
    // Most buckets are small enough for their keys to be cached. Larger ones compute each key
    // twice.
    let mut next = [0_u32; 1 << LOW_BITS];
    let mut known = [0_u16; 2 * CHUNK];
    for part in out.chunks(known.len()) {
        known.iter_mut().zip(part).for_each(|(key, instance)| *key = low_key(instance) as u16);
        known[..part.len()].iter().for_each(|&key| next[usize::from(key) % (1 << LOW_BITS)] += 1);
    }
    let are_known = out.len() <= known.len();
    let mut first = 0;
    for count in &mut next {
        first += std::mem::replace(count, first);
    }
    for (index, instance) in runs.flatten().enumerate() {
        let key = if are_known { known[index % known.len()].into() } else { low_key(instance) };
        let place = &mut next[key % (1 << LOW_BITS)];
        out[*place as usize] = *instance;
        *place += 1;
    }
}
