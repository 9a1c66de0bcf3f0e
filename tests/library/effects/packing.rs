use std::collections::HashSet;

use wakeline::glam::Vec3;
use wakeline::{
    BubbleInstance, Emitter, Error, Load, PackOptions, Pose, RichBubbleInstance, Scene, Sim, Simd,
    Viewpoint, Water,
};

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
fn order_is_stable_as_others_die() {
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
fn a_trail_is_kept_when_its_emitter_is_behind_the_eye() {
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

/// Vents over a wide field, in as many styles as there are `emitters`.
fn field(water: &str, vents: usize, emitters: &[&str]) -> wakeline::Stage {
    let emitter = |keys: &&str| format!("[[emitter]]\non = 'vent'\nspread = 1\n{keys}\n");
    let text = format!(
        "water = {{ {water} }}\n[[body]]\nname = 'vent'\ncount = {vents}\nscatter = [300, 0, 300]\n{}",
        emitters.iter().map(emitter).collect::<String>()
    );
    play(&Scene::parse(text).unwrap(), Load::default(), 5.0)
}

const UNLIKE: [&str; 3] = [
    "rate = 3\ncolor = '#f00'\ndamping = 0\nvelocity = [9, 0, 0]\nlifetime_spread = 3",
    "rate = 4\nend_color = '#00f8'\ndamping = 30\nacceleration = [0, -90, 0]\nradius = 2",
    "rate = 2\nlifetime = 2\nfade = 0.3\nend_radius = 0.2\nradius_spread = 1",
];

#[test]
fn culling_by_pages_keeps_exactly_what_culling_each_bubble_would() {
    for water in ["", "turbulence = 3, current = [2, 0, 0], surface = 4"] {
        for mut stage in [field(water, 100, &["rate = 200"]), field(water, 2000, &UNLIKE)] {
            let (mut all, mut seen) = (Vec::<BubbleInstance>::new(), Vec::new());
            for frame in 0..24 {
                stage.step([FRAME, 0.003, 0.11][frame % 3]).unwrap();
                let view = eye([frame as f32 * 9.0 - 100.0, 2.0, 0.0]);
                let between = [1.0, 0.0, 0.4, 1.0][frame % 4];
                let sim = stage.sim();
                sim.pack(&PackOptions::all().between(between), &mut all).unwrap();
                sim.pack(&PackOptions::view(view).between(between), &mut seen).unwrap();
                let (kept, to_clip): (HashSet<_>, _) =
                    (seen.iter().map(identity).collect(), view.projection() * view.view());
                let visible = all.iter().filter(|instance| {
                    let clip = to_clip * Vec3::from(instance.position).extend(1.0);
                    clip.truncate().abs().max_element() <= clip.w
                });
                let visible: Vec<_> = visible.map(identity).collect();
                assert!(visible.iter().all(|bubble| kept.contains(bubble)), "{water} {frame}");
                assert!(visible.len() > 1000 && seen.len() < visible.len() * 3 / 2);
            }
        }
    }
}

#[test]
fn bubbles_out_of_view_are_neither_moved_nor_read() {
    let (mut own, mut shared) = (field("", 200, &["rate = 200"]), field("", 20_000, &["rate = 5"]));
    let view = Viewpoint::new(Pose::at([0.0, 2.0, 0.0]), 45.0, 1.5, 0.1, 100.0).unwrap();
    for stage in [&mut own, &mut shared] {
        let mut moved = 0;
        for _ in 0..60 {
            stage.step(FRAME).unwrap();
            moved += stage.sim().stats().bubbles_moved;
        }
        let alive = stage.sim().stats().bubbles.alive;
        let stats = stage.sim().pack(&PackOptions::view(view), &mut Vec::<BubbleInstance>::new());
        // A bubble is moved once in its life of four seconds.
        assert!(moved < alive / 3, "{moved} of {alive}");
        assert!(stats.unwrap().bubbles_culled > alive * 3 / 4);
    }
}

#[test]
fn styles_that_share_a_page_each_keep_their_own_looks_and_motion() {
    let mut sim = sim_in(Water::default().current([1.0, 0.0, 0.0]));
    for index in 1..=50_u8 {
        let own = f32::from(index);
        let mount = body(&mut sim, [0.0, 0.0, own], Vec3::ZERO);
        let emitter = Emitter::new(7.0).damping(own / 8.0).acceleration([0.0, own, 0.0]);
        let emitter =
            emitter.lifetime(1.0 + own / 10.0).radius(own).color([own / 50.0, 0.0, 1.0, 1.0]);
        sim.add_emitter(mount, emitter.end_color([0.0, own / 50.0, 1.0, 1.0])).unwrap();
    }
    run(&mut sim, 7.0, 60.0);
    assert!(sim.stats().bubble_pages < 25);
    let mut packed = Vec::<RichBubbleInstance>::new();
    for simd in Simd::available() {
        sim.set_simd(simd).unwrap();
        sim.pack(&PackOptions::all(), &mut packed).unwrap();
        assert_close(packed.len() as f64, 7.0 * (50.0 + 127.5), 50.0);
        for (instance, bubble) in packed.iter().zip(sim.bubbles()) {
            let (own, age) = (instance.position[2], bubble.age);
            let (k, lived) = (own / 8.0, age / (1.0 + own / 10.0));
            let (terminal, left) = (Vec3::new(1.0, 8.0, 0.0), (-k * age).exp());
            assert_near(
                instance.position,
                Vec3::Z * own + terminal * (age - (1.0 - left) / k),
                1e-4,
            );
            assert_near(instance.velocity, terminal * (1.0 - left), 1e-5);
            assert_eq!(instance.radius, own);
            assert_close(instance.color[0], f64::from(255.0 * own / 50.0 * (1.0 - lived)), 0.501);
            assert_close(instance.color[1], f64::from(255.0 * own / 50.0 * lived), 0.501);
        }
    }
}

#[test]
fn a_slice_gets_what_a_vec_would_or_the_length_that_it_needs() {
    let (sim, options, mut expected) =
        (cloud(4.0), PackOptions::view(eye([5.0, 0.0, 8.0])), Vec::new());
    let needed = sim.pack(&options, &mut expected).unwrap().written;
    let blank = BubbleInstance { radius: -1.0, ..BubbleInstance::default() };
    let mut slice = vec![blank; needed + 40];
    let refusal = sim.pack_into(&options, &mut slice[..needed - 1]).unwrap_err();
    assert!(matches!(refusal, Error::BufferTooShort { needed: told, .. } if told == needed));
    assert!(refusal.to_string().contains(&needed.to_string()) && slice == vec![blank; needed + 40]);
    assert_eq!(sim.pack_into(&options, &mut slice).unwrap().written, needed);
    assert!(slice[..needed] == expected && slice[needed..] == [blank; 40]);
    let refusal = sim.pack_into(&options.between(f32::NAN), &mut slice).unwrap_err();
    assert!(refusal.to_string().starts_with("`between` "));
}

#[test]
fn packing_changes_no_state_and_thinning_tells_its_share() {
    let (mut watched, mut unseen) = (
        field("turbulence = 1", 30, &["rate = 900"]),
        field("turbulence = 1", 30, &["rate = 900"]),
    );
    let mut packed = Vec::<RichBubbleInstance>::new();
    for frame in 0..20 {
        watched.step(FRAME).and(unseen.step(FRAME)).unwrap();
        let options = PackOptions::all().budget(9000).between(frame as f32 / 19.0);
        let stats = watched.sim().pack(&options, &mut packed).unwrap();
        // Opaque bubbles fade over the last quarter of their lives, so their mean alpha is 7/8.
        let opacity: f64 = packed.iter().map(|bubble| f64::from(bubble.color[3]) / 255.0).sum();
        assert_close(opacity / f64::from(stats.kept_share) / stats.in_view as f64, 0.875, 0.03);
    }
    assert_eq!(watched.sim().checksum(), unseen.sim().checksum());
}

#[test]
fn between_steps_bubbles_are_where_a_shorter_step_would_leave_them() {
    for (turbulence, tolerance) in [(0.0, 1e-4), (1.0, 5e-3)] {
        let start = || {
            let mut sim = sim_in(Water::default().turbulence(turbulence));
            let ship = body(&mut sim, Vec3::ZERO, [6.0, 0.0, 0.0]);
            sim.add_emitter(ship, Emitter::new(997.0).phase(0.3).spread(2.0).lifetime(9.0))
                .unwrap();
            run(&mut sim, 2.0, 30.0);
            sim
        };
        let (mut whole, mut packed) = (start(), Vec::<BubbleInstance>::new());
        whole.step(1.0 / 30.0).unwrap();
        for fraction in [0.0, 0.25, 0.9] {
            let mut part = start();
            part.step(f64::from(fraction) / 30.0).unwrap();
            whole.pack(&PackOptions::all().between(fraction), &mut packed).unwrap();
            assert_eq!(packed.len(), part.stats().bubbles.alive);
            for (instance, bubble) in packed.iter().zip(part.bubbles()) {
                assert_near(instance.position, bubble.position, tolerance);
            }
        }
    }
}

#[test]
fn sorted_packing_gives_the_same_bubbles_from_far_to_near_in_an_order_that_holds() {
    let (mut sim, view) = (cloud(4.0), eye([5.0, 0.0, 40.0]));
    let (options, mut plain) = (PackOptions::view(view), Vec::<BubbleInstance>::new());
    let sorted = options.clone().far_to_near(true);
    let (mut before, mut after) = (Vec::<BubbleInstance>::new(), Vec::new());
    sim.pack(&options, &mut plain).and(sim.pack(&sorted, &mut before)).unwrap();
    let set = |packed: &[BubbleInstance]| packed.iter().map(identity).collect::<HashSet<_>>();
    assert!(plain.len() > 20_000 && plain.len() == before.len() && set(&plain) == set(&before));
    let distance =
        |at: &BubbleInstance| Vec3::from(at.position).distance(Vec3::new(5.0, 0.0, 40.0));
    assert!(before.windows(2).all(|pair| distance(&pair[0]) > distance(&pair[1]) * 0.9999));
    for threads in 1..4 {
        run(&mut sim, 0.5, 20.0);
        on_threads(threads, || sim.pack(&sorted, &mut after)).unwrap();
        let survivors = set(&after);
        assert!(survivors.len() < before.len());
        let kept = before.iter().map(identity).filter(|id| survivors.contains(id));
        assert!(kept.eq(after.iter().map(identity)));
    }
    let refusal = sim.pack(&PackOptions::all().far_to_near(true), &mut after).unwrap_err();
    assert!(refusal.to_string().contains("`far_to_near`"), "{refusal}");
}
