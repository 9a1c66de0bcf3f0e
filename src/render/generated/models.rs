//! The shapes of things. Each comes in fine detail, and in coarse for the distance.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use glam::{Affine3A, Quat, Vec2, Vec3, vec2, vec3};

use super::mesh::{Mesh, Vertex};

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

/// A factor on a radius that falls from 1 at `start`, by `fraction` at the end.
fn tapered(along: f32, start: f32, fraction: f32) -> f32 {
    1.0 - fraction * ((along - start).max(0.0) / (1.0 - start)).powf(1.8)
}

/// A foil of unit span along X and unit chord along Z, with rounded tips.
fn foil(detail: (u32, u32), thickness: f32) -> Mesh {
    Mesh::surface(detail, |uv| {
        let (sin, cos) = (TAU * uv.x).sin_cos();
        let size = rounded(uv.y, 0.1, 0.1);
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
        let (sin, cos) = (TAU * uv.x).sin_cos();
        let (out, back) = (TAU * uv.y).sin_cos();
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

/// A hydroplane of unit span and chord.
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
        let (sin, cos) = (TAU * uv.x).sin_cos();
        let (ring, height) = (PI * uv.y).sin_cos();
        let outward = vec3(ring * cos, height, ring * sin);
        outward * radius(outward)
    })
}

/// A mine of unit radius.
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

/// A winged glider round a target of unit radius.
pub fn drone(detail: Detail) -> Mesh {
    let radius = |along: f32| 0.46 * rounded(along, 0.3, 0.01) * tapered(along, 0.35, 0.92);
    let body = Mesh::lathe(detail.pick((24, 24), (6, 5)), 3.0, radius);
    let fin = |span: f32, chord: f32, roll: f32, root: f32| {
        let mut fin = foil(detail.pick((10, 10), (3, 3)), 0.1);
        for vertex in &mut fin.vertices {
            let out = vertex.position.x + 0.5;
            let back = vertex.position.z * chord * (1.0 - 0.65 * out) + 0.6 * span * out;
            vertex.position = vec3(span * out, vertex.position.y, back);
        }
        let mount = placed(Vec3::ONE, Quat::from_rotation_z(roll), vec3(0.0, 0.0, root));
        fin.transformed(mount).painted(vec2(0.0, 0.3), Vec3::ONE)
    };
    let wings = [fin(1.6, 1.3, 0.08, -0.35), fin(1.6, 1.3, PI - 0.08, -0.35)];
    body.with(wings).with([fin(0.7, 0.6, FRAC_PI_2, 0.95)])
}

/// A frustum that opens forward to a square of half side 1, at a distance of 1.
pub fn camera(detail: Detail) -> Mesh {
    // Brighter than white, so that it shows in any light.
    const AMBER: Vec3 = vec3(2.6, 1.35, 0.3);
    let apex = Vec3::ZERO;
    let corner = |index: usize| {
        let [x, y] = [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]][index % 4];
        vec3(x, y, -1.0)
    };
    if detail == Detail::Coarse {
        // Edges would be thinner than a pixel from afar, so there it has faces.
        let rows = [apex, Vec3::NEG_Z];
        return Mesh::grid(4, 2, |column, row| {
            let position =
                if row == 1 { corner(column as usize) } else { rows[1 - row as usize / 2] };
            let normal = (position + 0.6 * Vec3::Z).normalize();
            Vertex { position: 0.7 * position, normal, uv: Vec2::ZERO, color: 0.7 * AMBER }
        });
    }
    let edge = |from: Vec3, to: Vec3| {
        let along = Quat::from_rotation_arc(Vec3::Z, (to - from).normalize());
        let bar = Mesh::lathe((3, 1), from.distance(to), |_| 0.06);
        bar.transformed(placed(Vec3::ONE, along, from.midpoint(to)))
    };
    let edges = (0..4).flat_map(|at| [edge(apex, corner(at)), edge(corner(at), corner(at + 1))]);
    ball((6, 4), |_| 0.22).with(edges).painted(Vec2::ZERO, AMBER)
}

/// The radius of a rock's surface in a direction. It is near 1, to stay close to the solid that
/// bubbles slide on.
fn crags(at: Vec3) -> f32 {
    let ridge = |across: Vec3, phase: f32| 0.5 - (at.dot(across) + phase).sin().abs();
    0.975
        + 0.06 * ridge(vec3(1.9, 2.3, -1.1), 0.4)
        + 0.045 * ridge(vec3(-3.1, 1.2, 2.7), 1.7)
        + 0.03 * ridge(vec3(4.3, -5.1, 3.3), 2.9)
        + 0.015 * ridge(vec3(-7.7, -6.1, -8.9), 0.8)
}

/// A boulder of unit radius.
pub fn boulder(detail: Detail) -> Mesh {
    ball(detail.pick((56, 40), (12, 9)), crags)
}

/// A rock column of unit radius, from −1 to 1 along Z, and open at the ends.
pub fn column(detail: Detail) -> Mesh {
    Mesh::surface(detail.pick((40, 32), (10, 3)), |uv| {
        let (sin, cos) = (TAU * uv.x).sin_cos();
        let at = vec3(-sin, cos, 2.0 * uv.y - 1.0);
        // Toward the ends it takes the shape of the boulders that cap it.
        let out = crags(at.with_z(2.0 * (1.0 - at.z * at.z)));
        at * vec3(out, out, 1.0)
    })
}

/// A rock block of unit half extents, with worn edges.
pub fn block(detail: Detail) -> Mesh {
    ball(detail.pick((64, 48), (16, 12)), |at| {
        let to_face = at.abs().powf(12.0).element_sum().powf(-1.0 / 12.0);
        to_face * (0.4 + 0.6 * crags(at * to_face))
    })
}
