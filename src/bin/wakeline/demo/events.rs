//! From miniquad's events to the demo's input.

use miniquad::{EventHandler, KeyCode, KeyMods, MouseButton, TouchPhase, window};
use wakeline::glam::Vec2;

use super::controls::input::Input;
use super::controls::keys::Command;
use super::frame_loop::FrameLoop;
use crate::host;

/// What holds the frame loop: a window on a desktop, or a page.
pub trait Surface {
    /// Calls `change` unless the demo has ended.
    fn with_frames(&mut self, change: impl FnOnce(&mut FrameLoop));
    fn draw(&mut self) {}
    fn close(&mut self) {}
}

pub struct Events<S>(pub S);

impl<S: Surface> Events<S> {
    fn input(&mut self, change: impl FnOnce(&mut Input)) {
        self.0.with_frames(|frames| change(&mut frames.flight.input));
    }
}

impl<S: Surface> EventHandler for Events<S> {
    fn update(&mut self) {}

    fn draw(&mut self) {
        self.0.draw();
    }

    fn key_down_event(&mut self, key: KeyCode, _: KeyMods, is_repeat: bool) {
        self.input(|input| input.press(key, is_repeat));
    }

    fn char_event(&mut self, character: char, _: KeyMods, is_repeat: bool) {
        self.input(|input| input.type_character(character, is_repeat));
    }

    fn key_up_event(&mut self, key: KeyCode, _: KeyMods) {
        self.input(|input| input.release(key));
    }

    fn mouse_motion_event(&mut self, x: f32, y: f32) {
        let place = Vec2::new(x, y);
        let size = Vec2::from(window::screen_size()).max(Vec2::ONE);
        self.input(|input| {
            input.pointer.from_middle = 2.0 * place / size - 1.0;
            input.pointer.move_to(place / host::pixel_density());
        });
    }

    fn mouse_wheel_event(&mut self, _: f32, y: f32) {
        self.input(|input| input.pointer.turn_wheel(y));
    }

    fn mouse_button_up_event(&mut self, button: MouseButton, x: f32, y: f32) {
        self.0.with_frames(|frames| {
            if button == MouseButton::Left && frames.flight.input.pointer.end_drag() {
                frames.click(Vec2::new(x, y));
            }
        });
    }

    fn mouse_button_down_event(&mut self, button: MouseButton, x: f32, y: f32) {
        match button {
            // With an orbit camera a press may be the start of a drag, so the click waits for the release.
            MouseButton::Left => self.0.with_frames(|frames| match frames.flight.orbit() {
                Some(_) => {
                    frames.flight.input.pointer.start_drag(Vec2::new(x, y) / host::pixel_density())
                }
                None => frames.click(Vec2::new(x, y)),
            }),
            MouseButton::Right => self.input(|input| input.commands.push(Command::Lock)),
            _ => {}
        }
    }

    fn touch_event(&mut self, phase: TouchPhase, id: u64, x: f32, y: f32) {
        let place = Vec2::new(x, y);
        self.0.with_frames(|frames| {
            if frames.flight.input.fingers.touch(phase, id, place, host::pixel_density()) {
                frames.click(place);
            }
        });
    }

    // On X11 and in a browser, this is also how the loss of focus arrives.
    fn window_minimized_event(&mut self) {
        self.input(Input::release_all);
    }

    fn quit_requested_event(&mut self) {
        self.0.close();
    }
}
