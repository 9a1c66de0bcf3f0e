use wakeline::glam::Vec3;
use wakeline::{Camera, Emitter, Load, Pose, Scene, Sim, Stage, Submarine, Torpedo, View, Water};

use crate::support::*;

#[test]
fn a_file_and_the_same_calls_give_one_checksum() {
    let mut stage = start(
        "seed = 3
         water = { turbulence = 0.5, seabed = -9 }
         submarine = [{ name = 's', speed = 7, torpedo = { thrust = 9 }, hardpoints = [{ offset = [0, -1, 0] }] }]
         emitter = [{ on = 's', rate = 70, spread = 1, color = '#ff000033' }]
         camera = [{ target = 's', view = 'trail', delay = 0.5 }]
         action = [{ at = 0, do = 'fire', on = 's' }]",
    );
    let mut sim = Sim::builder()
        .seed(3)
        .water(Water::default().turbulence(0.5).seabed(-9.0))
        .build()
        .unwrap();
    let submarine = Submarine::default()
        .speed(7.0)
        .torpedo(Torpedo::default().thrust(9.0))
        .hardpoints([Pose::at([0.0, -1.0, 0.0])]);
    let submarine = sim.add_submarine(submarine).unwrap();
    sim.add_emitter(submarine, Emitter::new(70.0).spread(1.0).color([1.0, 0.0, 0.0, 0.2])).unwrap();
    sim.add_camera(Camera::chase(submarine).view(View::Trail).delay(0.5)).unwrap();
    sim.fire(submarine).unwrap();
    (0..90).for_each(|_| stage.step(FRAME).and(sim.step(FRAME)).unwrap());
    assert_eq!(stage.sim().checksum(), sim.checksum());
}

#[test]
fn actions_run_before_the_first_step_that_starts_at_their_time_and_ties_in_file_order() {
    let mut stage = start(
        "body = [{ name = 'b', velocity = [1, 0, 0] }]
         action = [
             { at = 1.0000005, do = 'teleport', on = 'b', position = [0, 5, 0] },
             { at = 1.0000005, do = 'shift_origin', by = [0, 1, 0] },
             { at = 0.25, do = 'teleport', on = 'b', position = [0, 0, 7] },
             { at = 2.1, do = 'despawn', on = 'b' },
             { at = 2.2, do = 'teleport', on = 'b', position = [0, 0, 0] },
         ]",
    );
    for expected in
        [[0.5, 0.0, 0.0], [0.5, 0.0, 7.0], [0.5, 4.0, 0.0], [1.0, 4.0, 0.0], [1.5, 4.0, 0.0]]
    {
        stage.step(0.5).unwrap();
        assert_eq!(place(&stage, "b"), Vec3::from(expected));
    }
    stage.step(0.5).unwrap();
    assert_eq!(stage.sim().world().len(), 0);
}

#[test]
fn steering_is_held_until_changed_and_emitters_and_cameras_obey() {
    let mut stage = start(
        "submarine = [{ name = 's', wake = { rate = 0 } }]
         emitter = [{ name = 'e', on = 's', rate = 10 }]
         camera = [{ name = 'c', target = 's', position = [90, 0, 0], stiffness = 0 }]
         action = [
             { at = 0, do = 'steer', on = 's', yaw = 1, throttle = 1 },
             { at = 1, do = 'steer', on = 's', throttle = 0 },
             { at = 1, do = 'set_rate', on = 'e', rate = 100 },
             { at = 1, do = 'burst', on = 'e', count = 7 },
             { at = 2, do = 'set_camera', on = 'c', view = 'first_person' },
             { at = 2, do = 'reset', on = 'c' },
         ]",
    );
    [1.0, 1.0, 0.0].into_iter().for_each(|step| stage.step(step).unwrap());
    let state = stage.sim().submarines().next().unwrap();
    assert_close(state.speed, 7.0, 1e-5);
    assert_close(state.pose.angles().heading, 1.0, 1e-5);
    assert_eq!((stage.sim().stats().bubbles.born, place(&stage, "c")), (117, place(&stage, "s")));
}

#[test]
fn a_fleet_of_5000_is_a_few_lines() {
    let stage = start(
        "submarine = [{ name = 'fleet', count = 5000, scatter = [400, 10, 400], heading_spread = 1, pilot = 'auto' }]
         body = [{ name = 'mast', on = 'fleet#2', count = 3, position = [0, 1, 0], spacing = [0, 2, 0] }]
         emitter = [{ on = 'fleet', count = 2 }]",
    );
    let sim = stage.sim();
    assert_eq!(
        (sim.stats().submarines, sim.stats().emitters, stage.names().count()),
        (5000, 25_000, 5003)
    );
    assert!(sim.submarines().all(|state| state.pose.position.abs().max_element() <= 400.0
        && state.pose.angles().heading.abs() <= 1.001));
    assert_close(
        sim.submarines().filter(|state| state.pose.position.x > 200.0).count() as f64,
        1250.0,
        120.0,
    );
    assert_near(place(&stage, "mast#3") - place(&stage, "fleet#2"), [0.0, 5.0, 0.0], 1e-5);
}

#[test]
fn loads_hold_their_counts_within_2_percent() {
    let own = Scene::parse(
        "max_bubbles = 10
         water = { surface = 3 }
         submarine = [{ name = 's', torpedo = { lifetime = 2 } }]
         body = [{ position = [0, 0, -30], radius = 9 }]
         emitter = [{ on = 's', rate = 1, acceleration = [0, 9, 0], lifetime = 2, lifetime_spread = 2 }]
         camera = [{ target = 's' }, { view = 'fixed' }]",
    );
    let all = Load::default().bubbles(20_000).torpedoes(77).cameras(33);
    let scenes = [
        (own.unwrap(), all),
        (built_in("aqua"), all),
        (built_in("aqua"), Load::default().bubbles(1000).torpedoes(0).cameras(0)),
        (built_in("aqua"), Load::default().bubbles(0).torpedoes(2000).cameras(1)),
        (built_in("fountain"), all.torpedoes(0).cameras(0)),
        (built_in("salvo"), all.cameras(0)),
        (built_in("escort"), all.torpedoes(0)),
    ];
    for (scene, load) in scenes {
        let mut stage = play(&scene, load, scene.estimate(load).unwrap().settling_time);
        for _ in 0..1200 {
            stage.step(FRAME).unwrap();
            let (stats, bubbles) = (stage.sim().stats(), load.bubbles.unwrap() as f64);
            assert_close(stats.bubbles.alive as f64, bubbles, 0.02 * bubbles);
            assert_eq!(
                (Some(stats.torpedoes), Some(stats.cameras)),
                (load.torpedoes, load.cameras)
            );
        }
    }
}

#[test]
fn loads_change_while_running() {
    for name in ["aqua", "salvo", "escort"] {
        let mut stage = play(&built_in(name), Load::default(), 0.1);
        for count in [40, 3, 0, 90] {
            let (torpedoes, cameras) =
                (if name == "escort" { 0 } else { count }, if name == "salvo" { 0 } else { count });
            stage.set_load(Load::default().torpedoes(torpedoes).cameras(cameras)).unwrap();
            (0..10).for_each(|_| stage.step(0.5).unwrap());
            assert_eq!(
                (stage.sim().stats().torpedoes, stage.sim().stats().cameras),
                (torpedoes, cameras),
                "{name}"
            );
        }
    }
}

#[test]
fn the_built_in_scenes_are_as_documented() {
    let before =
        play(&built_in("fountain"), Load::default().bubbles(240_000), 6.0).sim().stats().bubbles;
    let after =
        play(&built_in("fountain"), Load::default().bubbles(240_000), 6.5).sim().stats().bubbles;
    assert_close((after.born - before.born) as f64 / 30.0, 1000.0, 1.0);

    let salvo = play(&built_in("salvo"), Load::default().torpedoes(900).bubbles(0), 10.0);
    assert_eq!(salvo.sim().stats().emitters, 0);
    assert_close(
        salvo.sim().torpedoes().filter(|torpedo| torpedo.age < 10.0).count() as f64,
        300.0,
        5.0,
    );

    let escort = play(&built_in("escort"), Load::default().cameras(50), 1.0);
    let targets =
        escort.sim().cameras().map(|camera| escort.sim().camera(camera).unwrap().get_target());
    assert_eq!(
        (targets.collect::<std::collections::HashSet<_>>().len(), escort.sim().world().len()),
        (50, 100)
    );
}

#[test]
fn asking_for_what_a_scene_lacks_is_refused_by_name() {
    let (empty, none) =
        (Scene::parse("").unwrap(), Load::default().bubbles(0).torpedoes(0).cameras(0));
    assert!(Stage::new(&empty, none).is_ok());
    for (field, load) in [
        ("bubbles", none.bubbles(1)),
        ("torpedoes", none.torpedoes(1)),
        ("cameras", none.cameras(1)),
    ] {
        assert!(
            Stage::new(&empty, load)
                .unwrap_err()
                .to_string()
                .starts_with(&format!("`{field}` must be 0"))
        );
    }
}

#[test]
fn files_as_people_save_them_give_one_checksum() {
    let clean = "max_bubbles = 5000\n[[body]]\nname = \"ø\"\nvelocity = [2.0, 0.0, 0.0]\n[[emitter]]\non = \"ø\"\nrate = 20.0\n[[camera]]\ntarget = \"ø\"\nview = \"first_person\"\n";
    let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
    };
    let variants = [
        marked.clone().into_bytes(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        format!("\u{feff}{marked}").into_bytes(),
        clean.replace(".0", "").replace("5000", "5e3").into_bytes(),
        clean.replace("first_person", "First-Person").into_bytes(),
    ];
    let checksum =
        |bytes: &[u8]| play(&Scene::parse(bytes).unwrap(), Load::default(), 0.5).sim().checksum();
    variants.iter().for_each(|variant| assert_eq!(checksum(variant), checksum(clean.as_bytes())));
}

#[test]
fn a_count_held_by_the_file_lifts_max_bubbles_as_a_flag_does() {
    let text = "max_bubbles = 10\n[hold]\nbubbles = 1000\n[[body]]\nname = 'a'\n\
                [[emitter]]\non = 'a'\nrate = 20.0\nlifetime = 1.0\n";
    let mut stage = start(text);
    (0..240).for_each(|_| stage.step(1.0 / 60.0).unwrap());
    assert!(stage.sim().stats().bubbles.alive.abs_diff(1000) <= 20);
}

#[test]
fn held_torpedoes_spread_through_the_water() {
    let stage = play(&built_in("aqua"), Load::default().torpedoes(3000).bubbles(0), 12.0);
    let hulls: Vec<_> = stage.sim().submarines().map(|submarine| submarine.pose.position).collect();
    let places: Vec<_> = stage.sim().torpedoes().map(|torpedo| torpedo.pose.position).collect();
    let by_a_hull =
        places.iter().filter(|place| hulls.iter().any(|hull| hull.distance(**place) < 6.0));
    assert!(by_a_hull.count() < 60);
    let dunes = stage.sim().terrain().unwrap();
    assert!(
        places.iter().all(|place| (dunes.height_at(place.x, place.z)..=0.5).contains(&place.y))
    );
}

#[test]
fn the_cameras_that_a_load_adds_stand_apart_and_the_scenes_own_stay_put() {
    let [few, many] = [2, 200]
        .map(|count| play(&built_in("aqua"), Load::default().cameras(count).bubbles(0), 2.0));
    let pose_of = |stage: &Stage, name| stage.sim().pose(stage.entity(name).unwrap()).unwrap();
    assert!(["chase", "consort"].iter().all(|name| pose_of(&few, name) == pose_of(&many, name)));
    let cell = |camera| many.sim().pose(camera).unwrap().position.as_ivec3();
    let cells: std::collections::HashSet<_> = many.sim().cameras().map(cell).collect();
    assert!(cells.len() > 180, "{}", cells.len());
}

#[test]
fn what_is_made_after_a_shift_of_origin_is_made_in_the_new_coordinates() {
    let mut stage = start(
        "torpedo = [{ replace = true, lifetime = 1, thrust = 0 }]
         body = [{ count = 'cameras' }]
         camera = [{ view = 'fixed' }]
         action = [{ at = 0.1, do = 'shift_origin', by = [1000, 0, 0] }]",
    );
    (0..90).for_each(|_| stage.step(FRAME).unwrap());
    stage.set_load(Load::default().torpedoes(3).cameras(3)).unwrap();
    let mut poses = stage.sim().world().query::<&Pose>();
    assert_eq!(poses.iter().map(|pose| pose.position.x).collect::<Vec<_>>(), [-1000.0; 9]);
}

#[test]
fn a_held_count_recovers_from_whatever_took_from_it() {
    let text = "torpedo = [{ name = 't', count = 100, lifetime = 2 }]
                camera = [{ name = 'c', view = 'fixed', count = 2 }]
                action = [{ at = 1, do = 'despawn', on = 't#1' }, { at = 1, do = 'despawn', on = 'c#1' }]";
    let held = play(&Scene::parse(text).unwrap(), Load::default().torpedoes(10).cameras(2), 5.0);
    assert_eq!((held.sim().stats().torpedoes, held.sim().stats().cameras), (10, 2));

    let mut spent = play(&Scene::parse(text).unwrap(), Load::default(), 3.0);
    assert_eq!(spent.sim().stats().torpedoes, 0);
    spent.set_load(Load::default().torpedoes(150)).unwrap();
    assert_eq!(spent.sim().stats().torpedoes, 150);
}

#[test]
fn the_greatest_velocity_is_accepted_however_it_is_turned() {
    let mut stage = start(
        "body = [{ name = 'b', velocity = [1e6, 0, 0] },
                 { count = 50, velocity = [1e6, 0, 1e6], heading_spread = 3 }]
         torpedo = [{ count = 50, velocity = [1e6, 0, 1e6], heading_spread = 3 }]",
    );
    stage.step(0.5).unwrap();
    assert_eq!(place(&stage, "b").x, 5e5);
}

#[test]
fn the_recipes_in_the_manual_make_what_they_say() {
    let manual = include_str!("../../../docs/scenes.md");
    let blocks = manual.split_once("## Recipes").unwrap().1.split("```toml").skip(1);
    let [ring, whirlpool, propeller] = blocks
        .map(|block| {
            let mut stage = start(block.split_once("```").unwrap().0);
            run_stage(&mut stage, 1.5, 60.0);
            youngest_first(stage.sim())
        })
        .collect::<Vec<_>>()
        .try_into()
        .unwrap();
    assert_eq!([ring.len(), whirlpool.len()], [1000, 3000]);
    // Three tips go at 13 m/s, from 5 forward and 12 round, with 60 a metre. The wake has 300 a second.
    assert_close(propeller.len() as f32, 1.5 * (3.0 * 13.0 * 60.0 + 300.0), 6.0);
    // A speed v under a damping k carries a bubble v (1 − exp(−k t)) / k.
    let carried = |speed: f32, damping: f32, age: f32| speed * -(-damping * age).exp_m1() / damping;
    for bubble in ring {
        let radius = 1.0 + carried(1.0, 1.5, bubble.age);
        assert_close(bubble.position.with_y(0.0).length(), radius.into(), 1e-3);
    }
    assert!(whirlpool[1000..].iter().all(|at| at.position.cross(at.velocity).y > 0.0));
    let tips = propeller.iter().filter(|bubble| {
        bubble.age < 0.1 && (bubble.position.with_z(0.0).length() - 0.6).abs() < 0.02
    });
    assert!(tips.count() as f32 >= 0.1 * 3.0 * 13.0 * 60.0 - 3.0);
}

#[test]
fn a_scene_has_not_settled_before_its_late_emitters_have_filled_the_water() {
    let text = "body = [{ name = 'b' }]\nemitter = [{ on = 'b', rate = 100, start = 20 }]";
    let (scene, load) = (Scene::parse(text).unwrap(), Load::default());
    let stage = play(&scene, load, scene.estimate(load).unwrap().settling_time);
    assert_close(stage.sim().stats().bubbles.alive as f64, 400.0, 1.0);
}
