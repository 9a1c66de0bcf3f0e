//! Reading the heights of a terrain from a PNG file.

use std::io::Cursor;

use png::{BitDepth, Decoder, DecodingError, Transformations};

use crate::limits::{MAX_IMAGE_BYTES, MAX_TERRAIN_SIDE};

/// A picture of heights from 0 to 1, a row after another.
pub(crate) struct HeightImage {
    pub columns: usize,
    pub levels: Vec<f32>,
}

/// The error continues a sentence about the file. Many editors save a grey picture with three equal
/// channels, or with an alpha that is opaque throughout, and those read as the plain grey one does.
pub(crate) fn decode(file: &[u8]) -> Result<HeightImage, String> {
    if file.len() > MAX_IMAGE_BYTES {
        return Err(format!("is larger than {} MiB, which is the limit", MAX_IMAGE_BYTES >> 20));
    } else if !file.starts_with(b"\x89PNG") {
        return Err("is not a PNG file".to_owned());
    }
    let mut decoder = Decoder::new(Cursor::new(file));
    decoder.set_transformations(Transformations::EXPAND);
    let (width, height) = decoder.read_header_info().map_err(damage)?.size();
    let [columns, rows] = [width as usize, height as usize];
    if [columns, rows].iter().any(|side| !(2..=MAX_TERRAIN_SIDE).contains(side)) {
        return Err(format!(
            "is {width} by {height} pixels; each side must be from 2 to {MAX_TERRAIN_SIDE}"
        ));
    }
    let mut reader = decoder.read_info().map_err(damage)?;
    let size = reader.output_buffer_size().unwrap_or_default();
    crate::memory::ensure(size + 4 * columns * rows).map_err(|_| "does not fit in memory")?;
    let mut pixels = vec![0; size];
    let frame = reader.next_frame(&mut pixels).map_err(damage)?;
    reader.finish().map_err(damage)?;
    if (frame.width, frame.height) != (width, height) {
        return Err("is an animation whose first frame is not the whole picture".to_owned());
    }

    let (bytes, white) =
        if frame.bit_depth == BitDepth::Sixteen { (2, 65_535.0) } else { (1, 255.0) };
    let channels = frame.color_type.samples();
    let colors = if channels < 3 { 1 } else { 3 };
    let mut levels = Vec::with_capacity(columns * rows);
    for (index, pixel) in pixels.chunks_exact(channels * bytes).enumerate() {
        let (color, alpha) = pixel.split_at(colors * bytes);
        let grey = &color[..bytes];
        let place = || format!("at column {}, row {}", index % columns + 1, index / columns + 1);
        if color.chunks(bytes).any(|channel| channel != grey) {
            return Err(format!("has colour {}; save it as greyscale", place()));
        } else if alpha.iter().any(|&byte| byte != u8::MAX) {
            return Err(format!("is transparent {}; save it as greyscale with no alpha", place()));
        }
        levels.push(grey.iter().fold(0.0, |level, &byte| level * 256.0 + f32::from(byte)) / white);
    }
    Ok(HeightImage { columns, levels })
}

fn damage(error: DecodingError) -> String {
    match error {
        DecodingError::IoError(_) => "is cut short".to_owned(),
        other => format!("is damaged: {}", other.to_string().escape_debug()),
    }
}
