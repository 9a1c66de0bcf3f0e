//! Reading the `[terrain]` table.

use glam::{Vec2, Vec3};

use super::error::ReadResult;
use super::image::HeightImage;
use super::table::Table;
use crate::collision::{Noise, Terrain};
use crate::error::{Error, check_range, check_vector};
use crate::limits::MAX_DISTANCE;
use crate::scene::plan::TerrainPlan;
use crate::wording::excerpt;

/// Finds an image by its name. The error continues a sentence about the file. `None` means that the
/// scene's terrain is not needed.
pub(crate) type Images<'a> = &'a mut dyn FnMut(&str) -> Result<Option<HeightImage>, String>;

pub(crate) fn terrain(mut table: Table<'_>, images: Images<'_>) -> ReadResult<Option<TerrainPlan>> {
    let position: Vec3 = table.get("position")?.unwrap_or_default();
    let size = table.get::<Vec<f32>>("size")?;
    let rows = table.get::<Vec<Vec<f32>>>("heights")?;
    let image = table.get::<String>("image")?;
    let height = table.get("height")?.unwrap_or(10.0);
    let noise_table = table.table("noise")?;
    table.finish()?;
    let &[x, z] = &table.required("size", size)?[..] else {
        return Err(table.fault("size", "must be two numbers, along X and Z, such as [400, 400]"));
    };
    let size = Vec2::new(x, z);
    table.check(check_vector("position", position, MAX_DISTANCE))?;
    table.check(check_range("height", height, 0.0, MAX_DISTANCE))?;
    let from_samples = |heights: &[f32], columns: usize| {
        let terrain = Terrain::new(size, heights, columns).map_err(|error| table.refusal(error))?;
        Ok(Some(TerrainPlan::Ready(terrain.position(position))))
    };
    match (rows, image, noise_table) {
        (Some(_), None, None) if table.has("height") => Err(table
            .fault("height", "scales an `image` or `noise`, but `heights` are in metres already")),
        (Some(rows), None, None) => {
            let columns = rows.first().map_or(0, Vec::len);
            if let Some(row) = rows.iter().position(|row| row.len() != columns) {
                let problem = format!(
                    "has {} numbers in row {}, but {columns} in row 1",
                    rows[row].len(),
                    row + 1
                );
                return Err(table.fault("heights", problem));
            }
            from_samples(&rows.concat(), columns)
        }
        (None, Some(name), None) => {
            let refusal = |problem| {
                table.fault("image", format!("is \"{}\", which {problem}", excerpt(&name)))
            };
            let Some(HeightImage { columns, mut levels }) = images(&name).map_err(refusal)? else {
                return Ok(None);
            };
            levels.iter_mut().for_each(|level| *level *= height);
            from_samples(&levels, columns)
        }
        (None, None, Some(mut keys)) => {
            let noise = noise(&mut keys, height)?;
            noise.validate(size).map_err(|error| match error {
                Error::Invalid { field: "size", .. } => table.refusal(error),
                _ => keys.refusal(error),
            })?;
            Ok(Some(TerrainPlan::Noise { position, size, noise }))
        }
        _ => Err(table.fault("terrain", "must have just one of `heights`, `image` and `noise`")),
    }
}

fn noise(table: &mut Table<'_>, height: f32) -> ReadResult<Noise> {
    let mut noise = Noise::new(table.get("wavelength")?.unwrap_or(60.0), height);
    if let Some(samples) = table.get("samples")? {
        noise = noise.samples(samples);
    }
    if let Some(mut canyon) = table.table("canyon")? {
        let width = canyon.get("width")?.unwrap_or(60.0);
        let bend = canyon.get("bend")?.unwrap_or(40.0);
        noise = noise.canyon(width, bend, canyon.get("period")?.unwrap_or(400.0));
        canyon.finish()?;
    }
    table.finish().map(|()| noise)
}
