//! What a packing reads, and the instant that it reads it at.

use glam::{DVec3, Vec3};

use super::presenter::Presenter;
use crate::bubble::evaluate::{Environment, Evaluator, StripBuffers};
use crate::bubble::store::page::Page;
use crate::bubble::store::presence::Presence;
use crate::bubble::style::clock::PageClock;
use crate::bubble::water::influences::Interval;
use crate::lanes::{Backend, Lanes};

/// What a packing reads.
#[derive(Clone, Copy)]
pub(crate) struct PackInput<'a> {
    pub pages: &'a [Page],
    pub environment: Environment<'a>,
    pub backend: Backend,
    /// No fewer than the bubbles that are alive at the instant.
    pub alive: usize,
    /// The height of the surface.
    pub ceiling: f32,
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

    /// No fewer than the page's bubbles that have died since the instant.
    #[inline(always)]
    pub fn died_since(&self, page: &Page) -> u32 {
        if self.time < self.now { page.just_died } else { 0 }
    }

    /// No fewer than the page's bubbles that are alive at the instant.
    #[inline(always)]
    pub fn count(&self, page: &Page) -> u32 {
        page.alive + self.died_since(page)
    }

    #[inline(always)]
    pub fn presence(&self, page: &Page) -> Presence {
        Presence::of(page, (self.died_since(page) > 0).then_some(self.time))
    }

    /// `None` for a page of plain bubbles, which are shown where they are.
    #[inline(always)]
    pub fn presenter(&self, page: &Page) -> Option<Presenter> {
        let styles = self.environment.styles;
        styles.get(page.style).has_presentation.then(|| Presenter {
            settings: styles.details(page.style).presentation,
            now: PageClock::FINEST.ticks(self.time),
            centre: styles
                .wrap_box(page.style)
                .map_or(Vec3::ZERO, |(centre, _)| centre.at(self.fraction)),
            ceiling: self.ceiling,
        })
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
