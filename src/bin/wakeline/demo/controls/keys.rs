//! Which key gives which command, and the list of them on screen.

use miniquad::KeyCode::{self, *};

use crate::cli::Quantity::{self, Bubbles, Cameras, Torpedoes};
use crate::host::IS_BROWSER;

#[derive(Clone, Copy, PartialEq)]
pub enum Command {
    Fire,
    Lock,
    Level,
    /// These two have no key: they are for a touch screen, which cannot hold R or F.
    #[cfg_attr(not(target_arch = "wasm32"), expect(dead_code))]
    Faster,
    #[cfg_attr(not(target_arch = "wasm32"), expect(dead_code))]
    Slower,
    MouseSteering,
    Autopilot,
    NextView,
    NextLaw,
    ResetCamera,
    NextCamera,
    Insets,
    RideTorpedo,
    Halve(Quantity),
    Double(Quantity),
    NextBackEnd,
    NextThreadCount,
    NextSpecular,
    Antialiasing,
    Pause,
    SingleStep,
    Restart,
    NextScene,
    Screenshot,
    Help,
    Figures,
    Quit,
}

/// A line in the list of keys.
#[derive(Clone, Copy)]
pub struct Row {
    keys: &'static [KeyCode],
    label: &'static str,
    effect: &'static str,
    /// `None` for the keys that are held to steer.
    pub command: Option<Command>,
}

const fn steers(keys: &'static [KeyCode], label: &'static str, effect: &'static str) -> Row {
    Row { keys, label, effect, command: None }
}

const fn row(
    keys: &'static [KeyCode],
    label: &'static str,
    effect: &'static str,
    command: Command,
) -> Row {
    Row { keys, label, effect, command: Some(command) }
}

/// The few keys that are always shown.
const HINTS: &[Row] = &[
    steers(&[], "WASD", "steer"),
    row(&[], "Z", "lock", Command::Lock),
    row(&[], "Space", "fire", Command::Fire),
    row(&[], "T", "ride", Command::RideTorpedo),
    row(&[], "Enter", "next scene", Command::NextScene),
    row(&[], "H", "keys", Command::Help),
    row(&[], "J", "figures", Command::Figures),
];

/// The same for a touch screen, where the page has buttons for the helm.
const TOUCH_HINTS: &[Row] = &[
    steers(&[], "", "drag to steer"),
    row(&[], "", "[ commands ]", Command::Help),
    row(&[], "", "[ figures ]", Command::Figures),
];

const ROWS: &[Row] = &[
    steers(&[W, S, Up, Down], "W S", "nose up, down"),
    steers(&[A, D, Left, Right], "A D", "turn"),
    steers(&[Q, E], "Q E", "roll"),
    steers(&[R, F], "R F", "faster, slower"),
    row(&[U], "U", "level the roll", Command::Level),
    row(&[Space], "Space", "fire", Command::Fire),
    row(&[Z], "Z", "lock, let go", Command::Lock),
    row(&[M], "M", "steer by mouse", Command::MouseSteering),
    row(&[O], "O", "autopilot", Command::Autopilot),
    row(&[V], "V", "next view", Command::NextView),
    row(&[L], "L", "next follow law", Command::NextLaw),
    row(&[C], "C", "reset camera", Command::ResetCamera),
    row(&[Tab], "Tab", "next camera", Command::NextCamera),
    row(&[I], "I", "insets", Command::Insets),
    row(&[T], "T", "ride a torpedo", Command::RideTorpedo),
    row(&[Key1], "1", "bubbles /2", Command::Halve(Bubbles)),
    row(&[Key2], "2", "bubbles x2", Command::Double(Bubbles)),
    row(&[Key3], "3", "torpedoes /2", Command::Halve(Torpedoes)),
    row(&[Key4], "4", "torpedoes x2", Command::Double(Torpedoes)),
    row(&[Key5], "5", "cameras /2", Command::Halve(Cameras)),
    row(&[Key6], "6", "cameras x2", Command::Double(Cameras)),
    row(&[B], "B", "back end", Command::NextBackEnd),
    row(&[N], "N", "threads", Command::NextThreadCount),
    row(&[G], "G", "specular", Command::NextSpecular),
    row(&[X], "X", "antialiasing", Command::Antialiasing),
    row(&[P], "P", "pause", Command::Pause),
    row(&[Period], ".", "single step", Command::SingleStep),
    row(&[Backspace], "Bksp", "restart", Command::Restart),
    row(&[Enter, KpEnter], "Enter", "next scene", Command::NextScene),
    row(&[K, F12], "K", "screenshot", Command::Screenshot),
    row(&[J], "J", "figures", Command::Figures),
    row(&[H], "H", "close this list", Command::Help),
    row(&[Escape], "Esc", if IS_BROWSER { "to the panel" } else { "quit" }, Command::Quit),
];

pub fn is_used(key: KeyCode) -> bool {
    ROWS.iter().any(|row| row.keys.contains(&key))
}

pub fn command(key: KeyCode) -> Option<Command> {
    ROWS.iter().find(|row| row.keys.contains(&key))?.command
}

/// The key in whose place another layout types `character`.
pub fn key_for(character: char) -> Option<KeyCode> {
    const DIGITS: &[KeyCode] = &[Key1, Key2, Key3, Key4, Key5, Key6];
    const PLACES: [(&str, &[KeyCode]); 6] = [
        ("123456", DIGITS),
        (".", &[Period]),
        // The digits' row on a French keyboard, without Shift.
        ("&é\"'(-", DIGITS),
        // The three rows of a Russian keyboard.
        ("йцукенгшщз", &[Q, W, E, R, T, Y, U, I, O, P]),
        ("фывапролд", &[A, S, D, F, G, H, J, K, L]),
        ("ячсмитьбю", &[Z, X, C, V, B, N, M, Comma, Period]),
    ];
    let small = character.to_lowercase().next()?;
    PLACES.iter().find_map(|(row, keys)| Some(keys[row.chars().position(|its| its == small)?]))
}

/// Those of `rows` whose commands apply. Steering applies where the autopilot does.
fn that_apply(rows: &[Row], applies: impl Fn(Command) -> bool) -> impl Iterator<Item = Row> {
    rows.iter().copied().filter(move |row| applies(row.command.unwrap_or(Command::Autopilot)))
}

pub fn hints(is_by_touch: bool, applies: impl Fn(Command) -> bool) -> Vec<Row> {
    that_apply(if is_by_touch { TOUCH_HINTS } else { HINTS }, applies).collect()
}

/// The whole list. A touch screen gets the rows that can be tapped, without their keys.
pub fn list(is_by_touch: bool, applies: impl Fn(Command) -> bool) -> Vec<Row> {
    let rows = that_apply(ROWS, applies);
    if is_by_touch {
        return rows
            .filter(|row| row.command.is_some())
            .map(|row| Row { label: "", ..row })
            .collect();
    }
    rows.collect()
}

impl Row {
    /// Its key, padded to `width`, and its effect.
    pub fn text(&self, width: usize) -> String {
        if self.label.is_empty() {
            return self.effect.to_owned();
        }
        format!("{:<width$} {}", self.label, self.effect)
    }
}
