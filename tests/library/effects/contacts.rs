//! Bubbles among solids.

use wakeline::glam::{Vec3, vec3};
use wakeline::hecs::Entity;
use wakeline::*;

use crate::support::*;

fn depth_in(solid: Solid, pose: Pose, point: Vec3) -> f32 {
    let offset = point - pose.position;
    let local = vec3(offset.dot(pose.right()), offset.dot(pose.up()), offset.dot(pose.forward()));
    match solid {
        Solid::Sphere { radius } => radius - local.length(),
        Solid::Capsule { radius, length } => {
            radius - local.distance(Vec3::Z * local.z.clamp(-length / 2.0, length / 2.0))
        }
        Solid::Box { half_extents } => (half_extents - local.abs()).min_element(),
        _ => unreachable!(),
    }
}

/// A metre thick, with its underside 2 m up.
fn ceiling(sim: &mut Sim, velocity: Vec3) -> Entity {
    let slab = Solid::Box { half_extents: vec3(99.0, 0.5, 99.0) };
    sim.world_mut().spawn((Pose::at([0.0, 2.5, 0.0]), slab, Velocity::new(velocity)))
}

fn release(sim: &mut Sim, emitter: Emitter, count: usize) {
    let emitter = vent(sim, emitter);
    sim.burst(emitter, count).unwrap();
}

#[test]
fn a_contact_changes_the_velocity_relative_to_the_solid() {
    for sinking in [0.0, 1.0] {
        let closing = 4.0 + sinking;
        let outcomes = [
            (Contact::Slide, Some(-sinking)),
            (Contact::Bounce, Some(-sinking - 0.6 * closing)),
            (Contact::Pop, None),
            (Contact::Pass, Some(4.0)),
        ];
        for (contact, rising) in outcomes {
            let mut sim = Sim::new();
            ceiling(&mut sim, vec3(0.0, -sinking, 0.0));
            release(
                &mut sim,
                inert(0.0).velocity([3.0, 4.0, 0.0]).on_contact(contact).bounce(0.6),
                5,
            );
            let mut contacts = 0;
            for _ in 0..60 {
                sim.step(FRAME).unwrap();
                contacts += sim.stats().bubble_contacts;
            }
            assert_sound(&sim);
            assert_eq!(sim.stats().bubbles.alive, 5 * usize::from(rising.is_some()), "{contact:?}");
            match contact {
                Contact::Pass => assert_eq!(contacts, 0),
                Contact::Slide => assert!(contacts >= 5),
                _ => assert_eq!(contacts, 5, "{contact:?}"),
            }
            for (bubble, rising) in sim.bubbles().zip(rising) {
                let met = 2.0 / closing;
                assert_near(bubble.velocity, [3.0, rising, 0.0], 1e-3);
                assert_near(bubble.position, [3.0, 4.0 * met + rising * (1.0 - met), 0.0], 0.06);
            }
        }
    }
}

#[test]
fn none_is_ever_shown_inside_a_solid_even_between_steps() {
    let solids = [
        Solid::Sphere { radius: 1.2 },
        Solid::Capsule { radius: 0.7, length: 3.0 },
        Solid::Box { half_extents: vec3(1.5, 0.5, 1.0) },
    ];
    let pose = Pose::at([-1.0, 3.0, 0.0]).facing([1.0, 0.3, -1.0], Vec3::Y);
    for (solid, hz) in solids.into_iter().flat_map(|solid| [(solid, 60.0), (solid, 9.0)]) {
        for (contact, drift) in
            [(Contact::Slide, 0.0), (Contact::Slide, 0.8), (Contact::Bounce, 0.8)]
        {
            let mut sim = sim_in(Water::default().turbulence(0.4));
            let rock = sim.world_mut().spawn((pose, solid, Velocity::new(Vec3::X * drift)));
            let emitter = Emitter::new(900.0).shape(Shape::Box).size([2.0, 3.0, 2.0]).spread(2.0);
            vent(&mut sim, emitter.acceleration([0.0, 6.0, 0.0]).on_contact(contact));
            let (mut packed, mut contacts) = (Vec::<BubbleInstance>::new(), 0);
            for _ in 0..(3.0 * hz) as usize {
                let before = sim.pose(rock).unwrap();
                sim.step(1.0 / hz).unwrap();
                contacts += sim.stats().bubble_contacts;
                for share in [0.0, 0.4, 1.0] {
                    let mut then = pose;
                    then.position = before.position.lerp(position(&sim, rock), share);
                    sim.pack(&PackOptions::all().between(share), &mut packed).unwrap();
                    let depths = packed.iter().map(|at| depth_in(solid, then, at.position.into()));
                    let deepest = depths.fold(0.0, f32::max);
                    assert!(deepest < 1e-3, "{deepest} m in {solid:?} at {hz} Hz, share {share}");
                }
            }
            assert!(contacts > 500);
        }
    }
}

#[test]
fn none_at_20_metres_a_second_crosses_a_metre_of_solid() {
    for hz in [60.0, 10.0] {
        let mut sim = Sim::new();
        ceiling(&mut sim, Vec3::ZERO);
        vent(
            &mut sim,
            inert(3000.0).speed(20.0).direction(Vec3::Y).cone_degrees(20.0).lifetime(1.0),
        );
        run(&mut sim, 2.0, hz);
        assert_eq!(sim.stats().bubbles.alive, 3000);
        assert!(sim.bubbles().all(|bubble| bubble.position.y <= 2.001));
    }
}

#[test]
fn a_curtain_parts_round_a_rock_and_goes_on() {
    let mut sim = Sim::new();
    sim.world_mut().spawn((Pose::at([0.0, 4.0, 0.0]), Solid::Sphere { radius: 2.0 }));
    let curtain = Emitter::new(0.0).shape(Shape::Line).size([1.5, 0.0, 0.0]).lifetime(99.0);
    release(&mut sim, curtain.acceleration([0.0, 8.0, 0.0]).damping(4.0), 1000);
    run(&mut sim, 14.0, 60.0);
    assert!(sim.bubbles().filter(|at| at.position.y > 6.0).count() > 990);
    assert!(sim.bubbles().filter(|at| at.position.y > 6.0).all(|at| at.position.x.abs() > 1.99));
}

#[test]
fn bubbles_ignore_the_solids_that_they_come_from_until_they_are_clear() {
    let mut sim = Sim::new();
    let hull = sim.world_mut().spawn((Pose::default(), Solid::Sphere { radius: 2.0 }));
    let nozzle = sim.world_mut().spawn((Pose::default(), Solid::Sphere { radius: 0.5 }));
    sim.attach(nozzle, hull, Pose::default()).unwrap();
    // They leave the hull after 0.37 s, and fall back on it after 1.63 s.
    let fountain = inert(100.0).velocity([0.0, 6.6, 0.0]).acceleration([0.0, -6.6, 0.0]);
    sim.add_emitter(nozzle, fountain).unwrap();
    run(&mut sim, 3.0, 60.0);
    assert_eq!(sim.stats().bubbles.alive, 300);
    for Bubble { age, position, .. } in sim.bubbles() {
        let free = 6.6 * age - 3.3 * age * age;
        assert_near(position, [0.0, if age > 1.0 { free.max(2.0) } else { free }, 0.0], 5e-3);
    }
}

#[test]
fn a_solid_seabed_holds_what_sinks_and_a_pop_there_gives_children() {
    let sinking = inert(0.0).velocity([1.0, -3.0, 0.0]);
    for (is_solid, depth) in [(true, -1.0), (false, -3.0)] {
        let mut sim = sim_in(Water::default().seabed(-1.0).solid_seabed(is_solid));
        release(&mut sim, sinking.clone(), 1);
        run(&mut sim, 1.0, 60.0);
        assert_near(sim.bubbles().next().unwrap().position, [1.0, depth, 0.0], 1e-3);
    }
    let mut sim = sim_in(Water::default().seabed(-1.0).solid_seabed(true));
    let young = inert(0.0).velocity([0.0, 1.5, 0.0]);
    release(&mut sim, sinking.on_contact(Contact::Pop).children(4, young), 10);
    run(&mut sim, 1.0, 60.0);
    assert_eq!((sim.stats().bubbles.alive, sim.stats().bubbles.expired), (40, 10));
    sim.bubbles().for_each(|bubble| assert_near(bubble.position, [1.0 / 3.0, 0.0, 0.0], 0.04));
}

#[test]
fn fields_solids_and_their_bubbles_follow_a_shift_of_the_origin() {
    let by = vec3(64.0, -8.0, 32.0);
    let [plain, shifted] = [Vec3::ZERO, by].map(|by| {
        let mut sim = sim_in(Water::default().seabed(-1.0).solid_seabed(true));
        let roof = ceiling(&mut sim, Vec3::ZERO);
        sim.add_field(roof, Field::new(FieldKind::Vortex).strength(2.0)).unwrap();
        vent(
            &mut sim,
            Emitter::new(200.0).spread(6.0).lifetime(1.2).children(1, Emitter::new(0.0)),
        );
        run(&mut sim, 1.0, 60.0);
        sim.shift_origin(by).unwrap();
        run(&mut sim, 1.0, 60.0);
        youngest_first(&sim)
    });
    assert_eq!([plain.len(), shifted.len()], [400; 2]);
    let ordered = |mut bubbles: Vec<Bubble>| {
        bubbles.sort_by(|a, b| a.lifetime.total_cmp(&b.lifetime));
        bubbles
    };
    for (plain, shifted) in ordered(plain).into_iter().zip(ordered(shifted)) {
        assert_near(shifted.position + by, plain.position, 5e-3);
    }
}
