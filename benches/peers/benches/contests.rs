//! Wakeline's public API beside its peers', on the same threads.

use wakeline::Load;
use wakeline_peers::{bubbles, cameras, casts, torpedoes};

use crate::hunters::{LOCKED, hunters};
use crate::level::{level, timed, with_wakeline};
use crate::steady::{FRAME, steady, stepper};
use crate::turns::{Contest, entrant};

const THREADS: usize = 2;

fn fountain(name: &str, count: usize) -> Contest {
    let load = Load::default().bubbles(count);
    let packed = move || {
        let (mut stage, mut instances) = (steady("fountain", load), Vec::new());
        move || stage.step(FRAME).and(stage.sim().pack_all_bubbles(&mut instances)).unwrap()
    };
    let entrants = vec![
        entrant("wakeline fountain", packed),
        entrant("peer hecs", move || bubbles::with_hecs(count)),
        entrant("peer bevy_ecs", move || bubbles::with_bevy(count, THREADS)),
    ];
    Contest { name: format!("{name} bubbles"), threads: THREADS, entrants }
}

pub fn all() -> Vec<Contest> {
    let salvo = |torpedoes: usize, bubbles: usize| {
        stepper("salvo", Load::default().torpedoes(torpedoes).bubbles(bubbles))
    };
    let flight = vec![
        entrant("wakeline salvo", move || salvo(100_000, 0)),
        entrant("peer glam, own rates", || torpedoes::with_own_rates(100_000)),
        entrant("peer glam, shared rates", || torpedoes::with_shared_rates(100_000)),
    ];
    let homing = vec![
        entrant("wakeline, with hits", || hunters(10, LOCKED)),
        entrant("peer glam, shared rates", || torpedoes::homing(100_000)),
    ];
    let scaling = vec![
        entrant("10k with 200k bubbles", move || salvo(10_000, 200_000)),
        entrant("100k with 2M bubbles", move || salvo(100_000, 2_000_000)),
    ];
    let following = vec![
        entrant("wakeline escort", || stepper("escort", Load::default().cameras(10_000))),
        entrant("peer dolly", || cameras::with_dolly(10_000)),
    ];
    let casting = vec![
        entrant("wakeline", || timed(with_wakeline(&level()))),
        entrant("peer parry3d, height field", || timed(casts::on_a_height_field(&level()))),
        entrant("peer parry3d, mesh", || timed(casts::on_a_mesh(&level()))),
    ];
    let contest =
        |name: &str, threads: usize, entrants| Contest { name: name.to_owned(), threads, entrants };
    vec![
        fountain("100k", 100_000),
        fountain("1M", 1_000_000),
        fountain("10M", 10_000_000),
        contest("100k torpedoes", THREADS, flight),
        contest("100k homing", THREADS, homing),
        contest("salvo with trails", THREADS, scaling),
        contest("10k cameras", 1, following),
        contest("100k ray casts", THREADS, casting),
    ]
}
