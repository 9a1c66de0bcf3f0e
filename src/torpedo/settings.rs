//! The settings of a torpedo in flight, which all torpedoes of one kind share.

use crate::collision::Cone;
use crate::definition::{EffectName, Emitter, Torpedo};
use crate::lanes::{BLOCK, Column, Float, Group, Lanes, sin_cos, small_sin_cos};
use crate::pose::Pose;
use crate::state::{Shared, state};

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Seeker {
    pub(super) range: f32,
    /// The half angle, and its sine and cosine.
    pub(super) degrees: f32,
    sin: f32,
    cos: f32,
    pub team: u16,
    pub(super) reacquires: bool,
}

state!(Seeker { range, sin, cos, team, reacquires } unhashed { degrees });

impl Seeker {
    pub fn new(range: f32, degrees: f32, team: u16, reacquires: bool) -> Self {
        let (sin, cos) = sin_cos(degrees.to_radians());
        let cos = if degrees >= 180.0 { -1.0 } else { cos };
        Self { range, degrees, sin, cos, team, reacquires }
    }

    pub fn of(torpedo: &Torpedo) -> Self {
        Self::new(torpedo.seeker_range, torpedo.seeker_degrees, torpedo.team, torpedo.reacquire)
    }

    #[inline(always)]
    pub fn cone(&self, pose: &Pose) -> Cone {
        let Self { range, sin, cos, team, .. } = *self;
        Cone { apex: pose.position, axis: pose.forward, range, sin, cos, team }
    }
}

/// The fields are those of [`Torpedo`].
#[derive(Clone, PartialEq)]
#[repr(C)]
pub(crate) struct TorpedoSettings {
    pub thrust: f32,
    pub max_speed: f32,
    pub aim_ahead: f32,
    pub turn_rate: f32,
    pub spin: f32,
    pub steer_after: f32,
    pub lifetime: f32,
    pub fuse: f32,
    pub arm_after: f32,
    pub seeker: Seeker,
    pub burst: usize,
    pub explosion: Option<Shared<Emitter>>,
    pub explosion_effect: Option<EffectName>,
}

state!(TorpedoSettings { thrust, max_speed, aim_ahead, turn_rate, spin, steer_after, lifetime, fuse,
        arm_after, seeker }
    bubbles { burst, explosion, explosion_effect });

impl TorpedoSettings {
    pub fn of(torpedo: &Torpedo, explosion: Option<Shared<Emitter>>) -> Self {
        Self {
            thrust: torpedo.thrust,
            max_speed: torpedo.max_speed,
            aim_ahead: torpedo.aim_ahead,
            turn_rate: torpedo.turn_rate,
            spin: torpedo.spin,
            steer_after: torpedo.steer_after,
            lifetime: torpedo.lifetime,
            fuse: torpedo.fuse,
            arm_after: torpedo.arm_after,
            seeker: Seeker::of(torpedo),
            burst: torpedo.burst,
            explosion,
            explosion_effect: torpedo.explosion_effect.clone(),
        }
    }
}

/// The settings of a block of torpedoes in lanes, for one substep. A task keeps them from block to block,
/// so a salvo of one kind fills them once.
#[derive(Default)]
pub(super) struct FlightColumns {
    /// The address of the settings in every lane; 0 if the lanes differ.
    source: usize,
    pub thrust: Column,
    pub max_speed: Column,
    /// The reciprocals of those two.
    pub per_thrust: Column,
    pub per_max_speed: Column,
    pub aim_ahead: Column,
    pub steer_after: Column,
    pub lifetime: Column,
    /// The sines and the cosines of the substep's spin, and of its greatest turn.
    pub spin: [Column; 2],
    pub turn: [Column; 2],
    /// The cotangent of that turn.
    pub turn_cotangent: Column,
}

impl FlightColumns {
    /// Takes the first block of `settings`, which the caller may know to be `all_alike`. Spare lanes get zeros.
    #[inline(always)]
    pub fn load<L: Lanes>(
        &mut self,
        lanes: L,
        settings: &[Shared<TorpedoSettings>],
        all_alike: bool,
        duration: f32,
    ) {
        if all_alike && self.source != 0 && settings.len() >= BLOCK {
            return;
        }
        let source = settings.first_chunk::<BLOCK>().map_or(0, Shared::common_address);
        if source != 0 && source == self.source {
            return;
        }
        self.source = source;
        for at in Group::all(lanes) {
            let settings = settings.get(at.first()..).unwrap_or_default();
            let [thrust, max_speed, aim_ahead, turn_rate] = lanes.transpose(
                #[inline(always)]
                |lane| {
                    let row = |it: &Shared<TorpedoSettings>| {
                        [it.thrust, it.max_speed, it.aim_ahead, it.turn_rate]
                    };
                    settings.get(lane).map_or([0.0; 4], row)
                },
            );
            let [spin, steer_after, lifetime, _] = lanes.transpose(
                #[inline(always)]
                |lane| {
                    let row = |it: &Shared<TorpedoSettings>| {
                        [it.spin, it.steer_after, it.lifetime, it.fuse]
                    };
                    settings.get(lane).map_or([0.0; 4], row)
                },
            );
            at.store(&mut self.thrust, thrust);
            at.store(&mut self.max_speed, max_speed);
            at.store(&mut self.per_thrust, thrust.at_least(1e-3).recip());
            at.store(&mut self.per_max_speed, max_speed.at_least(1e-3).recip());
            at.store(&mut self.aim_ahead, aim_ahead);
            at.store(&mut self.steer_after, steer_after);
            at.store(&mut self.lifetime, lifetime);
            let (sin, cos) = small_sin_cos(spin * duration);
            at.store(&mut self.spin[0], sin);
            at.store(&mut self.spin[1], cos);
            let (sin, cos) = small_sin_cos((turn_rate * duration).at_most(std::f32::consts::PI));
            at.store(&mut self.turn[0], sin);
            at.store(&mut self.turn[1], cos);
            at.store(&mut self.turn_cotangent, cos / sin.at_least(1e-20));
        }
    }
}
