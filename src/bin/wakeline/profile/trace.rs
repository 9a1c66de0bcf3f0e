//! A recording as Chrome trace JSON: a track for each worker, and counters for the populations.

use std::io::{self, Write};
use std::time::Instant;

use serde_json::{Value, json};

use super::record::Recording;

pub fn write(scene: &str, recording: &Recording, sink: &mut dyn Write) -> io::Result<()> {
    let micros = |instant: Instant| (instant - recording.start).as_nanos() as f64 / 1e3;
    let process =
        json!({ "ph": "M", "name": "process_name", "pid": 1, "tid": 0, "args": { "name": scene } });
    let tracks = (0..recording.busy_ms.len()).map(|worker| {
        json!({ "ph": "M", "name": "thread_name", "pid": 1, "tid": worker, "args": { "name": format!("worker {worker}") } })
    });
    let slice = |category: &str, name: &str, worker: usize, start: Instant, length: f64| json!({ "ph": "X", "cat": category, "name": name, "pid": 1, "tid": worker, "ts": micros(start), "dur": length });
    let steps = recording.steps.iter().flat_map(|step| {
        let counters = [("bubbles", step.bubbles), ("torpedoes", step.torpedoes), ("cameras", step.cameras)];
        let counters = counters.map(|(name, count)| {
            json!({ "ph": "C", "name": name, "pid": 1, "tid": 0, "ts": micros(step.start), "args": { name: count } })
        });
        counters.into_iter().chain([slice("step", "step", recording.main_worker, step.start, step.total_ms * 1e3)])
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
    tracks.chain(steps).chain(spans).try_for_each(|event: Value| write!(sink, ",\n{event}"))?;
    sink.write_all(b"\n]}\n")
}
