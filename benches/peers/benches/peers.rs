//! Each contest under criterion, one entrant after another.

mod contests;
#[path = "../../hunters.rs"]
mod hunters;
mod level;
#[path = "../../steady.rs"]
mod steady;
#[path = "../../timing.rs"]
mod timing;
#[path = "../../turns.rs"]
#[expect(dead_code, reason = "criterion does the timing here")]
mod turns;

use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};

fn contests(criterion: &mut Criterion) {
    for contest in contests::all() {
        let mut group = criterion.benchmark_group(contest.name);
        group.sampling_mode(SamplingMode::Flat);
        for (name, prepare) in contest.entrants {
            timing::time(&mut group, name, contest.threads, prepare);
        }
    }
}

criterion_group!(name = benches; config = timing::brisk(); targets = contests);
criterion_main!(benches);
