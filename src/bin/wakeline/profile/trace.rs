//! A recording as Chrome trace JSON: a track for each worker, and counters for the populations.

use std::io::{self, Write};
use std::time::Instant;

use serde_json::{Value, json};
use wakeline::Stats;

use super::record::{Frame, Recording};

pub fn write(scene: &str, recording: &Recording, sink: &mut dyn Write) -> io::Result<()> {
    let micros = |instant: Instant| (instant - recording.start).as_nanos() as f64 / 1e3;
    let process =
        json!({ "ph": "M", "name": "process_name", "pid": 1, "tid": 0, "args": { "name": scene } });
    let tracks = (0..recording.busy_ms.len()).map(|worker| {
        json!({ "ph": "M", "name": "thread_name", "pid": 1, "tid": worker, "args": { "name": format!("worker {worker}") } })
    });
    let slice = |category: &str, name: &str, worker: usize, start: Instant, length: f64| json!({ "ph": "X", "cat": category, "name": name, "pid": 1, "tid": worker, "ts": micros(start), "dur": length });
    let frames = recording.frames.iter().flat_map(|Frame { step, pack }| {
        let Stats { bubbles, torpedoes, cameras, .. } = step.stats;
        let counters = [("bubbles", bubbles.alive), ("torpedoes", torpedoes), ("cameras", cameras)];
        let drawn = recording.camera.map(|_| ("drawn", pack.stats.written));
        let counters = counters.into_iter().chain(drawn).map(|(name, count)| {
            json!({ "ph": "C", "name": name, "pid": 1, "tid": 0, "ts": micros(step.start), "args": { name: count } })
        });
        counters.chain([
            slice("step", "step", recording.main_worker, step.start, step.total_ms * 1e3),
            slice("pack", "pack", recording.main_worker, pack.start, pack.ms * 1e3),
        ])
    });
    let spans = [("phase", &recording.phase_spans), ("task", &recording.task_spans)]
        .into_iter()
        .flat_map(|(category, spans)| {
            spans.iter().map(move |span| {
                slice(
                    category,
                    span.name,
                    span.worker,
                    span.start,
                    span.duration.as_nanos() as f64 / 1e3,
                )
            })
        });

    write!(sink, "{{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n{process}")?;
    tracks.chain(frames).chain(spans).try_for_each(|event: Value| write!(sink, ",\n{event}"))?;
    sink.write_all(b"\n]}\n")
}
