//! Follow cameras: a view gives a goal, and a law moves the camera toward it.

mod block;
mod history;
mod kernel;
mod law;
mod view;

use std::collections::BTreeSet;

use glam::Vec3;
use hecs::Entity;

use block::CameraBlock;
use history::History;
#[cfg(feature = "scene")]
pub(crate) use history::history_capacity;
pub(crate) use kernel::StepLimits;

use crate::definition::{Camera, View};
use crate::lanes::{BLOCK, Group, dispatch, set_lanes};
use crate::pose::{Pose, Stride};
use crate::state::state;
use crate::store::{PoseRows, Store};
use crate::tasks::{Chunked, Inbox, Tasks};

const BLOCKS_PER_TASK: usize = 64;

/// What a camera follows.
pub(crate) struct Link {
    /// `None` if it never had a target, or has lost it.
    pub target: Option<Entity>,
    trails: bool,
}

state!(Link { target, trails });

pub(crate) struct Rig {
    /// Counts up as cameras are added.
    pub serial: u64,
    pub camera: Camera,
    /// Whether its last restart was to put it on its goal.
    pub starts_on_goal: bool,
    history: History,
}

state!(Rig { camera, history } unhashed { serial, starts_on_goal });

#[derive(Default)]
pub(crate) struct Cameras {
    pub store: Store<CameraBlock, Link, Rig>,
    /// The slots of cameras whose target had no usable pose in the last step.
    pub unseen: Inbox<usize>,
    pub added: u64,
    /// Those whose goals start afresh as the next step begins.
    pub fresh: Vec<Entity>,
    /// The step length that every camera's gains are for.
    prepared_for: Option<f32>,
    /// Pairs of target and camera, some of them out of date. It is made when something first jumps.
    followers: Option<BTreeSet<(Entity, Entity)>>,
}

state!(Cameras { added, store } unhashed { fresh } cached { prepared_for, followers } scratch { unseen });

impl Cameras {
    /// Adds a camera, which must then be settled.
    pub fn add(&mut self, entity: Entity, camera: Camera) -> usize {
        let position = camera.position.unwrap_or_default();
        let (pose, velocity) = (Pose { position, ..camera.orientation }, camera.velocity);
        self.added += 1;
        let rig = Rig {
            serial: self.added,
            camera: camera.clone(),
            starts_on_goal: false,
            history: History::default(),
        };
        let slot = self.store.push(entity, Link { target: None, trails: false }, rig);
        let (block, lane) = self.store.lane_mut(slot);
        block.pose.set(lane, &pose);
        block.goal.set(lane, position);
        block.velocity.set(lane, velocity);
        self.configure(slot, camera);
        slot
    }

    /// Changes a camera's settings where it is. A fixed view with no position stays there.
    pub fn configure(&mut self, slot: usize, camera: Camera) {
        let link = Link { target: camera.target, trails: camera.view == View::Trail };
        let old = std::mem::replace(&mut self.store.hot[slot], link);
        if old.target != camera.target || !old.trails {
            self.store.cold[slot].history.clear();
        }
        let (block, lane) = self.store.lane_mut(slot);
        let anchor = camera.position.unwrap_or(block.pose.position.get(lane));
        block.configure(lane, &camera, anchor);
        if camera.view == View::Fixed {
            block.goal.set(lane, anchor);
        }
        self.followers.take_if(|pairs| pairs.len() > 2 * self.store.len());
        if let Some((pairs, target)) = self.followers.as_mut().zip(camera.target) {
            pairs.insert((target, self.store.owners()[slot]));
        }
        self.store.cold[slot].camera = camera;
        self.prepared_for = None;
    }

    /// The cameras that follow `target`.
    pub fn followers(&mut self, target: Entity) -> Vec<Entity> {
        let store = &self.store;
        let pairs = self.followers.get_or_insert_with(|| {
            store
                .hot
                .iter()
                .zip(store.owners())
                .filter_map(|(link, &camera)| Some((link.target?, camera)))
                .collect()
        });
        let (before, after) =
            (pairs.range(..(target, target)).rev(), pairs.range((target, target)..));
        let is_of_target = |pair: &&(Entity, Entity)| pair.0 == target;
        let cameras = before
            .take_while(is_of_target)
            .chain(after.take_while(is_of_target))
            .map(|pair| pair.1);
        cameras
            .filter(|&camera| {
                store.slot(camera).is_some_and(|slot| store.hot[slot].target == Some(target))
            })
            .collect()
    }

    /// Starts a camera's goal at a subject, with no motion.
    pub fn settle(
        &mut self,
        slot: usize,
        subject: Option<Pose>,
        time: f64,
        limits: StepLimits,
        onto_goal: bool,
    ) {
        let (link, rig) = (&self.store.hot[slot], &mut self.store.cold[slot]);
        let mut subjects = PoseRows::new();
        rig.observe(link, subject.as_ref(), time, (&mut subjects, slot % BLOCK));
        let (block, lane) = self.store.lane_mut(slot);
        kernel::settle(Group::single(lane), block, &subjects, limits, onto_goal);
    }

    pub fn pose(&self, slot: usize) -> Pose {
        let (block, lane) = self.store.lane(slot);
        block.pose.get(lane)
    }

    pub fn stride(&self, slot: usize) -> Stride {
        let (block, lane) = self.store.lane(slot);
        Stride { from: block.last_pose.get(lane), to: block.pose.get(lane) }
    }

    /// Has the cameras follow again the targets that they have lost and that now exist.
    pub fn find_lost_targets(&mut self, exists: impl Fn(Entity) -> bool) {
        let all = self.store.hot.iter_mut().zip(&self.store.cold);
        for (link, rig) in all.filter(|(link, _)| link.target.is_none()) {
            link.target = rig.camera.target.filter(|&target| exists(target));
            self.followers.take_if(|_| link.target.is_some());
        }
    }

    pub fn velocity(&self, slot: usize) -> Vec3 {
        let (block, lane) = self.store.lane(slot);
        block.velocity.get(lane)
    }

    pub fn stop(&mut self, slot: usize) {
        let (block, lane) = self.store.lane_mut(slot);
        block.velocity.set(lane, Vec3::ZERO);
    }

    /// Moves a camera with its goal and history, keeping its velocity.
    pub fn jump(&mut self, slot: usize, by: Vec3) {
        self.store.cold[slot].history.translate(by);
        let is_fixed = self.store.cold[slot].camera.view == View::Fixed;
        let (block, lane) = self.store.lane_mut(slot);
        block.pose.position.translate(lane, by);
        block.last_pose.position.translate(lane, by);
        block.goal.translate(lane, by);
        if is_fixed {
            block.offset.translate(lane, by);
        }
    }

    pub fn translate(&mut self, by: Vec3) {
        for slot in 0..self.store.len() {
            self.jump(slot, by);
            let camera = &mut self.store.cold[slot].camera;
            camera.position = camera.position.map(|position| position + by);
            camera.bounds = camera.bounds.map(|(min, max)| (min + by, max + by));
            let (block, lane) = self.store.lane_mut(slot);
            block.bounds.iter_mut().for_each(|corner| corner.translate(lane, by));
        }
    }

    /// Steps every camera to `time`, behind the poses that the targets hold then.
    pub fn follow<'a>(
        &mut self,
        tasks: &Tasks,
        time: f64,
        limits: StepLimits,
        pose_of: impl Fn(Entity) -> Option<&'a Pose> + Sync,
    ) {
        let is_prepared = self.prepared_for.replace(limits.duration()) == Some(limits.duration());
        let Store { blocks, hot, cold, .. } = &mut self.store;
        let (items, unseen) = ((&mut blocks[..], Chunked::<_, BLOCK>(cold)), &self.unseen);
        tasks.for_each(items, BLOCKS_PER_TASK, |first, (blocks, Chunked(rigs))| {
            let links = hot[first * BLOCK..].chunks(BLOCK);
            let items = (first..).zip(blocks).zip(links.zip(rigs.chunks_mut(BLOCK)));
            let mut subjects = PoseRows::new();
            dispatch!(tasks.backend, lanes => for ((index, block), (links, rigs)) in items {
                if links.len() < BLOCK {
                    subjects = PoseRows::new();
                }
                for (lane, (link, rig)) in (0..BLOCK).zip(links.iter().zip(rigs)) {
                    rig.observe(link, link.target.and_then(&pose_of), time, (&mut subjects, lane));
                }
                let mut alone = 0;
                for at in Group::all(lanes) {
                    if !is_prepared {
                        law::prepare(at, block, limits.duration());
                    }
                    alone |= kernel::step(at, block, &subjects, limits);
                }
                for lane in set_lanes(alone) {
                    if links.get(lane).is_some_and(|link| link.target.is_some()) {
                        unseen.push(index * BLOCK + lane);
                    }
                }
            });
        });
    }
}

impl Rig {
    /// Puts the pose that the camera is to follow in its lane: its target's, now or a while ago.
    #[inline(always)]
    fn observe(
        &mut self,
        link: &Link,
        pose: Option<&Pose>,
        time: f64,
        (subjects, lane): (&mut PoseRows, usize),
    ) {
        match pose {
            Some(pose) if link.trails && pose.is_usable() => {
                subjects.set(lane, Some(&self.history.delay(time, *pose, self.camera.delay)));
            }
            _ => subjects.set(lane, pose),
        }
    }
}
