//! Whole public steps. In each group, the first load is the yardstick for the rest.

mod steady;
mod timing;

use criterion::{Criterion, criterion_group, criterion_main};
use wakeline::{Follow, Load, View};

use steady::stepper;
use timing::time;

const THREADS: usize = 2;

fn bubbles(count: usize) -> Load {
    Load::default().bubbles(count)
}

fn vents(count: usize, emitter: &str) -> String {
    format!(
        "[[body]]\nname = 'vent'\ncount = {count}\nscatter = [99, 9, 99]\n[[emitter]]\non = 'vent'\nspread = 3\n{emitter}\n"
    )
}

fn torpedoes(criterion: &mut Criterion) {
    let salvo = wakeline::Scene::built_in().find(|(name, _)| *name == "salvo").unwrap().1;
    let minefield = format!(
        "{salvo}\n[[body]]\ncount = 10_000\nposition = [0, -60, -300]\nscatter = [300, 60, 400]\nradius = 0.5"
    );
    let mut group = criterion.benchmark_group("torpedoes");
    time(&mut group, "100k", THREADS, || stepper(salvo, bubbles(0).torpedoes(100_000)));
    time(&mut group, "100k among 10k targets", THREADS, || {
        stepper(&minefield, bubbles(0).torpedoes(100_000))
    });
    time(&mut group, "10k with 200k bubbles", THREADS, || {
        stepper(salvo, bubbles(200_000).torpedoes(10_000))
    });
    time(&mut group, "100k with 2M bubbles", THREADS, || {
        stepper(salvo, bubbles(2_000_000).torpedoes(100_000))
    });
}

fn cameras(criterion: &mut Criterion) {
    // One table a camera, so that neighbours in a batch differ.
    let camera = |index: usize| {
        let (view, follow, integrator) =
            (View::ALL[index % 6], Follow::ALL[index / 6 % 4], ["exact", "euler"][index % 5 % 2]);
        format!(
            "[[camera]]\ntarget = 'ship#{}'\nview = '{view}'\nfollow = '{follow}'\nintegrator = '{integrator}'\n",
            index + 1
        )
    };
    let ships = "[[body]]\nname = 'ship'\ncount = 10_000\nscatter = [99, 9, 99]\nheading_spread = 3\nvelocity = [0, 0, -8]\n";
    let mixed = ships.to_owned() + &(0..10_000).map(camera).collect::<String>();
    let mut group = criterion.benchmark_group("cameras");
    time(&mut group, "10k chase", 1, || stepper("escort", Load::default()));
    time(&mut group, "10k mixed", 1, || stepper(&mixed, Load::default()));
}

fn small_jobs(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("small");
    for (name, count) in [("aqua 10k", 10_000), ("aqua 100k", 100_000)] {
        time(&mut group, name, THREADS, || stepper("aqua", bubbles(count)));
    }
    for capacity in [1000, 10_000_000] {
        let scene = format!("max_bubbles = {capacity}\n{}", vents(1, "rate = 25"));
        time(&mut group, &format!("100 alive of {capacity}"), THREADS, || {
            stepper(&scene, Load::default())
        });
    }
    for threads in [1, 16] {
        time(&mut group, &format!("1000 bubbles on {threads} threads"), threads, || {
            stepper("fountain", bubbles(1000))
        });
    }
}

criterion_group!(name = benches; config = timing::brisk(); targets = torpedoes, cameras, small_jobs);
criterion_main!(benches);
