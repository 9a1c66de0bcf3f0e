//! The summary of a run of the demo.

use std::collections::BTreeMap;

use serde::Serialize;

use super::frame_loop::{self, FrameLoop};
use super::frames::{self, Second};
use super::tuning::search::Answer;
use crate::console::{self, counted, escaped, grouped, ms, say};
use crate::machine::{Build, Machine};
use crate::output::{self, REPORT_FORMAT};
use crate::screen::PARTS;
use crate::timing::Timing;

#[derive(Serialize)]
pub struct Report {
    format: u64,
    machine: Machine,
    build: Build,
    renderer: String,
    scene: String,
    size: (u32, u32),
    vsync: bool,
    autopilot: bool,
    threads: usize,
    simd: String,
    view: String,
    follow: String,
    frames: usize,
    steps: u64,
    seconds: f64,
    lost_seconds: f64,
    fps: f64,
    alive: usize,
    in_view: usize,
    drawn: usize,
    /// The budget of the last frame, and whether the demo chose it.
    draw_budget: Option<usize>,
    auto_budget: bool,
    torpedoes: usize,
    cameras: usize,
    launches: u64,
    hits: u64,
    /// The answer of `--find-max`, and the same in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    find_max: Option<Answer>,
    #[serde(skip)]
    verdict: Option<String>,
    checksum: String,
    frame_ms: Timing,
    work_ms: Timing,
    /// `simulate_ms` and so on. Where the GPU was not timed, its time is part of `wait_ms`.
    #[serde(flatten)]
    parts: BTreeMap<String, Timing>,
    per_second: Vec<Second>,
}

impl Report {
    pub fn new(frame_loop: &FrameLoop) -> Self {
        let &FrameLoop { ref flight, ref frames, ref screen, times_gpu, .. } = frame_loop;
        let sim = flight.stage.sim();
        let search = frame_loop.search.as_ref().filter(|search| search.is_done);
        let stats = flight.stage.sim().stats();
        let (view, follow) = flight.view_and_law();
        let parts = PARTS.iter().enumerate().filter(|(_, (name, _))| times_gpu || *name != "gpu");
        Self {
            format: REPORT_FORMAT,
            machine: Machine::this(),
            build: Build::this(),
            renderer: screen.driver.clone(),
            scene: flight.scene.name.clone(),
            size: frame_loop::size(),
            vsync: flight.args.has_vsync(),
            autopilot: flight.args.autopilot,
            threads: flight.pool.current_num_threads(),
            simd: sim.simd().to_string(),
            view,
            follow,
            frames: frames.count,
            steps: flight.steps,
            seconds: frames.seconds,
            lost_seconds: flight.clock.lost,
            fps: frames.overall(frames::whole).per_second(),
            alive: stats.bubbles.alive,
            in_view: screen.packed.in_view,
            drawn: screen.packed.written,
            draw_budget: flight.look.budget,
            auto_budget: frame_loop.auto_budget.is_some(),
            torpedoes: stats.torpedoes,
            cameras: stats.cameras,
            launches: flight.launches,
            hits: flight.hits.count,
            find_max: search.map(|search| search.answer.clone()),
            verdict: search.map(|search| search.text()),
            checksum: output::checksum(sim),
            frame_ms: frames.overall(frames::whole),
            work_ms: frames.overall(frames::work),
            parts: parts
                .map(|(part, (name, _))| {
                    (format!("{name}_ms"), frames.overall(|split| split[part]))
                })
                .collect(),
            per_second: frames.by_second(),
        }
    }

    pub fn print(&self) {
        let (width, height) = self.size;
        let renderer = escaped(&self.renderer);
        say!(
            "{} at {width}x{height} on {renderer}; {}, {} threads",
            escaped(&self.scene),
            self.simd,
            self.threads
        );
        if let Some(verdict) = &self.verdict {
            say!("{verdict}");
            return;
        }
        say!(
            "{} frames in {:.2} s: {:.1} a second, with {:.2} s lost",
            grouped(self.frames),
            self.seconds,
            self.fps,
            self.lost_seconds
        );
        let [in_view, drawn] = [self.in_view, self.drawn].map(grouped);
        say!(
            "{} alive, {in_view} in view, {drawn} drawn; {}, {}",
            counted(self.alive, "bubble"),
            counted(self.torpedoes, "torpedo"),
            counted(self.cameras, "camera")
        );
        if let Some(budget) = self.draw_budget {
            say!(
                "draw budget {}{}",
                grouped(budget),
                if self.auto_budget { " (auto)" } else { "" }
            );
        }
        say!(
            "view {}, follow {}; {} launched; checksum {}\n",
            self.view,
            self.follow,
            counted(self.launches, "torpedo"),
            self.checksum
        );
        let parts = PARTS
            .iter()
            .filter_map(|(name, _)| Some((*name, *self.parts.get(&format!("{name}_ms"))?)));
        let rows = parts.chain([("frame", self.frame_ms)]).map(|(name, timing)| {
            [name.to_owned()]
                .into_iter()
                .chain([timing.p50, timing.p99, timing.max, timing.mean].map(ms))
                .collect()
        });
        console::table(&["ms", "p50", "p99", "max", "mean"], rows);
    }
}
