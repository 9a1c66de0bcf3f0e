//! Files that are written whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use tempfile::NamedTempFile;

use crate::console;
use crate::failure::{Failure, Outcome};
use crate::interrupt::Temporary;

/// The version of every JSON report.
pub const REPORT_FORMAT: u64 = 1;
/// The most symbolic links that are followed, as on Linux.
const MOST_LINKS: usize = 40;

/// A place that is known to be writable. `-` is standard output.
pub struct Output {
    flag: &'static str,
    given: PathBuf,
    place: Place,
}

#[derive(PartialEq)]
enum Place {
    Stdout,
    Stderr,
    /// A pipe, a device, or a descriptor that the shell opened. It is appended to, never replaced.
    Stream,
    /// A file's path with links resolved, so that writing through a link does not replace the link.
    File(PathBuf),
}

/// Checks each output before any work is done, and that none would overwrite an input or another.
pub fn prepare<'a, const N: usize>(
    inputs: impl IntoIterator<Item = &'a Path>,
    wanted: [(&'static str, Option<&Path>); N],
) -> Outcome<[Option<Output>; N]> {
    let outputs = wanted.map(|(flag, path)| path.map(|path| Output::new(flag, path)));
    let inputs: Vec<Place> = inputs.into_iter().map(|input| Place::File(resolve(input))).collect();
    let mut checked: Vec<&Output> = Vec::new();
    for output in outputs.iter().flatten() {
        let earlier =
            checked.iter().find(|other| other.place == output.place).map(|other| other.flag);
        if let Some(other) =
            earlier.or(inputs.contains(&output.place).then_some("the scene or another input"))
        {
            let flag = output.flag;
            let path = output.given.display();
            return Err(Failure::input(format!("{flag} {path} would overwrite {other}")));
        }
        output.probe().map_err(|error| Failure::input(output.describe(&error)))?;
        if matches!(output.place, Place::Stdout | Place::File(_)) {
            checked.push(output);
        }
    }
    Ok(outputs)
}

/// Where `path` leads, even if nothing is there yet. It stops at a descriptor, such as `/dev/fd/1`.
fn resolve(path: &Path) -> PathBuf {
    let in_real_folder = |path: &Path| {
        let folder = folder_of(path).canonicalize().ok().filter(|_| !ends_in_slash(path))?;
        Some(folder.join(path.file_name()?))
    };
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        path = in_real_folder(&path).unwrap_or(path);
        match fs::read_link(&path) {
            Ok(target) if descriptor(&path).is_none() => path = folder_of(&path).join(target),
            // Where names ignore case, this gives the one spelling.
            Err(_) if descriptor(&path).is_none() => return path.canonicalize().unwrap_or(path),
            _ => break,
        }
    }
    path
}

/// The number of the open file that a resolved path stands for, if it is in `/dev/fd`.
fn descriptor(path: &Path) -> Option<u32> {
    let descriptors = Path::new("/dev/fd").canonicalize().ok()?;
    path.strip_prefix(descriptors).ok()?.to_str()?.parse().ok()
}

/// Whether the shell has sent standard output to this very file.
#[cfg(unix)]
fn is_behind_stdout(file: &fs::Metadata) -> bool {
    use std::os::fd::AsFd;
    use std::os::unix::fs::MetadataExt;

    let stdout = io::stdout().as_fd().try_clone_to_owned().and_then(|fd| File::from(fd).metadata());
    stdout.is_ok_and(|stdout| stdout.dev() == file.dev() && stdout.ino() == file.ino())
}

#[cfg(not(unix))]
fn is_behind_stdout(_: &fs::Metadata) -> bool {
    false
}

fn ends_in_slash(path: &Path) -> bool {
    path.to_string_lossy().ends_with(std::path::is_separator)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

impl Place {
    fn of(given: &Path) -> Self {
        if given == Path::new("-") {
            return Self::Stdout;
        }
        let path = resolve(given);
        match (descriptor(&path), fs::metadata(given)) {
            (Some(1), _) => Self::Stdout,
            (Some(2), _) => Self::Stderr,
            (Some(_), _) => Self::Stream,
            (None, Ok(found)) if found.is_file() && is_behind_stdout(&found) => Self::Stdout,
            (None, Ok(found)) if !found.is_file() && !found.is_dir() => Self::Stream,
            (None, _) => Self::File(path),
        }
    }
}

/// A hidden file beside `path`, which takes its place once it is whole.
fn draft(path: &Path) -> io::Result<Temporary<NamedTempFile>> {
    let create = |path: &Path| File::options().write(true).create_new(true).open(path);
    let draft = Temporary::new(|| {
        tempfile::Builder::new().prefix(".wakeline-").make_in(folder_of(path), create)
    })?;
    if let Ok(old) = fs::metadata(path) {
        draft.temporary.as_file().set_permissions(old.permissions())?;
    }
    Ok(draft)
}

impl Output {
    fn new(flag: &'static str, given: &Path) -> Self {
        Self { flag, given: given.to_owned(), place: Place::of(given) }
    }

    fn describe(&self, error: &io::Error) -> String {
        format!("cannot write {} {}: {error}", self.flag, self.given.display())
    }

    fn probe(&self) -> io::Result<()> {
        match &self.place {
            Place::Stdout => console::mute(),
            Place::Stderr => {}
            // Opening a named pipe would wait for its reader, and closing it would end the reading.
            Place::Stream => return fs::metadata(&self.given).map(drop),
            Place::File(path) if path.is_dir() || ends_in_slash(path) => {
                return Err(ErrorKind::IsADirectory.into());
            }
            Place::File(path) => match File::options().append(true).open(path) {
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => drop(draft(path)?),
            },
        }
        Ok(())
    }

    pub fn write(&self, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome {
        let fill = |sink: &mut dyn Write| {
            let mut sink = BufWriter::new(sink);
            fill(&mut sink).and_then(|()| sink.flush())
        };
        let written = match &self.place {
            Place::Stdout => fill(&mut io::stdout().lock()),
            Place::Stderr => fill(&mut io::stderr().lock()),
            Place::Stream => File::options()
                .append(true)
                .open(&self.given)
                .and_then(|mut stream| fill(&mut stream)),
            Place::File(path) => draft(path).and_then(|mut draft| {
                fill(draft.temporary.as_file_mut())?;
                draft.temporary.as_file().sync_all()?;
                draft.temporary.persist(path).map(drop).map_err(|failed| failed.error)
            }),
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
