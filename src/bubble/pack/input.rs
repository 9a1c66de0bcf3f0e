//! What a packing reads, and the instant that it reads it at.

use glam::DVec3;

use crate::bubble::evaluate::{Environment, Evaluator, StripBuffers};
use crate::bubble::store::page::Page;
use crate::bubble::water::influences::Interval;
use crate::lanes::{Backend, Lanes};

/// What a packing reads.
#[derive(Clone, Copy)]
pub(crate) struct PackInput<'a> {
    pub pages: &'a [Page],
    pub environment: Environment<'a>,
    pub backend: Backend,
    pub alive: usize,
    /// The sum of all shifts of the origin.
    pub origin: DVec3,
    /// The end of the last step, and the instant to pack.
    pub now: f64,
    pub time: f64,
    /// The fraction of the step that has passed at that instant.
    pub fraction: f32,
}

impl<'a> PackInput<'a> {
    /// Whether the page's bubbles are put back on the solids that they have touched in the step.
    /// That can take them out of the page's bounds.
    #[inline(always)]
    pub fn is_moved_out_of_solids(&self, page: &Page) -> bool {
        self.time < self.now && page.last_contact == self.now && self.time < page.epoch
    }

    /// Whether some of the page's bubbles may not be born yet.
    #[inline(always)]
    pub fn may_be_unborn(&self, page: &Page) -> bool {
        self.time < self.now && page.latest_birth > self.time
    }

    #[inline(always)]
    pub fn evaluator<'s, L: Lanes>(
        &self,
        lanes: L,
        page: &Page,
        buffers: &'s mut StripBuffers,
    ) -> Evaluator<'s>
    where
        'a: 's,
    {
        buffers.walls.clear();
        if self.is_moved_out_of_solids(page) {
            self.find_walls(page, buffers);
        }
        Evaluator::new(lanes, page, self.environment, self.time, buffers)
    }

    #[cold]
    fn find_walls(&self, page: &Page, buffers: &mut StripBuffers) {
        let influences = self.environment.influences;
        let duration = page.epoch - self.time;
        let share = (duration / (self.now - self.time)) as f32;
        let from = self.fraction + (1.0 - self.fraction) * share;
        let backward = Interval { from, to: self.fraction, duration: duration as f32 };
        let near = influences.find_walls(&page.bounds);
        buffers.walls.set(influences, &near, backward, page.source_solid);
    }
}
