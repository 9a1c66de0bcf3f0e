//! Attachments: entities whose pose is their parent's pose times a local pose.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use hecs::Entity;

use crate::lanes::{BLOCK, Column, Frame, Group, Lanes, Mask, dispatch, iter_set_bits, sin_cos};
use crate::pose::Pose;
use crate::state::{columns, state};
use crate::store::{PoseColumns, PoseRows, Store};
use crate::tasks::{Inbox, Tasks};
#[cfg(feature = "save")]
use crate::{error::Result, save::records::AttachmentRecord};

const BLOCKS_PER_TASK: usize = 64;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct AttachmentBlock {
    pub pose: PoseColumns,
    pub local: PoseColumns,
}

columns!(AttachmentBlock { pose, local });

/// An entity that has moved instantly, with its pose before and after.
#[derive(Clone, Copy)]
pub(crate) struct Jump {
    pub entity: Entity,
    pub before: Pose,
    pub after: Pose,
}

pub(crate) struct Joint {
    pub parent: Entity,
    /// The top of the chain of parents. It is stored so that finding it takes constant time.
    pub root: Entity,
    /// For a hydroplane: the radians that it turns about its right at full pitch, roll and yaw.
    pub hinge: Option<[f32; 3]>,
    /// Rises with each entity that is added, and so orders entities whatever their ids.
    pub serial: u64,
}

state!(Joint { parent, hinge } unhashed { root, serial });

#[derive(Default)]
pub(crate) struct Attachments {
    pub store: Store<AttachmentBlock, Joint, ()>,
    /// The slots whose parents had no usable pose in the last update.
    pub unseen: Inbox<usize>,
    /// Jumps that riders have yet to follow, because there were too many to move at once. Those
    /// riders have stale poses and roots.
    pub unsettled: Vec<Jump>,
    /// The attachments whose parents are attached too, parents first; `None` after any change.
    nested: Option<Vec<Entity>>,
}

state!(Attachments { store } unhashed { unsettled, nested } scratch { unseen });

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

    pub fn local(&self, slot: usize) -> Pose {
        let (block, lane) = self.store.lane(slot);
        block.local.get(lane)
    }

    /// The top of an entity's chain of parents, which is the entity itself if it is not attached.
    pub fn root(&self, entity: Entity) -> Entity {
        self.store.slot(entity).map_or(entity, |slot| self.store.hot[slot].root)
    }

    /// Whether `rider` is attached to `carrier`, directly or through others.
    pub fn rides_on(&self, rider: Entity, carrier: Entity) -> bool {
        let parent =
            |entity: &Entity| self.store.slot(*entity).map(|slot| self.store.hot[slot].parent);
        let mut above = std::iter::successors(parent(&rider), parent);
        let root = self.root(rider);
        root == self.root(carrier)
            && rider != carrier
            && (root == carrier || above.any(|at| at == carrier))
    }

    pub fn has_root_among(&self, is_wanted: impl Fn(Entity) -> bool) -> bool {
        self.store.hot.iter().any(|joint| is_wanted(joint.root))
    }

    pub fn translate(&mut self, by: Vec3) {
        for slot in 0..self.store.len() {
            let (block, lane) = self.store.lane_mut(slot);
            block.pose.position.translate(lane, by);
        }
        self.unsettled.iter_mut().for_each(|jump| jump.before.position += by);
    }

    /// Places every attachment, given its parent's pose and its own deflection. An attachment whose
    /// parent has no usable pose stays where it is.
    pub fn update<'a>(
        &mut self,
        tasks: &Tasks,
        footing: impl Fn(&Joint) -> (Option<&'a Pose>, f32) + Sync,
    ) {
        let joints = &self.store.hot;
        let unseen = &self.unseen;
        tasks.for_each(&mut self.store.blocks[..], BLOCKS_PER_TASK, |first, blocks| {
            let mut parents = PoseRows::new();
            let mut deflections = Column::default();
            let items = (first..).zip(blocks).zip(joints[first * BLOCK..].chunks(BLOCK));
            dispatch!(tasks.backend, lanes => for ((index, block), joints) in items {
                if joints.len() < BLOCK {
                    parents = PoseRows::new();
                }
                for (lane, joint) in (0..BLOCK).zip(joints) {
                    let (parent, deflection) = footing(joint);
                    parents.set(lane, parent);
                    deflections.0[lane] = deflection;
                }
                let mut adrift = 0;
                for at in Group::all(lanes) {
                    adrift |= place(at, block, &parents, at.load(&deflections));
                }
                for lane in iter_set_bits(adrift).filter(|&lane| lane < joints.len()) {
                    unseen.push(index * BLOCK + lane);
                }
            });
        });
        // An attachment whose parent is attached too has just used that parent's old pose, so it is
        // placed again. Such chains are rare, and cannot run in parallel.
        let nested = self.nested.take().unwrap_or_else(|| self.find_nested());
        for &child in &nested {
            if let Some(slot) = self.store.slot(child)
                && let Some(parent) = self.store.slot(self.store.hot[slot].parent)
            {
                let (block, lane) = self.store.lane(parent);
                self.place_one(slot, &block.pose.get(lane), 0.0);
            }
        }
        self.nested = Some(nested);
    }

    pub fn place_one(&mut self, slot: usize, parent: &Pose, deflection: f32) -> Pose {
        let (block, lane) = self.store.lane_mut(slot);
        let mut parents = PoseRows::new();
        parents.set(lane, Some(parent));
        place(Group::single(lane), block, &parents, deflection);
        block.pose.get(lane)
    }

    fn find_nested(&self) -> Vec<Entity> {
        let mut order = Vec::new();
        let mut chain = Vec::new();
        let mut is_listed = vec![false; self.store.len()];
        for start in 0..self.store.len() {
            let mut slot = start;
            while !std::mem::replace(&mut is_listed[slot], true)
                && let Some(parent) = self.store.slot(self.store.hot[slot].parent)
            {
                chain.push(std::mem::replace(&mut slot, parent));
            }
            order.extend(chain.drain(..).rev().map(|slot| self.store.owners()[slot]));
        }
        order
    }
}

/// Returns a bitmask of the lanes whose parents have no usable pose.
#[inline(always)]
fn place<L: Lanes>(
    at: Group<L>,
    block: &mut AttachmentBlock,
    parents: &PoseRows,
    deflection: L::Float,
) -> u32 {
    let (origin, parent, is_seen) = parents.load(at);
    let local = block.local.load_frame(at);
    let (sin, cos) = sin_cos(deflection);
    let frame = Frame {
        forward: parent.rotate(local.forward * cos + local.up * sin),
        up: parent.rotate(local.up * cos - local.forward * sin),
    };
    let position = origin + parent.rotate(at.load3(&block.local.position));

    let position = position.when(is_seen, at.load3(&block.pose.position));
    let frame = frame.repaired().when(is_seen, block.pose.load_frame(at));
    at.store3(&mut block.pose.position, position);
    block.pose.store_frame(at, frame);
    (!is_seen).to_bitmask() << at.first()
}

#[cfg(feature = "save")]
impl Attachments {
    pub fn export(&self) -> Result<Vec<AttachmentRecord>> {
        self.store.export(|slot, entity| {
            let Joint { parent, root, hinge, serial } = self.store.hot[slot];
            let (block, lane) = self.store.lane(slot);
            let local = block.local.get(lane);
            let pose = block.pose.get(lane);
            AttachmentRecord {
                entity,
                serial,
                parent,
                root,
                local,
                pose,
                hinge: hinge.map(Vec3::from),
            }
        })
    }

    pub fn import(records: Vec<AttachmentRecord>, unsettled: Vec<Jump>) -> Result<Self> {
        let mut attachments = Self { unsettled, ..Self::default() };
        for AttachmentRecord { entity, serial, parent, root, local, pose, hinge } in records {
            let joint = Joint { parent, root, hinge: hinge.map(Into::into), serial };
            let slot = attachments.store.import(entity, joint, ())?;
            let (block, lane) = attachments.store.lane_mut(slot);
            block.local.set(lane, &local);
            block.pose.set(lane, &pose);
        }
        Ok(attachments)
    }
}
