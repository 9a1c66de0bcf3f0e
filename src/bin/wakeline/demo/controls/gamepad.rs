//! Steering with a gamepad.

use gilrs::{Axis, Button, EventType, Gilrs};
use wakeline::Controls;

use super::input::Input;
use super::keys::Command;
use crate::console;

pub struct Gamepads(Option<Gilrs>);

impl Gamepads {
    pub fn open() -> Self {
        Self(
            Gilrs::new()
                .inspect_err(|error| {
                    console::print_error("warning", &format!("no gamepads: {error}"))
                })
                .ok(),
        )
    }

    pub fn poll(&mut self, input: &mut Input) {
        let Some(pads) = &mut self.0 else { return };
        while let Some(event) = pads.next_event() {
            input.commands.extend(match event.event {
                EventType::ButtonPressed(Button::South | Button::RightTrigger2, _) => {
                    Some(Command::Fire)
                }
                EventType::ButtonPressed(Button::LeftTrigger2, _) => Some(Command::Lock),
                EventType::ButtonPressed(Button::North, _) => Some(Command::NextView),
                EventType::ButtonPressed(Button::West, _) => Some(Command::NextLaw),
                EventType::ButtonPressed(Button::East, _) => Some(Command::ResetCamera),
                EventType::ButtonPressed(Button::Start, _) => Some(Command::Pause),
                _ => None,
            });
        }
        let axis = |axis: Axis| pads.gamepads().map(|(_, pad)| pad.value(axis)).sum::<f32>();
        input.pad = Controls {
            pitch: -axis(Axis::LeftStickY),
            yaw: -axis(Axis::LeftStickX),
            roll: axis(Axis::RightStickX),
            throttle: axis(Axis::RightStickY),
        };
    }
}
