//! A scene that is warming up out of sight, to take the place of the one that is running.

use wakeline::{Load, Simd, Stage};

use crate::cli::DemoArgs;
use crate::failure::Outcome;
use crate::host::{self, Instant};
use crate::setup::{self, FRAME, NamedScene};

pub struct Upcoming {
    pub scene: NamedScene,
    pub stage: Stage,
    /// What to announce when the scene takes over.
    pub notice: Option<&'static str>,
    steps: Vec<f64>,
    steps_taken: usize,
}

impl Upcoming {
    pub fn new(
        scene: NamedScene,
        load: Load,
        args: &DemoArgs,
        simd: Simd,
        pool: &host::Pool,
        notice: Option<&'static str>,
    ) -> Outcome<Self> {
        let mut stage = scene.start(load, simd, args.packing())?;
        let steps = match opening_time(&scene, load, args.from) {
            Some(time) => {
                pool.install(|| setup::run_until(&mut stage, time, &[FRAME], |_| Ok(())))?;
                Vec::new()
            }
            None => scene.warm_up_steps(&stage, FRAME)?,
        };
        Ok(Self { scene, stage, notice, steps, steps_taken: 0 })
    }

    /// Steps for as long as the host allows in one frame, and returns whether the warm-up is
    /// complete.
    pub fn warm_up(&mut self) -> Outcome<bool> {
        let start = Instant::now();
        for &seconds in &self.steps[self.steps_taken..] {
            if start.elapsed() > host::WARM_UP_SLICE || host::is_interrupted() {
                return Ok(false);
            }
            self.stage.step(seconds)?;
            self.steps_taken += 1;
        }
        Ok(true)
    }

    /// How much of the warm-up is done, from 0 to 1.
    #[cfg(target_arch = "wasm32")]
    pub fn progress(&self) -> f64 {
        self.steps_taken as f64 / self.steps.len().max(1) as f64
    }
}

/// The time at which the demo opens a scene; `None` for steady state. An author wants to see a
/// scene from its first instant. A built-in scene, or a held count of bubbles, is for seeing at
/// full strength.
pub fn opening_time(scene: &NamedScene, load: Load, from: Option<f64>) -> Option<f64> {
    from.or((scene.is_authored() && load.bubbles.is_none()).then_some(0.0))
}
