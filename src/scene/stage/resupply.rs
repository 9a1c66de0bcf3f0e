//! Keeping torpedoes in flight: those that a scene replaces, or a held number.

use glam::Vec3;
use hecs::Entity;

use crate::definition::Torpedo;
use crate::error::Result;
use crate::event::EventKind;
use crate::limits::MAX_SPEED;
use crate::pose::Pose;
use crate::random::{combine, restagger};
use crate::scene::group::{EntityGroup, InitialMotion, Placement, Salvo, Template, within_range};
use crate::sim::Sim;
use crate::state::state;

/// In metres each way: the space around its submarine for one extra torpedo of a held count.
const ROOM_FOR_ONE: Vec3 = Vec3::new(13.0, 2.0, 13.0);

/// How `count` extra torpedoes fan out from each submarine. The volume grows with the count, so that
/// a few leave the hull, and thousands fill the water round it on every heading.
fn fan(count: usize) -> Placement {
    let size = libm::cbrtf(count as f32).floor();
    let heading_spread = (0.9 * size).min(std::f32::consts::PI);
    Placement { spacing: Vec3::ZERO, scatter: ROOM_FOR_ONE * (size - 0.8), heading_spread }
}

/// One torpedo of a salvo, in the group at `index`.
pub(super) struct SalvoCopy<'a> {
    pub group: &'a EntityGroup,
    pub salvo: &'a Salvo,
    pub index: usize,
    pub copy: usize,
    pub target: Option<Entity>,
}

/// Which copy of which group a torpedo is.
#[derive(Clone, Copy)]
pub(super) struct SalvoMember {
    pub torpedo: Entity,
    pub group: u32,
    pub copy: u32,
}

state!(SalvoMember { torpedo, group, copy });

#[derive(Default)]
pub(super) struct Resupply {
    pub seed: u64,
    pub has_trails: bool,
    /// The submarines that supply a held count, in a scene with no torpedoes of its own.
    pub submarines: Vec<Entity>,
    pub launched: u64,
    /// Indexed by entity id.
    pub origins: Vec<Option<SalvoMember>>,
    pub ended: Vec<SalvoMember>,
}

state!(Resupply { seed, has_trails, submarines, launched, origins } scratch { ended });

impl Resupply {
    /// Launches one of a salvo. With `is_under_way`, part of its life has already passed.
    pub fn launch(
        &mut self,
        sim: &mut Sim,
        SalvoCopy { group, salvo, index, copy, target }: SalvoCopy<'_>,
        is_under_way: bool,
    ) -> Result<Entity> {
        let target = target.filter(|&target| sim.pose(target).is_some_and(|pose| pose.is_usable()));
        let Salvo { torpedo, sight_offset, .. } = salvo;
        let motion = InitialMotion { pose: torpedo.pose, velocity: torpedo.velocity };
        let InitialMotion { pose, velocity } =
            group.placement.place(motion, copy, self.next_key()).in_coordinates_of(sim);
        let sight = Pose { position: within_range(pose.transform_point(*sight_offset)), ..pose };
        let age =
            if is_under_way { torpedo.lifetime * restagger(self.launched) } else { torpedo.age };
        let torpedo = self.start(
            sim,
            Torpedo { target, ..torpedo.clone() }
                .pose(pose)
                .velocity(velocity)
                .sight(sight)
                .age(age),
        )?;
        self.note(SalvoMember { torpedo, group: index as u32, copy: copy as u32 });
        Ok(torpedo)
    }

    pub fn note(&mut self, member: SalvoMember) {
        let id = member.torpedo.id() as usize;
        if self.origins.len() <= id {
            self.origins.resize(id + 1, None);
        }
        self.origins[id] = Some(member);
    }

    fn next_key(&mut self) -> u64 {
        self.launched += 1;
        combine(self.seed ^ 0x746f_7270, self.launched)
    }

    fn start(&self, sim: &mut Sim, mut torpedo: Torpedo) -> Result<Entity> {
        torpedo.trail = if self.has_trails { torpedo.trail } else { None };
        sim.launch(torpedo)
    }

    /// Replaces the torpedoes of salvos that ended in the last step.
    pub fn replace_ended(
        &mut self,
        sim: &mut Sim,
        groups: &[EntityGroup],
        members: &mut [Vec<Entity>],
        is_held: bool,
    ) -> Result<()> {
        if self.origins.is_empty() {
            return Ok(());
        }
        let mut ended = std::mem::take(&mut self.ended);
        ended.reserve(256);
        ended.extend(sim.events().iter().filter_map(|event| {
            match event.kind {
                EventKind::Hit { torpedo, .. }
                | EventKind::Dud { torpedo, .. }
                | EventKind::Grounded { torpedo, .. }
                | EventKind::Expired { torpedo, .. } => self
                    .origins
                    .get(torpedo.id() as usize)
                    .copied()?
                    .filter(|origin| origin.torpedo == torpedo),
                _ => None,
            }
        }));
        for SalvoMember { group: index, copy, .. } in ended.drain(..) {
            let index = index as usize;
            let copy = copy as usize;
            let link = groups.get(index).and_then(|group| group.link);
            let linked = link.map_or(&[][..], |link| link.among(&members[link.group]));
            let target = linked.get(copy % linked.len().max(1)).copied();
            if let Some(member) = members.get_mut(index).and_then(|members| members.get_mut(copy))
                && let group @ EntityGroup { kind: Template::Torpedo(salvo), .. } = &groups[index]
                && (salvo.replace || is_held)
            {
                *member =
                    self.launch(sim, SalvoCopy { group, salvo, index, copy, target }, false)?;
            }
        }
        self.ended = ended;
        Ok(())
    }

    /// Has the submarines launch in turn until `count` are in flight.
    pub fn top_up(&mut self, sim: &mut Sim, count: usize, is_under_way: bool) -> Result<()> {
        while sim.torpedo_count() < count && !self.submarines.is_empty() {
            let key = self.next_key();
            let turn = (self.launched % self.submarines.len() as u64) as usize;
            let fan = fan(count.div_ceil(self.submarines.len()));
            let local = fan.place(InitialMotion::at_rest(Pose::at([0.0, -1.2, 0.0])), 0, key).pose;
            let Some(mut torpedo) = sim.spare_torpedo(self.submarines[turn], &local) else {
                self.submarines.swap_remove(turn);
                continue;
            };
            // Level, so that a climbing submarine does not send a whole fan out of the water.
            let level = torpedo.pose.facing(torpedo.pose.forward.with_y(0.0), Vec3::Y);
            torpedo.pose = if level.is_usable() { level } else { torpedo.pose };
            if is_under_way {
                torpedo.age = torpedo.lifetime * restagger(self.launched);
                let speed = (torpedo.thrust * torpedo.age).min(torpedo.max_speed);
                torpedo.velocity = torpedo.pose.forward * (0.999 * speed);
                torpedo.pose.position += torpedo.velocity * (0.7 * torpedo.age);
            }
            torpedo.pose.position = within_range(reflect_into_water(sim, torpedo.pose.position));
            torpedo.velocity =
                torpedo.velocity.clamp(Vec3::splat(-MAX_SPEED), Vec3::splat(MAX_SPEED));
            let sight = torpedo.pose;
            self.start(sim, torpedo.sight(sight))?;
        }
        Ok(())
    }
}

/// Reflects a point that is under the ground or over the surface back between them.
fn reflect_into_water(sim: &Sim, place: Vec3) -> Vec3 {
    let on_terrain = sim.terrain().map_or(f32::MIN, |terrain| terrain.height_at(place.x, place.z));
    let floor = sim.water().floor().max(on_terrain);
    let ceiling = sim.water().ceiling();
    let height = if place.y < floor { 2.0 * floor - place.y } else { place.y };
    let height = if height > ceiling { 2.0 * ceiling - height } else { height };
    place.with_y(height.max(floor))
}
