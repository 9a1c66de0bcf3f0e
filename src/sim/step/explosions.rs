//! The phase that shows the hits of a substep, each of them once.

use std::sync::LazyLock;

use crate::bubble::{Call, Moment};
use crate::definition::{Emitter, Torpedo};
use crate::pose::Pose;
use crate::random::combine;
use crate::sim::world::SimState;
use crate::substep::Substep;
use crate::torpedo::EndCause;

static DEFAULT_EXPLOSION: LazyLock<Emitter> = LazyLock::new(Torpedo::default_explosion);

/// The strength of a hit's jolt, unless its effect has one.
const JOLT: f32 = 1.0;

/// The substep begins at gameplay's time `start`. `new_seconds` is the part of the step that is not a
/// replay, if there is one.
pub(super) fn show(state: &mut SimState, substep: Substep, start: f64, new_seconds: Option<f64>) {
    let SimState { game, visuals, bubbles, cameras, .. } = state;
    let now = visuals.time + new_seconds.unwrap_or(0.0);
    let store = &game.torpedoes.store;
    let endings = game.torpedoes.endings.items().iter();
    for ending in endings.filter(|ending| matches!(ending.cause, EndCause::Hit { .. })) {
        let (block, lane) = store.lane(ending.slot);
        let settings = &store.hot[ending.slot];
        let position = block.pose.position.get(lane);
        let elapsed = f64::from(ending.fraction) * substep.duration;
        let age = substep.duration - elapsed + substep.remaining() + visuals.ahead;
        game.calls += 1;
        let call = Call {
            moment: Moment { time: start + elapsed, order: game.calls },
            age,
            is_replayed: new_seconds.is_none_or(|seconds| age > seconds * (1.0 + 1e-9)),
            seniority: None,
            position,
        };
        let name = settings.explosion_effect.as_deref();
        let effect = name.and_then(|name| bubbles.plays.library.shared(name)).cloned();
        let is_new = match name.zip(effect.as_ref()) {
            // Past the limit of effects, a hit shows nothing.
            Some((name, effect)) => bubbles
                .play(name, effect, None, Pose::at(position), &call)
                .is_ok_and(|(_, is_new)| is_new),
            None => {
                let emitter = settings.explosion.as_deref().unwrap_or(&DEFAULT_EXPLOSION);
                let count = if emitter.burst > 0 { emitter.burst } else { settings.burst };
                bubbles.explode(emitter, count, &call)
            }
        };
        if is_new && cameras.has_had_shake {
            let strength = effect.map(|effect| effect.jolt).filter(|&jolt| jolt > 0.0);
            let key = combine(!game.seed, store.cold[ending.slot].serial);
            cameras.jolts.add(now - age, position, strength.unwrap_or(JOLT), key);
        }
    }
}
