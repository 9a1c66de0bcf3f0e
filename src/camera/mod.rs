//! Follow cameras.
//!
//! A `view` gives a goal and a facing, and a `law` moves the camera toward that goal; `kernel` runs
//! both, with the extras of `direction`. The output stage then makes the pose that is shown, and
//! never feeds back into the law: `avoid`, then `blend`, then `shake`.

mod avoid;
mod blend;
mod block;
mod direction;
mod history;
mod kernel;
mod law;
#[cfg(feature = "save")]
mod records;
mod rotation;
mod settings;
mod shake;
mod view;

use std::collections::BTreeSet;

use glam::Vec3;
use hecs::Entity;

use crate::collision::{SearchStack, Terrain};
use crate::definition::Camera;
use crate::lanes::{BLOCK, Float, Group, Lanes, Mask, V3, apart, dispatch, iter_set_bits};
use crate::pose::{Movement, Pose};
use crate::state::state;
use crate::store::{PoseRows, Store, StoreParts};
use crate::tasks::{Chunked, Inbox, Tasks};
pub(crate) use avoid::Occluders;
use avoid::{BlockCameras, avoid};
use blend::Blend;
pub(crate) use blend::Lens;
use block::{CameraBlock, mode};
use history::History;
#[cfg(feature = "scene")]
pub(crate) use history::history_capacity;
pub(crate) use kernel::{Restart, StepLimits};
use law::{RecentSteps, StepRange};
use shake::Jolts;

const BLOCKS_PER_TASK: usize = 64;

/// What a camera follows.
pub(crate) struct TargetLink {
    /// `None` if the camera never had a target, or has lost it.
    pub target: Option<Entity>,
    /// Whether the camera's subject is a delayed pose or a fixed point, and not its target's
    /// present pose.
    has_own_subject: bool,
    is_blending: bool,
}

state!(TargetLink { target, has_own_subject, is_blending });

pub(crate) struct Rig {
    /// Rises with each camera that is added.
    pub serial: u64,
    pub camera: Camera,
    /// How the camera was last restarted.
    pub restart: Restart,
    history: History,
    blend: Option<Box<Blend>>,
}

state!(Rig { camera, history, blend } unhashed { serial, restart });

#[derive(Default)]
pub(crate) struct Cameras {
    pub store: Store<CameraBlock, TargetLink, Rig>,
    /// The slots of cameras whose target had no usable pose in the last step.
    pub without_subject: Inbox<usize>,
    pub added: u64,
    /// The cameras whose goals restart as the next step begins.
    pub fresh: Vec<Entity>,
    pub jolts: Jolts,
    /// Until some camera has had shake or avoidance, jolts need not be kept, nor solids gathered.
    pub has_had_shake: bool,
    pub has_had_avoid: bool,
    /// The duration of the last step that had one.
    last_step: f32,
    recent_steps: RecentSteps,
    /// The step duration and the recent steps that every camera's gains were computed for.
    prepared_for: Option<(f32, StepRange)>,
    /// Pairs of target and camera, some of them stale. The set is built when an entity first jumps.
    followers: Option<BTreeSet<(Entity, Entity)>>,
    blending: Vec<usize>,
}

state!(Cameras { added, last_step, recent_steps, jolts, has_had_shake, store }
    unhashed { fresh, has_had_avoid, prepared_for, followers }
    scratch { without_subject, blending });

impl Cameras {
    /// The cameras that follow `target`.
    pub fn followers(&mut self, target: Entity) -> Vec<Entity> {
        let store = &self.store;
        let pairs = self.followers.get_or_insert_with(|| {
            let links = store.hot.iter().zip(store.owners());
            links.filter_map(|(link, &camera)| Some((link.target?, camera))).collect()
        });
        let is_of_target = |pair: &&(Entity, Entity)| pair.0 == target;
        let before = pairs.range(..(target, target)).rev().take_while(is_of_target);
        let after = pairs.range((target, target)..).take_while(is_of_target);
        let still_follows = |&camera: &Entity| {
            store.slot(camera).is_some_and(|slot| store.hot[slot].target == Some(target))
        };
        before.chain(after).map(|&(_, camera)| camera).filter(still_follows).collect()
    }

    /// Makes cameras follow their lost targets again, where those exist once more.
    pub fn find_lost_targets(&mut self, exists: impl Fn(Entity) -> bool) {
        let all = self.store.hot.iter_mut().zip(&self.store.cold);
        for (link, rig) in all.filter(|(link, _)| link.target.is_none()) {
            link.target = rig.camera.target.filter(|&target| exists(target));
            self.followers.take_if(|_| link.target.is_some());
        }
    }

    /// The samples that all trail cameras hold.
    pub fn history_len(&self) -> usize {
        let with_history =
            self.store.hot.iter().zip(&self.store.cold).filter(|(link, _)| link.has_own_subject);
        with_history.map(|(_, rig)| rig.history.samples.len()).sum()
    }

    /// The pose that a camera shows.
    pub fn pose(&self, slot: usize) -> Pose {
        let (block, lane) = self.store.lane(slot);
        block.pose.get(lane)
    }

    pub fn movement(&self, slot: usize) -> Movement {
        let (block, lane) = self.store.lane(slot);
        Movement { from: block.last_pose.get(lane), to: block.pose.get(lane) }
    }

    /// The velocity of a camera's law or, while it shows another camera, of the pose that it shows.
    pub fn velocity(&self, slot: usize) -> Vec3 {
        let (block, lane) = self.store.lane(slot);
        let Movement { from, to } = self.movement(slot);
        match self.store.hot[slot].is_blending {
            true => (to.position - from.position) / self.last_step.max(1e-9),
            false => block.velocity.get(lane),
        }
    }

    /// About how far from its midpoint a camera's line of sight can touch a solid.
    pub fn typical_reach(&self, slot: usize) -> f32 {
        let (CameraBlock { direction, .. }, lane) = self.store.lane(slot);
        let line = V3::from(direction.law_pose.position.get(lane) - direction.focus.get(lane));
        0.55 * line.length_squared().sqrt() + direction.avoid.0[lane].max(0.0)
    }

    /// Steps every camera to `time`, following the poses that the targets have then, and keeps it
    /// clear of the occluders. Call [`blend_and_shake`](Self::blend_and_shake) next.
    pub fn follow<'a>(
        &mut self,
        tasks: &Tasks,
        time: f64,
        limits: StepLimits<'_>,
        occluders: &Occluders<'_>,
        pose_of: impl Fn(Entity) -> Option<&'a Pose> + Sync,
    ) {
        let h = limits.duration;
        let recent = self.recent_steps.add(limits.duration);
        let is_prepared = self.prepared_for.replace((h, recent)) == Some((h, recent));
        self.last_step = if h > 0.0 { h } else { self.last_step };
        let StoreParts { blocks, hot: links, cold: rigs, owners } = self.store.parts_mut();
        let without_subject = &self.without_subject;
        let items = (blocks, Chunked::<_, BLOCK>(rigs));
        tasks.for_each(items, BLOCKS_PER_TASK, |first, (blocks, Chunked(rigs))| {
            let links = links[first * BLOCK..].chunks(BLOCK);
            let items = (first..).zip(blocks).zip(links.zip(rigs.chunks_mut(BLOCK)));
            let mut subjects = PoseRows::new();
            let mut stack = SearchStack::default();
            dispatch!(tasks.backend, lanes => for ((index, block), (links, rigs)) in items {
                if links.len() < BLOCK {
                    subjects = PoseRows::new();
                }
                for (lane, (link, rig)) in (0..BLOCK).zip(links.iter().zip(rigs)) {
                    rig.observe(link, link.target.and_then(&pose_of), time, &mut subjects, lane);
                }
                if !is_prepared {
                    apart!(lanes, for at in Group::all(lanes) {
                        law::prepare(at, block, h, recent);
                    });
                }
                let members = BlockCameras { cameras: &owners[index * BLOCK..], links };
                let alone = step_block(lanes, block, &subjects, limits, &members, occluders, &mut stack);
                for lane in iter_set_bits(alone) {
                    if links.get(lane).is_some_and(|link| link.target.is_some()) {
                        without_subject.push(index * BLOCK + lane);
                    }
                }
            });
        });
    }

    /// The rest of the output stage, for a step of `seconds` that ends at `time`.
    pub fn blend_and_shake(&mut self, tasks: &Tasks, time: f64, seconds: f64) {
        self.advance_blends(seconds);
        self.jolts.shake(tasks, &mut self.store.blocks, time);
    }

    /// Lifts the poses that the output stage has taken under the terrain.
    pub fn keep_above(&mut self, tasks: &Tasks, terrain: &Terrain) {
        let count = self.store.len();
        tasks.for_each(&mut self.store.blocks[..], BLOCKS_PER_TASK, |first, blocks| {
            dispatch!(tasks.backend, lanes => for (index, block) in (first..).zip(blocks) {
                let in_use = (1 << (count - index * BLOCK).min(BLOCK)) - 1;
                for at in Group::all(lanes) {
                    let height = kernel::height_above(at, terrain, at.load3(&block.pose.position));
                    at.store_where(at.mask(in_use), &mut block.pose.position.0[1], height);
                }
            });
        });
    }
}

/// Returns a bitmask of the lanes that had nothing to follow.
#[inline(always)]
fn step_block<L: Lanes>(
    lanes: L,
    block: &mut CameraBlock,
    subjects: &PoseRows,
    limits: StepLimits<'_>,
    members: &BlockCameras<'_>,
    occluders: &Occluders<'_>,
    stack: &mut SearchStack,
) -> u32 {
    let mut alone = 0;
    let mut directs = false;
    for at in Group::all(lanes) {
        directs |= at.load(&block.mode).has_flag(mode::DIRECTED).any();
    }
    if !directs {
        apart!(
            lanes,
            for at in Group::all(lanes) {
                alone |= kernel::step::<L, false>(at, block, subjects, limits);
            }
        );
        return alone;
    }
    lanes.prefetch(Some(&block.direction));
    apart!(
        lanes,
        for at in Group::all(lanes) {
            alone |= kernel::step::<L, true>(at, block, subjects, limits);
        }
    );
    apart!(lanes, avoid(lanes, block, members, occluders, limits.duration, stack));
    for at in Group::all(lanes) {
        direction::show(at, block);
    }
    alone
}

impl Rig {
    fn lens(&self) -> Lens {
        let Camera { fov_degrees, near, far, .. } = self.camera;
        Lens { fov_degrees, near, far }
    }

    /// Puts a camera's subject in its lane: its target's pose, now or delayed, or the point that it
    /// watches.
    #[inline(always)]
    fn observe(
        &mut self,
        link: &TargetLink,
        pose: Option<&Pose>,
        time: f64,
        subjects: &mut PoseRows,
        lane: usize,
    ) {
        match link.has_own_subject {
            true => subjects.set(lane, self.own_subject(pose, time).as_ref()),
            false => subjects.set(lane, pose),
        }
    }

    fn own_subject(&mut self, target: Option<&Pose>, time: f64) -> Option<Pose> {
        let delayed = || {
            Some(self.history.delay(
                time,
                *target.filter(|pose| pose.is_usable())?,
                self.camera.delay,
            ))
        };
        self.camera.watched_point().map(Pose::at).or_else(delayed)
    }
}
