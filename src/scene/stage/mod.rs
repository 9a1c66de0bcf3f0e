//! A scene that is running.

mod resupply;
#[cfg(feature = "save")]
mod saved;
pub(super) mod snapshot;

use std::fmt;
use std::sync::Arc;

use glam::{DVec3, Vec3};
use hecs::Entity;

use super::action::Operation;
use super::group::{
    Count, EntityGroup, InitialMotion, Pilot, Template, shifted, split_copy, vary_placement,
};
use super::load::Load;
use super::plan::Scene;
use super::totals::armed;
use crate::definition::{Camera, View};
use crate::error::{Result, check_range};
use crate::limits::{MAX_BUBBLES, MAX_STEP};
use crate::random::{combine, stagger};
use crate::sim::Sim;
use crate::state::state;
use resupply::{Resupply, SalvoCopy};

/// An action is due at a step that starts within this many seconds before its time.
const TIME_TOLERANCE: f64 = 1e-6;

/// A running [`Scene`]: its simulation, its names, and the actions still to come.
///
/// Needs the feature `scene`.
pub struct Stage {
    pub(crate) sim: Sim,
    pub(crate) scene: Arc<Scene>,
    pub(crate) progress: Progress,
}

/// How far a scene has got.
#[derive(Default)]
pub(crate) struct Progress {
    pub load: Load,
    /// The copies of each group. They stay listed when they are despawned.
    pub members: Vec<Vec<Entity>>,
    pub next_action: usize,
    pub steps: u64,
    resupply: Resupply,
}

state!(Progress { load, members, next_action, steps, resupply });

impl fmt::Debug for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stage")
            .field("sim", &self.sim)
            .field("load", &self.progress.load)
            .finish_non_exhaustive()
    }
}

impl Stage {
    /// Sets a scene up at time 0, in empty water.
    ///
    /// # Errors
    ///
    /// If the load passes a limit, or asks for something that the scene has no source of.
    pub fn new(scene: &Scene, load: Load) -> Result<Self> {
        let mut builder = scene.builder.clone();
        let mut resupply = Resupply::default();
        builder.seed = load.seed.unwrap_or(builder.seed);
        resupply.seed = builder.seed;
        if load.or(scene.load).bubbles.is_some() {
            builder.max_bubbles = MAX_BUBBLES;
        }
        let members = vec![Vec::new(); scene.groups.len()];
        let progress = Progress { load, members, next_action: 0, steps: 0, resupply };
        let mut stage = Self { sim: builder.build()?, scene: Arc::new(scene.clone()), progress };
        let seed = stage.progress.resupply.seed;
        stage.sim.set_terrain(scene.terrain.as_ref().map(|plan| plan.build(seed)).transpose()?)?;
        stage.sim.add_effects(&scene.effects)?;
        stage.set_load(load).map(|()| stage)
    }

    /// The counts that are being held.
    pub fn load(&self) -> Load {
        self.progress.load
    }

    /// Changes the held counts while running. Torpedoes and cameras come and go at once, and
    /// bubbles within a lifetime. The seed stays, a submarine that began at 0 bubbles has no wake,
    /// and a stage that began with no held bubbles keeps its `max_bubbles`.
    pub fn set_load(&mut self, load: Load) -> Result<()> {
        let totals = self.scene.totals(load)?;
        self.progress.load = load.or(self.scene.load);
        self.progress.resupply.has_trails = self.progress.load.bubbles != Some(0);
        self.sim.hold_bubbles(self.progress.load.bubbles)?;
        self.sim.set_auto_fire(self.progress.load.torpedoes.is_none());
        for position in 0..self.scene.order.len() {
            let index = self.scene.order[position];
            self.resize(index, totals.copies[index])?;
        }
        let groups = self.scene.groups.iter().zip(&self.progress.members);
        let has_salvos =
            self.scene.groups.iter().any(|group| matches!(group.kind, Template::Torpedo(_)));
        let suppliers = groups.filter(|(group, _)| !has_salvos && armed(group).is_some());
        self.progress.resupply.submarines =
            suppliers.flat_map(|(_, members)| members).copied().collect();
        if !has_salvos && let Some(count) = self.progress.load.torpedoes {
            let surplus: Vec<Entity> =
                self.sim.torpedoes().skip(count).map(|torpedo| torpedo.entity).collect();
            surplus.into_iter().try_for_each(|torpedo| self.sim.despawn(torpedo))?;
            self.progress.resupply.top_up(&mut self.sim, count, true)?;
        }
        self.refill_held_groups()
    }

    /// Recreates the torpedoes and cameras of a held count that are gone, for whatever reason.
    fn refill_held_groups(&mut self) -> Result<()> {
        let is_short = |held: Option<usize>, count: usize| held.is_some_and(|held| count < held);
        let lacks_torpedoes = is_short(self.progress.load.torpedoes, self.sim.torpedo_count());
        let lacks_cameras = is_short(self.progress.load.cameras, self.sim.camera_count());
        for index in (0..self.scene.groups.len()).take_while(|_| lacks_torpedoes || lacks_cameras) {
            let count = match self.scene.groups[index].kind {
                Template::Torpedo(_) if lacks_torpedoes => self.progress.members[index].len(),
                Template::Camera(_) if lacks_cameras => self.progress.members[index].len(),
                _ => 0,
            };
            for copy in 0..count {
                if !self.sim.contains(self.progress.members[index][copy]) {
                    self.progress.members[index][copy] = self.make(index, copy, count)?;
                }
            }
        }
        Ok(())
    }

    fn resize(&mut self, index: usize, count: usize) -> Result<()> {
        let kept = count.min(self.progress.members[index].len());
        for entity in self.progress.members[index].drain(kept..).rev() {
            if self.sim.contains(entity) {
                self.sim.despawn(entity)?;
            }
        }
        for copy in kept..count {
            let entity = self.make(index, copy, count)?;
            self.progress.members[index].push(entity);
        }
        Ok(())
    }

    /// Makes one of the `count` copies of a group, unless what it would ride on is gone.
    fn make(&mut self, index: usize, copy: usize, count: usize) -> Result<Entity> {
        let sim = &mut self.sim;
        let group = &self.scene.groups[index];
        let key = combine(combine(self.progress.resupply.seed, index as u64), copy as u64);
        let linked =
            group.link.map_or(&[][..], |link| link.among(&self.progress.members[link.group]));
        let each = (count / linked.len().max(1)).max(1);
        let exists = |entity: &&Entity| sim.contains(**entity);
        let parent = linked.get(copy / each).filter(exists).copied();
        let target = linked.get(copy % linked.len().max(1)).filter(exists).copied();
        match (&group.kind, parent) {
            (Template::Body(body), None) if group.link.is_none() => {
                let motion = InitialMotion { pose: body.pose, velocity: body.velocity };
                let InitialMotion { pose, velocity } =
                    group.placement.place(motion, copy, key).in_coordinates_of(sim);
                sim.add_body(body.clone().pose(pose).velocity(velocity))
            }
            (Template::Body(_) | Template::Emitter(_) | Template::Field(_), None) => {
                Ok(Entity::DANGLING)
            }
            (Template::Field(field), Some(parent)) => sim.add_field(parent, field.clone()),
            (Template::Body(body), Some(parent)) => {
                let local =
                    group.placement.place(InitialMotion::at_rest(body.pose), copy % each, key).pose;
                let entity = sim.add_body(body.clone())?;
                sim.attach(entity, parent, local).map(|()| entity)
            }
            (Template::Emitter(emitter), Some(parent)) => {
                let phase = (emitter.phase + stagger(copy as u64)).fract();
                sim.add_emitter(
                    parent,
                    emitter.as_ref().clone().phase(if copy == 0 { emitter.phase } else { phase }),
                )
            }
            (Template::Submarine(submarine, _), _) => {
                let motion =
                    group.placement.place(InitialMotion::at_rest(submarine.pose), copy, key);
                let pose = motion.in_coordinates_of(sim).pose;
                let mut submarine = submarine.as_ref().clone().pose(pose);
                if !self.progress.resupply.has_trails {
                    submarine.wake = None;
                    submarine.torpedo.trail = None;
                }
                sim.add_submarine(submarine)
            }
            (Template::Torpedo(salvo), _) => {
                let is_under_way = salvo.replace || self.progress.load.torpedoes.is_some();
                self.progress.resupply.launch(
                    sim,
                    SalvoCopy { group, salvo, index, copy, target },
                    is_under_way,
                )
            }
            (Template::Camera(camera), _) => {
                let view = if target.is_some() { camera.view } else { View::Fixed };
                // A fixed camera with no position stands at the file's origin, which may have been
                // shifted since.
                let is_moved = view == View::Fixed && sim.origin() != DVec3::ZERO;
                let position = camera.position.or(is_moved.then_some(Vec3::ZERO));
                let position = position.map(|position| shifted(position, sim));
                let bounds = camera.bounds.map(|(min, max)| (shifted(min, sim), shifted(max, sim)));
                // With no target, `look_at` is a point in the world. With a target that is gone, it
                // is dropped.
                let look_at = match group.link {
                    None => camera.look_at.map(|point| shifted(point, sim)),
                    Some(_) => camera.look_at.filter(|_| target.is_some()),
                };
                let camera =
                    Camera { target, view, position, bounds, look_at, ..camera.as_ref().clone() };
                let is_extra = matches!(group.count, Count::Exactly(written) if copy >= written.max(linked.len()));
                sim.add_camera(if is_extra { vary_placement(camera, key) } else { camera })
            }
        }
    }

    /// Runs the actions that are due, steps the simulation, and replaces the torpedoes that ended.
    pub fn step(&mut self, seconds: impl Into<f64>) -> Result<()> {
        let seconds = seconds.into();
        check_range("seconds", seconds, 0.0, MAX_STEP)?;
        let held = self.progress.load.torpedoes;
        let now = self.sim.time() + TIME_TOLERANCE;
        while let Some(action) =
            self.scene.actions.get(self.progress.next_action).filter(|action| action.at <= now)
        {
            self.progress.next_action += 1;
            let [entities, others] = [action.on, action.other].map(|named| {
                named.map_or(&[][..], |named| named.among(&self.progress.members[named.group]))
            });
            let is_held_back = held.is_some() && matches!(action.operation, Operation::Fire);
            let is_repeat = self.sim.is_replaying() && action.operation.is_visual_setting();
            if !is_held_back && !is_repeat {
                Operation::apply(action, &mut self.sim, entities, others)?;
            }
        }
        let stepped = self.sim.step(seconds);
        self.progress.steps += 1;
        self.progress.resupply.replace_ended(
            &mut self.sim,
            &self.scene.groups,
            &mut self.progress.members,
            held.is_some(),
        )?;
        self.progress.resupply.top_up(&mut self.sim, held.unwrap_or(0), false)?;
        self.refill_held_groups()?;
        stepped
    }

    /// The steps that it has taken since time 0.
    pub fn steps(&self) -> u64 {
        self.progress.steps
    }

    /// The simulation.
    pub fn sim(&self) -> &Sim {
        &self.sim
    }

    /// The simulation, to change. Step it through the stage, or the scene's actions do not run.
    pub fn sim_mut(&mut self) -> &mut Sim {
        &mut self.sim
    }

    /// The entity with this name in the file: the first of several copies, or the one in `name#3`.
    pub fn entity(&self, name: &str) -> Option<Entity> {
        let find = |(name, copy): (&str, usize)| {
            let index =
                self.scene.groups.iter().position(|group| group.name.as_deref() == Some(name))?;
            self.progress.members[index].get(copy).copied()
        };
        find((name, 0)).or_else(|| find(split_copy(name)?))
    }

    /// Everything that has a name, whether or not it still exists.
    pub fn names(&self) -> impl Iterator<Item = (String, Entity)> + '_ {
        self.groups().flat_map(|(group, members)| {
            members.iter().enumerate().map_while(move |(copy, &entity)| {
                Some((group.name_of(copy, members.len())?, entity))
            })
        })
    }

    /// The first submarine whose `pilot` is `player`.
    pub fn player(&self) -> Option<Entity> {
        let is_player = |group: &EntityGroup| {
            matches!(group.kind, Template::Submarine(_, Pilot::Player))
                && group.count != Count::Exactly(0)
        };
        self.groups().find(|(group, _)| is_player(group))?.1.first().copied()
    }

    /// The scene's first camera that still exists.
    pub fn main_camera(&self) -> Option<Entity> {
        let cameras = self.groups().filter(|(group, _)| matches!(group.kind, Template::Camera(_)));
        cameras
            .flat_map(|(_, members)| members)
            .copied()
            .find(|&camera| self.sim.camera_slot(camera).is_ok())
    }

    fn groups(&self) -> impl Iterator<Item = (&EntityGroup, &Vec<Entity>)> {
        self.scene.groups.iter().zip(&self.progress.members)
    }
}
