//! The report of `profile`, for people.

use super::report::{Culling, Drawn, Packing, Pages, Phase, Report, SlowStep, share};
use super::traffic::Traffic;
use crate::console::{self, counted, escaped, grouped, ms, say};
use crate::timing::Timing;

pub fn print(report: &Report) {
    let counts = [
        counted(report.alive, "bubble"),
        counted(report.torpedoes, "torpedo"),
        counted(report.cameras, "camera"),
    ];
    say!("{}: {}", escaped(&report.scene), counts.join(", "));
    let frames = counted(report.steps, "frame");
    let threads = counted(report.threads, "thread");
    say!("{frames} on {} with {threads}; checksum {}\n", report.simd, report.checksum);
    if let Some(drawn) = &report.drawn {
        print_drawn_frame(drawn);
        say!("");
        print_packing("drawing", &drawn.drawing.packing);
        say!("");
    }
    print_plain_frame(report);
    say!("");
    let workers = report.workers.iter().enumerate();
    let rows = workers.map(|(index, worker)| {
        vec![index.to_string(), ms(worker.busy_ms_per_step), percent(worker.share)]
    });
    console::table(&["thread", "ms a step in tasks", "share"], rows);
    say!("");
    print_packing("packing", &report.packing);
    say!("");
    print_counts(report);
    print_traffic(&report.memory);
    say!("");
    let heading = ["slowest steps", "ms", "packing", "births", "longest phases (ms)", "events"];
    console::table(&heading, report.slowest_steps.iter().map(slow_step));
    if !report.heaviest_emitters.is_empty() {
        say!("");
        let emitters = report.heaviest_emitters.iter();
        let rows =
            emitters.map(|emitter| vec![emitter.name.clone(), mean(emitter.births_per_step)]);
        console::table(&["heaviest emitters", "births a step"], rows);
    }
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// A mean of counts. One that is not quite 0 must not read as none.
fn mean(value: f64) -> String {
    match value {
        _ if value >= 100.0 || value.fract() == 0.0 => grouped(value.round() as u64),
        0.1.. => format!("{value:.1}"),
        _ => "under 0.1".to_owned(),
    }
}

fn print_drawn_frame(Drawn { drawn_ms, drawing, .. }: &Drawn) {
    let mut rows = vec![time_row("step", drawing.step_ms, drawn_ms)];
    rows.extend(phase_rows(&drawing.phases, drawing.packing.ms, drawn_ms));
    rows.push(time_row("drawing", drawing.packing.ms, drawn_ms));
    rows.push(time_row("drawn frame", *drawn_ms, drawn_ms));
    console::table(&["the drawn frame", "p50 ms", "p99 ms", "of the frame"], rows);
}

fn print_plain_frame(Report { phases, step_ms, frame_ms, packing, .. }: &Report) {
    let wholes = [("whole step", step_ms), ("packing", &packing.ms), ("whole frame", frame_ms)];
    let wholes = wholes.map(|(name, &timing)| time_row(name, timing, frame_ms));
    let rows = phase_rows(phases, *step_ms, frame_ms).chain(wholes);
    console::table(&["the plain frame", "p50 ms", "p99 ms", "of the frame"], rows);
}

fn phase_rows(
    phases: &[Phase],
    whole: Timing,
    frame: &Timing,
) -> impl Iterator<Item = Vec<String>> {
    phases.iter().map(move |phase| {
        let timing = Timing {
            p50: phase.p50_ms,
            p99: phase.p99_ms,
            mean: phase.share * whole.mean,
            ..whole
        };
        time_row(&format!("  {}", phase.name), timing, frame)
    })
}

fn time_row(name: &str, timing: Timing, frame: &Timing) -> Vec<String> {
    vec![name.to_owned(), ms(timing.p50), ms(timing.p99), percent(share(timing.mean, frame.mean))]
}

fn print_packing(what: &str, packing: &Packing) {
    let row = |name: &str, &Culling { all, culled, tested }: &Culling, drawn: String| {
        let taken_whole = (all - culled - tested).max(0.0).round();
        vec![name.to_owned(), mean(all), mean(culled), mean(tested), mean(taken_whole), drawn]
    };
    let title = format!("{what} for {}", packing.camera.as_deref().unwrap_or("no camera"));
    let rows = [
        row("pages", &packing.pages, String::new()),
        row("bubbles", &packing.bubbles, mean(packing.drawn)),
    ];
    console::table(&[&title, "a frame", "culled", "tested", "taken whole", "drawn"], rows);
}

fn print_counts(report: &Report) {
    let in_step = mean(report.allocations_per_step);
    let in_packing = mean(report.packing.allocations_per_frame);
    let in_drawing = report
        .drawn
        .as_ref()
        .map(|drawn| format!(", {} a drawing", mean(drawn.drawing.packing.allocations_per_frame)));
    say!(
        "allocations           {in_step} a step, {in_packing} a packing{}",
        in_drawing.unwrap_or_default()
    );
    say!("packing every bubble  {} ms", ms(report.pack_ms.p50));
    say!("bubbles moved         {} a step", mean(report.bubbles_moved_per_step));
    if report.fields + report.solids > 0 {
        say!(
            "fields and solids     {} and {}: {} bubbles near them a step, and {} in contact",
            counted(report.fields, "field"),
            counted(report.solids, "solid"),
            mean(report.bubbles_disturbed_per_step),
            mean(report.bubble_contacts_per_step)
        );
    }
    say!("collision candidates  {} a step", mean(report.hit_candidates_per_step));
    let Pages { count, styles, fill, bytes } = report.pages;
    let count = grouped(count);
    let styles = counted(styles, "style");
    let bytes = console::bytes(bytes as u64);
    say!("pages                 {count} in {styles}, {} full, {bytes}", percent(fill));
}

fn print_traffic(traffic: &Traffic) {
    let [frame, speed, floor] =
        [traffic.bytes_per_frame, traffic.bytes_per_second, traffic.floor_bytes_per_second]
            .map(|bytes| console::bytes(bytes as u64));
    say!("memory moved          about {frame} a frame, {speed} a second");
    let share = percent(traffic.share_of_floor);
    let verdict = match traffic.limited_by {
        "both" => "memory and arithmetic both count".to_owned(),
        limit => format!("{limit} is the limit"),
    };
    say!("memory floor          {floor} a second; the frame reaches {share} of it, so {verdict}");
}

fn slow_step(step: &SlowStep) -> Vec<String> {
    let mut phases: Vec<_> = step.phases_ms.iter().collect();
    phases.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    let phases: Vec<String> =
        phases.iter().take(3).map(|&(name, &time)| format!("{name} {}", ms(time))).collect();
    let events: Vec<String> =
        step.events.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
    let time = format!("at {:.3} s", step.time);
    vec![
        time,
        ms(step.ms),
        ms(step.pack_ms),
        grouped(step.births),
        phases.join(", "),
        events.join(", "),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mean_has_no_more_figures_than_it_needs_and_a_rare_event_is_not_none() {
        assert_eq!([0.0, 0.004, 5.076667, 1234.5].map(mean), ["0", "under 0.1", "5.1", "1,235"]);
    }
}
