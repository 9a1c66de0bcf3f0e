//! The emitters that have lately been removed, with how far each had got.

use std::collections::{HashMap, VecDeque};

use glam::Vec3;
use hecs::Entity;

use super::ledger::FIRST_CAPACITY;
use crate::bubble::emit::emitters::Spawner;
use crate::limits::{ROLLBACK_CALLS, ROLLBACK_SECONDS};
use crate::pose::Pose;
use crate::state::{State, Visitor};

#[derive(Clone, Copy)]
pub(crate) struct RetiredEmitter {
    /// `None` once it has come back, or a later one has had the same entity.
    pub entity: Option<Entity>,
    pub has_returned: bool,
    pub parent_pose: Pose,
    /// Its `behind_since` is when it stopped. Its style may be gone.
    pub spawner: Spawner,
}

/// How a retired emitter is asked for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum RetiredKey {
    Entity(Entity),
    /// Its spawner's random key, which stays the same whatever entity it comes back as.
    Spawner(u32),
}

#[derive(Default)]
pub(crate) struct Retired {
    /// Oldest first.
    pub list: VecDeque<RetiredEmitter>,
    /// How many have been dropped. With an index in the list, it gives an emitter's number.
    dropped: u64,
    /// The latest number for each key, among those before `indexed`. Only a look-up extends it, so a game
    /// with no rollback never does.
    numbers: HashMap<RetiredKey, u64>,
    indexed: u64,
}

impl State for Retired {
    fn copy_from(&mut self, other: &Self) {
        self.list.clone_from(&other.list);
        self.numbers.clear();
        self.dropped = 0;
        self.indexed = 0;
    }

    fn duplicate(&self) -> Self {
        Self::new(self.list.clone())
    }

    fn walk(&self, _: &mut dyn Visitor) {}
}

impl RetiredEmitter {
    fn keys(&self) -> impl Iterator<Item = RetiredKey> + use<> {
        let key = (!self.has_returned).then_some(RetiredKey::Spawner(self.spawner.key));
        key.into_iter().chain(self.entity.map(RetiredKey::Entity))
    }
}

impl Retired {
    pub fn new(list: VecDeque<RetiredEmitter>) -> Self {
        Self { list, ..Self::default() }
    }

    pub fn push(&mut self, emitter: RetiredEmitter) {
        if self.list.len() == ROLLBACK_CALLS {
            self.drop_oldest();
        }
        self.list.reserve(FIRST_CAPACITY.saturating_sub(self.list.len()));
        self.list.push_back(emitter);
    }

    pub fn take(&mut self, key: RetiredKey) -> Option<RetiredEmitter> {
        let first = self.indexed.max(self.dropped);
        self.numbers.reserve((4 * self.list.capacity()).saturating_sub(self.numbers.len()) / 2);
        self.indexed = self.dropped + self.list.len() as u64;
        for number in first..self.indexed {
            for key in self.get(number).keys() {
                if let (Some(earlier), RetiredKey::Entity(_)) =
                    (self.numbers.insert(key, number), key)
                {
                    self.get(earlier).entity = None;
                }
            }
        }
        let number = *self.numbers.get(&key)?;
        let emitter = *self.get(number);
        self.unindex(&emitter, number);
        *self.get(number) = RetiredEmitter { entity: None, has_returned: true, ..emitter };
        Some(emitter)
    }

    fn get(&mut self, number: u64) -> &mut RetiredEmitter {
        &mut self.list[(number - self.dropped) as usize]
    }

    /// Drops the emitters that stopped too long before `time`.
    pub fn expire(&mut self, time: f64) {
        while self
            .list
            .front()
            .is_some_and(|first| first.spawner.behind_since < time - ROLLBACK_SECONDS)
        {
            self.drop_oldest();
        }
    }

    pub fn translate(&mut self, by: Vec3) {
        self.list.iter_mut().for_each(|emitter| emitter.parent_pose.position += by);
    }

    fn drop_oldest(&mut self) {
        if let Some(emitter) = self.list.pop_front() {
            if self.dropped < self.indexed {
                self.unindex(&emitter, self.dropped);
            }
            self.dropped += 1;
        }
    }

    fn unindex(&mut self, emitter: &RetiredEmitter, number: u64) {
        for key in emitter.keys() {
            if self.numbers.get(&key) == Some(&number) {
                self.numbers.remove(&key);
            }
        }
    }
}
