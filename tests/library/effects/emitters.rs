//! Shapes, cones, windows, curves, rise and children, against their formulas.

use wakeline::glam::{DVec3, Vec3, Vec4, vec3};
use wakeline::*;

use crate::support::*;

const MANY: usize = 100_000;

/// The bubbles of one burst, at their birth.
fn newborn(emitter: Emitter) -> Vec<Bubble> {
    let mut sim = Sim::new();
    let emitter = vent(&mut sim, emitter);
    sim.burst(emitter, MANY).and(sim.step(0.0)).unwrap();
    assert_eq!(sim.stats().bubbles.alive, MANY);
    sim.bubbles().collect()
}

fn mean(bubbles: &[Bubble], of: impl Fn(&Bubble) -> Vec3) -> Vec3 {
    (bubbles.iter().map(|bubble| of(bubble).as_dvec3()).sum::<DVec3>() / bubbles.len() as f64)
        .as_vec3()
}

#[test]
fn each_shape_has_the_moments_of_an_even_spread() {
    let (size, offset) = (vec3(2.0, 3.0, 5.0), vec3(10.0, 0.0, -4.0));
    // The mean square and the mean fourth power of each coordinate, for a size of 1.
    let shapes = [
        (Shape::Point, Vec3::ZERO, 0.0, 0.0, size),
        (Shape::Line, Vec3::X, 1.0 / 3.0, 1.0 / 5.0, size),
        (Shape::Box, Vec3::ONE, 1.0 / 3.0, 1.0 / 5.0, size),
        (Shape::Ring, vec3(1.0, 0.0, 1.0), 1.0 / 2.0, 3.0 / 8.0, Vec3::splat(2.0)),
        (Shape::Disc, vec3(1.0, 0.0, 1.0), 1.0 / 4.0, 1.0 / 8.0, size),
        (Shape::Sphere, Vec3::ONE, 1.0 / 3.0, 1.0 / 5.0, Vec3::splat(2.0)),
        (Shape::Ball, Vec3::ONE, 1.0 / 5.0, 3.0 / 35.0, size),
    ];
    for (shape, axes, second, fourth, size) in shapes {
        let bubbles = newborn(inert(0.0).shape(shape).size(size).offset(offset));
        let unit = |bubble: &Bubble| (bubble.position - offset) / size;
        assert_near(mean(&bubbles, unit), Vec3::ZERO, 0.01);
        assert_near(mean(&bubbles, |at| unit(at).powf(2.0)), axes * second, 0.005);
        assert_near(mean(&bubbles, |at| unit(at).powf(4.0)), axes * fourth, 0.005);
        let products = |at: &Bubble| unit(at) * vec3(unit(at).y, unit(at).z, unit(at).x);
        assert_near(mean(&bubbles, products), Vec3::ZERO, 0.007);
        if matches!(shape, Shape::Ring | Shape::Sphere) {
            bubbles.iter().for_each(|bubble| assert_close(unit(bubble).length(), 1.0, 1e-4));
        }
    }
}

#[test]
fn a_stretched_ring_is_even_along_its_length() {
    let bubbles = newborn(inert(0.0).shape(Shape::Ring).size([4.0, 0.0, 1.0]));
    let angles = (0..1000).map(|index| (f64::from(index) + 0.5) * std::f64::consts::TAU / 1000.0);
    let arcs = angles.map(|angle| (4.0 * angle.cos(), (4.0 * angle.sin()).hypot(angle.cos())));
    let (moment, length) =
        arcs.fold((0.0, 0.0), |sum, (x, arc)| (sum.0 + x * x * arc, sum.1 + arc));
    assert_close(mean(&bubbles, |bubble| bubble.position.powf(2.0)).x, moment / length, 0.15);
}

#[test]
fn a_shape_and_a_cone_turn_with_their_parent() {
    let mut sim = Sim::new();
    let mount = sim.add_body(Body::new(Pose::default().facing(Vec3::X, Vec3::Y))).unwrap();
    let emitter = inert(0.0).shape(Shape::Line).size([3.0, 0.0, 0.0]).speed(2.0);
    let emitter = sim.add_emitter(mount, emitter.direction([0.0, 0.0, -7.0])).unwrap();
    sim.burst(emitter, 999).and(sim.step(1.0)).unwrap();
    sim.bubbles().for_each(|at| assert_near(at.position, [2.0, 0.0, at.position.z], 1e-4));
    assert!(sim.bubbles().any(|bubble| bubble.position.z > 2.9));
}

#[test]
fn a_cone_is_even_in_the_cosine_of_its_angle() {
    let axis = vec3(1.0, -2.0, 2.0) / 3.0;
    for degrees in [0.0_f32, 25.0, 90.0, 180.0] {
        let emitter = inert(0.0).speed(4.0).speed_spread(1.0).direction(axis * 9.0);
        let bubbles = newborn(emitter.cone_degrees(degrees));
        let edge = degrees.to_radians().cos();
        let way = |bubble: &Bubble| bubble.velocity.normalize();
        assert_near(mean(&bubbles, way), axis * (1.0 + edge) / 2.0, 0.007);
        let squares =
            mean(&bubbles, |at| vec3(way(at).dot(axis), at.velocity.length() - 4.0, 0.0).powf(2.0));
        assert_near(squares, [(1.0 + edge + edge * edge) / 3.0, 1.0 / 3.0, 0.0], 0.005);
        assert!(bubbles.iter().all(|bubble| way(bubble).dot(axis) >= edge - 1e-4
            && (2.999..5.001).contains(&bubble.velocity.length())));
    }
}

#[test]
fn outward_speed_leads_from_the_centre_and_adds_to_the_rest() {
    let emitter = inert(0.0).shape(Shape::Ball).size([1.0, 2.0, 3.0]).offset(Vec3::X);
    for bubble in newborn(emitter.outward(2.0).velocity(Vec3::Z)) {
        assert_near(bubble.velocity, Vec3::Z + 2.0 * (bubble.position - Vec3::X).normalize(), 2e-3);
    }
    assert!(newborn(inert(0.0).outward(2.0)).iter().all(|bubble| bubble.velocity.is_finite()));
}

#[test]
fn births_by_distance_are_evenly_spaced_at_any_rate_and_a_teleport_gives_none() {
    for hz in [5.0, 60.0, 144.0] {
        let mut sim = Sim::new();
        let ship = body(&mut sim, Vec3::ZERO, [7.0, 0.0, 0.0]);
        sim.add_emitter(ship, inert(0.0).per_metre(10.0)).unwrap();
        vent(&mut sim, inert(0.0).per_metre(10.0));
        run(&mut sim, 2.0, hz);
        let bubbles = youngest_first(&sim);
        assert_close(bubbles.len() as f64, 140.0, 1.0);
        for pair in bubbles.windows(2) {
            assert_close(pair[0].position.x - pair[1].position.x, 0.1, 1e-4);
            assert_close(pair[0].position.x, 7.0 * f64::from(2.0 - pair[0].age), 1e-4);
        }
        sim.teleport(ship, Pose::at([900.0, 0.0, 0.0])).unwrap();
        sim.shift_origin([0.0, 50.0, 0.0]).unwrap();
        run(&mut sim, 1.0, hz);
        assert_close(sim.stats().bubbles.born as f64, 210.0, 1.0);
    }
}

#[test]
fn a_window_is_exact_at_any_rate_and_counts_from_the_mounting() {
    for hz in [1.0, 7.0, 30.0, 60.0, 1000.0] {
        for (period, windows) in [(None, 1), (Some(0.31), 6)] {
            let mut sim = Sim::new();
            run(&mut sim, 3.0, hz);
            vent(&mut sim, inert(10_000.0).start(0.205).duration(0.02).period(period));
            run(&mut sim, 2.0, hz);
            assert_eq!(sim.stats().bubbles.born, 200 * windows, "{hz} Hz");
            for bubble in sim.bubbles() {
                let within = (2.0 - bubble.age - 0.205 + 1e-5) % 0.31;
                assert!((0.0..0.02002).contains(&within), "{within} at {hz} Hz");
            }
        }
    }
}

fn along(keys: &[(f32, f32)], share: f32) -> f32 {
    match keys.iter().position(|key| key.0 > share) {
        Some(0) => keys[0].1,
        None => keys[keys.len() - 1].1,
        Some(next) => {
            let [(from, low), (to, high)] = [keys[next - 1], keys[next]];
            low + (high - low) * (share - from) / (to - from)
        }
    }
}

#[test]
fn curves_are_linear_between_keys_and_flat_outside_and_fade_still_applies() {
    let shares = [0.1, 0.15, 0.3, 0.45, 0.5, 0.7, 0.8, 0.9];
    let sizes: Vec<_> = shares.into_iter().zip([0.5, 2.0, 1.0, 1.0, 3.0, 0.0, 0.4, 1.5]).collect();
    let reds: Vec<_> = shares.into_iter().zip([1.0, 0.0, 0.3, 0.9, 0.1, 0.1, 1.0, 0.5]).collect();
    // A busy emitter fills pages of its own, and quiet ones share theirs.
    for (simd, rate) in Simd::available().flat_map(|simd| [(simd, 9000.0), (simd, 9.0)]) {
        let mut sim = Sim::builder().simd(simd).build().unwrap();
        for keys in [8, 3, 1] {
            let colors = reds[..keys]
                .iter()
                .map(|&(share, red)| (share, Vec4::new(red, 1.0 - red, 0.2, 0.8)));
            let emitter = inert(rate).lifetime(2.0).lifetime_spread(0.5).fade(0.4).radius(0.2);
            let emitter = emitter.radius_curve(sizes[..keys].iter().copied()).color_curve(colors);
            vent(&mut sim, emitter.offset([keys as f32, 0.0, 0.0]).glow(0.1 * keys as f32));
        }
        run(&mut sim, 3.0, 20.0);
        let mut packed = Vec::<RichBubbleInstance>::new();
        sim.pack(&PackOptions::all(), &mut packed).unwrap();
        assert!(packed.len() > 40);
        for (bubble, instance) in sim.bubbles().zip(packed) {
            let (keys, share) = (bubble.position.x.round() as usize, bubble.age / bubble.lifetime);
            let (red, alpha) =
                (along(&reds[..keys], share), ((bubble.lifetime - bubble.age) / 0.4).min(1.0));
            let color = Vec4::new(red, 1.0 - red, 0.2, 0.8 * alpha);
            assert!(bubble.color.abs_diff_eq(color, 1e-3), "{bubble:?} is not {color}");
            assert!(Vec4::from(instance.color.map(f32::from)).abs_diff_eq(255.0 * color, 0.7));
            for radius in [bubble.radius, instance.radius] {
                assert_close(radius, f64::from(0.2 * along(&sizes[..keys], share)), 1e-4);
            }
            assert_eq!([instance.glow, bubble.glow], [0.1 * keys as f32; 2]);
        }
    }
}

/// Tomiyama's terminal speed in contaminated water, by bisection.
fn terminal_speed(radius: f64) -> f64 {
    let (diameter, density, g) = (2.0 * radius, 998.2, 9.81);
    let eotvos = g * density * diameter * diameter / 0.0728;
    let (mut low, mut high) = (1e-6, 2.0);
    for _ in 0..50 {
        let speed: f64 = (low + high) / 2.0;
        let reynolds = density * speed * diameter / 1.002e-3;
        let drag = (24.0 * (1.0 + 0.15 * reynolds.powf(0.687)) / reynolds)
            .max(8.0 * eotvos / (3.0 * (eotvos + 4.0)));
        *(if speed * speed > 4.0 * g * diameter / (3.0 * drag) { &mut high } else { &mut low }) =
            speed;
    }
    low
}

#[test]
fn each_bubble_ends_at_the_terminal_speed_of_its_own_radius() {
    let table = [
        (0.25, 5.5),
        (0.5, 11.2),
        (1.0, 20.8),
        (2.0, 23.7),
        (5.0, 25.2),
        (10.0, 32.4),
        (30.0, 54.4),
    ];
    for (millimetres, speed) in table {
        assert_close(100.0 * terminal_speed(millimetres / 1000.0), speed, 0.1);
    }
    for water in [Water::default(), Water::default().turbulence(1e-4)] {
        let mut sim = sim_in(water);
        for radius in [1e-4, 4e-4, 1e-3, 3e-3, 0.01, 0.04] {
            let emitter = Emitter::new(0.0).rise(Rise::Physical).damping(8.0).radius(radius);
            let emitter = vent(&mut sim, emitter.radius_spread(0.7));
            sim.burst(emitter, 300).unwrap();
        }
        run(&mut sim, 2.0, 30.0);
        assert_eq!(sim.stats().bubbles.alive, 1800);
        for bubble in sim.bubbles() {
            let speed = terminal_speed(f64::from(bubble.radius).clamp(0.25e-3, 0.05));
            assert_close(bubble.velocity.y, speed, 0.03 * speed);
            assert_close(bubble.position.y, speed * (2.0 - 1.0 / 8.0), 0.06 * speed);
        }
    }
}

#[test]
fn children_start_where_and_when_their_parent_ended() {
    for hz in [0.5, 3.0, 60.0] {
        let mut sim = Sim::new();
        let young = inert(0.0).inherit(0.5).velocity(Vec3::Y).radius(0.5).lifetime(9.0);
        let parents = inert(100.0).duration(1.0).velocity([4.0, 0.0, 0.0]).lifetime(0.7);
        vent(&mut sim, parents.children(3, young));
        run(&mut sim, 2.0, hz);
        let counts = sim.stats().bubbles;
        assert_eq!((counts.born, counts.alive, counts.expired), (400, 300, 100), "{hz} Hz");
        assert_sound(&sim);
        let bubbles = youngest_first(&sim);
        assert_close(bubbles[299].age - bubbles[0].age, 0.99, 1e-4);
        assert!((0.299..0.311).contains(&bubbles[0].age));
        for bubble in bubbles {
            assert_near(bubble.position, [2.8 + 2.0 * bubble.age, bubble.age, 0.0], 1e-4);
            assert_eq!(bubble.radius, 0.5);
        }
    }
}

#[test]
fn children_obey_the_cap_and_none_come_of_the_surface() {
    let family = Emitter::new(100.0).lifetime(0.5).children(50, inert(0.0).lifetime(9.0));
    let mut sim = Sim::builder().max_bubbles(1000).build().unwrap();
    vent(&mut sim, family.clone());
    run(&mut sim, 1.0, 60.0);
    assert!(sim.stats().bubbles.alive == 1000 && sim.stats().bubbles.dropped > 1000);
    assert_sound(&sim);

    let mut sim = sim_in(Water::default().surface(0.1));
    vent(&mut sim, family.velocity([0.0, 3.0, 0.0]));
    run(&mut sim, 2.0, 60.0);
    assert_eq!(sim.stats().bubbles.born, 200);
}

#[test]
fn a_hit_releases_the_torpedos_own_explosion() {
    let mut sim = Sim::new();
    sim.world_mut().spawn((Pose::at([0.0, 0.0, -9.0]), Target::new(1.0)));
    let shell = inert(0.0).speed(5.0).cone_degrees(180.0).radius(0.7);
    sim.launch(Torpedo::default().trail(None).burst(500).explosion(shell)).unwrap();
    assert_eq!(count(&run(&mut sim, 3.0, 60.0), "hit"), 1);
    assert_eq!(sim.stats().bubbles.alive, 500);
    for bubble in sim.bubbles() {
        assert_close(bubble.velocity.length(), 5.0, 1e-3);
        assert_eq!(bubble.radius, 0.7);
    }
}

#[test]
fn a_vent_that_has_long_stood_still_emits_from_wherever_it_is_moved_to() {
    const THERE: Vec3 = vec3(30.0, 0.0, 0.0);
    type Mover = fn(&mut Sim, hecs::Entity);
    let movers: [Mover; 6] = [
        |sim, vent| sim.teleport(vent, Pose::at(THERE)).unwrap(),
        |sim, vent| write_pose(sim, vent, Pose::at(THERE)),
        |sim, vent| sim.world().get::<&mut Pose>(vent).unwrap().position = THERE,
        |sim, _| sim.shift_origin(-THERE).unwrap(),
        |sim, vent| {
            let carrier = body(sim, THERE, Vec3::ZERO);
            sim.attach(vent, carrier, Pose::default()).unwrap();
        },
        |sim, vent| {
            let mut snapshot = Snapshot::new();
            sim.teleport(vent, Pose::at(THERE)).unwrap();
            sim.snapshot_gameplay(&mut snapshot).unwrap();
            sim.teleport(vent, Pose::default()).unwrap();
            run(sim, 0.1, 60.0);
            sim.restore(&snapshot).unwrap();
        },
    ];
    for mover in movers {
        let mut sim = Sim::new();
        let vent = body(&mut sim, Vec3::ZERO, Vec3::ZERO);
        sim.add_emitter(vent, inert(600.0)).unwrap();
        run(&mut sim, 0.5, 60.0);
        mover(&mut sim, vent);
        run(&mut sim, 0.5, 60.0);
        assert_near(youngest_first(&sim)[0].position, THERE, 1e-4);

        sim.world_mut().insert_one(vent, Velocity::new(Vec3::Y)).unwrap();
        run(&mut sim, 0.5, 60.0);
        assert_near(youngest_first(&sim)[0].position, position(&sim, vent), 0.01);
    }
}
