//! What a game's loop adds to a step, as ratios: the entrants of a contest take short turns, so that a
//! machine whose speed drifts treats all alike. An argument picks the contests that have it in their name.

mod steady;

use std::time::{Duration, Instant};

use steady::{FRAME, steady, stepper};
use wakeline::glam::Vec3;
use wakeline::hecs::Entity;
use wakeline::{Camera, EventKind, Load, Pose, Sim, StageSnapshot};

const ROUNDS: usize = 15;
const TURN: Duration = Duration::from_millis(60);

type Work = Box<dyn FnMut()>;

struct Entrant {
    name: &'static str,
    prepare: fn() -> Work,
}

struct Contest {
    name: &'static str,
    threads: usize,
    /// The first is the yardstick.
    entrants: Vec<Entrant>,
}

/// A component of the user's.
struct Squadron(#[expect(dead_code)] u32);

/// Steps that vary by ±10%.
fn uneven() -> impl FnMut() -> f64 {
    let mut lengths = [0.9, 1.07, 0.96, 1.1, 0.97].into_iter().cycle();
    move || FRAME * lengths.next().unwrap()
}

fn salvo() -> Load {
    Load::default().torpedoes(100_000).bubbles(0)
}

fn torpedoes_of_a_game() -> Work {
    let (mut stage, mut length, mut count) = (steady("salvo", salvo()), uneven(), 0);
    let mut launched: Vec<Entity> = stage.sim().torpedoes().map(|state| state.entity).collect();
    let mut frame = move || {
        let world = stage.sim_mut().world_mut();
        for torpedo in launched.drain(..) {
            count += 1;
            if count % 3 == 0 {
                let _may_have_expired = world.insert_one(torpedo, Squadron(count));
            }
        }
        stage.step(length()).unwrap();
        launched.extend(stage.sim().events().iter().filter_map(|event| match event.kind {
            EventKind::Launch { torpedo, .. } => Some(torpedo),
            _ => None,
        }));
    };
    // A whole lifetime, so that the rows are as mixed as they will get.
    (0..1800).for_each(|_| frame());
    Box::new(frame)
}

/// The user's own pass over the poses is in the time.
fn cameras_of_a_game() -> Work {
    let (mut sim, mut length) = (Sim::new(), uneven());
    for index in 0..10_000 {
        let ship = sim.world_mut().spawn((Pose::at(Vec3::X * index as f32), Squadron(index)));
        let camera = sim.add_camera(Camera::chase(ship)).unwrap();
        if index % 3 == 0 {
            sim.world_mut().insert_one(camera, Squadron(index)).unwrap();
        }
    }
    Box::new(move || {
        let (seconds, ships) = (length(), sim.world_mut().query_mut::<&mut Pose>());
        for pose in ships.without::<&wakeline::IsCamera>() {
            pose.position.z -= 8.0 * seconds as f32;
        }
        sim.step(seconds).unwrap();
    })
}

const FLEET: &str = "
    submarine = [{ count = 1000, pilot = 'auto', scatter = [400, 40, 400], radius = 1.5 }]
    torpedo = [{ count = 10_000, replace = true, position = [0, 200, 0], scatter = [400, 40, 400] }]";

fn fleet(bubbles: usize) -> wakeline::Stage {
    steady(FLEET, Load::default().torpedoes(10_000).bubbles(bubbles))
}

fn snapshots(bubbles: usize) -> Work {
    let (stage, mut ring) = (fleet(bubbles), vec![StageSnapshot::new(); 8]);
    Box::new(move || {
        ring.rotate_left(1);
        stage.snapshot_gameplay(&mut ring[0]).unwrap();
    })
}

/// Each restore crosses seven steps, back and forth in turn.
fn restores(bubbles: usize) -> Work {
    let (mut stage, mut ends) = (fleet(bubbles), [StageSnapshot::new(), StageSnapshot::new()]);
    for end in &mut ends {
        (0..7).for_each(|_| stage.step(FRAME).unwrap());
        stage.snapshot_gameplay(end).unwrap();
    }
    Box::new(move || {
        stage.restore(&ends[0]).unwrap();
        ends.swap(0, 1);
    })
}

fn steps(mut stage: wakeline::Stage) -> Work {
    Box::new(move || stage.step(FRAME).unwrap())
}

fn contests() -> Vec<Contest> {
    let entrant = |name, prepare| Entrant { name, prepare };
    let contest = |name, threads, entrants| Contest { name, threads, entrants };
    vec![
        contest(
            "100k torpedoes",
            2,
            vec![
                entrant("salvo", || Box::new(stepper("salvo", salvo()))),
                entrant("in a game", torpedoes_of_a_game),
            ],
        ),
        contest(
            "10k cameras",
            1,
            vec![
                entrant("escort", || Box::new(stepper("escort", Load::default().cameras(10_000)))),
                entrant("in a game", cameras_of_a_game),
            ],
        ),
        contest(
            "rollback, no effects",
            2,
            vec![
                entrant("step", || steps(fleet(0))),
                entrant("snapshot", || snapshots(0)),
                entrant("restore", || restores(0)),
            ],
        ),
        contest(
            "rollback, trails and wakes",
            2,
            vec![
                entrant("step, 100k bubbles", || steps(fleet(100_000))),
                entrant("snapshot", || snapshots(100_000)),
                entrant("restore", || restores(100_000)),
            ],
        ),
    ]
}

fn sorted(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_by(f64::total_cmp);
    values
}

/// The median milliseconds in a turn, but for its first third, which refills the caches.
fn take_turn(work: &mut Work) -> f64 {
    let (turn, mut times) = (Instant::now(), Vec::new());
    while turn.elapsed() < TURN || times.len() < 6 {
        let start = Instant::now();
        work();
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    let times = sorted(times.split_off(times.len() / 3));
    times[times.len() / 2]
}

fn main() {
    let wanted = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    for contest in contests().into_iter().filter(|contest| contest.name.contains(&wanted)) {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(contest.threads).build().unwrap();
        let rounds: Vec<Vec<f64>> = pool.install(|| {
            let mut all: Vec<Work> = contest.entrants.iter().map(|one| (one.prepare)()).collect();
            (0..ROUNDS).map(|_| all.iter_mut().map(take_turn).collect()).collect()
        });
        println!("\n{:<32} {:>9} {:>8}  range", contest.name, "p50 ms", "ratio");
        for (index, Entrant { name, .. }) in contest.entrants.iter().enumerate() {
            let times = sorted(rounds.iter().map(|round| round[index]).collect());
            let ratios = sorted(rounds.iter().map(|round| round[index] / round[0]).collect());
            let (time, ratio) = (times[ROUNDS / 2], ratios[ROUNDS / 2]);
            println!(
                "{name:<32} {time:>9.3} {ratio:>7.2}x  {:.2}-{:.2}",
                ratios[0],
                ratios[ROUNDS - 1]
            );
        }
    }
}
