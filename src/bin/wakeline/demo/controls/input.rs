//! From keys and the mouse to a stick and commands.

use miniquad::KeyCode;
use wakeline::glam::Vec2;
use wakeline::{Controls, Pose};

use super::keys::{self, Command};
use super::pointer::Pointer;
use super::touch::Fingers;

/// In full travels a second: fast, yet slow enough to see the hydroplanes move.
const STICK_SPEED: f32 = 6.0;
/// The seconds of full throttle that one tap gives, and the most that taps add up to.
const NUDGE_SECONDS: f32 = 1.0;
const LONGEST_NUDGE: f32 = 5.0;
/// In radians: a hull that is rolled less than this is level.
const LEVEL: f32 = 0.02;

/// Whether a key was reported by its code or by its character.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Code,
    Character,
}

#[derive(Default)]
pub struct Input {
    pub commands: Vec<Command>,
    pub steers_by_mouse: bool,
    pub pointer: Pointer,
    /// Whether the stick is rolling the hull upright.
    pub is_levelling: bool,
    pub fingers: Fingers,
    /// The stick of a gamepad.
    pub pad: Controls,
    held: Vec<KeyCode>,
    /// The keys pressed since the last frame. A key can go down and up within one frame.
    tapped: Vec<KeyCode>,
    /// The last press, kept until the same keystroke has also been reported the other way.
    last_press: Option<(KeyCode, Source)>,
    /// Held keys that are known only by their characters.
    typed: Vec<KeyCode>,
    stick: Controls,
    /// The seconds of throttle that taps have asked for; negative to slow down.
    nudge: f32,
}

impl Input {
    pub fn press(&mut self, key: KeyCode, is_repeat: bool) {
        if keys::is_used(key) {
            self.stroke(key, Source::Code, is_repeat);
        }
    }

    /// On X11 a key's code goes by what is printed on it, so some layouts give only a character.
    pub fn type_character(&mut self, character: char, is_repeat: bool) {
        if let Some(key) = keys::key_for(character) {
            self.stroke(key, Source::Character, is_repeat);
        }
    }

    /// One stroke can arrive as a code and as a character, in either order, and counts once.
    fn stroke(&mut self, key: KeyCode, source: Source, is_repeat: bool) {
        if self.last_press.take().is_some_and(|last| last.0 == key && last.1 != source) {
            return;
        }
        self.last_press = Some((key, source));
        self.commands.extend(keys::command(key).filter(|&command| {
            !is_repeat || matches!(command, Command::Fire | Command::SingleStep)
        }));
        let held = if source == Source::Code { &mut self.held } else { &mut self.typed };
        if !held.contains(&key) {
            held.push(key);
        }
        self.tapped.push(key);
    }

    pub fn release(&mut self, key: KeyCode) {
        self.held.retain(|&held| held != key);
        // A release has no character, so the release of an unknown key releases all keys that are
        // known by character.
        self.typed.retain(|&typed| typed != key && keys::is_used(key));
        self.last_press = None;
    }

    /// Releases every key. A window that has lost the focus is never told of their release.
    pub fn release_all(&mut self) {
        self.held.clear();
        self.typed.clear();
        self.pointer = Pointer::default();
        self.fingers = Fingers::default();
    }

    /// Forgets where the stick was, so that keys which are still held steer a new submarine too.
    pub fn centre_stick(&mut self) {
        self.stick = Controls::default();
    }

    /// Holds the throttle for a moment: forward for 1, and back for −1.
    pub fn nudge_throttle(&mut self, direction: f32) {
        let so_far = (self.nudge * direction).max(0.0);
        self.nudge = direction * (so_far + NUDGE_SECONDS).min(LONGEST_NUDGE);
    }

    /// The stick that rolls `hull` upright, while that is wanted. A finger cannot roll, so it always is then.
    fn levelling_roll(&mut self, hull: &Pose) -> f32 {
        let bank = (-hull.right().y).atan2(hull.up().y);
        self.is_levelling |= self.fingers.stick() != Vec2::ZERO;
        self.is_levelling &= bank.abs() > LEVEL;
        if self.is_levelling { -3.0 * bank } else { 0.0 }
    }

    /// Moves the stick toward where it is held, and returns it if it has moved.
    pub fn move_stick(&mut self, seconds: f32, hull: &Pose) -> Option<Controls> {
        let levelling = self.levelling_roll(hull);
        let nudge = if self.nudge == 0.0 { 0.0 } else { self.nudge.signum() };
        self.nudge -= self.nudge.clamp(-seconds, seconds);
        let is_down = |keys: &[KeyCode]| {
            [&self.held, &self.typed, &self.tapped]
                .into_iter()
                .flatten()
                .any(|key| keys.contains(key))
        };
        let axis = |more: &[KeyCode], less: &[KeyCode]| {
            f32::from(is_down(more)) - f32::from(is_down(less))
        };
        let mouse = if self.steers_by_mouse { 1.5 * self.pointer.from_middle } else { Vec2::ZERO };
        let pointer = mouse + self.fingers.stick();
        let toward = |now: f32, wanted: f32| {
            let gap = wanted.clamp(-1.0, 1.0) - now;
            let reach = STICK_SPEED * seconds;
            if gap.abs() <= reach { wanted.clamp(-1.0, 1.0) } else { now + reach.copysign(gap) }
        };
        let stick = self.stick;
        let pad = self.pad;
        let roll = axis(&[KeyCode::E], &[KeyCode::Q]) + pad.roll;
        self.stick = Controls {
            pitch: toward(
                stick.pitch,
                axis(&[KeyCode::W, KeyCode::Up], &[KeyCode::S, KeyCode::Down]) - pointer.y
                    + pad.pitch,
            ),
            yaw: toward(
                stick.yaw,
                axis(&[KeyCode::A, KeyCode::Left], &[KeyCode::D, KeyCode::Right]) - pointer.x
                    + pad.yaw,
            ),
            roll: toward(stick.roll, if roll == 0.0 { levelling } else { roll }),
            throttle: toward(
                stick.throttle,
                axis(&[KeyCode::R], &[KeyCode::F]) + pad.throttle + nudge,
            ),
        };
        self.is_levelling &= roll == 0.0;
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
        assert_eq!(input.move_stick(1.0, &Pose::default()).unwrap().yaw, 1.0);
        assert_eq!(input.move_stick(1.0, &Pose::default()).unwrap().yaw, 0.0);
    }

    #[test]
    fn a_stroke_counts_once_whether_it_gives_a_code_a_character_or_both() {
        let mut input = Input::default();
        let strokes: [fn(&mut Input); 4] = [
            |input| input.press(KeyCode::V, false),
            |input| {
                input.type_character('м', false);
                input.press(KeyCode::Unknown, false);
            },
            |input| {
                input.press(KeyCode::V, false);
                input.type_character('М', false);
            },
            |input| {
                input.type_character('v', false);
                input.press(KeyCode::V, false);
            },
        ];
        for stroke in strokes {
            stroke(&mut input);
            input.release(KeyCode::Unknown);
            assert!(std::mem::take(&mut input.commands) == [Command::NextView]);
        }
    }

    #[test]
    fn a_cyrillic_key_steers_until_it_is_let_go() {
        let mut input = Input::default();
        input.type_character('ф', false);
        assert_eq!(input.move_stick(1.0, &Pose::default()).unwrap().yaw, 1.0);
        assert_eq!(input.move_stick(1.0, &Pose::default()), None);
        input.release(KeyCode::Unknown);
        assert_eq!(input.move_stick(1.0, &Pose::default()).unwrap().yaw, 0.0);
    }

    #[test]
    fn a_held_key_steers_again_after_a_restart() {
        let mut input = Input::default();
        input.press(KeyCode::A, false);
        input.move_stick(1.0, &Pose::default());
        input.centre_stick();
        assert_eq!(input.move_stick(1.0, &Pose::default()).unwrap().yaw, 1.0);
    }

    #[test]
    fn levelling_rolls_a_hull_upright_from_either_side_and_then_lets_go() {
        for up in [[1.0, 1.0, 0.0], [-1.0, -3.0, 0.0]] {
            let mut sim = wakeline::Sim::new();
            let rolled = Pose::default().facing([0.0, 0.0, -1.0], up);
            let boat = sim.add_submarine(wakeline::Submarine::new(rolled)).unwrap();
            let mut input = Input { is_levelling: true, ..Input::default() };
            for _ in 0..600 {
                if let Some(controls) = input.move_stick(0.02, &sim.pose(boat).unwrap()) {
                    sim.steer(boat, controls).unwrap();
                }
                sim.step(0.02).unwrap();
            }
            assert!(sim.pose(boat).unwrap().up().y > 0.999 && input.stick == Controls::default());
        }
    }

    #[test]
    fn losing_the_focus_centres_the_stick() {
        let mut input = Input::default();
        input.press(KeyCode::W, false);
        assert_eq!(input.move_stick(1.0, &Pose::default()).unwrap().pitch, 1.0);
        assert_eq!(input.move_stick(1.0, &Pose::default()), None);
        input.release_all();
        assert_eq!(input.move_stick(1.0, &Pose::default()), Some(Controls::default()));
    }
}
