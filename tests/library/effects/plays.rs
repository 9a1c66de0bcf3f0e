//! Effects: defined in a file, and played by name.

use wakeline::glam::Vec3;
use wakeline::*;

use crate::support::*;

const FILE: &str = "
[[effect]]
name = 'boom'
jolt = 2
emitters = [{ burst = 500 }, { burst = 20, start = 0.5 }, { rate = 100, start = 0.2, duration = 0.6 }]
fields = [{ kind = 'sink', strength = -8, start = 0, duration = 0.3 }]

[[effect]]
name = 'leak'
emitters = [{ rate = 60, acceleration = [0, 0, 0], lifetime = 99 }]
";

fn with_effects() -> Sim {
    let mut sim = Sim::new();
    sim.add_effects(&EffectLibrary::parse(FILE).unwrap()).unwrap();
    sim
}

fn born(sim: &Sim) -> u64 {
    sim.stats().bubbles.born
}

#[test]
fn an_effect_plays_each_part_in_its_window_and_removes_itself() {
    let mut sim = with_effects();
    let play = sim.play("boom", Pose::at([5.0, 0.0, 0.0])).unwrap();
    for (seconds, expected, is_playing) in
        [(0.1, 500, true), (0.3, 520, true), (0.3, 570, true), (0.2, 580, false)]
    {
        run(&mut sim, seconds, 60.0);
        assert_eq!((born(&sim), sim.is_playing(play)), (expected, is_playing));
    }
    assert!(sim.bubbles().all(|bubble| bubble.position.x == 5.0));
    run(&mut sim, 9.0, 10.0);
    assert_eq!(
        (sim.stats().effects, sim.stats().bubble_styles, sim.stats().bubble_pages),
        (0, 0, 0)
    );
}

#[test]
fn the_field_of_an_effect_acts_only_in_its_window() {
    let mut sim = Sim::new();
    let jet = Field::new(FieldKind::Jet).strength(3.0).range(1e4);
    sim.add_effect("gust", Effect::new().field(jet, 0.21, 0.5)).unwrap();
    sim.burst_at(Pose::default(), &inert(0.0).damping(1000.0), 1).unwrap();
    sim.play("gust", Pose::default()).unwrap();
    for (seconds, height) in [(0.2, 0.0), (1.0, 1.5), (1.0, 1.5)] {
        run(&mut sim, seconds, 60.0);
        assert_near(sim.bubbles().next().unwrap().position, [0.0, height, 0.0], 1e-3);
    }
}

#[test]
fn an_effect_follows_its_entity_leaves_nothing_along_a_teleport_and_stops_with_it() {
    let mut sim = with_effects();
    let diver = body(&mut sim, Vec3::ZERO, Vec3::X);
    let play = sim.play_on("leak", diver).unwrap();
    run(&mut sim, 1.0, 10.0);
    sim.teleport(diver, Pose::at([1.0, 50.0, 0.0])).unwrap();
    run(&mut sim, 1.0, 10.0);
    for bubble in sim.bubbles() {
        let height = if bubble.age < 0.999 { 50.0 } else { 0.0 };
        assert_near(bubble.position, [2.0 - bubble.age, height, 0.0], 1e-3);
    }
    sim.play_on("boom", diver).unwrap();
    sim.despawn(diver).unwrap();
    run(&mut sim, 1.0, 10.0);
    assert_eq!((born(&sim), sim.is_playing(play), sim.stats().effects), (120 + 500, false, 0));
}

#[test]
fn an_effect_can_be_stopped_and_a_reload_changes_only_the_next_play() {
    let mut sim = with_effects();
    let old = sim.play("leak", Pose::default()).unwrap();
    sim.add_effects(&EffectLibrary::parse(FILE.replace("rate = 60", "rate = 600")).unwrap())
        .unwrap();
    run(&mut sim, 1.0, 60.0);
    assert_eq!(born(&sim), 60);
    sim.stop(old);
    sim.play("leak", Pose::default()).unwrap();
    run(&mut sim, 1.0, 60.0);
    assert_eq!((sim.stats().bubbles.alive, sim.is_playing(old)), (660, false));
}

#[test]
fn effects_change_no_gameplay_checksum_and_take_no_id() {
    let [plain, showy] = [false, true].map(|is_showy| {
        let mut sim = with_effects();
        let hull = sim.add_submarine(Submarine::default()).unwrap();
        let torpedo = Torpedo::default().launcher(hull);
        if is_showy {
            sim.play("boom", Pose::default()).and(sim.play_on("leak", hull)).unwrap();
        }
        sim.launch(if is_showy { torpedo.explosion_effect("boom") } else { torpedo }).unwrap();
        let mine = sim.add_body(Body::new(Pose::at([0.0, 0.0, -9.0])).radius(1.0)).unwrap();
        let before = sim.checksums().gameplay;
        assert_eq!(count(&run(&mut sim, 3.0, 60.0), "hit"), 1);
        (before, sim.checksums().gameplay, mine, sim.world_mut().spawn(()))
    });
    assert_eq!(plain, showy);
}

#[test]
fn an_explosion_that_is_an_effect_has_no_other_burst_and_starts_at_the_hit() {
    let mut stage = start(&format!(
        "body = [{{ position = [0, 0, -11], radius = 1 }}]
         torpedo = [{{ velocity = [0, 0, -20], thrust = 0, trail = {{ rate = 0 }}, explosion = 'boom' }}]\n{FILE}"
    ));
    stage.step(0.6).unwrap();
    assert_eq!(born(stage.sim()), 500);
    for bubble in stage.sim().bubbles() {
        assert_close(bubble.age, 0.1, 1e-4);
        assert_close(bubble.position.z, -10.0, 1e-3);
    }
    run_stage(&mut stage, 1.0, 60.0);
    assert_eq!(born(stage.sim()), 580);
}

#[test]
fn the_jolt_of_an_effect_shakes_a_camera() {
    let mut sim = with_effects();
    let camera = sim.add_camera(Camera::fixed(Pose::at([0.0, 0.0, 5.0])).shake(1.0)).unwrap();
    let mut shake_after = |name: &str| {
        sim.play(name, Pose::default()).unwrap();
        run(&mut sim, 0.1, 50.0);
        sim.viewpoint(camera, 1.0).unwrap().pose.position.distance([0.0, 0.0, 5.0].into())
    };
    assert_eq!(shake_after("leak"), 0.0);
    assert!(shake_after("boom") > 0.05);
}

#[test]
fn a_scene_plays_effects_at_places_and_on_each_copy_of_a_thing() {
    let mut stage = start(&format!(
        "body = [{{ name = 'v', count = 3, spacing = [1, 0, 0] }}]
         action = [{{ at = 1, do = 'play', effect = 'leak', on = 'v' }}, {{ at = 1, do = 'play', effect = 'leak', position = [7, 0, 0] }}]\n{FILE}"
    ));
    run_stage(&mut stage, 2.0, 60.0);
    let at = |x: f32| stage.sim().bubbles().filter(|bubble| bubble.position.x == x).count();
    assert_eq!([0.0, 1.0, 2.0, 7.0].map(at), [60; 4]);
}

#[test]
fn a_held_count_scales_an_effect_up_only_if_no_emitter_is_on() {
    let played = "action = [{ at = 0, do = 'play', effect = 'fizz', position = [9, 0, 0] }]
                  effect = [{ name = 'fizz', emitters = [{ rate = 100, lifetime = 2 }] }]";
    let emitter = "body = [{ name = 'v' }]\nemitter = [{ on = 'v', rate = 100, lifetime = 2 }]";
    for (text, of_effect) in
        [(played.to_owned(), 50_000.0), (format!("{played}\n{emitter}"), 200.0)]
    {
        let stage = play(&Scene::parse(text).unwrap(), Load::default().bubbles(50_000), 4.0);
        assert_close(stage.sim().stats().bubbles.alive as f64, 50_000.0, 1000.0);
        let found = stage.sim().bubbles().filter(|bubble| bubble.position.x == 9.0).count();
        assert_close(found as f64, of_effect, 0.02 * of_effect);
    }
}

#[test]
fn an_unknown_name_gets_the_nearest_and_changes_nothing() {
    let mut sim = with_effects();
    let before = sim.checksum();
    let errors = [
        sim.play("bom", Pose::default()).unwrap_err(),
        sim.launch(Torpedo::default().explosion_effect("bom")).unwrap_err(),
        sim.add_submarine(Submarine::default().torpedo(Torpedo::default().explosion_effect("bom")))
            .unwrap_err(),
    ];
    assert!(
        errors.iter().all(|error| error.to_string().contains("did you mean `boom`")),
        "{errors:?}"
    );
    assert_eq!(sim.checksum(), before);
    for (table, nearest) in [
        ("[[action]]\nat = 0\ndo = 'play'\neffect = 'bom'", "boom"),
        ("[[submarine]]\n[submarine.torpedo]\n\nexplosion = 'torpedo-hit'", "torpedo_hit"),
    ] {
        let error = Scene::parse(format!("{table}\n{FILE}")).unwrap_err();
        assert!(
            error.line() == Some(4)
                && error.to_string().contains(&format!("did you mean `{nearest}`")),
            "{error}"
        );
    }
}

#[test]
fn a_bad_effect_is_refused_on_its_line() {
    let many = format!("name = 'a'\nemitters = [{}]", "{ burst = 1 },".repeat(65));
    for (keys, line, words) in [
        ("emitters = [{ burst = 1 }]", 1, "`name` is missing"),
        ("name = 'a'\nemitters = [{ count = 16 }]", 3, "use `burst`"),
        ("name = 'a'\nemitters = [{ on = 'v' }]", 3, "`on` is not a key"),
        ("name = 'a'\nfields = [{ kind = 'jet', start = -1 }]", 3, "`start` must be from 0"),
        ("name = 'a'\njolt = -1", 3, "`jolt` must be from 0"),
        ("name = 'a'\n[[effect]]\nname = 'a'", 4, "a duplicate"),
        ("name = 'a'\nemitters = [{ tile = 256 }]", 3, "0 to 255"),
        ("name = 'a'\nemitters = [{ wrap = 0 }]", 3, "`wrap` must be from 0.001"),
        (&many, 1, "the limit is 64"),
    ] {
        let error = EffectLibrary::parse(format!("[[effect]]\n{keys}")).unwrap_err();
        assert!(error.line() == Some(line) && error.to_string().contains(words), "{error}");
    }
}

#[test]
fn keys_that_do_nothing_get_a_warning_that_names_what_was_meant() {
    for (keys, key, meant) in [
        ("children = { rate = 5 }", "rate", "count"),
        ("children = { period = 1, duration = 1 }", "period", "count"),
        ("cone_degrees = 30", "cone_degrees", "speed"),
        ("size = 3", "size", "shape"),
        ("count = 16", "count", "burst"),
        ("radius_power = 2", "radius_power", "radius_spread"),
    ] {
        let scene =
            Scene::parse(format!("body = [{{ name = 'v' }}]\n[[emitter]]\non = 'v'\n{keys}"))
                .unwrap();
        let is_it = |warning: &SceneError| {
            let text = warning.to_string();
            text.starts_with(&format!("line 4: `{key}`")) && text.contains(&format!("`{meant}`"))
        };
        assert!(scene.warnings().iter().any(is_it), "{:?}", scene.warnings());
    }
    assert!(Scene::parse("# nothing").unwrap().warnings()[0].to_string().contains("empty"));
    for text in Scene::built_in().map(|(_, text)| text).chain([EffectLibrary::BUILT_IN_FILE]) {
        assert_eq!(Scene::parse(text).unwrap().warnings(), []);
    }
    let error = Scene::parse("camera = [{ view = 'fixed', bounds = [[0, 0, 0], [1, inf, 1]] }]")
        .unwrap_err();
    assert!(error.to_string().contains("`bounds` must be a finite number, not inf"), "{error}");
}
