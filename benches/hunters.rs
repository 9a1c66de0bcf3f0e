//! Torpedoes among moving targets, for the benchmarks.

use wakeline::Load;

use crate::steady::stepper;

pub const LOCKED: &str = "target = 'prey'";

/// `tenths` of 100k torpedoes among 10,000 moving targets, at one density. Each that ends is replaced.
pub fn hunters(tenths: usize, keys: &str) -> impl FnMut() + Send + use<> {
    let half = 1000.0 * (tenths as f32 / 10.0).cbrt();
    let scene = format!(
        "body = [{{ name = 'prey', count = {}, radius = 1.5, team = 1, velocity = [0, 0, -5], heading_spread = 3.14, scatter = [{half}, {half}, {half}] }}]
         torpedo = [{{ replace = true, heading_spread = 3.14, scatter = [{half}, {half}, {half}], {keys} }}]",
        1000 * tenths
    );
    stepper(&scene, Load::default().torpedoes(10_000 * tenths).bubbles(0))
}
