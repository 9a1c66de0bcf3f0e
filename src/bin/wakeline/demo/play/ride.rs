//! Riding a torpedo, and staying to see it strike.

use wakeline::glam::{DVec3, Vec3};
use wakeline::hecs::Entity;
use wakeline::{Cast, EventKind, Filter, Pose, Sim};

use crate::eye;
use crate::screen::Framing;

/// How long the view stays at an impact.
const STAY_SECONDS: f64 = 2.2;
/// In metres: how far the eye is from the impact at first, and how far it is thrown back.
const NEAREST: f32 = 5.0;
const FURTHEST: f32 = 19.0;

#[derive(Clone, Copy)]
pub enum Ride {
    Aboard {
        torpedo: Entity,
        course: Vec3,
    },
    /// `position` is measured from the world's first origin.
    AtImpact {
        position: DVec3,
        course: Vec3,
        time: f64,
    },
}

impl Ride {
    /// `own` as the ride shows it; `None` if its torpedo is gone.
    pub fn framing(self, sim: &Sim, own: &Framing, shows_hud: bool) -> Option<Framing> {
        match self {
            Self::Aboard { torpedo, .. } => eye::riding(sim, torpedo, own.shot, shows_hud),
            Self::AtImpact { position, course, time } => {
                let mut shot = own.shot;
                let impact = (position - sim.origin()).as_vec3();
                shot.view.pose = thrown_back(sim, impact, course, (sim.time() - time) as f32);
                shot.inside = None;
                Some(Framing::of(shot))
            }
        }
    }

    /// What the ride has become after a step; `None` once it is over.
    pub fn after_step(self, sim: &Sim) -> Option<Self> {
        let (ridden, course) = match self {
            Self::AtImpact { time, .. } => {
                return (sim.time() < time + STAY_SECONDS).then_some(self);
            }
            Self::Aboard { torpedo, course } => (torpedo, course),
        };
        if let Some(torpedo) = sim.torpedo(ridden) {
            return Some(Self::Aboard { torpedo: ridden, course: torpedo.pose.forward() });
        }
        sim.events().iter().find_map(|event| match event.kind {
            EventKind::Hit { torpedo, position, .. }
            | EventKind::Dud { torpedo, position, .. }
            | EventKind::Grounded { torpedo, position, .. }
                if torpedo == ridden =>
            {
                let position = sim.origin() + position.as_dvec3();
                Some(Self::AtImpact { position, course, time: sim.time() })
            }
            _ => None,
        })
    }
}

/// The eye at a time after an impact. It faces the impact, and shakes as it backs off.
fn thrown_back(sim: &Sim, impact: Vec3, course: Vec3, seconds: f32) -> Pose {
    let back = (0.2 * Vec3::Y - course.with_y(0.0).normalize_or(Vec3::NEG_Z)).normalize();
    let start = impact - 2.0 * course;
    let wanted = FURTHEST - (FURTHEST - NEAREST) * (-5.0 * seconds).exp() - 2.0;
    let path = Cast::ray(start, back, wanted).radius(0.3);
    let blocked = sim.cast(path, Filter::ALL.targets(false)).ok().flatten();
    let position = start + back * blocked.map_or(wanted, |hit| hit.distance);
    let shake = Vec3::new(31.0, 43.0, 37.0).map(|rate| (rate * seconds).sin());
    let facing = (impact - position).normalize() + 0.05 * (-3.5 * seconds).exp() * shake;
    let level = Pose::at(position).facing(facing, Vec3::Y);
    if level.up().is_normalized() { level } else { Pose::at(position) }
}
