use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};

use serde_json::Value;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_wakeline");

/// Two vents of 2,000 bubbles each, one before the camera and one behind it.
pub const TWO_VENTS: &str = "
body = [{ name = 'vent', count = 2, position = [0, 0, -50], spacing = [0, 0, 100] }]
emitter = [{ on = 'vent', rate = 1000, lifetime = 2, acceleration = [0, 0, 0] }]
camera = [{ name = 'eye', view = 'fixed', position = [0, 0, 0] }]
";

/// An empty folder to run the program in.
pub struct Folder(tempfile::TempDir);

pub struct Ended {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl From<Output> for Ended {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let ended = Self {
            status: output.status.code(),
            out: text(&output.stdout),
            err: text(&output.stderr),
        };
        assert!(!ended.err.contains("panicked"), "{}", ended.err);
        ended
    }
}

impl Ended {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, Some(0), "{}", self.err);
        self.out
    }

    #[track_caller]
    pub fn fails(self, status: i32, words: &[&str]) {
        assert_eq!(self.status, Some(status), "{}", self.err);
        words
            .iter()
            .for_each(|word| assert!(self.err.contains(word), "no {word:?} in {}", self.err));
    }
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn with(name: &str, contents: impl AsRef<[u8]>) -> Self {
        let folder = Self::new();
        folder.write(name, contents);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn read_json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn file_count(&self) -> usize {
        std::fs::read_dir(self.0.path()).unwrap().count()
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// `line` is split at spaces.
    pub fn start(&self, line: &str) -> Child {
        self.command(PROGRAM).args(line.split_whitespace()).spawn().unwrap()
    }

    pub fn run(&self, line: &str) -> Ended {
        self.start(line).wait_with_output().unwrap().into()
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json -")).ok()).unwrap()
    }

    /// Runs a shell script in which `$0` is the program.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Ended {
        self.command("sh").args(["-c", script, PROGRAM]).output().unwrap().into()
    }
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// Says that a test was left out, past the harness's capture. Where all must run, it fails.
#[cfg(target_os = "linux")]
pub fn leave_out(needs: &str) {
    use std::io::Write;
    assert!(std::env::var_os("WAKELINE_TEST_ALL").is_none(), "this test needs {needs}");
    let thread = std::thread::current();
    let test = thread.name().unwrap_or("a test");
    let notice = format!("LEFT OUT {test}: it needs {needs}; scripts/test.sh installs that\n");
    std::io::stderr().write_all(notice.as_bytes()).unwrap();
}

#[cfg(target_os = "linux")]
pub fn signal(child: &Child, name: &str) {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -{name} {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
}

/// Presses Ctrl-C after this many hundredths of a second of CPU, however busy the machine is.
#[cfg(target_os = "linux")]
pub fn interrupt_after(child: Child, ticks: u64) -> Ended {
    signal_after(child, ticks, "INT")
}

#[cfg(target_os = "linux")]
pub fn signal_after(mut child: Child, ticks: u64, name: &str) -> Ended {
    let used = |id: u32| -> u64 {
        let stat = std::fs::read_to_string(format!("/proc/{id}/stat")).unwrap();
        stat.rsplit_once(") ").unwrap().1.split(' ').nth(11).unwrap().parse().unwrap()
    };
    while used(child.id()) < ticks {
        assert!(child.try_wait().unwrap().is_none(), "it ended too soon");
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    signal(&child, name);
    Ended::from(child.wait_with_output().unwrap())
}
