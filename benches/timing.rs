//! Timing a step on a pool, under criterion.

use std::time::{Duration, Instant};

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion};

pub fn brisk() -> Criterion {
    Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2))
}

/// Times the step that `prepare` returns. It is prepared only if the benchmark is selected.
pub fn time<Step: FnMut() + Send>(
    group: &mut BenchmarkGroup<'_, WallTime>,
    name: &str,
    threads: usize,
    prepare: impl Fn() -> Step + Sync,
) {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let mut prepared = None;
    group.bench_function(name, |bencher| {
        let step = prepared.get_or_insert_with(|| pool.install(&prepare));
        bencher.iter_custom(|steps| {
            pool.install(|| {
                let start = Instant::now();
                (0..steps).for_each(|_| step());
                start.elapsed()
            })
        });
    });
}
