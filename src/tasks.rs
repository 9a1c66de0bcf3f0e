//! Spreading work over the caller's rayon pool, and timing it.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::lanes::Backend;
use crate::scopes::scoped;

/// The most tasks per thread in one job: enough to even out a slow core, and few enough to cost
/// nothing.
const TASKS_PER_THREAD: usize = 16;

/// A timed piece of work in a step. See [`Sim::set_profiling`](crate::Sim::set_profiling).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Span {
    /// The phase of the step, such as `bubbles`. The set of names may change between versions.
    pub name: &'static str,
    /// The index of the rayon thread; 0 for a thread outside the pool.
    pub worker: usize,
    /// When it began.
    pub start: Instant,
    /// How long it took.
    pub duration: Duration,
}

impl Span {
    pub(crate) fn since(name: &'static str, start: Instant) -> Self {
        let worker = rayon::current_thread_index().unwrap_or(0);
        Self { name, worker, start, duration: start.elapsed() }
    }
}

/// A list that tasks add to, in no fixed order: sort it before it can affect a result.
pub(crate) struct Inbox<T>(Mutex<Vec<T>>);

impl<T> Default for Inbox<T> {
    fn default() -> Self {
        Self(Mutex::new(Vec::with_capacity(256)))
    }
}

impl<T> Inbox<T> {
    /// A list that, unlike the default, has no memory reserved.
    pub fn empty() -> Self {
        Self(Mutex::default())
    }

    pub fn push(&self, item: T) {
        self.lock().push(item);
    }

    pub fn lock(&self) -> MutexGuard<'_, Vec<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn items(&mut self) -> &mut Vec<T> {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Grows a list well ahead of a fluctuating need, so that a steady run does not allocate at each
/// new peak.
pub(crate) fn make_room<T>(list: &mut Vec<T>, needed: usize) {
    if list.capacity() < needed + needed / 4 {
        // If this fails, so will the push that needs the room, and that failure is reported.
        let _ = list.try_reserve_exact((3 * needed + 16).saturating_sub(list.len()));
    }
}

/// How the kernels of a step run: on which back end, and whether their tasks are timed.
pub(crate) struct Tasks {
    pub backend: Backend,
    pub profiling: bool,
    /// The name of the phase in progress, and the spans of the step's phases so far.
    phase: &'static str,
    pub phases: Vec<Span>,
    pub spans: Inbox<Span>,
}

impl Tasks {
    pub fn new(backend: Backend) -> Self {
        Self {
            backend,
            profiling: false,
            phase: "",
            phases: Vec::with_capacity(256),
            spans: Inbox::default(),
        }
    }

    /// Runs one phase of a step. Its tasks are recorded under its name.
    pub fn phase<R>(&mut self, name: &'static str, work: impl FnOnce(&Self) -> R) -> R {
        self.phase = name;
        let start = self.profiling.then(Instant::now);
        let result = scoped(name, || work(self));
        self.phases.extend(start.map(|start| Span::since(name, start)));
        result
    }

    /// Runs `work` as one task, on this thread.
    pub fn run<R>(&self, work: impl FnOnce() -> R) -> R {
        let start = self.profiling.then(Instant::now);
        let result = scoped(self.phase, work);
        if let Some(start) = start {
            self.spans.push(Span::since(self.phase, start));
        }
        result
    }

    /// Calls `work(first_index, part)` on parts that cover `items`, each as a task.
    ///
    /// No part is shorter than `grain`, which should be about 20 µs of work: below that, waking a
    /// thread costs more than it saves. Results must not depend on where the cuts fall.
    pub fn for_each<S: Split>(&self, items: S, grain: usize, work: impl Fn(usize, S) + Sync) {
        fork(items, grain, &|first, part| self.run(|| work(first, part)));
    }
}

/// The threads of the pool that work would go to; 1 if that is the global pool, and it cannot start.
#[inline]
pub(crate) fn thread_count() -> usize {
    // Knowing this when it is compiled keeps rayon's code out of a page that can have no threads.
    if cfg!(all(target_family = "wasm", not(target_feature = "atomics"))) {
        return 1;
    }
    static HAS_GLOBAL_POOL: LazyLock<bool> = LazyLock::new(|| {
        // rayon panics when a pool that failed to start is used. Starting it here gives an error instead,
        // with a source. WebAssembly has no threads to start, and rayon falls back to one by itself.
        let has_threads = !cfg!(target_family = "wasm");
        let refusal =
            has_threads.then(|| rayon::ThreadPoolBuilder::new().build_global().err()).flatten();
        // An error with no source means that the pool was already started, perhaps by a user whose
        // attempt failed.
        refusal.is_none_or(|error| {
            std::error::Error::source(&error).is_none()
                && std::panic::catch_unwind(rayon::current_num_threads).is_ok()
        })
    });
    if rayon::current_thread_index().is_some() || *HAS_GLOBAL_POOL {
        rayon::current_num_threads()
    } else {
        1
    }
}

/// Runs `work`, on a thread of the pool if `is_large`. Entering the pool once spares every fork in
/// `work` the cost of doing so.
pub(crate) fn in_pool_if<R: Send>(is_large: bool, work: impl FnOnce() -> R + Send) -> R {
    if is_large && rayon::current_thread_index().is_none() && thread_count() > 1 {
        rayon::join(work, || ()).0
    } else {
        work()
    }
}

/// [`Tasks::for_each`] without the timing.
pub(crate) fn fork<S: Split>(items: S, grain: usize, work: &(dyn Fn(usize, S) + Sync)) {
    let len = items.len();
    let grain = grain.max(1);
    if len == 0 {
        return;
    }
    if len < 2 * grain || thread_count() == 1 {
        return work(0, items);
    }
    halve(items, 0, (len / grain).min(thread_count() * TASKS_PER_THREAD), work);
}

fn halve<S: Split>(items: S, first: usize, parts: usize, work: &(dyn Fn(usize, S) + Sync)) {
    if parts < 2 {
        return work(first, items);
    }
    let middle = items.len() / 2;
    let (left, right) = items.split_at(middle);
    rayon::join(
        || halve(left, first, parts / 2, work),
        || halve(right, first + middle, parts / 2, work),
    );
}

/// Slices, or several of them side by side, that can be cut in two.
pub(crate) trait Split: Sized + Send {
    fn len(&self) -> usize;
    fn split_at(self, middle: usize) -> (Self, Self);
}

impl<T: Send> Split for &mut [T] {
    fn len(&self) -> usize {
        <[T]>::len(self)
    }
    fn split_at(self, middle: usize) -> (Self, Self) {
        self.split_at_mut(middle)
    }
}

impl<T: Sync> Split for &[T] {
    fn len(&self) -> usize {
        <[T]>::len(self)
    }
    fn split_at(self, middle: usize) -> (Self, Self) {
        <[T]>::split_at(self, middle)
    }
}

impl<A: Split, B: Split> Split for (A, B) {
    fn len(&self) -> usize {
        self.0.len()
    }
    fn split_at(self, middle: usize) -> (Self, Self) {
        let a = self.0.split_at(middle);
        let b = self.1.split_at(middle);
        ((a.0, b.0), (a.1, b.1))
    }
}

/// A slice that is cut only at multiples of `SIZE`, so that it can be split together with a slice
/// of blocks.
pub(crate) struct Chunked<'a, T, const SIZE: usize>(pub &'a mut [T]);

impl<T: Send, const SIZE: usize> Split for Chunked<'_, T, SIZE> {
    fn len(&self) -> usize {
        self.0.len().div_ceil(SIZE)
    }
    fn split_at(self, middle: usize) -> (Self, Self) {
        let (left, right) = self.0.split_at_mut((middle * SIZE).min(self.0.len()));
        (Self(left), Self(right))
    }
}

/// Jobs in order, each with its own range of a slice, so that they can write to the slice in
/// parallel.
pub(crate) struct JobsWithOutput<'a, Jobs, T> {
    pub jobs: Jobs,
    pub items: &'a mut [T],
    /// The index that `items[0]` has in the whole slice.
    pub first: usize,
}

/// A list of jobs whose output ranges follow one another.
pub(crate) trait OutputRanges: Split {
    /// Where the first job's range starts in the whole slice.
    fn start(&self) -> usize;
}

impl<Jobs: OutputRanges, T: Send> Split for JobsWithOutput<'_, Jobs, T> {
    fn len(&self) -> usize {
        self.jobs.len()
    }
    fn split_at(self, middle: usize) -> (Self, Self) {
        let (sooner, later) = self.jobs.split_at(middle);
        let start = if later.len() == 0 { self.first + self.items.len() } else { later.start() };
        let (left, right) = self.items.split_at_mut(start - self.first);
        (
            Self { jobs: sooner, items: left, first: self.first },
            Self { jobs: later, items: right, first: start },
        )
    }
}
