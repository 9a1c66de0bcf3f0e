//! Traits that released types have by inference, and so could lose without a word.

use std::panic::{RefUnwindSafe, UnwindSafe, catch_unwind};

use wakeline::*;

fn has_every_auto_trait<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe>() {}

macro_rules! have_every_auto_trait {
    ($($type:ty),*) => { const _: &[fn()] = &[$(has_every_auto_trait::<$type>),*]; };
}

have_every_auto_trait!(Sim, SimBuilder, Stage, Scene, SceneError, Load, Estimate, Error, Event);
have_every_auto_trait!(Body, Camera, Emitter, Field, Submarine, Torpedo, Water, Stats, Viewpoint);
have_every_auto_trait!(Terrain, Noise, Cast, Overlap, Hit);

#[test]
fn a_game_can_step_inside_catch_unwind() {
    let mut sim = Sim::new();
    assert_eq!(catch_unwind(move || sim.step(0.5).map(|()| sim.time()).ok()).unwrap(), Some(0.5));
}
