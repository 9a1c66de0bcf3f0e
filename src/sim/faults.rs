//! Reporting components that are broken.

use hecs::{Entity, With};

use super::Sim;
use crate::component::Velocity;
use crate::event::EventKind;
use crate::state::state;
use crate::tasks::Inbox;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct BrokenComponent {
    pub entity: Entity,
    pub component: &'static str,
}

state!(BrokenComponent { entity, component });

/// Broken components. Each is reported in the first step that it is seen.
#[derive(Default)]
pub(super) struct Faults {
    pub now: Vec<BrokenComponent>,
    /// Those of the last step, in order.
    before: Vec<BrokenComponent>,
    /// The ids of entities whose velocity is broken.
    pub velocities: Inbox<u32>,
}

state!(Faults { before } scratch { now, velocities });

impl Faults {
    pub fn note(&mut self, entity: Entity, component: &'static str) {
        self.now.push(BrokenComponent { entity, component });
    }
}

impl Sim {
    pub(super) fn report_faults(&mut self) {
        let faults = &mut self.game.faults;
        let ids = faults.velocities.items();
        if !ids.is_empty() {
            ids.sort_unstable();
            let moving = self.world.query_mut::<With<Entity, &Velocity>>().into_iter();
            let broken = moving.filter(|entity| ids.binary_search(&entity.id()).is_ok());
            faults
                .now
                .extend(broken.map(|entity| BrokenComponent { entity, component: "Velocity" }));
            ids.clear();
        }
        let mut now = std::mem::take(&mut faults.now);
        now.sort_unstable();
        now.dedup();
        for fault @ &BrokenComponent { entity, component } in &now {
            if self.game.faults.before.binary_search(fault).is_err() {
                self.report(self.game.time, EventKind::BadComponent { entity, component });
            }
        }
        self.game.faults.now = std::mem::replace(&mut self.game.faults.before, now);
        self.game.faults.now.clear();
    }
}
