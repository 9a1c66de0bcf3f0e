//! How a bubble moves under a constant push: `v' = b − k v`, solved exactly.

use crate::lanes::{Float, Mask, V3, exp_negative, small_phi2};

/// A position and a velocity.
#[derive(Clone, Copy)]
pub(crate) struct Kinematics<F> {
    pub position: V3<F>,
    pub velocity: V3<F>,
}

/// The coefficients that advance a state by a time `h`, with `z = k h`.
#[derive(Clone, Copy)]
pub(crate) struct Propagator<F> {
    /// `e^-z`
    pub decay: F,
    /// `h φ1`
    pub first: F,
    /// `h² φ2`
    pub second: F,
}

impl<F: Float> Propagator<F> {
    /// `duration` must not be negative.
    #[inline(always)]
    pub fn new(damping: F, duration: F) -> Self {
        let z = damping * duration;
        let is_long = z.above(1.0);
        if !is_long.any() {
            return Self::short(z, duration);
        }
        let long = Self::long(z, damping, duration);
        if !(!is_long).any() {
            return long;
        }
        let short = Self::short(z.at_most(1.0), duration);
        Self {
            decay: long.decay.when(is_long, short.decay),
            first: long.first.when(is_long, short.first),
            second: long.second.when(is_long, short.second),
        }
    }

    /// The quotients cancel badly for small `z`, so they come from a series.
    #[inline(always)]
    fn short(z: F, duration: F) -> Self {
        let one = z.constant(1.0);
        let phi2 = small_phi2(z);
        let phi1 = one - z * phi2;
        Self { decay: one - z * phi1, first: duration * phi1, second: duration * duration * phi2 }
    }

    /// Dividing by the damping, and not by `z`, keeps the position of a bubble that has stopped
    /// exactly constant.
    #[inline(always)]
    fn long(z: F, damping: F, duration: F) -> Self {
        let decay = exp_negative(z);
        let time_constant = damping.at_least(1e-30).recip();
        let first = (z.constant(1.0) - decay) * time_constant;
        Self { decay, first, second: (duration - first) * time_constant }
    }

    /// Goes back in time by `duration`, along the velocity. The exact solution grows without bound
    /// in that direction, and no caller goes back by more than a step.
    #[inline(always)]
    pub fn backward(duration: F) -> Self {
        Self { decay: duration.constant(1.0), first: -duration, second: duration.constant(0.0) }
    }

    #[inline(always)]
    pub fn apply(
        self,
        Kinematics { position, velocity }: Kinematics<F>,
        push: V3<F>,
    ) -> Kinematics<F> {
        Kinematics {
            position: position + (velocity * self.first + push * self.second),
            velocity: (velocity * self.decay + push * self.first).flushed(),
        }
    }
}
