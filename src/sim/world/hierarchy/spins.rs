//! Finding the spins that move an entity.

use glam::Vec3;
use hecs::{Entity, World};
use smallvec::SmallVec;

use crate::attachment::Attachments;
use crate::component::Spin;
use crate::pose::Pose;
use crate::sim::world::SimState;
use crate::sim::world::registry::Stored;
use crate::spin::{LONGEST_CHAIN, SpinChain, SpinLink, Swing};

/// `None` if neither an entity nor what it is attached to spins.
pub(crate) fn spin_chain(
    world: &World,
    attachments: &Attachments,
    entity: Entity,
) -> Option<SpinChain> {
    let angular = |entity| {
        let spin = world.get::<&Spin>(entity).ok().filter(|spin| spin.usable_rate().is_some());
        spin.map_or(Vec3::ZERO, |spin| spin.angular)
    };
    let mut links = SmallVec::new();
    // The parent of the highest link that spins, and the number of links up to it.
    let mut top = None;
    let mut next = entity;
    while let Some(slot) = attachments.store.slot(next).filter(|_| links.len() < LONGEST_CHAIN) {
        let link = SpinLink { pose: attachments.local(slot), angular: angular(next) };
        links.push(link);
        next = attachments.store.hot[slot].parent;
        if link.angular != Vec3::ZERO {
            top = Some((next, links.len()));
        }
    }
    let mut of_root = angular(next);
    if of_root != Vec3::ZERO && !world.satisfies::<Stored<'_>>(next) {
        top = Some((next, links.len()));
    } else {
        of_root = Vec3::ZERO;
    }
    let (top, count) = top?;
    links.truncate(count);
    let pose = *world.get::<&Pose>(top).ok().filter(|pose| pose.is_usable())?;
    Some(SpinChain { top: SpinLink { pose, angular: of_root }, links })
}

impl SimState {
    /// The spins that move a rider relative to its root; `None` if there are none.
    pub(crate) fn rider_spins(&self, rider: Entity) -> Option<SpinChain> {
        let attached = if self.joint(rider).is_some() { rider } else { self.parent(rider)? };
        let chain = spin_chain(&self.world, &self.game.attachments, attached)?;
        chain.links.iter().any(|link| link.angular != Vec3::ZERO).then_some(chain)
    }

    pub(crate) fn swing(&self, rider: Entity) -> Option<Swing> {
        self.rider_spins(rider).map(|chain| chain.swing())
    }
}
