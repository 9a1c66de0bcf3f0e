//! The level that ray casts are timed in.

use wakeline::glam::{Quat, Vec3};
use wakeline::{Body, Cast, Filter, Noise, Pose, Sim, Solid, Terrain};
use wakeline_peers::casts::{Level, RANGE, Shape};

/// 100k rays in all directions, from 1 to 20 m above hills of 1,025 a side, among 1,000 solids.
pub fn level() -> Level {
    let hills = Terrain::from_noise([400.0; 2], Noise::new(60.0, 20.0).samples(1025)).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let mut vector = || Vec3::from_array([(); 3].map(|()| 2.0 * random.f32() - 1.0));
    let above_ground = |unit: Vec3, half: f32, low: f32, high: f32| {
        let [x, z] = [unit.x * half, unit.z * half];
        [x, hills.height_at(x, z) + low + (high - low) * unit.y.abs(), z]
    };
    let solid = |index: usize| {
        let size = vector().abs() * 2.0 + 0.5;
        let shape = match index % 3 {
            0 => Shape::Sphere(size.x),
            1 => Shape::Capsule(size.x / 2.0, 3.0 * size.y),
            _ => Shape::Box(size.into()),
        };
        (
            shape,
            above_ground(vector(), 190.0, 0.0, 20.0),
            Quat::from_scaled_axis(vector() * 3.0).into(),
        )
    };
    let solids = (0..1000).map(solid).collect();
    let ray = |_| [above_ground(vector(), 99.0, 1.0, 20.0), vector().normalize().into()];
    let rays = (0..100_000).map(ray).collect();
    Level { side: 400.0, samples: 1025, heights: hills.heights().collect(), solids, rays }
}

/// The function gives the number of hits.
pub fn with_wakeline(level: &Level) -> impl FnMut() -> usize + Send + use<> {
    let mut sim = Sim::new();
    sim.set_terrain(Terrain::new([level.side; 2], &level.heights, level.samples).unwrap()).unwrap();
    for (shape, position, turn) in &level.solids {
        let solid = match *shape {
            Shape::Sphere(radius) => Solid::Sphere { radius },
            Shape::Capsule(radius, length) => Solid::Capsule { radius, length },
            Shape::Box(half_extents) => Solid::Box { half_extents: half_extents.into() },
        };
        let pose = Pose::at(*position).with_rotation(Quat::from_array(*turn));
        sim.add_body(Body::new(pose).solid(solid)).unwrap();
    }
    sim.step(0.0).unwrap();
    let casts: Vec<Cast> =
        level.rays.iter().map(|&[origin, way]| Cast::ray(origin, way, RANGE)).collect();
    let mut hits = Vec::new();
    move || {
        sim.cast_all(&casts, Filter::ALL, &mut hits).unwrap();
        hits.iter().flatten().count()
    }
}

/// Prints the number of hits once, so that the entrants can be seen to agree.
pub fn timed(mut batch: impl FnMut() -> usize + Send) -> impl FnMut() + Send {
    eprintln!("  {} hits", batch());
    move || _ = std::hint::black_box(batch())
}
