//! The head-up display: an artificial horizon, a fixed sight, and speed, depth and heading.

use miniquad::{GlContext, RenderingBackend};
use wakeline::glam::{Vec2, Vec3, vec2, vec3};

use super::canvas::{Canvas, Color};
use super::shot::Shot;

/// Its viewport, in picture heights.
const EXTENT: Vec2 = vec2(0.76, 0.56);
const GREEN: Color = [0.1, 0.42, 0.22, 0.0];
const AMBER: Color = [0.75, 0.42, 0.05, 0.0];

pub fn draw(canvas: &mut Canvas, context: &mut GlContext, shot: &Shot, surface: f32) {
    let picture = vec2(shot.size.0 as f32, shot.size.1 as f32);
    let unit = picture.y.min(picture.x / EXTENT.x);
    // Whole and equal margins keep the sight on the picture's very centre.
    let margin = ((picture - EXTENT * unit) / 2.0).floor().max(Vec2::ZERO);
    let size = picture - 2.0 * margin;
    canvas.begin(size);
    // As many pixels to the degree as the scene has, so that its horizon lies on the true one.
    let focal = 0.5 * picture.y / shot.rise();
    let mut hud = Hud { canvas, centre: size / 2.0, unit, focal };
    hud.horizon(shot);
    hud.sight();
    let (pose, speed) = shot.subject;
    let heading = (-pose.angles().heading.to_degrees()).round().rem_euclid(360.0) + 0.0;
    hud.label(vec2(-0.28, -0.13), &format!("{speed:.1} m/s"));
    hud.label(vec2(0.28, -0.13), &format!("depth {:.0} m", surface - pose.position.y));
    hud.label(vec2(0.0, -0.255), &format!("{heading:03.0}"));
    context.apply_viewport(margin.x as i32, margin.y as i32, size.x as i32, size.y as i32);
    canvas.flush(context);
    context.apply_viewport(0, 0, shot.size.0 as i32, shot.size.1 as i32);
}

struct Hud<'a> {
    canvas: &'a mut Canvas,
    centre: Vec2,
    /// In pixels, as is `focal`.
    unit: f32,
    focal: f32,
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

    fn label(&mut self, at: Vec2, text: &str) {
        let scale = self.unit / 900.0;
        let size = self.canvas.glyph_size() * vec2(text.len() as f32, 1.0) * scale;
        self.canvas.text(
            self.centre + at * self.unit - size / 2.0,
            scale,
            text,
            GREEN.map(|channel| 1.5 * channel),
        );
    }

    /// A rung for every ten degrees of pitch, fixed in the world and seen from the subject.
    fn horizon(&mut self, shot: &Shot) {
        let pose = shot.subject.0;
        let (sin, cos) = pose.angles().heading.sin_cos();
        let (ahead, right) = (vec3(-sin, 0.0, -cos), vec3(cos, 0.0, -sin));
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
                self.label(middle + along * 0.13, &format!("{:.0}", rise.asin().to_degrees()));
            }
        }
    }

    fn sight(&mut self) {
        for arm in [Vec2::X, Vec2::NEG_X, Vec2::Y, Vec2::NEG_Y] {
            self.line(arm * 0.01, arm * 0.03, AMBER);
        }
    }
}
