//! `--draw-budget auto`: drawing as many bubbles as the display's rate allows.
//!
//! Frames are judged a few at a time. The budget grows while their work leaves time to spare, and falls
//! when they are late. A GPU's work shows only as lateness, so a budget that was late is remembered,
//! and tried again only after a while. The budget changes by a few percent a frame, which the sprites'
//! fading hides.

use crate::cli::DemoArgs;
use crate::setup::FRAME;
use crate::timing::sorted;

const LEAST_BUDGET: f64 = 4000.0;
/// Frames are judged after this many, or after three that take this long together.
const WINDOW_FRAMES: usize = 8;
const WINDOW_MS: f64 = 200.0;
/// The fraction of a frame that the work may fill. The rest is for its variation.
const FILL: f64 = 0.8;
/// Frames that take this many times the target are late.
const LATE: f64 = 1.06;
/// Where even the least budget is late, frames may take this many times as long as with that.
const ALLOWANCE: f64 = 1.25;
/// How long the budget stays under one that was late for no visible reason.
const PATIENCE_MS: f64 = 10_000.0;
/// No display is taken to be faster than 250 Hz.
const SHORTEST_PERIOD_MS: f64 = 4.0;

pub struct AutoBudget {
    budget: f64,
    /// The factor on the budget in each frame, until the next judgement.
    growth: f64,
    ceiling: f64,
    ms_since_late: f64,
    /// Whether frames wait for a display, so that a steady wait shows its period.
    is_paced: bool,
    period_ms: f64,
    /// The time of a frame with the least budget, if that was late.
    least_ms: Option<f64>,
    work_ms: Vec<f64>,
    frame_ms: Vec<f64>,
}

impl AutoBudget {
    pub fn new(is_software: bool, has_vsync: bool) -> Self {
        Self {
            budget: if is_software { 20_000.0 } else { 100_000.0 },
            growth: 1.0,
            ceiling: f64::INFINITY,
            ms_since_late: 0.0,
            is_paced: has_vsync && !is_software,
            period_ms: 1000.0 * FRAME,
            least_ms: None,
            work_ms: Vec::new(),
            frame_ms: Vec::new(),
        }
    }

    pub fn budget(&self) -> usize {
        self.budget as usize
    }

    /// The display's period, as far as the frames have shown it.
    pub fn period_ms(&self) -> f64 {
        self.period_ms
    }

    /// Notes a frame that drew `drawn` bubbles, and took `frame_ms` with its waiting.
    pub fn add_frame(&mut self, work_ms: f64, frame_ms: f64, drawn: usize) {
        self.work_ms.push(work_ms);
        self.frame_ms.push(frame_ms);
        self.ms_since_late += frame_ms;
        let frames = self.frame_ms.len();
        if frames == WINDOW_FRAMES || frames >= 3 && self.frame_ms.iter().sum::<f64>() > WINDOW_MS {
            self.growth = self.judge(drawn as f64).powf(1.0 / frames as f64);
            self.work_ms.clear();
            self.frame_ms.clear();
        }
        self.budget =
            (self.budget * self.growth).clamp(LEAST_BUDGET, DemoArgs::LARGEST_AUTO_BUDGET as f64);
    }

    /// The factor by which the budget should change over the next frames.
    fn judge(&mut self, drawn: f64) -> f64 {
        let work = sorted(&self.work_ms)[self.work_ms.len() / 2];
        // The slowest frame is left out, as one alone is the system's doing.
        let frames = &sorted(&self.frame_ms)[..self.frame_ms.len() - 1];
        let frame = frames.iter().sum::<f64>() / frames.len() as f64;
        let is_steady = frames[frames.len() - 1] < 1.25 * frames[0];
        if self.is_paced && is_steady && work < 0.5 * frame && frame < 0.9 * self.period_ms {
            self.period_ms = frame.max(SHORTEST_PERIOD_MS);
        }
        self.least_ms = match self.least_ms {
            _ if frame <= LATE * self.period_ms => None,
            _ if self.budget <= LEAST_BUDGET => Some(frame),
            least => least.map(|least| least.min(frame)),
        };
        let target = self.least_ms.map_or(self.period_ms, |least| ALLOWANCE * least);
        let room = if self.least_ms.is_some() { target } else { FILL * target } / work.max(1e-3);
        if frame > LATE * target {
            // A budget that is not used up has to fall to what is drawn before it has any effect.
            self.budget = self.budget.min(1.1 * drawn);
            if room > 1.0 {
                self.ceiling = 0.8 * self.budget;
                self.ms_since_late = 0.0;
            }
            return (target / frame).clamp(0.5, 0.85);
        }
        if self.ms_since_late > PATIENCE_MS {
            self.ceiling *= 1.03;
        }
        match room.min(self.ceiling / self.budget) {
            room @ ..0.95 => room.max(0.7).sqrt(),
            room @ 1.05.. if drawn > 0.7 * self.budget => room.min(2.5).sqrt(),
            _ => 1.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A model machine. The costs are in ms: for a frame with no bubbles, and for each million drawn.
    #[derive(Clone, Copy)]
    struct Machine {
        cpu: [f64; 2],
        gpu: [f64; 2],
        /// `None` for a software driver, which waits for no display.
        hz: Option<f64>,
    }

    const DESKTOP: Machine = Machine { cpu: [1.0, 4.0], gpu: [1.0, 1.0], hz: Some(60.0) };

    /// The time of each frame, and the budget after it.
    fn run(
        auto: &mut AutoBudget,
        machine: Machine,
        in_view: usize,
        frames: usize,
    ) -> Vec<(f64, f64)> {
        let frame = |number: usize| {
            let drawn = in_view.min(auto.budget() * 96 / 100);
            let jitter = 1.0 + 0.08 * (number as f64 * 2.4).sin();
            let [cpu, gpu] = [machine.cpu, machine.gpu]
                .map(|[base, each]| (base + each * drawn as f64 / 1e6) * jitter);
            let whole =
                machine.hz.map_or(cpu, |hz| (cpu.max(gpu) * hz / 1000.0).ceil() * 1000.0 / hz);
            auto.add_frame(cpu, whole, drawn);
            (whole, auto.budget() as f64)
        };
        (0..frames).map(frame).collect()
    }

    fn settled(machine: Machine) -> Vec<(f64, f64)> {
        let mut auto = AutoBudget::new(machine.hz.is_none(), true);
        run(&mut auto, machine, 100_000_000, 6000).split_off(600)
    }

    #[test]
    fn it_holds_the_displays_rate_and_uses_most_of_the_time() {
        let weak_gpu = Machine { gpu: [3.0, 30.0], ..DESKTOP };
        let software = Machine { cpu: [6.0, 400.0], gpu: [0.0, 0.0], hz: None };
        for machine in [DESKTOP, Machine { hz: Some(144.0), ..DESKTOP }, weak_gpu, software] {
            let period = 1000.0 / machine.hz.unwrap_or(60.0);
            let [cpu, gpu] =
                [machine.cpu, machine.gpu].map(|[base, each]| 1e6 * (period - base) / each);
            let frames = settled(machine);
            let late = frames.iter().filter(|(ms, _)| *ms > period + 1e-6).count();
            assert!(late < frames.len() / 100, "{late}");
            let budgets = sorted(&frames.iter().map(|&(_, budget)| budget).collect::<Vec<_>>());
            assert!(
                budgets[budgets.len() / 2] > 0.6 * cpu.min(gpu),
                "{}",
                budgets[budgets.len() / 2]
            );
            assert!(frames.windows(2).all(|pair| (0.9..1.1).contains(&(pair[1].1 / pair[0].1))));
        }
    }

    #[test]
    fn a_machine_that_cannot_hold_the_rate_gives_bubbles_a_part_of_its_frame() {
        let frames = settled(Machine { cpu: [40.0, 400.0], gpu: [0.0, 0.0], hz: None });
        assert!(frames.iter().all(|&(ms, budget)| ms < 1.5 * 40.0 && budget > 10_000.0));
    }

    #[test]
    fn it_stays_near_what_is_in_view_and_follows_a_change_of_load() {
        let mut auto = AutoBudget::new(false, true);
        run(&mut auto, DESKTOP, 200_000, 600);
        assert!((210_000..700_000).contains(&auto.budget()), "{}", auto.budget());
        run(&mut auto, DESKTOP, 100_000_000, 200);
        assert!(auto.budget() > 2_000_000);
        let frames = run(&mut auto, Machine { cpu: [11.0, 4.0], ..DESKTOP }, 100_000_000, 300);
        assert!(frames[100..].iter().all(|&(ms, _)| ms < 17.0));
    }
}
