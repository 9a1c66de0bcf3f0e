//! The shapes of things. Each comes in fine detail, and in coarse for the distance.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use wakeline::glam::{Affine3A, Quat, Vec2, Vec3, vec2, vec3};

use super::mesh::Mesh;

/// Places in the hull's texture that are plain yellow, and plain dark.
const YELLOW: Vec2 = vec2(0.09, 0.28);
const DARK: Vec2 = vec2(0.5, 0.28);

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Fine,
    Coarse,
}

impl Detail {
    fn pick(self, fine: (u32, u32), coarse: (u32, u32)) -> (u32, u32) {
        if self == Self::Fine { fine } else { coarse }
    }
}

/// 1 along the middle, and closing like an ellipse over the first `nose` and last `tail` of 0 to 1.
fn rounded(along: f32, nose: f32, tail: f32) -> f32 {
    let outside = (1.0 - along / nose).max(1.0 - (1.0 - along) / tail).max(0.0);
    (1.0 - outside * outside).max(0.0).sqrt()
}

/// Narrows from `start` on, by `share` at the end.
fn tapered(along: f32, start: f32, share: f32) -> f32 {
    1.0 - share * ((along - start).max(0.0) / (1.0 - start)).powf(1.8)
}

/// A foil of unit span along X and unit chord along Z, with rounded tips.
fn foil(detail: (u32, u32), thickness: f32) -> Mesh {
    Mesh::surface(detail, |uv| {
        let ((sin, cos), size) = ((TAU * uv.x).sin_cos(), rounded(uv.y, 0.1, 0.1));
        vec3(uv.y - 0.5, thickness * sin * (0.4 + 0.2 * cos) * size, -0.5 * cos * size)
    })
}

fn rod(length: f32, radius: f32) -> Mesh {
    Mesh::lathe((8, 6), length, |along| radius * rounded(along, 0.08, 0.08))
}

fn placed(scale: Vec3, rotation: Quat, position: Vec3) -> Affine3A {
    Affine3A::from_scale_rotation_translation(scale, rotation, position)
}

pub fn hull(detail: Detail) -> Mesh {
    let radius = |along: f32| 0.76 * rounded(along, 0.17, 0.01) * tapered(along, 0.55, 0.84);
    let upright = Quat::from_rotation_z(FRAC_PI_2);
    let sail = foil(detail.pick((24, 16), (6, 4)), 0.56).transformed(placed(
        vec3(1.5, 1.0, 1.6),
        upright,
        vec3(0.0, 0.92, -0.8),
    ));
    let hull = Mesh::lathe(detail.pick((48, 48), (8, 8)), 7.0, radius)
        .with([sail.painted(YELLOW, Vec3::ONE)]);
    if detail == Detail::Coarse {
        return hull;
    }
    let duct = Mesh::surface((28, 12), |uv| {
        let ((sin, cos), (out, back)) = ((TAU * uv.x).sin_cos(), (TAU * uv.y).sin_cos());
        let radius = 0.46 + 0.035 * out + 0.03 * back;
        vec3(-sin * radius, cos * radius, 3.5 - 0.18 * back)
    });
    let standing = |at: Vec3| placed(Vec3::ONE, Quat::from_rotation_x(FRAC_PI_2), at);
    let fittings = [
        duct,
        rod(0.9, 0.035).transformed(standing(vec3(0.0, 1.85, -1.0))),
        rod(0.2, 0.045).moved(vec3(0.0, 2.28, -1.05)),
        rod(0.6, 0.022).transformed(standing(vec3(0.0, 1.75, -0.65))),
    ];
    let pylons = [-1.0, 1.0].map(|side: f32| {
        foil((8, 4), 0.1).transformed(placed(
            vec3(0.5, 1.0, 0.9),
            Quat::from_rotation_z(-0.46 * side),
            vec3(0.76 * side, -0.38, 0.0),
        ))
    });
    hull.with(fittings.into_iter().chain(pylons).map(|part| part.painted(DARK, Vec3::splat(1.6))))
}

/// Of unit span and chord.
pub fn hydroplane(detail: Detail) -> Mesh {
    let mut fin = foil(detail.pick((16, 16), (4, 3)), 0.13);
    for vertex in &mut fin.vertices {
        vertex.color = if vertex.position.x.abs() > 0.4 {
            vec3(0.95, 0.22, 0.1)
        } else {
            vec3(1.0, 0.72, 0.1)
        };
    }
    fin
}

pub fn propeller(_: Detail) -> Mesh {
    let blade = |index: u8| {
        let round = Quat::from_rotation_z(TAU * f32::from(index) / 5.0);
        foil((8, 6), 0.03).transformed(placed(
            vec3(0.42, 1.0, 0.24),
            round * Quat::from_rotation_x(0.9),
            round * vec3(0.21, 0.0, 0.0),
        ))
    };
    let hub = Mesh::lathe((10, 8), 0.4, |along| 0.11 * rounded(along, 0.1, 0.6));
    hub.with((0..5).map(blade)).painted(Vec2::ZERO, vec3(0.95, 0.66, 0.3))
}

pub fn torpedo(detail: Detail) -> Mesh {
    let radius = |along: f32| 0.16 * rounded(along, 0.09, 0.01) * tapered(along, 0.72, 0.7);
    let fin = |angle: f32| {
        let at_the_tail =
            placed(vec3(0.5, 1.0, 0.26), Quat::from_rotation_z(angle), vec3(0.0, 0.0, 0.95));
        foil((6, 4), 0.03).transformed(at_the_tail).painted(vec2(0.5, 0.05), Vec3::ONE)
    };
    let fins = [PI / 4.0, -PI / 4.0].into_iter().filter(|_| detail == Detail::Fine).map(fin);
    Mesh::lathe(detail.pick((16, 20), (5, 4)), 2.2, radius).with(fins)
}

fn ball(detail: (u32, u32), radius: impl Fn(Vec3) -> f32) -> Mesh {
    Mesh::surface(detail, |uv| {
        let ((sin, cos), (ring, height)) = ((TAU * uv.x).sin_cos(), (PI * uv.y).sin_cos());
        let outward = vec3(ring * cos, height, ring * sin);
        outward * radius(outward)
    })
}

/// Of unit radius.
pub fn mine(detail: Detail) -> Mesh {
    const HORNS: u8 = 14;
    let horn = |index: u8| {
        let height = 1.0 - (2.0 * f32::from(index) + 1.0) / f32::from(HORNS);
        let outward = (Vec2::from_angle(2.4 * f32::from(index)) * (1.0 - height * height).sqrt())
            .extend(height);
        rod(0.5, 0.06)
            .transformed(placed(Vec3::ONE, Quat::from_rotation_arc(Vec3::Z, outward), outward))
            .painted(Vec2::splat(0.5), Vec3::splat(2.5))
    };
    ball(detail.pick((32, 24), (12, 10)), |_| 1.0)
        .with((0..HORNS).filter(|_| detail == Detail::Fine).map(horn))
}

/// Within a unit radius.
pub fn rock(detail: Detail) -> Mesh {
    ball(detail.pick((20, 14), (8, 6)), |at| {
        0.8 + 0.11 * (4.0 * at.x + 3.0 * at.y).sin() * (3.5 * at.z + 1.0).sin()
            + 0.07 * (8.0 * at.y + 7.0 * at.z - 5.0 * at.x).sin()
    })
}
