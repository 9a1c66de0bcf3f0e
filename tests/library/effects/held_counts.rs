use wakeline::{Load, Scene, Stage};

use crate::support::*;

/// Its first bubbles pop at once, and its later ones live out their lives.
const DIVER: &str = "water = { surface = 0 }
    body = [{ name = 'b', velocity = [0, -5, 0] }]
    emitter = [{ on = 'b' }]";
/// Its bubbles reach the surface in a third of their lifetime.
const SHALLOW: &str = "water = { surface = 0 }
    body = [{ name = 'b', position = [0, -2, 0] }]
    emitter = [{ on = 'b', velocity = [0, 2, 0], spread = 0.5, lifetime = 6, lifetime_spread = 1 }]";

fn held(text: &str, count: usize) -> Stage {
    Stage::new(&Scene::parse(text).unwrap(), Load::default().bubbles(count)).unwrap()
}

fn alive(stage: &Stage) -> f64 {
    stage.sim().stats().bubbles.alive as f64
}

#[test]
fn a_held_count_is_never_overshot_and_is_met_within_a_lifetime_at_any_step() {
    for (text, step) in [DIVER, SHALLOW]
        .into_iter()
        .flat_map(|text| [FRAME, 0.2, 1.0, 3.7, 30.0].map(|step| (text, step)))
    {
        let mut stage = held(text, 20_000);
        while stage.sim().time() < 30.0 {
            stage.step(step).unwrap();
            assert!(alive(&stage) <= 20_400.0, "steps of {step}: {}", alive(&stage));
            if stage.sim().time() > 7.0 {
                assert_close(alive(&stage), 20_000.0, 400.0);
            }
        }
        assert_sound(stage.sim());
    }
}

#[test]
fn a_held_count_survives_one_long_step_and_being_halved() {
    for text in [DIVER, SHALLOW] {
        let mut stage = held(text, 20_000);
        [FRAME, FRAME, 20.0].into_iter().for_each(|step| stage.step(step).unwrap());
        for count in [20_000, 10_000] {
            stage.set_load(Load::default().bubbles(count)).unwrap();
            for frame in 0..900 {
                let born = stage.sim().stats().bubbles.born;
                stage.step(FRAME).unwrap();
                assert!(alive(&stage) <= 20_400.0 && stage.sim().stats().bubbles.born > born);
                if count == 20_000 || frame >= 240 {
                    assert_close(alive(&stage), count as f64, 0.02 * count as f64);
                }
            }
        }
    }
}

#[test]
fn bubbles_that_live_until_the_surface_fill_the_water_in_that_time() {
    let mut stage = held(&SHALLOW.replace("lifetime = 6", "lifetime = 60"), 20_000);
    (0..600).for_each(|_| stage.step(FRAME).unwrap());
    assert_close(alive(&stage), 20_000.0, 400.0);
}

#[test]
fn a_step_too_short_to_move_the_clock_leaves_the_count_held() {
    let mut stage = held("body = [{ name = 'b' }]\nemitter = [{ on = 'b', start = 0.1 }]", 5000);
    [0.5, 1e-30].into_iter().chain([FRAME; 600]).for_each(|step| stage.step(step).unwrap());
    assert_close(alive(&stage), 5000.0, 100.0);
}
