//! `Sim::pack_sprites`. The bubbles that `Sim::pack` gives, and formulas, are the reference.

use std::collections::{HashMap, HashSet};

use wakeline::glam::Vec3;
use wakeline::{
    BubbleInstance, Emitter, Load, PackOptions, Pose, RichBubbleInstance, Sim, Simd, Sprite,
    SpriteOptions, Sprites, Viewpoint,
};

use crate::support::*;

const SIZE: (u32, u32) = (900, 600);

/// Bubbles that fly out to within `reach` and stop dead, so that each is known by its position.
fn stopping(reach: f32) -> Emitter {
    inert(0.0).spread(5e3 * reach).damping(5e3).lifetime(100.0).color([1.0; 4]).end_color([1.0; 4])
}

fn add_cloud(sim: &mut Sim, centre: impl Into<Vec3>, emitter: Emitter, count: usize) {
    let mount = body(sim, centre, Vec3::ZERO);
    let emitter = sim.add_emitter(mount, emitter).unwrap();
    sim.burst(emitter, count).unwrap();
}

fn cloud(emitter: Emitter, count: usize) -> Sim {
    let mut sim = Sim::new();
    add_cloud(&mut sim, Vec3::ZERO, emitter, count);
    run(&mut sim, 0.5, 10.0);
    sim
}

fn eye(position: impl Into<Vec3>) -> Viewpoint {
    Viewpoint::new(Pose::at(position), 45.0, 1.5, 0.1, 1000.0).unwrap()
}

fn seen_from(position: impl Into<Vec3>) -> SpriteOptions {
    SpriteOptions::new(eye(position), SIZE)
}

fn packed(sim: &Sim, options: SpriteOptions) -> Sprites {
    let mut sprites = Sprites::new();
    assert_eq!(sim.pack_sprites(&options, &mut sprites).unwrap().written, sprites.len());
    sprites
}

/// Each sprite's alpha, by its position.
fn alphas(sprites: &[Sprite]) -> HashMap<[u32; 3], u8> {
    sprites.iter().map(|sprite| (sprite.position.map(f32::to_bits), sprite.color[3])).collect()
}

/// The largest change of any bubble's alpha. One that is not drawn has none.
fn largest_change(before: &[Sprite], after: &[Sprite]) -> u8 {
    let (before, after) = (alphas(before), alphas(after));
    let alpha = |alphas: &HashMap<_, u8>, key| alphas.get(key).copied().unwrap_or(0);
    let keys = before.keys().chain(after.keys());
    keys.map(|key| alpha(&before, key).abs_diff(alpha(&after, key))).max().unwrap()
}

#[test]
fn with_no_budget_or_light_they_are_the_bubbles_in_view_from_far_to_near() {
    let emitter = stopping(20.0).lifetime(2.0).lifetime_spread(1.9).end_color([1.0, 0.0, 0.0, 0.5]);
    let (sim, from) = (cloud(emitter, 50_003), Vec3::new(5.0, 0.0, 18.0));
    let mut instances = Vec::<BubbleInstance>::new();
    sim.pack_bubbles(&eye(from), &mut instances).unwrap();
    assert!((5000..40_000).contains(&instances.len()));
    let sprites = packed(&sim, seen_from(from).light_quality(0.0));
    let key = |position: [f32; 3], radius: f32, color| {
        (position.map(f32::to_bits), radius.to_bits(), color)
    };
    let found: HashSet<_> =
        sprites.iter().map(|it| key(it.position, it.radius, it.color)).collect();
    assert_eq!(sprites.len(), instances.len());
    assert!(instances.iter().all(|it| found.contains(&key(it.position, it.radius, it.color))));
    let mut nearest = f32::MAX;
    for sprite in sprites.iter() {
        let distance = from.distance(sprite.position.into());
        assert!(distance < 1.008 * nearest && sprite.weight == 1.0 && sprite.look == 0);
        nearest = nearest.min(distance);
    }
    assert_eq!(sprites.as_bytes().len(), 32 * sprites.len());
}

#[test]
fn they_have_the_same_bits_on_every_back_end_and_thread_count_and_change_no_state() {
    for name in ["aqua", "maelstrom"] {
        let mut stage = play(&built_in(name), Load::default().bubbles(150_001), 3.0);
        let sim = stage.sim_mut();
        let view = sim.viewpoint(sim.cameras().next().unwrap(), 1.5).unwrap();
        let checksum = sim.checksum();
        for budget in [usize::MAX, 5000] {
            let options = SpriteOptions::new(view, SIZE).budget(budget).between(0.3);
            sim.set_simd(Simd::Scalar).unwrap();
            let expected = on_threads(1, || packed(sim, options));
            assert!(expected.len() > 4000, "{name}");
            for (threads, simd) in (2..).zip(Simd::available()) {
                sim.set_simd(simd).unwrap();
                let found = on_threads(threads, || packed(sim, options));
                assert!(found.as_bytes() == expected.as_bytes(), "{name} on {simd}");
            }
        }
        assert_eq!(sim.checksum(), checksum);
    }
}

/// Up to 524,288 sprites are sorted in one pass, and more in two.
#[test]
fn a_budget_that_is_not_reached_changes_nothing() {
    let sim = cloud(stopping(20.0), 600_000);
    let options = seen_from([15.0, 0.0, 18.0]);
    let all = packed(&sim, options);
    assert!((10_000..400_000).contains(&all.len()));
    assert!(packed(&sim, options.budget(500_000)).as_bytes() == all.as_bytes());
}

#[test]
fn a_budget_is_a_cap_that_is_nearly_filled_and_the_weights_stand_for_all() {
    let sim = cloud(stopping(10.0), 300_000);
    // The whole cloud is in the first view, and a corner of it in the second.
    for from in [[0.0, 0.0, 60.0], [17.0, 0.0, 18.0]] {
        let options = seen_from(from).light_quality(0.0);
        let in_view = packed(&sim, options).len() as f64;
        for budget in [0, 1, 17, 1000, 10_000, 30_000] {
            let mut sprites = Sprites::new();
            let stats = sim.pack_sprites(&options.budget(budget), &mut sprites).unwrap();
            assert!(sprites.len() <= budget);
            if budget >= 10_000 {
                assert!(sprites.len() > budget * 85 / 100, "{stats:?}");
                let stood_for =
                    sprites.iter().map(|it| f64::from(it.weight) * f64::from(it.color[3]) / 255.0);
                assert_close(stood_for.sum::<f64>(), in_view, 0.05 * in_view);
                assert_close(stats.in_view as f64, in_view, 0.1 * in_view);
            }
        }
    }
}

#[test]
fn a_few_large_bubbles_near_the_eye_all_stay_when_a_million_far_ones_are_thinned() {
    let mut sim = Sim::new();
    add_cloud(&mut sim, [0.0, 0.0, -100.0], stopping(20.0), 1_000_000);
    add_cloud(&mut sim, [0.0, 0.0, -5.0], stopping(1.0).radius(0.2).end_radius(0.2), 40);
    run(&mut sim, 0.2, 10.0);
    let sprites = packed(&sim, seen_from(Vec3::ZERO).budget(20_000).light_quality(0.0));
    let near: Vec<_> = sprites.iter().filter(|sprite| sprite.position[2] > -10.0).collect();
    assert_eq!(near.len(), 40);
    assert!(near.iter().all(|sprite| sprite.weight == 1.0 && sprite.color[3] == 255));
    assert!(sprites.len() > 17_000);
}

#[test]
fn bubbles_fade_in_and_out_as_the_budget_changes_or_the_eye_moves() {
    let mut sim = Sim::new();
    for z in [-40.0, -60.0, -90.0] {
        add_cloud(&mut sim, [0.0, 0.0, z], stopping(5.0), 60_000);
    }
    run(&mut sim, 0.2, 10.0);
    let frame =
        |z: f32, budget| packed(&sim, seen_from([0.0, 0.0, z]).budget(budget).light_quality(0.0));
    // The last 30% of what is kept fades, so a change of 2% moves an alpha by about 255 × 2 / 30 = 17.
    for budget in [3000, 20_000, 70_000] {
        let before = frame(0.0, budget);
        assert!((1..=25).contains(&largest_change(&before, &frame(0.0, budget * 102 / 100))));
        assert!(largest_change(&before, &frame(-0.4, budget)) <= 25);
    }
    let (few, many) = (alphas(&frame(0.0, 3000)), alphas(&frame(0.0, 20_000)));
    assert!(few.keys().all(|key| many.contains_key(key)));
}

#[test]
fn the_same_bubbles_stay_while_others_die_and_their_pages_are_compacted() {
    let mut sim = cloud(stopping(5.0).lifetime(3.0).lifetime_spread(2.5).fade(0.0), 100_000);
    let options = seen_from([0.0, 0.0, 40.0]).light_quality(0.0);
    let (mut sprites, mut alive) = (Sprites::new(), Vec::new());
    let mut opaque = HashSet::new();
    for _ in 0..40 {
        sim.step(0.1).unwrap();
        sim.pack_all_bubbles(&mut alive).unwrap();
        sim.pack_sprites(&options.budget(alive.len() / 10), &mut sprites).unwrap();
        let drawn = alphas(&sprites);
        let alive = alive.iter().map(|bubble| bubble.position.map(f32::to_bits));
        let dropped = alive.filter(|key| opaque.contains(key) && !drawn.contains_key(key));
        assert_eq!(dropped.count(), 0, "at {} s", sim.time());
        opaque = drawn.into_iter().filter(|&(_, alpha)| alpha == 255).map(|(key, _)| key).collect();
        assert!(opaque.len() > 500, "{} of {} at {} s", opaque.len(), sprites.len(), sim.time());
    }
}

#[cfg(feature = "save")]
#[test]
fn a_resumed_run_keeps_the_same_sprites() {
    let emitter = Emitter::new(60_000.0).spread(3.0).lifetime(1.5).lifetime_spread(1.2);
    let (mut sim, mut resumed) = (Sim::new(), Sim::new());
    vent(&mut sim, emitter);
    run(&mut sim, 3.0, 20.0);
    resumed.resume(&sim.save().unwrap()).unwrap();
    let options = seen_from([0.0, 0.0, 30.0]).budget(8000);
    for _ in 0..3 {
        assert!(packed(&sim, options).as_bytes() == packed(&resumed, options).as_bytes());
        [&mut sim, &mut resumed].into_iter().for_each(|sim| drop(run(sim, 0.3, 20.0)));
    }
}

/// The mean green of the sprites beyond half the cloud's reach in a direction.
fn brightness(sprites: &[Sprite], side: Vec3) -> f32 {
    let greens = sprites.iter().filter(|sprite| side.dot(sprite.position.into()) > 1.5);
    let greens: Vec<_> = greens.map(|sprite| f32::from(sprite.color[1])).collect();
    greens.iter().sum::<f32>() / greens.len() as f32
}

#[test]
fn a_dense_cloud_is_brightest_toward_the_sun_whatever_the_budget() {
    let sim = cloud(stopping(3.0), 200_000);
    for sun in [Vec3::Y, -Vec3::Y, Vec3::X, -Vec3::X] {
        let options = seen_from([0.0, 0.0, 15.0]).sun(7.0 * sun);
        let (all, thinned) = (packed(&sim, options), packed(&sim, options.budget(20_000)));
        assert!(brightness(&all, sun) > brightness(&all, -sun) + 30.0, "{sun}");
        assert_close(brightness(&thinned, sun), brightness(&all, sun).into(), 3.0);
    }
}

#[test]
fn a_cut_gets_the_light_of_a_first_frame() {
    let sim = cloud(stopping(3.0), 50_000);
    let mut sprites = packed(&sim, seen_from([1.0, 2.0, 7.0]));
    let options = seen_from([0.0, 0.0, 30.0]);
    sim.pack_sprites(&options, &mut sprites).unwrap();
    assert!(sprites.as_bytes() == packed(&sim, options).as_bytes());
}

#[test]
fn every_sprite_too_wide_for_a_point_is_in_one_of_few_ranges() {
    let mut sim = Sim::new();
    add_cloud(&mut sim, [0.0, 0.0, -30.0], stopping(25.0).radius(0.01).end_radius(0.01), 50_000);
    add_cloud(&mut sim, [0.0, 0.0, -30.0], stopping(25.0).radius(2.0).end_radius(2.0), 500);
    run(&mut sim, 0.2, 10.0);
    let sprites = packed(&sim, seen_from(Vec3::ZERO));
    let focal_length = 300.0 / 22.5_f32.to_radians().tan();
    let ranges = sprites.wide_ranges();
    let is_wide = |sprite: &Sprite| 2.0 * sprite.radius * focal_length / -sprite.position[2] > 64.0;
    let wide: Vec<_> = (0..sprites.len()).filter(|&index| is_wide(&sprites[index])).collect();
    assert!(wide.len() > 50 && ranges.len() <= 16);
    assert!(wide.iter().all(|index| ranges.iter().any(|range| range.contains(index))));
    assert!(ranges.windows(2).all(|pair| pair[0].end < pair[1].start));
}

#[test]
fn instances_of_the_users_own_become_sprites_and_bad_ones_are_left_out() {
    let (sim, from) = (cloud(stopping(3.0), 5000), [0.0, 0.0, 30.0]);
    let mut instances = Vec::<RichBubbleInstance>::new();
    sim.pack(&PackOptions::all(), &mut instances).unwrap();
    let options = seen_from(from).light_quality(0.0);
    let mut expected = alphas(&packed(&sim, options));
    expected.remove(&instances[7].position.map(f32::to_bits));
    instances[7].position[1] = f32::NAN;
    let mut sprites = Sprites::new();
    sprites.pack_instances(&options, &instances, 0.25).unwrap();
    assert!(alphas(&sprites) == expected && sprites.iter().all(|sprite| sprite.weight == 4.0));
}

#[test]
fn bad_options_are_refused_by_name() {
    let good = seen_from(Vec3::ZERO);
    let cases = [
        (SpriteOptions::new(eye(Vec3::ZERO), (0, 9)), "width"),
        (SpriteOptions::new(eye(Vec3::ZERO), (9, 65_537)), "height"),
        (good.sun(Vec3::ZERO), "sun"),
        (good.sun(Vec3::NAN), "sun"),
        (good.light_quality(f32::NAN), "light_quality"),
        (good.light_quality(2.5), "light_quality"),
        (good.between(1.5), "between"),
    ];
    for (options, name) in cases {
        let error = Sim::new().pack_sprites(&options, &mut Sprites::new()).unwrap_err();
        assert!(error.to_string().contains(name), "{error}");
    }
}

#[test]
fn no_bubble_in_a_narrow_view_is_culled_beside_a_spinning_box_between_steps() {
    let mut stage = start(
        "body = [{ name = 'v', position = [0, -2.5, 0] }, { spin = [0, 0, 7], solid = { box = [2, 0.3, 2] } }]
         emitter = [{ on = 'v', rate = 4000, speed = 2, spread = 1, lifetime = 3, radius = 0.01, end_radius = 0.01 }]",
    );
    let (mut all, mut culled, mut random) =
        (Vec::<BubbleInstance>::new(), Vec::<BubbleInstance>::new(), seeded(5));
    let mut checked = 0;
    for _ in 0..60 {
        stage.step(0.05).unwrap();
        let (sim, between) = (stage.sim(), random());
        sim.pack(&PackOptions::all().between(between), &mut all).unwrap();
        for _ in 0..20 {
            let aim = Vec3::from(all[(random() * all.len() as f32) as usize].position);
            let from = aim + 20.0 * Vec3::Z;
            let view = Viewpoint::new(Pose::at(from), 1.0, 1.0, 0.1, 100.0).unwrap();
            let drawn = alphas(&packed(
                sim,
                SpriteOptions::new(view, (64, 64)).between(between).light_quality(0.0),
            ));
            sim.pack(&PackOptions::view(view).between(between), &mut culled).unwrap();
            for bubble in &all {
                let ray = Vec3::from(bubble.position) - from;
                if ray.x.abs().max(ray.y.abs()) < -ray.z * 0.5_f32.to_radians().tan() {
                    assert!(
                        drawn.contains_key(&bubble.position.map(f32::to_bits))
                            && culled.contains(bubble)
                    );
                    checked += 1;
                }
            }
        }
    }
    assert!(checked > 5000);
}

#[test]
fn the_estimate_of_those_in_view_is_never_more_than_are_alive() {
    let sim = cloud(stopping(5.0), 200_000);
    // From each of these the cloud just fits, so the sides of the view cross its pages' boxes.
    for distance in 14..30 {
        let options = seen_from([0.0, 0.0, distance as f32]).budget(3000);
        let in_view = sim.pack_sprites(&options, &mut Sprites::new()).unwrap().in_view;
        assert!((160_000..=200_000).contains(&in_view), "{distance}: {in_view}");
    }
}
