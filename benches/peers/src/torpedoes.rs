//! The salvo as an array of structs with scalar glam: flight only, with no entities, births or hits.

use fastrand::Rng;
use glam::Vec3;
use rayon::prelude::*;

use crate::FRAME;

const THRUST: f32 = 6.0;
const MAX_SPEED: f32 = 20.0;
const AIM_AHEAD: f32 = 10.0;
const SPIN: f32 = 3.0;
const TURN_RATE: f32 = 0.5;
const BATCH: usize = 2048;

#[derive(Clone, Copy)]
struct Torpedo {
    position: Vec3,
    velocity: Vec3,
    forward: Vec3,
    up: Vec3,
    sight_origin: Vec3,
    sight_line: Vec3,
    age: f32,
}

struct Target {
    position: Vec3,
    velocity: Vec3,
}

impl Torpedo {
    fn launch(position: Vec3, age: f32) -> Self {
        let (velocity, sight_origin) =
            (Vec3::new(0.0, -1.5, -5.0), position + Vec3::new(-1.0, 0.5, 0.0));
        Self {
            position,
            velocity,
            forward: Vec3::NEG_Z,
            up: Vec3::Y,
            sight_origin,
            sight_line: Vec3::NEG_Z,
            age,
        }
    }

    fn along_its_line(&self) -> Vec3 {
        let off_line = (self.position - self.sight_origin).reject_from_normalized(self.sight_line);
        self.sight_line * AIM_AHEAD - off_line
    }

    fn way_to_intercept(&self, target: &Target) -> Vec3 {
        let toward = (target.position - self.position).normalize_or(self.forward);
        let across = target.velocity.reject_from_normalized(toward);
        let speed_squared = self.velocity.length_squared();
        let closing = (speed_squared - across.length_squared()).max(speed_squared / 4.0).sqrt();
        let wanted = across + toward * closing;
        wanted.normalize_or(toward)
            + (wanted - self.velocity).reject_from_normalized(toward) / THRUST
    }

    /// `spin` and `turn` are the sine and cosine of a step's worth of each.
    #[inline]
    fn fly(&mut self, spin: (f32, f32), turn: (f32, f32), aim: impl Fn(&Self) -> Vec3) {
        let (mut forward, mut up) = (self.forward, self.up);
        up = up * spin.1 + forward.cross(up) * spin.0;
        if self.age >= 1.0 {
            let aim = aim(self).normalize();
            let along = forward.dot(aim);
            let across = aim - forward * along;
            let arrives = along > 0.0 && across.length_squared() <= turn.0 * turn.0;
            forward =
                if arrives { aim } else { forward * turn.1 + across.normalize_or(up) * turn.0 };
        }
        forward *= 1.5 - 0.5 * forward.length_squared();
        up = up.reject_from_normalized(forward);
        (self.forward, self.up) = (forward, up * (1.5 - 0.5 * up.length_squared()));
        self.velocity = (self.velocity + forward * (THRUST * FRAME)).clamp_length_max(MAX_SPEED);
        self.position += self.velocity * FRAME;
        self.age += FRAME;
        // Starting over keeps the mix of ages, and keeps a long run clear of subnormals.
        if self.age >= 30.0 {
            *self = Self::launch(self.sight_origin, 0.0);
        }
    }
}

fn salvo(count: usize) -> Vec<Torpedo> {
    let mut rng = Rng::with_seed(1);
    let launch =
        |_| Torpedo::launch(Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 300.0, 30.0 * rng.f32());
    (0..count).map(launch).collect()
}

/// Each torpedo has its own rates of spin and turn, as in Wakeline.
pub fn with_own_rates(count: usize) -> impl FnMut() + Send {
    let mut torpedoes: Vec<_> =
        salvo(count).into_iter().map(|torpedo| (torpedo, SPIN, TURN_RATE)).collect();
    move || {
        std::hint::black_box(&mut torpedoes).par_chunks_mut(BATCH).for_each(|batch| {
            for (torpedo, spin, turn_rate) in batch {
                torpedo.fly(
                    (*spin * FRAME).sin_cos(),
                    (*turn_rate * FRAME).sin_cos(),
                    Torpedo::along_its_line,
                );
            }
        });
    }
}

/// All torpedoes are alike, so the sines and cosines are worked out once.
pub fn with_shared_rates(count: usize) -> impl FnMut() + Send {
    let (mut torpedoes, spin, turn) =
        (salvo(count), (SPIN * FRAME).sin_cos(), (TURN_RATE * FRAME).sin_cos());
    move || {
        let batches = std::hint::black_box(&mut torpedoes).par_chunks_mut(BATCH);
        batches.for_each(|batch| {
            batch.iter_mut().for_each(|torpedo| torpedo.fly(spin, turn, Torpedo::along_its_line))
        });
    }
}

/// Each is locked on one of a tenth as many moving targets, in no order, and all share their rates.
pub fn homing(count: usize) -> impl FnMut() + Send {
    let mut rng = Rng::with_seed(2);
    let mut point = || Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5;
    let target = |_| Target { position: point() * 2000.0, velocity: point().normalize() * 5.0 };
    let mut targets: Vec<Target> = (0..count / 10).map(target).collect();
    let mut torpedoes: Vec<_> = salvo(count)
        .into_iter()
        .map(|torpedo| (torpedo, rng.u32(..targets.len() as u32)))
        .collect();
    let (spin, turn) = ((SPIN * FRAME).sin_cos(), (TURN_RATE * FRAME).sin_cos());
    move || {
        std::hint::black_box(&mut torpedoes).par_chunks_mut(BATCH).for_each(|batch| {
            for (torpedo, target) in batch {
                torpedo.fly(spin, turn, |torpedo| {
                    torpedo.way_to_intercept(&targets[*target as usize])
                });
            }
        });
        targets.iter_mut().for_each(|target| target.position += target.velocity * FRAME);
    }
}
