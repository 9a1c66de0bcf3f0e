//! Casts and overlaps.

use crate::error::{Error, Result, check_count};
use crate::lanes::dispatch;
use crate::limits::MAX_QUERIES;
use crate::query::{Cast, Filter, Hit, Overlap};
use crate::sim::Sim;
use crate::tasks::fork;

const QUERIES_PER_TASK: usize = 128;

/// Refuses a batch that is too long, or has a bad item, and says which.
fn check_batch<T>(batch: &[T], validate: impl Fn(&T) -> Result<()>) -> Result<()> {
    check_count("queries in a batch", batch.len(), MAX_QUERIES)?;
    batch.iter().enumerate().try_for_each(|(index, item)| {
        validate(item).map_err(|error| match error {
            Error::Invalid { field, problem } => {
                Error::Invalid { field, problem: format!("{problem}, at index {index}") }
            }
            other => other,
        })
    })
}

impl Sim {
    /// The first solid, target or ground on the way of a ray or a sphere.
    ///
    /// Queries see every entity at its [`pose`](Self::pose). They change no state, give the same bits on
    /// every CPU, and can be called from many threads at once. The first after a step or a change
    /// indexes whatever can move, so make your changes, and then your queries.
    ///
    /// ```
    /// use wakeline::{Body, Cast, Filter, Pose, Sim, Solid};
    ///
    /// let mut sim = Sim::new();
    /// let rock = sim.add_body(Body::new(Pose::at([0.0, 0.0, -10.0])).solid(Solid::Sphere { radius: 2.0 }))?;
    /// let echo = sim.cast(Cast::ray([0.0; 3], [0.0, 0.0, -1.0], 500.0), Filter::ALL)?.unwrap();
    /// assert_eq!((echo.entity, echo.distance.round()), (Some(rock), 8.0));
    /// # Ok::<(), wakeline::Error>(())
    /// ```
    pub fn cast(&self, cast: Cast, filter: Filter<'_>) -> Result<Option<Hit>> {
        cast.validate()?;
        let mut hit = [None];
        self.cast_in_turn(&[cast], filter, &mut hit);
        Ok(hit[0])
    }

    /// [`cast`](Self::cast) for each of `casts`, in parallel. `hits` gets an answer for each, in order.
    ///
    /// # Errors
    ///
    /// If any cast is bad, or there are more than [`MAX_QUERIES`].
    pub fn cast_all(
        &self,
        casts: &[Cast],
        filter: Filter<'_>,
        hits: &mut Vec<Option<Hit>>,
    ) -> Result<()> {
        check_batch(casts, Cast::validate)?;
        hits.try_reserve(casts.len().saturating_sub(hits.len()))?;
        hits.resize(casts.len(), None);
        fork((casts, &mut hits[..]), QUERIES_PER_TASK, &|_, (casts, hits)| {
            self.cast_in_turn(casts, filter, hits)
        });
        Ok(())
    }

    fn cast_in_turn(&self, casts: &[Cast], filter: Filter<'_>, hits: &mut [Option<Hit>]) {
        let within = self.state.searchable(filter);
        dispatch!(self.tasks.backend, lanes => for (cast, hit) in casts.iter().zip(hits) {
            *hit = within.cast(lanes, cast);
        });
    }

    /// Fills `hits` with every solid and target that reaches into a sphere, and the ground if that does,
    /// the nearest first. An entity that has both a solid and a target can come twice.
    pub fn overlap(&self, overlap: Overlap, filter: Filter<'_>, hits: &mut Vec<Hit>) -> Result<()> {
        overlap.validate()?;
        self.state.searchable(filter).overlap(&overlap, hits);
        Ok(())
    }

    /// [`overlap`](Self::overlap) for each of `overlaps`, in parallel. `hits` gets a list for each, in
    /// order, and those lists keep their memory.
    ///
    /// # Errors
    ///
    /// If any overlap is bad, or there are more than [`MAX_QUERIES`].
    pub fn overlap_all(
        &self,
        overlaps: &[Overlap],
        filter: Filter<'_>,
        hits: &mut Vec<Vec<Hit>>,
    ) -> Result<()> {
        check_batch(overlaps, Overlap::validate)?;
        hits.try_reserve(overlaps.len().saturating_sub(hits.len()))?;
        hits.resize_with(overlaps.len(), Vec::new);
        let within = self.state.searchable(filter);
        fork((overlaps, &mut hits[..]), QUERIES_PER_TASK, &|_, (overlaps, hits)| {
            overlaps.iter().zip(hits).for_each(|(overlap, hits)| within.overlap(overlap, hits));
        });
        Ok(())
    }
}
