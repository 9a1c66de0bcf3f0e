use wakeline::glam::{Vec3, vec3};
use wakeline::{Emitter, Sim, Water};

use crate::support::*;

fn stirred(seed: u64) -> Sim {
    Sim::builder().seed(seed).water(Water::default().turbulence(1.0)).build().unwrap()
}

/// Releases one neutral bubble at each place. Its radius is its number.
fn seed_cloud(sim: &mut Sim, places: impl Iterator<Item = Vec3>, damping: f32) {
    let neutral = inert(0.0).damping(damping).lifetime(40.0);
    for (number, place) in places.enumerate() {
        sim.burst_at(wakeline::Pose::at(place), &neutral.clone().radius(number as f32), 1).unwrap();
    }
}

fn in_order(sim: &Sim) -> Vec<Vec3> {
    let mut bubbles: Vec<_> = sim.bubbles().collect();
    bubbles.sort_by(|a, b| a.radius.total_cmp(&b.radius));
    bubbles.iter().map(|bubble| bubble.position).collect()
}

fn scattered(count: u32, half_side: f32) -> impl Iterator<Item = Vec3> + Clone {
    let steps = wakeline::glam::dvec3(0.819_172_513_4, 0.671_043_606_7, 0.549_700_477_9);
    (0..count).map(move |n| ((steps * f64::from(n)).fract().as_vec3() * 2.0 - 1.0) * half_side)
}

#[test]
fn paths_differ_an_eddy_apart_and_from_seed_to_seed() {
    let mut moves = Vec::new();
    for seed in 0..3 {
        let (mut sim, vents) =
            (stirred(seed), (0..4_u8).map(|n| vec3(6.0 * f32::from(n), 0.0, 0.0)));
        seed_cloud(&mut sim, vents.clone(), 1.5);
        run(&mut sim, 3.9, 60.0);
        moves.extend(in_order(&sim).into_iter().zip(vents).map(|(end, start)| end - start));
    }
    for (index, one) in moves.iter().enumerate() {
        assert!(moves[..index].iter().all(|other| one.distance(*other) > 0.1), "{moves:?}");
    }
}

#[test]
fn a_neutral_cloud_is_carried_nowhere() {
    for (seed, damping) in [(0, 1.5), (1, 1.5), (2, 0.3), (3, 20.0)] {
        let (mut sim, places) = (stirred(seed), scattered(4000, 60.0));
        seed_cloud(&mut sim, places.clone(), damping);
        run(&mut sim, 39.0, 1.0);
        let moves: Vec<Vec3> =
            in_order(&sim).into_iter().zip(places).map(|(to, from)| to - from).collect();
        assert_near(moves.iter().sum::<Vec3>() / 4000.0, Vec3::ZERO, 0.6);
        assert!(moves.iter().map(|one| one.length()).sum::<f32>() / 4000.0 > 2.0);
    }
}

#[test]
fn a_ball_spreads_with_no_favour_for_the_axes() {
    let mut quartics = 0.0;
    for seed in 0..4 {
        let mut sim = stirred(seed);
        seed_cloud(&mut sim, scattered(2000, 9.0), 1.5);
        run(&mut sim, 30.0, 1.0);
        let moves =
            in_order(&sim).into_iter().zip(scattered(2000, 9.0)).map(|(to, from)| to - from);
        quartics += moves.map(|one| one.normalize().powf(4.0).element_sum()).sum::<f32>() / 8000.0;
    }
    // The mean of x⁴ + y⁴ + z⁴ is 3/5 over a sphere, 1 on the axes and 1/3 on the diagonals.
    assert_close(quartics, 0.6, 0.03);
}

#[test]
fn paths_do_not_depend_on_the_steps() {
    // With many bubbles, pages tick out of phase, and which page a bubble is in depends on the steps.
    for (rate, tolerance) in [(300.0, 1e-4), (40_000.0, 0.02)] {
        let paths =
            [&[3.0][..], &[FRAME; 180], &[0.007, 0.033, 0.0, 0.26].repeat(10)].map(|steps| {
                let mut sim = stirred(5);
                vent(&mut sim, Emitter::new(rate).phase(0.5).spread(4.0));
                steps.iter().for_each(|&step| sim.step(step).unwrap());
                youngest_first(&sim)
            });
        for other in &paths[1..] {
            assert_eq!(other.len(), 3 * rate as usize);
            let errors = paths[0].iter().zip(other).map(|(a, b)| a.position.distance(b.position));
            assert_close(errors.sum::<f32>() / other.len() as f32, 0.0, tolerance);
        }
    }
}

#[test]
fn each_step_moves_an_equal_share_of_many_bubbles() {
    let mut sim = stirred(1);
    vent(&mut sim, Emitter::new(100_000.0).spread(4.0).lifetime(2.0));
    run(&mut sim, 3.0, 64.0);
    for _ in 0..32 {
        sim.step(1.0 / 64.0).unwrap();
        assert_close(sim.stats().bubbles_moved as f64, 200_000.0 / 8.0, 4000.0);
    }
}
