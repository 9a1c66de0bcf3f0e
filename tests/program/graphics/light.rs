//! `wakeline render`, pixel by pixel: shadows, the surface, shafts, and colour.

use wakeline::SpriteOptions;

use super::pixels::*;
use crate::support::*;

const PLAIN: &str = "--hide hud,stats";

/// Sand at a height of 0, seen from 4 m straight above. Whatever is higher is out of view.
fn sand_under(things: &str) -> String {
    format!(
        "{things}\n[water]\nseabed = 0\n{EYE}position = [0, 4, 0]\nforward = [0, -1, 0]\nup = [0, 0, -1]"
    )
}

/// The point at a height from which the sun shines on the origin.
fn toward_sun(height: f32) -> [f32; 3] {
    (SpriteOptions::SUN * height / SpriteOptions::SUN.y).to_array()
}

fn middle(picture: &Picture) -> f64 {
    picture.mean_light(120, 60, 80, 80)
}

#[test]
fn a_roof_and_a_cloud_that_are_out_of_view_shade_the_sand_and_put_out_its_caustics() {
    let place = toward_sun(20.0);
    let open = middle(&render!(sand_under(""), "--time 1 {PLAIN}"));
    let roof =
        sand_under(&format!("[[body]]\nposition = {place:?}\nsolid = {{ box = [8, 1, 8] }}"));
    let shaded = render!(roof, "--time 1 {PLAIN}");
    assert!(middle(&shaded) < 0.6 * open, "{} of {open}", middle(&shaded));
    assert!(shaded == render!(roof, "--time 2 {PLAIN}"));
    assert_eq!(middle(&render!(roof, "--time 1 {PLAIN},shadows")), open);

    // 50,000 discs of 5 cm over 100 m² cover it nearly four times.
    let cloud = sand_under(&format!(
        "body = [{{ name = 'b', position = {place:?} }}]
         emitter = [{{ on = 'b', burst = 50000, shape = 'box', size = [5, 2, 5], radius = 0.05 }}]"
    ));
    let under_cloud = middle(&render!(cloud, "--time 1 {PLAIN}"));
    assert!(under_cloud < 0.8 * open, "{under_cloud} of {open}");
}

#[test]
fn a_hull_casts_its_shadow_along_the_sunlight_and_only_downward() {
    let open = render!(sand_under(""), "--time 0 {PLAIN}");
    let hull = |height| sand_under(&format!("[[submarine]]\nposition = {:?}", toward_sun(height)));
    let above = render!(hull(15.0), "--time 0 {PLAIN}");
    let ratio = |x| above.mean_light(x, 80, 16, 40) / open.mean_light(x, 80, 16, 40);
    // The hull is 1.5 m wide, which is 38 pixels.
    assert!(ratio(152) < 0.7 && ratio(100) > 0.99 && ratio(204) > 0.99, "{}", ratio(152));
    assert!(middle(&render!(hull(-15.0), "--time 0 {PLAIN}")) > 0.99 * middle(&open));
}

#[test]
fn a_cliff_shades_the_ground_at_its_foot_and_a_slope_does_not() {
    // The ground rises toward +X from x = 3 to x = 6. The sunlight rises 3.2 m for each metre that way.
    for (height, is_shaded) in [(40.0, true), (6.0, false)] {
        let row = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, height, height, height];
        let scene = format!("terrain = {{ size = [24, 90], heights = {:?} }}\n{EYE}", [row; 2])
            + "position = [0, 4, 0]\nforward = [0, -1, 0]\nup = [0, 0, -1]";
        let ratio = middle(&render!(scene, "--time 0 {PLAIN}"))
            / middle(&render!(scene, "--time 0 {PLAIN},shadows"));
        assert!(if is_shaded { ratio < 0.6 } else { ratio > 0.99 }, "{ratio}");
    }
}

#[test]
fn the_surface_is_bright_within_snells_window_and_a_dim_mirror_beyond() {
    let scene = format!("[water]\nsurface = 12\n{EYE}forward = [0, 1, 0]\nup = [0, 0, -1]");
    let picture = render!(scene, "--time 0 {PLAIN}");
    // The window's edge is at asin(1 / 1.333), which is 113 pixels from the middle.
    let ring = |from: f64, to: f64| {
        let is_in = |&(x, y): &(i32, i32)| {
            (from..to).contains(&f64::from(x - 160).hypot(f64::from(y - 100)))
        };
        let lights: Vec<i32> = places().filter(is_in).map(|(x, y)| picture.light(x, y)).collect();
        f64::from(lights.iter().sum::<i32>()) / lights.len() as f64
    };
    assert!(ring(70.0, 90.0) > 1.4 * ring(145.0, 175.0));
    let burnt =
        |picture: &Picture| places().filter(|&(x, y)| picture.at(x, y).contains(&255)).count();
    assert!(burnt(&picture) == 0 && burnt(&render!(scene, "--time 0 {PLAIN},tone")) > 100);
}

#[test]
fn shafts_stand_in_the_world() {
    let from = |keys: &str| format!("{EYE}forward = [0, 0.3, 1]\n{keys}");
    let differing =
        |a: &Picture, b: &Picture| a.gains(b).iter().filter(|gain| gain.abs() > 9).count();
    let first = render!(from(""), "--time 0.5 {PLAIN},surface");
    assert!(
        differing(&first, &render!(from("position = [9, 0, 0]"), "--time 0.5 {PLAIN},surface"))
            > 3000
    );
    let along_a_shaft = from(&format!("position = {:?}", toward_sun(50.0)));
    assert_eq!(differing(&first, &render!(along_a_shaft, "--time 0.5 {PLAIN},surface")), 0);
}

#[test]
fn depth_takes_red_before_blue() {
    let at_depth =
        |depth: f32| sand_under("").replace("seabed", &format!("surface = {depth}\nseabed"));
    let [red, _, blue] = render!(at_depth(5.0), "--time 0 {PLAIN},caustics").at(160, 100);
    let [deep_red, _, deep_blue] =
        render!(at_depth(150.0), "--time 0 {PLAIN},caustics").at(160, 100);
    assert!(2 * deep_red < red + 10 && 4 * deep_blue > 3 * blue && deep_blue < blue);
}

#[test]
fn teams_differ_in_colour() {
    let mut colors = Vec::new();
    for team in 0..3 {
        let scene = format!(
            "[[submarine]]\nteam = {team}\nposition = [0, -2, -4]\nforward = [1, 0, 0]\n{EYE}"
        );
        let picture = render!(scene, "--time 0 {BARE}");
        colors.push(
            [0, 1, 2].map(|channel| places().map(|(x, y)| picture.at(x, y)[channel]).sum::<i32>()),
        );
    }
    let [none, blue, red] = colors[..] else { unreachable!() };
    assert!(none[1] > none[2] && blue[2] > blue[0] && 2 * red[0] > 3 * red[1], "{colors:?}");
}
