//! Fails unless each picture is like the first, once all are scaled to 160 × 90.
//!
//! `cargo run --features examples --example difference -- FIRST.png OTHER.png...`

use std::error::Error;
use std::fs::File;
use std::io::BufReader;

const COLUMNS: usize = 160;
const ROWS: usize = 90;
/// Of 255: the most that the 99th percentile of the channels' differences may be.
const LIMIT: f32 = 16.0;

/// The mean red, green and blue of each cell.
fn scaled(path: &str) -> Result<Vec<f32>, Box<dyn Error>> {
    let mut reader = png::Decoder::new(BufReader::new(File::open(path)?)).read_info()?;
    let mut bytes = vec![0; reader.output_buffer_size().ok_or("the picture is too large")?];
    let info = reader.next_frame(&mut bytes)?;
    let [width, height] = [info.width, info.height].map(|side| side as usize);
    let share = (COLUMNS * ROWS) as f32 / (width * height) as f32;
    let mut cells = vec![0.0; 3 * COLUMNS * ROWS];
    for (index, pixel) in bytes.chunks(info.color_type.samples()).enumerate() {
        let cell = index / width * ROWS / height * COLUMNS + index % width * COLUMNS / width;
        for (sum, &level) in cells[3 * cell..][..3].iter_mut().zip(pixel) {
            *sum += f32::from(level) * share;
        }
    }
    Ok(cells)
}

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<String> = std::env::args().skip(1).collect();
    let (first, others) = paths.split_first().ok_or("give the names of some PNG files")?;
    let first = scaled(first)?;
    let mut worst = 0.0_f32;
    for path in others {
        let mut differences: Vec<f32> =
            scaled(path)?.iter().zip(&first).map(|(a, b)| (a - b).abs()).collect();
        differences.sort_by(f32::total_cmp);
        let percentile = differences[differences.len() * 99 / 100];
        println!("{path}: the 99th percentile of its difference is {percentile:.1} of 255");
        worst = worst.max(percentile);
    }
    if worst > LIMIT { Err(format!("the limit is {LIMIT}").into()) } else { Ok(()) }
}
