//! A scene with no picture: for checksums, and for timing frames as `bench` does.

use std::cell::RefCell;

use serde_json::{Value, json};
use wakeline::{BubbleInstance, Sim, Simd, Stage};

use super::choices::{Choices, Refusal, Reply};
use crate::failure::Outcome;
use crate::setup::{self, FRAME, NamedScene, Packing};
use crate::timing::timed;

struct Run {
    /// `None` for a saved run.
    scene: Option<NamedScene>,
    stage: Stage,
    packed: Vec<BubbleInstance>,
}

thread_local! {
    static RUN: RefCell<Option<Run>> = const { RefCell::new(None) };
}

fn with_run(work: impl FnOnce(&mut Run) -> Outcome<Value>) -> Reply {
    RUN.with_borrow_mut(|run| Ok(work(run.as_mut().ok_or(Refusal::new("no scene has started"))?)?))
}

pub fn start(choices: &Choices) -> Reply {
    // The old run is dropped first, so that the new one can have its memory.
    RUN.set(None);
    let (scene, load) = choices.read()?;
    let stage = scene.start(load, Simd::Auto, Packing::Timed { budget: Some(0) })?;
    RUN.set(Some(Run { scene: Some(scene), stage, packed: Vec::new() }));
    Ok(Value::Null)
}

pub fn resume(saved: &[u8]) -> Reply {
    RUN.set(Some(Run {
        scene: None,
        stage: Stage::resume(Sim::new(), saved)?,
        packed: Vec::new(),
    }));
    Ok(Value::Null)
}

pub fn warm_up() -> Reply {
    with_run(|Run { scene, stage, .. }| {
        scene.iter().try_for_each(|scene| scene.warm_up(stage, FRAME)).map(|()| Value::Null)
    })
}

/// The milliseconds of each of `count` frames: a 60 Hz step, and a packing of every bubble.
pub fn time_frames(count: u16) -> Reply {
    with_run(|Run { stage, packed, .. }| {
        let mut frame = || stage.step(FRAME).and_then(|()| stage.sim().pack_all_bubbles(packed));
        let times = (0..count).map(|_| timed(&mut frame));
        times.map(|(outcome, time)| Ok(outcome.map(|_| json!(time))?)).collect()
    })
}

/// Steps as `wakeline run` does, and gives the checksum.
pub fn run_until(time: f64, hz: f64) -> Reply {
    with_run(|Run { stage, .. }| {
        setup::run_until(stage, time, &[1.0 / hz], |_| Ok(()))?;
        Ok(json!(format!("{:016x}", stage.sim().checksum())))
    })
}
