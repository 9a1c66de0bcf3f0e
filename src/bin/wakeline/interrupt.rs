//! Handling Ctrl-C and SIGTERM, which mean the same.
//!
//! A command that has partial results to save calls [`catch`], and polls [`is_raised`]. Otherwise,
//! or on a second signal, the program ends at once. Either way every [`Temporary`] is removed.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, Once, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, io, process};

use crate::console;

/// Signals within this time count as one, because `timeout` signals its child and then its whole
/// group.
const REPEAT_WINDOW: Duration = Duration::from_millis(250);

static IS_CAUGHT: AtomicBool = AtomicBool::new(false);
static FIRST_REQUEST: OnceLock<Instant> = OnceLock::new();
static TEMPORARIES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// From now on a first request only raises [`is_raised`], and a second ends the program.
pub fn catch() {
    IS_CAUGHT.store(true, Relaxed);
    listen_once();
}

pub fn is_raised() -> bool {
    FIRST_REQUEST.get().is_some()
}

/// A temporary file or folder, which is removed if a signal ends the program while this lives.
/// At any other time, removing it is for `T`'s own `drop`.
pub struct Temporary<T> {
    pub temporary: T,
    _registration: Registration,
}

struct Registration(PathBuf);

impl<T: AsRef<Path>> Temporary<T> {
    pub fn new(create: impl FnOnce() -> io::Result<T>) -> io::Result<Self> {
        listen_once();
        // The list is locked first, so that no signal is handled between creating the file and
        // listing it.
        let mut listed = temporaries();
        let temporary = create()?;
        let path = temporary.as_ref().to_owned();
        listed.push(path.clone());
        Ok(Self { temporary, _registration: Registration(path) })
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        temporaries().retain(|path| *path != self.0);
    }
}

fn temporaries() -> MutexGuard<'static, Vec<PathBuf>> {
    TEMPORARIES.lock().unwrap_or_else(PoisonError::into_inner)
}

fn listen_once() {
    static LISTENING: Once = Once::new();
    LISTENING.call_once(|| {
        if let Err(error) = listen() {
            console::print_error("warning", &format!("Ctrl-C will not save what is done: {error}"));
        }
    });
}

/// `die` ends the program as the signal would have with no handler, so that a script stops too.
fn on_request(die: impl FnOnce()) {
    let is_caught = IS_CAUGHT.load(Relaxed);
    if is_caught && FIRST_REQUEST.get_or_init(Instant::now).elapsed() < REPEAT_WINDOW {
        return;
    }
    // The lock is held until the exit, so that no new temporary file is made.
    let listed = temporaries();
    for path in listed.iter() {
        let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
    }
    if !is_caught {
        die();
    }
    process::exit(1);
}

/// `ctrlc` could do this too, but with SIGTERM it also takes SIGHUP, which would undo `nohup`.
#[cfg(unix)]
fn listen() -> io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};
    use signal_hook::low_level::emulate_default_handler;

    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    let (started, has_started) = std::sync::mpsc::channel();
    let serve = move || {
        crate::machine::claim_arena();
        let _ = started.send(());
        for signal in signals.forever() {
            on_request(|| drop(emulate_default_handler(signal)));
        }
    };
    std::thread::Builder::new().name("signals".to_owned()).spawn(serve)?;
    has_started.recv().map_err(io::Error::other)
}

#[cfg(not(unix))]
fn listen() -> io::Result<()> {
    ctrlc::set_handler(|| on_request(|| ())).map_err(io::Error::other)
}
