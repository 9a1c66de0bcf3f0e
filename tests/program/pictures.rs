//! `wakeline render`, pixel by pixel.

use crate::support::*;

const BARE: &str = "--hide caustics,dome,fog,specular,hud,stats";
const WIDTH: i32 = 320;
const HEIGHT: i32 = 200;
/// With 90° over 200 pixels, a metre is 10 pixels at 10 m.
const EYE: &str = "[[camera]]\nview = 'fixed'\nfov_degrees = 90\n";

#[derive(PartialEq)]
struct Picture(Vec<[u8; 3]>);

impl Picture {
    /// From the top left.
    fn at(&self, x: i32, y: i32) -> [i32; 3] {
        self.0[(y * WIDTH + x) as usize].map(i32::from)
    }

    fn light(&self, x: i32, y: i32) -> i32 {
        self.at(x, y).iter().sum()
    }

    fn lit(&self) -> Vec<(i32, i32)> {
        places().filter(|&(x, y)| self.light(x, y) > 0).collect()
    }

    /// How much brighter each pixel is than in `other`.
    fn gains(&self, other: &Picture) -> Vec<i32> {
        places().map(|(x, y)| self.light(x, y) - other.light(x, y)).collect()
    }
}

fn places() -> impl Iterator<Item = (i32, i32)> {
    (0..HEIGHT).flat_map(|y| (0..WIDTH).map(move |x| (x, y)))
}

/// `None` where there is no GL.
fn try_render(scene: &str, flags: &str) -> Option<Picture> {
    let folder = Folder::with("scene.toml", scene);
    let ended =
        folder.run(&format!("render scene.toml --out out.png --size {WIDTH}x{HEIGHT} {flags}"));
    if ended.err.contains("cannot start OpenGL") {
        ended.fails(1, &["install libegl1"]);
        return None;
    }
    ended.ok();
    let mut reader =
        png::Decoder::new(std::io::Cursor::new(std::fs::read(folder.path("out.png")).unwrap()))
            .read_info()
            .unwrap();
    let mut pixels = vec![[0; 3]; (WIDTH * HEIGHT) as usize];
    reader.next_frame(pixels.as_flattened_mut()).unwrap();
    Some(Picture(pixels))
}

macro_rules! render {
    ($scene:expr, $($flags:tt)*) => {
        match try_render(&$scene, &format!($($flags)*)) {
            Some(picture) => picture,
            None => return leave_out("OpenGL through EGL"),
        }
    };
}

/// One bubble that stays at `place`.
fn bubble(name: &str, place: [f32; 3], keys: &str) -> String {
    let emitter = format!(
        "[[emitter]]\nname = '{name}'\non = '{name} mount'\nrate = 0\nacceleration = [0, 0, 0]\n{keys}"
    );
    format!(
        "[[body]]\nname = '{name} mount'\nposition = {place:?}\n{emitter}\n[[action]]\nat = 0\ndo = 'burst'\non = '{name}'\ncount = 1\n"
    )
}

fn aqua() -> &'static str {
    wakeline::Scene::built_in().next().unwrap().1
}

#[test]
fn a_bubble_is_round_smooth_of_its_true_size_and_its_own_colour() {
    let picture = render!(
        bubble("a", [0.0, 0.0, -10.0], "radius = 3\ncolor = '#ff0000'") + EYE,
        "--time 0.1 {BARE}"
    );
    for (x, y) in places() {
        let ([red, green, blue], distance) =
            (picture.at(x, y), (x as f32 - 159.5).hypot(y as f32 - 99.5));
        assert!(
            (red > 0 || distance > 30.0) && (red == 0 || distance < 30.5) && green + blue == 0,
            "{x} {y}"
        );
        assert!(red < 100 || distance < 30.2, "the edge is hard at {x} {y}");
    }
    assert!(picture.light(188, 100) > 2 * picture.light(160, 100), "it has no rim");
}

#[test]
fn sizes_are_clamped_and_a_small_or_fading_bubble_is_dimmed() {
    let mut totals = Vec::new();
    for keys in ["radius = 0.08", "radius = 0.08\nlifetime = 0.6", "radius = 0.02"] {
        let picture = render!(bubble("a", [0.0, 0.0, -10.0], keys) + EYE, "--time 0.1 {BARE}");
        assert_eq!(picture.lit().len(), 4);
        totals.push(f64::from(picture.light(160, 100)));
    }
    assert!(
        (totals[1] / totals[0] - 0.5).abs() < 0.02 && totals[2] < 0.2 * totals[0],
        "{totals:?}"
    );
    let huge = render!(bubble("a", [0.0, 0.0, -1.0], "radius = 9") + EYE, "--time 0.1 {BARE}");
    assert_eq!((0..WIDTH).filter(|&x| huge.light(x, 100) > 0).count(), 240);
}

#[test]
fn solid_things_hide_the_bubbles_behind_them() {
    let scene = |z: f32| {
        bubble("a", [0.0, 0.0, z], "radius = 0.5")
            + EYE
            + "[[body]]\nposition = [0, 0, -10]\nradius = 3"
    };
    let none = render!(scene(-20.0), "--time 0.1 {BARE},bubbles");
    assert!(
        render!(scene(-20.0), "--time 0.1 {BARE}") == none
            && render!(scene(-5.0), "--time 0.1 {BARE}") != none
    );
}

#[test]
fn case_17_an_overlap_is_unchanged_when_another_bubble_dies() {
    let looks = |color: &str| format!("radius = 2\nfade = 0\ncolor = '{color}'");
    let doomed = bubble("doomed", [-12.0, 0.0, -10.0], "radius = 1\nlifetime = 0.5");
    let scene = doomed
        + &bubble("red", [-1.0, 0.0, -10.0], &looks("#f00"))
        + &bubble("blue", [1.0, 0.0, -10.0], &looks("#00f"))
        + EYE;
    let (before, after) =
        (render!(scene, "--time 0.4 {BARE}"), render!(scene, "--time 0.6 {BARE}"));
    assert!(
        before.light(40, 100) > 0
            && after.light(40, 100) == 0
            && matches!(after.at(160, 100), [1..=255, 0, 1..=255])
    );
    assert!(places().filter(|&(x, _)| x > 100).all(|(x, y)| before.at(x, y) == after.at(x, y)));
}

#[test]
fn case_18_a_trail_is_drawn_with_its_emitter_behind_the_camera() {
    let ship = "[[body]]\nname = 'ship'\nposition = [0, -2, -20]\nvelocity = [0, 0, 20]\n[[emitter]]\non = 'ship'\nradius = 0.1\n";
    assert!(render!(ship.to_owned() + EYE, "--time 2 {BARE}").lit().len() > 300);
}

#[test]
fn case_19_a_bubble_centred_outside_an_edge_shows_its_cap() {
    let places = [[-17.0, 0.0], [17.0, 0.0], [0.0, 11.0], [0.0, -11.0]];
    let bubbles = places.map(|[x, y]| bubble(&format!("{x} {y}"), [x, y, -10.0], "radius = 4"));
    let picture = render!(bubbles.concat() + EYE, "--time 0.1 {BARE}");
    let across: Vec<i32> = (0..WIDTH).filter(|&x| picture.light(x, 100) > 0).collect();
    let down: Vec<i32> = (0..HEIGHT).filter(|&y| picture.light(160, y) > 0).collect();
    assert_eq!(
        (across, down),
        ((0..30).chain(290..320).collect(), (0..30).chain(170..200).collect())
    );
}

#[test]
fn the_dome_follows_the_eye_and_brightens_upward() {
    let here = render!(EYE, "--time 0 --hide hud,stats");
    assert!(
        here.light(160, 5) > here.light(160, 100) + 40
            && here.light(160, 100) > here.light(160, 195) + 40
    );
    let elsewhere =
        render!(EYE.to_owned() + "position = [900, -300, 50]", "--time 0 --hide hud,stats,fog");
    assert!(places().filter(|&(_, y)| y > 85).all(|(x, y)| here.at(x, y) == elsewhere.at(x, y)));
    assert!(render!(EYE, "--time 0 {BARE}").lit().is_empty());
}

#[test]
fn fog_meets_the_dome_with_no_seam() {
    let scene = EYE.to_owned() + "[water]\nseabed = -6";
    let (open, fogged, clear) = (
        render!(EYE, "--time 0 --hide hud,stats"),
        render!(scene, "--time 0 --hide hud,stats"),
        render!(scene, "--time 0 --hide hud,stats,fog"),
    );
    for x in 0..WIDTH {
        assert!((95..105).all(|y| (fogged.light(x, y) - open.light(x, y)).abs() <= 3), "{x}");
        assert!(fogged.at(x, 195) != open.at(x, 195) && clear.at(x, 104) != open.at(x, 104), "{x}");
    }
}

#[test]
fn caustics_move_repeat_and_stay_put_in_the_world() {
    let scene =
        "[water]\nseabed = -6\n".to_owned() + EYE + "forward = [0, -1, 0]\nup = [0, 0, -1]\n";
    let differing =
        |a: &Picture, b: &Picture| a.gains(b).iter().filter(|gain| gain.abs() > 24).count();
    let first = render!(scene, "--time 0.5 --hide hud,stats");
    assert!(differing(&first, &render!(scene, "--time 1.5 --hide hud,stats")) > 10_000);
    assert_eq!(differing(&first, &render!(scene, "--time 4.5 --hide hud,stats")), 0);
    assert_eq!(
        differing(
            &first,
            &render!(
                scene.clone() + "[[action]]\nat = 0\ndo = 'shift_origin'\nby = [37, 5, -90]",
                "--time 0.5 --hide hud,stats"
            )
        ),
        0
    );
    assert!(
        render!(scene, "--time 0.5 --hide hud,stats,caustics")
            == render!(scene, "--time 1.5 --hide hud,stats,caustics")
    );
}

#[test]
fn a_hull_slides_through_the_caustics() {
    let scene = |x: f32| {
        format!(
            "[[submarine]]\nname = 's'\nposition = [{x}, 0, 0]\n[[camera]]\ntarget = 's'\nview = 'plan'\nheight = 9"
        )
    };
    let differs = |hidden: &str| {
        Some(
            try_render(&scene(0.0), &format!("--time 0 --hide {hidden}"))?
                != try_render(&scene(2.0), &format!("--time 0 --hide {hidden}"))?,
        )
    };
    match (differs("dome,fog,hud,stats"), differs("dome,fog,hud,stats,caustics")) {
        (None, _) => leave_out("OpenGL through EGL"),
        outcome => assert_eq!(outcome, (Some(true), Some(false))),
    }
}

#[test]
fn specular_only_adds_light_in_both_variants_and_none_on_matte_sand() {
    for (thing, shines) in [
        ("[[torpedo]]\nposition = [0, -0.3, -1.5]\nforward = [1, 0, 0]", true),
        ("[[submarine]]\nhardpoints = []\nposition = [0, -2, -3]\nforward = [1, 0, 0]", true),
        ("[water]\nseabed = -2", false),
    ] {
        let scene = EYE.to_owned() + thing;
        let gains = render!(scene, "--time 0 --hide hud,stats")
            .gains(&render!(scene, "--time 0 --hide hud,stats,specular"));
        assert!(gains.iter().all(|&gain| gain >= 0));
        assert_eq!(gains.iter().any(|&gain| gain > 90), shines, "{thing}");
    }
}

#[test]
fn the_hud_adds_light_in_its_viewport_and_its_horizon_lies_on_the_true_one() {
    // The true horizon is 100 × 0.2 pixels below the middle.
    let scene = EYE.to_owned() + "forward = [0, 0.2, -1]";
    let gains =
        render!(scene, "--time 0 --hide stats").gains(&render!(scene, "--time 0 --hide stats,hud"));
    let gain = |x: i32, y: i32| gains[(y * WIDTH + x) as usize];
    assert!(places().all(|(x, y)| gain(x, y) == 0
        || gain(x, y) > 0 && (84..236).contains(&x) && (44..156).contains(&y)));
    assert_eq!((90..135).filter(|&y| gain(215, y) > 0).collect::<Vec<_>>(), [119, 120]);
    assert!(gain(164, 100) > 100 && gain(155, 100) > 100, "there is no sight");

    let rolled = render!(EYE.to_owned() + "up = [1, 1, 0]", "--time 0 --hide stats,dome");
    assert!(rolled.light(200, 60) > 0 && rolled.light(120, 140) > 0 && rolled.light(215, 100) == 0);
}

#[test]
fn a_picture_is_repeatable_without_stats_and_shows_every_layer() {
    let flags = "--time 6 --bubbles 20k --hide stats";
    let whole = render!(aqua(), "{flags}");
    assert!(whole == render!(aqua(), "{flags} --threads 1 --simd wide"));
    for more in [
        ",bubbles",
        ",caustics",
        ",dome",
        ",fog",
        ",specular",
        ",HUD",
        " --camera consort",
        " --view First-Person",
    ] {
        let changed = whole
            .gains(&render!(aqua(), "{flags}{more}"))
            .iter()
            .filter(|gain| gain.abs() > 9)
            .count();
        assert!(changed > 100, "{more}: {changed}");
    }
    assert!(whole.light(10, 10) > render!(aqua(), "--time 6 --bubbles 20k").light(10, 10));
}
