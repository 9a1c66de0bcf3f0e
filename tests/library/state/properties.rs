//! Random calls: no panic, finite state, balanced counts, and one checksum.

use proptest::prelude::*;
use wakeline::glam::Vec3;
use wakeline::hecs::Entity;
use wakeline::*;

use crate::strategies::{config, number};
use crate::support::*;

type Call = (u8, [usize; 2], [f32; 7]);

fn make(
    sim: &mut Sim,
    known: &[Entity],
    &(kind, [first, second], [a, b, c, d, e, f, g]): &Call,
) -> Result<Option<Entity>> {
    let [one, other] = [first, second].map(|index| known[index % known.len()]);
    let (pose, vector) = (Pose::at([a, b, c]).facing([d, e, -1.0], Vec3::Y), Vec3::new(e, f, g));
    let emitter = Emitter::new(100.0 * a)
        .velocity(vector)
        .spread(b)
        .damping(c)
        .lifetime(d)
        .lifetime_spread(d * 0.5)
        .inherit(0.5);
    let camera = Camera::chase(other)
        .view(View::ALL[first % 6])
        .follow(Follow::ALL[second % 4])
        .rate(a)
        .stiffness(b * 100.0)
        .delay(c);
    let camera = camera
        .integrator([Integrator::Exact, Integrator::Euler][first / 6 % 2])
        .damping(d * 50.0)
        .offset(vector);
    let directed = camera.clone().look_ahead(b).turn_rate(c).dead_zone(e).avoid(f).shake(g);
    let directed = directed.bounds(Vec3::splat(-5.0), Vec3::splat(5.0)).soft_bounds(d);
    let homing = Torpedo::new(pose).guidance(Guidance::Homing).steer_after(0.0).thrust(d).fuse(e);
    let homing = homing.arm_after(f * 0.1).seeker_degrees(60.0 * g).team(first as u16 % 3);
    let solids = [
        Solid::Sphere { radius: e },
        Solid::Capsule { radius: e, length: f },
        Solid::Box { half_extents: vector },
    ];
    let shapes = [Shape::Line, Shape::Box, Shape::Ring, Shape::Disc, Shape::Sphere, Shape::Ball];
    let contacts = [Contact::Slide, Contact::Bounce, Contact::Pop, Contact::Pass, Contact::Stick];
    let effect = Emitter::new(300.0).shape(shapes[first % 6]).size(vector).speed(a).outward(b);
    let effect = effect.cone_degrees(60.0 * c).on_contact(contacts[second % 5]).lifetime(0.3);
    let effect =
        effect.rise([Rise::Given, Rise::Physical][second / 4 % 2]).radius_curve([(0.5, d)]);
    let glowing = Emitter::new(200.0).speed(b).speed_spread(c / 3.0).direction(vector);
    let glowing = glowing.glow(a / 3.0).bounce(d / 3.0).on_contact(Contact::Bounce);
    let glowing = glowing.color_curve([(0.0, [1.0; 4]), (e / 3.0, [f / 3.0; 4])]);
    let field = Field::new([FieldKind::Jet, FieldKind::Vortex, FieldKind::Sink][first % 3]);
    let field = field.strength(a).range(b * 5.0).offset(vector);
    let shown = Emitter::new(50.0).burst(second % 90).prewarm(first % 2 == 0).lifetime(a).wobble(b);
    let shown = shown.radius_spread(0.9).radius_power(c).tile((first % 3 == 0).then_some(7));
    let shown = if second % 2 == 0 { shown.wrap(vector) } else { shown.children(1, inert(0.0)) };
    let name = ["one", "other"][first % 5 / 4];
    match kind {
        0 | 1 => return sim.add_body(Body::new(pose).velocity(vector).radius(d)).map(Some),
        2 | 3 => return sim.add_emitter(one, emitter).map(Some),
        4 | 5 => return sim.add_camera(camera).map(Some),
        6 => {
            return sim
                .launch(
                    Torpedo::new(pose)
                        .velocity(vector)
                        .turn_rate(a)
                        .thrust(b)
                        .lifetime(c)
                        .spin(d)
                        .sight(Pose::default()),
                )
                .map(Some);
        }
        7 => {
            return sim
                .add_submarine(
                    Submarine::new(pose)
                        .autopilot(first % 2 == 0)
                        .radius(f)
                        .yaw_authority(g)
                        .fire_interval(d),
                )
                .map(Some);
        }
        8 => return sim.fire(one),
        9 => return Ok(Some(sim.world_mut().spawn((pose, Target::new(f), Velocity::new(vector))))),
        10 => sim.set_camera(one, camera)?,
        11 => sim.reset_camera(one)?,
        12 => sim.attach(one, other, pose)?,
        13 => sim.detach(one)?,
        14 => sim.teleport(one, pose)?,
        15 => sim.despawn(one)?,
        16 => drop(sim.world_mut().despawn(one)),
        17 => drop(sim.world_mut().insert_one(one, pose)),
        18 => drop(sim.world_mut().remove_one::<Pose>(one)),
        19 if first % 4 == 0 => sim.world_mut().clear(),
        19 => drop(sim.world_mut().take(one)),
        20 => sim.burst(one, second % 900)?,
        21 => sim.set_rate(one, 100.0 * a)?,
        22 => sim.shift_origin(vector)?,
        23 => {
            sim.set_water(Water::default().turbulence(a).current(vector).surface(b).seabed(-c))?
        }
        24 => sim.steer(
            one,
            Controls { pitch: a / 3.0, roll: b / 3.0, yaw: c / 3.0, throttle: d / 3.0 },
        )?,
        25 => sim.hold_bubbles((first % 2 == 0).then_some(second % 900))?,
        26 => return sim.add_camera(directed).map(Some),
        27 => sim.set_camera(one, directed)?,
        28 => {
            let cameras: Vec<Entity> =
                known.iter().copied().filter(|&at| sim.camera(at).is_some()).collect();
            let [from, to] =
                [first, second].map(|at| cameras.get(at % cameras.len().max(1)).copied());
            sim.blend_camera(from.unwrap_or(one), to.unwrap_or(other), a * 0.1)?
        }
        29 => sim.jolt(vector, a)?,
        30 => return sim.launch(homing).map(Some),
        31 => return sim.launch(homing.target(other)).map(Some),
        32 => sim.retarget(one, (first % 2 == 0).then_some(other))?,
        33 => return sim.fire_at(one, other),
        34 => drop(sim.world_mut().insert_one(one, solids[first % 3])),
        35 => return sim.add_emitter(one, effect.per_metre(a)).map(Some),
        36 => return sim.add_emitter(one, effect.children(first % 3, emitter)).map(Some),
        37 => {
            let window = emitter.start(a.into()).duration(f64::from(b) / 9.0).period(f64::from(c));
            return sim.add_emitter(one, window).map(Some);
        }
        38 => return sim.add_field(one, field).map(Some),
        39 => sim.set_field(one, field)?,
        40 => drop(sim.world_mut().insert_one(one, Spin::new(vector))),
        41 => sim.set_water(Water::default().seabed(a - 1.0).solid_seabed(true))?,
        42 => sim.burst_at(pose, &glowing, second % 900)?,
        43 => sim.set_emitter(one, [glowing, emitter][first % 2].clone())?,
        44 => sim.set_sight(one, pose)?,
        45 => return Ok(sim.seek(one)),
        46 => sim.end_replay(),
        47 => {
            let body = Body::new(pose).solid(solids[second % 3]).spin(vector).radius(d);
            return sim.add_body(body.team(first as u16 % 3)).map(Some);
        }
        48 => {
            let torpedo = homing.seeker_range(50.0 * a).explosion(glowing);
            let submarine = Submarine::new(pose).solid(solids[second % 3]).team(first as u16 % 3);
            return sim.add_submarine(submarine.radius(d).torpedo(torpedo)).map(Some);
        }
        49 if first % 4 == 0 => sim.set_terrain(None)?,
        49 => {
            let terrain = Terrain::new([9.0 * a, 9.0], &[b, c, d, e, f, g], 2 + first % 2)?;
            sim.set_terrain(terrain.position([0.0, -2.0, 0.0]))?
        }
        50 => drop(sim.cast(Cast::ray([a, b, c], vector, 9.0 * d).radius(e), Filter::ALL)?),
        51 => sim.overlap(Overlap::sphere(vector, a), Filter::ALL, &mut Vec::new())?,
        52 => sim.set_orbit(one, a, (b < 1.0).then_some(b), c * 9.0)?,
        53 => return sim.add_camera(directed.view(View::Orbit).upright(first % 2 == 0)).map(Some),
        54 => sim.release_orbit(one)?,
        55 => {
            let settings = sim.submarine_settings(one).unwrap_or_default().max_speed(a).radius(b);
            let settings =
                settings.signature(c).ammunition(first % 3).nozzles(vec![vector; second % 3]);
            sim.set_submarine(one, settings.hardpoints(vec![pose; first % 2]))?
        }
        56 => return sim.launch(homing.reacquire(true).seeker_range(9.0 * a)).map(Some),
        57 => return sim.add_emitter(one, shown).map(Some),
        58 => {
            let effect = Effect::new().emitter(shown).emitter(glowing.duration(f64::from(a)));
            sim.add_effect(name, effect.field(field, b.into(), f64::from(c)).jolt(d))?
        }
        59 => sim.play(name, pose).map(drop)?,
        60 => sim.play_on(name, one).map(|play| {
            if second % 3 == 0 {
                sim.stop(play)
            }
        })?,
        61 => return sim.launch(homing.explosion_effect(name)).map(Some),
        _ => sim.step(a * 0.1)?,
    }
    Ok(None)
}

fn replay(calls: &[Call], simd: Simd) -> u64 {
    let when_full = [WhenFull::Drop, WhenFull::ReplaceOldest][calls.len() % 2];
    let mut sim = Sim::builder().simd(simd).max_bubbles(1500).when_full(when_full).build().unwrap();
    let mut known = vec![body(&mut sim, Vec3::ZERO, Vec3::X)];
    for call in calls {
        let before = sim.checksum();
        match make(&mut sim, &known, call) {
            Ok(entity) => known.extend(entity),
            Err(error) => assert_eq!(sim.checksum(), before, "{error}"),
        }
    }
    sim.step(FRAME).unwrap();
    // The user may have taken a pose away, and what has none is left alone.
    let unplaced: Vec<Entity> =
        known.into_iter().filter(|&entity| sim.pose(entity).is_none()).collect();
    unplaced.into_iter().for_each(|entity| drop(sim.despawn(entity)));
    assert_sound(&sim);
    let mut packed = Vec::new();
    for camera in sim.cameras() {
        sim.pack_bubbles_within(&sim.viewpoint(camera, 1.0).unwrap(), 100, &mut packed).unwrap();
    }
    sim.checksum()
}

/// A component of the user's. A tuple can be hashed and saved as it is.
type Score = (usize,);

/// What a call returned, the events and the checksum after it.
type Outcome = (Option<Option<Entity>>, Vec<Event>, Checksums);

/// Makes the calls, with a component of the user's on some of what they make.
fn perform(sim: &mut Sim, known: &mut Vec<Entity>, calls: &[Call]) -> Vec<Outcome> {
    let perform_one = |call: &Call| {
        let made = make(sim, known, call).ok();
        known.extend(made.flatten());
        if let Some(entity) = made.flatten().filter(|_| call.1[0].is_multiple_of(3)) {
            sim.world_mut().insert_one(entity, (call.1[1],)).unwrap();
        }
        (made, sim.events().to_vec(), sim.checksums())
    };
    calls.iter().map(perform_one).collect()
}

fn calls() -> impl Strategy<Value = Vec<Call>> {
    let call = (0_u8..78, [0_usize..9999, 0_usize..9999], proptest::array::uniform7(number()));
    proptest::collection::vec(call, 1..50)
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn random_calls_keep_the_simulation_sound(calls in proptest::collection::vec((0_u8..68, [0_usize..9999, 0_usize..9999], proptest::array::uniform7(number())), 1..90)) {
        let expected = replay(&calls, Simd::Scalar);
        for (threads, simd) in (1..).zip(Simd::available().skip(1)) {
            prop_assert_eq!(on_threads(threads, || replay(&calls, simd)), expected, "{}", simd);
        }
    }

    #[test]
    fn a_restore_and_the_same_calls_give_the_same_bits_entities_and_events(before in calls(), after in calls(), detour in calls()) {
        let mut sim = Sim::builder().max_bubbles(1500).build().unwrap();
        sim.register::<Score>().hashed();
        let (mut known, mut snapshot) = (vec![body(&mut sim, Vec3::ZERO, Vec3::X)], Snapshot::new());
        perform(&mut sim, &mut known, &before);
        sim.snapshot(&mut snapshot).unwrap();
        let expected = perform(&mut sim, &mut known.clone(), &after);
        sim.restore(&snapshot).unwrap();
        perform(&mut sim, &mut known.clone(), &detour);
        sim.restore(&snapshot).unwrap();
        sim.set_simd(Simd::Scalar).unwrap();
        prop_assert_eq!(on_threads(3, || perform(&mut sim, &mut known, &after)), expected);
    }

    #[test]
    fn random_rollbacks_of_gameplay_keep_the_simulation_sound(before in calls(), after in calls(), detour in calls()) {
        let mut sim = Sim::builder().max_bubbles(1500).build().unwrap();
        sim.register::<Score>().hashed();
        let (mut known, mut snapshot) = (vec![body(&mut sim, Vec3::ZERO, Vec3::X)], Snapshot::new());
        perform(&mut sim, &mut known, &before);
        sim.snapshot_gameplay(&mut snapshot).unwrap();
        perform(&mut sim, &mut known, &detour);
        // Only clearing the world can give a camera the id of something in the snapshot.
        if sim.restore(&snapshot).is_err() {
            prop_assert!(detour.iter().any(|call| call.0 == 19));
        }
        perform(&mut sim, &mut known, &after);
        sim.step(FRAME).unwrap();
        let emitters = sim.world().query::<&IsEmitter>().iter().count();
        prop_assert_eq!(sim.stats().fields, sim.world().query::<&IsField>().iter().count());
        prop_assert_eq!((sim.stats().emitters, sim.emitters().count()), (emitters, emitters));
        prop_assert!(sim.emitters().all(|emitter| sim.world().contains(emitter.parent)));
    }

    #[test]
    fn any_packing_agrees_with_the_list_of_bubbles(calls in calls(), fraction in 0.0_f32..=1.0, budget in 0_usize..400) {
        let mut sim = Sim::builder().max_bubbles(1500).build().unwrap();
        let mut known = vec![body(&mut sim, Vec3::ZERO, Vec3::X)];
        perform(&mut sim, &mut known, &calls);
        let (before, mut packed) = (sim.checksum(), Vec::<RichBubbleInstance>::new());
        sim.pack(&PackOptions::all(), &mut packed).unwrap();
        prop_assert_eq!(packed.len(), sim.bubbles().count());
        for view in sim.cameras().filter_map(|camera| sim.viewpoint_between(camera, 1.5, fraction).ok()) {
            let options = PackOptions::view(view).between(fraction).budget(budget);
            let plain = sim.pack(&options, &mut packed).unwrap();
            let mut sorted = vec![RichBubbleInstance::default(); plain.written];
            prop_assert_eq!(sim.pack_into(&options.far_to_near(true), &mut sorted).unwrap().written, plain.written);
            prop_assert!(plain.written <= budget.min(plain.in_view));
            let [mut packed, mut sorted] = [&packed, &sorted].map(|list| list.iter().map(|at| at.position.map(f32::to_bits)).collect::<Vec<_>>());
            packed.sort_unstable();
            sorted.sort_unstable();
            prop_assert_eq!(packed, sorted);
        }
        let poses = known.iter().filter_map(|&entity| sim.pose_between(entity, fraction).ok());
        prop_assert!(poses.into_iter().all(|pose| pose.position.is_finite()));
        prop_assert_eq!(sim.checksum(), before);
    }

    #[cfg(feature = "save")]
    #[test]
    fn a_run_that_is_resumed_at_random_packs_the_same_bubbles_among_solids(
        contact in 0_usize..4,
        [speed, spread, bounce, turbulence] in proptest::array::uniform4(0.0_f32..1.0),
        frames in proptest::collection::vec((0.0_f64..0.08, 0.0_f32..=1.0, any::<bool>()), 10..40),
    ) {
        let mut original = sim_in(Water::default().turbulence(turbulence.max(0.5) - 0.5));
        let rock = Body::default().solid(Solid::Sphere { radius: 1.0 }).velocity(Vec3::X * spread);
        let rock = original.add_body(rock).unwrap();
        let lid = Solid::Box { half_extents: Vec3::new(2.0, 0.5, 2.0) };
        original.add_body(Body::new(Pose::at([0.0, 2.5, 0.0])).solid(lid).spin(Vec3::Y)).unwrap();
        let contacts = [Contact::Slide, Contact::Bounce, Contact::Pop, Contact::Pass, Contact::Stick];
        let spray = Emitter::new(300.0).speed(4.0 + 6.0 * speed).spread(3.0 * spread).damping(0.0);
        let spray = spray.acceleration([0.0, -12.0, 0.0]).lifetime(0.7).lifetime_spread(0.3);
        original.add_emitter(rock, spray.on_contact(contacts[contact]).bounce(bounce)).unwrap();
        let mut resumed = Sim::new();
        resumed.resume(&original.save().unwrap()).unwrap();
        for (seconds, fraction, resumes) in frames {
            original.step(seconds).and(resumed.step(seconds)).unwrap();
            if resumes {
                let contents = resumed.save().unwrap();
                resumed = Sim::new();
                resumed.resume(&contents).unwrap();
            }
            let [expected, found] = [&original, &resumed].map(|sim| {
                let mut packed = Vec::<RichBubbleInstance>::new();
                sim.pack(&PackOptions::all().between(fraction), &mut packed).map(|_| packed).unwrap()
            });
            prop_assert!(expected == found, "at {} s", original.time());
        }
    }

    #[cfg(feature = "save")]
    #[test]
    fn a_save_at_any_moment_goes_on_as_the_original_does(before in calls(), after in calls()) {
        let [mut sim, mut resumed] = [(); 2].map(|()| Sim::builder().max_bubbles(1500).build().unwrap());
        sim.register::<Score>().hashed().saved("score");
        resumed.register::<Score>().hashed().saved("score");
        let mut known = vec![body(&mut sim, Vec3::ZERO, Vec3::X)];
        perform(&mut sim, &mut known, &before);
        resumed.resume(&sim.save().unwrap()).unwrap();
        prop_assert_eq!(perform(&mut resumed, &mut known.clone(), &after), perform(&mut sim, &mut known, &after));
    }
}
