use std::collections::HashSet;

use wakeline::glam::Vec3;
use wakeline::{BubbleInstance, Emitter, Pose, Sim, Simd, Viewpoint};

use crate::support::*;

/// Bubbles that fly out and stop dead, so that each is known by its position.
fn cloud(lifetime_spread: f32) -> Sim {
    let mut sim = Sim::new();
    let emitter = inert(0.0)
        .spread(1e5)
        .damping(5e3)
        .lifetime_spread(lifetime_spread)
        .radius(0.2)
        .end_radius(0.4)
        .end_color([1.0, 0.0, 0.0, 1.0]);
    let emitter = vent(&mut sim, emitter);
    sim.burst(emitter, 50_003).unwrap();
    run(&mut sim, 2.0, 10.0);
    sim
}

fn eye(position: impl Into<Vec3>) -> Viewpoint {
    Viewpoint::new(Pose::at(position), 45.0, 1.5, 0.1, 1000.0).unwrap()
}

fn identity(instance: &BubbleInstance) -> [u32; 3] {
    instance.position.map(f32::to_bits)
}

#[test]
fn packing_gives_every_live_bubble_on_every_back_end() {
    for (simd, spread) in Simd::available().flat_map(|simd| [(simd, 0.0), (simd, 4.0)]) {
        let (mut sim, mut packed) = (cloud(spread), vec![BubbleInstance::default(); 99_999]);
        sim.set_simd(simd).unwrap();
        sim.pack_all_bubbles(&mut packed).unwrap();
        assert_eq!(packed.len(), sim.stats().bubbles.alive);
        for (instance, bubble) in packed.iter().zip(sim.bubbles()) {
            assert_eq!(
                (Vec3::from(instance.position), instance.radius),
                (bubble.position, bubble.radius)
            );
            instance
                .color
                .into_iter()
                .zip(bubble.color.to_array())
                .for_each(|(byte, level)| assert_close(byte, 255.0 * f64::from(level), 0.501));
        }
    }
}

#[test]
fn culling_keeps_all_that_touch_the_view_and_little_else() {
    let (sim, view, mut packed) = (cloud(4.0), eye([5.0, 0.0, 8.0]), Vec::new());
    sim.pack_bubbles(&view, &mut packed).unwrap();
    let kept: HashSet<_> = packed.iter().map(identity).collect();
    let to_clip = view.projection() * view.view();
    let mut visible = 0;
    for bubble in sim.bubbles() {
        let rim = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y]
            .map(|side| to_clip * (bubble.position + side * bubble.radius).extend(1.0));
        if rim.iter().any(|clip| clip.truncate().abs().max_element() <= clip.w) {
            assert!(kept.contains(&bubble.position.to_array().map(f32::to_bits)), "{bubble:?}");
            visible += 1;
        }
    }
    assert!(visible > 3000 && kept.len() < visible * 5 / 4, "{visible} {}", kept.len());
}

#[test]
fn case_17_order_is_stable_as_others_die() {
    let (mut sim, mut before, mut after) = (cloud(4.0), Vec::new(), Vec::new());
    for _ in 0..11 {
        sim.pack_all_bubbles(&mut before).unwrap();
        run(&mut sim, 0.5, 20.0);
        sim.pack_all_bubbles(&mut after).unwrap();
        let survivors: HashSet<_> = after.iter().map(identity).collect();
        assert!(survivors.len() < before.len());
        assert!(
            before
                .iter()
                .map(identity)
                .filter(|id| survivors.contains(id))
                .eq(after.iter().map(identity))
        );
    }
}

#[test]
fn case_18_a_trail_is_kept_when_its_emitter_is_behind_the_eye() {
    let (mut sim, mut packed) = (Sim::new(), Vec::new());
    let ship = body(&mut sim, [0.0, 0.0, -20.0], [0.0, 0.0, 20.0]);
    sim.add_emitter(ship, Emitter::new(100.0).acceleration(Vec3::ZERO)).unwrap();
    run(&mut sim, 3.0, 60.0);
    sim.pack_bubbles(&eye(Vec3::ZERO), &mut packed).unwrap();
    assert_close(packed.len() as f64, 100.0, 1.0);
}

#[test]
fn thinning_meets_its_budget_and_keeps_the_same_bubbles() {
    let (mut sim, view, mut before, mut after) =
        (cloud(4.0), eye([0.0, 0.0, 90.0]), Vec::new(), Vec::new());
    for _ in 0..20 {
        assert_eq!(
            sim.pack_bubbles_within(&view, 5000, &mut before),
            Ok(sim.stats().bubbles.alive)
        );
        sim.step(FRAME).unwrap();
        sim.pack_bubbles_within(&view, 5000, &mut after).unwrap();
        assert!((4500..=5000).contains(&after.len()), "{}", after.len());
        let known: HashSet<_> = before.iter().map(identity).collect();
        assert!(
            after
                .iter()
                .all(|instance| known.contains(&identity(instance)) || instance.color[3] < 80)
        );
    }
    assert_eq!(sim.pack_bubbles_within(&view, 0, &mut after).map(|_| after.len()), Ok(0));
}
