//! `demo --find-max` and the page's "How many fit?": the largest count that this window shows at the
//! display's rate.
//!
//! Each trial runs the real demo at one count. The draw budget goes on choosing how many are drawn, so a
//! step may take only half of a frame: otherwise the answer would be a huge count with almost none drawn.

use serde::Serialize;
use wakeline::Load;

use super::bracket::Bracket;
use crate::cli::Quantity;
use crate::console::grouped;
use crate::demo::flight::Flight;
use crate::failure::{Failure, Outcome};
use crate::setup::NamedScene;

/// A display's frames come at its own pace, so one dropped in twenty still counts as its rate.
const SLACK: f64 = 1.05;
const STEP_SHARE: f64 = 0.5;
/// Each trial lets the draw budget settle, and then times frames.
const SETTLE_MS: f64 = 1200.0;
const SAMPLE_MS: f64 = 800.0;

/// What the search needs to know of a frame.
pub struct Frame {
    pub whole_ms: f64,
    pub step_ms: f64,
    pub period_ms: f64,
    pub drawn: usize,
}

#[derive(Clone, Serialize)]
pub struct Answer {
    pub quantity: Quantity,
    /// The largest count that held the rate, or 0; and the bubbles that were drawn with it.
    pub alive: usize,
    pub drawn: usize,
    /// The display's rate, and the frames a second with the least count.
    pub hz: f64,
    pub fps_with_least: f64,
}

#[derive(Default)]
struct Trial {
    count: usize,
    settled_ms: f64,
    frames: usize,
    whole_ms: f64,
    step_ms: f64,
}

pub struct Search {
    scene: NamedScene,
    load: Load,
    bracket: Bracket,
    trial: Trial,
    /// The best so far, until [`is_done`](Self::is_done).
    pub answer: Answer,
    pub is_done: bool,
}

fn least(quantity: Quantity) -> usize {
    if quantity == Quantity::Bubbles { 1000 } else { 100 }
}

impl Search {
    /// Starts the first trial. The search is on whichever count the scene has most of.
    pub fn start(flight: &mut Flight) -> Outcome<Self> {
        let (scene, stage) = match &flight.upcoming {
            Some(upcoming) => (upcoming.scene.clone(), &upcoming.stage),
            None => (flight.scene.clone(), &flight.stage),
        };
        let load = stage.load();
        let stats = stage.sim().stats();
        let counts = [scene.estimate(load)?.bubbles, stats.torpedoes, stats.cameras];
        let quantities = scene.quantities(load).into_iter().rev();
        let quantity =
            quantities.max_by_key(|&quantity| counts[quantity as usize]).ok_or_else(|| {
                Failure::input("this scene has no bubbles, torpedoes or cameras to count")
            })?;
        let count = least(quantity);
        flight.start(scene.clone(), quantity.set(load, count), None)?;
        Ok(Self {
            scene,
            load,
            bracket: Bracket::default(),
            trial: Trial { count, ..Trial::default() },
            answer: Answer { quantity, alive: 0, drawn: 0, hz: 0.0, fps_with_least: 0.0 },
            is_done: false,
        })
    }

    pub fn add_frame(&mut self, flight: &mut Flight, frame: &Frame) -> Outcome {
        if self.is_done {
            return Ok(());
        }
        flight.is_paused = false;
        let Self { trial, answer, .. } = self;
        if trial.settled_ms < SETTLE_MS {
            trial.settled_ms += frame.whole_ms;
            return Ok(());
        }
        trial.frames += 1;
        trial.whole_ms += frame.whole_ms;
        trial.step_ms += frame.step_ms;
        if trial.whole_ms < SAMPLE_MS {
            return Ok(());
        }
        let allowed_ms = frame.period_ms * trial.frames as f64;
        let room = STEP_SHARE * allowed_ms / trial.step_ms.max(1e-3);
        let fits = trial.whole_ms <= SLACK * allowed_ms && room >= 1.0;
        answer.hz = 1000.0 / frame.period_ms;
        if trial.count == least(answer.quantity) {
            answer.fps_with_least = 1000.0 * trial.frames as f64 / trial.whole_ms;
        }
        if fits {
            answer.alive = trial.count;
            answer.drawn = frame.drawn;
        }
        let mut next = self.bracket.next(trial.count, fits, room);
        while let Some(count) = next {
            let load = answer.quantity.set(self.load, count);
            if self.scene.check(load, flight.args.packing()).is_ok() {
                *trial = Trial { count, ..Trial::default() };
                return flight.start(self.scene.clone(), load, None);
            }
            next = self.bracket.next(count, false, 0.0);
        }
        self.is_done = true;
        Ok(())
    }

    /// What it is trying, or what it has found.
    pub fn text(&self) -> String {
        let Answer { quantity, alive, drawn, hz, fps_with_least } = self.answer;
        let name = quantity.name();
        let drawn = grouped(drawn);
        if !self.is_done {
            format!("Trying {} {name}...", grouped(self.trial.count))
        } else if alive == 0 {
            let least = grouped(least(quantity));
            format!(
                "None fit a {hz:.0} Hz frame in this window: with even {least} {name} it shows {fps_with_least:.0} frames a second."
            )
        } else {
            let alive = grouped(alive);
            format!(
                "About {alive} {name} fit a {hz:.0} Hz frame in this window, with {drawn} bubbles drawn."
            )
        }
    }
}
