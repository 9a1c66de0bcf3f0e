//! Homing hits what a fixed aim could have hit.

use std::f64::consts::{PI, TAU};

use wakeline::glam::{DVec2, DVec3, Vec3, dvec2, dvec3};
use wakeline::*;

use crate::support::*;

const STEP: f64 = 1.0 / 30.0;
const STEPS: usize = 720;
const RADIUS: f64 = 1.0;

/// The path of a default torpedo that steers for a fixed point until it has passed that, as distances
/// aside and ahead. It starts along its axis, so the path is the same in every plane through that.
fn path_toward(point: DVec2, speed: f64) -> Vec<DVec2> {
    let (mut x, mut v, mut f) = (DVec2::ZERO, DVec2::Y * speed, DVec2::Y);
    let (mut path, mut was_closing) = (Vec::new(), false);
    for step in 0..STEPS {
        let line = (point - x).normalize();
        if step as f64 * STEP >= 1.0 {
            if was_closing && v.dot(line) < 0.0 {
                break;
            }
            was_closing = v.dot(line) > 0.0;
            f = f.rotate_towards(line - v.reject_from(line) / 6.0, 0.5 * STEP);
        }
        v = (v + f * 6.0 * STEP).clamp_length_max(20.0);
        x += v * STEP;
        path.push(x);
    }
    path
}

struct Shot {
    position: DVec3,
    velocity: DVec3,
}

/// The earliest time at which any of the paths meets the target on its first pass.
fn fixed_aim_time(
    paths: &[Vec<DVec2>],
    by_step: &[Vec<(DVec2, usize)>],
    shot: &Shot,
) -> Option<f64> {
    let target_at = |step: usize| shot.position + shot.velocity * ((step + 1) as f64 * STEP);
    let step = (0..STEPS).find(|&step| {
        let target = target_at(step);
        let (aside, flat) =
            (target.with_z(0.0).normalize(), dvec2(target.truncate().length(), -target.z));
        let is_first_pass = |path: &[DVec2]| {
            let ranges: Vec<f64> = (30..step)
                .step_by(5)
                .map(|at| target_at(at).distance(aside * path[at].x - DVec3::Z * path[at].y))
                .collect();
            ranges.windows(2).skip_while(|pair| pair[1] >= pair[0]).all(|pair| pair[1] <= pair[0])
        };
        let places = &by_step[step];
        let level = places[places.partition_point(|(place, _)| place.y < flat.y - RADIUS)..].iter();
        let mut level = level.take_while(|(place, _)| place.y < flat.y + RADIUS);
        level.any(|&(place, path)| place.distance(flat) < RADIUS && is_first_pass(&paths[path]))
    })?;
    Some((step + 1) as f64 * STEP)
}

#[test]
fn homing_hits_99_percent_of_what_a_fixed_aim_could() {
    for speed in [0.0, 5.0] {
        let bearings = (0..240)
            .map(|index| dvec2(0.0, 1.0).rotate(DVec2::from_angle(-PI * f64::from(index) / 240.0)));
        let points =
            bearings.flat_map(|way| [40.0, 70.0, 120.0, 250.0, 1e4].map(|range| way * range));
        let paths: Vec<_> = points.map(|point| path_toward(point, speed)).collect();
        let places_at = |step: usize| {
            let mut places: Vec<_> = (0..)
                .zip(&paths)
                .filter_map(|(index, path)| Some((*path.get(step)?, index)))
                .collect();
            places.sort_by(|a, b| a.0.y.total_cmp(&b.0.y));
            places
        };
        let by_step: Vec<_> = (0..STEPS).map(places_at).collect();

        let mut dice = seeded(23);
        let mut random = || f64::from(dice());
        let shots = (0..2000).map(|index| {
            let (range, bearing) = (
                40.0 * 7.0_f64.powf(random() * random()),
                random() * if index % 3 == 0 { PI } else { PI / 2.0 },
            );
            let (heading, climb) =
                (TAU * random(), if index % 2 == 0 { 0.0 } else { 2.0 * random() - 1.0 });
            let course =
                dvec3(heading.sin() * climb.cos(), climb.sin(), heading.cos() * climb.cos());
            Shot {
                position: dvec3(bearing.sin(), 0.0, -bearing.cos()) * range,
                velocity: course * 15.0 * random(),
            }
        });
        let possible: Vec<_> = shots
            .filter_map(|shot| Some((fixed_aim_time(&paths, &by_step, &shot)?, shot)))
            .collect();
        assert!(possible.len() > 600, "{}", possible.len());

        for hz in [20.0, 60.0, 144.0] {
            let mut sim = Sim::new();
            for (index, (_, shot)) in (0..).zip(&possible) {
                // Each pair has its own water.
                let start = Vec3::from([1, 11, 121].map(|place| (index / place % 11) as f32 - 5.0))
                    * 1500.0;
                let prey = Body::new(Pose::at(start + shot.position.as_vec3()))
                    .velocity(shot.velocity.as_vec3());
                let prey = sim.add_body(prey.radius(RADIUS as f32)).unwrap();
                let torpedo = Torpedo::new(Pose::at(start))
                    .velocity(Vec3::NEG_Z * speed as f32)
                    .trail(None)
                    .burst(0);
                sim.launch(torpedo.target(prey).tag(index)).unwrap();
            }
            let is_in_time = |event: &&Event| matches!(event.kind, EventKind::Hit { tag, .. } if event.time <= 1.25 * possible[tag as usize].0);
            let hits = run(&mut sim, 30.0, hz).iter().filter(is_in_time).count();
            println!("from {speed} m/s at {hz} Hz: {hits} of {}", possible.len());
            assert!(
                100 * hits >= 99 * possible.len(),
                "{hits} of {} from {speed} m/s at {hz} Hz",
                possible.len()
            );
        }
    }
}

#[test]
fn a_crossing_target_is_led_enough() {
    for hz in [20.0, 60.0, 144.0] {
        let mut stage = start(
            "body = [{ name = 'm', position = [0, 0, -80], velocity = [8, 0, 0], radius = 1 }]
             torpedo = [{ target = 'm' }]",
        );
        let events = run_stage(&mut stage, 31.0, hz);
        assert_close(
            events.iter().find(|event| event.kind.name() == "hit").unwrap().time,
            6.8,
            0.2,
        );
    }
}
