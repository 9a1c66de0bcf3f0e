//! The effects that are playing. They are no entities, so gameplay cannot notice them.

use std::ops::Range;

use glam::Vec3;
use hecs::Entity;

use super::emitters::{Spawner, mean_lifetime};
use super::hold::Demand;
use crate::bubble::replay::ledger::Moment;
use crate::bubble::style::schedule::opened_by;
use crate::bubble::style::table::Styles;
use crate::bubble::water::field_set::MovingField;
use crate::definition::{Effect, EffectLibrary, TimedField};
use crate::limits::{MAX_EFFECT_PARTS, ROLLBACK_SECONDS};
use crate::pose::{Movement, Pose};
use crate::state::{Shared, state};

/// Fields are summed in order of their serial numbers, and those of effects come last.
const FIRST_FIELD_SERIAL: u64 = 1 << 63;

/// One playing of an effect, for [`Sim::stop`](crate::Sim::stop).
///
/// A replay that makes the same call is given the same value. Peers that play different effects are not,
/// so keep it out of what you hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PlayId(pub(crate) u64);

pub(crate) struct Play {
    pub id: u64,
    pub effect: Shared<Effect>,
    /// What it rides on; `None` if it stands at `pose`.
    pub parent: Option<Entity>,
    /// Where its next path starts.
    pub pose: Pose,
    /// On the bubbles' clock.
    pub started: f64,
    pub emitted_until: f64,
    pub called: Moment,
    /// A play that is stopped is kept for a while, because a restore can undo that.
    pub stopped: Option<Moment>,
}

state!(Play { id, effect, parent, pose, started, emitted_until } unhashed { called, stopped });

#[derive(Default)]
pub(crate) struct Plays {
    pub library: EffectLibrary,
    /// In order of id.
    pub list: Vec<Play>,
    /// One for each emitter of each play, in the same order.
    pub spawners: Vec<Spawner>,
    pub last_id: u64,
    /// The entities that have jumped since the last step. Paths on them start afresh.
    pub jumped: Vec<Entity>,
}

state!(Plays { library, list, spawners, last_id } unhashed { jumped });

impl Plays {
    pub fn get_mut(&mut self, id: u64) -> Option<&mut Play> {
        let index = self.list.binary_search_by_key(&id, |play| play.id).ok()?;
        Some(&mut self.list[index])
    }

    pub fn is_playing(&self, id: u64) -> bool {
        let index = self.list.binary_search_by_key(&id, |play| play.id);
        index.is_ok_and(|index| self.list[index].stopped.is_none())
    }

    pub fn playing(&self) -> usize {
        self.list.iter().filter(|play| play.stopped.is_none()).count()
    }

    /// Each play that is not stopped, with its spawners.
    pub fn running(&mut self) -> impl Iterator<Item = (&mut Play, &mut [Spawner])> {
        let mut rest = &mut self.spawners[..];
        self.list.iter_mut().filter_map(move |play| {
            let spawners = rest.split_off_mut(..play.effect.emitters.len())?;
            play.stopped.is_none().then_some((play, spawners))
        })
    }

    /// Stops the plays that were called after `moment`, and resumes those that were stopped after it.
    pub fn roll_back(&mut self, moment: Moment) {
        for play in &mut self.list {
            if play.called.is_after(moment) {
                play.stopped = Some(Moment::EARLIEST);
            } else if play.stopped.is_some_and(|stopped| stopped.is_after(moment)) {
                play.stopped = None;
            }
        }
    }

    pub fn note_jump(&mut self, entity: Entity) {
        if !self.list.is_empty() {
            self.jumped.push(entity);
        }
    }

    /// Starts the paths on the entities that have jumped at their present poses.
    pub fn restart_paths(&mut self, pose_of: &dyn Fn(Entity) -> Option<Pose>) {
        self.jumped.sort_unstable();
        for play in self.list.iter_mut().take_while(|_| !self.jumped.is_empty()) {
            let parent = play.parent.filter(|parent| self.jumped.binary_search(parent).is_ok());
            play.pose = parent.and_then(pose_of).unwrap_or(play.pose);
        }
        self.jumped.clear();
    }

    /// What the plays ask of a held count in a step.
    pub fn demand(&mut self, styles: &Styles, step: &Range<f64>) -> Demand {
        let mut demand = Demand::default();
        for (play, spawners) in self.running() {
            for (emitter, spawner) in play.effect.emitters.iter().zip(spawners) {
                let lifetime = mean_lifetime(emitter);
                let [rate, population] =
                    spawner.expectation(styles, emitter.rate, lifetime, step).map(f64::from);
                let survivors = rate * (step.end - step.start).min(lifetime.into());
                demand = demand + Demand { rate, population, survivors };
            }
        }
        demand
    }

    /// Lists the fields that are on in a step. One that is on for a part of it is that much weaker.
    pub fn gather_fields(
        &self,
        step: &Range<f64>,
        pose_of: &dyn Fn(Entity) -> Option<Pose>,
        moving: &mut Vec<MovingField>,
    ) {
        for play in self.list.iter().filter(|play| play.stopped.is_none()) {
            for (number, TimedField { field, start, duration }) in (0..).zip(&play.effect.fields) {
                let opens = play.started + start;
                let time_on =
                    (opens + duration.unwrap_or(f64::MAX)).min(step.end) - opens.max(step.start);
                if time_on > 0.0
                    && let Some(to) = play.parent.map_or(Some(play.pose), pose_of)
                {
                    let strength = field.strength * (time_on / (step.end - step.start)) as f32;
                    let serial =
                        FIRST_FIELD_SERIAL | play.id.wrapping_mul(MAX_EFFECT_PARTS as u64) | number;
                    let movement = Movement { from: play.pose, to };
                    moving.push(MovingField::new(
                        &field.clone().strength(strength),
                        &movement,
                        serial,
                    ));
                }
            }
        }
    }

    /// Removes the plays that have ended by `time`, and those that were stopped too long before it.
    pub fn sweep(&mut self, styles: &mut Styles, time: f64) {
        let mut read = 0;
        let mut written = 0;
        self.list.retain(|play| {
            let own = read..read + play.effect.emitters.len();
            read = own.end;
            let is_over = match play.stopped {
                Some(_) => play.emitted_until < time - ROLLBACK_SECONDS,
                None => opened_by(play.emitted_until - play.started) > play.effect.length(),
            };
            if is_over {
                self.spawners[own]
                    .iter()
                    .for_each(|spawner| styles.release_after(spawner.style, time));
            } else {
                self.spawners.copy_within(own.clone(), written);
                written += own.len();
            }
            !is_over
        });
        self.spawners.truncate(written);
    }

    pub fn translate(&mut self, by: Vec3) {
        self.list.iter_mut().for_each(|play| play.pose.position += by);
    }
}
