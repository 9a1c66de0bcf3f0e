//! Torpedoes, submarines and attachments, and what gameplay has in common.

use glam::{DVec3, Vec3};
use hecs::Entity;

use crate::definition::{Controls, EffectName, Emitter, Torpedo, Water};
use crate::event::Event;
use crate::pose::{Movement, Pose};
use crate::save::codec::{Words, records};
use crate::state::Shared;

records! {
    struct GameplayRecord {
        time: f64,
        /// The duration of the last step that had one.
        last_step: f64,
        seed: u64,
        water: Water,
        terrain: Option<TerrainRecord>,
        /// The sum of all shifts of the origin.
        origin: DVec3,
        auto_fire: bool,
        /// The last serial number that was given to a body, a submarine or an attachment.
        last_serial: u64,
        /// The number of calls and hits that could show something.
        calls: u64,
        /// Of the last step, and of the calls since.
        events: Vec<Event>,
        pending_events: Vec<Event>,
        /// The broken components that have been reported.
        reported: Vec<(Entity, &'static str)>,
        torpedoes: TorpedoesRecord,
        submarines: SubmarinesRecord,
        attachments: Vec<AttachmentRecord>,
        /// The jumps that the many riders of some entities have yet to follow.
        pending_jumps: Vec<JumpRecord>,
        /// The number of bodies and user's entities when the last step began, and `last_serial` then.
        traced_at_last_step: (u64, u64),
        /// Present only if the user has borrowed the world mutably since the last step.
        free_ids_at_borrow: Option<FreeIdsRecord>,
    }

    struct TerrainRecord {
        position: Vec3,
        size: (f32, f32),
        columns: usize,
        /// The bits of each `f32`, a row after another.
        heights: Words,
    }

    /// The ids that the user's new entities were to take, which tell the order of their spawning.
    struct FreeIdsRecord {
        free: Vec<Entity>,
        first_new_id: u32,
    }

    struct TorpedoesRecord {
        launched: u64,
        /// The figure that `Stats` gives for the last step.
        hit_candidates: usize,
        list: Vec<TorpedoRecord>,
        ended: Vec<EndedFlightRecord>,
    }

    /// A flight that ended in the last step, at the fraction `until` of it.
    struct EndedFlightRecord {
        torpedo: Entity,
        movement: Movement,
        until: f32,
    }

    /// The fields from `thrust` on are the settings of the same names.
    struct TorpedoRecord {
        entity: Entity,
        serial: u64,
        launch_time: f64,
        pose: Pose,
        velocity: Vec3,
        /// Its forward as the last substep began; zero if it has been launched or teleported since.
        last_forward: Vec3,
        /// Its pose as the last step began, if that had several substeps.
        last_pose: Option<Pose>,
        sight_origin: Vec3,
        sight_direction: Vec3,
        locked_on: Option<Entity>,
        /// Whether its seeker found that target, and whether that has been teleported since the last step.
        is_found: bool,
        has_target_jumped: bool,
        /// Its estimate of the seconds until it meets that target.
        time_to_go: f32,
        /// The age at which its seeker next looks, if it is searching.
        next_look: Option<f32>,
        thrust: f32,
        max_speed: f32,
        aim_ahead: f32,
        turn_rate: f32,
        spin: f32,
        steer_after: f32,
        lifetime: f32,
        launcher: Option<Entity>,
        tag: u64,
        reacquire: bool,
        seeker_range: f32,
        seeker_degrees: f32,
        team: u16,
        fuse: f32,
        arm_after: f32,
        burst: usize,
        explosion: Option<Shared<Emitter>>,
        explosion_effect: Option<EffectName>,
    }

    struct SubmarinesRecord {
        added: u64,
        list: Vec<SubmarineRecord>,
    }

    /// The fields from `radius` on are the settings of the same names.
    struct SubmarineRecord {
        entity: Entity,
        serial: u64,
        pose: Pose,
        /// The rounding error of its last move.
        rounding: Vec3,
        speed: f32,
        controls: Controls,
        /// What solids added to its velocity in the last substep.
        slide: Vec3,
        /// The solids that it has bumped and is not yet clear of. `None` is the ground.
        touching: Vec<Option<Entity>>,
        autopilot: AutopilotRecord,
        hardpoints: Vec<HardpointRecord>,
        /// The index of the hardpoint that is tried first at the next shot.
        next_hardpoint: usize,
        /// The emitters of its wake, and the rate of each at cruise speed.
        nozzles: Vec<Entity>,
        nozzle_rate: f32,
        /// The speed that their rates were last set for, unless they are to be set again.
        wake_speed: Option<f32>,
        /// The radius of the sphere that solids stop.
        collision_radius: f32,
        radius: f32,
        min_speed: f32,
        max_speed: f32,
        acceleration: f32,
        cruise_speed: f32,
        min_flow: f32,
        pitch_authority: f32,
        roll_authority: f32,
        yaw_authority: f32,
        roam: f32,
        fire_interval: f32,
        reload: f32,
        ammunition: Option<usize>,
        torpedo: Shared<Torpedo>,
    }

    struct AutopilotRecord {
        is_engaged: bool,
        home: Vec3,
        /// How far round its figure the goal is, and the figure's shape, in radians.
        angle: f32,
        skew: f32,
        /// The course that takes it clear of a solid, and the seconds for which it still holds that.
        escape: Vec3,
        escape_for: f32,
        next_shot: f64,
    }

    struct HardpointRecord {
        entity: Entity,
        /// When it was last loaded, or will be again.
        ready_at: f64,
        is_empty: bool,
    }

    struct AttachmentRecord {
        entity: Entity,
        serial: u64,
        parent: Entity,
        /// The top of its chain.
        root: Entity,
        /// In its parent's frame, and in the world.
        local: Pose,
        pose: Pose,
        /// For a hydroplane: the radians that it turns at full pitch, roll and yaw.
        hinge: Option<Vec3>,
    }

    struct JumpRecord {
        entity: Entity,
        before: Pose,
        after: Pose,
    }
}
