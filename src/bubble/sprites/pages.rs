//! Reading the kept bubbles of the simulation's pages.

use std::sync::atomic::Ordering;

use bytemuck::Zeroable;

use super::picker::{Picked, Picker, prefetch_first_strip};
use super::source::{Detail, Evaluated, Job, Sink, Source};
use crate::bubble::evaluate::StripBuffers;
use crate::bubble::pack::appearances::LookPass;
use crate::bubble::pack::input::PackInput;
use crate::bubble::pack::select::{Frustum, unmark_unborn};
use crate::bubble::pack::thinning::Thinning;
use crate::bubble::store::page::COHORTS;
use crate::lanes::{Group, Lanes, apart, dispatch};

/// The fraction of the kept bubbles that fade out toward the thinning threshold.
const FADING: f32 = 0.3;
/// How many jobs ahead a page's header is prefetched, then its list of cohorts, and then its bubbles.
const HEADERS_AHEAD: usize = 8;
const LISTS_AHEAD: usize = 5;
const BUBBLES_AHEAD: usize = 3;

pub(super) struct PageSource<'a> {
    pub input: PackInput<'a>,
    pub frustum: Frustum,
}

impl Source for PageSource<'_> {
    fn read(&self, jobs: &[Job], detail: Detail, sink: Sink<'_>) {
        dispatch!(self.input.backend, lanes => self.read_with(lanes, jobs, detail, sink));
    }
}

impl PageSource<'_> {
    #[inline(always)]
    fn read_with<L: Lanes>(&self, lanes: L, jobs: &[Job], detail: Detail, sink: Sink<'_>) {
        let pages = self.input.pages;
        let mut picker = Picker::zeroed();
        let mut buffers = StripBuffers::default();
        let mut evaluated = Evaluated::default();
        for (index, job) in jobs.iter().enumerate() {
            lanes.prefetch(jobs.get(index + HEADERS_AHEAD).map(|job| &pages[job.index as usize]));
            if let Some(job) = jobs.get(index + BUBBLES_AHEAD) {
                apart!(lanes, prefetch_first_strip(lanes, &pages[job.index as usize], job.keep));
            }
            if let Some(job) = jobs.get(index + LISTS_AHEAD) {
                lanes.prefetch(pages[job.index as usize].cohort_starts().first_chunk::<COHORTS>());
            }
            let page = &pages[job.index as usize];
            let mut evaluator = self.input.evaluator(lanes, page, &mut buffers);
            let thinning = Thinning::new(job.keep, FADING);
            evaluated.weight = thinning.kept_share().recip();
            let presence = self.input.presence(page);
            let presenter = self.input.presenter(page);
            evaluated.presentation = presenter.map(|presenter| presenter.settings);
            let mut counted = 0;
            apart!(lanes, picker.start(lanes, page, presence, job.keep));
            while let Some(Picked { strip, ranks, upcoming }) =
                picker.next(lanes, page, presence, job.keep, &mut evaluated.marks)
            {
                evaluated.blocks = strip.blocks.len();
                let marks = &mut evaluated.marks[..strip.blocks.len()];
                if self.input.may_be_unborn(page) {
                    unmark_unborn(lanes, &mut evaluator, strip, marks);
                }
                evaluator.read_to_draw(lanes, strip);
                for (index, block) in strip.blocks() {
                    lanes.prefetch(upcoming.get(index));
                    for at in Group::all(lanes) {
                        let state = evaluator.state(at, block, index);
                        at.store3(&mut evaluated.positions[index], state.position);
                        if detail == Detail::Everything {
                            at.store3(&mut evaluated.velocities[index], state.velocity);
                            at.store(&mut evaluated.variants[index], at.load(&block.variant));
                        }
                    }
                }
                if let Some(presenter) = presenter {
                    presenter.place(lanes, strip, &mut evaluated.positions, &mut evaluated.shown);
                }
                self.frustum.unmark_outside(
                    lanes,
                    job.clip,
                    page.largest_radius,
                    &evaluated.positions,
                    marks,
                );
                if marks.iter().all(|&marks| marks == 0) {
                    continue;
                }
                if detail == Detail::Everything {
                    let looks = LookPass {
                        looks: evaluator.looks(),
                        strip,
                        upcoming: &[],
                        thinning,
                        ranks,
                    };
                    looks.run::<true, _>(lanes, &mut evaluated.appearances);
                    if let Some(presenter) = presenter {
                        presenter.fade(lanes, &evaluated.shown, &mut evaluated.appearances.colors);
                    }
                }
                counted += sink(&evaluated);
            }
            job.counted.store(counted, Ordering::Relaxed);
        }
    }
}
