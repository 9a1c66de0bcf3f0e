//! Pictures to look into, and small scenes to make them of.

use std::io::BufReader;
use std::path::Path;

use crate::support::*;

pub const BARE: &str = "--hide caustics,dome,fog,specular,hud,stats";
/// Of a picture whose flags give no size.
pub const WIDTH: i32 = 320;
pub const HEIGHT: i32 = 200;
/// With 90° over 200 pixels, a metre is 10 pixels at 10 m.
pub const EYE: &str = "[[camera]]\nview = 'fixed'\nfov_degrees = 90\n";

#[derive(PartialEq)]
pub struct Picture {
    pub width: i32,
    pixels: Vec<[u8; 3]>,
}

impl Picture {
    pub fn read(path: &Path) -> Self {
        Self::frames(path).remove(0)
    }

    /// All the frames of a PNG file.
    pub fn frames(path: &Path) -> Vec<Self> {
        let file = BufReader::new(std::fs::File::open(path).unwrap());
        let mut reader = png::Decoder::new(file).read_info().unwrap();
        let count = reader.info().animation_control.map_or(1, |control| control.num_frames);
        let frame = |_| {
            let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
            let info = reader.next_frame(&mut bytes).unwrap();
            let pixels = bytes.chunks(info.color_type.samples()).map(|it| [it[0], it[1], it[2]]);
            Self { width: info.width as i32, pixels: pixels.collect() }
        };
        (0..count).map(frame).collect()
    }

    /// From the top left.
    pub fn at(&self, x: i32, y: i32) -> [i32; 3] {
        self.pixels[(y * self.width + x) as usize].map(i32::from)
    }

    pub fn light(&self, x: i32, y: i32) -> i32 {
        self.at(x, y).iter().sum()
    }

    pub fn mean_light(&self, left: i32, top: i32, width: i32, height: i32) -> f64 {
        let inside = places_in(width, height).map(|(x, y)| self.light(left + x, top + y));
        f64::from(inside.sum::<i32>()) / f64::from(width * height)
    }

    pub fn places(&self) -> impl Iterator<Item = (i32, i32)> + use<> {
        places_in(self.width, self.pixels.len() as i32 / self.width)
    }

    pub fn lit(&self) -> Vec<(i32, i32)> {
        self.places().filter(|&(x, y)| self.light(x, y) > 0).collect()
    }

    /// How much brighter each pixel is than in `other`.
    pub fn gains(&self, other: &Picture) -> Vec<i32> {
        self.places().map(|(x, y)| self.light(x, y) - other.light(x, y)).collect()
    }
}

pub fn places() -> impl Iterator<Item = (i32, i32)> {
    places_in(WIDTH, HEIGHT)
}

fn places_in(width: i32, height: i32) -> impl Iterator<Item = (i32, i32)> {
    (0..height).flat_map(move |y| (0..width).map(move |x| (x, y)))
}

/// Renders the folder's `scene.toml`, with Mesa set to print every GL error. `None` where there is no GL.
pub fn render_in(folder: &Folder, flags: &str, settings: &[(&str, &str)]) -> Option<Ended> {
    let size =
        if flags.contains("--size") { String::new() } else { format!("--size {WIDTH}x{HEIGHT}") };
    let mut render = folder.command(PROGRAM);
    render.args(format!("render scene.toml {size} {flags}").split_whitespace());
    let ended =
        Ended::from(render.env("MESA_DEBUG", "1").envs(settings.iter().copied()).output().unwrap());
    if ended.err.contains("cannot start OpenGL") {
        ended.fails(1, &["install libegl1"]);
        return None;
    }
    assert!(!ended.err.contains("GL_"), "{}", ended.err);
    Some(ended)
}

pub fn try_render(scene: &str, flags: &str) -> Option<Picture> {
    let folder = Folder::with("scene.toml", scene);
    render_in(&folder, &format!("--out out.png {flags}"), &[])?.ok();
    Some(Picture::read(&folder.path("out.png")))
}

macro_rules! render {
    ($scene:expr, $($flags:tt)*) => {
        match try_render(&$scene, &format!($($flags)*)) {
            Some(picture) => picture,
            None => return leave_out("OpenGL through EGL"),
        }
    };
}
pub(crate) use render;

/// One bubble that stays at `place`.
pub fn bubble(name: &str, place: [f32; 3], keys: &str) -> String {
    let emitter = format!(
        "[[emitter]]\nname = '{name}'\non = '{name} mount'\nrate = 0\nacceleration = [0, 0, 0]\n{keys}"
    );
    format!(
        "[[body]]\nname = '{name} mount'\nposition = {place:?}\n{emitter}\n[[action]]\nat = 0\ndo = 'burst'\non = '{name}'\ncount = 1\n"
    )
}
