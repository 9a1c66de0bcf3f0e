//! A group of emitters, fields and a jolt that are played together.

use super::emitter::LONGEST_TIME;
use super::{Emitter, Field};
use crate::error::{Result, check_count, check_range};
use crate::limits::{MAX_EFFECT_PARTS, MAX_JOLT_STRENGTH};
use crate::state::state;

/// Emitters, fields and a jolt that start together, each with its own window of time.
/// Name it with [`Sim::add_effect`](crate::Sim::add_effect), and then [`play`](crate::Sim::play) it.
///
/// An effect ends when all its parts have. An emitter with no rate ends with its last burst. An
/// emitter with a rate, or a field, that has no `duration` runs until the effect is stopped.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Effect {
    pub(crate) emitters: Vec<Emitter>,
    pub(crate) fields: Vec<TimedField>,
    pub(crate) jolt: f32,
}

/// A field of an effect, and when it is on, in seconds from the start of the effect.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TimedField {
    pub field: Field,
    pub start: f64,
    pub duration: Option<f64>,
}

state!(Effect { emitters, fields, jolt });
state!(TimedField { field, start, duration });

impl Effect {
    /// An effect with no parts.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an emitter, whose `start` counts from that of the effect.
    #[must_use]
    pub fn emitter(mut self, emitter: Emitter) -> Self {
        self.emitters.push(emitter);
        self
    }

    /// Adds a field that comes on after `start` seconds, and stays on for `duration`, or with `None`
    /// until the effect is stopped.
    #[must_use]
    pub fn field(mut self, field: Field, start: f64, duration: impl Into<Option<f64>>) -> Self {
        self.fields.push(TimedField { field, start, duration: duration.into() });
        self
    }

    /// The strength of a [`jolt`](crate::Sim::jolt) as it starts, up to 1,000. Default 0.
    #[must_use]
    pub fn jolt(self, jolt: f32) -> Self {
        Self { jolt, ..self }
    }

    /// Its emitters.
    pub fn get_emitters(&self) -> &[Emitter] {
        &self.emitters
    }

    /// Its fields, each with its start and its duration.
    pub fn get_fields(&self) -> impl Iterator<Item = (&Field, f64, Option<f64>)> {
        self.fields.iter().map(|timed| (&timed.field, timed.start, timed.duration))
    }

    /// Its [`jolt`](Self::jolt).
    pub fn get_jolt(&self) -> f32 {
        self.jolt
    }

    /// The seconds from its start until its last part ends; infinite if one never does.
    pub fn length(&self) -> f64 {
        let of_emitter = |emitter: &Emitter| match emitter.period {
            _ if !emitter.emits() => 0.0,
            Some(_) => f64::INFINITY,
            None if emitter.runs() => emitter.start + emitter.duration.unwrap_or(f64::INFINITY),
            None => emitter.start,
        };
        let of_field = |timed: &TimedField| timed.start + timed.duration.unwrap_or(f64::INFINITY);
        self.emitters
            .iter()
            .map(of_emitter)
            .chain(self.fields.iter().map(of_field))
            .fold(0.0, f64::max)
    }

    /// Checks every setting, as a simulation does when it is given these.
    pub fn validate(&self) -> Result<()> {
        check_count("emitters in an effect", self.emitters.len(), MAX_EFFECT_PARTS)?;
        check_count("fields in an effect", self.fields.len(), MAX_EFFECT_PARTS)?;
        check_range("jolt", self.jolt, 0.0, MAX_JOLT_STRENGTH)?;
        self.emitters.iter().try_for_each(Emitter::validate)?;
        self.fields.iter().try_for_each(TimedField::validate)
    }
}

impl TimedField {
    pub fn validate(&self) -> Result<()> {
        check_range("start", self.start, 0.0, LONGEST_TIME)?;
        check_range("duration", self.duration.unwrap_or(0.0), 0.0, LONGEST_TIME)?;
        self.field.validate()
    }
}
