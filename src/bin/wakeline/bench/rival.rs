//! One side of a paired run: a program and a scene.
//!
//! Every turn is a short `bench` in a process of its own, on our side too. That needs nothing that
//! older builds lack, and treats both sides alike. It also draws a process's addresses and cores
//! anew each time, where one lasting process would keep its bias.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Once;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{fs, thread};

use tempfile::TempDir;

use super::measure::Job;
use super::read;
use super::report::Figure;
use crate::cli::{BenchArgs, Quantity};
use crate::console;
use crate::failure::{Failure, Outcome};
use crate::interrupt::{self, Temporary};
use crate::machine::Build;
use crate::setup::NamedScene;

/// A program has hung if it takes this long, plus `SLOWEST_RIVAL` times our own turn.
const TIMEOUT: Duration = Duration::from_secs(10);
const SLOWEST_RIVAL: u32 = 10;
/// The report of one row is about 2 KB.
const MOST_OUTPUT: u64 = 1 << 20;

pub struct Turn {
    /// The figure that the turn is judged on, and its median.
    pub figure: Figure,
    pub ms: f64,
    /// The median frame, or the median view if there is a camera.
    pub plain_ms: f64,
}

pub struct Runner<'a> {
    /// The start of every message about this side.
    name: String,
    program: PathBuf,
    /// A built-in name, or a file in `folder`.
    scene: OsString,
    /// A scene file is copied, as it may be a pipe or be edited between turns.
    folder: Option<Temporary<TempDir>>,
    args: &'a BenchArgs,
    warning_of_build: Once,
}

struct Ended {
    status: ExitStatus,
    out: Vec<u8>,
    err: Vec<u8>,
}

impl<'a> Runner<'a> {
    pub fn new(
        name: String,
        program: &Path,
        scene: &NamedScene,
        args: &'a BenchArgs,
    ) -> Outcome<Self> {
        let mut runner = Self {
            name,
            program: program.to_owned(),
            scene: scene.name.clone().into(),
            folder: None,
            args,
            warning_of_build: Once::new(),
        };
        if scene.path.is_some() {
            let cannot_copy = |error: io::Error| {
                Failure::running(format!(
                    "cannot copy {} to a temporary folder: {error}",
                    scene.name
                ))
            };
            let folder = Temporary::new(tempfile::tempdir).map_err(cannot_copy)?;
            let copy = folder.temporary.path().join(&scene.name);
            fs::write(&copy, &scene.contents).map_err(cannot_copy)?;
            runner.scene = copy.into();
            runner.folder = Some(folder);
        }
        Ok(runner)
    }

    /// Plays one turn, and returns the figure that it is judged on with its median. `our_turn` is how
    /// long the same takes us.
    ///
    /// With no `figure` it is the drawn frame, if the program has one. An older program has none, and
    /// would refuse a budget for it.
    pub fn take_turn(
        &self,
        job: &Job,
        figure: Option<Figure>,
        our_turn: Duration,
    ) -> Outcome<Turn> {
        let draw_budget =
            if figure == Some(Figure::Drawn) { self.args.draw_budget.0 } else { None };
        let output =
            self.run(&mut self.command(job, draw_budget), TIMEOUT + our_turn * SLOWEST_RIVAL)?;
        let fail = |problem: &str| Failure::running(format!("{}: {problem}", self.name));
        let report = read::parse(&output).map_err(|problem| {
            fail(&format!("it gave no report, so it may not be wakeline: {problem}"))
        })?;
        self.warning_of_build.call_once(|| {
            let theirs = &report.build.profile;
            let ours = Build::this().profile;
            if *theirs != ours {
                let message =
                    format!("{} is a {theirs} build, and this is a {ours} build", self.name);
                console::print_error("warning", &message);
            }
        });
        let row = report.rows.first();
        let plain = Figure::plain(self.args.camera.is_some());
        let figure = match figure {
            Some(figure) => figure,
            None if row.is_some_and(|row| row.drawn_ms.is_some()) => {
                match self.args.draw_budget.0 {
                    Some(_) => return self.take_turn(job, Some(Figure::Drawn), our_turn),
                    None => Figure::Drawn,
                }
            }
            None => plain,
        };
        let median = |figure: Figure| {
            let timing = row.and_then(|row| row.timing(figure));
            let ms = timing.map(|timing| timing.p50).filter(|&ms| ms > 0.0);
            ms.ok_or_else(|| fail("its report has no time for a frame"))
        };
        Ok(Turn { figure, ms: median(figure)?, plain_ms: median(plain)? })
    }

    fn command(&self, job: &Job, draw_budget: Option<usize>) -> Command {
        let mut command = Command::new(&self.program);
        command.arg("bench").arg(&self.scene).args(["--json", "-"]);
        let mut set = |flag: &str, value: Option<String>| {
            command.args(value.map(|value| format!("--{flag}={value}")));
        };
        for quantity in Quantity::ALL {
            set(quantity.name(), quantity.held(job.load).map(|count| count.to_string()));
        }
        set("seed", job.load.seed.map(|seed| seed.to_string()));
        set("threads", Some(job.threads.to_string()));
        set("simd", Some(job.simd.to_string()));
        set("steps", Some(job.steps.to_string()));
        set("hz", Some(job.hz.to_string()));
        set("from", self.args.from.map(|time| time.to_string()));
        set("camera", self.args.camera.clone());
        set("draw-budget", draw_budget.map(|most| most.to_string()));
        command
    }

    /// The standard output of a command that succeeds.
    fn run(&self, command: &mut Command, timeout: Duration) -> Outcome<Vec<u8>> {
        let name = &self.name;
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(|error| {
            let is_bare_name = self.program.components().count() == 1 && self.program.is_file();
            let hint = if is_bare_name { "; write ./ before a program in this folder" } else { "" };
            Failure::input(format!("{name}: cannot start it: {error}{hint}"))
        })?;
        let ended = wait(&mut child, timeout);
        // Both do nothing to a child that has ended.
        let _ = child.kill().and_then(|()| child.wait());
        match ended.map_err(|error| Failure::running(format!("{name}: {error}")))? {
            Some(ended) if ended.status.success() => Ok(ended.out),
            Some(ended) => Err(self.failure_of(&ended)),
            None => Err(Failure::running(format!(
                "{name}: it gave no answer in {} s, and was stopped",
                timeout.as_secs()
            ))),
        }
    }

    fn failure_of(&self, ended: &Ended) -> Failure {
        const LONGEST: usize = 300;
        let mut said = String::from_utf8_lossy(&ended.err).into_owned();
        if let Some(folder) = &self.folder {
            said = said.replace(&folder.temporary.path().join("").display().to_string(), "");
        }
        let error = said.lines().find_map(|line| line.strip_prefix("error: "));
        let line =
            error.or(said.lines().rfind(|line| !line.trim().is_empty())).unwrap_or("no message");
        let line: String = line.chars().take(LONGEST).collect();
        match ended.status.code() {
            Some(2) => Failure::input(format!("{}: it refused: {line}", self.name)),
            _ => Failure::running(format!("{}: it failed ({}): {line}", self.name, ended.status)),
        }
    }
}

/// Waits for a child to exit. `None` if the timeout ran out, or Ctrl-C was pressed.
fn wait(child: &mut Child, timeout: Duration) -> io::Result<Option<Ended>> {
    /// The interval between polls is long, so that waking does not disturb the turn.
    const POLL: Duration = Duration::from_millis(100);
    const POLL_AT_EXIT: Duration = Duration::from_micros(200);
    let pipes = [drain(child.stdout.take())?, drain(child.stderr.take())?];
    let mut texts = Vec::new();
    // Polls are counted and no clock is read, so that Ctrl-Z or a suspended machine is not taken
    // for a hang.
    let mut waited = Duration::ZERO;
    while waited < timeout && !interrupt::is_raised() {
        if let Some(pipe) = pipes.get(texts.len()) {
            match pipe.recv_timeout(POLL) {
                Ok(text) => texts.push(text),
                Err(_) => waited += POLL,
            }
        } else if let Some(status) = child.try_wait()? {
            let err = texts.pop().unwrap_or_default();
            let out = texts.pop().unwrap_or_default();
            return Ok(Some(Ended { status, out, err }));
        } else {
            thread::sleep(POLL_AT_EXIT);
            waited += POLL_AT_EXIT;
        }
    }
    Ok(None)
}

/// Reads a pipe to its end on another thread.
fn drain(pipe: Option<impl Read + Send + 'static>) -> io::Result<Receiver<Vec<u8>>> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let mut text = Vec::new();
        // Output from before a read error is still worth showing, and the receiver may be gone.
        let _ = pipe.map(|pipe| pipe.take(MOST_OUTPUT).read_to_end(&mut text));
        let _ = sender.send(text);
    })?;
    Ok(receiver)
}
