//! The phase that places attachments relative to their parents.

use hecs::World;

use crate::component::IsAttached;
use crate::sim::world::bridge::{with_poses, write_poses};
use crate::sim::world::gameplay::Gameplay;
use crate::sim::world::hierarchy::deflection;
use crate::tasks::Tasks;

pub(super) fn place(world: &World, game: &mut Gameplay, tasks: &Tasks) {
    let Gameplay { attachments, submarines, faults, .. } = game;
    if attachments.store.is_empty() {
        return;
    }
    with_poses(world, |poses| {
        attachments
            .update(tasks, |joint| (poses.unchecked(joint.parent), deflection(submarines, joint)));
    });
    for slot in attachments.unseen.items().drain(..) {
        let parent = attachments.store.hot[slot].parent;
        if attachments.store.slot(parent).is_none() {
            faults.note(parent, "Pose");
        }
    }
    write_poses::<IsAttached, _, _, _>(world, tasks, &mut attachments.store, |block| &block.pose);
}
