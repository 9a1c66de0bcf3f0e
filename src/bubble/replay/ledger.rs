//! The recent calls that showed something, and matching a replay's calls with them.

use std::cmp::Ordering;
use std::collections::VecDeque;

use glam::{DVec3, Vec3};

use crate::bubble::conditions::Conditions;
use crate::limits::{ROLLBACK_CALLS, ROLLBACK_SECONDS};
use crate::state::state;

/// A call matches one that was shown within this many seconds and, for a call at a place, metres.
const TIME_TOLERANCE: f64 = 0.1;
const PLACE_TOLERANCE: f64 = 2.0;
/// In seconds: sums of steps that should be equal can differ by this much.
pub(crate) const TIME_ROUNDING: f64 = 1e-6;
/// Room for an ordinary fight, so that a steady one does not allocate.
pub(super) const FIRST_CAPACITY: usize = 1024;

/// When a call was made: gameplay's time, and the number of calls up to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Moment {
    pub time: f64,
    pub order: u64,
}

impl Moment {
    /// No restore goes back before this.
    pub const EARLIEST: Self = Self { time: f64::MIN, order: 0 };

    pub fn is_after(self, other: Self) -> bool {
        let lead = self.time - other.time;
        lead > TIME_ROUNDING || lead >= -TIME_ROUNDING && self.order > other.order
    }
}

/// A call that shows something, or a hit.
#[derive(Clone, Copy)]
pub(crate) struct Call {
    pub moment: Moment,
    /// The seconds from it to the end of the bubbles' latest step.
    pub age: f64,
    /// Whether the bubbles had already passed its time.
    pub is_replayed: bool,
    /// The seniority of the entity that it is on; `None` for a call at a place.
    pub seniority: Option<u64>,
    pub position: Vec3,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Verdict {
    New,
    /// It has been shown, as `handle`. `has_moved` if its entity is now elsewhere.
    Repeat {
        handle: u64,
        has_moved: bool,
    },
    /// It is further back than the ledger goes, and is taken to have been shown.
    Forgotten,
}

#[derive(Clone, Copy)]
pub(crate) struct Showing {
    /// A hash of what was shown. It is 0 for a showing that no call can match.
    pub kind: u64,
    pub seniority: Option<u64>,
    /// In the coordinates that the simulation began with.
    pub position: DVec3,
    pub moment: Moment,
    /// On the bubbles' clock.
    pub shown_at: f64,
    pub handle: u64,
    /// True from the restore that undoes its call until a call matches it.
    pub is_undone: bool,
}

/// What showings are searched by.
#[derive(Clone, Copy)]
struct SearchKey {
    kind: u64,
    seniority: Option<u64>,
    /// 0 for a showing on an entity.
    x: f64,
    time: f64,
}

impl SearchKey {
    fn of(showing: &Showing) -> Self {
        let &Showing { kind, seniority, position, moment, .. } = showing;
        Self {
            kind,
            seniority,
            x: if seniority.is_some() { 0.0 } else { position.x },
            time: moment.time,
        }
    }

    fn order(&self, other: &Self) -> Ordering {
        let source = (self.kind, self.seniority).cmp(&(other.kind, other.seniority));
        source.then(self.x.total_cmp(&other.x)).then(self.time.total_cmp(&other.time))
    }
}

#[derive(Clone)]
pub(crate) struct Ledger {
    /// Oldest first.
    pub showings: VecDeque<Showing>,
    /// The latest `shown_at` of any showing that has been dropped.
    pub forgotten_until: f64,
    /// How many have been dropped.
    dropped: u64,
    /// The showings that the last restore left undone, in order, each with its number since the first.
    undone: Vec<(SearchKey, u64)>,
}

state!(Ledger {} unhashed { showings, forgotten_until, dropped, undone });

impl Default for Ledger {
    fn default() -> Self {
        Self::new(VecDeque::new(), f64::MIN)
    }
}

impl Showing {
    fn of(kind: u64, call: &Call, step: &Conditions, handle: u64) -> Self {
        let &Call { moment, seniority, .. } = call;
        let position = call.position.as_dvec3() + step.origin;
        Self {
            kind,
            seniority,
            position,
            moment,
            shown_at: step.time - call.age,
            handle,
            is_undone: false,
        }
    }

    fn distance_to(&self, other: &Self) -> f64 {
        let DVec3 { x, y, z } = self.position - other.position;
        (x * x + y * y + z * z).sqrt()
    }
}

impl Ledger {
    pub fn new(showings: VecDeque<Showing>, forgotten_until: f64) -> Self {
        let mut ledger = Self { showings, forgotten_until, dropped: 0, undone: Vec::new() };
        ledger.list_undone();
        ledger
    }

    /// Tells whether a call has been shown. If so, that showing can match no other.
    pub fn judge(&mut self, kind: u64, call: &Call, step: &Conditions) -> Verdict {
        let wanted = Showing::of(kind, call, step, 0);
        if let Some(index) = self.find(&wanted) {
            let earlier = self.showings[index];
            self.showings[index] = Showing { handle: earlier.handle, ..wanted };
            let has_moved = earlier.distance_to(&wanted) > PLACE_TOLERANCE;
            return Verdict::Repeat { handle: earlier.handle, has_moved };
        }
        let is_too_old =
            call.is_replayed && wanted.shown_at <= self.forgotten_until + TIME_ROUNDING;
        if is_too_old { Verdict::Forgotten } else { Verdict::New }
    }

    /// Notes that a new call has been shown.
    pub fn record(&mut self, kind: u64, call: &Call, step: &Conditions, handle: u64) {
        if self.showings.len() == ROLLBACK_CALLS {
            self.drop_oldest();
        }
        self.showings.reserve(FIRST_CAPACITY.saturating_sub(self.showings.len()));
        self.showings.push_back(Showing::of(kind, call, step, handle));
    }

    /// Whether a call that needs no handle is to be shown. If so, it is recorded.
    pub fn admit(&mut self, kind: u64, call: &Call, step: &Conditions) -> bool {
        let is_new = self.judge(kind, call, step) == Verdict::New;
        if is_new {
            self.record(kind, call, step, 0);
        }
        is_new
    }

    /// Marks the calls that came after `moment` as undone.
    pub fn roll_back(&mut self, moment: Moment) {
        for showing in &mut self.showings {
            showing.is_undone |= showing.moment.is_after(moment);
        }
        self.list_undone();
    }

    /// Lets no call match those that are undone.
    pub fn abandon_undone(&mut self) {
        self.showings
            .iter_mut()
            .filter(|showing| showing.is_undone)
            .for_each(|showing| showing.kind = 0);
        self.undone.clear();
    }

    /// Drops the showings that are too old at `time`, on the bubbles' clock.
    pub fn expire(&mut self, time: f64) {
        while self
            .showings
            .front()
            .is_some_and(|showing| showing.shown_at < time - ROLLBACK_SECONDS)
        {
            self.drop_oldest();
        }
    }

    fn drop_oldest(&mut self) {
        if let Some(showing) = self.showings.pop_front() {
            self.forgotten_until = self.forgotten_until.max(showing.shown_at);
            self.dropped += 1;
        }
    }

    fn list_undone(&mut self) {
        let numbered = self.showings.iter().zip(self.dropped..);
        let undone = numbered.filter(|(showing, _)| showing.is_undone && showing.kind != 0);
        self.undone.clear();
        self.undone.reserve(self.showings.capacity());
        self.undone.extend(undone.map(|(showing, number)| (SearchKey::of(showing), number)));
        self.undone.sort_unstable_by(|a, b| a.0.order(&b.0).then(a.1.cmp(&b.1)));
    }

    /// The index of the showing with this number, unless it has been dropped or matched.
    fn unmatched(&self, number: u64) -> Option<usize> {
        let index = number.checked_sub(self.dropped)? as usize;
        self.showings.get(index)?.is_undone.then_some(index)
    }

    /// The index of the undone showing that is most like `wanted`, if any is near enough.
    fn find(&self, wanted: &Showing) -> Option<usize> {
        let key = SearchKey::of(wanted);
        // A replay of the same inputs repeats each call exactly, and equal showings are matched in order.
        let first_equal = self.undone.partition_point(|(other, number)| match other.order(&key) {
            Ordering::Equal => self.unmatched(*number).is_none(),
            order => order.is_lt(),
        });
        let is_exact = |index: &usize| {
            let showing = &self.showings[*index];
            SearchKey::of(showing).order(&key).is_eq() && showing.position == wanted.position
        };
        let exact = self.undone.get(first_equal).and_then(|&(_, number)| self.unmatched(number));
        exact.filter(is_exact).or_else(|| self.find_nearest(wanted, key))
    }

    fn find_nearest(&self, wanted: &Showing, key: SearchKey) -> Option<usize> {
        let reach = if wanted.seniority.is_some() { 0.0 } else { PLACE_TOLERANCE };
        let longest = TIME_TOLERANCE + TIME_ROUNDING;
        let [first, end] = [-1.0, 1.0].map(|side| {
            let bound =
                SearchKey { x: key.x + side * reach, time: key.time + side * longest, ..key };
            self.undone.partition_point(|(other, _)| other.order(&bound).is_lt())
        });
        let mut best = None;
        let mut least = f64::MAX;
        for index in
            self.undone[first..end].iter().filter_map(|&(_, number)| self.unmatched(number))
        {
            let showing = &self.showings[index];
            let delay = (showing.moment.time - key.time).abs();
            let distance =
                if wanted.seniority.is_some() { 0.0 } else { showing.distance_to(wanted) };
            let difference = delay / TIME_TOLERANCE + distance / PLACE_TOLERANCE;
            if delay <= longest && distance <= PLACE_TOLERANCE && difference < least {
                least = difference;
                best = Some(index);
            }
        }
        best
    }
}
