//! `examples/macroquad_game.rs`, which draws the library's bubbles into another engine's picture.

use std::process::Command;

use super::display::*;
use super::pixels::*;
use crate::support::*;

#[test]
fn the_macroquad_game_scores_and_draws_its_wake_among_its_own_things() {
    let display = display!();
    let path = display.folder.path("game.png");
    let mut game = Command::new(env!("CARGO"));
    game.args(["run", "--quiet", "--example", "macroquad_game", "--"]).arg(&path);
    game.env("DISPLAY", &display.name).env("MESA_DEBUG", "1");
    let ended = Ended::from(game.output().unwrap());
    assert!(!ended.err.contains("Mesa"), "{}", ended.err);
    // Nothing is dead ahead, so only a torpedo that homes can score.
    assert!(matches!(ended.ok().trim(), "score 1" | "score 2" | "score 3"));

    let shown = Picture::read(&path);
    let count =
        |is: fn([i32; 3]) -> bool| shown.places().filter(|&(x, y)| is(shown.at(x, y))).count();
    let wake = count(|[red, green, blue]| red > 110 && green > 150 && blue > 170);
    let boat = count(|[red, green, blue]| red > 240 && green > 190 && blue < 10);
    let score = count(|[red, green, blue]| red < 10 && green > 200 && blue < 70);
    assert!(wake > 5000 && boat > 5000 && score > 100, "{wake} {boat} {score}");

    // The waypoint is a triangle that points down, so its centroid is a third of the way from its top.
    let is_arrow = |&(x, y): &(i32, i32)| matches!(shown.at(x, y), [200..=255, 0..=40, 200..=255]);
    let rows: Vec<i32> = shown.places().filter(is_arrow).map(|(_, y)| y).collect();
    let (top, bottom) = (*rows.iter().min().unwrap(), *rows.iter().max().unwrap());
    let centroid = f64::from(rows.iter().sum::<i32>()) / rows.len() as f64;
    let third = (centroid - f64::from(top)) / f64::from(bottom - top);
    assert!(rows.len() > 1000 && (third - 1.0 / 3.0).abs() < 0.04, "{} {third}", rows.len());
}
