//! Reporting broken components, each once.

use hecs::{Entity, World};

use crate::collision::Solid;
use crate::component::{Spin, Target, Velocity};
use crate::event::{Event, EventKind};
use crate::pose::Pose;
use crate::tasks::Inbox;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct BrokenComponent {
    pub entity: Entity,
    pub component: &'static str,
}

impl BrokenComponent {
    fn is_still_broken(&self, world: &World) -> bool {
        let Ok(entity) = world.entity(self.entity) else { return false };
        match self.component {
            "Velocity" => {
                entity.get::<&Velocity>().is_some_and(|velocity| velocity.usable().is_none())
            }
            "Spin" => entity.get::<&Spin>().is_some_and(|spin| spin.usable_rate().is_none()),
            "Target" => entity.get::<&Target>().is_some_and(|target| !target.is_usable()),
            "Solid" => entity.get::<&Solid>().is_some_and(|solid| !solid.is_usable()),
            _ => entity.get::<&Pose>().is_none_or(|pose| !pose.is_usable()),
        }
    }
}

#[derive(Default)]
pub(crate) struct Faults {
    /// The components that have been skipped in the step in progress.
    now: Inbox<BrokenComponent>,
    /// The components that have been reported, sorted.
    pub before: Vec<BrokenComponent>,
    /// The ids of entities whose `Velocity` has been skipped. That kernel does not see generations.
    pub velocities: Inbox<u32>,
}

// Between steps, only `before` holds anything.
impl Clone for Faults {
    fn clone(&self) -> Self {
        Self { before: self.before.clone(), ..Self::default() }
    }

    fn clone_from(&mut self, other: &Self) {
        self.before.clone_from(&other.before);
    }
}

impl Faults {
    pub fn note(&self, entity: Entity, component: &'static str) {
        self.now.push(BrokenComponent { entity, component });
    }

    /// [`note`](Self::note) as a callback.
    pub fn callback(&self) -> impl Fn(Entity, &'static str) {
        |entity, component| self.note(entity, component)
    }

    /// Ends a step, with an event at `time` for each broken component that has not been reported.
    pub fn report(&mut self, world: &World, time: f64, events: &mut Vec<Event>) {
        let now = self.now.items();
        let ids = self.velocities.items();
        if !ids.is_empty() {
            ids.sort_unstable();
            let mut moving = world.query::<Entity>().with::<&Velocity>();
            let broken = moving.iter().filter(|entity| ids.binary_search(&entity.id()).is_ok());
            now.extend(broken.map(|entity| BrokenComponent { entity, component: "Velocity" }));
            ids.clear();
        }
        now.sort_unstable();
        now.dedup();
        let unreported = now.iter().filter(|fault| self.before.binary_search(fault).is_err());
        events.extend(unreported.map(|&BrokenComponent { entity, component }| Event {
            time,
            kind: EventKind::BadComponent { entity, component },
        }));
        // A step need not look at every component, so one that was not noted may still be broken.
        self.before.retain(|fault| fault.is_still_broken(world));
        self.before.append(now);
        self.before.sort_unstable();
        self.before.dedup();
    }
}
