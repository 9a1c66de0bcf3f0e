//! A scene that is running.

use std::fmt;

use glam::Vec3;
use hecs::Entity;

use super::action::Deed;
use super::armoury::Armoury;
use super::census::armed;
use super::group::{Count, Group, Kind, Pilot, split_copy, stand_apart};
use super::load::Load;
use super::plan::Scene;
use crate::definition::{Camera, View};
use crate::error::{Result, check_range};
use crate::limits::{MAX_BUBBLES, MAX_STEP};
use crate::random::{combine, stagger};
use crate::sim::Sim;

/// An action is due at a step that starts within this many seconds before its time.
const PUNCTUALITY: f64 = 1e-6;

/// A running [`Scene`]: its simulation, its names, and the actions still to come.
pub struct Stage {
    sim: Sim,
    scene: Scene,
    load: Load,
    /// The copies of each group. They stay listed when they are despawned.
    members: Vec<Vec<Entity>>,
    next_action: usize,
    armoury: Armoury,
}

impl fmt::Debug for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stage")
            .field("sim", &self.sim)
            .field("load", &self.load)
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
        let (mut builder, mut armoury) = (scene.builder.clone(), Armoury::default());
        builder.seed = load.seed.unwrap_or(builder.seed);
        armoury.seed = builder.seed;
        if load.or(scene.load).bubbles.is_some() {
            builder.max_bubbles = MAX_BUBBLES;
        }
        let members = vec![Vec::new(); scene.groups.len()];
        let mut stage = Self {
            sim: builder.build()?,
            scene: scene.clone(),
            load,
            members,
            next_action: 0,
            armoury,
        };
        stage.set_load(load).map(|()| stage)
    }

    /// The counts that are being held.
    pub fn load(&self) -> Load {
        self.load
    }

    /// Changes the held counts while running. Torpedoes and cameras come and go at once, and
    /// bubbles within a lifetime. The seed stays, a submarine that began at 0 bubbles has no wake,
    /// and a stage that began with no held bubbles keeps its `max_bubbles`.
    pub fn set_load(&mut self, load: Load) -> Result<()> {
        let census = self.scene.census(load)?;
        self.load = load.or(self.scene.load);
        self.armoury.has_trails = self.load.bubbles != Some(0);
        self.sim.hold_bubbles(self.load.bubbles)?;
        self.sim.set_auto_fire(self.load.torpedoes.is_none());
        for position in 0..self.scene.order.len() {
            let index = self.scene.order[position];
            self.resize(index, census.copies[index])?;
        }
        let groups = self.scene.groups.iter().zip(&self.members);
        let has_salvos =
            self.scene.groups.iter().any(|group| matches!(group.kind, Kind::Torpedo(_)));
        let suppliers = groups.filter(|(group, _)| !has_salvos && armed(group).is_some());
        self.armoury.submarines = suppliers.flat_map(|(_, members)| members).copied().collect();
        if let Some(count) = self.load.torpedoes.filter(|_| !has_salvos) {
            let surplus: Vec<Entity> =
                self.sim.torpedoes().skip(count).map(|torpedo| torpedo.entity).collect();
            surplus.into_iter().try_for_each(|torpedo| self.sim.despawn(torpedo))?;
            self.armoury.top_up(&mut self.sim, count, true)?;
        }
        Ok(())
    }

    fn resize(&mut self, index: usize, count: usize) -> Result<()> {
        let kept = count.min(self.members[index].len());
        for entity in self.members[index].drain(kept..).rev() {
            if self.sim.world().contains(entity) {
                self.sim.despawn(entity)?;
            }
        }
        for copy in kept..count {
            let entity = self.make(index, copy, count)?;
            self.members[index].push(entity);
        }
        Ok(())
    }

    /// Makes one of the `count` copies of a group, unless what it would ride on is gone.
    fn make(&mut self, index: usize, copy: usize, count: usize) -> Result<Entity> {
        let (sim, group) = (&mut self.sim, &self.scene.groups[index]);
        let key = combine(combine(self.armoury.seed, index as u64), copy as u64);
        let linked = group.link.map_or(&[][..], |link| link.among(&self.members[link.group]));
        let each = (count / linked.len().max(1)).max(1);
        let exists = |entity: &&Entity| sim.world().contains(**entity);
        let parent = linked.get(copy / each).filter(exists).copied();
        let target = linked.get(copy % linked.len().max(1)).filter(exists).copied();
        match (&group.kind, parent) {
            (Kind::Body(body), None) if group.link.is_none() => {
                let (pose, velocity) = group.placement.place((body.pose, body.velocity), copy, key);
                sim.add_body(body.clone().pose(pose).velocity(velocity))
            }
            (Kind::Body(_) | Kind::Emitter(_), None) => Ok(Entity::DANGLING),
            (Kind::Body(body), Some(parent)) => {
                let (local, _) = group.placement.place((body.pose, Vec3::ZERO), copy % each, key);
                let entity = sim.add_body(body.clone())?;
                sim.attach(entity, parent, local).map(|()| entity)
            }
            (Kind::Emitter(emitter), Some(parent)) => {
                let phase = (emitter.phase + stagger(copy as u64)).fract();
                sim.add_emitter(
                    parent,
                    emitter.as_ref().clone().phase(if copy == 0 { emitter.phase } else { phase }),
                )
            }
            (Kind::Submarine(submarine, _), _) => {
                let (pose, _) = group.placement.place((submarine.pose, Vec3::ZERO), copy, key);
                let mut submarine = submarine.as_ref().clone().pose(pose);
                if !self.armoury.has_trails {
                    (submarine.wake, submarine.torpedo.trail) = (None, None);
                }
                sim.add_submarine(submarine)
            }
            (Kind::Torpedo(salvo), _) => {
                let is_under_way = salvo.replace || self.load.torpedoes.is_some();
                self.armoury.launch(sim, (group, salvo), (index, copy), is_under_way)
            }
            (Kind::Camera(camera), _) => {
                let view = if target.is_some() { camera.view } else { View::Fixed };
                let camera = Camera { target, view, ..camera.as_ref().clone() };
                let is_extra = matches!(group.count, Count::Exactly(written) if copy >= written.max(linked.len()));
                sim.add_camera(if is_extra { stand_apart(camera, key) } else { camera })
            }
        }
    }

    /// Runs the actions that are due, steps the simulation, and replaces the torpedoes that ended.
    pub fn step(&mut self, seconds: impl Into<f64>) -> Result<()> {
        let seconds = seconds.into();
        check_range("seconds", seconds, 0.0, MAX_STEP)?;
        let held = self.load.torpedoes;
        let now = self.sim.time() + PUNCTUALITY;
        while let Some(action) =
            self.scene.actions.get(self.next_action).filter(|action| action.at <= now)
        {
            self.next_action += 1;
            let entities = action.on.map_or(&[][..], |on| on.among(&self.members[on.group]));
            if held.is_none() || !matches!(action.deed, Deed::Fire) {
                action.deed.carry_out(&mut self.sim, entities)?;
            }
        }
        let stepped = self.sim.step(seconds);
        self.armoury.replace_ended(
            &mut self.sim,
            &self.scene.groups,
            &mut self.members,
            held.is_some(),
        )?;
        self.armoury.top_up(&mut self.sim, held.unwrap_or(0), false)?;
        stepped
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
            self.members[index].get(copy).copied()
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
        let is_player = |group: &Group| {
            matches!(group.kind, Kind::Submarine(_, Pilot::Player))
                && group.count != Count::Exactly(0)
        };
        self.groups().find(|(group, _)| is_player(group))?.1.first().copied()
    }

    /// The scene's first camera that still exists.
    pub fn main_camera(&self) -> Option<Entity> {
        let cameras = self.groups().filter(|(group, _)| matches!(group.kind, Kind::Camera(_)));
        cameras
            .flat_map(|(_, members)| members)
            .copied()
            .find(|&camera| self.sim.camera(camera).is_some())
    }

    fn groups(&self) -> impl Iterator<Item = (&Group, &Vec<Entity>)> {
        self.scene.groups.iter().zip(&self.members)
    }
}
