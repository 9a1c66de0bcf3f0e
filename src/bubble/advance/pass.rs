//! The parallel passes over all pages that find and move those that are due.

use super::stepper::{PageStepper, next_epoch};
use crate::bubble::conditions::Conditions;
use crate::bubble::counts::StepWork;
use crate::bubble::emit::batch_list::BatchList;
use crate::bubble::evaluate::Environment;
use crate::bubble::store::page::Page;
use crate::bubble::store::pages::{
    BUBBLES_PER_READ, DeathLog, Pages, iter_selected, page_groups, select_pages,
};
use crate::lanes::{Lanes, dispatch};
use crate::tasks::Tasks;

/// Which pages a pass of [`Pages::advance`] takes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pass {
    All,
    /// Skips the pages that still take births, because moving their epoch would put it after those
    /// births.
    BeforeBirths,
    /// Only the pages whose bubbles have children, so that the children are spawned before the
    /// other pages move.
    Parents,
}

impl Pages {
    /// Brings the pages that are due, from the index `first_page` on, to the end of a step.
    pub fn advance(
        &mut self,
        tasks: &Tasks,
        environment: Environment<'_>,
        step: &Conditions,
        (pass, first_page): (Pass, usize),
        children: &BatchList,
        alive: usize,
    ) -> StepWork {
        let influences = environment.influences;
        let surface = step.water.ceiling();
        let is_busy = environment.flow.is_turbulent()
            || step.water.surface.is_some()
            || !influences.is_empty();
        let grain = self.grain(if is_busy { alive / 2 } else { alive / BUBBLES_PER_READ });
        let deaths = DeathLog::new(&self.pool, &self.emptied, step.time, step.keeps_dead());
        let is_taken = |page: &Page| match pass {
            Pass::All => true,
            Pass::Parents => page.has_children,
            Pass::BeforeBirths => {
                page.room(step.start) == 0
                    || next_epoch(page, environment, step).is_none()
                        && !influences.may_reach(&page.bounds)
            }
        };
        tasks.for_each(&mut self.list[first_page..], grain, |first, pages| {
            let mut total = StepWork::default();
            let mut stepper = PageStepper::new(environment, step, children);
            dispatch!(tasks.backend, lanes => for (first, pages) in page_groups(first_page + first, pages) {
                let due = select_pages(pages, #[inline(always)] |page| {
                    let is_due = page.due <= step.time
                        || page.bounds.max.y >= surface
                        || page.has_children && page.next_death <= step.time
                        || page.is_in_use() && influences.may_reach(&page.bounds);
                    is_due && is_taken(page)
                });
                for index in iter_selected(due) {
                    lanes.prefetch(Some(&pages[index]));
                }
                let mut later = iter_selected(due).skip(1);
                for index in iter_selected(due) {
                    if let Some(next) = later.next() {
                        prefetch_if_read(lanes, &pages[next], environment, step);
                    }
                    let died = stepper.advance(lanes, first + index, &mut pages[index]);
                    deaths.count(first + index, &mut pages[index], died, &mut total);
                }
            });
            deaths.add(total);
        });
        deaths.total()
    }

    /// Stores the bubbles of the pages from `first_page` on as they are at the start of a step, so that
    /// the water's settings can change at that time.
    pub fn rebase(
        &mut self,
        tasks: &Tasks,
        environment: Environment<'_>,
        step: &Conditions,
        first_page: usize,
        alive: usize,
    ) {
        let grain = self.grain(alive);
        // No bubble dies here, so no child is added to this list.
        let children = BatchList::empty();
        tasks.for_each(&mut self.list[first_page..], grain, |_, pages| {
            let mut stepper = PageStepper::new(environment, step, &children);
            dispatch!(tasks.backend, lanes => for page in pages.iter_mut().filter(|page| page.is_in_use()) {
                stepper.rebase(lanes, page, step.start);
                page.due = f64::MIN;
            });
        });
    }
}

#[inline(always)]
fn prefetch_if_read<L: Lanes>(
    lanes: L,
    page: &Page,
    environment: Environment<'_>,
    step: &Conditions,
) {
    let was_moved = page.epoch == step.start;
    if was_moved
        || next_epoch(page, environment, step).is_some()
        || page.bounds.max.y >= step.water.ceiling()
    {
        page.prefetch_start(lanes);
    }
}
