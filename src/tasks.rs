//! Spreading work over the caller's rayon pool, and timing it.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::lanes::Backend;

/// Tasks a thread for one job: enough to even out a slow core, few enough to cost nothing.
const TASKS_PER_THREAD: usize = 16;

/// A stretch of work in a step. See [`Sim::set_profiling`](crate::Sim::set_profiling).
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

/// How the kernels of a step run: on which back end, and whether their tasks are timed.
pub(crate) struct Tasks {
    pub backend: Backend,
    pub profiling: bool,
    pub phase: &'static str,
    pub spans: Inbox<Span>,
}

impl Tasks {
    pub fn new(backend: Backend) -> Self {
        Self { backend, profiling: false, phase: "", spans: Inbox::default() }
    }

    /// Runs `work` as one task, on this thread.
    pub fn run<R>(&self, work: impl FnOnce() -> R) -> R {
        let start = self.profiling.then(Instant::now);
        let result = work();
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

/// The order in which each thread takes the parts of its share.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sweep {
    Forward,
    Backward,
}

impl Sweep {
    pub fn reversed(self) -> Self {
        if self == Self::Forward { Self::Backward } else { Self::Forward }
    }
}

/// [`Tasks::for_each`] without the timing, for work that starts tasks of its own.
pub(crate) fn fork<S: Split>(items: S, grain: usize, work: &(dyn Fn(usize, S) + Sync)) {
    fork_in(Sweep::Forward, items, grain, work);
}

pub(crate) fn fork_in<S: Split>(
    sweep: Sweep,
    items: S,
    grain: usize,
    work: &(dyn Fn(usize, S) + Sync),
) {
    let (len, grain) = (items.len(), grain.max(1));
    if len == 0 {
        return;
    }
    if len < 2 * grain || sweep == Sweep::Forward && rayon::current_num_threads() == 1 {
        return work(0, items);
    }
    let parts = (len / grain).min(rayon::current_num_threads() * TASKS_PER_THREAD);
    halve(sweep, (items, 0), (parts, rayon::current_num_threads()), work);
}

fn halve<S: Split>(
    sweep: Sweep,
    (items, first): (S, usize),
    (parts, threads): (usize, usize),
    work: &(dyn Fn(usize, S) + Sync),
) {
    if parts < 2 {
        return work(first, items);
    }
    let middle = items.len() / 2;
    let (left, right) = items.split_at(middle);
    let (mut sooner, mut later) = ((left, first), (right, first + middle));
    // Cuts between threads keep their order, so that each thread keeps its share and its cache.
    if sweep == Sweep::Backward && threads < 2 {
        std::mem::swap(&mut sooner, &mut later);
    }
    let half = (parts / 2, threads / 2);
    rayon::join(|| halve(sweep, sooner, half, work), || halve(sweep, later, half, work));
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
        let (a, b) = (self.0.split_at(middle), self.1.split_at(middle));
        ((a.0, b.0), (a.1, b.1))
    }
}

/// A slice that is cut only at multiples of `SIZE`, to go beside a slice of blocks.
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
