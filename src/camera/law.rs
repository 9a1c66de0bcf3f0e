//! The follow laws: how a camera moves toward its goal.

use super::block::CameraBlock;
use super::settings::{SettingColumns, law_flag};
use crate::lanes::{Float, Group, Lanes, Mask, Relaxation, V3, flush, round};
use crate::state::state;

/// A law that would need more Euler steps than this is solved exactly, which is the limit of those
/// steps.
const MOST_EULER_STEPS: f32 = 4096.0;

#[derive(Clone, Copy)]
pub(super) struct Motion<F> {
    pub position: V3<F>,
    pub velocity: V3<F>,
}

impl<F: Float> Motion<F> {
    #[inline(always)]
    pub fn when(self, mask: F::Mask, other: Self) -> Self {
        Self {
            position: self.position.when(mask, other.position),
            velocity: self.velocity.when(mask, other.velocity),
        }
    }
}

/// The shortest and the longest of some steps.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct StepRange {
    pub shortest: f32,
    pub longest: f32,
}

state!(StepRange { shortest, longest });

impl StepRange {
    fn with(self, other: Self) -> Self {
        Self {
            shortest: self.shortest.min(other.shortest),
            longest: self.longest.max(other.longest),
        }
    }
}

/// The range of step durations over the present window of time and the one before.
#[derive(Default)]
pub(super) struct RecentSteps {
    pub this_window: Option<StepRange>,
    pub last_window: Option<StepRange>,
    /// The seconds of the present window so far.
    pub elapsed: f32,
}

state!(RecentSteps { this_window, last_window, elapsed });

impl RecentSteps {
    /// In seconds.
    const WINDOW: f32 = 2.0;

    pub fn add(&mut self, h: f32) -> StepRange {
        let step = StepRange { shortest: h, longest: h };
        if h > 0.0 {
            if self.elapsed >= Self::WINDOW {
                self.last_window = self.this_window.take();
                self.elapsed = 0.0;
            }
            self.this_window = Some(self.this_window.map_or(step, |range| range.with(step)));
            self.elapsed += h;
        }
        self.this_window.into_iter().chain(self.last_window).fold(step, StepRange::with)
    }
}

/// Works out the gains for a step of length `h`.
#[inline(always)]
pub(super) fn prepare<L: Lanes>(
    at: Group<L>,
    settings: &mut SettingColumns,
    h: f32,
    recent: StepRange,
) {
    let zero = at.splat(0.0);
    let one = at.splat(1.0);
    let stiffness = at.load(&settings.stiffness);
    let damping = at.load(&settings.damping);
    let flags = at.load(&settings.law);
    let k = stiffness * (h * h);
    let c = damping * h;
    let (s, g, j) = spring_integrals(k, c);
    let spring = [k * g, s * h, k * j, stiffness * s * h, one - k * g - c * s, stiffness * h * g];
    let Relaxation { decay, phi1, phi2 } = Relaxation::new(c);
    let lerp = [c * phi1, zero, c * phi2, damping * decay, zero, damping * phi1];
    let (keeps, per_second) = if h > 1e-9 { (zero, at.splat(h.recip())) } else { (one, zero) };
    let rigid = [one, zero, one, zero, keeps, per_second];

    let is_lerp = flags.has_flag(law_flag::LERP);
    let is_rigid = flags.has_flag(law_flag::RIGID);
    let gains = &mut settings.gains;
    let columns =
        [&mut gains.q, &mut gains.s, &mut gains.r, &mut gains.vd, &mut gains.vv, &mut gains.vm];
    for (i, column) in columns.into_iter().enumerate() {
        at.store(column, flush(rigid[i].when(is_rigid, lerp[i].when(is_lerp, spring[i]))));
    }

    // The ratio of the step to the longest stable Euler step. Each Euler step is half of that, well
    // clear of ringing.
    let excess = (c * 0.5).when(is_lerp, (c + (c * c + k * 4.0).sqrt()) * 0.25);
    let diverges = !c.when(is_lerp, k * 0.5 + c).below(2.0);
    let euler_steps =
        round((excess * 2.0).at_most(2.0 * MOST_EULER_STEPS) + 0.5).when(diverges, one);
    // Euler steps that are each stable can still excite a lightly damped spring (parametric
    // resonance) when their durations vary by more than the damping makes up for. The spring is
    // then solved exactly. Switching integrator at every change of duration would excite it too,
    // hence the window.
    let frequency = stiffness.sqrt();
    let StepRange { shortest, longest } = recent;
    let can_be_pumped = (damping * damping).lt(stiffness * 2.0) & (frequency * longest).above(0.5);
    let is_pumped = can_be_pumped
        & (damping * ((longest + shortest) / 4.0)).lt(frequency * (longest - shortest));
    let is_euler = flags.has_flag(law_flag::EULER)
        & !is_pumped
        & euler_steps.below(MOST_EULER_STEPS)
        & at.splat(h).above(1e-9);
    at.store(&mut gains.euler_steps, euler_steps.when(is_euler, zero));
}

/// The response of `x'' = −k x − c x'` to a unit kick after unit time, and its first two integrals.
///
/// Closed forms lose a tenth of their value in `f32` near critical damping, where the defaults
/// sit. So this sums a series over a time short enough for it, then doubles the time. Each lane
/// takes its own number of doublings, so its neighbours cannot change its result.
#[inline(always)]
fn spring_integrals<F: Float>(k: F, c: F) -> (F, F, F) {
    let one = k.constant(1.0);
    let speed = c.max(k.sqrt());
    let mut t = one;
    // Only a forged saved run has an infinite speed, which no count of halvings would be enough for.
    for _ in 0..-f32::MIN_EXP {
        let is_long = (speed * t).above(0.25);
        if !is_long.any() {
            break;
        }
        t = (t * 0.5).when(is_long, t);
    }
    let mut before = k.constant(0.0);
    let mut term = one;
    let mut s = before;
    let mut g = before;
    let mut j = before;
    let mut factorial = 1.0;
    for i in 1..=7_u8 {
        let i = f32::from(i);
        factorial *= i;
        s = s + term * factorial.recip();
        g = g + term * (factorial * (i + 1.0)).recip();
        j = j + term * (factorial * (i + 1.0) * (i + 2.0)).recip();
        (before, term) = (term, -(c * t) * term - k * t * t * before);
    }
    s = s * t;
    g = g * t * t;
    j = j * t * t * t;
    loop {
        let is_short = t.below(1.0);
        if !is_short.any() {
            return (s, g, j);
        }
        let rest = -(k * g) + 2.0;
        // The limits bind only where rounding has run away, on a spring far too stiff to resolve.
        (s, g, j, t) = (
            (s * (rest * 2.0 - 2.0 - c * s)).within(-1.0, 1.0).when(is_short, s),
            (g * rest + s * s).within(-1.0, 1.0).when(is_short, g),
            (j * rest + g * (t + s)).within(-1.0, 1.0).when(is_short, j),
            (t * 2.0).when(is_short, t),
        );
    }
}

/// A goal that moves in a straight line through a step.
#[derive(Clone, Copy)]
pub(super) struct Goals<F> {
    pub old: V3<F>,
    pub new: V3<F>,
}

/// One step toward a goal.
#[inline(always)]
pub(super) fn follow<L: Lanes>(
    at: Group<L>,
    block: &CameraBlock,
    settings: &SettingColumns,
    goals: Goals<L::Float>,
    h: f32,
) -> Motion<L::Float> {
    let x = at.load3(&block.pose.position);
    let v = at.load3(&block.velocity);
    let d = goals.old - x;
    let m = goals.new - goals.old;
    let gains = &settings.gains;
    let position = x + (d * at.load(&gains.q) + v * at.load(&gains.s) + m * at.load(&gains.r));
    let velocity = d * at.load(&gains.vd) + v * at.load(&gains.vv) + m * at.load(&gains.vm);
    if !at.load(&settings.law).has_flag(law_flag::RIGID | law_flag::EULER).any() {
        return Motion { position, velocity };
    }
    let position = goals.new.when(at.load(&settings.law).has_flag(law_flag::RIGID), position);
    let mut motion = Motion { position, velocity };

    let is_euler = at.load(&gains.euler_steps).above(0.0);
    if is_euler.any() {
        motion = euler(at, settings, Motion { position: x, velocity: v }, goals, h)
            .when(is_euler, motion);
    }
    motion
}

/// Follows a goal with the widely published Euler steps, including their snap to the goal.
#[inline(always)]
fn euler<L: Lanes>(
    at: Group<L>,
    settings: &SettingColumns,
    mut motion: Motion<L::Float>,
    goals: Goals<L::Float>,
    duration: f32,
) -> Motion<L::Float> {
    let stiffness = at.load(&settings.stiffness);
    let damping = at.load(&settings.damping);
    let flags = at.load(&settings.law);
    let is_lerp = flags.has_flag(law_flag::LERP);
    let is_damped = flags.has_flag(law_flag::DAMPED);
    let mut left = at.load(&settings.gains.euler_steps);
    let fraction = left.at_least(1.0).recip();
    let h = fraction * duration;
    loop {
        let is_due = left.above(0.0);
        if !is_due.any() {
            return motion;
        }
        left = (left - 1.0).at_least(0.0);
        let goal = goals.new.lerp(goals.old, left * fraction);
        let Motion { position: x, velocity: v } = motion;
        let d = goal - x;

        let a = d * stiffness - v * damping;
        let v = v + a * h;
        let stops = is_damped & v.length_squared().below(1.0) & a.length_squared().below(1.0);
        let at_rest = Motion { position: goal, velocity: V3::splat(at.lanes, glam::Vec3::ZERO) };
        let sprung = at_rest.when(stops, Motion { position: x + v * h, velocity: v });

        let eased = Motion { position: x + d * (damping * h), velocity: d * damping };
        let snapped = Motion { position: goal, velocity: d * h.recip() };
        let lerped = eased.when(d.length_squared().above(1.0), snapped);
        motion = lerped.when(is_lerp, sprung).when(is_due, motion);
    }
}
