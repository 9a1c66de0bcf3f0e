//! How bubbles are drawn, pixel by pixel.

use super::pixels::*;
use crate::support::*;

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
fn a_puff_is_soft_a_mote_is_flat_and_a_spark_is_a_thin_streak() {
    let keys = |look: &str| format!("radius = 2\ncolor = '#f00'\nlook = '{look}'");
    let puff = render!(bubble("a", [0.0, 0.0, -10.0], &keys("puff")) + EYE, "--time 0.1 {BARE}");
    let mote = render!(bubble("a", [0.0, 0.0, -10.0], &keys("mote")) + EYE, "--time 0.1 {BARE}");
    for x in 160..179 {
        let squared = (f64::from(x) - 159.5).powi(2) / 400.0;
        assert!(
            (f64::from(puff.at(x, 100)[0]) - 255.0 * (1.0 - squared).powi(2)).abs() < 4.0,
            "{x}"
        );
        assert_eq!(mote.at(x, 100), mote.at(160, 100));
    }
    let moving = keys("spark") + "\nvelocity = [40, 0, 0]";
    let spark = render!(bubble("a", [-4.0, 0.0, -10.0], &moving) + EYE, "--time 0.1 {BARE}");
    let extent = |along: fn(&(i32, i32)) -> i32| {
        let lit: Vec<i32> = spark.lit().iter().map(along).collect();
        lit.iter().max().unwrap() - lit.iter().min().unwrap()
    };
    assert!(extent(|at| at.0) > 100 && extent(|at| at.1) < 15);
}

#[test]
fn a_small_or_fading_bubble_is_dimmed_in_proportion() {
    let mut totals = Vec::new();
    for keys in ["radius = 0.08", "radius = 0.08\nlifetime = 0.6\nfade = 1", "radius = 0.02"] {
        let picture = render!(bubble("a", [0.0, 0.0, -10.0], keys) + EYE, "--time 0.1 {BARE}");
        assert_eq!(picture.lit().len(), 4);
        totals.push(f64::from(picture.light(160, 100)));
    }
    assert!(
        (totals[1] / totals[0] - 0.5).abs() < 0.02
            && (totals[2] / totals[0] - 1.0 / 16.0).abs() < 0.01,
        "{totals:?}"
    );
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
fn an_overlap_is_unchanged_when_another_bubble_dies() {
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
fn a_trail_is_drawn_with_its_emitter_behind_the_camera() {
    let ship = "[[body]]\nname = 'ship'\nposition = [0, -2, -20]\nvelocity = [0, 0, 20]\n[[emitter]]\non = 'ship'\nradius = 0.1\n";
    assert!(render!(ship.to_owned() + EYE, "--time 2 {BARE}").lit().len() > 300);
}

#[test]
fn a_bubble_centred_outside_an_edge_shows_its_cap() {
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
fn a_small_bubble_centred_outside_an_edge_shows_its_cap() {
    // It is drawn as a point, 8 pixels in radius and 3 outside.
    let picture =
        render!(bubble("a", [16.3, 0.0, -10.0], "radius = 0.8") + EYE, "--time 0.1 {BARE}");
    let across: Vec<i32> = (0..WIDTH).filter(|&x| picture.light(x, 100) > 0).collect();
    assert_eq!(across, (315..320).collect::<Vec<_>>());
}

#[test]
fn a_bubble_keeps_its_true_size_at_any_resolution() {
    let scene = bubble("a", [0.0, 0.0, -5.0], "radius = 0.5") + "[[camera]]\nview = 'fixed'";
    for height in [60, 270, 2160] {
        let picture = render!(scene, "--time 0.1 {BARE} --size 600x{height}");
        // Its smooth edge reaches half a pixel further on each side.
        let wanted = 0.5 / 5.0 * f64::from(height) / 22.5_f64.to_radians().tan() + 1.0;
        let across = (0..600).filter(|&x| picture.light(x, height / 2) > 0).count() as f64;
        let area = picture.lit().len() as f64 / (std::f64::consts::FRAC_PI_4 * wanted * wanted);
        assert!((across - wanted).abs() <= 1.0 && (area - 1.0).abs() < 0.02, "{across} {area}");
    }
    let at_the_eye =
        render!(bubble("a", [0.0, 0.0, -0.2], "radius = 900") + EYE, "--time 0.1 {BARE}");
    assert_eq!(at_the_eye.lit().len() as i32, WIDTH * HEIGHT);
}

#[test]
fn near_covers_far_in_either_order_and_at_any_sizes() {
    let emitter = |z: i32, color: &str, radius: f32| {
        format!(
            "[[emitter]]\non = 'b'\noffset = [0, 0, {z}]\ncolor = '{color}'\nrate = 50\nacceleration = [0, 0, 0]\nradius = {radius}\n"
        )
    };
    // A small bubble is a point, and a large one a quad.
    for (near_radius, far_radius) in [(0.3, 2.0), (2.0, 2.0), (0.3, 30.0)] {
        let (red, blue) = (emitter(-5, "#f00", near_radius), emitter(-50, "#00f", far_radius));
        for tables in [red.clone() + &blue, blue + &red] {
            let picture =
                render!(format!("[[body]]\nname = 'b'\n{tables}{EYE}"), "--time 1 {BARE}");
            assert!(
                matches!(picture.at(160, 100), [100..=255, 0, ..10]),
                "{:?}",
                picture.at(160, 100)
            );
        }
    }
}

#[test]
fn a_fast_bubble_stretches_along_its_motion() {
    let extent = |velocity: &str| {
        let keys = format!("radius = 0.3\ndamping = 0\nvelocity = {velocity}");
        let picture = try_render(
            &(bubble("a", [0.0, 0.0, -5.0], &keys) + EYE),
            &format!("--time 0.02 {BARE}"),
        )?;
        let (xs, ys): (Vec<i32>, Vec<i32>) = picture.lit().into_iter().unzip();
        Some([xs, ys].map(|all| all.iter().max().unwrap() - all.iter().min().unwrap() + 1))
    };
    let Some(slow) = extent("[1, 0, 0]") else { return leave_out("OpenGL through EGL") };
    assert!(slow.iter().all(|side| (12..=14).contains(side)), "{slow:?}");
    assert!(matches!(extent("[60, 0, 0]"), Some([23..=28, 12..=14])));
    assert!(matches!(extent("[0, 60, 0]"), Some([12..=14, 23..=28])));
}

#[test]
fn a_bubble_fades_as_it_sinks_into_a_surface() {
    for radius in [0.3, 2.0] {
        let mut gains = Vec::new();
        // The mine's near side is 12 m away.
        for clear_by in [1.5, 0.0, -0.6, -1.2] {
            let ball = bubble(
                "a",
                [0.0, 0.0, -12.0 + clear_by * radius],
                &format!("radius = {radius}\ncolor = '#0f0'"),
            );
            let scene =
                ball + EYE + "[[body]]\nposition = [0, 0, -42]\nforward = [1, 0, 0]\nradius = 30";
            let with = render!(scene, "--time 0.1 {BARE}").at(160, 100)[1];
            gains.push(with - render!(scene, "--time 0.1 {BARE},bubbles").at(160, 100)[1]);
        }
        assert!(gains.is_sorted_by(|more, less| more > less) && gains[3] == 0, "{gains:?}");
    }
}

/// A white ball of `count` bubbles, about 100 pixels across, in the middle of the picture.
fn cloud(count: usize) -> String {
    let keys =
        "radius = 0.04\nradius_spread = 0.5\nspread = 5\ndamping = 0\nfade = 0\ncolor = '#fff'";
    bubble("a", [0.0, 0.0, -11.0], keys).replace("count = 1", &format!("count = {count}")) + EYE
}

#[test]
fn a_dense_cloud_is_lit_from_above_and_more_bubbles_do_not_whiten_it() {
    let mut middles = Vec::new();
    for count in [60_000, 300_000] {
        let picture = render!(cloud(count), "--time 1 {BARE}");
        let [top, middle, bottom] = [65, 100, 135].map(|y| picture.mean_light(150, y - 5, 20, 10));
        assert!(top > 1.15 * bottom && bottom > 100.0, "{top} {bottom}");
        let white = picture.lit().into_iter().filter(|&(x, y)| picture.light(x, y) > 735).count();
        assert!(white < picture.lit().len() / 20, "{white}");
        middles.push(middle);
    }
    assert!(middles[1] < 1.1 * middles[0], "{middles:?}");
}

#[test]
fn a_thinned_cloud_looks_like_the_whole_one_from_a_step_back() {
    let blocks = |picture: Picture| -> Vec<f64> {
        let corners =
            (40..160).step_by(20).flat_map(|y| (100..220).step_by(20).map(move |x| (x, y)));
        corners.map(|(x, y)| picture.mean_light(x, y, 20, 20)).collect()
    };
    for count in [20_000, 200_000] {
        let whole = blocks(render!(cloud(count), "--time 1 {BARE}"));
        let error = |other: Vec<f64>| {
            whole.iter().zip(other).map(|(a, b)| (a - b).abs()).sum::<f64>()
                / whole.iter().sum::<f64>()
        };
        let thinned = error(blocks(render!(cloud(count), "--time 1 {BARE} --draw-budget 4000")));
        let only_so_many = error(blocks(render!(cloud(4000), "--time 1 {BARE}")));
        assert!(thinned < 0.12 && only_so_many > 0.5, "{count}: {thinned} {only_so_many}");
    }
}

#[test]
fn a_deep_pile_of_very_faint_bubbles_keeps_their_colour() {
    // Each stops under 1% of a pixel's light, so its green alone would round to nothing.
    for radius in ["0.004", "0.008"] {
        let scene = cloud(400_000).replace("0.04", radius).replace("#fff", "#f40");
        let picture = render!(scene, "--time 1 {BARE}");
        let [red, green] = [0, 1].map(|channel| {
            let middle = (150..170).flat_map(|x| (90..110).map(move |y| (x, y)));
            middle.map(|(x, y)| f64::from(picture.at(x, y)[channel])).sum::<f64>() / 400.0
        });
        assert!(red > 50.0 && (green / red - 4.0 / 15.0).abs() < 0.02, "{radius}: {red} {green}");
    }
}

#[test]
fn glow_adds_its_share_of_light_where_a_plain_bubble_covers() {
    let behind = bubble("b", [0.0, 0.0, -20.0], "radius = 8\ncolor = '#00f'")
        .replace("count = 1", "count = 30");
    let alone = render!(behind.clone() + EYE, "--time 0.1 {BARE}").at(177, 100)[2];
    for glow in [0.0, 0.5, 1.0] {
        let near =
            bubble("a", [0.0, 0.0, -5.0], &format!("radius = 1\ncolor = '#f00'\nglow = {glow}"));
        // At its rim, where it stops the most light.
        let [red, _, left] =
            render!(behind.clone() + &near + EYE, "--time 0.1 {BARE}").at(177, 100);
        let wanted = f64::from(alone) * (1.0 - f64::from(red) / 255.0 * (1.0 - glow));
        assert!(
            alone > 50 && red > 120 && (f64::from(left) - wanted).abs() < 8.0,
            "{glow}: {red} {left} {wanted}"
        );
    }
}
