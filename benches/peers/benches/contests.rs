//! Wakeline's whole public step beside its peers', on the same threads.

use wakeline::{Load, Simd};
use wakeline_peers::{bubbles, cameras, torpedoes};

use crate::steady::{FRAME, steady, stepper};

const THREADS: usize = 2;

pub type Step = Box<dyn FnMut() + Send>;
type Prepare = Box<dyn Fn() -> Step + Sync>;

pub struct Contest {
    pub name: String,
    pub threads: usize,
    /// The first is the yardstick.
    pub entrants: Vec<(&'static str, Prepare)>,
}

fn entrant<S: FnMut() + Send + 'static>(
    name: &'static str,
    prepare: impl Fn() -> S + Sync + 'static,
) -> (&'static str, Prepare) {
    (name, Box::new(move || Box::new(prepare())))
}

fn fountain(name: &str, count: usize) -> Contest {
    let load = Load::default().bubbles(count);
    let packed = move || {
        let (mut stage, mut instances) = (steady("fountain", load), Vec::new());
        move || stage.step(FRAME).and(stage.sim().pack_all_bubbles(&mut instances)).unwrap()
    };
    let entrants = vec![
        entrant("wakeline fountain", move || stepper("fountain", load)),
        entrant("wakeline fountain, packed", packed),
        entrant("wakeline swirl", move || stepper("swirl", load)),
        entrant("peer memory floor", move || bubbles::memory_floor(count)),
        entrant("peer hecs", move || bubbles::with_hecs(count)),
        entrant("peer bevy_ecs", move || bubbles::with_bevy(count, THREADS)),
    ];
    Contest { name: format!("{name} bubbles"), threads: THREADS, entrants }
}

pub fn all() -> Vec<Contest> {
    let swirl = |simd: Simd| {
        let mut stage = steady("swirl", Load::default().bubbles(1_000_000));
        stage.sim_mut().set_simd(simd).unwrap();
        move || stage.step(FRAME).unwrap()
    };
    let salvo = |torpedoes: usize, bubbles: usize| {
        stepper("salvo", Load::default().torpedoes(torpedoes).bubbles(bubbles))
    };
    let back_ends = vec![
        entrant("wide", move || swirl(Simd::Wide)),
        entrant("scalar", move || swirl(Simd::Scalar)),
    ];
    let flight = vec![
        entrant("wakeline salvo", move || salvo(100_000, 0)),
        entrant("peer glam, own rates", || torpedoes::with_own_rates(100_000)),
        entrant("peer glam, shared rates", || torpedoes::with_shared_rates(100_000)),
    ];
    let scaling = vec![
        entrant("10k with 200k bubbles", move || salvo(10_000, 200_000)),
        entrant("100k with 2M bubbles", move || salvo(100_000, 2_000_000)),
    ];
    let following = vec![
        entrant("wakeline escort", || stepper("escort", Load::default().cameras(10_000))),
        entrant("peer dolly", || cameras::with_dolly(10_000)),
    ];
    let contest =
        |name: &str, threads: usize, entrants| Contest { name: name.to_owned(), threads, entrants };
    vec![
        fountain("100k", 100_000),
        fountain("1M", 1_000_000),
        fountain("10M", 10_000_000),
        contest("swirl 1M", THREADS, back_ends),
        contest("100k torpedoes", THREADS, flight),
        contest("salvo with trails", THREADS, scaling),
        contest("10k cameras", 1, following),
    ]
}
