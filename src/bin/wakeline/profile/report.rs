//! What a recording shows, as JSON and for people.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use wakeline::Stage;
use wakeline::hecs::Entity;

use super::record::{Recording, Step};
use crate::console::{self, grouped, harmless, ms, say};
use crate::failure::Outcome;
use crate::output::{self, REPORT_FORMAT};
use crate::timing::{Timing, timed};

const MOST_LISTED: usize = 5;
const PACKS: usize = 9;

#[derive(Serialize)]
pub struct Report {
    format: u64,
    scene: String,
    threads: usize,
    simd: String,
    steps: usize,
    alive: usize,
    torpedoes: usize,
    cameras: usize,
    checksum: String,
    step_ms: Timing,
    pack_ms: Timing,
    phases: Vec<Phase>,
    workers: Vec<Worker>,
    allocations_per_step: f64,
    hit_candidates_per_step: f64,
    pages: Pages,
    slowest_steps: Vec<SlowStep>,
    heaviest_emitters: Vec<Emitter>,
}

#[derive(Serialize)]
struct Phase {
    name: &'static str,
    p50_ms: f64,
    p99_ms: f64,
    share: f64,
}

#[derive(Serialize)]
struct Worker {
    busy_ms_per_step: f64,
    /// Of all the time in tasks.
    share: f64,
}

#[derive(Serialize)]
struct Pages {
    count: usize,
    styles: usize,
    /// The share of their room that live bubbles take.
    fill: f64,
    bytes: usize,
}

#[derive(Serialize)]
struct SlowStep {
    time: f64,
    ms: f64,
    births: u64,
    phases_ms: BTreeMap<&'static str, f64>,
    events: BTreeMap<&'static str, usize>,
}

#[derive(Serialize)]
struct Emitter {
    name: String,
    births_per_step: f64,
}

fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

impl Report {
    pub fn new(scene: &str, stage: &Stage, recording: &Recording) -> Outcome<Self> {
        let (sim, stats, steps) = (stage.sim(), stage.sim().stats(), &recording.steps);
        let mean = |value: fn(&Step) -> usize| {
            steps.iter().map(value).sum::<usize>() as f64 / steps.len() as f64
        };
        let all_busy: f64 = recording.busy_ms.iter().sum();
        let worker = |&busy: &f64| Worker {
            busy_ms_per_step: busy / steps.len() as f64,
            share: share(busy, all_busy),
        };
        let (mut instances, mut packs) = (Vec::new(), Vec::new());
        for _ in 0..=PACKS {
            let (packed, time) = timed(|| sim.pack_all_bubbles(&mut instances));
            packed?;
            packs.push(time);
        }
        Ok(Self {
            format: REPORT_FORMAT,
            scene: scene.to_owned(),
            threads: recording.busy_ms.len(),
            simd: sim.simd().to_string(),
            steps: steps.len(),
            alive: stats.bubbles.alive,
            torpedoes: stats.torpedoes,
            cameras: stats.cameras,
            checksum: output::checksum(sim),
            step_ms: Timing::of(&steps.iter().map(|step| step.total_ms).collect::<Vec<_>>()),
            // The first filled the buffer.
            pack_ms: Timing::of(&packs[1..]),
            phases: phases(recording),
            workers: recording.busy_ms.iter().map(worker).collect(),
            allocations_per_step: mean(|step| step.allocations),
            hit_candidates_per_step: mean(|step| step.hit_candidates),
            pages: Pages {
                count: stats.bubble_pages,
                styles: stats.bubble_styles,
                fill: share(stats.bubbles.alive as f64, stats.bubble_capacity as f64),
                bytes: stats.bubble_bytes,
            },
            slowest_steps: slowest_steps(recording),
            heaviest_emitters: heaviest_emitters(stage, recording),
        })
    }

    pub fn print(&self) {
        let [alive, torpedoes, cameras] = [self.alive, self.torpedoes, self.cameras].map(grouped);
        say!(
            "{}: {alive} bubbles, {torpedoes} torpedoes, {cameras} cameras",
            harmless(&self.scene)
        );
        say!(
            "{} steps on {} with {} threads; checksum {}\n",
            self.steps,
            self.simd,
            self.threads,
            self.checksum
        );
        let percent = |share: f64| format!("{:.1}%", 100.0 * share);
        let phases =
            self.phases.iter().map(|phase| (phase.name, phase.p50_ms, phase.p99_ms, phase.share));
        let phases = phases.chain([("whole step", self.step_ms.p50, self.step_ms.p99, 1.0)]);
        let rows = phases
            .map(|(name, p50, p99, share)| vec![name.to_owned(), ms(p50), ms(p99), percent(share)]);
        console::table(&["phase", "p50 ms", "p99 ms", "share"], rows);
        say!("");
        let workers = self.workers.iter().enumerate();
        let rows = workers.map(|(index, worker)| {
            vec![index.to_string(), ms(worker.busy_ms_per_step), percent(worker.share)]
        });
        console::table(&["thread", "ms a step in tasks", "share"], rows);

        let Pages { count, styles, fill, bytes } = self.pages;
        say!("\nallocations           {} a step", self.allocations_per_step as f32);
        say!("packing every bubble  {} ms", ms(self.pack_ms.p50));
        say!("collision candidates  {:.1} a step", self.hit_candidates_per_step);
        let (count, fill, bytes) = (grouped(count), percent(fill), console::bytes(bytes as u64));
        say!("pages                 {count} in {styles} styles, {fill} full, {bytes}\n");
        console::table(
            &["slowest steps", "ms", "births", "longest phases (ms)", "events"],
            self.slowest_steps.iter().map(SlowStep::cells),
        );
        if !self.heaviest_emitters.is_empty() {
            say!("");
            let rows = self.heaviest_emitters.iter().map(|emitter| {
                vec![emitter.name.clone(), format!("{:.1}", emitter.births_per_step)]
            });
            console::table(&["heaviest emitters", "births a step"], rows);
        }
    }
}

impl SlowStep {
    fn cells(&self) -> Vec<String> {
        let mut phases: Vec<_> = self.phases_ms.iter().collect();
        phases.sort_by(|a, b| b.1.total_cmp(a.1));
        let phases: Vec<String> =
            phases.iter().take(3).map(|&(name, &time)| format!("{name} {}", ms(time))).collect();
        let events: Vec<String> =
            self.events.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
        vec![
            format!("at {:.3} s", self.time),
            ms(self.ms),
            grouped(self.births),
            phases.join(", "),
            events.join(", "),
        ]
    }
}

fn phases(recording: &Recording) -> Vec<Phase> {
    let timing = |index: usize| {
        let times =
            recording.steps.iter().map(|step| step.phase_ms.get(index).copied().unwrap_or(0.0));
        Timing::of(&times.collect::<Vec<_>>())
    };
    let timings: Vec<Timing> = (0..recording.phases.len()).map(timing).collect();
    let whole: f64 = timings.iter().map(|timing| timing.mean).sum();
    let phases = recording.phases.iter().zip(timings);
    phases
        .map(|(name, timing)| Phase {
            name,
            p50_ms: timing.p50,
            p99_ms: timing.p99,
            share: share(timing.mean, whole),
        })
        .collect()
}

fn slowest_steps(recording: &Recording) -> Vec<SlowStep> {
    let mut steps: Vec<&Step> = recording.steps.iter().collect();
    steps.sort_by(|a, b| b.total_ms.total_cmp(&a.total_ms));
    let describe = |step: &Step| SlowStep {
        time: step.time,
        ms: step.total_ms,
        births: step.births,
        phases_ms: recording.phases.iter().copied().zip(step.phase_ms.iter().copied()).collect(),
        events: step.events.clone(),
    };
    steps.into_iter().take(MOST_LISTED).map(describe).collect()
}

/// Of the emitters that still exist. Copies count together, as do a submarine's nozzles.
fn heaviest_emitters(stage: &Stage, recording: &Recording) -> Vec<Emitter> {
    let group = |name: String| match name
        .rsplit_once('#')
        .filter(|(_, copy)| copy.parse::<usize>().is_ok())
    {
        Some((group, _)) => format!("{group} (all copies)"),
        None => name,
    };
    let names: HashMap<Entity, String> =
        stage.names().map(|(name, entity)| (entity, group(name))).collect();
    let (sim, mut births) = (stage.sim(), BTreeMap::<String, u64>::new());
    for emitter in sim.emitters() {
        let name = names.get(&emitter.entity).cloned().unwrap_or_else(|| {
            match names.get(&emitter.parent) {
                _ if sim.torpedo(emitter.parent).is_some() => "torpedo trails".to_owned(),
                Some(parent) if sim.submarine(emitter.parent).is_some() => {
                    format!("the wake of {parent}")
                }
                Some(parent) => format!("unnamed, on {parent}"),
                None => "unnamed".to_owned(),
            }
        });
        *births.entry(name).or_default() +=
            emitter.released - recording.released.get(&emitter.entity).unwrap_or(&0);
    }
    let mut births: Vec<(String, u64)> = births.into_iter().collect();
    births.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let per_step = |count: u64| count as f64 / recording.steps.len() as f64;
    births
        .into_iter()
        .take(MOST_LISTED)
        .map(|(name, count)| Emitter { name, births_per_step: per_step(count) })
        .collect()
}
