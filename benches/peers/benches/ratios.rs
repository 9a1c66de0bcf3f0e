//! Each contest in short alternating turns, so that a machine whose speed drifts treats all alike.

mod contests;
#[path = "../../steady.rs"]
mod steady;

use std::time::{Duration, Instant};

use contests::Step;

const ROUNDS: usize = 15;
const TURN: Duration = Duration::from_millis(120);

fn percentile(mut values: Vec<f64>, percent: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() * percent).div_ceil(100) - 1]
}

/// The milliseconds of each step in a turn, but for the first third, which refills the caches.
fn take_turn(step: &mut Step) -> Vec<f64> {
    let (turn, mut times) = (Instant::now(), Vec::new());
    while turn.elapsed() < TURN || times.len() < 6 {
        let start = Instant::now();
        step();
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    times.split_off(times.len() / 3)
}

fn main() {
    for contest in contests::all() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(contest.threads).build().unwrap();
        let rounds: Vec<Vec<Vec<f64>>> = pool.install(|| {
            let mut steps: Vec<Step> =
                contest.entrants.iter().map(|(_, prepare)| prepare()).collect();
            (0..ROUNDS).map(|_| steps.iter_mut().map(take_turn).collect()).collect()
        });
        println!("\n{:<28} {:>9} {:>9} {:>8}", contest.name, "p50 ms", "ratio", "p99/p50");
        for (index, (name, _)) in contest.entrants.iter().enumerate() {
            let of = |turn: &Vec<f64>, percent: usize| percentile(turn.clone(), percent);
            let median = |value: &dyn Fn(&Vec<Vec<f64>>) -> f64| {
                percentile(rounds.iter().map(value).collect(), 50)
            };
            let time = median(&|round| of(&round[index], 50));
            let ratio = median(&|round| of(&round[index], 50) / of(&round[0], 50));
            let tail = median(&|round| of(&round[index], 99) / of(&round[index], 50));
            println!("{name:<28} {time:>9.3} {ratio:>8.2}x {tail:>8.2}");
        }
    }
}
