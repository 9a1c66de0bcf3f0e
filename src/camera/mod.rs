//! Follow cameras.
//!
//! A `view` gives a goal and a facing, and a `law` moves the camera toward that goal; `kernel` runs both,
//! with the extras of `direction` and `orbit`. The `output` stage then makes the pose that is shown, within
//! the camera's `limits`, and never feeds back into the law. `step` has the order of all that.

mod block;
mod changes;
mod direction;
mod history;
mod kernel;
mod law;
mod limits;
mod orbit;
mod output;
#[cfg(feature = "save")]
mod records;
mod rotation;
mod settings;
mod step;
mod view;

use std::collections::BTreeSet;

use glam::Vec3;
use hecs::Entity;

use crate::collision::IndexIdentity;
use crate::definition::Camera;
use crate::lanes::V3;
use crate::pose::{Movement, Pose};
use crate::state::{Interner, state};
use crate::store::Store;
use crate::tasks::Inbox;
use block::{CameraBlock, Link, mode};
use history::History;
#[cfg(feature = "scene")]
pub(crate) use history::history_capacity;
pub(crate) use kernel::Restart;
use law::RecentSteps;
pub(crate) use limits::StepLimits;
use orbit::ManualOrbit;
use output::blend::Blend;
pub(crate) use output::mix::Lens;
use output::shake::Jolts;
pub(crate) use output::sightline::Occluders;
use settings::{OwnColumns, WholeSettings};

/// What is a camera's own, and is seldom read.
pub(crate) struct Rig {
    /// Rises with each camera that is added.
    pub serial: u64,
    /// The target of its settings, which stays when that is lost.
    pub given_target: Option<Entity>,
    /// How the camera was last restarted.
    pub restart: Restart,
    /// Whether it has ever taken part in a blend.
    has_been_shown: bool,
    history: Option<Box<History>>,
    blend: Option<Box<Blend>>,
    orbit: Option<Box<ManualOrbit>>,
    whole_settings: WholeSettings,
}

state!(Rig { given_target, has_been_shown, history, blend, orbit, whole_settings } unhashed { serial, restart });

#[derive(Default)]
pub(crate) struct Cameras {
    pub store: Store<CameraBlock, Link, Rig>,
    /// The slots of cameras whose target had no usable pose in the last step.
    pub without_subject: Inbox<usize>,
    pub added: u64,
    /// The cameras whose goals restart as the next step begins.
    pub fresh: Vec<Entity>,
    pub jolts: Jolts,
    /// Until some camera has had shake or avoidance, jolts need not be kept, nor solids gathered.
    pub has_had_shake: bool,
    pub has_had_avoid: bool,
    /// False only if no camera has a blend or a held orbit.
    may_have_rigs: bool,
    /// The duration of the last step that had one.
    last_step: f32,
    recent_steps: RecentSteps,
    /// Pairs of an entity and a camera that depends on it, some of them stale. The set is built when an
    /// entity first jumps.
    followers: Option<BTreeSet<(Entity, Entity)>>,
    /// The index of still solids that the blocks' lists of nearby ones refer to.
    nearby_are_from: IndexIdentity,
    settings: Interner<Camera>,
    /// One for each block.
    own_columns: Vec<OwnColumns>,
    slots: Vec<usize>,
}

state!(Cameras { added, last_step, recent_steps, jolts, has_had_shake, store }
    unhashed { fresh, has_had_avoid, may_have_rigs, followers, nearby_are_from }
    scratch { without_subject, settings, own_columns, slots });

impl Cameras {
    /// A copy of a camera's settings.
    pub fn settings(&self, slot: usize) -> Camera {
        Camera {
            target: self.store.cold[slot].given_target,
            ..Camera::clone(&self.store.hot[slot].settings)
        }
    }

    /// A camera's settings, which it then keeps a copy of until they change.
    pub fn whole_settings(&self, slot: usize) -> &Camera {
        self.store.cold[slot].whole_settings.0.get_or_init(|| Box::new(self.settings(slot)))
    }

    /// The entity that a camera follows, and those that its blend depends on.
    fn dependencies(&self, slot: usize) -> impl Iterator<Item = Entity> + use<> {
        let of_blend = self.store.cold[slot].blend.as_deref().map(Blend::dependencies);
        self.store.hot[slot].target.into_iter().chain(of_blend.into_iter().flatten())
    }

    fn note_dependencies(&mut self, slot: usize) {
        self.followers.take_if(|pairs| pairs.len() > 5 * self.store.len());
        let camera = self.store.owners()[slot];
        let dependencies = self.dependencies(slot);
        if let Some(pairs) = &mut self.followers {
            pairs.extend(dependencies.map(|entity| (entity, camera)));
        }
    }

    /// The cameras that follow an entity, or whose blends depend on it.
    pub fn followers(&mut self, entity: Entity) -> Vec<Entity> {
        let pairs = self.followers.take().unwrap_or_else(|| {
            let cameras = self.store.owners().iter().enumerate();
            cameras
                .flat_map(|(slot, &camera)| {
                    self.dependencies(slot).map(move |entity| (entity, camera))
                })
                .collect()
        });
        let is_of_entity = |pair: &&(Entity, Entity)| pair.0 == entity;
        let before = pairs.range(..(entity, entity)).rev().take_while(is_of_entity);
        let after = pairs.range((entity, entity)..).take_while(is_of_entity);
        let still_depends = |&camera: &Entity| {
            self.store
                .slot(camera)
                .is_some_and(|slot| self.dependencies(slot).any(|other| other == entity))
        };
        let cameras =
            before.chain(after).map(|&(_, camera)| camera).filter(still_depends).collect();
        self.followers = Some(pairs);
        cameras
    }

    /// Orders slots from the oldest camera on.
    pub fn sort_slots(&self, slots: &mut [usize]) {
        slots.sort_unstable_by_key(|&slot| self.store.cold[slot].serial);
    }

    pub fn is_blending(&self, slot: usize) -> bool {
        self.store.cold[slot].blend.is_some()
    }

    /// Makes cameras follow their lost targets again, where those exist once more.
    pub fn find_lost_targets(&mut self, exists: impl Fn(Entity) -> bool) {
        let all = self.store.hot.iter_mut().zip(&self.store.cold);
        for (link, rig) in all.filter(|(link, _)| link.target.is_none()) {
            link.target = rig.given_target.filter(|&target| exists(target));
            self.followers.take_if(|_| link.target.is_some());
        }
    }

    /// The samples that all trail cameras hold.
    pub fn history_len(&self) -> usize {
        self.store
            .cold
            .iter()
            .flat_map(|rig| &rig.history)
            .map(|history| history.samples.len())
            .sum()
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

    /// The velocity of a camera's law or, in a blend or a held orbit, of the pose that it shows.
    pub fn velocity(&self, slot: usize) -> Vec3 {
        let (block, lane) = self.store.lane(slot);
        let Movement { from, to } = self.movement(slot);
        match block.has(lane, mode::BLENDING | mode::MANUAL) {
            true => (to.position - from.position) / self.last_step.max(1e-9),
            false => block.velocity.get(lane),
        }
    }

    /// About how far from its midpoint a camera's line of sight can touch a solid.
    pub fn typical_reach(&self, slot: usize) -> f32 {
        let (CameraBlock { direction, .. }, lane) = self.store.lane(slot);
        let line = V3::from(direction.law_pose.position.get(lane) - direction.sighted.get(lane));
        0.55 * line.length() + self.store.hot[slot].settings.avoid.unwrap_or(0.0)
    }
}

impl Rig {
    fn new(serial: u64, given_target: Option<Entity>, restart: Restart) -> Self {
        let whole_settings = WholeSettings::default();
        Self {
            serial,
            given_target,
            restart,
            has_been_shown: false,
            history: None,
            blend: None,
            orbit: None,
            whole_settings,
        }
    }

    /// The subject of a camera that follows a delayed pose or watches a point. It also notes the point that
    /// the camera must see, which is not delayed.
    fn own_subject(
        &mut self,
        block: &mut CameraBlock,
        lane: usize,
        settings: &Camera,
        target: Option<&Pose>,
        time: f64,
    ) -> Option<Pose> {
        let watched = settings.watched_point().map(Pose::at);
        let present = watched.or(target.copied().filter(Pose::is_usable))?;
        if block.has(lane, mode::DIRECTED) {
            block.direction.sighted.set(lane, present.position);
        }
        watched.or_else(|| {
            Some(self.history.get_or_insert_default().delay(time, present, settings.delay))
        })
    }
}
