//! Where frames go: a PNG, a GIF, an animated PNG or numbered PNG files.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::cli::RenderArgs;
use crate::console::{self, grouped};
use crate::failure::{Failure, Outcome};
use crate::output::{self, Output};

/// The most frames that four digits can number.
const MOST_FRAMES: usize = 10_000;
const NUMBER: &str = "%04d";
/// A GIF counts in hundredths of a second, and browsers slow a delay of one to ten.
const FASTEST_GIF: f64 = 50.0;
/// A GIF's palette is learnt from one pixel in this many.
const PALETTE_SAMPLING: i32 = 5;

enum Medium {
    Png(Output),
    Gif(Output),
    NumberedPngs(Vec<Output>),
}

pub struct Film {
    medium: Medium,
    pub frames: usize,
    size: (u32, u32),
    fps: f64,
}

impl Film {
    /// Checks the flags, and that every file can be written, before any work is done.
    pub fn plan(args: &RenderArgs, scene: Option<&Path>) -> Outcome<Self> {
        let frames = args.until.map_or(Ok(1), |until| count_frames(args, until))?;
        let prepare = |path: &Path| -> Outcome<Output> {
            let [output] = output::prepare(scene, [("--out", Some(path))])?;
            output.ok_or_else(|| Failure::input("--out is missing"))
        };
        let out = &args.out;
        let is_animation = args.until.is_some();
        let extension = out.extension().map(|it| it.to_string_lossy().to_lowercase());
        let pattern = out.to_str().filter(|name| is_animation && name.contains(NUMBER));
        let medium = match (extension.as_deref(), pattern) {
            (Some("png") | None, Some(pattern)) => {
                let name = |index| PathBuf::from(pattern.replace(NUMBER, &format!("{index:04}")));
                let outputs = (0..frames).map(|index| prepare(&name(index)));
                Medium::NumberedPngs(outputs.collect::<Outcome<_>>()?)
            }
            (Some("gif"), None) if args.fps > FASTEST_GIF => {
                return Err(Failure::input(format!(
                    "--fps can be at most {FASTEST_GIF} for a GIF; an animated PNG can be faster"
                )));
            }
            (Some("gif"), None) => Medium::Gif(prepare(out)?),
            (Some("png" | "apng") | None, None) => Medium::Png(prepare(out)?),
            _ if !is_animation => Medium::Png(prepare(out)?),
            _ => {
                return Err(Failure::input(format!(
                    "--out {} names no kind of animation; use a.gif, a.png, or a-{NUMBER}.png for numbered frames",
                    out.display()
                )));
            }
        };
        Ok(Self { medium, frames, size: args.view.size, fps: args.fps })
    }

    /// Asks `draw` for each frame in turn, as RGB, and writes it before it asks for the next.
    pub fn record(&self, mut draw: impl FnMut(usize) -> Outcome<Vec<u8>>) -> Outcome {
        let bar = (self.frames > 1).then(|| console::progress(self.frames as u64, "drawing"));
        let frames = (0..self.frames).map(|index| {
            bar.iter().for_each(|bar| bar.set_position(index as u64));
            draw(index)
        });
        let output = match &self.medium {
            Medium::Png(output) | Medium::Gif(output) => output,
            Medium::NumberedPngs(outputs) => {
                let mut files = outputs.iter().zip(frames);
                return files.try_for_each(|(file, frame)| file.write_png(self.size, &frame?));
            }
        };
        // A failure to draw ends the writing, and is the error that the user sees.
        let mut failure = None;
        let mut frames = frames.map(|frame| {
            frame.map_err(|cause| io::Error::other(failure.insert(cause).message().to_owned()))
        });
        let written = output.write(|sink| match self.medium {
            Medium::Gif(_) => self.encode_gif(sink, &mut frames),
            _ => self.encode_png(sink, &mut frames),
        });
        failure.map_or(written, Err)
    }

    fn encode_png(&self, sink: &mut dyn Write, frames: Frames<'_>) -> io::Result<()> {
        let mut encoder = png::Encoder::new(sink, self.size.0, self.size.1);
        encoder.set_color(png::ColorType::Rgb);
        if self.frames > 1 {
            // A delay is a fraction of two 16-bit numbers.
            encoder.set_animated(self.frames as u32, 0).map_err(png_error)?;
            encoder.set_frame_delay(100, (100.0 * self.fps).round() as u16).map_err(png_error)?;
        }
        let mut writer = encoder.write_header().map_err(png_error)?;
        for frame in frames {
            writer.write_image_data(&frame?).map_err(png_error)?;
        }
        writer.finish().map_err(png_error)
    }

    fn encode_gif(&self, sink: &mut dyn Write, frames: Frames<'_>) -> io::Result<()> {
        let width = self.size.0 as u16;
        let height = self.size.1 as u16;
        let mut encoder = gif::Encoder::new(sink, width, height, &[]).map_err(gif_error)?;
        encoder.set_repeat(gif::Repeat::Infinite).map_err(gif_error)?;
        // Rounding each frame's start, and not its length, keeps the whole at its true speed.
        let start = |index: usize| (100.0 * index as f64 / self.fps).round();
        for (index, pixels) in frames.enumerate() {
            let mut frame = gif::Frame::from_rgb_speed(width, height, &pixels?, PALETTE_SAMPLING);
            frame.delay = (start(index + 1) - start(index)) as u16;
            encoder.write_frame(&frame).map_err(gif_error)?;
        }
        encoder.into_inner().map(drop).map_err(gif_error)
    }
}

type Frames<'a> = &'a mut dyn Iterator<Item = io::Result<Vec<u8>>>;

/// The frames from `--time` up to `until`, which is left out so that a loop repeats none.
fn count_frames(args: &RenderArgs, until: f64) -> Outcome<usize> {
    let time = args.time;
    let fps = args.fps;
    if until <= time {
        return Err(Failure::input(format!("--until {until} must be later than --time {time}")));
    }
    let frames = ((until - time) * fps - 1e-6).ceil().max(1.0) as usize;
    if frames > MOST_FRAMES {
        let frames = grouped(frames);
        let limit = grouped(MOST_FRAMES);
        return Err(Failure::input(format!(
            "--until {until} would make {frames} frames at --fps {fps}, and the limit is {limit}"
        )));
    }
    Ok(frames)
}

// These conversions keep the kind of an I/O error, by which a closed pipe is recognised.

fn png_error(error: png::EncodingError) -> io::Error {
    match error {
        png::EncodingError::IoError(error) => error,
        other => io::Error::other(other),
    }
}

fn gif_error(error: gif::EncodingError) -> io::Error {
    match error {
        gif::EncodingError::Io(error) => error,
        other => io::Error::other(other),
    }
}
