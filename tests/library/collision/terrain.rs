//! The terrain's shape, and what it does to torpedoes, cameras and the state.

use wakeline::glam::{Vec3, vec3};
use wakeline::*;

use super::model::*;
use crate::support::*;

/// Level at −10, with a ridge across Z = −20 that is 2 m thick and rises to 10.
fn ridge() -> Sim {
    let heights: Vec<f32> =
        (0..2 * 101).map(|index| if index / 2 == 30 { 10.0 } else { -10.0 }).collect();
    let mut sim = Sim::new();
    sim.set_terrain(Terrain::new([100.0, 100.0], &heights, 2).unwrap()).unwrap();
    sim
}

#[test]
fn the_height_is_that_of_two_triangles_a_cell_and_carries_on_beyond_the_edges() {
    let terrain = Terrain::new([400.0, 200.0], &[0.0, 2.0, 1.0, 5.0], 2)
        .unwrap()
        .position([0.0, -9.0, 100.0]);
    let places = [
        (-200.0, 0.0, 0.0),
        (200.0, 0.0, 2.0),
        (-200.0, 200.0, 1.0),
        (0.0, 100.0, 1.5),
        (9e3, 100.0, 3.5),
        (-9e3, 9e3, 1.0),
    ];
    places.into_iter().for_each(|(x, z, height)| assert_eq!(terrain.height_at(x, z), height - 9.0));
    assert_near(terrain.normal_at(9e3, 100.0), vec3(0.0, 1.0, -0.015).normalize(), 1e-6);
    for seed in 0..20 {
        let mut dice = Dice::new(seed);
        let ground = dice.ground(9.0);
        let (terrain, triangles) = (ground.terrain(), ground.triangles());
        for place in (0..50).map(|_| dice.within(25.0)) {
            assert_close(terrain.height_at(place.x, place.z), height_of(&triangles, place), 1e-4);
        }
    }
}

#[test]
fn noise_spans_its_height_and_follows_its_seed_and_wavelength() {
    let make = |noise| Terrain::from_noise([1200.0, 300.0], noise).unwrap();
    let noise = Noise::new(60.0, 12.0);
    assert_eq!(make(noise).get_samples(), [321, 81]);
    assert_eq!(make(noise).height_range(), 0.0..=12.0);
    assert!(make(noise) == make(noise) && make(noise) != make(noise.seed(1)));
    let crossings = |terrain: Terrain| {
        let heights: Vec<f32> = terrain.heights().collect();
        let mean = heights.iter().sum::<f32>() / heights.len() as f32;
        let rows = heights.chunks(terrain.get_samples()[0]).flat_map(|row| row.windows(2));
        rows.filter(|two| two[0] < mean && two[1] >= mean).count() as f32
            / terrain.get_samples()[1] as f32
    };
    for wavelength in [30.0, 60.0] {
        let spacing = 1200.0 / crossings(make(Noise::new(wavelength, 1.0)));
        assert!((0.6..1.6).contains(&(spacing / wavelength)), "{spacing}");
    }
}

#[test]
fn bad_heights_and_sizes_are_refused_by_name() {
    let refusals = [
        (Terrain::new([1.0, 1.0], &[0.0; 5], 2), "whole rows"),
        (Terrain::new([1.0, 1.0], &[0.0; 2], 2), "4097 rows, not 1"),
        (Terrain::new([1.0, 1.0], &[], 0), "columns, not 0"),
        (Terrain::new([1.0, 1.0], &[0.0; 8196], 4098), "columns, not 4098"),
        (Terrain::new([1.0, 1.0], &[0.0, 0.0, f32::NAN, 0.0], 2), "NaN in row 2, column 1"),
        (Terrain::new([1.0, 0.0], &[0.0; 4], 2), "`size`"),
        (Terrain::from_noise([1.0, 1.0], Noise::new(0.0, 1.0)), "`wavelength`"),
        (Terrain::from_noise([1.0, 1.0], Noise::new(1.0, 1.0).samples(usize::MAX)), "`samples`"),
    ];
    for (refusal, words) in refusals {
        let message = refusal.unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    let nowhere = Terrain::new([1.0, 1.0], &[0.0; 4], 2).unwrap().position(Vec3::NAN);
    assert!(Sim::new().set_terrain(nowhere).unwrap_err().to_string().contains("`position`"));
}

#[test]
fn a_torpedo_grounds_where_it_meets_the_higher_of_terrain_and_seabed() {
    for (hz, seabed, velocity, time, place) in [
        (60.0, -99.0, vec3(0.0, 0.0, -100.0), 0.195, vec3(0.0, 0.0, -19.5)),
        (1.0, -99.0, vec3(0.0, 0.0, -100.0), 0.195, vec3(0.0, 0.0, -19.5)),
        (60.0, -99.0, vec3(90.0, -9.0, 0.0), 1.0 / 0.9, vec3(100.0, -10.0, 0.0)),
        (60.0, -4.5, vec3(90.0, -9.0, 0.0), 0.5, vec3(45.0, -4.5, 0.0)),
    ] {
        let mut sim = ridge();
        sim.set_water(Water::default().seabed(seabed)).unwrap();
        sim.launch(Torpedo::default().velocity(velocity).thrust(0.0).max_speed(200.0)).unwrap();
        let event = *run(&mut sim, 2.0, hz).last().unwrap();
        let EventKind::Grounded { position, .. } = event.kind else { panic!("{event:?}") };
        assert_close(event.time, time, 1e-4);
        assert_near(position, place, 0.01);
    }
}

#[test]
fn a_ridge_hides_a_target_from_seekers_and_fuses() {
    for (height, is_seen) in [(0.0, false), (30.0, true)] {
        let mut sim = ridge();
        let target = sim.add_body(Body::new(Pose::at([0.0, height, -23.0])).radius(1.0)).unwrap();
        let submarine =
            sim.add_submarine(Submarine::new(Pose::at([0.0, height, 0.0])).speed(0.0)).unwrap();
        assert_eq!(sim.seek(submarine), is_seen.then_some(target));
        let torpedo =
            Torpedo::new(Pose::at([0.0, height, 0.0])).guidance(Guidance::Homing).fuse(8.0);
        sim.launch(torpedo).unwrap();
        let events = run(&mut sim, 5.0, 60.0);
        assert_eq!(
            ["lock", "hit", "grounded"].map(|kind| count(&events, kind) == 1),
            [is_seen, is_seen, !is_seen]
        );
    }
}

#[test]
fn a_camera_stays_above_the_terrain_and_can_keep_its_line_clear() {
    let mut sim = ridge();
    let target = body(&mut sim, [0.0, 0.0, -25.0], Vec3::ZERO);
    let rigid = Camera::chase(target).follow(Follow::Rigid);
    let low = sim.add_camera(rigid.clone().offset([0.0, -30.0, 15.0])).unwrap();
    let avoiding = sim.add_camera(rigid.clone().offset([0.0, 0.0, 15.0]).avoid(0.5)).unwrap();
    let blending = sim.add_camera(rigid.offset([0.0, 0.0, -5.0]).shake(1.0)).unwrap();
    sim.blend_camera(blending, low, 1.0).unwrap();
    for _ in 0..60 {
        sim.step(FRAME).unwrap();
        let place = position(&sim, blending);
        assert!(place.y > sim.terrain().unwrap().height_at(place.x, place.z));
    }
    assert_near(position(&sim, low), [0.0, -9.75, -10.0], 1e-3);
    assert_near(position(&sim, avoiding), [0.0, 0.0, -20.5 - 0.5 * 1.0025_f32.sqrt()], 2e-3);
}

#[test]
fn an_autopilot_climbs_over_hills() {
    let mut stage = start(
        "terrain = { size = [900, 900], position = [0, -30, 0], height = 45, noise = { wavelength = 150 } }
         submarine = [{ count = 20, pilot = 'auto', radius = 1.5, position = [0, 25, 0], scatter = [200, 0, 200], fire_interval = 0, wake = { rate = 0 } }]",
    );
    assert_eq!(count(&run_stage(&mut stage, 200.0, 20.0), "bump"), 0);
}

#[test]
fn the_terrain_is_part_of_checksums_snapshots_saves_and_shifts() {
    let mut sim = ridge();
    vent(
        &mut sim,
        Emitter::new(300.0).spread(3.0).velocity([0.0, 0.0, -30.0]).acceleration([0.0, -9.0, 0.0]),
    );
    run(&mut sim, 1.0, 60.0);
    let (mut snapshot, terrain) = (Snapshot::new(), sim.terrain().unwrap().clone());
    sim.snapshot(&mut snapshot).unwrap();
    let mut heights: Vec<f32> = terrain.heights().collect();
    heights[77] += 0.001;
    for other in [
        None,
        Some(terrain.clone().position(Vec3::X)),
        Terrain::new([100.0, 100.0], &heights, 2).ok(),
    ] {
        sim.set_terrain(other).unwrap();
        assert_ne!(sim.checksums().gameplay, snapshot.checksums().gameplay);
        sim.restore(&snapshot).unwrap();
        assert_eq!(sim.terrain(), Some(&terrain));
    }
    #[cfg(feature = "save")]
    let mut resumed = {
        let mut resumed = Sim::new();
        resumed.resume(&sim.save().unwrap()).unwrap();
        resumed
    };
    run(&mut sim, 1.0, 60.0);
    #[cfg(feature = "save")]
    assert!(run(&mut resumed, 1.0, 60.0).is_empty() && resumed.checksum() == sim.checksum());

    let unshifted = youngest_first(&sim);
    let by = vec3(64.0, -8.0, 32.0);
    sim.restore(&snapshot).and(sim.shift_origin(by)).unwrap();
    assert_eq!(sim.terrain().unwrap().height_at(-64.0, -52.0), 18.0);
    run(&mut sim, 1.0, 60.0);
    for (shifted, unshifted) in youngest_first(&sim).iter().zip(unshifted) {
        assert_near(shifted.position + by, unshifted.position, 0.01);
    }
}
