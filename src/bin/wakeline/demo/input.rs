//! From keys and the mouse to a stick and commands.

use miniquad::KeyCode;
use wakeline::Controls;
use wakeline::glam::Vec2;

use crate::cli::Quantity;

/// Full travel a second: fast, yet slow enough to see the hydroplanes move.
const STICK_SPEED: f32 = 6.0;

pub const KEYS: [(&str, &str); 19] = [
    ("W S, Up Down", "nose up, down"),
    ("A D, Left Right", "turn"),
    ("Q E", "roll"),
    ("R F", "faster, slower"),
    ("Space, click", "fire"),
    ("M", "steer by mouse"),
    ("O", "autopilot"),
    ("V", "next view"),
    ("L", "next follow law"),
    ("C", "reset camera"),
    ("Tab, T", "next camera, ride torpedo"),
    ("1 2", "bubbles /2, x2"),
    ("3 4", "torpedoes /2, x2"),
    ("5 6", "cameras /2, x2"),
    ("B, N", "back end, threads"),
    ("G, X", "specular, antialiasing"),
    ("P, .", "pause, single step"),
    ("K, F12", "screenshot"),
    ("H, Esc", "hide keys, quit"),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Command {
    Fire,
    MouseSteering,
    Autopilot,
    NextView,
    NextLaw,
    ResetCamera,
    NextCamera,
    RideTorpedo,
    Halve(Quantity),
    Double(Quantity),
    NextBackEnd,
    NextThreadCount,
    NextSpecular,
    Antialiasing,
    Pause,
    SingleStep,
    Screenshot,
    Help,
    Quit,
}

fn command(key: KeyCode) -> Option<Command> {
    Some(match key {
        KeyCode::Space => Command::Fire,
        KeyCode::M => Command::MouseSteering,
        KeyCode::O => Command::Autopilot,
        KeyCode::V => Command::NextView,
        KeyCode::L => Command::NextLaw,
        KeyCode::C => Command::ResetCamera,
        KeyCode::Tab => Command::NextCamera,
        KeyCode::T => Command::RideTorpedo,
        KeyCode::Key1 => Command::Halve(Quantity::Bubbles),
        KeyCode::Key2 => Command::Double(Quantity::Bubbles),
        KeyCode::Key3 => Command::Halve(Quantity::Torpedoes),
        KeyCode::Key4 => Command::Double(Quantity::Torpedoes),
        KeyCode::Key5 => Command::Halve(Quantity::Cameras),
        KeyCode::Key6 => Command::Double(Quantity::Cameras),
        KeyCode::B => Command::NextBackEnd,
        KeyCode::N => Command::NextThreadCount,
        KeyCode::G => Command::NextSpecular,
        KeyCode::X => Command::Antialiasing,
        KeyCode::P => Command::Pause,
        KeyCode::Period => Command::SingleStep,
        KeyCode::K | KeyCode::F12 => Command::Screenshot,
        KeyCode::H => Command::Help,
        KeyCode::Escape => Command::Quit,
        _ => return None,
    })
}

#[derive(Default)]
pub struct Input {
    pub commands: Vec<Command>,
    pub steers_by_mouse: bool,
    /// From −1 to 1, right and down from the middle of the window.
    pub mouse: Vec2,
    /// From a gamepad.
    pub pad: Controls,
    held: Vec<KeyCode>,
    /// Pressed since the last frame. A key can go down and up within one.
    tapped: Vec<KeyCode>,
    stick: Controls,
}

impl Input {
    pub fn press(&mut self, key: KeyCode, is_repeat: bool) {
        self.commands.extend(command(key).filter(|&command| {
            !is_repeat || matches!(command, Command::Fire | Command::SingleStep)
        }));
        self.release(key);
        self.held.push(key);
        self.tapped.push(key);
    }

    pub fn release(&mut self, key: KeyCode) {
        self.held.retain(|&held| held != key);
    }

    /// A window that has lost the focus is never told of the keys' release.
    pub fn release_all(&mut self) {
        self.held.clear();
        self.mouse = Vec2::ZERO;
    }

    /// Moves the stick toward where it is held, and returns it if it has moved.
    pub fn move_stick(&mut self, seconds: f32) -> Option<Controls> {
        let is_down = |keys: &[KeyCode]| {
            keys.iter().any(|key| self.held.contains(key) || self.tapped.contains(key))
        };
        let axis = |more: &[KeyCode], less: &[KeyCode]| {
            f32::from(is_down(more)) - f32::from(is_down(less))
        };
        let mouse = if self.steers_by_mouse { 1.5 * self.mouse } else { Vec2::ZERO };
        let toward = |now: f32, wanted: f32| {
            let (gap, reach) = (wanted.clamp(-1.0, 1.0) - now, STICK_SPEED * seconds);
            if gap.abs() <= reach { wanted.clamp(-1.0, 1.0) } else { now + reach.copysign(gap) }
        };
        let (stick, pad) = (self.stick, self.pad);
        self.stick = Controls {
            pitch: toward(
                stick.pitch,
                axis(&[KeyCode::W, KeyCode::Up], &[KeyCode::S, KeyCode::Down]) - mouse.y
                    + pad.pitch,
            ),
            yaw: toward(
                stick.yaw,
                axis(&[KeyCode::A, KeyCode::Left], &[KeyCode::D, KeyCode::Right]) - mouse.x
                    + pad.yaw,
            ),
            roll: toward(stick.roll, axis(&[KeyCode::E], &[KeyCode::Q]) + pad.roll),
            throttle: toward(stick.throttle, axis(&[KeyCode::R], &[KeyCode::F]) + pad.throttle),
        };
        self.tapped.clear();
        (self.stick != stick).then_some(self.stick)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tap_within_one_frame_counts_once() {
        let mut input = Input::default();
        input.press(KeyCode::A, false);
        input.release(KeyCode::A);
        assert_eq!(input.move_stick(1.0).unwrap().yaw, 1.0);
        assert_eq!(input.move_stick(1.0).unwrap().yaw, 0.0);
    }

    #[test]
    fn losing_the_focus_centres_the_stick() {
        let mut input = Input::default();
        input.press(KeyCode::W, false);
        assert_eq!(input.move_stick(1.0).unwrap().pitch, 1.0);
        assert_eq!(input.move_stick(1.0), None);
        input.release_all();
        assert_eq!(input.move_stick(1.0), Some(Controls::default()));
    }
}
