//! Cameras, blends and jolts.

use glam::Vec3;
use hecs::Entity;

use crate::definition::Camera;
use crate::pose::Pose;
use crate::save::codec::records;

records! {
    struct CamerasRecord {
        added: u64,
        list: Vec<CameraRecord>,
        /// The cameras whose goals start afresh at the next step.
        restarting: Vec<Entity>,
        /// The duration of the last step that had one.
        last_step: f32,
        /// The shortest and the longest step of the present window of time and of the one before, and
        /// the seconds of the present one. Euler steps are judged by them.
        recent_steps: Option<(f32, f32)>,
        earlier_steps: Option<(f32, f32)>,
        recent_time: f32,
        /// Whether any camera has ever had these settings.
        has_had_shake: bool,
        has_had_avoid: bool,
        jolts: Vec<JoltRecord>,
        /// How many jolts the user has asked for.
        jolts_asked: u64,
    }

    struct CameraRecord {
        entity: Entity,
        serial: u64,
        settings: Camera,
        /// Its target, unless it has lost that.
        following: Option<Entity>,
        restart: RestartRecord,
        /// What it shows, now and as the last step began.
        pose: Pose,
        last_pose: Pose,
        velocity: Vec3,
        goal: Vec3,
        /// Where the fixed view stays, or the offset of an orbit that the player holds.
        anchor: Vec3,
        /// Whether it is still rolling toward its up.
        is_rolling: bool,
        orbit_angle: f32,
        /// Only for a camera that has a part in a blend, a held orbit, or a setting that changes what its law gives.
        directed: Option<DirectedRecord>,
        /// The times and poses of a trail camera's target, oldest first.
        history: Vec<(f64, Pose)>,
        blend: Option<BlendRecord>,
        /// Whether it has ever taken part in a blend.
        has_been_shown: bool,
        orbit: Option<OrbitRecord>,
    }

    /// An orbit that the player holds. The first three are each a yaw, a pitch and a range.
    struct OrbitRecord {
        goal: Vec3,
        /// The present values less the goal.
        lag: Vec3,
        velocity: Vec3,
        /// Whether the goal has been set since the last step.
        is_new: bool,
        /// How far the camera was from its goal as a pause began.
        paused_offset: Option<Vec3>,
    }

    /// How a camera was last restarted.
    struct RestartRecord {
        /// Whether it was already running, and so keeps its lag.
        was_running: bool,
        /// If it was running, whether it was moved with its goal. If not, whether it was put on its goal.
        is_moved: bool,
    }

    struct DirectedRecord {
        /// Where its law has it, before avoidance, blends and shake.
        law_pose: Pose,
        /// Where it is after avoidance, and the point that this keeps in sight. Format 1 has neither.
        own_position: Option<Vec3>,
        sighted: Option<Vec3>,
        /// The point that it looks at.
        focus: Vec3,
        /// Where its subject was a step ago, and whether it had one then.
        last_subject: Vec3,
        had_subject: bool,
        /// Smoothed, for looking ahead.
        target_velocity: Vec3,
        /// The rotation vector from the way that it should face to the way that it does.
        lag: Vec3,
        /// How far solids have pulled it toward its target, in metres.
        pull: f32,
        /// The gain of its shake, which a blend can raise.
        shake: f32,
    }

    struct BlendRecord {
        to: Entity,
        /// The camera that `from` is the live output of. With none, it is held relative to its target.
        source: Option<Entity>,
        from: ShownRecord,
        shown: ShownRecord,
        /// In seconds.
        duration: f32,
        elapsed: f64,
        /// The rotation vector from the facing of `from` to that of `to`, as it last was.
        turn: Vec3,
        /// How far solids have pulled the mix toward its target, in metres.
        pull: f32,
        /// As the last step began.
        last_lens: LensRecord,
    }

    struct ShownRecord {
        pose: Pose,
        lens: LensRecord,
        shake: f32,
        /// Format 1 has none.
        aim: Option<AimRecord>,
    }

    struct AimRecord {
        /// How far ahead the look-at point is.
        focus_distance: f32,
        /// The point that avoidance keeps in sight, and the entities that it is the mix of.
        target: Vec3,
        anchors: (AnchorRecord, AnchorRecord),
        avoid: Option<f32>,
    }

    struct AnchorRecord {
        entity: Option<Entity>,
        position: Vec3,
        weight: f32,
    }

    struct LensRecord {
        fov_degrees: f32,
        near: f32,
        far: f32,
    }

    struct JoltRecord {
        time: f64,
        position: Vec3,
        strength: f32,
        /// Two unit vectors at right angles, in whose plane it shakes.
        axes: (Vec3, Vec3),
    }
}
