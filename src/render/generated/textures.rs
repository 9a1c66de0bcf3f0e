//! Generated textures. In a skin, alpha is the gloss.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec4, vec2, vec3, vec4};
use miniquad::{MipmapFilterMode, RenderingBackend, TextureId, TextureParams, TextureWrap};

/// A square texture that repeats.
pub fn upload(context: &mut dyn RenderingBackend, size: usize, texels: &[[u8; 4]]) -> TextureId {
    let width = size as u32;
    let height = size as u32;
    let wrap = TextureWrap::Repeat;
    let params = TextureParams {
        width,
        height,
        wrap,
        mipmap_filter: MipmapFilterMode::Nearest,
        allocate_mipmaps: true,
        ..Default::default()
    };
    let texture = context.new_texture_from_data_and_format(texels.as_flattened(), params);
    context.texture_generate_mipmaps(texture);
    texture
}

pub fn paint(
    context: &mut dyn RenderingBackend,
    size: usize,
    color_at: fn(Vec2) -> Vec4,
) -> TextureId {
    let place =
        |index: usize| (vec2((index % size) as f32, (index / size) as f32) + 0.5) / size as f32;
    let texel =
        |index: usize| (color_at(place(index)) * 255.0).to_array().map(|channel| channel as u8);
    upload(context, size, &(0..size * size).map(texel).collect::<Vec<_>>())
}

/// Uniform in `0..1`.
pub fn hash(x: i64, y: i64) -> f32 {
    let mixed =
        (x.wrapping_mul(0x2545_f491_4f6c_dd1d) ^ y.wrapping_mul(0x5851_f42d_4c95_7f2d)) as u64;
    let mixed = (mixed ^ (mixed >> 31) ^ 0x1234_5678).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ (mixed >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 40) as f32 / (1 << 24) as f32
}

/// Smooth in `0..1`, with `cells` blotches across a period of 1.
fn noise(at: Vec2, cells: i64) -> f32 {
    let at = at * cells as f32;
    let cell = at.floor();
    let part = at - at.floor();
    let part = part * part * (3.0 - 2.0 * part);
    let corner = |x: i64, y: i64| {
        hash((cell.x as i64 + x).rem_euclid(cells), (cell.y as i64 + y).rem_euclid(cells) + cells)
    };
    let row = |y: i64| corner(0, y) + (corner(1, y) - corner(0, y)) * part.x;
    row(0) + (row(1) - row(0)) * part.y
}

/// 1 where `distance` is under `reach`, falling to 0 over about a texel.
fn within(distance: f32, reach: f32) -> f32 {
    ((reach - distance.abs()) * 400.0 + 0.5).clamp(0.0, 1.0)
}

/// The distance to the nearest multiple of `period`.
fn from_grid(value: f32, period: f32) -> f32 {
    value - (value / period).round() * period
}

const YELLOW: Vec4 = vec4(1.0, 0.72, 0.1, 0.85);
const CHARCOAL: Vec4 = vec4(0.13, 0.15, 0.18, 0.3);

/// `u` runs round from the top, and `v` from bow to stern.
pub fn hull(at: Vec2) -> Vec4 {
    let side = from_grid(at.x, 1.0).abs();
    let porthole = vec2((side - 0.2) * 0.67, from_grid(at.y - 0.02, 0.075)).length() + 1.0
        - within(at.y - 0.36, 0.15);
    let seams = within(from_grid(at.y - 0.055, 0.15), 0.0012)
        .max(within(from_grid(at.x - 0.125, 0.25), 0.0015));
    let rivets =
        within(vec2(from_grid(at.x, 0.025) * 0.67, from_grid(at.y - 0.065, 0.15)).length(), 0.0025);
    let paints = [
        (vec4(0.92, 0.94, 0.92, 0.9), within(side - 0.3, 0.022)),
        (CHARCOAL, within(side - 0.5, 0.19)),
        (vec4(0.22, 0.24, 0.27, 0.05), within(side, 0.04) * within(at.y - 0.45, 0.3)),
        (CHARCOAL, within(at.y - 0.775, 0.018).max(within(at.y - 0.81, 0.006))),
        (vec4(0.3, 0.2, 0.08, 0.1), 0.55 * seams.max(rivets)),
        (vec4(0.75, 0.78, 0.8, 1.0), within(porthole, 0.021).max(within(at.y, 0.055))),
        (vec4(0.02, 0.12, 0.2, 1.0), within(porthole, 0.016).max(within(at.y, 0.047))),
    ];
    let wear = 0.86 + 0.09 * noise(at, 12) + 0.05 * noise(at, 60);
    paints.into_iter().fold(YELLOW, |color, (paint, cover)| color.lerp(paint, cover)) * wear
}

/// Plain paint, for parts that their vertices colour.
pub fn enamel(at: Vec2) -> Vec4 {
    vec4(1.0, 1.0, 1.0, 0.8) * (0.85 + 0.15 * noise(at, 8))
}

/// The chequered band shows the spin.
pub fn torpedo(at: Vec2) -> Vec4 {
    let chequer = f32::from((at.x * 4.0) as u32 % 2 == u32::from(at.y > 0.3));
    let paints = [
        (vec4(0.95, 0.16, 0.08, 0.8), within(at.y, 0.15)),
        (CHARCOAL.lerp(vec4(0.95, 0.95, 0.9, 0.2), chequer), within(at.y - 0.3, 0.07)),
        (CHARCOAL, within(at.y - 0.72, 0.012).max(within(at.y - 1.0, 0.1))),
    ];
    paints
        .into_iter()
        .fold(vec4(0.5, 0.55, 0.6, 1.0), |color, (paint, cover)| color.lerp(paint, cover))
}

pub fn mine(at: Vec2) -> Vec4 {
    let rust = (2.2 * (0.6 * noise(at, 10) + 0.4 * noise(at, 40)) - 0.8).clamp(0.0, 1.0);
    let shell = vec4(0.85, 0.2, 0.12, 0.9).lerp(vec4(0.42, 0.22, 0.13, 0.05), rust);
    shell.lerp(CHARCOAL, within(at.y - 0.5, 0.025))
}

pub fn sand(at: Vec2) -> Vec4 {
    let ripple =
        (TAU * (11.0 * at.y + 3.0 * at.x + 1.7 * noise(at, 5) + 0.4 * noise(at, 13))).sin();
    let grain = 0.08 * noise(at, 200) + 0.06 * noise(at, 60) + 0.1 * noise(at, 7);
    let pebble = (9.0 * (noise(at, 90) * noise(at, 9) - 0.62)).clamp(0.0, 1.0);
    (vec3(1.0, 0.91, 0.76) * (0.76 + 0.09 * ripple * noise(at, 3) + grain - 0.3 * pebble))
        .extend(0.0)
}

/// The light that a mirror ball shows: a hard glint, and the bright water above.
pub fn sphere_map(at: Vec2) -> Vec4 {
    let across = 2.0 * at - 1.0;
    let normal = across.extend((1.0 - across.length_squared()).max(0.0).sqrt());
    let glint = normal.dot(vec3(0.2, 0.62, 0.76).normalize()).max(0.0).powi(40);
    let sky = across.y.max(0.0).powi(3) + 0.25 * across.length_squared().min(1.0).powi(4);
    (Vec3::splat(glint) + vec3(0.2, 0.45, 0.55) * sky).extend(1.0)
}

/// Weathered rock, with cracks and patches of weed and coral.
pub fn crag(at: Vec2) -> Vec4 {
    let crack = (14.0 * (noise(at, 9) + 0.3 * noise(at, 31) - 0.65).abs()).min(1.0);
    let weed = (4.0 * (0.7 * noise(at, 7) + 0.3 * noise(at, 45)) - 2.0).clamp(0.0, 1.0);
    let coral = (9.0 * (noise(at, 13) * noise(at, 70) - 0.52)).clamp(0.0, 1.0);
    let color = vec3(0.66, 0.58, 0.5).lerp(vec3(0.3, 0.46, 0.24), weed);
    let grain = 0.6 + 0.2 * noise(at, 24) + 0.25 * noise(at, 110);
    (color.lerp(vec3(0.95, 0.5, 0.38), coral) * grain * (0.7 + 0.3 * crack)).extend(0.0)
}

/// `u` runs round from the top, and `v` from nose to tail.
pub fn drone(at: Vec2) -> Vec4 {
    let side = from_grid(at.x, 1.0).abs();
    let paints = [
        (vec4(1.0, 0.4, 0.08, 0.8), within(side, 0.17)),
        (CHARCOAL, within(at.y - 0.62, 0.015)),
        (vec4(0.02, 0.12, 0.2, 1.0), within(at.y, 0.09)),
    ];
    paints
        .into_iter()
        .fold(vec4(0.92, 0.94, 0.92, 0.8), |color, (paint, cover)| color.lerp(paint, cover))
}

/// Two patterns of blotches, in red and green. A shaft of light stands where they are brightest.
pub fn shafts(at: Vec2) -> Vec4 {
    let blotches = |at: Vec2| 0.6 * noise(at, 11) + 0.4 * noise(at, 26);
    vec4(blotches(at), blotches(vec2(at.y, at.x) + 0.37), 0.0, 0.0)
}
