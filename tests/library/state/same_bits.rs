//! One result, whatever the back end, the threads, or an item's neighbours.

use std::io::Write;

use wakeline::glam::{Vec3, vec3};
use wakeline::{
    Body, Camera, Controls, Follow, Integrator, Load, Pose, Sim, Simd, Stage, Submarine, Torpedo,
    View, Water,
};

use crate::support::*;

/// Round each width of vector, each size of page, and the size at which work is split.
const COUNTS: [usize; 19] =
    [1, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 127, 129, 2047, 2048, 2049, 4097];

/// Adds one of everything for each item, in this order, and returns the bits of their states.
fn outcome(simd: Simd, order: &[usize]) -> (Vec<Vec<Vec3>>, Vec<[u32; 3]>) {
    let mut sim =
        Sim::builder().simd(simd).water(Water::default().turbulence(1.0)).build().unwrap();
    let mut items = Vec::new();
    for &item in order {
        let (x, (sin, cos)) = (item as f32, (item as f32).sin_cos());
        let pose = Pose::at([x, sin, cos]).facing([sin, cos, 0.5], [cos, 0.1, -2.0]);
        let ship = sim.add_body(Body::new(pose).velocity(vec3(cos, sin, 1.0) * 9.0)).unwrap();
        sim.add_emitter(
            ship,
            inert(1.9)
                .phase(0.5 + 0.49 * sin)
                .damping((item % 3) as f32)
                .velocity([sin, 2.0, 0.0])
                .inherit(0.5),
        )
        .unwrap();
        let torpedo = Torpedo::new(pose)
            .sight(Pose::default())
            .turn_rate(x % 70.0)
            .steer_after(0.1 * (x % 4.0))
            .trail(None);
        let submarine = sim.add_submarine(Submarine::new(pose).speed(x % 9.0).wake(None)).unwrap();
        sim.steer(submarine, Controls { pitch: sin, roll: cos, yaw: sin * cos, throttle: cos })
            .unwrap();
        let camera = Camera::chase(submarine)
            .view(View::ALL[item % 6])
            .follow(Follow::ALL[item / 6 % 4])
            .rate(1.0 + x % 37.0);
        let integrator = [Integrator::Exact, Integrator::Euler][item % 5 % 2];
        let camera = sim
            .add_camera(camera.integrator(integrator).stiffness(10.0_f32.powi(item as i32 % 7)))
            .unwrap();
        items.push((item, [sim.launch(torpedo).unwrap(), submarine, camera]));
    }
    [0.016, 0.016, 0.3, 0.0, 0.2].into_iter().for_each(|step| sim.step(step).unwrap());
    items.sort_unstable();
    let state = |entity| {
        sim.pose(entity)
            .map(|pose| [pose.position, pose.forward(), pose.up(), sim.velocity(entity).unwrap()])
            .unwrap()
    };
    let mut bubbles: Vec<_> =
        sim.bubbles().map(|bubble| (bubble.position + 0.0).to_array().map(f32::to_bits)).collect();
    bubbles.sort_unstable();
    assert!(bubbles.len() >= order.len());
    (
        items
            .into_iter()
            .map(|(_, entities)| entities.into_iter().flat_map(state).collect())
            .collect(),
        bubbles,
    )
}

#[test]
fn shuffling_items_among_lanes_changes_no_result() {
    let names: Vec<String> = Simd::available().map(|simd| simd.to_string()).collect();
    writeln!(std::io::stderr(), "back ends on this CPU: {}", names.join(", ")).unwrap();
    for count in COUNTS {
        let mut order: Vec<usize> = (0..count).collect();
        let expected = outcome(Simd::Scalar, &order);
        for (salt, simd) in (1_u64..).zip(Simd::available()) {
            order.sort_by_key(|&item| {
                (item as u64 + salt)
                    .wrapping_mul(0x9e37_79b9_7f4a_7c15)
                    .rotate_left(17 * salt as u32)
            });
            assert!(outcome(simd, &order) == expected, "{count} items on {simd}");
        }
    }
}

#[test]
fn a_burst_of_any_size_is_the_same_on_every_back_end() {
    for count in COUNTS {
        let checksums = Simd::available().map(|simd| {
            let mut sim = Sim::builder()
                .simd(simd)
                .water(Water::default().turbulence(1.0).surface(0.4))
                .build()
                .unwrap();
            let emitter = vent(
                &mut sim,
                wakeline::Emitter::new(33.0).spread(2.0).lifetime(0.6).lifetime_spread(0.5),
            );
            sim.burst(emitter, count).unwrap();
            run(&mut sim, 0.6, 20.0);
            assert_sound(&sim);
            sim.checksum()
        });
        assert_eq!(checksums.collect::<std::collections::HashSet<_>>().len(), 1, "{count}");
    }
}

/// `scripts/same-bits.sh` adds the other half: a build for the native CPU.
#[test]
fn one_checksum_on_1_to_8_threads_and_every_back_end() {
    let many = Load::default().bubbles(150_001);
    for (name, load) in [
        ("aqua", many.torpedoes(300)),
        ("hunt", many.torpedoes(2500).cameras(2100)),
        ("swirl", many),
        ("canyon", Load::default().bubbles(40_001).torpedoes(300)),
        ("maelstrom", Load::default().bubbles(70_001)),
        ("salvo", many.torpedoes(5003)),
        ("escort", many.cameras(5003)),
    ] {
        let checksum = |threads: usize, simd: Simd, load: Load| {
            let mut stage = Stage::new(&built_in(name), load).unwrap();
            stage.sim_mut().set_simd(simd).unwrap();
            on_threads(threads, || {
                [[0.5; 9], [FRAME; 9]].concat().into_iter().try_for_each(|step| stage.step(step))
            })
            .unwrap();
            stage.sim().checksum()
        };
        let (expected, back_ends) =
            (checksum(1, Simd::Scalar, load), Simd::available().collect::<Vec<_>>());
        for threads in 1..=8 {
            assert_eq!(
                checksum(threads, back_ends[threads % back_ends.len()], load),
                expected,
                "{name} on {threads} threads"
            );
        }
        assert_ne!(checksum(1, Simd::Auto, load.seed(99)), expected, "{name}");
    }
}
