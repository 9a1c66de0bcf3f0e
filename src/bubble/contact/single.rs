//! Following one bubble through an interval, from wall to wall.
//!
//! The bubble keeps an anchor, which is a place that it has surely reached. Each wall on the straight line
//! from there to its end gives a plane, and the end is moved in front of all those planes. When that line
//! is clear, the bubble has crossed nothing. A bounce moves the anchor, and starts afresh.

use smallvec::SmallVec;

use super::flight::{Flight, WallPlane};
use super::search::{Hit, Search};
use super::walls::{DEEPEST_CUT, Walls};
use crate::bubble::motion::Kinematics;
use crate::bubble::water::influences::{Influences, Interval};
use crate::collision::Planes;
use crate::lanes::V3;

/// A bubble that meets more walls than this in one interval stops where it last bounced, or began.
const MOST_HITS: usize = 12;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Response {
    Slide,
    /// With this share of its closing speed.
    Bounce(f32),
    Pop,
    Stick,
    /// A slide that only finds a place to show the bubble at, and leaves a buried one where it is.
    Show,
}

/// A bubble at the start of an interval, or at its birth.
#[derive(Clone, Copy)]
pub(crate) struct Traveller {
    pub flight: Flight,
    pub response: Response,
    pub is_newborn: bool,
    pub is_inside_source: bool,
}

pub(crate) struct Outcome {
    pub end: Kinematics<f32>,
    pub has_touched: bool,
    /// If the bubble popped, the seconds from then to the end of the interval. `end` is then its last state.
    pub popped: Option<f32>,
    pub is_inside_source: bool,
}

impl Outcome {
    fn touching(position: V3<f32>, velocity: V3<f32>) -> Self {
        let end = Kinematics { position, velocity: velocity.flushed() };
        Self { end, has_touched: true, popped: None, is_inside_source: false }
    }

    fn popping(position: V3<f32>, velocity: V3<f32>, left: f32) -> Self {
        Self { popped: Some(left), ..Self::touching(position, velocity) }
    }
}

/// Follows a bubble to the end of the walls' interval, less the seconds that it stops `early`.
#[inline(never)]
pub(crate) fn follow(
    influences: &Influences,
    walls: &Walls,
    bubble: Traveller,
    early: f32,
) -> Outcome {
    let Interval { from, to, duration } = walls.interval;
    let to = to - (to - from) * (early * walls.interval.per_second());
    let interval = Interval { from, to, duration: duration - early };
    let flight = bubble.flight;
    let mut search = Search { influences, interval, source: walls.source_solid };
    let is_leaving = search.source.is_some()
        && bubble.is_inside_source
        && search.is_in_source(flight.start.position, flight.duration);
    search.source = search.source.filter(|_| is_leaving);

    let may_be_stuck = bubble.response == Response::Stick && !bubble.is_newborn;
    let holder = if may_be_stuck { search.holder(flight.start, flight.duration) } else { None };
    let mut outcome = match holder {
        Some(holder) => stick(&search, holder, flight.start.position, flight.duration),
        None => fly(&search, flight, bubble.response, true),
    };
    if bubble.response != Response::Show {
        outcome.end.position = search.above_ground(outcome.end.position);
    }
    outcome.is_inside_source = is_leaving && search.is_in_source(outcome.end.position, 0.0);
    outcome
}

fn fly(
    search: &Search<'_>,
    first_flight: Flight,
    response: Response,
    may_be_buried: bool,
) -> Outcome {
    let mut flight = first_flight;
    let mut anchor = flight.start.position;
    let mut left = flight.duration;
    let mut free = flight.end();
    let mut end = free;
    // The walls that the bubble has met since it was at the anchor.
    let mut hits = SmallVec::<[Hit; MOST_HITS + 1]>::new();
    let mut has_touched = false;
    let mut last_bounce = None;
    for _ in 0..MOST_HITS {
        let Some(hit) = search.first_hit(anchor, left, end.position, &hits) else {
            return Outcome { has_touched, ..Outcome::touching(end.position, end.velocity) };
        };
        if hit.is_buried() && response == Response::Show {
            return Outcome::touching(end.position, end.velocity);
        } else if hit.depth > DEEPEST_CUT && may_be_buried {
            return dig_out(search, first_flight, response);
        }
        has_touched = true;
        let left_at_hit = left * (1.0 - hit.at);
        let then = |point: V3<f32>| {
            V3::from(hit.motion.carry_back(point.into(), search.share(left_at_hit)))
        };
        match response {
            Response::Pop => {
                let velocity = flight.at(flight.duration - left_at_hit).velocity;
                return Outcome::popping(then(hit.point), velocity, left_at_hit);
            }
            Response::Stick => return stick(search, hit, then(hit.point), left_at_hit),
            Response::Bounce(restitution) => {
                if flight.bounce(&hit.plane, restitution) {
                    anchor = then(hit.point);
                    left = left_at_hit;
                    last_bounce = Some(hit);
                    hits.clear();
                    free = flight.end();
                    end = free;
                    if hit.plane.gap(free.position, 0.0) >= 0.0 {
                        continue;
                    }
                }
                if hit.plane.parting_speed(free.velocity) < 0.0 {
                    flight.lie_on(&hit.plane);
                }
            }
            Response::Slide | Response::Show => {}
        }
        hits.push(hit);
        let Some(slid) = slide(free, &hits) else { break };
        end = slid;
    }
    if may_be_buried && hits.iter().any(Hit::is_buried) {
        return dig_out(search, first_flight, response);
    }
    hits.extend(last_bounce);
    trapped(search, anchor, left, &hits)
}

/// Follows a bubble that starts inside a wall from the nearest place outside.
#[cold]
fn dig_out(search: &Search<'_>, mut flight: Flight, response: Response) -> Outcome {
    let Kinematics { position, velocity } = flight.start;
    match (search.way_out(position, flight.duration), response) {
        (None, _) => Outcome::popping(position, velocity, flight.duration),
        (Some(place), Response::Pop) => Outcome::popping(place, velocity, flight.duration),
        (Some(place), _) => {
            flight.start.position = place;
            Outcome { has_touched: true, ..fly(search, flight, response, false) }
        }
    }
}

/// The state nearest to `free` that is in front of all the walls; `None` if they leave no room.
fn slide(free: Kinematics<f32>, hits: &[Hit]) -> Option<Kinematics<f32>> {
    let walls = || hits.iter().map(|hit| &hit.plane);
    let mut planes = Planes::default();
    walls().for_each(|wall| planes.add(wall.normal, -wall.gap(free.position, 0.0)));
    let skin = walls().map(|wall| wall.skin).fold(f32::MAX, f32::min);
    let position = free.position + planes.correction(0.2 * skin)?;

    let is_touching = |wall: &&WallPlane| wall.gap(position, 0.0) <= wall.skin;
    let mut planes = Planes::default();
    walls()
        .filter(is_touching)
        .for_each(|wall| planes.add(wall.normal, -wall.parting_speed(free.velocity)));
    let correction = planes.correction(1e-6 + 1e-5 * free.velocity.magnitude());
    let velocity =
        correction.map_or(hits[0].plane.velocity, |correction| free.velocity + correction);
    Some(Kinematics { position, velocity })
}

/// Carries a bubble that is at `place`, on a wall, for the seconds that are `left`. If that takes it into
/// another wall, it sticks to that one, and if there is no room there either, it pops.
fn stick(search: &Search<'_>, wall: Hit, place: V3<f32>, left: f32) -> Outcome {
    let Some(other) = search.first_hit(place, left, wall.plane.point, &[wall]) else {
        return Outcome::touching(wall.plane.point, wall.plane.velocity);
    };
    if wall.motion.is_still() && other.motion.is_still() {
        return Outcome::touching(place, wall.plane.velocity);
    }
    let left = left * (1.0 - other.at);
    trapped(
        search,
        other.motion.carry_back(other.point.into(), search.share(left)).into(),
        left,
        &[other, wall],
    )
}

/// A bubble that cannot slide on stays with one of the walls around it. If they all close on it, it pops.
fn trapped(search: &Search<'_>, anchor: V3<f32>, left: f32, hits: &[Hit]) -> Outcome {
    let at_rest = V3::new(0.0, 0.0, 0.0);
    let is_among_still = hits.iter().all(|hit| hit.motion.is_still());
    if is_among_still
        && search.first_hit(anchor, left, anchor, hits).is_none_or(|hit| hit.motion.is_still())
    {
        return Outcome::touching(anchor, at_rest);
    }
    for hit in hits {
        let end = hit.motion.carry(anchor, search.share(left));
        if search.first_hit(anchor, left, end, &[*hit]).is_none() {
            return Outcome::touching(end, hit.plane.velocity);
        }
    }
    Outcome::popping(anchor, at_rest, left)
}
