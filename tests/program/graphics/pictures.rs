//! `wakeline render`, pixel by pixel: the water, what is solid in it, and the HUD.

use super::pixels::*;
use crate::support::*;

fn aqua() -> &'static str {
    wakeline::Scene::built_in().next().unwrap().1
}

#[test]
fn the_dome_follows_the_eye_and_brightens_upward() {
    let here = render!(EYE, "--time 0 --hide hud,stats,shafts");
    assert!(
        here.light(160, 5) > here.light(160, 100) + 40
            && here.light(160, 100) > here.light(160, 195) + 40
    );
    let elsewhere = render!(
        EYE.to_owned() + "position = [900, -300, 50]",
        "--time 0 --hide hud,stats,shafts,fog"
    );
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

/// The view from inside a submarine that has these keys.
fn aboard(keys: &str) -> String {
    format!(
        "[[submarine]]\nname = 's'\n{keys}\n[[camera]]\ntarget = 's'\nview = 'first_person'\nfov_degrees = 90"
    )
}

#[test]
fn there_is_no_hud_without_a_submarine_to_read() {
    let scene = "[[body]]\nname = 'b'\n[[camera]]\ntarget = 'b'";
    assert!(render!(scene, "--time 0 --hide stats") == render!(scene, "--time 0 --hide stats,hud"));
}

#[test]
fn another_camera_is_drawn_where_it_stands_and_the_eye_is_not() {
    let scene = format!("{EYE}{EYE}position = [2, 0, -4]");
    let lit = render!(scene, "--time 0 {BARE}").lit();
    // It stands 100 × 2 / 4 pixels to the right, and reaches under half a metre each way.
    assert!(
        lit.len() > 20 && lit.iter().all(|&(x, y)| (x - 208).abs() < 16 && (y - 100).abs() < 10)
    );
    assert!(render!(scene, "--time 0 {BARE},cameras").lit().is_empty());
}

#[test]
fn the_hud_adds_light_in_its_viewport_and_its_horizon_lies_on_the_true_one() {
    // The true horizon is 100 × 0.2 pixels below the middle.
    let scene = aboard("forward = [0, 0.2, -1]");
    let gains =
        render!(scene, "--time 0 --hide stats").gains(&render!(scene, "--time 0 --hide stats,hud"));
    let gain = |x: i32, y: i32| gains[(y * WIDTH + x) as usize];
    assert!(places().all(|(x, y)| gain(x, y) == 0
        || gain(x, y) > 0 && (84..236).contains(&x) && (44..156).contains(&y)));
    assert_eq!((90..135).filter(|&y| gain(215, y) > 0).collect::<Vec<_>>(), [119, 120]);
    assert!(gain(164, 100) > 100 && gain(155, 100) > 100, "there is no sight");

    let rolled = render!(aboard("up = [1, 1, 0]"), "--time 0 --hide stats,dome");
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
        ",shadows",
        ",surface",
        ",shafts",
        ",absorption",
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
    // The figures' dark panel starts 6 pixels in, and their text 4 further.
    assert!(whole.light(8, 10) > render!(aqua(), "--time 6 --bubbles 20k").light(8, 10));
}

#[test]
fn a_solid_is_drawn_as_a_rock_of_its_shape_and_size() {
    // The half width and half height of each outline, in pixels.
    for (solid, wanted) in [
        ("sphere = 6", [31.4, 31.4]),
        ("box = [8, 2, 0.5]", [40.0, 10.0]),
        ("capsule = [2, 10]", [10.0, 35.5]),
    ] {
        let standing =
            if solid.contains("capsule") { "forward = [0, 1, 0]\nup = [0, 0, 1]" } else { "" };
        let scene =
            format!("[[body]]\nposition = [0, 0, -20]\n{standing}\nsolid = {{ {solid} }}\n{EYE}");
        let (xs, ys): (Vec<i32>, Vec<i32>) =
            render!(scene, "--time 0 {BARE}").lit().into_iter().unzip();
        for (all, wanted) in [xs, ys].iter().zip(wanted) {
            let half = f64::from(all.iter().max().unwrap() - all.iter().min().unwrap() + 1) / 2.0;
            assert!((half - wanted).abs() < 1.0 + 0.08 * wanted, "{solid}: {half}");
        }
    }
}
