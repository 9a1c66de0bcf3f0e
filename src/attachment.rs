//! Things that ride on other things: each takes its parent's pose times its own local one.

use bytemuck::{Pod, Zeroable};
use hecs::Entity;

use crate::lanes::{BLOCK, Column, Float, Frame, Group, Lanes, dispatch, sin_cos};
use crate::pose::Pose;
use crate::store::{PoseColumns, Store};
use crate::tasks::{Inbox, Tasks};

const BLOCKS_PER_TASK: usize = 64;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct AttachmentBlock {
    pub pose: PoseColumns,
    pub local: PoseColumns,
}

pub(crate) struct Joint {
    pub parent: Entity,
    /// For a hydroplane: the radians that it turns about its right at full pitch, roll and yaw.
    pub hinge: Option<[f32; 3]>,
}

/// What an attachment hangs from in this step.
#[derive(Clone, Copy)]
pub(crate) struct Footing {
    pub parent: Pose,
    pub deflection: f32,
}

#[derive(Default)]
pub(crate) struct Attachments {
    pub store: Store<AttachmentBlock, Joint, ()>,
    /// The slots whose parents had no usable pose in the last update.
    pub unseen: Inbox<usize>,
    /// The slots whose parents are attached too, parents first; `None` after any change.
    nested: Option<Vec<usize>>,
}

impl Attachments {
    pub fn add(&mut self, child: Entity, joint: Joint, local: &Pose, pose: &Pose) {
        let slot = self.store.push(child, joint, ());
        let (block, lane) = self.store.lane_mut(slot);
        block.local.set(lane, local);
        block.pose.set(lane, pose);
        self.nested = None;
    }

    pub fn remove(&mut self, slot: usize) {
        self.store.remove(slot);
        self.nested = None;
    }

    /// Places every attachment. One whose parent has no footing stays where it is.
    pub fn update(&mut self, tasks: &Tasks, footing: impl Fn(&Joint) -> Option<Footing> + Sync) {
        let (joints, unseen) = (&self.store.hot, &self.unseen);
        tasks.for_each(&mut self.store.blocks[..], BLOCKS_PER_TASK, |first, blocks| {
            let mut footings = Footings::zeroed();
            let items = (first..).zip(blocks).zip(joints[first * BLOCK..].chunks(BLOCK));
            dispatch!(tasks.backend, lanes => for ((index, block), joints) in items {
                footings.is_seen = Column::zeroed();
                for (lane, joint) in (0..BLOCK).zip(joints) {
                    match footing(joint) {
                        Some(footing) => footings.set(lane, &footing),
                        None => unseen.push(index * BLOCK + lane),
                    }
                }
                for at in Group::all(lanes) {
                    place(at, block, &footings);
                }
            });
        });
        // Those went by their parents' poses of a step ago. Chains are rare, and serial by nature.
        let nested = self.nested.take().unwrap_or_else(|| self.find_nested());
        for &slot in &nested {
            if let Some(parent) = self.store.slot(self.store.hot[slot].parent) {
                let (block, lane) = self.store.lane(parent);
                self.place_one(slot, Footing { parent: block.pose.get(lane), deflection: 0.0 });
            }
        }
        self.nested = Some(nested);
    }

    pub fn place_one(&mut self, slot: usize, footing: Footing) -> Pose {
        let (block, lane) = self.store.lane_mut(slot);
        let mut footings = Footings::zeroed();
        footings.set(lane, &footing);
        place(Group::single(lane), block, &footings);
        block.pose.get(lane)
    }

    fn find_nested(&self) -> Vec<usize> {
        let (mut order, mut chain) = (Vec::new(), Vec::new());
        let mut is_listed = vec![false; self.store.len()];
        for start in 0..self.store.len() {
            let mut slot = start;
            while !std::mem::replace(&mut is_listed[slot], true)
                && let Some(parent) = self.store.slot(self.store.hot[slot].parent)
            {
                chain.push(std::mem::replace(&mut slot, parent));
            }
            order.extend(chain.drain(..).rev());
        }
        order
    }
}

#[derive(Clone, Copy, Zeroable)]
struct Footings {
    parent: PoseColumns,
    deflection: Column,
    is_seen: Column,
}

impl Footings {
    #[inline(always)]
    fn set(&mut self, lane: usize, footing: &Footing) {
        self.parent.set(lane, &footing.parent);
        (self.deflection.0[lane], self.is_seen.0[lane]) = (footing.deflection, 1.0);
    }
}

#[inline(always)]
fn place<L: Lanes>(at: Group<L>, block: &mut AttachmentBlock, footings: &Footings) {
    let (parent, local) = (footings.parent.load_frame(at), block.local.load_frame(at));
    let (sin, cos) = sin_cos(at.load(&footings.deflection));
    let frame = Frame {
        forward: parent.rotate(local.forward * cos + local.up * sin),
        up: parent.rotate(local.up * cos - local.forward * sin),
    };
    let position =
        at.load3(&footings.parent.position) + parent.rotate(at.load3(&block.local.position));
    let is_seen = at.load(&footings.is_seen).above(0.0);
    let position = position.when(is_seen, at.load3(&block.pose.position));
    let frame = frame.repaired().when(is_seen, block.pose.load_frame(at));
    at.store3(&mut block.pose.position, position);
    block.pose.store_frame(at, frame);
}
