//! Contests in short alternating turns, so that a machine whose speed drifts treats all alike.

use std::time::{Duration, Instant};

const ROUNDS: usize = 15;
const TURN: Duration = Duration::from_millis(120);

pub type Frame = Box<dyn FnMut() + Send>;
pub type Prepare = Box<dyn Fn() -> Frame + Sync>;

pub struct Contest {
    pub name: String,
    pub threads: usize,
    /// The first is the yardstick.
    pub entrants: Vec<(&'static str, Prepare)>,
}

pub fn entrant<F: FnMut() + Send + 'static>(
    name: &'static str,
    prepare: impl Fn() -> F + Sync + 'static,
) -> (&'static str, Prepare) {
    (name, Box::new(move || Box::new(prepare())))
}

fn percentile(mut values: Vec<f64>, percent: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() * percent).div_ceil(100).max(1) - 1]
}

/// The milliseconds of each frame in a turn, but for the first third, which refills the caches.
fn take_turn(frame: &mut Frame) -> Vec<f64> {
    let (turn, mut times) = (Instant::now(), Vec::new());
    while turn.elapsed() < TURN || times.len() < 12 {
        let start = Instant::now();
        frame();
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    times.split_off(times.len() / 3)
}

/// Runs the contests whose names hold one of the program's arguments, or all if it has none.
pub fn run(contests: Vec<Contest>) {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    for contest in contests {
        if wanted.is_empty() || wanted.iter().any(|word| contest.name.contains(word)) {
            hold(&contest);
        }
    }
}

fn hold(contest: &Contest) {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(contest.threads).build().unwrap();
    let rounds: Vec<Vec<Vec<f64>>> = pool.install(|| {
        let mut frames: Vec<Frame> =
            contest.entrants.iter().map(|(_, prepare)| prepare()).collect();
        (0..ROUNDS).map(|_| frames.iter_mut().map(take_turn).collect()).collect()
    });
    println!(
        "\n{:<36} {:>8} {:>7} {:>13} {:>8}",
        contest.name, "p50 ms", "ratio", "range", "p99/p50"
    );
    let of = |turn: &Vec<f64>, percent: usize| percentile(turn.clone(), percent);
    for (index, (name, _)) in contest.entrants.iter().enumerate() {
        let time = percentile(rounds.iter().map(|round| of(&round[index], 50)).collect(), 50);
        let ratios: Vec<f64> =
            rounds.iter().map(|round| of(&round[index], 50) / of(&round[0], 50)).collect();
        let [low, ratio, high] = [0, 50, 100].map(|percent| of(&ratios, percent));
        // Each frame over the median of its own turn, so that drift between turns is no tail.
        let relative = rounds.iter().flat_map(|round| {
            let median = of(&round[index], 50);
            round[index].iter().map(move |time| time / median)
        });
        let (tail, range) = (percentile(relative.collect(), 99), format!("{low:.2}-{high:.2}"));
        println!("{name:<36} {time:>8.3} {ratio:>6.2}x {range:>13} {tail:>8.2}");
    }
}
