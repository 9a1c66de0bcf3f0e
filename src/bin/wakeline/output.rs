//! Files that are written whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use tempfile::NamedTempFile;

use crate::console;
use crate::failure::{Failure, Outcome};

/// The version of every JSON report.
pub const REPORT_FORMAT: u64 = 1;

/// A place that is known to be writable. `-` is standard output.
pub struct Output {
    flag: &'static str,
    given: PathBuf,
    /// With links followed, so that writing through one does not replace it.
    path: PathBuf,
}

/// Checks each output before any work is done, and that none would overwrite `scene` or another.
pub fn prepare<const N: usize>(
    scene: Option<&Path>,
    wanted: [(&'static str, Option<&Path>); N],
) -> Outcome<[Option<Output>; N]> {
    let outputs = wanted.map(|(flag, path)| path.map(|path| Output::new(flag, path)));
    let mut taken: Vec<(&str, PathBuf)> =
        scene.map(|scene| ("the scene", resolve(scene))).into_iter().collect();
    for output in outputs.iter().flatten() {
        if let Some((other, _)) = taken.iter().find(|(_, path)| *path == output.path) {
            let (flag, path) = (output.flag, output.given.display());
            return Err(Failure::input(format!("{flag} {path} would overwrite {other}")));
        }
        output.probe().map_err(|error| Failure::input(output.describe(&error)))?;
        if !output.is_device() {
            taken.push((output.flag, output.path.clone()));
        }
    }
    Ok(outputs)
}

fn resolve(path: &Path) -> PathBuf {
    let in_folder = || Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?));
    let ends_in_slash = path.to_string_lossy().ends_with(std::path::is_separator);
    let resolved = path.canonicalize().ok().or_else(in_folder).filter(|_| !ends_in_slash);
    resolved.unwrap_or_else(|| path.to_owned())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

impl Output {
    fn new(flag: &'static str, given: &Path) -> Self {
        let path = if given == Path::new("-") { given.to_owned() } else { resolve(given) };
        Self { flag, given: given.to_owned(), path }
    }

    fn is_stdout(&self) -> bool {
        self.path == Path::new("-")
    }

    /// A pipe or a device is written to, where a file is replaced.
    fn is_device(&self) -> bool {
        !self.is_stdout()
            && fs::metadata(&self.given).is_ok_and(|found| !found.is_file() && !found.is_dir())
    }

    fn describe(&self, error: &io::Error) -> String {
        format!("cannot write {} {}: {error}", self.flag, self.given.display())
    }

    fn probe(&self) -> io::Result<()> {
        if self.is_stdout() {
            console::mute();
        } else if self.path.is_dir()
            || self.path.to_string_lossy().ends_with(std::path::is_separator)
        {
            return Err(ErrorKind::IsADirectory.into());
        } else if !self.is_device() {
            match File::options().append(true).open(&self.path) {
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => drop(self.draft()?),
            }
        }
        Ok(())
    }

    fn draft(&self) -> io::Result<NamedTempFile> {
        let create = |path: &Path| File::options().write(true).create_new(true).open(path);
        let draft =
            tempfile::Builder::new().prefix(".wakeline-").make_in(folder_of(&self.path), create)?;
        if let Ok(old) = fs::metadata(&self.path) {
            draft.as_file().set_permissions(old.permissions())?;
        }
        Ok(draft)
    }

    pub fn write(&self, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome {
        let fill = |sink: &mut dyn Write| {
            let mut sink = BufWriter::new(sink);
            fill(&mut sink).and_then(|()| sink.flush())
        };
        let written = if self.is_stdout() {
            fill(&mut io::stdout().lock())
        } else if self.is_device() {
            File::options().write(true).open(&self.given).and_then(|mut device| fill(&mut device))
        } else {
            self.draft().and_then(|mut draft| {
                fill(draft.as_file_mut())?;
                draft.as_file().sync_all()?;
                draft.persist(&self.path).map(drop).map_err(|failed| failed.error)
            })
        };
        let failure = written.err().filter(|error| error.kind() != ErrorKind::BrokenPipe);
        failure.map_or(Ok(()), |error| Err(Failure::running(self.describe(&error))))
    }

    pub fn write_json(&self, report: &impl Serialize) -> Outcome {
        self.write(|sink| {
            serde_json::to_writer_pretty(&mut *sink, report)?;
            sink.write_all(b"\n")
        })
    }

    /// `pixels` are RGB, top row first.
    pub fn write_png(&self, (width, height): (u32, u32), pixels: &[u8]) -> Outcome {
        let mut encoded = Vec::new();
        let mut encoder = png::Encoder::new(&mut encoded, width, height);
        encoder.set_color(png::ColorType::Rgb);
        let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(pixels));
        written.map_err(Failure::running)?;
        self.write(|sink| sink.write_all(&encoded))
    }
}

pub fn checksum(sim: &wakeline::Sim) -> String {
    format!("{:016x}", sim.checksum())
}
