//! Random scene files: each is refused on one of its lines, or runs soundly to one checksum.

use std::collections::HashSet;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use wakeline::*;

use crate::strategies::{config, number};
use crate::support::*;

/// What the random tables name.
const CAST: &str = "max_bubbles = 3000
[[body]]\nname = 'a'\nradius = 1\nvelocity = [1, 0, 0]
[[submarine]]\nname = 's'\nposition = [0, 0, 6]
[[torpedo]]\nname = 't'\nposition = [0, 0, 3]
[[emitter]]\nname = 'e'\non = 'a'\nrate = 300
[[field]]\nname = 'f'\non = 'a'\nkind = 'jet'
[[camera]]\nname = 'c'\ntarget = 's'
[[camera]]\nname = 'd'\ntarget = 't'
";

/// Keys, between semicolons. `$` stands for a number, `@` for three, and `|` parts the choices.
const EMITTER: &str = "rate = $; spread = $; lifetime = $; fade = $; damping = $; inherit = $; \
    radius = $; offset = @; velocity = @; acceleration = @; glow = $; size = $|@; speed = $; \
    shape = 'line'|'box'|'ring'|'disc'|'sphere'|'ball'; speed_spread = $; direction = @; \
    cone_degrees = $|180; outward = $; per_metre = $; start = $; duration = $; \
    period = $\nduration = 0.2; radius_curve = [[0, $], [$, 2]]; rise = 'physical'; \
    color_curve = [[0, '#f80'], [$, [$, 0, 1]]]; on_contact = 'bounce'|'pop'|'pass'|'stick'; bounce = $; \
    children = { count = 2, lifetime = $, speed = $ }; burst = 1|40; prewarm = true; wrap = $|@; \
    wobble = $; radius_power = $\nradius_spread = 1; look = 'puff'|'mote'|'spark'; tile = 3";
const FLIGHT: &str = "thrust = $; max_speed = $; lifetime = $; turn_rate = $; aim_ahead = $; \
    guidance = 'homing'; seeker_range = $; seeker_degrees = $|180; team = 1|2; fuse = $; \
    arm_after = $; reacquire = true; explosion = { shape = 'ball', size = $, speed = $ }|'torpedo_hit'";
const HULL: &str = "radius = $; position = @; team = 1|2; signature = $; \
    solid = { sphere = $ }|{ capsule = [$, $] }|{ box = @ }";
const CAMERA: &str = "mass = $; stiffness = $; damping = $; range = $; orbit_rate = $; near = $; \
    look_at = @; position = @; look_ahead = $; turn_rate = $; dead_zone = $; avoid = $; shake = $; \
    upright = true; soft_bounds = $\nbounds = [[-4, -4, -4], [4, 4, 4]]; view = 'orbit'|'trail'|'first_person'";

/// The start of a table, and the keys that may follow.
const TABLES: &[(&str, &[&str])] = &[
    ("[[body]]", &[HULL, "heading_spread = $; velocity = @; scatter = @; forward = @; spin = @"]),
    (
        "[[submarine]]\npilot = 'auto'",
        &[
            HULL,
            "ammunition = 0|2",
            "speed = $; roam = $; reload = $; fire_interval = $; min_flow = $; up = @; spacing = @",
        ],
    ),
    ("[[submarine]]\npilot = 'auto'\nfire_interval = 0.3\n[submarine.torpedo]", &[FLIGHT]),
    (
        "[[torpedo]]\ncount = 20\nreplace = true",
        &[FLIGHT, "velocity = @; scatter = @; sight_offset = @; target = 'a'|'s'|'c'"],
    ),
    ("[[emitter]]\non = 'a'", &[EMITTER]),
    ("[[body]]\non = 's'", &[HULL, "spin = @"]),
    ("[[action]]\nat = 0.1\ndo = 'play'\neffect = 'vent'", &["on = 'a'|'t'|'c'|'e'; position = @"]),
    (
        "[[action]]\nat = 0\ndo = 'play'\neffect = 'x'\non = 't'\n[[effect]]\nname = 'x'\n[[effect.emitters]]",
        &[EMITTER],
    ),
    ("[[torpedo]]\nposition = [0, 0, 2]\n[torpedo.trail]", &[EMITTER]),
    ("[[field]]\non = 's'\nkind = 'vortex'", &["strength = $; range = $; offset = @"]),
    ("[[field]]\non = 't'\nkind = 'sink'", &["strength = $; range = $; offset = @"]),
    ("[[camera]]\ntarget = 'a'", &[CAMERA]),
    ("[water]\nseabed = -1", &["solid_seabed = true; turbulence = $; surface = $; current = @"]),
    ("[[action]]\nat = 0.1\ndo = 'teleport'\non = 'a'\nposition = [1, 2, 3]", &["forward = @"]),
    ("[terrain]\nsize = [30, 20]\nheights = [[-3, 1, -2], [0, -4, 2]]", &["position = @"]),
    ("[terrain]\nsize = [30, 20]\nnoise = { samples = 9 }", &["position = @; height = $"]),
    (
        "[terrain]\nsize = [30, 20]\nposition = [0, -8, 0]\n[terrain.noise]\nsamples = 17",
        &["wavelength = $; canyon = { width = $, bend = $, period = $ }"],
    ),
    (
        "[[action]]\nat = 0\ndo = 'play'\neffect = 'y'\n[[effect]]\nname = 'y'\n[[effect.fields]]\nkind = 'sink'",
        &["strength = $; range = $; offset = @; start = $; duration = $"],
    ),
    (
        "[[camera]]\nname = 'o'\ntarget = 's'\nview = 'orbit'\n[[action]]\nat = 0.1\ndo = 'set_orbit'\non = 'o'",
        &["yaw = $; pitch = $; range = $"],
    ),
    ("[[action]]\nat = 0.1\ndo = 'teleport'\non = 's'\nposition = [1, 2, 3]", &["speed = $"]),
    ("[[action]]\nat = 0.1\ndo = 'blend'\non = 'c'\nto = 'd'", &["over = $"]),
    (
        "[[action]]\nat = 0.1\ndo = 'set_camera'\non = 'c'",
        &["target = 'a'|'t'; fov_degrees = 1|170"],
    ),
    ("[[action]]\nat = 0.1\ndo = 'set_field'\non = 'f'", &["strength = $"]),
    ("[[action]]\nat = 0.1\ndo = 'retarget'\non = 't'", &["target = 'a'|'s'|'d'"]),
    ("[[action]]\nat = 0.1\ndo = 'fire'\non = 's'", &["target = 'a'|'t'|'c'"]),
];

/// For each key, every way of writing it.
fn lines(keys: &[&str]) -> Vec<Vec<String>> {
    let ways = |key: &str| {
        let (name, choices) = key.trim().split_once(" = ").unwrap();
        choices.split('|').map(|choice| format!("{name} = {choice}\n")).collect()
    };
    keys.iter().flat_map(|keys| keys.split(';')).map(ways).collect()
}

fn filled(line: &str, numbers: &[f32]) -> String {
    let mut numbers = numbers.iter().cycle().map(|number| format!("{number:?}").to_lowercase());
    let fill = |letter| if letter == '$' { numbers.next().unwrap() } else { String::from(letter) };
    line.replace('@', "[$, $, $]").chars().map(fill).collect()
}

/// A table, with random values for some of its keys.
fn table() -> impl Strategy<Value = String> {
    let key = (any::<Index>(), any::<Index>(), [number(), number(), number()]);
    (select(TABLES), proptest::collection::vec(key, 1..5)).prop_map(|((title, keys), chosen)| {
        let (mut unused, mut table) = (lines(keys), format!("{title}\n"));
        for (key, way, numbers) in chosen.into_iter().take(unused.len()) {
            let ways = unused.remove(key.index(unused.len()));
            table += &filled(way.get::<String>(&ways), &numbers);
        }
        table
    })
}

/// Without this, a misspelt key above would be refused every time, and test nothing.
#[test]
fn every_key_of_the_random_tables_is_read() {
    for (title, keys) in TABLES {
        for line in lines(keys).concat() {
            let numbers =
                if line.starts_with("speed_spread") { [0.0; 3] } else { [0.5, 0.75, 0.25] };
            let table = format!("{title}\n{}", filled(&line, &numbers));
            assert_eq!(Scene::parse(format!("{CAST}{table}")).err(), None, "{table}");
        }
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn random_scenes_are_refused_or_run_soundly(tables in proptest::collection::vec(table(), 0..9)) {
        let mut text = CAST.to_owned();
        for table in tables {
            let longer = format!("{text}{table}");
            match Scene::parse(&longer) {
                Ok(_) => text = longer,
                Err(error) => prop_assert!(error.line().is_none_or(|line| line <= longer.lines().count()), "{}", error),
            }
        }
        let scene = Scene::parse(text).unwrap();
        let checksums = (1..).zip(Simd::available()).map(|(threads, simd)| {
            let mut stage = Stage::new(&scene, Load::default()).unwrap();
            stage.sim_mut().set_simd(simd).unwrap();
            on_threads(threads, || [0.1, FRAME, 1.0, FRAME].into_iter().try_for_each(|step| stage.step(step))).unwrap();
            assert_sound(stage.sim());
            #[cfg(feature = "save")]
            assert_eq!(Stage::resume(Sim::new(), &stage.save().unwrap()).unwrap().sim().checksum(), stage.sim().checksum());
            stage.sim().checksum()
        });
        prop_assert_eq!(checksums.collect::<HashSet<_>>().len(), 1);
    }

    #[test]
    fn random_text_is_read_as_a_colour_only_if_it_is_one(text in "#?[0-9a-fA-Fé+ g]{0,9}|\\PC{0,8}") {
        let scene = Scene::parse(format!("[[body]]\nname = 'a'\n[[emitter]]\non = 'a'\ncolor = '{text}'"));
        let digits = text.trim().trim_start_matches('#');
        prop_assert_eq!(scene.is_ok(), [3, 4, 6, 8].contains(&digits.len()) && digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
    }

    #[test]
    fn a_damaged_file_is_read_or_refused_on_one_of_its_lines(place in 0_usize..2000, cut in 0_usize..9, junk in proptest::collection::vec(any::<u8>(), 0..4)) {
        let mut bytes = Scene::built_in().next().unwrap().1.as_bytes().to_vec();
        let place = place % (bytes.len() - cut);
        bytes.splice(place..place + cut, junk);
        let line = Scene::parse(&bytes).err().and_then(|error| error.line());
        prop_assert!(line.unwrap_or(1) <= bytes.split(|&byte| byte == b'\n').count());
    }
}
