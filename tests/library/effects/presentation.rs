//! What changes only how bubbles are shown: wobble, wrap, looks and tiles; and the law of their radii.

use wakeline::glam::{Vec3, Vec3Swizzles};
use wakeline::*;

use crate::support::*;

fn eye(position: impl Into<Vec3>) -> Viewpoint {
    Viewpoint::new(Pose::at(position), 60.0, 1.0, 0.1, 200.0).unwrap()
}

fn sprites_of(sim: &Sim, view: Viewpoint) -> Sprites {
    let mut sprites = Sprites::new();
    sim.pack_sprites(&SpriteOptions::new(view, (500, 500)), &mut sprites).unwrap();
    sprites
}

/// Checks that packing, with and without a view, gives the bubbles of the list.
#[track_caller]
fn assert_packed_as_listed(sim: &Sim, view: Viewpoint) {
    let listed: Vec<Bubble> = sim.bubbles().collect();
    let mut packed = Vec::<RichBubbleInstance>::new();
    sim.pack(&PackOptions::all(), &mut packed).unwrap();
    assert_eq!(packed.len(), listed.len());
    for (packed, listed) in packed.iter().zip(&listed) {
        assert_eq!(Vec3::from(packed.position), listed.position);
        assert_close(packed.color[3], 255.0 * f64::from(listed.color.w), 1.01);
    }
    let bits = |position: [f32; 3]| position.map(f32::to_bits);
    sim.pack(&PackOptions::view(view), &mut packed).unwrap();
    let instances: std::collections::HashSet<_> =
        packed.iter().map(|at| bits(at.position)).collect();
    let sprites: std::collections::HashSet<_> =
        sprites_of(sim, view).iter().map(|at| bits(at.position)).collect();
    let is_seen = |bubble: &&Bubble| {
        let ray = bubble.position - view.pose.position;
        -ray.z > 0.1 && ray.xy().abs().max_element() < -ray.z * 30.0_f32.to_radians().tan()
    };
    let seen: Vec<_> =
        listed.iter().filter(is_seen).map(|bubble| bits(bubble.position.into())).collect();
    assert!(!seen.is_empty() && seen.len() < listed.len());
    assert!(seen.iter().all(|position| instances.contains(position) && sprites.contains(position)));
}

#[test]
fn wobble_is_a_sideways_spiral_at_each_bubbles_own_phase_and_rate() {
    let [mut plain, mut wobbly] = [0.0, 0.4].map(|wobble| {
        let mut sim = Sim::new();
        vent(&mut sim, Emitter::new(0.0).burst(2000).lifetime(9.0).wobble(wobble));
        sim
    });
    let [before, after] = [1.0, 0.1].map(|seconds| {
        plain.step(seconds).and(wobbly.step(seconds)).unwrap();
        let pairs = plain.bubbles().zip(wobbly.bubbles());
        let offset = |(plain, wobbly): (Bubble, Bubble)| {
            assert_eq!((plain.position.y, plain.velocity), (wobbly.position.y, wobbly.velocity));
            (wobbly.position - plain.position).xz()
        };
        pairs.map(offset).collect::<Vec<_>>()
    });
    before.iter().for_each(|offset| assert_close(offset.length(), 0.4, 1e-5));
    assert!(before.iter().sum::<glam::Vec2>().length() < 0.03 * 2000.0);
    let hertz =
        before.iter().zip(&after).map(|(a, b)| a.angle_to(*b) / std::f32::consts::TAU / 0.1);
    assert_close(hertz.clone().fold(f32::MAX, f32::min), 0.75, 0.02);
    assert_close(hertz.fold(0.0, f32::max), 1.75, 0.02);
    // Only their wobble brings any into this view.
    assert_packed_as_listed(&wobbly, eye([0.9, wobbly.bubbles().next().unwrap().position.y, 1.0]));
}

#[test]
fn a_large_bubble_that_wobbles_is_drawn_wider_than_high_as_it_rises() {
    let widening = |emitter: Emitter| {
        let mut sim = Sim::new();
        vent(&mut sim, emitter.burst(1));
        run(&mut sim, 1.0, 60.0);
        sprites_of(&sim, eye([0.0, 0.0, 5.0]))[0]
            .streak
            .map(|byte| (f32::from(byte) - 128.0) / 63.0)
    };
    let large = Emitter::new(0.0).radius(0.1).wobble(0.05);
    let [across, up] = widening(large.clone());
    assert!(across > 0.5 && up.abs() < across / 2.0, "{across} {up}");
    for round in
        [large.clone().wobble(0.0), large.clone().radius(0.002), large.acceleration(Vec3::ZERO)]
    {
        assert_eq!(widening(round), [0.0; 2]);
    }
}

fn snow() -> Emitter {
    inert(0.0)
        .burst(3000)
        .shape(Shape::Box)
        .size([4.0, 2.0, 4.0])
        .lifetime(99.0)
        .wrap([4.0, 2.0, 4.0])
}

#[test]
fn wrapped_bubbles_stay_round_their_parent_without_moving_with_it() {
    let mut sim = Sim::new();
    let diver = body(&mut sim, Vec3::ZERO, [30.0, 1.0, 0.0]);
    sim.add_emitter(diver, snow()).unwrap();
    sim.step(FRAME).unwrap();
    let first: Vec<Bubble> = sim.bubbles().collect();
    run(&mut sim, 3.0, 60.0);
    let centre = position(&sim, diver);
    let half = Vec3::new(4.0, 2.0, 4.0);
    for (then, now) in first.iter().zip(sim.bubbles()) {
        let widths = (now.position - then.position) / (2.0 * half);
        assert_near(widths, widths.round(), 1e-4);
        let margin = (1.0 - (now.position - centre).abs() / half).min_element();
        assert!(margin >= -1e-5);
        assert_close(now.color.w, f64::from(4.0 * margin).min(1.0), 1e-3);
    }
    assert_packed_as_listed(&sim, eye(centre));

    let mut packed = Vec::<BubbleInstance>::new();
    sim.pack(&PackOptions::all().between(0.0), &mut packed).unwrap();
    let earlier = sim.pose_between(diver, 0.0).unwrap().position;
    assert!(packed.iter().all(|bubble| (bubble.position[0] - earlier.x).abs() <= 4.001));

    let listed: Vec<Vec3> = sim.bubbles().map(|bubble| bubble.position).collect();
    sim.despawn(diver).unwrap();
    sim.shift_origin([90.0, 0.0, 0.0]).unwrap();
    run(&mut sim, 1.0, 60.0);
    let moved = sim
        .bubbles()
        .zip(listed)
        .filter(|(now, then)| now.position.distance(*then - 90.0 * Vec3::X) > 1e-3);
    assert!(moved.count() <= 1, "only one on a side may round to the other");
}

#[test]
fn wrapped_bubbles_meet_no_solid_field_or_surface() {
    let mut sim = sim_in(Water::default().surface(1.0));
    let rock = sim.add_body(Body::default().solid(Solid::Sphere { radius: 3.0 })).unwrap();
    sim.add_field(rock, Field::new(FieldKind::Jet).strength(9.0)).unwrap();
    vent(&mut sim, snow().damping(1.0).on_contact(Contact::Pop));
    run(&mut sim, 1.0, 60.0);
    assert_eq!(sim.stats().bubbles.alive, 3000);
    assert!(sim.bubbles().all(|bubble| bubble.velocity == Vec3::ZERO));
    assert!(sim.bubbles().all(|bubble| bubble.position.y < 1.0 || bubble.color.w == 0.0));
}

#[test]
fn each_parent_has_its_own_box_which_follows_it_through_a_change_of_settings() {
    let mut sim = Sim::new();
    let parents = [-10.0, 10.0].map(|x| body(&mut sim, Vec3::ZERO, [x, 0.0, 0.0]));
    let emitters = parents.map(|parent| sim.add_emitter(parent, snow().burst(50)).unwrap());
    sim.step(FRAME).unwrap();
    sim.set_emitter(emitters[0], snow().radius(1.0)).unwrap();
    run(&mut sim, 5.0, 60.0);
    for parent in parents {
        let near =
            sim.bubbles().filter(|bubble| bubble.position.distance(position(&sim, parent)) < 6.01);
        assert_eq!(near.count(), 50);
    }
}

#[test]
fn radii_follow_their_power_law() {
    for power in [0.5, 1.0, 2.0, 10.0 / 3.0] {
        let mut sim = Sim::new();
        vent(
            &mut sim,
            inert(0.0).burst(40_000).radius(1.0).radius_spread(0.8).radius_power(power as f32),
        );
        sim.step(FRAME).unwrap();
        let mut radii: Vec<f32> = sim.bubbles().map(|bubble| bubble.radius).collect();
        radii.sort_by(f32::total_cmp);
        let integral =
            |radius: f64| if power == 1.0 { radius.ln() } else { radius.powf(1.0 - power) };
        for (rank, &radius) in radii.iter().enumerate() {
            let share = (integral(radius.into()) - integral(0.2)) / (integral(1.8) - integral(0.2));
            // Kolmogorov's bound for 99.9% is 1.95 / √n.
            assert_close(share, rank as f64 / 40_000.0, 0.01);
        }
    }
}

#[test]
fn looks_and_tiles_reach_the_sprites_in_one_order() {
    let mut sim = Sim::new();
    let looks = [BubbleLook::Bubble, BubbleLook::Puff, BubbleLook::Mote, BubbleLook::Spark];
    for (number, look) in (0..).zip(looks.into_iter().cycle().take(8)) {
        let emitter =
            inert(0.0).look(look).tile((number >= 4).then_some(251 + number / 2)).velocity(Vec3::X);
        sim.burst_at(Pose::at([0.0, 0.0, f32::from(number)]), &emitter, 1).unwrap();
    }
    sim.step(FRAME).unwrap();
    let sprites = sprites_of(&sim, eye([0.0, 0.0, 12.0]));
    let found: Vec<_> = sprites.iter().map(|sprite| (sprite.look, sprite.tile)).collect();
    assert_eq!(
        found,
        [(0, 0), (1, 0), (2, 0), (3, 0), (128, 253), (129, 253), (130, 254), (131, 254)]
    );
    assert!(
        sprites[3].streak[0] > 250 && sprites[2].streak == [128; 2],
        "only a spark streaks at 1 m/s"
    );
    assert_eq!(
        sim.bubbles()
            .filter(|bubble| bubble.look == BubbleLook::Puff && bubble.tile == Some(253))
            .count(),
        1
    );
}

#[test]
fn all_of_it_gives_one_checksum_and_one_packing_on_every_back_end() {
    let outcomes = Simd::available().map(|simd| {
        let mut sim =
            Sim::builder().simd(simd).water(Water::default().turbulence(0.5)).build().unwrap();
        sim.add_effects(EffectLibrary::built_in()).unwrap();
        let screw = sim.add_body(Body::default().velocity(Vec3::X).spin([0.0, 0.0, 30.0])).unwrap();
        for (name, _) in EffectLibrary::built_in().iter() {
            sim.play_on(name, screw).unwrap();
        }
        run(&mut sim, 1.0, 20.0);
        (sim.checksum(), sprites_of(&sim, eye([0.0, 0.0, 12.0])).as_bytes().to_vec())
    });
    let outcomes: Vec<_> = outcomes.collect();
    assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]));
}
