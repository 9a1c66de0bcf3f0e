//! Reading the bubbles: packed for a renderer, or one at a time.

use crate::bubble::{
    Bubble, BubbleInstance, Instance, Layout, PackOptions, PackStats, Plan, SpriteOptions, Sprites,
};
use crate::error::{Error, Result};
use crate::scopes::scoped;
use crate::sim::Sim;
use crate::tasks::in_pool_if;
use crate::viewpoint::Viewpoint;

impl Sim {
    /// Replaces `sprites` with the bubbles of a view, ready to draw: culled, thinned, lit and in order
    /// from far to near. Keep one [`Sprites`] for each view from frame to frame.
    ///
    /// Where a budget thins them, [`PackStats::in_view`] is an estimate, and each sprite has its own
    /// weight in place of [`PackStats::kept_share`]. Packing never changes the simulation.
    ///
    /// ```
    /// use wakeline::{Pose, Sim, SpriteOptions, Sprites, Viewpoint};
    ///
    /// let (sim, mut sprites) = (Sim::new(), Sprites::new());
    /// let view = Viewpoint::new(Pose::at([0.0, 0.0, 20.0]), 50.0, 16.0 / 9.0, 0.1, 200.0)?;
    /// sim.pack_sprites(&SpriteOptions::new(view, (1920, 1080)).budget(250_000), &mut sprites)?;
    /// let for_the_gpu: &[u8] = sprites.as_bytes();
    /// # assert!(for_the_gpu.is_empty());
    /// # Ok::<(), wakeline::Error>(())
    /// ```
    pub fn pack_sprites(
        &self,
        options: &SpriteOptions,
        sprites: &mut Sprites,
    ) -> Result<PackStats> {
        options.validate()?;
        let input = self.state.bubbles.pack_input(self.tasks.backend, options.between);
        in_pool_if(self.state.bubbles.is_worth_threads(), || {
            scoped("pack", || sprites.pack_pages(input, options, self.tasks.profiling))
        })
    }

    /// Replaces the contents of `out` with the bubbles that `view` can see.
    ///
    /// The order is stable from step to step, so overlapping bubbles do not flicker. Keep `out`
    /// between frames, and it is seldom reallocated.
    pub fn pack_bubbles(&self, view: &Viewpoint, out: &mut Vec<BubbleInstance>) -> Result<()> {
        self.pack(&PackOptions::view(*view), out).map(drop)
    }

    /// Like [`pack_bubbles`](Self::pack_bubbles), but thins the bubbles to at most `budget`, and
    /// returns how many were in view. The same ones are kept from frame to frame.
    pub fn pack_bubbles_within(
        &self,
        view: &Viewpoint,
        budget: usize,
        out: &mut Vec<BubbleInstance>,
    ) -> Result<usize> {
        Ok(self.pack(&PackOptions::view(*view).budget(budget), out)?.in_view)
    }

    /// Like [`pack_bubbles`](Self::pack_bubbles), with none left out.
    pub fn pack_all_bubbles(&self, out: &mut Vec<BubbleInstance>) -> Result<()> {
        self.pack(&PackOptions::all(), out).map(drop)
    }

    /// Like [`pack_bubbles`](Self::pack_bubbles), with every option, and as either kind of instance.
    /// Packing never changes the simulation.
    ///
    /// ```
    /// use wakeline::{PackOptions, RichBubbleInstance, Sim};
    ///
    /// let (sim, mut bubbles) = (Sim::new(), Vec::<RichBubbleInstance>::new());
    /// let stats = sim.pack(&PackOptions::all().budget(50_000).between(0.5), &mut bubbles)?;
    /// assert_eq!(stats.written, bubbles.len());
    /// # Ok::<(), wakeline::Error>(())
    /// ```
    pub fn pack<I: Instance>(&self, options: &PackOptions, out: &mut Vec<I>) -> Result<PackStats> {
        self.with_plan(options, &mut |plan| {
            let needed = plan.stats.written;
            if needed > out.capacity() {
                // A little spare room, so that a fluctuating count does not grow the buffer again.
                out.clear();
                let room = needed + needed / 16 + 1024;
                out.try_reserve_exact(room.max(out.capacity() * 3 / 2))
                    .or_else(|_| out.try_reserve_exact(needed))
                    .map_err(|_| Error::OutOfMemory)?;
            }
            out.resize(needed, I::zeroed());
            plan.write(Layout::of::<I>(), bytemuck::cast_slice_mut(out))
        })
    }

    /// Like [`pack`](Self::pack), into the start of a slice, such as a mapped vertex buffer. The
    /// slice is only written, and only as far as [`PackStats::written`].
    ///
    /// # Errors
    ///
    /// [`Error::BufferTooShort`] gives the length that is needed, and leaves the slice as it was.
    /// To fit a slice whatever the count, give its length as the [`budget`](PackOptions::budget).
    pub fn pack_into<I: Instance>(
        &self,
        options: &PackOptions,
        out: &mut [I],
    ) -> Result<PackStats> {
        self.with_plan(options, &mut |plan| {
            let needed = plan.stats.written;
            let length = out.len();
            let out = out.get_mut(..needed).ok_or(Error::BufferTooShort { needed, length })?;
            plan.write(Layout::of::<I>(), bytemuck::cast_slice_mut(out))
        })
    }

    fn with_plan(
        &self,
        options: &PackOptions,
        write: &mut (dyn FnMut(&mut Plan<'_>) -> Result<()> + Send),
    ) -> Result<PackStats> {
        options.validate()?;
        in_pool_if(self.state.bubbles.is_worth_threads(), || {
            scoped("pack", || {
                let mut plan = self.state.bubbles.plan(self.tasks.backend, options);
                write(&mut plan).map(|()| plan.stats)
            })
        })
    }

    /// Every live bubble in full, in packing order. Far slower than packing.
    pub fn bubbles(&self) -> impl Iterator<Item = Bubble> + '_ {
        self.state.bubbles.iter()
    }
}
