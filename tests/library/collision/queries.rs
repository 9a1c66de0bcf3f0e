//! Casts and overlaps, against brute force in `f64`.

use wakeline::glam::{DVec3, Vec3, vec3};
use wakeline::hecs::Entity;
use wakeline::*;

use super::model::*;
use crate::support::*;

struct Level {
    sim: Sim,
    shapes: Vec<(Entity, Pose, Solid)>,
    triangles: Vec<[DVec3; 3]>,
}

impl Level {
    /// A third of the solids move, and every fifth shape is a target.
    fn new(dice: &mut Dice, steps: usize) -> Self {
        let ground = dice.ground(10.0);
        let mut sim = Sim::new();
        sim.set_terrain(ground.terrain()).unwrap();
        let mut add = |index: usize| {
            let body =
                Body::new(dice.pose(25.0)).velocity(Vec3::X * f32::from(index.is_multiple_of(3)));
            let solid =
                if index.is_multiple_of(5) { Solid::Sphere { radius: 1.5 } } else { dice.solid() };
            let body = if index.is_multiple_of(5) { body.radius(1.5) } else { body.solid(solid) };
            (sim.add_body(body).unwrap(), solid)
        };
        let added: Vec<_> = (0..60).map(&mut add).collect();
        run(&mut sim, steps as f64, 1.0);
        let shapes = added
            .into_iter()
            .map(|(entity, solid)| (entity, sim.pose(entity).unwrap(), solid))
            .collect();
        Self { sim, shapes, triangles: ground.triangles() }
    }

    /// Everything, with its distance from a point.
    fn distances(&self, point: DVec3) -> impl Iterator<Item = (Option<Entity>, f64)> {
        let is_above = point.y >= height_of(&self.triangles, point.as_vec3());
        let ground = gap_to(&self.triangles, point) * if is_above { 1.0 } else { -1.0 };
        let shapes = self
            .shapes
            .iter()
            .map(move |(entity, pose, solid)| (Some(*entity), distance_to(*solid, pose, point)));
        shapes.chain([(None, ground)])
    }

    fn gap(&self, point: DVec3) -> f64 {
        self.distances(point).map(|(_, distance)| distance).fold(f64::MAX, f64::min)
    }
}

#[test]
fn a_cast_ends_on_a_surface_and_meets_nothing_before_it() {
    let mut kinds = std::collections::BTreeSet::new();
    for seed in 0..12 {
        let mut dice = Dice::new(seed);
        let level = Level::new(&mut dice, seed as usize % 3);
        for _ in 0..60 {
            let origin = dice.within(30.0).with_y(dice.between(-3.0, 25.0));
            let slanting = dice.within(1.0);
            let direction = dice
                .pick(&[slanting, slanting, slanting, Vec3::NEG_Y, Vec3::X, Vec3::NEG_Z])
                .normalize();
            let radius = dice.pick(&[0.0, 0.0, 0.05, 1.5]);
            let hit = level
                .sim
                .cast(Cast::ray(origin, direction, 60.0).radius(radius), Filter::ALL)
                .unwrap();
            let centre = |distance: f64| origin.as_dvec3() + direction.as_dvec3() * distance;
            let radius = f64::from(radius);
            kinds.insert(hit.map(|hit| hit.kind));
            if level.gap(centre(0.0)) < radius - 1e-3 {
                assert_eq!(hit.unwrap().distance, 0.0);
                continue;
            }
            let length = hit.map_or(60.0, |hit| f64::from(hit.distance));
            let mut along = 0.0;
            while along < length {
                let room = level.gap(centre(along)) - radius;
                assert!(room > -1e-3, "seed {seed}: {hit:?} went through something at {along} m");
                along += room.max(0.02);
            }
            let Some(hit) = hit else { continue };
            let to_hit = |point: DVec3| {
                level.distances(point).find(|found| found.0 == hit.entity).unwrap().1
            };
            assert_close(to_hit(centre(length)), radius, 1e-3);
            assert_close(to_hit(hit.point.as_dvec3()), 0.0, 1e-3);
            assert_near(hit.point + hit.normal * radius as f32, centre(length).as_vec3(), 2e-3);
            assert_close(to_hit((hit.point + hit.normal * 0.01).as_dvec3()), 0.01, 2e-3);
        }
    }
    assert_eq!(kinds.len(), 4);
}

#[test]
fn a_ray_meets_the_terrain_where_the_triangles_say() {
    for seed in 0..30 {
        let mut dice = Dice::new(seed);
        let mut ground = dice.ground(6.0);
        if seed % 3 == 0 {
            ground.columns = 37;
            ground.heights = (0..37 * 50).map(|_| dice.between(0.0, 1.0).powi(20) * 6.0).collect();
        }
        let triangles = ground.triangles();
        let mut sim = Sim::new();
        sim.set_terrain(ground.terrain()).unwrap();
        for _ in 0..100 {
            let origin = dice.within(30.0).with_y(ground.position.y + dice.between(0.0, 9.0));
            let direction = (dice.within(10.0).with_y(ground.position.y) - origin).normalize()
                + Vec3::Y * dice.between(0.0, 0.2);
            let expected = match f64::from(origin.y) < height_of(&triangles, origin) {
                true => Some(0.0),
                false => ray_to(&triangles, origin.as_dvec3(), direction.as_dvec3().normalize())
                    .filter(|&far| far < 500.0),
            };
            let hit = sim.cast(Cast::ray(origin, direction, 500.0), Filter::ALL).unwrap();
            assert_eq!(hit.is_some(), expected.is_some(), "seed {seed}: {origin} {direction}");
            hit.zip(expected)
                .into_iter()
                .for_each(|(hit, far)| assert_close(hit.distance, far, 1e-3 + 1e-4 * far));
        }
    }
}

#[test]
fn an_overlap_finds_all_within_it_the_nearest_first() {
    let mut hits = Vec::new();
    for seed in 0..12 {
        let mut dice = Dice::new(seed);
        let level = Level::new(&mut dice, seed as usize % 3);
        for _ in 0..30 {
            let centre = dice.within(25.0).with_y(dice.between(3.0, 20.0));
            let radius = dice.pick(&[0.0, 4.0, 15.0]);
            level.sim.overlap(Overlap::sphere(centre, radius), Filter::ALL, &mut hits).unwrap();
            let mut expected: Vec<_> = level
                .distances(centre.as_dvec3())
                .filter(|found| found.1 <= radius.into())
                .collect();
            expected.sort_by(|a, b| a.1.total_cmp(&b.1));
            assert!(
                hits.iter().map(|hit| hit.entity).eq(expected.iter().map(|found| found.0)),
                "seed {seed}"
            );
            hits.iter()
                .zip(expected)
                .for_each(|(hit, (_, distance))| assert_close(hit.distance, distance, 1e-3));
        }
    }
}

#[test]
fn a_filter_passes_over_what_it_names() {
    let mut sim = sim_in(Water::default().seabed(-50.0));
    let ball = Solid::Sphere { radius: 1.0 };
    let at = |depth: f32| Body::new(Pose::at([0.0, -depth, 0.0]));
    let own = sim.add_body(at(0.0).solid(ball)).unwrap();
    let fin = sim.add_body(at(0.0).solid(ball)).unwrap();
    sim.attach(fin, own, Pose::at([0.0, -5.0, 0.0])).unwrap();
    let friend = sim.add_body(at(10.0).radius(1.0).team(1)).unwrap();
    let enemy = sim.add_body(at(20.0).radius(1.0).team(2)).unwrap();
    let rock = sim.add_body(at(30.0).solid(ball)).unwrap();
    let down = Cast::ray(Vec3::ZERO, Vec3::NEG_Y * 7.0, f32::INFINITY);
    let is_rock = |entity| entity == rock;
    let cases = [
        (down, Filter::ALL, Some((Some(own), 0.0))),
        (down.ignoring(own), Filter::ALL, Some((Some(friend), 9.0))),
        (down.ignoring(own), Filter::ALL.except_team(1), Some((Some(enemy), 19.0))),
        (down.ignoring(own), Filter::ALL.targets(false), Some((Some(rock), 29.0))),
        (down.radius(2.0), Filter::ALL.only(&is_rock), Some((Some(rock), 27.0))),
        (down.radius(2.0), Filter::ALL.targets(false).solids(false), Some((None, 48.0))),
        (down, Filter::ALL.targets(false).solids(false).ground(false), None),
        (Cast::between([0.0, -32.0, 0.0], [0.0, -49.0, 0.0]), Filter::ALL, None),
    ];
    for (cast, filter, expected) in cases {
        let hit = sim.cast(cast, filter).unwrap();
        assert_eq!(
            hit.map(|hit| (hit.entity, (hit.distance * 1e3).round() / 1e3)),
            expected,
            "{cast:?} {filter:?}"
        );
    }
    let mut hits = Vec::new();
    sim.overlap(
        Overlap::sphere(Vec3::ZERO, 99.0).ignoring(own),
        Filter::ALL.except_team(2),
        &mut hits,
    )
    .unwrap();
    assert!(hits.iter().map(|hit| hit.entity).eq([Some(friend), Some(rock), None]));
}

#[test]
fn batches_give_the_bits_of_single_queries_on_every_back_end_and_change_nothing() {
    let mut dice = Dice::new(1);
    let mut level = Level::new(&mut dice, 2);
    let cast =
        |_| Cast::ray(dice.within(30.0), dice.within(1.0), 80.0).radius(dice.pick(&[0.0, 0.5]));
    let casts: Vec<Cast> = (0..2000).map(cast).collect();
    let overlaps: Vec<Overlap> =
        (0..500).map(|_| Overlap::sphere(dice.within(30.0), 6.0)).collect();
    let checksum = level.sim.checksum();
    let singly: Vec<_> =
        casts.iter().map(|&cast| level.sim.cast(cast, Filter::ALL).unwrap()).collect();
    for (threads, simd) in (1..).zip(Simd::available()) {
        level.sim.set_simd(simd).unwrap();
        let (mut hits, mut lists, mut list) = (Vec::new(), Vec::new(), Vec::new());
        on_threads(threads, || {
            level.sim.cast_all(&casts, Filter::ALL, &mut hits).unwrap();
            level.sim.overlap_all(&overlaps, Filter::ALL, &mut lists).unwrap();
        });
        assert!(hits == singly && lists.len() == 500);
        for (&overlap, found) in overlaps.iter().zip(lists) {
            level.sim.overlap(overlap, Filter::ALL, &mut list).unwrap();
            assert_eq!(found, list);
        }
    }
    assert_eq!(level.sim.checksum(), checksum);
}

#[test]
fn a_query_sees_each_change_at_once() {
    let mut sim = Sim::new();
    let rock = |z: f32| Body::new(Pose::at([0.0, 0.0, z])).solid(Solid::Sphere { radius: 1.0 });
    let range = |sim: &Sim| {
        sim.cast(Cast::ray(Vec3::ZERO, Vec3::Z, 99.0), Filter::ALL)
            .unwrap()
            .map(|hit| hit.distance.round())
    };
    assert_eq!(range(&sim), None);
    let first = sim.add_body(rock(51.0)).unwrap();
    let mut snapshot = Snapshot::new();
    type Change = fn(&mut Sim, Entity);
    let changes: [(Change, Option<f32>); 6] = [
        (|sim, it| sim.teleport(it, Pose::at([0.0, 0.0, 41.0])).unwrap(), Some(40.0)),
        (|sim, it| write_pose(sim, it, Pose::at([0.0, 0.0, 31.0])), Some(30.0)),
        (|sim, _| sim.shift_origin([0.0, 0.0, 30.0]).unwrap(), Some(20.0)),
        (
            |sim, it| sim.world_mut().insert_one(it, Solid::Sphere { radius: 41.0 }).unwrap(),
            Some(10.0),
        ),
        (
            |sim, _| _ = sim.world_mut().spawn((Pose::at([0.0, 0.0, 6.0]), Target::new(1.0))),
            Some(5.0),
        ),
        (|sim, it| sim.despawn(it).unwrap(), None),
    ];
    run(&mut sim, 0.1, 60.0);
    sim.snapshot(&mut snapshot).unwrap();
    for (change, expected) in changes {
        sim.restore(&snapshot).unwrap();
        assert_eq!(range(&sim), Some(50.0));
        run(&mut sim, 0.1, 60.0);
        assert_eq!(range(&sim), Some(50.0));
        change(&mut sim, first);
        assert_eq!(range(&sim), expected);
    }
}

#[test]
fn a_bad_query_is_refused_by_name() {
    let sim = Sim::new();
    let good = Cast::ray(Vec3::ZERO, Vec3::X, 1.0);
    let bad = [
        (Cast::ray(vec3(f32::NAN, 0.0, 0.0), Vec3::X, 1.0), "`origin`"),
        (Cast::ray(Vec3::ZERO, Vec3::ZERO, 1.0), "`direction`"),
        (Cast::ray(Vec3::ZERO, Vec3::X, f32::NAN), "`range`"),
        (good.radius(-1.0), "`radius`"),
    ];
    for (cast, name) in bad {
        assert!(sim.cast(cast, Filter::ALL).unwrap_err().to_string().contains(name));
        let message =
            sim.cast_all(&[good, cast], Filter::ALL, &mut Vec::new()).unwrap_err().to_string();
        assert!(message.contains(name) && message.contains("index 1"), "{message}");
    }
    let refusal =
        sim.overlap(Overlap::sphere(Vec3::ZERO, f32::INFINITY), Filter::ALL, &mut Vec::new());
    assert!(refusal.unwrap_err().to_string().contains("`radius`"));
}
