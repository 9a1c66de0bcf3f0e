//! An X display of a test's own, and the demo on it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::pixels::Picture;
use crate::support::*;

/// Far longer than any wait, however busy the machine is. It only keeps a failure from hanging.
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Display {
    server: Child,
    pub name: String,
    pub folder: Folder,
}

impl Drop for Display {
    fn drop(&mut self) {
        signal(&self.server, "TERM");
        self.server.wait().unwrap();
    }
}

impl Display {
    pub fn open() -> Option<Self> {
        Command::new("xdotool").arg("version").output().ok()?;
        let arguments =
            ["-displayfd", "1", "-screen", "0", "800x600x24", "-nolisten", "tcp", "-noreset"];
        let mut server = Command::new("Xvfb")
            .args(arguments)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .ok()?;
        let number = BufReader::new(server.stdout.take()?).lines().next()?.ok()?;
        Some(Self { server, name: format!(":{number}"), folder: Folder::new() })
    }

    /// A program on this display, with Mesa set to print every GL error.
    pub fn command(&self, program: &str) -> Command {
        let mut command = self.folder.command(program);
        command.env("DISPLAY", &self.name).env("MESA_DEBUG", "1");
        command
    }

    pub fn demo(&self, flags: &str) -> Command {
        let mut demo = self.command(PROGRAM);
        demo.args(format!("demo --size 320x200 --json out.json {flags}").split_whitespace());
        demo
    }

    pub fn start(&self, flags: &str) -> Child {
        self.demo(flags).spawn().unwrap()
    }

    pub fn report(&self, demo: Child) -> Value {
        let ended = Ended::from(demo.wait_with_output().unwrap());
        assert!(!ended.err.contains("Mesa") && !ended.err.contains("antialias"), "{}", ended.err);
        assert!(ended.ok().contains("frames in"));
        self.folder.read_json("out.json")
    }

    pub fn xdotool(&self, line: &str) {
        Ended::from(self.command("xdotool").args(line.split(' ')).output().unwrap()).ok();
    }

    /// Presses the screenshot key until a new file appears, which shows that the demo is running.
    ///
    /// The picture may be from an earlier press, or of a window that is being resized. A test that
    /// asserts anything about a picture must use [`wait_until`](Self::wait_until).
    pub fn wait_for_a_frame(&self, demo: &mut Child) {
        self.screenshot(demo);
    }

    fn screenshot(&self, demo: &mut Child) -> Picture {
        let shots = (1..).map(|number| self.folder.path(&format!("wakeline-{number:03}.png")));
        let (next, start) =
            (shots.into_iter().find(|path| !path.exists()).unwrap(), Instant::now());
        while !next.exists() {
            assert!(demo.try_wait().unwrap().is_none(), "the demo has ended");
            assert!(start.elapsed() < PATIENCE, "the demo takes no screenshot");
            self.xdotool("mousemove 100 100 key F12");
            std::thread::sleep(Duration::from_millis(200));
        }
        Picture::read(&next)
    }

    /// Takes screenshots until one satisfies `holds`, and fails the test if none does.
    #[track_caller]
    pub fn wait_until(&self, demo: &mut Child, holds: impl Fn(&Picture) -> bool) {
        let start = Instant::now();
        loop {
            let shown = self.screenshot(demo);
            if holds(&shown) {
                return;
            }
            assert!(start.elapsed() < PATIENCE / 5, "it was never shown");
        }
    }
}

macro_rules! display {
    () => {
        match Display::open() {
            Some(display) => display,
            None => return leave_out("Xvfb and xdotool"),
        }
    };
}

pub(crate) use display;
