//! Bubbles, and the emitters and fields that make and move them.

use glam::{DVec3, Vec3};
use hecs::Entity;

use super::births::{BurstRecord, SpawnerRecord};
use super::effects::{EffectsRecord, ReplayRecord};
use super::layout::Layout;
use crate::collision::RigidMotion;
use crate::definition::{Emitter, Water, WhenFull};
use crate::pose::Pose;
use crate::save::codec::{Words, records};

records! {
    struct BubblesRecord {
        seed: u64,
        max_bubbles: usize,
        when_full: WhenFull,
        born: u64,
        expired: u64,
        dropped: u64,
        /// The last step that had a duration. Bubbles can be drawn at any time within it.
        step_start: f64,
        step_end: f64,
        water: Water,
        origin: DVec3,
        solids: Vec<SolidRecord>,
        /// Each of those that rides on another, with the nearest such other.
        carriers: Vec<(Entity, Entity)>,
        solid_seabed: Option<f32>,
        held: Option<HeldRecord>,
        /// The sum of recent steps, each times the factor that a held count put on all rates.
        scaled_time: f64,
        /// That factor in the last step, for emitters and for effects.
        rate_scales: (f64, f64),
        /// The last serial number that was given to an emitter, a field or a burst.
        last_serial: u64,
        /// Everything else names a style by its index here. An index that is not in use has `None`.
        styles: Vec<Option<StyleRecord>>,
        emitters: Vec<EmitterRecord>,
        fields: Vec<FieldRecord>,
        waiting_bursts: Vec<BurstRecord>,
        effects: EffectsRecord,
        replay: ReplayRecord,
        /// Each group is the next `count` of `bubbles`, which are in the order that they are drawn.
        groups: Vec<GroupRecord>,
        next_group_serial: u32,
        bubbles: BubbleColumns,
        /// `None` unless this version's store is laid out as that of the file's writer.
        layout: Layout,
    }

    /// A solid over the last step.
    struct SolidRecord {
        entity: Entity,
        serial: u64,
        /// The solid is the points within `rounding` of a box.
        half_extents: Vec3,
        rounding: f32,
        /// Where it ended.
        pose: Pose,
        motion: RigidMotion,
    }

    /// A held count, and what it has measured.
    struct HeldRecord {
        population: usize,
        /// The survivors that the last step asked of the emitters, and the population that it aimed at.
        asked: f64,
        goal: f64,
        /// The bubbles that died early in the last step, and its length.
        last_popped: f64,
        last_duration: f64,
        /// Decaying sums of early deaths, and of the seconds that bubbles have lived.
        popped: f64,
        exposure: f64,
    }

    /// Everything about a bubble but its nozzle and rate.
    struct StyleRecord {
        settings: Emitter,
        /// When the last bubble of an emitter that no longer has this style will have died.
        needed_until: f64,
        children_style: Option<u32>,
        /// Present if its bubbles or their children wrap.
        wrap_centre: Option<WrapCentreRecord>,
    }

    /// The centre of a box at the start and the end of the last step, and what it follows.
    struct WrapCentreRecord {
        parent: Option<Entity>,
        from: Vec3,
        to: Vec3,
    }

    struct EmitterRecord {
        entity: Entity,
        parent: Entity,
        /// Where its next path starts.
        parent_pose: Pose,
        rate: f32,
        spawner: SpawnerRecord,
    }

    /// Its settings are a component of its entity.
    struct FieldRecord {
        entity: Entity,
        serial: u64,
        parent: Entity,
        parent_pose: Pose,
    }

    /// Consecutive bubbles that are stored as of one time.
    struct GroupRecord {
        /// It is 0 for a group whose last bubbles died in the last step.
        count: u32,
        /// Groups are numbered in order, modulo 2³². The number seeds the ranks of the cohorts.
        serial: u32,
        /// Empty if thinning ranks each bubble by its variant. Otherwise the sizes of 128 runs of up
        /// to 16 consecutive bubbles, each of which has one rank.
        cohorts: Vec<u8>,
        /// Positions and velocities are as at this time, or at a bubble's birth if that came later.
        time: f64,
        /// The unit of `death`, in seconds.
        tick: f32,
        /// In sixteenths of a tick of the turbulence: when these bubbles sample it.
        turbulence_phase: u8,
        /// The style of them all, unless `has_own_styles`.
        style: u32,
        has_own_styles: bool,
        /// The end of the last step in which one of them touched a solid.
        last_contact: Option<f64>,
        /// The solid that they come out of and, if there is one, a bit for each bubble, lowest first,
        /// that is set until it is clear of that solid.
        source_solid: Option<Entity>,
        inside_source: Vec<u32>,
    }

    /// A word for each bubble. All but `death` and `style` are the bits of an `f32`.
    #[derive(Default)]
    struct BubbleColumns {
        x: Words,
        y: Words,
        z: Words,
        velocity_x: Words,
        velocity_y: Words,
        velocity_z: Words,
        /// From 1 to 2. The lifetime is the style's, plus `(variant − 1.5) × 2 × lifetime_spread`. The
        /// low 14 bits of the mantissa, as a fraction, likewise place the size within `radius_spread`.
        variant: Words,
        /// When it reaches its lifetime: in ticks since time 0, modulo 2³².
        death: Words,
        /// Only for the bubbles of groups that have their own styles.
        style: Words,
    }
}

impl BubbleColumns {
    /// The columns that every bubble has, from `x` to `death`.
    pub fn each(&self) -> [&Vec<u32>; 8] {
        let Self { x, y, z, velocity_x, velocity_y, velocity_z, variant, death, .. } = self;
        [x, y, z, velocity_x, velocity_y, velocity_z, variant, death].map(|words| &words.0)
    }

    pub fn each_mut(&mut self) -> [&mut Vec<u32>; 8] {
        let Self { x, y, z, velocity_x, velocity_y, velocity_z, variant, death, .. } = self;
        [x, y, z, velocity_x, velocity_y, velocity_z, variant, death].map(|words| &mut words.0)
    }
}

/// Bits as [`GroupRecord::inside_source`] holds them.
pub(crate) fn pack_bits(bits: impl Iterator<Item = bool>) -> Vec<u32> {
    let mut words = Vec::new();
    for (index, bit) in bits.enumerate() {
        words.resize(index / 32 + 1, 0);
        words[index / 32] |= u32::from(bit) << (index % 32);
    }
    words
}
