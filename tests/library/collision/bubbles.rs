//! Bubbles cross no wall, die in no corner, and gain no energy.

use wakeline::glam::{Vec3, vec3};
use wakeline::hecs::Entity;
use wakeline::*;

use super::model::*;
use crate::support::*;

const GRAVITY: Vec3 = vec3(0.0, -9.81, 0.0);
const HEEDING: [Contact; 3] = [Contact::Slide, Contact::Bounce, Contact::Stick];

fn release(sim: &mut Sim, emitter: &Emitter, count: usize, at: impl Into<Vec3>) {
    sim.burst_at(Pose::at(at), &emitter.clone().lifetime(99.0), count).unwrap();
}

fn slab(sim: &mut Sim, position: impl Into<Vec3>, half_extents: impl Into<Vec3>) -> Entity {
    let solid = Solid::Box { half_extents: half_extents.into() };
    sim.add_body(Body::new(Pose::at(position)).solid(solid)).unwrap()
}

fn shown(sim: &Sim, fraction: f32) -> Vec<Vec3> {
    let mut packed = Vec::<BubbleInstance>::new();
    sim.pack(&PackOptions::all().between(fraction), &mut packed).unwrap();
    packed.iter().map(|bubble| bubble.position.into()).collect()
}

#[test]
fn a_thin_plate_lets_none_through_and_a_seam_destroys_none() {
    let mut plate = start(
        "body = [{ name = 'v' }, { position = [0, 3, 0], solid = { box = [9, 0.05, 9] } }]
         emitter = [{ on = 'v', rate = 997, duration = 1, lifetime = 9, speed = 5, damping = 0 }]",
    );
    let mut seam = start(
        "body = [{ name = 'v' }, { position = [-5, 3, 0], count = 2, spacing = [10, 0, 0], solid = { box = [5, 1, 5] } }]
         emitter = [{ on = 'v', rate = 1000, duration = 1, shape = 'line', size = 0.1, speed = 15 }]",
    );
    for (stage, seconds, count, ceiling) in
        [(&mut plate, 5.0, 997, 2.95), (&mut seam, 3.0, 1000, 2.0)]
    {
        run_stage(stage, seconds, 60.0);
        assert_eq!(stage.sim().stats().bubbles.alive, count);
        stage
            .sim()
            .bubbles()
            .for_each(|bubble| assert_close(bubble.position.y, ceiling - 1e-4, 1e-4));
    }
}

#[test]
fn a_bounce_follows_its_parabola_and_a_lossy_one_comes_to_rest() {
    for hz in [60.0, 7.0, 240.0] {
        for bounce in [1.0, 0.9] {
            let mut sim = sim_in(Water::default().seabed(0.0).solid_seabed(true));
            let ball = inert(0.0).acceleration(GRAVITY).on_contact(Contact::Bounce).bounce(bounce);
            release(&mut sim, &ball, 1, [0.0, 2.0, 0.0]);
            let fall = (4.0_f64 / 9.81).sqrt();
            for _ in 0..(30.0 * hz) as usize {
                sim.step(1.0 / hz).unwrap();
                let Bubble { position, velocity, .. } = sim.bubbles().next().unwrap();
                if bounce == 1.0 {
                    let from_top = (sim.time() + fall) % (2.0 * fall) - fall;
                    assert_close(position.y, 2.0 - 4.905 * from_top * from_top, 0.01);
                } else if sim.time() > fall * 1.9 / 0.1 + 0.1 {
                    assert!(position.y < 1e-4 && velocity == Vec3::ZERO, "{position} {velocity}");
                }
            }
        }
    }
}

#[test]
fn none_leaves_a_closed_room_however_thin_fast_or_turning() {
    for seed in 0..200 {
        let mut dice = Dice::new(seed);
        let mut sim = sim_in(Water::default().turbulence(dice.pick(&[0.0, 1.0])));
        let furthest = dice.pick(&[1.0, 300.0]);
        let pose = dice.pose(furthest);
        let velocity = dice.within(1.0) * dice.pick(&[0.0, 0.0, 20.0]);
        let spin = dice.within(1.0) * dice.pick(&[0.0, 0.0, 1.5, 6.0]);
        let frame = sim.add_body(Body::new(pose).velocity(velocity).spin(spin)).unwrap();
        for (local, solid) in room(2.0, dice.pick(&[0.0, 1e-3, 0.3])) {
            let plate = sim.add_body(Body::new(pose.transform_pose(&local)).solid(solid)).unwrap();
            if velocity != Vec3::ZERO || spin != Vec3::ZERO {
                sim.attach(plate, frame, local).unwrap();
            }
        }
        let spray = Emitter::new(0.0).speed(dice.pick(&[1.0, 12.0, 100.0])).cone_degrees(180.0);
        let spray = spray.acceleration(dice.within(9.0)).damping(dice.pick(&[0.0, 2.0]));
        let spray = spray.on_contact(dice.pick(&HEEDING)).bounce(dice.pick(&[0.4, 1.0]));
        release(&mut sim, &spray, 100, pose.position);
        for _ in 0..40 {
            sim.step(dice.pick(&[FRAME, FRAME, 0.004, 0.09])).unwrap();
            assert_eq!(sim.stats().bubbles.alive, 100, "seed {seed}");
            let pose = sim.pose(frame).unwrap();
            for bubble in sim.bubbles() {
                let furthest = local(&pose, bubble.position.as_dvec3()).abs().max_element();
                assert!(furthest < 2.001, "seed {seed}: {furthest} at {} s", sim.time());
            }
        }
    }
}

#[test]
fn none_is_ever_under_the_terrain_and_no_bounce_gains_energy() {
    for seed in 0..200 {
        let mut dice = Dice::new(seed);
        let tallest = dice.pick(&[0.5, 8.0, 30.0]);
        let ground = dice.ground(tallest);
        let triangles = ground.triangles();
        let mut sim = Sim::new();
        sim.set_terrain(ground.terrain()).unwrap();
        let solids: Vec<_> =
            (0..dice.pick(&[0, 5, 60])).map(|_| (dice.pose(12.0), dice.solid())).collect();
        let origin = vec3(0.0, 4.0, 0.0);
        let solids: Vec<_> = solids
            .into_iter()
            .filter(|(pose, solid)| distance_to(*solid, pose, origin.as_dvec3()) > 0.1)
            .collect();
        for &(pose, solid) in &solids {
            sim.add_body(Body::new(pose).solid(solid)).unwrap();
        }
        let speed = dice.pick(&[2.0, 15.0, 100.0]);
        let spray = inert(0.0).acceleration(GRAVITY).speed(speed).cone_degrees(180.0);
        let spray =
            spray.on_contact(dice.pick(&[Contact::Slide, Contact::Bounce, Contact::Bounce]));
        release(&mut sim, &spray.bounce(dice.pick(&[0.5, 1.0])), 40, origin);
        // As a height.
        let energy = |bubble: &Bubble| bubble.position.y + bubble.velocity.length_squared() / 19.62;
        let first = 4.0 + speed * speed / 19.62;
        let mut least = [first; 40];
        for step in 0..240 {
            sim.step(dice.pick(&[FRAME, FRAME, 0.05])).unwrap();
            assert_eq!(sim.stats().bubbles.alive, 40, "seed {seed}");
            for (bubble, least) in sim.bubbles().zip(&mut least) {
                assert!(
                    energy(&bubble) < *least + 0.02 + 1e-4 * first,
                    "seed {seed}: {bubble:?}, from {least}"
                );
                *least = least.min(energy(&bubble));
            }
            for place in
                [0.4, 1.0].into_iter().filter(|_| step % 12 == 0).flat_map(|at| shown(&sim, at))
            {
                let gaps =
                    solids.iter().map(|(pose, solid)| distance_to(*solid, pose, place.as_dvec3()));
                let gap = gaps.fold(f64::from(place.y) - height_of(&triangles, place), f64::min);
                assert!(gap > -2e-3, "seed {seed}: {place} is {gap} m inside");
            }
        }
    }
}

#[test]
fn none_crosses_a_ridge_that_is_thinner_than_its_step() {
    let mut heights = [0.0; 2 * 201];
    (heights[100], heights[301]) = (500.0, 500.0);
    for speed in [0.5, 7.0, 100.0] {
        let mut sim = Sim::new();
        sim.set_terrain(Terrain::new([20.0, 20.0], &heights, 201).unwrap()).unwrap();
        vent(
            &mut sim,
            inert(600.0).offset([-0.5, 5.0, 0.0]).velocity([speed, 0.0, 0.0]).spread(0.1),
        );
        run(&mut sim, 2.0, 60.0);
        assert!(sim.stats().bubbles.alive == 1200 && sim.bubbles().all(|at| at.position.x < 0.0));
    }
}

#[test]
fn a_bubble_slides_down_a_slope_at_the_speed_of_the_formula() {
    let mut sim = Sim::new();
    let heights: Vec<f32> = (0..41 * 41).map(|index| (index % 41) as f32 * 0.75).collect();
    sim.set_terrain(Terrain::new([40.0, 40.0], &heights, 41).unwrap()).unwrap();
    release(&mut sim, &inert(0.0).acceleration(GRAVITY), 1, [0.0, 15.0, 0.3]);
    run(&mut sim, 2.0, 60.0);
    let downhill = vec3(-0.8, -0.6, 0.0) * (0.6 * 9.81);
    let bubble = sim.bubbles().next().unwrap();
    assert_near(bubble.velocity, downhill * 2.0, 2e-3);
    assert_near(bubble.position, vec3(0.0, 15.0, 0.3) + downhill * 2.0, 2e-3);
}

#[test]
fn only_solids_that_close_on_a_bubble_pop_it() {
    for (speed, survivors) in [(0.0, 50), (1.0, 0)] {
        let mut sim = Sim::new();
        slab(&mut sim, [0.0, -1.0, 0.0], [50.0, 0.01, 50.0]);
        let lid = slab(&mut sim, [0.0, 1.0, 0.0], [50.0, 0.01, 50.0]);
        sim.world_mut().insert_one(lid, Velocity::new(Vec3::NEG_Y * speed)).unwrap();
        release(&mut sim, &Emitter::new(0.0).spread(2.0), 50, Vec3::ZERO);
        run(&mut sim, 1.9, 60.0);
        assert_eq!(sim.stats().bubbles.alive, 50);
        run(&mut sim, 0.3, 60.0);
        assert_eq!(sim.stats().bubbles.alive, survivors);
    }
    for degrees in [1.0_f32, 10.0, 60.0] {
        let mut sim = Sim::new();
        let (sin, cos) = (degrees / 2.0).to_radians().sin_cos();
        for side in [-1.0, 1.0] {
            let pose = Pose::at([0.0, 3.0, 0.0]).facing(Vec3::Z, [side * sin, cos, 0.0]);
            sim.add_body(Body::new(pose).solid(Solid::Box { half_extents: vec3(0.0, 9.0, 9.0) }))
                .unwrap();
        }
        release(
            &mut sim,
            &Emitter::new(0.0).spread(1.0).acceleration([0.0, 20.0, 0.0]),
            50,
            Vec3::ZERO,
        );
        run(&mut sim, 2.0, 60.0);
        assert_eq!(sim.stats().bubbles.alive, 50);
        assert!(sim.bubbles().all(|at| (2.7..3.0).contains(&at.position.y)), "{degrees}");
    }
}

#[test]
fn bubbles_that_are_born_in_stacked_solids_or_under_the_ground_come_out() {
    let mut sim = Sim::new();
    sim.set_terrain(Terrain::new([9.0, 9.0], &[0.0; 4], 2).unwrap()).unwrap();
    for index in 0..25 {
        slab(&mut sim, [(index % 5) as f32 - 2.0, 1.0, (index / 5) as f32 - 2.0], [0.5, 1.0, 0.5]);
    }
    release(&mut sim, &inert(0.0).shape(Shape::Box).size([4.0, 2.0, 4.0]), 2000, Vec3::ZERO);
    sim.step(FRAME).unwrap();
    assert_eq!(sim.stats().bubbles.alive, 2000);
    for Bubble { position, .. } in sim.bubbles() {
        let is_outside = position.y >= 2.0 || position.x.abs().max(position.z.abs()) >= 2.5;
        assert!(position.y >= 0.0 && is_outside, "{position}");
    }
}

#[test]
fn a_stuck_bubble_rides_on_its_solid_until_that_goes_or_jumps() {
    let endings: [fn(&mut Sim, Entity); 2] = [
        |sim, it| sim.despawn(it).unwrap(),
        |sim, it| sim.teleport(it, Pose::at([0.0, -90.0, 0.0])).unwrap(),
    ];
    for ending in endings {
        let mut sim = Sim::new();
        let plate = slab(&mut sim, [0.0, 2.0, 0.0], [9.0, 0.1, 9.0]);
        let sticky = inert(0.0).velocity([1.0, 0.0, 0.0]).acceleration([0.0, 3.8, 0.0]);
        release(&mut sim, &sticky.on_contact(Contact::Stick), 1, Vec3::ZERO);
        run(&mut sim, 2.0, 60.0);
        let only = |sim: &Sim| sim.bubbles().next().unwrap();
        assert_near(only(&sim).position, [1.0, 1.9, 0.0], 1e-3);
        assert_eq!(only(&sim).velocity, Vec3::ZERO);

        sim.world_mut()
            .insert(plate, (Velocity::new([2.0, 0.5, 0.0]), Spin::new([0.0, 0.4, 1.0])))
            .unwrap();
        run(&mut sim, 3.0, 45.0);
        assert_near(
            only(&sim).position,
            sim.pose(plate).unwrap().transform_point([1.0, -0.1, 0.0]),
            3e-3,
        );

        let last = only(&sim);
        ending(&mut sim, plate);
        run(&mut sim, 1.0, 60.0);
        assert_near(only(&sim).position, last.position + last.velocity + Vec3::Y * 1.9, 2e-3);
    }
}

#[test]
fn children_start_on_their_parents_side_of_a_plate() {
    let mut sim = Sim::new();
    slab(&mut sim, [0.0, 1.0, 0.0], [9.0, 0.0, 9.0]);
    let parent = inert(600.0).acceleration([0.0, 30.0, 0.0]).lifetime(0.5).lifetime_spread(0.3);
    vent(&mut sim, parent.children(1, inert(0.0).lifetime(9.0)));
    run(&mut sim, 2.0, 60.0);
    assert!(sim.stats().bubbles.alive > 1000 && sim.bubbles().all(|at| at.position.y < 1.0));
}

#[test]
fn a_wide_emitter_meets_each_of_many_fields_and_solids_as_it_would_that_one_alone() {
    let bubbles_among = |count: usize| {
        let mut sim = Sim::new();
        let curtain = Emitter::new(0.0).shape(Shape::Line).size([300.0, 0.0, 0.0]);
        release(&mut sim, &curtain, 4000, [295.0, 0.0, 0.3]);
        for index in 0..count {
            let rock = Body::new(Pose::at([10.0 * index as f32, 2.0, 0.0]))
                .solid(Solid::Sphere { radius: 1.0 });
            let rock = sim.add_body(rock).unwrap();
            sim.add_field(rock, Field::new(FieldKind::Vortex).range(4.0).strength(2.0)).unwrap();
        }
        run(&mut sim, 1.5, 60.0);
        sim.bubbles().filter(|bubble| bubble.position.x < 5.0).collect::<Vec<_>>()
    };
    let [alone, among_many] = [1, 60].map(bubbles_among);
    assert!(alone.len() > 40 && alone.len() == among_many.len());
    assert!(alone.iter().any(|bubble| (bubble.position.z - 0.3).abs() > 0.5));
    alone
        .iter()
        .zip(among_many)
        .for_each(|(alone, other)| assert_near(other.position, alone.position, 0.03));
}
