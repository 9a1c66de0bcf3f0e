//! A step of all cameras: the passes over their blocks.

use hecs::Entity;

use super::block::{CameraBlock, Direction, mode};
use super::output::avoid::Members;
use super::output::shake::Jolts;
use super::output::sightline::{Occluders, Sightline, Suspects};
use super::settings::FilledColumns;
use super::{Cameras, Rig, direction, kernel, law};
use crate::lanes::{
    BLOCK, Column, Column3, Float, Group, Lanes, Mask, Portable, V3, apart, dispatch, iter_set_bits,
};
use crate::pose::Pose;
use crate::store::{PoseRows, StoreParts};
use crate::tasks::{Chunked, Tasks};

const BLOCKS_PER_TASK: usize = 64;

impl Cameras {
    /// Steps every camera for the `seconds` that end at `time`, following the poses that the targets have
    /// then.
    pub fn step<'a>(
        &mut self,
        tasks: &Tasks,
        (time, seconds): (f64, f64),
        occluders: &Occluders<'_>,
        pose_of: impl Fn(Entity) -> Option<&'a Pose> + Sync,
    ) {
        if occluders.obstacles.still.identify(&mut self.nearby_are_from) {
            let directed = self.store.blocks.iter_mut().filter(|_| self.has_had_avoid);
            directed.for_each(|block| block.direction.nearby = bytemuck::Zeroable::zeroed());
        }
        self.jolts.prepare(time);
        self.own_columns.resize_with(self.store.blocks.len(), || None);
        let mut slots = std::mem::take(&mut self.slots);
        slots.reserve(if self.may_have_rigs { 64 } else { 0 });
        let has_manual = self.list_slots(mode::MANUAL, &mut slots);
        slots.drain(..).for_each(|slot| self.advance_orbit(slot, occluders.limits.duration));
        let has_blends = self.list_slots(mode::BLENDING, &mut slots);
        self.may_have_rigs = has_manual || has_blends;

        // Shake comes after the blends. With none, it is added while each block is still in the cache.
        let has_jolts = !self.jolts.live.is_empty();
        self.follow(tasks, time, occluders, has_jolts && !has_blends, &pose_of);
        let position_of = |entity| Some(pose_of(entity).filter(|pose| pose.is_usable())?.position);
        self.advance_blends(&mut slots, seconds, occluders, &position_of);
        if has_jolts && has_blends {
            self.shake_all(tasks, occluders);
        }
        self.slots = slots;
    }

    /// Lists the cameras that have a flag, and tells whether there are any.
    fn list_slots(&self, flag: u32, slots: &mut Vec<usize>) -> bool {
        for (index, block) in
            self.store.blocks.iter().enumerate().take_while(|_| self.may_have_rigs)
        {
            slots.extend(
                iter_set_bits(block.lanes_with(Portable, flag)).map(|lane| index * BLOCK + lane),
            );
        }
        !slots.is_empty()
    }

    fn follow<'a>(
        &mut self,
        tasks: &Tasks,
        time: f64,
        occluders: &Occluders<'_>,
        shakes: bool,
        pose_of: &(impl Fn(Entity) -> Option<&'a Pose> + Sync),
    ) {
        let h = occluders.limits.duration;
        let recent = self.recent_steps.add(h);
        let gains_for = Some([h, recent.shortest, recent.longest]);
        self.last_step = if h > 0.0 { h } else { self.last_step };
        let StoreParts { blocks, hot: links, cold: rigs, owners } = self.store.parts_mut();
        let (links, without_subject, jolts) = (&*links, &self.without_subject, &self.jolts);
        let items = ((blocks, &mut self.own_columns[..]), Chunked::<_, BLOCK>(rigs));
        tasks.for_each(items, BLOCKS_PER_TASK, |first, ((blocks, own_columns), Chunked(rigs))| {
            let links = links[first * BLOCK..].chunks(BLOCK).zip(rigs.chunks_mut(BLOCK));
            let items = (first..).zip(blocks).zip(own_columns).zip(links);
            let mut subjects = PoseRows::new();
            let mut common = FilledColumns::default();
            dispatch!(tasks.backend, lanes => for (((index, block), own), (links, rigs)) in items {
                if links.len() < BLOCK {
                    subjects = PoseRows::new();
                }
                for (lane, link) in (0..BLOCK).zip(links) {
                    // The next block's common columns are asked for bit by bit, as a CPU drops a burst.
                    lanes.prefetch_after(&*block, size_of::<CameraBlock>() + 2 * lane * size_of::<Column>());
                    lanes.prefetch_after(&*block, size_of::<CameraBlock>() + (2 * lane + 1) * size_of::<Column>());
                    subjects.set(lane, link.target.and_then(pose_of));
                }
                for lane in iter_set_bits(block.lanes_with(lanes, mode::OWN_SUBJECT)) {
                    let target = links[lane].target.and_then(pose_of);
                    subjects.set(lane, rigs[lane].own_subject(block, lane, &links[lane].settings, target, time).as_ref());
                }
                let filled = common.for_block(links, own);
                if std::mem::replace(&mut filled.gains_for, gains_for) != gains_for {
                    apart!(lanes, for at in Group::all(lanes) {
                        law::prepare(at, &mut filled.columns, h, recent);
                    });
                }
                let members = Members { cameras: &owners[index * BLOCK..], links, settings: &filled.columns, occluders };
                for lane in iter_set_bits(step_block(lanes, block, &subjects, &members)) {
                    if links.get(lane).is_some_and(|link| link.target.is_some()) {
                        without_subject.push(index * BLOCK + lane);
                    }
                }
                if shakes {
                    shake_block(lanes, block, rigs, &members, jolts);
                }
            });
        });
    }

    fn shake_all(&mut self, tasks: &Tasks, occluders: &Occluders<'_>) {
        let StoreParts { blocks, hot: links, cold: rigs, owners } = self.store.parts_mut();
        let (links, rigs, jolts) = (&*links, &*rigs, &self.jolts);
        tasks.for_each((blocks, &mut self.own_columns[..]), BLOCKS_PER_TASK, |first, (blocks, own_columns)| {
            let items = (first..).zip(blocks).zip(own_columns).zip(links[first * BLOCK..].chunks(BLOCK));
            let mut common = FilledColumns::default();
            dispatch!(tasks.backend, lanes => for (((index, block), own), links) in items {
                let settings = &common.for_block(links, own).columns;
                let members = Members { cameras: &owners[index * BLOCK..], links, settings, occluders };
                shake_block(lanes, block, &rigs[index * BLOCK..], &members, jolts);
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
    members: &Members<'_>,
) -> u32 {
    let limits = members.occluders.limits;
    let mut alone = 0;
    if !block.any_has(mode::DIRECTED) {
        apart!(
            lanes,
            for at in Group::all(lanes.whole()) {
                alone |= kernel::step::<_, false>(at, block, members.settings, subjects, limits);
            }
        );
        return alone;
    }
    apart!(lanes, {
        for at in Group::all(lanes.whole()) {
            alone |= kernel::step::<_, true>(at, block, members.settings, subjects, limits);
        }
        prefetch_next_direction(lanes, block, 0);
    });
    apart!(lanes, {
        members.avoid(lanes, block);
        prefetch_next_direction(lanes, block, 1);
        for at in Group::all(lanes) {
            direction::show(at, block, members.settings);
        }
        prefetch_next_direction(lanes, block, 2);
    });
    alone
}

/// Asks for one third of the next block's [`Direction`].
#[inline(always)]
fn prefetch_next_direction<L: Lanes>(lanes: L, block: &CameraBlock, third: usize) {
    const THIRD: usize = size_of::<Direction>() / size_of::<Column>() / 3 + 1;
    for column in third * THIRD..(third + 1) * THIRD {
        lanes.prefetch_after(
            &block.direction,
            size_of::<CameraBlock>() + column * size_of::<Column>(),
        );
    }
}

/// Moves what the cameras show by their shake, as far as their limits allow.
#[inline(always)]
fn shake_block<L: Lanes>(
    lanes: L,
    block: &mut CameraBlock,
    rigs: &[Rig],
    members: &Members<'_>,
    jolts: &Jolts,
) {
    if !block.any_has(mode::DIRECTED) {
        return;
    }
    let moves = jolts.shake(lanes, &block.pose.position, &block.direction.shake_gain);
    apart!(lanes, {
        let mut shaken = Column3::default();
        let mut moved = 0;
        for at in Group::all(lanes) {
            let position = at.load3(&block.pose.position);
            let is_moved = at.load3(&moves).magnitude().above(0.0);
            moved |= is_moved.to_bitmask() << at.first();
            let allowed =
                members.occluders.limits.confine(at, members.settings, position + at.load3(&moves));
            at.store3(&mut shaken, allowed.when(is_moved, position));
        }
        let blending = block.lanes_with(lanes, mode::BLENDING);
        let avoiding = moved & !blending & members.avoiding(lanes);
        if avoiding != 0 {
            let direction = &mut block.direction;
            let candidates = members.candidates(
                lanes,
                &mut direction.nearby,
                &direction.sighted,
                &shaken,
                avoiding,
            );
            for lane in iter_set_bits(candidates.any()) {
                let suspects = candidates.suspects(
                    lane,
                    &block.direction.nearby,
                    &members.occluders.obstacles.still,
                );
                keep_clear(
                    &members.sightline(block, lane),
                    suspects,
                    &block.pose.position,
                    &mut shaken,
                    lane,
                );
            }
        }
        for lane in iter_set_bits(moved & blending) {
            let blend = rigs[lane].blend.as_ref();
            let settings = &members.links[lane].settings;
            if let Some(line) = blend.and_then(|blend| {
                blend.sightline(members.cameras[lane], settings, members.occluders)
            }) {
                keep_clear(&line, Suspects::ALL, &block.pose.position, &mut shaken, lane);
            }
        }
        block.pose.position = shaken;
    });
}

/// Keeps a shaken camera's line clear. Where that would take it much further than the shake does, as past
/// the edge of a solid, the shake is left out.
#[inline(never)]
fn keep_clear(
    line: &Sightline<'_>,
    suspects: Suspects<'_>,
    steady: &Column3,
    shaken: &mut Column3,
    lane: usize,
) {
    let wanted = shaken.get(lane);
    let blockage = line.blockage(wanted, suspects);
    if blockage.pull > 0.0 || blockage.is_target_inside {
        let place = line.place(wanted);
        let distance = |point| V3::from(point - steady.get(lane)).length();
        shaken.set(
            lane,
            if distance(place) <= 2.0 * distance(wanted) { place } else { steady.get(lane) },
        );
    }
}
