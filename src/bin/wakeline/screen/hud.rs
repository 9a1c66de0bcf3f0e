//! The head-up display: an artificial horizon, a fixed sight, speed, depth and heading, and the lock.

use miniquad::GlContext;
use wakeline::Pose;
use wakeline::glam::{Vec2, Vec3, vec2, vec3};
use wakeline::render::Shot;

use super::canvas::{Canvas, Color};

/// The HUD's width, in picture heights.
pub const WIDTH: f32 = 0.76;
const GREEN: Color = [0.1, 0.42, 0.22, 0.0];
const AMBER: Color = [0.75, 0.42, 0.05, 0.0];
const FLASH: Color = [0.6, 0.52, 0.38, 0.55];
const RED: Color = [0.95, 0.2, 0.12, 0.9];

/// What the HUD shows about the submarine or torpedo that the camera follows.
#[derive(Clone, Copy)]
pub struct Readings {
    pub pose: Pose,
    /// In m/s.
    pub speed: f32,
    /// In metres below the surface.
    pub depth: f32,
    /// Whether the eye faces the same way as the subject, so that a horizon and a sight make sense.
    pub is_sighted: bool,
    pub lock: Option<Lock>,
}

/// The target that the next torpedo will home on.
#[derive(Clone, Copy)]
pub struct Lock {
    pub position: Vec3,
    pub radius: f32,
}

/// Lays a warm light over the whole picture.
pub fn flash(canvas: &mut Canvas, context: &mut GlContext, strength: f32) {
    canvas.begin(Vec2::ONE);
    canvas.rectangle(Vec2::ZERO, Vec2::ONE, FLASH.map(|channel| strength * channel));
    canvas.flush(context);
}

pub fn draw(
    canvas: &mut Canvas,
    context: &mut GlContext,
    shot: &Shot,
    readings: &Readings,
    pixel_density: f32,
) {
    let picture = vec2(shot.size.0 as f32, shot.size.1 as f32);
    canvas.begin(picture);
    // The HUD has as many pixels to the degree as the scene, so that its horizon lies on the true
    // one.
    let focal = 0.5 * picture.y / (shot.view.fov_degrees.to_radians() / 2.0).tan();
    let unit = picture.y.min(picture.x / WIDTH);
    // Letters keep a height of 13 points, in any picture that has room for them.
    let text_scale = (unit / 900.0).max((0.65 * pixel_density).min(unit / 500.0));
    let mut hud = Hud { canvas, centre: picture / 2.0, unit, focal, text_scale };
    let Readings { pose, speed, depth, .. } = *readings;
    if readings.is_sighted {
        hud.horizon(&pose);
        hud.sight();
    }
    let heading = (-pose.angles().heading.to_degrees()).round().rem_euclid(360.0) + 0.0;
    hud.label(vec2(-0.28, -0.13), &format!("{speed:.1} m/s"), GREEN);
    hud.label(vec2(0.28, -0.13), &format!("depth {depth:.0} m"), GREEN);
    hud.label(vec2(0.0, -0.255), &format!("{heading:03.0}"), GREEN);
    if let Some(lock) = readings.lock {
        hud.lock(&shot.view.pose, lock, lock.position.distance(pose.position));
    }
    canvas.flush(context);
}

struct Hud<'a> {
    canvas: &'a mut Canvas,
    centre: Vec2,
    /// The length of one unit of the HUD, and the focal length, in pixels.
    unit: f32,
    focal: f32,
    text_scale: f32,
}

impl Hud<'_> {
    fn line(&mut self, from: Vec2, to: Vec2, color: Color) {
        let width = (0.004 * self.unit).max(2.0);
        self.canvas.stroke(
            self.centre + from * self.unit,
            self.centre + to * self.unit,
            width,
            color,
        );
    }

    fn label(&mut self, at: Vec2, text: &str, color: Color) {
        let scale = self.text_scale;
        let size = self.canvas.glyph_size() * vec2(text.len() as f32, 1.0) * scale;
        self.canvas.text(
            self.centre + at * self.unit - size / 2.0,
            scale,
            text,
            color.map(|channel| 1.5 * channel),
        );
    }

    /// A rung for every ten degrees of pitch, fixed in the world and seen from the subject.
    fn horizon(&mut self, pose: &Pose) {
        let (sin, cos) = pose.angles().heading.sin_cos();
        let ahead = vec3(-sin, 0.0, -cos);
        let right = vec3(cos, 0.0, -sin);
        let along = vec2(right.dot(pose.right()), -right.dot(pose.up()));
        for degrees in (-120_i16..=120).step_by(10) {
            let (rise, run) = f32::from(degrees).to_radians().sin_cos();
            let toward = ahead * run + Vec3::Y * rise;
            let depth = toward.dot(pose.forward());
            let middle = vec2(toward.dot(pose.right()), -toward.dot(pose.up()))
                * (self.focal / self.unit / depth);
            if depth <= 0.0 || middle.length() > 0.225 {
                continue;
            }
            let (inner, outer) = if degrees == 0 { (0.07, 0.33) } else { (0.05, 0.1) };
            for side in [along, -along] {
                self.line(middle + side * inner, middle + side * outer, GREEN);
                let toward_level = along.perp() * (0.012 * f32::from(degrees).signum());
                self.line(middle + side * outer, middle + side * outer + toward_level, GREEN);
            }
            if degrees != 0 {
                self.label(
                    middle + along * 0.13,
                    &format!("{:.0}", rise.asin().to_degrees()),
                    GREEN,
                );
            }
        }
    }

    /// Brackets round the target, held inside the picture when the target is not.
    fn lock(&mut self, eye: &Pose, lock: Lock, range: f32) {
        let ray = lock.position - eye.position;
        let scale = self.focal / self.unit / ray.dot(eye.forward()).max(1e-3);
        let true_place = vec2(ray.dot(eye.right()), -ray.dot(eye.up())) * scale;
        let room = (self.centre / self.unit - 0.06).max(Vec2::splat(0.01));
        let outside = (true_place.abs() / room).max_element();
        let place = true_place / outside.max(1.0);
        let half = if outside > 1.0 { 0.02 } else { (1.5 * lock.radius * scale).clamp(0.02, 0.2) };
        for toward in [vec2(1.0, 1.0), vec2(-1.0, 1.0), vec2(-1.0, -1.0), vec2(1.0, -1.0)] {
            let corner = place + toward * half;
            for along in [Vec2::X, Vec2::Y] {
                self.line(corner, corner - toward * along * (0.6 * half), RED);
            }
        }
        self.label(place + Vec2::Y * (half + 0.028), &format!("LOCK {range:.0} m"), RED);
    }

    fn sight(&mut self) {
        for arm in [Vec2::X, Vec2::NEG_X, Vec2::Y, Vec2::NEG_Y] {
            self.line(arm * 0.01, arm * 0.03, AMBER);
        }
    }
}
