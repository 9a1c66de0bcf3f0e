//! Wakeline's whole public step beside its peers', on the same threads.

#[path = "../../steady.rs"]
mod steady;

use std::time::Duration;

use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use wakeline::{Load, Simd};
use wakeline_peers::{bubbles, cameras, torpedoes};

use steady::{FRAME, steady, stepper, time};

const THREADS: usize = 2;

fn bubbles(criterion: &mut Criterion) {
    for (name, count) in [("100k", 100_000), ("1M", 1_000_000), ("10M", 10_000_000)] {
        let (mut group, load) =
            (criterion.benchmark_group(format!("{name} bubbles")), Load::default().bubbles(count));
        group.sampling_mode(SamplingMode::Flat);
        time(&mut group, "wakeline fountain", THREADS, || stepper("fountain", load));
        time(&mut group, "wakeline fountain, packed", THREADS, || {
            let (mut stage, mut instances) = (steady("fountain", load), Vec::new());
            move || stage.step(FRAME).and(stage.sim().pack_all_bubbles(&mut instances)).unwrap()
        });
        for simd in [Simd::Auto, Simd::Wide, Simd::Scalar].into_iter().filter(|_| name == "1M") {
            time(&mut group, &format!("wakeline swirl, {simd}"), THREADS, || {
                let mut stage = steady("swirl", load);
                stage.sim_mut().set_simd(simd).unwrap();
                move || stage.step(FRAME).unwrap()
            });
        }
        time(&mut group, "peer memory floor", THREADS, || bubbles::memory_floor(count));
        time(&mut group, "peer hecs", THREADS, || bubbles::with_hecs(count));
        time(&mut group, "peer bevy_ecs", THREADS, || bubbles::with_bevy(count, THREADS));
    }
}

fn torpedoes(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("100k torpedoes");
    time(&mut group, "wakeline salvo", THREADS, || {
        stepper("salvo", Load::default().bubbles(0).torpedoes(100_000))
    });
    time(&mut group, "peer glam, own rates", THREADS, || torpedoes::with_own_rates(100_000));
    time(&mut group, "peer glam, shared rates", THREADS, || torpedoes::with_shared_rates(100_000));
}

fn cameras(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("10k cameras");
    time(&mut group, "wakeline escort", 1, || stepper("escort", Load::default().cameras(10_000)));
    time(&mut group, "peer dolly", 1, || cameras::with_dolly(10_000));
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(20).warm_up_time(Duration::from_millis(700)).measurement_time(Duration::from_secs(2));
    targets = bubbles, torpedoes, cameras
}
criterion_main!(benches);
